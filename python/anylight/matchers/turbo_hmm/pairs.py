"""Pairs of one person's images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.turbo_hmm.features import Codes


@dataclass(frozen=True, eq=False)
class Pairs:
    """Coded images, and which of them to compare."""

    queries: Codes
    templates: Codes
    rows: NDArray[np.int32]
    """Pairs x (index of the query, index of the template)."""

    def __len__(self) -> int:
        return len(self.rows)


def draw_pairs(
    people: NDArray[np.intp], shots: NDArray[np.intp], most: int, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Return up to ``most`` ordered pairs of one person's images from different shots.

    Relit copies of one photograph are one shot: paired, they would teach that faces never move.
    Every image gets about as many partners, and the list of all pairs is never made.
    """
    order = np.argsort(people, kind="stable")
    everyone = np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
    usable = [own for own in everyone if np.ptp(shots[own])]
    each = -(-most // max(1, sum(map(len, usable))))
    found = [np.empty((0, 2), np.intp)]
    for own in usable:
        for image in own:
            others = own[shots[own] != shots[image]]
            partners = rng.choice(others, min(len(others), each), replace=False)
            found.append(np.column_stack([np.full_like(partners, image), partners]))
    return rng.permutation(np.concatenate(found))[:most].astype(np.int32)
