"""What banks accept and refuse."""

import pickle

import numpy as np
import pytest
from PIL import Image

from anylight.errors import ImageError, InputError
from anylight.gabor import GaborBank, PolarBank

GREY = np.random.default_rng(0).integers(0, 256, (24, 30), np.uint8)


@pytest.fixture(params=["elastic", "perronnin"])
def bank(request):
    return getattr(GaborBank, request.param)()


def test_the_papers_banks_have_40_and_24_filters():
    assert GaborBank.kim().wavelengths == pytest.approx([4, 32**0.5, 8, 128**0.5, 16])
    assert (len(GaborBank.kim()), len(GaborBank.perronnin())) == (40, 24)


def test_every_form_of_an_image_gives_the_same_responses(bank, tmp_path):
    Image.fromarray(GREY).save(tmp_path / "grey.png")
    floats = GREY / 255
    forms = [
        GREY,
        GREY.astype(np.uint16) * 257,
        np.dstack([GREY] * 3),
        Image.fromarray(GREY),
        tmp_path / "grey.png",
        np.asfortranarray(floats),
        floats.astype(">f4"),
        np.repeat(floats, 2, axis=1)[:, ::2],
    ]
    for form in forms:
        np.testing.assert_allclose(bank.responses(form), bank.responses(floats), atol=1e-6)


def test_a_float_image_is_filtered_on_its_own_scale(bank):
    scaled = bank.responses(GREY - 100.0)
    np.testing.assert_allclose(scaled, 255 * bank.responses(GREY), atol=1e-3)


def test_points_round_to_the_nearest_pixel(bank):
    found = bank.jets(GREY, [(-0.5, 2.49), (6.5, 23.4)])
    np.testing.assert_array_equal(found, bank.jets(GREY, [(0, 2), (7, 23)]))


def test_no_points_give_no_jets(bank):
    assert bank.jets(GREY, []).shape == (0, len(bank))


def test_a_pickled_bank_is_the_same_bank(bank):
    assert pickle.loads(pickle.dumps(bank)) == bank


@pytest.mark.parametrize(
    "image", [None, np.zeros((0, 4)), np.zeros(5), np.full((4, 4), np.nan), np.full((4, 4), 1e300)]
)
def test_a_bad_image_is_refused(bank, image):
    with pytest.raises(ImageError):
        bank.responses(image)


@pytest.mark.parametrize(
    "points", [[(30, 0)], [(0, 24)], [(-1, 0)], [(np.nan, 0)], (1, 2), [(1, 2, 3)], "eye", None]
)
def test_bad_points_are_refused(bank, points):
    with pytest.raises(InputError, match="points"):
        bank.jets(GREY, points)


@pytest.mark.parametrize("stride", [0, -1, 1.5, None])
def test_a_bad_stride_is_refused(bank, stride):
    with pytest.raises(InputError, match="stride"):
        bank.responses(GREY, stride)


def test_too_many_responses_are_refused():
    with pytest.raises(InputError, match="Use a stride"):
        GaborBank([4] * 64, 64).responses(np.zeros((600, 600), np.float32))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("wavelengths", lambda: GaborBank([])),
        ("wavelengths", lambda: GaborBank([4, 1.5])),
        ("wavelengths", lambda: GaborBank([np.nan])),
        ("wavelengths", lambda: GaborBank("4")),
        ("orientations", lambda: GaborBank([4], 0)),
        ("orientations", lambda: GaborBank([4], [0, 1.57])),
        ("sigma", lambda: GaborBank([4], sigma=0)),
        ("sigma is a fraction", lambda: GaborBank([64], sigma=12)),
        ("truncate", lambda: GaborBank([4], truncate=-1)),
        ("highest", lambda: PolarBank(1, 0.5)),
        ("scales", lambda: PolarBank(0.1, 1, scales=0)),
        ("ratio", lambda: PolarBank(0.1, 1, ratio=0.5)),
    ],
)
def test_a_bad_option_is_named(name, make):
    with pytest.raises(InputError, match=name):
        make()
