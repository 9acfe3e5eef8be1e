import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anylight.faces.framing import LEFT_EYE, RIGHT_EYE
from anylight.gallery import Roster
from anylight.images import save_image
from staff import calibration, crop, photo, require_cascade

OWN = ("--method", "staff:Pixels")


def put(*files, picture=crop):
    for person, file in enumerate(map(Path, files)):
        file.parent.mkdir(parents=True, exist_ok=True)
        save_image(file, picture(person))


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


@pytest.fixture
def enrolled(run):
    put("staff/Ada.png", "staff/Bo.png", "staff/Cy.png")
    put(*(f"door/{n}.png" for n in range(4)), picture=lambda person: crop(person, 1))
    calibration().save("rates.json")
    assert run("enroll g staff --cropped --calibration rates.json", *OWN).status == 0


@pytest.mark.parametrize(
    ("files", "words", "names"),
    [
        ("p/Ada/1.png p/Ada/old/2.png p/Bo/1.png", "p", "Ada Ada Bo"),
        ("p/1001/1.png p/1002/1.png", "p", "1001 1002"),
        ("p/Ada.png p/Ada.jpg p/김민준.png p/Imogen.png", "p", "Ada Ada Imogen 김민준"),
        ("p/guest_1.png p/guest_2.png p/person01.png", "p", "guest_1 guest_2 person01"),
        ("a/Ada.png b/Bo.png", "a/Ada.png b", "Ada Bo"),
        ("p/IMG_0412.png p/x/1.png", "p --name Ada", "Ada Ada"),
        ("Ada/1.png Bo/1.png", "Ada Bo/1.png --names folder", "Ada Bo"),
        ("p/1.png p/x/2.png", "p --names stem", "1 2"),
        ("p/Ada/2020/1.png p/Ada/2021/1.png", "p --names folder", "Ada Ada"),
    ],
)
def test_a_dry_run_shows_the_names_and_writes_nothing(run, files, words, names):
    put(*files.split())
    Path(files.split()[0]).with_name("Thumbs.db").write_text("clutter")
    result = run(f"enroll g {words} --dry-run --format json", *OWN)
    assert [row["name"] for row in records(result)] == names.split()
    assert f"{len(names.split())} images of {len(set(names.split()))} pe" in result.err
    assert (result.status, Path("g").exists()) == (0, False)


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ("p/Ada/1.png p/Bo.png", "p", "loose"),
        ("p/Ada/1.png Bo.png", "p Bo.png", "loose"),
        ("a/front.png b/front.png", "a b", "same stem"),
        ("p/sales/Ada/1.png p/sales/Bo/1.png", "p", "may be a group"),
        ("p/Ada.png p/Ada_2.png", "p", "two photos of one person"),
        ("p/Ada-1.png p/Ada-2.png p/Bo-1.png p/Bo-2.png", "p", "two photos of one person"),
        *[
            (f"p/Ada.png p/{stem}.png", "p", "does not look like a person's name")
            for stem in ("IMG_0412", "1", "DSC01234", "PXL_20240101_1.MP", "2024-01-31", "photo")
        ],
        ("p/Ada.png", "p --name Ada --names stem", "cannot go with"),
        ("p/Ada.png", "p --eyes 1,2,3", "four numbers"),
        ("p/.hidden.png", "p", "no images"),
    ],
)
def test_refuses_a_guess_that_is_likely_wrong(run, files, words, cause):
    put(*files.split())
    result = run(f"enroll g {words} --cropped", *OWN)
    assert cause in result.err
    assert (result.status, result.out, Path("g").exists()) == (2, "", False)


def test_enrols_the_good_files_and_names_the_bad(run):
    put("p/Ada/1.png", "p/Bo/1.png", "p/loose.png")
    Path("p/Bo/2.png").write_text("not a picture", encoding="utf-8")
    for added in (2, 0):
        result = run("enroll g p --names folder --cropped --format json", *OWN)
        assert records(result) == [
            {"added": added, "unchanged": 2 - added, "refused": 2, "people": 2}
        ]
        assert result.status == 2
        assert "2.png" in result.err and "loose.png" in result.err


def test_reads_names_and_eyes_from_a_spreadsheet(run):
    framed = np.pad(crop(0), 40, "edge")
    put("lists/a, b.png", picture=lambda person: framed)
    eyes = [f"{39.5 + at:.2f}" for x, y in (LEFT_EYE, RIGHT_EYE) for at in (112 * x, 128 * y)]
    header = "path,name,left_eye_x,left_eye_y,right_eye_x,right_eye_y"
    Path("lists/l.csv").write_text(
        f'{header}\r\n"a, b.png",Zoë,{",".join(eyes)}\r\n', "utf-8-sig", newline=""
    )
    assert run("enroll g lists/l.csv", *OWN).status == 0
    put("crop.png")
    for words in ("crop.png --cropped", "lists/l.csv", f"lists --eyes {','.join(eyes)}"):
        (result,) = records(run(f"identify g {words} --format json", *OWN))
        assert result["candidates"] == [{"name": "Zoë", "score": pytest.approx(1, abs=0.01)}]


def test_a_mistyped_path_is_not_taken_for_a_person(run):
    put("p/Ada/1.png")
    result = run("enroll g p typo --cropped", *OWN)
    assert "typo: no such file" in result.err
    assert (result.status, Roster("g").names()) == (2, ["Ada"])


@pytest.mark.parametrize(
    "text",
    [
        "path\n0.png\n1.png\n",
        "0.png\n1.png\n",
        "File;\n0.png;\n1.png;\n",
        "name,path\n,0.png\nCy,1.png\n",
        "0.png,Cy\n1.png\n",
    ],
)
def test_a_list_to_identify_needs_no_names(run, enrolled, text):
    Path("door/list.csv").write_text(text, encoding="utf-8")
    found = records(run("identify g door/list.csv --format json", *OWN))
    assert [one["name"] for one in found] == ["Ada", "Bo"]


def test_says_that_images_were_taken_as_crops_if_none_matches(run, enrolled):
    assert "--no-cropped" in run("identify g door/3.png", *OWN).err
    assert run("identify g door/3.png --cropped", *OWN).err == ""
    assert run("identify g door", *OWN).err == ""


@pytest.mark.parametrize(("format", "shown"), [("table", "\\uae40"), ("csv", "김")])
def test_prints_a_name_that_the_locale_cannot_spell(run, enrolled, format, shown):
    run("gallery rename g Ada 김")
    command = [sys.executable, "-m", "anylight", "gallery", "list", "g", "--format", format]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert shown in printed.decode()


def test_identify_prints_the_same_answers_in_every_format(run, enrolled):
    Path("door/4.png").write_bytes(b"")
    results = [
        run(f"identify g door --top 2 --format {to}", *OWN) for to in ("json", "csv", "table")
    ]
    assert all(result.status == 2 and "4.png" in result.err for result in results)
    objects, rows = records(results[0]), list(csv.DictReader(io.StringIO(results[1].out)))
    assert [one["name"] for one in objects] == ["Ada", "Bo", "Cy", None, None]
    assert [one["status"] for one in objects[2:]] == ["match", "unknown", "error"]
    assert "4.png" in objects[4]["message"]
    for one, row, line in zip(objects, rows, results[2].out.splitlines()[1:], strict=True):
        assert [one["path"], one["status"]] == [row["path"], row["status"]] == line.split()[:2]
        assert [c["name"] for c in one["candidates"]] == [
            row[f"name_{n}"] for n in "12" if row["score"]
        ]
    assert float(rows[0]["score"]) == objects[0]["score"]


def test_exit_status_tells_of_strangers_only_when_asked(run, enrolled):
    assert run("identify g door --exhaustive", *OWN).status == 0
    assert run("identify g door --require-match", *OWN).status == 1
    assert run("identify g door/0.png --require-match", *OWN).status == 0


def test_a_visit_is_one_result(run, enrolled):
    result = run("identify g door/1.png gone.png staff/Bo.png --visit --format json", *OWN)
    assert [(one["status"], one["name"]) for one in records(result)] == [
        ("error", None),
        ("match", "Bo"),
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("identify absent door --method staff:Pixels", "no such gallery"),
        ("gallery list absent", "no such gallery"),
        ("gallery remove absent Ada", "no such gallery"),
        ("gallery rebuild absent", "no such gallery"),
        ("enroll door/0.png staff", "not an anylight gallery"),
        ("identify g door", "Pass it again"),
        ("identify g door --method staff:Pixels --top 0", "top is 0"),
        ("identify g door --method staff:Pixels --far 2", "far is 2"),
        ("identify g door/0.png --method staff:Pixels --annotate door/0.png", "one of the inputs"),
        ("identify g door --method staff:Pixels --annotate one.png", "Give a folder"),
        ("identify g door --method staff:Pixels --annotate g", "g: is not named like a picture"),
        ("identify g door/0.png --method staff:Pixels --annotate a.svg", "End it in one of"),
        ("gallery remove g", "either"),
        ("gallery remove g Ada Di", "nobody is enrolled as 'Di'"),
        ("gallery rename g Ada Bo", "--merge"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(run, enrolled, command, cause):
    def files():
        return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    before, result = files(), run(command)
    assert cause in result.err
    assert (result.status, result.out, files()) == (2, "", before)


def test_lists_removes_and_renames_without_the_matcher(run, enrolled):
    assert run("gallery rename g Cy Bo --merge").status == 0
    assert run("gallery list g --format csv").out == "name,images\nAda,1\nBo,2\n"
    images = records(run("gallery list g Bo --format json"))
    assert [Path(image["source"]).name for image in images] == ["Bo.png", "Cy.png"]
    assert run(f"gallery remove g --image {images[1]['id']}").status == 0
    assert run("gallery remove g Ada").status == 0
    assert [image.id for image in Roster("g").images()] == [2]


def test_changes_the_calibration_and_the_method(run, enrolled):
    calibration(-1).save("lax.json")
    assert run("gallery set-calibration g lax.json", *OWN).status == 0
    assert run("identify g door --require-match", *OWN).status == 0
    assert "dropped" in run("gallery rebuild g --method elastic").err
    (info,) = records(run("gallery info g --format json"))
    assert (info["method"], info["cropped"], info["own_calibration"]) == ("elastic", True, False)
    names = [one["name"] for one in records(run("identify g door --format json"))]
    assert names == ["Ada", "Bo", "Cy", None]


def test_names_stay_text_in_a_terminal_and_a_spreadsheet(run, enrolled):
    name = "=1+1\x1b[2J[red]"
    assert "\x1b" not in run("gallery rename g Ada", name).err
    for command in (("gallery list g",), ("identify g door", *OWN)):
        assert "=1+1\\x1b[2J[red]" in run(*command).out
        rows = csv.reader(io.StringIO(run(*command, "--format", "csv").out))
        assert not any(cell.startswith("=") for row in rows for cell in row)
    assert records(run("gallery list g --format json"))[0]["name"] == name


def test_reports_and_draws_every_face_in_a_photo(run):
    require_cascade()
    put("staff/Ada.png", "staff/Bo.png", picture=photo)
    both = np.hstack([photo(0, 1), photo(1, 1)])
    put("a/door.png", "b/door.png", picture=lambda n: np.zeros_like(both) if n else both)
    assert run("enroll g staff --detector cascade --method elastic").status == 0
    *faces, empty = records(run("identify g a b --annotate marked --format json"))
    assert {face["name"]: face["box"][0] < 240 for face in faces} == {"Ada": True, "Bo": False}
    assert empty["status"] == "no_face"
    assert sorted(file.name for file in Path("marked").iterdir()) == ["1-door.jpg", "2-door.jpg"]
    assert run("identify g a --annotate one.png").status == 0
    with Image.open("one.png") as picture:
        x, y, _, height = faces[0]["box"]
        red, green, _ = picture.getpixel((x, y + height // 2))
    assert green > red + 100


def test_a_second_name_is_refused_or_noted_and_then_listed_in_every_format(run, enrolled):
    refused = run("enroll g staff/Bo.png --name Bob", *OWN)
    assert (refused.status, "already enrolled as Bo" in refused.err) == (2, True)
    forced = run("enroll g staff/Bo.png --name Bob --force", *OWN)
    assert (forced.status, "note: Bob matches Bo" in forced.err) == (0, True)
    (found,) = records(run("identify g door/1.png --top 1 --format json", *OWN))
    assert (found["name"], found["also_matches"], found["method"]) == ("Bo", ["Bob"], OWN[1])
    header, row = run("identify g door/1.png --top 1 --format csv", *OWN).out.splitlines()
    documented = "path,status,name,score,threshold,x,y,width,height,name_1,score_1,message"
    assert header == f"{documented},method,also_matches"
    assert row.endswith(",staff:Pixels,Bob")
    assert {"staff:Pixels", "Bob"} <= set(run("identify g door/1.png --top 1", *OWN).out.split())


def test_a_visit_with_a_stranger_in_it_is_no_match_for_a_script(run, enrolled):
    visit = "identify g door/1.png staff/Bo.png --visit --require-match"
    assert run(visit, *OWN).status == 0
    result = run(f"{visit} door/3.png", *OWN)
    assert (result.status, "3.png" in result.err, "Bo" in result.out) == (1, True, True)


def test_reads_an_image_from_standard_input(run, enrolled, monkeypatch):
    def piped(command):
        data = io.BytesIO(Path("door/3.png").read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data, encoding="utf-8"))
        return run(command, *OWN)

    assert "--name" in piped("enroll g -").err
    assert piped("enroll g - --name Di").status == 0
    assert records(piped("identify g - --annotate di.png --format json"))[0]["name"] == "Di"
    assert Path("di.png").exists()


def test_annotate_never_destroys_a_photo_unless_told(run, enrolled):
    before, slip = Path("door/0.png").read_bytes(), "identify g --annotate door/0.png door/1.png"
    result = run(slip, *OWN)
    assert (result.status, Path("door/0.png").read_bytes()) == (2, before)
    assert run(f"{slip} --overwrite", *OWN).status == 0


def test_check_says_which_photos_would_be_refused_and_writes_nothing(run):
    put("p/1.png")
    put("p/2.png", picture=lambda _: np.zeros((128, 112)))
    result = run("check p --cropped --format json")
    assert [row["status"] for row in records(result)] == ["ok", "refused"]
    assert [row["hidden"] for row in records(result)] == [0, None]
    assert (result.status, "signal" in records(result)[1]["message"]) == (1, True)
    assert (run("check p/1.png --cropped").status, os.listdir()) == (0, ["p"])  # noqa: PTH208


def test_the_table_says_when_a_poor_picture_is_why_a_face_is_unknown(run):
    put("Ada.png")
    put("poor.png", picture=lambda _: crop(1)[::4, ::4])
    assert run("enroll g Ada.png --cropped").status == 0
    assert "(the face is too small" in run("identify g poor.png").out


def test_backs_up_and_upgrades(run, enrolled):
    assert run("gallery backup g saved").status == 0
    assert run("gallery backup g door/0.png").status == 2
    assert "up to date" in run("gallery upgrade g", *OWN).err
    assert "its method is elastic" in run("gallery upgrade g --method elastic").err
    methods = [records(run(f"gallery info {file} --format json"))[0] for file in ("g", "saved")]
    assert [info["method"] for info in methods] == ["elastic", OWN[1]]
