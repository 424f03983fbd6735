"""Linear systems, inverses and determinants."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.bare_scipy import lapack, scipy
from mgpu_kernel.graph.nodes import real_type
from mgpu_kernel.library.algebra import orthogonal, resident
from mgpu_kernel.library.algebra.factors import (
    LU,
    Cholesky,
    Factors,
    LeastSquares,
    Triangular,
    check_rows,
    factorize,
)
from mgpu_kernel.library.algebra.matrix_checks import (
    adjoint,
    alike,
    builtin,
    is_hermitian,
    matrix,
    not_positive_definite,
    square,
)
from mgpu_kernel.library.operands import anywhere, constant
from mgpu_kernel.runtime import operators
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives.factorizations import band
from mgpu_kernel.runtime.reuse import reused
from mgpu_kernel.runtime.values import Value, is_dlarray, normalize, numel, shape_of, to_float

_WORTH_CHOLESKY = 64  # the order from which it is quicker than LU
_WORTH_REUSING = 400  # elements
_STRUCTURES = ("LT", "UT", "UHESS", "SYM", "POSDEF", "RECT", "TRANSA")

_factors_of = reused(factorize)


def solve(a: np.ndarray, b: np.ndarray, operator: str = " \\ ") -> np.ndarray:
    """`a \\ b`, with its warnings."""
    if a.dtype is not b.dtype:
        a, b = alike(a, b)
    if len(a) != len(b):
        check_rows(a.shape, b.shape, operator)
    if not a.size or not b.size:
        return np.zeros((a.shape[1], b.shape[1]), a.dtype)
    factors = factorize(a) if a.size < _WORTH_REUSING else _factors_of(a)
    factors.warn()
    return factors.solve(b)


def divide(a: Value, b: Value, operator: str = " \\ ") -> Value:
    """`a \\ b`, wherever they are."""
    if resident.is_wanted(a, b):
        check_rows(a.shape, b.shape, operator)
        rows, width = a.shape
        if rows == width:
            return resident.factorize(a).solve_and_warn(b)
        if tall := orthogonal.least_squares(a):
            return tall.solve(b)
    return solve(matrix(a), matrix(b), operator)


def _is_resident(a: Value) -> bool:
    return resident.is_wanted(a) and a.shape[0] == a.shape[1] > 1


@builtin("mldivide", lazy=True, pins=True)
def mldivide(a: Value, b: Value) -> Value:
    """X = A \\ B solves A*X = B, by a method that suits the structure of A.

    If A is not square, X is a least-squares solution with at most rank(A) nonzeros in each column.

    Example:
        assert(norm([2 1; 1 3] \\ [4; 7] - [1; 2]) < 1e-14)
    """
    return operators.rdivide(b, a) if numel(a) == 1 else divide(a, b)


@builtin("mrdivide", lazy=True, pins=True)
def mrdivide(b: Value, a: Value) -> Value:
    """X = B / A solves X*A = B. It is (A.' \\ B.').'.

    Example:
        assert(norm([4 7] / [2 1; 1 3] - [1 2]) < 1e-14)
    """
    if numel(a) == 1:
        return operators.rdivide(b, a)
    if resident.is_wanted(a, b):
        return prims.transpose(normalize(divide(prims.transpose(a), prims.transpose(b), " / ")))
    return solve(matrix(a).T, matrix(b).T, " / ").T


def _resident_factors(a: Value, given: set[str]) -> Factors | None:
    """For `linsolve`, by the names of its true options."""
    if given & {"LT", "UT"}:
        a = band(a, highest=0) if "LT" in given else band(a, lowest=0)
    a = operators.ctranspose(a) if "TRANSA" in given else a
    if a.shape[0] != a.shape[1]:
        return orthogonal.least_squares(a)
    if given & {"LT", "UT"}:
        return resident.Triangular(a, ("LT" in given) != ("TRANSA" in given))
    if "POSDEF" not in given:
        return resident.LU(a)
    if (factors := resident.Cholesky(operators.ctranspose(a))).has_failed:
        raise not_positive_definite()
    return factors


@builtin("linsolve", lazy=True, pins=True)
def linsolve(a: Value, b: Value, options: Value = None, *, nargout: int) -> Value:
    """[X, R] = linsolve(A, B, OPTS) solves A*X = B, trusting what OPTS says about A.

    Its logical fields are LT, UT, UHESS, SYM, POSDEF, RECT and TRANSA. R is rcond(A), or the rank
    if A is not square; asking for it silences the warning.

    Example:
        assert(isequal(linsolve([1 2; 9 4], [5; 8], struct('UT', true)), [1; 2]))
    """
    options = {} if options is None else options
    if not isinstance(options, dict) or not set(options) <= set(_STRUCTURES):
        raise MatlabError(
            "MATLAB:linsolve:InvalidOptions",
            f"Options must be a struct with fields among {', '.join(_STRUCTURES)}.",
        )
    given = {name for name, value in options.items() if prims.truth(value)}
    if resident.is_wanted(a, b) and min(a.shape) > 1 and (found := _resident_factors(a, given)):
        check_rows(a.shape[:: -1 if "TRANSA" in given else 1], b.shape, "linsolve")
        if nargout < 2:
            return found.solve_and_warn(b) if isinstance(found, resident.Resident) else found.solve(b)
        return found.solve(b), getattr(found, "rank", None) or found.rcond
    left, right = alike(matrix(a), matrix(b))
    if given & {"LT", "UT"}:
        left = np.tril(left) if "LT" in given else np.triu(left)
    if "TRANSA" in given:
        left = adjoint(left)
    if not left.size or not right.size:
        return solve(left, right), math.inf
    check_rows(left.shape, right.shape, "linsolve")
    factors: Factors
    if left.shape[0] != left.shape[1]:
        factors = LeastSquares(left)
    elif given & {"LT", "UT"}:
        factors = Triangular(left, ("LT" in given) != ("TRANSA" in given))
    else:
        factors = cholesky_factors(left) if "POSDEF" in given else LU(left)
    if nargout < 2:
        factors.warn()
    return factors.solve(right), factors.rank if isinstance(factors, LeastSquares) else factors.rcond


def cholesky_factors(a: np.ndarray) -> Cholesky:
    factors = Cholesky(a)
    if math.isnan(factors.rcond):
        raise not_positive_definite()
    return factors


def invert(a: np.ndarray) -> np.ndarray:
    if not a.size:
        return a
    hermitian = is_hermitian(a)
    if hermitian and len(a) > _WORTH_CHOLESKY and (root := Cholesky(a)).is_regular:
        upper = lapack("potri", a.dtype)(root.r, overwrite_c=1)[0]
        np.copyto(upper, adjoint(upper), where=np.tri(len(a), k=-1, dtype=bool))
        return upper
    factors = LU(a)
    factors.warn()
    result, singular = lapack("getri", a.dtype)(factors.lu, factors.pivots, 64 * len(a), 1)
    if singular:
        return np.full(a.shape, np.inf, real_type(a.dtype))
    if hermitian:  # so that the inverse is too, exactly
        result += adjoint(result).copy(order="F")
        result *= 0.5
    return result


def _invert_resident(a: Value) -> Value:
    factors = resident.factorize(a)
    result = factors.solve(resident.identity(factors.order, a))
    growth = prims.m.times(*(resident.one_norm(constant(x)) for x in (a, result)))
    if not to_float(growth) < 0.1 / resident.eps_of(a) or anywhere(prims.m.isnan(constant(result))):
        factors.warn()
        if anywhere(prims.m.eq(constant(factors.pivots()), 0.0)):
            return prims.full(a.shape, math.inf, real_type(a.dtype))
    if factors.kind == "chol" or (factors.kind == "lu" and not resident.structure(constant(a))[2]):
        return (
            result
            if is_dlarray(a)
            else prims.m.times(prims.m.plus(result, operators.ctranspose(result)), 0.5)
        )
    return result


@builtin("inv", lazy=True, pins=True)
def inv(a: Value) -> Value:
    """inv(A) is the inverse of a square matrix. To solve a system, A \\ B is faster and more accurate.

    Example:
        assert(norm(inv([1 2; 3 4]) - [-2 1; 1.5 -0.5]) < 1e-14)
    """
    if (type(a) is float and a) or (is_dlarray(a) and a.size == 1):
        return operators.rdivide(1.0, a)
    return _invert_resident(a) if _is_resident(a) else invert(square(a))


@builtin("det", lazy=True, pins=True)
def det(value: Value) -> Value:
    """det(A) is the determinant of a square matrix.

    Example:
        assert(abs(det([1 2; 3 4]) + 2) < 1e-14)
    """
    if _is_resident(value):
        return resident.LU(value).determinant()
    a = square(value)
    if not a.size:
        return real_type(a.dtype).type(1)
    product = determinant(a)
    return product if a.dtype.char in "dD" else a.dtype.type(product)


def determinant(a: np.ndarray) -> complex:
    lu, pivots, _ = lapack("getrf", a.dtype)(a)
    product = 1.0
    for row, (pivot, other) in enumerate(zip(lu.diagonal().tolist(), pivots.tolist(), strict=True)):
        product *= pivot if other == row else -pivot
    return product + 0.0  # never a negative zero


@builtin("rcond", lazy=True, pins=True)
def rcond(value: Value) -> Value:
    """rcond(A) estimates the reciprocal of the condition number of A in the 1-norm.

    Example:
        assert(rcond([2 0; 0 1]) == 0.5)
    """
    if _is_resident(value):
        return real_type(value.dtype).type(resident.LU(value).rcond)
    a = square(value)
    return real_type(a.dtype).type(LU(a).rcond if a.size else math.inf)


@builtin("lsqnonneg")
def lsqnonneg(c: Value, d: Value, options: Value = None) -> Value:
    """[X, RESNORM, RESIDUAL, EXITFLAG, OUTPUT, LAMBDA] = lsqnonneg(C, D) minimizes norm(C*X - D) for X >= 0.

    Example:
        assert(norm(lsqnonneg(eye(2), [3; -1]) - [3; 0]) < 1e-14)
    """
    left, right = matrix(c), matrix(d)
    check_rows(left.shape, right.shape, "lsqnonneg")
    if "c" in (left.dtype.kind, right.dtype.kind) or right.shape[1] != 1:
        raise MatlabError("MATLAB:lsqnonneg:ComplexCorD", "C must be a real matrix, and d a real column.")
    x = scipy.optimize.nnls(left, right[:, 0], maxiter=30 * left.shape[1])[0][:, None]
    residual = right - left @ x
    output = {"algorithm": "active-set", "message": "Optimization terminated."}
    return x, residual.T @ residual, residual, 1.0, output, left.T @ residual


@builtin("lscov")
def lscov(a: Value, b: Value, weights: Value = None, *, nargout: int) -> Value:
    """[X, STDX, MSE, S] = lscov(A, B, W) is least squares with a vector of weights or a covariance matrix.

    Example:
        assert(abs(lscov([1; 1], [0; 4], [3; 1]) - 1) < 1e-14)
    """
    left, right = matrix(a), matrix(b)
    if weights is not None and numel(weights):
        if 1 in shape_of(weights):
            scale = np.sqrt(matrix(weights).reshape(-1, 1))
            left, right = scale * left, scale * right
        else:
            root = np.linalg.cholesky(square(weights))
            left, right = solve(root, left), solve(root, right)
    x = solve(left, right)
    if nargout < 2:
        return x
    error = (np.abs(right - left @ x) ** 2).sum(0, keepdims=True) / (left.shape[0] - left.shape[1])
    covariance = invert(adjoint(left) @ left)
    return x, np.sqrt(covariance.diagonal().real[:, None] * error), error, covariance * error[0, 0]


@builtin("rref")
def rref(value: Value, tolerance: Value = None) -> Value:
    """[R, P] = rref(A, TOL) is the reduced row echelon form of A, and the columns of its pivots.

    Example:
        assert(isequal(rref([1 2; 2 4]), [1 2; 0 0]))
    """
    result, pivots = row_reduce(matrix(value), None if tolerance is None else to_float(tolerance))
    return result, np.array(pivots) + 1.0


def row_reduce(original: np.ndarray, tolerance: float | None = None) -> tuple[np.ndarray, list[int]]:
    """Gauss-Jordan elimination with partial pivoting."""
    a = original.copy()
    if tolerance is None:
        tolerance = max(a.shape) * np.finfo(a.dtype).eps * np.abs(a).sum(1).max(initial=0)
    pivots: list[int] = []
    for column in range(a.shape[1]):
        row = len(pivots)
        if row == len(a):
            break
        best = row + int(np.abs(a[row:, column]).argmax())
        if abs(a[best, column]) <= tolerance:
            a[row:, column] = 0
            continue
        lead = a[best] / a[best, column]
        a[best] = a[row]
        a -= np.outer(a[:, column], lead)
        a[row] = lead
        pivots.append(column)
    if a.dtype.kind == "f" and (original == np.round(original)).all():
        # Whole numbers reduce to fractions, so what is whole but for rounding is whole.
        whole = np.round(a)
        a = np.where(np.abs(a - whole) <= min(tolerance, 1e-9), whole, a)
    return a + 0.0, pivots
