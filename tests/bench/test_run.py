import json
import os
import subprocess
import sys
from pathlib import Path

from anylight._native import LEVELS

RUN = Path(__file__).parents[2] / "bench" / "run.py"
CASES = """
import os
import numpy as np
from threadpoolctl import threadpool_info
import anylight
from anylight import _native
from harness import Case, installed

def log():
    threads = {anylight.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}
    with open("seen", "a") as file:
        pinned = "OPENBLAS_CORETYPE" in os.environ
        print(_native.LEVEL, *threads, pinned, file=file)

def absent():
    import a_peer_that_is_not_installed

def cases():
    peers = {"there": lambda: lambda: np.ones(8 << 20).sum(), "not there": absent}
    yield Case("logged", lambda: (log, installed(peers)), target=1e9)
    yield Case("unavailable", absent)
    yield Case("broken", lambda: 1 / 0)
"""


def run(folder, *words):
    (folder / "sample.py").write_text(CASES)
    command = [sys.executable, RUN, "--quick", "--cases", folder, "--json", "out.json", *words]
    environment = os.environ | {"OPENBLAS_CORETYPE": "Haswell"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_cases_run_beside_their_installed_peers_at_the_chosen_level_and_threads(tmp_path):
    result = run(
        tmp_path, "logged", "unavailable", f"--level={LEVELS[0]}", "--threads=1", "--threads=2"
    )
    assert result.returncode == 0, result.stderr
    seen = set((tmp_path / "seen").read_text().splitlines())
    assert seen == {f"{LEVELS[0]} 1 False", f"{LEVELS[0]} 2 False"}
    one, two, unavailable = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (one["threads"], two["threads"]) == (1, 2)
    assert set(one["seconds"]) == {"anylight", "there"}
    assert "not there" in result.stderr
    assert "a_peer_that_is_not_installed" in unavailable["skipped"]
    if sys.platform == "linux":
        assert 55 < one["megabytes"]["there"] < 75


def test_a_missed_target_is_shown_and_a_broken_case_fails_the_run(tmp_path):
    result = run(tmp_path, "--threads=1")
    assert "MISSED" in result.stdout
    assert "ZeroDivisionError" in result.stderr
    assert result.returncode == 1
