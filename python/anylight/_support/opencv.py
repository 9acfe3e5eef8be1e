"""OpenCV, imported when it is first needed."""

import os
import sys
import threading
from importlib.util import find_spec
from typing import Any

from anylight._support.extras import needs_extra
from anylight._support.threads import get_num_threads
from anylight.errors import MissingExtraError

_OLDEST = (4, 8)
_LOG_ERRORS_ONLY = 2

# The thread count that anylight last gave OpenCV, or None if anylight must leave the count alone.
_threads_given: int | None = None

# Without it, a thread that arrives during the first import would think the program imported cv2.
_setting_up = threading.Lock()


def _after_fork() -> None:
    # OpenCV's threads do not exist in the child, and changing their count would wait for them for
    # ever. Left alone, OpenCV does their work on the calling thread.
    global _setting_up, _threads_given
    _setting_up, _threads_given = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def opencv() -> Any:
    """Return ``cv2``.

    Its thread count and its logging are global, so they are changed only if anylight was first to
    import it. The count then follows anylight's, until the program sets another or forks.
    """
    with _setting_up:
        return _imported()


def require_opencv() -> None:
    """Raise `MissingExtraError` unless OpenCV is installed, without waiting for its import."""
    if sys.modules.get("cv2") is None and find_spec("cv2") is None:
        opencv()


def _imported() -> Any:
    global _threads_given
    first = "cv2" not in sys.modules
    with needs_extra("photos", "Finding faces in photos"):
        import cv2
    if tuple(map(int, cv2.__version__.split(".")[:2])) < _OLDEST:
        raise MissingExtraError(
            f"Finding faces needs OpenCV 4.8 or later, and this is {cv2.__version__}. "
            "Upgrade the OpenCV package that you have."
        )
    if first and "OPENCV_LOG_LEVEL" not in os.environ:
        logging: Any = getattr(cv2.utils, "logging", cv2)  # older versions have no such module
        logging.setLogLevel(_LOG_ERRORS_ONLY)
    if not first and _threads_given != cv2.getNumThreads():
        _threads_given = None
    elif _threads_given != get_num_threads():
        cv2.setNumThreads(get_num_threads())
        _threads_given = cv2.getNumThreads()
    return cv2
