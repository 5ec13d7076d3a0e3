"""Every use of Numba's private attributes. pyproject.toml bounds Numba's version for this file."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from numba import njit, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys


class _CacheFile(IndexDataCacheFile):
    def _load_index(self) -> dict:
        """Numba unpickles an index before it checks the stamp, and a class may have been moved."""
        try:
            return super()._load_index()
        except (AttributeError, ImportError, TypeError):
            return {}


class _KeyedCache(FunctionCache):
    def __init__(self, function: Callable, cache_key: Hashable) -> None:
        super().__init__(function)
        # Numba's own stamp covers only the function's file, and misses changes to its callees.
        self._cache_file = _CacheFile(self._cache_path, self._impl.filename_base, cache_key)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load without refreshing `context`, which imports Numba's whole compiler and SciPy."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk, the compiled code is still usable in memory
            super().save_overload(signature, data)


class _InlineLibrary(JITCodeLibrary):
    """LLVM IR for callers to link. Numba would optimize and assemble it at each level of calls."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def finalize(self) -> None:
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _InlineCompiler(Compiler):
    def compile_extra(self, function: Callable) -> Any:
        self.state.library = _InlineLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def create_inline_dispatcher(function: Callable, counts_references: bool, **options: Any) -> Any:
    """Return `njit(function)` for compiled callers only."""
    options |= {"_nrt": counts_references, "no_cpython_wrapper": True}
    dispatcher: Any = njit(pipeline_class=_InlineCompiler, **options)(function)
    get_call_template = dispatcher.get_call_template
    # Numba would compile one copy for each value of a constant argument.
    dispatcher.get_call_template = lambda argument_types, keyword_types: get_call_template(
        tuple(map(types.unliteral, argument_types)), keyword_types
    )
    return dispatcher


def create_dispatcher(
    function: Callable, cache_key: Hashable, counts_references: bool, **options: Any
) -> Any:
    """Return `njit(function)` with a disk cache that is valid while `cache_key` is unchanged.

    Compiled callers link an inline version, so only a call from Python compiles an entry point.
    """
    inline = create_inline_dispatcher(function, counts_references, **options)
    options["_nrt"] = counts_references
    dispatcher: Any = njit(**options)(function)
    dispatcher.get_call_template = inline.get_call_template
    dispatcher.get_overload = inline.get_overload
    with suppress(RuntimeError):  # no cache directory is writable: compile in memory
        dispatcher._cache = _KeyedCache(function, cache_key)
    return dispatcher
