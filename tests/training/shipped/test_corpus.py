from itertools import product

import numpy as np
import pytest

from anylight.datasets import Dataset, Sample
from anylight.images import save_image
from anylight.recognition.pipeline import Pipeline
from anylight.render import Lamp, render_photo
from anylight.training.damage import FAMILIES
from anylight.training.labelled import score_pairs
from anylight.training.shipped import corpus, folds, thresholds
from anylight.training.shipped.cache import cached

PIPELINE = Pipeline("elastic")


@pytest.fixture(scope="module")
def faces(tmp_path_factory, yunet_path):
    """A corpus of 16 rendered people who stand in for London's, with one scene of each family."""
    root = tmp_path_factory.mktemp("data")
    (root / "london").mkdir()
    samples = []
    for person, shot in product(range(16), range(2)):
        file = root / "london" / f"{person}-{shot}.png"
        save_image(file, render_photo(person, Lamp(20 * shot), seed=shot, shape=(240, 240)))
        labels = {"gender": "female" if person % 2 else "male", "expression": "neutral"}
        samples.append(Sample(file, str(person), file.name, labels=labels))
    clean = corpus.labelled([Dataset("london", samples)])
    return clean + corpus.damaged_photos(clean, root, scenes=1)


def test_each_fold_holds_each_group_and_whole_scenes(faces):
    for gender in ("female", "male"):
        own = folds.folds_of(faces)[faces.where(gender=gender, damage="")]
        assert np.bincount(own).tolist() == [4] * 4
    for family in FAMILIES:
        assert len(set(folds.folds_of(faces)[faces.where(damage=family)])) == 1


def test_damage_reaches_the_colour_crop(faces):
    row = np.flatnonzero(faces.where(damage="shadows") & faces.usable)[0]
    source = np.flatnonzero(faces.where(key=faces.label("key")[row], damage=""))[0]
    assert abs(faces.faces[row].photo_crop - faces.faces[source].photo_crop.astype(int)).mean() > 3


def test_the_cache_gives_back_the_same_faces(faces, tmp_path):
    cached(tmp_path, "faces", lambda: faces)
    again = cached(tmp_path, "faces", lambda: pytest.fail("the faces were found again"))
    np.testing.assert_equal(again.people, faces.people)
    np.testing.assert_equal(again.labels, faces.labels)
    for one, other in zip(again.faces, faces.faces, strict=True):
        np.testing.assert_equal(vars(one), vars(other))


def test_a_held_out_pair_goes_to_a_half_with_neither_of_its_people(faces):
    pairs = np.array(list(product(range(32), repeat=2)))
    for pair, half in zip(pairs, folds.unseen_half(faces, pairs), strict=True):
        assert set(faces.people[pair]).isdisjoint(folds.among(faces, folds.HALVES[half]).people)


def test_pairs_get_the_scores_of_the_pipeline(faces):
    pairs = np.array([[3, 0], [1, 2], [3, 2], [0, 0]])
    expected = PIPELINE.scores(faces.faces[:4], faces.faces[:4])[tuple(pairs.T)]
    assert score_pairs(PIPELINE, faces.faces, pairs).tolist() == expected.tolist()
    held_out = folds.HeldOut([PIPELINE] * len(folds.HALVES))
    assert held_out.scores(faces, pairs).tolist() == expected.tolist()


def test_thresholds_hold_for_the_worst_kind(faces):
    kinds = thresholds.stranger_kinds(faces, share=0.01)
    assert not any(faces.same(kind.pairs).any() for kind in kinds.values())
    women = faces.where(gender="female", damage="")

    def score(pairs):
        return np.random.default_rng(0).normal(size=len(pairs)) + 10 * women[pairs].all(axis=1)

    fitted = thresholds.fit_calibration(PIPELINE, faces, kinds, score, report=len)
    assert 10.5 < fitted.verify_threshold(0.1) < 13
    assert fitted.people == 16
    raised = thresholds.at_least(fitted, 99)
    assert raised.verify_threshold(0.001) == raised.identify_threshold(0.001, 50) == 99
    assert raised.verify_threshold(0.01) == fitted.verify_threshold(0.01)
