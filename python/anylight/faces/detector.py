"""What every detector does."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from anylight import _native
from anylight.faces.opencv import opencv
from anylight.faces.placement import Placement
from anylight.faces.refining import refined
from anylight.images.arrays import GreyImage
from anylight.images.reading import Pixels

# Added before the logarithm, as a share of white. Less opens deeper shadows, and their noise.
_LOG_OFFSET = 0.005


@dataclass(frozen=True)
class Detection:
    """Where a face's crop lies, and how sure the detector is; higher is surer."""

    placement: Placement
    confidence: float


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

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._idle = {os.getpid(): [self._load(opencv())]}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    def __repr__(self) -> str:
        return f"<detector {self.name}>"

    def detect(self, pixels: Pixels, bgr: bool) -> list[Placement]:
        """Return where the crop of each face lies, largest first."""
        with self._engine() as engine:
            found = distinct(self._detect(engine, pixels, bgr))
        placements = (refined(pixels, bgr, face.placement) for face in found)
        return sorted(placements, key=lambda place: -abs(place.step))

    @abstractmethod
    def _load(self, cv2: Any) -> Any:
        """Make the OpenCV object that runs ``data``."""

    @abstractmethod
    def _detect(self, engine: Any, pixels: Pixels, bgr: bool) -> list[Detection]:
        """Return the faces, perhaps some of them twice."""

    @contextmanager
    def _engine(self) -> Iterator[Any]:
        # An OpenCV object that two threads share gives wrong boxes, so each call borrows its own.
        cv2 = opencv()
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            engine = idle.pop()
        except IndexError:
            engine = self._load(cv2)
        yield engine
        idle.append(engine)


def distinct(detections: list[Detection]) -> list[Detection]:
    """Keep the surest of the detections that cover one face, surest first."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda found: -found.confidence):
        if not any(detection.placement.overlaps(other.placement) for other in kept):
            kept.append(detection)
    return kept


def evened(grey: GreyImage) -> GreyImage:
    """Return the logarithm of an image, stretched to 0..255, in which shadows hide no face."""
    grey = grey.copy()
    _native.images.set_exposure(grey)
    grey += _LOG_OFFSET
    np.log(grey, out=grey)
    grey -= grey.min()
    grey *= 255 / max(float(grey.max()), 0.1)
    return grey
