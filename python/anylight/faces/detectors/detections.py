"""What a detector reports."""

from dataclasses import dataclass, field

from anylight.faces.placement import Placement, Points
from anylight.images.reading import Pixels

# How far a frontal face's nose may lie from its midline, in pixels of the crop.
_FRONTAL_NOSE = 8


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

    @property
    def is_frontal(self) -> bool:
        """Whether the points show a head that is turned by less than about 20 degrees."""
        if self.points is None:
            return False
        left_eye, right_eye, nose, left_corner, right_corner = self.points.tolist()
        offset = nose - (left_eye + right_eye + left_corner + right_corner) / 4
        return bool(abs((offset / self.placement.step).real) < _FRONTAL_NOSE)

    def carried(self, frame: Placement) -> "Detection":
        """Return the detection in an image in which its own picture lies at ``frame``."""
        points = None if self.points is None else frame.to_image(self.points)
        return Detection(self.placement.carried(frame), self.confidence, points)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A detection, with a small copy of the image, or of a part, that has the face's detail."""

    detection: Detection
    """In pixels of ``copy``."""
    copy: Pixels = field(repr=False)
    frame: Placement = Placement(0, 1)  # noqa: RUF009 (it is frozen)
    """Where ``copy`` lies in the image."""

    @property
    def placement(self) -> Placement:
        """Where the face lies in the image."""
        return self.detection.placement.carried(self.frame)


def distinct(detections: list[Detection]) -> list[Detection]:
    """Keep the surest of the detections that cover one face, surest first."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda found: -found.confidence):
        if not any(detection.placement.overlaps(other.placement) for other in kept):
            kept.append(detection)
    return kept
