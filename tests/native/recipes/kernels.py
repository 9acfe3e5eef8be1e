"""Random valid arguments for each function and method of the extension, apart from elastic's."""

import numpy as np

from anylight import _native
from native.mutations import pick

SIDES = [1, 2, 3, 4, 7, 15, 16, 17, 33]


def flag(rng):
    return bool(rng.integers(2))


def floats(rng, *shape):
    return rng.uniform(0.01, 1, shape).astype(np.float32)


def codes(rng, *shape):
    return rng.integers(-128, 128, shape, np.int8)


def image(rng, sides=SIDES):
    return floats(rng, pick(rng, sides), pick(rng, sides))


def window(rng):
    frame = 255 * floats(rng, 36, 40, *pick(rng, [(), (1,), (3,), (4,)]))
    return frame.astype(pick(rng, ["u1", "u2", "f4"]))[2:, 3:][
        : pick(rng, SIDES), : pick(rng, SIDES)
    ]


def bank_options(rng):
    wavelengths = rng.uniform(2, 9, rng.integers(1, 3)).tolist()
    return [wavelengths, pick(rng, [1, 2, 3, 6, 11]), rng.uniform(0.1, 1), rng.uniform(1, 3)]


def bank(rng):
    return _native.gabor.Bank(*bank_options(rng))


def strided_responses(rng):
    return [bank(rng), image(rng), pick(rng, [1, 1, 2, 3, 20])]


def jets_at_points(rng):
    pixels = image(rng)
    return [bank(rng), pixels, rng.integers(0, pixels.shape[::-1], (rng.integers(20), 2), np.int32)]


def illumination(rng):
    shape = (*rng.integers(1, 10, 2), *pick(rng, [(), (1,), (5,), (16,), (19,)]))
    return [floats(rng, *shape), floats(rng, *shape), floats(rng, *shape[2:]), rng.integers(3)]


def taps(rng, sites):
    weights = floats(rng, 2, *sites, 2, pick(rng, [1, 3, 5, 9, 13]))
    return weights / weights.sum(axis=-1, keepdims=True)


def forward_backward(rng):
    sites, shifts = rng.integers(1, 4, 2), (rng.integers(1, 5), pick(rng, [1, 3, 8, 9, 17]))
    log_emissions = floats(rng, *sites, *shifts, pick(rng, [1, 2, 17]))
    return [log_emissions, taps(rng, sites), 1e-6, rng.integers(1, 3), flag(rng)]


def graph_comparison(rng, fit):
    wave_vectors = floats(rng, rng.integers(1, 3), rng.integers(1, 3), 2)
    weights, depth = floats(rng, 3) * (rng.random(3) < 0.6), wave_vectors.size
    references = codes(rng, pick(rng, [0, 1, 3, 17]), depth, 80)
    if not fit:
        return [weights, wave_vectors, floats(rng, depth, 80), references]
    field = floats(rng, pick(rng, SIDES), depth, pick(rng, SIDES))
    layouts = rng.integers(-2, 4, (rng.integers(1, 3), 80, 2), np.int32)
    return [weights, wave_vectors, field, layouts, rng.integers(3), references]


def hmm_parameters(rng):
    shape = (*rng.integers(1, 4, 2), pick(rng, [1, 2, 5]), pick(rng, [4, 8]))
    mixtures = [floats(rng, *shape[:3]), floats(rng, *shape), floats(rng, *shape)]
    s2 = floats(rng, pick(rng, [0, shape[3], shape[3]]))
    options = [*rng.integers(1, 3, 2), rng.integers(3), pick(rng, [0.0, 1.0])]
    return [*mixtures, taps(rng, shape[:2]), s2, 1e-4, *options]


def hmm(rng):
    """Return a kernel, three queries, two templates and the kernel's arguments."""
    parameters = hmm_parameters(rng)
    rows, cols, _, dims = parameters[1].shape
    queries, templates = (
        codes(rng, 3, rows, cols, dims),
        codes(rng, 2, 4 * rows + 1, 4 * cols + 1, dims),
    )
    return _native.turbo_hmm.Kernel(*parameters), queries, templates, parameters


def hmm_score(rng):
    kernel, queries, templates, _ = hmm(rng)
    return [kernel, queries[0], templates[: rng.integers(3)]]


def hmm_explain(rng):
    kernel, queries, templates, _ = hmm(rng)
    return [kernel, queries[0], templates[0]]


def hmm_accumulate(rng):
    kernel, queries, templates, (weights, offsets, _, transitions, *_) = hmm(rng)
    candidates = floats(rng, rng.integers(3), offsets.shape[3])
    shapes = {
        "log_likelihood": (),
        "occupancy": weights.shape,
        "errors": offsets.shape,
        "squared_errors": offsets.shape,
        "edge_counts": transitions.shape,
        "squared_steps": offsets.shape[3:],
        "s2_evidence": candidates.shape,
    }
    rows = rng.integers(0, [3, 2], (pick(rng, [0, 1, 17]), 2), np.int32)
    sums = {name: np.zeros(shape) for name, shape in shapes.items()}
    return [kernel, queries, templates, rows, candidates, sums]


RECIPES = {
    "gabor.Bank": bank_options,
    "gabor.Bank.jets": jets_at_points,
    "gabor.Bank.planes": strided_responses,
    "gabor.Bank.responses": strided_responses,
    "faces.describe": lambda rng: [floats(rng, *_native.faces.PATCH)],
    "illumination.solve": illumination,
    "images.block_contrast": lambda rng: [image(rng, [6, 7, 16, 33]), rng.integers(1, 3)],
    "images.decode": lambda rng: [(255 * image(rng)).astype(np.uint8)],
    "images.encode": lambda rng: [image(rng)],
    "images.quantisation_step": lambda rng: [window(rng)],
    "images.resize": lambda rng: [window(rng), flag(rng), pick(rng, SIDES), pick(rng, SIDES)],
    "images.sample": lambda rng: [
        window(rng),
        flag(rng),
        *(3 * rng.normal(size=4)).view(complex).tolist(),
        *image(rng).shape,
    ],
    "images.set_exposure": lambda rng: [image(rng)],
    "images.value_range": lambda rng: [image(rng)],
    "images.warp": lambda rng: [image(rng), rng.normal(size=6).tolist(), *image(rng).shape],
    "jets.compare": lambda rng: graph_comparison(rng, fit=False),
    "jets.dense": lambda rng: [bank(rng), image(rng), flag(rng)],
    "jets.fit_and_compare": lambda rng: graph_comparison(rng, fit=True),
    "jets.normalized": lambda rng: [
        floats(rng, 2 * rng.integers(1, 4), pick(rng, SIDES)),
        flag(rng),
    ],
    "multigrid.solve": lambda rng: [image(rng), rng.uniform(0, 100), 1e-3, 20],
    "threads.num_threads": lambda rng: [],
    "threads.set_num_threads": lambda rng: [rng.integers(1, 4)],
    "threads.set_thread_is_worker": lambda rng: [flag(rng)],
    "threads.thread_is_worker": lambda rng: [],
    "turbo.forward_backward": forward_backward,
    "turbo_hmm.Kernel": hmm_parameters,
    "turbo_hmm.Kernel.accumulate": hmm_accumulate,
    "turbo_hmm.Kernel.explain": hmm_explain,
    "turbo_hmm.Kernel.score": hmm_score,
}


def use_bank(rng, made, options):
    made.responses(image(rng), 1)


def use_hmm(rng, made, parameters):
    rows, cols, _, dims = np.shape(parameters[1])
    made.score(codes(rng, rows, cols, dims), codes(rng, 1, 4 * rows + 1, 4 * cols + 1, dims))


USES = {"gabor.Bank": use_bank, "turbo_hmm.Kernel": use_hmm}
