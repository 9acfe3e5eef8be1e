"""YuNet's weights, from its ONNX file to the layout of ``anylight/faces.hpp``.

The file is known by its hash, so this reads only as much of the format as that one file needs.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

# Field numbers in onnx.proto.
_GRAPH = 7
_NODE, _TENSOR = 1, 5
_INPUT, _OPERATION = 1, 4
_SHAPE, _NAME, _VALUES = 1, 8, 9

# After the backbone come the heads: for each kind of output, a unit at each of the three strides.
_HEADS = (4, 3, 2)


def weights_of(model: bytes) -> NDArray[np.float32]:
    """Return the weights that `_native.faces.YuNet` takes."""
    graph = _fields(_fields(model)[_GRAPH][0])
    tensors = {tensor[_NAME][0]: tensor for tensor in map(_fields, graph[_TENSOR])}

    def matrix(name: bytes) -> NDArray[np.float32]:
        outputs = int.from_bytes(tensors[name][_SHAPE][0], "little")
        return np.frombuffer(tensors[name][_VALUES][0], "<f4").reshape(outputs, -1)

    # Each layer as a matrix: a row for each input or tap, and one for the biases.
    stem, *layers = (
        np.hstack([matrix(name) for name in node[_INPUT][1:]]).T
        for node in map(_fields, graph[_NODE])
        if node[_OPERATION] == [b"Conv"]
    )
    grey_taps = stem[:-1].reshape(3, 9, -1).sum(0)
    kinds, strides, steps = _HEADS
    backbone, heads = layers[: -kinds * strides * steps], layers[-kinds * strides * steps :]
    joined = [np.hstack(heads[first :: strides * steps]) for first in range(strides * steps)]
    return np.concatenate([grey_taps, stem[-1], *backbone, *joined], axis=None)


def _fields(message: bytes) -> dict[int, list[bytes]]:
    """Return the values of a protocol buffer's fields. A number is given as little-endian bytes."""
    fields, at = defaultdict(list), 0
    while at < len(message):
        key, at = _number(message, at)
        number, at = _number(message, at)
        if key & 7:  # it is a length
            fields[key >> 3].append(message[at : at + number])
            at += number
        else:
            fields[key >> 3].append(number.to_bytes(8, "little"))
    return fields


def _number(message: bytes, at: int) -> tuple[int, int]:
    """Return the number at a place, which has seven bits in each byte, and the place after it."""
    number = shift = 0
    while True:
        number |= (message[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if message[at - 1] < 128:
            return number, at
