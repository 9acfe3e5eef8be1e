"""Which references are worth decoding, by the network's cosine and ``elastic``'s sketch."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.elastic.search import best_rows
from anylight.matchers.protocol import Rows

# Each of these trades time on hard probes and strangers against missing the right person: how many
# references reach the rough sketch, how many the close one, and how many are decoded at a time.
_MOST_ROUGH, _MOST_CLOSE, _AT_ONCE = 4096, 48, 5
# What a sketch's agreement counts beside a cosine: about the ratio of their spreads on strangers.
_ROUGH_WEIGHT, _CLOSE_WEIGHT = 3, 2


def shortlists(
    cosines: NDArray[np.float32], sketch: Callable[[Rows, bool], NDArray[np.float32]]
) -> Iterator[Rows]:
    """Yield the best few by both cheap scores, then by the cosine, then by the close sketch."""
    pool = np.arange(len(cosines))
    if len(pool) > _MOST_ROUGH:
        pool = np.sort(np.argpartition(-cosines, _MOST_ROUGH)[:_MOST_ROUGH])
    joint = cosines[pool] + _ROUGH_WEIGHT * sketch(pool, False)
    likely = pool[best_rows(joint, _AT_ONCE + _MOST_CLOSE)]
    yield likely[:_AT_ONCE]

    left = np.setdiff1d(pool, likely[:_AT_ONCE], assume_unique=True)
    if len(nearest := left[best_rows(cosines[left], _AT_ONCE)]):
        yield nearest
    if len(left := np.setdiff1d(likely[_AT_ONCE:], nearest, assume_unique=True)):
        yield left[best_rows(cosines[left] + _CLOSE_WEIGHT * sketch(left, True), _AT_ONCE)]
