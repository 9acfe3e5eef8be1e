"""From what callers hand a gallery to faces."""

import os
from collections.abc import Iterable
from typing import Any, TypedDict, TypeVar

import numpy as np

from anylight.errors import InputError, ModelError
from anylight.faces import Face, find_faces, only_face
from anylight.faces.framing import CROP_SHAPE
from anylight.gallery.enrollment import Prepared
from anylight.gallery.roster import checked_name
from anylight.images import ImageLike
from anylight.pipeline import Pipeline
from anylight.text import for_terminal

T = TypeVar("T")


class Where(TypedDict, total=False):
    """What one call may say about its own image."""

    cropped: bool | None
    """Whether the image is a face crop; None leaves it to the gallery."""
    box: Any
    """The face's x, y, width and height in pixels."""
    eyes: Any
    """The (x, y) of both eyes in pixels."""
    bgr: bool
    """Whether an array is in OpenCV's channel order."""


def faces_in(pipeline: Pipeline, image: ImageLike | Face, where: Where) -> list[Face]:
    _check_keywords(where)
    if not isinstance(image, Face):
        return pipeline.faces(image, **where)
    if image.usable and (image.crop.shape != CROP_SHAPE or image.crop.dtype != np.uint8):
        raise InputError(f"a Face holds a uint8 crop of {CROP_SHAPE}. Get it from gallery.faces.")
    return [image]


def every_face(pipeline: Pipeline, image: ImageLike | Face, where: Where) -> list[Face]:
    """Also search a large photo for small faces behind the large ones, which takes longer."""
    cropped = pipeline.cropped if where.get("cropped") is None else where["cropped"]
    placed = where.get("box") is not None or where.get("eyes") is not None
    if isinstance(image, Face) or cropped or placed:
        return faces_in(pipeline, image, where)
    _check_keywords(where)
    return find_faces(image, lambda: pipeline.detector, bgr=where.get("bgr", False), thorough=True)


def largest_face(pipeline: Pipeline, image: ImageLike | Face, where: Where) -> Face | None:
    return next(iter(faces_in(pipeline, image, where)), None)


def checked_batch(items: Iterable[T], single: str) -> Iterable[T]:
    """Refuse one image where many are due: its letters or rows would each be taken for one."""
    is_picture = isinstance(items, np.ndarray) and (
        (items.ndim == 2 and items.dtype.kind in "uif") or (items.ndim == 3 and items.shape[2] <= 4)
    )
    if is_picture or isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(
            f"this call takes a list, and was given one {type(items).__name__}. "
            f"For one image, call {single}."
        )
    return items


def prepare(pipeline: Pipeline, name: str, image: ImageLike | Face, where: Where) -> Prepared:
    """Find the one face to enrol, and make its template."""
    name = checked_name(name)
    source = _source(image)
    face = only_face(faces_in(pipeline, image, where), source or f"the image of {name}")
    return Prepared(name, source, face, pipeline.reference(face))


def prepare_item(pipeline: Pipeline, where: Where, numbered: tuple[int, Any]) -> Prepared | str:
    """Prepare a ``(name, image)`` pair or a ``Sample``, or return why it is refused."""
    index, item = numbered
    match item:
        case (name, image):
            pass
        case object(name=name, image=image, box=box, eyes=eyes):
            where = where | {"box": box, "eyes": eyes}
        case _:
            return f"item {index}: must be a (name, image) pair."
    try:
        return prepare(pipeline, name, image, where)
    except ModelError:
        raise
    except InputError as error:
        cause, source = for_terminal(str(error)), _source(image) or f"item {index}"
        return cause if source in cause else f"{source}: {cause}"


def _check_keywords(where: Where) -> None:
    """A misspelt ``far`` lands here, and must not pass unnoticed."""
    for keyword in where.keys() - Where.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {keyword!r}")


def _source(image: object) -> str | None:
    return for_terminal(os.fsdecode(image)) if isinstance(image, str | os.PathLike) else None
