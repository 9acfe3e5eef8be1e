"""Random valid arguments for each function and method of the elastic matcher's kernel."""

from itertools import pairwise

from anylight import _native
from native.recipes.kernels import codes, flag, floats, image

core = _native.elastic


def network(rng, inputs, outputs):
    widths = [inputs, *rng.integers(1, 20, rng.integers(3)), outputs]
    return [floats(rng, a + 1, b) - 0.5 for a, b in pairwise(widths)]


def model(rng):
    sites = core.SITES[0] * core.SITES[1]
    shapes = (core.SITE_INPUTS, 2), (core.FACE_INPUTS, 1), (core.TERMS, core.KINDS)
    whitenings = [(core.TEXTURE_FEATURES,) * 2] * 2
    networks = [network(rng, *shape) for shape in (*whitenings, *shapes)]
    return [flag(rng), codes(rng, sites, core.JET), floats(rng, core.FEATURES, sites), *networks]


def preparation(rng):
    inside = (image(rng) > 0.3).astype("u1") if flag(rng) else None
    return [core.Matcher(*model(rng)), image(rng), inside, image(rng) if flag(rng) else None]


def comparison(rng, count=None):
    matcher, *crop = preparation(rng)
    count = rng.integers(7) if count is None else count
    return [matcher, matcher.prepare(*crop), codes(rng, count, core.TEMPLATE_BYTES)]


def sketch(rng):
    return [*comparison(rng, 6)[1:], rng.integers(0, 6, 4), flag(rng), flag(rng)]


def explanation(rng):
    matcher, probe, templates = comparison(rng, 1)
    return [matcher, probe, templates[0]]


def use_matcher(rng, made, arguments):
    probe = made.prepare(image(rng), None, None)
    made.score(probe, core.template_of(probe)[None])


RECIPES = {
    "elastic.Matcher": model,
    "elastic.Matcher.explain": explanation,
    "elastic.Matcher.network_inputs": lambda rng: comparison(rng)[:2],
    "elastic.Matcher.prepare": preparation,
    "elastic.Matcher.score": comparison,
    "elastic.score_terms": lambda rng: comparison(rng)[1:],
    "elastic.sketch_scores": sketch,
    "elastic.summary_of": lambda rng: comparison(rng)[1:2],
    "elastic.template_of": lambda rng: comparison(rng)[1:2],
}
USES = {"elastic.Matcher": use_matcher}
