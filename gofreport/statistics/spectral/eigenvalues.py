"""Eigenvalues of small symmetric matrices, at a fraction of the time that LAPACK takes on them.

Results lie on a grid of spacing `RESOLUTION`, so whole eigenvalues are exact and equal ones tie.
"""

import math
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.kernels import inlined, kernel
from gofreport.core.simd import (
    aligned_zeros,
    less,
    load,
    maximum,
    signs_differ,
    splat,
    store,
    total,
)

RESOLUTION = 2.0**-34
_NEGLIGIBLE = 1e-60
_ROWS_A_RESCALING = 16  # too few for a minor to underflow
_Sturm = tuple[Any, Any, Any]


@kernel
def tridiagonalise(matrix: Floats, size: int, height: int) -> tuple[Floats, Floats]:
    """Householder's reduction: the diagonal, and the squares of the entries before it.

    Entry (i, j) is `matrix[(j & -8) * height + 8 * i + (j & 7)]`, where `height` is `size`
    rounded up to a multiple of 8: panels of eight columns. The matrix is overwritten. One sweep
    applies the last reflection, A − vwᵀ − wvᵀ, and multiplies by the next one's vector u.
    """
    diagonal, squares = np.zeros(size), np.zeros(size)
    work = aligned_zeros(4 * height, np.float64)
    u, v = work[:height], work[height : 2 * height]
    w, product = work[2 * height : 3 * height], work[3 * height :]
    for last in range(size - 1, -1, -1):
        for j in range(0, last + 1, 8):
            row = load(matrix, j * height + 8 * last)
            store(u, j, row - splat(v[last]) * load(w, j) - splat(w[last]) * load(v, j))
        diagonal[last] = u[last]
        if not last:
            break
        for j in range(last, (last | 7) + 1):
            u[j] = 0
        sums = splat(0.0)
        for j in range(0, last, 8):
            sums = sums + load(u, j) * load(u, j)
        square = squares[last] = total(sums)
        norm = math.copysign(math.sqrt(square), u[last - 1])
        u[last - 1] += norm
        scale = splat(1 / math.sqrt(norm * u[last - 1]) if square > _NEGLIGIBLE else 0.0)
        for j in range(0, last, 8):
            store(u, j, load(u, j) * scale)
        sums = splat(0.0)
        for j in range(0, last, 8):
            v_part, w_part, even, odd = load(v, j), load(w, j), splat(0.0), splat(0.0)
            for pair in range((last + 1) // 2):
                i, k, at = 2 * pair, 2 * pair + 1, j * height + 16 * pair
                upper = load(matrix, at) - splat(v[i]) * w_part - splat(w[i]) * v_part
                lower = load(matrix, at + 8) - splat(v[k]) * w_part - splat(w[k]) * v_part
                even, odd = even + upper * splat(u[i]), odd + lower * splat(u[k])
                store(matrix, at, upper)
                store(matrix, at + 8, lower)
            store(product, j, even + odd)
            sums = sums + (even + odd) * load(u, j)
        half = splat(total(sums) / 2)
        for j in range(0, last, 8):
            store(w, j, load(product, j) - half * load(u, j))
            store(v, j, load(u, j))
    return diagonal, squares


@kernel
def bisect(diagonal: Floats, squares: Floats) -> Floats:
    """A tridiagonal matrix's eigenvalues in rising order, all sought at once by Sturm counts."""
    size = len(diagonal)
    width = (size + 15) & -16
    least, most = diagonal[0], diagonal[0]
    for row in range(size):
        radius = math.sqrt(squares[row]) + (math.sqrt(squares[row + 1]) if row + 1 < size else 0)
        least, most = min(least, diagonal[row] - radius), max(most, diagonal[row] + radius)
    least, step = np.floor(least), 1.0
    while 2 * step <= most - least + RESOLUTION < np.inf:
        step *= 2
    work = aligned_zeros(4 * width, np.float64)
    values, ranks, entries, couplings = (
        work[:width],
        work[width:],
        work[2 * width :],
        work[3 * width :],
    )
    unit = 1 / step  # exact, and in it no minor overflows
    for rank in range(width):
        values[rank], ranks[rank] = least, rank + 0.5
    for row in range(size):
        entries[row], couplings[row] = (
            diagonal[row] * unit,
            max(squares[row] * unit * unit, _NEGLIGIBLE),
        )
    zero = splat(0.0)
    while step >= RESOLUTION:
        reach = splat(step - RESOLUTION / 2)  # trial points fall midway between the grid's
        for j in range(0, width, 16):
            # Two vectors at a time, since each row must wait for the last.
            one = (load(values, j) + reach) * splat(unit)
            two = (load(values, j + 8) + reach) * splat(unit)
            first, second = (
                (splat(1.0), zero, load(ranks, j)),
                (splat(1.0), zero, load(ranks, j + 8)),
            )
            for start in range(0, size, _ROWS_A_RESCALING):
                for row in range(np.uint64(start), np.uint64(min(start + _ROWS_A_RESCALING, size))):
                    entry, square = splat(entries[row]), splat(couplings[row])
                    first = _next_minor(first, entry - one, square)
                    second = _next_minor(second, entry - two, square)
                first, second = _rescaled(first), _rescaled(second)
            store(values, j, load(values, j) + splat(step) * less(zero, first[2]))
            store(values, j + 8, load(values, j + 8) + splat(step) * less(zero, second[2]))
        step /= 2
    return values[:size]


@inlined
def _next_minor(sequence: _Sturm, entry: Any, square: Any) -> _Sturm:
    """Each change of sign is an eigenvalue below the trial point, and takes one off the rank."""
    minor, before, rank = sequence
    following = entry * minor - square * before
    return following, minor, rank - signs_differ(following, minor)


@inlined
def _rescaled(sequence: _Sturm) -> _Sturm:
    minor, before, rank = sequence
    scale = splat(1.0) / maximum(
        maximum(minor, splat(0.0) - minor), maximum(before, splat(0.0) - before)
    )
    return minor * scale, before * scale, rank
