"""Searching a whole image for faces, and making their records."""

from collections.abc import Callable
from dataclasses import replace

from anylight.faces.alignment.cutting import cut_face, photo_shape
from anylight.faces.alignment.refining import refined
from anylight.faces.choosing import main_first
from anylight.faces.detectors.base import SURE, Detector
from anylight.faces.detectors.detections import Detection, Sighting
from anylight.faces.face import Face
from anylight.faces.placement import FIVE_POINTS
from anylight.images.arrays import ImageLike
from anylight.images.photo import Photo, open_photo

# A crop that spans this many pixels of a preview has the detail of one from the whole photo.
_PREVIEW_WIDTH = 140
# Frontal faces below this confidence are aligned with more care. Most well-lit ones reach it.
_CLEAR = 0.9


def search_image(
    image: ImageLike,
    detector: Callable[[], Detector],
    *,
    bgr: bool,
    thorough: bool,
    main_only: bool,
    turns: bool,
    color: bool,
) -> tuple[list[Face], tuple[int, int]]:
    """Return an image's faces, the main one first, and its shape.

    A face that is large and sure in a JPEG's preview is cut from that, whatever the options are.
    """
    faces: list[Face] = []
    is_done = False

    def aligned_in(photo: Photo, **options: bool) -> list[Detection]:
        return align_sightings(detector().detect(photo.pixels, photo.bgr, **options), photo.bgr)

    def take_large_faces(preview: Photo) -> bool:
        nonlocal is_done
        found = aligned_in(preview, main_only=main_only)
        cut = main_first([face_at(preview, one, color=color) for one in found])
        faces.extend(face for face in cut if _is_large(face, preview))
        needed = cut[:1] if main_only else cut
        is_done = bool(cut) and not thorough and all(face in faces for face in needed)
        return is_done

    with open_photo(image, bgr=bgr, color=color, preview_suffices=take_large_faces) as photo:
        if not is_done:
            taken = [face.placement.scaled(1 / photo.scale) for face in faces if face.placement]
            for one in aligned_in(photo, thorough=thorough, turns=turns, main_only=main_only):
                if not any(map(one.placement.overlaps, taken)):
                    faces.append(face_at(photo, one, color=color))
        return main_first(faces), photo_shape(photo)


def _is_large(face: Face, preview: Photo) -> bool:
    width = face.placement.width / preview.scale if face.placement else 0
    return width >= _PREVIEW_WIDTH and face.confidence >= SURE


def align_sightings(sightings: list[Sighting], bgr: bool) -> list[Detection]:
    """Correct the position of each detected face, and drop those that were found twice."""
    aligned: list[Detection] = []
    for seen in sightings:
        careful = seen.detection.confidence < _CLEAR and seen.detection.is_frontal
        corrected = refined(seen.copy, bgr, seen.detection.placement, careful=careful)
        found = replace(seen.detection, placement=corrected).carried(seen.frame)
        if not any(found.placement.overlaps(other.placement) for other in aligned):
            aligned.append(found)
    return aligned


def face_at(photo: Photo, found: Detection, *, color: bool = True) -> Face:
    """Return the record of an aligned face."""
    points = found.placement.to_image(FIVE_POINTS) if found.points is None else found.points
    face = cut_face(photo, found.placement, points, color=color)
    return replace(face, confidence=found.confidence)
