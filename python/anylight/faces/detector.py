"""What every detector does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from anylight.faces.alignment import Placement
from anylight.faces.crop import Box
from anylight.images.reading import Pixels


@dataclass(frozen=True)
class Detection:
    """A face that was found: its box, and where its crop lies."""

    box: Box
    placement: Placement


class Detector(ABC):
    """Finds faces. One object serves any number of threads, survives a fork, and can be pickled."""

    name: str
    data: bytes | None = None
    """The model's bytes, which a gallery carries; None if it has no need to."""

    @abstractmethod
    def detect(self, pixels: Pixels, bgr: bool) -> list[Detection]:
        """Return the faces in checked pixels, in any order."""
