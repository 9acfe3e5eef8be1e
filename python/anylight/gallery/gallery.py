"""The gallery: opening it, enrolling people, and changing its pipeline."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from anylight.errors import FaceError
from anylight.faces import Detector, Face
from anylight.faces.hints import FaceLocation
from anylight.gallery.cache import GalleryCache
from anylight.gallery.enrollment import Enrollment, EnrollmentError, enroll_all
from anylight.gallery.identifying import IdentifyingRoster
from anylight.gallery.pipeline import GalleryPipeline, Options
from anylight.gallery.preparation import prepare, prepare_all
from anylight.gallery.recorded import check_detector, stored_pipeline
from anylight.gallery.roster import checked_name
from anylight.gallery.storage.settings import StoredPipeline
from anylight.gallery.upgrade import Upgrade, catch_up, rebuild
from anylight.images import ImageLike
from anylight.images.batches import checked_batch
from anylight.matchers.model import model_of
from anylight.matchers.network import NetworkLike
from anylight.matchers.protocol import Matcher
from anylight.recognition.pipeline import CalibrationLike, Normalizer, loaded


class Gallery(IdentifyingRoster):
    """People and their faces, in one file or in memory.

    The file appears at the first enrolment and records the pipeline. An option left out is then
    the recorded one, and asking for another is an error. A gallery may be shared between threads,
    forked and pickled, and every query sees what other processes have committed.

    Parameters
    ----------
    path
        The gallery's file, or None to keep it in memory.
    method
        A method's name, or a matcher. By default a new gallery gets ``"hybrid"`` if its first
        enrolment is a photo, and ``"elastic"`` if it is a crop.
    normalize
        A normaliser's name, or a function.
    cropped
        Whether images already are face crops, unless a call says otherwise.
    detector
        ``"yunet"`` or ``"cascade"``.
    calibration
        A ``Calibration``, or a file from ``anylight calibrate``.
    network
        An ONNX file or a `Network`, in place of SFace. The gallery keeps a copy.

    Examples
    --------
    >>> gallery = Gallery("staff.gallery")
    >>> gallery.enroll("Ada", "ada.jpg")
    >>> gallery.identify("door.jpg").name
    'Ada'
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        method: str | Matcher | None = None,
        normalize: str | Normalizer | None = None,
        cropped: bool | None = None,
        detector: str | Detector | None = None,
        calibration: CalibrationLike | None = None,
        network: NetworkLike | None = None,
    ) -> None:
        options = Options.of(method, normalize, cropped, detector, calibration, network)
        super().__init__(path)
        self._cache = GalleryCache(self.database, options)
        try:
            self._cache.pipeline()
        except BaseException:
            self.close()
            raise

    def enroll(
        self,
        name: str,
        image: ImageLike | Face,
        *,
        force: bool = False,
        **where: Unpack[FaceLocation],
    ) -> Enrollment:
        """Add an image of a person. It is on disk when the call returns.

        Parameters
        ----------
        name
            The person: any text that is not blank.
        image, **where
            As for `identify`. `FaceError` is raised unless it shows one usable face.
        force
            Enrol it even if it is a poor photo, or is already enrolled under another name.
        """
        pipeline, unnamed = self._cache.pipeline(loaded=True), f"the image of {checked_name(name)}"
        prepared = prepare(pipeline, name, image, where, force=force, unnamed=unnamed)
        enrolled, failures = enroll_all(self._cache, [prepared])
        if failures:
            raise FaceError(failures[0])
        return enrolled[0]

    def enroll_many(
        self,
        items: Iterable[Any],
        *,
        cropped: bool | None = None,
        bgr: bool = False,
        force: bool = False,
    ) -> list[Enrollment]:
        """Add many images, on all threads. The good ones are kept whatever becomes of the rest.

        Parameters
        ----------
        items
            ``(name, image)`` pairs, a mapping, or a data set's samples. One `EnrollmentError`
            lists those that are refused.
        cropped, bgr, force
            As for `enroll`.
        """
        pipeline = self._cache.pipeline(loaded=True)
        if cropped is None and getattr(items, "cropped", False):
            cropped = True
        pairs = items.items() if isinstance(items, Mapping) else checked_batch(items, "enroll")
        outcomes = prepare_all(pipeline, pairs, FaceLocation(cropped=cropped, bgr=bgr), force=force)
        enrolled, failures = enroll_all(self._cache, outcomes)
        if failures:
            raise EnrollmentError(failures, enrolled)
        return enrolled

    def set_calibration(self, calibration: CalibrationLike | None) -> None:
        """Store the thresholds that every program then uses. None goes back to the shipped ones."""
        fitted = loaded(calibration)
        with self.database.writing() as connection:
            stored = replace(StoredPipeline.read(connection), calibration=None)
            plain = stored_pipeline(stored, self._options, self.database)
            check_detector(stored, fitted.detector if fitted else None, self.database.label)
            pipeline = GalleryPipeline(replace(plain.options, calibration=fitted), stored)
            catch_up(connection, pipeline)
            pipeline.to_stored().write(connection)

    def rebuild(
        self,
        *,
        method: str | Matcher | None = None,
        normalize: str | Normalizer | None = None,
        network: NetworkLike | None = None,
        root: str | os.PathLike[str] | None = None,
        force: bool = False,
    ) -> Upgrade:
        """Make every template again from the stored faces, in one transaction.

        Parameters
        ----------
        method, normalize, network
            Each replaces the recorded one. ``normalize="none"`` drops the normaliser. A stored
            calibration that no longer holds is dropped.
        root, force
            As for `upgrade`.
        """
        asked = Options.of(method, normalize, network=network)
        return self._rebuild(asked, upgrade=False, root=root, force=force)

    def upgrade(
        self,
        method: str | Matcher | None = None,
        root: str | os.PathLike[str] | None = None,
        *,
        network: NetworkLike | None = None,
        force: bool = False,
    ) -> Upgrade:
        """Bring the file to today's format, scorer and alignment, and end any fallback.

        Faces that lack a colour crop which the method needs, or were aligned by an earlier
        release, are cut from their photos again. Unless every one of those is found and shows the
        stored face, nothing changes and `MissingPhotosError` lists them.

        Parameters
        ----------
        method, network
            Each replaces the recorded one.
        root
            The folder that the photos' recorded paths start from, or that they were moved to.
        force
            Go on without the photos that are missing.
        """
        asked = Options.of(method, network=network)
        return self._rebuild(asked, upgrade=True, root=root, force=force)

    def close(self) -> None:
        super().close()
        self._cache.reset(self._cache.options)

    @property
    def _options(self) -> Options:
        return replace(self._cache.options, calibration=None)

    def _rebuild(self, asked: Options, **how: Any) -> Upgrade:
        old = self._options
        is_own_code = not isinstance(old.method, str) and model_of(old.method) is None
        method = old.method if asked.method is None and is_own_code else asked.method
        normalize = asked.normalize or old.normalize
        done = rebuild(self.database, replace(asked, method=method, normalize=normalize), **how)
        detector = None if how["upgrade"] else old.detector
        normalize = None if normalize == "none" else normalize
        method = None if model_of(method) else method
        self._cache.reset(Options(method, normalize, old.cropped, detector))
        return done
