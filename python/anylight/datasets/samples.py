"""A labelled image, and a set of them."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

Eyes = tuple[tuple[float, float], tuple[float, float]]


def left_to_right(one: Sequence[float], other: Sequence[float]) -> Eyes:
    """Order two eyes as the viewer sees them, since databases disagree on whose left is meant."""
    left, right = sorted([(one[0], one[1]), (other[0], other[1])])
    return left, right


@dataclass(frozen=True)
class Jitter:
    """A deliberate misalignment of a crop, about its centre. Shifts are fractions of its width."""

    degrees: float
    scale: float
    shift_x: float
    shift_y: float


@dataclass(frozen=True, eq=False)
class Sample:
    """One image of one person."""

    image: Path | NDArray[Any] = field(repr=False)
    name: str
    key: str = ""
    """What reports and score files call the image: its path within the data set."""
    eyes: Eyes | None = None
    """(x, y) in pixels of the viewer's left eye, then of the right."""
    box: tuple[float, float, float, float] | None = None
    """The face's x, y, width and height in pixels."""
    condition: str = ""
    """How it was shot: ``A+035E-20`` in Yale B, ``happy`` in Yale A, the number in ORL."""
    subset: str = ""
    """The row of a report that it counts in: ``1`` to ``5`` in Yale B."""
    role: str = ""
    """In a list: ``gallery``, ``probe`` or ``train``."""
    group: str = ""
    """In a list: ``dev`` or ``eval``. Images are compared only within a group."""
    lamp: tuple[int, int] | None = None
    """The lamp's azimuth and elevation in degrees."""
    jitter: Jitter | None = None

    def __post_init__(self) -> None:
        if isinstance(self.image, str):
            object.__setattr__(self, "image", Path(self.image))
        if not self.key and isinstance(self.image, Path):
            object.__setattr__(self, "key", self.image.as_posix())
        object.__setattr__(self, "name", unicodedata.normalize("NFC", str(self.name)))


@dataclass(frozen=True)
class Dataset:
    """Samples in a fixed order. ``name`` is the loader's, and decides which protocols apply."""

    name: str
    samples: Sequence[Sample] = field(repr=False)
    cropped: bool = False
    """The images already are face crops."""

    def __post_init__(self) -> None:
        keyed = (
            sample if sample.key else replace(sample, key=f"{sample.name}/{index}")
            for index, sample in enumerate(self.samples)
        )
        object.__setattr__(self, "samples", tuple(keyed))

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    @property
    def people(self) -> list[str]:
        """The names, in order of first appearance."""
        return list(dict.fromkeys(sample.name for sample in self.samples))

    @property
    def needs_detector(self) -> bool:
        """Whether any image comes without the place of its face."""
        return not self.cropped and any(s.eyes is None and s.box is None for s in self.samples)

    def select(
        self,
        keep: Callable[[Sample], bool] | None = None,
        /,
        *,
        people: Collection[str] | None = None,
        subsets: Collection[str | int] | None = None,
        conditions: Collection[str | int] | None = None,
        roles: Collection[str] | None = None,
    ) -> Self:
        """Return the samples that meet every condition given, as a data set of the same kind."""
        asked = {"name": people, "subset": subsets, "condition": conditions, "role": roles}
        allowed = {
            attribute: {values} if isinstance(values, str) else set(map(str, values))
            for attribute, values in asked.items()
            if values is not None
        }
        samples = [
            sample
            for sample in self.samples
            if all(getattr(sample, attribute) in values for attribute, values in allowed.items())
            and (keep is None or keep(sample))
        ]
        return replace(self, samples=samples)
