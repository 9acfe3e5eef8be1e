import re
import shlex
import subprocess
import sys

import pytest
from PIL import Image


def anylight(*words, cwd):
    command = [sys.executable, "-m", "anylight", *words]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    result = anylight("demo", "--out", "my demo", cwd=home)
    assert result.returncode == 0, result.stderr
    return home, result.stdout


def test_demo_beats_plain_pixels_and_says_that_its_faces_are_rendered(demo):
    _, output = demo
    ours, pixels = map(int, re.search(r"all +(\d+) of 48 +(\d+) of 48", output).groups())
    assert ours >= 46
    assert pixels <= 24
    assert "rendered" in output


def test_demo_saves_its_crops_and_a_contact_sheet(demo):
    folder = demo[0] / "my demo"
    names = [f"person{number:02}" for number in range(1, 13)]
    expected = {f"enrol/{name}.png" for name in names} | {"contact-sheet.png"}
    expected |= {f"probes/{name}/{number}.png" for name in names for number in range(1, 5)}
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.png")} == expected
    with Image.open(folder / "contact-sheet.png") as sheet:
        assert sheet.width > 1000


def test_the_printed_commands_work_on_the_saved_pictures(demo):
    home, output = demo
    enroll, identify = (shlex.split(line)[1:] for line in re.findall(r".*--cropped", output))
    assert anylight(*enroll, cwd=home).returncode == 0
    result = anylight(*identify, "--format", "json", cwd=home)
    assert len(result.stdout.splitlines()) == 48, result.stderr


def test_demo_can_be_run_again(demo):
    home, output = demo
    assert anylight("demo", "--out", "my demo", cwd=home).stdout == output


def test_demo_keeps_a_users_file_and_writes_nothing_beside_it(tmp_path):
    own = tmp_path / "anylight-demo" / "enrol" / "person07.png"
    own.parent.mkdir(parents=True)
    Image.new("L", (168, 192), 99).save(own)
    before = own.read_bytes()
    result = anylight("demo", cwd=tmp_path)
    assert result.returncode == 2
    assert "person07.png" in result.stderr
    assert "--out" in result.stderr
    assert own.read_bytes() == before
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [own]
