"""Identifying real crops among real references, beside OpenCV's LBPH."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

import lbph
from anylight import Gallery, explain, score_matrix, verify
from anylight.faces import face_from_crop
from anylight.images import load_image
from anylight.recognition.decision import threshold_for
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.search import References, search
from distractors import eight_bits, jittered, probes, references
from harness import Case, real_data

# Spread evenly over the people and the lamps of subsets 2 to 5.
PROBES = {38: 200, 1000: 60, 10_000: 20}


@cache
def _both(count: int, half: int | None):
    faces = list(references(count, half))
    gallery = Gallery(cropped=True)
    gallery.enroll_many(faces, force=True)
    return gallery, lbph.trained([crop for _, crop in faces])


def identify(count: int, *, strangers=False, moved=False, exhaustive=False, batch=False):
    half = None if count == 38 and not strangers else 0
    gallery, peer = _both(count, half)
    samples = probes(half)
    if not batch:
        samples = samples[:: len(samples) // PROBES[count]][: PROBES[count]]
    crops = [eight_bits(load_image(sample.image)) for sample in samples]
    if moved:
        crops = [jittered(crop / 255, np.random.default_rng(n)) for n, crop in enumerate(crops)]
    if strangers:
        gallery = Gallery(cropped=True)
        absent = {sample.name for sample in probes(half)}
        gallery.enroll_many(
            (face for face in references(count + len(absent), half) if face[0] not in absent),
            force=True,
        )

    def ours():
        if batch:
            return gallery.identify_many(crops)
        return [gallery.identify(crop, exhaustive=exhaustive) for crop in crops]

    return ours, {"OpenCV LBPH": lambda: [peer.predict(crop) for crop in crops]}


def hybrid_search(count: int):
    """The search alone, for a stranger: real templates, repeated, with random embeddings."""
    network = real_data("models/face_recognition_sface_2021dec.onnx")
    pipeline = Pipeline("hybrid", network=network)
    stranger, *faces = (face_from_crop(crop) for _, crop in references(38))
    templates = pipeline.stacked(faces)[np.arange(count) % len(faces)]
    vectors = pipeline.matcher.sketch_vectors(templates)
    vectors[:] = np.random.default_rng(0).normal(0, 30, vectors.shape).clip(-127, 127)
    known = References(templates, np.arange(count, dtype=np.int32), list(map(str, range(count))))
    threshold = threshold_for(pipeline, 0.001, count)
    return partial(
        search, pipeline, pipeline.probe(stranger), known, top=5, threshold=threshold
    ), {}


def pair(job):
    a, b = (eight_bits(load_image(sample.image)) for sample in probes()[:2])
    return partial(job, a, b, cropped=True), {"OpenCV LBPH": lambda: lbph.trained([a]).predict(b)}


def matrix():
    crops = [eight_bits(load_image(sample.image)) for sample in probes()[::20][:100]]
    return partial(score_matrix, crops[:50], crops[50:], cropped=True), {}


def cases() -> Iterator[Case]:
    for count, target, for_strangers in ((38, 2, 1.5), (1000, 10, 5), (10_000, 20, 10)):
        case = partial(Case, items=PROBES[count], slow=count > 1000)
        yield case(f"identify among {count:,}", partial(identify, count), target)
        yield case(f"misaligned among {count:,}", partial(identify, count, moved=True), target)
        yield case(
            f"a stranger among {count:,}", partial(identify, count, strangers=True), for_strangers
        )
    yield Case(
        "hybrid's search among 100,000", partial(hybrid_search, 100_000), limit=0.01, slow=True
    )
    whole = partial(identify, 38, exhaustive=True)
    yield Case("identify among 38, exhaustive", whole, target=0.5, items=PROBES[38])
    yield Case("identify_many among 38", partial(identify, 38, batch=True), items=2151, slow=True)
    yield Case("verify two crops", partial(pair, verify))
    yield Case("explain two crops", partial(pair, explain))
    yield Case("score_matrix of 50 x 50, each pair", matrix, items=2500)
