"""Bringing a roughly placed face into the framing, by supervised descent.

A detector's points wander by several pixels with the light. Each stage here describes the crop as
it is placed, in terms that light changes little, and a linear map turns that into a correction
(Xiong and De la Torre, 2013). The maps are fitted on rendered faces alone, in ``training/shipped``.
"""

import cmath
import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement
from anylight.faces.sampling import sample
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

MODEL_FILE = Path(__file__).with_name("refiner.npy")
"""Stages x features x 4."""

REAL_FACE_OFFSET = np.array([0, -0.06, -0.025, 0])
"""Real faces settle a little lower and smaller than rendered ones. This last correction is that
difference, measured on Yale B's crops, from which the framing also comes."""

# Shifts are counted in this many pixels of the crop, about as far as a turn of 1 moves the eyes.
_RADIUS = 40
# A run that corrects more than this may have stopped short, so another follows.
_SETTLED, _MAX_RUNS = 0.2, 3
# Where a careful descent starts again, and the signs of a mirror image's correction.
_SMALLER, _MIRRORED = np.array([0, 0, -0.15, 0]), np.array([-1, 1, 1, -1])


def refined(pixels: Pixels, bgr: bool, placement: Placement, *, careful: bool = False) -> Placement:
    """Correct a placement that is within about 15% of the crop's width and 15 degrees.

    ``careful`` is for a face in harsh light or partly hidden, and takes three times as long. Each
    correction is then averaged with that of the mirror image. And since such a face can settle in
    too large a frame, the descent is repeated from a smaller one.
    """
    placement = _descended(pixels, bgr, placement, mirror=careful)
    if careful:
        placement = _descended(pixels, bgr, moved(placement, _SMALLER), mirror=True)
    return moved(placement, REAL_FACE_OFFSET)


def first_correction(pixels: Pixels, bgr: bool, placement: Placement) -> NDArray[np.float32]:
    """Return the rough correction with which `refined` begins."""
    return np.asarray(describe(pixels, bgr, placement) @ _stages()[0])


def moved(placement: Placement, correction: NDArray[np.floating]) -> Placement:
    """Apply a correction: the shift across and down, the logarithm of the scale, and the turn."""
    across, down, scale, turn = correction.tolist()
    centre = placement.centre + placement.step * _RADIUS * complex(across, down)
    return Placement.around(centre, placement.step * cmath.exp(complex(scale, turn)))


def correction_to(target: Placement, placement: Placement) -> NDArray[np.float64]:
    """Return the correction with which `moved` takes ``placement`` to ``target``."""
    shift = (target.centre - placement.centre) / placement.step / _RADIUS
    return np.array([shift, cmath.log(target.step / placement.step)]).view(np.float64)


def describe(pixels: Pixels, bgr: bool, placement: Placement) -> NDArray[np.float32]:
    """Return each cell's share of edges by direction and of dark and bright spots, and then 1."""
    return _native.faces.describe(_patch(pixels, bgr, placement))


def _descended(pixels: Pixels, bgr: bool, placement: Placement, *, mirror: bool) -> Placement:
    for _ in range(_MAX_RUNS):
        start = placement
        for stage in _stages():
            patch = _patch(pixels, bgr, placement)
            correction = _native.faces.describe(patch) @ stage
            if mirror:
                mirrored = _native.faces.describe(patch[:, ::-1]) @ stage
                correction = (correction + _MIRRORED * mirrored) / 2
            placement = moved(placement, correction)
        if math.hypot(*correction_to(placement, start)) < _SETTLED:
            break
    return placement


def _patch(pixels: Pixels, bgr: bool, placement: Placement) -> GreyImage:
    shape = _native.faces.PATCH  # with a border of one pixel
    step = placement.step * CROP_SHAPE[1] / (shape[1] - 2)
    bordered = Placement(placement.origin - step * (1 + 1j), step)
    grey = sample(pixels, bgr, bordered, shape)
    _native.images.set_exposure(grey)
    return grey


@cache
def _stages() -> NDArray[np.float32]:
    return np.asarray(np.load(MODEL_FILE), np.float32)
