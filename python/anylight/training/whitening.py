"""The linear map that gives every direction of some data the same spread."""

import numpy as np
from numpy.typing import NDArray


def whitening(mean: NDArray[np.floating], covariance: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the matrix, with the offset that centres the data as one more row."""
    values, axes = np.linalg.eigh(covariance)
    matrix = axes / np.sqrt(values) @ axes.T
    return np.asarray(np.vstack([matrix, -mean @ matrix]), np.float64)
