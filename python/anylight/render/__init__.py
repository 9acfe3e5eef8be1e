"""Seeded synthetic faces and light, for the demo, tests, training and large benchmarks."""

from anylight.render.camera import relight, render_face, render_photo
from anylight.render.light import Lamp, random_lamp

__all__ = ["Lamp", "random_lamp", "relight", "render_face", "render_photo"]
