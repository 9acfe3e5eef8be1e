"""Labelled images: the public face databases, folders and lists."""

from anylight.datasets.crops import faces_of
from anylight.datasets.databases import orl, yalea, yaleb
from anylight.datasets.folders import folder
from anylight.datasets.kinds import KINDS, load
from anylight.datasets.lists import csv
from anylight.datasets.samples import Dataset, Jitter, Sample

__all__ = [
    "KINDS",
    "Dataset",
    "Jitter",
    "Sample",
    "csv",
    "faces_of",
    "folder",
    "load",
    "orl",
    "yalea",
    "yaleb",
]
