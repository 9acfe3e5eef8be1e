from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Codes = NDArray[np.int8]

class Kernel:
    def __init__(
        self,
        weights: _Floats,
        offsets: _Floats,
        variances: _Floats,
        taps: _Floats,
        s2: _Floats,
        unit: float,
        iterations: int,
        rounds: int,
        passes: int,
        adaptation: float,
        /,
    ) -> None: ...
    def score(self, query: _Codes, templates: _Codes, /) -> _Floats: ...
    def explain(self, query: _Codes, reference: _Codes, /) -> tuple[_Floats, _Floats, _Floats]: ...
    def accumulate(
        self,
        queries: _Codes,
        templates: _Codes,
        rows: NDArray[np.int32],
        s2_candidates: _Floats,
        sums: dict[str, NDArray[np.float64]],
        /,
    ) -> None: ...
