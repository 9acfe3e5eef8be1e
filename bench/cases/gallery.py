"""Enrolling and identifying through a gallery file, beside OpenCV's LBPH."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from anylight.gallery import Gallery
from anylight.images import save_image
from anylight.render import render_photo
from crowd import crowd, probe
from harness import Case, Skip, python

BATCH = 256
_FOLDER = TemporaryDirectory()


def _new_file(name: str) -> Path:
    return Path(mkdtemp(dir=_FOLDER.name), name)


def _enrolled(faces: list[tuple[str, np.ndarray]]) -> Gallery:
    gallery = Gallery(_new_file("bench.gallery"), cropped=True)
    gallery.enroll_many(faces)
    return gallery


def _lbph(faces: list[tuple[str, np.ndarray]]):
    import cv2

    if not hasattr(cv2, "face"):
        raise Skip("LBPH needs OpenCV's contrib modules")
    recognizer = cv2.face.LBPHFaceRecognizer.create()
    recognizer.train([crop for _, crop in faces], np.arange(len(faces)))
    return recognizer


@cache
def _both(count: int):
    faces = list(crowd(count))
    return _enrolled(faces), _lbph(faces)


def identify(count: int, exhaustive: bool = False):
    (gallery, lbph), crop = _both(count), probe()
    ours = partial(gallery.identify, crop, exhaustive=exhaustive)
    return ours, {"OpenCV LBPH": lambda: lbph.predict(crop)}


def identify_many():
    (gallery, lbph), crops = _both(38), [probe(index % 38) for index in range(BATCH)]
    peer = {"OpenCV LBPH": lambda: list(map(lbph.predict, crops))}
    return lambda: gallery.identify_many(crops), peer


def enroll_many():
    faces = list(crowd(BATCH))
    peer = {"OpenCV LBPH": lambda: _lbph(faces).write(str(_new_file("lbph.yml")))}
    return lambda: _enrolled(faces).close(), peer


def freshness():
    return _both(38)[0].load, {}


def command():
    gallery, door = _new_file("photos.gallery"), _new_file("door.jpg")
    with Gallery(gallery) as opened:
        opened.enroll_many((str(person), render_photo(person)) for person in range(3))
    save_image(door, render_photo(0, seed=1))
    return python("-m", "anylight", "identify", gallery, door), {}


def cases() -> Iterator[Case]:
    yield Case("identify among 38", partial(identify, 38), target=2)
    yield Case("identify among 38, exhaustive", partial(identify, 38, True), target=0.5)
    yield Case("identify among 1,000", partial(identify, 1000), target=5)
    yield Case("identify among 10,000", partial(identify, 10_000), target=10, slow=True)
    yield Case("identify_many among 38", identify_many, items=BATCH)
    yield Case("enroll_many into a file", enroll_many, items=BATCH)
    yield Case("check for other programs' changes", freshness)
    yield Case("anylight identify on a 640x480 photo", command, limit=0.7)
