"""From real photo files to names, with the default matcher."""

import numpy as np
import pytest
from PIL import Image

import anylight
from anylight.datasets import yaleb

pytest.importorskip("cv2")


@pytest.fixture(scope="module")
def staff(yalea_path, yunet_path):
    gallery = anylight.Gallery(detector="yunet")
    gallery.enroll_many([(path.stem, path) for path in sorted(yalea_path.glob("*.normal"))])
    return gallery


def on_its_side(picture):
    turned = picture.rotate(90, expand=True)
    turned.getexif()[0x0112] = 6
    return turned


SAVED_AS = {
    "a.jpg": lambda picture: picture.convert("CMYK"),
    "a.webp": lambda picture: picture.convert("RGBA"),
    "side.jpg": on_its_side,
    "twelve bits.tif": lambda picture: Image.fromarray(np.asarray(picture, np.uint16) * 16),
    "dim.pgm": lambda picture: picture.point(lambda level: round(level / 10)),
    "large.bmp": lambda picture: picture.resize((3200, 2430)),
    "small.png": lambda picture: picture.resize((112, 85)),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_face_gets_the_same_name_however_it_is_saved(staff, yalea_path, tmp_path, name):
    with Image.open(yalea_path / "subject02.happy") as original:
        picture = SAVED_AS[name](original.convert("L"))
    picture.save(tmp_path / name, exif=picture.getexif())
    assert staff.identify(tmp_path / name).name == "subject02"


def test_faces_found_in_the_harshest_light_are_ranked_first(yaleb_path, yunet_path):
    samples = yaleb(yaleb_path).samples

    def padded(sample):
        return np.pad(Image.open(sample.image), 60, "edge")

    gallery = anylight.Gallery(detector="yunet")
    gallery.enroll_many([(s.name, padded(s)) for s in samples if s.condition == "A+000E+00"])
    probes = [sample for sample in samples if sample.subset == "5"][::3]
    results = zip(gallery.identify_many(map(padded, probes)), probes, strict=True)
    right = [
        result.candidates[0].name == probe.name for result, probe in results if result.candidates
    ]
    assert np.mean(right) >= 0.97
