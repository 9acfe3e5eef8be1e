from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Bank:
    def __init__(
        self, wavelengths: Sequence[float], orientations: int, sigma: float, truncate: float, /
    ) -> None: ...
    def responses(self, image: NDArray[np.float32], stride: int, /) -> NDArray[np.complex64]: ...
    def planes(self, image: NDArray[np.float32], stride: int, /) -> NDArray[np.float32]: ...
    def jets(
        self, image: NDArray[np.float32], points: NDArray[np.int32], /
    ) -> NDArray[np.complex64]: ...
