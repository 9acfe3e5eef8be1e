"""A face crop: its 8-bit coding, and whether it holds enough to judge."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight.errors import InputError
from anylight.faces.framing import CROP_SHAPE
from anylight.images.arrays import GreyImage, ImageLike, as_pixels

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the upright image."""

MIN_CROP_WIDTH = 24
"""The fewest pixels of the image that a crop may span, across or down."""

# Block sizes, in pixels of the crop. A face has far more contrast between coarse blocks than
# between fine ones, and noise has the same. Fine blocks span a pixel of even the smallest face.
_COARSE, _FINE = 16, 4
# Each floor trades refusing very dark faces against accepting noise, banding and blank walls.
_MIN_CONTRAST_TO_NOISE = 2.0
_MIN_CONTRAST_IN_STEPS = 0.25
_MIN_CONTRAST = 0.005


@dataclass(frozen=True, eq=False)
class Face:
    """One face of an image.

    Attributes
    ----------
    crop
        uint8, of ``CROP_SHAPE``: the square root of the grey levels, with the exposure set.
        `decode_crop` makes it linear again.
    box
        Where the face is, or None if the whole image was a crop.
    problem
        Why the face is unusable, or None.
    """

    crop: NDArray[np.uint8] = field(repr=False)
    box: Box | None = None
    problem: str | None = None

    @property
    def usable(self) -> bool:
        """Whether the face may be enrolled or given a name."""
        return self.problem is None


def decode_crop(crop: NDArray[np.uint8]) -> GreyImage:
    """Return the linear grey levels, in 0..1, of a `Face.crop`."""
    if crop.dtype != np.uint8 or crop.ndim != 2:
        raise InputError(f"the crop is {crop.dtype} of shape {crop.shape}, and must be 2-D uint8.")
    return _native.images.decode(crop)


def face_from_crop(image: ImageLike, *, bgr: bool = False) -> Face:
    """Make a face of an image that already is framed as a crop, at any size."""
    pixels, bgr = as_pixels(image, bgr=bgr)
    grey = _native.images.resize(pixels, bgr, *CROP_SHAPE)
    return judged_face(grey, min(pixels.shape[:2]), _native.images.quantisation_step(pixels))


def judged_face(grey: GreyImage, width: float, step: float, box: Box | None = None) -> Face:
    """Make a face of ``grey``, which is of ``CROP_SHAPE`` and gets overwritten.

    It was taken from ``width`` pixels of an image whose grey levels are ``step`` apart.
    """
    white = _native.images.set_exposure(grey)
    return Face(_native.images.encode(grey), box, _problem(grey, width, step / white))


def _problem(grey: GreyImage, width: float, step: float) -> str | None:
    if width < MIN_CROP_WIDTH:
        return (
            f"the face is too small: it spans {int(width)} px, and at least {MIN_CROP_WIDTH} are "
            "needed. Move closer, or use a larger picture."
        )
    coarse = _native.images.block_contrast(grey, _COARSE)
    noise = _native.images.block_contrast(grey, _FINE)
    floor = _COARSE * max(_MIN_CONTRAST, _MIN_CONTRAST_IN_STEPS * step)
    if coarse <= max(floor, _MIN_CONTRAST_TO_NOISE * noise):
        return (
            "the face has too little signal: it is blank, or lost in noise. "
            "Use more light or a longer exposure."
        )
    return None
