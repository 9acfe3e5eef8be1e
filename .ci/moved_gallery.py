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
from anylight.render import Lamp, render_face

PEOPLE_A_RUN = 3
# Of the range of a method's scores. A template's number that rounds the other way moves a score.
TOLERANCE = 1e-3


def scores_of(gallery: Gallery, people: int) -> dict[str, list[float]]:
    """Return the scores on the stored templates, and each method's on templates made here."""
    probes = [render_face(person, Lamp(40, 10), seed=1) for person in range(people)]
    results = [gallery.identify(probe) for probe in probes]
    assert [result.name for result in results] == [f"person {n}" for n in range(people)], results
    scores = {"gallery": [result.score for result in results]}
    references = [render_face(person) for person in range(PEOPLE_A_RUN)]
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
            for name, found in scores_of(gallery, people).items():
                gap = np.abs(np.subtract(found, expected[name])).max()
                print(f"{platform.machine()}, {name}: the scores differ by at most {gap:.1e}")
                assert gap <= TOLERANCE * np.ptp(found)
        for person in range(people, people + PEOPLE_A_RUN):
            gallery.enroll(f"person {person}", render_face(person))
        record.write_text(json.dumps(scores_of(gallery, people + PEOPLE_A_RUN)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
