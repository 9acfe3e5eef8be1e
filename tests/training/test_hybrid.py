from dataclasses import replace

import numpy as np
import pytest

import anylight
from anylight.faces import Face, face_from_crop
from anylight.matchers.hybrid import Hybrid
from anylight.matchers.hybrid.matcher import mapped
from anylight.matchers.hybrid.style import measure_style
from anylight.matchers.hybrid.terms import PARTS
from anylight.matchers.network.embedding import embeddings
from anylight.recognition.pipeline import Pipeline
from anylight.training.hybrid import Trials, fit_embedding_map, fit_style_map, fit_weights
from anylight.training.labelled import LabelledFaces, score_pairs
from staff import crop
from tiny_network import tiny_network


def with_embeddings(vectors):
    faces = [Face(None) for _ in vectors]
    key = anylight.Network().key
    embeddings.update({face: (key, vector) for face, vector in zip(faces, vectors, strict=True)})
    return faces


def test_the_embedding_map_removes_what_strangers_share_and_keeps_the_person():
    rng = np.random.default_rng(0)
    people, shadow = rng.normal(size=(400, 128)), rng.normal(size=128)
    shaded = people[:60] + shadow
    scene = LabelledFaces(with_embeddings(shaded), np.arange(60), {"scene": np.full(60, "one")})
    no_pairs = np.empty((0, 2), int)
    affine = fit_embedding_map(
        anylight.Network(), with_embeddings(people), no_pairs, [(scene, "scene", 1)]
    )
    a, b, clear = (
        mapped(vector / np.linalg.norm(vector), affine)
        for vector in (people[100] + shadow, people[101] + shadow, people[100])
    )
    a, b, clear = (vector / np.linalg.norm(vector) for vector in (a, b, clear))
    assert a @ b < 0.2
    assert a @ clear > 0.9


def test_the_embedding_map_removes_what_changes_between_one_persons_photos():
    rng = np.random.default_rng(0)
    people, smile = rng.normal(size=(200, 128)), rng.normal(size=128)
    photos = with_embeddings(np.vstack([people - smile / 2, people + smile / 2]))
    affine = fit_embedding_map(anylight.Network(), photos, np.arange(400).reshape(2, -1).T, [])
    new = rng.normal(size=128)
    a, b = (mapped(one / np.linalg.norm(one), affine) for one in (new - smile / 2, new + smile / 2))
    assert a @ b / np.linalg.norm(a) / np.linalg.norm(b) > 0.95


def test_the_style_map_centres_the_styles_and_limits_their_spread():
    faces = [face_from_crop(crop(person) ** (1 + person % 3)) for person in range(12)]
    affine = fit_style_map(faces)
    styles = np.array([mapped(measure_style(face.color_crop), affine) for face in faces])
    assert styles.mean(axis=0) == pytest.approx(0, abs=1e-3)
    assert 0.9 < np.linalg.eigvalsh(np.cov(styles.T)).max() < 1


def test_the_weights_lean_on_elastic_when_the_network_is_useless(tmp_path):
    network = anylight.Network(tiny_network(tmp_path / "tiny.onnx"))
    faces = [face_from_crop(crop(person, shot)) for person in range(12) for shot in range(2)]
    noise = np.random.default_rng(0).normal(size=(24, 32))
    embeddings.update({face: (network.key, row) for face, row in zip(faces, noise, strict=True)})
    data, every = LabelledFaces(faces, np.arange(24) // 2, {}), np.ones(24, bool)
    kind = Trials(data.draw(every, every), data.draw(every, every, same=True), 10, 0.01)
    start = replace(Hybrid.default(), network=network, weights=dict.fromkeys(PARTS, 0))
    fitted = fit_weights(start, data, [kind])
    false, true = (score_pairs(Pipeline(fitted), faces, p) for p in (kind.strangers, kind.true))
    assert fitted.weights["network"] == 1
    assert min(fitted.weights.values()) >= 0
    assert true.min() > false.max()
