"""What the gallery, the evaluation and the command line need of a matcher."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class Matcher(Protocol):
    """Scores a probe against references.

    A crop is a float32 array in 0..1, of ``faces.framing.CROP_SHAPE``, with its exposure already
    set and any normaliser already applied. The methods may be called from several threads at once.
    """

    def prepare_reference(self, crop: NDArray[np.float32], /) -> NDArray[Any]:
        """Return the crop's template: a numeric array whose shape and type never vary."""

    def prepare_probe(self, crop: NDArray[np.float32], /) -> Any:
        """Return whatever ``score`` needs of a probe."""

    def score(self, probe: Any, references: NDArray[Any], /) -> NDArray[Any]:
        """Return one score for each template, stacked on the first axis. Higher is more alike.

        A score depends on its two images alone, never on the other references.
        """
