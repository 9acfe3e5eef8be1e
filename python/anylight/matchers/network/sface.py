"""SFace on the ncnn engine, which runs it over twice as fast as OpenCV does.

ncnn reads no ONNX, so the layers are restated in its own format. Values pass between them in 16
bits, which moves an embedding about as far as a template's 8 bits do.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.network.graph import Node, read_nodes

Values = NDArray[np.float32]

_MAGIC = "7767517"  # the first line of ncnn's format
_FLOAT32 = np.zeros(1, np.float32)  # comes before a matrix, and gives the type of its numbers


class SFaceEngine:
    """Runs on the calling thread, and any number of threads may share it."""

    def __init__(self, file: bytes) -> None:
        import ncnn

        subtract, multiply, *nodes, last = read_nodes(file)
        self._offset, self._scale = subtract.weights[0], multiply.weights[0]
        self._gain, self._bias = _affine(last)
        layers = list(_layers(nodes))
        lines = [_MAGIC, f"{len(layers) + 1} {len(layers) + 1}", "Input input 0 1 0"]
        lines += [f"{kind} n{i} 1 1 {i} {i + 1} {how}" for i, (kind, how, _) in enumerate(layers)]
        weights = b"".join(part.data for *_, parts in layers for part in parts)

        self._as_matrix, self._output = ncnn.Mat, str(len(layers))
        self._net: Any = ncnn.Net()
        options = self._net.opt
        options.num_threads, options.use_bf16_storage, options.use_fp16_storage = 1, True, False
        self._net.load_param_mem("\n".join(lines))
        self._net.load_model_mem(weights)

    def __call__(self, planes: Values) -> Values:
        """Return the embedding of 3 x 112 x 112 levels."""
        scaled = np.ascontiguousarray((planes - self._offset) * self._scale)
        with self._net.create_extractor() as run:
            run.input("0", self._as_matrix(scaled).clone())
            return np.asarray(run.extract(self._output)[1], np.float32) * self._gain + self._bias


def _layers(nodes: list[Node]) -> Iterator[tuple[str, str, list[Values]]]:
    """Yield each layer's type, parameters and weights, with the batch normalisations folded in."""
    for node, following in pairwise(nodes):
        if node.kind == "Conv":
            (kernels,), (scale, shift) = node.weights, _affine(following)
            size, groups = kernels.shape[-1], node.attributes["group"]
            yield (
                "Convolution" if groups == 1 else "ConvolutionDepthWise",
                f"0={len(kernels)} 1={size} 3={node.attributes['strides']} 4={size // 2} 5=1 "
                f"6={kernels.size} 7={groups}",
                [_FLOAT32, kernels * scale[:, None, None, None], shift],
            )
        elif node.kind == "PRelu":
            yield "PReLU", f"0={node.weights[0].size}", node.weights

    before, _dropout, _flatten, dense = nodes[-4:]
    matrix, bias = dense.weights
    yield "Scale", f"0={before.weights[0].size} 1=1", list(_affine(before))
    yield "InnerProduct", f"0={len(matrix)} 1=1 2={matrix.size}", [_FLOAT32, matrix, bias]


def _affine(normalization: Node) -> tuple[Values, Values]:
    gain, bias, mean, variance = normalization.weights
    scale = gain / np.sqrt(variance + np.float32(normalization.attributes["epsilon"]))
    return scale, bias - mean * scale
