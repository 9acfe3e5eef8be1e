"""Draw the pictures of the README and of decisions.md: python docs/pictures.py."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import anylight
from anylight.cli import app
from anylight.render import Lamp, render_face

HERE = Path(__file__).parent


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        app(["demo", "--out", folder], standalone_mode=False)
        Image.open(Path(folder, "contact-sheet.png")).save(HERE / "demo.jpg", quality=80)
    pair = render_face(4), render_face(4, Lamp(65, 20), seed=1, warp=1)
    Image.fromarray(anylight.explain(*pair, cropped=True).picture()).save(
        HERE / "explain.jpg", quality=80
    )
