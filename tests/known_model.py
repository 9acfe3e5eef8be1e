"""A made-up face model, and pairs drawn from it."""

import numpy as np

from anylight.matchers.turbo_hmm.features import decode, encode
from anylight.matchers.turbo_hmm.pairs import Pairs
from anylight.matchers.turbo_hmm.parameters import Parameters
from reference.turbo_hmm import steps_matrix


def known_model(rows, cols, components, dims, spread=0.08, seed=0):
    rng = np.random.default_rng(seed)
    shape = rows, cols, components, dims
    # The components lie in order along a line, so that a test can tell them apart.
    places = (np.arange(components) - (components - 1) / 2)[:, None]
    return Parameters(
        weights=rng.dirichlet([20] * components, (rows, cols)),
        offsets=spread * places + rng.normal(0, 0.01, shape),
        variances=rng.uniform(0.02, 0.04, shape) ** 2,
        transitions=rng.dirichlet([1, 3, 20, 3, 1], (2, rows, cols, 2)),
        s2=np.geomspace(0.01, 0.04, dims) ** 2,
    )


def draw(model, count, *, light, contrast=0.1, seed=1):
    """Return pairs, each with one shift for all its sites; and the shifts and the fields."""
    rng = np.random.default_rng(seed)
    rows, cols, _, dims = model.offsets.shape
    templates = encode(rng.normal(0.2, contrast, (count, 4 * rows + 1, 4 * cols + 1, dims)))
    shifts = rng.integers(-2, 3, (count, 2))
    queries = np.array(
        [
            cells[2 + y :: 4, 2 + x :: 4][:rows, :cols]
            for cells, (y, x) in zip(decode(templates), shifts, strict=True)
        ]
    )
    chosen = (rng.random((count, rows, cols, 1)) > model.weights.cumsum(-1)[..., :-1]).sum(-1)
    gaussians = (*np.indices((rows, cols)), chosen)
    queries += rng.normal(model.offsets[gaussians], np.sqrt(model.variances[gaussians]))
    steps = steps_matrix(rows, cols)
    noise = rng.normal(0, np.sqrt(model.s2), (count, len(steps), dims))
    fields = light * (np.linalg.pinv(steps) @ noise).reshape(queries.shape)
    both = np.arange(count, dtype=np.int32)[:, None].repeat(2, axis=1)
    return Pairs(encode(queries + fields), templates, both), shifts, fields
