import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import anylight
from anylight.errors import InputError
from anylight.faces.framing import LEFT_EYE, RIGHT_EYE
from anylight.render import Lamp, render_face

Y, X = np.indices((192, 168))
NOISE = np.random.default_rng(0).random((192, 168))
NO_FACES = {
    "noise": NOISE,
    "blotches": np.clip(30 * (gaussian_filter(NOISE, 5) - 0.5) + 0.5, 0, 1),
    "wall": 0.6 + 0.1 * X / 168 + 0.01 * NOISE,
    "upside down": render_face(0)[::-1, ::-1],
    **{f"{side} px squares": (X // side + Y // side) % 2 * 1.0 for side in (2, 5, 8, 16, 24, 48)},
}
ADA, ADA_AGAIN, BO = render_face(0), render_face(0, Lamp(60, 20), seed=1), render_face(1, seed=2)


def test_one_person_in_two_lights_is_the_same_and_two_people_are_not():
    same, different = (anylight.verify(ADA, other, cropped=True) for other in (ADA_AGAIN, BO))
    assert (same.status, same.same, bool(same)) == ("match", True, True)
    assert (different.status, different.same, bool(different)) == ("unknown", False, False)
    assert different.score < different.threshold == same.threshold < same.score


def test_a_matcher_that_makes_templates_of_probes_prepares_each_face_once():
    class Brightness:
        prepared = 0

        def prepare_probe(self, crop):
            self.prepared += 1
            return crop.mean(axis=0)

        def prepare_reference(self, crop):
            return self.template_of(self.prepare_probe(crop))

        def template_of(self, probe):
            return probe**2

        def score(self, probe, references):
            return references @ probe

    matcher = Brightness()
    score = anylight.verify(ADA, BO, method=matcher, cropped=True).score
    assert matcher.prepared == 2
    assert score == anylight.score_matrix([ADA], [BO], method=matcher, cropped=True).item()


@pytest.mark.parametrize("method", ["elastic", "jets", "turbo-hmm"])
def test_the_score_is_symmetric_and_is_that_of_the_matrix(method):
    images, options = [ADA, ADA_AGAIN, BO], {"cropped": True, "method": method}
    matrix = anylight.score_matrix(images, images, **options)
    assert np.array_equal(matrix, matrix.T)
    assert anylight.verify(BO, ADA_AGAIN, **options).score == matrix[1, 2]
    assert np.array_equal(anylight.score_matrix(images[:2], images[1:], **options), matrix[:2, 1:])


def test_exposure_and_depth_do_not_change_the_answer():
    dim = np.rint(ADA_AGAIN * 4095).astype(np.uint16)
    scores = anylight.score_matrix([ADA_AGAIN, dim], [ADA], cropped=True)
    assert scores[0] == pytest.approx(scores[1], abs=0.5)


@pytest.mark.parametrize("name", NO_FACES)
def test_what_is_no_upright_face_matches_nothing_not_even_itself(name):
    for other in (ADA, *NO_FACES.values()):
        result = anylight.verify(NO_FACES[name], other, cropped=True, far=0.1)
        assert not result
        assert result.message


def test_an_unusable_face_scores_minus_infinity():
    scores = anylight.score_matrix([ADA, np.zeros((50, 50))], [BO], cropped=True)
    assert np.isfinite(scores[0, 0]) and scores[1, 0] == -np.inf
    result = anylight.verify(ADA, np.zeros((50, 50)), cropped=True)
    assert (result.status, result.score) == ("unusable", -np.inf)
    assert result.message.startswith("the second image")


def test_a_normaliser_voids_the_shipped_calibration():
    result = anylight.verify(ADA, ADA, cropped=True, normalize="gamma")
    assert (result.status, result.same) == ("uncalibrated", False)


def test_each_image_takes_its_own_eyes():
    eyes = np.array([LEFT_EYE, RIGHT_EYE]) * (168, 192) - 0.5
    assert anylight.verify(np.pad(ADA, 40, "edge"), ADA_AGAIN, eyes=(eyes + 40, eyes))
    with pytest.raises(InputError, match="one for each image"):
        anylight.verify(ADA, ADA_AGAIN, eyes=eyes)


def test_one_image_is_not_taken_for_a_list():
    with pytest.raises(InputError, match="takes a list"):
        anylight.score_matrix("ada.png", [BO], cropped=True)
    assert anylight.score_matrix([], [BO], cropped=True).shape == (0, 1)


def test_a_normaliser_on_another_scale_is_refused():
    with pytest.raises(InputError, match=r"0\.\.1"):
        anylight.score_matrix([ADA], [BO], cropped=True, normalize=lambda crop: 255 * crop)
