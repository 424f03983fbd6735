"""Matrix products, and the solving of small systems."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm import products
from mgpu_kernel.backends.llvm.translate import CODE, in_order, routine
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Number, both, equal, is_constant, negated, select
from mgpu_kernel.compiler.regions import arithmetic, arrays, decompositions, reductions
from mgpu_kernel.compiler.regions.arrays import Array, Index
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.graph.classes import floating_class
from mgpu_kernel.graph.nodes import C128, F64

_WRITTEN_OUT = 4  # terms of each element of a product that is itself a rule
_MOST_WRITTEN_OUT = 96  # products, in all
_LEAST_FOR_BLAS = 400  # products
LARGEST_SYSTEM = 40  # beyond it LAPACK wins, although the call goes through the interpreter
_WORST_CONDITION = 1e15  # a bound below this rules out MATLAB's warning


def _as_rows(data: Any, dtype: Any, rows: int, columns: int, is_flipped: Any) -> Any:
    """A matrix's transpose, as NumPy holds one in the order of its rows."""
    extents = data.code.scratch(I64, 2)
    extents[0], extents[1] = columns, rows
    return py.make_array(dtype, 2, extents, data, in_columns=is_flipped)


@routine
def _multiply(
    out: Any, a: Any, b: Any, m: int, k: int, n: int, a_is_flipped: Any, b_is_flipped: Any, dtype: Any
) -> Any:
    """Of an m-by-k and a k-by-n matrix. One that is flipped lies in memory as its transpose."""
    if m * k * n >= _LEAST_FOR_BLAS:
        kind = CODE.address_of(dtype)
        left, right = _as_rows(b, kind, k, n, b_is_flipped), _as_rows(a, kind, m, k, a_is_flipped)
        into = _as_rows(out, kind, m, n, False)
        result = py.api(CODE, "PyArray_MatrixProduct2", ADDRESS, left, right, into)
        py.api(CODE, "PyErr_Clear", None)
        py.release(left)
        py.release(right)
        py.release(into)
        py.release(result)
        return result != 0
    down, along = k if a_is_flipped else 1, 1 if a_is_flipped else m
    inward, across = n if b_is_flipped else 1, 1 if b_is_flipped else k
    for j in in_order(n):
        for i in in_order(m):
            total = CODE.typed(0.0, dtype)
            for p in in_order(k):
                total += a[i * down + p * along] * b[p * inward + j * across]
            out[i + j * m] = total
    return True


@routine
def _make_hermitian(out: Any, a: Any, b: Any, n: int, k: int, a_is_flipped: Any, b_is_flipped: Any) -> Any:
    """If the factors are each other's adjoints, as `mended_product` does. Gives whether they are."""
    for i in in_order(n):
        for p in in_order(k):
            if (
                a[i * k + p if a_is_flipped else i + p * n]
                != b[i + p * n if b_is_flipped else i * k + p].conjugate()
            ):
                return False
    for j in in_order(n):
        for i in in_order(j + 1):
            mean = out[i + j * n] * 0.5 + out[j + i * n].conjugate() * 0.5
            out[j + i * n] = mean.conjugate()
            out[i + j * n] = mean
    return True


def _is_scalar(scope: Scope, array: Array) -> bool:
    """Whether an operand of `*`, `/` or `^` is to be taken as a scalar, which is then checked."""
    return array.is_scalar or (array.may_be_scalar and not scope.is_cautious and not scope.probe.size)


def _matrices(scope: Scope, *operands: Array) -> list[Array]:
    if any(each.dtype.kind in "iu" or len(each.dims) > 2 for each in operands):
        raise Uncovered
    dtype = floating_class(each.dtype for each in operands)
    return [arithmetic.cast(scope, each, dtype) for each in operands]


def product(scope: Scope, a: Array, b: Array) -> Array:
    """`a * b`."""
    for position, each in enumerate((a, b)):
        if _is_scalar(scope, each):
            factors = [arrays.as_scalar(scope, x) if at == position else x for at, x in enumerate((a, b))]
            return arithmetic.elementwise(scope, "times", *factors)
    return arithmetic.without_complex_nan(scope, _matrix_product(scope, *_matrices(scope, a, b)))


def _matrix_product(scope: Scope, a: Array, b: Array) -> Array:
    (m, k), (inner, n), dtype = a.dims, b.dims, a.dtype
    scope.require(equal(k, inner))
    k = inner if is_constant(inner) else k
    if (m, n) == (1, 1):
        return arrays.scalar(
            dtype,
            reductions.fold(
                scope, "sum", dtype, (k,), lambda p: a.at((0, p[0])) * b.at((p[0], 0)), a.cost + b.cost
            ),
        )
    is_tiny = arrays.is_small((m, n)) and is_constant(k) and m * n * k <= _MOST_WRITTEN_OUT
    if is_tiny or (
        is_constant(k) and k <= _WRITTEN_OUT and not (is_constant(m) and m <= _WRITTEN_OUT < scope.probe.size)
    ):
        a, b = (
            arrays.detached(scope, x) if x.is_small and is_tiny else arrays.stored(scope, x) for x in (a, b)
        )

        def element(index: Index) -> Number:
            return reductions.fold(
                scope, "sum", dtype, (k,), lambda p: a.at((index[0], p[0])) * b.at((p[0], index[1]))
            )

        result = Array(
            dtype,
            (m, n),
            element,
            reads=frozenset(arrays.Read(x.name) for x in a.reads | b.reads),
            cost=2 * k,
        )
        return arrays.detached(scope, result) if result.is_small else result
    seen = [each for each in scope.probe.arguments if type(each) is tuple]
    rows, work = (seen[0][0], math.prod(seen[0]) * seen[1][1]) if len(seen) == 2 else (0, 0)
    is_own = (
        dtype == F64
        and rows >= 4
        and work < products.MOST_PRODUCTS
        and (a.transposed is None or seen[1][1] >= 8)
    )
    flips = (a.transposed is not None and not is_own, b.transposed is not None)
    operands = [
        arrays.stored(scope, x.transposed if flip and x.transposed else x).data
        for x, flip in zip((a, b), flips, strict=True)
    ]
    result, code, lanes = (
        arrays.room(scope, dtype, (m, n)),
        scope.code,
        products.LANES if rows >= products.LANES else 4,
    )
    is_small = both(is_own, m >= lanes, m * k * n < products.MOST_PRODUCTS)
    if is_small is not False:
        with code.when(is_small):
            strides = (n, 1) if flips[1] else (1, k)
            code.call(products.product(code, lanes).name, None, result.data, *operands, m, k, n, *strides)
    with code.when(negated(is_small)):
        scope.require(_multiply(code, result.data, *operands, m, k, n, *flips, dtype))
    if dtype.kind == "c":
        with code.when(equal(m, n)):
            _make_hermitian(code, result.data, *operands, n, k, *flips)
    scope.spend(m * k * n >> 5)
    return result


@routine
def _signed_product(lu: Any, pivots: Any, n: int, result: Any) -> None:
    """The determinant, from the factors."""
    product = CODE.typed(1.0, lu.element)
    for j in in_order(n):
        product *= lu[j + j * n] if pivots[j] == j else -lu[j + j * n]
    result[0] = product + 0.0


@routine
def _factor(lu: Any, pivots: Any, n: int) -> None:
    """LU in place, with partial pivoting."""
    for j in in_order(n):
        column, pivot = lu + j * n, j
        for i in in_order(j + 1, n):
            if abs(column[i]) > abs(column[pivot]):
                pivot = i
        pivots[j] = pivot
        if pivot != j:
            for c in in_order(n):
                lu[j + c * n], lu[pivot + c * n] = lu[pivot + c * n], lu[j + c * n]
        if column[j] != 0.0:
            inverse = 1.0 / column[j]
            for i in in_order(j + 1, n):
                column[i] *= inverse
            for c in in_order(j + 1, n):
                other = lu + c * n
                factor = other[j]
                for i in in_order(j + 1, n):
                    other[i] -= column[i] * factor


@routine
def _size(a: Any, count: int) -> float:
    total = 0.0
    for i in in_order(count):
        total += abs(a[i])
    return total


@routine
def _inverse_bound(lu: Any, work: Any, n: int) -> float:
    """An upper bound on a norm of the inverse, from a solve in which nothing can cancel."""
    total = 0.0
    for i in in_order(n):
        work[i] = 1.0
    for j in in_order(n):
        for i in in_order(j + 1, n):
            work[i] += abs(lu[i + j * n]) * work[j]
    for back in in_order(n):
        j = n - 1 - back
        work[j] /= abs(lu[j + j * n])
        total += work[j]
        for i in in_order(j):
            work[i] += abs(lu[i + j * n]) * work[j]
    return total


@routine
def _substitute(lu: Any, pivots: Any, right: Any, n: int, columns: int) -> None:
    for c in in_order(columns):
        x = right + c * n
        for j in in_order(n):
            x[j], x[pivots[j]] = x[pivots[j]], x[j]
        for j in in_order(n):
            for i in in_order(j + 1, n):
                x[i] -= lu[i + j * n] * x[j]
        for back in in_order(n):
            j = n - 1 - back
            x[j] /= lu[j + j * n]
            for i in in_order(j):
                x[i] -= lu[i + j * n] * x[j]


@routine
def _keep_symmetry(a: Any, inverse: Any, n: int) -> None:
    """The inverse of a symmetric matrix is exactly so."""
    for j in in_order(n):
        for i in in_order(j):
            if a[i + j * n] != a[j + i * n]:
                return
    for j in in_order(n):
        for i in in_order(j):
            mean = (inverse[i + j * n] + inverse[j + i * n]) * 0.5
            inverse[i + j * n], inverse[j + i * n] = mean, mean


@routine
def _cholesky(r: Any, n: int) -> Any:
    """The upper factor, in place. False if the matrix is not positive definite."""
    for j in in_order(n):
        column = r + j * n
        for i in in_order(j + 1):
            rest = column[i]
            for p in in_order(i):
                rest -= r[p + i * n] * column[p]
            if i == j and not 0.0 < rest < math.inf:
                return False
            column[i] = math.sqrt(rest) if i == j else rest / r[i + i * n]
        for i in in_order(j + 1, n):
            column[i] = 0.0
    return True


@routine
def _refresh(a: Any, known: Any, lu: Any, pivots: Any, work: Any, n: int) -> Any:
    """Factor `a`, unless it is `known` from the last time. False if it may be nearly singular.

    The order of a matrix whose factors are at hand stands before the pivots.
    """
    is_known = pivots[-1] == n
    for i in in_order(n * n if is_known else 0):
        is_known &= a[i] == known[i]
    if is_known:
        return True
    for i in in_order(n * n):
        known[i], lu[i] = a[i], a[i]
    _factor(lu, pivots, n)
    is_sound = _size(a, n * n) * _inverse_bound(lu, work, n) < _WORST_CONDITION
    pivots[-1] = n if is_sound else 0
    return is_sound


def _order(scope: Scope, a: Array, *dtypes: np.dtype) -> Any:
    """Of a small square matrix."""
    seen = scope.probe.arguments[0] if scope.probe.arguments else None
    if a.dtype not in dtypes or scope.is_cautious or (type(seen) is tuple and max(seen) > LARGEST_SYSTEM):
        raise Uncovered
    order = a.dims[1] if is_constant(a.dims[1]) else a.dims[0]
    scope.require(equal(*a.dims) & (order > 0) & (order <= 2 * LARGEST_SYSTEM))
    return order


def _square(scope: Scope, a: Array, *others: np.dtype) -> tuple[Array, Any]:
    """A copy of a small square matrix to work in, and its order. It is of doubles, or of some other class."""
    (a,) = _matrices(scope, a)
    order = _order(scope, a, F64, *others)
    return arrays.copied(scope, a), order


def _lasting(scope: Scope, dtype: np.dtype, count: int) -> Any:
    """Zeros that belong to one place in the code, and keep what is stored in them."""
    scope.code.held.append(room := np.zeros(count, dtype))
    return scope.code.typed(room.ctypes.data).at(dtype)


def _solved(scope: Scope, a: Array, b: Array) -> Array:
    """A time loop often solves with one matrix, so all but a tiny one keep their factors."""
    code, n, most = scope.code, _order(scope, a, F64, C128), 2 * LARGEST_SYSTEM
    scope.require(equal(b.dims[0], n))
    work = code.scratch(F64, most)
    x = arrays.copied(scope, b)
    if a.is_small:
        lu, pivots = arrays.copied(scope, a).data, code.scratch(I64, most)
        size = _size(code, lu, n * n)
        _factor(code, lu, pivots, n)
        scope.require(size * _inverse_bound(code, lu, work, n) < _WORST_CONDITION)
    else:
        known, lu = (_lasting(scope, a.dtype, most * most) for _ in range(2))
        pivots = _lasting(scope, I64, most + 1) + 1
        scope.require(_refresh(code, arrays.stored(scope, a).data, known, lu, pivots, work, n))
    _substitute(code, lu, pivots, x.data, n, b.dims[1])
    x.run, x.is_run = None, False
    return x


def solve(scope: Scope, a: Array, b: Array) -> Array:
    """`a \\ b`."""
    if _is_scalar(scope, a):
        return arithmetic.elementwise(scope, "rdivide", b, arrays.as_scalar(scope, a))
    a, b = _matrices(scope, a, b)
    seen = scope.probe.arguments[0] if scope.probe.arguments else None
    if type(seen) is tuple and seen[0] != seen[1]:
        if seen[0] < seen[1]:
            raise Uncovered
        return decompositions.least_squares(scope, a, b)
    return _solved(scope, a, b)


def divide(scope: Scope, a: Array, b: Array) -> Array:
    """`a / b`."""
    if _is_scalar(scope, b):
        return arithmetic.elementwise(scope, "rdivide", a, arrays.as_scalar(scope, b))
    a, b = (arrays.transposed(scope, each) for each in _matrices(scope, a, b))
    return arrays.transposed(scope, _solved(scope, b, a))


def power(scope: Scope, a: Array, b: Array) -> Array:
    """`a ^ b`."""
    if _is_scalar(scope, a) and _is_scalar(scope, b):
        return arithmetic.elementwise(scope, "power", arrays.as_scalar(scope, a), arrays.as_scalar(scope, b))
    if type(b.constant) is not float or b.constant != 2.0:
        raise Uncovered
    a = arrays.stored(scope, a)
    return product(scope, a, a)


def identity(dtype: np.dtype, rows: Any, columns: Any) -> Array:
    return Array(dtype, (rows, columns), lambda index: select(equal(*index), 1.0, 0.0), cost=1)


def inverse(scope: Scope, a: Array) -> Array:
    a = arrays.stored(scope, _matrices(scope, a)[0])
    if a.dtype != F64:
        raise Uncovered
    result = _solved(scope, a, identity(F64, *a.dims))
    _keep_symmetry(scope.code, a.data, result.data, a.dims[0])
    return result


def determinant(scope: Scope, a: Array) -> Array:
    (lu, n), code = _square(scope, a, C128), scope.code
    pivots, parts = code.scratch(I64, 2 * LARGEST_SYSTEM), code.scratch(lu.dtype)
    _factor(code, lu.data, pivots, n)
    _signed_product(code, lu.data, pivots, n, parts)
    scope.require(equal(result := parts[0], result))
    return arrays.scalar(lu.dtype, result)


def cholesky(scope: Scope, a: Array) -> Array:
    factor, n = _square(scope, a)
    scope.require(_cholesky(scope.code, factor.data, n))
    return factor


def length(scope: Scope, vector: Array) -> Array:
    """The root of the sum of squares, where that neither overflows nor underflows."""
    code, is_complex = scope.code, vector.dtype.kind == "c"
    if vector.dtype not in (F64, C128):
        raise Uncovered

    def square(x: Number) -> Number:
        x = code.typed(x)
        result = x.real * x.real + x.imag * x.imag if is_complex else x * x
        # A term that underflows would be lost unnoticed, so it spoils the sum instead.
        return select(equal(result, 0.0) & negated(equal(x, 0.0)), 1e-300, result)

    squares = code.typed(reductions.total(scope, "sum", arithmetic.mapped(scope, F64, square, [vector], 3)))
    scope.require(equal(squares, 0.0) | negated((squares < 1e-280) | equal(squares, math.inf)))
    return arrays.scalar(F64, squares.call("sqrt"))
