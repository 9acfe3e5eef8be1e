import numpy as np
import pytest
from PIL import Image

from anylight import _native
from anylight.errors import InputError
from anylight.images import resize, set_exposure

pytestmark = pytest.mark.native
kernels = _native.images


def pillow_resize(image, shape):
    picture = Image.fromarray(image.astype(np.float32))
    return np.asarray(picture.resize(shape[::-1], Image.Resampling.LANCZOS))


def test_resize_agrees_with_pillow_on_any_pair_of_sizes():
    rng = np.random.default_rng(0)
    for _ in range(200):
        source, target = map(tuple, rng.choice([1, 2, 3, 5, 15, 16, 17, 33, 112, 190], (2, 2)))
        image = rng.random(source, np.float32)
        np.testing.assert_allclose(resize(image, target), pillow_resize(image, target), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("shape", [(9, 21), (40, 50), (70, 3)])
@pytest.mark.parametrize("cols", [2, 50])
def test_a_window_of_a_bgr_frame_is_resized_as_its_luma(dtype, channels, shape, cols):
    white = np.iinfo(dtype).max
    frame = np.random.default_rng(1).integers(0, white, (60, 80, channels), dtype, endpoint=True)
    window = frame[7:47, 11 : 11 + cols]
    luma = window[..., :3] @ [0.114, 0.587, 0.299] / white
    np.testing.assert_allclose(
        kernels.resize(window, True, *shape), pillow_resize(luma, shape), atol=1e-5
    )


def test_resize_keeps_the_scale_of_floats():
    np.testing.assert_allclose(resize(np.full((9, 30), -70.0), (4, 4)), -70, rtol=1e-5)


@pytest.mark.parametrize("shape", [(0, 4), (4,), (2.5, 4), (-1, -1), (10**6, 10**6)])
def test_resize_refuses_a_bad_shape(shape):
    with pytest.raises(InputError, match="shape"):
        resize(np.zeros((4, 4)), shape)


def keys(x, a=-0.75):
    x = abs(x)
    return (a + 2) * x**3 - (a + 3) * x**2 + 1 if x <= 1 else a * (x**3 - 5 * x**2 + 8 * x - 4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (12, 17)])
def test_warp_is_cubic_convolution_with_replicated_edges(shape):
    image = np.random.default_rng(2).random(shape, np.float32)
    matrix = np.array([[1.3, 0.4, -9.2], [-0.5, 1.1, 2.7]])
    expected = np.zeros((14, 22))
    for y, x in np.ndindex(expected.shape):
        u, v = matrix @ [x + 0.5, y + 0.5, 1] - 0.5
        for j, i in np.ndindex(4, 4):
            row, col = int(np.floor(v)) + j - 1, int(np.floor(u)) + i - 1
            value = image[min(max(row, 0), shape[0] - 1), min(max(col, 0), shape[1] - 1)]
            expected[y, x] += value * keys(v - row) * keys(u - col)
    np.testing.assert_allclose(kernels.warp(image, matrix.ravel(), 14, 22), expected, atol=1e-5)


@pytest.mark.parametrize("step", [0.4 + 0.1j, 1, -0.7j, 2.5 - 1j, -4 + 0.5j])
def test_a_sample_follows_the_smooth_part_of_an_image_and_does_not_alias(step):
    def smooth(points):
        return 0.5 + 0.2 * np.sin(points.real / 23) * np.cos(points.imag / 31)

    def centres(rows, cols):
        return np.arange(cols) + 0.5 + 1j * (np.arange(rows)[:, None] + 0.5)

    checks = 0.2 * (-1.0) ** np.indices((200, 220)).sum(0) * (abs(step) > 2)
    image = (smooth(centres(200, 220)) + checks).astype(np.float32)
    origin = 110 + 100j - step * (9 + 10j)
    found = kernels.sample(image, False, origin, step, 20, 19)
    np.testing.assert_allclose(found, smooth(origin + step * centres(20, 19)), atol=0.004)


def test_a_sample_outside_the_image_continues_its_edge():
    image = np.random.default_rng(0).random((9, 9), np.float32)
    np.testing.assert_allclose(kernels.sample(image, False, 1e9 - 50j, 1, 3, 3), image[0, -1], 1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (20, 10), (128, 112), (301, 97)])
@pytest.mark.parametrize("levels", [2, 40, 10**6])
def test_exposure_divides_by_the_exact_percentile(shape, levels):
    image = (np.random.default_rng(3).integers(1, levels + 1, shape) / levels).astype(
        np.float32
    ) ** 3
    for arranged in (image, np.sort(image, axis=0), np.sort(image, axis=1)):
        white = np.sort(arranged, axis=None)[-1 - arranged.size // 200]
        np.testing.assert_allclose(set_exposure(arranged), (arranged / white).clip(0, 1), rtol=1e-6)


def test_exposure_leaves_black_black_and_its_input_alone():
    assert not set_exposure(np.zeros((5, 5))).any()
    dim = np.full((5, 5), 0.25, np.float32)
    assert set_exposure(dim).min() == 1
    assert dim.max() == 0.25


def test_codes_are_square_roots_and_survive_a_round_trip():
    codes = np.arange(256, dtype=np.uint8).reshape(16, 16)
    np.testing.assert_allclose(kernels.decode(codes), (codes / 255) ** 2, rtol=1e-6)
    np.testing.assert_array_equal(kernels.encode(kernels.decode(codes)), codes)


@pytest.mark.parametrize("block", [2, 4, 16])
def test_block_contrast_is_the_curvature_of_block_means(block):
    image = np.random.default_rng(4).random((128, 112), np.float32)
    means = image.reshape(128 // block, block, -1, block).mean((1, 3), np.float64)
    power = np.mean([np.mean(np.diff(means, 2, axis) ** 2) for axis in (0, 1)])
    assert kernels.block_contrast(image, block) == pytest.approx(block * np.sqrt(power / 6), 1e-3)


def test_the_quantisation_step_is_found_whatever_type_holds_the_levels():
    levels = np.random.default_rng(5).integers(0, 30, (40, 40), np.uint8) * 3
    for pixels in (levels, levels.astype(np.uint16) * 257, (levels / 255).astype(np.float32)):
        assert kernels.quantisation_step(pixels) == pytest.approx(3 / 255, 1e-4)
