"""Whether a picture of a face is good enough to be matched, and if not, what is wrong with it.

Enrolment refuses a poor picture, and a query that finds no match names it as the likely cause.
"""

from dataclasses import dataclass
from math import floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.faces import Face, Quality
from anylight.faces.quality.features import CELLS, block_means
from anylight.faces.quality.looseness import is_loose
from anylight.matchers.elastic import Elastic
from anylight.matchers.network import UsesNetwork
from anylight.matchers.network.embedding import embed, sees_a_face
from anylight.recognition.pipeline import Pipeline


@dataclass(frozen=True)
class Limits:
    """The least size and sharpness, and the most turn and hidden share, of a good `Quality`."""

    size: float
    sharpness: float
    turn: float
    hidden: float


# Stricter limits ask more people for another photo, and looser ones enrol more who go unnamed.
_FOR_TEXTURE = Limits(size=56, sharpness=40, turn=30, hidden=0.12)
_FOR_NETWORKS = Limits(size=48, sharpness=24, turn=50, hidden=0.35)
LIMITS = {"elastic": _FOR_TEXTURE, "hybrid": _FOR_NETWORKS, "network": _FOR_NETWORKS}
"""The methods that judge pictures. Any other takes every usable face."""

# The least share of a face's fine detail that must show, and one at which a crop is surely good.
_LEAST_SHOWN, _CLEARLY_VISIBLE = 0.58, 0.8
# SFace gives a shorter embedding to a face that it is unsure of, and to any in harsh light.
_SURE_LENGTH = 10
# Lit over shaded skin, which is below 2.2 in even light. Deep shadow loses texture, yet matches.
_HARSH_CONTRAST = 3

_NOT_A_CROP = (
    "the image does not look like an upright face in a crop's framing, from the eyebrows to just "
    "below the mouth. If it is a whole photo or another tool's face crop, leave out --cropped "
    "(cropped=True), or give the photo and the face's --box (box=)."
)
_NOT_A_FACE = (
    "the face is too distorted or covered to match even its own photo. Use another photo, taken "
    "from the front."
)


def enrollment_problem(pipeline: Pipeline, face: Face, template: NDArray[Any]) -> str | None:
    """Return why a usable face should not be enrolled, and what to do about it, or None."""
    return picture_problem(pipeline, face, template[None])


def picture_problem(pipeline: Pipeline, face: Face, prepared: Any = None) -> str | None:
    """Return what is likely to keep a usable face from being matched, or None.

    ``prepared`` saves time: the face as the pipeline's probe, or its template as a stack of one.
    """
    limits = LIMITS.get(pipeline.method)
    if limits is None:
        return None
    elastic = _elastic_of(pipeline)
    if prepared is None or elastic is not pipeline.matcher:
        prepared = elastic.prepare_probes([face])[0]
    if not face.from_photo:
        if not elastic.is_upright(prepared) or is_loose(face.crop):
            return _NOT_A_CROP
        if elastic.visible_share(prepared) >= _CLEARLY_VISIBLE:
            return None  # A crop is matched so quickly that measuring it would double the time.
    if problem := _past_limits(face.quality, limits):
        return problem
    if isinstance(pipeline.matcher, UsesNetwork):
        network = pipeline.matcher.network
        embedding = embed(network, face)
        if not network.is_sface or np.linalg.norm(embedding) >= _SURE_LENGTH:
            return None
        if pipeline.method == "network" and not sees_a_face(network, embedding):
            return _NOT_A_FACE
    # No network is sure of this face, so a match depends on its texture.
    return _past_limits(face.quality, _FOR_TEXTURE) or _texture_problem(elastic, face, prepared)


def _elastic_of(pipeline: Pipeline) -> Elastic:
    """Return the pipeline's own elastic, or the shipped one, to judge faces as they were taken."""
    own = getattr(pipeline.matcher, "elastic", pipeline.matcher)
    return own if isinstance(own, Elastic) and pipeline.normalizer is None else Elastic.default()


def _past_limits(quality: Quality, limits: Limits) -> str | None:
    if quality.size is not None and quality.size < limits.size:
        return (
            f"the face is too small: it is {quality.size} px wide, and at least "
            f"{limits.size} are needed. Move closer, or use a larger picture."
        )
    if quality.turn > limits.turn:
        return (
            f"the head is turned by about {quality.turn} degrees, and the limit is "
            f"{limits.turn}. Face the camera."
        )
    if quality.hidden > limits.hidden:
        return (
            f"about {quality.hidden:.0%} of the face is covered or cut off, and the limit is "
            f"{limits.hidden:.0%}. Show the whole face, with no mask or sunglasses."
        )
    if quality.sharpness < limits.sharpness:
        return (
            f"the face is blurred or pixelated: it has the detail of one {quality.sharpness} "
            f"px wide, and at least {limits.sharpness} are needed. Focus and hold still, or use "
            "the original picture."
        )
    return None


def _texture_problem(elastic: Elastic, face: Face, prepared: Any) -> str | None:
    """Multiply two estimates of how much fine detail shows, since each misses some damage."""
    shown = face.quality.clarity * elastic.visible_share(prepared).item()
    if shown < _LEAST_SHOWN and not _is_in_harsh_light(face):
        return (
            "noise, compression, distortion or a pattern hides the face's fine detail: about "
            f"{floor(100 * shown)}% of it shows, and at least {_LEAST_SHOWN:.0%} is needed. Use "
            "the camera's original picture, with nothing in front of the face."
        )
    return None if elastic.is_upright(prepared) else _NOT_A_FACE


def _is_in_harsh_light(face: Face) -> bool:
    shaded, lit = np.quantile(block_means(face.grey, CELLS), [0.25, 0.9])
    return bool(lit > _HARSH_CONTRAST * shaded)
