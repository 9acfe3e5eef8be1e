"""Crops and templates as rows of the file, checked whenever they are read."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anylight.errors import GalleryError
from anylight.faces.framing import CROP_SHAPE
from anylight.gallery.schema import padding

_CHECKSUM_BYTES = 8
# Every statement waits for the GIL again, which a batch's threads are using, so each takes many
# rows. Old versions of SQLite allow it 999 values.
_ROWS_AT_ONCE = 128


def execute_on_rows(
    connection: Connection, statement: str, row: str, values: Iterable[Sequence[object]]
) -> list[Any]:
    """Run ``statement`` with copies of ``row`` in place of its ``{}``, and return what it finds."""
    found, remaining = [], iter(values)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        text = statement.format(", ".join([row] * len(some)))
        found += connection.execute(text, list(chain.from_iterable(some))).fetchall()
    return found


def digest_of(pixels: bytes) -> bytes:
    """Return what identifies a crop."""
    return hashlib.sha256(pixels).digest()[:16]


def write_crops(connection: Connection, crops: Iterable[tuple[int, bytes]]) -> None:
    values = ((image_id, padding(len(pixels)), pixels) for image_id, pixels in crops)
    execute_on_rows(connection, "INSERT INTO crops VALUES {}", "(?, zeroblob(?), ?)", values)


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


def write_templates(connection: Connection, templates: Iterable[tuple[int, NDArray[Any]]]) -> None:
    encoded = ((image_id, portable(template).tobytes()) for image_id, template in templates)
    values = (
        (image_id, padding(len(data) + _CHECKSUM_BYTES), data, zlib.crc32(data))
        for image_id, data in encoded
    )
    statement = "INSERT OR REPLACE INTO templates VALUES {}"
    execute_on_rows(connection, statement, "(?, zeroblob(?), ?, ?)", values)


def is_sound(data: object, checksum: object, size: int) -> bool:
    """Return whether a stored template has the matcher's size, and is as it was written."""
    return isinstance(data, bytes) and len(data) == size and zlib.crc32(data) == checksum


def unusable_template(label: str, image_id: int) -> GalleryError:
    return GalleryError(
        f"{label}: the template of image {image_id} is damaged, or was made by another version of "
        "the matcher or normaliser. Run anylight gallery rebuild (in Python, gallery.rebuild())."
    )
