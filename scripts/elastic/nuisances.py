"""Generated changes to a crop: what a camera and its place add to every face that they see."""

import io
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter

from anylight.datasets import Jitter
from anylight.datasets.crops import misalign
from anylight.render import random_lamp, relight


def misaligned(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Move the crop as the protocol ``misaligned`` does."""
    jitter = Jitter(rng.uniform(-5, 5), rng.uniform(0.95, 1.05), *rng.uniform(-6, 6, 2) / 168)
    return misalign(crop, jitter)


def relit(crop: NDArray, rng: np.random.Generator) -> NDArray:
    return relight(crop, random_lamp(rng, 0, 130, ambient=(0, 0.1)), seed=int(rng.integers(100)))


def degraded(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Few pixels, soft focus and JPEG."""
    width = round(math.exp(rng.uniform(math.log(26), math.log(80))))
    picture = Image.fromarray(np.rint(crop * 255).astype(np.uint8))
    picture = picture.resize((width, width * 8 // 7), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8)))
    picture.save(file, "JPEG", quality=int(rng.integers(40, 96)))
    return np.asarray(Image.open(file))


def shaded(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """The shadow of leaves, of a blind, or of one straight edge."""
    leaves = gaussian_filter(rng.normal(size=crop.shape), rng.uniform(4, 14)) > 0
    slats = _ramp(crop, rng) / rng.uniform(16, 60) % 1 < rng.uniform(0.3, 0.7)
    shadow = (leaves, slats, _ramp(crop, rng) > rng.uniform(-30, 30))[rng.integers(3)]
    return crop * gaussian_filter(np.where(shadow, rng.uniform(0.1, 0.7), 1), rng.uniform(0.7, 4))


def covered(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Dark glasses, a hat's brim or a scarf: a band of one grey."""
    rows, top = np.arange(len(crop))[:, None], rng.uniform(-15, 105)
    return np.where((rows > top) & (rows < top + rng.uniform(15, 40)), rng.random() ** 2, crop)


def overexposed(crop: NDArray, rng: np.random.Generator) -> NDArray:
    return np.minimum(crop * rng.uniform(1.1, 1.9), 1)


def smeared(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Bad focus, or motion across or down."""
    return gaussian_filter(crop, rng.uniform(1, 3) * rng.choice([(1, 1), (0, 1), (1, 0)]))


def banded(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """The stripes of a flickering lamp or of interference."""
    wave = np.sin(2 * np.pi * _ramp(crop, rng) / rng.uniform(4, 16))
    return crop * (0.95 + rng.uniform(0.005, 0.05) * wave)


SHARED = (shaded, covered, overexposed, smeared, banded)
"""Those that give strangers something in common, when both images get the same draw."""


def _ramp(crop: NDArray, rng: np.random.Generator) -> NDArray:
    """Return each pixel's distance from a line through the middle, which is level half the time."""
    y, x = np.indices(crop.shape) - np.reshape(crop.shape, (2, 1, 1)) / 2
    angle = rng.uniform(0, 2 * np.pi) * rng.integers(2)
    return y * np.cos(angle) + x * np.sin(angle)
