"""Checks that a gallery moves between processors: python .ci/moved_gallery.py FOLDER

Run it on each in turn. A run repeats the last one's queries, and compares the scores. It then
enrols more people, and records its own scores for the next run.
"""

import json
import platform
import sys
from pathlib import Path

import numpy as np

from anylight import Gallery, score_matrix
from anylight.images import save_image
from anylight.render import Lamp, render_face

PEOPLE_A_RUN = 3
# Of a method's largest score. One pixel of a crop that rounds the other way moves a score this far.
TOLERANCE = 1e-3


def picture(folder: Path, person: int, azimuth: int = 0) -> Path:
    """Return a rendered face's file. It is made once, so that every run reads the same pixels."""
    path = folder / f"{person}_{azimuth}.png"
    if not path.exists():
        save_image(path, render_face(person, Lamp(azimuth)))
    return path


def scores_of(gallery: Gallery, folder: Path, people: int) -> dict[str, list[float]]:
    """Return the scores on the stored templates, and each method's on templates made here."""
    probes = [picture(folder, person, 40) for person in range(people)]
    results = [gallery.identify(probe) for probe in probes]
    assert [result.name for result in results] == [f"person {n}" for n in range(people)], results
    scores = {"gallery": [result.score for result in results]}
    references = [picture(folder, person) for person in range(PEOPLE_A_RUN)]
    for method in ("elastic", "jets", "turbo-hmm"):
        matrix = score_matrix(probes[:2], references, cropped=True, method=method)
        scores[method] = matrix.ravel().tolist()
    return scores


def main(folder: Path) -> None:
    record, people = folder / "scores.json", 0
    with Gallery(folder / "moved.gallery", cropped=True) as gallery:
        if record.exists():
            expected = json.loads(record.read_bytes())
            people = len(expected["gallery"])
            for name, found in scores_of(gallery, folder, people).items():
                gap = np.abs(np.subtract(found, expected[name])).max()
                print(f"{platform.machine()}, {name}: the scores differ by at most {gap:.1e}")
                assert gap <= TOLERANCE * np.abs(found).max()
        for person in range(people, people + PEOPLE_A_RUN):
            gallery.enroll(f"person {person}", picture(folder, person))
        record.write_text(json.dumps(scores_of(gallery, folder, people + PEOPLE_A_RUN)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
