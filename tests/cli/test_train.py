import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import anylight
from anylight.cli import main
from anylight.images import save_image
from anylight.matchers.elastic import Elastic
from anylight.render import render_face

QUICK = "--cropped --components 2 --light none"


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    """Run ``anylight train`` beside a folder, ``faces``, of five people."""
    monkeypatch.chdir(tmp_path)
    for person in range(5):
        Path(f"faces/p{person}").mkdir(parents=True)
        for shot in range(3):
            picture = render_face(person, seed=shot, warp=1, shape=(96, 84))
            save_image(f"faces/p{person}/{shot}.png", picture)

    def run(words):
        monkeypatch.setattr(sys, "argv", ["anylight", "train", *words.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return SimpleNamespace(status=stop.value.code, **capsys.readouterr()._asdict())

    return run


def test_the_command_trains_the_same_model_as_python_and_logs_its_steps(train):
    result = train(f"faces --out m.npz {QUICK} --staged --variant forward-backward --seed 3")
    expected = anylight.train(
        "faces",
        cropped=True,
        components=2,
        light=None,
        joint=False,
        variant="forward-backward",
        seed=3,
    )
    assert (result.status, result.out) == (0, "")
    assert result.err.count("log likelihood") == 12
    assert anylight.load_model("m.npz").to_model().digest() == expected.to_model().digest()


def test_a_list_and_a_choice_of_people_replace_an_earlier_model(train):
    rows = [f"{path},{path.parent.name}" for path in sorted(Path("faces").glob("*/*"))]
    Path("list.csv").write_text("\n".join(["path,name", *rows]), encoding="utf-8")
    assert train(f"folder faces --out m.npz {QUICK} --variant none").status == 0
    assert anylight.load_model("m.npz").decoding.variant is None
    assert (
        train(f"list.csv --out m.npz {QUICK} --method eigenfaces --person p1 --person p3").status
        == 0
    )
    assert anylight.load_model("m.npz").trained_on == {"dataset": "csv", "people": ["p1", "p3"]}


def test_a_refit_of_elastic_goes_on_from_a_file_and_names_the_next_step(train):
    shutil.copytree("faces", "more")
    for folder in Path("more").iterdir():
        folder.rename(f"faces/{folder.name} again")
    Elastic.default().save("start.npz")
    result = train("faces --cropped --method elastic --start start.npz --effort 0.01 --out m.npz")
    assert result.status == 0 and "anylight calibrate --model m.npz" in result.err
    assert len(anylight.load_model("m.npz").trained_on["people"]) == 10


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("faces --out faces/p0/0.png", "not a usable model file"),
        ("faces --out faces", "is a folder"),
        ("faces --out nowhere/m.npz", "does not exist"),
        ("faces --out m.npz --person p9", "no person named 'p9'"),
        ("faces --out m.npz --person p0", "needs at least 10"),
        ("faces --out m.npz --method jets", "can be trained"),
        ("faces --out m.npz --method eigenfaces --staged", "no option"),
        ("faces/p0 faces/p1 --out m.npz", "kind of data"),
        ("faces/p0 faces/p1 faces/p2 --out m.npz", "one PATH"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(train, words, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*.*")}

    before = files()
    result = train(f"{words} {QUICK}")
    assert result.status == 2 and message in result.err
    assert files() == before
