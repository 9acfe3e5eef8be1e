import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from anylight import _native
from anylight.errors import InputError
from anylight.faces.detectors.yunet_weights import weights_of
from anylight.images import resize
from anylight.render import render_photo

pytestmark = pytest.mark.native

STRIDES = (8, 16, 32)


def by_opencv(model, padded):
    """Return the score and the points of every cell."""
    net = pytest.importorskip("cv2").dnn.readNetFromONNX(str(model))
    net.setInput(np.repeat(padded[None, None], 3, axis=1))
    names = [f"{head}_{stride}" for head in ("cls", "obj", "kps", "bbox") for stride in STRIDES]
    outputs = dict(zip(names, net.forward(names), strict=True))
    scores, points = [], []
    for stride in STRIDES:
        y, x = np.indices(np.array(padded.shape) // stride).reshape(2, -1, 1)
        moves = outputs[f"kps_{stride}"].reshape(-1, 5, 2)
        scores.append(np.sqrt(outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"]).ravel())
        points.append(stride * (x + moves[..., 0] + 1j * (y + moves[..., 1])))
    return np.concatenate(scores), np.concatenate(points)


@pytest.mark.parametrize(
    ("shape", "padded"), [((96, 96), (96, 96)), ((121, 150), (160, 224)), ((60, 63), (64, 64))]
)
def test_yunet_agrees_with_opencv_on_every_cell(yunet_path, shape, padded):
    image = 255 * resize(render_photo(0)[100:400, 170:470], shape)
    spare = np.subtract(padded, shape)
    expected_scores, expected_points = by_opencv(
        yunet_path, np.pad(image, [(n // 2, n - n // 2) for n in spare], "edge")
    )
    network = _native.faces.YuNet(weights_of(yunet_path.read_bytes()))
    scores, points = network.detect(image, *padded, 0)
    assert expected_scores.max() > 0.6
    np.testing.assert_allclose(scores, expected_scores, atol=1e-3)
    np.testing.assert_allclose(points + complex(*spare[::-1] // 2), expected_points, atol=0.01)
    np.testing.assert_array_equal(network.detect(image, *padded, 0.3)[0], scores[scores >= 0.3])


@pytest.mark.parametrize("padded", [(32, 64), (64, 50)])
def test_yunet_refuses_a_padded_shape_that_does_not_fit(padded):
    with pytest.raises(InputError, match="multiples of 32"):
        _native.faces.YuNet(np.zeros(52_816)).detect(np.zeros((40, 40)), *padded, 0.1)


def blurred(plane, sigma):
    options = {"mode": "constant", "radius": round(4 * sigma) - 1}
    return gaussian_filter(plane, sigma, **options) / gaussian_filter(plane**0, sigma, **options)


def pooled(plane):
    down, across = (
        (1 - abs((np.arange(size) + 0.5) * cells / size - 0.5 - np.c_[:cells])).clip(0)
        for size, cells in zip(plane.shape, (11, 10), strict=True)
    )
    return (down @ plane @ across.T) / np.outer(down.sum(1), across.sum(1))


@pytest.mark.parametrize("seed", range(3))
def test_the_descriptor_agrees_with_its_formulas(seed):
    patch = np.random.default_rng(seed).random(_native.faces.PATCH) ** (1 + 2 * seed)
    log = np.log(patch + 0.02)
    down, across = (2 * slope[1:-1, 1:-1] for slope in np.gradient(log))
    steepness, direction = np.hypot(across, down), np.arctan2(down, across)
    contrast = blurred(steepness, 5) + 0.02
    strength = np.sqrt(steepness / contrast)
    spots = log[1:-1, 1:-1] - blurred(log[1:-1, 1:-1], 2.5)
    spots /= abs(spots) + contrast
    channels = [np.cos(direction - turn * np.pi / 6) ** 6 * strength for turn in range(6)]
    channels += [spots.clip(0), (-spots).clip(0), np.sin(direction) * strength / 2]
    expected = np.append([pooled(channel) for channel in channels], 1)
    np.testing.assert_allclose(_native.faces.describe(patch), expected, atol=1e-4)
