import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import anylight
from anylight import _native
from anylight._support import ncnn_engine
from anylight.errors import InputError, ModelError
from anylight.faces import face_from_crop
from anylight.matchers.network import NetworkMatcher
from anylight.matchers.network.embedding import embed, gamma_for
from staff import crop
from tiny_network import STRIDE, tiny_network, weights

LEVELS = np.random.default_rng(0).random((112, 112, 3), np.float32)


def convolved(values):
    blocks = values.reshape(4, STRIDE, 4, STRIDE, 3)
    return np.einsum("iyjxc,kcyx->kij", blocks, weights()).ravel()


@pytest.mark.native
@pytest.mark.parametrize(("dims", "first"), [(1, 0), (37, 5), (128, 64), (4096, 1)])
def test_cosines_equal_a_direct_computation(dims, first):
    rng = np.random.default_rng(dims)
    rows = rng.integers(-128, 128, (50, first + dims + 3), np.int8)
    rows[0], rows[1] = 0, -128
    probe = np.full(dims, -128, np.int8) if dims > 1000 else rows[7, first : first + dims]
    parts = rows[:, first : first + dims].astype(float)
    lengths = np.maximum(np.linalg.norm(parts, axis=1) * np.linalg.norm(probe.astype(float)), 1)
    assert _native.network.cosines(probe, rows, first) == pytest.approx(parts @ probe / lengths)


def test_a_network_gets_rgb_planes_in_its_own_range(tmp_path):
    plain, own = (
        tiny_network(tmp_path / "a.onnx"),
        tiny_network(tmp_path / "b.onnx", subtracts=True),
    )
    for network, expected in (
        (anylight.Network(plain), 2 * LEVELS - 1),
        (anylight.Network(plain, input_range=(0, 1)), LEVELS),
        (anylight.Network(own), 255 * LEVELS - 127.5),
    ):
        wanted = convolved(expected)
        assert network.embed(LEVELS) == pytest.approx(wanted, abs=1e-3 * np.abs(wanted).max())


def test_sface_gives_the_same_embeddings_on_both_engines_and_in_any_thread(sface_path, monkeypatch):
    pytest.importorskip("ncnn")
    network = anylight.Network(sface_path)
    crops = [face_from_crop(crop(n)).color_crop / np.float32(255) for n in range(6)]
    quick = np.array([network.embed(levels) for levels in crops])
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(network.embed, crops)), quick)
    monkeypatch.setattr(ncnn_engine, "has_ncnn", lambda: False)
    exact = np.array([network.embed(levels) for levels in crops])
    errors = np.linalg.norm(quick - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert 0 < errors.max() < 0.03


@pytest.mark.parametrize("method", [None, "network"])
def test_a_users_network_ranks_and_is_uncalibrated(tmp_path, method):
    options = {"cropped": True, "method": method, "network": tiny_network(tmp_path / "a.onnx")}
    same, other = (anylight.verify(crop(0), face, **options) for face in (crop(0, 1), crop(1)))
    assert (same.status, same.method) == ("uncalibrated", method or "hybrid")
    assert same.score > other.score


def test_a_calibration_holds_for_one_network_and_range_alone(tmp_path):
    first, second = tiny_network(tmp_path / "a.onnx"), tiny_network(tmp_path / "b.onnx", seed=1)
    samples = [anylight.datasets.Sample(crop(n), str(n)) for n in range(10)]
    data = anylight.datasets.Dataset("own", samples, cropped=True)
    options = {"cropped": True, "calibration": anylight.calibrate(data, far=0.1, network=first)}
    assert anylight.verify(crop(0), crop(0, 1), far=0.1, network=first, **options)
    for other in (second, anylight.Network(first, input_range=(0, 1)), None):
        with pytest.raises(ModelError, match="another method, model"):
            anylight.verify(crop(0), crop(0, 1), network=other, **options)


def test_a_saved_model_asks_for_its_network_and_a_pickled_one_brings_it(tmp_path):
    matcher = NetworkMatcher(network=anylight.Network(tiny_network(tmp_path / "a.onnx")))
    matcher.save(tmp_path / "own.model")
    with pytest.raises(ModelError, match="network of your own"):
        anylight.load_model(tmp_path / "own.model").prepare_reference(crop(0))
    packed = pickle.dumps(matcher)
    (tmp_path / "a.onnx").unlink()
    assert (pickle.loads(packed).prepare_probe(crop(0)) == matcher.prepare_probe(crop(0))).all()


@pytest.mark.parametrize("content", [None, b"", b"no network", b"\x08\x07"])
def test_a_file_that_is_no_network_is_refused_by_name(tmp_path, content):
    if content is not None:
        (tmp_path / "mine.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"mine\.onnx"):
        anylight.Network(tmp_path / "mine.onnx")


def test_the_detector_is_not_taken_for_a_face_network(yunet_path):
    with pytest.raises(ModelError, match="face recognition network"):
        anylight.Network(yunet_path)


def test_options_that_cannot_go_together_are_refused(tmp_path):
    with pytest.raises(InputError, match="elastic uses none"):
        anylight.verify(crop(0), crop(1), method="elastic", network=tmp_path / "a.onnx")
    with pytest.raises(InputError, match="input_range"):
        anylight.Network(input_range=(1, 0))


def test_only_deep_shadows_are_lifted():
    even = np.full((112, 112, 3), 140, np.uint8)
    half_dark = even.copy()
    half_dark[:, :56] = 25
    assert gamma_for(even) == 1
    assert (25 / 255) ** gamma_for(half_dark) == pytest.approx(0.35)


def test_without_ncnn_sface_gives_opencvs_own_embedding_on_any_thread(sface_path, monkeypatch):
    import cv2

    monkeypatch.setattr(ncnn_engine, "has_ncnn", lambda: False)
    face = face_from_crop(np.sqrt(crop(0)))
    assert gamma_for(face.color_crop) == 1
    theirs = cv2.FaceRecognizerSF.create(str(sface_path), "").feature(face.color_crop)[0]
    with ThreadPoolExecutor(3) as pool:
        ours = list(pool.map(lambda _: embed(anylight.Network(), face), range(6)))
    assert ours[0] == pytest.approx(theirs, abs=1e-3)
    assert all((other == ours[0]).all() for other in ours)
