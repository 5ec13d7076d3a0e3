"""Reading and writing image files."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps

from realtime.errors import InputError
from realtime.io.files import STANDARD_INPUT, format_input_name, open_output, translate_os_error
from realtime.io.image_suffixes import HEIF_SUFFIXES
from realtime.kernels.sampling import MAX_SIDE_PIXELS

MAX_PIPED_BYTES = 2**30
"""An uncompressed image of `MAX_SIDE_PIXELS` on each side is smaller."""
SENSOR_BIT_DEPTHS = (8, 10, 12, 14, 16)
"""The depths of the data that cameras store, unscaled, in 16-bit files."""

_pixel_limit_lock = threading.Lock()
_PILLOW_DECODED_FORMATS = ("AVIF", "HEIF")
"""OpenCV ignores the orientation of the first, and can't decode the second."""


def read_image(path: Path) -> np.ndarray:
    """Return the image as upright 8-bit BGR. `path` may be a pipe, or `-` for standard input."""
    name = format_input_name(path)
    with translate_os_error("read", name), _open_seekable(path) as file:
        if not file.read(1):
            raise InputError(f"{name} is empty")
        with _translate_decoder_error(name):
            header = _parse_header(file, path)
            if max(header.size) > MAX_SIDE_PIXELS:
                raise InputError(
                    f"{name} is {header.width}x{header.height} pixels, "
                    f"and the limit is {MAX_SIDE_PIXELS} on each side"
                )
            if header.format in _PILLOW_DECODED_FORMATS:
                return _decode_with_pillow(header)
            header.verify()
            return _decode_with_opencv(file, name)


def write_image(path: Path, image: np.ndarray, overwrite: bool = False) -> None:
    """Encode `image` in the format that the suffix of `path` names."""
    is_encoded, data = cv2.imencode(path.suffix, image)
    if not is_encoded:
        height, width = image.shape[:2]
        raise InputError(f"can't write {path}: its format can't hold {width}x{height} pixels")
    with translate_os_error("write", path), open_output(path, overwrite) as file:
        file.write(data.data)


@contextmanager
def translate_memory_error(name: str) -> Iterator[None]:
    """Convert a failed allocation of NumPy or OpenCV for the image `name` to InputError."""
    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
            raise
        raise InputError(f"not enough memory for {name}") from None


def _open_seekable(path: Path) -> BinaryIO:
    if path == STANDARD_INPUT:
        data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
    elif path.is_fifo():
        with path.open("rb") as pipe:
            data = pipe.read(MAX_PIPED_BYTES + 1)
    else:
        return path.open("rb")
    if len(data) > MAX_PIPED_BYTES:
        raise InputError(f"{format_input_name(path)} exceeds the limit of {MAX_PIPED_BYTES} bytes")
    return io.BytesIO(data)


@contextmanager
def _translate_decoder_error(name: str) -> Iterator[None]:
    try:
        with translate_memory_error(name):
            yield
    except InputError:
        raise
    except cv2.error as error:
        raise InputError(f"{name} is damaged: {error.err}") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is damaged: {' '.join(str(error).split())}") from None


def _parse_header(file: BinaryIO, path: Path) -> ImageFile.ImageFile:
    # Pillow's pixel limit is below a phone's 200 megapixels, and can't be set for one call.
    with _pixel_limit_lock:
        pixel_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(file)
        except Image.UnidentifiedImageError:
            return _parse_heif_header(file, path)
        finally:
            Image.MAX_IMAGE_PIXELS = pixel_limit


def _parse_heif_header(file: BinaryIO, path: Path) -> ImageFile.ImageFile:
    try:
        from pillow_heif import HeifImageFile

        file.seek(0)
        return HeifImageFile(file)
    except ImportError:
        if path.suffix.lower() in HEIF_SUFFIXES:
            raise InputError(f"{path} needs the `heic` extra: pip install pillow-heif") from None
    except SyntaxError:
        pass
    raise InputError(f"{format_input_name(path)} is not an image in a known format, such as JPEG")


def _decode_with_pillow(image: ImageFile.ImageFile) -> np.ndarray:
    ImageOps.exif_transpose(image, in_place=True)
    pixels = np.asarray(image if image.mode.startswith("I;16") else image.convert("RGB"))
    conversion = cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR
    return cv2.cvtColor(_scale_to_uint8(pixels), conversion)


def _decode_with_opencv(file: BinaryIO, name: str) -> np.ndarray:
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise InputError(f"{name} is damaged, or in a variant of its format that OpenCV can't read")
    image = _scale_to_uint8(image)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _scale_to_uint8(image: np.ndarray) -> np.ndarray:
    """Scale from the smallest usual range that holds every value, not from the dtype's range."""
    if image.dtype == np.uint8:
        return image
    full_scales = [2**depth - 1 for depth in SENSOR_BIT_DEPTHS]
    if image.dtype.kind == "f":
        image, full_scales = np.nan_to_num(image, posinf=0, neginf=0), [1, *full_scales]
    maximum = float(image.max())
    full_scale = next((scale for scale in full_scales if maximum <= scale), maximum)
    return cv2.convertScaleAbs(image, alpha=255 / full_scale)
