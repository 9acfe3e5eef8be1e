from functools import cache

import numpy as np
import pytest

from anylight import _native
from anylight.datasets import Jitter
from anylight.datasets.crops import misalign
from anylight.matchers.elastic import Elastic
from anylight.render import Lamp, render_face
from reference import sketches as slow
from reference.elastic import fields

pytestmark = pytest.mark.native
MATCHER = Elastic.default()
SMALL = (96, 84)  # which the matcher does not resize
sketch_scores = _native.elastic.sketch_scores


@cache
def templates():
    crops = [render_face(person, shape=SMALL) for person in range(12)]
    return np.stack([MATCHER.prepare_reference(crop) for crop in [*crops, crops[0][:, ::-1]]])


def stored_jets(template):
    return template[_native.elastic.JETS_OFFSET :][: 180 * 24].reshape(15, 12, 24).astype(int)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("close", [False, True])
def test_a_sketch_equals_a_search_over_every_move(close, mirror):
    image = render_face(0, Lamp(50, 10), seed=1, warp=1, shape=SMALL)
    dense, measure, rows = fields(image)[0], slow.close if close else slow.rough, [0, 1, 12]
    expected = []
    for jets in map(stored_jets, templates()[rows]):
        turned = measure(dense, slow.mirrored(jets)) - 0.007 if mirror else -np.inf
        expected.append(max(measure(dense, jets), turned))
    found = sketch_scores(MATCHER.prepare_probe(image), templates(), rows, close, mirror)
    # A number that rounding takes past zero changes one sign, which is 0.0009 of the rough sketch.
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("close", "count"), [(False, 513), (False, 1100), (True, 129)])
@pytest.mark.parametrize("mirror", [False, True])
def test_a_sketch_does_not_depend_on_the_other_references(close, count, mirror):
    probe = MATCHER.prepare_probe(render_face(3, Lamp(40, 20)))
    rows = np.random.default_rng(count).integers(0, 13, count)
    together = sketch_scores(probe, templates(), rows, close, mirror)
    alone = np.concatenate(
        [sketch_scores(probe, one[None], None, close, mirror) for one in templates()]
    )
    np.testing.assert_array_equal(together, alone[rows])


@pytest.mark.parametrize("person", range(4))
def test_the_close_sketch_follows_a_tilted_and_larger_face(person):
    crop = misalign(render_face(person, Lamp(50, 10), seed=1), Jitter(6, 1.06, 0, 0))
    scores = sketch_scores(MATCHER.prepare_probe(crop), templates()[:12], None, True, False)
    assert scores.argmax() == person
