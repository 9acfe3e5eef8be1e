from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Bytes = NDArray[np.int8]

IMAGE_SHAPE: tuple[int, int]
SITES: tuple[int, int]
FIRST_SITE: tuple[int, int]
STEP: int
JET: int
FEATURES: int
TEXTURE_FEATURES: int
SITE_INPUTS: int
FACE_INPUTS: int
TERMS: int
KINDS: int
MOST_AT_SITE: float
UNDECIDED: float
TEMPLATE_BYTES: int
JETS_OFFSET: int
SUMMARY_OFFSET: int
VISIBLE_SHARE_OFFSET: int
UPRIGHT_OFFSET: int
JET_SCALE: float
SHARE_SCALE: float
NO_FACE_SCORE: float

class Probe: ...

def sketch_scores(
    probe: Probe, templates: _Bytes, rows: NDArray[np.intp] | None, close: bool, mirror: bool, /
) -> _Floats: ...
def template_of(probe: Probe, /) -> _Bytes: ...
def summary_of(probe: Probe, /) -> _Bytes: ...
def score_terms(probe: Probe, templates: _Bytes, /) -> _Floats: ...

class Matcher:
    def __init__(
        self,
        logarithm: bool,
        mean_jets: _Bytes,
        usual: _Floats,
        site_whitening: Sequence[_Floats],
        face_whitening: Sequence[_Floats],
        site: Sequence[_Floats],
        face: Sequence[_Floats],
        evidence: Sequence[_Floats],
        /,
    ) -> None: ...
    def prepare(
        self, crop: _Floats, inside: NDArray[np.uint8] | None, plain: _Floats | None, /
    ) -> Probe: ...
    def score(self, probe: Probe, templates: _Bytes, /) -> _Floats: ...
    def explain(
        self, probe: Probe, template: _Bytes, /
    ) -> tuple[_Floats, _Floats, _Floats, _Floats, bool]: ...
    def network_inputs(self, probe: Probe, /) -> tuple[_Floats, _Floats]: ...
