"""Strangers named at a camera, and memory over a long watch.

    python bench/visits.py strangers [--visits 1000] [--method hybrid]
    python bench/visits.py memory [--frames 100000]

The gallery has the first photo of the first 500 LFW people who have two. A stranger is one of those
who have a single photo. A visit is 250 frames (10 s) of one photo, varied by `filming.varied`, and
goes through `Gallery.watch` whole. A tenth as many enrolled people then visit with their second
photo, which shows what the strictness costs. The frames show the photo's middle, since some photos
also have an enrolled person at the side.
"""

import argparse
import time
from collections import Counter
from itertools import chain, cycle, islice
from pathlib import Path

import cv2
import numpy as np

import anylight
from anylight.evaluation.splits import lfw_500
from filming import varied
from harness import real_data

FRAMES = 250


def lfw_gallery(method, people=500):
    split = lfw_500(anylight.datasets.lfw(real_data("lfw")))
    gallery = anylight.Gallery(method=method)
    gallery.enroll_many(split.references[:people], force=True)
    enrolled = set(gallery.names())
    known = [sample for sample in split.probes if sample.name in enrolled]
    return gallery, known, split.probes[len(split.references) :]


def frames_of(sample, count):
    """Return frames of the photo's middle, which shows the head and little else."""
    head = cv2.imread(str(sample.image))[30:222, 45:205]
    return varied(head, count, np.random.default_rng(list(sample.name.encode())))


def outcomes(gallery, samples):
    """Count the people who were named rightly or wrongly, and how many visits each was."""
    counts = Counter()
    for sample in samples:
        visits = list(gallery.watch(frames_of(sample, FRAMES), bgr=True))
        names = {visit.name for visit in visits if visit}
        counts["named rightly"] += sample.name in names
        counts["given another's name"] += bool(names - {sample.name})
        counts[f"seen as {min(len({visit.number for visit in visits}), 2)} visits"] += 1
        if names - {sample.name}:
            print(f"  {sample.name} was named {names}", flush=True)
    return dict(sorted(counts.items()))


def strangers(options):
    gallery, known, unknown = lfw_gallery(options.method)
    for label, samples in (
        ("strangers", unknown[: options.visits]),
        ("enrolled", known[: options.visits // 10]),
    ):
        print(f"{len(samples)} {label}: {outcomes(gallery, samples)}", flush=True)


def memory(options):
    """Watch enrolled people and strangers in turn: 4 s of each, then 4 s of wall. Linux only."""
    gallery, known, unknown = lfw_gallery(options.method, 50)
    people = cycle(sample for pair in zip(cycle(known), unknown) for sample in pair)
    wall = [np.full((192, 160, 3), 110, np.uint8)] * 100

    def frames():
        queue = (frame for sample in people for frame in chain(frames_of(sample, 100), wall))
        for index, frame in enumerate(islice(queue, options.frames), 1):
            if index % (options.frames // 10) == 0:
                pages = int(Path("/proc/self/statm").read_text(encoding="utf-8").split()[1])
                print(f"frame {index:>7,}: {pages * 4096 / 1e6:.1f} MB resident", flush=True)
            yield frame

    statuses = {visit.number: visit.status for visit in gallery.watch(frames(), bgr=True)}
    print(f"{options.frames // 200} people came: {dict(Counter(statuses.values()))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("figure", choices=["strangers", "memory"])
    parser.add_argument("--method", default="hybrid")
    parser.add_argument("--visits", type=int, default=1000)
    parser.add_argument("--frames", type=int, default=100_000)
    arguments = parser.parse_args()
    cv2.setNumThreads(anylight.get_num_threads())
    {"strangers": strangers, "memory": memory}[arguments.figure](arguments)
    print(f"{time.process_time():.0f} s of processor time")
