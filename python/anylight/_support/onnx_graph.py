"""The nodes and weights of an ONNX file whose hash has been checked.

The ``onnx`` package reads any such file, but its import takes longer than a whole command may.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Field numbers, from onnx.proto.
_MODEL_GRAPH = 7
_GRAPH_NODE, _GRAPH_TENSOR = 1, 5
_NODE_INPUT, _NODE_OUTPUT, _NODE_TYPE, _NODE_ATTRIBUTE = 1, 2, 4, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_FLOAT, _ATTRIBUTE_INT, _ATTRIBUTE_INTS = 1, 2, 3, 8
_TENSOR_DIMS, _TENSOR_TYPE, _TENSOR_FLOATS, _TENSOR_NAME, _TENSOR_BYTES = 1, 2, 4, 8, 9
_FLOAT32 = 1


@dataclass(frozen=True)
class Node:
    """One operation. ``inputs`` names other nodes' outputs, and ``weights`` are its constants."""

    kind: str
    inputs: list[str]
    weights: list[NDArray[np.float32]]
    output: str
    attributes: dict[str, float]
    """Those that are numbers; of a list, the first."""


class _Message:
    """The fields of a protocol buffer that holds no 64-bit fixed numbers."""

    def __init__(self, data: memoryview) -> None:
        self._data, self._at = data, 0
        self.numbers: dict[int, list[int]] = defaultdict(list)
        self.parts: dict[int, list[memoryview]] = defaultdict(list)
        while self._at < len(data):
            field, wire_type = divmod(self._varint(), 8)
            if wire_type == 0:
                self.numbers[field].append(self._varint())
            else:
                size = self._varint() if wire_type == 2 else 4
                self.parts[field].append(data[self._at : self._at + size])
                self._at += size

    def texts(self, field: int) -> list[str]:
        return [str(part, "utf-8") for part in self.parts[field]]

    def messages(self, field: int) -> list["_Message"]:
        return list(map(_Message, self.parts[field]))

    def _varint(self) -> int:
        value = shift = 0
        while True:
            byte = self._data[self._at]
            value, shift, self._at = value | (byte & 127) << shift, shift + 7, self._at + 1
            if byte < 128:
                return value


def read_nodes(file: bytes) -> list[Node]:
    """Return the nodes in the order in which they run. Constants that are not floats are empty."""
    (graph,) = _Message(memoryview(file)).messages(_MODEL_GRAPH)
    tensors = {one.texts(_TENSOR_NAME)[0]: _floats(one) for one in graph.messages(_GRAPH_TENSOR)}
    return [
        Node(
            node.texts(_NODE_TYPE)[0],
            [name for name in node.texts(_NODE_INPUT) if name not in tensors],
            [tensors[name] for name in node.texts(_NODE_INPUT) if name in tensors],
            node.texts(_NODE_OUTPUT)[0],
            _attributes(node),
        )
        for node in graph.messages(_GRAPH_NODE)
    ]


def _floats(tensor: _Message) -> NDArray[np.float32]:
    stored = tensor.parts[_TENSOR_FLOATS] + tensor.parts[_TENSOR_BYTES]
    if tensor.numbers[_TENSOR_TYPE] != [_FLOAT32] or not stored:
        return np.empty(0, np.float32)
    return np.frombuffer(stored[0], "<f4").reshape(tensor.numbers[_TENSOR_DIMS])


def _attributes(node: _Message) -> dict[str, float]:
    found: dict[str, float] = {}
    for one in node.messages(_NODE_ATTRIBUTE):
        floats = [np.frombuffer(part, "<f4").item() for part in one.parts[_ATTRIBUTE_FLOAT]]
        if values := [*floats, *one.numbers[_ATTRIBUTE_INT], *one.numbers[_ATTRIBUTE_INTS]]:
            found[one.texts(_ATTRIBUTE_NAME)[0]] = values[0]
    return found
