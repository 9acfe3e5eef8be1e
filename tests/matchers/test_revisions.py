"""A scorer's output may change only together with its revision.

When one of these fails because a change was meant, raise the revision and add a line for it. Never
change the numbers of a revision that has been released. If a shipped model is replaced, list the
old one in recognition/calibrations/released.json.
"""

from pathlib import Path

import numpy as np
import pytest

from anylight._support import ncnn_engine
from anylight.faces import face_from_crop, find_faces
from anylight.faces.alignment import ALIGNMENT_REVISION
from anylight.faces.alignment.refining import refined
from anylight.faces.placement import Placement
from anylight.images import as_grey
from anylight.matchers.registry import METHODS, load_model, matcher_class
from anylight.matchers.turbo_hmm.features import GRID_SHAPE, Features
from anylight.matchers.turbo_hmm.matcher import RELEASED_MODEL
from anylight.recognition.pipeline import Pipeline

FROZEN = Path(__file__).with_name("frozen")

# By method and revision: the scores of a.png on b.png and c.png, and of b.png on c.png.
SCORES = {
    ("elastic", 3): [24.6758, -8.14355, -18.50731],
    ("network", 1): [0.83409, 0.68601, 0.60632],
    ("hybrid", 2): [2.9067, -0.01646, -0.26192],
    ("turbo-hmm", 1): [0.08943, 0.04234, 0.06846],
    ("jets", 1): [0.9238, 0.83475, 0.8282],
    ("eigenfaces", 1): [0.51924, 0.77283, 0.11636],
    ("fisherfaces", 1): [0.51924, 0.77283, 0.11636],
}
# Its background narrows the range of the scores, and not their rounding.
TURBO_HMM_ROUNDING = 0.0012
# By revision: the refined crop's corner and step, and the mean levels of the two crops' quarters.
ALIGNMENTS = {
    1: [64.65, 65.77, 62.6, 0.23, 202.54, 198.95, 202.69, 201.99, 101.03, 102.93, 124.49, 124.45],
}


def matcher(method):
    kind = matcher_class(method)
    if method not in ("eigenfaces", "fisherfaces"):
        return kind.default()
    places = np.arange(np.prod(GRID_SHAPE))
    return kind(np.zeros(len(places)), np.sin(np.outer(range(1, 9), places)), Features("LM-GB"))


def scores(method, model=None):
    faces = [face_from_crop(FROZEN / f"{name}.png") for name in "abc"]
    return Pipeline(model or matcher(method)).scores(faces, faces)[np.triu_indices(3, 1)]


def alignment():
    place = refined(as_grey(FROZEN / "photo.png"), False, Placement.of_box((60, 50, 80, 105)))
    (face,) = find_faces(FROZEN / "photo.png", eyes=[(82, 85), (118, 87)])
    levels = [
        crop.reshape(2, len(crop) // 2, 2, -1).mean(axis=(1, 3)).ravel()
        for crop in (face.crop, face.color_crop)
    ]
    step = 100 * place.step
    return [place.origin.real, place.origin.imag, step.real, step.imag, *np.concatenate(levels)]


@pytest.mark.parametrize("method", METHODS)
def test_a_scorer_gives_the_scores_of_its_revision(method, request, monkeypatch):
    if method in ("network", "hybrid"):
        request.getfixturevalue("sface_path")
        # In 32 bits. test_network.py ties the 16-bit engine to this one.
        monkeypatch.setattr(ncnn_engine, "has_ncnn", lambda: False)
    expected = np.array(SCORES[method, matcher_class(method).revision])
    # Instruction sets round differently, and so may move an 8-bit template by a step.
    tolerance = TURBO_HMM_ROUNDING if method == "turbo-hmm" else 0.003 * np.ptp(expected)
    assert scores(method) == pytest.approx(expected, abs=tolerance)


def test_the_turbo_hmm_that_0_1_0_shipped_keeps_its_digest_and_its_scores():
    model = load_model(RELEASED_MODEL)
    assert model.to_model().digest().startswith("f897c0381dba3808758cf6cde3599a07")
    assert scores("turbo-hmm", model) == pytest.approx(
        [2.78197, 2.69692, 2.36859], abs=TURBO_HMM_ROUNDING
    )


def test_the_alignment_gives_the_crops_of_its_revision():
    assert alignment() == pytest.approx(ALIGNMENTS[ALIGNMENT_REVISION], abs=0.05)
