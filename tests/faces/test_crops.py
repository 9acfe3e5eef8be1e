import io

import numpy as np
import pytest
from PIL import Image

from anylight.faces import decode_crop, face_from_crop
from anylight.faces.framing import CROP_SHAPE
from anylight.render import Lamp, render_face

FACE = render_face(2)
SHAPES = [(46, 40), (192, 168), (600, 500)]


def eight_bits(levels):
    return np.rint(levels).clip(0, 255).astype(np.uint8)


def through_jpeg(levels):
    file = io.BytesIO()
    Image.fromarray(levels).save(file, "JPEG", quality=60)
    return Image.open(file)


def test_a_crop_does_not_depend_on_the_type_that_holds_it():
    levels = eight_bits(FACE * 255)
    crop = face_from_crop(levels).crop
    assert (crop.shape, crop.dtype) == (CROP_SHAPE, np.uint8)
    for same in (levels / 255, levels.astype(np.uint16) * 257):
        np.testing.assert_array_equal(face_from_crop(same).crop, crop)


@pytest.mark.parametrize("dim", [FACE * 1e-4, np.rint(FACE * 4095).astype(np.uint16)])
def test_a_crop_does_not_depend_on_exposure(dim):
    face = face_from_crop(dim)
    assert face.usable
    np.testing.assert_allclose(
        decode_crop(face.crop), decode_crop(face_from_crop(FACE).crop), atol=0.01
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("lamp", [Lamp(), Lamp(85, 10), Lamp(-40, 70)])
@pytest.mark.parametrize("white", [255, 25])
def test_small_dark_and_harshly_lit_faces_are_usable(shape, lamp, white):
    assert face_from_crop(eight_bits(render_face(3, lamp, shape=shape) * white)).usable


NO_FACE = {
    "black": lambda rng, y, x: eight_bits(0 * x),
    "constant": lambda rng, y, x: 0 * x + 0.6,
    "noise": lambda rng, y, x: rng.random(x.shape),
    "dark noise": lambda rng, y, x: eight_bits(rng.normal(0, 1, x.shape)),
    "compressed noise": lambda rng, y, x: through_jpeg(eight_bits(rng.normal(9, 2, x.shape))),
    "wall": lambda rng, y, x: eight_bits(150 + 40 * x - 40 * y**2 + rng.normal(0, 2, x.shape)),
    "banded wall": lambda rng, y, x: eight_bits(2 + 3 * x + y),
    "pool of light": lambda rng, y, x: eight_bits(200 * np.exp(-((x - 0.2) ** 2) - y**2)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", NO_FACE)
def test_a_blank_or_noisy_crop_is_unusable(shape, kind):
    rng = np.random.default_rng(0)
    for _ in range(5):
        face = face_from_crop(NO_FACE[kind](rng, *np.indices(shape) / shape[1]))
        assert "too little signal" in face.problem


@pytest.mark.parametrize("shape", [(1, 1), (16, 14), (2, 300)])
def test_a_tiny_crop_is_unusable(shape):
    assert "too small" in face_from_crop(render_face(2, shape=shape)).problem


def test_of_yale_b_only_the_black_frames_are_unusable(yaleb_path):
    paths = sorted(yaleb_path.glob("*/*_P00A[+-]*.pgm"))
    refused = [path.stem for path in paths if not face_from_crop(path).usable]
    assert refused == [f"yaleB{person}_P00A+095E+00" for person in range(34, 40)]
