"""The similarities and the fit of the layout, against their definitions."""

import itertools

import numpy as np
import pytest

import anylight
from anylight.gabor import GaborBank
from anylight.matchers.jets import Jets, layout
from anylight.render import Lamp, render_face

pytestmark = pytest.mark.native


def face(person, **options):
    return render_face(person, shape=(128, 112), **options)


def templates(matcher, crops):
    return np.array([matcher.prepare_reference(crop) for crop in crops])


def unit_jets(graph):
    jets = (graph[0::2] + 1j * graph[1::2].astype(float)).T
    return jets / np.linalg.norm(jets, axis=1, keepdims=True)


def displaced(one, other, bank):
    weights, phases, k = abs(one * other), np.angle(one * other.conj()), bank.wave_vectors
    unwrapped, d = phases.copy(), np.zeros(2)
    for first in reversed(range(0, len(k), bank.orientations)):
        new = slice(first, first + bank.orientations)
        unwrapped[new] = k[new] @ d + np.angle(np.exp(1j * (phases[new] - k[new] @ d)))
        weighted = k[first:].T * weights[first:]
        normal = weighted @ k[first:]
        d = np.linalg.solve(
            normal + 1e-3 * normal.trace() * np.eye(2), weighted @ unwrapped[first:]
        )
    return weights @ np.cos(phases - k @ d)


SLOW = {
    "phase": lambda a, b, _: (abs(a) * abs(b)) @ np.cos(np.angle(a) - np.angle(b)),
    "magnitude": lambda a, b, _: abs(a) @ abs(b),
    "displacement": displaced,
    "combined": lambda a, b, bank: 0.75 * abs(a) @ abs(b) + 0.25 * displaced(a, b, bank),
}


def slow_score(matcher, graph, template):
    pairs = zip(unit_jets(graph), unit_jets(template), strict=True)
    return np.mean([SLOW[matcher.similarity](a, b, matcher.bank) for a, b in pairs])


@pytest.mark.parametrize("similarity", SLOW)
@pytest.mark.parametrize("bank", [GaborBank.kim(), GaborBank([5], 3, 0.5)])
def test_similarities_agree_with_their_formulas(similarity, bank):
    matcher = Jets(bank, similarity, fit=False)
    references = templates(matcher, [face(0), face(1), np.random.default_rng(0).random((128, 112))])
    probe = matcher.prepare_probe(face(0, lamp=Lamp(50, 10), seed=1))
    expected = [slow_score(matcher, probe, template) for template in references]
    np.testing.assert_allclose(matcher.score(probe, references), expected, atol=2e-5)


@pytest.mark.parametrize("root", [False, True])
def test_a_probe_holds_the_unit_jet_of_every_pixel(root):
    matcher, crop = Jets(logarithm=False, root_magnitudes=root), face(2)
    jets = matcher.bank.responses(crop).astype(complex)
    jets = abs(jets) ** (0.5 if root else 1) * np.exp(1j * np.angle(jets))
    field = matcher.prepare_probe(crop).transpose(1, 0, 2)
    found = field[0::2] + 1j * field[1::2]
    np.testing.assert_allclose(found, jets / np.linalg.norm(jets, axis=0), atol=1e-3)


def test_the_fit_takes_the_pose_with_the_best_phase_similarity():
    matcher, probe = Jets(max_shift=3), np.roll(face(0, seed=1), (-3, 2), (0, 1))
    field, crops = matcher.prepare_probe(probe), [face(person) for person in range(3)]
    references = templates(matcher, crops)
    scores = matcher.score(field, references)
    shifts = itertools.product(range(-3, 4), repeat=2)
    poses = [
        np.clip(at + shift, 0, (111, 127)) for shift in shifts for at in layout.posed_layouts()
    ]
    graphs = [field[pose[:, 1], :, pose[:, 0]].T for pose in poses]
    for crop, template, score in zip(crops, references, scores, strict=True):
        best = np.argmax([np.vdot(unit_jets(g), unit_jets(template)).real for g in graphs])
        np.testing.assert_array_equal(matcher.fitted_landmarks(probe, crop), poses[best])
        assert score == pytest.approx(slow_score(matcher, graphs[best], template), abs=2e-5)


def test_displacement_forgives_a_shift_that_ruins_the_phase_similarity():
    def score(similarity):
        matcher = Jets.paper(similarity=similarity)
        probe = matcher.prepare_probe(np.roll(face(0), (2, 3), (0, 1)))
        return matcher.score(probe, templates(matcher, [face(0)]))[0]

    assert score("phase") < 0.5
    assert score("displacement") > 0.9


@pytest.mark.parametrize("matcher", [Jets(max_shift=2), Jets(fit=False)])
def test_a_score_depends_on_neither_the_batch_nor_the_threads(matcher):
    probe = matcher.prepare_probe(face(0))
    references = np.random.default_rng(0).integers(-128, 128, (150, 48, 80), np.int8)
    before = anylight.get_num_threads()
    try:
        anylight.set_num_threads(3)
        together = matcher.score(probe, references)
    finally:
        anylight.set_num_threads(before)
    alone = [matcher.score(probe, template[None])[0] for template in references]
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("similarity", SLOW)
@pytest.mark.parametrize("fit", [False, True])
def test_a_face_scores_one_on_itself_and_zero_on_a_blank(similarity, fit):
    matcher, blank = Jets(similarity=similarity, fit=fit), np.zeros((128, 112), np.float32)
    references = templates(matcher, [face(0), blank])
    scores = [matcher.score(matcher.prepare_probe(crop), references) for crop in (face(0), blank)]
    np.testing.assert_allclose(scores, [[1, 0], [0, 0]], atol=1e-3)
    assert matcher.score(matcher.prepare_probe(blank), references[:0]).shape == (0,)
