"""YuNet's weights, from its ONNX file to the layout of ``anylight/faces.hpp``."""

import numpy as np
from numpy.typing import NDArray

from anylight._support.onnx_graph import read_nodes

# After the backbone come the heads: for each kind of output, a unit at each of the three strides.
_HEADS = (4, 3, 2)


def weights_of(model: bytes) -> NDArray[np.float32]:
    """Return the weights that `_native.faces.YuNet` takes."""
    # Each layer as a matrix: a row for each input or tap, and one for the biases.
    stem, *layers = (
        np.hstack([part.reshape(len(part), -1) for part in node.weights]).T
        for node in read_nodes(model)
        if node.kind == "Conv"
    )
    grey_taps = stem[:-1].reshape(3, 9, -1).sum(0)
    kinds, strides, steps = _HEADS
    backbone, heads = layers[: -kinds * strides * steps], layers[-kinds * strides * steps :]
    joined = [np.hstack(heads[first :: strides * steps]) for first in range(strides * steps)]
    return np.concatenate([grey_taps, stem[-1], *backbone, *joined], axis=None)
