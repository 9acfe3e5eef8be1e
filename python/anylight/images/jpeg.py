"""JPEG files: huge ones at a reduced scale, and whole ones that lack only the end marker."""

import io
import re
import threading
from typing import IO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from anylight.images.limits import MAX_JPEG_PIXELS, MAX_PIXELS

_END = b"\xff\xd9"
# The decoder reads up to 8 bytes ahead. These hold no marker, and are unlike the zeros it makes up.
_FILLER = b"\xa5\x5a\xc3\x96" * 4

# The reductions that the decoder offers.
_SCALES = (8, 4, 2)
# The fewest pixels of a preview: a quarter of the sides at 12 megapixels. A smaller one is hardly
# quicker to decode, and fewer faces are large enough in it.
_PREVIEW_PIXELS = 700_000

_raising_limit = threading.Lock()


def open_jpeg(file: IO[bytes]) -> JpegImageFile:
    """Read a JPEG's header, even if Pillow would refuse its size before it could be reduced."""
    try:
        return JpegImageFile(file)
    except Image.DecompressionBombError:
        file.seek(0)
    with _raising_limit:  # Pillow has only one limit, for the whole process.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_JPEG_PIXELS
        try:
            return JpegImageFile(file)
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def reduction(image: Image.Image) -> int:
    """Return how many times smaller, each way, a JPEG of this size is decoded."""
    return 2 if image.width * image.height > MAX_PIXELS else 1


def preview_reduction(image: Image.Image) -> int:
    """Return the same for a preview, which is 1 if the JPEG is too small to need one."""
    pixels = image.width * image.height if min(image.size) >= _SCALES[0] else 0
    return next((scale for scale in _SCALES if pixels >= _PREVIEW_PIXELS * scale**2), 1)


def decode_jpeg(header: JpegImageFile, file: IO[bytes], mode: str, scale: int) -> Image.Image:
    """Decode a JPEG that was just opened from ``file``, ``scale`` times smaller each way.

    A colour JPEG comes out in ``mode``, which is "L", "YCbCr" or "RGB". Grey and CMYK ones keep
    their own.
    """
    try:
        return _loaded(header, mode, scale)
    except OSError:
        file.seek(0)
        data = file.read().rstrip(b"\xff")  # half of the marker may be there
        # Given an end marker, the decoder silently makes up whatever is missing. So the picture
        # is whole only if other bytes in that place change nothing.
        progressive = "progressive" in header.info
        if progressive and not _has_every_scan(data, header.layers):
            raise
        ended, filled = (
            _loaded(open_jpeg(io.BytesIO(data + ending)), mode, scale)
            for ending in (_END, _FILLER + _END * progressive)
        )
        if ended.tobytes() != filled.tobytes():
            raise
        return ended


def stores_luma(header: JpegImageFile) -> bool:
    """Tell whether the file holds Y, Cb and Cr, by the rules that libjpeg follows."""
    if header.mode != "RGB":
        return False
    if "jfif" in header.info:
        return True
    if "adobe_transform" in header.info:
        return bool(header.info["adobe_transform"])
    return bytes(layer[0] for layer in header.layer) != b"RGB"


def _loaded(image: JpegImageFile, mode: str, scale: int) -> Image.Image:
    image.draft(mode, (image.width // scale, image.height // scale) if scale > 1 else None)
    image.load()
    return image


def _has_every_scan(data: bytes, components: int) -> bool:
    """Tell whether a progressive JPEG's scans reach the last bit of all 64 coefficients."""
    finished: set[tuple[int, int]] = set()
    for scan in re.compile(rb"\xff\xda\0.([\1-\4])", re.S).finditer(
        data, data.rfind(b"\xff\xc2\0")
    ):
        fields = data[scan.end() : scan.end() + 2 * scan[1][0] + 3]
        if len(fields) > 3 and fields[-1] & 0x0F == 0:
            finished |= {(c, k) for c in fields[:-3:2] for k in range(fields[-3], fields[-2] + 1)}
    return len(finished) >= 64 * components
