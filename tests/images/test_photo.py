import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from anylight.faces import annotate
from anylight.images import canvas, jpeg, reading
from anylight.images.photo import read_photo

_COARSE = np.random.default_rng(0).integers(30, 226, (5, 7, 3), np.uint8)
PICTURE = Image.fromarray(_COARSE).resize((70, 50), Image.Resampling.BICUBIC)


def as_jpeg(picture=PICTURE, orientation=1, **options):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    picture.save(file, "JPEG", exif=exif, **options)
    return file.getvalue()


def by_pillow(data, mode):
    image = Image.open(io.BytesIO(data))
    image.draft(mode, None)
    image = ImageOps.exif_transpose(image)
    return np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)


KINDS = {
    **{f"orientation {n}": as_jpeg(orientation=n) for n in range(1, 9)},
    "progressive": as_jpeg(progressive=True, subsampling=0),
    "stored as RGB": as_jpeg(orientation=6, keep_rgb=True),
    "grey": as_jpeg(PICTURE.convert("L"), 8),
    "CMYK": as_jpeg(PICTURE.convert("CMYK")),
}


@pytest.mark.parametrize("kind", KINDS)
def test_asking_for_colour_leaves_a_jpegs_grey_as_the_decoder_gives_it(kind):
    for color in (False, True):
        photo = read_photo(KINDS[kind], color=color)
        np.testing.assert_array_equal(photo.pixels, by_pillow(KINDS[kind], "L"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("window", [np.s_[3:20, 11:45], np.s_[40:999, :], np.s_[9:9, 1:30:2]])
def test_a_colour_window_is_that_part_of_the_upright_picture(kind, window):
    found = read_photo(KINDS[kind], color=True).color(*window)
    expected = by_pillow(KINDS[kind], "RGB")[window]
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.astype(int), expected, atol=2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_windows_planes_mix_to_its_colours(kind):
    window = np.s_[3:20, 11:45]
    planes, to_rgb = read_photo(KINDS[kind], color=True).color_planes(*window)
    mixed = np.dstack([*planes, np.full_like(planes[0], 255)]) @ to_rgb
    expected = np.atleast_3d(by_pillow(KINDS[kind], "RGB")[window])
    assert abs(mixed - expected).max() <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_turning_in_strips_gives_the_upright_picture(kind, monkeypatch):
    whole = annotate(KINDS[kind], [])
    monkeypatch.setattr(canvas, "_MOST_TURNED_WHOLE", 0)
    monkeypatch.setattr(canvas, "_STRIP_ROWS", 16)
    np.testing.assert_allclose(annotate(KINDS[kind], []).astype(int), whole, atol=4)


def test_a_jpeg_past_the_limit_is_read_at_half_size(monkeypatch):
    for module in (jpeg, reading):
        monkeypatch.setattr(module, "MAX_PIXELS", 2000)
    data = as_jpeg(orientation=6, quality=95)
    photo = read_photo(data, color=True)
    assert (photo.scale, photo.pixels.shape) == (2, (35, 25))
    halved = np.asarray(Image.fromarray(by_pillow(data, "RGB")).reduce(2))
    assert abs(photo.color(slice(None), slice(None)).astype(int) - halved).mean() < 4
    assert annotate(data, [((10, 50, 30, 18), "")])[33, 12].tolist() == [255, 214, 10]


def test_a_200_megapixel_jpeg_passes_pillows_own_limit():
    data = bytearray(as_jpeg(Image.new("L", (8, 8), 128)))
    size = data.index(b"\xff\xc0") + 5
    data[size : size + 4] = (12_240).to_bytes(2) + (16_320).to_bytes(2)
    limit = Image.MAX_IMAGE_PIXELS
    photo = read_photo(data)
    assert (photo.scale, photo.pixels.shape) == (2, (6120, 8160))
    assert limit == Image.MAX_IMAGE_PIXELS
