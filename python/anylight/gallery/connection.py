"""How a gallery connects to SQLite, waits for it, and words its errors."""

import sqlite3
import time
from collections.abc import Callable

from anylight.gallery import schema

# How long to wait for another process's transaction.
BUSY_SECONDS = 60.0
_RETRY_SECONDS = 0.0005

_SETTINGS = f"""
    PRAGMA trusted_schema = OFF;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA synchronous = EXTRA;
    PRAGMA page_size = {schema.PAGE_SIZE};
"""
NOT_A_GALLERY = "not an anylight gallery. It was left as it is: name another file."


def connect(uri: str) -> sqlite3.Connection:
    """Open a connection that begins no transaction and waits for no lock by itself."""
    connection = sqlite3.connect(
        uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        patiently(connection.executescript, _SETTINGS)
    except BaseException:
        connection.close()
        raise
    return connection


def patiently(execute: Callable[[str], sqlite3.Cursor], statement: str) -> sqlite3.Cursor:
    """Run a statement that takes a lock, waiting while another process holds it.

    SQLite's own waiting backs off to ten tries a second, so a busy writer would starve a query.
    """
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            return execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def explain(error: sqlite3.Error) -> str:
    """Return the cause of an error and the way out, in a user's terms."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    if code == sqlite3.SQLITE_READONLY_ROLLBACK:
        return (
            "a write was interrupted, and cannot be undone on read-only storage. Copy the gallery "
            "and its -journal file to a writable folder, and open it there once."
        )
    match code & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return NOT_A_GALLERY
        case sqlite3.SQLITE_BUSY:
            return f"another program has kept it locked for {BUSY_SECONDS:g} s. Try again later."
        case sqlite3.SQLITE_READONLY:
            return "the file or its folder is read-only. Change a copy on writable storage."
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return "cannot be opened. Check the permissions of the file and its folder."
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return f"{error}. Earlier changes are safe. Check the free space and file-size limit."
    return f"damaged ({error}). Restore it from a backup."
