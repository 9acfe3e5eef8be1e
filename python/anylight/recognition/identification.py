"""Naming a face, or calling it unknown."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from anylight._support.checks import checked_count
from anylight._support.threads import map_in_threads
from anylight.errors import InputError, ModelError
from anylight.faces import Face
from anylight.images import ImageLike
from anylight.images.batches import checked_batch
from anylight.recognition.decision import decide, is_match, refusal, threshold_for
from anylight.recognition.gate import picture_problem
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.results import Candidate, Identification
from anylight.recognition.search import References as References
from anylight.recognition.search import score_people, search
from anylight.recognition.thresholds import DEFAULT_FAR, check_far

# The people of each frame of a visit who are then scored on all of its frames.
_CONTENDERS = 5


def identify(
    pipeline: Pipeline,
    face: Face | None,
    references: References,
    *,
    top: int = 5,
    far: float = DEFAULT_FAR,
    exhaustive: bool = False,
) -> Identification:
    """Rank the people, and name the best if a stranger scores so at rate ``far`` at most."""
    check_query(top, far)
    if face is None or not face.usable:
        return _refused(pipeline, face)
    threshold = threshold_for(pipeline, far, len(references.people))
    probe = pipeline.probe(face)
    best = search(pipeline, probe, references, top=top, threshold=threshold, exhaustive=exhaustive)
    poor_picture = partial(picture_problem, pipeline, face, probe)
    return identification(pipeline, face, best, references, top, threshold, poor_picture)


def identify_each(
    pipeline: Pipeline,
    images: Iterable[ImageLike | Face],
    identify_face: Callable[[Face | None], Identification],
    *,
    every_face: bool = False,
    **where: Any,
) -> Iterator[list[Identification]]:
    """Yield the results of each image in order, worked out on all threads.

    An image gives one result for its main face, or one for each with ``every_face``. One with no
    face gives the status "no_face", and one that cannot be read the status "error".
    """

    def results(image: ImageLike | Face) -> list[Identification]:
        try:
            faces = pipeline.faces(image, thorough=every_face, main_only=not every_face, **where)
        except ModelError:
            raise
        except InputError as error:
            return [Identification("error", message=str(error), method=pipeline.method)]
        chosen: Sequence[Face | None] = faces if every_face else faces[:1]
        return [identify_face(face) for face in chosen or [None]]

    return map_in_threads(results, checked_batch(images, "identify"))


def identify_visit(
    pipeline: Pipeline,
    faces: Sequence[Face | None],
    references: References,
    *,
    top: int = 5,
    far: float = DEFAULT_FAR,
    exhaustive: bool = False,
) -> Identification:
    """Decide once over the frames of one person's visit: most of them must match one person.

    A candidate's score is the one that more than half of the frames reach. That happens at most
    twice as often as one frame reaches it, however many frames there are and however alike, so
    the threshold is that of half the rate. Frames without a usable face are left out.
    """
    check_query(top, far)
    usable = [face for face in faces if face is not None and face.usable]
    if not usable:
        return _refused(pipeline, next((face for face in faces if face is not None), None))

    needed = len(usable) // 2 + 1
    threshold = threshold_for(pipeline, far * needed / len(usable), len(references.people))
    listed = max(top, _CONTENDERS)

    def search_frame(face: Face) -> dict[int, float]:
        probe = pipeline.probe(face)
        return search(
            pipeline, probe, references, top=listed, threshold=threshold, exhaustive=exhaustive
        )

    searches = list(map_in_threads(search_frame, usable))
    contenders = list({p for best in searches for p, _ in references.ranked(best)[:listed]})

    def complete(frame: int) -> list[float]:
        best = searches[frame]
        if unscored := [person for person in contenders if person not in best]:
            rows = np.flatnonzero(np.isin(references.people, unscored))
            score_people(pipeline, pipeline.probe(usable[frame]), references, rows, best)
        return [best[person] for person in contenders]

    reached = np.sort(list(map_in_threads(complete, range(len(usable)))), axis=0)[-needed].tolist()
    best = dict(zip(contenders, reached, strict=True))

    def poor_frames() -> str | None:
        poor = list(filter(None, map_in_threads(partial(picture_problem, pipeline), usable)))
        if len(usable) - len(poor) >= needed:
            return None
        return f"in {len(poor)} of {len(usable)} frames the picture is poor. In one, {poor[-1]}"

    return identification(pipeline, usable[-1], best, references, top, threshold, poor_frames)


def check_query(top: int, far: float) -> None:
    """Refuse a ``top`` or ``far`` that no query could use."""
    check_far(far)
    checked_count("top", top, 1)


def identification(
    pipeline: Pipeline,
    face: Face,
    best: dict[int, float],
    references: References,
    top: int,
    threshold: float,
    poor_picture: Callable[[], str | None] = lambda: None,
) -> Identification:
    """Return the answer for a face, given the best score of each of some people."""
    ranked = [Candidate(references.names[person], s) for person, s in references.ranked(best)]
    first = ranked[0]
    status, message = decide(pipeline, first.score, threshold, poor_picture)
    others = tuple(other.name for other in ranked[1:] if is_match(other.score, threshold))
    if others:
        message = f"the face also matches {others[0]}, who may be the same person."
    return Identification(
        status,
        first.name if status == "match" else None,
        tuple(ranked[:top]),
        first.score,
        threshold,
        face.box,
        message,
        pipeline.method,
        others,
    )


def _refused(pipeline: Pipeline, face: Face | None) -> Identification:
    status, message = refusal(face) or ("error", None)
    box = face.box if face else None
    return Identification(status, box=box, message=message, method=pipeline.method)
