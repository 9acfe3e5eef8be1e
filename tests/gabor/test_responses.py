"""Both kinds of bank against their definitions, written out slowly."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import anylight
from anylight.gabor import GaborBank, PolarBank

pytestmark = pytest.mark.native


def direct_convolution(image, bank):
    responses = []
    for wavelength in bank.wavelengths:
        sigma = bank.sigma * wavelength
        radius = max(1, int(bank.truncate * sigma + 0.5))
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        window = np.exp(-(x**2 + y**2) / (2 * sigma**2))
        window /= window.sum()
        patches = sliding_window_view(np.pad(image.astype(float), radius, "symmetric"), x.shape)
        for angle in np.pi * np.arange(bank.orientations) / bank.orientations:
            wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
            kernel = (window * (wave - (window * wave).sum()))[::-1, ::-1]
            real, imag = (np.einsum("ijkl,kl", patches, k) for k in (kernel.real, kernel.imag))
            responses.append(real + 1j * imag)
    return np.array(responses)


def perronnin_by_full_transform(image):
    rows, cols = image.shape
    spectrum = np.fft.fft2(np.pad(image.astype(float), ((0, rows), (0, cols)), "symmetric"))
    spectrum[0, 0] = 0
    wx, wy = np.meshgrid(*(2 * np.pi * np.fft.fftfreq(2 * size) for size in (cols, rows)))
    f = np.sqrt(2)
    sigma_0 = (np.pi / 3 - np.pi / 24) * (f - 1) / (2 * (f**4 - 1))
    responses = []
    for i in range(4):
        centre = np.pi / 24 + sigma_0 * ((f + 1) * f**i - 2) / (f - 1)
        for j in range(6):
            radial = (np.hypot(wx, wy) - centre) / (sigma_0 * f**i)
            angular = np.angle((wx + 1j * wy) * np.exp(-1j * j * np.pi / 6)) / (np.pi / 12)
            gain = np.exp(-(radial**2 + angular**2) / 2)
            responses.append(np.fft.ifft2(spectrum * gain)[:rows, :cols])
    return np.array(responses)


def noise(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


def assert_agrees_everywhere(bank, image, expected, strides):
    for stride in strides:
        found = bank.responses(image, stride)
        assert found.dtype == np.complex64
        np.testing.assert_allclose(found, expected[:, ::stride, ::stride], atol=2e-6)
    rows, cols = image.shape
    inner = np.random.default_rng(0).integers(0, (cols, rows), (20, 2))
    points = np.vstack([inner, (0, 0), (cols - 1, rows - 1)])
    x, y = points.T
    np.testing.assert_allclose(bank.jets(image, points), expected[:, y, x].T, atol=2e-6)


@pytest.mark.parametrize(
    ("bank", "shape"),
    [
        (GaborBank.kim(), (23, 19)),
        (GaborBank.elastic(), (96, 84)),
        (GaborBank.elastic(), (1, 1)),
        (GaborBank.elastic(), (1, 37)),
        (GaborBank.elastic(), (37, 1)),
        (GaborBank([3], 3, sigma=0.5), (259, 517)),
    ],
)
def test_kernels_agree_with_direct_convolution(bank, shape):
    image = noise(*shape)
    assert_agrees_everywhere(bank, image, direct_convolution(image, bank), (1, 2, 3, 4, 7, 10**9))


@pytest.mark.parametrize("orientations", range(1, 22))
def test_random_banks_agree_with_direct_convolution(orientations):
    rng = np.random.default_rng(orientations)
    bank = GaborBank(rng.uniform(2, 7, 2), orientations, rng.uniform(0.2, 0.7), rng.uniform(1, 4))
    image = noise(*rng.integers(1, 40, 2))
    assert_agrees_everywhere(bank, image, direct_convolution(image, bank), (1, rng.integers(2, 20)))


@pytest.mark.parametrize("shape", [(128, 128), (37, 50), (1, 9), (6, 1), (1, 1)])
def test_perronnins_filters_agree_with_the_papers_formula(shape):
    image = noise(*shape)
    expected = perronnin_by_full_transform(image)
    assert_agrees_everywhere(GaborBank.perronnin(), image, expected, (1, 2, 3, 4, 16, 10**9))


@pytest.mark.parametrize("stride", [1, 3])
def test_planes_are_the_real_and_imaginary_parts(stride):
    bank, image = GaborBank.elastic(), noise(30, 41)
    planes = bank.planes(image, stride)
    np.testing.assert_allclose(
        planes[:, 0] + 1j * planes[:, 1], bank.responses(image, stride), atol=1e-7
    )


@pytest.mark.parametrize("bank", [GaborBank([5, 8], 4), PolarBank(0.6, 1.4, 2, 4)])
def test_a_filter_answers_its_own_wave_with_half_its_amplitude_and_its_phase(bank):
    y, x = np.mgrid[:128, :128]
    for index, (kx, ky) in enumerate(bank.wave_vectors):
        phase = kx * x + ky * y + 0.7
        response = bank.jets(np.cos(phase), [(64, 60)])[0, index]
        assert response == pytest.approx(0.5 * np.exp(1j * phase[60, 64]), abs=0.01)


@pytest.mark.parametrize("bank", [GaborBank.kim(), GaborBank.perronnin()])
def test_a_flat_image_gives_exactly_zero(bank):
    image = np.full((20, 30), 5.3)
    assert not bank.responses(image).any()
    assert not bank.jets(image, [(3, 4)]).any()


def test_results_do_not_depend_on_the_thread_count():
    bank, image = GaborBank.kim(), noise(70, 300)
    points = np.random.default_rng(0).uniform(0, 69, (200, 2))
    before, results = anylight.get_num_threads(), []
    try:
        for count in (1, 3):
            anylight.set_num_threads(count)
            results.append(bank.responses(image).tobytes() + bank.jets(image, points).tobytes())
    finally:
        anylight.set_num_threads(before)
    assert results[0] == results[1]
