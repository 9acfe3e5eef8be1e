"""A photo with its faces marked."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from anylight.faces.placement import Box
from anylight.images.arrays import ImageLike, as_color
from anylight.text import for_terminal

_MARK, _INK = (255, 214, 10), (0, 0, 0)

# Pillow's own font has no accented letters, so a system font comes first.
_FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Arial Unicode.ttf", "arial.ttf")


def annotate(
    image: ImageLike, marks: Iterable[tuple[Box | None, str]], *, bgr: bool = False
) -> NDArray[np.uint8]:
    """Return the image as RGB with each box drawn and labelled; None means all of it."""
    from PIL import ImageDraw

    colors = as_color(image, bgr=bgr)
    picture = Image.fromarray(np.rint(colors * 255).astype(np.uint8)).convert("RGB")
    size = max(11, max(picture.size) // 50)
    line, font, draw = max(1, size // 8), _font(size), ImageDraw.Draw(picture)
    for box, label in marks:
        x, y, width, height = box or (0, 0, picture.width, picture.height)
        draw.rectangle((x, y, x + width - 1, y + height - 1), outline=_MARK, width=line)
        text = for_terminal(label)
        _, _, right, bottom = draw.textbbox((2 * line, 2 * line), text, font)
        right, bottom = right + 2 * line, bottom + 2 * line
        left, top = max(min(x, picture.width - right), 0), max(y - bottom, 0)
        draw.rectangle((left, top, left + right, top + bottom), _MARK)
        draw.text((left + 2 * line, top + line), text, _INK, font)
    return np.array(picture)


def _font(size: int) -> Any:
    from PIL import ImageFont

    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
