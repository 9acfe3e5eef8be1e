"""Choosing a detector, and finding its model."""

import os
import threading
from functools import lru_cache

from anylight._support.downloads import YUNET, DownloadError, model_bytes
from anylight._support.notices import notify_once
from anylight._support.opencv import require_opencv
from anylight.errors import InputError, ModelError
from anylight.faces.detectors.base import Detector
from anylight.faces.detectors.cascade import Cascade, shipped_cascade
from anylight.faces.detectors.yunet import YuNet

DETECTORS: dict[str, type[Detector]] = {"yunet": YuNet, "cascade": Cascade}

_choosing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: globals().update(_choosing=threading.RLock()))


class _StandIn(Cascade):
    """The cascade, chosen only because YuNet could not be downloaded."""


def get_detector(name: str | None = None, data: bytes | None = None) -> Detector:
    """Return a face detector.

    Parameters
    ----------
    name
        ``"yunet"`` or ``"cascade"``. The default is YuNet; if that cannot be downloaded, the
        cascade stands in, and standard error says so once.
    data
        The model's bytes, as `Detector.data` gives them. By default YuNet's model is the file that
        ``ANYLIGHT_YUNET`` names, or is downloaded once and cached.
    """
    if name is not None and name not in DETECTORS:
        raise InputError(f"there is no detector {name!r}. Choose from: {', '.join(DETECTORS)}.")
    require_opencv()  # the mark of the extra "photos", without which nothing is downloaded
    with _choosing:
        if data is not None:
            return _made(DETECTORS[name or "yunet"], bytes(data))
        if name == "cascade":
            return _made(Cascade, shipped_cascade())
        try:
            return _made(YuNet, model_bytes(YUNET))
        except DownloadError as error:
            if name is not None:
                raise
            return _stand_in(error)


def is_stand_in(detector: Detector) -> bool:
    """Tell whether `get_detector` gave ``detector`` only because YuNet could not be downloaded."""
    return isinstance(detector, _StandIn)


@lru_cache(maxsize=4)
def _made(kind: type[Detector], data: bytes) -> Detector:
    if kind is YuNet and not YUNET.matches(data):
        raise ModelError("the YuNet model is damaged. Restore the file that it came from.")
    return kind(data)


def _stand_in(error: DownloadError) -> Detector:
    try:
        cascade = _made(_StandIn, shipped_cascade())
    except ModelError as lack:
        raise ModelError(f"{error} This OpenCV has no cascade to stand in for it.") from lack
    notify_once(f"Using OpenCV's cascade, which is less accurate: {error}")
    return cascade
