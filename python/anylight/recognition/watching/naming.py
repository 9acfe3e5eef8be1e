"""Whose each track is: when to ask the matcher, and what follows from its answer."""

from anylight.faces import Face
from anylight.faces.detectors.detections import Detection
from anylight.faces.searching import face_at
from anylight.images.photo import Photo
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.watching.allowance import Purpose
from anylight.recognition.watching.appearance import is_unchanged
from anylight.recognition.watching.matching import Look, People, unscored
from anylight.recognition.watching.portraits import portrait_of
from anylight.recognition.watching.tracking import Track
from anylight.recognition.watching.visitor import Visitor
from anylight.recognition.watching.visits import Visits

# Seconds between looks: while a face is unreported or its appearance drifts, and otherwise.
_LOOK_OFTEN, _LOOK_SELDOM = 0.45, 1.0
# How often two people may pass for one: to resume a stranger's visit after a sudden change, and
# merely to resemble each other. Lower rates split more visits in two.
_SAME_RATE, _RESEMBLE_RATE = 0.001, 0.01


class Namer:
    """Gives each track to a visitor, and each visitor a name as soon as a picture allows."""

    def __init__(self, people: People, visits: Visits, *, portraits: bool) -> None:
        self._people, self._visits, self._portraits = people, visits, portraits

    def update(self, pipeline: Pipeline, photo: Photo, time: float, tracks: list[Track]) -> None:
        """Take in the tracks of the next frame."""
        self._visits.advance(time, tracks)
        if any(track.detection for track in tracks):
            self._visits.end_unenrolled(self._is_enrolled)
        for track in tracks:
            if track.detection:
                self._examine(pipeline, photo, track, track.detection)

    def _examine(self, pipeline: Pipeline, photo: Photo, track: Track, found: Detection) -> None:
        face = face_at(photo, found, color=False)
        visitor = self._visits.in_view.get(track) or self._visits.begin(track, face)
        visitor.is_usable = face.usable
        if not face.usable:
            visitor.note(unscored(pipeline, face, face.problem))
        elif self._is_look_due(visitor, track, face):
            look = Look(pipeline, face_at(photo, found) if pipeline.scorer.needs_color else face)
            visitor = self._name(track, self._owner(track, visitor, look), look)
            visitor.looked_at, visitor.looked_like = self._visits.time, track.appearance
            visitor.pictures.add(look.face)
            visitor.best_confidence = max(visitor.best_confidence, face.confidence)
            if face.quality.overall >= visitor.best_quality:
                visitor.best_quality = face.quality.overall
                if self._portraits and visitor.name is None and not visitor.is_poor(face):
                    visitor.portrait = portrait_of(photo, face)
        visitor.detections += found.confidence

    def _is_look_due(self, visitor: Visitor, track: Track, face: Face) -> bool:
        if visitor.looked_like is None:
            return True
        waited = self._visits.time - visitor.looked_at
        if visitor.is_poor(face):
            return visitor.name is None and waited >= _LOOK_SELDOM
        if waited >= _LOOK_SELDOM or (visitor.name is None and visitor.is_better(face)):
            return True
        has_drifted = not is_unchanged(visitor.looked_like.likeness(track.appearance))
        return waited >= _LOOK_OFTEN and (visitor.number is None or has_drifted)

    def _owner(self, track: Track, visitor: Visitor, look: Look) -> Visitor:
        """Return whose face this is: the track's visitor, an absent one, or a new one."""
        if visitor.pictures and _differs(look, visitor, _RESEMBLE_RATE):
            visitor = self._visits.begin(track, look.face)
        if visitor.number is None and (earlier := self._resumed(visitor, look)):
            visitor = self._visits.merge(track, earlier)
        if visitor.may_be and _differs(look, visitor.may_be, _SAME_RATE):
            visitor.differences += 1
            if visitor.differences > 1:
                visitor.may_be = None
        return visitor

    def _resumed(self, visitor: Visitor, look: Look) -> Visitor | None:
        """Return the absent visitor whose face this is. Of several, the first to have come."""
        absent = sorted(self._visits.absent(), key=lambda other: other.start)
        if named := [other for other in absent if other.name is not None]:
            rate = visitor.allowance.spend(Purpose.RESUME) / len(named)
            for other in named:
                if other.pictures.match(look, rate):
                    return other
        for other in absent:
            if other.name is None and other.pictures.match(look, _RESEMBLE_RATE):
                if other.pictures.match(look, _SAME_RATE):
                    return other
                visitor.allowance.absorb(other.allowance)
        return None

    def _name(self, track: Track, visitor: Visitor, look: Look) -> Visitor:
        """Search the gallery, and return the visitor whose face this then is."""
        is_better = visitor.is_better(look.face)
        waited = self._visits.time - visitor.searched_at
        if waited < _LOOK_OFTEN and not (is_better or visitor.name):
            return visitor
        visitor.searched_at = self._visits.time
        rate = visitor.allowance.spend(Purpose.BETTER if is_better else Purpose.AGAIN)
        result = look.identify(self._people, rate)
        if not result:
            visitor.note(result)
            return visitor
        names = (result.name, *result.also_matches)
        if visitor.name in names:
            return visitor
        if visitor.name is not None:
            visitor = self._visits.begin(track, look.face)
        for other in self._visits.absent() if visitor.number is None else ():
            if other.name in names:
                return self._visits.merge(track, other)
        visitor.note(result)
        self._visits.report(visitor)
        return visitor

    def _is_enrolled(self, name: str) -> bool:
        return bool(self._people.query(lambda _, references: name in references.names))


def _differs(look: Look, visitor: Visitor, rate: float) -> bool:
    """Tell whether a picture is good enough to show that it is of somebody else, and does."""
    return not visitor.is_poor(look.face) and not visitor.pictures.match(look, rate)
