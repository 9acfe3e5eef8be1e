"""The elastic matcher's model, and the checks in front of its kernels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight.errors import InputError, ModelError
from anylight.faces import Face, decode_crop
from anylight.faces.framing import CROP_SHAPE
from anylight.matchers.elastic.search import shortlists
from anylight.matchers.model import BuiltinMatcher, Model
from anylight.matchers.protocol import Search
from anylight.matchers.provenance import checked_record

SHIPPED = Path(__file__).with_name("default.npz")

_core = _native.elastic
_NETWORKS = ("site_whitening", "face_whitening", "site_network", "face_network", "evidence_network")
_NO_FACE_BELOW = 0.75 * _core.NO_FACE_SCORE

Layers: TypeAlias = tuple[NDArray[np.float32], ...]
"""A small network. Each layer is inputs x outputs, with the bias as one more row."""


@dataclass(frozen=True, eq=False)
class Elastic(BuiltinMatcher):
    """Scores a pair by how well one face's Gabor jets fit the other's under a smooth warp.

    ``Elastic.default()`` is the shipped model; docs/elastic.md describes the method.

    Parameters
    ----------
    mean_jets, usual_features
        The mean face's jets, and each feature's mean at each site.
    site_whitening, face_whitening
        One layer each. They say how far, and in which way, a site's features and their means over
        the face differ from real faces'.
    site_network
        Gives each site of one face its visibility and its background similarity.
    face_network
        Tells whether a crop is an upright face.
    evidence_network
        Gives each site of a pair its evidence, from the `score_terms`.
    logarithm
        Whether to take the logarithm of the crop.
    trained_on
        The record of whose faces a user refitted it on.
    """

    revision = 3
    batch_size = 1
    needs_color = False

    mean_jets: NDArray[np.int8] = field(repr=False)
    usual_features: NDArray[np.float32] = field(repr=False)
    site_whitening: Layers = field(repr=False)
    face_whitening: Layers = field(repr=False)
    site_network: Layers = field(repr=False)
    face_network: Layers = field(repr=False)
    evidence_network: Layers = field(repr=False)
    logarithm: bool = True
    trained_on: Mapping[str, Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            _ = self.kernel
        except (InputError, TypeError) as error:
            raise ModelError(f"this is no model of elastic: {error}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, part.name) for part in fields(Elastic))

    @cached_property
    def kernel(self) -> "_native.elastic.Matcher":
        """The compiled matcher."""
        networks = (getattr(self, name) for name in _NETWORKS)
        return _core.Matcher(self.logarithm, self.mean_jets, self.usual_features, *networks)

    def prepare_reference(self, crop: NDArray[np.float32], /) -> NDArray[np.int8]:
        return _core.template_of(self.kernel.prepare(_checked_crop(crop), None, None))

    def prepare_probe(self, crop: NDArray[np.float32], /) -> "_native.elastic.Probe":
        return self.kernel.prepare(_checked_crop(crop), None, None)

    def prepare_references(self, faces: Sequence[Face], /) -> list[NDArray[np.int8]]:
        return [_core.template_of(self._prepared(face)) for face in faces]

    def prepare_probes(self, faces: Sequence[Face], /) -> "list[_native.elastic.Probe]":
        return [self._prepared(face) for face in faces]

    def template_of(self, probe: "_native.elastic.Probe", /) -> NDArray[np.int8]:
        return _core.template_of(probe)

    def score(self, probe: Any, references: NDArray[Any], /) -> NDArray[np.float32]:
        return self.kernel.score(probe, _checked_templates(references))

    def search(self, probe: Any, references: NDArray[Any], /) -> Search:
        templates = _checked_templates(references)
        rough = _core.sketch_scores(probe, templates, None, False, False)
        return rough, shortlists(
            rough, lambda rows, mirror: _core.sketch_scores(probe, templates, rows, True, mirror)
        )

    @staticmethod
    def score_terms(probe: Any, references: NDArray[Any], /) -> NDArray[np.float32]:
        """Return the evidence network's inputs: references x terms x sites."""
        return _core.score_terms(probe, _checked_templates(references))

    @staticmethod
    def visible_share(prepared: Any, /) -> NDArray[np.float32]:
        """Return how much of a face shows, from 0 to 1: of a probe, or of each of a stack."""
        share = _summary_byte(prepared, _core.VISIBLE_SHARE_OFFSET) / _core.SHARE_SCALE
        return np.asarray(share, np.float32)

    @staticmethod
    def is_upright(prepared: Any, /) -> NDArray[np.bool_]:
        """Tell whether a probe, or each of a stack of templates, shows an upright face at all."""
        return _summary_byte(prepared, _core.UPRIGHT_OFFSET).astype(bool)

    def explain(self, probe: Face, reference: Face, /) -> dict[str, Any]:
        *shift, light, evidence, mirrored = self.kernel.explain(
            self._prepared(probe), _core.template_of(self._prepared(reference))
        )
        scale = (np.array(CROP_SHAPE) / _core.IMAGE_SHAPE)[::-1]
        sites = np.moveaxis(np.indices(_core.SITES), 0, -1) * _core.STEP + _core.FIRST_SITE
        # The grid is one pixel off centre, so a mirrored site lies one pixel to the left.
        offset = np.array([mirrored, 0])
        return {
            "sites": (sites[..., ::-1] - offset + 0.5) * scale - 0.5,
            "displacement": (np.stack(shift, axis=-1) + offset) * scale,
            "illumination": light,
            "evidence": evidence,
            "mirrored": mirrored,
        }

    def diagnose(self, score: float, /) -> str | None:
        if score > _NO_FACE_BELOW:
            return None
        return (
            "an image does not look like an upright face in a crop's framing. If it is a whole "
            "photo, do not say that it is cropped."
        )

    def without_log_transform(self) -> Self:
        return replace(self, logarithm=False)

    def to_model(self) -> Model:
        arrays: dict[str, NDArray[Any]] = {
            "mean_jets": self.mean_jets,
            "usual_features": self.usual_features,
        }
        for name in _NETWORKS:
            arrays |= {f"{name}_{depth}": layer for depth, layer in enumerate(getattr(self, name))}
        options: dict[str, Any] = {"logarithm": self.logarithm}
        if self.trained_on:
            options["trained_on"] = self.trained_on
        return Model("elastic", options, arrays, self.revision)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        arrays = model.arrays
        networks = {
            name: tuple(arrays[key] for key in sorted(arrays) if key.startswith(name))
            for name in _NETWORKS
        }
        return cls(
            arrays["mean_jets"],
            arrays["usual_features"],
            **networks,
            logarithm=bool(model.options["logarithm"]),
            trained_on=checked_record(model.options.get("trained_on")),
        )

    @classmethod
    @cache
    def default(cls) -> Self:
        return cls.from_model(Model.from_bytes(SHIPPED.read_bytes(), str(SHIPPED)))

    def _prepared(self, face: Face) -> "_native.elastic.Probe":
        inside = None if face.inside is None else face.inside.view(np.uint8)
        plain = None if face.normalized is None else decode_crop(face.crop)
        return self.kernel.prepare(face.grey, inside, plain)


def _summary_byte(prepared: Any, offset: int) -> NDArray[np.int8]:
    if isinstance(prepared, _core.Probe):
        return _core.summary_of(prepared)[offset, ...]
    return _checked_templates(prepared)[:, _core.SUMMARY_OFFSET + offset]


def _checked_crop(crop: NDArray[np.float32]) -> NDArray[np.float32]:
    if not isinstance(crop, np.ndarray) or crop.dtype.kind != "f":
        raise InputError("the crop must be rows x columns of floats in 0..1.")
    return crop


def _checked_templates(references: NDArray[Any]) -> NDArray[np.int8]:
    """A row may go on with other data after its template."""
    stack = np.asarray(references)
    if stack.dtype != np.int8 or stack.ndim != 2 or stack.shape[1] < _core.TEMPLATE_BYTES:
        raise InputError(
            f"the references are {stack.dtype} of shape {stack.shape}, and must be a stack of "
            "templates from this matcher's prepare_reference."
        )
    return stack
