"""The Haar cascade that ships inside OpenCV's wheels (Lienhart's ``alt2``)."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from anylight._support.engines import EnginePool
from anylight._support.opencv import opencv
from anylight.errors import ModelError
from anylight.faces.detectors.base import Detector
from anylight.faces.detectors.detections import Detection
from anylight.faces.detectors.tones import Tone, plain
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.placement import Placement
from anylight.images.arrays import GreyImage

# The crop's width and the height of its centre, as shares of the cascade's square.
_CROP_WIDTH, _CROP_MIDDLE = 0.66, 0.585

_BORDER = 16
# Finer steps and more neighbours give steadier boxes and fewer false ones, and take longer.
_SCALE_STEP, _NEIGHBOURS = 1.15, 3
# An engine keeps the buffers of its last search, so few that searched this many pixels are kept.
_LARGE_SEARCH = 1_000_000


@cache
def shipped_cascade() -> bytes:
    """Return the model from the installed OpenCV."""
    cv2 = opencv()
    folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
    path = Path(folder, "haarcascade_frontalface_alt2.xml")
    if not folder or not path.is_file():
        raise _no_cascade(cv2)
    return path.read_bytes()


class Cascade(Detector):
    """The fallback detector. It finds boxes alone, and only of heads that are nearly level."""

    name = "cascade"
    _smallest_face = 20

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._engines = EnginePool(self._load)
        with self._engines.borrowed():  # a damaged model is refused now
            pass

    def _load(self, cv2: Any) -> Any:
        if not hasattr(cv2, "CascadeClassifier"):
            raise _no_cascade(cv2)
        classifier = cv2.CascadeClassifier()
        try:
            storage = cv2.FileStorage(self.data.decode(), cv2.FILE_STORAGE_MEMORY)
            loaded = classifier.read(storage.getFirstTopLevelNode())
        except (cv2.error, SystemError, ValueError):
            loaded = False
        if not loaded:
            raise ModelError("the cascade's model is damaged. Restore the file that it came from.")
        return classifier

    def _search(self, grey: GreyImage, smallest: float, tone: Tone) -> list[Detection]:
        least = (int(smallest / _SCALE_STEP),) * 2
        found = []
        for view in (plain(grey.clip(0, 1)), tone(grey)):
            padded = np.pad(view.round().astype(np.uint8), _BORDER, "edge")
            with self._engines.borrowed(keep=grey.size < _LARGE_SEARCH) as engine:
                boxes, votes = engine.detectMultiScale2(
                    padded, _SCALE_STEP, _NEIGHBOURS, minSize=least
                )
            for (x, y, side, _), count in zip(boxes, votes, strict=True):
                centre = complex(x + side / 2 - _BORDER, y + side * _CROP_MIDDLE - _BORDER)
                step = complex(side * _CROP_WIDTH / CROP_SHAPE[1])
                found.append(Detection(Placement.around(centre, step), count / (count + 1.0)))
        return found


def _no_cascade(cv2: Any) -> ModelError:
    return ModelError(
        f"this OpenCV ({cv2.__version__}) has no face cascade. Use the detector yunet: run "
        "`anylight download`, or set ANYLIGHT_YUNET to its file."
    )
