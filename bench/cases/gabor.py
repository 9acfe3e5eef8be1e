"""Gabor responses beside OpenCV, SciPy and NumPy. Peers prepare their kernels untimed."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from anylight.gabor import GaborBank
from harness import Case

KIM = GaborBank.kim()


def cases() -> Iterator[Case]:
    yield Case("gabor 40 kernels, dense, 128x128", partial(dense, (128, 128)), target=3)
    yield Case("gabor 40 kernels, dense, 480x640", partial(dense, (480, 640)))
    yield Case("gabor 40 kernels, stride 4, 128x128", partial(strided, (128, 128), 4), target=2)
    yield Case("gabor 40 kernels, stride 8, 480x640", partial(strided, (480, 640), 8), target=2)
    yield Case("gabor 40 kernels, 80 points, 128x128", partial(jets, (128, 128), 80), target=2)
    yield Case("gabor 40 kernels, 2,000 points, 480x640", partial(jets, (480, 640), 2000), target=2)
    yield Case("gabor 24 polar filters, stride 4, 128x128", polar)


def noise(shape):
    return np.random.default_rng(0).random(shape, np.float32)


def axis_taps():
    """Yield each scale's radius, correlation taps across and down (blur last) and DC gains."""
    for wavelength, k in zip(KIM.wavelengths, KIM.wave_vectors.reshape(5, 8, 2), strict=True):
        radius = round(3 * wavelength)
        t = np.arange(-radius, radius + 1)
        window = np.exp(-0.5 * (t / wavelength) ** 2)
        waves = np.exp(-1j * np.vstack([k, (0, 0)]).T[..., None] * t)
        across, down = (window / window.sum() * waves).astype(np.complex64)
        yield radius, across, down, (across.sum(1) * down.sum(1)).real[:-1]


def kernels():
    """Yield each scale's radius and two-dimensional kernels."""
    for radius, across, down, dc in axis_taps():
        products = down[:, :, None] * across[:, None, :]
        yield radius, products[:-1] - dc[:, None, None] * products[-1]


def by_filter2d(image):
    parts = [p.copy() for _, scale in kernels() for k in scale for p in (k.real, k.imag)]
    return lambda: [cv2.filter2D(image, -1, part, borderType=cv2.BORDER_REFLECT) for part in parts]


def by_fft(image, stride):
    """Cached spectra, the least padding for each scale, and the stride folded into the spectrum."""
    rows, cols = image[::stride, ::stride].shape
    plans = []
    for radius, scale in kernels():
        small = [fft.next_fast_len(-(-(side + 2 * radius) // stride)) for side in image.shape]
        shape = [stride * side for side in small]
        plans.append((radius, small, shape, fft.fft2(scale.conj(), shape).conj() / stride**2))

    def run():
        responses = []
        for radius, small, shape, spectra in plans:
            product = spectra * fft.fft2(np.pad(image, radius, "symmetric"), shape)
            if stride > 1:
                product = product.reshape(8, stride, -1).sum(1).reshape(8, -1, stride, small[1])
                product = product.sum(2)
            responses.append(fft.ifft2(product, overwrite_x=True)[:, :rows, :cols])
        return responses

    return run


def by_matrices(image, stride):
    """One matrix product for each axis, with the mirror and the stride built into the matrices."""

    def matrices(taps, size):
        mirror = np.pad(np.eye(size, dtype=np.float32), ((len(taps.T) // 2,), (0,)), "symmetric")
        windows = sliding_window_view(mirror, len(taps.T), axis=0)[::stride]
        return np.ascontiguousarray(np.moveaxis(windows @ taps.T, 2, 0))

    plans = []
    for _, across, down, dc in axis_taps():
        right = matrices(across, image.shape[1]).transpose(0, 2, 1).copy().view(np.float32)
        plans.append((matrices(down, image.shape[0]), right, dc[:, None, None]))

    def run():
        products = ((left @ (image @ right).view(np.complex64), dc) for left, right, dc in plans)
        return [product[:-1] - dc * product[-1] for product, dc in products]

    return run


def by_patches(image, points, separable):
    """Each point's patch, times whole kernels or times the taps of one axis and then the other."""
    x, y = points.T
    whole = [scale.reshape(8, -1).T.copy().view(np.float32) for _, scale in kernels()]
    plans = [(r, a.T.copy().view(np.float32), d.T.copy(), dc) for r, a, d, dc in axis_taps()]
    margin = plans[-1][0]

    def run():
        padded, responses = np.pad(image, margin, "symmetric"), []
        for (radius, across, down, dc), matrix in zip(plans, whole, strict=True):
            side, skip = 2 * radius + 1, margin - radius
            patches = sliding_window_view(padded, (side, side))[y + skip, x + skip]
            if separable:
                sums = (patches.reshape(-1, side) @ across).view(np.complex64)
                sums = np.einsum("pyf,yf->pf", sums.reshape(len(x), side, -1), down)
                responses.append((sums[:, :-1] - dc * sums[:, -1:]).T)
            else:
                responses.append((patches.reshape(len(x), -1) @ matrix).view(np.complex64).T)
        return responses

    return run


def checked(ours, peers):
    for peer in peers.values():
        np.testing.assert_allclose(np.concatenate(peer()), ours(), atol=1e-5)
    return ours, peers


def dense(shape):
    image = noise(shape)
    ours, peers = checked(partial(KIM.responses, image), {"SciPy FFT": by_fft(image, 1)})
    return ours, {**peers, "OpenCV filter2D": by_filter2d(image)}


def strided(shape, stride):
    image = noise(shape)
    peers = {"SciPy FFT": by_fft(image, stride), "NumPy matrices": by_matrices(image, stride)}
    return checked(partial(KIM.responses, image, stride), peers)


def jets(shape, count):
    image, points = noise(shape), np.random.default_rng(1).integers(0, shape[::-1], (count, 2))
    peers = {
        "NumPy patches": by_patches(image, points, separable=False),
        "NumPy separable patches": by_patches(image, points, separable=True),
    }
    return checked(lambda: KIM.jets(image, points).T, peers)


def polar():
    bank, image = GaborBank.perronnin(), noise((128, 128))
    wx, wy = np.meshgrid(*[2 * np.pi * fft.fftfreq(256)] * 2)
    gains = []
    for (kx, ky), width in zip(bank.wave_vectors, np.repeat(bank.bandwidths, 6), strict=True):
        radial = (np.hypot(wx, wy) - np.hypot(kx, ky)) / width
        angular = np.angle((wx + 1j * wy) * (kx - 1j * ky)) / (np.pi / 12)
        gains.append(np.exp(-(radial**2 + angular**2) / 2) * (np.hypot(wx, wy) > 0) / 16)
    spectra = np.array(gains, np.float32)

    def by_folded_fft():
        product = spectra * fft.fft2(np.pad(image, (0, 128), "symmetric"))
        folded = product.reshape(24, 4, -1).sum(1).reshape(24, 64, 4, 64).sum(2)
        return [fft.ifft2(folded, overwrite_x=True)[:, :32, :32]]

    return checked(partial(bank.responses, image, 4), {"SciPy FFT": by_folded_fft})
