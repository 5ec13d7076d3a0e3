"""The kernel decorators. Every kernel releases the GIL."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import types
from numba.core import event

from realtime.kernels.numba_internals import create_dispatcher, create_inline_dispatcher

IMAGE_TYPE = types.Array(types.uint8, 3, "C", readonly=True)
SHAPE_TYPE = types.Array(types.float32, 2, "C")
VECTOR_TYPE = types.Array(types.float32, 1, "C")

KERNEL_PACKAGES = ("kernels", "geometry", "aam", "estimators")
"""The packages whose kernels and constants other packages compile in, lowest layer first."""

_ROOT_DIRECTORY = Path(__file__).parents[1]
# A subset of fastmath: the clamps that keep reads inside an image must handle NaN and infinity.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "nogil": True,
}


@cache
def _compute_checksums(package: str) -> tuple[int, ...]:
    paths = sorted((_ROOT_DIRECTORY / package).rglob("*.py"))
    return tuple(zlib.crc32(path.read_bytes()) for path in paths)


def _compute_cache_key(function: Callable) -> tuple:
    """Return checksums of the function's file, its package, and the kernel packages below that."""
    path = Path(function.__code__.co_filename)
    packages = KERNEL_PACKAGES
    if path.is_relative_to(_ROOT_DIRECTORY):
        package = path.relative_to(_ROOT_DIRECTORY).parts[0]
        lower_packages = packages[: packages.index(package)] if package in packages else packages
        return tuple(map(_compute_checksums, (*lower_packages, package)))
    return (zlib.crc32(path.read_bytes()), *map(_compute_checksums, packages))


def kernel(function: Callable) -> Any:
    """Compile a function that may allocate arrays."""
    return create_dispatcher(function, _compute_cache_key(function), True, **_OPTIONS)


def leaf_kernel(function: Callable) -> Any:
    """Compile a function that allocates nothing. Without reference counts it is faster."""
    return create_dispatcher(function, _compute_cache_key(function), False, **_OPTIONS)


def internal_kernel(function: Callable) -> Any:
    """Compile a `leaf_kernel` that only compiled code may call."""
    return create_inline_dispatcher(function, False, **_OPTIONS)


def compile_unchecked(function: Any, *argument_types: types.Type) -> Callable:
    """Return an entry point that skips Numba's type dispatch, for calls made on every frame.

    The caller must pass exactly `argument_types`.
    """
    return function.compile(argument_types)


class _FirstCompileListener(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._pending_callbacks = [callback]

    def on_start(self, _: event.Event) -> None:
        if self._pending_callbacks:
            self._pending_callbacks.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def register_compile_callback(callback: Callable[[], None]) -> None:
    """Call `callback` once, if Numba has to compile instead of loading its cache."""
    event.register("numba:run_pass", _FirstCompileListener(callback))
