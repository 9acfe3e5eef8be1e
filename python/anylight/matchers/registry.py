"""Matchers by name and from model files."""

import os
from importlib import import_module
from pathlib import Path

from anylight.errors import InputError, ModelError
from anylight.matchers.model import MAX_MODEL_BYTES, BuiltinMatcher, Model
from anylight.matchers.protocol import Matcher

DEFAULT_METHOD = "elastic"

# Each is imported only when it is asked for.
METHODS = {
    "elastic": ("elastic", "Elastic"),
    "turbo-hmm": ("turbo_hmm", "TurboHMM"),
    "jets": ("jets", "Jets"),
    "eigenfaces": ("subspace", "Eigenfaces"),
    "fisherfaces": ("subspace", "Fisherfaces"),
}


def matcher_class(name: str) -> type[BuiltinMatcher]:
    """Return the class of a built-in method."""
    if name not in METHODS:
        raise InputError(f"method is {name!r}, and must be one of: {', '.join(METHODS)}.")
    module, attribute = METHODS[name]
    found: type[BuiltinMatcher] = getattr(import_module(f"anylight.matchers.{module}"), attribute)
    return found


def resolve_matcher(method: str | Matcher) -> Matcher:
    """Return the matcher that a ``method=`` argument stands for."""
    if isinstance(method, str):
        return matcher_class(method).default()
    if isinstance(method, type) or not isinstance(method, Matcher):
        raise InputError(
            f"method is {method!r}, and must be a method's name or an instance with "
            "prepare_reference, prepare_probe and score."
        )
    return method


def matcher_from_bytes(data: bytes, source: str) -> BuiltinMatcher:
    """Rebuild a matcher from the content of a model file; ``source`` names it in errors."""
    model = Model.from_bytes(data, source)
    try:
        return matcher_class(model.method).from_model(model)
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{source}: the model cannot be used ({error}).") from error


def load_model(path: str | os.PathLike[str]) -> BuiltinMatcher:
    """Read a model file, as written by ``anylight train`` or a matcher's ``save``."""
    file = Path(path)
    try:
        if file.stat().st_size > MAX_MODEL_BYTES:
            raise ModelError(f"{file}: a model file is at most {MAX_MODEL_BYTES:,} bytes.")
        data = file.read_bytes()
    except OSError as error:
        raise ModelError(f"{file}: cannot read the model ({error.strerror}).") from error
    return matcher_from_bytes(data, str(file))
