"""The decorator for compiled kernels, and the random numbers that they draw."""

import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RandomState = NDArray[np.uint64]
WITHOUT_JIT = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
MOST_INTERPRETED = 100_000  # array entries in a call that takes less time than loading numba

# Read on import, since a file may change under a process that still runs the old code.
SOURCES: dict[str, bytes] = {}


class Kernel:
    """Compiled on first use, cached on disk, and run without the GIL."""

    def __init__(self, function: Any, exact: bool, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.function, self.exact, self.options = function, exact, options
        self._compiled: Any = None
        if function.__module__ not in SOURCES:
            with suppress(OSError):  # without a file, it is not cached
                source = Path(function.__code__.co_filename).read_bytes()
                SOURCES[function.__module__] = sha256(source).digest()

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is not None:
            return self._compiled(*arguments)
        if WITHOUT_JIT or (
            self.exact
            and "numba" not in sys.modules
            and sum(map(np.size, arguments)) <= MOST_INTERPRETED
        ):
            # Compiled code wraps round and divides by zero in silence.
            with np.errstate(all="ignore"):
                return self.function(*arguments)
        from gofreport.core.compiler import for_python

        self._compiled = for_python(self)
        return self._compiled(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        from gofreport.core.compiler import for_kernels

        return for_kernels(self)._numba_type_

    def __reduce__(self) -> str:
        return str(self.function.__qualname__)


def kernel(function: Callable[..., Any] | None = None, exact: bool = False, **options: Any) -> Any:
    """Options go to numba.

    An `exact` kernel rounds nothing and takes linear time, so Python may run a short call of it.
    """
    if function is None:
        return partial(kernel, exact=exact, **options)
    return Kernel(function, exact, options)


def inlined(function: Callable[..., Any]) -> Any:
    """For a step in an inner loop that allocates nothing, and so need count no references."""
    return kernel(function, _nrt=False, forceinline=True)


def random_state(rng: np.random.Generator) -> RandomState:
    """Seed a kernel's stream. Handing numba the generator itself costs more than a small draw."""
    return rng.bit_generator.random_raw(1)


@inlined
def random_bits(state: RandomState) -> np.uint64:
    """The next 64 bits of SplitMix64 (Steele, Lea and Flood 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(state: RandomState) -> float:
    """Uniform on [0, 1)."""
    return np.int64(random_bits(state) >> np.uint64(11)) * 2.0**-53


@inlined
def below(state: RandomState, bound: int) -> int:
    """A uniform integer from 0 to `bound` − 1."""
    return int(uniform(state) * bound)


@inlined
def failures(state: RandomState, log_failure: float) -> int:
    """Trials before the next success, capped so that it fits an integer."""
    return int(min(math.log(1 - uniform(state)) / log_failure, 2.0**50))
