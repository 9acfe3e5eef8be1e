"""A picture's style: where it is rough or smooth, bright or dark, whoever it shows.

A shadow, a mask, a blur or a cut edge gives everybody's picture the same style, and raises a
network's cosine between strangers. How alike two styles are tells how much to discount it.
"""

import numpy as np
from numpy.typing import NDArray

from anylight import _native

_SCALES, _CELLS = _native.network.STYLE_SCALES, _native.network.STYLE_CELLS
STYLE_LENGTH = _native.network.STYLE_SIZE

# The finest roughness less the next: the medians of small news photos, and of close portraits.
_SOFT, _SHARP = -0.43, -0.21


def measure_style(color_crop: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the logarithms of each cell's roughness, by scale and direction, and brightness."""
    return _native.network.style(color_crop)


def sharpness_of(style: NDArray[np.float32]) -> float:
    """Return how much fine texture the middle of the face shows: 0 if soft, and 1 if sharp."""
    roughness = style[: -(_CELLS**2)].reshape(_SCALES, -1, _CELLS, _CELLS)
    finest, next_finest = roughness[:2, :, 1:3, 1:3].mean(axis=(1, 2, 3))
    return float(np.interp(finest - next_finest, (_SOFT, _SHARP), (0, 1)))
