"""Thresholds that hold for the worst group of people and the worst kind of pair."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from anylight.recognition.pipeline import Pipeline
from anylight.recognition.thresholds import DEFAULT_FAR, Calibration, Tail
from anylight.training.calibration import EVENTS_MEASURED, RATES, envelope, fit_tail
from anylight.training.damage import FAMILIES
from anylight.training.labelled import LabelledFaces, Pairs, score_pairs

# Pairs of strangers of one kind; LFW gets more, for the low rates that large galleries need.
PAIRS, LFW_PAIRS = 20_000, 350_000
FRONTAL_LAMP = "A+000E+00"


@dataclass(frozen=True)
class Kind:
    """Pairs of different people, on which the false-accept rate must hold by itself."""

    pairs: Pairs
    is_generated: bool = False
    is_part: bool = False
    """A larger kind holds its pairs too, and stands for it at rates that it cannot measure."""


def stranger_kinds(corpus: LabelledFaces, share: float = 1.0) -> dict[str, Kind]:
    """Draw each kind's pairs, and leave out empty kinds. A ``share`` under 1 draws fewer."""
    clean = partial(corpus.where, damage="")
    count, damaged = round(PAIRS * share**0.5), ~clean()

    def within(alike: str | None = None, count: int = count, **labels: str) -> Kind:
        return Kind(corpus.draw(clean(**labels), clean(**labels), count, alike=alike, seed=1))

    frontal = clean(set="yaleb", condition=FRONTAL_LAMP)
    kinds = {
        "Yale B, two lamps": within(set="yaleb"),
        "Yale B, one lamp": within("condition", set="yaleb"),
        "Yale B, frontal reference": Kind(corpus.draw(clean(set="yaleb"), frontal, count, seed=1)),
        "ORL": within(set="orl"),
        "Yale A": within(set="yalea"),
        "Pointing, one pose": within("subset", set="pointing04"),
        "MUCT, glasses": within("camera", set="muct", glasses="yes"),
        "LFW": within(count=round(LFW_PAIRS * share), set="lfw"),
    }
    for gender in ("female", "male"):
        kinds[f"London, {gender}"] = within("expression", set="london", gender=gender)
        kinds[f"MUCT, {gender}"] = within("camera", set="muct", gender=gender)
    kinds["one face damaged"] = Kind(corpus.draw(damaged, clean(), count, alike="set"), True)
    shared = corpus.draw(damaged, damaged, alike="scene")
    kinds["shared damage"] = Kind(shared, True)
    for family in FAMILIES:
        kinds[f"shared {family}"] = Kind(
            shared[corpus.where(damage=family)[shared[:, 0]]], True, True
        )
    return {name: kind for name, kind in kinds.items() if len(kind.pairs)}


def fit_calibration(
    pipeline: Pipeline,
    corpus: LabelledFaces,
    kinds: Mapping[str, Kind],
    score: Callable[[Pairs], NDArray[np.float64]] | None = None,
    report: Callable[[str], object] = print,
    combine: Callable[[Mapping[str, Tail], Mapping[str, Kind]], Tail] | None = None,
) -> Calibration:
    """Fit a pipeline's thresholds: at each rate, the highest that any kind needs.

    Parameters
    ----------
    pipeline
        Whose thresholds they are.
    corpus, kinds
        The faces, and their `stranger_kinds`.
    score
        Returns the pipeline's one-way scores of pairs, if it has a quicker way than `score_pairs`.
    report
        Takes a line for each kind.
    combine
        Joins the kinds' thresholds, if the method has a rule of its own for the lowest rates.
    """
    every = np.vstack([kind.pairs for kind in kinds.values()])
    pairs, inverse = np.unique(np.vstack([every, every[:, ::-1]]), axis=0, return_inverse=True)
    scores = (score or partial(score_pairs, pipeline, corpus.faces))(pairs)[inverse.ravel()]
    ends = np.cumsum([len(kind.pairs) for kind in kinds.values()])[:-1]
    one_way, symmetric = {}, {}
    for name, both in zip(kinds, np.split(scores.reshape(2, -1), ends, axis=1), strict=True):
        people = corpus.people[kinds[name].pairs]
        one_way[name] = fit_tail(both.ravel(), np.tile(people, (2, 1)))
        symmetric[name] = fit_tail(both.mean(axis=0), people)
        needs = ", ".join(f"{one_way[name].threshold(rate):.3g}" for rate in (1e-2, 1e-3, 1e-5))
        report(f"{name} ({len(people):,} pairs) needs {needs} at 0.01, 0.001 and 0.00001")
    people_count = len(np.unique(corpus.people))
    worst = combine or _worst
    return pipeline.calibrated(worst(one_way, kinds), worst(symmetric, kinds), people_count)


def at_least(fitted: Calibration, least: float) -> Calibration:
    """Raise the thresholds of the default rate, and of lower ones, to ``least``."""

    def raised(tail: Tail) -> Tail:
        floors = np.where(np.array(tail.rates) <= DEFAULT_FAR, least, -np.inf)
        return Tail(tail.rates, tuple(np.maximum(tail.thresholds, floors).tolist()))

    return replace(fitted, one_way=raised(fitted.one_way), symmetric=raised(fitted.symmetric))


def _worst(tails: Mapping[str, Tail], kinds: Mapping[str, Kind]) -> Tail:
    """Return the envelope of the kinds' thresholds.

    The highest scores of a generated kind come from its one or two harshest scenes, and give no
    slope to extrapolate with. Past the default rate and those that it measures, it keeps its lead
    on the real kinds.
    """
    real = envelope([tail for name, tail in tails.items() if not kinds[name].is_generated])
    needed = np.array(real.thresholds)
    for name, tail in tails.items():
        if kinds[name].is_generated:
            lowest = min(EVENTS_MEASURED / len(kinds[name].pairs), DEFAULT_FAR)
            own = np.array([tail.threshold(max(rate, lowest)) for rate in RATES])
            if not kinds[name].is_part:
                own += np.maximum(np.array(real.thresholds) - real.threshold(lowest), 0)
            needed = np.maximum(needed, own)
    return Tail(RATES, tuple(needed.tolist()))
