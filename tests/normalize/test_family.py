"""What holds for every normaliser."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

from anylight import normalize
from anylight.errors import InputError
from anylight.images import as_grey
from anylight.normalize import NORMALIZERS, configured, in_color, resolve
from anylight.render import Lamp, render_face

pytestmark = pytest.mark.filterwarnings("error")
each = pytest.mark.parametrize("function", NORMALIZERS.values(), ids=NORMALIZERS)

RNG = np.random.default_rng(0)
AWKWARD = [
    np.zeros((20, 30), np.uint8),
    np.full((20, 30), 255, np.uint8),
    np.full((33, 17), 0.3),
    np.eye(1, 900, 400).reshape(30, 30),
    np.repeat([[0.0, 1.0]], 40, 0).repeat(20, 1),
    *(RNG.random(shape) for shape in [(1, 1), (1, 2), (2, 2), (1, 50), (50, 1), (3, 5), (9, 8, 3)]),
    RNG.integers(0, 65536, (21, 19), np.uint16),
    RNG.integers(0, 4, (21, 19), np.uint16),
    RNG.random((20, 20)) * 1e-42,
    RNG.random((40, 40))[::2, ::-3],
]
PARAMETERS = [
    (name, parameter)
    for name, function in NORMALIZERS.items()
    for parameter in list(inspect.signature(function).parameters)[1:]
]


@pytest.fixture(scope="module")
def face():
    return render_face(2, Lamp(40, 10), shape=(96, 84))


@each
def test_awkward_images_give_finite_output_of_their_size_in_0_to_1(function):
    for image in AWKWARD:
        before = image.copy()
        result = function(image)
        assert result.shape == image.shape[:2] and result.dtype == np.float32
        assert ((result >= 0) & (result <= 1)).all()
        assert np.array_equal(image, before)


@each
def test_a_constant_image_stays_constant(function):
    assert np.ptp(function(np.full((37, 29), 0.3))) < 1e-5


@each
def test_exposure_and_depth_do_not_matter(function, face):
    codes = np.rint(face * 255).astype(np.uint8)
    bright = function(codes)
    assert bright.std() > 0.02
    for same in (codes / 255 * 0.03, codes.astype(np.uint16) * 16):
        assert np.quantile(abs(function(same) - bright), 0.999) < 2e-3


def test_a_small_lit_face_in_a_dark_scene_is_not_burnt_out(face):
    scene = np.full((600, 600), 0.02)
    scene[:32, :28] = face[::3, ::3]
    assert (normalize.gamma(scene)[:32, :28] == 1).mean() < 0.3


@pytest.mark.parametrize(("name", "parameter"), PARAMETERS)
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "1", None, (), [[1], [2, 3]]])
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(InputError, match=parameter):
        NORMALIZERS[name](AWKWARD[2], **{parameter: value})


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("tan_triggs", {"inner_sigma": 3}, "must exceed inner_sigma"),
        ("self_quotient", {"sizes": [4], "sigmas": [1]}, "odd"),
        ("self_quotient", {"sizes": [3]}, "one number for each"),
        ("weberfaces", {"beta": 1}, "no parameter 'beta'. It has: sigma, alpha"),
    ],
)
def test_parameters_are_checked_when_they_are_set(name, parameters, message):
    with pytest.raises(InputError, match=message):
        configured(name, parameters)


def test_names_take_hyphens_and_functions_stand_for_themselves():
    assert resolve("tan-triggs") is resolve("tan_triggs") is normalize.tan_triggs
    assert resolve(np.sqrt) is np.sqrt
    assert all(getattr(normalize, name) is function for name, function in NORMALIZERS.items())
    with pytest.raises(InputError, match=r"'retinax'.*single_scale_retinex"):
        resolve("retinax")


def test_anisotropic_smoothing_does_not_import_scipy():
    code = (
        "import sys, numpy, anylight; anylight.normalize.enhanced_anisotropic(numpy.eye(9)); "
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_colour_keeps_its_hue_and_takes_the_normalised_brightness(face):
    photo = face[..., None] * np.float32([1, 0.7, 0.4])
    result = in_color(photo, "enhanced-anisotropic")
    np.testing.assert_allclose(as_grey(result), normalize.enhanced_anisotropic(photo), atol=1e-3)
    red, green, blue = np.moveaxis(result, 2, 0)
    np.testing.assert_allclose(red - green, green - blue, atol=1e-4)
    assert np.median(red - blue) > 0.15
    assert np.array_equal(in_color(photo[..., ::-1], "enhanced-anisotropic", bgr=True), result)


def test_black_stays_without_colour_and_grey_stays_grey(face):
    assert np.array_equal(in_color(np.zeros((4, 5, 3))), np.full((4, 5, 3), 0.5))
    assert np.array_equal(in_color(face), normalize.anisotropic(face))


@pytest.mark.parametrize("count", [0, 1, 3, 41])
def test_a_batch_gives_each_images_own_result_in_order(count):
    images = np.random.default_rng(count).random((count, 12, 10))
    results = normalize.apply_many(images, "anisotropic", smoothness=2)
    for image, result in zip(images, results, strict=True):
        assert np.array_equal(result, normalize.anisotropic(image, smoothness=2))
