"""``weights``: phase, magnitude, displacement. ``wave_vectors``: scales x orientations x 2."""

import numpy as np
from numpy.typing import NDArray

from anylight._native.gabor import Bank

def normalized(graph: NDArray[np.float32], root: bool, /) -> NDArray[np.float32]: ...
def dense(bank: Bank, image: NDArray[np.float32], root: bool, /) -> NDArray[np.float32]: ...
def compare(
    weights: NDArray[np.float32],
    wave_vectors: NDArray[np.float32],
    probe: NDArray[np.float32],
    references: NDArray[np.int8],
    /,
) -> NDArray[np.float32]: ...
def fit_and_compare(
    weights: NDArray[np.float32],
    wave_vectors: NDArray[np.float32],
    field: NDArray[np.float32],
    layouts: NDArray[np.int32],
    max_shift: int,
    references: NDArray[np.int8],
    /,
) -> tuple[NDArray[np.float32], NDArray[np.int32]]: ...
