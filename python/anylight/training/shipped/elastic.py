"""What the shipped model of ``elastic`` is fitted on."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from anylight.faces import Face, face_from_crop
from anylight.matchers.elastic import Elastic
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.thresholds import Calibration
from anylight.render import Lamp, random_lamp, render_face
from anylight.training.damage import FAMILIES
from anylight.training.elastic import Costs, PairSet, fit_elastic
from anylight.training.elastic.examples import misaligned
from anylight.training.labelled import LabelledFaces, Mask, Pairs
from anylight.training.shipped.corpus import FOLDERS
from anylight.training.shipped.folds import FOLDS, among
from anylight.training.shipped.thresholds import (
    FRONTAL_LAMP,
    at_least,
    fit_calibration,
    stranger_kinds,
)

# Each data set's share of the faces that get generated damage. Yale A is kept out of the model.
_SHARES = {
    "london": 0.25,
    "muct": 0.25,
    "yaleb": 0.18,
    "lfw": 0.14,
    "orl": 0.1,
    "pointing04": 0.04,
    "rendered": 0.04,
}
FIRST_RENDERED, _RENDERED = 10_000, 400  # apart from the people of the demo and the tests
_RENDERED_SHAPES = ((192, 168), (192, 168), (128, 112), (96, 84), (64, 56))
_WHOLE_PHOTOS = 1500  # of each data set
# Fits that lacked a family of damage needed this much for the default rate to hold under it.
LEAST_THRESHOLD = 2.5


def calibrated_elastic(
    corpus: LabelledFaces, data: Path, folds: Collection[int], without: Collection[str] = ()
) -> tuple[Elastic, Calibration]:
    """Fit the model and its thresholds on some folds, ``without`` some families of damage."""
    own, share = among(corpus.take(~corpus.where(damage=without)), folds), len(folds) / FOLDS
    model = fit_shipped_elastic(
        own, data, [name for name in FAMILIES if name not in without], share
    )
    fitted = fit_calibration(Pipeline(model), own, stranger_kinds(own, share**3))
    return model, at_least(fitted, LEAST_THRESHOLD)


def fit_shipped_elastic(
    corpus: LabelledFaces,
    data: Path,
    families: Collection[str] = tuple(FAMILIES),
    effort: float = 1,
) -> Elastic:
    """Fit the model on the corpus's undamaged faces, which lie in ``data``, and rendered ones."""
    real = corpus.take(corpus.where(damage="", set=list(_SHARES)) & corpus.usable)
    faces = real + rendered(max(round(_RENDERED * effort), 8), first=real.people.max() + 1)
    weights = np.zeros(len(faces))
    for name, share in _SHARES.items():
        own = faces.where(set=name)
        weights[own] = share / max(own.sum(), 1)
    return fit_elastic(
        faces,
        pair_sets(faces, effort),
        weights=weights,
        whole_photos=whole_photos(real, data, round(_WHOLE_PHOTOS * effort)),
        families=families,
        effort=effort,
    )


def rendered(people: int, first: int) -> LabelledFaces:
    """Return rendered people, twice under the frontal lamp and under two that others share."""
    rng = np.random.default_rng(0)
    lamps = [Lamp(), *(random_lamp(rng, 10, 100) for _ in range(people // 4))]
    shots = [
        (who, lamp) for who in range(people) for lamp in (0, 0, *rng.integers(1, len(lamps), 2))
    ]
    crops = (
        render_face(
            FIRST_RENDERED + who,
            lamps[lamp],
            seed=seed,
            warp=min(max(rng.uniform(-0.5, 1.5), 0), 1) * (seed % 4 > 0),
            shape=_RENDERED_SHAPES[who % len(_RENDERED_SHAPES)],
        )
        for seed, (who, lamp) in enumerate(shots)
    )
    owners, under = np.array(shots).T
    labels = {"set": np.full(len(shots), "rendered"), "condition": under.astype(str)}
    return LabelledFaces(list(map(face_from_crop, crops)), first + owners, labels)


def whole_photos(faces: LabelledFaces, data: Path, count: int) -> list[Face]:
    """Return up to ``count`` photos of each data set of photos, taken as crops."""
    rng = np.random.default_rng(0)
    return [
        face_from_crop(data / FOLDERS[name] / key)
        for name in ("london", "muct", "lfw", "pointing04", "orl")
        for key in rng.permutation(faces.label("key")[faces.where(set=name)])[:count]
    ]


def pair_sets(faces: LabelledFaces, effort: float) -> list[PairSet]:
    """Return the undamaged pairs. Their costs say how much each use of the matcher counts."""
    rng = np.random.default_rng(0)
    yale = faces.take(faces.where(set="yaleb"))
    moved = replace(yale, faces=[misaligned(face, rng) for face in yale.faces])
    data = faces + replace(moved, labels={**moved.labels, "set": np.full(len(moved), "moved")})
    where = data.where

    def pairs(a: Mask, b: Mask, false: int, true: int, alike: str | None = None) -> Pairs:
        drawn = np.vstack(
            [
                data.draw(a, b, round(false * effort), alike=alike),
                data.draw(a, b, round(true * effort), same=True),
            ]
        )
        return np.where(rng.random((len(drawn), 1)) < 0.5, drawn, drawn[:, ::-1])

    def trials(probes: Mask, references: Mask, count: int, rivals: int) -> Pairs:
        """Each probe meets one reference of its own person, and some of other people."""
        found = []
        for probe in rng.permutation(np.flatnonzero(probes & data.usable))[: round(count * effort)]:
            others = rng.permutation(np.flatnonzero(references & (np.arange(len(data)) != probe)))
            own = data.people[others] == data.people[probe]
            found += [(probe, row) for row in (*others[own][:1], *others[~own][:rivals])]
        return np.array(found, np.intp).reshape(-1, 2)

    yale_b, orl, muct = where(set="yaleb"), where(set="orl"), where(set="muct")
    frontal, harsh = yale_b & where(condition=FRONTAL_LAMP), where(subset=["3", "4", "5"])
    pointing, lfw, drawn = where(set="pointing04"), where(set="lfw"), where(set="rendered")
    slightly_turned = pointing & where(pan=["-30", "-15", "0", "15", "30"], tilt=["-15", "0", "15"])
    sets = [
        (trials(yale_b & harsh, frontal, 1000, 12), Costs(1.5, 3, 1)),
        (trials(where(set="moved") & harsh, frontal, 1000, 12), Costs(1, 3, 1)),
        (pairs(where(set="moved"), yale_b, 5000, 1500), Costs(0.7, 8)),
        (pairs(yale_b, yale_b, 8000, 0, "condition"), Costs(0, 8)),
        *((trials(orl, orl, 400, 10), Costs(0.45, 2, 0.45)) for _ in range(5)),
        (trials(muct & where(camera="c"), muct & where(camera="a"), 400, 10), Costs(0.3, 2, 0.3)),
        *((trials(slightly_turned, slightly_turned, 400, 8), Costs(0.1, 1, 0.2)) for _ in range(2)),
        (pairs(pointing, pointing, 3000, 0, "subset"), Costs(0, 4)),
        (pairs(lfw, lfw, 12_000, 1000), Costs(0.05, 8)),
        (pairs(drawn, drawn, 6000, 1000, "condition"), Costs(0.5, 4)),
        (trials(drawn, drawn & where(condition="0"), 1600, 3), Costs(2, 4, 0.3)),
        (pairs(muct & where(camera="a"), muct & where(camera="a"), 3000, 1000), Costs(1.5, 4)),
    ]
    for gender in ("female", "male"):
        london, own = where(set="london", gender=gender), muct & where(gender=gender)
        sets.append((pairs(london, london, 3000, 100, "condition"), Costs(0.3, 8)))
        sets.append((pairs(own, own, 5000, 600, "camera"), Costs(0.3, 8)))
    glasses = muct & where(glasses="yes")
    sets.append((pairs(glasses, glasses, 2000, 200, "camera"), Costs(0.1, 8)))
    return [PairSet(data, chosen, costs) for chosen, costs in sets]
