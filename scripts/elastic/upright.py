"""Fits the test for an upright face, on ORL and generated pictures alone."""

from collections.abc import Collection

import numpy as np
from nuisances import degraded, misaligned, relit
from numpy.typing import NDArray
from pools import FIRST_RENDERED, UNFITTED, Pool
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LogisticRegression

from anylight.faces import decode_crop, face_from_crop
from anylight.faces.framing import CROP_SHAPE
from anylight.render import random_lamp, render_face

RENDERED, PATTERNS = 500, 1500
# Weights are smooth over this many sites, so that the test does not depend on exact alignment.
SMOOTHING = (0, 1, 1, 0)
INVERSE_PENALTY = 4.0
NOBODY = -1


class Examples:
    """Upright faces, against the same faces turned and against patterns."""

    def __init__(self, orl: Pool) -> None:
        rng = np.random.default_rng(0)
        pools = [orl, orl.changed(degraded, 0), *(orl.changed(relit, seed) for seed in range(3))]
        faces = [decode_crop(face.crop) for pool in pools for face in pool.faces]
        faces += [
            render_face(FIRST_RENDERED + person, random_lamp(rng), seed=person)
            for person in range(RENDERED)
        ]
        faces = [misaligned(face[:, :: rng.choice([-1, 1])], rng) for face in faces]
        groups = np.concatenate([*(pool.groups for pool in pools), np.full(RENDERED, NOBODY)])
        turned = [np.rot90(face, rng.choice([2, 2, 2, 1, 3])) for face in faces]
        crops = [*faces, *turned, *(pattern(rng) for _ in range(PATTERNS))]

        crops = [decode_crop(face_from_crop(crop).crop) for crop in crops]
        templates = np.stack([UNFITTED.prepare_reference(crop) for crop in crops])
        self.features = gaussian_filter(UNFITTED.face_features(templates), SMOOTHING)
        self.is_face = np.arange(len(crops)) < len(faces)
        self.groups = np.concatenate([groups, groups, np.full(PATTERNS, NOBODY)])

    def fit(self, groups: Collection[int]) -> NDArray[np.float64]:
        """Return ``Elastic.face_weights``, from the people of these groups."""
        used = np.isin(self.groups, [*groups, NOBODY])
        rows = self.features[used].reshape(used.sum(), -1)
        mean = rows.mean(axis=0)
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=500).fit(
            rows - mean, self.is_face[used]
        )
        # Smoothing is symmetric, so it moves from the features to the weights.
        weights = gaussian_filter(model.coef_.reshape(1, *self.features.shape[1:]), SMOOTHING)
        return np.append(weights, model.intercept_ - model.coef_ @ mean)


def pattern(rng: np.random.Generator) -> NDArray[np.float64]:
    """Return noise or blotches, stripes, or a checkerboard."""
    kind = rng.integers(3)
    if kind == 0:
        blotches = gaussian_filter(rng.normal(size=CROP_SHAPE), np.exp(rng.uniform(-1, 2.5, 2)))
        return np.clip(0.5 + blotches / blotches.std() * rng.uniform(0.05, 0.4), 0, 1)
    y, x = np.indices(CROP_SHAPE)
    turn = np.exp(1j * rng.uniform(0, np.pi) * rng.integers(2))
    place = (x + 1j * y) * turn / rng.uniform(2, 50) + complex(*rng.random(2))
    squares = (np.floor(place.real) + np.floor(place.imag) * (kind == 1)) % 2
    dark = rng.uniform(0, 0.4)
    return dark + (1 - dark) * squares
