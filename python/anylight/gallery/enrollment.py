"""Writing faces and their templates into a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any

from numpy.typing import NDArray

from anylight.calibration import Calibration
from anylight.errors import FaceError, GalleryError, InputError
from anylight.faces import Face
from anylight.gallery import rows, schema
from anylight.gallery.database import Database
from anylight.gallery.record import (
    Options,
    Record,
    RecordedPipeline,
    check_detector,
    new_pipeline,
    recorded_matcher,
    recorded_normalizer,
)
from anylight.gallery.templates import sample_template
from anylight.threads import map_in_threads

_FAILURES_SPELLED_OUT = 100


@dataclass(frozen=True, slots=True)
class Enrollment:
    """An image that is in the gallery. ``new`` is False if the person had it already."""

    id: int
    name: str
    new: bool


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
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Prepared:
    """A face that is ready to be stored."""

    name: str
    source: str | None
    face: Face
    template: NDArray[Any]


def store(
    database: Database, pipeline: RecordedPipeline, batch: Sequence[Prepared]
) -> list[Enrollment]:
    """Commit these faces together, creating the gallery if need be."""
    if not batch:
        return []
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    enrolled, added = [], []
    with database.writing(create=True) as connection:
        _record_pipeline(connection, pipeline, database.label)
        sample = sample_template(connection, pipeline, database.label)
        for item in batch:
            pixels = item.face.crop.tobytes()
            key = (item.name, rows.digest_of(pixels))
            query = "SELECT id FROM images WHERE name = ? AND digest = ?"
            known = connection.execute(query, key).fetchone()
            if known is None:
                query = "INSERT INTO images (name, digest, source, enrolled) VALUES (?, ?, ?, ?)"
                image_id = connection.execute(query, (*key, item.source, now)).lastrowid or 0
                rows.write_crop(connection, image_id, pixels)
                added.append((image_id, item.template))
            enrolled.append(Enrollment(known[0] if known else image_id, item.name, not known))
        # After all the crops, so that templates lie together and a first query skips the rest.
        _write_templates(connection, added, sample, pipeline.label)
        if added:
            schema.log_change(connection, schema.Change.ADDED)
    return enrolled


def rebuild(database: Database, options: Options) -> bool:
    """Make every template again from its crop, with the recorded pipeline or the one asked for.

    Return whether a stored calibration had to be dropped.
    """
    label = database.label
    with database.writing() as connection:
        old = Record.read(connection)
        method = recorded_matcher(old, None, label) if options.method is None else options.method
        normalize = options.normalize or recorded_normalizer(old, None, label)
        pipeline = new_pipeline(Options(method, None if normalize == "none" else normalize))
        new = pipeline.record
        fitted = Calibration.from_json(old.calibration, label) if old.calibration else None
        still_holds = fitted is not None and fitted.fingerprint == pipeline.fingerprint
        replace(
            old,
            method=new.method,
            model=new.model,
            normalizer=new.normalizer,
            calibration=old.calibration if still_holds else None,
        ).write(connection)
        ids = [image for (image,) in connection.execute("SELECT id FROM images ORDER BY id")]
        faces = (Face(rows.read_crop(connection, image, label)) for image in ids)
        connection.execute("DELETE FROM templates")
        templates = zip(ids, map_in_threads(pipeline.reference, faces), strict=True)
        _write_templates(connection, templates, None, pipeline.label)
        schema.log_change(connection, schema.Change.REBUILT)
    return fitted is not None and not still_holds


def _record_pipeline(connection: Connection, pipeline: RecordedPipeline, label: str) -> None:
    """Record the pipeline in a new gallery, and the detector when it first frames a face."""
    stored = Record.read(connection) if schema.latest_mark(connection) else None
    record = stored or pipeline.record
    if not record.same_templates(pipeline.record):
        raise GalleryError(
            f"{label}: another program has just given it another method, model or normaliser than "
            f"{pipeline.label}. Enrol these images again."
        )
    if detector := pipeline.detector_in_use:
        check_detector(record, detector, label)
        record = replace(record, detector=detector.name, detector_model=detector.data)
    if record != stored:
        record.write(connection)


def _write_templates(
    connection: Connection,
    templates: Iterable[tuple[int, NDArray[Any]]],
    sample: NDArray[Any] | None,
    method: str,
) -> None:
    for image_id, template in templates:
        sample = template if sample is None else sample
        if (template.shape, template.dtype.name) != (sample.shape, sample.dtype.name):
            raise InputError(
                f"{method}: prepare_reference must always return one shape and type, and returned "
                f"{template.dtype} {template.shape} after {sample.dtype} {sample.shape}."
            )
        rows.write_template(connection, image_id, template)
