"""From an image to the face crops in it."""

from anylight.faces.crop import Box, Face, decode_crop, face_from_crop
from anylight.faces.finding import find_faces, only_face

__all__ = ["Box", "Face", "decode_crop", "face_from_crop", "find_faces", "only_face"]
