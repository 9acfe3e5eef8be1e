"""Folds by person, so that a fit can be measured on people whom it has not seen.

The people form four folds, and a method is fitted once on each two of them. A pair's two people
lie in at most two folds, so some fit has seen neither.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.model import BuiltinMatcher
from anylight.matchers.registry import load_model
from anylight.recognition.decision import is_match, threshold_for
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.thresholds import Calibration, Tail
from anylight.training.labelled import LabelledFaces, Mask, Pairs, Rows, score_pairs

FOLDS = 4
ALL = tuple(range(FOLDS))
HALVES = tuple(combinations(ALL, 2))


def folds_of(data: LabelledFaces) -> Rows:
    """Return each row's fold."""
    return data.people % FOLDS


def among(data: LabelledFaces, folds: Collection[int]) -> LabelledFaces:
    """Return the faces of the people in these folds."""
    return data.take(np.isin(folds_of(data), list(folds)))


def unseen_half(data: LabelledFaces, pairs: Pairs) -> Rows:
    """Return, for each pair, the index in ``HALVES`` of a half that holds neither person."""
    table = np.empty((FOLDS, FOLDS), np.intp)
    for a, b in np.ndindex(FOLDS, FOLDS):
        table[a, b] = HALVES.index(tuple(sorted({*ALL} - {a, b if a != b else a ^ 1})))
    folds = folds_of(data)[pairs]
    return table[folds[:, 0], folds[:, 1]]


def unseen_half_of_each(data: LabelledFaces) -> Rows:
    """Return, for each face, the index in ``HALVES`` of a half without its person."""
    return unseen_half(data, np.arange(len(data)).repeat(2).reshape(-1, 2))


def fold_file(cache: Path, method: str, folds: Collection[int], suffix: str) -> Path:
    """Return where the model (``.npz``) or calibration (``.json``) of some folds is kept."""
    return cache / f"{method}-{''.join(map(str, sorted(folds)))}{suffix}"


def save_fold(
    cache: Path,
    method: str,
    folds: Collection[int],
    model: BuiltinMatcher,
    calibration: Calibration,
) -> None:
    """Keep the model and the thresholds that were fitted on some folds."""
    model.save(fold_file(cache, method, folds, ".npz"))
    calibration.save(fold_file(cache, method, folds, ".json"))


@dataclass(frozen=True)
class HeldOut:
    """A pipeline for each of ``HALVES``. Each pair goes to one that has not seen its people."""

    pipelines: Sequence[Pipeline]

    @classmethod
    def load(cls, cache: Path, method: str, name: str | None = None) -> Self:
        """Read what a fit left in its cache folder, under the method's name or another.

        A method with no model there is the shipped one, with each half's own thresholds.
        """
        pipelines = []
        for half in HALVES:
            model, thresholds = (
                fold_file(cache, name or method, half, s) for s in (".npz", ".json")
            )
            matcher = load_model(model) if model.exists() else method
            pipelines.append(Pipeline(matcher, calibration=thresholds))
        return cls(pipelines)

    @classmethod
    def fixed(cls, method: str, threshold: float) -> Self:
        """Decide every pair at one threshold, whatever the rate, as a peer's sample code does."""
        tail = Tail((0.5, 1e-9), (threshold, threshold))
        calibration = Pipeline(method).calibrated(tail, tail, people=0)
        return cls([Pipeline(method, calibration=calibration)] * len(HALVES))

    def scores(self, data: LabelledFaces, pairs: Pairs) -> NDArray[np.float64]:
        """Return each pair's one-way score, which is ``-inf`` if a face is unusable."""
        halves, scores = unseen_half(data, pairs), np.empty(len(pairs))
        for index, pipeline in enumerate(self.pipelines):
            scores[halves == index] = score_pairs(pipeline, data.faces, pairs[halves == index])
        return scores

    def matches(
        self,
        data: LabelledFaces,
        pairs: Pairs,
        scores: NDArray[np.float64],
        far: float,
        references: int | None = None,
    ) -> Mask:
        """Decide on ``verify``'s scores, or on one-way ones in a gallery of ``references``."""
        halves, accepted = unseen_half(data, pairs), np.empty(len(pairs), bool)
        for index, pipeline in enumerate(self.pipelines):
            threshold = threshold_for(pipeline, far, references)
            accepted[halves == index] = is_match(scores[halves == index], threshold)
        return accepted
