"""Image files and Pillow images, as upright arrays at their full depth."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError, features
from PIL.JpegImagePlugin import JpegImageFile

from anylight._support.extras import needs_extra
from anylight.errors import AnylightError, ImageError
from anylight.images import formats, jpeg, tiff
from anylight.images.depth import read_deep_pixels
from anylight.images.limits import MAX_JPEG_PIXELS, MAX_PIXELS, check_size, too_large
from anylight.images.orientation import orientation_of
from anylight.images.sources import EncodedImage, describe_image, is_base64_image, open_encoded
from anylight.images.transparency import over_white, without_key_color

Pixels: TypeAlias = NDArray[Any]
"""Rows x columns, with 3 or 4 channels or none; uint8, uint16 or float32."""


class OpenImage:
    """The first picture in a file, with its header read and checked. It can be decoded once.

    Attributes
    ----------
    name
        What messages call it.
    scale
        How many pixels of the file, each way, one decoded pixel spans.
    preview_scale
        The same for a preview, or 1 if the file gives none.
    sides
        Its width and height as it is stored.
    size
        The number of decoded pixels.
    is_jpeg, stores_luma, stores_rgb
        Whether it is a JPEG; one that holds Y, Cb and Cr; or one that holds R, G and B.
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._file = name, file
        with _explained(name):
            self._header = header = _read_header(file, name)
        self.sides = header.size
        self.is_jpeg = isinstance(header, JpegImageFile)
        self.stores_luma = isinstance(header, JpegImageFile) and jpeg.stores_luma(header)
        self.stores_rgb = self.is_jpeg and header.mode == "RGB" and not self.stores_luma
        check_size(*header.size, name, MAX_JPEG_PIXELS if self.is_jpeg else MAX_PIXELS)
        self.scale = jpeg.reduction(header)
        self.preview_scale = jpeg.preview_reduction(header) if self.stores_luma else 1
        self.size = header.width * header.height // self.scale**2

    def reopened(self, scale: int | None = None) -> "OpenImage":
        """Return the same picture, to decode it in another way, or at another ``scale``."""
        self._file.seek(0)
        again = OpenImage(self._file, self.name)
        again.scale = scale or self.scale
        return again

    def pixels(self, *, color: bool) -> Pixels:
        """Decode it upright. Unless ``color`` is set, a JPEG gives its luma alone."""
        if self.is_jpeg:
            return _upright_pixels(self.decode_jpeg("RGB" if color else "L"), self.name)
        with _explained(self.name):
            deep = read_deep_pixels(self._header, self._file)
            return _upright_pixels(self._header, self.name, deep)

    def decode_jpeg(self, mode: str) -> Image.Image:
        """Decode a JPEG as it is stored, not yet upright; see `jpeg.decode_jpeg`."""
        assert isinstance(self._header, JpegImageFile)
        with _explained(self.name):
            return jpeg.decode_jpeg(self._header, self._file, mode, self.scale)


@contextmanager
def open_image(image: EncodedImage) -> Iterator[OpenImage]:
    """Open an image file in any form, and refuse it if it is of the wrong format or too large."""
    with open_encoded(image) as file:
        yield OpenImage(file, describe_image(image))


def pixels_of(image: Image.Image) -> Pixels:
    """Return the upright pixels of a Pillow image."""
    name = os.fsdecode(getattr(image, "filename", "")) or "the image"
    check_size(*image.size, name)
    with _explained(name):
        return _upright_pixels(image, name)


def _read_header(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    start = file.read(formats.HEADER_BYTES)
    kind = formats.format_of(start)
    if kind == "TIFF":
        named_raw = PurePath(name).suffix.lower() in formats.RAW_SUFFIXES
        if unread := formats.RAW if named_raw else tiff.unread_kind(file):
            raise ImageError(f"{name}: {_why_unread(unread, start)}")
    if kind is None or kind in formats.UNREAD_FORMATS:
        raise ImageError(f"{name}: {_why_unread(kind, start)}")
    file.seek(0)
    if kind == "JPEG":
        return jpeg.open_jpeg(file)
    if kind == "AVIF" and "avif" not in features.get_supported_modules():
        raise ImageError(f"{name}: is AVIF, which this Pillow cannot read. Upgrade Pillow.")
    if kind == "HEIF" and kind not in Image.OPEN:
        with needs_extra("heic", f"{name}: reading HEIC"):
            import pillow_heif
        pillow_heif.register_heif_opener()
    image = Image.open(file, formats=[kind])
    tiff.skip_thumbnail(image)
    return image


def _why_unread(kind: str | None, start: bytes) -> str:
    if kind == formats.RAW:
        return f"is {kind}, and raw files are not read. Export it as JPEG or TIFF."
    if kind:
        return f"is {kind}, which anylight does not read. Export the picture as JPEG or PNG."
    if is_base64_image(start.decode("latin-1")):
        return "is base64 text. Decode it first, as base64.b64decode does."
    cause = "is not an image in a format that anylight reads" if start else "is an empty file"
    return f"{cause}. Use JPEG, PNG, TIFF, BMP, WebP, GIF, PGM, JPEG 2000, AVIF or HEIC."


def _upright_pixels(image: Image.Image, name: str, decoded: Pixels | None = None) -> Pixels:
    pixels = tiff.black_at_zero(_decoded(image) if decoded is None else decoded, image)
    if pixels.shape[2:] in ((2,), (4,)) and pixels.size:
        # Viewers ignore an unused alpha channel in a BMP, and in no other format.
        if image.format not in (None, "BMP") and not pixels[..., -1].any():
            raise ImageError(f"{name}: is fully transparent. Export it without transparency.")
        pixels = over_white(pixels) if pixels.shape[2] == 2 else pixels
    elif image.format and isinstance(key := image.info.get("transparency"), int | tuple):
        pixels = without_key_color(pixels, key)
    return orientation_of(image).upright_array(pixels)


def _decoded(image: Image.Image) -> Pixels:
    image.load()  # NumPy would take some of Pillow's errors to mean "not an array"
    if image.mode in ("1", "La"):
        image = image.convert("L" if image.mode == "1" else "LA")
    elif image.mode in ("P", "PA", "RGBa"):
        image = image.convert("RGBA")
    elif image.mode not in ("L", "LA", "RGB", "RGBA", "I", "F") and image.mode[:4] != "I;16":
        image = image.convert("RGB")
    pixels = np.asarray(image)
    if image.mode == "I" and pixels.size and pixels.min() >= 0 and pixels.max() <= 0xFFFF:
        return pixels.astype(np.uint16)
    return pixels


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (AnylightError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise too_large(name) from error
    except Exception as error:  # decoders raise nearly every type on a damaged file
        cause = "its header is not valid" if isinstance(error, UnidentifiedImageError) else error
        raise ImageError(
            f"{name}: is damaged or cannot be decoded ({cause}). Copy or export it again."
        ) from error
