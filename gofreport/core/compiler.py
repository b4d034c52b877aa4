"""Hands kernels to numba. Importing this is what loads numba."""

import logging
from functools import cache, partial
from tempfile import TemporaryFile
from typing import IO, Any
from zlib import crc32

import numba
from numba.core import event, types

from gofreport.core.garbage import seldom_collected
from gofreport.core.kernel_cache import KernelCache
from gofreport.core.kernels import Kernel
from gofreport.core.stand_ins import with_stand_ins

# Each wrapper that numba puts round a function takes as long to compile as a short kernel.
_jit: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_turns: IO[bytes] | None = None  # a byte of it is locked for each kernel that is being compiled


@cache
def for_python(kernel: Kernel) -> Any:
    compiled = _jit(with_stand_ins(kernel.function), **kernel.options)
    try:
        compiled._cache = KernelCache(kernel.function)
    except RuntimeError:
        _CompileNotice.remedy = "No cache folder is writable: set NUMBA_CACHE_DIR to keep them."
        _CompileNotice.shared = True
    compiled.compile = partial(_in_turn, compiled.compile, crc32(kernel.function.__code__.co_code))
    return compiled


@cache
def for_kernels(kernel: Kernel) -> Any:
    """Its code is cached inside its callers'. A constant argument makes no further signature."""
    # Unless it is stated, numba takes `fastmath` from whichever caller is compiled first.
    compiled = _jit(
        with_stand_ins(kernel.function),
        no_cpython_wrapper=True,
        **{"fastmath": False} | kernel.options,
    )
    template = compiled.get_call_template
    compiled.get_call_template = lambda given, named: template(
        tuple(map(types.unliteral, given)), named
    )
    return compiled


def share_first_run() -> bool:
    """True once, if the cache was found empty. Forks then never compile one kernel twice."""
    global _turns
    if _CompileNotice.shared or not _CompileNotice.said:
        return False
    _CompileNotice.shared, _turns = True, TemporaryFile()  # noqa: SIM115
    return True


@seldom_collected()
def _in_turn(load_or_compile: Any, place: int, signature: Any) -> Any:
    _lock(place, True)
    try:
        return load_or_compile(signature)
    finally:
        _lock(place, False)


def _lock(place: int, held: bool) -> None:
    if _turns:
        import fcntl

        fcntl.lockf(_turns, fcntl.LOCK_EX if held else fcntl.LOCK_UN, 1, place)


class _CompileNotice(event.Listener):
    remedy = "They are cached, so later runs start at once."
    said = shared = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("gofreport.")
        if ours and not self.said:
            _CompileNotice.said = True
            logging.getLogger("gofreport").warning(
                "Compiling kernels for this machine, which may take half a minute. %s", self.remedy
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
