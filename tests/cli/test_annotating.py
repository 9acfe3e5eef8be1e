import io
import sys
from pathlib import Path

import pytest

import anylight
from anylight.images import save_image
from anylight.render import render_face


@pytest.fixture
def photos(run):
    """A gallery ``g`` of one person, and two photos in ``new``."""
    Path("new").mkdir()
    for person, name in enumerate("ab"):
        save_image(f"new/{name}.jpg", render_face(person))
    with anylight.Gallery("g", cropped=True) as gallery:
        gallery.enroll("Ada", "new/a.jpg")


@pytest.mark.parametrize("first_is_an_annotation", [False, True])
def test_a_wildcard_after_annotate_destroys_nothing(run, photos, first_is_an_annotation):
    if first_is_an_annotation:
        Path("new/a.jpg").rename("old.jpg")
        assert run("identify g old.jpg --annotate new/a.jpg").status == 0
    before = Path("new/a.jpg").read_bytes()
    result = run("identify g --annotate new/a.jpg new/b.jpg")
    assert result.status == 2
    assert "--overwrite" in result.err
    assert Path("new/a.jpg").read_bytes() == before


def test_a_rerun_replaces_its_annotation_also_of_another_photo(run, photos):
    for photo in ("new/a.jpg", "new/b.jpg"):
        assert run(f"identify g {photo} --annotate marked.jpg").status == 0
    Path("new/a.jpg").unlink()
    for _ in range(2):
        assert run("identify g new/b.jpg --annotate new/a.jpg").status == 0


def test_a_photo_may_come_from_standard_input(run, photos, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("new/a.jpg").read_bytes()), encoding="utf-8")
    )
    result = run("identify g - --require-match --annotate marked.png")
    assert result.status == 0
    assert Path("marked.png").exists()
