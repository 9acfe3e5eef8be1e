import pickle
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from anylight.datasets import Dataset, Sample
from anylight.errors import GalleryError, InputError, ModelError
from anylight.gallery import Gallery, Roster
from anylight.gallery.storage.settings import StoredPipeline
from anylight.recognition.pipeline import Pipeline
from anylight.training.models import train
from staff import (
    NAMES,
    Pixels,
    calibration,
    crop,
    photo,
    reopen,
    require_cascade,
    square_root,
    staff,
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "g"


def recorded(file):
    with closing(sqlite3.connect(file)) as connection:
        return dict(connection.execute("SELECT key, value FROM pipeline"))


def test_opens_with_the_recorded_method_and_normaliser(file):
    options = {"method": "jets", "normalize": "tan-triggs"}
    expected = staff(file, calibration=None, **options).identify(crop(1, 1))
    for given in ({}, options, {"normalize": "tan_triggs"}):
        assert Gallery(file, **given).identify(crop(1, 1)) == expected
    for other in ({"method": "elastic"}, {"method": Pixels()}, {"normalize": "gamma"}):
        with pytest.raises(GalleryError, match=r"was made with the (method jets|normaliser tan)"):
            Gallery(file, **other)


def test_carries_a_trained_model_and_refuses_another(file):
    pytest.importorskip("sklearn")
    ours, other = (trained(range(first, first + 4)) for first in (0, 1))
    expected = staff(file, method=ours, calibration=None).identify(crop(1, 1))
    for method in (None, "eigenfaces", ours):
        assert Gallery(file, method=method).identify(crop(1, 1)) == expected
    with pytest.raises(GalleryError, match="another model"):
        Gallery(file, method=other)
    gallery = Gallery(file, method="eigenfaces")
    gallery.rebuild()
    assert gallery.identify(crop(1, 1)) == expected


def trained(people):
    samples = [Sample(crop(person, shot), str(person)) for person in people for shot in (0, 1)]
    return train(Dataset("folder", samples, cropped=True), method="eigenfaces")


def test_own_code_is_recorded_by_name_and_never_imported(file, tmp_path, monkeypatch):
    staff(file, normalize=square_root, calibration=None)
    with pytest.raises(GalleryError, match=r"own matcher staff:Pixels.*Pass it again"):
        Gallery(file, normalize=square_root)
    with pytest.raises(GalleryError, match="own normaliser staff:square_root"):
        reopen(file)
    assert reopen(file, normalize=square_root).identify(crop(1)).candidates[0].name == "Bo"
    assert Roster(file).names() == list(NAMES)

    (tmp_path / "named_by_a_file.py").write_text("class Pixels: ...")
    monkeypatch.syspath_prepend(tmp_path)
    with Roster(file).database.writing() as connection:
        replace(StoredPipeline.read(connection), method="named_by_a_file:Pixels").write(connection)
    with pytest.raises(GalleryError, match="never imports"):
        Gallery(file)
    assert "named_by_a_file" not in sys.modules


@pytest.mark.parametrize(
    "changed", [{"method": Pixels(8)}, {"normalize": lambda crop: 1 - crop}], ids=["size", "values"]
)
def test_notices_own_code_that_has_changed_under_its_name(file, changed):
    first = {"normalize": changed.get("normalize") and (lambda crop: crop)}
    if first["normalize"]:
        first["normalize"].__qualname__ = changed["normalize"].__qualname__
    staff(file, calibration=None, **first)
    gallery = reopen(file, **changed)
    for call in (gallery.load, lambda: gallery.enroll("Di", crop(3))):
        with pytest.raises(GalleryError, match="another version"):
            call()
    gallery.rebuild()
    assert gallery.identify(crop(1)).score == pytest.approx(1)


def test_rebuilding_with_another_method_equals_enrolling_with_it(file):
    gallery, elsewhere = staff(file), reopen(file)
    gallery.load()
    gallery.rebuild(method="jets", normalize="gamma")
    fresh = staff(method="jets", normalize="gamma", calibration=None)
    assert gallery.identify(crop(1, 1)) == fresh.identify(crop(1, 1))
    assert "calibration" not in recorded(file)
    with pytest.raises(GalleryError, match="method jets"):
        elsewhere.identify(crop(1))
    following = Gallery(file)
    following.load()
    gallery.rebuild(normalize="none")
    plain = staff(method="jets", calibration=None).identify(crop(1, 1))
    assert following.identify(crop(1, 1)) == gallery.identify(crop(1, 1)) == plain


def test_a_failed_rebuild_changes_nothing(file):
    gallery = staff(file)
    with pytest.raises(InputError, match="normaliser must return"):
        gallery.rebuild(normalize=np.ravel)
    assert gallery.identify(crop(1)).name == reopen(file).identify(crop(1)).name == "Bo"


def test_templates_made_before_another_program_chose_the_method_are_not_stored(file):
    def items():
        yield "Di", crop(3)
        staff(file, method="jets", calibration=None)

    with pytest.raises(GalleryError, match="was made with no normaliser"):
        Gallery(file, cropped=True, method="jets", normalize="gamma").enroll_many(items())
    assert Roster(file).names() == list(NAMES)


def test_a_stored_calibration_reaches_running_programs(file, tmp_path):
    running = staff(file)
    assert running.identify(crop(3)).status == "unknown"
    calibration(-1).save(tmp_path / "lax.json")
    with pytest.raises(GalleryError, match="another calibration"):
        reopen(file, calibration=tmp_path / "lax.json")
    reopen(file).set_calibration(tmp_path / "lax.json")
    assert running.identify(crop(3))
    assert pickle.loads(pickle.dumps(running)).identify(crop(3))
    with pytest.raises(ModelError, match="another method"):
        running.set_calibration(replace(calibration(), fingerprint="other"))
    running.rebuild()
    assert running.identify(crop(3))
    running.set_calibration(None)
    assert running.identify(crop(1)).status == "uncalibrated"


def test_the_shipped_calibration_decides_and_is_not_stored(file):
    gallery = staff(file, method=None, calibration=None)
    assert gallery.pipeline.calibration == Pipeline("elastic").calibration
    assert [gallery.identify(crop(person, 1)).name for person in (1, 3)] == ["Bo", None]
    assert gallery.identify(crop(1, 1), exhaustive=True).name == "Bo"
    assert set(recorded(file)) == {"method", "model", "cropped", "fingerprint", "checksum"}


def test_a_gallery_of_crops_records_a_detector_at_its_first_photo(file):
    require_cascade()
    staff(file, detector="cascade")
    assert "detector" not in recorded(file)
    reopen(file, detector="cascade").enroll("Di", photo(3), cropped=False)
    gallery = Gallery(file, method=Pixels())
    assert gallery.identify(crop(1)).name == "Bo"
    assert gallery.identify(photo(3), cropped=False).name == "Di"
    with pytest.raises(GalleryError, match="never mixes"):
        reopen(file, detector="yunet")
    with pytest.raises(GalleryError, match="detector cascade"):
        gallery.set_calibration(replace(calibration(), detector="yunet"))


def test_a_gallery_of_photos_takes_a_crop_and_names_every_face(file):
    require_cascade()
    gallery = Gallery(file, method="elastic", detector="cascade")
    gallery.enroll_many([("Ada", photo(0)), ("Bo", photo(1))])
    gallery.enroll("Cy", crop(2), cropped=True)
    both = np.hstack([photo(0, 1), photo(1, 1)])
    found = sorted(gallery.identify_all(both), key=lambda result: result.box)
    assert [result.name for result in found] == ["Ada", "Bo"]
    assert gallery.identify(both, box=found[1].box).name == "Bo"
    assert gallery.identify(crop(2, 1), cropped=True).name == "Cy"
    assert gallery.identify_all(np.zeros_like(both)) == []
    assert gallery.identify(np.zeros_like(both)).status == "no_face"
    with pytest.raises(InputError, match="found 2 faces"):
        gallery.enroll("Di", both)


def test_carries_its_detector_to_a_machine_without_it(file, yunet_path, monkeypatch):
    pytest.importorskip("cv2")
    monkeypatch.setenv("ANYLIGHT_YUNET", str(yunet_path))
    Gallery(file, method=Pixels()).enroll("Ada", photo(0))
    assert recorded(file)["detector_model"] == yunet_path.read_bytes()
    monkeypatch.setenv("ANYLIGHT_YUNET", str(file.with_name("absent")))
    for detector in (None, "yunet"):
        copy = Gallery(file, method=Pixels(), detector=detector)
        assert copy.identify(photo(0)).score == pytest.approx(1)


def test_refuses_an_unknown_detector_at_once():
    with pytest.raises(InputError, match="no detector 'dlib'"):
        reopen(detector="dlib")


def test_only_calls_for_every_face_search_a_photo_to_the_end():
    class Watched:
        name, data = "watched", None

        def detect(self, pixels, bgr, *, thorough=False, turns=False, main_only=False):
            asked.append(thorough)
            return []

    asked, gallery = [], staff(detector=Watched())
    for call in (gallery.identify, gallery.identify_all, gallery.faces):
        call(photo(0), cropped=False)
    assert asked == [False, True, True]
