"""Who is in a gallery. Listing, removing and renaming need no matcher."""

import os
import unicodedata
from dataclasses import dataclass
from numbers import Integral
from sqlite3 import Connection
from typing import Self

import numpy as np
from numpy.typing import NDArray

from anylight.errors import GalleryError, InputError
from anylight.gallery import rows, schema
from anylight.gallery.database import Database

MAX_NAME_LENGTH = 1000


@dataclass(frozen=True, slots=True)
class EnrolledImage:
    """One stored face. ``source`` is the file it came from, if any; ``enrolled`` is in UTC."""

    id: int
    name: str
    source: str | None
    enrolled: str


def checked_name(name: str) -> str:
    """Return a person's name as it is stored and compared: in Unicode NFC."""
    if not isinstance(name, str):
        raise InputError(f"a name must be text, and this one is of type {type(name).__name__}.")
    if not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise InputError(f"a name must not be blank, nor over {MAX_NAME_LENGTH:,} characters.")
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InputError(f"the name {name!r} is not valid Unicode. Give it in UTF-8.") from None
    return unicodedata.normalize("NFC", str(name))


class Roster:
    """The names and images of a gallery, whatever its pipeline."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.database = Database(path)

    def names(self) -> list[str]:
        """Return the enrolled names, sorted."""
        query = "SELECT DISTINCT CAST(name AS TEXT) FROM images ORDER BY name"
        with self.database.reading_if_present() as connection:
            return [name for (name,) in connection.execute(query)] if connection else []

    def images(self, name: str | None = None) -> list[EnrolledImage]:
        """Return one person's images, or everyone's, in the order of enrolment."""
        query = """SELECT id, CAST(name AS TEXT), CAST(source AS TEXT), CAST(enrolled AS TEXT)
            FROM images {} ORDER BY id"""
        if name is None:
            with self.database.reading_if_present() as connection:
                found = connection.execute(query.format("")) if connection else ()
                return [EnrolledImage(*row) for row in found]
        with self.database.reading() as connection:
            wanted = (self._enrolled(connection, name),)
            found = connection.execute(query.format("WHERE name = ?"), wanted)
            return [EnrolledImage(*row) for row in found]

    def crop(self, image_id: int) -> NDArray[np.uint8]:
        """Return the stored picture of a face, to check what was enrolled."""
        with self.database.reading() as connection:
            stored = self._stored(connection, image_id)
            return rows.read_crop(connection, stored, self.database.label)

    def remove(self, *names: str) -> int:
        """Erase people, and return how many images they had. One unknown name stops it all."""
        query = "SELECT id FROM images WHERE name = ?"
        with self.database.writing() as connection:
            known = {self._enrolled(connection, name) for name in names}
            ids = {image for name in known for (image,) in connection.execute(query, (name,))}
            _erase(connection, ids)
        return len(ids)

    def remove_image(self, *image_ids: int) -> int:
        """Erase single images, and return how many. A person goes with their last image."""
        with self.database.writing() as connection:
            ids = {self._stored(connection, image_id) for image_id in image_ids}
            _erase(connection, ids)
        return len(ids)

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a person another name. With ``merge``, it may be that of someone enrolled."""
        new = checked_name(new)
        with self.database.writing() as connection:
            old = self._enrolled(connection, old)
            if old == new:
                return
            if not merge and _has_name(connection, new):
                raise GalleryError(
                    f"{self.database.label}: {new!r} is already enrolled. If {old!r} is the same "
                    "person, merge them (merge=True, or --merge)."
                )
            connection.execute("UPDATE OR IGNORE images SET name = ? WHERE name = ?", (new, old))
            doubled = connection.execute("SELECT id FROM images WHERE name = ?", (old,))
            _erase(connection, {image for (image,) in doubled})

    def close(self) -> None:
        """Release the file. Every change was committed when its call returned."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __contains__(self, name: str) -> bool:
        with self.database.reading_if_present() as connection:
            return connection is not None and _has_name(connection, checked_name(name))

    def __len__(self) -> int:
        """Return the number of people."""
        query = "SELECT count(DISTINCT name) FROM images"
        with self.database.reading_if_present() as connection:
            return connection.execute(query).fetchone()[0] if connection else 0

    def __bool__(self) -> bool:
        """Be true even when empty, so that ``gallery or Gallery()`` keeps a new file."""
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({repr(self.database.label) if self.database.path else ''})"

    def _enrolled(self, connection: Connection, name: str) -> str:
        name = checked_name(name)
        if not _has_name(connection, name):
            raise GalleryError(
                f"{self.database.label}: nobody is enrolled as {name!r}. "
                "anylight gallery list (in Python, gallery.names()) shows who is."
            )
        return name

    def _stored(self, connection: Connection, image_id: int) -> int:
        query = "SELECT 1 FROM images WHERE id = ?"
        is_id = isinstance(image_id, Integral) and 0 < image_id < 1 << 63
        if not (is_id and connection.execute(query, (int(image_id),)).fetchone()):
            raise GalleryError(
                f"{self.database.label}: no image has the id {image_id!r}. "
                "anylight gallery list --images (in Python, gallery.images()) shows the ids."
            )
        return int(image_id)


def _has_name(connection: Connection, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM images WHERE name = ?", (name,)).fetchone())


def _erase(connection: Connection, ids: set[int]) -> None:
    for table in ("images", "crops", "templates"):
        connection.executemany(f"DELETE FROM {table} WHERE id = ?", zip(sorted(ids)))
    schema.rewrite_images(connection)
    schema.log_change(connection, schema.Change.EDITED)
