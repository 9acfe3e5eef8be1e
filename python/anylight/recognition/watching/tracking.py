"""Following faces from frame to frame, with few searches of the whole frame.

A track lasts only while its face looks the same from one frame to the next. It ends at any sudden
change, be it another person or a quick turn of the head: the matcher tells those apart later.
"""

from dataclasses import dataclass
from math import inf, prod

import numpy as np

from anylight.faces.detectors.base import Detector
from anylight.faces.detectors.detections import Detection
from anylight.faces.placement import Placement
from anylight.faces.searching import align_sightings
from anylight.images.photo import Photo
from anylight.recognition.watching.appearance import Appearance, Scene, is_unchanged

# Seconds between searches of the whole frame, which are most of the work: while something moves in
# a frame of so many pixels, and while nothing does. Shorter ones find a new face sooner.
_FRAME_PIXELS, _SEARCH_MOVING = (1e6, 3.5e6), (0.26, 0.48)
_SEARCH_STILL = 0.95
# Two places are near within this many face widths, and this ratio of sizes. A face that is half
# hidden may be given half its size.
_NEAR_WIDTHS, _NEAR_RATIO = 1.5, 2.5


@dataclass(eq=False)
class Track:
    """One face that has looked much the same in every frame so far."""

    placement: Placement
    time: float
    appearance: Appearance
    detection: Detection | None
    """Set if the face was detected and aligned in the latest frame, and not just followed."""
    likeness: float
    """Between its last two appearances."""
    velocity: complex = 0

    def expected(self, time: float) -> Placement:
        """Return where the face will be if it keeps its speed."""
        return self.placement.shifted(self.velocity * (time - self.time))

    def move(self, placement: Placement, time: float, detection: Detection | None) -> None:
        self.velocity = (placement.centre - self.placement.centre) / (time - self.time)
        self.placement, self.time, self.detection = placement, time, detection


class Tracker:
    """Finds and follows the faces of frames that come in order of time."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._searched_at = -inf
        self._searched: Scene | None = None

    def update(self, detector: Detector, photo: Photo, time: float) -> list[Track]:
        """Return the tracks in this frame. One that is left out has ended for good."""
        searching = self._is_search_due(photo, time)
        found = self._search(detector, photo, time) if searching else []
        followed: list[Track] = []
        is_any_lost = False
        for track in self._tracks:
            guess = track.expected(time)
            if _is_taken(guess, found):
                continue
            place = track.appearance.locate(photo, guess)
            if place and not searching:
                if not any(place.overlaps(other.placement) for other in followed):
                    track.move(place, time, None)
                    followed.append(track)
            elif seen := detector.detect_near(photo.pixels, photo.bgr, place or guess):
                found += _others(align_sightings([seen], photo.bgr), found)
            else:
                is_any_lost = True
        if is_any_lost and not searching:
            found += _others(self._search(detector, photo, time), found)
        waiting = [track for track in self._tracks if track not in followed]
        self._tracks = followed + [
            _continued(waiting, one, Appearance(photo, one.placement), time)
            for one in found
            if not any(one.placement.overlaps(track.placement) for track in followed)
        ]
        return self._tracks

    def _is_search_due(self, photo: Photo, time: float) -> bool:
        waited = time - self._searched_at
        if self._searched is None or waited >= _SEARCH_STILL:
            return True
        least = np.interp(prod(photo.pixels.shape[:2]), _FRAME_PIXELS, _SEARCH_MOVING)
        return bool(waited >= least) and Scene(photo).differs_from(self._searched)

    def _search(self, detector: Detector, photo: Photo, time: float) -> list[Detection]:
        self._searched_at, self._searched = time, Scene(photo)
        return align_sightings(detector.detect(photo.pixels, photo.bgr, thorough=True), photo.bgr)


def is_near(one: Placement, other: Placement) -> bool:
    """Tell whether a face could have moved from one place to the other in a moment."""
    narrow, wide = sorted((one.width, other.width))
    return abs(one.centre - other.centre) < _NEAR_WIDTHS * wide and wide < _NEAR_RATIO * narrow


def _is_taken(place: Placement, found: list[Detection]) -> bool:
    return any(place.overlaps(one.placement) for one in found)


def _others(more: list[Detection], found: list[Detection]) -> list[Detection]:
    return [one for one in more if not _is_taken(one.placement, found)]


def _continued(
    waiting: list[Track], found: Detection, appearance: Appearance, time: float
) -> Track:
    """Take the nearest track that looks like this face out of ``waiting``, or begin a new one."""
    place, likenesses = found.placement, []
    for track in sorted(waiting, key=lambda track: abs(track.expected(time).centre - place.centre)):
        if is_near(track.expected(time), place):
            likenesses.append(track.appearance.likeness(appearance))
            if is_unchanged(likenesses[-1], track.likeness):
                waiting.remove(track)
                track.move(place, time, found)
                track.appearance, track.likeness = appearance, likenesses[-1]
                return track
    # A face that always changes much, as in noise, must not begin a new track in every frame.
    return Track(place, time, appearance, found, max(likenesses, default=1))
