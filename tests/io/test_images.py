"""Image files: orientation, bit depth, limits and damage."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from realtime.errors import InputError
from realtime.io.images import read_image, write_image
from support.streaming import decode_number, encode_number, load_portrait

ROTATE_CLOCKWISE = 6
"""The EXIF orientation of an image that is stored turned counterclockwise."""


@pytest.fixture(autouse=True)
def _unregister_heif_plugin(monkeypatch):
    """scikit-image's reader registers it with Pillow, which the package must not depend on."""
    Image.init()
    monkeypatch.setattr(Image, "ID", [name for name in Image.ID if name != "HEIF"])


def save_image(path, image, **options):
    image = Image.fromarray(image[..., ::-1])
    if path.suffix == ".heic":
        image = pytest.importorskip("pillow_heif").from_pillow(image)
    image.save(path, **options)
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"])
def test_orientation_is_applied_once_and_colors_are_bgr(tmp_path, suffix):
    upright = encode_number(1234)
    upright[:16] = 200, 90, 30
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = ROTATE_CLOCKWISE
    image = read_image(save_image(tmp_path / f"a{suffix}", np.rot90(upright), exif=exif.tobytes()))
    assert (image.shape, decode_number(image)) == (upright.shape, 1234)
    assert image[4, 60].tolist() == pytest.approx([200, 90, 30], abs=6)


@pytest.mark.parametrize("suffix", [".bmp", ".gif", ".jp2", ".ppm", ".ras"])
def test_other_formats_are_read(tmp_path, suffix):
    assert cv2.imwrite(str(tmp_path / f"a{suffix}"), encode_number(1234))
    assert decode_number(read_image(tmp_path / f"a{suffix}")) == 1234


@pytest.mark.parametrize("channel_count", [1, 3])
@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14, 16])
def test_sensor_data_in_16_bit_png_is_scaled_by_its_depth(tmp_path, bit_depth, channel_count):
    levels = np.array([[0, 100, 200]] * 4)
    samples = np.round(levels / 255 * (2**bit_depth - 1)).astype(np.uint16)
    write_image(tmp_path / "a.png", np.dstack([samples] * channel_count))
    assert read_image(tmp_path / "a.png")[0].tolist() == [[0] * 3, [100] * 3, [200] * 3]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA"])
def test_every_png_mode_gives_three_channels(tmp_path, mode):
    Image.fromarray(encode_number(1234)).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), encode_number(1234))


def test_float_tiff_is_scaled_from_unit_range(tmp_path):
    write_image(tmp_path / "a.tif", np.full((4, 4), 0.4, np.float32))
    assert read_image(tmp_path / "a.tif")[0, 0].tolist() == [102] * 3


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".bmp", ".avif", ".heic"])
def test_truncated_image_is_rejected(tmp_path, suffix):
    path = save_image(tmp_path / f"a{suffix}", load_portrait())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"is damaged|is not an image"):
        read_image(path)


def test_oversized_image_is_rejected_before_decoding(tmp_path):
    (tmp_path / "a.pgm").write_text("P5 30000 30000 255 ")
    with pytest.raises(InputError, match="30000x30000 pixels"):
        read_image(tmp_path / "a.pgm")


def test_pillow_pixel_limit_does_not_apply(tmp_path, monkeypatch):
    path = save_image(tmp_path / "a.jpg", encode_number(7))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert decode_number(read_image(path)) == 7
    assert Image.MAX_IMAGE_PIXELS == 10


def test_heic_without_its_extra_names_the_package(tmp_path, monkeypatch):
    path = save_image(tmp_path / "a.heic", encode_number(7))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="pip install pillow-heif"):
        read_image(path)


def test_importing_changes_neither_environment_nor_library_settings():
    code = """
import os, cv2, PIL.Image
get_state = lambda: (dict(os.environ), PIL.Image.MAX_IMAGE_PIXELS, cv2.utils.logging.getLogLevel())
before = get_state()
import realtime.pipeline, realtime.outputs.video
assert get_state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
