import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Bytes = NDArray[np.int8]

IMAGE_SHAPE: tuple[int, int]
SITES: tuple[int, int]
FIRST_SITE: tuple[int, int]
STEP: int
FILTERS: int
FIGURES: int
TEMPLATE_BYTES: int
JETS_OFFSET: int
JET_SCALE: float

class Probe: ...

class Matcher:
    def __init__(
        self, logarithm: bool, score: _Floats, guard: _Floats, face: _Floats, /
    ) -> None: ...
    def prepare_probe(self, crop: _Floats, /) -> Probe: ...
    def prepare_reference(self, crop: _Floats, /) -> _Bytes: ...
    def score(self, probe: Probe, templates: _Bytes, /) -> _Floats: ...
    def figures(self, probe: Probe, templates: _Bytes, /) -> _Floats: ...
    def search(
        self, probe: Probe, templates: _Bytes, people: NDArray[np.int32], top: int, enough: float, /
    ) -> list[tuple[int, float]]: ...
    def explain(
        self, probe: Probe, template: _Bytes, /
    ) -> tuple[_Floats, _Floats, _Floats, _Floats, _Floats, bool]: ...
