"""Any number of different faces, quickly: a few hundred rendered people, shifted and speckled."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from anylight.render import Lamp, render_face

RENDERED = 200


@cache
def _rendered(person: int) -> np.ndarray:
    return np.rint(240 * render_face(person)).astype(np.uint8)


def crowd(count: int, first: int = 0) -> Iterator[tuple[str, np.ndarray]]:
    """Yield names and 192x168 crops. No two are the same."""
    for index in range(first, first + count):
        round_, person = divmod(index, RENDERED)
        crop = np.roll(_rendered(person), (round_ % 7, round_ // 7 % 7), (0, 1))
        speckle = np.random.default_rng(index).integers(0, 8, len(crop), np.uint8)
        yield f"person {index}", crop + speckle[:, None] if round_ else crop


def probe(person: int = 0) -> np.ndarray:
    """Return someone in the crowd, lit from the side."""
    return np.rint(255 * render_face(person, Lamp(50, 10), seed=1)).astype(np.uint8)
