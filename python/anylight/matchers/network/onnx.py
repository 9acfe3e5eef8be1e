"""A face network's file, and running it."""

import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from anylight import _native
from anylight._support import ncnn_engine
from anylight._support.checks import checked_numbers
from anylight._support.downloads import SFACE, model_bytes
from anylight._support.engines import EnginePool
from anylight._support.files import open_input
from anylight._support.opencv import opencv
from anylight.errors import InputError, ModelError
from anylight.faces.framing import COLOR_SHAPE
from anylight.matchers.network.sface import SFaceEngine

T = TypeVar("T")

MAX_NETWORK_BYTES = 900_000_000
"""A gallery carries its network in one SQLite value, which holds at most a billion bytes."""

# How ONNX spells the type of a node. Nodes come first in a file, in the order in which they run.
_SUBTRACTION, _CONVOLUTION = b'"\x03Sub', b'"\x04Conv'


class Network:
    """An ONNX network that turns a 112 x 112 RGB face into an embedding.

    Parameters
    ----------
    path
        Its file. By default it is SFace, which is downloaded once.
    input_range
        The numbers that it expects for black and for white. By default ``(0, 255)`` if it scales
        its own input, as SFace does, and otherwise ``(-1, 1)``, as InsightFace and EdgeFace do.

    Examples
    --------
    >>> anylight.verify("a.jpg", "b.jpg", network=Network("mine.onnx", input_range=(0, 1)))
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        input_range: tuple[float, float] | None = None,
    ) -> None:
        self._supply: Callable[[], bytes] | None = None
        self._data: bytes | None = None
        self.digest, usual = SFACE.sha256, (0, 255)
        self._source = SFACE.name if path is None else os.fspath(path)
        if path is not None:
            self._data = _read(self._source)
            self.digest = hashlib.sha256(self.data).hexdigest()
            scales_itself = 0 <= self.data.find(_SUBTRACTION) < self.data.find(_CONVOLUTION)
            usual = (0, 255) if scales_itself else (-1, 1)
        levels = checked_numbers(
            "input_range", usual if input_range is None else input_range, -1e4, 1e4
        )
        if len(levels) != 2 or levels[0] >= levels[1]:
            raise InputError(f"input_range is {input_range!r}, and must be (black, white), rising.")
        self.input_range = levels
        if path is not None:
            self.embed(np.zeros((*COLOR_SHAPE, 3), np.float32))  # refuses what is no face network

    @classmethod
    def described(
        cls, options: Mapping[str, Any], supply: Callable[[], bytes] | None = None
    ) -> Self:
        """Return the network that `describe` gave these options for.

        ``supply`` gives its file when that is first needed. Only SFace can do without.
        """
        network = cls(input_range=options["input_range"])
        network.digest, network._supply = str(options["sha256"]), supply
        network._source = SFACE.name if network.is_sface else "the network"
        return network

    def describe(self) -> dict[str, Any]:
        """Return what a model records of this network."""
        return {"sha256": self.digest, "input_range": list(self.input_range)}

    @property
    def key(self) -> object:
        """What two networks share if they give the same embeddings."""
        return self.digest, self.input_range

    @property
    def is_sface(self) -> bool:
        return self.digest == SFACE.sha256

    @property
    def data(self) -> bytes:
        """The file's bytes."""
        if self._data is None and self._supply is not None:
            self._data = self._supply()
        if self._data is not None:
            return self._data
        if not self.is_sface:
            raise ModelError(
                "this model was made with a network of your own. "
                "Give its file again (network=, or --network)."
            )
        opencv()  # without it, a download would be wasted
        return model_bytes(SFACE)

    def embed(self, levels: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the embedding of a colour crop whose levels are in 0..1."""
        black, white = self.input_range
        planes = levels.transpose(2, 0, 1)[None] * np.float32(white - black) + np.float32(black)
        if self.is_sface and ncnn_engine.has_ncnn():
            embedding = self._engine("ncnn", SFaceEngine)(planes[0])
        else:
            embedding = self._run_on_opencv(planes)
        if not 2 <= len(embedding) <= _native.network.MAX_DIMS or not np.isfinite(embedding).all():
            raise ModelError(
                f"{self._source}: gives {len(embedding):,} numbers for a face, and an embedding is "
                f"2 to {_native.network.MAX_DIMS:,} finite ones. Give a face recognition network."
            )
        return embedding

    def __reduce__(self) -> tuple[Any, ...]:
        # The other process may be offline, so the file travels too.
        return _unpickled, (self.describe(), self.data)

    def __repr__(self) -> str:
        return f"<network {self._source}>"

    def _run_on_opencv(self, planes: NDArray[np.float32]) -> NDArray[np.float32]:
        cv2, pool = opencv(), self._engine("opencv", _opencv_pool)
        try:
            with pool.borrowed() as engine:
                if len(engine.getUnconnectedOutLayersNames()) > 1:
                    raise ModelError(
                        f"{self._source}: has several outputs, and a face network has one: the "
                        "embedding. Give a face recognition network."
                    )
                engine.setInput(np.ascontiguousarray(planes))
                return np.array(engine.forward(), np.float32).ravel()
        except cv2.error as error:
            raise ModelError(
                f"{self._source}: OpenCV {cv2.__version__} cannot run it on one RGB face of "
                f"112 x 112 ({' '.join(str(error.err).split())[:200]}). Give an ONNX face network."
            ) from error

    def _engine(self, name: str, load: Callable[[bytes], T]) -> T:
        """Return what ``load`` makes of the file. A forked child makes its own."""
        file, (engines, lock) = self.data, _loaded(self.digest, os.getpid())
        with lock:
            if name not in engines:
                engines[name] = load(file)
        return cast("T", engines[name])


NetworkLike: TypeAlias = Network | str | os.PathLike[str]


def as_network(network: NetworkLike) -> Network:
    """Return the network that a ``network=`` argument stands for."""
    if not isinstance(network, Network | str | os.PathLike):
        raise InputError(
            f"network is of type {type(network).__name__}, and must be an ONNX file's path or an "
            "anylight.Network."
        )
    return network if isinstance(network, Network) else Network(network)


@lru_cache(maxsize=2)
def _loaded(digest: str, process: int) -> tuple[dict[str, object], threading.Lock]:
    """Return where all networks of one file keep their engines, which take long to load."""
    return {}, threading.Lock()


def _opencv_pool(file: bytes) -> EnginePool:
    return EnginePool(lambda cv2: cv2.dnn.readNetFromONNX(np.frombuffer(file, np.uint8)))


def _unpickled(options: dict[str, Any], data: bytes) -> Network:
    return Network.described(options, lambda: data)


def _read(path: str) -> bytes:
    try:
        with open_input(path) as file:
            data = file.read(MAX_NETWORK_BYTES + 1)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the network ({error.strerror}).") from error
    if not 0 < len(data) <= MAX_NETWORK_BYTES:
        raise ModelError(f"{path}: a network's file must have 1 to {MAX_NETWORK_BYTES:,} bytes.")
    return data
