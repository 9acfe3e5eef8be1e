from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import det_curve, roc_curve, top_k_accuracy_score

from anylight import metrics
from anylight.errors import InputError


def draw(seed):
    """Scores of either width, with many ties for even seeds."""
    rng = np.random.default_rng(seed)
    sizes, dtype = rng.integers(1, 80, 2), (np.float32, np.float64)[seed % 3 > 0]
    both = rng.normal(rng.uniform(-1, 4), 1, sizes[0]), rng.normal(0, 1, sizes[1])
    return [(np.round(2 * s) if seed % 2 == 0 else s).astype(dtype) for s in both]


def labelled(genuine, impostor):
    return np.r_[np.ones(len(genuine)), np.zeros(len(impostor))], np.r_[genuine, impostor]


@pytest.mark.parametrize("seed", range(20))
def test_curves_and_true_accepts_agree_with_scikit_learn(seed):
    both = draw(seed)
    expected = roc_curve(*labelled(*both), drop_intermediate=False)
    np.testing.assert_allclose(metrics.roc(*both), expected, atol=1e-12)
    ours = set(zip(*np.round(metrics.det(*both)[:2], 9), strict=True))
    assert ours >= set(zip(*np.round(det_curve(*labelled(*both))[:2], 9), strict=True))
    for far in (0, 0.001, 0.1, 0.25, 1):
        best = expected[1][expected[0] <= far].max()
        assert metrics.true_accept_rate(*both, far) == pytest.approx(best)


def test_the_equal_error_rate_is_the_best_of_all_thresholds():
    for seed in range(100):
        genuine, impostor = draw(seed)
        rates = [
            (
                Fraction(int((impostor >= t).sum()), len(impostor)),
                Fraction(int((genuine < t).sum()), len(genuine)),
            )
            for t in sorted({*genuine, *impostor, np.inf}, reverse=True)
        ]
        closest = min(rates, key=lambda pair: abs(pair[0] - pair[1]))
        assert metrics.eer(genuine, impostor) == pytest.approx(sum(closest) / 2)


def test_no_threshold_accepts_a_refused_pair():
    genuine, impostor = [-np.inf, 2, 3, 4], [-np.inf, -np.inf, 0, 1]
    assert metrics.error_rates(genuine, impostor, -np.inf) == (0.5, 0.25)
    assert metrics.true_accept_rate(genuine, impostor, 1) == 0.75
    assert metrics.eer(genuine, impostor) == 0.25
    assert metrics.eer([-np.inf], [-np.inf]) == 0.5


def test_a_threshold_between_two_float32_scores_is_not_rounded_onto_one():
    one = np.ones(1, np.float32)
    assert metrics.error_rates(one, one, 1 + 1e-12) == (0, 1)


def test_hter_takes_its_threshold_from_the_development_set():
    assert metrics.eer_threshold([6, 8], [0, 2]) == 4
    assert metrics.hter([6, 8], [0, 2], [3, 5, 5, 5], [4, 0]) == (0.25 + 0.5) / 2


def test_a_thinned_curve_keeps_the_tail():
    rng = np.random.default_rng(0)
    far, _, thresholds = metrics.det(rng.normal(3, 1, 999), rng.normal(0, 1, 10**5), points=100)
    assert len(thresholds) <= 100 and far[far > 0].min() == 1e-5


def test_ranks_agree_with_scikit_learn_on_each_persons_best_reference():
    rng = np.random.default_rng(0)
    scores, probes = rng.normal(size=(200, 18)), rng.integers(6, size=200)
    best = scores.reshape(200, 3, 6).max(axis=1)
    expected = [top_k_accuracy_score(probes, best, k=k) for k in range(1, 6)] + [1]
    np.testing.assert_allclose(metrics.cmc(scores, probes, np.tile(range(6), 3)), expected)


def test_ties_and_refusals_are_errors_and_strangers_are_left_out():
    scores = [[1, 1], [-np.inf, -np.inf], [0, 1], [9, 9]]
    assert metrics.cmc(scores, list("aabz"), list("ab")).tolist() == [1 / 3, 2 / 3]
    assert metrics.rank_k(scores, list("aabz"), list("ab"), k=5) == 2 / 3


def test_an_open_set_needs_both_the_rank_and_the_threshold():
    scores = [[9, 0], [4, 0], [0, 9], [5, 1], [0, 3]]
    rate = metrics.detection_identification_rate
    assert rate(scores, list("aaayz"), list("ab"), far=0) == 1 / 3
    assert rate(scores, list("aaayz"), list("ab"), far=0.5) == 2 / 3


def test_an_interval_widens_when_errors_belong_to_few_people():
    hits = np.arange(1000) >= 100
    low, high = metrics.rate_interval(hits, np.arange(1000))
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.09 / 1000), rel=0.15)
    assert metrics.rate_interval(hits, np.arange(1000) // 100) == pytest.approx((0.7, 1))


def test_an_interval_has_width_when_no_error_was_seen():
    people = np.arange(140) // 10
    wilson = binomtest(140, 140).proportion_ci(method="wilson")
    assert metrics.rate_interval(np.ones(140), people) == pytest.approx(tuple(wilson))
    assert metrics.rate_interval(np.zeros(140), people) == pytest.approx((0, 1 - wilson.low))
    eer, tar = metrics.verification_intervals(np.ones(140), np.zeros(140), people, people)
    assert eer[0] == 0 < eer[1] and tar == pytest.approx(tuple(wilson))


def test_verification_intervals_agree_with_a_plain_bootstrap():
    rng = np.random.default_rng(0)
    genuine = rng.normal(2, 0.7, (30, 1)) + rng.normal(0, 1, (30, 20))
    impostor = rng.normal(0, 0.3, (30, 1)) + rng.normal(0, 1, (30, 200))
    plain = [
        (metrics.eer(*pair), metrics.true_accept_rate(*pair, 0.01))
        for pair in ((genuine[i], impostor[i]) for i in rng.integers(30, size=(400, 30)))
    ]
    people = np.indices(genuine.shape)[0], np.indices(impostor.shape)[0]
    ours = metrics.verification_intervals(genuine, impostor, *people, 0.01)
    np.testing.assert_allclose(ours, np.quantile(plain, [0.025, 0.975], axis=0).T, atol=0.02)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: metrics.eer([], [1]), "genuine is empty"),
        (lambda: metrics.eer([1], [np.nan]), "impostor holds NaN"),
        (lambda: metrics.eer(["high"], [1]), "array of numbers"),
        (lambda: metrics.true_accept_rate([1], [0], 5), "far is 5"),
        (lambda: metrics.rank_k([[1, 2]], ["a"], ["a"]), "shape"),
        (lambda: metrics.rank_k([[1]], ["a"], ["b"]), "same names"),
        (lambda: metrics.rank_k([[1]], ["a"], ["a"], 0), "rank is 0"),
        (lambda: metrics.rate_interval([1, 0], ["a", "a"]), "one person"),
        (lambda: metrics.rate_interval([1, 0], ["a", "b"], weights=[1]), "weights"),
        (lambda: metrics.rate_interval([2, 0], ["a", "b"]), "hits"),
    ],
)
def test_bad_input_names_its_fault(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
