"""Python's cycle collector takes a seventh of the time of imports, compiling and typesetting.

A check itself keeps the usual pace, since a few objects in a cycle can hold large arrays.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    usual = gc.get_threshold()
    if not 0 < usual[0] < OBJECTS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
