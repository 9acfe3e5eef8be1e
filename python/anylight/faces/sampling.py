"""Resampling a placed rectangle of an image."""

from anylight import _native
from anylight.faces.placement import Placement
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels


def sample(pixels: Pixels, bgr: bool, placement: Placement, shape: tuple[int, int]) -> GreyImage:
    """Resample the placed rectangle to grey, antialiased, with the image's edges replicated."""
    return _native.images.sample(pixels, bgr, placement.origin, placement.step, *shape)


def shrunk(pixels: Pixels, bgr: bool, factor: float) -> GreyImage:
    """Shrink an image ``factor`` times both ways, leaving out the rows and columns left over."""
    rows, cols = (max(int(side / factor), 1) for side in pixels.shape[:2])
    return _native.images.resize(
        pixels[: round(rows * factor), : round(cols * factor)], bgr, rows, cols
    )
