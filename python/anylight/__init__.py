"""Face recognition that works in any light.

Names are imported when first used, so that ``import anylight`` and ``anylight --help`` are quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from anylight.errors import AnylightError as AnylightError
    from anylight.matchers.protocol import Matcher as Matcher
    from anylight.threads import get_num_threads as get_num_threads
    from anylight.threads import set_num_threads as set_num_threads
else:
    _MODULES = (
        "datasets",
        "errors",
        "gabor",
        "matchers",
        "metrics",
        "normalize",
        "render",
        "turbo",
    )
    _HOMES = {
        "AnylightError": "errors",
        "Gallery": "gallery",
        "Matcher": "matchers.protocol",
        "align": "faces",
        "evaluate": "evaluation",
        "get_num_threads": "threads",
        "load_image": "images",
        "load_model": "matchers.registry",
        "set_num_threads": "threads",
        "train": "training",
    }
    __all__ = sorted([*_MODULES, *_HOMES])

    def __getattr__(name):
        if name in _MODULES:
            return import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
