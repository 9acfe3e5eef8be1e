from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anylight import load_image, normalize
from anylight.images import as_color
from links import link


def put(*files):
    for seed, file in enumerate(map(Path, files)):
        file.parent.mkdir(parents=True, exist_ok=True)
        grey = np.random.default_rng(seed).integers(0, 256, (24, 20, 1))
        picture = Image.fromarray((grey * [1, 0.6, 0.3]).astype(np.uint8))
        picture.save(file, "JPEG" if file.suffix == ".jpg" else "PNG")


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def assert_shows(file, expected):
    np.testing.assert_allclose(as_color(file), expected, atol=0.6 / 255)


def test_a_folder_keeps_its_structure_and_passes_over_clutter(run):
    put("in/a.png", "in/bo/1.jpg", "in/bo/deep/subject01.happy", "in/.hidden.png")
    Path("in/notes.txt").write_text("not a picture", encoding="utf-8")
    result = run("normalize in --method tan-triggs --out out")
    assert (result.status, result.out) == (0, "")
    assert "3 of 3" in result.err
    assert files("out") == ["a.png", "bo/1.png", "bo/deep/subject01.happy.png"]
    assert_shows("out/a.png", normalize.tan_triggs("in/a.png"))


def test_images_of_one_name_stay_apart(run):
    put("in/x/a.png", "in/y/a.png", "in/y/a.jpg")
    assert run("normalize in/x/a.png in/y in/y/a.jpg --out out").status == 0
    assert files("out") == ["x/a.png", "y/a.jpg.png", "y/a.png.png"]


def test_names_that_still_collide_are_refused(run):
    put("in/a.png", "in/a.reflectance.png")
    result = run("normalize in --out out --reflectance")
    assert result.status == 2 and "both be saved as" in result.err
    assert not Path("out").exists()


@pytest.mark.parametrize("out", ["in", "link", "hard", "in/sub"])
def test_an_input_is_never_overwritten(run, out):
    put("in/0.jpg", "in/a.png", "in/sub/a.png")
    link(Path("link"), Path("in"))
    Path("hard").mkdir()
    Path("hard/a.png").hardlink_to("in/a.png")
    before = {name: Path("in", name).read_bytes() for name in files("in")}
    result = run(f"normalize in --out {out}")
    assert result.status == 2 and "one of the inputs" in result.err
    assert {name: Path("in", name).read_bytes() for name in files("in")} == before


def test_a_second_run_replaces_its_pictures_but_no_other_file(run):
    put("in/a.png")
    assert run("normalize in --out out").status == 0
    assert run("normalize in --out out --method gamma").status == 0
    assert_shows("out/a.png", normalize.gamma("in/a.png"))
    Path("out/a.png").write_text("notes", encoding="utf-8")
    assert run("normalize in --out out").status == 2
    assert Path("out/a.png").read_text(encoding="utf-8") == "notes"


def test_the_illumination_and_reflectance_are_saved_with_the_smoothness_set(run):
    put("a.png")
    options = "--illumination --reflectance --set smoothness=20 --set alpha=3"
    assert run(f"normalize a.png --out out --method enhanced-anisotropic {options}").status == 0
    assert_shows("out/a.png", normalize.enhanced_anisotropic("a.png", smoothness=20, alpha=3))
    assert_shows("out/a.reflectance.png", normalize.anisotropic("a.png", smoothness=20))
    light = normalize.estimate_illumination(normalize.tones.exposed("a.png"), smoothness=20)
    assert_shows("out/a.illumination.png", light)


def test_a_colour_photo_can_keep_its_colour(run):
    put("a.png")
    assert run("normalize a.png --out out --color --extension tif").status == 0
    assert_shows("out/a.tif", normalize.in_color("a.png"))
    assert as_color("out/a.tif").ndim == 3


def test_a_users_function_and_a_list_of_numbers(run):
    put("a.png")
    assert run("normalize a.png --out own --method numpy:sqrt").status == 0
    assert_shows("own/a.png", np.sqrt(load_image("a.png")))
    assert (
        run("normalize a.png --out out --method multi-scale-retinex --set scales=3,7").status == 0
    )
    assert_shows("out/a.png", normalize.multi_scale_retinex("a.png", scales=(3, 7)))


def test_a_bad_file_is_reported_and_the_rest_are_done(run):
    put("in/a.png", "in/z.png")
    Path("in/b.jpg").write_bytes(b"\xff\xd8\xff broken")
    result = run("normalize in in/missing.png --out out")
    assert result.status == 2
    assert "b.jpg" in result.err and "missing.png" in result.err and "2 of 4" in result.err
    assert files("out") == ["a.png", "z.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in --out out --method retinax", "retinax"),
        ("in --out out --set smoothness=-1", "smoothness is -1"),
        ("in --out out --set sigma=1", "no parameter 'sigma'"),
        ("in --out out --set smoothness", "smoothness=10"),
        ("in --out out --method gamma --illumination", "gamma has none"),
        ("in --out out --extension txt", "not named like a picture"),
        ("in --out in/a.png", "must be a folder"),
        ("empty --out out", "no images"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(run, arguments, message):
    put("in/a.png")
    Path("empty").mkdir()
    result = run(f"normalize {arguments}")
    assert result.status == 2 and message in result.err
    assert not Path("out").exists()


def test_the_help_lists_every_normaliser(run):
    text = "".join(run("normalize --help").out.split())
    assert all(name.replace("_", "-") in text for name in normalize.NORMALIZERS)
