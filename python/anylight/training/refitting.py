"""Refits ``elastic`` and ``hybrid`` on a user's faces, starting from a fitted model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from anylight._support.checks import checked_number
from anylight.datasets import Dataset, Sample
from anylight.errors import InputError
from anylight.matchers.elastic import Elastic
from anylight.matchers.hybrid import Hybrid
from anylight.matchers.model import BuiltinMatcher, model_of
from anylight.matchers.registry import load_model, matcher_class
from anylight.matchers.turbo_hmm.fitting import Log
from anylight.training.labelled import LabelledFaces
from anylight.training.training_set import read_faces

if TYPE_CHECKING:
    from anylight.faces import Detector

REFITTED = ("elastic", "hybrid")
MIN_PEOPLE = 10
"""With two different photos each. Fewer would teach the model those people, not their camera."""
# Pairs are drawn from a table of all faces by all faces, and more would add few new ones.
MOST_IMAGES, MOST_EACH = 3000, 50
# A refit needs this share of the examples of a fit from nothing.
_EFFORT = 0.25
# For the weights of hybrid: the pairs, and the cost of false rejects, as in the shipped fit.
_FALSE_PAIRS, _TRUE_PAIRS, _REJECTING = 100_000, 4000, 30
# So many people move those weights halfway. A few are told apart by almost any weights.
_PEOPLE_FOR_HALF = 500


@dataclass(frozen=True)
class Refit:
    """The options of ``anylight.train`` for ``elastic`` and ``hybrid``.

    Attributes
    ----------
    start
        The matcher or model file to start from. The default is the shipped one.
    effort
        Scales the numbers of pairs, of generated examples and of steps, and so the time.
    """

    start: BuiltinMatcher | str | os.PathLike[str] | None = None
    effort: float = 1.0

    def __post_init__(self) -> None:
        checked_number("effort", self.effort, 0.01, 10)

    def start_of(self, method: str) -> Elastic | Hybrid:
        """Return the matcher to start from."""
        start = matcher_class(method).default() if self.start is None else self.start
        if isinstance(start, str | os.PathLike):
            start = load_model(start)
        model = model_of(start)
        if not (isinstance(start, Elastic | Hybrid) and model and model.method == method):
            found = model.method if model else type(start).__name__
            raise InputError(
                f"start is of the kind {found}, and must be a model of {method} or its file."
            )
        return start


def refit(
    data: Dataset,
    method: str,
    options: Refit,
    detector: "Detector | str | None",
    seed: int,
    progress: bool,
    log: Log | None,
) -> BuiltinMatcher:
    """Return the refitted matcher. The arguments are those of ``anylight.train``."""
    from anylight.training.elastic import fit_elastic

    say = log or (lambda _: None)
    start = options.start_of(method)
    color = isinstance(start, Hybrid)
    faces, trained_on = read_faces(_sampled(data, seed), detector, progress, log, color=color)
    _check_enough(faces, method)
    say("Refitting elastic")
    first = start.elastic if isinstance(start, Hybrid) else start
    elastic = fit_elastic(faces, start=first, effort=_EFFORT * options.effort)
    elastic = replace(elastic, trained_on=_joined(first.trained_on, trained_on))
    if not isinstance(start, Hybrid):
        return elastic
    say("Refitting the weights of hybrid")
    return _reweighted(replace(start, elastic=elastic), faces, options.effort)


def _reweighted(model: Hybrid, faces: LabelledFaces, effort: float) -> Hybrid:
    """Move the weights towards those that fit these faces best: further, the more people."""
    from anylight.training.hybrid import Trials, fit_weights

    every = np.ones(len(faces), bool)
    strangers = faces.draw(every, every, round(_FALSE_PAIRS * effort))
    true = faces.draw(every, every, round(_TRUE_PAIRS * effort), same=True)
    fitted = fit_weights(model, faces, [Trials(strangers, true, _REJECTING)]).weights
    people = len(np.unique(faces.people))
    share = people / (people + _PEOPLE_FOR_HALF)
    weights = {name: old + share * (fitted[name] - old) for name, old in model.weights.items()}
    # Undamaged photos cannot show how far a shared mask or shadow must be discounted.
    kept = {name: model.weights[name] for name in ("shared_style", "both_hidden")}
    return replace(model, weights=weights | kept)


def _joined(earlier: Mapping[str, Any] | None, now: dict[str, Any]) -> dict[str, Any]:
    """Return the record of a model that has seen the people of both."""
    if earlier is None:
        return now
    return {
        "dataset": ", ".join(dict.fromkeys([earlier["dataset"], now["dataset"]])),
        "people": list(dict.fromkeys([*earlier["people"], *now["people"]])),
    }


def _sampled(data: Dataset, seed: int) -> Dataset:
    """Keep to the limits on images, with whole people at a time; those with one come last."""
    rng = np.random.default_rng(seed)
    people: dict[str, list[Sample]] = {}
    for row in rng.permutation(len(data)).tolist():
        people.setdefault(data.samples[row].name, []).append(data.samples[row])
    in_turn = sorted(people.values(), key=lambda own: len(own) == 1)
    kept = set([sample for own in in_turn for sample in own[:MOST_EACH]][:MOST_IMAGES])
    return data.select(kept.__contains__)


def _check_enough(faces: LabelledFaces, method: str) -> None:
    shots = {
        (person, f.crop.tobytes()) for person, f in zip(faces.people, faces.faces, strict=True)
    }
    repeated = np.count_nonzero(np.bincount([person for person, _ in shots]) > 1)
    if repeated < MIN_PEOPLE:
        raise InputError(
            f"{method} is refitted on at least {MIN_PEOPLE} people with two different usable "
            f"images each, and these data have {repeated}. Add images, or keep the shipped model."
        )
