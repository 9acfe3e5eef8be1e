"""Time ``anylight evaluate --scores FILE --report DIR`` on ten million scores in each format.

The limits are 10 seconds and 1 GB, process start, reading and the report included.

    python bench/ten_million_scores.py [--keep DIR] [--only 2col|4col|csv]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PROBES, PEOPLE = 10_000, 1_000
LIMIT_SECONDS, LIMIT_BYTES = 10, 1e9
LINES = {
    "2col": ("", "{label} {score}\n"),
    "4col": ("", "person{claimed} person{real} person{real}/{probe}.jpg {score}\n"),
    "csv": (
        "bio_ref_subject_id,probe_subject_id,probe_key,score\n",
        "person{claimed},person{real},person{real}/{probe}.jpg,{score}\n",
    ),
}


def write(path: Path, header: str, line: str) -> None:
    """Write normal scores, with every digit. True pairs lie 4 deviations up: an EER of 2.3%."""
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        file.write(header)
        for probe in range(PROBES):
            real, scores = probe % PEOPLE, rng.normal(size=PEOPLE)
            scores[real] += 4
            own = line.format(probe=probe, real=real, label="{0}", claimed="{1}", score="{2}")
            labels = np.where(np.arange(PEOPLE) == real, 1, -1).tolist()
            file.writelines(map(own.format, labels, range(PEOPLE), scores.tolist()))


def measure(scores: Path, report: Path) -> tuple[float, float]:
    """Return the command's seconds and peak bytes."""
    command = [sys.executable, "-m", "anylight", "evaluate", "--scores", scores, "--report", report]
    start = time.perf_counter()
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{scores}: the command failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files between runs")
    parser.add_argument("--only", choices=LINES, help="one format")
    options = parser.parse_args()
    within = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else LINES:
            scores = (options.keep or Path(scratch)) / f"scores.{name}"
            if not scores.exists():
                write(scores, *LINES[name])
            seconds, peak = measure(scores, Path(scratch, "report"))
            print(f"{name}: {PROBES * PEOPLE:,} scores, {seconds:.1f} s, {peak / 1e6:.0f} MB\n")
            within &= seconds < LIMIT_SECONDS and peak < LIMIT_BYTES
    sys.exit(not within)


if __name__ == "__main__":
    main()
