"""The 25 base landmarks, the 55 between them, and the poses that a probe's layout may take.

Points are (x, y) in pixels of the crop, with the centre of the top left pixel at (0, 0).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from anylight.faces.framing import CROP_SHAPE, LEFT_EYE, LEFT_MOUTH_CORNER, NOSE_TIP

CROP_SIZE = np.array(CROP_SHAPE[::-1])

# The poses tried, besides the layout as it is. A finer or wider set costs time in proportion, and
# gives strangers more ways to fit.
TURN_DEGREES = 4.0
SCALE_STEP = 0.04

# Fractions of the crop, as in `faces.framing`. The right side mirrors the viewer's left.
_MIDLINE = {
    "nose_root": (0.5, 0.2),
    "nose_bridge": (0.5, 0.36),
    "nose_tip": NOSE_TIP,
    "upper_lip": (0.5, 0.72),
    "lower_lip": (0.5, 0.88),
}
_SIDE = {
    "brow_outer": (0.06, 0.12),
    "brow_top": (0.22, 0.06),
    "brow_inner": (0.38, 0.11),
    "eye_outer": (0.07, 0.27),
    "eye": LEFT_EYE,
    "eye_inner": (0.34, 0.27),
    "cheek": (0.09, 0.52),
    "nostril": (0.33, 0.56),
    "mouth": LEFT_MOUTH_CORNER,
    "jaw": (0.14, 0.9),
}
_PLACES = {
    **_MIDLINE,
    **{f"left_{name}": (x, y) for name, (x, y) in _SIDE.items()},
    **{f"right_{name}": (1 - x, y) for name, (x, y) in _SIDE.items()},
}

BASE_POINTS = tuple(_PLACES)
"""The names of the 25 base points, in order."""

CANONICAL = np.array(list(_PLACES.values())) * CROP_SIZE - 0.5
"""Where the framing puts the base points of an average face."""

# Each other landmark is halfway between two base points, chosen to cover the face evenly.
_MIDLINE_PAIRS = (
    ("left_brow_inner", "right_brow_inner"),
    ("left_eye_inner", "right_eye_inner"),
    ("nose_bridge", "nose_tip"),
    ("nose_tip", "upper_lip"),
    ("upper_lip", "lower_lip"),
)
_SIDE_PAIRS = {
    "brow_outer": ("brow_top", "eye_outer", "eye"),
    "brow_inner": ("brow_top", "eye", "eye_inner", "nose_root"),
    "eye": ("brow_top", "eye_outer", "eye_inner"),
    "eye_inner": ("nose_root", "nose_bridge", "nostril"),
    "cheek": ("eye_outer", "eye_inner", "nostril", "mouth"),
    "nostril": ("nose_bridge", "nose_tip", "upper_lip", "mouth"),
    "mouth": ("upper_lip", "lower_lip", "jaw"),
    "jaw": ("lower_lip",),
}
_PAIRS = _MIDLINE_PAIRS + tuple(
    (f"{side}_{one}", other if other in _MIDLINE else f"{side}_{other}")
    for side in ("left", "right")
    for one, others in _SIDE_PAIRS.items()
    for other in others
)
_ENDS = np.array([[BASE_POINTS.index(name) for name in pair] for pair in _PAIRS])

LANDMARKS = len(BASE_POINTS) + len(_PAIRS)


def interpolated(base: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return all 80 landmarks: the 25 base points, and then those between them."""
    return np.concatenate([base, base[_ENDS].mean(axis=1)])


def crop_pixels(points: NDArray[np.floating]) -> NDArray[np.int32]:
    """Return the pixel of the crop that is nearest to each point."""
    pixels: NDArray[np.floating] = np.clip(np.floor(points + 0.5), 0, CROP_SIZE - 1)
    return pixels.astype(np.int32)


@cache
def posed_layouts() -> NDArray[np.int32]:
    """Return layouts x 80 x 2: the canonical one, then it turned and scaled about the centre."""
    centre = (CROP_SIZE - 1) / 2
    spokes = (interpolated(CANONICAL) - centre) @ (1, 1j)
    turns = np.exp(1j * np.radians(TURN_DEGREES * np.array([0, -1, 1])))
    posed = np.outer(np.outer(turns, 1 + SCALE_STEP * np.array([0, -1, 1])), spokes)
    return crop_pixels(np.stack([posed.real, posed.imag], axis=-1) + centre)
