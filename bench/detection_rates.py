"""From detection to a name on Yale B's harshest light: python bench/detection_rates.py

Each crop is padded by 60 px of its own edge, and the frontal ones are enrolled in the same way.
"""

import numpy as np
from PIL import Image

import anylight
from anylight.datasets import Sample
from anylight.evaluation.splits import FRONTAL_LAMP
from harness import real_data


def padded(sample: Sample) -> np.ndarray:
    return np.pad(Image.open(sample.image), 60, "edge")


def main() -> None:
    data = anylight.datasets.yaleb(real_data("CroppedYale"))
    gallery = anylight.Gallery(detector="yunet")
    gallery.enroll_many(
        (sample.name, padded(sample)) for sample in data.select(conditions=FRONTAL_LAMP)
    )
    for subset in (3, 4, 5):
        probes = data.select(subsets=[subset])
        results = zip(gallery.identify_many(map(padded, probes)), probes, strict=True)
        found = [(result, probe.name) for result, probe in results if result.candidates]
        first = sum(result.candidates[0].name == name for result, name in found)
        named = sum(result.name == name for result, name in found)
        wrong = sum(bool(result) for result, _ in found) - named
        print(
            f"subset {subset}: {len(found)} of {len(probes)} found, {first} ranked first, "
            f"{named} named rightly and {wrong} wrongly"
        )


if __name__ == "__main__":
    main()
