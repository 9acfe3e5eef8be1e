from dataclasses import replace

import numpy as np
import pytest

import anylight
from anylight.matchers.turbo_hmm.baum_welch import gather
from anylight.matchers.turbo_hmm.features import decode
from anylight.matchers.turbo_hmm.parameters import Decoding
from known_model import draw, known_model
from reference.turbo_hmm import compare, steps_matrix

pytestmark = pytest.mark.native


def slowly(model, pairs, index, **options):
    query, template = pairs.rows[index]
    return compare(
        model, decode(pairs.queries[query]), decode(pairs.templates[template]), **options
    )


@pytest.mark.parametrize(
    ("shape", "decoding"),
    [
        ((8, 8, 8, 24), Decoding()),
        ((3, 5, 5, 8), Decoding(iterations=2, rounds=2)),
        ((5, 2, 1, 4), Decoding(iterations=1)),
        ((4, 3, 3, 12), Decoding(None)),
        ((3, 4, 2, 4), Decoding("forward-backward", passes=200)),
    ],
)
def test_a_comparison_agrees_with_the_slow_one(shape, decoding):
    model = known_model(*shape, spread=0.02)
    # Little contrast leaves the shifts in doubt, so that the whole posterior counts.
    pairs, _, _ = draw(model, 3, light=True, contrast=0.02)
    kernel = model.kernel(decoding)
    scores = kernel.score(pairs.queries[0], pairs.templates)
    for score, template in zip(scores, pairs.templates, strict=True):
        expected = compare(
            model,
            decode(pairs.queries[0]),
            decode(template),
            light=bool(decoding.variant),
            iterations=decoding.iterations,
            rounds=decoding.rounds,
        )
        shifts, field, evidence = kernel.explain(pairs.queries[0], template)
        assert score == pytest.approx(expected.score, rel=1e-4, abs=1e-2)
        np.testing.assert_allclose(shifts, expected.shifts, atol=2e-3)
        np.testing.assert_allclose(field, expected.field, atol=1e-5)
        np.testing.assert_allclose(evidence, expected.evidence, atol=5e-3)


@pytest.mark.parametrize("variant", [None, "viterbi"])
def test_the_training_sums_agree_with_the_slow_ones(variant):
    model = known_model(3, 4, 3, 4, spread=0.03)
    pairs, _, _ = draw(model, 19, light=True, contrast=0.03)
    sums = gather(model, Decoding(variant), pairs)
    occupancy = errors = squares = steps = 0
    for index in range(len(pairs)):
        found = slowly(model, pairs, index, light=bool(variant))
        doubt = (
            np.transpose([f.covariance.diagonal() for f in found.fields]).reshape(3, 4, 1, 4)
            if variant
            else 0
        )
        occupancy += found.occupancy.sum(2)
        errors += np.einsum("yxsk,yxsd->yxkd", found.occupancy, found.errors)
        squares += np.einsum("yxsk,yxsd->yxkd", found.occupancy, found.errors**2 + doubt)
        steps += ((steps_matrix(3, 4) @ found.field.reshape(12, 4)) ** 2).sum(0)
    np.testing.assert_allclose(sums.occupancy, occupancy, atol=1e-3)
    np.testing.assert_allclose(sums.errors, errors, atol=1e-4)
    np.testing.assert_allclose(sums.squared_errors, squares, rtol=1e-3)
    np.testing.assert_allclose(sums.squared_steps, steps, rtol=1e-3)
    np.testing.assert_allclose(sums.edge_counts[0, :, :-1].sum(-1), 19, rtol=1e-3)


@pytest.mark.parametrize("grid", [(1, 6), (6, 1)])
def test_the_forward_backward_rule_is_the_expected_squared_step_on_a_chain(grid):
    model = known_model(*grid, 1, 4)
    pairs, _, _ = draw(model, 1, light=True)
    steps = steps_matrix(*grid)
    expected = [
        np.sum((steps @ field.mean) ** 2) + np.trace(steps @ field.covariance @ steps.T)
        for field in slowly(model, pairs, 0).fields
    ]
    sums = gather(model, Decoding("forward-backward"), pairs)
    np.testing.assert_allclose(sums.squared_steps, expected, rtol=1e-3)


@pytest.mark.parametrize("variant", ["viterbi", "forward-backward"])
def test_a_planted_shift_and_a_planted_field_are_recovered(variant):
    model = known_model(8, 8, 2, 24, spread=0.02)
    model = replace(model, variances=model.variances / 9, s2=np.full(24, 0.04**2))
    pairs, planted_shifts, planted_fields = draw(model, 4, light=True)
    kernel = model.kernel(Decoding(variant))
    for index in range(4):
        shifts, field, _ = kernel.explain(pairs.queries[index], pairs.templates[index])
        assert np.abs(shifts - planted_shifts[index]).max() < 0.1
        assert np.corrcoef(field.ravel(), planted_fields[index].ravel())[0, 1] > 0.85


@pytest.mark.parametrize("factor", [0.1, 8.0])
def test_adaptation_finds_the_scale_of_s_that_drew_the_pair(factor):
    model = known_model(6, 7, 1, 16)
    model = replace(model, s2=2 * model.s2)
    pairs, _, _ = draw(replace(model, s2=factor * model.s2), 1, light=True, contrast=0.15)
    kernel = model.kernel(Decoding(adaptation=3.0, iterations=6))
    _, field, _ = kernel.explain(pairs.queries[0], pairs.templates[0])

    factors = factor * np.exp(np.linspace(-1, 1, 11))
    tried = [slowly(model, pairs, 0, s2_factor=each) for each in factors]
    scores = [
        found.score + sum(f.volume for f in found.fields) - 0.5 * (np.log(each) / 3) ** 2
        for found, each in zip(tried, factors, strict=True)
    ]
    nearest = int(np.argmin([np.abs(found.field - field).max() for found in tried]))
    assert 2 < nearest < 8
    score = kernel.score(pairs.queries[0], pairs.templates)[0]
    assert score == pytest.approx(scores[nearest], abs=1.5)


@pytest.fixture
def on_threads():
    before = anylight.get_num_threads()

    def run(count, job):
        anylight.set_num_threads(count)
        return job()

    yield run
    anylight.set_num_threads(before)


def test_a_score_depends_on_neither_the_batch_nor_the_threads(on_threads):
    model = known_model(3, 3, 4, 8)
    pairs, _, _ = draw(model, 37, light=True)
    kernel = model.kernel(Decoding(adaptation=1.0))
    alone = [kernel.score(pairs.queries[0], template[None])[0] for template in pairs.templates]
    for count in 1, 3:
        together = on_threads(count, lambda: kernel.score(pairs.queries[0], pairs.templates))
        np.testing.assert_array_equal(together, alone)


def test_the_training_sums_do_not_depend_on_the_threads(on_threads):
    model = known_model(2, 3, 2, 4)
    pairs, _, _ = draw(model, 700, light=True)
    one, three = (
        on_threads(count, lambda: gather(model, Decoding(), pairs, search_s2=True))
        for count in (1, 3)
    )
    np.testing.assert_equal(vars(one), vars(three))


@pytest.mark.parametrize("variance", [1e-8, 1e3])
@pytest.mark.parametrize("s2", [1e-16, 1e3])
@pytest.mark.parametrize("variant", ["viterbi", "forward-backward"])
def test_the_most_extreme_valid_model_gives_finite_scores(variance, s2, variant):
    model = known_model(3, 3, 2, 4, spread=1000)
    model = replace(model, variances=np.full_like(model.variances, variance), s2=np.full(4, s2))
    codes = np.random.default_rng(0).choice(np.int8([-128, 0, 127]), (5, 13, 13, 4))
    for adaptation in 0, 10:
        kernel = model.kernel(Decoding(variant, iterations=10, adaptation=adaptation))
        assert np.isfinite(kernel.score(codes[0, :3, :3], codes)).all()
