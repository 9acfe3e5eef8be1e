"""Checks of the normalisers' parameters."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from anylight.errors import InputError


def number(name: str, value: float, low: float, high: float, *, whole: bool = False) -> float:
    """Return ``value`` if it is a number from ``low`` to ``high``."""
    kind, word = (Integral, "whole number") if whole else (Real, "number")
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:
        raise InputError(f"{name} is {value!r}, and must be a {word} from {low:g} to {high:g}.")
    return float(value)


def numbers(
    name: str, values: Sequence[float], low: float, high: float, *, whole: bool = False
) -> list[float]:
    """Return ``values`` as a list if they are one or more numbers from ``low`` to ``high``."""
    items = np.array(values, dtype=object, ndmin=1).tolist()
    if not items:
        raise InputError(f"{name} is empty, and must hold at least one number.")
    return [number(f"an item of {name}", item, low, high, whole=whole) for item in items]
