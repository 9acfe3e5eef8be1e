"""Times anylight beside its peers. See README.md in this folder."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path

# These pin OpenBLAS to an old kernel, which would slow the peers. They must go before NumPy loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

from threadpoolctl import threadpool_info

import anylight
from anylight import _native
from measure import OURS, Plan, Result

HERE = Path(__file__).parent
PEER_PACKAGES = ("numpy", "scipy", "pillow", "opencv", "pyamg", "scikit-learn", "dlib")
COLUMNS = {
    "case": "<58",
    "threads": ">7",
    "ours": ">9",
    "speed-up": ">8",
    "MB": ">6",
    "fastest peer": "<28",
    "its time": ">9",
    "its MB": ">6",
    "ratio": ">7",
    "target": "",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="TEXT", help="only cases whose name holds one of these")
    add("--level", action="append", choices=_native.LEVELS, help="repeatable; default: each")
    add("--threads", action="append", type=int, metavar="N", help="repeatable; default: 1 and all")
    add("--quick", action="store_true", help="the best level only, short turns, no slow cases")
    add("--json", type=Path, metavar="FILE", help="also save every peer's figures")
    add("--cases", type=Path, default=HERE / "cases", metavar="DIR", help="a folder of case files")
    arguments = parser.parse_args()
    if min(arguments.threads or [1]) < 1:
        parser.error("--threads must be at least 1")
    return arguments


def describe_machine() -> dict[str, str]:
    import numpy  # noqa: F401 (loads the BLAS that threadpool_info reports)

    cpuinfo = Path("/proc/cpuinfo")
    model = (
        re.search(r"model name\s*: (.*)", cpuinfo.read_text(encoding="utf-8"))
        if cpuinfo.exists()
        else None
    )
    peers = {
        f"{package.name} {package.version}"
        for package in distributions()
        if re.fullmatch(rf"({'|'.join(PEER_PACKAGES)})(-.*python.*)?", package.name.lower())
    }
    blas = (f"{pool['internal_api']} ({pool.get('architecture')})" for pool in threadpool_info())
    return {
        "processor": f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores",
        "system": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "anylight": f"{anylight.__version__}, levels {', '.join(_native.LEVELS)}",
        "peers": ", ".join(sorted(peers)),
        "BLAS": ", ".join(blas),
    }


def run_in_subprocess(plan: Plan, level: str) -> Iterator[Result]:
    """A process loads one level, so each level and file gets its own."""
    command = [sys.executable, HERE / "measure.py", json.dumps(asdict(plan))]
    environment = os.environ | {"ANYLIGHT_SIMD": level}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            yield Result(**json.loads(line))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.{1 if seconds * scale >= 10 else 2}f} {unit}"


def print_row(*cells: object) -> None:
    line = "  ".join(map(format, map(str, cells), COLUMNS.values()))
    print(line.rstrip(), flush=True)


def print_result(result: Result, alone: float | None, judged: bool) -> None:
    """Print one row. ``alone`` is our time on one thread, if that was measured."""
    megabytes = {who: "-" if mb is None else f"{mb:.1f}" for who, mb in result.megabytes.items()}
    peers = dict(result.seconds)
    ours = peers.pop(OURS)
    speed_up = f"{alone / ours:.2f}x" if alone and result.threads > 1 else ""
    peer_cells, goals = ["-", "", "", ""], {}
    if peers:
        fastest = min(peers, key=peers.get)
        ratio = peers[fastest] / ours
        peer_cells = [fastest, duration(peers[fastest]), megabytes[fastest], f"{ratio:.2f}x"]
        if result.target:
            goals[f"{result.target:g}x"] = ratio >= result.target
    if result.limit:
        goals[duration(result.limit)] = ours <= result.limit
    verdict = ", ".join(f"{goal} {'met' if met else 'MISSED'}" for goal, met in goals.items())
    our_cells = result.name, result.threads, duration(ours), speed_up, megabytes[OURS]
    print_row(*our_cells, *peer_cells, verdict if judged else "")


def main() -> int:
    arguments = parse_arguments()
    best = _native.LEVELS[-1]
    levels = arguments.level or ([best] if arguments.quick else _native.LEVELS[::-1])
    threads = sorted(set(arguments.threads or (1, anylight.get_num_threads())))
    machine = describe_machine()
    for key, value in machine.items():
        print(f"{key:<10} {value}")
    records, failed = [], False
    for level in levels:
        print(f"\nlevel {level}")
        print_row(*COLUMNS)
        for file in sorted(arguments.cases.glob("*.py")):
            plan, alone = Plan(str(file), arguments.patterns, threads, arguments.quick), {}
            try:
                for result in run_in_subprocess(plan, level):
                    records.append({"level": level, **asdict(result)})
                    if result.skipped:
                        print_row(result.name, f"skipped: {result.skipped}")
                        continue
                    if result.threads == 1:
                        alone[result.name] = result.seconds[OURS]
                    judged = level == best and result.threads == 1
                    print_result(result, alone.get(result.name), judged)
            except subprocess.CalledProcessError:
                print_row(file.stem, "FAILED")
                failed = True
    if arguments.json:
        arguments.json.write_text(json.dumps({"machine": machine, "results": records}, indent=1))
    if not records and not failed:
        print(f"No case in {arguments.cases} matches {arguments.patterns}.", file=sys.stderr)
    return int(failed or not records)


if __name__ == "__main__":
    sys.exit(main())
