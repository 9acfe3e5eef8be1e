"""From a photo or a camera frame to a name, beside dlib and Pillow."""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import anylight
import resnet
from anylight import faces, images
from anylight.render import render_face
from harness import Case, installed, python, real_data

FOLDER = tempfile.TemporaryDirectory()


def normal_photos():
    return sorted(real_data("yalefaces").glob("*.normal"))


def door_photo():
    return real_data("yalefaces") / "subject02.leftlight"


@cache
def staff(name="yunet"):
    model = real_data("models/face_detection_yunet_2023mar.onnx").read_bytes()
    detector = faces.get_detector(name, model if name == "yunet" else None)
    gallery = anylight.Gallery(Path(FOLDER.name, f"{name}.gallery"), detector=detector)
    gallery.enroll_many([(path.stem, path) for path in normal_photos()])
    return gallery


def naming(image, detector="yunet", **where):
    job = partial(staff(detector).identify, image, **where)
    assert job().candidates[0].name == "subject02"
    return job


def dlib_naming(path):
    describe_pixels = resnet.describer()

    def describe(file):
        return describe_pixels(np.array(Image.open(file).convert("RGB")))

    known = np.array([describe(file) for file in normal_photos()])
    return lambda: np.linalg.norm(known - describe(path), axis=1).argmin()


def camera_picture(width, height, share):
    """Return RGB with sensor noise, in which the door photo fills a share of the height."""
    rng = np.random.default_rng(0)
    picture = Image.fromarray(rng.integers(60, 200, (9, 16, 3), np.uint8)).resize((width, height))
    tall = round(height * share)
    picture.paste(Image.open(door_photo()).convert("RGB").resize((tall * 320 // 243, tall)), (9, 9))
    return np.asarray(picture).clip(0, 251) + rng.integers(0, 5, (height, width, 1), np.uint8)


def small_photo(detector):
    peers = installed({"dlib": partial(dlib_naming, door_photo())})
    return naming(door_photo(), detector), peers


def large_jpeg(share):
    path = Path(FOLDER.name, "large.jpg")
    Image.fromarray(camera_picture(4000, 3000, share)).save(path, quality=90)
    return naming(path), {"Pillow, decoding alone": lambda: Image.open(path).load()}


def frame(width, height, share):
    return naming(camera_picture(width, height, share)[..., ::-1].copy(), bgr=True), {}


def command():
    staff()
    return python(
        "-m", "anylight", "identify", Path(FOLDER.name, "yunet.gallery"), door_photo()
    ), {}


def crop():
    levels = np.rint(render_face(0) * 255).astype(np.uint8)
    return lambda: faces.decode_crop(faces.face_from_crop(levels).crop), {}


def resizing(source, target):
    grey = np.random.default_rng(0).random(source, np.float32)
    pillow = partial(Image.fromarray(grey).resize, target[::-1], Image.Resampling.LANCZOS)
    return partial(images.resize, grey, target), {"Pillow": pillow}


def cases() -> Iterator[Case]:
    yield Case("resize a crop", partial(resizing, (192, 168), (128, 112)))
    yield Case("resize 1080p to 360p", partial(resizing, (1080, 1920), (360, 640)))
    yield Case("check, resize, judge and code a crop", crop)
    yield Case("320x243 file to name", partial(small_photo, "yunet"), target=2)
    yield Case("320x243 file to name, cascade", partial(small_photo, "cascade"))
    yield Case("12-megapixel JPEG to name", partial(large_jpeg, 0.6), target=0.5)
    yield Case("12-megapixel JPEG to name, 60 px face", partial(large_jpeg, 0.04))
    yield Case("640x480 frame to name", partial(frame, 640, 480, 0.6), limit=1 / 30)
    yield Case("1080p frame to name", partial(frame, 1920, 1080, 0.6), limit=1 / 30)
    yield Case("anylight identify, one photo", command, limit=0.7)
