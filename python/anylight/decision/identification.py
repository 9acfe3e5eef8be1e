"""Naming a face, or calling it unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.calibration import DEFAULT_FAR, check_far
from anylight.decision.results import NO_FACE, UNCALIBRATED, Box, Candidate, Identification
from anylight.errors import InputError
from anylight.faces import Face
from anylight.matchers.model import BuiltinMatcher
from anylight.pipeline import Pipeline
from anylight.threads import map_in_threads


@dataclass(frozen=True)
class References:
    """What a probe is compared with: one or more templates, and whose they are."""

    templates: NDArray[Any]
    people: NDArray[np.int32]
    """For each template, an index into ``names``."""
    names: Sequence[str]


def identify(
    pipeline: Pipeline,
    face: Face | None,
    references: References,
    *,
    top: int = 5,
    far: float = DEFAULT_FAR,
    exhaustive: bool = False,
) -> Identification:
    """Rank the people, and name the best one if a stranger would score so at rate ``far`` at most."""
    check_query(top, far)
    if face is None or not face.usable:
        return _refusal(face)
    best = _search(pipeline, face, references, top, exhaustive)
    return _decide(pipeline, best, references, top, far, face.box)


def identify_visit(
    pipeline: Pipeline,
    faces: Sequence[Face | None],
    references: References,
    *,
    top: int = 5,
    far: float = DEFAULT_FAR,
    exhaustive: bool = False,
) -> Identification:
    """Decide once over the frames of one person's visit, on each candidate's mean score.

    A mean gives a stranger no more tries than a single frame does, however many frames there are
    and however alike. Frames without a usable face are left out.
    """
    check_query(top, far)
    usable = [face for face in faces if face is not None and face.usable]
    if not usable:
        return _refusal(next((face for face in faces if face is not None), None))

    def search(face: Face) -> dict[int, float]:
        return _search(pipeline, face, references, top, exhaustive)

    searches = list(map_in_threads(search, usable))
    contenders = {person for best in searches for person in list(best)[:top]}

    def complete(frame: int) -> list[float]:
        best = searches[frame]
        if unscored := list(contenders - best.keys()):
            rows = np.flatnonzero(np.isin(references.people, unscored))
            best |= _best_of_each(pipeline, pipeline.probe(usable[frame]), references, rows)
        return [best[person] for person in contenders]

    means = np.mean(list(map_in_threads(complete, range(len(usable)))), axis=0).tolist()
    ranked = sorted(zip(contenders, means, strict=True), key=lambda pair: (-pair[1], pair[0]))
    return _decide(pipeline, dict(ranked), references, top, far, usable[-1].box)


def check_query(top: int, far: float) -> None:
    """Refuse a ``top`` or ``far`` that no query could use."""
    check_far(far)
    if not isinstance(top, Integral) or top < 1:
        raise InputError(f"top is {top!r}, and must be a whole number from 1 up.")


def _refusal(face: Face | None) -> Identification:
    if face is None:
        return Identification("no_face", message=NO_FACE)
    return Identification("unusable", box=face.box, message=face.problem)


def _search(
    pipeline: Pipeline, face: Face, references: References, top: int, exhaustive: bool
) -> dict[int, float]:
    probe, rows = pipeline.probe(face), None
    if isinstance(pipeline.matcher, BuiltinMatcher) and not exhaustive:
        rows = pipeline.matcher.shortlist(probe, references.templates, references.people, top)
    return _best_of_each(pipeline, probe, references, rows)


def _best_of_each(
    pipeline: Pipeline, probe: Any, references: References, rows: NDArray[np.intp] | None
) -> dict[int, float]:
    """Return each person's best score on these rows, best person first."""
    chosen = slice(None) if rows is None else rows
    scores = pipeline.score(probe, references.templates[chosen])
    order = np.argsort(-scores, kind="stable")
    best: dict[int, float] = {}
    for person, score in zip(
        references.people[chosen][order].tolist(), scores[order].tolist(), strict=True
    ):
        best.setdefault(person, score)
    return best


def _decide(
    pipeline: Pipeline,
    best: dict[int, float],
    references: References,
    top: int,
    far: float,
    box: Box | None,
) -> Identification:
    ranked = list(best.items())[:top]
    candidates = tuple(Candidate(references.names[person], score) for person, score in ranked)
    first = candidates[0]
    if pipeline.calibration is None:
        message = UNCALIBRATED.format(pipeline.label)
        return Identification(
            "uncalibrated", None, candidates, first.score, box=box, message=message
        )
    threshold = pipeline.calibration.identify_threshold(far, len(references.people))
    if first.score >= threshold:
        return Identification("match", first.name, candidates, first.score, threshold, box)
    return Identification("unknown", None, candidates, first.score, threshold, box)
