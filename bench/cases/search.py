"""Identifying real crops among real references, beside OpenCV's LBPH."""

from collections.abc import Iterator
from functools import cache, partial

import lbph
from anylight import Gallery, explain, score_matrix, verify
from anylight.images import load_image
from distractors import eight_bits, probes, references
from harness import Case

# Spread evenly over the people and the lamps of subsets 2 to 5.
PROBES = {38: 200, 1000: 60, 10_000: 20}


@cache
def _both(count: int, half: int | None):
    faces = list(references(count, half))
    gallery = Gallery(cropped=True)
    gallery.enroll_many(faces)
    return gallery, lbph.trained([crop for _, crop in faces])


def identify(count: int, *, strangers: bool = False, exhaustive: bool = False, batch: bool = False):
    half = None if count == 38 and not strangers else 0
    gallery, peer = _both(count, half)
    samples = probes(half)
    if not batch:
        samples = samples[:: len(samples) // PROBES[count]][: PROBES[count]]
    crops = [eight_bits(load_image(sample.image)) for sample in samples]
    if strangers:
        gallery = Gallery(cropped=True)
        absent = {sample.name for sample in probes(half)}
        gallery.enroll_many(
            face for face in references(count + len(absent), half) if face[0] not in absent
        )

    def ours():
        if batch:
            return gallery.identify_many(crops)
        return [gallery.identify(crop, exhaustive=exhaustive) for crop in crops]

    return ours, {"OpenCV LBPH": lambda: [peer.predict(crop) for crop in crops]}


def pair(job):
    a, b = (eight_bits(load_image(sample.image)) for sample in probes()[:2])
    return partial(job, a, b, cropped=True), {"OpenCV LBPH": lambda: lbph.trained([a]).predict(b)}


def matrix():
    crops = [eight_bits(load_image(sample.image)) for sample in probes()[::20][:100]]
    return partial(score_matrix, crops[:50], crops[50:], cropped=True), {}


def cases() -> Iterator[Case]:
    for count, target in ((38, 2), (1000, 5), (10_000, 10)):
        case = partial(Case, items=PROBES[count], slow=count > 1000)
        yield case(f"identify among {count:,}", partial(identify, count), target)
        yield case(f"a stranger among {count:,}", partial(identify, count, strangers=True))
    whole = partial(identify, 38, exhaustive=True)
    yield Case("identify among 38, exhaustive", whole, target=0.5, items=PROBES[38])
    yield Case("identify_many among 38", partial(identify, 38, batch=True), items=2151, slow=True)
    yield Case("verify two crops", partial(pair, verify))
    yield Case("explain two crops", partial(pair, explain))
    yield Case("score_matrix of 50 x 50, each pair", matrix, items=2500)
