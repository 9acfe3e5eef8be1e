import numpy as np

from anylight.gallery import Gallery
from staff import calibration, crop, photo, require_cascade, staff

BLANK = np.zeros((128, 112), np.uint8)


def test_a_stranger_in_a_few_of_the_frames_spoils_a_visit():
    frames = [crop(1, 1), BLANK, crop(1, 2), crop(1, 3)]
    assert staff().check_visit(frames)
    assert staff().check_visit([*frames, crop(0, 1)])
    checked = staff().check_visit([*frames, crop(3)])
    assert (bool(checked), checked.result.name, checked.strangers) == (False, "Bo", (4,))
    assert checked.result == staff().identify_visit([*frames, crop(3)])


def test_a_frame_that_matches_only_the_visits_other_frames_is_no_stranger():
    def turning(share):
        return (1 - share) * crop(1) + share * crop(3)

    near, far = turning(0.3), turning(0.6)
    gallery = staff()
    threshold = np.mean([gallery.identify(frame).candidates[0].score for frame in (near, far)])
    gallery.set_calibration(calibration(float(threshold)))
    assert not gallery.identify(far)
    assert gallery.check_visit([near, near, far])


def test_a_stranger_behind_the_visitor_spoils_a_visit():
    require_cascade()
    gallery = Gallery(method="elastic", detector="cascade")
    gallery.enroll_many([("Ada", photo(0)), ("Bo", photo(1))])

    def with_behind(person):
        return np.hstack([photo(0, 1), np.pad(photo(person, 1)[::2, ::2], 60, "edge")])

    checked = gallery.check_visit([photo(0, 2), with_behind(3)])
    assert (checked.result.name, checked.strangers) == ("Ada", (1,))
    assert gallery.check_visit([photo(0, 2), with_behind(1)])


def test_the_frames_of_a_visit_are_not_tried_sideways():
    class Watched:
        name, data = "watched", None

        def detect(self, pixels, bgr, *, thorough=False, turns=False, main_only=False):
            asked.append(turns)
            return []

    asked, gallery = [], staff(detector=Watched())
    for call in (gallery.identify_many, gallery.identify_visit, gallery.check_visit):
        call([photo(0)], cropped=False)
    assert asked == [True, False, False]
