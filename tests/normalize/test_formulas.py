"""Each normaliser against its formula, written out slowly in float64."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import rankdata

from anylight import normalize
from anylight.render import Lamp, render_face
from reference import smoothing


@pytest.fixture(scope="module")
def grey():
    """A face whose exposure is already set."""
    face = render_face(1, Lamp(-35, 20), shape=(48, 42)).astype(np.float64)
    return np.minimum(face / np.quantile(face, 0.98), 1)


@pytest.fixture
def levels(grey):
    return 255 * grey + 1


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=3e-3)


def stretched(values):
    low, high = (
        np.quantile(values, 0.002, method="lower"),
        np.quantile(values, 0.998, method="higher"),
    )
    return np.clip((values - low) / (high - low), 0, 1)


def windows(values, radius):
    return sliding_window_view(np.pad(values, radius, "symmetric"), (2 * radius + 1,) * 2)


def gaussian(sigma, radius):
    y, x = np.indices((2 * radius + 1,) * 2) - radius
    kernel = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    return kernel / kernel.sum(), y, x


def blurred(values, sigma):
    radius = round(4 * sigma)
    return np.tensordot(windows(values, radius), gaussian(sigma, radius)[0])


def cosines(size):
    basis = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def test_the_point_operations(grey, levels):
    assert_close(normalize.logarithm(grey), np.log(levels) / np.log(256))
    assert_close(normalize.gamma(grey), grey**0.2)
    ranks = rankdata(grey).reshape(grey.shape)
    assert_close(normalize.histogram_equalization(grey), (ranks - 0.5) / grey.size)


def test_anisotropic_is_the_stretched_reflectance(grey, levels):
    light = smoothing.illumination(grey, 20)
    assert_close(normalize.anisotropic(grey, smoothness=20), stretched(levels / light))


def test_enhanced_anisotropic_is_equation_6(grey, levels):
    light = smoothing.illumination(grey, 5)
    equalised = rankdata(light).reshape(grey.shape) / grey.size
    expected = stretched(2 * stretched(levels / light) + equalised)
    assert_close(normalize.enhanced_anisotropic(grey), expected)


def test_isotropic_solves_the_equation_with_even_weights(grey, levels):
    light = smoothing.illumination(grey, 7, lambda a, b, weight: np.full(len(a), weight))
    assert_close(normalize.isotropic(grey), stretched(levels / light))


def test_retinex_is_the_log_ratio_to_the_surrounds(grey, levels):
    ratios = [np.log(levels / blurred(levels, scale / np.sqrt(2))) for scale in (3, 9)]
    assert_close(normalize.single_scale_retinex(grey, scale=9), stretched(ratios[1]))
    assert_close(normalize.multi_scale_retinex(grey, scales=(3, 9)), stretched(sum(ratios)))


def test_homomorphic_is_a_butterworth_filter_of_the_mirrored_logarithm(grey, levels):
    mirrored = np.pad(np.log(levels), ((0, 48), (0, 42)), "symmetric")
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(84), np.fft.fftfreq(96)))
    high_pass = 1 - 1 / (1 + (frequency / 0.12) ** 4)
    filtered = np.fft.ifft2(np.fft.fft2(mirrored) * (1 / 8 + 7 / 8 * high_pass)).real[:48, :42]
    assert_close(normalize.homomorphic(grey), stretched(np.exp(filtered)))


def test_log_dct_drops_the_first_antidiagonals(grey, levels):
    down, across = cosines(48), cosines(42)
    terms = down @ np.log(levels) @ across.T
    for u in range(6):
        terms[u, : 6 - u] = 0
    assert_close(normalize.log_dct(grey, discard=6), stretched(down.T @ terms @ across))


def test_difference_of_gaussians(grey, levels):
    band = blurred(np.log(levels), 1) - blurred(np.log(levels), 2)
    assert_close(normalize.difference_of_gaussians(grey), stretched(band))


def test_tan_triggs(grey):
    band = blurred(grey**0.2, 1) - blurred(grey**0.2, 2)
    band /= np.mean(abs(band) ** 0.1) ** 10
    band /= np.mean(np.minimum(10, abs(band)) ** 0.1) ** 10
    assert_close(normalize.tan_triggs(grey), (1 + np.tanh(band / 10)) / 2)


def test_gradientfaces_is_the_angle_of_the_gradient(grey, levels):
    kernel, y, x = gaussian(0.75, 3)
    patches = windows(blurred(levels, 0.75), 3)
    gradient = np.tensordot(patches, kernel * (x + 1j * y))
    found = np.exp(2j * np.pi * normalize.gradientfaces(grey))
    assert np.quantile(abs(found - gradient / abs(gradient)), 0.99) < 2e-3


def test_weberfaces(grey, levels):
    smooth = blurred(levels, 1)[..., None, None]
    excess = ((smooth - windows(smooth[..., 0, 0], 1)) / smooth).sum((2, 3))
    assert_close(normalize.weberfaces(grey), np.arctan(2 * excess) / np.pi + 0.5)


def test_self_quotient_blurs_over_the_larger_part_of_each_window(grey, levels):
    total = np.zeros_like(levels)
    for size, sigma in [(3, 1), (7, 1.5)]:
        patches, kernel = windows(levels, size // 2), gaussian(sigma, size // 2)[0]
        for pixel in np.ndindex(grey.shape):
            patch = patches[pixel]
            bright = patch >= patch.mean() * (1 - 1e-5)
            part = bright if bright.mean() > 0.5 else ~bright
            total[pixel] += np.log(levels[pixel] / np.average(patch[part], weights=kernel[part]))
    assert_close(normalize.self_quotient(grey, sizes=(3, 7), sigmas=(1, 1.5)), stretched(total))
