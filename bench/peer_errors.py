"""The peers' rank-1 errors on the protocols of docs/results.md: python bench/peer_errors.py

LBPH gets Yale B's crops, and anylight's aligned crops of the photos. dlib aligns the photos itself.
It is made for whole heads, so Yale B's tight crops are padded for it, and it is told where their
eyes and nose lie, which serves it better than its own detector does there.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

import lbph
import resnet
from anylight import datasets, normalize
from anylight.datasets import Dataset, Sample
from anylight.datasets.crops import misalign
from anylight.evaluation import protocols
from anylight.evaluation.splits import splits
from anylight.faces import decode_crop
from anylight.images import load_image, resize
from distractors import SHAPE, eight_bits
from harness import installed, real_data

PADDING = 60
# In a Yale B crop: the outer and inner corners of each eye, and the base of the nose.
DLIB_POINTS = np.array([(158, 49), (111, 51), (10, 49), (57, 51), (84, 116)])


def image_of(sample: Sample) -> np.ndarray:
    image = load_image(sample.image)
    return np.clip(misalign(image, sample.jitter), 0, 1) if sample.jitter else image


def crops_of(samples: Sequence[Sample], cropped: bool) -> list[np.ndarray]:
    if cropped:
        return list(map(image_of, samples))
    faces = datasets.faces_of(Dataset("photos", samples), "yunet")
    return [np.clip(resize(decode_crop(face.crop), SHAPE), 0, 1) for face in faces]


def by_lbph(known, asked, cropped, prepare=lambda crop: crop, **options) -> list[int]:
    known, asked = ([eight_bits(prepare(c)) for c in crops_of(s, cropped)] for s in (known, asked))
    recognizer = lbph.trained(known, **options)
    return [recognizer.predict(crop)[0] for crop in asked]


def by_tuned_lbph(*job) -> list[int]:
    return by_lbph(*job, prepare=normalize.tan_triggs, radius=2, grid_x=12, grid_y=12)


def by_dlib():
    describe = resnet.describer()

    def descriptor(sample: Sample, cropped: bool) -> np.ndarray:
        grey = np.pad(eight_bits(image_of(sample)), PADDING * cropped, "edge")
        rgb = np.array(Image.fromarray(grey).convert("RGB"))
        return describe(rgb, DLIB_POINTS + PADDING if cropped else None)

    def rank(known, asked, cropped) -> list[int]:
        table = np.array([descriptor(sample, cropped) for sample in known])
        return [np.linalg.norm(table - descriptor(s, cropped), axis=1).argmin() for s in asked]

    return rank


def main() -> None:
    yale_b = datasets.yaleb(real_data("CroppedYale"))
    jobs = {
        "Yale B frontal": (*splits(yale_b), True),
        "Yale B misaligned": (
            *protocols.misaligned(yale_b, protocols.Settings()).comparisons,
            True,
        ),
        "ORL first": (*splits(datasets.orl(real_data("att_faces"))), False),
        "Yale A normal": (*splits(datasets.yalea(real_data("yalefaces"))), False),
    }
    peers = {"LBPH": by_lbph, "LBPH, tuned": by_tuned_lbph} | installed({"dlib": by_dlib})
    for title, (split, cropped) in jobs.items():
        for name, rank in peers.items():
            found = zip(rank(split.references, split.probes, cropped), split.probes, strict=True)
            errors = sum(split.references[row].name != probe.name for row, probe in found)
            print(f"{title}, {name}: {errors} errors in {len(split.probes):,}", flush=True)


if __name__ == "__main__":
    main()
