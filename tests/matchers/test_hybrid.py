import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage

import anylight
from anylight import _native, datasets
from anylight.errors import InputError, ModelError
from anylight.evaluation.splits import splits
from anylight.faces import face_from_crop, find_faces
from anylight.matchers.hybrid import Hybrid
from anylight.matchers.hybrid.style import measure_style, sharpness_of
from anylight.matchers.hybrid.terms import PARTS, Condition, score_terms
from anylight.matchers.network.embedding import embed
from anylight.recognition.pipeline import Pipeline
from staff import crop, photo
from tiny_network import tiny_network

MATCHER = Hybrid.default()
EYES = [(98, 102), (142, 102)]


@cache
def face(person, shot=0):
    return find_faces(photo(person, shot), eyes=EYES)[0]


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def cell_means(square):
    size = len(square)
    return square.repeat(4, 0).repeat(4, 1).reshape(4, size, 4, size).mean(axis=(1, 3))


def halved(square):
    taps = np.outer(*[np.exp(-(np.arange(-2.5, 3) ** 2) / 2)] * 2)
    sums, weights = (ndimage.correlate(x, taps, mode="constant") for x in (square, square * 0 + 1))
    return (sums / weights)[1::2, 1::2]


@pytest.mark.native
def test_a_style_equals_a_direct_computation():
    colours = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    levels, parts = np.log(colours.mean(axis=2) + 12), []
    for _ in range(4):
        for kernel in [[1, -2, 1]], [[1], [-2], [1]], np.outer([1, 0, -1], [1, 0, -1]) / 2:
            rough = np.abs(ndimage.correlate(levels, kernel))[1:-1, 1:-1]
            parts.append(np.log(cell_means(rough) + 0.004))
        levels = halved(levels)
    assert measure_style(colours) == pytest.approx(np.ravel([*parts, cell_means(levels)]), abs=1e-4)


def test_blur_lowers_the_sharpness():
    sharp = face(0).color_crop
    soft = ndimage.gaussian_filter(sharp, (1.5, 1.5, 0))
    assert sharpness_of(measure_style(soft)) == 0
    assert sharpness_of(measure_style(sharp)) > 0.5


@pytest.mark.parametrize("other", [0, 1], ids=["same", "stranger"])
def test_each_term_equals_its_definition(sface_path, other):
    a, b = face(0, 1), replace(face(other), photo_crop=face(other).color_crop // 3)
    embeddings = [embed(MATCHER.network, one) for one in (a, b)]
    lengths = np.linalg.norm(embeddings, axis=1)
    styles = [measure_style(one.color_crop) for one in (a, b)]
    network = cosine(*np.c_[embeddings / lengths[:, None], [1, 1]] @ MATCHER.embedding_map)
    style = cosine(*np.c_[styles, [1, 1]] @ MATCHER.style_map)
    weak = np.clip((12.5 - lengths) / (12.5 - 6.6), 0, 1)
    visible = MATCHER.elastic.visible_share(np.stack(MATCHER.elastic.prepare_references([a, b])))
    texture = Pipeline(MATCHER.elastic).scores([a], [b]).item()
    expected = {
        "network": -np.log(1 - network),
        "texture": np.clip(texture, 0, 40),
        "other_texture_in_sharp_photos": np.clip(texture, -6, 0) * min(map(sharpness_of, styles)),
        "shared_style": -max(style - 0.1, 0)
        * (1 - np.ptp(visible))
        * np.interp(texture, (0, 8), (1, 0)),
        "both_hidden": visible.max() - 1,
        "unequal_quality": np.ptp(weak),
    }
    probe, templates = MATCHER.prepare_probes([a])[0], np.stack(MATCHER.prepare_references([b]))
    terms = {name: values.item() for name, values in MATCHER.score_terms(probe, templates).items()}
    assert terms == pytest.approx(expected, abs=0.03)
    total = sum(MATCHER.weights[name] * terms[name] for name in PARTS)
    assert MATCHER.score(probe, templates).item() == pytest.approx(total)


@pytest.mark.parametrize("seed", range(5))
def test_the_score_never_falls_as_either_matcher_grows_surer(seed):
    rng = np.random.default_rng(seed)
    cosines, textures, styles = rng.uniform((-1, -50, -1), (1, 80, 1), (500, 3)).T
    pictures = [Condition(*rng.random((3, 500))) for _ in "ab"]

    def score(cosines=cosines, textures=textures, styles=styles):
        return MATCHER.weighted(score_terms(cosines, textures, styles, *pictures))

    assert np.isfinite(score()).all()
    assert (score(cosines=cosines + 0.1) >= score()).all()
    assert (score(textures=textures + 1) >= score()).all()
    assert (score(styles=styles + 0.1) <= score()).all()


def test_a_score_depends_on_neither_the_batch_nor_a_copy_of_the_model(sface_path, tmp_path):
    faces = [face(person) for person in range(6)]
    together = Pipeline(MATCHER).scores([face(0, 1)], faces)[0]
    MATCHER.save(tmp_path / "hybrid.model")
    for copy in (
        anylight.load_model(tmp_path / "hybrid.model"),
        pickle.loads(pickle.dumps(MATCHER)),
    ):
        assert Pipeline(copy).calibration == Pipeline(MATCHER).calibration is not None
        alone = [Pipeline(copy).scores([face(0, 1)], [one]).item() for one in faces]
        assert alone == together.tolist()


def test_rendered_people_match_themselves_and_no_stranger(sface_path):
    for person in range(5):
        assert anylight.verify(face(person), face(person, 1))
        assert not anylight.verify(face(person), face(person + 1))


def test_what_is_no_face_does_not_match_itself(sface_path):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).random((240, 240)), 3)
    for other in (face_from_crop(photo(0)), find_faces(5 * noise - 2, eyes=EYES)[0]):
        result = anylight.verify(other, other, method="hybrid", far=0.1)
        assert result.status == "unknown"
        assert result.score < -75


def test_the_explained_parts_sum_to_the_score(sface_path):
    found = anylight.explain(face(0), face(0, 1))
    assert list(found.contributions) == ["network", "elastic", "conditions"]
    score = Pipeline(MATCHER).scores([face(0, 1)], [face(0)]).item()
    assert sum(found.contributions.values()) == pytest.approx(score)
    assert found.picture().ndim == 3


def test_the_search_offers_the_best_by_either_matcher(tmp_path):
    matcher = MATCHER.with_network(anylight.Network(tiny_network(tmp_path / "tiny.onnx")))
    templates = Pipeline(matcher).stacked([face_from_crop(crop(n)) for n in range(40)])
    probe = matcher.prepare_probe(crop(7, 1))
    vectors = matcher.sketch_vectors(templates)
    vectors[30] = vectors[7]
    vectors[:30] = vectors[31]  # the network now knows only row 30, and elastic only row 7
    estimates, batches = matcher.search(probe, templates)
    rows = np.concatenate(list(batches))
    assert estimates.argmax() == 30
    assert {7, 30} <= set(rows)
    assert len(rows) == len(set(rows)) == 15
    assert [len(rows) for rows in matcher.search(probe, templates[:2])[1]] == [2]


def test_a_template_is_within_a_kilobyte_of_the_first_releases(sface_path):
    assert MATCHER.prepare_reference(crop(0)).nbytes <= 6208 + 1000


def test_a_wrong_model_or_stack_is_refused(sface_path):
    with pytest.raises(ModelError, match="one weight for each"):
        replace(MATCHER, weights={"network": 1})
    with pytest.raises(ModelError, match="style_map"):
        replace(MATCHER, style_map=MATCHER.style_map[1:])
    with pytest.raises(InputError, match="stack of templates"):
        MATCHER.score(
            MATCHER.prepare_probe(crop(0)), np.zeros((1, _native.elastic.TEMPLATE_BYTES), "i1")
        )


@pytest.mark.parametrize(
    ("kind", "fixture", "every"),
    [("pointing04", "pointing_path", 7), ("yaleb", "yaleb_path", 23)],
)
def test_turned_heads_and_harsh_light_are_named(kind, fixture, every, sface_path, request):
    """The shipped fit has seen these people, so this guards against faults and proves no rate."""
    data = datasets.load(kind, request.getfixturevalue(fixture))
    split = splits(data)[0]
    gallery = anylight.Gallery(method="hybrid", cropped=data.cropped)
    gallery.enroll_many((sample.name, sample.image) for sample in split.references[1:])
    probes = split.probes[::every]
    results = zip(probes, gallery.identify_many([probe.image for probe in probes]), strict=True)
    names = [(probe.name, result.name) for probe, result in results]
    assert all(found in (None, name) for name, found in names)
    assert np.mean([found == name for name, found in names if name in gallery]) >= 0.85


def test_news_photos_from_other_days_are_accepted(lfw_path, sface_path):
    data = datasets.lfw(lfw_path)
    samples = {sample.key: sample for sample in data}
    accepted = {True: [], False: []}
    for pair in data.pairs[::25]:
        a, b = samples[pair.first], samples[pair.second]
        accepted[a.name == b.name].append(
            anylight.verify(a.image, b.image, box=(a.box, b.box)).same
        )
    assert np.mean(accepted[True]) >= 0.88
    assert not any(accepted[False])
