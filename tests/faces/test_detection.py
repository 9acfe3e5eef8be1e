import io
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from anylight._support import ncnn_engine
from anylight.datasets import yaleb
from anylight.errors import ModelError
from anylight.faces import find_faces, get_detector
from anylight.faces.detectors.yunet_network import YuNetNetwork
from anylight.images import jpeg, resize
from anylight.render import render_photo
from anylight.render.canvas import HEAD

pytest.importorskip("cv2")

# A rendered head's crop is 168 px wide, and its face about 200.
HEAD_PHOTO = np.rint(render_photo(0, shape=HEAD.shape) * 255).astype(np.uint8)
CROP_CENTRE = complex(HEAD.side + 84, HEAD.above + 96)


@pytest.fixture(params=[pytest.param("yunet", marks=pytest.mark.real_data), "cascade"])
def detector(request):
    if request.param == "yunet":
        return get_detector("yunet", request.getfixturevalue("yunet_path").read_bytes())
    try:
        return get_detector("cascade")
    except ModelError as error:
        pytest.skip(str(error))


@pytest.fixture
def yunet(yunet_path):
    return get_detector("yunet", yunet_path.read_bytes())


def scene(size, *heads):
    """Paste a head at each (left, top, face width). Return the picture and the crops' centres."""
    picture, centres = Image.new("L", size, 90), []
    for left, top, width in heads:
        scale = width / 200
        head = Image.fromarray(HEAD_PHOTO).resize([round(n * scale) for n in HEAD.shape[::-1]])
        picture.paste(head, (left, top))
        centres.append(complex(left, top) + CROP_CENTRE * scale)
    return np.asarray(picture), centres


def assert_found(faces, centres):
    assert len(faces) == len(centres)
    for face, centre in zip(faces, centres, strict=True):
        x, y, width, height = face.box
        assert face.usable
        assert x < centre.real < x + width
        assert y < centre.imag < y + height
        assert abs(face.placement.centre - centre) < 0.05 * width


def test_several_faces_come_largest_first(detector):
    picture, centres = scene((640, 480), (330, 10, 180), (20, 200, 100), (200, 30, 60))
    assert_found(find_faces(picture, lambda: detector), centres)


@pytest.mark.parametrize(
    ("size", "head"),
    [
        ((640, 480), (300, 200, 40)),
        ((1920, 1080), (1500, 700, 40)),
        ((4000, 3000), (3000, 2000, 40)),
        ((4000, 3000), (400, -1000, 2000)),
    ],
)
def test_faces_from_40_to_2000_pixels_are_found(yunet, size, head):
    picture, centres = scene(size, head)
    assert_found(find_faces(picture, lambda: yunet), centres)


def test_a_thorough_search_finds_a_small_face_behind_a_large_one(yunet):
    picture, centres = scene((3000, 2000), (0, 0, 800), (2500, 900, 50))
    assert_found(find_faces(picture, lambda: yunet, thorough=True), centres)


def as_jpeg(picture, orientation=1):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    stored = np.rot90(picture) if orientation == 6 else picture
    Image.fromarray(stored).convert("RGB").save(file, "JPEG", quality=95, exif=exif)
    return file.getvalue()


def record(face):
    return face.box, face.crop.tobytes(), face.color_crop.tobytes(), face.confidence


@pytest.mark.parametrize("seed", range(12))
def test_the_main_face_is_the_same_however_far_the_search_goes(yunet, seed):
    rng = np.random.default_rng(seed)
    widths = rng.integers(45, 200, 3)
    lefts = np.cumsum([rng.integers(-120, 20), *(2 * widths[:2])])
    picture, _ = scene((900, 500), *zip(lefts, rng.integers(-60, 90, 3), widths, strict=True))
    (main,) = find_faces(picture, lambda: yunet, main_only=True)
    for thorough in (False, True):
        assert record(find_faces(picture, lambda: yunet, thorough=thorough)[0]) == record(main)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_face_is_cut_from_a_jpegs_preview_by_every_call(yunet, orientation, monkeypatch):
    picture, centres = scene((2401, 1603), (0, 0, 700), (2000, 900, 50))
    data, scales, decode = as_jpeg(picture, orientation), [], jpeg.decode_jpeg
    monkeypatch.setattr(jpeg, "decode_jpeg", lambda *how: scales.append(how[-1]) or decode(*how))
    (main,) = find_faces(data, lambda: yunet, main_only=True)
    assert scales == [2]
    every = find_faces(data, lambda: yunet, thorough=True)
    assert scales == [2, 2, 1]
    assert_found(every, centres)
    assert record(every[0]) == record(main) == record(find_faces(data, lambda: yunet)[0])
    whole = find_faces(picture, lambda: yunet)[0]
    assert abs(main.crop.astype(int) - whole.crop).mean() < 3


def test_a_small_face_in_a_large_jpeg_is_cut_from_the_whole_photo(yunet):
    data = as_jpeg(scene((2400, 1600), (900, 500, 150))[0])
    luma = Image.open(io.BytesIO(data)).convert("L")
    (face,), (whole,) = (find_faces(one, lambda: yunet, main_only=True) for one in (data, luma))
    np.testing.assert_array_equal(face.crop, whole.crop)


def test_a_box_picks_its_face(detector):
    picture, centres = scene((640, 480), (250, 10, 180), (110, 100, 100))
    box = find_faces(picture, lambda: detector)[1].box
    assert_found(find_faces(picture, lambda: detector, box=box), centres[1:])


def test_depth_exposure_and_channel_order_do_not_move_a_face(detector):
    warm = np.dstack([HEAD_PHOTO, HEAD_PHOTO * 0.8, HEAD_PHOTO * 0.5]).astype(np.uint8)
    for image in (HEAD_PHOTO.astype(np.uint16) * 16, HEAD_PHOTO // 10, HEAD_PHOTO / 1e5):
        assert_found(find_faces(image, lambda: detector), [CROP_CENTRE])
    (rgb,) = find_faces(warm, lambda: detector)
    (bgr,) = find_faces(warm[..., ::-1], lambda: detector, bgr=True)
    assert np.abs(rgb.crop.astype(int) - bgr.crop).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (200, 300)])
def test_blank_and_noisy_images_of_any_shape_hold_no_face(detector, shape):
    for image in (np.zeros(shape), np.ones(shape), np.random.default_rng(0).random(shape)):
        assert find_faces(image, lambda: detector) == []


def crops_of(detector, left):
    picture, _ = scene((200, 160), (left, 0, 64))
    return [face.crop.tobytes() for face in find_faces(picture, lambda: detector)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_forks_and_pickles_give_the_same_crops(detector):
    lefts = range(0, 96, 6)
    expected = [crops_of(detector, left) for left in lefts]
    assert all(expected)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(crops_of, [detector] * len(lefts), lefts)) == expected
    assert crops_of(pickle.loads(pickle.dumps(detector)), 0) == expected[0]
    if sys.platform == "linux":
        with multiprocessing.get_context("fork").Pool(2) as pool:
            jobs = pool.starmap_async(crops_of, [(detector, left) for left in lefts[:4]])
            assert jobs.get(60) == expected[:4]


@pytest.mark.parametrize(("first", "threads"), [("", 3), ("import cv2; cv2.setNumThreads(5)", 5)])
def test_opencv_is_silent_and_keeps_a_thread_count_that_the_program_set(yunet_path, first, threads):
    code = f"""{first}
import anylight
from anylight._support.opencv import opencv
anylight.set_num_threads(3)
opencv().dnn.readNetFromONNX({str(yunet_path)!r})
import cv2
print(cv2.getNumThreads())"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == (f"{threads}\n", "")


def test_opencv_follows_the_thread_count_after_threads_raced_to_import_it():
    code = """import anylight
from anylight._support.opencv import opencv
from anylight._support.threads import map_in_threads
anylight.set_num_threads(8)
list(map_in_threads(lambda _: opencv(), range(8)))
anylight.set_num_threads(1)
opencv()
import cv2
print(cv2.getNumThreads())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_yunet_finds_faces_without_waiting_for_opencvs_import(yunet_path):
    pytest.importorskip("ncnn")
    code = """import sys, anylight.faces, anylight.render
print(len(anylight.faces.find_faces(anylight.render.render_photo(0))), "cv2" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 False\n"


@pytest.mark.parametrize("shape", [(64, 64), (96, 96), (160, 224)])
def test_yunet_on_ncnn_agrees_with_opencv_on_every_cell(yunet_path, shape, monkeypatch):
    pytest.importorskip("ncnn")
    image = 255 * resize(render_photo(0)[100:400, 170:470], shape)
    network = YuNetNetwork(yunet_path.read_bytes())
    scores, points = network(image, 0)
    monkeypatch.setattr(ncnn_engine, "has_ncnn", lambda: False)
    expected_scores, expected_points = network(image, 0)
    assert expected_scores.max() > 0.6
    np.testing.assert_allclose(scores, expected_scores, atol=1e-3)
    np.testing.assert_allclose(points, expected_points, atol=0.01)


def test_faces_are_found_without_ncnn(yunet, monkeypatch):
    monkeypatch.setattr(ncnn_engine, "has_ncnn", lambda: False)
    picture, centres = scene((640, 480), (330, 10, 180), (20, 200, 100), (200, 30, 60))
    assert_found(find_faces(picture, lambda: yunet), centres)


def test_a_real_face_that_is_upside_down_is_unusable(yunet, yalea_path):
    with Image.open(yalea_path / "subject02.normal") as picture:
        (upright,), (turned,) = (find_faces(picture.rotate(a), lambda: yunet) for a in (0, 180))
    assert upright.usable
    assert "upside down" in turned.problem


@pytest.mark.parametrize(("subset", "rate"), [("3", 0.99), ("4", 0.99), ("5", 0.97)])
def test_faces_are_found_in_harsh_light(yunet, yaleb_path, subset, rate):
    paths = [sample.image for sample in yaleb(yaleb_path).samples if sample.subset == subset]
    padded = (np.pad(Image.open(path), 60, "edge") for path in paths)
    assert np.mean([len(find_faces(image, lambda: yunet)) == 1 for image in padded]) >= rate
