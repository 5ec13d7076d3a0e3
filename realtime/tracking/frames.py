"""Converts the images that callers pass into the kernels' array type."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import cv2
import numpy as np

from realtime.kernels.sampling import as_kernel_image, view_kernel_image
from realtime.tracking.options import ColorOrder

if TYPE_CHECKING:
    from PIL.Image import Image

ImageInput: TypeAlias = "np.ndarray | str | PathLike | Image"


def view_frame(frame: np.ndarray, color_order: ColorOrder) -> np.ndarray:
    """Return `frame` as a gray, BGR or BGRA view. See `view_kernel_image` for its uses."""
    image = view_kernel_image(frame)
    return image[..., 2::-1] if color_order == "rgb" and image.shape[2] > 1 else image


def convert_frame(frame: np.ndarray, color_order: ColorOrder) -> np.ndarray:
    """Return `frame` as a gray, BGR or BGRA kernel image."""
    return as_kernel_image(view_frame(frame, color_order))


def load_image(image: ImageInput, color_order: ColorOrder) -> np.ndarray:
    """Return an array, an image file or a PIL image as a kernel image.

    `color_order` applies to arrays only. A file is rotated by its EXIF orientation; a PIL image is
    taken as it is, so that the landmarks are in its own pixels.
    """
    if isinstance(image, np.ndarray):
        return convert_frame(image, color_order)
    from PIL.Image import Image

    from realtime.io.files import translate_os_error
    from realtime.io.images import read_image

    if isinstance(image, str | PathLike):
        return as_kernel_image(read_image(Path(image)))
    if not isinstance(image, Image):
        return as_kernel_image(image)  # raises InputError
    with translate_os_error("decode", "the PIL image"):
        if image.mode.startswith(("I", "F")):  # Pillow's conversion clips these at 255
            values = np.asarray(image, np.float32)
            scale = 255 / max(float(values.max(initial=0)), 1e-6)
            return as_kernel_image(cv2.convertScaleAbs(values, alpha=scale))
        return convert_frame(np.asarray(image.convert("RGB")), "rgb")
