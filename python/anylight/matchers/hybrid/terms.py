"""The terms of a pair whose weighted sum is the ``hybrid`` score."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

PARTS = {
    "network": "network",
    "texture": "elastic",
    "other_texture_in_sharp_photos": "elastic",
    "shared_style": "conditions",
    "both_hidden": "conditions",
    "unequal_quality": "conditions",
}
"""Each term's name, and the part of an explanation that it counts in."""

# Every term is bounded, so that no unusual picture can buy a match with one of them alone.
_HIGHEST_COSINE = 0.99
_MOST_FOR, _MOST_AGAINST = 40, -6
# Elastic's score allows for shared damage by itself. From this score on, a style costs nothing.
_CONFIRMED = 8
# Unrelated pictures' styles are this alike by chance.
_CHANCE_STYLE = 0.1


class Condition(NamedTuple):
    """What is known of one picture, or of each of several. All run from 0 to 1."""

    weakness: Values
    """How little the network sees of the face."""
    sharpness: Values
    visibility: Values
    """The share of the face whose texture ``elastic`` takes for the face's own."""


def score_terms(
    cosine: Values, elastic: Values, style: Values, a: Condition, b: Condition
) -> dict[str, Values]:
    """Return the terms named in `PARTS`. No weight is negative, so each has its sign here.

    Parameters
    ----------
    cosine, elastic, style
        The cosine between the embeddings, ``elastic``'s score, and the cosine between the styles.
    a, b
        The two pictures.
    """
    softer, doubt = np.minimum(a.sharpness, b.sharpness), 1 - (elastic / _CONFIRMED).clip(0, 1)
    # If only one picture is damaged, the two cannot share that damage.
    equally_visible = 1 - np.abs(a.visibility - b.visibility)
    return {
        # On this scale a discount is a share of the distance to a perfect match, so it costs true
        # pairs little.
        "network": -np.log1p(-np.minimum(cosine, _HIGHEST_COSINE)),
        "texture": elastic.clip(0, _MOST_FOR),
        "other_texture_in_sharp_photos": elastic.clip(_MOST_AGAINST, 0) * softer,
        "shared_style": -np.maximum(style - _CHANCE_STYLE, 0) * equally_visible * doubt,
        "both_hidden": np.maximum(a.visibility, b.visibility) - 1,
        "unequal_quality": np.abs(a.weakness - b.weakness),
    }
