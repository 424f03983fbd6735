"""Factorizations that solve sparse systems, and the choice among them."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.graph.nodes import Shape
from mgpu_kernel.library.algebra.factors import (
    LU,
    BandedCholesky,
    Factors,
    LeastSquares,
    NormalEquations,
    band_factors,
    pivot_ratio,
)
from mgpu_kernel.library.algebra.matrix_checks import EPS
from mgpu_kernel.library.sparse.patterns import Band, Pattern, pattern_of
from mgpu_kernel.library.sparse.sparse_operands import is_hermitian
from mgpu_kernel.runtime.primitives.eager_or_lazy import check_fits
from mgpu_kernel.runtime.reuse import reused
from mgpu_kernel.runtime.sparse import Sparse, compressed, storage
from mgpu_kernel.runtime.sparse.arithmetic import numeric
from mgpu_kernel.runtime.sparse.storage import Csc

_FULL_IS_FINE = 1 << 22  # elements
_WORTH_GRAM = 1 << 14
_MANY_SOLVES = 200
_SOLVES_THAT_PROMISE_MANY = 32


def super_lu(a: Csc, ordering: str, threshold: float) -> Any:
    """SuperLU's factors, or None if it meets a zero pivot. "NATURAL" moves no column."""
    try:
        return scipy.sparse.linalg.splu(
            a, ordering, threshold, relax=1, panel_size=4, options={"SymmetricMode": ordering != "COLAMD"}
        )
    except RuntimeError:
        return None


def full_copy(a: Csc) -> np.ndarray:
    check_fits(a.shape, a.dtype)
    return a.toarray(order="F")


class Diagonal(Factors):
    kind = "diagonal"

    def __init__(self, a: Csc) -> None:
        self.dtype, self.diagonal = a.dtype, a.diagonal()[:, None]
        self.rcond = float(self.diagonal.all())

    def solve(self, b: np.ndarray) -> np.ndarray:
        return b / self.diagonal


class Substitution(Factors):
    """A triangular matrix with a whole diagonal. An upper one is a lower one, taken from its end."""

    kind = "triangular"

    def __init__(self, a: Csc, is_lower: bool) -> None:
        n, self.dtype = a.shape[0], a.dtype
        data, rows, starts = a.data, a.indices, a.indptr
        if not is_lower:
            data, rows, starts = data[::-1], (n - 1) - rows[::-1], data.size - starts[::-1]
        self.order = slice(None, None, 1 if is_lower else -1)
        self.diagonal = data[starts[:-1], None]
        below = np.ones(data.size, bool)
        below[starts[:-1]] = False
        starts = starts - np.arange(n + 1, dtype=starts.dtype)
        multipliers = data[below] / (-self.diagonal[:, 0]).repeat(starts[1:] - starts[:-1])
        self.multipliers = compressed.assemble(multipliers, rows[below], starts, a.shape)
        self.rcond = pivot_ratio(self.diagonal)

    def solve(self, b: np.ndarray) -> np.ndarray:
        x = b[self.order].copy(order="C")
        compressed.sweep(self.multipliers, x)
        return x[self.order] / self.diagonal[self.order]


class General(Factors):
    """From SuperLU's factors. Without any, the matrix is singular and every solution is NaN."""

    def __init__(self, a: Csc, factors: Any, kind: str = "lu") -> None:
        self.dtype, self.factors, self.kind = a.dtype, factors, kind
        self.rcond = 0.0 if factors is None else pivot_ratio(factors.U.diagonal())

    def solve(self, b: np.ndarray) -> np.ndarray:
        return b * np.nan if self.factors is None else self.factors.solve(b)


class Reordered(Factors):
    """From the factors of `A(order, order)`."""

    def __init__(self, factors: Factors, order: np.ndarray) -> None:
        self.factors, self.order = factors, order
        self.kind, self.dtype, self.rcond = factors.kind, factors.dtype, factors.rcond

    def solve(self, b: np.ndarray) -> np.ndarray:
        x = np.empty(b.shape, self.dtype, "F")
        x[self.order] = self.factors.solve(b[self.order])
        return x


class Augmented(Factors):
    """Least squares for a large tall matrix of full rank, from the square system [s*I A; A' 0]."""

    kind = "qr"

    def __init__(self, a: Csc) -> None:
        self.dtype, self.shape = a.dtype, a.shape
        corner = scipy.sparse.eye_array(a.shape[0]) * (np.abs(a.data).max(initial=0) / 1000)
        self.system = scipy.sparse.block_array([[corner, a], [a.T.conj(), None]], format="csc")
        self.factors = General(self.system, super_lu(self.system, "COLAMD", 0.1))
        self.rcond = self.factors.rcond

    def solve(self, b: np.ndarray) -> np.ndarray:
        height, width = self.shape
        right = np.pad(b, ((0, width), (0, 0)))
        x = self.factors.solve(right)
        x += self.factors.solve(right - self.system @ x)
        return x[height:]


class Basic(Factors):
    """A solution of a large wide system with no more nonzeros than rows, from columns with large entries."""

    kind = "qr"

    def __init__(self, a: Csc) -> None:
        self.dtype, self.width = a.dtype, a.shape[1]
        sizes = np.log(np.abs(a.data))
        costs = storage.with_data(a, np.nan_to_num(sizes.max(initial=0) - sizes) + 1)
        try:
            self.chosen = scipy.sparse.csgraph.min_weight_full_bipartite_matching(costs.tocsr())[1]
        except ValueError:  # no such columns exist
            self.rcond = 0.0
            return
        self.factors = factorize(storage.canonical(a[:, self.chosen]))
        self.rcond = self.factors.rcond

    def solve(self, b: np.ndarray) -> np.ndarray:
        x = np.zeros((self.width, b.shape[1]), b.dtype, "F")
        x[self.chosen] = self.factors.solve_any(b)
        return x


def _normal_equations(a: Csc, solves: int) -> Factors | None:
    """Unless a long row would fill A'*A, or that is badly conditioned."""
    if (np.bincount(a.indices) ** 2).sum() > 64 * a.data.size and a.shape[1] ** 2 > _FULL_IS_FINE:
        return None
    gram = compressed.product(compressed.transposed(a).conj(copy=False), a)
    if not NormalEquations.suits(squares := gram.diagonal().real):
        return None
    lengths = np.sqrt(squares)
    gram = storage.with_data(gram, gram.data / (lengths[gram.indices] * lengths[storage.columns_of(gram)]))
    factors, probe = factorize(gram, solves + 4), np.cos(np.arange(lengths.size)[:, None] ** 2.0)
    for _ in range(2):  # inverse iteration, since the pivots may not show a small eigenvalue
        probe = factors.solve_any(probe / np.linalg.norm(probe))
    factors.rcond = 1 / float(np.linalg.norm(probe) * np.add.reduceat(abs(gram.data), gram.indptr[:-1]).max())
    return NormalEquations(a, lengths, factors) if factors.rcond > NormalEquations.LEAST_RCOND else None


def _in_order(factors: Factors, band: Band) -> Factors:
    return factors if band.order is None else Reordered(factors, band.order)


def _is_dominant(a: Csc, diagonal: np.ndarray) -> bool:
    """Whether pivots are likely to stay on the diagonal, and so to keep a symmetric order's small fill."""
    return bool((2 * abs(diagonal) >= np.maximum.reduceat(abs(a.data), a.indptr[:-1])).all())


def _not_triangular(a: Csc, pattern: Pattern, solves: int) -> Factors:
    """Cholesky's method if it may work, and else LU: on a band, or by SuperLU."""
    natural, diagonal = pattern.natural, a.data[pattern.natural.diagonal]
    has_diagonal = diagonal.size == natural.size and natural.lower + natural.upper > 2
    is_own_adjoint = has_diagonal and is_hermitian(a)
    if is_own_adjoint and np.count_nonzero(diagonal.real > 0) in (0, natural.size):
        if band := pattern.band(True, solves):
            if (root := BandedCholesky(band.lower_half(a.data))).rcond >= EPS[a.dtype]:
                return _in_order(root, band)
    if band := pattern.band(False, solves):
        return _in_order(band_factors(band.whole(a.data), band.lower, band.upper), band)
    if is_own_adjoint:
        kind, found = "ldl", super_lu(a, "MMD_AT_PLUS_A", 0.01)
    elif has_diagonal and pattern.is_symmetric and _is_dominant(a, diagonal):
        kind, found = "lu", super_lu(a, "MMD_AT_PLUS_A", 0.1)
    else:
        kind, found = "lu", super_lu(a, "COLAMD", 1.0)
    return LU(full_copy(a)) if found is None and a.shape[0] ** 2 <= _FULL_IS_FINE else General(a, found, kind)


def factorize(a: Csc, solves: int = _MANY_SOLVES) -> Factors:
    """The factors that suit a floating matrix, which is not empty, and about so many solves."""
    height, width = a.shape
    if height != width:
        if height > width and height * width > _WORTH_GRAM and (normal := _normal_equations(a, solves)):
            return normal
        fits = height * width <= _FULL_IS_FINE
        factors: Factors | None = None if fits else Augmented(a) if height > width else Basic(a)
        return factors if factors and factors.rcond > 1e-15 else LeastSquares(full_copy(a))
    pattern = pattern_of(a.indices, a.indptr)
    band = pattern.natural
    if not band.lower and not band.upper:
        return Diagonal(a)
    if not (band.lower and band.upper) and band.diagonal.size == height:
        return Substitution(a, band.lower > 0)
    return _not_triangular(a, pattern, solves)


@functools.partial(reused, most_calls=3)
def _factors_of_parts(data: np.ndarray, rows: np.ndarray, starts: np.ndarray, shape: Shape) -> Factors:
    return factorize(compressed.assemble(data, rows, starts, shape), 1)


def factors_of(a: Sparse) -> Factors:
    """A matrix keeps its factors from the second solve on, so one solve keeps nothing.

    If solves go on, it is factored once more, for the least time that each takes.
    """
    cache = a.cache
    cache["solves"] = solves = cache.get("solves", 0) + 1
    if solves == _SOLVES_THAT_PROMISE_MANY and cache.get("factors", Factors).kind in ("chol", "banded"):
        cache["factors"] = factorize(numeric(a.matrix))
    if not (factors := cache.get("factors")):
        matrix = numeric(a.matrix)
        factors = _factors_of_parts(matrix.data, matrix.indices, matrix.indptr, a.shape)
        if solves > 1:
            cache["factors"] = factors
    return factors
