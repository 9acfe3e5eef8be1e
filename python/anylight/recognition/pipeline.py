"""The whole way from an image to a score: detector, normaliser, matcher and calibration."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from anylight._support.threads import map_in_threads
from anylight.errors import InputError, ModelError
from anylight.faces import Detector, Face, find_faces, get_detector
from anylight.images import ImageLike
from anylight.matchers.model import model_of
from anylight.matchers.network import NetworkLike
from anylight.matchers.protocol import Matcher, Scorer, optional_part
from anylight.matchers.provenance import check_normalizer
from anylight.recognition.identity import Normalizer as Normalizer
from anylight.recognition.identity import (
    check_patterns,
    fingerprint_of,
    matcher_identity,
    normalizer_name,
)
from anylight.recognition.methods import (
    FOR_CROPS,
    FOR_PHOTOS,
    implied_method,
    matcher_with,
    network_is_available,
)
from anylight.recognition.migration import adopted, as_calibrated
from anylight.recognition.thresholds import Calibration, Tail, shipped_calibration

CalibrationLike = Calibration | str | os.PathLike[str]
R = TypeVar("R")


class Pipeline:
    """One configuration of every stage. It can be pickled, and shared between threads.

    With no ``method``, photos get ``hybrid`` and crops ``elastic``, unless another option implies a
    method. ``cropped`` says which the images are; with ``by_faces``, `for_faces` decides later.

    Attributes
    ----------
    method
        The matcher's name: a built-in method's, or ``module:name``.
    matcher, given_matcher
        The matcher in use, and the same before a normaliser replaced its logarithm.
    label
        The method and the normaliser in words.
    fingerprint
        A hash of all that can change a score: the matcher's model and revision, the normaliser and
        the alignment. A user's own code counts by its name, and by its ``identity`` if it has one.
    calibration
        The one given, or else the one shipped for this fingerprint, or else None.
    is_fallback
        Whether ``elastic`` stands in for ``hybrid`` because the network could not be had.
    """

    def __init__(
        self,
        method: str | Matcher | None = None,
        normalize: str | Normalizer | None = None,
        *,
        cropped: bool = False,
        detector: str | Detector | None = None,
        calibration: CalibrationLike | None = None,
        network: NetworkLike | None = None,
        by_faces: bool = False,
    ) -> None:
        self.cropped = cropped
        self._detector = detector
        self.normalizer: Normalizer | None = None
        self.normalizer_name = normalizer_name(normalize)
        given = loaded(calibration)
        if method is None:
            method = implied_method(self.normalizer_name, given, network)
        self.awaits_faces = method is None and by_faces
        for_photos = method is None and not (cropped or by_faces)
        self.is_fallback = for_photos and not network_is_available()
        if method is None:
            method = FOR_PHOTOS if for_photos and not self.is_fallback else FOR_CROPS
        if given and isinstance(method, str):
            method = as_calibrated(method, given, self.normalizer_name)
        self.matcher = self.given_matcher = matcher_with(method, network)
        if normalize is not None:
            from anylight.normalize import resolve

            self.normalizer = resolve(normalize)
            if without_log := optional_part(self.matcher, "without_log_transform"):
                self.matcher = without_log()
        if model := model_of(self.matcher):
            check_normalizer(model, self.normalizer_name)

        self.method, self.identity = matcher_identity(self.matcher)
        self.label = " + ".join(filter(None, (self.method, self.normalizer_name)))
        self.fingerprint = fingerprint_of(self.identity, self.normalizer_name)
        self.scorer = Scorer(self.matcher, self.label)
        self.calibration = self._own(given) if given else shipped_calibration(self.fingerprint)

    def for_faces(self, faces: Iterable[Face | None]) -> "Pipeline":
        """Return the pipeline for these faces: this one, unless they decide its method."""
        if not self.awaits_faces:
            return self
        from_photos = [face.from_photo for face in faces if face is not None]
        are_photos = all(from_photos) if from_photos else not self.cropped
        return Pipeline(detector=self._detector) if are_photos else self

    @property
    def detector(self) -> Detector:
        """The detector, made when first needed so that crops need no OpenCV."""
        fitted_on = self.calibration.detector if self.calibration else None
        if self._detector is None or isinstance(self._detector, str):
            self._detector = get_detector(self._detector or fitted_on)
        if fitted_on not in (None, self._detector.name):
            raise ModelError(
                f"the calibration was fitted with the detector {fitted_on}, and does not hold for "
                f"{self._detector.name}. Calibrate again with that detector."
            )
        return self._detector

    def faces(
        self,
        image: ImageLike | Face,
        *,
        cropped: bool | None = None,
        box: Any = None,
        eyes: Any = None,
        landmarks: Any = None,
        bgr: bool = False,
        thorough: bool = False,
        main_only: bool = False,
        turns: bool = True,
        color: bool = False,
    ) -> list[Face]:
        """Return the faces in an image, the main one first. The options are `find_faces`'s.

        Colour crops are cut if the matcher needs them, or with ``color``.
        """
        if isinstance(image, Face):
            if image.usable:
                image.check()
            return [image]
        return find_faces(
            image,
            lambda: self.detector,
            cropped=self.cropped and box is None and eyes is None if cropped is None else cropped,
            box=box,
            eyes=eyes,
            color=color or self.scorer.needs_color or self.awaits_faces,
            landmarks=landmarks,
            bgr=bgr,
            thorough=thorough,
            main_only=main_only,
            turns=turns,
        )

    def main_face(self, image: ImageLike | Face, **where: Any) -> Face | None:
        """Return the first of ``faces``, or None."""
        return next(iter(self.faces(image, main_only=True, **where)), None)

    def reference(self, face: Face) -> NDArray[Any]:
        """Return the face's template."""
        return self.scorer.references([self.normalized(face)])[0]

    def references(self, faces: Iterable[Face]) -> Iterator[NDArray[Any]]:
        """Yield each face's template, made in batches on all threads."""
        return self._in_batches(self.scorer.references, faces)

    def probe(self, face: Face) -> Any:
        """Return the face as the matcher's probe."""
        return self.scorer.probes([self.normalized(face)])[0]

    def normalized(self, face: Face) -> Face:
        """Return the face as the matcher receives it."""
        if self.normalizer is None:
            return face
        from anylight.normalize import in_color

        try:
            return replace(face, normalized=in_color(face.grey, self.normalizer))
        except InputError as error:
            raise InputError(
                f"{self.label}: a normaliser must return an image of its input's shape, in 0..1, "
                f"but {error}"
            ) from error

    def score(self, probe: Any, templates: NDArray[Any]) -> NDArray[np.float64]:
        """Return a probe's score on each template; never NaN."""
        return self.scorer.score(probe, templates)

    def stacked(self, faces: Iterable[Face]) -> NDArray[Any]:
        """Return the templates of one or more faces, stacked."""
        templates = list(self.references(faces))
        if len({template.shape for template in templates}) > 1:
            raise InputError(f"{self.label}: prepare_reference must always return one shape.")
        return np.stack(templates)

    def score_rows(
        self, probes: Iterable[Face], templates: NDArray[Any]
    ) -> Iterator[NDArray[np.float64]]:
        """Yield each probe's scores on the templates. Each is prepared once, and not kept."""
        return self._in_batches(
            lambda batch: [self.score(probe, templates) for probe in self.scorer.probes(batch)],
            probes,
        )

    def scores(
        self,
        probes: Sequence[Face | None],
        references: Sequence[Face | None],
        *,
        symmetric: bool = False,
    ) -> NDArray[np.float64]:
        """Return probes x references scores, ``-inf`` where a face is missing or unusable.

        With ``symmetric`` a score is the mean of both directions, as in ``verify``.
        """
        matrix = np.full((len(probes), len(references)), -np.inf)
        rows, columns = _usable(probes), _usable(references)
        if not rows or not columns:
            return matrix
        scored = self.score_rows(rows.values(), self.stacked(columns.values()))
        at = np.array(list(columns))
        for row, values in zip(rows, scored, strict=True):
            matrix[row, at] = values
        if symmetric:
            matrix += self.scores(references, probes).T
            matrix /= 2
        return matrix

    def pair_score(self, first: Face, second: Face) -> float:
        """Return the symmetric score of two usable faces, each prepared once if that can be."""
        if self.scorer.template_of is None:
            return float(self.scores([first], [second], symmetric=True).item())
        probes = [self.probe(first), self.probe(second)]
        templates = [np.asarray(self.scorer.template_of(probe))[None] for probe in probes[::-1]]
        return float(np.mean(list(map(self.score, probes, templates))))

    def calibrated(
        self, one_way: Tail, symmetric: Tail, people: int, detector: str | None = None
    ) -> Calibration:
        """Return these thresholds as a calibration of this pipeline."""
        return Calibration(
            self.fingerprint, one_way, symmetric, people, detector, self.method, self.check_scores()
        )

    def check_scores(self) -> tuple[float, ...]:
        """Return the scores of a few fixed patterns if a user's code takes part, or else ()."""
        if ":" not in self.label:
            return ()
        patterns = check_patterns()
        try:
            scores = self.scores(patterns[:1], patterns)
        except Exception:  # a user's matcher may refuse what is not a face
            return ()
        return tuple(scores.ravel().tolist()) if np.isfinite(scores).all() else ()

    def _own(self, given: Calibration) -> Calibration:
        own = adopted(given, self.matcher, self.normalizer)
        if own is None:
            raise ModelError(
                "the calibration was fitted on another method, model or normaliser than "
                f"{self.label}. Run anylight calibrate with these."
            )
        if own.check_scores and not own.agrees_with(self.check_scores()):
            raise ModelError(
                f"the calibration was fitted on a {self.label} that scored differently: its code, "
                "settings or weights have changed. Run anylight calibrate again."
            )
        return own

    def _in_batches(
        self, work: Callable[[list[Face]], list[R]], faces: Iterable[Face]
    ) -> Iterator[R]:
        size, remaining = self.scorer.batch_size, iter(faces)
        batches: Iterable[list[Face]] = iter(lambda: list(islice(remaining, size)), [])
        if hasattr(faces, "__len__"):
            batches = list(batches)  # so that a single batch stays on this thread
        done = map_in_threads(lambda batch: work(list(map(self.normalized, batch))), batches)
        return chain.from_iterable(done)


def loaded(calibration: CalibrationLike | None) -> Calibration | None:
    """Return the calibration that a ``calibration=`` argument stands for."""
    if calibration is None or isinstance(calibration, Calibration):
        return calibration
    return Calibration.load(calibration)


def _usable(faces: Sequence[Face | None]) -> dict[int, Face]:
    return {i: face for i, face in enumerate(faces) if face is not None and face.usable}
