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
# How many are decoded at a time, and at most after the first few. In a small gallery the likeliest
# person is worth finding even when nobody matches, so more are decoded there.
_AT_ONCE, _MOST_DECODED = 5, 10
_SMALL_GALLERY, _MOST_DECODED_IF_SMALL = 48, 15


def shortlists(rough: NDArray[Any], close: Callable[[Rows, bool], NDArray[Any]]) -> Iterator[Rows]:
    """Yield the best few by the ``rough`` sketch, and then the next by the ``close`` one."""
    count = len(rough)
    rows = best_rows(rough, max(_FEWEST_CLOSE, count // _CLOSE_SHARE))
    yield rows[:_AT_ONCE]
    rows = rows[_AT_ONCE:]
    most = _MOST_DECODED_IF_SMALL if count <= _SMALL_GALLERY else _MOST_DECODED
    rows = rows[best_rows(close(rows, count <= _MOST_MIRRORED), most)]
    for first in range(0, len(rows), _AT_ONCE):
        yield rows[first : first + _AT_ONCE]


def best_rows(values: NDArray[Any], count: int) -> Rows:
    """Return where the ``count`` highest values are, highest first."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    rows = np.argpartition(-values, count)[:count]
    return rows[np.argsort(-values[rows], kind="stable")]
