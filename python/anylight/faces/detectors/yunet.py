"""The YuNet detector (Wu, Peng and Yu, 2023).

A search of reduced copies proposes faces. Each is then cut upright from the full image, at one
size and with its own exposure, and looked at again: that confirms it and corrects its five points.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.faces.detectors.base import Detector
from anylight.faces.detectors.detections import Detection
from anylight.faces.detectors.tones import Tone, evened
from anylight.faces.detectors.yunet_network import STRIDES, YuNetNetwork
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement, Points, in_crop
from anylight.faces.sampling import sample, shrunk
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

# Where YuNet puts the eyes, the nose and the mouth's corners on a face that is framed as a crop.
_POINTS = in_crop(((0.25, 0.23), (0.75, 0.23), (0.5, 0.51), (0.29, 0.745), (0.71, 0.745)))
_MEAN = np.full(len(_POINTS), 1 / len(_POINTS), np.complex128)

# YuNet misses faces much wider than 300 px, so smaller copies follow until one is this narrow.
_SMALLEST_LEVEL, _LEVEL_STEP = 256, 4
_BORDER = 16

# A proposal costs only a second look, so its threshold is low. The others trade missed faces
# against false ones.
_PROPOSE, _ACCEPT, _ACCEPT_TURNED = 0.1, 0.6, 0.85
_MAX_PROPOSALS = 500
# An upside-down face hardly ever reaches this, so it saves the look at the turned patch.
_SURELY_UPRIGHT = 0.9

# The second look: the side of its patch, and the crop's width in it at each try. Little more than
# the head is shown, so that neither the background nor its brightness counts.
_PATCH, _WIDTHS_IN_PATCH = 96, (64, 84)


class YuNet(Detector):
    """The default detector. It finds five points on each face."""

    name = "yunet"
    _smallest_face = 16
    _glances = True

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._network = YuNetNetwork(data)

    def _search(self, grey: GreyImage, smallest: float, tone: Tone) -> list[Detection]:
        found = self._propose(tone(grey), 1)
        shrink = 1
        while min(grey.shape) > _SMALLEST_LEVEL:
            grey, shrink = shrunk(grey, False, _LEVEL_STEP), shrink * _LEVEL_STEP
            found += self._propose(tone(grey), shrink)
        return found

    def _confirm(
        self, pixels: Pixels, bgr: bool, found: Detection, tone: Tone = evened
    ) -> Detection | None:
        for width in _WIDTHS_IN_PATCH:
            seen = self._look(pixels, bgr, found, width, tone)
            if seen.confidence > _ACCEPT:
                return seen
        return found if found.confidence > _ACCEPT else None

    def _search_near(self, pixels: Pixels, bgr: bool, place: Placement) -> Detection | None:
        return self._confirm(pixels, bgr, Detection(place, 0))

    def _look(
        self, pixels: Pixels, bgr: bool, found: Detection, width: int, tone: Tone
    ) -> Detection:
        step = found.placement.step * CROP_SHAPE[1] / width
        middle = complex(_PATCH, _PATCH) / 2
        frame = Placement(found.placement.centre - step * middle, step)
        patch = tone(sample(pixels, bgr, frame, (_PATCH, _PATCH)))
        best = Detection(found.placement, 0)
        # The search also fires on a face that is upside down, with points that make no sense.
        for turned, view in enumerate((patch, patch[::-1, ::-1])):
            needed = max(found.confidence, best.confidence, _ACCEPT_TURNED) if turned else _ACCEPT
            scores, points = self._network(view, _PROPOSE)
            central = abs(points @ _MEAN - middle) < width / 2
            scores, points = scores[central], points[central]
            if scores.size and scores.max() > needed:
                best = _consensus(scores, frame.to_image(2 * middle - points if turned else points))
            if best.confidence >= _SURELY_UPRIGHT:
                break
        return best

    def _propose(self, level: GreyImage, shrink: int) -> list[Detection]:
        # OpenCV 4 gives nonsense if the coarsest layer is one cell wide.
        cell = STRIDES[-1]
        spare = [max(math.ceil((side + _BORDER) / cell), 2) * cell - side for side in level.shape]
        padded = level
        for axis, (side, more) in enumerate(zip(level.shape, spare, strict=True)):
            padded = padded.take(np.arange(side + more) - more // 2, axis, mode="clip")
        scores, points = self._network(padded, _PROPOSE)
        points = (points - complex(spare[1] // 2, spare[0] // 2)) * shrink
        centres = points @ _MEAN
        found: list[Detection] = []
        while scores.size and len(found) < _MAX_PROPOSALS:
            best = scores.argmax()
            same = abs(centres - centres[best]) <= Placement.fit(_POINTS, points[best]).width / 2
            found.append(_consensus(scores[same], points[same]))
            others = ~same
            scores, points, centres = scores[others], points[others], centres[others]
        return found


def _consensus(scores: NDArray[Any], points: Points) -> Detection:
    """Fit the mean points of one face's detections, in which the best few count most."""
    weights = scores**8
    mean = weights @ points / weights.sum()
    return Detection(Placement.fit(_POINTS, mean), float(scores.max()), mean)
