"""Array types, ties within noise, and a lazy attribute for immutable objects that hold arrays."""

from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Pairs: TypeAlias = tuple[Ints, Ints]

T = TypeVar("T")


def levels_of(values: Floats, tolerance: float = 1e-12) -> Ints:
    """Each value's rank from 0, shared by neighbours that differ by no more than this share."""
    distinct, place = np.unique(values, return_inverse=True)
    return np.append(0, np.cumsum(np.diff(distinct) > tolerance * abs(distinct[1:])))[place]


def mid_ranks(values: Floats | Ints) -> Floats:
    """From 1, with ties sharing their mean rank. scipy.stats takes half a second to import."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[place]


class cached(Generic[T]):
    """`functools.cached_property` without the lock that makes threads queue on Python 3.11."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value
