"""Scores in bob's formats: two columns, four columns, and CSV."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from anylight.datasets.tables import find_header
from anylight.errors import InputError
from anylight.evaluation.tallies import Pairs, Scored, SearchLog
from anylight.metrics import searches
from anylight.text import for_spreadsheet, for_terminal

MAX_FILE_BYTES = 8 << 30
CLAIMED, REAL, KEY, SCORE = CSV_COLUMNS = (
    "bio_ref_subject_id",
    "probe_subject_id",
    "probe_key",
    "score",
)
SUFFIXES = (".2col.txt", ".4col.txt", ".csv")

_LABEL = "label"
_FORMATS = (
    "Each line must be '1 score' or '-1 score', or 'claimed_id real_id test_label score' with no "
    f"space in a name, or CSV under the header {','.join(CSV_COLUMNS)}."
)
_HEAD_LINES = 40
_LONGEST_LINE = 1 << 16


def write_scores(stem: Path, scored: Sequence[Scored]) -> list[Path]:
    """Write the pairs that count in all three formats, with every digit of each score."""
    paths = [stem.with_name(stem.name + suffix) for suffix in SUFFIXES]
    two, four, table = (path.open("w", encoding="utf-8", newline="\n") for path in paths)
    with two, four, table:
        table.write(",".join(CSV_COLUMNS) + "\n")
        for part in scored:
            names = [reference.name for reference in part.comparison.references]
            words, cells = list(map(_word, names)), list(map(_cell, names))
            counted = part.comparison.counted()
            for row, probe in enumerate(part.comparison.probes):
                columns = np.flatnonzero(counted[row]).tolist()
                scores = list(
                    zip(columns, map(repr, part.scores[row, columns].tolist()), strict=True)
                )
                spaced = f"{_word(probe.name)} {_word(probe.key)}"
                quoted = f"{_cell(probe.name)},{_cell(probe.key)}"
                two.writelines(f"{1 if names[c] == probe.name else -1} {s}\n" for c, s in scores)
                four.writelines(f"{words[c]} {spaced} {s}\n" for c, s in scores)
                table.writelines(f"{cells[c]},{quoted},{s}\n" for c, s in scores)
    return paths


def read_scores(path: Path) -> tuple[Pairs, SearchLog | None]:
    """Read any of the formats. There are searches if each probe has a score on each person."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: a score file is at most {MAX_FILE_BYTES:,} bytes.")
        table = _load(path)
    except OSError as error:
        raise InputError(f"{path}: cannot read the scores ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error
    except InputError:
        raise
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0].rstrip(".")
        cause = cause.replace("the dtype passed requires", "expected")
        raise InputError(f"{path}: {cause}. {_FORMATS}") from error

    scores = table[SCORE]
    np.fmax(scores, -np.inf, out=scores)  # bob writes NaN for a failure to acquire
    if scores.max() == np.inf:
        raise InputError(f"{path}: holds the score inf. Scores are finite, or -inf or nan.")
    if _LABEL in (table.dtype.names or ()):
        if (strange := table[_LABEL][np.abs(table[_LABEL]) != 1]).size:
            raise InputError(f"{path}: a line starts with {strange[0]:g}. {_FORMATS}")
        true = table[_LABEL] == 1
        pairs, log = Pairs(scores[true], scores[~true]), None
    else:
        log, true = _searches(table), table[CLAIMED] == table[REAL]
        pairs = Pairs(scores[true], scores[~true], table[REAL][true], table[REAL][~true])
    if not pairs.has_both:
        raise InputError(
            f"{path}: holds {len(pairs.genuine):,} true and {len(pairs.impostor):,} false pairs, "
            "and error rates need some of each."
        )
    return pairs, log


def _load(path: Path) -> NDArray[Any]:
    """Parse the file in one pass, with each name and key turned into a number."""
    with path.open(encoding="utf-8-sig") as file:
        head = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD_LINES))
    options: dict[str, Any]
    if header := find_header(path, "".join(head), (CLAIMED, REAL, SCORE), (KEY,)):
        columns, skipped = header.columns, header.line
        options = {"delimiter": header.delimiter, "quotechar": '"'}
    else:
        skipped = next(_data_lines(head), len(head))
        width = len(head[skipped].split()) if skipped < len(head) else 0
        columns, options = [_LABEL, SCORE] if width == 2 else list(CSV_COLUMNS), {}
    if not any(line.strip() for line in head[skipped:]):
        raise ValueError("holds no scores")

    people: defaultdict[str, int] = defaultdict(count().__next__)
    keys: defaultdict[str, int] = defaultdict(count().__next__)
    parsers: dict[str, tuple[str, Callable[[str], Any] | None]] = {
        CLAIMED: ("i4", people.__getitem__),
        REAL: ("i4", people.__getitem__),
        KEY: ("i4", keys.__getitem__),
        SCORE: ("f8", _with_decimal_comma if options.get("delimiter") == ";" else None),
        _LABEL: ("f4", None),
        "": ("?", bool),  # unused, but read so that a line with a cell too many is noticed
    }
    table = np.loadtxt(
        path,
        [(column or f"unused{i}", parsers[column][0]) for i, column in enumerate(columns)],
        comments=None,
        converters={i: parse for i, column in enumerate(columns) if (parse := parsers[column][1])},
        skiprows=skipped,
        ndmin=1,
        encoding="utf-8-sig",
        **options,
    )
    # Spaces around a cell, or another spelling of an accent, must not make two people of one.
    trimmed: dict[str, int] = {}
    numbers = np.array(
        [trimmed.setdefault(normalize("NFC", name.strip()), n) for name, n in people.items()]
    )
    if "" in trimmed:
        raise ValueError("a line has an empty name")
    if len(trimmed) < len(people):
        table[CLAIMED], table[REAL] = numbers[table[CLAIMED]], numbers[table[REAL]]
    return table


def _data_lines(lines: Sequence[str]) -> Iterator[int]:
    return (n for n, line in enumerate(lines) if line.strip() and not line.startswith("#"))


def _with_decimal_comma(text: str) -> float:
    return float(text.replace(",", "."))


def _searches(table: NDArray[Any]) -> SearchLog | None:
    if KEY not in (table.dtype.names or ()):
        return None
    is_claimed = np.zeros(table[CLAIMED].max() + 1, bool)
    is_claimed[table[CLAIMED]] = True
    gallery, probes = np.flatnonzero(is_claimed), int(table[KEY].max()) + 1
    if probes * len(gallery) > len(table):
        return None
    people = np.empty(probes, np.int32)
    people[table[KEY]] = table[REAL]
    cells = (np.cumsum(is_claimed) - 1)[table[CLAIMED]]
    cells += table[KEY].astype(np.intp) * len(gallery)
    matrix = np.full(probes * len(gallery), np.nan)
    np.fmax.at(matrix, cells, table[SCORE])
    del cells
    if np.isnan(matrix).any() or (people[table[KEY]] != table[REAL]).any():
        return None
    found = searches(matrix.reshape(probes, -1), people, gallery)
    return SearchLog(found.enrolled, found.rank, found.best, people, np.full(probes, np.nan))


def _word(text: str) -> str:
    """Percent-encode whatever would split, quote or comment out a space-separated column."""
    return re.sub(
        r"""[\s%"#]""",
        lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()),
        for_terminal(text),
    )


def _cell(text: str) -> str:
    text = for_spreadsheet(text)
    return '"' + text.replace('"', '""') + '"' if re.search('[",]', text) else text
