"""Random valid arguments for the kernels that find and align faces."""

from anylight import _native
from native.mutations import pick
from native.recipes.kernels import floats, image

WEIGHTS = 52_816


def weights(rng):
    return (floats(rng, WEIGHTS) - 0.5) / 2


def search(rng):
    return [255 * image(rng), pick(rng, [64, 96]), pick(rng, [64, 96]), rng.uniform(0, 1)]


RECIPES = {
    "faces.YuNet": lambda rng: [weights(rng)],
    "faces.YuNet.detect": lambda rng: [_native.faces.YuNet(weights(rng)), *search(rng)],
    "faces.describe": lambda rng: [floats(rng, *_native.faces.PATCH)],
}
USES = {"faces.YuNet": lambda rng, made, arguments: made.detect(*search(rng))}
