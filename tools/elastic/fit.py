"""Fits the default matcher and its calibration: python tools/elastic/fit.py DATA

DATA holds CroppedYale and att_faces. The files in the package are replaced.
"""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pools
import upright
from numpy.typing import NDArray
from pools import FRONTAL, GROUPS, Indices, Pool, draw, figures
from scipy.optimize import minimize
from scipy.special import expit

from anylight.calibrating import envelope, fit_tail
from anylight.calibration import SHIPPED as CALIBRATIONS
from anylight.calibration import Calibration
from anylight.matchers.elastic.matcher import SHIPPED, Elastic
from anylight.pipeline import Pipeline

# A false accept costs this many false rejects in the fit, which puts its effort in the tail.
FALSE_ACCEPT_COST = 20.0
PENALTY = 1e-4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of one kind, on which the false-accept rate must hold by itself."""

    weight: float
    people: Indices  # pairs x 2
    figures: NDArray[np.float32]  # pairs x (there, back) x (as it is, mirrored) x figures

    @classmethod
    def of(cls, a: Pool, b: Pool, allowed: NDArray[np.bool_], count: int, weight: float) -> "Pairs":
        """Draw ``count`` pairs of different people, and a tenth as many of one person."""
        same = a.people[:, None] == b.people
        allowed = allowed & ~np.eye(len(a), dtype=bool)
        rows, columns = np.hstack([draw(allowed & ~same, count), draw(allowed & same, count // 10)])
        both = np.stack([figures(a, b, rows, columns), figures(b, a, columns, rows)], axis=1)
        return cls(weight, np.stack([a.people[rows], b.people[columns]], axis=1), both)

    @property
    def same(self) -> NDArray[np.bool_]:
        return self.people[:, 0] == self.people[:, 1]

    def among(self, groups: Collection[int]) -> "Pairs":
        kept = np.isin(self.people % GROUPS, list(groups)).all(axis=1)
        return Pairs(self.weight, self.people[kept], self.figures[kept])


class Material:
    """Everything that a fit reads, worked out once for all folds."""

    def __init__(self, yale: Pool, orl: Pool) -> None:
        moved, lit = yale.changed(pools.misaligned, 0), orl.changed(pools.relit, 10)
        poor = orl.changed(pools.degraded, 10)
        one_lamp = yale.conditions[:, None] == yale.conditions
        each_once = np.tri(len(orl), dtype=bool)
        self.kinds = {
            "two lamps": Pairs.of(moved, yale, ~one_lamp, 40_000, 1),
            "a frontal reference": Pairs.of(
                moved, yale, ~one_lamp & (yale.conditions == FRONTAL), 20_000, 1
            ),
            "one lamp": Pairs.of(yale, yale, np.triu(one_lamp), 40_000, 1),
            "ORL": Pairs.of(orl, orl, each_once, 40_000, 3),
            "ORL relit": Pairs.of(lit, orl, each_once, 20_000, 0.3),
            "ORL from a poor camera": Pairs.of(poor, poor, each_once, 20_000, 0.5),
        }
        self.upright = upright.Examples(orl)
        self.people = np.concatenate([np.unique(yale.people), np.unique(orl.people)])

    def fit(self, groups: Collection[int] = range(GROUPS)) -> tuple[Elastic, Calibration]:
        """Fit everything on the people of these groups."""
        kinds = [pairs.among(groups) for pairs in self.kinds.values()]
        matcher = Elastic(fit_weights(kinds), self.upright.fit(groups))
        one_way, symmetric = [], []
        for pairs in kinds:
            scores, people = weigh(pairs.figures[~pairs.same], matcher), pairs.people[~pairs.same]
            one_way.append(fit_tail(scores.ravel(), people.repeat(2, axis=0)))
            symmetric.append(fit_tail(scores.mean(axis=1), people))
        count = int(np.isin(self.people % GROUPS, list(groups)).sum())
        fingerprint = Pipeline(matcher).fingerprint
        return matcher, Calibration(fingerprint, envelope(one_way), envelope(symmetric), count)


def weigh(found: NDArray[np.float32], matcher: Elastic) -> NDArray[np.float32]:
    """Return the scores of ... x (as it is, mirrored) x figures."""
    return (found @ matcher.weights[:-1]).max(axis=-1) + matcher.weights[-1]


def fit_weights(kinds: list[Pairs]) -> NDArray[np.float64]:
    """Logistic regression on the better orientation of each pair."""
    found = np.concatenate([pairs.figures[:, 0] for pairs in kinds]).astype(np.float64)
    sign = np.concatenate([np.where(pairs.same, 1, -1) for pairs in kinds])
    costs = []
    for pairs in kinds:
        share = 1 / np.bincount(pairs.same)[pairs.same.astype(int)]
        costs.append(pairs.weight * share * np.where(pairs.same, 1, FALSE_ACCEPT_COST))
    cost = np.concatenate(costs)
    mean, spread = found.mean(axis=(0, 1)), found.std(axis=(0, 1))
    rows = np.concatenate([(found - mean) / spread, np.ones((len(found), 2, 1))], axis=2)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        better = rows[np.arange(len(rows)), (rows @ weights).argmax(axis=1)]
        margin, slopes = sign * (better @ weights), np.append(weights[:-1], 0)
        value = cost @ np.logaddexp(0, -margin) + PENALTY * slopes @ slopes
        return value, -(cost * sign * expit(-margin)) @ better + 2 * PENALTY * slopes

    *weights, bias = minimize(loss, np.eye(rows.shape[2])[0], jac=True, method="BFGS", tol=1e-4).x
    return np.append(weights / spread, bias - weights @ (mean / spread))


if __name__ == "__main__":
    fitted, calibration = Material(*pools.load(Path(sys.argv[1]))).fit()
    fitted.save(SHIPPED)
    calibration.save(CALIBRATIONS / "elastic.json")
    print(f"Wrote {SHIPPED} and {CALIBRATIONS / 'elastic.json'}.")
