"""Data sets by the name of their loader."""

import os
from collections.abc import Callable
from dataclasses import replace

from anylight.datasets.databases import orl, yalea, yaleb
from anylight.datasets.folders import folder
from anylight.datasets.lists import csv
from anylight.datasets.samples import Dataset
from anylight.errors import InputError

KINDS: dict[str, Callable[[str | os.PathLike[str]], Dataset]] = {
    "yaleb": yaleb,
    "orl": orl,
    "yalea": yalea,
    "folder": folder,
    "csv": csv,
}


def load(kind: str, path: str | os.PathLike[str], *, cropped: bool = False) -> Dataset:
    """Call the loader named ``kind``. With ``cropped``, the images are taken as face crops."""
    if kind not in KINDS:
        raise InputError(f"the kind of data is {kind!r}, and must be one of: {', '.join(KINDS)}.")
    data = KINDS[kind](path)
    return replace(data, cropped=True) if cropped else data
