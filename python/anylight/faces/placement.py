"""Where a face crop lies in an image.

Points are complex numbers, x + iy, with the image's outer top left corner at 0.
"""

import math
from dataclasses import dataclass
from operator import mul
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anylight.faces.framing import CROP_SHAPE, FRAMING

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the upright image."""

Points: TypeAlias = NDArray[np.complex128]

# How many samples past a point the resampling kernels read.
_KERNEL_REACH = 4


def as_points(coordinates: ArrayLike) -> Points:
    """Turn rows of (x, y), with the first pixel's centre at (0, 0), into points."""
    return np.asarray((np.asarray(coordinates, np.float64) + 0.5) @ [1, 1j])


def as_coordinates(points: Points) -> NDArray[np.float64]:
    """Undo `as_points`."""
    return np.column_stack([points.real, points.imag]) - 0.5


def in_crop(places: tuple[tuple[float, float], ...]) -> Points:
    """Turn fractions of the crop's width and height into points."""
    return np.array([complex(x * CROP_SHAPE[1], y * CROP_SHAPE[0]) for x, y in places])


FIVE_POINTS = in_crop(FRAMING)
"""The eyes, the tip of the nose and the corners of the mouth in the grey crop."""

_CENTRE = complex(CROP_SHAPE[1], CROP_SHAPE[0]) / 2

# A face's box, in pixels of its crop: its size, and how far its centre is above the crop's.
_BOX_SIZE, _BOX_RISE = complex(134, 176), 12j


@dataclass(frozen=True)
class Placement:
    """Where a crop lies: its point p is at ``origin + step * p`` in the image."""

    origin: complex
    step: complex

    @classmethod
    def fit(cls, crop_points: Points, image_points: Points) -> "Placement":
        """Find the turn, scale and shift that carry the points over with least squared error."""
        # For so few points, Python's own numbers are several times quicker than NumPy's.
        crop, image = crop_points.tolist(), image_points.tolist()
        middle = sum(crop) / len(crop)
        centred = [(point - middle).conjugate() for point in crop]
        step = sum(map(mul, centred, image)) / sum(map(mul, centred, crop)).real
        return cls(complex(sum(image) / len(image) - step * middle), complex(step))

    @classmethod
    def around(cls, centre: complex, step: complex) -> "Placement":
        """Put the crop's centre at a point of the image."""
        return cls(centre - step * _CENTRE, step)

    @classmethod
    def of_box(cls, box: Box) -> "Placement":
        """Frame an upright face from its box alone."""
        x, y, width, height = box
        step = math.sqrt(width * height / (_BOX_SIZE.real * _BOX_SIZE.imag))
        return cls.around(complex(x + width / 2, y + height / 2) + step * _BOX_RISE, step)

    @property
    def centre(self) -> complex:
        """The crop's centre in the image."""
        return self.origin + self.step * _CENTRE

    @property
    def width(self) -> float:
        """The crop's width in pixels of the image."""
        return abs(self.step) * CROP_SHAPE[1]

    def box(self, within: tuple[int, ...]) -> Box:
        """Return the face's box, from forehead to chin, cut to an image of that shape."""
        middle, half = self.centre - self.step * _BOX_RISE, abs(self.step) * _BOX_SIZE / 2
        if abs(self.step.imag) > 2 * abs(self.step.real):  # the photo lies on its side
            half = complex(half.imag, half.real)
        rows = _span(round((middle - half).imag), round((middle + half).imag), within[0])
        cols = _span(round((middle - half).real), round((middle + half).real), within[1])
        return cols.start, rows.start, cols.stop - cols.start, rows.stop - rows.start

    def overlaps(self, other: "Placement") -> bool:
        """Tell whether the two are too close to be different faces."""
        return abs(self.centre - other.centre) < max(self.width, other.width) / 2

    def scaled(self, factor: float) -> "Placement":
        """Return the same place in a copy of the image that is ``factor`` times as large."""
        return Placement(self.origin * factor, self.step * factor)

    def carried(self, frame: "Placement") -> "Placement":
        """Return the same place in an image in which this one's image lies at ``frame``."""
        return Placement(frame.origin + frame.step * self.origin, frame.step * self.step)

    def shifted(self, offset: complex) -> "Placement":
        """Return the place that lies ``offset`` further into the image."""
        return Placement(self.origin + offset, self.step)

    def to_image(self, points: Points) -> Points:
        """Carry points of the crop into the image."""
        return self.origin + self.step * points

    def inside(self, shape: tuple[int, int], within: tuple[int, ...]) -> NDArray[np.bool_]:
        """Return which pixels of a crop of ``shape`` lie in an image of shape ``within``."""
        middle, half = self._bounds(shape)
        # The bounds are those of the crop's outer corners, and this asks about pixels' centres.
        half -= (abs(self.step.real) + abs(self.step.imag)) * (0.5 + 0.5j)
        low, high = middle - half, middle + half
        if min(low.real, low.imag, within[1] - high.real, within[0] - high.imag) >= 0:
            return np.broadcast_to(True, shape)
        at = self.to_image(np.arange(shape[1]) + 0.5 + 1j * (np.arange(shape[0])[:, None] + 0.5))
        return (at.real >= 0) & (at.real <= within[1]) & (at.imag >= 0) & (at.imag <= within[0])

    def window(self, shape: tuple[int, int], within: tuple[int, ...]) -> tuple[slice, slice]:
        """Return the rows and columns, at least one of each, that a crop of ``shape`` reads."""
        middle, half = self._bounds(shape)
        half += _KERNEL_REACH * max(abs(self.step), 1) * (1 + 1j)
        low, high = middle - half, middle + half
        return (
            _span(math.floor(low.imag), math.ceil(high.imag), within[0]),
            _span(math.floor(low.real), math.ceil(high.real), within[1]),
        )

    def _bounds(self, shape: tuple[int, int]) -> tuple[complex, complex]:
        """Return the centre and half the size of the upright box around a crop of ``shape``."""
        rows, cols = shape[0] / 2, shape[1] / 2
        along, aside = abs(self.step.real), abs(self.step.imag)
        half = complex(along * cols + aside * rows, along * rows + aside * cols)
        return self.origin + self.step * complex(cols, rows), half


def _span(start: int, stop: int, size: int) -> slice:
    start = min(max(start, 0), size - 1)
    return slice(start, max(min(stop, size), start + 1))
