"""Comparing images with each other, with no gallery."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight._support.threads import map_in_threads
from anylight.errors import InputError
from anylight.faces import Detector, Face
from anylight.images import ImageLike
from anylight.images.batches import checked_batch
from anylight.images.photo import describe_image
from anylight.matchers.network import NetworkLike
from anylight.matchers.protocol import Matcher
from anylight.recognition.blocks import score_blocks
from anylight.recognition.decision import decide, refusal, threshold_for
from anylight.recognition.gate import picture_problem
from anylight.recognition.pipeline import CalibrationLike, Normalizer, Pipeline
from anylight.recognition.results import Verification
from anylight.recognition.thresholds import DEFAULT_FAR


def verify(
    a: ImageLike | Face,
    b: ImageLike | Face,
    *,
    far: float = DEFAULT_FAR,
    method: str | Matcher | None = None,
    normalize: str | Normalizer | None = None,
    cropped: bool = False,
    box: Any = None,
    eyes: Any = None,
    bgr: bool = False,
    detector: str | Detector | None = None,
    calibration: CalibrationLike | None = None,
    network: NetworkLike | None = None,
) -> Verification:
    """Say whether the main faces of two images are one person.

    The score does not depend on which image comes first.

    Parameters
    ----------
    a, b
        Each is a path, a file's bytes, a Pillow image, an array or a `Face`.
    far
        The chance that two different people are called the same.
    method
        A method's name, or a matcher. Photos get ``"hybrid"`` by default, and crops ``"elastic"``.
    normalize
        A normaliser's name, or a function, to put in front of the matcher.
    cropped
        The images already are face crops.
    box, eyes
        A pair: the place of the face in ``a`` and in ``b``. Either may be None.
    bgr
        Arrays are in OpenCV's channel order.
    detector
        ``"yunet"`` or ``"cascade"``.
    calibration
        A `Calibration` or its file, in place of the shipped thresholds.
    network
        An ONNX file or a `Network`, in place of SFace.

    Examples
    --------
    >>> if verify("passport.jpg", "door.jpg"):
    ...     print("the same person")
    """
    pipeline = Pipeline(
        method,
        normalize,
        cropped=cropped,
        detector=detector,
        calibration=calibration,
        network=network,
        by_faces=True,
    )
    faces = faces_of_pair(pipeline, a, b, box=box, eyes=eyes, bgr=bgr)
    return verify_faces(pipeline.for_faces(faces), faces, names_of_pair(a, b), far)


def verify_faces(
    pipeline: Pipeline, faces: list[Face | None], names: list[str], far: float
) -> Verification:
    """Decide on two faces, which messages call by ``names``."""
    threshold, method = threshold_for(pipeline, far), pipeline.method
    for name, face in zip(names, faces, strict=True):
        if refused := refusal(face):
            return Verification(refused[0], message=f"{name}: {refused[1]}", method=method)
    score = pipeline.pair_score(*filter(None, faces))

    def poor_pictures() -> str:
        problems = (face and picture_problem(pipeline, face) for face in faces)
        named = zip(names, problems, strict=True)
        return " ".join(f"{name}: {problem}" for name, problem in named if problem)

    status, message = decide(pipeline, score, threshold, poor_pictures)
    return Verification(status, score, threshold, message, method)


def score_matrix(
    probes: Iterable[ImageLike | Face],
    references: Iterable[ImageLike | Face],
    *,
    method: str | Matcher | None = None,
    normalize: str | Normalizer | None = None,
    cropped: bool = False,
    bgr: bool = False,
    detector: str | Detector | None = None,
    network: NetworkLike | None = None,
    cache: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> NDArray[np.float64]:
    """Return ``verify``'s score of every pair: probes x references, ``-inf`` with no usable face.

    Parameters
    ----------
    probes, references
        Images, as `verify` takes them. If any is a crop, the default method is that for crops.
    method, normalize, cropped, bgr, detector, network
        As in `verify`.
    cache
        A folder in which blocks of scores are saved as they finish, so that a run can resume.
    scheduler
        The address of a Dask scheduler whose workers score the blocks.
    progress
        Show a progress bar on a terminal.
    """
    finder = Pipeline(
        method, normalize, cropped=cropped, detector=detector, network=network, by_faces=True
    )

    def faces(images: Iterable[ImageLike | Face]) -> list[Face | None]:
        batch = checked_batch(images, "verify")
        return list(map_in_threads(lambda image: finder.main_face(image, bgr=bgr), batch))

    rows = faces(probes)
    columns = rows if references is probes else faces(references)
    pipeline = finder.for_faces([*rows, *columns])
    score = partial(score_blocks, pipeline, cache=cache, scheduler=scheduler, progress=progress)
    if columns is not rows:
        return score(rows, columns, symmetric=True)
    # One matrix already holds both directions of every pair.
    matrix = score(rows, rows)
    matrix += matrix.T
    matrix /= 2
    return matrix


def faces_of_pair(
    pipeline: Pipeline,
    a: ImageLike | Face,
    b: ImageLike | Face,
    *,
    box: Any,
    eyes: Any,
    bgr: bool,
) -> list[Face | None]:
    """Return the main face of each image, given a pair of boxes or of eyes, or None."""
    places = zip((a, b), _one_each("box", box), _one_each("eyes", eyes), strict=True)
    return [pipeline.main_face(image, box=at, eyes=on, bgr=bgr) for image, at, on in places]


def names_of_pair(a: object, b: object) -> list[str]:
    """Return what messages call the two images."""
    return [describe_image(a, "the first image"), describe_image(b, "the second image")]


def _one_each(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = (None, None) if value is None else value
        if all(place is None or np.size(place) == 4 for place in (first, second)):
            return first, second
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} is {value!r}, and must be a pair: one for each image, or None.")
