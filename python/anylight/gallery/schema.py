"""The tables of a gallery file, as docs/formats.md describes them."""

import os
from enum import StrEnum
from sqlite3 import Connection, DatabaseError

APPLICATION_ID = int.from_bytes(b"ANYL")
FORMAT_VERSION = 1
PAGE_SIZE = 4096

# Rows kept in the log of changes. A program that falls further behind reads the whole file again.
_CHANGES_KEPT = 1000

_TABLES = (
    "CREATE TABLE pipeline (key TEXT PRIMARY KEY, value NOT NULL)",
    """CREATE TABLE images (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, source TEXT,
        enrolled TEXT NOT NULL, digest BLOB NOT NULL, UNIQUE (name, digest))""",
    "CREATE TABLE crops (id INTEGER PRIMARY KEY, padding BLOB NOT NULL, pixels BLOB NOT NULL)",
    """CREATE TABLE templates (
        id INTEGER PRIMARY KEY, padding BLOB NOT NULL, data BLOB NOT NULL,
        checksum INTEGER NOT NULL)""",
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, token BLOB NOT NULL)",
)

Mark = tuple[int, bytes]
"""One row of the log of changes. Its random token tells apart two copies that have diverged."""


class Change(StrEnum):
    ADDED = "added"
    EDITED = "edited"
    PIPELINE = "pipeline"
    REBUILT = "rebuilt"


def create(connection: Connection) -> None:
    """Make an empty database a gallery."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    for table in _TABLES:
        connection.execute(table)


def version_of(connection: Connection) -> int | None:
    """Return the format version, or None if the database is not a gallery."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        return None
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def refuse_programs(connection: Connection) -> None:
    """Raise if the file holds views or triggers, which SQLite would run."""
    query = "SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index')"
    if connection.execute(query).fetchone():
        raise DatabaseError("it holds views or triggers")


def log_change(connection: Connection, kind: Change) -> None:
    """Tell every other reader what the current transaction does."""
    row = connection.execute("INSERT INTO changes VALUES (NULL, ?, ?)", (kind.value, os.urandom(8)))
    connection.execute("DELETE FROM changes WHERE id <= ? - ?", (row.lastrowid, _CHANGES_KEPT))


def latest_mark(connection: Connection) -> Mark | None:
    """Return the last row of the log."""
    query = "SELECT id, token FROM changes ORDER BY id DESC LIMIT 1"
    mark: Mark | None = connection.execute(query).fetchone()
    return mark


def changes_since(connection: Connection, mark: Mark | None) -> set[str]:
    """Return the kinds of change after ``mark``: all of them, if the log does not hold it."""
    query = "SELECT 1 FROM changes WHERE id = ? AND token = ?"
    if mark is None or not connection.execute(query, mark).fetchone():
        return set(Change)
    later = connection.execute("SELECT DISTINCT kind FROM changes WHERE id > ?", mark[:1])
    return {kind for (kind,) in later}


# secure_delete zeroes a row where it is, but not the stale copies that SQLite leaves behind when
# it moves rows between B-tree pages. The two functions below see that no such copy outlives a face.


def padding(size: int) -> int:
    """Return the zeros to put before ``size`` bytes so that they lie wholly on overflow pages.

    Those never move. A row fills whole overflow pages from its end, and keeps the remainder on
    its B-tree page, provided that the remainder is at least 489 bytes.
    """
    return 512 + -size % (PAGE_SIZE - 4)


def rewrite_images(connection: Connection) -> None:
    """Free and zero every page that holds names, and write the remaining rows afresh."""
    connection.execute("CREATE TEMP TABLE kept AS SELECT * FROM images")
    connection.execute("DELETE FROM images")
    connection.execute("INSERT INTO images SELECT * FROM kept")
    connection.execute("DROP TABLE kept")
