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
from anylight.faces.alignment import Placement, Points, in_crop, sample
from anylight.faces.detector import Detection, Detector, distinct, evened
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

# Where YuNet puts the eyes, the nose and the mouth's corners on a face that is framed as a crop.
_POINTS = in_crop(((0.212, 0.238), (0.788, 0.238), (0.5, 0.52), (0.27, 0.783), (0.73, 0.783)))
_WEIGHTS = np.array([1, 1, 1, 1, 1.0])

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
_PROPOSE, _ACCEPT = 0.3, 0.5
_MAX_PROPOSALS = 500

# Each further look, as the side of its patch and the crop's width in it.
_LOOKS = (((96, 44),), ((96, 44), (128, 60)))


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
        return [found for found in looked if found is not None]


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
        found.append(
            Detection(Placement.fit(_POINTS, _consensus(scores[same], points[same])), scores[best])
        )
        scores, points = scores[~same], points[~same]
    return found


def _confirm(net: Any, pixels: Pixels, bgr: bool, found: Detection) -> Detection | None:
    for looks in _LOOKS:
        views = [view for look in looks for view in _look(net, pixels, bgr, found.placement, *look)]
        if not views:
            return None
        scores, points = map(np.array, zip(*views, strict=True))
        placement = Placement.fit(_POINTS, _consensus(scores, points), _WEIGHTS)
        found = Detection(placement, float(scores.sum()) / (2 * len(looks)))
    return found if found.confidence >= _ACCEPT else None


def _look(
    net: Any, pixels: Pixels, bgr: bool, placement: Placement, side: int, width: int
) -> Iterator[tuple[float, Points]]:
    """Yield the score and points of the placed face, as it is and in a mirror."""
    step = placement.step * placement.width / abs(placement.step) / width
    middle = complex(side, side) / 2
    frame = Placement(placement.centre - step * middle, step)
    patch = evened(sample(pixels, bgr, frame, (side, side)))
    both = zip(*_run(net, np.stack([patch, patch[:, ::-1]]), _PROPOSE), strict=True)
    for mirrored, (scores, points) in enumerate(both):
        if mirrored:
            points = side - points[:, [1, 0, 2, 4, 3]].conj()
        central = abs(points.mean(1) - middle) < width / 2
        if central.any():
            yield (
                scores[central].max(),
                frame.to_image(_consensus(scores[central], points[central])),
            )


def _consensus(scores: NDArray[Any], points: Points) -> Points:
    weights = scores**8
    return np.asarray(weights @ points / weights.sum())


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
