"""What a benchmark case is, and how one is timed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

Job = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """One job, done by anylight and by its peers."""

    name: str
    setup: Callable[[], tuple[Job, Mapping[str, Job]]]
    """Untimed. Returns our job, and each peer's by name."""
    target: float | None = None
    """The wanted ratio of the fastest peer's time to ours."""
    items: int = 1
    """How many things one call does. Times are given for one."""
