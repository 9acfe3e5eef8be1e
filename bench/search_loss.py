"""What the default search loses among 10,000 real references: python bench/search_loss.py [--all]

The exhaustive search takes about half a second a probe. By default it runs only on the probes that
the default search gets wrong, which bounds the loss from above; --all runs it on every probe.
"""

import sys
import time

import anylight
from anylight.images import load_image
from distractors import probes, references

COUNT = 10_000


def is_wrong(result: anylight.Identification, name: str) -> bool:
    return not result.candidates or result.candidates[0].name != name


def main(every_probe: bool) -> None:
    total = errors = exhaustive_errors = 0
    seconds = 0.0
    for half in (0, 1):
        gallery = anylight.Gallery(cropped=True)
        gallery.enroll_many(references(COUNT, half), force=True)
        cases = [(load_image(sample.image), sample.name) for sample in probes(half)]
        start = time.process_time()
        wrong = [case for case in cases if is_wrong(gallery.identify(case[0]), case[1])]
        seconds += time.process_time() - start
        total, errors = total + len(cases), errors + len(wrong)
        for image, name in cases if every_probe else wrong:
            exhaustive_errors += is_wrong(gallery.identify(image, exhaustive=True), name)
    bound = "" if every_probe else "at least "
    print(f"{total:,} probes among {COUNT:,} references, {1e3 * seconds / total:.1f} CPU ms each")
    print(f"default search: {errors} errors; exhaustive: {bound}{exhaustive_errors}")


if __name__ == "__main__":
    main("--all" in sys.argv[1:])
