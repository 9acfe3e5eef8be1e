"""What the enrolment gate refuses and lets in, and how wide a face must be to be matched.

    python bench/gate.py refusals --cache CACHE [--method hybrid] [--hard FOLDER]
    python bench/gate.py widths --cache CACHE [--method hybrid]

Each person is judged by fits that have not seen them, which ``python -m anylight.training.shipped``
leaves in CACHE: run its ``quality``, and the method's command with ``--folds``. FOLDER holds
damaged portraits, as ``<set>/<case>/<person>/{a,b}.png`` with a case ``clean``.
"""

import argparse
import io
from pathlib import Path

import numpy as np
from PIL import Image

from anylight.faces import find_faces
from anylight.faces.quality.estimates import load_quality_model, measure_quality
from anylight.matchers.network import UsesNetwork
from anylight.recognition.gate import picture_problem
from anylight.training.labelled import LabelledFaces
from anylight.training.shipped.cache import cached, recall_embeddings
from anylight.training.shipped.corpus import FOLDERS, NO_FACE, load_corpus
from anylight.training.shipped.folds import HALVES, HeldOut, fold_file, unseen_half_of_each
from anylight.training.shipped.hard_cases import load_hard_cases
from anylight.training.shipped.measures import first_of_each, share, verified
from harness import real_data

GROUPS = {
    "London": {"set": "london"},
    "MUCT, camera a": {"set": "muct", "camera": "a"},
    "ORL": {"set": "orl"},
    "Yale A": {"set": "yalea"},
    "Yale B, subsets 1 to 3": {"set": "yaleb", "subset": ("1", "2", "3")},
    "Yale B, subsets 4 and 5": {"set": "yaleb", "subset": ("4", "5")},
    "LFW": {"set": "lfw"},
} | {f"Pointing, pan {n}": {"set": "pointing04", "subset": f"pan {n}"} for n in range(0, 91, 15)}
WIDTHS, PEOPLE, JPEG_QUALITY = (24, 32, 40, 48, 56, 64, 80, 100), 100, 85


def let_in(held_out, data, cache):
    """Return which faces the gate lets in. Each keeps the quality that an unseen fit gave it."""
    halves = unseen_half_of_each(data).tolist()
    models = {
        n: load_quality_model(fold_file(cache, "quality", HALVES[n], ".npz")) for n in {*halves}
    }
    accepted = []
    for face, half in zip(data.faces, halves, strict=True):
        vars(face)["quality"] = measure_quality(
            face.crop, face.landmarks, face.inside, models[half]
        )
        accepted.append(face.usable and not picture_problem(held_out.pipelines[half], face))
    return np.array(accepted)


def clean_refusals(held_out, corpus, cache):
    for title, labels in GROUPS.items():
        group = corpus.take(corpus.where(damage="", **labels) & corpus.usable)
        refused = ~let_in(held_out, group, cache)
        turn = np.median([face.quality.turn for face in group.faces])
        print(f"{title}: refused {share(refused)}, median turn {turn:.0f}")


def damaged_refusals(held_out, hard, cache):
    """Enrol each damaged photo, and verify it against its person's other photo, undamaged."""
    for case in np.unique(hard.label("case")):
        for name in np.unique(hard.label("set")):
            damaged = hard.take(hard.where(set=name, case=case))
            accepted = let_in(held_out, damaged, cache)
            both = damaged.take(accepted) + hard.take(hard.where(set=name, case="clean"))
            is_damaged, shots = np.arange(len(both)) < accepted.sum(), both.label("shot")
            pairs = both.draw(~is_damaged, is_damaged, same=True)
            pairs = pairs[shots[pairs[:, 0]] != shots[pairs[:, 1]]]
            matched = share(verified(held_out, both, pairs))
            print(f"{case}, {name}: let in {share(accepted)}, of which match {matched}")


def shrunk_face(file, face, width):
    """Return the face as a camera would deliver it at this width."""
    with Image.open(file) as photo:
        scale = min(width / face.quality.size, 1)
        small = photo.resize([round(scale * side) for side in photo.size], Image.Resampling.HAMMING)
    small.save(saved := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    found = (one for one in find_faces(saved.getvalue(), turns=False) if one.placement)
    place = face.placement.scaled(scale)
    return next((one for one in found if one.placement.overlaps(place)), NO_FACE)


def widths(held_out, corpus, data):
    """Verify each person's first photo against a second one, shrunk. A missed face is an error."""
    clean = corpus.usable & corpus.where(damage="") & ~corpus.where(camera="c")
    for names in (("london", "muct"), ("lfw",)):
        rows = clean & corpus.where(set=names)
        firsts = first_of_each(corpus, rows)
        pairs = corpus.draw(first_of_each(corpus, rows & ~firsts), firsts, PEOPLE, same=True)
        probes, references = corpus.take(pairs[:, 0]), corpus.take(pairs[:, 1])
        places = zip(probes.label("set"), probes.label("key"), strict=True)
        files = [data / FOLDERS[name] / key for name, key in places]
        for width in WIDTHS:
            faces = [shrunk_face(*one, width) for one in zip(files, probes.faces, strict=True)]
            both = LabelledFaces(faces, probes.people, {}) + references
            matched = verified(held_out, both, np.arange(len(both)).reshape(2, -1).T)
            print(f"{' and '.join(names)}, {width} px: true accepts {share(matched)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=["refusals", "widths"])
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--method", default="hybrid")
    parser.add_argument("--hard", type=Path)
    options = parser.parse_args()
    data, cache = real_data("lfw").parent, options.cache
    corpus, held_out = load_corpus(data, cache), HeldOut.load(cache, options.method)
    if options.measure == "widths":
        widths(held_out, corpus, data)
        return
    hard = options.hard and cached(cache, "hard", lambda: load_hard_cases(options.hard, corpus))
    if isinstance(matcher := held_out.pipelines[0].matcher, UsesNetwork):
        recall_embeddings(cache, matcher.network, [*corpus.faces, *(hard.faces if hard else ())])
    clean_refusals(held_out, corpus, cache)
    if hard:
        damaged_refusals(held_out, hard, cache)


if __name__ == "__main__":
    main()
