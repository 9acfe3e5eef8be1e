"""What every detector does."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from anylight.faces.detectors.detections import Detection, Sighting, distinct
from anylight.faces.detectors.tones import Tone, evened, plain
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement
from anylight.faces.sampling import sample, shrunk
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

SMALLEST_FACE = 40
"""The width in pixels down to which faces are looked for."""

# Pixels in the copy that is searched: as a rule; in the first search of a large image, which is the
# only one if all the faces that it finds are large; and at most.
_SEARCH_PIXELS = (80_000, 175_000, 4_000_000)
# A search is worth making only if the next is this many times as fine.
_FINER = 1.5
# A crop that spans this many pixels has all the detail that confirming and refining it can use.
_ENOUGH_WIDTH = 64
# A photo with no upright face of this confidence may be lying on its side, where a detector finds
# nothing or guesses. A face in the turned photo must reach it to count.
SURE = 0.86
# The search at a known place: the side of its patch, and the crop's width in it.
_NEAR_PATCH, _NEAR_WIDTH = 96, 36

# The glance is a search of a thumbnail of this many pixels, before any other.
_GLANCE_PIXELS = 12_500
# It settles only a frontal face whose crop spans this many of them, proposed this confidently.
# Any other is left to the finer search, which places it better.
_GLANCE_WIDTH, _GLANCE_CONFIDENCE = 20, 0.8
# A face that seems less than this share as prominent as another will not turn out the main one.
_CONTENDER = 0.7
# The copy in which a huge face is confirmed and refined: the crop's width, and the side in crops.
_CLOSE_UP_WIDTH, _CLOSE_UP_SPAN = 96, 2.4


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
    _glances = False

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    def __repr__(self) -> str:
        return f"<detector {self.name}>"

    def detect(
        self,
        pixels: Pixels,
        bgr: bool,
        *,
        thorough: bool = False,
        turns: bool = False,
        main_only: bool = False,
    ) -> list[Sighting]:
        """Return the faces of an image, perhaps some twice. The options are `find_faces`'s.

        The searches go from coarse to fine, and the first to find a face places it. So a face's
        place does not depend on how soon they stop.
        """
        shrinks = self._shrinks(*pixels.shape[:2])
        found, has_main = self._glance(pixels, bgr, shrinks[0], main_only)
        if has_main:
            return found
        for shrink in shrinks:
            reduced = shrunk(pixels, bgr, shrink)
            found += self._sightings(pixels, bgr, reduced, shrink, 0, known=found)
            narrowest = min((one.placement.width for one in found), default=0)
            if narrowest >= 2 * self._smallest_face * shrink and not thorough:
                break
        if not turns or _confidence(found) >= SURE:
            return found
        if shrink != shrinks[0]:
            reduced = shrunk(pixels, bgr, shrinks[0])
        search = partial(self._sightings, pixels, bgr, reduced, shrinks[0])
        # The logarithm can hide a face too: it strengthens stripes and noise.
        found = found or search(0, plain)
        if _confidence(found) >= SURE:
            return found
        best = max(search(1), search(3), key=_confidence)
        if _confidence(best) >= SURE:
            return best
        if not found and (most := self._glance_shrink(pixels, shrinks[0])):
            # A large face under hard shadows may show in the thumbnail alone.
            return self._sightings(pixels, bgr, shrunk(pixels, bgr, most), most, 0)
        return found

    def detect_near(self, pixels: Pixels, bgr: bool, place: Placement) -> Sighting | None:
        """Return the face that lies roughly at ``place``, if any, with no search of the rest."""
        found = self._search_near(pixels, bgr, place)
        return None if found is None else Sighting(found, pixels)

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
        found = (one.carried(frame) for one in distinct(self._search(patch, _NEAR_WIDTH, evened)))
        return next((one for one in found if one.placement.overlaps(place)), None)

    def _glance(
        self, pixels: Pixels, bgr: bool, next_shrink: float, main_only: bool
    ) -> tuple[list[Sighting], bool]:
        """Return the large, sure faces of a thumbnail, and whether ``main_only`` needs no more."""
        if not (shrink := self._glance_shrink(pixels, next_shrink)):
            return [], False
        proposals = distinct(self._search(shrunk(pixels, bgr, shrink), _GLANCE_WIDTH, evened))
        found, contending, doubtful = [], 0.0, 0.0  # the latter two are widths in the image
        for proposal in proposals:
            width = proposal.placement.width * shrink
            is_clear = width >= _GLANCE_WIDTH * shrink and proposal.confidence >= _GLANCE_CONFIDENCE
            if not (width >= contending > 0 or (is_clear and not contending)):
                doubtful = max(doubtful, width)
                continue
            near = _close_up(pixels, bgr, proposal.carried(Placement(0, shrink)))
            seen = self._confirm(near.copy, bgr, near.detection)
            if seen and is_clear and seen.confidence >= SURE and seen.is_frontal:
                found.append(replace(near, detection=seen))
                if main_only:
                    place = found[-1].placement
                    whole = float(place.inside(CROP_SHAPE, pixels.shape).mean())
                    contending = max(contending, _CONTENDER * place.width * whole**2)
            elif seen:
                doubtful = max(doubtful, width)
        has_main = contending > max(doubtful, self._smallest_face * shrink)
        if contending and not has_main:  # the faces that were passed over are needed after all
            return self._glance(pixels, bgr, next_shrink, False)
        return found, has_main

    def _sightings(
        self,
        pixels: Pixels,
        bgr: bool,
        reduced: GreyImage,
        shrink: float,
        turns: int,
        tone: Tone = evened,
        known: Sequence[Sighting] = (),
    ) -> list[Sighting]:
        """Search a reduced copy, after so many quarter turns, and confirm the new faces in it."""
        rows, cols = reduced.shape
        turned = np.ascontiguousarray(np.rot90(reduced, turns))
        back = Placement({0: 0, 1: cols, 3: rows * 1j}[turns], {0: 1, 1: 1j, 3: -1j}[turns])
        found = []
        for proposal in distinct(self._search(turned, SMALLEST_FACE / shrink, tone)):
            place = proposal.placement.carried(back.scaled(shrink))
            if any(place.overlaps(one.placement) for one in known):
                continue
            large = proposal.placement.width >= _ENOUGH_WIDTH
            copy, scale = (reduced, shrink) if large else (pixels, 1)
            in_copy = proposal.carried(back.scaled(shrink / scale))
            if sure := self._confirm(copy, bgr, in_copy, tone):
                found.append(Sighting(sure, copy, Placement(0, scale)))
        return found

    def _glance_shrink(self, pixels: Pixels, next_shrink: float) -> float | None:
        shrink = math.sqrt(pixels.shape[0] * pixels.shape[1] / _GLANCE_PIXELS)
        return shrink if self._glances and shrink >= _FINER * next_shrink else None

    def _shrinks(self, rows: int, cols: int) -> list[float]:
        """Say how far to shrink an image for the first search, and for a finer one if needed."""
        usual, quick, most = (math.sqrt(rows * cols / size) for size in _SEARCH_PIXELS)
        fine = max(min(usual, SMALLEST_FACE / self._smallest_face), most, 1)
        return [quick, fine] if quick > _FINER * fine else [fine]


def _confidence(found: list[Sighting]) -> float:
    return max((one.detection.confidence for one in found), default=0)


def _close_up(pixels: Pixels, bgr: bool, found: Detection) -> Sighting:
    """Return a detection with the image, or with a reduced copy of its part if the face is huge."""
    shrink = found.placement.width / _CLOSE_UP_WIDTH
    if shrink < 2:
        return Sighting(found, pixels)
    side = round(_CLOSE_UP_SPAN * found.placement.width)
    corner = found.placement.centre - side * (0.5 + 0.5j)
    rows, cols = Placement(corner, 1).window((side, side), pixels.shape)
    origin = complex(cols.start, rows.start)
    in_copy = found.carried(Placement(-origin / shrink, 1 / shrink))
    return Sighting(in_copy, shrunk(pixels[rows, cols], bgr, shrink), Placement(origin, shrink))
