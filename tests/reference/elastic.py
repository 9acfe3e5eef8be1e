"""The elastic matcher's features, decoding and score, slowly, from docs/elastic.md."""

import numpy as np
from scipy import ndimage

from reference.turbo import belief_propagation

ROWS, COLUMNS = 6 + 6 * np.arange(15), 15 + 6 * np.arange(12)  # the sites, in the padded image
ROW, DISTANCE = np.meshgrid(np.linspace(-1, 1, 15), abs(np.linspace(-1, 1, 12)), indexing="ij")


def kernel(wavelength, angle):
    sigma = 0.65 * wavelength
    y, x = np.indices((2 * round(2.5 * sigma) + 1,) * 2) - round(2.5 * sigma)
    window = np.exp(-(x * x + y * y) / (2 * sigma**2))
    window /= window.sum()
    wave = np.exp(2j * np.pi / wavelength * (x * np.cos(angle) + y * np.sin(angle)))
    return window * (wave - (window * wave).sum())


def fields(image):
    """Return the jets (rows x columns x 24) of a 96x84 image, and its maps at the sites.

    The image is padded by 3 rows above and 6 columns a side.
    """
    log = np.log(np.pad(image.astype(float), ((3, 0), (6, 6)), "symmetric") + 2 / 255)
    light = ndimage.gaussian_filter(log, 2.0, radius=6)
    detail = log - light
    contrast = ndimage.gaussian_filter(np.abs(detail), 1.5, radius=6)
    even = detail / (contrast + 0.1 * contrast.mean() + 1e-3)
    parts, totals = [], []
    for wavelength in (3.5, 6):
        band = np.array(
            [ndimage.convolve(even, kernel(wavelength, a * np.pi / 6)) for a in range(6)]
        )
        totals.append(np.abs(band).sum(axis=0))
        band /= np.sqrt(np.abs(band) * 2 * (np.abs(band).sum(axis=0) + 0.04))
        parts += [part for response in band for part in (response.real, response.imag)]
    maps = {
        "contrast": np.log(contrast + 1e-3),
        "light": light,
        "sharpness": np.log(totals[0] / totals[1]),
    }
    return np.stack(parts, axis=-1), {name: at_sites(field) for name, field in maps.items()}


def at_sites(field):
    return field[np.ix_(ROWS, COLUMNS)]


def decode(dense, sparse):
    """Return each site's similarity, its mean shift as (x, y), and the posterior's certainty."""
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
    return (posterior * cosines).sum(axis=(2, 3)), shifts, np.sqrt((posterior**2).sum(axis=(2, 3)))


def smoothed(grid):
    for axis in (0, 1, 0, 1):
        grid = ndimage.correlate1d(grid, [0.25, 0.5, 0.25], axis, mode="nearest")
    return grid


def squeezed(values):
    return values / (1 + np.abs(values))


def features(dense, maps, mean_jets, usual, whitening):
    """Return features x 15 x 12, each less its usual value, and the novelty of each site."""
    powers = dense[..., ::2] ** 2 + dense[..., 1::2] ** 2
    cells = np.array(
        [[powers[y - 3 : y + 3, x - 3 : x + 3].mean(axis=(0, 1)) for x in COLUMNS] for y in ROWS]
    )

    def by_band(values):
        return np.moveaxis(values.reshape(15, 12, 2, 6).sum(axis=-1), -1, 0)

    log_powers, even = np.moveaxis(np.log(cells + 0.01), -1, 0), at_sites(dense)[..., ::2]
    banded = [by_band(v) for v in (cells**2, at_sites(powers) ** 2, even, even**2)]
    typicality, light = decode(dense, mean_jets)[0], maps["light"]
    relative = maps["contrast"] - maps["contrast"].mean()
    texture = np.concatenate([log_powers, *banded, [typicality, maps["sharpness"], relative]])
    nearby = np.array([smoothed(grid).ravel() for grid in texture - usual[:23]])
    novelty = (network(whitening, nearby) ** 2).mean(axis=0).reshape(15, 12)
    others = [np.log(novelty + 0.1), maps["contrast"], light, light - light.mean()]
    return np.concatenate([texture, others]) - usual, novelty


def site_inputs(features, usual):
    smooth = np.array([smoothed(grid) for grid in features])
    mean = features.mean(axis=(1, 2), keepdims=True)
    spread = np.sqrt(((smooth - mean) ** 2).mean(axis=(1, 2), keepdims=True))
    views = np.broadcast_arrays(features, smooth, mean, spread, usual)
    return np.concatenate([*views, [ROW, DISTANCE]]).reshape(-1, 180)


def face_inputs(features):
    return features[:-3].reshape(-1, 5, 3, 4, 3).mean(axis=(2, 4)).ravel()


def network(layers, inputs):
    """Return outputs x columns for inputs x columns."""
    for depth, layer in enumerate(layers):
        inputs = np.maximum(inputs, 0) if depth else inputs
        inputs = np.einsum("io,ic->oc", layer[:-1].astype(float), inputs) + layer[-1][:, None]
    return inputs


def mirror_image(jets):
    """Reverse each row of sites, and turn each angle a to pi - a."""
    values = (jets[..., ::2] + 1j * jets[..., 1::2])[:, ::-1].reshape(15, 12, 2, 6)
    turned = np.concatenate([values[..., :1].conj(), values[..., :0:-1]], axis=-1)
    return np.stack([turned.real, turned.imag], axis=-1).reshape(15, 12, 24)


def score_terms(dense, probe_maps, jets, reference_maps, styles):
    """Return each named term at each site, in the kernel's order."""
    direct, mirror = decode(dense, jets), decode(dense, mirror_image(jets))
    fits = [np.mean(found[0] * np.abs(found[0])) for found in (direct, mirror)]
    mirrored = fits[1] > fits[0] + 0.004
    similarity, shifts, certainty = mirror if mirrored else direct
    y, x = np.floor(np.indices((15, 12)) + np.moveaxis(shifts, -1, 0)[::-1] / 6 + 0.5).astype(int)
    a = {name: grid[y.clip(0, 14), x.clip(0, 11)] for name, grid in probe_maps.items()}
    b = {name: grid[:, ::-1] if mirrored else grid for name, grid in reference_maps.items()}
    lower, higher = (
        {name: pick(a[name], b[name]) for name in a} for pick in (np.minimum, np.maximum)
    )
    gap = squeezed(2 * np.abs(a["light"] - b["light"]))

    across, down = np.moveaxis(np.floor(shifts + 0.5).astype(int), -1, 0)
    products = dense[ROWS[:, None] + down, COLUMNS + across] * (
        mirror_image(jets) if mirrored else jets
    )

    def roughness(shift):
        above, left = np.vstack([shift[:1], shift[:-1]]), np.hstack([shift[:, :1], shift[:, :-1]])
        return squeezed((np.abs(shift - above) + np.abs(shift - left)) / 2)

    terms = {
        "similarity": similarity,
        "coarse similarity": 2 * products[..., 12:].sum(axis=-1),
        "face similarity": similarity.mean(),
        "feature similarity": np.average(similarity, weights=np.exp(lower["contrast"]) ** 2),
        "nearby excess": smoothed(similarity - (a["background"] + b["background"]) / 2),
        "certainty": certainty,
        "lower visibility": lower["visibility"],
        "higher visibility": higher["visibility"],
        "face visibility": higher["visibility"].mean(),
        "lower background": lower["background"],
        "higher background": higher["background"],
        "lower contrast": squeezed((lower["contrast"] + 3) / 2),
        "higher contrast": squeezed((higher["contrast"] + 3) / 2),
        "lower sharpness": squeezed(lower["sharpness"]),
        "higher sharpness": squeezed(higher["sharpness"]),
        "light gap": gap,
        "face light gap": gap.mean(),
        "shared light": np.prod([squeezed(m["light"] - m["light"].mean()) for m in (a, b)], axis=0),
        "shared style": squeezed(np.mean(styles[0] * styles[1])),
        "roughness down": roughness(shifts[..., 1]),
        "roughness across": roughness(shifts[..., 0]),
        "row": ROW,
        "distance from middle": DISTANCE,
        "mirrored": float(mirrored),
    }
    return {name: np.broadcast_to(term, (15, 12)).ravel() for name, term in terms.items()}


def score(layers, terms):
    ordinary, *sharing = np.exp(network(layers, terms).clip(max=30).mean(axis=1))
    against_sharing = 1 / sum(1 / ratio for ratio in sharing) + np.exp(-2.5)
    return -np.log(1 / ordinary + 1 / against_sharing)
