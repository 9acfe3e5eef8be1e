"""Times the cases of one file in this process, and prints a line of JSON for each result."""

import ctypes
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass, field
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

import anylight
from harness import Case, Job, Skip

OURS = "anylight"


@dataclass(frozen=True)
class Plan:
    """What to time, and for how long."""

    file: str
    patterns: list[str]
    threads: list[int]
    quick: bool

    @property
    def rounds(self) -> int:
        return 3 if self.quick else 7

    @property
    def turn_seconds(self) -> float:
        return 0.02 if self.quick else 0.08


@dataclass(frozen=True)
class Result:
    """One case on one number of threads. Times and memory are by contender, ours among them."""

    name: str
    threads: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    megabytes: dict[str, float | None] = field(default_factory=dict)
    target: float | None = None
    limit: float | None = None
    skipped: str | None = None


def run_file(plan: Plan) -> Iterator[Result]:
    """Yield the results of the cases that the plan selects."""
    topic = Path(plan.file).stem
    # Under a name of its own, since a file may be called like a module that it imports.
    spec = spec_from_file_location(f"cases.{topic}", plan.file)
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        cases = list(module.cases())
    except (ModuleNotFoundError, Skip) as error:
        yield Result(topic, skipped=str(error))
        return
    for case in cases:
        name = f"{topic}: {case.name}"
        if plan.patterns and not any(word.lower() in name.lower() for word in plan.patterns):
            continue
        if plan.quick and case.slow:
            yield Result(name, skipped="slow")
            continue
        try:
            yield from run_case(name, case, plan)
        except (ModuleNotFoundError, Skip) as error:
            yield Result(name, skipped=str(error))


def run_case(name: str, case: Case, plan: Plan) -> Iterator[Result]:
    """Let the contenders take turns, so that a drift of the machine's speed falls on all alike."""
    ours, peers = case.setup()
    jobs = {OURS: ours, **peers}
    with thread_count(plan.threads[0]):
        memory = {who: peak_megabytes(job) for who, job in jobs.items()}
    times = {count: {who: [] for who in jobs} for count in plan.threads}
    # Long jobs vary little, so three rounds do once this much time has gone.
    deadline = time.perf_counter() + 10
    for done in range(plan.rounds):
        if done >= 3 and time.perf_counter() > deadline:
            break
        for count in plan.threads:
            with thread_count(count):
                for who, job in jobs.items():
                    times[count][who].append(time_turn(job, plan.turn_seconds) / case.items)
    for count in plan.threads:
        seconds = {who: median(turns) for who, turns in times[count].items()}
        yield Result(name, count, seconds, memory, case.target, case.limit)


def time_turn(job: Job, seconds: float) -> float:
    """Return the mean time of the calls that fill ``seconds``."""
    wait_for_idle_threads()
    calls, elapsed, start = 0, 0.0, time.perf_counter()
    while elapsed < seconds:
        job()
        calls, elapsed = calls + 1, time.perf_counter() - start
    return elapsed / calls


def wait_for_idle_threads() -> None:
    """OpenBLAS's threads spin for a while after a call, and would hold the next job's cores."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


@contextmanager
def thread_count(count: int) -> Iterator[None]:
    """Give anylight, OpenCV, BLAS, OpenMP and new processes the same number of threads."""
    anylight.set_num_threads(count)
    if "cv2" in sys.modules:
        sys.modules["cv2"].setNumThreads(count)
    names = ("ANYLIGHT_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
    os.environ.update(dict.fromkeys(names, str(count)))
    with threadpool_limits(count):
        yield


def peak_megabytes(job: Job) -> float | None:
    """Call ``job``, and return how far resident memory rose: on Linux, and in this process."""
    if sys.platform != "linux":
        job()
        return None
    # Pages that the allocator kept from earlier jobs would hide this one's.
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")
    before, children = _high_water_mark(), os.times().children_user
    job()
    return _high_water_mark() - before if os.times().children_user == children else None


def _high_water_mark() -> float:
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))[1])
        / 1024
    )


if __name__ == "__main__":
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        for result in run_file(Plan(**json.loads(sys.argv[1]))):
            print(json.dumps(asdict(result)), file=results, flush=True)
