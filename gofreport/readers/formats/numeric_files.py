"""Matrix Market, .npy and .npz files."""

import io
import re
import warnings

import numpy as np
import scipy

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NODES, check_limit
from gofreport.readers.matrix import Matrix, layers
from gofreport.readers.questions import Relation
from gofreport.readers.unpack import damaged, split_lines


def read_numpy(data: bytes, relation: Relation) -> Matrix:
    with damaged("NumPy file of numbers"), warnings.catch_warnings(action="ignore"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _array(loaded, relation)
        if "format" in loaded:
            check_limit(int(max(loaded["shape"])), MAX_NODES, "nodes")
            values = scipy.sparse.load_npz(io.BytesIO(data))
            if hasattr(values, "check_format"):
                values.check_format(full_check=True)
            return Matrix("SciPy sparse matrix", values)
        names = loaded.files
        return relation.take(names, "arrays", lambda index: _array(loaded[names[index]], relation))


def _array(values: np.ndarray, relation: Relation) -> Matrix:
    stack = layers(values) if values.ndim == 3 and values.size else [values]
    return relation.take([""] * len(stack), "matrices", lambda i: Matrix("NumPy array", stack[i]))


def read_matrix_market(text: str) -> Matrix:
    """Not scipy's reader, which refuses the one-% banner of many published files."""
    banner, *lines = split_lines(text.lstrip())
    declared = re.match(
        r"%+matrixmarket\s+matrix\s+(coordinate|array)\s+"
        r"(pattern|integer|unsigned-integer|real|double)\s+(general|symmetric)",
        banner.lower(),
    )
    if not declared:
        raise InputError("Only real, general or symmetric Matrix Market matrices are networks.")
    comments = [line.strip("% \t") for line in lines[:1000] if line.lstrip().startswith("%")]
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("%")]
    # Some published files give their size in a comment.
    if sizes := [c for c in comments if re.fullmatch(rf"\d+ +\d+ +{len(lines)}", c)]:
        lines.insert(0, sizes[-1])
    symmetric = declared[3] == "symmetric"
    with damaged("Matrix Market file"):
        height, width, *stated = map(int, lines[0].split())
        check_limit(max(height, width), MAX_NODES, "nodes")
        listed = declared[1] == "coordinate"
        dense = height * (height + 1) // 2 if symmetric else height * width
        count = stated[0] if listed else dense
        if count != len(lines) - 1:
            raise InputError(
                f"It declares {count:,} entries but holds {len(lines) - 1:,}. Copy it again."
            )
        entries = np.loadtxt(lines[1:], ndmin=2) if count else np.empty((0, 3))
        if listed:
            if (entries[:, :2] % 1).any() or (entries[:, :2] > MAX_NODES).any():
                raise ValueError("an entry's row or column is not a node's number")
            rows, columns = entries[:, :2].T.astype(np.int64) - 1
            values = entries[:, 2] if entries.shape[1] > 2 else np.ones(count)
        else:
            places = np.triu_indices(height) if symmetric else np.divmod(np.arange(count), height)
            (columns, rows), values = places, entries[:, 0]
        matrix = scipy.sparse.coo_array((values, (rows, columns)), (height, width))
        if symmetric:
            matrix = matrix + scipy.sparse.triu(matrix, 1).T + scipy.sparse.tril(matrix, -1).T
    return Matrix("Matrix Market", matrix, first_number=1)
