"""Calls everything in the extension with spoiled arguments: each call returns or raises an error.

A recipe gives valid arguments, with ``self`` first for a method. For a class, ``USES`` runs the
object that spoiled arguments built. ANYLIGHT_FUZZ_SEEDS sets the number of seeds, and ``pytest -s``
shows the last one before a crash.
"""

import faulthandler
import os
import sys
from contextlib import suppress
from types import ModuleType, WrapperDescriptorType

import numpy as np
import pytest

from anylight import _native
from anylight.errors import InputError
from native.mutations import mutated
from native.recipes import elastic, kernels, network

pytestmark = [pytest.mark.native, pytest.mark.filterwarnings("ignore")]

RECIPES = kernels.RECIPES | elastic.RECIPES | network.RECIPES
USES = kernels.USES | elastic.USES
SEEDS = int(os.environ.get("ANYLIGHT_FUZZ_SEEDS", 30))
MUTATIONS_PER_SEED = 8
HANG_SECONDS = 120


def entry_points(owner, prefix=""):
    """Yield the dotted name and the object of each function, constructor and method."""
    for name, member in vars(owner).items():
        if name.startswith("_") or hasattr(member, "__members__"):  # the latter is an enum
            continue
        if isinstance(member, ModuleType | type):
            yield from entry_points(member, f"{prefix}{name}.")
        no_constructor = isinstance(member, type) and type(member.__init__) is WrapperDescriptorType
        if callable(member) and not no_constructor:
            yield prefix + name, getattr(owner, name)


ENTRY_POINTS = dict(entry_points(sys.modules[f"anylight._native._{_native.LEVEL}"]))


@pytest.fixture(autouse=True)
def restore_global_state():
    count = _native.threads.num_threads()
    yield
    faulthandler.cancel_dump_traceback_later()
    _native.threads.set_num_threads(count)
    _native.threads.set_thread_is_worker(False)


def test_every_entry_point_has_a_recipe():
    assert sorted(ENTRY_POINTS) == sorted(RECIPES)
    assert {name for name in ENTRY_POINTS if isinstance(ENTRY_POINTS[name], type)} == set(USES)


@pytest.mark.parametrize("name", sorted(RECIPES))
def test_spoiled_arguments_give_a_result_or_an_error(name):
    def call(arguments):
        result = ENTRY_POINTS[name](*arguments)
        if name in USES:
            USES[name](rng, result, arguments)

    accepted = 0
    for seed in range(SEEDS):
        print(name, "seed", seed, flush=True)
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
        rng = np.random.default_rng([seed, *name.encode()])
        valid = RECIPES[name](rng)
        call(valid)
        for _ in range(MUTATIONS_PER_SEED):
            arguments = mutated(rng, valid)
            with suppress(InputError, TypeError):  # pybind11 refuses a wrong type with the latter
                call(arguments)
                accepted += 1
    # Checks that refused everything would pass the loop, and no kernel would have run.
    assert accepted > SEEDS * MUTATIONS_PER_SEED / 20
