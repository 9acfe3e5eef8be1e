import numpy as np
from numpy.typing import NDArray

def solve(
    image: NDArray[np.float32], smoothness: float, tolerance: float, max_iterations: int, /
) -> tuple[NDArray[np.float32], bool, int, float, float]:
    """Return L / 256, whether it converged, the iterations, the error estimate and the residual."""
