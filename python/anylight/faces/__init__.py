"""From an image to the face crops in it."""

from anylight.faces.crop import Face, decode_crop, face_from_crop
from anylight.faces.detector import Detector
from anylight.faces.drawing import annotate
from anylight.faces.finding import align, find_faces, only_face
from anylight.faces.placement import Box
from anylight.faces.sources import get_detector

__all__ = [
    "Box",
    "Detector",
    "Face",
    "align",
    "annotate",
    "decode_crop",
    "face_from_crop",
    "find_faces",
    "get_detector",
    "only_face",
]
