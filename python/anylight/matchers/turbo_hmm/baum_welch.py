"""Baum-Welch for the face model (section 2.4), and the estimates of S (section 4.2)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.turbo_hmm.features import decode
from anylight.matchers.turbo_hmm.pairs import Pairs
from anylight.matchers.turbo_hmm.parameters import (
    MAX_VALUE,
    MIN_S2,
    MIN_VARIANCE,
    Decoding,
    Floats,
    Parameters,
)

Estimate = Literal["marginal", "paper"]
ESTIMATES = ("marginal", "paper")

# No variance falls below this share of its feature's variance over all images and sites. Lower fits
# near-identical pairs better; higher keeps one sharp Gaussian from deciding a score.
VARIANCE_FLOOR = 0.005
# Each Gaussian is drawn towards its site's overall one as if by this many pairs, so that one with
# few pairs of its own stays sound.
_PRIOR_PAIRS = 2.0
# The transitions to start from. They keep this share of the result, since counts from a loopy
# decoder grow sharper with every step and would end by freezing the grid.
_FIRST_TRANSITIONS = np.array([0.02, 0.18, 0.6, 0.18, 0.02])
_KEPT_TRANSITIONS = 0.1
# How far the two halves of a split Gaussian move apart, in standard deviations each way.
_SPLIT = 0.4
# The marginal likelihood is sampled at S times the exponential of each of these. They crowd near 0,
# where the search ends, since the curve is too lopsided to interpolate across wide gaps.
_LOG_FACTORS = np.array([-4, -2.4, -1.4, -0.7, -0.3, 0, 0.3, 0.7, 1.4, 2.4, 4])

Sums = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Sums over pairs. ``TurboHmmStatistics`` in turbo_hmm.hpp describes them."""

    log_likelihood: Sums
    occupancy: Sums
    errors: Sums
    squared_errors: Sums
    edge_counts: Sums
    squared_steps: Sums
    s2_evidence: Sums


def gather(
    parameters: Parameters, decoding: Decoding, pairs: Pairs, *, search_s2: bool = False
) -> Statistics:
    """Decode every pair, and sum what re-estimation needs."""
    candidates = np.outer(np.exp(_LOG_FACTORS) if search_s2 else [], parameters.s2)
    statistics = Statistics(
        log_likelihood=np.zeros(()),
        occupancy=np.zeros(parameters.weights.shape),
        errors=np.zeros(parameters.offsets.shape),
        squared_errors=np.zeros(parameters.offsets.shape),
        edge_counts=np.zeros(parameters.transitions.shape),
        squared_steps=np.zeros(parameters.s2.shape),
        s2_evidence=np.zeros(candidates.shape),
    )
    kernel = parameters.kernel(decoding)
    kernel.accumulate(pairs.queries, pairs.templates, pairs.rows, candidates, vars(statistics))
    return statistics


def feature_variance(pairs: Pairs) -> Floats:
    """Return each dimension's variance over sites and (up to about 1,000) images."""
    sample = decode(pairs.queries[:: max(1, len(pairs.queries) // 1000)])
    variance: Floats = sample.var(axis=(0, 1, 2), dtype=np.float64)
    return np.maximum(variance, MIN_VARIANCE / VARIANCE_FLOOR)


def first_parameters(pairs: Pairs) -> Parameters:
    """Return one broad Gaussian for each site."""
    rows, cols, dims = pairs.queries.shape[1:]
    variance = feature_variance(pairs)
    return Parameters(
        weights=np.ones((rows, cols, 1)),
        offsets=np.zeros((rows, cols, 1, dims)),
        variances=np.tile(0.5 * variance, (rows, cols, 1, 1)),
        transitions=np.tile(_FIRST_TRANSITIONS, (2, rows, cols, 2, 1)),
        s2=variance,
    )


def reestimate(parameters: Parameters, statistics: Statistics, floor: Floats) -> Parameters:
    """Return the mixtures and transitions that fit the statistics best."""
    occupancy = statistics.occupancy[..., None]
    first, second = statistics.errors, statistics.squared_errors
    share = _PRIOR_PAIRS / occupancy.sum(axis=2, keepdims=True)
    occupancy, first, second = (
        sums + share * sums.sum(axis=2, keepdims=True) for sums in (occupancy, first, second)
    )
    offsets = first / occupancy
    counts = statistics.edge_counts + _PRIOR_PAIRS * _FIRST_TRANSITIONS
    learnt = counts / counts.sum(axis=-1, keepdims=True)
    return replace(
        parameters,
        weights=(occupancy / occupancy.sum(axis=2, keepdims=True))[..., 0],
        offsets=offsets,
        variances=np.maximum(second / occupancy - offsets**2, floor),
        transitions=learnt + _KEPT_TRANSITIONS * (_FIRST_TRANSITIONS - learnt),
    )


def split(parameters: Parameters, components: int, rng: np.random.Generator) -> Parameters:
    """Split each site's heaviest Gaussians, to reach ``components``: at most twice as many."""
    order = np.argsort(-parameters.weights, axis=2, kind="stable")
    weights = np.take_along_axis(parameters.weights, order, 2)
    offsets = np.take_along_axis(parameters.offsets, order[..., None], 2)
    variances = np.take_along_axis(parameters.variances, order[..., None], 2)
    heaviest = np.s_[:, :, : components - weights.shape[2]]
    # Magnitudes mostly rise and fall together, so that is the way in which most of them move.
    signs = rng.choice([1, -1], offsets[heaviest].shape, p=[0.75, 0.25])
    step = _SPLIT * signs * np.sqrt(variances[heaviest])
    weights[heaviest] /= 2
    offsets[heaviest] -= step
    return replace(
        parameters,
        weights=np.concatenate([weights, weights[heaviest]], 2),
        offsets=np.concatenate([offsets, offsets[heaviest] + 2 * step], 2),
        variances=np.concatenate([variances, variances[heaviest]], 2),
    )


def typical_variance(parameters: Parameters) -> Floats:
    """Return each dimension's emission variance, averaged over sites and components."""
    weighted = parameters.weights[..., None] * parameters.variances
    variance: Floats = weighted.sum(axis=2).mean(axis=(0, 1))
    return variance


def s2_by_marginal_likelihood(parameters: Parameters, statistics: Statistics) -> Parameters:
    """Return the S under which the pairs are likeliest, with the field integrated out."""
    from scipy.interpolate import CubicSpline

    fine = np.linspace(_LOG_FACTORS[0], _LOG_FACTORS[-1], 801)
    best = CubicSpline(_LOG_FACTORS, statistics.s2_evidence)(fine).argmax(axis=0)
    return with_s2(parameters, parameters.s2 * np.exp(fine[best]))


def s2_by_the_papers_rule(parameters: Parameters, statistics: Statistics) -> Parameters:
    """Return the field's mean squared step over all edges, which is biased towards zero."""
    rows, cols = parameters.weights.shape[:2]
    edges = (rows - 1) * cols + rows * (cols - 1)
    pairs = statistics.occupancy[0, 0].sum()
    return with_s2(parameters, statistics.squared_steps / (edges * pairs))


def with_s2(parameters: Parameters, s2: Floats) -> Parameters:
    """Return the parameters with another S, kept within the range that the kernels take."""
    return replace(parameters, s2=s2.clip(MIN_S2, MAX_VALUE))
