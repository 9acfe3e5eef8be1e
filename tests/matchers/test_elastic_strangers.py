"""Real strangers who share a group, some damage or a framing do not pass the shipped elastic.

It was fitted on these people, so the tests only catch regressions. The damage is their own.
"""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import anylight
from anylight import datasets
from anylight.faces import Face, face_from_crop

Y, X = np.indices((128, 112))
LEAVES = gaussian_filter(np.random.default_rng(0).normal(size=Y.shape), 4) > 0
DAMAGE = {
    "mask": lambda grey: np.where(60 + abs(X - 56) / 4 < Y, 0.8 - 0.1 * (Y % 14 < 2), grey),
    "pixelated": lambda grey: grey.reshape(32, 4, 28, 4).mean((1, 3)).repeat(4, 0).repeat(4, 1),
    "mosaic": lambda grey: grey.reshape(16, 8, 14, 8).mean((1, 3)).repeat(8, 0).repeat(8, 1),
    "moire": lambda grey: grey * (0.9 + 0.08 * np.sin(X + 0.4 * Y)),
    "leaves": lambda grey: grey * gaussian_filter(np.where(LEAVES, 0.5, 1), 0.8),
    "grid": lambda grey: np.where((X % 19 < 2) | (Y % 19 < 2), 0.7 * grey + 0.3, grey),
    "blurred": lambda grey: gaussian_filter(grey, 4),
    "cut off": lambda grey: grey[np.maximum(Y, 24), X],
}


def false_accepts(faces):
    threshold = anylight.verify(faces[0], faces[0], method="elastic").threshold
    scores = anylight.score_matrix(faces, faces, method="elastic")
    return np.mean(scores[np.triu_indices(len(faces), 1)] >= threshold)


@pytest.fixture(scope="module")
def women(london_path, yunet_path):
    data = datasets.london(london_path).select(labels={"gender": "female"})
    return {
        expression: datasets.faces_of(data.select(labels={"expression": expression}))
        for expression in ("neutral", "smiling")
    }


@pytest.mark.parametrize("expression", ["neutral", "smiling"])
def test_women_in_one_studio_are_not_the_same(women, expression):
    assert false_accepts(women[expression]) <= 0.002


@pytest.mark.parametrize("name", DAMAGE)
def test_strangers_with_the_same_damage_are_not_the_same(women, name):
    damaged = [face_from_crop(DAMAGE[name](face.grey).astype("f4")) for face in women["smiling"]]
    assert all(face.usable for face in damaged)
    assert false_accepts(damaged) <= 0.003


@pytest.mark.parametrize("edge_is_known", [True, False])
def test_strangers_at_the_photos_edge_are_not_the_same(women, london_path, edge_is_known):
    data = datasets.london(london_path).select(labels={"gender": "female", "expression": "neutral"})
    faces = []
    for sample, whole in zip(data, women["neutral"], strict=True):
        eyes = whole.landmarks[:2]
        top = int(eyes[:, 1].min()) - 12
        [face] = anylight.faces.find_faces(
            np.asarray(Image.open(sample.image))[top:], eyes=eyes - (0, top)
        )
        assert not face.inside[:12].any()
        faces.append(face if edge_is_known else Face(face.crop))
    assert false_accepts(faces) <= 0.003


def test_no_whole_photo_given_as_a_crop_matches_even_itself(muct_path, yalea_path, lfw_path):
    sets = datasets.muct(muct_path), datasets.yalea(yalea_path), datasets.lfw(lfw_path)
    for data in sets:
        for sample in data.samples[:: len(data) // 60]:
            assert not anylight.verify(sample.image, sample.image, cropped=True), sample.key


def test_muct_is_named_under_its_other_lights(muct_path, yunet_path):
    data, gallery, probes = datasets.muct(muct_path).select(labels={"camera": "a"}), {}, []
    for sample, face in zip(data, datasets.faces_of(data), strict=True):
        if gallery.setdefault(sample.name, face) is not face:
            probes.append((sample.name, face))
    enrolled = anylight.Gallery(method="elastic")
    enrolled.enroll_many(gallery.items())
    results = enrolled.identify_many([face for _, face in probes])
    assert np.mean([r.name == name for r, (name, _) in zip(results, probes, strict=True)]) >= 0.9
