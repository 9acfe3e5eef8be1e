import numpy as np
import pytest

from anylight.errors import InputError
from anylight.matchers.elastic import Elastic
from anylight.recognition.pipeline import Pipeline
from anylight.training.elastic import fit_elastic
from anylight.training.elastic.evidence import scores_of
from anylight.training.elastic.network import Trainer, activations
from anylight.training.shipped.elastic import fit_shipped_elastic, rendered

PEOPLE = rendered(24, first=0)
FITTED_ON, UNSEEN = PEOPLE.take(PEOPLE.people < 16), PEOPLE.take(PEOPLE.people >= 16)


def share_of_true_pairs_above_strangers(model):
    scores = Pipeline(model).scores(UNSEEN.faces, UNSEEN.faces)
    same = UNSEEN.people[:, None] == UNSEEN.people
    return np.mean(scores[same] > np.quantile(scores[~same], 0.99))


def test_a_small_fit_tells_unseen_people_apart_and_sees_a_cover(tmp_path):
    model = fit_shipped_elastic(FITTED_ON, tmp_path, ["covers", "stripes"], effort=0.03)
    assert share_of_true_pairs_above_strangers(model) > 0.85
    crop = UNSEEN.faces[0].grey
    whole, turned = model.prepare_probe(crop), model.prepare_probe(crop[::-1])
    assert model.is_upright(whole)
    assert not model.is_upright(turned)
    y, x = np.indices(crop.shape)
    mosaic = crop[y // 8 * 8 + 4, x // 8 * 8 + 4]  # of no family that this fit has seen
    assert model.visible_share(model.prepare_probe(mosaic)) < model.visible_share(whole) - 0.3
    crop[64:] = 0.8
    assert model.visible_share(model.prepare_probe(crop)) < model.visible_share(whole) - 0.15


def test_a_fit_from_another_model_changes_only_the_evidence_network():
    start = Elastic.default()
    model = fit_elastic(FITTED_ON, start=start, effort=0.02)
    assert np.array_equal(
        Pipeline(model).stacked(UNSEEN.faces), Pipeline(start).stacked(UNSEEN.faces)
    )
    assert model.to_model().digest() != start.to_model().digest()
    assert share_of_true_pairs_above_strangers(model) > 0.85


def test_two_people_are_too_few():
    with pytest.raises(InputError, match="fewer than 3 people"):
        fit_elastic(PEOPLE.take(PEOPLE.people < 2))


def test_the_fit_optimises_the_score_that_the_matcher_gives():
    model, pipeline = Elastic.default(), Pipeline("elastic")
    probe, templates = pipeline.probe(UNSEEN.faces[2]), pipeline.stacked(UNSEEN.faces)
    outputs = activations(model.evidence_network, model.score_terms(probe, templates))[-1]
    np.testing.assert_allclose(
        scores_of(outputs.clip(max=30).mean(axis=-1)), model.score(probe, templates), atol=1e-3
    )


def test_a_network_learns_a_bent_function_of_unscaled_inputs():
    rng = np.random.default_rng(0)
    inputs = (rng.normal(size=(2, 400)) * [[100], [0.1]] + [[500], [-3]]).astype(np.float32)
    wanted = abs(inputs[0] - 500) / 100 - 10 * (inputs[1] + 3)
    trainer = Trainer(inputs, (8, 1), steps=600, rate=0.03, penalty=0)
    for _ in range(600):
        trainer.step(inputs, lambda outputs: (outputs - wanted) / 400)
    assert abs(activations(trainer.layers, inputs)[-1] - wanted).mean() < 0.02
