import numpy as np
from numpy.typing import NDArray

def forward_backward(
    log_emissions: NDArray[np.float32],
    taps: NDArray[np.float32],
    floor: float,
    rounds: int,
    statistics: bool,
    /,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]: ...
