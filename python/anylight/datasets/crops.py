"""From a data set's images to their face records."""

import cmath
import math
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from anylight._support.progress import track
from anylight._support.threads import map_in_threads
from anylight.datasets.samples import Dataset, Jitter, Sample
from anylight.errors import FaceError, ImageError, InputError, ModelError
from anylight.faces import Detector, Face, face_from_crop, find_faces, get_detector
from anylight.faces.framing import COLOR_POINTS, COLOR_SHAPE, CROP_SHAPE
from anylight.faces.placement import FIVE_POINTS, Placement, as_coordinates, as_points
from anylight.images import as_grey


def faces_of(
    data: Dataset,
    detector: Detector | str | None = None,
    progress: bool = False,
    *,
    color: bool = True,
) -> list[Face | None]:
    """Return the main face of each sample, or None where there is none.

    A sample's ``eyes``, ``box`` or ``landmarks`` say which face is meant.

    Parameters
    ----------
    data
        The images.
    detector
        A detector or its name. It is made only if a face has to be found.
    progress
        Show a progress bar on a terminal.
    color
        Cut the colour crops too, which face networks need.
    """

    @cache
    def supply() -> Detector:
        return get_detector(detector) if detector is None or isinstance(detector, str) else detector

    if data.needs_detector:
        supply()  # once, before the threads start

    def face_of(sample: Sample) -> Face | None:
        is_crop = data.cropped and sample.eyes is None and sample.box is None
        try:
            found = find_faces(
                sample.image,
                supply,
                cropped=is_crop,
                box=sample.box,
                eyes=sample.eyes,
                landmarks=sample.landmarks,
                main_only=True,
                color=color,
            )
        except FaceError:  # no face was found where the landmarks are
            return None
        except InputError as error:
            names_its_file = isinstance(error, ImageError) and isinstance(sample.image, Path)
            if names_its_file or isinstance(error, ModelError):
                raise
            raise type(error)(f"{sample.key}: {error}") from error
        if found and sample.jitter:
            grey = as_grey(sample.image) if is_crop else found[0].grey
            return _misaligned(found[0], grey, sample.jitter)
        return found[0] if found else None

    faces = map_in_threads(face_of, data.samples)
    return list(track(faces, "Reading faces", total=len(data), show=progress))


def misalign(crop: NDArray[np.float32], jitter: Jitter) -> NDArray[np.float32]:
    """Turn, scale and shift a crop about its centre, replicating its edges."""
    rows, columns = crop.shape
    angle = math.radians(jitter.degrees)
    cos, sin = math.cos(angle) / jitter.scale, math.sin(angle) / jitter.scale
    margin = max(rows, columns) // 4
    # Pillow wants the map from the result to the source: the moved centre goes to the source's.
    x, y = columns * (0.5 + jitter.shift_x), rows / 2 + columns * jitter.shift_y
    inverse = (
        *(cos, -sin, margin + columns / 2 - cos * x + sin * y),
        *(sin, cos, margin + rows / 2 - sin * x - cos * y),
    )
    padded = Image.fromarray(np.pad(crop, margin, "edge"))
    moved = padded.transform(
        (columns, rows), Image.Transform.AFFINE, inverse, Image.Resampling.BILINEAR
    )
    return np.asarray(moved, np.float32)


def _misaligned(face: Face, grey: NDArray[np.float32], jitter: Jitter) -> Face:
    """Move every part of a face's record alike. ``grey`` is its grey crop, at any size."""
    centre = complex(*CROP_SHAPE[::-1]) / 2
    shift = CROP_SHAPE[1] * complex(jitter.shift_x, jitter.shift_y)
    turn = cmath.rect(jitter.scale, -math.radians(jitter.degrees))
    motion = Placement(centre + shift - turn * centre, turn)
    moved = replace(face_from_crop(misalign(grey, jitter)), from_photo=face.from_photo)
    if face.inside is not None:
        moved = replace(moved, inside=misalign(face.inside.astype(np.float32), jitter) > 0.5)
    if face.user_landmarks is not None:
        points = as_coordinates(motion.to_image(as_points(face.user_landmarks)))
        moved = replace(moved, user_landmarks=points.astype(np.float32))
    if face.photo_crop is not None:
        # The colour crop has another centre and scale, so the same motion is another shift there.
        frame = Placement.fit(as_points(COLOR_POINTS), FIVE_POINTS)
        middle = frame.origin + frame.step * complex(*COLOR_SHAPE[::-1]) / 2
        offset = (motion.origin + (turn - 1) * middle) / frame.step / COLOR_SHAPE[1]
        in_color = replace(jitter, shift_x=offset.real, shift_y=offset.imag)
        planes = np.moveaxis(face.photo_crop, 2, 0).astype(np.float32)
        colors = np.dstack([misalign(plane, in_color) for plane in planes])
        moved = replace(moved, photo_crop=np.rint(colors).astype(np.uint8))
    return moved
