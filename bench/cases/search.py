"""Identifying real crops among real references, beside OpenCV's LBPH."""

from collections.abc import Iterator
from functools import cache, partial

import lbph
from anylight import Gallery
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


def cases() -> Iterator[Case]:
    for count, target in ((38, 2), (1000, 5), (10_000, 10)):
        case = partial(Case, items=PROBES[count], slow=count > 1000)
        yield case(f"identify among {count:,}", partial(identify, count), target)
        yield case(f"a stranger among {count:,}", partial(identify, count, strangers=True))
    whole = partial(identify, 38, exhaustive=True)
    yield Case("identify among 38, exhaustive", whole, target=0.5, items=PROBES[38])
    yield Case("identify_many among 38", partial(identify, 38, batch=True), items=2151, slow=True)
