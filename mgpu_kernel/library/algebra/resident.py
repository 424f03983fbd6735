"""Factorizations written on the primitives: they stay on the GPU, and have derivatives.

Each works on pages too. `is_wanted` says when they are used in place of LAPACK's.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from mgpu_kernel.backends.gpu.kernels import can_hold
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.placement import is_solver_faster
from mgpu_kernel.graph.nodes import F32, F64, Node, real_type
from mgpu_kernel.library.algebra.factors import Factors
from mgpu_kernel.library.algebra.matrix_checks import EPS, warn_if_singular
from mgpu_kernel.library.operands import anywhere, constant, whole_reduction
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives import factorizations as steps
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.eager_or_lazy import floating_type, operand
from mgpu_kernel.runtime.primitives.factorizations import adjoint, band, picked
from mgpu_kernel.runtime.values import Value, is_dlarray, shape_of, to_float

_LEAST_ELEMENTS = 1024  # of a plain matrix, below which LAPACK is used whatever the device
_MOST_ESTIMATES = 5


def is_wanted(a: Value, *others: Value, pages: bool = False) -> bool:
    """Whether to factor a matrix, or with `pages` each of its pages, on the primitives."""
    values = (a, *others)
    if not any(isinstance(x, Lazy) or (type(x) is np.ndarray and x.size >= _LEAST_ELEMENTS) for x in values):
        return False
    for x in values:
        is_array = isinstance(x, Lazy | np.ndarray) and x.dtype.kind in "fc" and x.size > 0
        if not is_array or (len(x.shape) > 2 and not pages):
            return False
    if any(map(is_dlarray, values)):
        return True
    engine, dtype = context.active.engine, floating_type(*values)
    if engine.settings.device == "cpu":
        return False
    is_traced = any(isinstance(x, Lazy) and x.node.varies and x.size >= engine.lazy_size for x in others)
    if (
        any(map(prims.is_pinned, values))
        or (is_traced and engine.uses_gpu())
        or (engine.settings.device == "gpu" and a.size >= _LEAST_ELEMENTS)
    ):
        return engine.placement.start() is not None and _fits(a, dtype)
    on_host = [engine.is_at_hand(x.node) if isinstance(x, Lazy) else True for x in values]
    upload = sum(x.size * dtype.itemsize for x, is_there in zip(values, on_host, strict=True) if is_there)
    download = sum(x.size * dtype.itemsize for x in values) - upload
    is_band = type(a) is np.ndarray and a.ndim == 2 and not a[-1, 0] and not a[0, -1]
    if (a.size < _LEAST_ELEMENTS and not download) or (a.size >= _LEAST_ELEMENTS and is_band):
        return False  # LAPACK knows bands
    flops = (
        a.size * (min(a.shape[:2]) + 2 * sum(x.shape[1] for x in others)) * (4 if dtype.kind == "c" else 1)
    )
    double = real_type(dtype) == F64 and engine.settings.precision != "single"
    order = min(a.shape[:2])
    return is_solver_faster(engine.placement, flops, order, upload, download, double) and _fits(a, dtype)


def _fits(a: Value, dtype: np.dtype) -> bool:
    rows, columns, *pages = a.shape
    return can_hold(
        context.active.engine.capabilities(), Node("data", (), (rows, columns + 1, *pages), dtype)
    )


def eps_of(x: Value) -> float:
    """Of the class that a value is computed in."""
    return EPS[F32 if context.active.engine.settings.precision == "single" else floating_type(operand(x))]


def identity(n: int, like: Value) -> Value:
    ones = m.eq(prims.iota_along(0, n), prims.iota_along(1, n))
    return prims.cast(ones, real_type(floating_type(operand(like))))


def columns(x: Value, start: int, stop: int) -> Value:
    return prims.take(x, 1, start, 1, stop - start)


def diagonal(x: Value, n: int) -> Value:
    """The first elements of each page's diagonal, as a column."""
    rows, width, *pages = shape_of(x)
    return prims.take(prims.reshape(x, (rows * width, 1, *pages)), 0, 0, rows + 1, n)


def one_norm(x: Value) -> Value:
    """Of each page. It omits NaN."""
    return prims.reduce("max", prims.reduce("sum", m.abs(x), [0]), [1])


def exact_rcond(a: Value, inverse: Value) -> Value:
    """Of each page, from its inverse."""
    a, inverse = constant(a), constant(inverse)
    rcond = m.rdivide(1.0, m.times(one_norm(a), one_norm(inverse)))
    rcond = m.select(prims.reduce("max", m.isnan(inverse), [0, 1]), 0.0, rcond)
    return m.select(prims.reduce("max", m.isnan(a), [0, 1]), math.nan, rcond)


class Resident(Factors):
    """The factors of a square matrix. `solve` takes and gives any value."""

    def __init__(self, a: Value) -> None:
        self.a, self.order, self.dtype = a, shape_of(a)[0], floating_type(operand(a))

    def solve(self, b: Value, of_adjoint: bool = False) -> Value:
        raise NotImplementedError

    def solve_any(self, b: Value) -> Value:
        return self.solve(b)

    def pivots(self) -> Value:
        raise NotImplementedError

    def solve_and_warn(self, b: Value) -> Value:
        """One more column, of no pattern, nearly always shows that the condition needs no closer look."""
        width = shape_of(b)[1]
        probe = prims.cast(m.cos(m.times(*[prims.iota_along(0, self.order)] * 2)), real_type(self.dtype))
        both = self.solve(concatenate(1, [b, probe]))
        growth = m.times(one_norm(constant(columns(both, width, width + 1))), one_norm(constant(self.a)))
        if not prims.truth(m.lt(growth, 1e-3 / eps_of(self.a))):
            self.warn()
        return columns(both, 0, width)

    def warn(self) -> None:
        warn_if_singular(self.rcond, self.dtype)

    @functools.cached_property
    def rcond(self) -> float:  # type: ignore[override]
        """Hager's estimate in the 1-norm, as LAPACK makes it."""
        a, n = constant(self.a), self.order
        if anywhere(m.isnan(a)):
            return math.nan
        norm = to_float(one_norm(a))
        if norm == math.inf or anywhere(m.eq(constant(self.pivots()), 0.0)):
            return 0.0
        real, places = real_type(self.dtype), prims.iota_along(0, n)
        x, estimate = prims.full((n, 1), 1 / n, real), 0.0
        for _ in range(_MOST_ESTIMATES):
            y = constant(self.solve(x))
            if not (size := to_float(one_norm(y))) < math.inf:
                return 0.0
            if size <= estimate:
                break
            slopes = m.abs(constant(self.solve(m.select(m.eq(y, 0.0), 1.0, m.sign(y)), True)))
            x, estimate = prims.cast(m.eq(places, prims.argextreme("max", slopes, 0)[1]), real), size
        return 1 / (estimate * norm) if estimate else 0.0


class Triangular(Resident):
    kind = "triangular"

    def __init__(self, a: Value, lower: bool) -> None:
        super().__init__(a)
        self.lower = lower

    def solve(self, b: Value, of_adjoint: bool = False) -> Value:
        return steps.substitute(self.a, b, lower=self.lower, adjoint=of_adjoint)

    def pivots(self) -> Value:
        return diagonal(self.a, self.order)


class Cholesky(Resident):
    """From the lower triangle. `packed` has L there."""

    kind = "chol"

    def __init__(self, a: Value) -> None:
        super().__init__(a)
        self.packed = steps.cholesky(a)

    def solve(self, b: Value, of_adjoint: bool = False) -> Value:
        half = steps.substitute(self.packed, b, lower=True)
        return steps.substitute(self.packed, half, lower=True, adjoint=True)

    def pivots(self) -> Value:
        return diagonal(self.packed, self.order)

    @property
    def has_failed(self) -> bool:
        return anywhere(m.isnan(constant(self.pivots())))


class LU(Resident):
    """Of a matrix of any shape; only a square one can solve."""

    kind = "lu"

    def __init__(self, a: Value) -> None:
        super().__init__(a)
        self.width = shape_of(a)[1]
        self.packed = steps.lu(a)
        self._signed_rows = m.real(columns(constant(self.packed), self.width, self.width + 1))

    @property
    def rows(self) -> Value:
        """The column `p` for which `A(p,:) = L*U`."""
        return prims.cast(m.abs(self._signed_rows), F64)

    def solve(self, b: Value, of_adjoint: bool = False) -> Value:
        b = steps.with_pages(b, steps.common_pages(self.a, b))
        if of_adjoint:
            half = steps.substitute(self.packed, b, lower=False, adjoint=True)
            x = steps.substitute(self.packed, half, lower=True, unit=True, adjoint=True)
            return picked(x, prims.argsort(self.rows, 0))
        half = steps.substitute(self.packed, picked(b, self.rows), lower=True, unit=True)
        return steps.substitute(self.packed, half, lower=False)

    def pivots(self) -> Value:
        return diagonal(self.packed, self.order)

    def determinant(self) -> Value:
        return m.plus(prims.reduce("prod", m.times(self.pivots(), m.sign(self._signed_rows)), [0]), 0.0)

    def triangles(self) -> tuple[Value, Value]:
        inner = min(self.order, self.width)
        ones = m.eq(prims.iota_along(0, self.order), prims.iota_along(1, inner))
        lower = m.select(ones, 1.0, band(columns(self.packed, 0, inner), highest=-1))
        return lower, band(prims.view(self.packed, [(0, 1, inner), (0, 1, self.width)]), lowest=0)


def structure(a: Value) -> tuple[bool, bool, bool]:
    """Whether a square matrix has anything below its diagonal, anything above, and any asymmetry."""
    n = shape_of(a)[0]
    side, present = m.minus(prims.iota_along(1, n), prims.iota_along(0, n)), m.ne(a, 0.0)
    masks = m.and_(present, m.lt(side, 0.0)), m.and_(present, m.gt(side, 0.0)), m.ne(a, adjoint(a))
    below, above, uneven = [whole_reduction("max", mask) for mask in masks]
    del masks, present, side  # or they would be stored
    if isinstance(below, Lazy) and below.node.varies:
        return prims.truth(below), prims.truth(above), prims.truth(uneven)
    code = int(to_float(m.plus(m.plus(below, m.times(above, 2.0)), m.times(uneven, 4.0))))
    return bool(code & 1), bool(code & 2), bool(code & 4)


def factorize(a: Value) -> Resident:
    """The cheapest factors that suit a square matrix. A gradient is by every element, so it needs LU's."""
    if is_dlarray(a):
        return LU(a)
    below, above, uneven = structure(a)
    if not (below and above):
        return Triangular(a, below)
    return LU(a) if uneven or (factors := Cholesky(a)).has_failed else factors
