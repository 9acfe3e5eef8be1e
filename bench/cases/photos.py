"""From a photo or a camera frame to a name, beside YuNet and SFace."""

import os
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import anylight
from anylight import datasets, faces, images
from anylight.evaluation.splits import lfw_500, splits
from anylight.render import render_face
from harness import Case, python, real_data
from sface import SFace

FOLDER = tempfile.TemporaryDirectory()


PEOPLE, PROBES = 38, 20
# The longer side of the copy in which the peer looks for faces, where the photo is larger.
PEER_SIDE = 640


@cache
def protocol(name):
    """Return the samples of 38 enrolled people, and photos of some of them and of strangers."""
    os.environ["ANYLIGHT_YUNET"] = str(real_data("models/face_detection_yunet_2023mar.onnx"))
    os.environ["ANYLIGHT_SFACE"] = str(real_data("models/face_recognition_sface_2021dec.onnx"))
    data = datasets.load(name, real_data(name))
    split = lfw_500(data) if name == "lfw" else splits(data.select(labels={"camera": "a"}))[0]
    known = split.references[:PEOPLE]
    names = {sample.name for sample in known}
    own = [sample.image for sample in split.probes if sample.name in names]
    others = [sample.image for sample in split.probes if sample.name not in names]
    return known, own[:PROBES], others[:PROBES]


@cache
def staff(name="muct", method="hybrid"):
    gallery = anylight.Gallery(Path(FOLDER.name, f"{name}-{method}.gallery"), method=method)
    gallery.enroll_many(protocol(name)[0], force=True)
    return gallery


def beside_sface(paths, name="muct", method="hybrid"):
    gallery, peer = staff(name, method), SFace()
    known = np.array([peer.describe(sample.image) for sample in protocol(name)[0]])
    return lambda: [gallery.identify(path) for path in paths], {
        "YuNet and SFace": lambda: [(known @ peer.describe(p, PEER_SIDE)).argmax() for p in paths]
    }


def photos(name, strangers=False, method="hybrid"):
    return beside_sface(protocol(name)[1 + strangers], name, method)


def camera_picture(width, height, share):
    """Return RGB with sensor noise, in which a person's photo fills a share of the height."""
    rng = np.random.default_rng(0)
    picture = Image.fromarray(rng.integers(60, 200, (9, 16, 3), np.uint8)).resize((width, height))
    tall = round(height * share)
    picture.paste(Image.open(protocol("muct")[1][0]).resize((tall * 3 // 4, tall)), (9, 9))
    return np.asarray(picture).clip(0, 251) + rng.integers(0, 5, (height, width, 1), np.uint8)


def large_jpeg():
    path = Path(FOLDER.name, "large.jpg")
    Image.fromarray(camera_picture(4000, 3000, 0.9)).save(path, quality=90)
    assert staff().identify(path)
    return beside_sface([path])


def frame(width, height):
    job = partial(staff().identify, camera_picture(width, height, 0.9)[..., ::-1].copy(), bgr=True)
    assert job()
    return job, {}


def enrolling():
    known = protocol("muct")[0]
    return lambda: anylight.Gallery(method="hybrid").enroll_many(known, force=True), {}


def finding(name):
    paths = protocol(name)[1]
    return lambda: [faces.find_faces(path, main_only=True) for path in paths], {}


def command():
    gallery = Path(FOLDER.name, "muct-hybrid.gallery")
    staff()
    return python("-m", "anylight", "identify", gallery, protocol("muct")[1][0]), {}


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
    many = partial(Case, items=PROBES)
    yield many("480x640 file to face record", partial(finding, "muct"), limit=0.004)
    yield many("250x250 file to face record", partial(finding, "lfw"), limit=0.003)
    yield many("480x640 file to name", partial(photos, "muct"), target=2)
    yield many("480x640 file of a stranger", partial(photos, "muct", True), target=1.3)
    yield many("480x640 file to name, elastic", partial(photos, "muct", method="elastic"))
    yield many("250x250 file to name", partial(photos, "lfw"), target=1)
    yield Case("12-megapixel JPEG to name", large_jpeg, target=2)
    yield Case("640x480 frame to name", partial(frame, 640, 480), limit=1 / 30)
    yield Case("1080p frame to name", partial(frame, 1920, 1080))
    yield Case("enroll_many of 480x640 files", enrolling, items=PEOPLE)
    yield Case("anylight identify, one photo", command, limit=0.7)
