"""What a file in bench/cases needs: the description of a case, its data and its peers."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Job = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """One job, done by anylight and by its peers."""

    name: str
    setup: Callable[[], tuple[Job, Mapping[str, Job]]]
    """Untimed. Returns our job, and each peer's by name. The runner sets everyone's threads."""
    target: float | None = None
    """The wanted ratio of the fastest peer's time to ours, on one thread at the best level."""
    items: int = 1
    """How many things one call does. Times are given for one."""
    limit: float | None = None
    """The most seconds that one item should take, under the same conditions as ``target``."""
    slow: bool = False
    """Whether it takes more than a few seconds, set-up included. ``--quick`` leaves it out."""


class Skip(Exception):
    """Raised by a set-up that lacks something. The message says what."""


def real_data(name: str) -> Path:
    """Return a folder or file of the face databases, or skip the case."""
    default = Path(__file__).parents[2] / "shared" / "data"
    path = Path(os.environ.get("ANYLIGHT_DATA") or default) / name
    if not path.exists():
        raise Skip(f"needs {name} in the folder that ANYLIGHT_DATA names")
    return path


def installed(makers: Mapping[str, Callable[[], Job]]) -> dict[str, Job]:
    """Make each peer's job, and leave out, with a note, those whose import fails."""
    jobs = {}
    for name, make in makers.items():
        try:
            jobs[name] = make()
        except ImportError as error:
            print(f"note: no peer {name!r}: {error}", file=sys.stderr)
    return jobs


def python(*arguments: str | Path) -> Job:
    """Return a job that runs a new interpreter, as in ``python("-m", "anylight", "info")``."""
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
