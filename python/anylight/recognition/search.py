"""Finding a probe's best references without scoring them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight._support.threads import start_threads
from anylight.matchers.protocol import Rows
from anylight.recognition.decision import is_match, threshold_for
from anylight.recognition.pipeline import Pipeline

# A search may end at a score that a stranger reaches this seldom, or at the rate asked if lower.
_SURE_RATE = 0.001
# A search among fewer references gains nothing from threads, which take time to start.
_MANY_TO_SEARCH = 256


@dataclass(frozen=True)
class References:
    """What a probe is compared with: one or more templates, and whose they are."""

    templates: NDArray[Any]
    people: NDArray[np.int32]
    """For each template, an index into ``names``."""
    names: Sequence[str]

    def ranked(self, best: dict[int, float]) -> list[tuple[int, float]]:
        """Sort people's scores, best first. Ties go by name, never by the order of enrolment."""
        return sorted(best.items(), key=lambda entry: (-entry[1], self.names[entry[0]]))


def search(
    pipeline: Pipeline,
    probe: Any,
    references: References,
    *,
    top: int,
    threshold: float,
    exhaustive: bool = False,
) -> dict[int, float]:
    """Return the best score of ``top`` or more people, each by the full matcher.

    The matcher offers likely references a few at a time. The search ends once there is a sure
    match and matches have become rare, so that a second name for the same face is found too. Who
    is named is settled by then, and ``top`` only lengthens the list.
    """
    best: dict[int, float] = {}
    if exhaustive or pipeline.scorer.search is None or threshold == inf:
        score_people(pipeline, probe, references, slice(None), best)
        return best
    sure = max(threshold, threshold_for(pipeline, _SURE_RATE, len(references.people)))
    if len(references.people) > _MANY_TO_SEARCH:
        start_threads()
    estimates, batches = pipeline.scorer.search(probe, references.templates)
    for rows in batches:
        matches = np.count_nonzero(
            is_match(score_people(pipeline, probe, references, rows, best), threshold)
        )
        if 2 * matches < len(rows) and is_match(max(best.values()), sure):
            break
    if len(best) < min(top, len(references.names)):
        others: dict[int, float] = {}
        rows = _likeliest_others(estimates, references.people, best, top - len(best))
        if len(rows):
            score_people(pipeline, probe, references, rows, others)
        leader = max(best.values(), default=inf)
        best |= {p: s for p, s in others.items() if s < leader or not is_match(s, threshold)}
    return best


def score_people(
    pipeline: Pipeline,
    probe: Any,
    references: References,
    rows: Rows | slice,
    best: dict[int, float],
) -> NDArray[np.float64]:
    """Return the scores of these rows, and raise each person's entry in ``best`` to theirs."""
    scores = pipeline.score(probe, references.templates[rows])
    for person, score in zip(references.people[rows].tolist(), scores.tolist(), strict=True):
        best[person] = max(score, best.get(person, -inf))
    return scores


def _likeliest_others(
    estimates: NDArray[Any], people: NDArray[np.int32], known: dict[int, float], count: int
) -> Rows:
    """Return the likeliest row of each of the ``count`` likeliest people who are not known."""
    rows = np.flatnonzero(~np.isin(people, list(known)))
    enough = 64 * count
    if len(rows) > enough:
        nearest = rows[np.argpartition(-estimates[rows], enough)[:enough]]
        rows = nearest if len(np.unique(people[nearest])) >= count else rows
    rows = rows[np.argsort(-estimates[rows], kind="stable")]
    first = np.unique(people[rows], return_index=True)[1]
    return rows[np.sort(first)[:count]]
