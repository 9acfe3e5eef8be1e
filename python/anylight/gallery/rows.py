"""Crops and templates as rows of the file, checked whenever they are read."""

import hashlib
import zlib
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.errors import GalleryError
from anylight.faces.framing import CROP_SHAPE
from anylight.gallery.schema import padding

_CHECKSUM_BYTES = 8


def digest_of(pixels: bytes) -> bytes:
    """Return what identifies a crop."""
    return hashlib.sha256(pixels).digest()[:16]


def write_crop(connection: Connection, image_id: int, pixels: bytes) -> None:
    connection.execute(
        "INSERT INTO crops VALUES (?, zeroblob(?), ?)", (image_id, padding(len(pixels)), pixels)
    )


def read_crop(connection: Connection, image_id: int, label: str) -> NDArray[np.uint8]:
    query = "SELECT pixels, digest FROM images JOIN crops USING (id) WHERE id = ?"
    pixels, digest = connection.execute(query, (image_id,)).fetchone() or (None, None)
    size = CROP_SHAPE[0] * CROP_SHAPE[1]
    if not isinstance(pixels, bytes) or len(pixels) != size or digest_of(pixels) != digest:
        raise GalleryError(
            f"{label}: the crop of image {image_id} is damaged. Remove it with "
            f"anylight gallery remove --image {image_id}, and enrol it again."
        )
    return np.frombuffer(pixels, np.uint8).reshape(CROP_SHAPE).copy()


def portable(template: NDArray[Any]) -> NDArray[Any]:
    """Return the template as it is stored: little-endian."""
    return template.astype(template.dtype.newbyteorder("<"), copy=False)


def write_template(connection: Connection, image_id: int, template: NDArray[Any]) -> None:
    data = portable(template).tobytes()
    connection.execute(
        "INSERT OR REPLACE INTO templates VALUES (?, zeroblob(?), ?, ?)",
        (image_id, padding(len(data) + _CHECKSUM_BYTES), data, zlib.crc32(data)),
    )


def is_sound(data: object, checksum: object, size: int) -> bool:
    """Return whether a stored template has the matcher's size, and is as it was written."""
    return isinstance(data, bytes) and len(data) == size and zlib.crc32(data) == checksum


def unusable_template(label: str, image_id: int) -> GalleryError:
    return GalleryError(
        f"{label}: the template of image {image_id} is damaged, or was made by another version of "
        "the matcher or normaliser. Run anylight gallery rebuild (in Python, gallery.rebuild())."
    )
