"""OpenCV's LBPH recogniser, the fastest peer at naming a crop."""

from collections.abc import Sequence

import numpy as np

from harness import Skip


def trained(crops: Sequence[np.ndarray], **options: int):
    """Return a recogniser whose labels are the crops' indices."""
    import cv2

    if not hasattr(cv2, "face"):
        raise Skip("LBPH needs OpenCV's contrib modules")
    recognizer = cv2.face.LBPHFaceRecognizer.create(**options)
    recognizer.train(list(crops), np.arange(len(crops)))
    return recognizer
