"""The tables ``pipeline`` and ``network``: all that a gallery needs to answer as it always has."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, field, fields
from sqlite3 import Connection
from typing import Any, Self

from anylight.gallery.storage import schema
from anylight.gallery.storage.changes import Change, log_change


@dataclass(frozen=True)
class StoredPipeline:
    """The rows of the table ``pipeline``. A user's own code stands here as ``module:name``."""

    method: str
    cropped: int
    model: bytes | None = field(default=None, repr=False)
    normalizer: str | None = None
    detector: str | None = None
    detector_model: bytes | None = field(default=None, repr=False)
    calibration: str | None = None
    fingerprint: str | None = None
    """Of the pipeline that made the templates. None if they and the names above are format 1's."""
    method_is_fallback: int | None = None
    detector_is_fallback: int | None = None

    @classmethod
    def read(cls, connection: Connection) -> Self:
        rows = dict(connection.execute("SELECT key, value FROM pipeline"))
        checksum = rows.pop("checksum", None)
        types: dict[str, Any] = {column.name: column.type for column in fields(cls)}
        if rows.keys() <= types.keys() and all(isinstance(rows.get(k), types[k]) for k in types):
            stored = cls(**rows)
            if schema.version_of(connection) == 1:
                schema.check_table(connection, "pipeline")
                if stored._is_consistent():
                    return stored
            elif checksum == stored._checksum():
                return stored
        raise schema.Damage("the record of its pipeline")

    def write(self, connection: Connection) -> None:
        connection.execute("DELETE FROM pipeline")
        rows = [*self._rows(), ("checksum", self._checksum())]
        connection.executemany("INSERT INTO pipeline VALUES (?, ?)", rows)
        log_change(connection, Change.PIPELINE)

    @property
    def may_hold_photos(self) -> bool:
        """Format 1 did not say which faces came from photos. False if it seems that none did."""
        return self.detector is not None or not self.cropped

    def _rows(self) -> list[tuple[str, Any]]:
        return sorted((key, value) for key, value in vars(self).items() if value is not None)

    def _checksum(self) -> int:
        checksum = 0
        for key, value in self._rows():
            data = value if isinstance(value, bytes) else str(value).encode()
            checksum = zlib.crc32(data, zlib.crc32(f"\0{key}\0".encode(), checksum))
        return checksum

    def _is_consistent(self) -> bool:
        """Check what format 1 allows: a model file is an archive with checksums of its own."""
        if (self.detector is None) != (self.detector_model is None):
            return False
        if self.model is None:
            return ":" in self.method
        try:
            return zipfile.ZipFile(io.BytesIO(self.model)).testzip() is None
        except Exception:  # zipfile raises a dozen kinds of error on a damaged archive
            return False


def is_new(connection: Connection) -> bool:
    """Tell whether the current transaction has just created the gallery."""
    query = "SELECT 1 FROM changes UNION ALL SELECT 1 FROM pipeline LIMIT 1"
    return connection.execute(query).fetchone() is None


def read_network(connection: Connection, sha256: str) -> bytes:
    """Return the file of the face network with this hash."""
    data = b""
    if row := connection.execute(
        "SELECT rowid FROM network WHERE typeof(data) = 'blob'"
    ).fetchone():
        # This copies the file once, and a query would copy it twice.
        with connection.blobopen("network", "data", row[0], readonly=True) as blob:
            data = blob.read()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise schema.Damage(
            "its face network",
            "Restore the gallery from a backup, or give the network's file again with "
            "anylight gallery rebuild --network FILE.",
        )
    return data


def write_network(connection: Connection, sha256: str | None, data: bytes = b"") -> None:
    """Make this the gallery's network, or with None drop it. An equal one is left as it lies."""
    query = "SELECT 1 FROM network WHERE sha256 = ?"
    is_named = connection.execute(query, (sha256,)).fetchone()
    if not (is_named and connection.execute(f"{query} AND data = ?", (sha256, data)).fetchone()):
        connection.execute("DELETE FROM network")
        if sha256 is not None:
            connection.execute("INSERT INTO network VALUES (?, ?)", (sha256, data))
