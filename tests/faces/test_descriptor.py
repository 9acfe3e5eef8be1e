import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from anylight import _native

pytestmark = pytest.mark.native


def blurred(plane, sigma):
    options = {"mode": "constant", "radius": round(4 * sigma) - 1}
    return gaussian_filter(plane, sigma, **options) / gaussian_filter(plane**0, sigma, **options)


def pooled(plane):
    down, across = (
        (1 - abs((np.arange(size) + 0.5) * cells / size - 0.5 - np.c_[:cells])).clip(0)
        for size, cells in zip(plane.shape, (11, 10), strict=True)
    )
    return (down @ plane @ across.T) / np.outer(down.sum(1), across.sum(1))


@pytest.mark.parametrize("seed", range(3))
def test_the_descriptor_agrees_with_its_formulas(seed):
    patch = np.random.default_rng(seed).random(_native.faces.PATCH) ** (1 + 2 * seed)
    log = np.log(patch + 0.02)
    down, across = (2 * slope[1:-1, 1:-1] for slope in np.gradient(log))
    steepness, direction = np.hypot(across, down), np.arctan2(down, across)
    contrast = blurred(steepness, 5) + 0.02
    strength = np.sqrt(steepness / contrast)
    spots = log[1:-1, 1:-1] - blurred(log[1:-1, 1:-1], 2.5)
    spots /= abs(spots) + contrast
    channels = [np.cos(direction - turn * np.pi / 6) ** 6 * strength for turn in range(6)]
    channels += [spots.clip(0), (-spots).clip(0), np.sin(direction) * strength / 2]
    expected = np.append([pooled(channel) for channel in channels], 1)
    np.testing.assert_allclose(_native.faces.describe(patch), expected, atol=1e-4)
