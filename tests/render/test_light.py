import numpy as np
import pytest

from anylight.errors import InputError
from anylight.render import Lamp, random_lamp
from anylight.render.canvas import PITCH
from anylight.render.light import shade, visibility

Y, X = (np.indices((160, 140), np.float32) - 70) * PITCH
HILL = 25 * np.exp(-(X**2 + Y**2) / 120)


def marched_depth(lamp):
    """How far each point's ray to the lamp dips into the hill, found step by step."""
    x, y, z = lamp.direction
    dips = [
        25 * np.exp(-((X + t * x) ** 2 + (Y + t * y) ** 2) / 120) - (HILL + t * z)
        for t in np.arange(0.5, 90, 0.5)
    ]
    return np.max(dips, axis=0)


@pytest.mark.parametrize("angles", [(60, 0), (-70, 20), (0, 65), (40, -50), (-45, -45)])
def test_cast_shadows_agree_with_marching_along_each_ray(angles):
    depth, seen = marched_depth(Lamp(*angles)), visibility(HILL, Lamp(*angles))
    assert (depth > 3).sum() > 100
    assert seen[depth > 3].max() < 0.2
    assert (seen[depth < 0] > 0.8).mean() > 0.99


def test_a_plane_follows_the_cosine_law():
    flat = np.zeros((40, 40), np.float32)
    for angle in (0, 30, 60):
        scattered, _ = shade(flat, flat, Lamp(angle, ambient=0))
        assert scattered == pytest.approx(np.cos(np.radians(angle)), abs=0.04)


def test_random_lamps_fill_their_range_of_angles_on_both_sides():
    rng = np.random.default_rng(0)
    x, _, z = np.transpose([random_lamp(rng, 50, 130).direction for _ in range(300)])
    angles = np.degrees(np.arccos(z))
    assert 50 <= angles.min() < 53
    assert 127 < angles.max() <= 130
    assert 0.4 < (x > 0).mean() < 0.6
    with pytest.raises(InputError, match="min_angle"):
        random_lamp(rng, 90, 10)
