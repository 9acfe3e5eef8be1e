"""One SQLite connection that is safe across threads, forks and other processes' writes."""

import os
import sqlite3
import stat
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from anylight._support.open_galleries import file_id
from anylight.errors import GalleryError
from anylight.gallery.storage import schema
from anylight.gallery.storage.changes import Revision, latest_revision
from anylight.gallery.storage.connection import (
    NOT_A_GALLERY,
    connect,
    explain,
    retry_while_locked,
    uri_of,
)
from anylight.gallery.storage.journal import set_aside_foreign_journal
from anylight.gallery.storage.locks import REGISTRY_LOCK, OpenFile
from anylight.gallery.storage.migration import migrate


class Database:
    """The file of a gallery, or a database in memory if ``path`` is None."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        if path is not None and not (isinstance(path, str | os.PathLike) and os.fspath(path)):
            raise GalleryError(f"path is {path!r}, and must name a file, or be None for memory.")
        self.label = "the gallery" if path is None else os.fsdecode(path)
        self.path = None if path is None else absolute_path(self.label)
        self.lock = threading.RLock()
        self.written_networks: dict[str, bytes] = {}
        """The network that this object created the gallery with, by hash, until it is next read."""
        self._closed = False
        self._file: OpenFile | None = None
        self._file_state: tuple[int, ...] | None = None
        self._is_checked = False
        with _FORK_LOCK:
            self._connection = None if self.path else connect(":memory:")
            _DATABASES.add(self)

    def is_at(self, revision: Revision | None) -> bool:
        """Return whether nothing was committed since ``revision``. The caller holds ``lock``."""
        if self._connection is None or revision is None:
            return False
        if self._connection.in_transaction:
            return latest_revision(self._connection) == revision
        with self._explaining(), self._file.locked(write=False) if self._file else nullcontext():
            with suppress(sqlite3.Error):  # The transaction that follows waits, or explains it.
                unchanged = self._stat() == self._file_state
                return unchanged and latest_revision(self._connection) == revision
            return False

    @contextmanager
    def reading_if_present(self) -> Iterator[sqlite3.Connection | None]:
        """Hold one state of the gallery; yield None if nothing was ever enrolled."""
        with self._transaction(write=False) as connection:
            yield connection if connection and self._holds_gallery(connection) else None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Hold one state of a gallery that must exist."""
        with self.reading_if_present() as connection:
            if connection is None:
                raise self._missing()
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Commit the block's changes whole or not at all, and with them any change of format."""
        with self.reading_if_present() as present:
            if not (present or create):
                raise self._missing()
        if not present:
            self._create_file()
        with self._transaction(write=True) as connection:
            if connection is None:
                raise self._missing()
            if self._holds_gallery(connection):
                migrate(connection)
            else:
                schema.create(connection)
            yield connection

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self._disconnect()

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._disconnect()

    def __reduce__(self) -> tuple[Any, ...]:
        with self.reading_if_present() as connection:
            content = connection.serialize() if connection and not self.path else None
        return Database, (self.path,), content

    def __setstate__(self, content: bytes) -> None:
        assert self._connection
        with closing(sqlite3.connect(":memory:")) as copy:
            copy.deserialize(content)
            copy.backup(self._connection)  # A deserialised database could not grow past 1 GB.

    def after_fork(self) -> None:
        """Give up the parent's connection, which SQLite forbids a child to use, and its lock."""
        if self.path:
            self._disconnect()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection | None]:
        with self.lock, self._explaining():
            if not write and self._connection and self._connection.in_transaction:
                yield self._connection
                return
            with self._connected(write) as connection:
                if connection is None:
                    yield None
                    return
                try:
                    if write and self.path:
                        # Another tool may have switched to WAL, which keeps removed rows.
                        retry_while_locked(connection.execute, "PRAGMA journal_mode = DELETE")
                    retry_while_locked(connection.execute, "BEGIN IMMEDIATE" if write else "BEGIN")
                    # The first read takes SQLite's lock.
                    retry_while_locked(connection.execute, "PRAGMA schema_version").fetchall()
                    yield connection
                    retry_while_locked(connection.execute, "COMMIT")
                finally:
                    connection.rollback()

    @contextmanager
    def _connected(self, write: bool) -> Iterator[sqlite3.Connection | None]:
        """Lock the file, and connect anew if it has changed: it may have been overwritten."""
        if self._closed:
            raise GalleryError(f"{self.label}: closed. Open it again with anylight.Gallery.")
        state = self._stat()
        if self._file and (state is None or state[:2] != self._file.id):
            self._disconnect()
            self._is_checked = False
        if self.path is None or state is None:
            yield self._connection
            return
        self._file = self._file or OpenFile(self.path)
        with self._file.locked(write=write):
            if (state := self._stat()) != self._file_state or not self._connection:
                self._close_connection()
                set_aside_foreign_journal(self._file)
                self._connection, self._file_state = connect(uri_of(self.path)), state
            yield self._connection

    def _close_connection(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _disconnect(self) -> None:
        self._close_connection()
        if self._file:
            self._file.close()
            self._file = None

    def _stat(self) -> tuple[int, ...] | None:
        if self.path is None:
            return None
        try:
            file = self.path.stat()
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(file.st_mode):
            raise GalleryError(f"{self.label}: a gallery is one file, and this is not a file.")
        return *file_id(file), file.st_size, file.st_mtime_ns, file.st_ctime_ns

    def _create_file(self) -> None:
        """Make an empty file for its owner alone. SQLite gives its journal the same mode."""
        if self.path is None:
            return
        # No other thread may connect until the descriptor that creates the file is closed.
        with self.lock, self._explaining(), REGISTRY_LOCK:
            try:
                self.path.resolve().touch(0o600, exist_ok=False)
            except FileExistsError:
                with suppress(PermissionError):  # Some file systems have no modes.
                    self.path.chmod(0o600)

    def _holds_gallery(self, connection: sqlite3.Connection) -> bool:
        """Return True for a gallery that this release reads and False for an empty file."""
        if not schema.is_gallery(connection):
            if self.path and self.path.stat().st_size:
                raise GalleryError(f"{self.label}: {NOT_A_GALLERY}")
            return False
        version = schema.version_of(connection)
        if version > schema.FORMAT_VERSION:
            raise GalleryError(
                f"{self.label}: gallery format {version} is newer than this release reads "
                f"({schema.FORMAT_VERSION}). Upgrade anylight."
            )
        if version < 1:
            raise schema.Damage("its header")
        schema.refuse_programs(connection)
        if not self._is_checked:
            schema.check_columns(connection)
            schema.check_table(connection, "images")
            self._is_checked = True
        return True

    def _missing(self) -> GalleryError:
        if self.path is None or self.path.exists():
            return GalleryError(f"{self.label}: is empty. Enrol someone first.")
        return GalleryError(f"{self.label}: no such gallery. Check the path, or enrol someone.")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise GalleryError(f"{self.label}: {explain(error)}") from error
        except UnicodeDecodeError as error:  # SQLite's own message quotes damaged bytes.
            raise GalleryError(f"{self.label}: damaged. Restore it from a backup.") from error
        except OSError as error:
            raise GalleryError(f"{self.label}: cannot be opened ({error.strerror}).") from error


def absolute_path(text: str) -> Path:
    """Expand ``~`` where it names a folder. A file's own name may start with it too."""
    is_in_folder = len(Path(text).parts) > 1
    return Path(os.path.expanduser(text) if is_in_folder else text).absolute()  # noqa: PTH111


_DATABASES: weakref.WeakSet[Database] = weakref.WeakSet()
_FORK_LOCK = threading.RLock()
_held_over_fork: list[Database] = []


def _before_fork() -> None:
    """Wait for every transaction to end, so that the child inherits none half done."""
    _FORK_LOCK.acquire()
    for database in list(_DATABASES):
        database.lock.acquire()
        _held_over_fork.append(database)
    REGISTRY_LOCK.acquire()


def _after_fork() -> None:
    REGISTRY_LOCK.release()
    while _held_over_fork:
        _held_over_fork.pop().lock.release()
    _FORK_LOCK.release()


def _after_fork_in_child() -> None:
    for database in _held_over_fork:
        database.after_fork()
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
