import numpy as np
from numpy.typing import NDArray

MAX_DIMS: int
STYLE_SCALES: int
STYLE_CELLS: int
STYLE_SIZE: int

def cosines(
    probe: NDArray[np.int8], templates: NDArray[np.int8], first: int, /
) -> NDArray[np.float32]: ...
def style(color_crop: NDArray[np.uint8], /) -> NDArray[np.float32]: ...
