"""How many threads anylight uses, and batches on them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from anylight import _native
from anylight.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

# Items in flight for each thread: more evens out slow items, fewer holds less in memory.
_READ_AHEAD = 8


def get_num_threads() -> int:
    """Return the number of threads that kernels and batches use."""
    return _native.threads.num_threads()


def set_num_threads(count: int) -> None:
    """Set the number of threads that kernels and batches use. Scores do not depend on it."""
    if not isinstance(count, Integral) or not 1 <= count <= _native.MAX_THREADS:
        raise InputError(
            f"count is {count!r}, and must be a whole number from 1 to {_native.MAX_THREADS}."
        )
    _native.threads.set_num_threads(count)


def map_in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield ``function(item)`` in order, reading only a few items ahead.

    Kernels called by ``function`` stay on their own thread, so the cores are not oversubscribed.
    """
    count = get_num_threads()
    if count == 1 or _native.threads.thread_is_worker():
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(count, "anylight", _native.threads.set_thread_is_worker, (True,))
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _READ_AHEAD * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
