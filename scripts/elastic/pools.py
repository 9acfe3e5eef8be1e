"""The faces that the default matcher is fitted and checked on, and the figures of their pairs."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from anylight import _native, datasets
from anylight.datasets import Dataset, Jitter
from anylight.faces import Face, decode_crop, face_from_crop
from anylight.matchers.elastic.matcher import FACE_FEATURES, Elastic
from anylight.render import random_lamp, relight
from anylight.threads import map_in_threads

Indices = NDArray[np.intp]

# Templates and figures do not depend on the weights.
UNFITTED = Elastic(np.zeros(_native.elastic.FIGURES + 1), np.ones(FACE_FEATURES + 1))
GROUPS = 4
FRONTAL = "A+000E+00"


@dataclass(frozen=True, eq=False)
class Pool:
    """The usable faces of a data set, with a label of each kind for each."""

    faces: list[Face]
    people: Indices
    conditions: NDArray[np.str_]
    subsets: NDArray[np.str_]

    @classmethod
    def of(cls, data: Dataset) -> "Pool":
        found = zip(data, datasets.faces_of(data), strict=True)
        samples, faces = zip(*((s, face) for s, face in found if face and face.usable), strict=True)
        return cls(
            list(faces),
            np.array([data.people.index(sample.name) for sample in samples]),
            np.array([sample.condition for sample in samples]),
            np.array([sample.subset for sample in samples]),
        )

    def __len__(self) -> int:
        return len(self.faces)

    @property
    def groups(self) -> Indices:
        """The fold that each face's person belongs to."""
        return self.people % GROUPS

    @cached_property
    def templates(self) -> NDArray[np.int8]:
        crops = (decode_crop(face.crop) for face in self.faces)
        return np.stack(list(map_in_threads(UNFITTED.prepare_reference, crops)))

    def changed(
        self, change: Callable[[NDArray, np.random.Generator], NDArray], seed: int
    ) -> "Pool":
        """Return the pool with each crop changed."""

        def one(index: int) -> Face:
            rng = np.random.default_rng([seed, index])
            return face_from_crop(change(decode_crop(self.faces[index].crop), rng))

        return replace(self, faces=list(map_in_threads(one, range(len(self)))))


def load(data: Path) -> tuple[Pool, Pool]:
    """Return Yale B and ORL."""
    return Pool.of(datasets.yaleb(data / "CroppedYale")), Pool.of(datasets.orl(data / "att_faces"))


def figures(probes: Pool, references: Pool, rows: Indices, columns: Indices) -> NDArray[np.float32]:
    """Return pairs x (as it is, mirrored) x figures."""
    order = np.argsort(rows, kind="stable")
    templates = references.templates

    def one(pairs: Indices) -> NDArray[np.float32]:
        probe = UNFITTED.prepare_probe(decode_crop(probes.faces[rows[pairs[0]]].crop))
        return UNFITTED.figures(probe, templates[columns[pairs]])

    runs = np.split(order, np.flatnonzero(np.diff(rows[order])) + 1)
    return np.concatenate(list(map_in_threads(one, runs)))[np.argsort(order)]


def draw(allowed: NDArray[np.bool_], count: int, seed: int = 0) -> tuple[Indices, Indices]:
    """Return up to ``count`` of the allowed (row, column) pairs."""
    chosen = np.random.default_rng(seed).permutation(np.flatnonzero(allowed))[:count]
    return np.divmod(chosen, allowed.shape[1])


def misaligned(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Move the crop as the protocol ``misaligned`` does."""
    jitter = Jitter(rng.uniform(-5, 5), rng.uniform(0.95, 1.05), *rng.uniform(-6, 6, 2) / 168)
    return datasets.crops.misalign(crop, jitter)


def relit(crop: NDArray, rng: np.random.Generator) -> NDArray:
    return relight(crop, random_lamp(rng, 0, 130, ambient=(0, 0.1)), seed=int(rng.integers(100)))


def degraded(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Pass the crop through a poor camera: overexposure, few pixels, soft focus and JPEG."""
    width = round(math.exp(rng.uniform(math.log(26), math.log(80))))
    exposed = np.minimum(crop * max(1, rng.uniform(0, 1.5)), 1)
    picture = Image.fromarray(np.rint(exposed * 255).astype(np.uint8))
    picture = picture.resize((width, width * 8 // 7), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8)))
    picture.save(file, "JPEG", quality=int(rng.integers(40, 96)))
    return np.asarray(Image.open(file))
