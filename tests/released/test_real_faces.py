"""0.1.0's files of real faces do what the README beside them says, also on read-only storage."""

import json
import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import anylight
from anylight.gallery import Gallery, MissingPhotosError
from staff import query

pytest.importorskip("cv2")

NAMES = [*(f"Person 00{n}" for n in range(1, 6)), "Zoë 얼굴"]
STORED = "SELECT id, name, source, enrolled, pixels FROM images JOIN crops USING (id)"


def named(gallery, london):
    return [gallery.identify(london / f"00{n}/00{n}_08.jpg").name for n in range(1, 7)]


def check_every_file(london):
    scores = json.loads(Path("scores.json").read_bytes())
    assert named(Gallery("photos.gallery"), london) == NAMES
    assert Gallery("crops.gallery").identify("probe.png").name == "person01"
    jets = Gallery("jets.gallery", calibration="jets.json").identify("probe.png")
    assert jets.score == pytest.approx(scores["jets.gallery"], abs=0.002)
    pair = {"a": "probe.png", "b": "reference.png", "cropped": True}
    result = anylight.verify(**pair, method=anylight.load_model("turbo-hmm.model"))
    assert result.score == pytest.approx(scores["turbo-hmm.model"], abs=0.005)
    assert anylight.verify(**pair, calibration="elastic.json").same


def test_every_file_opens_whole_and_is_not_changed(released, london_path):
    before = {file: file.read_bytes() for file in released.iterdir()}
    check_every_file(london_path)
    assert {file: file.read_bytes() for file in released.iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_every_file_opens_from_read_only_storage(released, london_path):
    def check(folder):
        os.chdir(folder)
        if os.geteuid() == 0:
            os.setuid(65534)  # Modes do not bind root.
        check_every_file(folder)

    check_every_file(london_path)  # Another user may not be able to import what it needs.
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(released, Path(name), dirs_exist_ok=True)
        for person in range(1, 7):
            shutil.copytree(london_path / f"00{person}", folder / f"00{person}")
        for path in [*folder.rglob("*"), folder]:
            path.chmod(0o555)
        process = multiprocessing.get_context("fork").Process(target=check, args=(folder,))
        process.start()
        process.join(120)
    assert process.exitcode == 0


def test_photos_become_hybrid_and_keep_their_names_sources_times_and_crops(
    released, london_path, sface_path
):
    before, gallery = query("photos.gallery", STORED), Gallery("photos.gallery")
    with pytest.raises(MissingPhotosError, match="needs 6 photos"):
        gallery.upgrade("hybrid")
    assert gallery.upgrade("hybrid", london_path.parent).photos_read == 6
    assert query("photos.gallery", STORED) == before
    assert named(gallery, london_path) == NAMES
    fresh = Gallery()
    fresh.enroll_many((image.name, london_path.parent / image.source) for image in gallery.images())
    probe = london_path / "001/001_08.jpg"
    # The kept crops lie a fraction of a pixel from those that are cut today.
    kept, new = gallery.identify(probe), fresh.identify(probe)
    assert (kept.name, kept.threshold) == (new.name, new.threshold)
    assert kept.score == pytest.approx(new.score, rel=0.01)


def test_another_photo_of_the_same_person_is_not_the_stored_face(released, london_path, sface_path):
    for person in range(1, 7):
        shot = "08" if person == 2 else "03"
        Path(f"00{person}").mkdir()
        photo = london_path / f"00{person}/00{person}_{shot}.jpg"
        shutil.copyfile(photo, f"00{person}/00{person}_03.jpg")
    with pytest.raises(MissingPhotosError, match="does not show the stored face") as caught:
        Gallery("photos.gallery").upgrade("hybrid", released)
    assert list(caught.value.missing) == [2]


def test_a_card_with_a_ghost_picture_is_one_person(london_path, sface_path):
    from PIL import Image

    card = Image.new("RGB", (900, 500), "white")
    with Image.open(london_path / "001/001_03.jpg") as ada:
        card.paste(ada.resize((500, 500)))
        ghost = Image.blend(ada.resize((330, 330)), Image.new("RGB", (330, 330), "white"), 0.4)
    card.paste(ghost, (540, 80))
    assert len(Gallery().faces(card)) == 2
    assert Gallery().enroll("Ada", card).new
    with Image.open(london_path / "002/002_03.jpg") as bo:
        card.paste(bo.resize((330, 330)), (540, 80))
    with pytest.raises(anylight.errors.FaceError, match="found 2 faces"):
        Gallery().enroll("Ada", card)
