import numpy as np
import pytest

import anylight
from anylight.datasets import Dataset, Sample
from anylight.errors import InputError
from anylight.faces import face_from_crop
from anylight.matchers.elastic import Elastic
from anylight.matchers.hybrid import Hybrid
from anylight.matchers.jets import Jets
from anylight.recognition.pipeline import Pipeline
from anylight.render import Lamp, render_face
from anylight.training import refitting
from anylight.training.elastic.network import Trainer, activations

QUICK = {"effort": 0.05}


def shots(people, each=2, warp=1.0):
    samples = [
        Sample(
            render_face(who, Lamp(25 * shot * warp), seed=int(shot * warp), warp=warp), f"p{who}"
        )
        for who in people
        for shot in range(each)
    ]
    return Dataset("rendered", samples, cropped=True)


@pytest.fixture(scope="module")
def data():
    return shots(range(10, 20))


@pytest.fixture(scope="module")
def refitted(data):
    return anylight.train(data, "elastic", **QUICK)


def scores(matcher):
    probes = [face_from_crop(render_face(who, Lamp(40), seed=9, warp=0.5)) for who in range(5)]
    return Pipeline(matcher).scores(probes, [face_from_crop(render_face(who)) for who in range(5)])


def test_a_refit_changes_the_scores_and_still_knows_people_that_it_never_saw(refitted):
    before, after = scores(Elastic.default()), scores(refitted)
    assert after.argmax(axis=1).tolist() == [0, 1, 2, 3, 4]
    assert not np.allclose(before, after)
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.95


def test_a_saved_refit_has_no_thresholds_and_is_refused_a_test_on_its_own_people(
    refitted, data, tmp_path
):
    refitted.save(tmp_path / "model.npz")
    model = anylight.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(scores(model), scores(refitted))
    assert Pipeline(model).calibration is None
    with pytest.raises(InputError, match="trained on 10 of the people tested"):
        anylight.evaluate(data, method=model)


def test_a_refit_goes_on_from_the_model_that_it_is_given(refitted, tmp_path):
    refitted.save(tmp_path / "model.npz")
    again = anylight.train(shots(range(15, 25)), "elastic", start=tmp_path / "model.npz", **QUICK)
    assert again.trained_on["people"] == [f"p{who}" for who in range(10, 25)]


def test_a_hybrid_refits_its_elastic_and_its_weights_and_records_its_people(
    data, refitted, sface_path, tmp_path
):
    anylight.train(data, "hybrid", **QUICK).save(tmp_path / "model.npz")
    model, shipped = anylight.load_model(tmp_path / "model.npz"), Hybrid.default()
    assert model.weights != shipped.weights
    assert all(
        model.weights[name] == shipped.weights[name]
        for name in ("network", "shared_style", "both_hidden")
    )
    assert not np.array_equal(
        model.elastic.evidence_network[0], shipped.elastic.evidence_network[0]
    )
    assert model.to_model().options["trained_on"] == refitted.trained_on
    assert Pipeline(model).calibration is None
    assert scores(model).argmax(axis=1).tolist() == [0, 1, 2, 3, 4]


def test_a_trainer_starts_as_the_network_that_it_is_given():
    rng = np.random.default_rng(0)
    start = tuple(rng.normal(size=shape).astype(np.float32) for shape in [(5, 6), (7, 2)])
    inputs = rng.normal(3, 20, (10, 4, 8)).astype(np.float32)
    layers = Trainer(inputs, (6, 2), 1, 0.1, 0, start).layers
    np.testing.assert_allclose(
        activations(layers, inputs)[-1], activations(start, inputs)[-1], atol=1e-3
    )


def test_a_large_set_is_cut_down_by_whole_people_and_those_with_one_image_go_first(monkeypatch):
    monkeypatch.setattr(refitting, "MOST_IMAGES", 20)
    monkeypatch.setattr(refitting, "MOST_EACH", 2)
    samples = [*shots(range(3), each=1), *shots(range(10, 20), each=3)]
    lines = []
    model = anylight.train(
        Dataset("rendered", samples, cropped=True), "elastic", log=lines.append, effort=0.01
    )
    assert lines[0].startswith("20 usable faces of 10 people")
    assert model.trained_on["people"] == [f"p{who}" for who in range(10, 20)]


@pytest.mark.parametrize(
    ("people", "each", "warp", "found"), [(9, 2, 1, 9), (12, 1, 1, 0), (12, 2, 0, 0)]
)
def test_too_few_people_with_two_different_images_get_a_clear_error(people, each, warp, found):
    with pytest.raises(InputError, match=f"at least 10 people .* have {found}"):
        anylight.train(shots(range(people), each, warp), "elastic")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"normalize": "gamma"}, "Leave out light and normalize"),
        ({"light": None}, "Leave out light and normalize"),
        ({"components": 2}, "no option 'components'"),
        ({"effort": 0}, "effort"),
        ({"start": Jets()}, "kind jets"),
        ({"start": 3}, "must be a model of elastic"),
    ],
)
def test_a_bad_option_is_named(data, arguments, message):
    with pytest.raises(InputError, match=message):
        anylight.train(data, "elastic", **arguments)
