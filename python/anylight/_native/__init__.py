"""Loads the C++ kernels at the best instruction-set level, or the one in ``ANYLIGHT_SIMD``."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from anylight._native import _cpu
from anylight.errors import InputError

LEVELS = tuple(
    level
    for level in ("baseline", "avx2", "avx512")[: _cpu.highest_level() + 1]
    if find_spec(f"{__name__}._{level}")
)
"""The levels that are built and that this machine runs, slowest first."""

LEVEL = os.environ.get("ANYLIGHT_SIMD", "").lower() or LEVELS[-1]
if LEVEL not in LEVELS:
    raise InputError(
        f"ANYLIGHT_SIMD is {LEVEL!r}, and this machine runs only: {', '.join(LEVELS)}."
    )

if TYPE_CHECKING:
    from anylight._native import elastic as elastic
    from anylight._native import faces as faces
    from anylight._native import gabor as gabor
    from anylight._native import illumination as illumination
    from anylight._native import images as images
    from anylight._native import jets as jets
    from anylight._native import multigrid as multigrid
    from anylight._native import network as network
    from anylight._native import threads as threads
    from anylight._native import turbo as turbo
    from anylight._native import turbo_hmm as turbo_hmm
else:
    # One submodule a kernel, each described by the stub file of its name.
    _module = import_module(f"{__name__}._{LEVEL}")
    globals().update({name: value for name, value in vars(_module).items() if name[0] != "_"})


MAX_THREADS = 1024

ASKED_THREADS = os.environ.get("ANYLIGHT_NUM_THREADS", "")
if ASKED_THREADS and not (ASKED_THREADS.isdecimal() and 1 <= int(ASKED_THREADS) <= MAX_THREADS):
    raise InputError(
        f"ANYLIGHT_NUM_THREADS is {ASKED_THREADS!r}, and must be a whole number from 1 to "
        f"{MAX_THREADS}."
    )
threads.set_num_threads(int(ASKED_THREADS or 1))  # until anylight._support.threads counts the cores
