from dataclasses import replace

import numpy as np
import pytest

from anylight.matchers.turbo_hmm.fitting import Recipe, fit_mixtures, fit_s2
from anylight.matchers.turbo_hmm.pairs import draw_pairs
from known_model import draw, known_model

TRUTH = known_model(4, 5, 2, 8)


@pytest.fixture(scope="module")
def steady_fit():
    pairs, _, _ = draw(TRUTH, 2000, light=False)
    lines = []
    recipe = Recipe(components=2, joint=False, steps=4)
    return fit_mixtures(pairs, recipe, np.random.default_rng(0), log=lines.append), lines


@pytest.fixture(scope="module")
def lit_pairs():
    return draw(TRUTH, 1000, light=True, seed=2)[0]


def in_order(found, array):
    order = found.offsets.mean(-1).argsort(axis=2)
    return np.take_along_axis(array, order.reshape(order.shape + (1,) * (array.ndim - 3)), 2)


def test_training_recovers_weights_offsets_and_variances(steady_fit):
    found, _ = steady_fit
    np.testing.assert_allclose(in_order(found, found.weights), TRUTH.weights, atol=0.04)
    np.testing.assert_allclose(in_order(found, found.offsets), TRUTH.offsets, atol=0.006)
    np.testing.assert_allclose(in_order(found, found.variances), TRUTH.variances, rtol=0.25)


def test_training_learns_that_these_faces_move_rigidly(steady_fit):
    found, _ = steady_fit
    assert found.transitions[0, :, :-1, :, 2].min() > 0.9
    assert found.transitions[1, :-1, :, :, 2].min() > 0.9


def test_the_logged_likelihood_rises_at_every_step_between_splits(steady_fit):
    _, lines = steady_fit
    values = np.array([float(line.split()[-3]) for line in lines])
    assert len(values) == 12
    assert (np.diff(values[:4]) >= 0).all() and (np.diff(values[4:]) >= 0).all()
    assert values[-1] > values[3] > values[0]


@pytest.mark.parametrize("variant", ["viterbi", "forward-backward"])
def test_the_default_estimate_recovers_s(steady_fit, lit_pairs, variant):
    found = fit_s2(steady_fit[0], lit_pairs, Recipe(variant=variant))
    # Where the wrong Gaussian is chosen, a little of the noise passes for light.
    np.testing.assert_allclose(found.s2, TRUTH.s2, rtol=0.1, atol=0.03 * TRUTH.variances.mean())


def test_the_papers_rules_fall_short_of_s_and_viterbis_the_most(steady_fit, lit_pairs):
    viterbi, forward_backward = (
        fit_s2(steady_fit[0], lit_pairs, Recipe(variant=variant, estimate="paper")).s2
        for variant in ("viterbi", "forward-backward")
    )
    assert (viterbi < forward_backward).all() and (forward_backward < 0.7 * TRUTH.s2).all()


def test_joint_training_tells_noise_from_light():
    truth = known_model(5, 5, 1, 8)
    truth = replace(truth, s2=np.geomspace(0.02, 0.04, 8) ** 2)
    pairs, _, _ = draw(truth, 600, light=True)
    found = fit_mixtures(pairs, Recipe(components=1, steps=12), np.random.default_rng(0))
    np.testing.assert_allclose(found.s2, truth.s2, rtol=0.12)
    np.testing.assert_allclose(found.variances.mean((0, 1)), truth.variances.mean((0, 1)), rtol=0.1)


@pytest.mark.parametrize("components", [3, 16])
def test_mixtures_grow_to_any_size(components):
    pairs, _, _ = draw(known_model(2, 2, 2, 4), 40, light=False)
    found = fit_mixtures(pairs, Recipe(components=components, steps=1), np.random.default_rng(0))
    assert found.weights.shape == (2, 2, components)


@pytest.mark.parametrize("most", [7, 60, 10_000])
def test_pairs_are_distinct_and_of_one_person_in_two_shots(most):
    rng = np.random.default_rng(most)
    shots = rng.integers(30, size=80)
    people = shots % 9
    rows = draw_pairs(people, shots, most, rng)
    valid = (people[:, None] == people) & (shots[:, None] != shots)
    assert valid[tuple(rows.T)].all()
    assert len(set(map(tuple, rows))) == len(rows) == min(most, valid.sum())
