"""The YuNet detector (Wu, Peng and Yu, 2023), run by OpenCV's network module.

A search of reduced copies proposes faces. Each is then cut upright from the full image, at one
size and with its own exposure, and looked at again: that confirms it and steadies its five points.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight.faces.alignment import sample
from anylight.faces.detector import Detection, Detector, distinct, evened
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement, Points, in_crop
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

# Where YuNet puts the eyes, the nose and the mouth's corners on a face that is framed as a crop.
_POINTS = in_crop(((0.25, 0.23), (0.75, 0.23), (0.5, 0.51), (0.29, 0.745), (0.71, 0.745)))
_MIRRORED = [1, 0, 2, 4, 3]

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{head}_{stride}" for head in ("cls", "obj", "kps") for stride in _STRIDES]

# The search shrinks an image to this many pixels, but never so far that a 40 px face is lost.
_SEARCH_PIXELS = 320 * 240
_MAX_SHRINK = 3.0
# YuNet misses faces much wider than 300 px, so smaller copies follow until one is this narrow.
_SMALLEST_LEVEL, _LEVEL_STEP = 256, 4
_BORDER = 16

# A proposal costs only a second look, so its threshold is low. The last trades missed faces
# against false ones.
_PROPOSE, _ACCEPT = 0.2, 0.6
_MAX_PROPOSALS = 500

# The second look: the side of its patch, and the crop's width in it. Little more than the head is
# shown, so that neither the background nor its brightness counts.
_PATCH, _WIDTH_IN_PATCH = 96, 64


class YuNet(Detector):
    """The default detector. It finds five points on each face."""

    name = "yunet"

    def _load(self, cv2: Any) -> Any:
        return cv2.dnn.readNetFromONNX(np.frombuffer(self.data, np.uint8))

    def _detect(self, engine: Any, pixels: Pixels, bgr: bool) -> list[Detection]:
        proposals = [
            found
            for level in _levels(pixels, bgr)
            for found in _search(engine, level, pixels.shape)
        ]
        looked = (_confirm(engine, pixels, bgr, found) for found in distinct(proposals))
        return [found for found in looked if found.confidence >= _ACCEPT]


def _levels(pixels: Pixels, bgr: bool) -> Iterator[GreyImage]:
    rows, cols = pixels.shape[:2]
    shrink = min(max(math.sqrt(rows * cols / _SEARCH_PIXELS), 1), _MAX_SHRINK)
    while True:
        pixels = _native.images.resize(
            pixels, bgr, *(math.ceil(n / shrink) for n in pixels.shape[:2])
        )
        yield pixels
        if min(pixels.shape) <= _SMALLEST_LEVEL:
            return
        shrink = _LEVEL_STEP


def _search(net: Any, level: GreyImage, full_shape: tuple[int, ...]) -> list[Detection]:
    spare = [-(side + _BORDER) % _STRIDES[-1] + _BORDER for side in level.shape]
    padded = np.pad(evened(level), [(n // 2, n - n // 2) for n in spare], "edge")
    (scores,), (points,) = _run(net, padded[None], _PROPOSE)
    points = points - complex(spare[1] // 2, spare[0] // 2)
    across, down = full_shape[1] / level.shape[1], full_shape[0] / level.shape[0]
    points = points.real * across + 1j * points.imag * down
    found: list[Detection] = []
    while scores.size and len(found) < _MAX_PROPOSALS:
        best = scores.argmax()
        placement = Placement.fit(_POINTS, points[best])
        same = abs((points - points[best]).mean(1)) <= placement.width / 2
        found.append(Detection(_consensus(scores[same], points[same]), scores[best]))
        scores, points = scores[~same], points[~same]
    return found


def _confirm(net: Any, pixels: Pixels, bgr: bool, found: Detection) -> Detection:
    """Look at a proposed face closely, as it is and in a mirror."""
    step = found.placement.step * CROP_SHAPE[1] / _WIDTH_IN_PATCH
    middle = complex(_PATCH, _PATCH) / 2
    frame = Placement(found.placement.centre - step * middle, step)
    patch = evened(sample(pixels, bgr, frame, (_PATCH, _PATCH)))
    both, (direct, mirrored) = _run(net, np.stack([patch, patch[:, ::-1]]), _PROPOSE)
    scores = np.concatenate(both)
    points = np.concatenate([direct, _PATCH - mirrored[:, _MIRRORED].conj()])
    central = abs(points.mean(1) - middle) < _WIDTH_IN_PATCH / 2
    score = float(scores[central].max(initial=0))
    if score < _ACCEPT:
        return found
    placement = _consensus(scores[central], frame.to_image(points[central]))
    return Detection(placement, max(score, found.confidence))


def _consensus(scores: NDArray[Any], points: Points) -> Placement:
    """Fit the mean points of one face's detections, in which the best few count most."""
    weights = scores**8
    return Placement.fit(_POINTS, weights @ points / weights.sum())


def _run(net: Any, images: GreyImage, threshold: float) -> tuple[list[NDArray[Any]], list[Points]]:
    """Return, for each image, the scores that reach ``threshold`` and their five points."""
    count, rows, cols = images.shape
    net.setInput(np.repeat(images[:, None], 3, axis=1))
    outputs = net.forward(_OUTPUTS)
    face, presence, offsets = (
        np.concatenate(
            [out.reshape(count, -1, out.shape[-1]) for out in outputs[i : i + 3]], axis=1
        )
        for i in (0, 3, 6)
    )
    scores = np.sqrt(face * presence)[..., 0]
    anchors, strides = _anchors(rows, cols)
    kept = [np.flatnonzero(row >= threshold) for row in scores]
    points = [
        anchors[k] + strides[k] * offsets[i, k].view(np.complex64) for i, k in enumerate(kept)
    ]
    return [scores[i, k] for i, k in enumerate(kept)], points


@lru_cache(maxsize=8)
def _anchors(rows: int, cols: int) -> tuple[Points, NDArray[Any]]:
    grids = [np.arange(0, cols, s) + 1j * np.arange(0, rows, s)[:, None] for s in _STRIDES]
    strides = np.repeat(_STRIDES, [grid.size for grid in grids])
    return np.concatenate([grid.ravel() for grid in grids])[:, None], strides[:, None]
