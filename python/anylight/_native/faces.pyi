import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

PATCH: tuple[int, int]
CELL: int

class YuNet:
    def __init__(self, weights: _Floats, /) -> None: ...
    # Gives the scores, and five points for each.
    def detect(
        self, image: _Floats, padded_rows: int, padded_cols: int, threshold: float, /
    ) -> tuple[_Floats, NDArray[np.complex128]]: ...

def describe(patch: _Floats, /) -> _Floats: ...
