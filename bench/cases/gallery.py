"""Enrolling into a gallery file, and opening one, beside OpenCV's LBPH."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

import lbph
from anylight.gallery import Gallery
from anylight.images import save_image
from anylight.render import render_photo
from crowd import crowd
from harness import Case, python

BATCH = 256
_FOLDER = TemporaryDirectory()


def _new_file(name: str) -> Path:
    return Path(mkdtemp(dir=_FOLDER.name), name)


def _enrolled(faces: list[tuple[str, np.ndarray]]) -> Gallery:
    gallery = Gallery(_new_file("bench.gallery"), cropped=True)
    gallery.enroll_many(faces)
    return gallery


def enroll_many():
    faces = list(crowd(BATCH))
    crops = [crop for _, crop in faces]
    peer = {"OpenCV LBPH": lambda: lbph.trained(crops).write(str(_new_file("lbph.yml")))}
    return lambda: _enrolled(faces).close(), peer


def freshness():
    return _enrolled(list(crowd(38))).load, {}


def command():
    gallery, door = _new_file("photos.gallery"), _new_file("door.jpg")
    with Gallery(gallery) as opened:
        opened.enroll_many((str(person), render_photo(person)) for person in range(3))
    save_image(door, render_photo(0, seed=1))
    return python("-m", "anylight", "identify", gallery, door), {}


def cases() -> Iterator[Case]:
    yield Case("enroll_many into a file", enroll_many, items=BATCH)
    yield Case("check for other programs' changes", freshness)
    yield Case("anylight identify on a 640x480 photo", command, limit=0.7)
