"""QR on the primitives, by repeated Cholesky factorizations of Q'*Q, so that its work is all in products.

The signs and the further columns of Householder's method are recovered from the result. All works on pages too.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from mgpu_kernel.library.algebra import resident
from mgpu_kernel.library.algebra.factors import Factors
from mgpu_kernel.library.algebra.resident import columns, eps_of, identity, one_norm
from mgpu_kernel.library.operands import anywhere, constant
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives import factorizations as steps
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.factorizations import adjoint, band
from mgpu_kernel.runtime.values import Value, shape_of

_FEW_COLUMNS = 64  # up to which an inverse costs less than the waits of an estimate
_MOST_PASSES = 5
_NEARLY_ORTHOGONAL = 0.25  # a departure that one more pass removes
_SHIFT = 8  # times the rounding errors of Q'*Q, for a pass that would otherwise fail


class Thin(NamedTuple):
    """The economy factors of a matrix that is not wide. The diagonal of R is positive."""

    q: Value
    r: Value


def thin(a: Value) -> Thin | None:
    """None for a matrix that is nearly rank deficient, or not finite."""
    n = shape_of(a)[1]
    sizes = prims.reduce("max", m.abs(constant(a)), [0])
    if anywhere(m.eq(sizes, 0.0)) or anywhere(m.not_(m.isfinite(constant(a)))):
        return None
    eye = identity(n, a)
    q, r = m.rdivide(a, sizes), m.times(eye, sizes)
    for count in range(_MOST_PASSES):
        gram = prims.matmul(adjoint(q), q)
        is_last = count > 0 and prims.truth(m.lt(one_norm(m.minus(constant(gram), eye)), _NEARLY_ORTHOGONAL))
        factors = resident.Cholesky(gram)
        if factors.has_failed:
            shift = m.times(one_norm(constant(gram)), _SHIFT * math.sqrt(n) * eps_of(a))
            if (factors := resident.Cholesky(m.plus(gram, m.times(eye, shift)))).has_failed:
                return None
        q = adjoint(steps.substitute(factors.packed, adjoint(q), lower=True))
        r = prims.matmul(adjoint(band(factors.packed, highest=0)), r)
        if is_last:
            return Thin(q, r)
    return None


class Tall(Factors):
    """Least squares, for a matrix of full rank. `solve` takes and gives any value."""

    kind = "qr"

    def __init__(self, q: Value, upper: resident.Triangular) -> None:
        self.q, self.upper, self.dtype, self.rank = q, upper, upper.dtype, upper.order

    def solve(self, b: Value) -> Value:
        return self.upper.solve(prims.matmul(adjoint(self.q), b))

    solve_any = solve


def least_squares(a: Value) -> Tall | None:
    """For a tall matrix whose rank is surely full. Any other needs LAPACK's pivoting."""
    rows, n, *pages = shape_of(a)
    if rows < n or (factors := thin(a)) is None:
        return None
    upper = resident.Triangular(factors.r, False)
    pivots = m.abs(constant(upper.pivots()))
    spread = m.rdivide(prims.reduce("min", pivots, [0]), prims.reduce("max", pivots, [0]))
    if not prims.truth(m.gt(spread, min(rows * eps_of(a), 1e-3))):
        return None
    is_small = pages or n <= _FEW_COLUMNS
    rcond = resident.exact_rcond(factors.r, upper.solve(identity(n, a))) if is_small else upper.rcond
    return Tall(factors.q, upper) if prims.truth(m.gt(rcond, 16 * eps_of(a))) else None


def householder(a: Value, economy: bool, wants_q: bool) -> tuple[Value, Value] | None:
    """Q and R with LAPACK's signs."""
    rows, width, *pages = shape_of(a)
    n = min(rows, width)
    factors = thin(columns(a, 0, n))
    if factors is None:
        return None
    top = prims.take(constant(factors.q), 0, 0, 1, n)
    signs = m.uminus(m.sign(m.real(resident.diagonal(steps.lu(top, pivots=False), n))))
    if rows == n and not prims.is_complex(constant(a)):  # the last column needs no reflection
        signs = m.select(m.eq(prims.iota_along(0, n), float(n)), m.uminus(signs), signs)
    q, r = m.times(factors.q, adjoint(signs)), m.times(signs, factors.r)
    if width > n:
        r = concatenate(1, [r, prims.matmul(adjoint(q), columns(a, n, width))])
    if economy or rows == n:
        return q, r
    r = concatenate(0, [r, prims.full((rows - n, width, *pages), 0.0, r.dtype)])
    return _completed(q) if wants_q else None, r


def _completed(q: Value) -> Value:
    """The product of the reflections is I + W / W1' * W', where W is its first columns less those of I."""
    rows, n = shape_of(q)[:2]
    eye = identity(rows, q)
    w = m.minus(q, columns(eye, 0, n))
    top, rest = (adjoint(prims.take(w, 0, start, 1, count)) for start, count in ((0, n), (n, rows - n)))
    return concatenate(1, [q, m.plus(columns(eye, n, rows), prims.matmul(w, resident.LU(top).solve(rest)))])
