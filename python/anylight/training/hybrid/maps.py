"""The two linear maps of ``hybrid``: one cleans embeddings, and one whitens styles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from anylight._support.threads import map_in_threads
from anylight.faces import Face
from anylight.matchers.hybrid.style import measure_style
from anylight.matchers.network import Network
from anylight.matchers.network.embedding import embed
from anylight.training.labelled import LabelledFaces, Pairs
from anylight.training.whitening import whitening

Matrix = NDArray[np.float64]

# How strongly the map shrinks what strangers share in one condition, and what changes between one
# person's photos. More of either also removes more of what tells people apart.
_SHARED, _WITHIN_PERSON = 3.0, 2.0
# A variance that is added to every direction of a style, so that the steadiest are not blown up.
_STYLE_FLOOR = 0.05


def fit_embedding_map(
    network: Network,
    ordinary: Sequence[Face],
    true_pairs: Pairs,
    conditions: Sequence[tuple[LabelledFaces, str, float]],
) -> Matrix:
    """Fit the map that shrinks the directions which say least about who is shown.

    Parameters
    ----------
    network
        Gives the embeddings.
    ordinary
        Undamaged photos of many people.
    true_pairs
        Rows of ``ordinary`` that show one person on different days.
    conditions
        Each is some faces, the label that says which were taken alike, and how much they count.
    """
    usual = _directions(network, ordinary)
    mean, dims = usual.mean(axis=0), usual.shape[1]
    changes = np.subtract(*usual[true_pairs.T])
    unwanted = _WITHIN_PERSON * changes.T @ changes / (2 * max(len(changes), 1))
    for faces, label, weight in conditions:
        vectors = _directions(network, faces.faces) - mean
        unwanted += _SHARED * weight * _shared_covariance(vectors, faces.people, faces.label(label))
    return whitening(mean, np.eye(dims) + dims * unwanted)


def fit_style_map(ordinary: Sequence[Face]) -> Matrix:
    """Fit the map under which the styles of these undamaged photos spread evenly about 0."""
    styles = np.array(list(map_in_threads(lambda face: measure_style(face.color_crop), ordinary)))
    floor = _STYLE_FLOOR * np.eye(styles.shape[1])
    return whitening(styles.mean(axis=0), np.cov(styles.T) + floor)


def _directions(network: Network, faces: Sequence[Face]) -> Matrix:
    embeddings = np.array(
        list(map_in_threads(lambda face: embed(network, face), faces)), np.float64
    )
    return np.asarray(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True))


def _shared_covariance(
    vectors: Matrix, people: NDArray[np.intp], groups: NDArray[np.str_]
) -> Matrix:
    """Return the mean outer product of two different people's vectors within one group."""
    products = []
    for group in np.unique(groups):
        own = groups == group
        person = np.unique(people[own], return_inverse=True)[1]
        sums = np.zeros((person.max() + 1, vectors.shape[1]))
        np.add.at(sums, person, vectors[own])
        if pairs := own.sum() ** 2 - (np.bincount(person) ** 2).sum():
            total = sums.sum(axis=0)
            products.append((np.outer(total, total) - sums.T @ sums) / pairs)
    values, axes = np.linalg.eigh(np.mean(products, axis=0))
    return np.asarray(axes * values.clip(0) @ axes.T)
