"""dlib's face descriptor, set up as the package face_recognition does."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def describer() -> Callable[..., np.ndarray]:
    """Return a function from RGB to its first face's descriptor, or that at five known points."""
    import dlib

    # The package's own code needs an old setuptools, so only its files are used.
    package = find_spec("face_recognition_models")
    if package is None:
        raise ImportError("its models are in the package face_recognition_models")
    models = Path(package.origin).parent / "models"
    detect = dlib.get_frontal_face_detector()
    points = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
    net = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))

    def describe(rgb: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        whole = dlib.rectangle(0, 0, *rgb.shape[1::-1])
        if known is None:
            # Upsampling once is face_recognition's default, and lets it find 40 px faces too.
            found = points(rgb, [*detect(rgb, 1), whole][0])
        else:
            found = dlib.full_object_detection(whole, [dlib.point(*at) for at in known.tolist()])
        return np.array(net.compute_face_descriptor(rgb, found))

    return describe
