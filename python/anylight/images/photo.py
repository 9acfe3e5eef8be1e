"""An image as the face finder reads it: quickly as a whole, and in colour where a face is."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from anylight._support.memory import room_for
from anylight.images.arrays import ImageLike, as_pixels, checked_pixels, in_rgb_order
from anylight.images.orientation import orientation_of
from anylight.images.reading import OpenImage, Pixels, open_image
from anylight.images.sources import describe_image as describe_image
from anylight.images.sources import is_encoded

_FROM_GREY = np.array([[1, 1, 1], [0, 0, 0]], np.float32)
_FROM_RGB = np.eye(4, 3, dtype=np.float32)
# JFIF's conversion, in which Cb and Cr are centred on 128.
_CHROMA = np.array([[0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)
_FROM_YCBCR = np.vstack([_FROM_GREY[0], _CHROMA, _CHROMA.sum(0) * np.float32(-128 / 255)])


@dataclass(frozen=True, eq=False)
class Photo:
    """The upright pixels of an image.

    Attributes
    ----------
    pixels, bgr
        What faces are found in, and grey crops are cut from. For a JPEG it is the luma.
    scale
        How many pixels of the image one of ``pixels`` spans: above 1 if it was read reduced.
    """

    pixels: Pixels
    bgr: bool
    _color: Pixels | Image.Image  # an upright array, or a JPEG as it is stored
    scale: float = 1.0

    def color(self, rows: slice, cols: slice) -> Pixels:
        """Return a window of ``pixels`` as RGB at its own depth, or 2-D if there is no colour."""
        if isinstance(self._color, Image.Image):
            part = orientation_of(self._color).upright_window(self._color, rows, cols)
            return np.asarray(part.convert("RGB"))[:: rows.step, :: cols.step]
        return in_rgb_order(self._color[rows, cols], self.bgr)

    def color_planes(self, rows: slice, cols: slice) -> tuple[list[Pixels], NDArray[np.float32]]:
        """Return a window's channels as they are stored, and the matrix that turns them to RGB.

        The matrix takes a row of their levels in 0..1, followed by 1.
        """
        if isinstance(self._color, Image.Image):
            part = orientation_of(self._color).upright_window(self._color, rows, cols)
            chroma = [_channel(part, name) for name in ("Cb", "Cr")]
            return [self.pixels[rows, cols], *chroma], _FROM_YCBCR
        window = self.color(rows, cols)
        if window.ndim == 2:
            return [window], _FROM_GREY
        return [np.ascontiguousarray(window[..., c]) for c in range(3)], _FROM_RGB


@contextmanager
def open_photo(
    image: ImageLike,
    *,
    bgr: bool = False,
    color: bool = False,
    preview_suffices: Callable[[Photo], bool] | None = None,
) -> Iterator[Photo]:
    """Read any image, once there is room for it in the limit that all threads share.

    Its pixels count against that limit until the block ends, so do the work on them inside it.
    ``bgr`` says that an array is in OpenCV's order. Without ``color``, which is quicker, a file may
    give grey alone.

    With ``preview_suffices``, a large colour JPEG is first decoded at a reduced scale, in a third
    of the time. If the function accepts that preview, it is the result.
    """
    with ExitStack() as stack:
        if is_encoded(image):
            with open_image(image) as opened:
                stack.enter_context(room_for(opened.size))
                photo = None
                if preview_suffices and opened.preview_scale > opened.scale:
                    photo = _preview(opened.reopened(opened.preview_scale), color)
                    photo = photo if preview_suffices(photo) else None
                photo = photo or _decoded(opened, color)
            del opened  # it holds the decoder's copy of the pixels
        else:
            sides = image.size if isinstance(image, Image.Image) else getattr(image, "shape", ())
            stack.enter_context(room_for(math.prod(sides[:2])))
            pixels, bgr = as_pixels(image, bgr=bgr)
            photo = Photo(pixels, bgr, pixels)
        yield photo


def read_photo(image: ImageLike, *, bgr: bool = False, color: bool = False) -> Photo:
    """Return what `open_photo` gives, counting it against the limit only while it is decoded."""
    with open_photo(image, bgr=bgr, color=color) as photo:
        return photo


def _preview(opened: OpenImage, color: bool) -> Photo:
    stored = opened.decode_jpeg("YCbCr" if color else "L")
    # A last row or column that is only partly in the photo would put faces' boxes outside it.
    width, height = (side // opened.scale for side in opened.sides)
    whole = stored if stored.size == (width, height) else stored.crop((0, 0, width, height))
    return _of_luma(whole, opened.scale)


def _channel(image: Image.Image, name: str) -> Pixels:
    return np.frombuffer(image.tobytes("raw", name), np.uint8).reshape(image.size[::-1])


def _of_luma(stored: Image.Image, scale: int) -> Photo:
    has_color = stored.mode != "L"
    luma = _channel(stored, "Y" if has_color else "L")
    luma = np.ascontiguousarray(orientation_of(stored).upright_array(luma))
    return Photo(luma, False, stored if has_color else luma, scale)


def _decoded(opened: OpenImage, color: bool) -> Photo:
    if opened.stores_luma:
        return _of_luma(opened.decode_jpeg("YCbCr" if color else "L"), opened.scale)
    pixels = checked_pixels(opened.pixels(color=False), opened.name)
    if color and opened.stores_rgb:  # rare, and only the decoder gives the same grey as ever
        return Photo(pixels, False, opened.reopened().pixels(color=True), opened.scale)
    return Photo(pixels, False, pixels, opened.scale)
