import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anylight.images import save_image
from anylight.render import Lamp, render_face
from labelled import write_people


@pytest.fixture(autouse=True)
def pictures(run):
    save_image("ada.png", render_face(0))
    save_image("door.png", render_face(0, Lamp(60, 10), seed=1))
    save_image("bo.png", render_face(1))
    save_image("black.png", np.zeros((100, 100)))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("door.png", 0, ""),
        ("bo.png", 1, ""),
        ("black.png", 2, "black.png: the face has too little signal"),
        ("missing.png", 2, "missing.png"),
        ("door.png --method jets", 2, "no calibration"),
        ("door.png --far 2", 2, "far is 2"),
    ],
)
def test_the_exit_status_says_same_different_or_neither(run, words, status, message):
    result = run(f"verify --cropped ada.png {words}")
    assert result.status == status
    assert message in result.err


def test_a_fault_in_a_users_matcher_does_not_read_as_different(run):
    result = run("verify ada.png door.png --cropped --normalize math:factorial")
    assert result.status == 2
    assert "TypeError" in result.err


def test_verify_prints_json(run):
    answer = json.loads(run("verify ada.png door.png --cropped --format json").out)
    assert answer["same"] is True
    assert answer["score"] > answer["threshold"]


def test_explain_writes_a_picture(run):
    assert run("explain ada.png door.png --cropped --out why.png").status == 0
    assert Image.open("why.png").width > 4 * 112


def test_calibrate_lets_another_method_decide(run):
    write_people(Path("people"), 12, 2)
    command = "calibrate people --cropped --method jets --out"
    assert "too small for a rate of 0.001" in run(f"{command} jets.json").err
    assert "is not a usable calibration" in run(f"{command} ada.png --far 0.02").err
    assert run(f"{command} jets.json --far 0.02").status == 0
    decide = "verify --cropped --method jets --calibration jets.json people/p0/0.png"
    assert run(f"{decide} people/p0/1.png").status == 0
    assert run(f"{decide} people/p1/1.png").status == 1


def test_info_shows_the_version_the_level_and_the_threads(run):
    assert [line.split()[0] for line in run("info").out.splitlines()] == [
        "version",
        "level",
        "threads",
    ]
