"""Questions about the structure of a full or sparse matrix."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.library.algebra.matrix_checks import bandwidths, builtin, check_2d
from mgpu_kernel.library.operands import anywhere
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.primitives.factorizations import adjoint
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.sparse.arithmetic import numeric
from mgpu_kernel.runtime.sparse.storage import Csc, columns_of
from mgpu_kernel.runtime.values import Value, shape_of, to_float, to_floats


def sparse_bandwidths(a: Csc) -> tuple[int, int]:
    below = a.indices - columns_of(a)
    return int(below.max(initial=0)), -int(below.min(initial=0))


def _bandwidths(value: Value) -> tuple[int, int]:
    check_2d(shape_of(value))
    return sparse_bandwidths(value.matrix) if isinstance(value, Sparse) else bandwidths(to_floats(value))


def _within(value: Value, lower: float, upper: float) -> bool:
    if len(shape_of(value)) > 2:
        return False
    below, above = _bandwidths(value)
    return below <= lower and above <= upper


def _mirrors(value: Value, option: Value, conjugate: bool) -> bool:
    shape = shape_of(value)
    if len(shape) > 2 or shape[0] != shape[1]:
        return False
    is_skew = parse_choice(option, ["skew", "nonskew"]) == "skew"
    if isinstance(value, Lazy) and value.dtype.kind in "fc":
        turned = adjoint(value) if conjugate else prims.transpose(value)
        return not anywhere(prims.m.ne(value, prims.m.uminus(turned) if is_skew else turned))
    a = numeric(value.matrix) if isinstance(value, Sparse) else to_floats(value)
    mirror = a.T.conj() if conjugate else a.T
    return not (a != (-mirror if is_skew else mirror)).sum()


@builtin("bandwidth")
def bandwidth(a: Value, side: Value = None) -> Value:
    """[LOWER, UPPER] = bandwidth(A) counts the diagonals in use on each side of the main one.

    bandwidth(A, 'lower') and bandwidth(A, 'upper') give one side.

    Example:
        assert(bandwidth([1 2; 0 3], 'upper') == 1 && bandwidth([1 2; 0 3]) == 0)
    """
    widths = _bandwidths(a)
    return widths if side is None else widths[parse_choice(side, ["lower", "upper"]) == "upper"]


@builtin("isbanded")
def isbanded(a: Value, lower: Value, upper: Value) -> bool:
    """isbanded(A, LOWER, UPPER) is true if the bandwidths of A are at most these.

    Example:
        assert(isbanded([1 2; 0 3], 0, 1) && ~isbanded([1 2; 0 3], 1, 0))
    """
    return _within(a, to_float(lower), to_float(upper))


@builtin("isdiag")
def isdiag(a: Value) -> bool:
    """isdiag(A) is true if A is zero off its diagonal.

    Example:
        assert(isdiag(eye(2, 3)) && ~isdiag([1 2; 0 3]))
    """
    return _within(a, 0, 0)


@builtin("istriu")
def istriu(a: Value) -> bool:
    """istriu(A) is true if A is zero below its diagonal.

    Example:
        assert(istriu([1 2; 0 3]) && ~istriu([1 0; 2 3]))
    """
    return _within(a, 0, np.inf)


@builtin("istril")
def istril(a: Value) -> bool:
    """istril(A) is true if A is zero above its diagonal.

    Example:
        assert(istril([1 0; 2 3]) && ~istril([1 2; 0 3]))
    """
    return _within(a, np.inf, 0)


@builtin("issymmetric", lazy=True)
def issymmetric(a: Value, option: Value = "nonskew") -> bool:
    """issymmetric(A) is true if A equals A.', and issymmetric(A, 'skew') if it equals -A.'.

    Example:
        assert(issymmetric([1 2; 2 3]) && issymmetric([0 1; -1 0], 'skew'))
    """
    return _mirrors(a, option, False)


@builtin("ishermitian", lazy=True)
def ishermitian(a: Value, option: Value = "nonskew") -> bool:
    """ishermitian(A) is true if A equals A', and ishermitian(A, 'skew') if it equals -A'.

    Example:
        assert(ishermitian([1 2i; -2i 3]) && ~ishermitian([1 2i; 2i 3]))
    """
    return _mirrors(a, option, True)
