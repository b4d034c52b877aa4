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
_Sturm = tuple[Any, Any, Any, Any]  # trial points, the last two minors, and the ranks left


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
    width = (size + 31) & -32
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
    while step >= RESOLUTION:
        reach = step - RESOLUTION / 2  # trial points fall midway between the grid's
        for j in range(0, width, 32):
            # Four vectors at a time, since each row must wait for the last.
            a, b = _begun(values, ranks, j, reach, unit), _begun(values, ranks, j + 8, reach, unit)
            c, d = (
                _begun(values, ranks, j + 16, reach, unit),
                _begun(values, ranks, j + 24, reach, unit),
            )
            for start in range(0, size, _ROWS_A_RESCALING):
                for row in range(np.uint64(start), np.uint64(min(start + _ROWS_A_RESCALING, size))):
                    entry, square = splat(entries[row]), splat(couplings[row])
                    a, b = _next_minor(a, entry, square), _next_minor(b, entry, square)
                    c, d = _next_minor(c, entry, square), _next_minor(d, entry, square)
                a, b, c, d = _rescaled(a), _rescaled(b), _rescaled(c), _rescaled(d)
            for at, sequence in (j, a), (j + 8, b), (j + 16, c), (j + 24, d):
                store(values, at, load(values, at) + splat(step) * less(splat(0.0), sequence[3]))
        step /= 2
    return values[:size]


@inlined
def _begun(values: Floats, ranks: Floats, at: int, reach: float, unit: float) -> _Sturm:
    return (load(values, at) + splat(reach)) * splat(unit), splat(1.0), splat(0.0), load(ranks, at)


@inlined
def _next_minor(sequence: _Sturm, entry: Any, square: Any) -> _Sturm:
    """Each change of sign is an eigenvalue below the trial point, and takes one off the rank."""
    point, minor, before, rank = sequence
    following = (entry - point) * minor - square * before
    return point, following, minor, rank - signs_differ(following, minor)


@inlined
def _rescaled(sequence: _Sturm) -> _Sturm:
    point, minor, before, rank = sequence
    zero = splat(0.0)
    scale = splat(1.0) / maximum(maximum(minor, zero - minor), maximum(before, zero - before))
    return point, minor * scale, before * scale, rank
