import math

import numpy as np
import pytest

from gofreport.core.kernels import kernel


def built(length, width):
    return (
        np.zeros((length, width, 3), np.uint8),
        np.ones(width, np.float32),
        np.full((width, length), -1),
        np.full(length, 7, np.int32),
        np.zeros(length),
        np.empty((width, length), np.int16).shape,
    )


def extremes(first, second):
    return min(first, second), max(first, second), min(first, second, 2), max(0.5, second, first)


@pytest.mark.parametrize(("length", "width"), [(0, 2), (1, 1), (37, 5)])
def test_a_kernel_builds_the_arrays_that_numpy_does(length, width):
    for ours, theirs in zip(kernel(built)(length, width), built(length, width), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert np.asarray(ours).flags.c_contiguous


def test_an_array_that_cannot_be_had_is_a_memory_error():
    with pytest.raises(MemoryError):
        kernel(built)(2**50, 1)


def test_a_kernel_takes_the_extremes_that_python_does():
    compiled, reals = kernel(extremes), [-math.inf, -1.0, 3.5, math.nan]
    cases = [(np.uint32(2**32 - 1), -1), (np.int32(-5), 9), *((x, y) for x in reals for y in reals)]
    for case in cases:
        np.testing.assert_array_equal(compiled(*case), extremes(*case))
