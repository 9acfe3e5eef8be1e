"""The jets method. No library has it, so the peer is NumPy on ready, normalised float jets."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from anylight.faces.framing import CROP_SHAPE
from anylight.matchers.jets import Jets
from anylight.render import render_face
from harness import Case


def cases() -> Iterator[Case]:
    for count in (38, 1000):
        yield Case(f"jets default, one probe on {count:,}", partial(whole, Jets(), count))
    yield Case("jets paper, one probe on 38", partial(whole, Jets.paper(), 38))
    yield Case("jets equation 2, 10,000 references", equation_2, items=10_000)


def enrolled(matcher, count):
    crops = [render_face(person, shape=CROP_SHAPE) for person in range(8)]
    templates = np.array([matcher.prepare_reference(crop) for crop in crops])
    return crops[0], templates[np.arange(count) % len(crops)]


def whole(matcher, count):
    crop, references = enrolled(matcher, count)
    return lambda: matcher.score(matcher.prepare_probe(crop), references), {}


def equation_2():
    matcher = Jets.paper()
    crop, references = enrolled(matcher, 10_000)
    probe, floats = matcher.prepare_probe(crop), references.astype(np.float32)
    floats /= np.sqrt(np.einsum("rdl,rdl->rl", floats, floats))[:, None]
    peer = partial(np.matmul, floats.reshape(len(floats), -1), probe.ravel() / 80)
    return partial(matcher.score, probe, references), {"NumPy": peer}
