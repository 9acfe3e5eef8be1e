"""Cutting a face's two crops out of an image."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight.faces.face import Face, as_color_crop
from anylight.faces.framing import COLOR_POINTS, COLOR_SHAPE, CROP_SHAPE, FRAMING
from anylight.faces.placement import FIVE_POINTS, Placement, Points, as_coordinates, as_points
from anylight.faces.sampling import sample
from anylight.faces.usability import problem_of
from anylight.images.arrays import GreyImage, ImageLike
from anylight.images.photo import Photo, read_photo
from anylight.images.reading import Pixels

# A large face is shrunk to this many samples a crop pixel, turned, and shrunk the rest of the way,
# so that the turn blurs nothing that the crop can hold.
_OVERSAMPLING = 1.5
# The level that the face's brightest part gets in the colour crop: that of a well exposed photo.
_COLOR_WHITE = 0.85

_FRAMING = np.array(FRAMING)
_COLOR_POINTS = as_points(COLOR_POINTS)
_UPSIDE_DOWN = "the face is upside down. Turn the picture, or the camera."


def cut_face(photo: Photo, placement: Placement, points: Points, *, color: bool) -> Face:
    """Cut out the face that ``placement`` frames, and whose five landmarks are ``points``."""
    pixels = photo.pixels
    if abs(placement.step) > 1:
        finer = Placement(placement.origin, placement.step / _OVERSAMPLING)
        shape = (round(CROP_SHAPE[0] * _OVERSAMPLING), round(CROP_SHAPE[1] * _OVERSAMPLING))
        grey = _native.images.resize(sample(pixels, photo.bgr, finer, shape), False, *CROP_SHAPE)
    else:
        grey = sample(pixels, photo.bgr, placement, CROP_SHAPE)
    source = pixels[placement.window(CROP_SHAPE, pixels.shape)]
    crop, white, problem = _coded(grey, source, placement.width)
    # The detector's points follow a turned head better, and the refined ones are steadier.
    steadied = (points + placement.to_image(FIVE_POINTS)) / 2
    in_image = placement.scaled(photo.scale)
    return Face(
        crop,
        in_image.box(photo_shape(photo)),
        _UPSIDE_DOWN if abs(cmath.phase(placement.step)) > math.radians(135) else problem,
        from_photo=True,
        landmarks=as_coordinates(points * photo.scale),
        inside=placement.inside(CROP_SHAPE, pixels.shape),
        photo_crop=_color_crop(photo, steadied, white) if color else None,
        placement=in_image,
    )


def face_from_crop(image: ImageLike, *, bgr: bool = False) -> Face:
    """Make a face of an image that already is framed as a grey crop, at any size.

    Parameters
    ----------
    image
        The crop.
    bgr
        An array is in OpenCV's channel order.
    """
    photo = read_photo(image, bgr=bgr)
    return face_in_box(photo, (0, 0, *photo.pixels.shape[1::-1]))


def face_in_box(photo: Photo, box: tuple[int, ...]) -> Face:
    """Make a face of the part of a photo's pixels that is framed as a grey crop."""
    x, y, width, height = box
    pixels = photo.pixels[y : y + height, x : x + width]
    grey = _native.images.resize(pixels, photo.bgr, *CROP_SHAPE)
    crop, _, problem = _coded(grey, pixels, min(width, height))
    landmarks = (_FRAMING * (width, height) + (x, y)) * photo.scale - 0.5
    return Face(crop, problem=problem, landmarks=landmarks)


def photo_shape(photo: Photo) -> tuple[int, int]:
    """Return the rows and columns of the image at its full size."""
    rows, cols = photo.pixels.shape[:2]
    return round(rows * photo.scale), round(cols * photo.scale)


def _coded(
    grey: GreyImage, source: Pixels, width: float
) -> tuple[NDArray[np.uint8], float, str | None]:
    """Set the exposure of ``grey``, and return it in 8 bits, its white level and its problem."""
    white = _native.images.set_exposure(grey)
    step = _native.images.quantisation_step(source) / white
    return _native.images.encode(grey), white, problem_of(grey, width, step)


def _color_crop(photo: Photo, points: Points, white: float) -> NDArray[np.uint8]:
    placement = Placement.fit(_COLOR_POINTS, points)
    rows, cols = placement.window(COLOR_SHAPE, photo.pixels.shape)
    in_window = placement.shifted(-complex(cols.start, rows.start))
    planes, to_rgb = photo.color_planes(rows, cols)
    levels = np.ones((len(to_rgb), *COLOR_SHAPE), np.float32)
    levels[:-1] = [sample(plane, False, in_window, COLOR_SHAPE) for plane in planes]
    rgb = levels.reshape(len(levels), -1).T @ (to_rgb * np.float32(_COLOR_WHITE / white))
    return as_color_crop(rgb.reshape(*COLOR_SHAPE, 3))
