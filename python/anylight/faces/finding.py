"""From an image to its faces."""

from collections.abc import Callable
from typing import Any

from anylight.errors import FaceError
from anylight.faces.crop import Face, face_from_crop
from anylight.images.arrays import ImageLike


def find_faces(
    image: ImageLike,
    detector: Callable[[], Any] | None,
    *,
    cropped: bool = False,
    box: Any = None,
    eyes: Any = None,
    bgr: bool = False,
) -> list[Face]:
    """Return the faces in an image, largest first."""
    if not cropped or box is not None or eyes is not None:
        raise FaceError("only face crops can be read: pass cropped=True.")
    return [face_from_crop(image, bgr=bgr)]


def only_face(faces: list[Face], source: str) -> Face:
    """Return the face to enrol from an image, or raise `FaceError`."""
    if not faces[0].usable:
        raise FaceError(f"{source}: {faces[0].problem}")
    return faces[0]
