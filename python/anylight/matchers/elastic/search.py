"""Which references are worth decoding, by the signs of their jets."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.matchers.protocol import Rows

# Each of these trades time on hard probes and strangers against missing the right person.
# How many references reach the close sketch: at least so many, and one in so many.
_FEWEST_CLOSE, _CLOSE_SHARE = 64, 10
# Up to this many references, the close sketch also tries their mirror images.
_MOST_MIRRORED = 256
# How many are decoded at a time, and at most.
_AT_ONCE, _MOST_DECODED = 5, 15
# Where the close sketch can take every reference, the rough one is trusted only with this lead.
_CLEAR_LEAD = 0.02
# Past the close sketch's best few, a reference must be this near the best, or agree as well as
# nearly every match does.
_NEAR_BEST, _LIKE_A_MATCH = 0.01, 0.24


def shortlists(rough: NDArray[Any], close: Callable[[Rows, bool], NDArray[Any]]) -> Iterator[Rows]:
    """Yield the best few by the ``rough`` sketch, and then the next by the ``close`` one."""
    count, most = len(rough), _MOST_DECODED
    rows = best_rows(rough, max(_FEWEST_CLOSE, count // _CLOSE_SHARE))
    if not _AT_ONCE < count <= _FEWEST_CLOSE or rough[rows[0]] - rough[rows[1]] >= _CLEAR_LEAD:
        yield rows[:_AT_ONCE]
        rows, most = rows[_AT_ONCE:], most - _AT_ONCE
    if not len(rows):
        return
    agreements = close(rows, count <= _MOST_MIRRORED)
    promising = np.count_nonzero(agreements >= min(agreements.max() - _NEAR_BEST, _LIKE_A_MATCH))
    rows = rows[best_rows(agreements, min(max(int(promising), _AT_ONCE), most))]
    for first in range(0, len(rows), _AT_ONCE):
        yield rows[first : first + _AT_ONCE]


def best_rows(values: NDArray[Any], count: int) -> Rows:
    """Return where the ``count`` highest values are, highest first."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    rows = np.argpartition(-values, count)[:count]
    return rows[np.argsort(-values[rows], kind="stable")]
