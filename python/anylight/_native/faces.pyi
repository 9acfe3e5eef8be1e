import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

PATCH: tuple[int, int]

def describe(patch: _Floats, /) -> _Floats: ...
