import numpy as np
import pytest
from PIL import Image, ImageDraw

import anylight
from anylight.errors import ConvergenceError, InputError
from anylight.normalize import estimate_illumination, smooth
from anylight.render import Lamp, render_face
from reference import smoothing as reference

pytestmark = pytest.mark.native

Y, X = np.indices((61, 74))
NOISE = np.random.default_rng(0).integers(0, 256, Y.shape) / 255
PATTERNS = {
    "noise": NOISE,
    "salt and pepper": NOISE > 0.5,
    **{f"checkerboard of {side}": (Y // side + X // side) % 2 for side in (1, 2, 5, 8)},
    "diagonal stripes": (Y + X) // 2 % 2,
    "thin line": (Y == 31) & (X > 4) & (X < 60),
    "black": 0 * Y,
    "white": 0 * Y + 1,
    "half black": X > 36,
    "half black noise": (Y > 30) * NOISE,
}


def worst_error(grey, smoothness=5, **options):
    grey = np.asarray(grey, np.float32)
    found = estimate_illumination(grey, smoothness=smoothness, **options)
    assert found.shape == grey.shape and found.dtype == np.float32
    return abs(found / reference.illumination(grey, smoothness) - 1).max()


@pytest.fixture
def restore_threads():
    count = anylight.get_num_threads()
    yield
    anylight.set_num_threads(count)


@pytest.mark.parametrize("smoothness", [0.1, 5, 100, 1000])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_multigrid_agrees_with_a_direct_solve(pattern, smoothness):
    assert worst_error(PATTERNS[pattern], smoothness) < 1e-3


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 2), (2, 1), (2, 2), (3, 3), (1, 499), (499, 1), (2, 301), (97, 3), (31, 64)],
)
@pytest.mark.parametrize("darkest", [0, 250])
def test_multigrid_agrees_with_a_direct_solve_on_odd_sizes(shape, darkest):
    assert worst_error(np.random.default_rng(1).integers(darkest, 256, shape) / 255, 100) < 1e-3


def test_the_tolerance_holds_on_random_drawings():
    rng = np.random.default_rng(2)
    for _ in range(300):
        shape = rng.integers(2, 48, 2)
        ground = rng.integers(60) + rng.integers(0, rng.choice([1, 3, 40, 190]), shape)
        picture = Image.fromarray(ground.astype(np.uint8))
        for _ in range(rng.integers(1, 4)):
            ends = rng.integers(0, shape[::-1], (2, 2)).ravel().tolist()
            ImageDraw.Draw(picture).line(ends, int(rng.integers(128, 256)), int(rng.integers(1, 4)))
        assert worst_error(np.asarray(picture) / 255, 10 ** rng.uniform(-1, 2)) < 1e-3


@pytest.mark.parametrize("smoothness", [0.1, 5, 100])
@pytest.mark.parametrize(
    "lamp", ["A+000E+00", "A+020E+10", "A-035E+15", "A+070E+00", "A-110E+15"]
)  # subsets 1 to 5
def test_multigrid_agrees_with_a_direct_solve_on_real_faces(yaleb_path, lamp, smoothness):
    face = anylight.load_image(yaleb_path / "yaleB07" / f"yaleB07_P00{lamp}.pgm")
    assert worst_error(face, smoothness) < 1e-3


@pytest.mark.parametrize("tolerance", [1e-1, 1e-2, 1e-4, 1e-5])
def test_other_tolerances_are_met(tolerance):
    assert worst_error(NOISE, 100, tolerance=tolerance) < tolerance


def test_a_face_takes_few_iterations_and_a_tighter_tolerance_more():
    face = render_face(3, Lamp(60, 10))
    loose, tight = smooth(face), smooth(face, tolerance=1e-5)
    assert loose.iterations < tight.iterations <= 14
    assert 0 < tight.error <= 1e-5 < loose.error <= 1e-3


def test_the_reported_residual_is_the_true_one():
    result = smooth(NOISE, tolerance=0.1)
    matrix, levels = reference.system(NOISE, 5)
    residual = levels - matrix @ (256 * result.illumination.ravel())
    assert result.residual == pytest.approx(np.linalg.norm(residual) / np.linalg.norm(levels), 0.02)


def test_an_unconverged_field_is_never_returned():
    with pytest.raises(ConvergenceError, match="after 2 iterations"):
        estimate_illumination(NOISE, max_iterations=2)


def test_no_smoothness_gives_back_the_image():
    expected = (255 * NOISE + 1) / 256
    np.testing.assert_allclose(estimate_illumination(NOISE, smoothness=0), expected, 1e-6)


@pytest.mark.usefixtures("restore_threads")
def test_a_large_image_is_solved_alike_on_any_number_of_threads():
    # Mirrored copies pose the same problem as one, so a small direct solve checks a large image.
    grey = np.pad(NOISE, ((0, 61 * 20), (0, 74 * 12)), "symmetric")
    expected = np.pad(reference.illumination(NOISE, 5), ((0, 61 * 20), (0, 74 * 12)), "symmetric")
    results = []
    for count in (1, 2, 3):
        anylight.set_num_threads(count)
        results.append(smooth(grey))
    assert abs(results[0].illumination / expected - 1).max() < 1e-3
    for other in results[1:]:
        assert np.array_equal(other.illumination, results[0].illumination)
        assert other.residual == results[0].residual


def test_the_result_does_not_depend_on_what_memory_held():
    first = estimate_illumination(NOISE)
    for size in (50_000, 100_000, 200_000):
        np.full(size, np.nan, np.float32)
        assert np.array_equal(estimate_illumination(NOISE), first)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("smoothness", value) for value in (-1, 1e4, np.nan, "5", None)),
        *(("tolerance", value) for value in (0, 1e-9, 1)),
        *(("max_iterations", value) for value in (0, 2.5, 10**12)),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} is"):
        estimate_illumination(NOISE, **{name: value})


def test_a_tolerance_finer_than_rounding_is_refused():
    with pytest.raises(InputError, match=r"tolerance is 1e-05.*from 0\.0001"):
        estimate_illumination(NOISE, smoothness=1000, tolerance=1e-5)
