"""Running our two known networks on ncnn, which reads no ONNX: their nodes are restated for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight._support.onnx_graph import Node

Values = NDArray[np.float32]

_MAGIC = "7767517"  # the first line of ncnn's format
_FLOAT32 = np.zeros(1, np.float32)  # comes before a matrix, and gives the type of its numbers

# The layers without weights. These networks pool and enlarge only by 2.
_PLAIN = {
    "Add": ("BinaryOp", "0=0"),
    "Dropout": ("Noop", ""),
    "Flatten": ("Noop", ""),  # a dense layer flattens its input
    "MaxPool": ("Pooling", "0=0 1=2 2=2"),
    "Resize": ("Interp", "0=1 1=2.0 2=2.0"),
}


@cache
def has_ncnn() -> bool:
    """It comes with the extra ``photos``, which those who have their own OpenCV leave out."""
    return find_spec("ncnn") is not None


class NcnnEngine:
    """Runs nodes on the calling thread. Any number of threads may share it.

    With ``in_16_bits``, values pass between the layers as bfloat16.
    """

    def __init__(self, nodes: Sequence[Node], *, in_16_bits: bool) -> None:
        import ncnn

        fused = list(_fused(nodes))
        readers = Counter(name for node in fused for name in node.inputs)
        self._input = fused[0].inputs[0]
        self._outputs = [node.output for node in fused if not readers[node.output]]
        lines, weights, blobs = [f"Input input 0 1 {self._input}"], [], 1
        copies: dict[str, list[str]] = {}
        for node in fused:
            kind, options, parts = _layer(node)
            inputs = [copies[name].pop() if name in copies else name for name in node.inputs]
            name, count = node.output, readers[node.output]
            lines.append(f"{kind} n{name} {len(inputs)} 1 {' '.join(inputs)} {name} {options}")
            weights += [part.data for part in parts]
            blobs += 1
            if count > 1:  # ncnn wants a copy for each reader
                copies[name] = [f"{name}_{n}" for n in range(count)]
                lines.append(f"Split s{name} 1 {count} {name} {' '.join(copies[name])}")
                blobs += count

        self._as_matrix = ncnn.Mat
        self._net: Any = ncnn.Net()
        self._net.opt.num_threads = 1
        self._net.opt.use_bf16_storage, self._net.opt.use_fp16_storage = in_16_bits, False
        self._net.load_param_mem("\n".join([_MAGIC, f"{len(lines)} {blobs}", *lines]))
        self._net.load_model_mem(b"".join(weights))

    def __call__(self, planes: Values) -> list[Values]:
        """Return the outputs that no node reads, in order, for channels x rows x columns."""
        planes = np.ascontiguousarray(planes, np.float32)
        with self._net.create_extractor() as run:
            run.input(self._input, self._as_matrix(planes).clone())
            return [np.array(run.extract(name)[1], np.float32) for name in self._outputs]


def scale_and_shift(normalization: Node) -> tuple[Values, Values]:
    """Return what a batch normalisation multiplies each channel by, and then adds."""
    gain, bias, mean, variance = normalization.weights
    scale = gain / np.sqrt(variance + np.float32(normalization.attributes["epsilon"]))
    return scale, bias - mean * scale


def _fused(nodes: Sequence[Node]) -> Iterator[Node]:
    """Fold a rectifier, or a batch normalisation, into the convolution before it."""
    last, *others = nodes
    for node in others:
        if last.kind == "Conv" and node.kind == "Relu":
            last = replace(last, output=node.output, attributes=last.attributes | {"relu": 1})
        elif last.kind == "Conv" and node.kind == "BatchNormalization":
            (kernels,), (scale, shift) = last.weights, scale_and_shift(node)
            weights = [kernels * scale[:, None, None, None], shift]
            last = replace(last, output=node.output, weights=weights)
        else:
            yield last
            last = node
    yield last


def _layer(node: Node) -> tuple[str, str, list[Values]]:
    """Return a node's type, parameters and weights in ncnn's terms."""
    if node.kind in _PLAIN:
        return *_PLAIN[node.kind], []
    first, given = node.weights[0], node.attributes
    if node.kind == "PRelu":
        return "PReLU", f"0={first.size}", node.weights
    if node.kind == "BatchNormalization":
        return "Scale", f"0={first.size} 1=1", list(scale_and_shift(node))
    if node.kind == "Gemm":
        return "InnerProduct", f"0={len(first)} 1=1 2={first.size}", [_FLOAT32, *node.weights]
    size = first.shape[-1]
    return (
        "Convolution" if given["group"] == 1 else "ConvolutionDepthWise",
        f"0={len(first)} 1={size} 3={given['strides']} 4={size // 2} 5=1 6={first.size} "
        f"7={given['group']} 9={given.get('relu', 0)}",
        [_FLOAT32, *node.weights],
    )
