"""Writing prepared faces into a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from sqlite3 import Connection
from typing import Any

from numpy.typing import NDArray

from anylight.errors import FaceError, GalleryError
from anylight.faces import alignment
from anylight.gallery.cache import GalleryCache
from anylight.gallery.lookalikes import LookalikeFinder
from anylight.gallery.pipeline import GalleryPipeline
from anylight.gallery.preparation import Prepared
from anylight.gallery.recorded import check_detector, with_detector
from anylight.gallery.storage import images
from anylight.gallery.storage.changes import Change, log_change
from anylight.gallery.storage.faces import write_faces
from anylight.gallery.storage.images import ImageRow
from anylight.gallery.storage.settings import StoredPipeline, is_new
from anylight.gallery.storage.templates import write_templates
from anylight.gallery.templates import of_one_shape, sample_template
from anylight.gallery.upgrade import catch_up, store_network
from anylight.text import for_terminal, shortened

# Faces in one transaction: more spreads the wait for the disk. With fewer, the threads prepare the
# next ones during each write, and the last write, which nothing overlaps, is short.
BATCH = 128
# A new gallery's network is written with this many, while the threads prepare the next ones.
_FIRST_FEW = 2
_FAILURES_SPELLED_OUT = 100


@dataclass(frozen=True, slots=True)
class Enrollment:
    """An image that is in the gallery.

    Attributes
    ----------
    id, name
        The image's id, and its person.
    new
        False if the person had this image already.
    matches
        For a new person's first image: someone enrolled earlier whom it matches, or None.
    note
        The same as a sentence.
    """

    id: int
    name: str
    new: bool
    matches: str | None = None

    @property
    def note(self) -> str | None:
        if self.matches is None:
            return None
        return (
            f"{self.name} matches {self.matches}, who was already enrolled. If they are one "
            "person, join them with anylight gallery rename --merge."
        )


class EnrollmentError(FaceError, GalleryError):
    """Some images of a batch were refused, and the others ``enrolled``.

    ``failures`` maps each refused image's position in the batch to the cause.
    """

    def __init__(self, failures: dict[int, str], enrolled: list[Enrollment]) -> None:
        super().__init__(failures, enrolled)
        self.failures = failures
        self.enrolled = enrolled

    def __str__(self) -> str:
        count = len(self.failures)
        lines = [f"{count} of {count + len(self.enrolled)} images were not enrolled:"]
        lines += list(self.failures.values())[:_FAILURES_SPELLED_OUT]
        if count > _FAILURES_SPELLED_OUT:
            lines.append(f"and {count - _FAILURES_SPELLED_OUT} more, in this error's .failures.")
        return shortened("\n  ".join(lines))


def enroll_all(
    cache: GalleryCache, outcomes: Iterable[Prepared | str]
) -> tuple[list[Enrollment], dict[int, str]]:
    """Commit the prepared faces in batches. Return them, and why each of the others is refused."""
    numbered, finder = enumerate(outcomes), None
    enrolled: list[Enrollment] = []
    failures: dict[int, str] = {}
    while batch := dict(islice(numbered, min(_FIRST_FEW, BATCH))):
        results: dict[int, Enrollment | str] = {}
        newcomers: dict[int, Prepared] = {}
        if finder is None and any(map(_brings_network, batch.values())):
            results, newcomers = _store(cache, batch)
        batch |= islice(numbered, BATCH - len(batch))
        finder = finder or LookalikeFinder(cache, BATCH if len(batch) == BATCH else None)
        stored, others = _store(cache, {i: item for i, item in batch.items() if i not in results})
        results |= stored
        matches = finder.matches(newcomers | others)
        for index, item in batch.items():
            result = item if isinstance(item, str) else results[index]
            if isinstance(result, str):
                failures[index] = result
            elif result.new and result.id in matches:
                enrolled.append(replace(result, matches=matches[result.id]))
            else:
                enrolled.append(result)
    return enrolled, failures


def _brings_network(item: Prepared | str) -> bool:
    """Tell whether storing this face creates a gallery that carries a network."""
    return isinstance(item, Prepared) and not item.pipeline.stored and bool(item.pipeline.network)


def _store(
    cache: GalleryCache, batch: dict[int, Prepared | str]
) -> tuple[dict[int, Enrollment | str], dict[int, Prepared]]:
    """Commit these faces together. Also return the first image of each new person, by its id."""
    ready = {index: item for index, item in batch.items() if isinstance(item, Prepared)}
    if not ready:
        return {}, {}
    with cache.database.writing(create=True) as connection:
        outcomes, added = _numbered(connection, list(ready.values()))
        results = dict(zip(ready, outcomes, strict=True))
        if not added:  # Then an old file keeps its format too.
            connection.execute("ROLLBACK")
            connection.execute("BEGIN")
            return results, {}
        known = images.enrolled_names(connection, {item.name for item in added.values()})
        _add(connection, cache, added)
    first = {item.name: number for number, item in reversed(added.items())}
    return results, {number: added[number] for name, number in first.items() if name not in known}


def _numbered(
    connection: Connection, batch: Sequence[Prepared]
) -> tuple[list[Enrollment | str], dict[int, Prepared]]:
    """Return what becomes of each face, and those that are new by their ids."""
    owners: dict[bytes, dict[str, int]] = {item.digest: {} for item in batch}
    for row in images.with_digests(connection, owners):
        owners[row.digest][row.name] = row.id
    last_id = images.last_id(connection)
    results: list[Enrollment | str] = []
    added: dict[int, Prepared] = {}
    for item in batch:
        ids = owners[item.digest]
        if item.name in ids:
            results.append(Enrollment(ids[item.name], item.name, False))
        elif ids and not item.force:
            results.append(
                f"{item.label}: this very photo is already enrolled as {for_terminal(min(ids))}. "
                "Use another, rename that person, or enrol it anyway with --force (force=True)."
            )
        else:
            ids[item.name] = last_id = last_id + 1
            added[last_id] = item
            results.append(Enrollment(last_id, item.name, True))
    return results, added


def _add(connection: Connection, cache: GalleryCache, added: dict[int, Prepared]) -> None:
    used = next(iter(added.values())).pipeline
    pipeline, sample = _record_pipeline(connection, cache, used)
    templates: Iterable[NDArray[Any]] = (item.template for item in added.values())
    if pipeline.template_key != used.template_key:  # Another program has just changed the method.
        pipeline.load_network()
        templates = pipeline.references(item.face for item in added.values())
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    images.insert(connection, (_row(number, item, now) for number, item in added.items()))
    write_faces(connection, ((number, item.encoded) for number, item in added.items()))
    # After all the crops, so that templates lie together and a first query skips the rest.
    checked = of_one_shape(templates, sample, pipeline.label)
    write_templates(connection, zip(added, checked, strict=True))
    log_change(connection, Change.ADDED)


def _record_pipeline(
    connection: Connection, cache: GalleryCache, used: GalleryPipeline
) -> tuple[GalleryPipeline, NDArray[Any] | None]:
    """Bring the gallery's record up to date. Return its pipeline, and one of its templates."""
    if is_new(connection):
        pipeline, sample = used, None
        used.to_stored().write(connection)
        store_network(connection, used)
        if used.network:
            cache.database.written_networks = {used.network.digest: used.network.data}
    else:
        pipeline = cache.follow(connection)
        sample = sample_template(connection, pipeline)
        catch_up(connection, pipeline)
    if detector := used.detector_in_use:
        stored = StoredPipeline.read(connection)
        check_detector(stored, detector, cache.database.label)
        if stored.detector is None:
            with_detector(stored, detector).write(connection)
    return pipeline, sample


def _row(number: int, item: Prepared, now: str) -> ImageRow:
    origin = int(item.face.from_photo), alignment.ALIGNMENT_REVISION
    return ImageRow(
        number, item.name, item.source, now, item.digest, *origin, item.encoded.checksum()
    )
