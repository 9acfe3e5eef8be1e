"""Galleries of real faces for the search: half of Yale B among warped faces of everyone else."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from anylight import datasets
from anylight._support.threads import map_in_threads
from anylight.datasets import Jitter, Sample
from anylight.datasets.crops import misalign
from anylight.evaluation.splits import FRONTAL_LAMP
from anylight.faces import decode_crop, face_from_crop
from anylight.images import load_image, resize
from harness import real_data

SHAPE = (192, 168)


@cache
def _yale_b() -> datasets.Dataset:
    return datasets.yaleb(real_data("CroppedYale"))


@cache
def _photos() -> list[np.ndarray]:
    sets = datasets.orl(real_data("att_faces")), datasets.yalea(real_data("yalefaces"))
    faces = (face for data in sets for face in datasets.faces_of(data, "yunet") if face)
    return [resize(decode_crop(face.crop), SHAPE) for face in faces]


def eight_bits(crop: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.clip(crop, 0, 1)).astype(np.uint8)


def jittered(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the crop in 8 bits, misaligned as in the protocol of that name."""
    jitter = Jitter(rng.uniform(-5, 5), rng.uniform(0.95, 1.05), *rng.uniform(-6, 6, 2) / 168)
    return eight_bits(misalign(crop, jitter))


def probes(half: int | None = None) -> list[Sample]:
    """Return the ``frontal`` probes of one half of the people, or of all."""
    people = _yale_b().people if half is None else _yale_b().people[half::2]
    return list(_yale_b().select(people=people, subsets=[2, 3, 4, 5]))


def references(count: int, half: int | None = None) -> Iterator[tuple[str, np.ndarray]]:
    """Yield ``count`` names and crops: the frontal images of that half, and then distractors."""
    data = _yale_b()
    people = data.people if half is None else data.people[half::2]
    for sample in data.select(people=people, conditions=FRONTAL_LAMP):
        yield sample.name, eight_bits(load_image(sample.image))
    if count == len(people):
        return
    others = [load_image(sample.image) for sample in data if sample.name not in people]
    sources = [crop for crop in others + _photos() if face_from_crop(crop).usable]
    order = np.random.default_rng(0).permutation(len(sources))

    def distractor(index: int) -> np.ndarray:
        turn, source = divmod(index, len(sources))
        crop = sources[order[source]][:, :: 1 - 2 * (turn % 2)]
        return jittered(crop, np.random.default_rng(index))

    for index, crop in enumerate(map_in_threads(distractor, range(count - len(people)))):
        yield f"distractor {index}", crop
