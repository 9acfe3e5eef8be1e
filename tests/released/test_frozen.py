"""Files that release 0.1.0 wrote open whole. make_0_1_0.py says what each holds."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import anylight
from anylight._support import notices
from anylight.errors import GalleryError, ModelError
from anylight.gallery import Gallery, Roster
from anylight.matchers.turbo_hmm.matcher import RELEASED_MODEL
from anylight.recognition.identity import fingerprint_of
from anylight.recognition.pipeline import Pipeline
from released.users_code import NAMES, Correlation, raised
from staff import execute, query

pytestmark = pytest.mark.usefixtures("frozen")

OWN = {"method": Correlation(), "normalize": partial(raised, 0.5)}
OPTIONS = {"crops.sqlite": {}, "photos.sqlite": {}, "normalized.sqlite": {}, "own.sqlite": OWN}
RATES = (0.1, 0.001, 1e-6)


def score_then(file):
    return pytest.approx(json.loads(Path("scores.json").read_bytes())[file], abs=0.005)


def answer(gallery):
    return gallery.identify("probe.png", cropped=True)


def contents(file):
    with Roster(file) as roster:
        return [(image, roster.crop(image.id).tobytes()) for image in roster.images()]


@pytest.mark.parametrize("file", OPTIONS)
def test_a_gallery_answers_at_once_and_reading_never_changes_it(file):
    before = Path(file).read_bytes()
    with Gallery(file, **OPTIONS[file]) as gallery:
        assert gallery.names() == sorted(NAMES)
        assert answer(gallery).candidates[0].name == "Bo"
        assert answer(gallery).status != "uncalibrated"
        face = gallery.face(2)
        assert (face.photo_crop, face.inside, face.landmarks, face.box) == (None,) * 4
        assert gallery.info().format == 1
    assert Path(file).read_bytes() == before


def test_an_old_gallery_scores_as_one_enrolled_today():
    today = Gallery(cropped=True, calibration="stricter.json")
    today.enroll_many((name, f"images/crop{n}.png") for n, name in enumerate(NAMES))
    assert answer(Gallery("crops.sqlite")) == answer(today)
    assert answer(today).name == "Bo"


WRITES = {
    "enroll": lambda gallery: gallery.enroll(
        "Bo", "images/photo0.png", eyes=((98, 102), (140, 99))
    ),
    "rename": lambda gallery: gallery.rename("Ada", "Ada"),
    "upgrade": lambda gallery: gallery.upgrade(),
    "rebuild": lambda gallery: gallery.rebuild(),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("file", OPTIONS)
def test_the_next_write_migrates_the_file_and_keeps_all_that_it_held(
    file, write, capsys, monkeypatch
):
    before, running = contents(file), Gallery(file, **OPTIONS[file])
    expected, calibration = answer(running), running.pipeline.calibration
    with Gallery(file, **OPTIONS[file]) as gallery:
        WRITES[write](gallery)
    assert contents(file)[:3] == before
    assert query(file, "PRAGMA user_version") == [(2,)]  # which 0.1.0 checks before every write
    capsys.readouterr()
    monkeypatch.setattr(notices, "_given", {})
    for gallery in (running, Gallery(file, **OPTIONS[file])):
        result = answer(gallery)
        assert (result.name, result.score) == (expected.name, pytest.approx(expected.score))
        assert gallery.pipeline.calibration == calibration
        assert gallery.pipeline.templates_are_current
    assert capsys.readouterr().err == ""
    assert not gallery.upgrade().changed


def test_a_migrated_file_has_the_tables_of_a_new_one():
    Gallery("new", cropped=True).enroll("Ada", "probe.png")
    Roster("crops.sqlite").remove("Ada")
    tables = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query("crops.sqlite", tables) == query("new", tables)


def test_a_program_may_still_pass_the_calibration_that_the_gallery_was_made_with():
    for _ in range(2):
        with Gallery("crops.sqlite", method="elastic", calibration="stricter.json") as gallery:
            gallery.upgrade()


def test_a_users_code_is_known_by_its_old_name_until_a_write_records_all_its_arguments():
    Roster("own.sqlite").remove("Ada")  # which cannot run that code
    with Gallery("own.sqlite", **OWN) as gallery:
        assert (answer(gallery).name, answer(gallery).score) == ("Bo", score_then("own.sqlite"))
        gallery.enroll("Ada", "images/crop0.png")
    assert answer(Gallery("own.sqlite", **OWN)).name == "Bo"
    with pytest.raises(GalleryError, match=r"raised\(0.5\)"):
        Gallery("own.sqlite", method=Correlation(), normalize=partial(raised, 2))


def test_a_photo_in_an_old_gallery_is_known_again_and_changes_nothing():
    before = Path("crops.sqlite").read_bytes()
    assert not Gallery("crops.sqlite").enroll("Bo", "images/crop1.png").new
    with pytest.raises(anylight.errors.FaceError, match="already enrolled as Bo"):
        Gallery("crops.sqlite").enroll("Di", "images/crop1.png")
    assert Path("crops.sqlite").read_bytes() == before


def test_an_image_with_a_damaged_crop_can_be_removed_from_an_old_gallery():
    execute("crops.sqlite", "UPDATE crops SET pixels = zeroblob(14336) WHERE id IN (1, 3)")
    with Gallery("crops.sqlite") as gallery:
        gallery.remove_image(1)
        gallery.remove_image(3)
        assert answer(gallery).name == "Bo"


@pytest.mark.parametrize("model", ["jets.model", "turbo-hmm.model"])
def test_a_model_scores_as_it_did(model):
    matcher = anylight.load_model(model)
    result = anylight.verify("probe.png", "images/crop1.png", cropped=True, method=matcher)
    assert result.score == score_then(model)


def thresholds(**options):
    calibration = Pipeline(cropped=True, **options).calibration
    return np.array([calibration.identify_threshold(rate, 1) for rate in RATES])


def test_a_calibration_stays_stricter_than_the_shipped_one_and_is_never_looser(capsys):
    shipped = thresholds()
    assert (thresholds(calibration="stricter.json") > shipped).all()
    assert (thresholds(calibration="normalized.json", normalize="gamma") > shipped).all()
    looser = thresholds(calibration="looser.json")
    if Pipeline("elastic").matcher.revision > 1:
        assert looser == pytest.approx(shipped)
        assert capsys.readouterr().err.count("anylight calibrate") == 1
    with pytest.raises(ModelError, match="another method"):
        thresholds(calibration="normalized.json")


def test_a_calibration_of_the_released_turbo_hmm_brings_that_model_with_it(capsys):
    released = Pipeline(anylight.load_model(RELEASED_MODEL))
    fields = json.loads(Path("own.json").read_bytes())
    fields["fingerprint"] = fingerprint_of(released.identity, None, 1)
    Path("hmm.json").write_text(json.dumps(fields), encoding="utf-8")
    with Gallery("new", method="turbo-hmm", calibration="hmm.json", cropped=True) as gallery:
        gallery.enroll("Bo", "images/crop1.png")
    faces = [released.faces(file, cropped=True) for file in ("probe.png", "images/crop1.png")]
    found = answer(Gallery("new"))
    assert (found.name, found.score) == ("Bo", pytest.approx(released.scores(*faces).item()))
    assert capsys.readouterr().err.count("anylight calibrate") == 1


def test_the_calibration_of_a_users_matcher_keeps_its_thresholds():
    assert thresholds(calibration="own.json", **OWN)[0] == pytest.approx(0.5)


def test_a_slow_rebuild_in_memory_names_the_upgrade(monkeypatch, capsys):
    monkeypatch.setattr("anylight.gallery.templates._SLOW_COUNT", 2)
    monkeypatch.setattr("anylight.gallery.pipeline.GalleryPipeline._revision", 99)
    shutil.copyfile("photos.sqlite", "copy")
    answer(Gallery("copy"))
    assert "anylight gallery upgrade" in capsys.readouterr().err
