"""What the shipped model of ``hybrid`` is fitted on."""

from collections.abc import Collection, Mapping

import numpy as np

from anylight.faces import find_faces
from anylight.matchers.elastic import Elastic
from anylight.matchers.hybrid import Hybrid
from anylight.matchers.hybrid.terms import PARTS
from anylight.matchers.network import Network
from anylight.matchers.protocol import Matcher
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.thresholds import DEFAULT_FAR, Calibration, Tail
from anylight.render import Lamp, random_lamp, render_photo
from anylight.training.calibration import EVENTS_MEASURED, RATES
from anylight.training.hybrid import Trials, fit_embedding_map, fit_style_map, fit_weights
from anylight.training.labelled import LabelledFaces, Mask, Pairs
from anylight.training.shipped.corpus import NO_FACE
from anylight.training.shipped.elastic import FIRST_RENDERED
from anylight.training.shipped.folds import FOLDS, among
from anylight.training.shipped.thresholds import (
    FRONTAL_LAMP,
    Kind,
    at_least,
    fit_calibration,
    stranger_kinds,
)

_RENDERED, _TRUE_PAIRS = 96, 1500
# Generated scenes are harsher than most real ones, so more of their strangers may reach the fit's
# common threshold. The shipped thresholds are fitted afterwards.
_GENERATED_RATE = 3e-3
# Fits that lacked a family of damage needed this much for the default rate to hold under it.
LEAST_THRESHOLD = 0.54


def calibrated_hybrid(
    corpus: LabelledFaces, elastic: Elastic, folds: Collection[int], without: Collection[str] = ()
) -> tuple[Hybrid, Calibration]:
    """Fit the model and its thresholds on some folds, ``without`` some families of damage.

    The corpus holds the `rendered_photos`, and ``elastic`` has seen the same folds and families.
    """
    own = among(corpus.take(~corpus.where(damage=without) & corpus.usable), folds)
    model = fit_shipped_hybrid(own, elastic)
    return model, at_least(calibration_with_network(model, own, folds), LEAST_THRESHOLD)


def calibration_with_network(
    model: Matcher, corpus: LabelledFaces, folds: Collection[int]
) -> Calibration:
    """Fit the thresholds of ``hybrid`` or ``network`` on the faces of some folds."""
    kinds = stranger_kinds(corpus, (len(folds) / FOLDS) ** 3)
    return fit_calibration(Pipeline(model), corpus, kinds, combine=following_lfw)


def following_lfw(tails: Mapping[str, Tail], kinds: Mapping[str, Kind]) -> Tail:
    """Return the highest thresholds that any kind needs.

    Each kind sets its own down to the default rate, or as far as it can measure. Lower rates are
    for galleries, and only LFW has the people to measure those, so the other kinds keep their lead
    on it. Two damaged faces or two profiles do not meet there, since enrolment refuses them.
    """
    needed = np.array(tails["LFW"].thresholds)
    for name, tail in tails.items():
        lowest = min(EVENTS_MEASURED / len(kinds[name].pairs), DEFAULT_FAR)
        own = np.array([tail.threshold(max(rate, lowest)) for rate in RATES])
        if not name.startswith(("shared", "Pointing")):
            own += (np.array(tails["LFW"].thresholds) - tails["LFW"].threshold(lowest)).clip(0)
        needed = np.maximum(needed, own)
    return Tail(RATES, tuple(needed.tolist()))


def fit_shipped_hybrid(corpus: LabelledFaces, elastic: Elastic) -> Hybrid:
    """Fit the maps and then the weights, on usable faces."""
    clean = corpus.where(damage="")
    ordinary = corpus.take(clean & corpus.where(set=["lfw", "london", "muct"]))
    news = ordinary.where(set="lfw")
    true_pairs = ordinary.draw(news, news, _TRUE_PAIRS, same=True)
    conditions = [
        (corpus.take(~clean), "scene", 1.0),
        (corpus.take(corpus.where(set="yaleb")), "condition", 0.5),
        (corpus.take(corpus.where(set="rendered")), "condition", 0.5),
    ]
    embedding_map = fit_embedding_map(Network(), ordinary.faces, true_pairs, conditions)
    style_map = fit_style_map(ordinary.faces)
    model = Hybrid(elastic, dict.fromkeys(PARTS, 1.0), embedding_map, style_map)
    return fit_weights(model, corpus, _trials(corpus))


def rendered_photos(first: int, people: int = _RENDERED) -> LabelledFaces:
    """Return photos of rendered people, numbered from ``first``. A network finds them all alike."""
    rng = np.random.default_rng(0)
    lamps = [Lamp(), *(random_lamp(rng) for _ in range(6))]
    shots = [(who, lamp) for who in range(people) for lamp in (0, 0, rng.integers(1, len(lamps)))]
    photos = (
        render_photo(FIRST_RENDERED + who, lamps[lamp], seed=seed, shape=(240, 240))
        for seed, (who, lamp) in enumerate(shots)
    )
    owners, under = np.array(shots).T
    labels = {"set": np.full(len(shots), "rendered"), "condition": under.astype(str)}
    faces = [
        next(iter(find_faces(photo, turns=False, main_only=True)), NO_FACE) for photo in photos
    ]
    return LabelledFaces(faces, first + owners, labels)


def _trials(corpus: LabelledFaces) -> list[Trials]:
    """Return the kinds of stranger, and true pairs whose costs say how much each use counts."""
    clean, keys = corpus.where(damage=""), corpus.label("key")

    def true(a: Mask, b: Mask, alike: str | None = None) -> Pairs:
        pairs = corpus.draw(a, b, _TRUE_PAIRS, same=True, alike=alike)
        # A damaged copy of a photo is no second look at its person.
        differ = (keys[pairs[:, 0]] != keys[pairs[:, 1]]) | clean[pairs].all(axis=1)
        return np.asarray(pairs[differ])

    def within(name: str) -> Pairs:
        return true(clean & corpus.where(set=name), clean & corpus.where(set=name))

    yale_b, drawn = corpus.where(set="yaleb"), corpus.where(set="rendered")
    genuine = {
        "LFW": (within("lfw"), 20),
        "one face damaged": (true(~clean, clean), 5),
        "Yale B, frontal reference": (
            true(yale_b, yale_b & corpus.where(condition=FRONTAL_LAMP)),
            12,
        ),
        "Pointing, one pose": (within("pointing04"), 1),
        "ORL": (within("orl"), 0.5),
        "MUCT, female": (within("muct"), 0.2),
        "shared damage": (true(~clean, ~clean, "scene"), 1),
    }
    none = (np.empty((0, 2), np.intp), 0)
    return [
        *(
            Trials(
                kind.pairs,
                *genuine.get(name, none),
                _GENERATED_RATE if name.startswith("shared") else 1e-3,
            )
            for name, kind in stranger_kinds(corpus).items()
        ),
        Trials(
            corpus.draw(drawn, drawn, alike="condition"), within("rendered"), 0.3, _GENERATED_RATE
        ),
    ]
