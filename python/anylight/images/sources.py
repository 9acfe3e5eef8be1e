"""Where an image file's bytes come from: a path, a pipe, standard input, memory or an open file."""

import base64
import io
import os
import re
import stat
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeGuard, TypeVar

from anylight._support.files import open_input
from anylight.errors import ImageError
from anylight.images.formats import HEADER_BYTES, format_of

T = TypeVar("T")

MAX_STREAM_BYTES = 1 << 30
"""The most that is read into memory from a pipe or an open file."""

# pathlib turns the two slashes of a URL into one.
_URL = re.compile(r"(?:https?|s?ftp|s3|gs|rtsp|file):[/\\]", re.I)
_BASE64 = re.compile(r"data:[\w/+.-]*;base64,|[\w+/-]{64}", re.A)

# One open file may be given to several threads, and has only one position.
_seeking = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: globals().update(_seeking=threading.Lock()))


@dataclass(frozen=True)
class NamedBytes:
    """The contents of an image file, with what messages call it."""

    data: bytes = field(repr=False)
    name: str


EncodedImage: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | NamedBytes
)


def is_encoded(image: object) -> TypeGuard[EncodedImage]:
    """Tell whether ``image`` is an image file in any form, as opposed to pixels or a list."""
    kinds = (str, os.PathLike, bytes, bytearray, memoryview, NamedBytes)
    return isinstance(image, kinds) or hasattr(image, "read")


def describe_image(image: object, otherwise: str = "the image") -> str:
    """Return what messages call an image: its path or file name, or ``otherwise``."""
    if isinstance(image, str | os.PathLike):
        path = os.fsdecode(image)
        return "standard input" if _is_stdin(path) else otherwise if _not_a_path(path) else path
    name = getattr(image, "name", None) if is_encoded(image) else None
    return name if name and isinstance(name, str) else otherwise


def image_path(image: object) -> Path | None:
    """Return the regular file that ``image`` names, from which it can be read again, or None."""
    if isinstance(image, str | os.PathLike) and os.path.isfile(image):  # noqa: PTH113 (never raises)
        return Path(os.fsdecode(image))
    return None


def rereadable(image: T) -> T | NamedBytes:
    """Read a pipe, standard input or an open file into memory. Return any other image as it is."""
    if not is_encoded(image) or isinstance(image, NamedBytes | bytes) or image_path(image):
        return image
    with open_encoded(image) as file:
        return NamedBytes(file.read(), describe_image(image, ""))


def open_encoded(image: EncodedImage) -> IO[bytes]:
    """Return a seekable file of the image's bytes, for the caller to close."""
    name = describe_image(image)
    try:
        if isinstance(image, str | os.PathLike):
            return _open_path(os.fsdecode(image), name)
        if isinstance(image, bytes | bytearray | memoryview):
            return io.BytesIO(bytes(image))
        return io.BytesIO(image.data if isinstance(image, NamedBytes) else _contents(image, name))
    except ImageError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"cannot be read ({error})"
        what = "path" if isinstance(image, str | os.PathLike) else "file is open for reading"
        raise ImageError(f"{name}: {cause}. Check the {what}.") from error


def is_base64_image(start: str) -> bool:
    """Tell whether text that starts like this is an image file in base64."""
    found = _BASE64.match(start)
    if not found or found[0].startswith("data:"):
        return bool(found)
    return format_of(base64.b64decode(found[0].replace("-", "+").replace("_", "/"))) is not None


def _is_stdin(path: str) -> bool:
    return path == "-" and not os.path.lexists(path)


def _not_a_path(text: str) -> str | None:
    """Return what to do about text that was passed in place of a path."""
    if _URL.match(text):
        advice = "is a URL, and anylight fetches no images. Download it, and pass the bytes"
    elif is_base64_image(text):
        advice = "is base64 text. Pass the bytes that base64.b64decode gives"
    else:
        return None
    return None if os.path.lexists(text) else advice


def _open_path(path: str, name: str) -> IO[bytes]:
    if advice := _not_a_path(path):
        raise ImageError(f"{name} {advice}.")
    if _is_stdin(path):
        if sys.stdin is None or sys.stdin.isatty():
            raise ImageError(f"{name}: has no image piped to it. Pipe one, or name a file.")
        return io.BytesIO(_contents(sys.stdin.buffer, name))
    mode = Path(path).stat().st_mode
    if stat.S_ISREG(mode):
        return open_input(path)
    if not stat.S_ISFIFO(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a device"
        raise ImageError(f"{name}: is {kind}. Name an image file.")
    with open_input(path) as pipe:
        return io.BytesIO(_rest(pipe, name))


def _contents(file: Any, name: str) -> bytes:
    """Read from where the file stands if an image starts there, or else from its start."""
    if isinstance(file, io.TextIOBase):
        raise ImageError(f'{name}: is open as text. Open it in binary mode, "rb".')
    if not (hasattr(file, "seekable") and file.seekable()):
        return _rest(file, name)
    with _seeking:
        position = file.tell()
        try:
            file.seek(position if format_of(file.read(HEADER_BYTES)) else 0)
            return _rest(file, name)
        finally:
            file.seek(position)


def _rest(file: Any, name: str) -> bytes:
    data = io.BytesIO()
    while data.tell() < HEADER_BYTES and (chunk := file.read(HEADER_BYTES)):
        data.write(chunk)
    if format_of(data.getvalue()):  # anything else may never end, and the header shows the fault
        while chunk := file.read(1 << 20):
            if data.write(chunk) and data.tell() > MAX_STREAM_BYTES:
                raise ImageError(f"{name}: is over {MAX_STREAM_BYTES:,} bytes. Pass one image.")
    return data.getvalue()
