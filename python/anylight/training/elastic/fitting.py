"""The stages of the fit, in order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from anylight.errors import InputError
from anylight.faces import Face
from anylight.matchers.elastic.matcher import Elastic, Layers
from anylight.training.damage import FAMILIES
from anylight.training.elastic.evidence import Costs, PairExamples, fit_evidence_network
from anylight.training.elastic.examples import Scenes, misaligned, non_faces, retaken, sources
from anylight.training.elastic.single import SiteExamples, fit_face_network, unfitted
from anylight.training.labelled import LabelledFaces, Pairs

# Scenes of generated damage and steps of training, at an effort of 1.
SITE_SCENES, PAIR_SCENES, UNSEEN_SCENES, UPRIGHT_SCENES = 6400, 4400, 500, 1500
COPY_SCENES, COVERED_SCENES = 700, 700
SITE_STEPS, FACE_STEPS, EVIDENCE_STEPS = 16_000, 6000, 5000
# These families look most like skin, and so get three times as many scenes.
_SKIN_LIKE = ("lettering", "shadows", "specks")
_MEAN_OF = 800  # faces
SHARED_DAMAGE = Costs(rejecting=0.2, accepting=70, shares_pattern=True)
UNSEEN_DAMAGE = Costs(rejecting=0.01, accepting=5, shares_pattern=True)
COPIES = Costs(rejecting=1.5)
ONE_DAMAGED = Costs(rejecting=0.3, accepting=4)


@dataclass(frozen=True)
class PairSet:
    """Pairs of one kind, true and false, and what errors on them cost."""

    data: LabelledFaces
    pairs: Pairs
    costs: Costs


def fit_elastic(
    data: LabelledFaces,
    pair_sets: Sequence[PairSet] | None = None,
    *,
    weights: NDArray[np.float64] | None = None,
    whole_photos: Sequence[Face] = (),
    families: Collection[str] = tuple(FAMILIES),
    start: Elastic | None = None,
    effort: float = 1.0,
) -> Elastic:
    """Fit a model of ``elastic``.

    Parameters
    ----------
    data
        Undamaged faces of at least three people.
    pair_sets
        The undamaged pairs to learn from. The default is a sample of ``data``'s.
    weights
        How often each face is drawn for generated damage. The default is equally often.
    whole_photos
        Photos that were wrongly taken as crops, for the face network to refuse.
    families
        The families of generated damage to learn from.
    start
        A model to refit. Only its evidence network changes, which suits a few dozen people.
    effort
        Scales the numbers of generated examples and of steps. At 1 the fit takes a few minutes.
    """
    weights = data.usable * (np.ones(len(data)) if weights is None else weights)
    if len(set(data.people[weights > 0])) < 3:
        raise InputError("elastic cannot be fitted on usable faces of fewer than 3 people.")
    scenes = Scenes(data, weights / weights.sum(), families)
    model, examples = (start, []) if start else fit_single_faces(scenes, whole_photos, effort)
    sets = list(pair_sets or [_sampled_pairs(data, effort)])
    examples += [
        PairExamples.of(model, one.data, one.pairs, one.costs)
        for one in [*sets, copies(scenes, effort), *damaged_pairs(scenes, effort)]
        if len(one.pairs)
    ]
    network = fit_evidence_network(
        examples, _steps(EVIDENCE_STEPS, effort), start.evidence_network if start else None
    )
    return replace(model, evidence_network=network)


def fit_single_faces(
    scenes: Scenes, whole_photos: Sequence[Face], effort: float
) -> tuple[Elastic, list[PairExamples]]:
    """Fit all but the evidence network, and return examples of damage that the model does not know.

    Those come from site networks that were fitted without that damage. They teach the evidence
    network not to trust visibility blindly.
    """
    rng, families = np.random.default_rng(0), list(scenes.families)
    rows = rng.choice(len(scenes.data), _scaled(_MEAN_OF, effort), p=scenes.weights)
    model = unfitted([scenes.data.faces[row] for row in rows])
    sites, steps = (
        SiteExamples.draw(model, _favouring_skin_like(scenes), _scaled(SITE_SCENES, effort)),
        _steps(SITE_STEPS, effort),
    )
    unseen = []
    for seed, unknown in enumerate((families[::2], families[1::2]), 4):
        seen = replace(scenes, families=unknown).draw(
            _scaled(UNSEEN_SCENES, effort), seed, twice=True
        )
        seen = _loosely_aligned(seen)
        ignorant = replace(model, site_network=sites.fit(steps // 8, unknown))
        unseen.append(PairExamples.of(ignorant, seen, seen.within_scenes(), UNSEEN_DAMAGE))

    upright = fit_upright_test(model, scenes, whole_photos, effort)
    return replace(model, site_network=sites.fit(steps), face_network=upright), unseen


def fit_upright_test(
    model: Elastic, scenes: Scenes, whole_photos: Sequence[Face], effort: float
) -> Layers:
    """Fit the face network, on faces that may be damaged and loosely framed."""
    seen, rng = scenes.draw(_steps(UPRIGHT_SCENES, effort), 3, clean=0.75), np.random.default_rng(3)
    faces = [
        misaligned(face, rng, rng.uniform(0, 1.6), min(rng.uniform(0.72, 1.4), 1))
        for face in seen.faces
    ]
    others = [
        other for row in sources(seen)[::2] for other in non_faces(scenes.data.faces[row], rng)
    ]
    if "covers" in scenes.families:  # half of a face is still a face
        faces += replace(scenes, families=["covers"]).draw(_steps(COVERED_SCENES, effort), 7).faces
    return fit_face_network(model, faces, [*others, *whole_photos], _steps(FACE_STEPS, effort))


def copies(scenes: Scenes, effort: float) -> PairSet:
    """Return faces with their own copies. Without these, a perfect match looks like a pattern."""
    seen, rng = (
        scenes.draw(_scaled(COPY_SCENES, effort), seed=6, clean=0.9),
        np.random.default_rng(0),
    )
    both = seen + replace(seen, faces=[retaken(face, rng) for face in seen.faces])
    return PairSet(both, rng.permuted(np.arange(len(both)).reshape(2, -1).T, axis=1), COPIES)


def damaged_pairs(scenes: Scenes, effort: float) -> list[PairSet]:
    """Return pairs that share damage, and pairs of a damaged face and a clean one."""
    seen = _favouring_skin_like(scenes).draw(_scaled(PAIR_SCENES, effort), seed=2, twice=True)
    seen = _loosely_aligned(seen)
    pairs = seen.within_scenes()
    mixed = np.stack([pairs[:, 0], len(seen) + sources(seen)[pairs[:, 1]]], axis=1)
    mixed = mixed[seen.same(pairs) | (np.arange(len(pairs)) % 5 == 0)]
    mixed[::2] = mixed[::2, ::-1]
    return [PairSet(seen, pairs, SHARED_DAMAGE), PairSet(seen + scenes.data, mixed, ONE_DAMAGED)]


def _loosely_aligned(seen: LabelledFaces) -> LabelledFaces:
    """Move half of the faces, as damage misleads a detector. Patterns then match less exactly."""
    rng = np.random.default_rng(0)
    amounts = rng.uniform(-1, 1, len(seen)).tolist()
    faces = zip(seen.faces, amounts, strict=True)
    return replace(seen, faces=[misaligned(f, rng, a) if a > 0 else f for f, a in faces])


def _favouring_skin_like(scenes: Scenes) -> Scenes:
    again = [name for name in _SKIN_LIKE if name in scenes.families]
    return replace(scenes, families=[*scenes.families, *again, *again])


def _sampled_pairs(data: LabelledFaces, effort: float) -> PairSet:
    every = np.ones(len(data), bool)
    true = data.draw(every, every, _scaled(4000, effort), same=True)
    false = data.draw(every, every, _scaled(40_000, effort))
    return PairSet(data, np.vstack([true, false]), Costs(rejecting=6, accepting=60, misranking=1))


def _scaled(count: int, effort: float) -> int:
    return max(round(count * effort), 10)


def _steps(count: int, effort: float) -> int:
    """Half of the examples still need all the steps."""
    return _scaled(count, min(2 * effort, 1))
