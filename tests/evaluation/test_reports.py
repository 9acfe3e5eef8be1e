import csv
import json
import os
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from anylight.datasets import Dataset
from anylight.errors import InputError
from anylight.evaluation import System, evaluate, evaluate_scores
from labelled import small_yaleb
from staff import Pixels, square_root

HOSTILE = '<script>"x"</script>'
NAMES = {"yaleB01": "Ada  Lovelace", "yaleB02": '=1+1, "Bo"', "yaleB03": "#3\n" + HOSTILE}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report():
    samples = [
        replace(s, name=NAMES.get(s.name, s.name), key="") for s in small_yaleb(5, disguise=1)
    ]
    samples[-1] = replace(samples[-1], image=0 * samples[-1].image)
    systems = [System(Pixels(), label=HOSTILE), Pixels()]
    return evaluate(Dataset("yaleb", samples, True), method=systems, normalize=square_root)


@pytest.fixture(scope="module")
def saved(report, tmp_path_factory):
    return report.save(tmp_path_factory.mktemp("report")).parent


def test_the_page_is_self_contained_and_shows_nobody(report, saved):
    page = Page(saved / "report.html")
    assert len(page.sources) == 6  # CMC and DET, and each system's histogram and lamps
    assert all(source.startswith("data:image/svg+xml") for source in page.sources)
    assert "script" not in page.tags and HOSTILE in page.text
    assert "staff:Pixels + staff:square_root" in page.text
    assert f"{report.overall.rank1:.2%}" in page.text and "yaleB0" not in page.text


def test_faces_are_shown_when_asked_for(report, tmp_path):
    page = Page(replace(report, results=report.results[:1]).save(tmp_path, faces=True))
    portraits = sum(source.startswith("data:image/png") for source in page.sources)
    assert portraits == 3 * len(report.results[0].mistakes) > 0 and "script" not in page.tags


def test_each_score_file_gives_the_figures_back(report, saved):
    system = json.loads((saved / "report.json").read_text())["systems"][0]
    assert system["rows"][-1]["eer"] == report.overall.eer > 0
    two, *named = evaluate_scores([saved / file for file in system["score_files"]]).results
    for result in two, *named:
        for figure in "true_pairs", "false_pairs", "eer", "tar":
            assert getattr(result.overall, figure) == getattr(report.overall, figure)
    assert [result.overall.errors for result in named] == [report.overall.errors] * 2


def test_no_name_shifts_a_column_or_becomes_a_formula(saved):
    lines = next(saved.glob("scores/*.4col.txt")).read_text().splitlines()
    assert {len(line.split()) for line in lines} == {4} and len(lines) == 125
    with next(saved.glob("scores/*.csv")).open() as file:
        names = {row["probe_subject_id"] for row in csv.DictReader(file)}
    assert len(names) == 5 and {"Ada  Lovelace", '\'=1+1, "Bo"'} < names


def test_bob_measure_reads_our_scores_and_gives_our_eer(report, saved):
    if not (python := os.environ.get("ANYLIGHT_BOB_PYTHON")):
        pytest.skip("needs ANYLIGHT_BOB_PYTHON, an interpreter that has bob.measure")
    code = "import sys, bob.measure as m; print(m.eer(*m.load.split(sys.argv[1])))"
    found = subprocess.check_output([python, "-c", code, next(saved.glob("scores/1-*.2col.txt"))])
    assert float(found) == pytest.approx(report.overall.eer, abs=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "1 3\n1 nan\n-1 0\n-1 2.5\n",
        "\ufeff# made elsewhere\r\n1\t3\r\n\r\n1  -inf\r\n-1 0\r\n-1 2.5e0",
        "a a k 3\nb b l nan\nb a k 0\na b l 2.5\n",
        "score,note,probe_subject_id,bio_ref_subject_id\n3,é,a, a\nnan,,b,b\n0,,a,b\n2.5,,b,a\n",
        "Run 1\nbio_ref_subject_id;probe_subject_id;score\na;a;3\nb;b;nan\nb;a;0\na;b;2,5\n",
    ],
)
def test_scores_made_elsewhere_are_read_as_they_come(tmp_path, text):
    (tmp_path / "scores").write_bytes(text.encode())
    (tmp_path / "dev").write_text("1 4\n-1 2\n")
    row = evaluate_scores(tmp_path / "scores", dev=tmp_path / "dev").overall
    assert (row.true_pairs, row.false_pairs, row.eer, row.tar, row.hter) == (2, 2, 0.5, 0.5, 0.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "holds no scores"),
        (b"1 3\n0 2\n", "a line starts with 0"),
        (b"1 3\n1 2\n", "0 false pairs"),
        (b"1 inf\n-1 2\n", "the score inf"),
        (b"1 3\n-1 high\n", "high"),
        (b"a a k 3\nAda L a k 2\n", "no space in a name"),
        (b"bio_ref_subject_id,probe_subject_id,score\na,a,3\na,b,2,5\n", "4 were found"),
        (b"bio_ref_subject_id,probe_subject_id,score\na,a,3\nTotal,,3\n", "an empty name"),
        (b"\xff\xfe1\x00", "UTF-8"),
    ],
)
def test_a_bad_score_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.txt").write_bytes(text)
    with pytest.raises(InputError, match=f"bad.txt.*{cause}"):
        evaluate_scores(tmp_path / "bad.txt")
