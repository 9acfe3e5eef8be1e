"""Catching a test whose answers the system has seen."""

import hashlib
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from anylight.datasets import Dataset, Sample
from anylight.errors import InputError
from anylight.evaluation.plans import Plan
from anylight.faces import Face
from anylight.matchers.elastic import Elastic
from anylight.matchers.model import BuiltinMatcher
from anylight.matchers.protocol import Matcher

DATABASES = ("yaleb", "orl", "yalea")
_ORL_PEOPLE = {f"s{number}" for number in range(1, 41)}


def without_copies(data: Dataset) -> tuple[Dataset, list[str]]:
    """Drop each image that repeats an earlier one of the same person, with a note if any do."""
    first: dict[Hashable, Sample] = {}
    copies = [s for s in data if first.setdefault(_shot(s), s) is not s]
    if not copies:
        return data, []
    note = f"Left out {len(copies):,} exact copies of another image of the same person."
    return replace(data, samples=list(first.values())), [note]


def check_images(plan: Plan, faces: Mapping[Sample, Face | None], *, read_files: bool) -> None:
    """Refuse a plan that compares an image with itself: the same crop, or the same file."""
    marks: dict[Sample, list[Hashable]] = {}
    for sample, face in faces.items():
        marks[sample] = [_shot(sample)] if read_files else []
        if face and face.usable:
            marks[sample].append(hashlib.sha256(face.crop.tobytes()).digest())
    for comparison in plan.comparisons:
        columns: dict[Hashable, list[int]] = {}
        for column, reference in enumerate(comparison.references):
            for mark in marks[reference]:
                columns.setdefault(mark, []).append(column)
        counted = comparison.counted()
        for row, probe in enumerate(comparison.probes):
            for column in (c for mark in marks[probe] for c in columns.get(mark, ())):
                if counted[row, column]:
                    raise InputError(
                        f"the probe {probe.key} and the reference "
                        f"{comparison.references[column].key} are the same image, so their score "
                        "tests nothing. Remove one."
                    )


def listed_overlap(training: Dataset, tested: Sequence[Sample]) -> str | None:
    """Say whether a list trains on people or images that it tests."""
    if shared := sorted(set(training.people) & {sample.name for sample in tested}):
        return f"the list trains on {_some(shared)}"
    files = {_digest(sample) for sample in training} - {None}
    for sample in tested:
        if _digest(sample) in files:
            return f"the list trains on images that it tests, such as {sample.key}"
    return None


def model_overlap(label: str, matcher: Matcher, kind: str, tested: Sequence[Sample]) -> str | None:
    """Say whether a model was trained on people who are tested, going by their names."""
    if not isinstance(matcher, BuiltinMatcher):
        return None
    trained_on = matcher.to_model().options.get("trained_on") or {}
    for seen in (trained_on, trained_on.get("light")):
        if not isinstance(seen, Mapping):
            continue
        source = seen.get("dataset")
        # A folder or a list may hold any database, but two databases share nobody.
        if source != kind and source in DATABASES and kind in DATABASES:
            continue
        if shared := sorted(set(seen.get("people", ())) & {sample.name for sample in tested}):
            return f"{label} was trained on {_some(shared)}"
    return None


def on_default_fit(label: str, matcher: Matcher, tested: Dataset) -> list[str]:
    """Return a note if the shipped default matcher meets the databases that it is fitted on."""
    if not isinstance(matcher, Elastic) or not np.array_equal(
        matcher.weights, Elastic.default().weights
    ):
        return []
    # Loaded as a folder or a list, the databases are known by their people's names.
    yaleb = any(re.fullmatch(r"yaleB\d\d", name) for name in tested.people)
    if not (tested.name in ("yaleb", "orl") or yaleb or set(tested.people) >= _ORL_PEOPLE):
        return []
    return [
        f"{label}: the shipped weights and thresholds were fitted on Yale B and ORL, so none of "
        "its figures here is held out, not even rank 1. docs/results.md has figures that are."
    ]


def _some(names: Sequence[str]) -> str:
    return f"{len(names):,} of the people tested, such as {names[0]}"


def _digest(sample: Sample) -> bytes | None:
    """Hash the file or the array. A file that cannot be read is reported when it is decoded."""
    if not isinstance(sample.image, Path):
        return hashlib.sha256(sample.image.tobytes()).digest()
    try:
        with sample.image.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None


def _shot(sample: Sample) -> Hashable:
    """What two samples share if they are one image of one person. A group photo has several."""
    return _digest(sample) or sample, sample.name
