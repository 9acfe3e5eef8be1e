import io
from pathlib import Path

import numpy as np
import pytest

from anylight.errors import FaceError, InputError
from anylight.gallery import EnrollmentError, Gallery, check_photos, lookalikes, named_images
from anylight.images import save_image
from staff import Pixels, calibration, crop, photo, reopen, require_cascade, staff, variation

BLANK = np.zeros((128, 112), np.uint8)


def test_the_very_same_photo_under_a_second_name_is_refused_unless_forced():
    gallery = staff()
    with pytest.raises(FaceError, match=r"already enrolled as Bo.*--force"):
        gallery.enroll("Bob", crop(1))
    with pytest.raises(EnrollmentError, match=r"item 1: .*already enrolled as Di"):
        gallery.enroll_many([("Di", crop(3)), ("Ed", crop(3))])
    assert gallery.names() == ["Ada", "Bo", "Cy", "Di"]
    gallery.enroll("Bob", crop(1), force=True)
    result = gallery.identify(crop(1, 1), top=1)
    assert (result.name, result.also_matches) == ("Bo", ("Bob",))
    assert not gallery.enroll("Bob", crop(1)).new


@pytest.mark.parametrize("options", [{}, {"method": None, "calibration": None}], ids=str)
def test_a_new_person_who_matches_someone_is_enrolled_with_a_note(options):
    gallery = staff(**options)
    assert gallery.enroll("Di", crop(3)).note is None
    assert gallery.enroll("Bo", crop(1, 1)).note is None
    again = gallery.enroll("Robert", crop(1, 2))
    assert (again.new, again.matches, "Robert matches Bo" in again.note) == (True, "Bo", True)
    batch = [("Ed", crop(4)), ("Ed", crop(4, 1)), ("Eddie", crop(4, 2)), ("Fay", crop(5))]
    assert [image.matches for image in gallery.enroll_many(batch)] == [None, None, "Ed", None]


@pytest.mark.parametrize("options", [{}, {"method": None, "calibration": None}], ids=str)
def test_a_bulk_call_notes_matches_across_its_batches(monkeypatch, options):
    monkeypatch.setattr("anylight.gallery.enrollment.BATCH", 2)
    items = [("Di", crop(3)), ("Ed", crop(4)), ("Dee", crop(3, 1)), ("Al", crop(0, 1))]
    enrolled = staff(**options).enroll_many(items)
    assert [image.matches for image in enrolled] == [None, None, "Di", "Ada"]


def test_the_first_faces_of_a_gallery_with_a_network_are_stored_like_the_rest(tmp_path, sface_path):
    items = [("Ada", crop(0)), ("Nobody", BLANK), ("Bo", crop(1)), ("Al", crop(0, 1))]
    items += [("Ada", crop(0, 2)), ("Bob", crop(1))]
    gallery = Gallery(tmp_path / "new", method="hybrid", cropped=True)
    with gallery, pytest.raises(EnrollmentError) as refused:
        gallery.enroll_many(items)
    assert list(refused.value.failures) == [1, 5]
    found = [(image.id, image.matches) for image in refused.value.enrolled]
    assert found == [(1, None), (2, None), (3, "Ada"), (4, None)]
    with Gallery(tmp_path / "new") as reopened:
        assert reopened.identify(crop(1, 1)).name == "Bo"


def test_a_bulk_call_compares_each_face_with_a_bounded_number(monkeypatch):
    monkeypatch.setattr(lookalikes, "_RECENT", 40)
    matcher, compared = Pixels(), []
    matcher.score = lambda probe, rows: compared.append(len(rows)) or Pixels().score(probe, rows)
    gallery = reopen(method=matcher, calibration=calibration(0.9))
    enrolled = gallery.enroll_many((str(index), variation(index)) for index in range(1000))
    assert max(compared) == lookalikes._RECENT_WITHOUT_SEARCH
    assert all(int(image.matches) % 4 == int(image.name) % 4 for image in enrolled[4:])


def test_enrols_bytes_and_open_files_and_records_no_path_for_them(tmp_path):
    save_image(tmp_path / "a.png", crop(0))
    gallery, data = reopen(), (tmp_path / "a.png").read_bytes()
    gallery.enroll("Ada", data)
    assert not gallery.enroll("Ada", io.BytesIO(data)).new
    assert gallery.images()[0].source is None
    assert gallery.identify(io.BytesIO(data)).candidates[0].name == "Ada"


def test_each_refusal_names_its_image_once(tmp_path):
    save_image(tmp_path / "blank.png", BLANK)
    items = [("A", tmp_path / "gone.png"), ("B", tmp_path / "blank.png"), ("", tmp_path / "x.png")]
    with pytest.raises(EnrollmentError) as caught:
        reopen().enroll_many([*items, ("D", b"no picture")])
    causes = zip(
        caught.value.failures.values(), ["gone", "blank.png", "x.png", "item 3"], strict=True
    )
    assert [cause.count(name) for cause, name in causes] == [1] * 4


def test_a_second_picture_of_the_same_person_is_no_rival():
    require_cascade()
    gallery = Gallery(method="elastic", detector="cascade")
    card = np.hstack([photo(0), photo(0, 1) // 2 + 100])
    assert len(gallery.faces(card)) == 2
    assert gallery.enroll("Ada", card, force=True).new  # The main face may be the pale one.
    with pytest.raises(FaceError, match="found 2 faces"):
        gallery.enroll("Bo", np.hstack([photo(1), photo(0)]))


def test_checking_photos_gives_the_refusals_of_enrolling_them(tmp_path):
    images = [crop(0), BLANK, tmp_path / "gone.png"]
    checks = check_photos(iter(images), cropped=True)
    with pytest.raises(EnrollmentError) as caught:
        Gallery(cropped=True).enroll_many(zip("ABC", images, strict=True))
    assert [check.problem for check in checks] == [None, *caught.value.failures.values()]
    assert [bool(check) for check in checks] == [True, False, False]
    assert [check.image for check in checks] == ["item 0", "item 1", str(images[2])]


def test_python_names_a_folders_images_as_the_command_does(tmp_path):
    for person, name in enumerate(["Ada", "Win"]):
        save_image(tmp_path / f"{name}.png", crop(person))
    assert [one.name for one in reopen().enroll_many(named_images(tmp_path).samples)] == [
        "Ada",
        "Win",
    ]
    save_image(tmp_path / "WIN_20240131_12_00_00_Pro.png", crop(2))
    with pytest.raises(InputError, match="does not look like a person's name"):
        named_images(tmp_path)


def test_a_gallerys_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    staff("~staff.gallery")
    staff("~/home.gallery")
    assert {file.name for file in Path().iterdir()} == {"~staff.gallery", "home.gallery"}
