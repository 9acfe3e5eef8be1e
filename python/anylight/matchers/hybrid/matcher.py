"""The ``hybrid`` matcher's model, and its templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight._support.checks import checked_number
from anylight.errors import InputError, ModelError
from anylight.faces import Face
from anylight.matchers.elastic import Elastic
from anylight.matchers.hybrid.search import shortlists
from anylight.matchers.hybrid.style import STYLE_LENGTH, measure_style, sharpness_of
from anylight.matchers.hybrid.terms import PARTS, Condition, Values, score_terms
from anylight.matchers.model import Model
from anylight.matchers.network import Network, UsesNetwork
from anylight.matchers.network.embedding import SFACE_DIMS, embed, quantized, sees_a_face, weakness
from anylight.matchers.protocol import Search

SHIPPED = Path(__file__).with_name("default.npz")

# A template is elastic's, and then this tail: the style; the `Condition`, in steps of 1/127; 1 if
# it is a face at all; zeros up to a cache line; and the embedding.
_TAIL = _native.elastic.TEMPLATE_BYTES
_CONDITION = slice(STYLE_LENGTH, STYLE_LENGTH + len(Condition._fields))
_IS_FACE, _EMBEDDING = _CONDITION.stop, 256
_NO_FACE_SCORE = _native.elastic.NO_FACE_SCORE
_MAP_SIZES = {"embedding_map": SFACE_DIMS, "style_map": STYLE_LENGTH}


class Probe(NamedTuple):
    elastic: "_native.elastic.Probe"
    tail: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Hybrid(UsesNetwork):
    """Joins a network's cosine and ``elastic``'s score, and trusts each as the two faces warrant.

    ``Hybrid.default()`` is the shipped model; docs/hybrid.md describes the method.

    Parameters
    ----------
    elastic
        The other matcher.
    weights
        One for each of the `score_terms`.
    embedding_map
        Shrinks the least telling directions in SFace's embeddings of length 1. It is a
        matrix with the offset as one more row. Another network's embeddings are used as they are.
    style_map
        In the same form: gives each direction of a style the same spread over ordinary photos.
    """

    revision = 2

    elastic: Elastic = field(repr=False)
    weights: Mapping[str, float]
    embedding_map: NDArray[np.floating] = field(repr=False)
    style_map: NDArray[np.floating] = field(repr=False)

    def __post_init__(self) -> None:
        if self.weights.keys() != PARTS.keys():
            raise ModelError(f"hybrid needs one weight for each of: {', '.join(PARTS)}.")
        weights = {name: checked_number(name, self.weights[name], 0, 1e3) for name in PARTS}
        object.__setattr__(self, "weights", weights)
        for name, size in _MAP_SIZES.items():
            values = np.asarray(getattr(self, name))
            if values.shape != (size + 1, size) or not (np.abs(values) < 1e4).all():
                raise ModelError(
                    f"{name} must be {size + 1} x {size} numbers under 10,000 in size."
                )
            # A model file keeps half precision, which is ample for 8-bit templates.
            object.__setattr__(self, name, values.astype(np.float16).astype(np.float32))

    def prepare_references(self, faces: Sequence[Face], /) -> list[NDArray[np.int8]]:
        return list(map(self.template_of, self.prepare_probes(faces)))

    def template_of(self, probe: Probe, /) -> NDArray[np.int8]:
        return np.append(self.elastic.template_of(probe.elastic), probe.tail)

    def prepare_probes(self, faces: Sequence[Face], /) -> list[Probe]:
        prepared = zip(faces, self.elastic.prepare_probes(faces), strict=True)
        return [Probe(probe, self._tail(face, probe)) for face, probe in prepared]

    def score(self, probe: Probe, references: NDArray[Any], /) -> Values:
        score = self.weighted(self.score_terms(probe, references))
        are_faces = probe.tail[_IS_FACE] & references[:, _TAIL + _IS_FACE]
        return np.where(are_faces, score, _NO_FACE_SCORE + score)

    def score_terms(self, probe: Probe, references: NDArray[Any], /) -> dict[str, Values]:
        """Return each term of a probe's score on each reference."""
        cosine = self._cosines(probe, references).astype(np.float64)
        style = _native.network.cosines(probe.tail[:STYLE_LENGTH], references, _TAIL)
        texture = self.elastic.score(probe.elastic, references).astype(np.float64)
        # Elastic cannot judge what it takes for no face, such as a profile.
        texture[texture < _NO_FACE_SCORE / 2] = 0
        own, others = probe.tail[_CONDITION] / 127, references[:, _TAIL:][:, _CONDITION].T / 127
        return score_terms(
            cosine, texture, style.astype(np.float64), Condition(*own), Condition(*others)
        )

    def weighted(self, terms: Mapping[str, Values]) -> Values:
        """Return the sum of some or all of the terms, each times its weight."""
        return np.asarray(sum(self.weights[name] * values for name, values in terms.items()))

    def search(self, probe: Probe, references: NDArray[Any], /) -> Search:
        cosines = self._cosines(probe, references)
        sketch = _native.elastic.sketch_scores
        return cosines, shortlists(
            cosines, lambda rows, close: sketch(probe.elastic, references, rows, close, close)
        )

    def sketch_vectors(self, templates: NDArray[np.int8], /) -> NDArray[np.int8]:
        return templates[:, _TAIL + _EMBEDDING :]

    def explain(self, probe: Face, reference: Face, /) -> dict[str, Any]:
        terms = self.score_terms(
            self.prepare_probes([probe])[0], np.stack(self.prepare_references([reference]))
        )
        contributions = dict.fromkeys(PARTS.values(), 0.0)
        for name, part in PARTS.items():
            contributions[part] += self.weighted({name: terms[name]}).item()
        return self.elastic.explain(probe, reference) | {"contributions": contributions}

    def diagnose(self, score: float, /) -> str | None:
        return self.elastic.diagnose(score)

    def without_log_transform(self) -> Self:
        return replace(self, elastic=self.elastic.without_log_transform())

    def to_model(self) -> Model:
        own = self.elastic.to_model()
        options = {
            "network": self.network.describe(),
            "elastic": {"revision": own.revision, "options": own.options},
            "weights": self.weights,
        }
        if self.elastic.trained_on:
            options["trained_on"] = self.elastic.trained_on
        maps = {name: getattr(self, name).astype(np.float16) for name in _MAP_SIZES}
        return Model("hybrid", options, {**own.arrays, **maps}, self.revision)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        options, arrays = model.options, model.arrays
        return cls(
            Elastic.from_model(Model("elastic", arrays=arrays, **options["elastic"])),
            dict(options["weights"]),
            arrays["embedding_map"],
            arrays["style_map"],
            network=Network.described(options["network"]),
        )

    @classmethod
    @cache
    def default(cls) -> Self:
        return cls.from_model(Model.from_bytes(SHIPPED.read_bytes(), str(SHIPPED)))

    def _tail(self, face: Face, probe: "_native.elastic.Probe") -> NDArray[np.int8]:
        embedding, style = embed(self.network, face), measure_style(face.color_crop)
        is_seen = sees_a_face(self.network, embedding)
        condition = Condition(
            np.array(weakness(self.network, embedding)),
            np.array(sharpness_of(style)),
            np.array(self.elastic.visible_share(probe), np.float64),
        )
        if self.network.is_sface:
            embedding = mapped(embedding / np.linalg.norm(embedding), self.embedding_map)
        tail = np.zeros(_EMBEDDING + len(embedding), np.int8)
        tail[:STYLE_LENGTH] = quantized(mapped(style, self.style_map))
        tail[_CONDITION] = np.rint(np.multiply(condition, 127))
        # A crop may be a whole photo, in which the network can see a face that is not aligned.
        tail[_IS_FACE] = self.elastic.is_upright(probe) or (face.from_photo and is_seen)
        tail[_EMBEDDING:] = quantized(embedding * is_seen)
        return tail

    def _cosines(self, probe: Probe, references: NDArray[Any]) -> NDArray[np.float32]:
        if references.dtype != np.int8 or references.shape[1:] != (_TAIL + len(probe.tail),):
            raise InputError(
                f"the references are {references.dtype} of shape {references.shape}, and must be a "
                "stack of templates from this matcher's prepare_references."
            )
        return _native.network.cosines(probe.tail[_EMBEDDING:], references, _TAIL + _EMBEDDING)


def mapped(vector: NDArray[np.floating], affine: NDArray[np.floating]) -> NDArray[np.float32]:
    """Apply a matrix whose last row is an offset. BLAS is avoided: its rounding follows threads."""
    return np.asarray(np.einsum("i,ij", vector, affine[:-1]) + affine[-1], np.float32)
