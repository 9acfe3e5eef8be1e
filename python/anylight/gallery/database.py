"""One SQLite connection that is safe across threads, forks and other processes' writes."""

import os
import sqlite3
import stat
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from anylight.errors import GalleryError
from anylight.gallery import schema
from anylight.gallery.connection import NOT_A_GALLERY, connect, explain, patiently


class Database:
    """The file of a gallery, or a database in memory if ``path`` is None."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        if path is not None and not (isinstance(path, str | os.PathLike) and os.fspath(path)):
            raise GalleryError(f"path is {path!r}, and must name a file, or be None for memory.")
        self.label = "the gallery" if path is None else os.fsdecode(path)
        self.path = None if path is None else Path(self.label).expanduser().absolute()
        self.lock = threading.RLock()
        self._closed = False
        self._file_state: tuple[int, ...] | None = None
        with _REGISTRY_LOCK:
            self._connection = None if self.path else connect(":memory:")
            _DATABASES.add(self)

    def is_at(self, mark: schema.Mark | None) -> bool:
        """Return whether nothing was committed since ``mark``. The caller holds ``lock``."""
        if self._connection is None or mark is None:
            return False
        try:
            return self._stat() == self._file_state and schema.latest_mark(self._connection) == mark
        except (OSError, sqlite3.Error):
            return False  # The transaction that follows meets the same error, and explains it.

    @contextmanager
    def reading_if_present(self) -> Iterator[sqlite3.Connection | None]:
        """Hold one view of the gallery; yield None if nothing was ever enrolled."""
        with self._transaction(write=False) as connection:
            yield connection if connection and self._holds_gallery(connection) else None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Hold one view of a gallery that must exist."""
        with self.reading_if_present() as connection:
            if connection is None:
                raise self._missing()
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Commit the block's changes whole or not at all."""
        with self.reading_if_present() as present:
            if not (present or create):
                raise self._missing()
        if not present:
            self._create_file()
        with self._transaction(write=True) as connection:
            if connection is None:
                raise self._missing()
            if not self._holds_gallery(connection):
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
        """Give up the parent's connection, which SQLite forbids a child to use."""
        if self.path:
            self._disconnect()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection | None]:
        with self.lock, self._explaining():
            connection = self._current_connection()
            if connection is None:
                yield None
                return
            try:
                if write and self.path:
                    # Another tool may have switched to WAL, which keeps removed rows.
                    patiently(connection.execute, "PRAGMA journal_mode = DELETE")
                patiently(connection.execute, "BEGIN IMMEDIATE" if write else "BEGIN")
                patiently(connection.execute, "PRAGMA schema_version").fetchall()  # Takes the lock.
                yield connection
                patiently(connection.execute, "COMMIT")
            finally:
                connection.rollback()

    def _current_connection(self) -> sqlite3.Connection | None:
        """Reconnect whenever the file has changed: it may have been replaced by another."""
        if self._closed:
            raise GalleryError(f"{self.label}: closed. Open it again with anylight.Gallery.")
        if self.path and ((state := self._stat()) != self._file_state or not self._connection):
            self._disconnect()
            self._file_state = state
            if state:
                with _CREATION_LOCK:
                    pass  # Wait until a file that another thread is creating has been closed.
                self._connection = connect(f"{self.path.as_uri()}?mode=rw")
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _stat(self) -> tuple[int, ...] | None:
        if self.path is None:
            return None
        try:
            file = self.path.stat()
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(file.st_mode):
            raise GalleryError(f"{self.label}: a gallery is one file, and this is not a file.")
        return file.st_dev, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns

    def _create_file(self) -> None:
        """Make an empty file for its owner alone. SQLite gives its journal the same mode."""
        if self.path is None:
            return
        # Closing any descriptor of a file drops all this process's locks on it, hence the lock.
        with self.lock, self._explaining(), _CREATION_LOCK:
            try:
                self.path.resolve().touch(0o600, exist_ok=False)
            except FileExistsError:
                with suppress(PermissionError):  # Some file systems have no modes.
                    self.path.chmod(0o600)

    def _holds_gallery(self, connection: sqlite3.Connection) -> bool:
        """Return True for a gallery that this release reads and False for an empty file."""
        version = schema.version_of(connection)
        if version is None:
            if self.path and self.path.stat().st_size:
                raise GalleryError(f"{self.label}: {NOT_A_GALLERY}")
            return False
        if version > schema.FORMAT_VERSION:
            raise GalleryError(
                f"{self.label}: gallery format {version} is newer than this release reads "
                f"({schema.FORMAT_VERSION}). Upgrade anylight."
            )
        schema.refuse_programs(connection)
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


_DATABASES: weakref.WeakSet[Database] = weakref.WeakSet()
_REGISTRY_LOCK = threading.RLock()
_CREATION_LOCK = threading.Lock()
_held_over_fork: list[Database] = []


def _before_fork() -> None:
    """Wait for every transaction to end, so that the child inherits none half done."""
    _REGISTRY_LOCK.acquire()
    for database in list(_DATABASES):
        database.lock.acquire()
        _held_over_fork.append(database)


def _after_fork() -> None:
    while _held_over_fork:
        _held_over_fork.pop().lock.release()
    _REGISTRY_LOCK.release()


def _after_fork_in_child() -> None:
    for database in _held_over_fork:
        database.after_fork()
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
