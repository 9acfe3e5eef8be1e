"""What hybrid's default search loses among 100,000: python bench/hybrid_search_loss.py CACHE

CACHE is the folder that `python -m anylight.training.shipped` keeps the faces in. The gallery has
one photo of each person in the seven data sets. The rest are copies of LFW's people who are no
probes, with each copy's embeddings turned by a random rotation. An exhaustive search names a probe
only if its own reference reaches the threshold, so every such probe is counted.
"""

import sys
from pathlib import Path

import numpy as np

import anylight
from anylight.recognition.decision import is_match, threshold_for
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.search import References, search
from anylight.recognition.thresholds import DEFAULT_FAR
from anylight.training.shipped.cache import recall_embeddings
from anylight.training.shipped.corpus import load_corpus
from anylight.training.shipped.measures import first_of_each
from anylight.training.shipped.thresholds import FRONTAL_LAMP
from harness import real_data

COUNT, EVERY = 100_000, 2


def filled(pipeline, templates, others):
    """Return the templates, and then altered copies of the ``others`` among them."""
    copies = np.resize(templates[others], (COUNT - len(templates), templates.shape[1]))
    vectors, rng = pipeline.matcher.sketch_vectors(copies), np.random.default_rng(0)
    for block in np.array_split(vectors, len(vectors) // others.sum() + 1):
        rotation = np.linalg.qr(rng.normal(size=(block.shape[1],) * 2))[0]
        block[:] = (block @ rotation).clip(-127, 127)
    return np.vstack([templates, copies])


def main(cache):
    corpus, pipeline = load_corpus(real_data(""), cache), Pipeline("hybrid")
    data = corpus.take(corpus.usable & corpus.where(damage=""))
    recall_embeddings(cache, anylight.Network(), data.faces)
    frontal = ~data.where(set="yaleb") | data.where(condition=FRONTAL_LAMP)
    frontal &= ~data.where(set="pointing04") | data.where(pan="0", tilt="0")
    is_enrolled = first_of_each(data, frontal)
    enrolled, probes = data.take(is_enrolled), data.take(np.flatnonzero(~is_enrolled)[::EVERY])
    others = enrolled.where(set="lfw") & ~np.isin(enrolled.people, probes.people)
    templates = filled(pipeline, pipeline.stacked(enrolled.faces), others)
    known = References(templates, np.arange(COUNT, dtype=np.int32), list(map(str, range(COUNT))))
    threshold = threshold_for(pipeline, DEFAULT_FAR, COUNT)
    named = missed = 0
    for face, person in zip(probes.faces, probes.people, strict=True):
        probe, (row,) = pipeline.probe(face), np.flatnonzero(enrolled.people == person)
        if is_match(pipeline.score(probe, templates[[row]]).item(), threshold):
            named += 1
            missed += row not in search(pipeline, probe, known, top=1, threshold=threshold)
    print(f"Of {len(probes):,} probes, {named:,} reach the threshold; the search misses {missed}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
