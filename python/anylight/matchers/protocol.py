"""The one interface of built-in and users' matchers: three methods, and optional parts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from anylight._support.checks import checked_count
from anylight._support.threads import start_threads
from anylight.errors import InputError
from anylight.faces import Face

Rows = NDArray[np.intp]
Search = tuple[NDArray[Any], Iterator[Rows]]
"""A cheap estimate of each reference's score, and the rows worth scoring, a few at a time."""

# More than this many are worth scoring on several threads.
_MANY_REFERENCES = 16

_BATCH_SIZE = 32


@runtime_checkable
class Matcher(Protocol):
    """Scores a probe against references.

    A crop is a float32 array in 0..1, of ``faces.framing.CROP_SHAPE``, with its exposure already
    set and any normaliser already applied. The methods may be called from several threads at once.

    A matcher may also have any of these.

    ``prepare_references(faces)``, ``prepare_probes(faces)``
        Take a list of whole `Face` records and return one result for each. They are then used in
        place of the two methods that take a crop, which may be left out.
    ``template_of(probe)``
        Returns the template of a face from its probe, which saves preparing it twice.
    ``batch_size``, ``needs_color``
        The longest such list (32), and whether its faces need their colour crops (True).
    ``search(probe, references)``
        Returns a cheap estimate of every score, and an iterator of arrays of rows: the references
        that are worth scoring, likeliest first.
    ``sketch_vectors(templates)``
        Returns a row of int8 for each template. Their cosines estimate the scores, for grouping.
    ``explain(probe_face, reference_face)``
        Returns the maps of an `Explanation`, as a dict.
    ``diagnose(score)``
        Returns the cause of a low score, or None.
    ``without_log_transform()``
        Returns the matcher to use behind a normaliser.
    ``identity``
        Text that changes whenever the scores would, such as a hash of the weights.
    """

    def prepare_reference(self, crop: NDArray[np.float32], /) -> NDArray[Any]:
        """Return the crop's template: a numeric array whose shape and type never vary."""

    def prepare_probe(self, crop: NDArray[np.float32], /) -> Any:
        """Return whatever ``score`` needs of a probe."""

    def score(self, probe: Any, references: NDArray[Any], /) -> NDArray[Any]:
        """Return one score for each template, stacked on the first axis. Higher is more alike.

        A score depends on its two images alone, never on the other references.
        """


class Scorer:
    """A matcher with all of its optional parts filled in, and its results checked."""

    def __init__(self, matcher: Matcher, label: str) -> None:
        self.matcher, self.label = matcher, label
        self._references = optional_part(matcher, "prepare_references", "prepare_reference")
        self._probes = optional_part(matcher, "prepare_probes", "prepare_probe")
        self.template_of = optional_part(matcher, "template_of", *_STEPS[:4])
        self.search = optional_part(matcher, "search", "score")
        self.explain = optional_part(matcher, "explain", *_STEPS)
        self._diagnose = optional_part(matcher, "diagnose", "score")
        takes_faces = bool(self._references or self._probes)
        self.needs_color = takes_faces and bool(getattr(matcher, "needs_color", True))
        size = getattr(matcher, "batch_size", _BATCH_SIZE) if takes_faces else 1
        self.batch_size = checked_count(f"{label}: batch_size", size, 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.matcher, self.label)

    def references(self, faces: Sequence[Face]) -> list[NDArray[Any]]:
        """Return the template of each face of one batch."""
        made = self._prepared(self._references, "prepare_reference", faces)
        templates = [np.asarray(template) for template in made]
        if any(one.dtype.kind not in "biufc" or one.size == 0 for one in templates):
            raise InputError(f"{self.label}: prepare_reference must return a numeric array.")
        return templates

    def probes(self, faces: Sequence[Face]) -> list[Any]:
        """Return each face of one batch as a probe."""
        return self._prepared(self._probes, "prepare_probe", faces)

    def score(self, probe: Any, templates: NDArray[Any]) -> NDArray[np.float64]:
        """Return a probe's score on each template; never NaN."""
        if len(templates) > _MANY_REFERENCES:
            start_threads()
        scores = np.asarray(self.matcher.score(probe, templates), np.float64)
        if scores.shape != (len(templates),):
            raise InputError(
                f"{self.label}: score must return one number for each of the {len(templates)} "
                f"references, and returned the shape {scores.shape}."
            )
        return np.fmax(scores, -np.inf)

    def diagnose(self, score: float) -> str | None:
        """Return what the matcher can tell from a low score about its cause."""
        cause: str | None = self._diagnose(score) if self._diagnose else None
        return cause

    def _prepared(
        self, in_batch: Callable[..., Any] | None, name: str, faces: Sequence[Face]
    ) -> list[Any]:
        if in_batch is None:
            return [getattr(self.matcher, name)(face.grey) for face in faces]
        results = list(in_batch(list(faces)))
        if len(results) != len(faces):
            raise InputError(
                f"{self.label}: {name}s must return one result for each of the {len(faces)} "
                f"faces, and returned {len(results)}."
            )
        return results


_STEPS = ("prepare_reference", "prepare_references", "prepare_probe", "prepare_probes", "score")


def is_matcher(thing: object) -> bool:
    """Tell whether this is an instance with a way to do each of the three steps."""

    def has(*names: str) -> bool:
        return any(callable(getattr(thing, name, None)) for name in names)

    return not isinstance(thing, type) and has(*_STEPS[:2]) and has(*_STEPS[2:4]) and has("score")


def optional_part(matcher: object, name: str, *replaced: str) -> Callable[..., Any] | None:
    """Return an optional method, unless a subclass has overridden one that it stands in for."""
    part = getattr(matcher, name, None)
    if not callable(part):
        return None
    for owner in (matcher, *type(matcher).__mro__):
        defined = getattr(owner, "__dict__", ())
        if name in defined:
            break
        if any(other in defined for other in replaced):
            return None
    return part  # type: ignore[no-any-return]
