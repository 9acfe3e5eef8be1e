"""Fits the network behind ``face.quality``, on faces that are damaged by known amounts.

A target that is not known of a face is NaN, and teaches nothing.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from anylight._support.threads import map_in_threads
from anylight.faces import Face, face_from_crop
from anylight.faces.quality import estimates
from anylight.faces.quality.estimates import QualityModel
from anylight.faces.quality.features import quality_features
from anylight.render import random_lamp, render_face
from anylight.training.elastic.network import Trainer, Values
from anylight.training.labelled import LabelledFaces, Rows
from anylight.training.shipped.folds import folds_of
from anylight.training.shipped.quality_examples import PATTERNS, Degrader

# How often each source is drawn. Harsh light and turned heads are rare, and matter most.
# Rendered faces bring stubble, which is otherwise taken for noise.
_SHARES = {"lfw": 8, "yaleb": 7, "pointing04": 6, "muct": 5, "london": 3, "orl": 2, "yalea": 1}
_PATTERNED_SHARE, _WARPED_SHARE, _RENDERED_SHARE = 2, 2, 5
# A stretched face keeps its detail, but in the wrong places. This is what it counts as.
_WARPED_CLARITY = 0.4
_FIRST_RENDERED, _RENDERED = 200_000, 1500
# How far the nose lies off the face's midline, as a share of its height, at these turns.
_NOSE_OFFSETS, _DEGREES = (0, 0.11, 0.18, 0.23), (0, 15, 30, 45)
_WIDTHS, _BATCH = (64, 48), 128
# Noise on the inputs, in their own spreads, so that the network leans on many and not on a few.
_INPUT_NOISE = 0.3
# Of these errors, beside those of the turn and the clarity.
_SHARPNESS_WEIGHT, _COVER_WEIGHT = 2, 0.15


@dataclass(frozen=True)
class QualityExamples:
    """The network's inputs and targets, one example to a row, and each one's fold (-1: none)."""

    inputs: Values
    targets: Values
    folds: Rows

    @classmethod
    def draw(cls, corpus: LabelledFaces, count: int = 30_000) -> Self:
        """Make ``count`` examples from the corpus and from rendered faces."""
        rng = np.random.default_rng(0)
        faces = [*corpus.faces, *_rendered(rng)]
        folds = np.append(folds_of(corpus), [-1] * _RENDERED)
        turns = np.append(_turns(corpus), [0] * _RENDERED)
        # News photos, and those of a video camera, are less sharp than their size would allow.
        is_soft = np.append(corpus.where(set=("lfw", "pointing04")), [False] * _RENDERED)
        weights = np.append(_weights(corpus), [_RENDERED_SHARE / _RENDERED] * _RENDERED)
        rows = rng.choice(len(faces), count, p=weights / weights.sum())
        clarities = np.select(
            [corpus.where(damage=""), corpus.where(damage="warps")], [1, _WARPED_CLARITY], np.nan
        )
        clarities, degrader = np.append(clarities, [1] * _RENDERED), Degrader.draw(rng)

        def example(number: int) -> tuple[Values, Values]:
            row, own = rows[number], np.random.default_rng([2, number])
            crop, sharpness, clarity, covered = degrader.apply(faces[row], bool(is_soft[row]), own)
            scaled = (
                turns[row] / estimates.TURN_UNIT,
                np.log2(sharpness / estimates.SHARPEST),
                clarity * clarities[row] / estimates.CLARITY_UNIT,
            )
            return quality_features(crop), np.append(scaled, covered).astype(np.float32)

        inputs, targets = map(np.stack, zip(*map_in_threads(example, range(count)), strict=True))
        return cls(inputs, targets, folds[rows])

    def fit(self, folds: Collection[int], steps: int = 6000) -> QualityModel:
        """Fit the network on the people of these folds, and on the rendered faces."""
        rng, rows = np.random.default_rng(0), np.flatnonzero(np.isin(self.folds, [*folds, -1]))
        sample = self.inputs[rows[:4000]]
        widths = (*_WIDTHS, self.targets.shape[1])
        trainer = Trainer(sample.T, widths, steps, rate=1.5e-3, penalty=2e-4)
        noise = rng.standard_normal(sample.shape, np.float32) * _INPUT_NOISE * sample.std(axis=0)
        for _ in range(steps):
            batch = rng.choice(rows, _BATCH)
            noisy = self.inputs[batch] + noise[rng.integers(len(noise), size=_BATCH)]
            trainer.step(noisy.T, partial(_loss_gradient, self.targets[batch].T))
        return trainer.layers


def save_quality_model(model: QualityModel, file: Path) -> None:
    """Write a fit as `load_quality_model` reads it."""
    np.savez(file, *(layer.astype(np.float16) for layer in model))


def _loss_gradient(wanted: Values, outputs: Values) -> Values:
    """Huber's loss for the turn, sharpness and clarity, and the logistic one for the cells."""
    errors = 2 * (outputs - wanted).clip(-0.3, 0.3)
    errors[estimates.SHARPNESS] *= _SHARPNESS_WEIGHT
    cells = estimates.COVERED
    errors[cells] = _COVER_WEIGHT * (expit(outputs[cells]) - wanted[cells])
    return np.asarray(np.nan_to_num(errors) / outputs.shape[1])


def _weights(corpus: LabelledFaces) -> Values:
    groups = [(corpus.where(set=name, damage=""), share) for name, share in _SHARES.items()]
    groups.append((corpus.where(damage=PATTERNS), _PATTERNED_SHARE))
    groups.append((corpus.where(damage="warps"), _WARPED_SHARE))
    weights, usable = np.zeros(len(corpus)), corpus.usable
    for rows, share in groups:
        weights[rows & usable] = share / max((rows & usable).sum(), 1)
    return weights


def _turns(corpus: LabelledFaces) -> Values:
    """Return Pointing's own angles, and elsewhere what the clean photo's landmarks suggest."""
    photos = list(zip(corpus.label("set").tolist(), corpus.label("key").tolist(), strict=True))
    turns: dict[tuple[str, str], float] = {}
    for photo, face, pan in zip(photos, corpus.faces, corpus.label("pan").tolist(), strict=True):
        if photo not in turns:  # The clean photos come first.
            turns[photo] = abs(float(pan)) if pan else _turn_by_landmarks(face)
    return np.array([turns[photo] for photo in photos])


def _turn_by_landmarks(face: Face) -> float:
    """Landmarks cannot tell turns past 45 degrees apart, so those are unknown."""
    if face.landmarks is None:
        return np.nan
    left, right, nose, *mouth = face.landmarks @ [1, 1j]
    offset = ((2 * nose - left - right) / (sum(mouth) - left - right)).imag
    return float(np.interp(abs(offset), _NOSE_OFFSETS, _DEGREES, right=np.nan))


def _rendered(rng: Generator) -> Iterator[Face]:
    for person in range(_FIRST_RENDERED, _FIRST_RENDERED + _RENDERED):
        lamp = random_lamp(rng, 0, rng.choice([5, 30, 115]))
        if rng.random() < 0.3:  # A high sun darkens the eyes almost as sunglasses do.
            lamp = replace(lamp, elevation=rng.uniform(50, 85))
        yield face_from_crop(render_face(person, lamp, warp=rng.uniform(0, 2)))
