"""Random valid arguments for the network's kernels."""

import numpy as np

from native.recipes.kernels import codes


def cosines(rng):
    dims, first = rng.integers(1, 200), rng.integers(9)
    return [codes(rng, dims), codes(rng, rng.integers(30), first + dims + 3), first]


def style(rng):
    return [rng.integers(0, 256, (112, 112, 3), np.uint8)]


RECIPES = {"network.cosines": cosines, "network.style": style}
