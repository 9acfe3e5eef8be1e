"""Small labelled data sets of rendered faces, which ``staff.Pixels`` tells apart."""

import numpy as np

from anylight.datasets import Dataset, Sample
from anylight.images import save_image
from staff import crop

LAMPS = {"1": [(0, 0), (5, 10)], "2": [(20, 10)], "3": [(35, 15), (50, 0)], "4": [(70, 0)]}
LAMPS["5"] = [(110, 15)]


def portrait(person, shot=0, disguise=0.0):
    """Shots differ by their grain. Each is blended with some other face by up to ``disguise``."""
    rng = np.random.default_rng([person, shot])
    share = disguise * rng.random() if shot else 0
    blend = (1 - share) * crop(person) + share * crop(int(rng.integers(8)))
    return (blend * rng.uniform(0.98, 1, blend.shape)).astype(np.float32)


def people(count=6, shots=3, disguise=0.0):
    samples = [
        Sample(portrait(person, shot, disguise), f"p{person}")
        for person in range(count)
        for shot in range(shots)
    ]
    return Dataset("folder", samples, cropped=True)


def small_yaleb(count=12, disguise=0.0):
    """Seven lamps: two in each of subsets 1 and 3, and one in each of the others."""
    lamps = [(subset, lamp) for subset, own in LAMPS.items() for lamp in own]
    samples = [
        Sample(
            portrait(person, shot, disguise),
            f"yaleB{person + 1:02}",
            condition="A{:+04}E{:+03}".format(*lamp),
            subset=subset,
            lamp=lamp,
        )
        for person in range(count)
        for shot, (subset, lamp) in enumerate(lamps)
    ]
    return Dataset("yaleb", samples, cropped=True)


def write_people(folder, count=4, shots=3):
    for person in range(count):
        (folder / f"p{person}").mkdir(parents=True)
        for shot in range(shots):
            save_image(folder / f"p{person}" / f"{shot}.png", portrait(person, shot))
    return folder
