"""The elastic matcher's jets and decoding, slowly, from the description in docs/elastic.md."""

import numpy as np
from scipy import ndimage

from reference.turbo import belief_propagation

ROWS, COLUMNS = 6 + 6 * np.arange(15), 15 + 6 * np.arange(12)  # the sites, in the padded image


def kernel(wavelength, angle):
    sigma = 0.65 * wavelength
    y, x = np.indices((2 * round(2.5 * sigma) + 1,) * 2) - round(2.5 * sigma)
    window = np.exp(-(x * x + y * y) / (2 * sigma**2))
    window /= window.sum()
    wave = np.exp(2j * np.pi / wavelength * (x * np.cos(angle) + y * np.sin(angle)))
    return window * (wave - (window * wave).sum())


def jets(image):
    """Return rows x columns x 24 for a 96x84 image, padded by 3 rows above and 6 columns a side."""
    log = np.log(np.pad(image.astype(float), ((3, 0), (6, 6)), "symmetric") + 2 / 255)
    detail = log - ndimage.gaussian_filter(log, 2.0, radius=6)
    contrast = ndimage.gaussian_filter(np.abs(detail), 1.5, radius=6)
    even = detail / (contrast + 0.1 * contrast.mean() + 1e-3)
    parts = []
    for wavelength in (3.5, 6):
        band = np.array(
            [ndimage.convolve(even, kernel(wavelength, a * np.pi / 6)) for a in range(6)]
        )
        band /= np.sqrt(np.abs(band) * 2 * (np.abs(band).sum(axis=0) + 0.04))
        parts += [part for response in band for part in (response.real, response.imag)]
    return np.stack(parts, axis=-1)


def decode(dense, sparse):
    """Return each site's expected cosine, and its mean shift as (x, y)."""
    dy, dx = np.arange(-6, 7), np.arange(-7, 8)
    cosines = np.array(
        [
            [dense[np.ix_(y + dy, x + dx)] @ sparse[i, j] for j, x in enumerate(COLUMNS)]
            for i, y in enumerate(ROWS)
        ]
    )
    taps = np.broadcast_to([0.27, 0.46, 0.27], (2, 15, 12, 2, 3))
    posterior = belief_propagation(4.5 * cosines, taps, 1, 1e-3)
    shifts = np.stack([posterior.sum(axis=2) @ dx, posterior.sum(axis=3) @ dy], axis=-1)
    return (posterior * cosines).sum(axis=(2, 3)), shifts
