"""The file formats that anylight reads. Pillow is never left to try its others."""

import re
from pathlib import Path

HEADER_BYTES = 32

# By Pillow's name for each format.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "PPM": rb"P[1-6]\s+[#\d]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftypavi[fs]",
    "HEIF": rb".{4}ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)",
}

WRITTEN_SUFFIXES = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".webp": "WEBP",
    ".gif": "GIF",
    ".pgm": "PPM",
    ".ppm": "PPM",
}

# A file with one of these names is meant as a picture, so one that cannot be read is reported.
PICTURE_SUFFIXES = {
    *WRITTEN_SUFFIXES,
    *(".jpe", ".jfif", ".pbm", ".pnm", ".heic", ".heif", ".hif", ".avif", ".jp2", ".jxl"),
}


def format_of(header: bytes) -> str | None:
    """Return the format of a file that starts with these bytes."""
    return next(
        (name for name, magic in _SIGNATURES.items() if re.match(magic, header, re.S)), None
    )


def holds_image(path: Path) -> bool:
    """Tell whether a regular file starts as an image does."""
    with path.open("rb") as file:
        return format_of(file.read(HEADER_BYTES)) is not None
