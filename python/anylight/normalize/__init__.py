"""Illumination normalisers: each takes an image and returns a grey float32 one in 0..1."""

from collections.abc import Callable

from anylight.errors import InputError
from anylight.normalize.local import (
    difference_of_gaussians,
    gradientfaces,
    self_quotient,
    tan_triggs,
    weberfaces,
)
from anylight.normalize.smoothing import (
    Smoothing,
    anisotropic,
    enhanced_anisotropic,
    estimate_illumination,
    reflectance,
    smooth,
)
from anylight.normalize.spectral import (
    homomorphic,
    isotropic,
    log_dct,
    multi_scale_retinex,
    single_scale_retinex,
)
from anylight.normalize.tones import Grey, gamma, histogram_equalization, logarithm

__all__ = [
    "NORMALIZERS",
    "Normalizer",
    "Smoothing",
    "anisotropic",
    "difference_of_gaussians",
    "enhanced_anisotropic",
    "estimate_illumination",
    "gamma",
    "gradientfaces",
    "histogram_equalization",
    "homomorphic",
    "isotropic",
    "log_dct",
    "logarithm",
    "multi_scale_retinex",
    "reflectance",
    "resolve",
    "self_quotient",
    "single_scale_retinex",
    "smooth",
    "tan_triggs",
    "weberfaces",
]

Normalizer = Callable[..., Grey]

_FUNCTIONS: tuple[Normalizer, ...] = (
    anisotropic,
    enhanced_anisotropic,
    logarithm,
    gamma,
    histogram_equalization,
    isotropic,
    single_scale_retinex,
    multi_scale_retinex,
    self_quotient,
    homomorphic,
    log_dct,
    difference_of_gaussians,
    tan_triggs,
    gradientfaces,
    weberfaces,
)
NORMALIZERS: dict[str, Normalizer] = {function.__name__: function for function in _FUNCTIONS}
"""The built-in normalisers, under their functions' names."""


def resolve(normalizer: str | Normalizer) -> Normalizer:
    """Return the function that a ``normalize=`` argument stands for.

    A name may have hyphens for its underscores. A function stands for itself.
    """
    if callable(normalizer):
        return normalizer
    name = str(normalizer).lower().replace("-", "_")
    if name not in NORMALIZERS:
        raise InputError(
            f"the normaliser is {normalizer!r}, and must be a function or one of: "
            f"{', '.join(NORMALIZERS)}."
        )
    return NORMALIZERS[name]
