"""Finding the images in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from anylight.images.formats import PICTURE_SUFFIXES, holds_image

# Folders of thumbnails and deleted files, and the endings of copies that were set aside.
_CLUTTER_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_CLUTTER_ENDINGS = (".bad", ".bak", ".thm", "~")


def find_images(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return ``paths`` in order, with each folder replaced by the sorted images below it.

    In a folder, an image is a file that is named like one or starts like one; hidden files and
    other clutter are passed over. Any other path is kept, even if it is missing or no image, so
    that reading it reports the fault.
    """
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found += list(_images_below(path, set())) if path.is_dir() else [path]
    return found


def _images_below(folder: Path, ancestors: set[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link that leads back up
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        yield folder
        return
    for entry in entries:
        name = entry.name
        if name[0] == "." or name in _CLUTTER_FOLDERS or name.lower().endswith(_CLUTTER_ENDINGS):
            continue
        path = folder / name
        if path.is_dir():
            yield from _images_below(path, ancestors | {real})
        elif path.suffix.lower() in PICTURE_SUFFIXES or _may_be_image(path):
            yield path


def _may_be_image(path: Path) -> bool:
    try:
        return path.is_file() and holds_image(path)
    except OSError:
        return True
