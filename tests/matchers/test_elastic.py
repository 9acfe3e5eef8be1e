import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import anylight
from anylight import _native
from anylight.errors import InputError, ModelError
from anylight.faces import face_from_crop
from anylight.matchers.elastic import Elastic
from anylight.matchers.elastic.search import shortlists
from anylight.recognition.pipeline import Pipeline
from anylight.render import Lamp, render_face
from reference import elastic as slow

pytestmark = pytest.mark.native
MATCHER = Elastic.default()
SMALL = (96, 84)  # which the matcher does not resize


@cache
def crowd():
    return np.stack([MATCHER.prepare_reference(render_face(person)) for person in range(70)])


def harsh(person):
    return MATCHER.prepare_probe(render_face(person, Lamp(60, 15), seed=1, warp=1))


def stored_jets(template):
    jets = template[_native.elastic.JETS_OFFSET :][: 15 * 12 * 24]
    return jets.reshape(15, 12, 24) / _native.elastic.JET_SCALE


def stored_maps(template):
    maps = template[_native.elastic.SUMMARY_OFFSET :][: 5 * 180].reshape(5, 15, 12)
    scales = {"visibility": 127, "background": 127, "contrast": 16, "light": 16, "sharpness": 16}
    return {name: grid / scales[name] for name, grid in zip(scales, maps, strict=True)}


def stored_style(template):
    return template[_native.elastic.SUMMARY_OFFSET + 5 * 180 :][:23] / 16


def test_a_template_holds_the_jets_and_maps_of_direct_convolution():
    image = render_face(3, Lamp(40, 20), shape=SMALL)
    (jets, maps), template = slow.fields(image), MATCHER.prepare_reference(image)
    np.testing.assert_allclose(stored_jets(template), slow.at_sites(jets), atol=4e-3)
    for name, expected in maps.items():
        np.testing.assert_allclose(stored_maps(template)[name], expected, atol=0.04, err_msg=name)


def test_the_networks_of_one_face_equal_numpy_ones():
    image = render_face(3, Lamp(40, 20), shape=SMALL)
    image[60:] = image[60]
    template, usual = MATCHER.prepare_reference(image), MATCHER.usual_features.reshape(-1, 15, 12)
    maps, mean_jets = stored_maps(template), MATCHER.mean_jets.reshape(15, 12, 24) / 180
    dense = slow.fields(image)[0]
    features, novelty = slow.features(dense, maps, mean_jets, usual, MATCHER.site_whitening)
    of_sites, of_face = MATCHER.kernel.network_inputs(MATCHER.prepare_probe(image))
    np.testing.assert_allclose(of_sites, slow.site_inputs(features, usual), atol=0.01)
    np.testing.assert_allclose(of_face, slow.face_inputs(features), atol=0.01)
    expected = slow.network(MATCHER.site_network, of_sites).clip(0, 1).reshape(2, 15, 12)
    assert novelty.min() < 1.7 < 3.5 < novelty.max()
    expected[0] *= np.interp(novelty, (1.7, 3.5), (1, 0))
    style = slow.network(MATCHER.face_whitening, features[:23].mean(axis=(1, 2))[:, None])
    np.testing.assert_allclose(stored_style(template), style.ravel().clip(-7.94, 7.94), atol=0.05)
    np.testing.assert_allclose([maps["visibility"], maps["background"]], expected, atol=0.005)
    assert MATCHER.visible_share(template[None]) == pytest.approx(expected[0].mean(), abs=0.005)

    logit = slow.network(MATCHER.face_network, of_face[:, None]).item()
    for margin in (-0.01, 0.01):
        last = MATCHER.face_network[-1].copy()
        last[-1] += margin - logit
        moved = replace(MATCHER, face_network=(*MATCHER.face_network[:-1], last))
        assert moved.is_upright(moved.prepare_probe(image)) == (margin > 0)


@pytest.mark.parametrize(
    ("other", "step"), [(3, 1), (4, 1), (3, -1)], ids=["same", "stranger", "mirrored"]
)
def test_every_score_term_and_the_score_equal_numpy_ones(other, step):
    template = MATCHER.prepare_reference(render_face(3, shape=SMALL))
    image = render_face(other, Lamp(50), warp=1, shape=SMALL)[:, ::step]
    probe, own = MATCHER.prepare_probe(image), MATCHER.prepare_reference(image)
    styles = stored_style(own), stored_style(template)
    expected = slow.score_terms(
        slow.fields(image)[0],
        stored_maps(own),
        stored_jets(template),
        stored_maps(template),
        styles,
    )
    [terms] = MATCHER.score_terms(probe, template[None])
    for found, (name, values) in zip(terms, expected.items(), strict=True):
        np.testing.assert_allclose(found, values, atol=5e-3, err_msg=name)
    score = slow.score(MATCHER.evidence_network, np.array(list(expected.values())))
    assert MATCHER.score(probe, template[None]) == pytest.approx(score, abs=0.01)


def test_a_mirror_image_matches():
    mirrored = MATCHER.prepare_probe(render_face(5, seed=1)[:, ::-1])
    assert MATCHER.score_terms(mirrored, crowd()[5:6])[0, -1].all()
    assert MATCHER.score(mirrored, crowd()).argmax() == 5
    assert anylight.verify(render_face(5), render_face(5, seed=1)[:, ::-1], cropped=True)


@pytest.mark.parametrize("shape", [(192, 168), (64, 56)])
def test_the_same_picture_and_the_next_frame_match(shape):
    for person in range(8):
        first, second = (render_face(person, seed=seed, shape=shape) for seed in range(2))
        assert anylight.verify(first, first, cropped=True, far=1e-5)
        assert anylight.verify(first, second, cropped=True, far=1e-5)


@pytest.mark.parametrize("step", [1, -1], ids=["upright", "upside down"])
def test_the_evidence_sums_to_the_score(step):
    a, b = face_from_crop(render_face(1)), face_from_crop(render_face(1, Lamp(50), warp=1)[::step])
    score = MATCHER.score(MATCHER.prepare_probe(b.grey), MATCHER.prepare_reference(a.grey)[None])
    assert MATCHER.explain(b, a)["evidence"].sum() == pytest.approx(score[0], abs=1e-3)
    assert (MATCHER.diagnose(score[0]) is None) == (step == 1)


def test_what_lay_outside_the_photo_is_not_visible_even_if_nobody_says_so():
    crop = render_face(2, shape=(128, 112))
    whole = MATCHER.visible_share(MATCHER.prepare_probe(crop))
    crop[:32] = crop[32]
    unknown = face_from_crop(crop)
    known = replace(unknown, inside=np.indices((128, 112))[0] >= 32)
    guessed, told = (
        stored_maps(t)["visibility"] for t in MATCHER.prepare_references([unknown, known])
    )
    assert whole > 0.8
    assert not told[:4].any()
    assert np.array_equal(told[4:], guessed[4:])
    assert guessed[:3].mean() < 0.2 < 0.6 < guessed[6:].mean()


def test_a_normaliser_changes_the_jets_and_not_what_the_face_says_of_itself():
    face = face_from_crop(render_face(2, Lamp(60)))
    plain, behind = (Pipeline("elastic", name).reference(face) for name in (None, "tan_triggs"))
    np.testing.assert_equal(stored_maps(behind), stored_maps(plain))
    assert abs(stored_jets(behind) - stored_jets(plain)).mean() > 0.01


def test_a_row_may_go_on_after_its_template():
    longer = np.pad(crowd()[:3], ((0, 0), (0, 131)), constant_values=7)
    assert np.array_equal(MATCHER.score(harsh(1), longer), MATCHER.score(harsh(1), crowd()[:3]))
    assert MATCHER.is_upright(longer).all()


def test_a_score_depends_on_neither_the_batch_nor_the_threads():
    before = anylight.get_num_threads()
    try:
        anylight.set_num_threads(3)
        together = MATCHER.score(harsh(1), crowd()[:23])
        anylight.set_num_threads(1)
        alone = [MATCHER.score(harsh(1), crowd()[row : row + 1])[0] for row in range(23)]
    finally:
        anylight.set_num_threads(before)
    assert together.tolist() == alone


@pytest.mark.parametrize("person", range(0, 70, 9))
def test_the_sketch_puts_the_best_reference_in_the_first_shortlist(person):
    _, batches = MATCHER.search(harsh(person), crowd())
    assert MATCHER.score(harsh(person), crowd()).argmax() == person
    assert person in next(batches)


@pytest.mark.parametrize("count", [1, 5, 6, 20, 70])
def test_the_shortlists_are_short_and_repeat_no_row(count):
    rows = np.concatenate(list(MATCHER.search(harsh(99), crowd()[:count])[1]))
    assert min(count, 5) <= len(rows) == len(set(rows)) <= 15


def test_a_reference_that_agrees_like_a_match_is_offered_wherever_the_rough_sketch_puts_it():
    agreements = np.r_[np.linspace(0.1, 0.2, 30), np.linspace(0.25, 0.4, 8)]
    for rough in (np.zeros(38), -np.arange(38.0)):
        offered = np.concatenate(list(shortlists(rough, lambda rows, _: agreements[rows])))
        assert set(offered) - set(range(5)) == set(range(30, 38))


def test_any_bytes_are_safe_as_templates():
    templates = np.random.default_rng(0).integers(-128, 128, (70, crowd().shape[1]), np.int8)
    templates[0], templates[1] = -128, 127
    assert np.isfinite(MATCHER.score(harsh(0), templates)).all()
    assert list(MATCHER.search(harsh(0), templates)[1])
    assert MATCHER.score(harsh(0), templates[:0]).shape == (0,)
    assert MATCHER.search(harsh(0), templates[:0])[0].shape == (0,)


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (128, 112)])
@pytest.mark.parametrize("level", [0.0, 1.0])
def test_a_constant_crop_of_any_size_scores_finitely_and_low(shape, level):
    crop = np.full(shape, level, np.float32)
    score = MATCHER.score(MATCHER.prepare_probe(crop), MATCHER.prepare_reference(crop)[None])
    assert -200 < score[0] < -50


@pytest.mark.parametrize(
    "crop", [None, np.zeros((0, 5)), np.zeros(9), np.full((9, 9), np.nan), np.ones((9, 9), int)]
)
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(InputError, match="the crop"):
        MATCHER.prepare_probe(crop)


def test_templates_of_another_size_are_refused():
    with pytest.raises(InputError, match="stack of templates"):
        MATCHER.score(harsh(0), crowd()[:, :-1])


@pytest.mark.parametrize(
    "name", ["site_whitening", "face_whitening", "site_network", "face_network", "evidence_network"]
)
def test_a_network_that_does_not_fit_is_refused(name):
    first, *others = getattr(MATCHER, name)
    for layers in ((), (first[1:], *others), (first * np.nan, *others), (first, first[1:])):
        with pytest.raises(ModelError, match=name.replace("_", " ")):
            replace(MATCHER, **{name: layers})


def test_a_saved_or_pickled_matcher_scores_the_same(tmp_path):
    MATCHER.save(tmp_path / "model.npz")
    expected = MATCHER.score(harsh(0), crowd()[:3])
    for copy in (anylight.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(MATCHER))):
        assert np.array_equal(copy.score(harsh(0), crowd()[:3]), expected)
