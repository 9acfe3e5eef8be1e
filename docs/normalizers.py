"""Draw normalizers.png, the picture in normalize.md: python docs/normalizers.py."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from anylight.images import resize
from anylight.normalize import NORMALIZERS
from anylight.render import Lamp, render_face

LAMPS = [Lamp(0, 0), Lamp(-70, 20)]
ROWS, COLUMNS = 112, 98
ACROSS, GAP, CAPTION = 4, 12, 22


def main():
    faces = [render_face(4, lamp) for lamp in LAMPS]
    panels = {"input": lambda face: face, **NORMALIZERS}
    width, height = len(faces) * COLUMNS + GAP, ROWS + CAPTION + GAP // 2
    sheet = Image.new("L", (ACROSS * width + GAP, -(-len(panels) // ACROSS) * height + GAP), 255)
    font = ImageFont.load_default(13)
    for index, (name, function) in enumerate(panels.items()):
        left, top = GAP + index % ACROSS * width, GAP // 2 + index // ACROSS * height
        strip = np.hstack([resize(function(face), (ROWS, COLUMNS)) for face in faces]).clip(0, 1)
        # Every fifth grey level keeps the file small.
        sheet.paste(
            Image.fromarray(5 * np.rint(51 * strip).astype(np.uint8)), (left, top + CAPTION)
        )
        ImageDraw.Draw(sheet).text((left, top + 4), name, 0, font)
    sheet.save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
