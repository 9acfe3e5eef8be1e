"""Error rates in everyday photos, on people whom a fit has not seen.

python bench/held_out_photos.py METHOD CACHE

CACHE holds the fits of `python -m anylight.training.shipped METHOD DATA --cache CACHE --folds`. The
method `sface` is the network alone, at the one threshold that OpenCV's sample uses.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from anylight import datasets
from anylight._support.threads import map_in_threads
from anylight.datasets import Dataset
from anylight.datasets.samples import Sample
from anylight.evaluation.splits import lfw_500, splits
from anylight.faces import Face, find_faces
from anylight.matchers.network import Network
from anylight.metrics import fold_accuracy
from anylight.recognition.thresholds import DEFAULT_FAR
from anylight.training.labelled import LabelledFaces, Mask
from anylight.training.shipped.cache import cached, recall_embeddings
from anylight.training.shipped.corpus import FOLDERS, NO_FACE, load_corpus
from anylight.training.shipped.folds import HeldOut
from anylight.training.shipped.measures import gallery, share
from anylight.training.shipped.thresholds import FRONTAL_LAMP
from harness import real_data
from sface import THRESHOLD

_PADDING = 60


def padded_yale_b(corpus: LabelledFaces, data: Path) -> LabelledFaces:
    """Return Yale B as photos: each crop is padded with its own edge, and its face is found."""
    crops = corpus.take(corpus.where(set="yaleb", damage=""))

    def found(key: str) -> Face:
        with Image.open(data / FOLDERS["yaleb"] / key) as crop:
            return next(iter(find_faces(np.pad(crop, _PADDING, "edge"), main_only=True)), NO_FACE)

    return replace(crops, faces=list(map_in_threads(found, crops.label("key").tolist())))


def report(
    held_out: HeldOut, corpus: LabelledFaces, padded: LabelledFaces, data: Path
) -> Iterator[str]:
    """Yield a line for each protocol. ``data`` is the folder that the corpus came from."""
    clean = corpus.take(corpus.where(damage=""))
    lfw, muct, pointing = (
        datasets.load(k, data / FOLDERS[k]) for k in ("lfw", "muct", "pointing04")
    )
    yield listed_pairs(held_out, clean, lfw)

    def rows(samples: Sequence[Sample]) -> Mask:
        return clean.where(key=[sample.key for sample in samples])

    for title, split in (
        ("MUCT lights", splits(muct)[0]),
        ("Pointing turned", splits(pointing)[0]),
        ("LFW 500", lfw_500(lfw)),
    ):
        yield f"{title}: {gallery(held_out, clean, rows(split.probes), rows(split.references))}"

    frontal = padded.where(condition=FRONTAL_LAMP)
    harsh = padded.where(subset=["3", "4", "5"])
    yield f"Yale B as photos, subsets 3 to 5: faces found {share(padded.usable[harsh])}"
    yield f"Of those: {gallery(held_out, padded, harsh & padded.usable, frontal)}"
    yield f"Of all: {gallery(held_out, padded, harsh, frontal)}"


def listed_pairs(held_out: HeldOut, faces: LabelledFaces, lfw: Dataset) -> str:
    """LFW's pairs, by ``verify``'s score."""
    row = {key: index for index, key in enumerate(faces.label("key").tolist())}
    pairs = np.array([(row[pair.first], row[pair.second]) for pair in lfw.pairs])
    scores = (held_out.scores(faces, pairs) + held_out.scores(faces, pairs[:, ::-1])) / 2
    same, accepted = faces.same(pairs), held_out.matches(faces, pairs, scores, DEFAULT_FAR)
    accuracy, error = fold_accuracy(scores, same, [pair.fold for pair in lfw.pairs])
    return (
        f"LFW pairs: accuracy {accuracy:.2%} with a standard error of {error:.2%}, "
        f"true accepts {share(accepted[same])}, false accepts {share(accepted[~same])}"
    )


def main(method: str, cache: Path) -> None:
    data = real_data("")
    is_peer = method == "sface"
    held_out = HeldOut.fixed("network", THRESHOLD) if is_peer else HeldOut.load(cache, method)
    corpus = load_corpus(data, cache)
    padded = cached(cache, "padded", lambda: padded_yale_b(corpus, data))
    if method != "elastic":
        recall_embeddings(cache, Network(), [*corpus.faces, *padded.faces])
    for line in report(held_out, corpus, padded, data):
        print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
