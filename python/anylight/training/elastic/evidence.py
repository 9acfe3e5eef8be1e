"""Fits the evidence network on pairs, by logistic loss and a ranking loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp, softmax

from anylight import _native
from anylight.matchers.elastic.matcher import Elastic, Layers
from anylight.recognition.pipeline import Pipeline
from anylight.training.elastic.network import Trainer, Values, activations
from anylight.training.labelled import LabelledFaces, Mask, Pairs, Rows, map_pairs

WIDTHS = (32, _native.elastic.KINDS)
RATE, PENALTY = 0.03, 1e-4
# The network's outputs are multiplied by this, so that small weights reach the scores' range.
_GAIN = 6.0
_TERM_SCALE = 127.0  # terms are kept in 8 bits
# Most pairs are soon easy. Each round scores them all, and then draws mostly the hard ones.
_ROUNDS, _EASY = 5, 0.004
# Large galleries use thresholds far above a lone pair's. So a true pair also costs a share of its
# cost below one score, and a stranger a multiple of its cost above another.
_GALLERY_SCORE, _GALLERY_SHARE = 7.0, 0.3
_OUTLIER_SCORE, _OUTLIER_COST = 3.0, 8.0
# The ordinary ratio is not the last word on strangers, so its false accepts cost this share.
_ORDINARY_SHARE = 0.5
# Some cameras mirror their pictures. That would change only the last term, so it is inverted in
# this share of the pairs.
_MIRRORED, _MIRRORED_SHARE = -1, 0.1
_BATCH, _RANKED_BATCH = 160, 32
# A refit moves slowly and stays near its start, which has seen far more kinds of photo.
REFIT_RATE, REFIT_PENALTY = 0.003, 0.02


@dataclass(frozen=True)
class Costs:
    """What each error costs in the fit, as a rate over one set of pairs."""

    rejecting: float = 1.0
    accepting: float = 8.0
    misranking: float = 0.0
    """Of a stranger who outscores the right person on the same probe."""
    shares_pattern: bool = False
    """The ratio against ordinary strangers does not learn from these pairs."""


@dataclass(frozen=True)
class PairExamples:
    """The score terms of a set of pairs."""

    terms: NDArray[np.int8]
    same: Mask
    probes: Rows
    costs: Costs

    @classmethod
    def of(cls, model: Elastic, data: LabelledFaces, pairs: Pairs, costs: Costs) -> Self:
        def measure(probe: object, templates: NDArray[np.int8]) -> NDArray[np.int8]:
            return np.asarray(np.rint(model.score_terms(probe, templates) * _TERM_SCALE), np.int8)

        terms = map_pairs(measure, Pipeline(model), data.faces, pairs)
        terms[np.random.default_rng(0).random(len(terms)) < _MIRRORED_SHARE, _MIRRORED] ^= 127
        return cls(terms, data.same(pairs), pairs[:, 0], costs)

    def rivals(self) -> tuple[Pairs, Values]:
        """Return each (true pair, stranger's pair) of one probe, and the cost of its misranking."""
        true_pair = np.full(self.probes.max() + 1, -1)
        true_pair[self.probes[self.same]] = np.flatnonzero(self.same)
        rows = np.flatnonzero(
            ~self.same & (true_pair[self.probes] >= 0) & (self.costs.misranking > 0)
        )
        cost = np.full(len(rows), self.costs.misranking / max(self.same.sum(), 1))
        return np.stack([true_pair[self.probes[rows]], rows], axis=1), cost

    def error_costs(self) -> Values:
        """Return the cost of getting each pair wrong."""
        counts = np.maximum(np.bincount(self.same, minlength=2), 1)
        each = np.array([self.costs.accepting, self.costs.rejecting]) / counts
        return np.asarray(each[self.same.astype(int)])


def fit_evidence_network(
    sets: Sequence[PairExamples], steps: int, start: Layers | None = None
) -> Layers:
    """Fit the network on sets of pairs, for about so many steps, or refit ``start``."""
    terms = np.concatenate([one.terms for one in sets])
    sign = np.where(np.concatenate([one.same for one in sets]), 1, -1)
    costs = np.concatenate([one.error_costs() for one in sets])
    ordinary = np.concatenate([[not one.costs.shares_pattern] * len(one.same) for one in sets])
    starts = np.cumsum([0, *(len(one.same) for one in sets)])
    rivals = np.vstack([one.rivals()[0] + first for one, first in zip(sets, starts, strict=False)])
    rival_costs = np.concatenate([one.rivals()[1] for one in sets])
    total = costs[sign > 0].sum()

    rng, each = np.random.default_rng(0), -(-steps // _ROUNDS)
    sample = terms[::53].astype(np.float32)
    if start:
        unscaled = _rescaled(start, 1 / _TERM_SCALE, 1 / _GAIN)
        trainer = Trainer(sample, WIDTHS, each * _ROUNDS, REFIT_RATE, REFIT_PENALTY, unscaled)
    else:
        trainer = Trainer(sample, WIDTHS, each * _ROUNDS, RATE, PENALTY)
    ratios: Values = np.zeros((len(terms), WIDTHS[-1]))
    for round_number in range(_ROUNDS):
        if round_number or start:
            layers, chunks = trainer.layers, np.array_split(terms, len(terms) // 64 + 1)
            ratios = np.vstack(
                [_ratios(activations(layers, c.astype(np.float32))[-1]) for c in chunks]
            )
        margins = sign * _sharing(ratios)
        margins = np.where(ordinary, np.minimum(margins, sign * ratios[:, 0]), margins)
        margins -= (sign > 0) * _GALLERY_SCORE / 2
        singles = _draw(rng, costs / total, margins, (each, _BATCH))
        leads = np.subtract(*scores_of(ratios)[rivals.T])
        ranked = _draw(rng, rival_costs / total, leads, (each, _RANKED_BATCH * bool(len(rivals))))
        for rows, weights, contests, contest_weights in zip(*singles, *ranked, strict=True):
            batch = terms[np.append(rows, rivals[contests].T)].astype(np.float32)
            gradient = partial(_loss_gradient, sign[rows], ordinary[rows], weights, contest_weights)
            trainer.step(batch, gradient)
    return _rescaled(trainer.layers, _TERM_SCALE, _GAIN)


def _rescaled(layers: Layers, inputs: float, outputs: float) -> Layers:
    """Return the network that multiplies its inputs and its outputs by these factors."""
    first, *between, last = layers
    first = np.vstack([first[:-1] * np.float32(inputs), first[-1]])
    return first, *between, last * np.float32(outputs)


def _draw(
    rng: np.random.Generator, costs: Values, margins: Values, shape: tuple[int, int]
) -> tuple[Rows, Values]:
    """Draw batches that favour small margins, with the weights that undo the favour."""
    if not shape[1]:
        return np.empty(shape, np.intp), np.empty(shape)
    outlying = 1 + _OUTLIER_COST / 2 * expit(-margins - _OUTLIER_SCORE)
    chances = costs * (expit(-margins / 2) ** 1.5 * outlying + _EASY)
    chances /= chances.sum()
    rows = rng.choice(len(costs), shape, p=chances)
    return rows, costs[rows] / chances[rows] / shape[1]


def _ratios(outputs: Values) -> Values:
    return np.asarray(np.minimum(_GAIN * outputs, _native.elastic.MOST_AT_SITE).mean(axis=-1))


def _sharing(ratios: Values) -> Values:
    return np.asarray(-logsumexp(-ratios[:, 1:], axis=1))


def scores_of(ratios: Values) -> Values:
    """Combine pairs x kinds of ratios as the kernel does. Only the ranking loss needs this."""
    floored = np.logaddexp(_sharing(ratios), _native.elastic.UNDECIDED)
    return np.asarray(-np.logaddexp(-ratios[:, 0], -floored))


def _loss_gradient(
    sign: Values, ordinary: Mask, weights: Values, contest_weights: Values, outputs: Values
) -> Values:
    """The batch holds single pairs, then true pairs, and then the strangers who rival those."""
    ratios, count = _ratios(outputs), len(sign)
    plain, sharing, scores = ratios[:, 0], _sharing(ratios), scores_of(ratios)

    def logistic(values: Values) -> Values:
        own = values[:count]
        far_out = np.where(
            sign > 0,
            _GALLERY_SHARE * expit(_GALLERY_SCORE - own),
            _OUTLIER_COST * expit(own - _OUTLIER_SCORE),
        )
        return np.asarray(-weights * sign * (expit(-sign * own) + far_out))

    def ranking(values: Values) -> Values:
        true, false = np.split(values[count:], 2)
        behind = contest_weights * expit(false - true)
        return np.append(-behind, behind)

    of_plain = np.exp(scores - plain)[count:]  # how far the score follows the ordinary ratio
    of_sharing = (1 - of_plain) * expit(sharing[count:] - _native.elastic.UNDECIDED)
    by_plain = np.append(
        logistic(plain) * ordinary * np.where(sign > 0, 1, _ORDINARY_SHARE),
        ranking(plain) / 2 + ranking(scores) * of_plain,
    )
    by_sharing = np.append(logistic(sharing), ranking(scores) * of_sharing)
    by_ratio = np.column_stack([by_plain, by_sharing[:, None] * softmax(-ratios[:, 1:], axis=1)])
    is_free = _GAIN * outputs < _native.elastic.MOST_AT_SITE
    return np.asarray(
        (by_ratio[..., None] * _GAIN / outputs.shape[-1]).astype(np.float32) * is_free
    )
