"""Error rates on people whom a fit has not seen, at the default false-accept rate."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from anylight._support.threads import map_in_threads
from anylight.faces import Face, face_from_crop, find_faces, get_detector
from anylight.metrics import rate_interval
from anylight.recognition.gate import picture_problem
from anylight.recognition.thresholds import DEFAULT_FAR
from anylight.training.elastic.examples import misaligned
from anylight.training.labelled import LabelledFaces, Mask, Pairs
from anylight.training.shipped.corpus import FOLDERS
from anylight.training.shipped.elastic import whole_photos
from anylight.training.shipped.folds import ALL, HeldOut, folds_of, unseen_half_of_each
from anylight.training.shipped.thresholds import FRONTAL_LAMP

_MOST_PAIRS = 12_000  # of one kind; more are sampled
_SMALLEST_GROUP = 8  # people


def report(
    held_out: HeldOut, corpus: LabelledFaces, hard: LabelledFaces, data: Path
) -> Iterator[str]:
    """Yield a line for each measurement. ``data`` is the folder that the corpus came from."""
    clean = corpus.take(corpus.where(damage=""))
    yield from protocols(held_out, clean)
    yield from groups(held_out, clean)
    yield from photo_edges(held_out, clean, data)
    yield from non_faces(held_out, clean, data)
    yield from hard_cases(held_out, hard)


def verified(held_out: HeldOut, data: LabelledFaces, pairs: Pairs) -> Mask:
    """Return which pairs ``verify`` calls the same."""
    scores = held_out.scores(data, np.vstack([pairs, pairs[:, ::-1]])).reshape(2, -1).mean(axis=0)
    return held_out.matches(data, pairs, scores, DEFAULT_FAR)


def share(hits: Mask) -> str:
    """Return a rate with its counts."""
    return f"{hits.mean():.2%} ({hits.sum():,} of {hits.size:,})" if hits.size else "no trials"


def first_of_each(data: LabelledFaces, rows: Mask) -> Mask:
    """Return each person's first row among these."""
    firsts = np.flatnonzero(rows)[np.unique(data.people[rows], return_index=True)[1]]
    return np.isin(np.arange(len(data)), firsts)


def gallery(
    held_out: HeldOut, data: LabelledFaces, probes: Mask, references: Mask, *, verify: bool = False
) -> str:
    """Score every probe on every reference. A refusal counts as an error and as a rejection."""
    pairs = np.stack(np.meshgrid(*map(np.flatnonzero, (probes, references)), indexing="ij"), -1)
    shape, pairs = pairs.shape[:2], pairs.reshape(-1, 2)
    scores, same = held_out.scores(data, pairs), data.same(pairs)
    best = np.arange(shape[0]) * shape[1] + scores.reshape(shape).argmax(axis=1)
    named = held_out.matches(data, pairs[best], scores[best], DEFAULT_FAR, shape[1])
    right, enrolled = same[best] & np.isfinite(scores[best]), same.reshape(shape).any(axis=1)
    parts = []
    if enrolled.any():
        parts += [f"{(~right)[enrolled].sum()} rank-1 errors in {enrolled.sum():,}"]
        parts += [
            f"named {share((named & right)[enrolled])}",
            f"{(named & ~right)[enrolled].sum()} wrongly",
        ]
    if not enrolled.all():
        parts += [f"strangers named {share(named[~enrolled])}"]
    if verify:
        parts += [f"true accepts {share(verified(held_out, data, pairs[same]))}"]
    return ", ".join(parts)


def protocols(held_out: HeldOut, data: LabelledFaces) -> Iterator[str]:
    """Identification with one reference a person."""
    where = data.where
    harsh = where(set="yaleb", subset=["2", "3", "4", "5"])
    frontal, muct = where(set="yaleb", condition=FRONTAL_LAMP), where(set="muct", camera="a")
    for title, rows, references in (
        ("Yale B frontal", harsh, frontal),
        ("ORL first", where(set="orl"), where(set="orl", condition="1")),
        ("Yale A normal", where(set="yalea"), where(set="yalea", condition="normal")),
        ("MUCT lights, camera a", muct, first_of_each(data, muct)),
    ):
        yield f"{title}: {gallery(held_out, data, rows & ~references, references, verify=True)}"
    accepted = verified(held_out, data, data.draw(harsh, frontal, _MOST_PAIRS))
    yield f"Yale B frontal: false accepts {share(accepted)}"
    rng = np.random.default_rng(1)
    moved = [
        misaligned(f, rng) if own and f.usable else f
        for f, own in zip(data.faces, harsh, strict=True)
    ]
    yield f"Yale B misaligned: {gallery(held_out, replace(data, faces=moved), harsh, frontal)}"


def groups(held_out: HeldOut, data: LabelledFaces) -> Iterator[str]:
    """False accepts among strangers of one group, with 95% intervals from resampling people."""
    chosen = {"Yale B, one harsh lamp": (data.where(set="yaleb", subset=["4", "5"]), "condition")}
    for name, labels, alike in (
        ("london", ("gender", "ethnicity"), "expression"),
        ("muct", ("gender", "glasses"), "camera"),
    ):
        for label in labels:
            for value in sorted(set(data.label(label)[data.where(set=name)]) - {""}):
                chosen[f"{name}, {label} {value}"] = data.where(set=name, **{label: value}), alike
    for expression in ("neutral", "smiling"):
        rows = data.where(set="london", gender="female", expression=expression)
        chosen[f"london, gender female, {expression}"] = rows, "expression"
    for title, ages in (
        ("under 25", range(25)),
        ("25 to 34", range(25, 35)),
        ("35 and over", range(35, 120)),
    ):
        chosen[f"london, age {title}"] = (
            data.where(set="london", age=list(map(str, ages))),
            "expression",
        )
    for title, (rows, alike) in chosen.items():
        if (people := len(set(data.people[rows]))) >= _SMALLEST_GROUP:
            pairs = data.draw(rows, rows, _MOST_PAIRS, alike=alike, seed=2)
            accepted = verified(held_out, data, pairs)
            low, high = rate_interval(np.tile(accepted, 2), data.people[pairs.T.ravel()])
            rate = f"{share(accepted)}, {low:.2%} to {high:.2%}"
            yield f"{title} ({people} people): false accepts {rate}"


def photo_edges(held_out: HeldOut, data: LabelledFaces, folder: Path) -> Iterator[str]:
    """LFW's faces that the photo's edge cuts, with those in half of the people's photos enrolled.

    Most are bystanders with no name, so each counts as the person whose photo it is in.
    """
    photos, detector = data.take(data.where(set="lfw")), get_detector()

    def cut_faces(key: str) -> list[Face]:
        found = find_faces(folder / FOLDERS["lfw"] / key, lambda: detector, turns=False)
        return [f for f in found if f.usable and f.inside is not None and not f.inside.all()]

    found = list(map_in_threads(cut_faces, photos.label("key").tolist()))
    faces = LabelledFaces(list(chain(*found)), photos.people.repeat(list(map(len, found))), {})
    enrolled = faces.people % 2 == 0
    own = zip(unseen_half_of_each(faces).tolist(), faces.faces, strict=True)
    let_in = enrolled & [not picture_problem(held_out.pipelines[half], face) for half, face in own]
    for title, rows in (("forced", enrolled), ("let in", let_in)):
        found_rate = gallery(held_out, faces, ~enrolled, rows)
        yield f"LFW at the photo's edge, {rows.sum()} {title}: {found_rate}"


def non_faces(held_out: HeldOut, data: LabelledFaces, folder: Path) -> Iterator[str]:
    """Whole photos and upside-down faces, given as crops and compared with themselves."""
    folds = [data.take(data.usable & (folds_of(data) == fold)) for fold in ALL]
    whole = [whole_photos(own, folder, 50) for own in folds]
    turned = [[face_from_crop(f.grey[::-1, ::-1]) for f in own.faces[::8]] for own in folds]
    for title, made in (("Whole photos", whole), ("Upside-down faces", turned)):
        # A fold's own number stands for its people.
        crops = LabelledFaces(list(chain(*made)), np.repeat(ALL, list(map(len, made))), {})
        selves = np.arange(len(crops)).repeat(2).reshape(-1, 2)
        yield f"{title} that match themselves: {share(verified(held_out, crops, selves))}"


def hard_cases(held_out: HeldOut, hard: LabelledFaces) -> Iterator[str]:
    """False accepts when both photos are damaged, and true accepts when only the probe is.

    For a cut photo the false accepts are also given with references that do not know their edge.
    """
    is_reference = hard.where(shot="a")
    forgetful = [
        replace(f, inside=None) if own else f
        for f, own in zip(hard.faces, is_reference, strict=True)
    ]
    for name in np.unique(hard.label("set")):
        clean = hard.where(set=name, case="clean", shot="a")
        for case in np.unique(hard.label("case")):
            a, b = (hard.where(set=name, case=case, shot=shot) for shot in "ab")
            false, true = hard.draw(b, a, _MOST_PAIRS), hard.draw(b, clean, same=True)
            line = f"{name} {case}: false accepts {share(verified(held_out, hard, false))}"
            if case.startswith("cut_"):
                accepted = verified(held_out, replace(hard, faces=forgetful), false)
                line += f", and {share(accepted)} with unknown edges"
            yield f"{line}; true accepts {verified(held_out, hard, true).sum() / b.sum():.0%}"
