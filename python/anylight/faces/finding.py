"""From an image to its faces: detection, then alignment."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anylight.errors import FaceError, InputError, MissingExtraError
from anylight.faces.alignment.cutting import face_in_box, photo_shape
from anylight.faces.alignment.refining import refined
from anylight.faces.choosing import only_face
from anylight.faces.detectors.base import Detector
from anylight.faces.detectors.detections import Detection
from anylight.faces.detectors.sources import get_detector
from anylight.faces.face import Face
from anylight.faces.framing import CROP_SHAPE
from anylight.faces.hints import checked_box, checked_eyes, checked_landmarks
from anylight.faces.placement import FIVE_POINTS, Box, Placement, as_coordinates, as_points
from anylight.faces.searching import align_sightings, face_at, search_image
from anylight.images.arrays import GreyImage, ImageLike
from anylight.images.photo import Photo, describe_image, open_photo


def find_faces(
    image: ImageLike,
    detector: Callable[[], Detector] | None = None,
    *,
    cropped: bool = False,
    box: ArrayLike | None = None,
    eyes: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    bgr: bool = False,
    thorough: bool = False,
    main_only: bool = False,
    turns: bool = True,
    color: bool = True,
) -> list[Face]:
    """Return the faces in an image, the main one first.

    The order goes by size, by the detector's confidence and by how much of a face is in the image.

    Parameters
    ----------
    image
        A path, a file's bytes, a Pillow image or an array.
    detector
        Supplies the detector, and is called only if one is needed. The default is `get_detector`.
    cropped
        The image, or its ``box``, already is a face crop.
    box
        ``(x, y, width, height)`` around the one face that is meant, which is then aligned.
    eyes
        ``((x, y), (x, y))`` of both eyes, in either order, with the first pixel's centre at 0.
        They replace detection.
    landmarks
        Your own N x 2 points on the one face that is meant, which its record then carries.
    bgr
        An array is in OpenCV's channel order.
    thorough
        In a photo of many megapixels, look for small faces even if all those found are large.
    main_only
        Return only the first face. It is the same record, and is found sooner.
    turns
        If there is no upright face, look again: at the photo as it is, without its shadows lifted,
        and turned a quarter either way. For the frames of a video that is wasted time.
    color
        Cut the colour crop too. Only face networks and galleries need it.
    """
    if box is not None and eyes is not None:
        raise InputError("both box and eyes are given. Give one of them.")
    supply = detector or get_detector
    if box is None and eyes is None and not cropped:
        only_main = main_only and landmarks is None
        faces, shape = search_image(
            image, supply, bgr=bgr, thorough=thorough, main_only=only_main, turns=turns, color=color
        )
        if landmarks is not None:
            return _with_landmarks(faces, checked_landmarks(landmarks, shape))
        return faces[:1] if main_only else faces

    is_crop = cropped and eyes is None
    with open_photo(image, bgr=bgr, color=color and not is_crop) as photo:
        shape = photo_shape(photo)
        given = None if box is None else checked_box(box, shape)
        points = None if landmarks is None else checked_landmarks(landmarks, shape)
        if is_crop:
            return [_face_of_crop(photo, given, points)]
        if given is not None:
            aligned = _aligned_in_box(photo, given, supply, turns)
        else:
            assert eyes is not None
            placement = Placement.fit(FIVE_POINTS[:2], checked_eyes(eyes, shape) / photo.scale)
            aligned = Detection(placement, 1)
        faces = [face_at(photo, aligned, color=color)]
    return faces if points is None else _with_landmarks(faces, points)


def align(
    image: ImageLike,
    eyes: ArrayLike | None = None,
    *,
    box: ArrayLike | None = None,
    detector: str | None = None,
    bgr: bool = False,
) -> GreyImage:
    """Return the grey crop of the main face: float32 in 0..1, as ``cropped=True`` expects it.

    `FaceError` is raised if there is no usable face.

    Parameters
    ----------
    image, eyes, box, bgr
        As in `find_faces`.
    detector
        ``"yunet"`` or ``"cascade"``.
    """
    faces = find_faces(
        image,
        lambda: get_detector(detector),
        box=box,
        eyes=eyes,
        bgr=bgr,
        main_only=True,
        color=False,
    )
    return only_face(faces, describe_image(image)).grey


def _face_of_crop(photo: Photo, box: Box | None, points: NDArray[np.float64] | None) -> Face:
    rows, cols = photo.pixels.shape[:2]
    x, y, width, height = _in_pixels(photo, box) if box else (0, 0, cols, rows)
    left, top = max(x, 0), max(y, 0)
    size = max(min(x + width, cols) - left, 1), max(min(y + height, rows) - top, 1)
    face = replace(face_in_box(photo, (left, top, *size)), box=box)
    if points is None:
        return face
    in_crop = ((points + 0.5) / photo.scale - (left, top)) * CROP_SHAPE[::-1] / size - 0.5
    return replace(face, user_landmarks=in_crop.astype(np.float32))


def _with_landmarks(faces: list[Face], points: NDArray[np.float64]) -> list[Face]:
    """Return the face that the points lie on, with them."""
    given = as_points(points)
    for face in faces:
        if (
            face.placement
            and abs(np.nanmean(given) - face.placement.centre) < face.placement.width / 2
        ):
            in_crop = as_coordinates((given - face.placement.origin) / face.placement.step)
            return [replace(face, user_landmarks=in_crop.astype(np.float32))]
    if faces:
        raise FaceError("the landmarks do not lie on a face. Give each as (x, y) in pixels.")
    return []


def _aligned_in_box(
    photo: Photo, box: Box, detector: Callable[[], Detector], turns: bool
) -> Detection:
    """Align the face that the detector finds in the box; failing that, start from the box."""
    x, y, width, height = box = _in_pixels(photo, box)
    given, margin = Placement.of_box(box), max(width, height) // 2
    left, top = max(x - margin, 0), max(y - margin, 0)
    around = photo.pixels[top : y + height + margin, left : x + width + margin]
    try:
        sightings = detector().detect(around, photo.bgr, turns=turns)
    except MissingExtraError:
        sightings = []
    inside = []
    for found in align_sightings(sightings, photo.bgr):
        offset = found.placement.centre + complex(left - x, top - y)
        if 0 <= offset.real <= width and 0 <= offset.imag <= height:
            inside.append(found.carried(Placement(complex(left, top), 1)))
    if inside:
        return min(inside, key=lambda found: abs(found.placement.centre - given.centre))
    return Detection(refined(photo.pixels, photo.bgr, given), 1)


def _in_pixels(photo: Photo, box: Box) -> Box:
    x, y, width, height = (round(value / photo.scale) for value in box)
    return x, y, max(width, 1), max(height, 1)
