"""What every detector does."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from anylight.faces.detectors.tones import Tone, evened, plain
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement, Points
from anylight.faces.sampling import sample, shrunk
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

SMALLEST_FACE = 40
"""The width in pixels down to which faces are looked for."""

# Pixels in the copy that is searched: as a rule; in the first search of a large image, which is the
# only one if all the faces that it finds are large; and at most.
_SEARCH_PIXELS = (80_000, 175_000, 4_000_000)
# A crop that spans this many pixels has all the detail that confirming and refining it can use.
_ENOUGH_WIDTH = 64
# A photo with no upright face of this confidence may be lying on its side, where a detector finds
# nothing or guesses. A face in the turned photo must reach it to count.
_SURE = 0.86
# The search at a known place: the side of its patch, and the crop's width in it.
_NEAR_PATCH, _NEAR_WIDTH = 96, 36


@dataclass(frozen=True, eq=False)
class Detection:
    """Roughly where a face is.

    Attributes
    ----------
    placement
        Where its grey crop lies.
    confidence
        How sure the detector is, from 0 to 1.
    points
        Its five landmarks, if the detector finds them.
    """

    placement: Placement
    confidence: float
    points: Points | None = None

    def carried(self, frame: Placement) -> "Detection":
        """Return the detection in an image in which its own picture lies at ``frame``."""
        placement = Placement(
            frame.origin + frame.step * self.placement.origin, frame.step * self.placement.step
        )
        points = None if self.points is None else frame.to_image(self.points)
        return replace(self, placement=placement, points=points)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A detection, with the smallest copy of the image that has all of the face's detail."""

    detection: Detection
    """In pixels of ``copy``."""
    copy: Pixels = field(repr=False)
    scale: float
    """How many pixels of the image one of ``copy`` spans."""


class Detector(ABC):
    """Finds faces. One object serves any number of threads, survives a fork, and can be pickled.

    Attributes
    ----------
    name
        ``"yunet"`` or ``"cascade"``.
    data
        The model's bytes, which a gallery carries.
    """

    name: str
    _smallest_face: int

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    def __repr__(self) -> str:
        return f"<detector {self.name}>"

    def detect(
        self, pixels: Pixels, bgr: bool, *, thorough: bool = False, turns: bool = False
    ) -> list[Sighting]:
        """Return the faces of an image, perhaps some twice. The options are `find_faces`'s."""
        found: list[Sighting] = []
        shrinks = self._shrinks(*pixels.shape[:2])
        for shrink in shrinks:
            reduced = shrunk(pixels, bgr, shrink)
            found += self._sightings(pixels, bgr, reduced, shrink, 0)
            narrowest = min((one.detection.placement.width * one.scale for one in found), default=0)
            if narrowest >= 2 * self._smallest_face * shrink and not thorough:
                break
        if not turns or _confidence(found) >= _SURE:
            return found
        if shrink != shrinks[0]:
            reduced = shrunk(pixels, bgr, shrinks[0])
        search = partial(self._sightings, pixels, bgr, reduced, shrinks[0])
        # The logarithm can hide a face too: it strengthens stripes and noise.
        found = found or search(0, plain)
        if _confidence(found) >= _SURE:
            return found
        best = max(search(1), search(3), key=_confidence)
        return best if _confidence(best) >= _SURE else found

    def detect_near(self, pixels: Pixels, bgr: bool, place: Placement) -> Sighting | None:
        """Return the face that lies roughly at ``place``, if any, with no search of the rest."""
        found = self._search_near(pixels, bgr, place)
        return None if found is None else Sighting(found, pixels, 1)

    @abstractmethod
    def _search(self, grey: GreyImage, smallest: float, tone: Tone) -> list[Detection]:
        """Propose faces, perhaps some twice. Those under ``smallest`` pixels may be left out."""

    def _confirm(
        self, pixels: Pixels, bgr: bool, found: Detection, tone: Tone = evened
    ) -> Detection | None:
        """Look again at a proposed face, and place it or reject it."""
        return found

    def _search_near(self, pixels: Pixels, bgr: bool, place: Placement) -> Detection | None:
        """Search a patch around ``place``."""
        step = place.step * CROP_SHAPE[1] / _NEAR_WIDTH
        frame = Placement(place.centre - step * _NEAR_PATCH * (0.5 + 0.5j), step)
        patch = sample(pixels, bgr, frame, (_NEAR_PATCH, _NEAR_PATCH))
        found = (one.carried(frame) for one in _distinct(self._search(patch, _NEAR_WIDTH, evened)))
        return next((one for one in found if one.placement.overlaps(place)), None)

    def _sightings(
        self,
        pixels: Pixels,
        bgr: bool,
        reduced: GreyImage,
        shrink: float,
        turns: int,
        tone: Tone = evened,
    ) -> list[Sighting]:
        """Search a reduced copy, after so many quarter turns, and confirm what it shows."""
        rows, cols = reduced.shape
        turned = np.ascontiguousarray(np.rot90(reduced, turns))
        back = Placement({0: 0, 1: cols, 3: rows * 1j}[turns], {0: 1, 1: 1j, 3: -1j}[turns])
        found = []
        for proposal in _distinct(self._search(turned, SMALLEST_FACE / shrink, tone)):
            large = proposal.placement.width >= _ENOUGH_WIDTH
            copy, scale = (reduced, shrink) if large else (pixels, 1)
            in_copy = proposal.carried(back.scaled(shrink / scale))
            if sure := self._confirm(copy, bgr, in_copy, tone):
                found.append(Sighting(sure, copy, scale))
        return found

    def _shrinks(self, rows: int, cols: int) -> list[float]:
        """Say how far to shrink an image for the first search, and for a finer one if needed."""
        usual, quick, most = (math.sqrt(rows * cols / size) for size in _SEARCH_PIXELS)
        fine = max(min(usual, SMALLEST_FACE / self._smallest_face), most, 1)
        return [quick, fine] if quick > 1.5 * fine else [fine]


def _confidence(found: list[Sighting]) -> float:
    return max((one.detection.confidence for one in found), default=0)


def _distinct(detections: list[Detection]) -> list[Detection]:
    """Keep the surest of the detections that cover one face, surest first."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda found: -found.confidence):
        if not any(detection.placement.overlaps(other.placement) for other in kept):
            kept.append(detection)
    return kept
