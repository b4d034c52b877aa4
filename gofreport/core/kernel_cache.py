"""numba's disk cache, made to notice damage, and a change to anything that a kernel compiles in.

numba itself watches a kernel's own file only, and pip leaves the cache behind when it upgrades.
"""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import config
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from gofreport.core.kernels import SOURCES, Kernel

_SHARED = "kernels", "compiler", "stand_ins", "kernel_cache"  # these shape every kernel
_STAMP = sha256(b"".join(Path(__file__).with_stem(x).read_bytes() for x in _SHARED)).digest()


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba calls this before it compiles or saves, when the kernel's globals all exist."""
        parts = [_STAMP, config.BOUNDSCHECK, *_ingredients(self._py_func, set())]  # type: ignore[attr-defined]
        self._cache_file._source_stamp = sha256(repr(parts).encode()).digest()
        # numba would load its whole compiler here. Cached code needs only the memory manager.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Files(IndexDataCacheFile):
    """Whatever is damaged counts as absent, and so is compiled and saved again."""

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        packed = self._dump(data)
        super()._save_data(name, (sha256(self._source_stamp + packed).digest(), packed))

    def _load_data(self, name: str) -> Any:
        with suppress(Exception):
            seal, packed = super()._load_data(name)
            if seal == sha256(self._source_stamp + packed).digest():
                return pickle.loads(packed)
        return None


def _ingredients(function: Any, seen: set[Any]) -> Iterator[Any]:
    """The files of the kernels and intrinsics that a kernel reaches, and their constants."""
    seen.add(function)
    yield SOURCES.get(function.__module__)
    names = list(_names(function.__code__))
    values = [function.__globals__.get(name) for name in names]
    values += [*(function.__defaults__ or ()), *function.__annotations__.values()]
    for value in values:  # which grows
        if isinstance(value, Kernel):
            yield from () if value.function in seen else _ingredients(value.function, seen)
        elif isinstance(value, ModuleType):
            if value.__name__.startswith("gofreport") and (function, value) not in seen:
                seen.add((function, value))
                values += [vars(value).get(name) for name in names]
        elif isinstance(value, tuple):
            values += value
        elif isinstance(value, int | float | str | np.generic | np.ndarray):
            yield np.asarray(value).dtype.str, np.shape(value), np.asarray(value).tolist()
        else:
            yield SOURCES.get(getattr(value, "__module__", "")), getattr(value, "_fields", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()
