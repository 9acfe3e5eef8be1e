"""SFace on the ncnn engine, which runs it over twice as fast as OpenCV does.

Values pass between the layers in 16 bits, which moves an embedding about as far as a template's 8
bits do.
"""

from anylight._support.ncnn_engine import NcnnEngine, Values, scale_and_shift
from anylight._support.onnx_graph import read_nodes


class SFaceEngine:
    """Runs on the calling thread, and any number of threads may share it."""

    def __init__(self, file: bytes) -> None:
        subtract, multiply, *nodes, last = read_nodes(file)
        self._offset, self._scale = subtract.weights[0], multiply.weights[0]
        self._gain, self._bias = scale_and_shift(last)
        self._engine = NcnnEngine(nodes, in_16_bits=True)

    def __call__(self, planes: Values) -> Values:
        """Return the embedding of 3 x 112 x 112 levels."""
        (values,) = self._engine((planes - self._offset) * self._scale)
        return values * self._gain + self._bias
