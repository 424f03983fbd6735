"""Incomplete factorizations, for use as preconditioners."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.algebra.matrix_checks import check_square
from mgpu_kernel.library.sparse import crout
from mgpu_kernel.library.sparse.arrays import triangle
from mgpu_kernel.library.sparse.sparse_operands import builtin, floats
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice, parse_pairs
from mgpu_kernel.runtime.sparse import Sparse, compressed, storage
from mgpu_kernel.runtime.sparse.storage import Csc
from mgpu_kernel.runtime.values import Value, to_float


def parse_fields(options: Value, defaults: Mapping[str, Value]) -> dict[str, Value]:
    if options is not None and not isinstance(options, dict):
        raise MatlabError("MATLAB:optionsNotStruct", "Options must be a structure.")
    return parse_pairs(list(itertools.chain(*(options or {}).items())), defaults)


def _operand(name: str, value: Value) -> Csc:
    if not isinstance(value, Sparse):
        raise MatlabError(f"MATLAB:{name}:SparseInput", "Input must be a sparse matrix.")
    check_square(value.shape)
    return floats(value)


def _with_diagonal(lower: Csc, diagonal: np.ndarray, divisors: np.ndarray | None = None) -> Csc:
    """A strictly lower triangle, with its columns divided, under a diagonal."""
    firsts, n = lower.indptr[:-1], diagonal.size
    data = lower.data if divisors is None else lower.data / divisors.repeat(np.diff(lower.indptr))
    index = compressed.index_type(data.size + n)
    rows = np.insert(lower.indices.astype(index, copy=False), firsts, np.arange(n))
    starts = lower.indptr.astype(index) + np.arange(n + 1, dtype=index)
    return storage.canonical(compressed.assemble(np.insert(data, firsts, diagonal), rows, starts, (n, n)))


def _column_sums(a: Csc, terms: np.ndarray) -> np.ndarray:
    return compressed.row_times(np.ones(a.shape[0]), storage.with_data(a, terms))[0]


@builtin("ichol")
def ichol(value: Value, options: Value = None) -> Sparse:
    """L = ichol(A, OPTS) is an incomplete Cholesky factor of a sparse matrix: L*L' is near A.

    OPTS may have type ('nofill' or 'ict'), droptol, michol ('on' keeps row sums), diagcomp and shape.

    Example:
        assert(isequal(full(ichol(sparse([4 2; 2 10]))), [2 0; 1 3]))
    """
    a = _operand("ichol", value)
    chosen = parse_fields(
        options, {"type": "nofill", "droptol": 0.0, "michol": "off", "diagcomp": 0.0, "shape": "lower"}
    )
    upper = parse_choice(chosen["shape"], ["lower", "upper"]) == "upper"
    a = compressed.transposed(a).conj() if upper else a
    below, diagonal = triangle(a, -math.inf, -1), a.diagonal() * (1 + to_float(chosen["diagcomp"]))
    limits, modified = None, parse_choice(chosen["michol"], ["on", "off"]) == "on"
    if parse_choice(chosen["type"], ["nofill", "ict"]) == "ict":
        limits = to_float(chosen["droptol"]) * (_column_sums(below, abs(below.data)) + abs(diagonal))
    found = crout.eliminate([below], diagonal, crout.Dropping(limits, modified, modified))
    if found is None:
        raise MatlabError("MATLAB:ichol:Breakdown", "Encountered nonpositive pivot.")
    roots = np.sqrt(found[0].real)
    factor = _with_diagonal(found[1][0], roots, roots)
    return Sparse.of(compressed.transposed(factor).conj() if upper else factor)


def _zero_pivot() -> MatlabError:
    return MatlabError("MATLAB:ilu:ZeroPivot", "Encountered a zero pivot.")


def _lower_upper(a: Csc, tolerance: float | None, kept_sums: str, mends: bool) -> tuple[Csc, Csc]:
    """With no pivoting. Without a tolerance for dropping, there is no fill."""
    limits = None if tolerance is None else tolerance * np.sqrt(_column_sums(a, abs(a.data) ** 2))
    rule = crout.Dropping(limits, kept_sums == "row", kept_sums == "col", (tolerance or 0.0) * mends)
    sides = [triangle(each, -math.inf, -1) for each in (a, compressed.transposed(a))]
    if (found := crout.eliminate(sides, a.diagonal(), rule)) is None:
        raise _zero_pivot()
    pivots, (columns, rows) = found
    lower = _with_diagonal(columns, np.ones(pivots.size), pivots)
    return lower, compressed.transposed(_with_diagonal(rows, pivots))


def _pivoted(a: Csc, tolerance: float, threshold: float) -> tuple[Csc, Csc, Csc]:
    try:
        factors = scipy.sparse.linalg.spilu(
            a, tolerance, 10, "basic", "NATURAL", threshold, options={"SymmetricMode": True, "Equil": False}
        )
    except RuntimeError:
        raise _zero_pivot() from None
    n = a.shape[0]
    return factors.L, factors.U, storage.from_entries(factors.perm_r, np.arange(n), np.ones(n), a.shape)


@builtin("ilu")
def ilu(value: Value, options: Value = None, *, nargout: int) -> Value:
    """[L, U, P] = ilu(A, OPTS) is an incomplete LU factorization of a sparse matrix: L*U is near P*A.

    OPTS may have type ('nofill', 'crout' or 'ilutp'), droptol, milu ('row' or 'col'), udiag and thresh.

    Example:
        [L, U] = ilu(sparse([4 2; 2 10]));
        assert(isequal(full(L), [1 0; 0.5 1]) && isequal(full(U), [4 2; 0 9]))
    """
    a = _operand("ilu", value)
    chosen = parse_fields(
        options, {"type": "nofill", "droptol": 0.0, "milu": "off", "udiag": 0.0, "thresh": 1.0}
    )
    kind = parse_choice(chosen["type"], ["nofill", "crout", "ilutp"])
    kept_sums, tolerance = parse_choice(chosen["milu"], ["off", "row", "col"]), to_float(chosen["droptol"])
    p = identity = scipy.sparse.eye_array(a.shape[0], format="csc")
    if kind != "ilutp":
        lower, upper = _lower_upper(
            a, tolerance if kind == "crout" else None, kept_sums, prims.truth(chosen["udiag"])
        )
    elif kept_sums != "off":
        raise unsupported("ilu with both the type 'ilutp' and milu")
    else:
        lower, upper, p = _pivoted(a, tolerance, to_float(chosen["thresh"]))
    if nargout < 2:
        return Sparse.of(lower + upper - identity)
    return Sparse.of(lower if nargout > 2 or p is identity else p.T @ lower), Sparse.of(upper), Sparse.of(p)
