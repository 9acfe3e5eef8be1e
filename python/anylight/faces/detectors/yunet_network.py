"""Running YuNet on a grey image: on ncnn, or on OpenCV's network module where that is missing."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight._support import ncnn_engine
from anylight._support.engines import EnginePool
from anylight._support.ncnn_engine import NcnnEngine, Values
from anylight._support.onnx_graph import Node, read_nodes
from anylight.faces.placement import Points
from anylight.images.arrays import GreyImage

STRIDES = (8, 16, 32)

# The boxes are not used, but OpenCV 5.0 gives all of a network's outputs or none.
_OUTPUTS = [f"{head}_{stride}" for head in ("cls", "obj", "kps", "bbox") for stride in STRIDES]
# The file ends with the heads: for the class, the box, the objectness and the points in turn, two
# convolutions at each stride. Joined, they have these channels.
_HEAD_KINDS, _HEAD_STEPS = 4, 2
_CLASS_AND_OBJECTNESS, _MOVES = [0, 5], slice(6, 16)
# An engine keeps the buffers of its last searches, so few or none with so many pixels are kept.
_LARGE_SEARCH = 1_000_000


class YuNetNetwork:
    """The network of one model file. It serves any number of threads, and survives a fork."""

    def __init__(self, model: bytes) -> None:
        self._model, self._nodes = model, _for_grey(model)
        self._pool = EnginePool(self._opencv_nets)
        self._by_process: dict[int, NcnnEngine] = {}

    def __call__(self, image: GreyImage, threshold: float) -> tuple[Values, Points]:
        """Return the score and the five points of each cell that scores at least ``threshold``.

        The image has levels in 0..255, and sides that are multiples of the largest stride.
        """
        scores, moves = (self._on_ncnn if ncnn_engine.has_ncnn() else self._on_opencv)(image)
        kept = (scores >= threshold).nonzero()[0]
        anchors, strides = _anchors(*image.shape)
        steps = np.ascontiguousarray(moves[kept]).view(np.complex64)
        return scores[kept], anchors[kept] + strides[kept] * steps

    def _on_ncnn(self, image: GreyImage) -> tuple[Values, Values]:
        kept = self._by_process if image.size < _LARGE_SEARCH else {}
        if (process := os.getpid()) not in kept:
            kept[process] = NcnnEngine(self._nodes, in_16_bits=False)
        maps = kept[process](image[None])
        cells = np.concatenate([one.reshape(len(one), -1) for one in maps], axis=1)
        against = 1 + np.exp(np.minimum(-cells[_CLASS_AND_OBJECTNESS], 40))
        return 1 / np.sqrt(against[0] * against[1]), cells[_MOVES].T

    def _on_opencv(self, image: GreyImage) -> tuple[Values, Values]:
        with self._pool.borrowed(keep=image.size < _LARGE_SEARCH) as nets:
            net = nets(image.shape)
            net.setInput(np.repeat(image[None, None], 3, axis=1))
            outputs = [output.reshape(-1, output.shape[-1]) for output in net.forward(_OUTPUTS)]
            face, presence, moves = (np.concatenate(outputs[i : i + 3]) for i in (0, 3, 6))
        return np.sqrt(face * presence)[:, 0], moves

    def _opencv_nets(self, cv2: Any) -> Callable[[tuple[int, ...]], Any]:
        # OpenCV plans a network afresh whenever its input changes shape, so each shape has its own.
        model = np.frombuffer(self._model, np.uint8)
        return lru_cache(maxsize=4)(lambda shape: cv2.dnn.readNetFromONNX(model))


def _for_grey(model: bytes) -> list[Node]:
    """Return the nodes for one input plane, with the four heads of each stride joined into one."""
    stem, *nodes = (
        n for n in read_nodes(model) if n.kind not in ("Transpose", "Reshape", "Sigmoid")
    )
    kernels, bias = stem.weights
    each = len(STRIDES) * _HEAD_STEPS
    backbone, heads = nodes[: -_HEAD_KINDS * each], nodes[-_HEAD_KINDS * each :]
    joined = []
    for at, first in enumerate(heads[:each]):
        parts = zip(*(head.weights for head in heads[at::each]), strict=True)
        weights = [np.concatenate(part) for part in parts]
        group = len(weights[0]) if at % _HEAD_STEPS else 1
        joined.append(
            replace(first, weights=weights, attributes=first.attributes | {"group": group})
        )
    return [replace(stem, weights=[kernels.sum(1, keepdims=True), bias]), *backbone, *joined]


@lru_cache(maxsize=8)
def _anchors(rows: int, cols: int) -> tuple[Points, NDArray[Any]]:
    grids = [np.arange(0, cols, s) + 1j * np.arange(0, rows, s)[:, None] for s in STRIDES]
    strides = np.repeat(STRIDES, [grid.size for grid in grids])
    return np.concatenate([grid.ravel() for grid in grids])[:, None], strides[:, None]
