"""The families of damage. Each draws one scene, and returns the function that applies it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from anylight.training.damage.patterns import (
    PER_WIDTH,
    SHEET,
    Levels,
    blotches,
    log_uniform,
    outline,
    region,
    waves,
)
from anylight.training.damage.portrait import Portrait, jpeg, resized

Damage: TypeAlias = Callable[[Portrait], Portrait]


def _painted(rng: Generator, opacity: Levels, texture: Levels | None = None) -> Damage:
    """Lay paint of one random colour, often nearly black or white, over the picture."""
    grey = rng.choice([rng.uniform(0, 0.12), rng.uniform(0.85, 1), rng.random()])
    color = np.clip(grey * rng.uniform(0.75, 1.25, 3), 0, 1).astype(np.float32)
    soft = ndimage.gaussian_filter(opacity.astype(np.float32), rng.uniform(0.3, 1.2), radius=2)

    def damage(portrait: Portrait) -> Portrait:
        paint = color[: portrait.levels.shape[2]]
        if texture is not None:
            paint = paint * portrait.under(texture)
        return portrait.showing(portrait.levels + portrait.under(soft) * (paint - portrait.levels))

    return damage


def _multiplied(gain: Levels) -> Damage:
    return lambda portrait: portrait.showing(portrait.levels * portrait.under(gain))


def covers(rng: Generator) -> Damage:
    """A mask, a scarf, dark lenses, a hat or a hand: plain or folded."""
    folds = 1 - rng.uniform(0, 0.3) * waves(rng) if rng.random() < 0.5 else None
    return _painted(rng, region(rng), folds)


def lines(rng: Generator) -> Damage:
    """Frames of glasses, strands of hair, cracks and scribbles."""
    distance = outline(rng)
    if rng.random() < 0.35:
        size = log_uniform(rng, 0.05, 0.25)
        distance = (blotches(rng, size) - rng.uniform(0, 1)) * size * 1.5
    drawn = abs(distance) < log_uniform(rng, 0.005, 0.03)
    return _painted(rng, drawn * min(rng.uniform(0.4, 1.6), 1))


def lettering(rng: Generator) -> Damage:
    """A caption, a stamp or a watermark."""
    height = round(log_uniform(rng, 0.07, 0.4) * PER_WIDTH)
    font, sheet = ImageFont.load_default(height), Image.new("L", (SHEET, SHEET))
    for top in range(-rng.integers(height), SHEET, round(height * rng.uniform(1, 3.5))):
        text = "".join(map(chr, rng.integers(40, 123, 2 * SHEET // height)))
        ImageDraw.Draw(sheet).text((0, top), text, 255, font)
    turned = sheet.rotate(rng.uniform(-60, 60) * rng.integers(2), Image.Resampling.BILINEAR)
    return _painted(rng, np.asarray(turned) / 255 * log_uniform(rng, 0.1, 0.9))


def stripes(rng: Generator) -> Damage:
    """A blind, a fence, a screen's interference or a card's security print."""
    pattern = waves(rng) if rng.random() < 0.75 else np.maximum(waves(rng), waves(rng))
    pattern = pattern * log_uniform(rng, 0.04, 0.6)
    return _painted(rng, pattern) if rng.random() < 0.35 else _multiplied(1 - pattern)


def shadows(rng: Generator) -> Damage:
    """Dappled light, or dirt on the glass."""
    dapples = blotches(rng, log_uniform(rng, 0.015, 0.15)) - rng.normal(0, 0.5)
    shade = (1 + np.tanh(log_uniform(rng, 0.7, 10) * dapples)) / 2
    return _multiplied(1 - rng.uniform(0.15, 0.8) * shade)


def specks(rng: Generator) -> Damage:
    """A fine, fixed texture: a sensor's pattern, the grain of paper, or woven cloth over a part."""
    texture = 1 + log_uniform(rng, 0.015, 0.25) * blotches(rng, log_uniform(rng, 0.003, 0.025))
    return _painted(rng, region(rng), texture) if rng.random() < 0.5 else _multiplied(texture)


def blocks(rng: Generator) -> Damage:
    """Few pixels, which are enlarged to squares or compressed hard."""
    enlarged = rng.random() < 0.5
    width = log_uniform(rng, 10, 56) if enlarged else log_uniform(rng, 32, 110)
    quality = round(log_uniform(rng, 7, 60))

    def damage(portrait: Portrait) -> Portrait:
        small = resized(portrait.levels, width / abs(portrait.step))
        times = math.ceil(128 / width)
        if enlarged:
            return portrait.showing(small.repeat(times, 0).repeat(times, 1))
        return portrait.showing(jpeg(small, quality))

    return damage


def blur(rng: Generator) -> Damage:
    """Bad focus, motion, or a distant face."""
    spread = log_uniform(rng, 0.008, 0.06) * rng.choice([(1, 1), (1, 1), (1, 0.1), (0.1, 1)])
    width, distant = log_uniform(rng, 26, 64), rng.random() < 0.3

    def damage(portrait: Portrait) -> Portrait:
        size = abs(portrait.step)
        if distant:
            return portrait.showing(jpeg(resized(portrait.levels, width / size), 85))
        return portrait.showing(ndimage.gaussian_filter(portrait.levels, [*spread * size, 0]))

    return damage


def exposure(rng: Generator) -> Damage:
    """Too much or too little light, with haze, noise and compression."""
    gain = rng.choice([rng.uniform(1.3, 2.5), log_uniform(rng, 0.06, 0.6)])
    haze, noise = rng.uniform(0, 0.2) * rng.integers(2), log_uniform(rng, 0.004, 0.04)
    quality = int(rng.integers(50, 100))

    def damage(portrait: Portrait) -> Portrait:
        speckle = rng.normal(0, noise * min(gain, 1) ** 0.5, (*portrait.levels.shape[:2], 1))
        return portrait.showing(jpeg(portrait.levels * gain + haze + speckle, quality))

    return damage


def cuts(rng: Generator) -> Damage:
    """The photo's edge runs through the face."""
    side, reach = rng.choice(4, p=[0.4, 0.2, 0.2, 0.2]), rng.uniform(0.1, 0.5)

    def damage(portrait: Portrait) -> Portrait:
        edge = portrait.centre + (-1j, 1j, -1, 1)[side] * reach * abs(portrait.step)
        at = max(round(edge.imag if side < 2 else edge.real), 1)
        kept = slice(at) if side % 2 else slice(at, None)
        levels = portrait.levels[kept] if side < 2 else portrait.levels[:, kept]
        return replace(portrait, levels=levels, centre=portrait.centre - (1j, 0, 1, 0)[side] * at)

    return damage


def warps(rng: Generator) -> Damage:
    """A wrong aspect ratio, a view from one side, or a wide lens close up."""
    aspect = log_uniform(rng, 1.08, 1.25) ** rng.choice([-1, 1])
    shear, barrel = rng.normal(0, 0.06), rng.uniform(0, 0.4) * rng.integers(2)

    def damage(portrait: Portrait) -> Portrait:
        at = portrait.places()
        at = (at.real * aspect + shear * at.imag + 1j * at.imag / aspect) * (
            1 + barrel * (abs(at) ** 2 - 0.2)
        )
        source = portrait.centre + portrait.step * at - (0.5 + 0.5j)
        channels = [
            ndimage.map_coordinates(channel, [source.imag, source.real], order=1, mode="nearest")
            for channel in np.moveaxis(portrait.levels, 2, 0)
        ]
        return portrait.showing(np.dstack(channels))

    return damage


FAMILIES: dict[str, Callable[[Generator], Damage]] = {
    family.__name__: family
    for family in (
        covers,
        lines,
        lettering,
        stripes,
        shadows,
        specks,
        blocks,
        blur,
        exposure,
        cuts,
        warps,
    )
}
