"""Fits what elastic knows of one face: the mean face, the site network and the face network."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from anylight import _native
from anylight._support.threads import map_in_threads
from anylight.faces import Face
from anylight.matchers.elastic.matcher import Elastic, Layers
from anylight.recognition.pipeline import Pipeline
from anylight.training.elastic.examples import Scenes, sources
from anylight.training.elastic.network import Trainer, Values
from anylight.training.labelled import map_pairs
from anylight.training.whitening import whitening

_core = _native.elastic
_SITES = _core.SITES[0] * _core.SITES[1]
_SIMILARITY = 0  # its place among the score terms
# The sites of one face are alike, so a sample of them teaches as much.
_SITES_USED = 48
_SITE_WIDTHS, _FACE_WIDTHS = (48, 16, 2), (16, 1)
# Of visibility and of background similarity, so that their errors count about alike.
_TARGET_SCALES = np.array([3, 8], np.float32)
_BATCH = 512
# Added to the variance of each direction of the standardised features, so that none is blown up.
_VARIANCE_FLOOR = 0.02
# The log odds that a face needs. More refuses more whole photos, and more damaged faces.
_FACE_ODDS = 1.0


def unfitted(faces: Sequence[Face]) -> Elastic:
    """Return a model that knows what these faces are like, and has empty networks."""
    model = Elastic(
        mean_jets=np.zeros((_SITES, _core.JET), np.int8),
        usual_features=np.zeros((_core.FEATURES, _SITES), np.float32),
        site_whitening=_empty(_core.TEXTURE_FEATURES, _core.TEXTURE_FEATURES),
        face_whitening=_empty(_core.TEXTURE_FEATURES, _core.TEXTURE_FEATURES),
        site_network=_empty(_core.SITE_INPUTS, 2),
        face_network=_empty(_core.FACE_INPUTS, 1),
        evidence_network=_empty(_core.TERMS, _core.KINDS),
    )
    mean = np.exp(sum(np.log(face.grey + 0.02) for face in faces) / len(faces)) - 0.02
    mean_jets = _jets(model.prepare_reference((mean + mean[:, ::-1]) / 2)[None])[0]
    model = replace(model, mean_jets=mean_jets.astype(np.int8))
    model = _with_usual_features(model, faces)
    own = np.stack([_inputs(model, face)[0][: 2 * _core.FEATURES] for face in faces], axis=1)
    plain, smoothed = (part[: _core.TEXTURE_FEATURES] for part in np.split(own, 2))
    model = replace(
        model,
        site_whitening=_whitening(smoothed.reshape(len(smoothed), -1)),
        face_whitening=_whitening(plain.mean(axis=2)),
    )
    return _with_usual_features(model, faces)  # the novelty is a feature too


def _empty(inputs: int, outputs: int) -> Layers:
    return (np.zeros((inputs + 1, outputs), np.float32),)


def _with_usual_features(model: Elastic, faces: Sequence[Face]) -> Elastic:
    left = sum(_inputs(model, face)[0][: _core.FEATURES] for face in faces) / len(faces)
    return replace(model, usual_features=model.usual_features + np.float32(left))


def _whitening(features: Values) -> Layers:
    covariance = np.cov(features)
    floor = np.diag(_VARIANCE_FLOOR * covariance.diagonal() + 1e-6)
    return (whitening(features.mean(axis=1), covariance + floor).astype(np.float32),)


@dataclass(frozen=True)
class SiteExamples:
    """Sites of damaged and clean faces, one to a row, with the two numbers to be learnt of each.

    Visibility is the squared cosine between the jet and the undamaged face's. The background is the
    mean similarity to the strangers of the same scene.
    """

    inputs: Values
    targets: Values
    families: NDArray[np.str_]

    @classmethod
    def draw(cls, model: Elastic, scenes: Scenes, count: int) -> Self:
        seen = scenes.draw(count, seed=1, clean=0.25)
        pairs, pipeline = seen.within_scenes(), Pipeline(model)
        similarity = map_pairs(
            lambda probe, templates: model.score_terms(probe, templates)[:, [_SIMILARITY, -1]],
            pipeline,
            seen.faces,
            pairs,
        )
        grids = similarity[:, 0].reshape(-1, *_core.SITES)
        grids = np.where(similarity[:, 1, :1, None] > 0, grids[..., ::-1], grids)
        total, rivals = np.zeros((len(seen), _SITES)), np.bincount(pairs[:, 1], minlength=len(seen))
        np.add.at(total, pairs[:, 1], grids.reshape(-1, _SITES))
        originals, which = np.unique(sources(seen), return_inverse=True)
        clean = pipeline.stacked([scenes.data.faces[row] for row in originals])
        is_moved = seen.where(damage="warps")  # which changes the jets, and hides nothing

        def one(row: int) -> tuple[Values, Values]:
            probe = model.prepare_probe(seen.faces[row].grey)
            a, b = _jets(np.stack([_core.template_of(probe), clean[which[row]]]))
            cosine = (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1) + 1e4)
            visibility = np.maximum(cosine, is_moved[row]).clip(0, 1) ** 2
            targets = np.stack([visibility, total[row] / rivals[row]], axis=1)
            sites = np.random.default_rng(row).permutation(_SITES)[:_SITES_USED]
            return model.kernel.network_inputs(probe)[0].T[sites], targets[sites]

        rows = np.flatnonzero(rivals)
        inputs, targets = map(np.vstack, zip(*map_in_threads(one, rows.tolist()), strict=True))
        return cls(inputs, targets, seen.label("damage")[rows].repeat(_SITES_USED))

    def fit(self, steps: int, without: Collection[str] = ()) -> Layers:
        """Fit the site network by least squares, ``without`` some families of damage."""
        rng, rows = np.random.default_rng(0), np.flatnonzero(~np.isin(self.families, list(without)))
        trainer = Trainer(self.inputs[rows[::37]].T, _SITE_WIDTHS, steps, rate=5e-3, penalty=2e-5)
        for _ in range(steps):
            batch = rows[rng.integers(len(rows), size=_BATCH)]
            wanted = (self.targets[batch] * _TARGET_SCALES).T
            trainer.step(self.inputs[batch].T, partial(_squared_error_gradient, wanted))
        *hidden, last = trainer.layers
        return (*hidden, last / _TARGET_SCALES)


def fit_face_network(
    model: Elastic, faces: Sequence[Face], others: Sequence[Face], steps: int
) -> Layers:
    """Fit the test for an upright face by logistic loss, on ``faces`` against ``others``."""
    inputs = np.stack(list(map_in_threads(lambda face: _inputs(model, face)[1], [*faces, *others])))
    is_face, rng = np.arange(len(inputs)) < len(faces), np.random.default_rng(0)
    trainer = Trainer(inputs.T, _FACE_WIDTHS, steps, rate=3e-3, penalty=1e-4)
    noise = 0.4 * inputs.std(axis=0)  # so that the test leans on many features, and not on a few
    for _ in range(steps):
        batch = rng.integers(len(inputs), size=_BATCH // 4)
        noisy = inputs[batch] + noise * rng.standard_normal((len(batch), len(noise)), np.float32)
        trainer.step(noisy.T, partial(_logistic_gradient, is_face[batch]))
    layers = trainer.layers
    layers[-1][-1] -= _FACE_ODDS
    return layers


def _squared_error_gradient(wanted: Values, outputs: Values) -> Values:
    return np.asarray((outputs - wanted) / outputs.shape[-1])


def _logistic_gradient(wanted: NDArray[np.bool_], outputs: Values) -> Values:
    return np.asarray((expit(outputs) - wanted) / outputs.shape[-1])


def _inputs(model: Elastic, face: Face) -> tuple[Values, Values]:
    return model.kernel.network_inputs(model.prepare_probe(face.grey))


def _jets(templates: NDArray[np.int8]) -> Values:
    jets = templates[:, _core.JETS_OFFSET :][:, : _SITES * _core.JET]
    return jets.reshape(-1, _SITES, _core.JET).astype(np.float32)
