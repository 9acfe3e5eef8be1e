"""A seeded person: a height field and an albedo. All lengths are in millimetres.

The numbers are a drawing's, chosen by eye; each ``vary(mean, spread)`` is one trait in which
people differ.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from anylight.faces import framing
from anylight.render.canvas import FACE, PITCH, Canvas, Field, place

_EYE_X = place(framing.RIGHT_EYE)[0]
_NOSE_Y = place(framing.NOSE_TIP)[1]
_MOUTH_X, _MOUTH_Y = place(framing.RIGHT_MOUTH_CORNER)


@dataclass(frozen=True)
class Head:
    """Fields on a canvas."""

    height: Field
    """Towards the camera. It casts the shadows."""
    relief: Field
    """Pores and wrinkles on top of ``height``. They only tilt the surface."""
    albedo: Field
    gloss: Field
    cover: Field
    """1 on the head, 0 beside it."""


@lru_cache(maxsize=48)
def head_of(person: int, canvas: Canvas = FACE) -> Head:
    """Draw the person with this number."""
    drawing = _Drawing(np.random.default_rng([1, person]), canvas)
    drawing.skull()
    drawing.skin()
    drawing.nose()
    drawing.mouth()
    drawing.eyes()
    drawing.brows()
    if canvas != FACE:
        drawing.hair_and_neck()
    return Head(drawing.height, drawing.relief, drawing.albedo, drawing.gloss, drawing.cover)


def _bell(distance: Field, width: float | Field) -> Field:
    # The cap keeps the tails, and their products, clear of slow denormal numbers.
    return np.asarray(np.exp(-0.5 * np.minimum(np.square(distance / width), 40)))


def _step(distance: Field, width: float) -> Field:
    return np.clip(0.5 + distance / width, 0, 1)


class _Drawing:
    def __init__(self, rng: np.random.Generator, canvas: Canvas) -> None:
        self.rng, self.canvas = rng, canvas
        self.x, self.y = canvas.coordinates()
        self.height, self.relief, self.albedo, self.gloss, self.cover = np.zeros(
            (5, *canvas.shape), np.float32
        )
        self.grain = canvas.noise(rng, 1.1)
        self.strands = canvas.noise(rng, 2.4, 0.9)
        self.hair_tone = rng.uniform(0.04, 0.22)

    def vary(self, mean: float, spread: float) -> float:
        return mean + spread * max(-2.2, min(2.2, self.rng.standard_normal()))

    def band(self, top: float, bottom: float) -> tuple[slice, Field]:
        """Return the rows between two heights, and their y."""
        rows = slice(*np.searchsorted(self.y[:, 0], (top, bottom)))
        return rows, self.y[rows]

    def swell(self, x: float, y: float, width: float, length: float, rise: float) -> None:
        """Raise a bump at (x, y) and, a little differently, at (-x, y)."""
        across = _bell(self.x - x, width)
        if x:
            across += self.vary(1, 0.08) * _bell(self.x + x, width)
        self.height += rise * across * _bell(self.y - y, length)

    def paint(self, rows: slice, mask: Field, tone: float | Field) -> None:
        self.albedo[rows] += mask * (tone - self.albedo[rows])

    def skull(self) -> None:
        vary, x, y = self.vary, self.x, self.y
        jaw = np.abs((y - 5) / np.where(y > 5, vary(119, 3), 116).astype(np.float32))
        inside = 1 - jaw ** vary(2.9, 0.25) - np.square(x / vary(75, 2.5))
        self.height += vary(82, 6) * np.sqrt(np.maximum(inside, 0))
        self.cover += _step(inside - 0.02, 0.03)
        self.height += vary(0.45, 0.08) * self.canvas.noise(self.rng, 15)
        self.swell(_EYE_X - 3, vary(-1, 1), 14, vary(10, 1), -vary(8, 1.8))  # sockets
        self.swell(vary(27, 3), vary(-18, 2), 18, 6, vary(2.5, 1))  # brow ridges
        self.swell(vary(42, 3), vary(29, 4), 14, vary(14, 2), vary(5, 1.6))  # cheeks
        self.swell(0, _MOUTH_Y - 3, vary(23, 2), 17, vary(6, 2))  # the teeth behind the lips
        self.swell(0, vary(100, 3), vary(17, 2), 11, vary(11, 2.5))  # chin

    def skin(self) -> None:
        vary, rng, x, y = self.vary, self.rng, self.x, self.y
        mottle, dimples = self.canvas.noise(rng, 7), self.canvas.noise(rng, 2.6)
        self.tone = rng.uniform(0.42, 0.78)
        texture = vary(0.022, 0.005) * mottle + vary(0.016, 0.004) * dimples + 0.02 * self.grain
        self.albedo += self.tone * (1 + texture)
        self.relief += vary(0.03, 0.007) * self.canvas.noise(rng, 2.0) + 0.012 * self.grain
        self.gloss += rng.uniform(0.04, 0.16) * (1 + 0.25 * self.grain)
        for _ in range(rng.integers(6)):  # moles
            at_x, at_y, size = rng.uniform(-52, 52), rng.uniform(-28, 92), rng.uniform(0.5, 1.2)
            rows, near = self.band(at_y - 5, at_y + 5)
            self.albedo[rows] *= 1 - vary(0.35, 0.1) * _bell(x - at_x, size) * _bell(
                near - at_y, size
            )
        stubble = max(0.0, vary(0.0, 0.18))
        rows, y = self.band(_NOSE_Y + 8, 130)
        beard = _step(y - _NOSE_Y - 14 - 0.35 * np.maximum(np.abs(x) - 20, 0), 8)
        self.albedo[rows] *= 1 - stubble * beard * (1 + 0.2 * self.grain[rows])

    def nose(self) -> None:
        vary = self.vary
        tip, rise, wing = vary(_NOSE_Y, 2.4), vary(18, 2.2), vary(14, 1.4)
        rows, y = self.band(-25, tip + 45)
        # From 0 at the bridge to 1 at the tip, which is rounded off.
        along = np.maximum(1.05 - np.logaddexp(0, (tip - y) / 3) * 3 / (tip + 6), 0)
        x = self.x - vary(0, 0.9) * along
        ridge = (0.1 + 0.9 * along ** vary(1.15, 0.15)) * _step(y + 15, 18)
        ridge *= _bell(np.maximum(y - tip, 0), vary(6, 0.6))
        self.height[rows] += rise * ridge * _bell(x, vary(6, 0.7) + vary(2.8, 0.7) * along)
        side = np.abs(x)
        wings = np.square((side - wing) / 6) + np.square((y - tip - 2) / vary(7, 0.7))
        self.height[rows] += vary(5, 0.8) * _bell(wings, 0.95)
        nostrils = _bell(side - 0.68 * wing, vary(3.2, 0.4))
        nostrils = nostrils * _bell(y - tip - 8.5 + vary(0.15, 0.1) * (side - 9), vary(1.6, 0.3))
        self.albedo[rows] *= 1 - 0.85 * np.minimum(1.3 * nostrils, 1)
        self.gloss[rows] *= 1 + ridge * _bell(x, 8)
        # The fold from each wing to beside the mouth.
        below = np.maximum(y - tip, 0)
        fold = side - wing - 6 - vary(2.4, 0.35) * below**0.55
        self.height[rows] -= vary(0.8, 0.35) * _bell(fold, 2.4) * _bell(y - tip - 15, 10)

    def mouth(self) -> None:
        vary = self.vary
        level, half = vary(_MOUTH_Y, 2.2), vary(_MOUTH_X + 0.5, 2)
        rows, y = self.band(level - 26, level + 28)
        x = self.x - vary(0, 0.7)
        span = np.maximum(1 - np.square(x / half), 0)
        dip = _bell(x, vary(3.5, 0.5))
        down = y - level - vary(0, 1.3) * span - vary(0.7, 0.3) * dip - vary(0, 0.018) * x
        full = vary(1, 0.17)
        upper = full * vary(7.5, 0.9) * span - vary(1.4, 0.5) * dip
        lower = full * vary(9.5, 1) * span ** vary(0.75, 0.1)
        within = _step(span - 0.06, 0.12)
        lips = within * _step(down + upper, 1.8) * _step(lower - down, 2.4)
        self.albedo[rows] *= 1 - lips * (vary(0.24, 0.07) + 0.04 * self.grain[rows])
        self.albedo[rows] *= 1 - 0.72 * _bell(down, vary(0.75, 0.12)) * _step(half + 1 - abs(x), 3)
        self.gloss[rows] *= 1 + lips
        pout = _bell(down + 0.6 * upper, 3) + 1.2 * _bell(down - 0.55 * lower, 3.4)
        self.height[rows] += span * (2.8 * full * pout - 1.2 * _bell(down, 1.2))
        self.height[rows] -= vary(2, 0.6) * _bell(x, 15) * _bell(y - level - 17, 3.5)
        self.height[rows] -= vary(0.9, 0.3) * dip * _bell(y - level + 12, 4)  # philtrum

    def eyes(self) -> None:
        vary = self.vary
        rows, y = self.band(-20, 24)
        out = np.abs(self.x) - _EYE_X
        span = np.maximum(1 - np.square(out / vary(13.8, 1)), 0)
        uneven = vary(0, 0.25) * np.sign(self.x)
        down = y - 1 + vary(0.05, 0.05) * out + uneven
        top = down + vary(5.4, 0.8) * span**0.8 * (1 - vary(0.012, 0.008) * out)
        bottom = vary(3.7, 0.55) * span - down
        within = _step(span - 0.05, 0.1)
        opening = within * _step(top, 0.9) * _step(bottom, 0.9)
        around = _bell(out, 13)
        self.height[rows] += vary(4.2, 0.8) * _bell(out, 9) * _bell(y, 6.5)
        self.albedo[rows] *= 1 - vary(0.16, 0.06) * _bell(out + 3, 13) * _bell(y - 1, 8)
        crease = around * _bell(top + vary(3.2, 0.8), 0.7)
        bag = _bell(out, 9) * _bell(bottom + vary(5.5, 1.2), 1.3)
        self.albedo[rows] *= 1 - vary(0.26, 0.11) * crease - vary(0.07, 0.035) * bag
        self.relief[rows] -= 0.35 * crease + vary(0.3, 0.13) * bag
        radius = np.hypot(out, y)
        iris = self.rng.uniform(0.07, 0.3) * _step(radius - 2.1, 0.8) + 0.02
        white = _step(radius - vary(5.8, 0.25), 1)
        eyeball = iris + white * ((0.3 + 0.55 * self.tone) * (0.6 + 0.4 * span) - iris)
        self.paint(rows, opening, eyeball)
        lashes = 0.85 * _bell(top, vary(0.95, 0.15)) + 0.3 * _bell(bottom, 0.6)
        self.paint(rows, np.minimum(within * lashes, 1), 0.05)
        self.relief[rows] *= 1 - opening
        self.relief[rows] += opening * 1.6 * _bell(radius, 3)  # cornea
        self.gloss[rows] += opening * 0.6 * _bell(radius, 1)

    def brows(self) -> None:
        vary = self.vary
        rows, y = self.band(-40, -3)
        out = np.abs(self.x) - _EYE_X
        line = vary(-19, 2.2) + vary(0.009, 0.003) * np.square(out - vary(3, 3))
        line += vary(0, 0.5) * np.sign(self.x)
        thickness = vary(3.6, 0.7) * np.clip(1 - vary(0.016, 0.005) * out, 0.3, 1.2)
        length = _step(out + vary(19, 2.2), 8) * _step(vary(23, 2) - out, 10)
        density = length * _bell(y - line, thickness) * (1 + 0.3 * self.strands[rows])
        self.paint(rows, np.clip(vary(0.95, 0.2) * density, 0, 0.95), self.hair_tone)
        self.relief[rows] += 0.2 * density
        self.gloss[rows] *= 1 - np.minimum(density, 1)

    def hair_and_neck(self) -> None:
        vary, x, y = self.vary, self.x, self.y
        everywhere = slice(None)
        neck = _step(vary(50, 3) + np.square(np.maximum(y - 128, 0) / 4.5) - np.abs(x), PITCH)
        neck *= _step(y, 1) * (1 - self.cover)
        self.height += _step(y - 40, 40) * (1 - self.cover) * 30 * (_bell(x, 40) - 1.1)
        self.albedo *= 1 - neck * 0.45 * _bell(y - 100, 25)
        self.paint(everywhere, neck * _step(y - 158 + np.square(x / 12), 1), vary(0.3, 0.1))
        ears = _step(1 - np.square((np.abs(x) - 76) / 9) - np.square((y - 18) / 26), 0.2)
        hair = _step(1 - np.square(x / vary(85, 2)) - np.square((y + 22) / 104), 0.04)
        fringe = vary(-68, 6) + np.square(np.square((x - vary(0, 2)) / 24)) + 1.5 * self.grain
        hair *= _step(np.minimum(fringe, 2) - y, 5)
        locks = self.canvas.noise(self.rng, 1.2, 12)
        self.paint(everywhere, hair, self.hair_tone * (1 + 0.25 * locks))
        self.gloss *= 1 - 0.8 * hair
        self.cover = np.maximum.reduce([self.cover + neck, ears, hair])
