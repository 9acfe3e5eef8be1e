"""What a large gallery costs in time, disk and memory. There is no peer for these figures.

python bench/gallery_scale.py fill big.gallery --faces 100000 --method hybrid
python bench/gallery_scale.py measure big.gallery
"""

import argparse
import resource
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from anylight.faces import Face, face_from_crop
from anylight.gallery import Gallery
from crowd import RENDERED, crowd, probe

STEPS = 5
TRIES = 9
# The network would take most of the time to fill a gallery, so its faces repeat after this many.
DISTINCT_FOR_HYBRID = 1000


def timed(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def peak_bytes() -> int:
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def repeated(faces: list[Face], count: int, first: int) -> Iterator[tuple[str, Face]]:
    """Yield the same records under new names. A network embeds each record only once."""
    return ((f"person {n}", faces[n % len(faces)]) for n in range(first, first + count))


def fill(path: Path, faces: int, method: str) -> None:
    """Enrol in equal steps: each takes as long as the first if time is in step with the count."""
    list(crowd(RENDERED))
    people = crowd
    if method == "hybrid":
        people = partial(repeated, [face_from_crop(crop) for _, crop in crowd(DISTINCT_FOR_HYBRID)])
    before, step = peak_bytes(), faces // STEPS
    with Gallery(path, method=method, cropped=True) as gallery:
        for _ in range(STEPS):
            first = len(gallery)
            seconds = timed(partial(gallery.enroll_many, people(step, first), force=True))
            print(
                f"enrol {first:>7,} to {first + step:>7,}    {1e3 * seconds / step:.3f} ms a face"
            )
    print(f"peak memory while enrolling {(peak_bytes() - before) / 1e6:.0f} MB")


def measure(path: Path) -> None:
    crop, guests = probe(), list(crowd(TRIES, 10**7))
    before, start = peak_bytes(), perf_counter()
    gallery = Gallery(path)
    gallery.identify(crop)
    first, faces = perf_counter() - start, len(gallery)
    query, other = partial(gallery.identify, crop), Gallery(path)
    print(f"faces                       {faces:,}")
    print(f"on disk                     {path.stat().st_size / faces / 1e3:.1f} KB a face")
    print(f"open and first query        {first:.2f} s")
    print(f"later queries               {1e3 * median(timed(query) for _ in range(TRIES)):.1f} ms")
    adding = [
        (timed(partial(other.enroll, *guest, force=True)), timed(gallery.load)) for guest in guests
    ]
    for job, seconds in zip(
        ("add one person", "catch up with that"), zip(*adding, strict=True), strict=True
    ):
        print(f"{job:<28}{1e3 * median(seconds):.1f} ms, at worst {1e3 * max(seconds):.1f}")
    print(f"peak memory                 {(peak_bytes() - before) / faces / 1e3:.1f} KB a face")
    removing = timed(lambda: other.remove(*(name for name, _ in guests)))
    print(f"remove people               {1e3 * removing:.0f} ms")
    print(f"catch up with that          {1e3 * timed(gallery.load):.0f} ms")
    print(f"peak memory, with removal   {(peak_bytes() - before) / faces / 1e3:.1f} KB a face")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["fill", "measure"])
    parser.add_argument("gallery", type=Path, help="a file for this benchmark alone")
    parser.add_argument("--faces", type=int, default=100_000, help="how many fill adds")
    parser.add_argument("--method", choices=["elastic", "hybrid"], default="elastic")
    options = parser.parse_args()
    if options.job == "fill":
        fill(options.gallery, options.faces, options.method)
    else:
        measure(options.gallery)


if __name__ == "__main__":
    main()
