import numpy as np
import pytest
from PIL import Image

from anylight.errors import InputError
from anylight.faces import framing
from anylight.render import Lamp, relight, render_face, render_photo


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("shape", [(192, 168), (128, 112), (1, 1), (301, 77)])
@pytest.mark.parametrize("lamp", [Lamp(), Lamp(-130, 20), Lamp(0, 90, 0), Lamp(180, 0, 0)])
def test_pictures_are_float32_in_range_at_any_shape_and_lamp(shape, lamp):
    crop = render_face(3, shape=shape)
    face = render_face(3, lamp, warp=4, shape=shape)
    for image in (face, render_photo(3, lamp, shape=shape), relight(crop, lamp)):
        assert (image.shape, image.dtype) == (shape, np.float32)
        assert 0 <= image.min() <= image.max() <= 1


def test_a_picture_depends_on_its_arguments_alone():
    first = render_face(5, Lamp(40, 10), seed=2, warp=1)
    kept = first.copy()
    first[:] = 0
    for person in range(100, 150):  # Enough to push the head out of the cache.
        render_face(person)
    assert np.array_equal(render_face(5, Lamp(40, 10), seed=2, warp=1), kept)


def test_people_differ_more_than_two_pictures_of_one_person():
    faces = [render_face(person) for person in range(10)]
    between = np.corrcoef(np.reshape(faces, (10, -1)))[np.triu_indices(10, 1)]
    within = [correlation(face, render_face(person, seed=1)) for person, face in enumerate(faces)]
    assert between.max() < 0.9 < 0.99 < min(within)


def test_pupils_lie_where_the_framing_says():
    mean = np.mean([render_face(person, Lamp(ambient=1)) for person in range(20)], axis=0)
    for x, y in (framing.LEFT_EYE, framing.RIGHT_EYE):
        left, top = round(x * 168) - 15, round(y * 192) - 15
        patch = mean[top : top + 30, left : left + 30]
        dark = np.argwhere(patch <= np.sort(patch, axis=None)[25])
        assert np.median(dark, axis=0) == pytest.approx((14.5, 14.5), abs=2)


def test_noise_has_its_stated_size_and_changes_with_the_lamp():
    def noise(lamp):
        return render_face(1, lamp, noise=0.01) - render_face(1, lamp, noise=0)

    assert 0.01 < noise(Lamp()).std() < 0.02
    assert abs(correlation(noise(Lamp()), noise(Lamp(5)))) < 0.05


def test_a_warp_moves_the_face_in_step_with_its_amount():
    still = render_face(2, noise=0)
    assert np.abs(render_face(2, noise=0, warp=1e-4) - still).max() < 1e-3
    slight, strong = (correlation(still, render_face(2, noise=0, warp=w)) for w in (0.3, 2))
    assert strong < slight < 0.999


def test_relighting_keeps_the_face_and_darkens_the_far_side():
    crop = render_face(4, Lamp(ambient=0.3))
    assert correlation(relight(crop, Lamp()), crop) > 0.9
    lit = relight(crop, Lamp(azimuth=80))
    assert lit[:, :50].mean() > 5 * lit[:, -50:].mean()
    assert np.allclose(lit * 255, np.round(lit * 255), atol=1e-4)
    assert not np.array_equal(lit, relight(crop, Lamp(azimuth=80), seed=1))


def test_yunet_finds_the_one_head_in_a_photo(yunet_path):
    from anylight.faces import find_faces, get_detector

    detector = get_detector("yunet", yunet_path.read_bytes())
    for person in range(6):
        (face,) = find_faces(render_photo(person, Lamp(20, 10)), lambda: detector)
        assert face.usable


def test_side_light_falls_on_the_same_side_as_in_yale_b(yaleb_path):
    real = np.asarray(Image.open(yaleb_path / "yaleB01" / "yaleB01_P00A+050E-40.pgm"))
    assert correlation(real, render_face(0, Lamp(50, -40))) > 0.5
    assert correlation(real, render_face(0, Lamp(-50, 40))) < 0


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: render_face(-1), "person"),
        (lambda: render_face("Ada"), "person"),
        (lambda: render_face(1, seed=0.5), "seed"),
        (lambda: render_face(1, warp=float("nan")), "warp"),
        (lambda: render_face(1, noise=-1), "noise"),
        (lambda: render_photo(1, shape=(0, 10)), "shape"),
        (lambda: render_photo(1, shape=(10**6, 10**6)), "shape"),
        (lambda: relight(np.zeros((8, 8), np.uint8), Lamp()), "floats"),
        (lambda: relight(np.full((8, 8), np.nan), Lamp()), "floats"),
        (lambda: relight(np.zeros((0, 8)), Lamp()), "shape"),
        (lambda: Lamp(float("inf")), "finite"),
        (lambda: Lamp(ambient=2), "ambient"),
    ],
)
def test_bad_arguments_are_named(call, word):
    with pytest.raises(InputError, match=word):
        call()
