"""The largest and smallest elements."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.library.statistics.reduction_arguments import (
    numeric_type,
    parse_reduction,
    positions_along,
    small_reduction,
    take_nan_flag,
)
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_comparison, take_flags, take_pairs
from mgpu_kernel.runtime.operators import specialized
from mgpu_kernel.runtime.primitives import is_small, m
from mgpu_kernel.runtime.registry import shortcut, topic
from mgpu_kernel.runtime.values import Value, dtype_of, is_float, is_integer, is_text, numel, shape_of

builtin = topic("Statistics", pure=True)


def _keys(x: Value, method: str) -> list[Value]:
    """The real arrays by which elements are compared, the first deciding."""
    if prims.is_complex(x):
        return [m.real(x), m.imag(x)] if method == "real" else [m.abs(x), m.angle(x)]
    if dtype_of(x) != numeric_type(x):
        x = m.real(x)
    return [m.abs(x), m.lt(x, 0.0)] if method == "abs" else [x]


def _same(a: Value, b: Value) -> Value:
    return m.or_(m.eq(a, b), m.and_(m.isnan(a), m.isnan(b)))


def extreme(name: str, x: Value, axes: Sequence[int], omit: bool = True) -> Value:
    """The "max" or "min" of real data."""
    result = prims.reduce(name, x, axes)
    if omit or not is_float(x):
        return result
    return m.select(prims.reduce("max", m.isnan(x), axes), math.nan, result)


def _along(name: str, x: Value, args: Sequence[Value], method: str, nargout: int) -> tuple[Value, ...]:
    axes, omit, flags = parse_reduction(x, args, "linear", omit=True)
    whole = bool(take_flags(args, "all")[1])
    if not numel(x):
        result = np.zeros((0, 0), numeric_type(x)) if whole else prims.reduce(name, x, axes)
        return result, np.zeros(shape_of(result))
    linear = whole or "linear" in flags
    if nargout > 1 and len(axes) > 1 and not linear:
        raise MatlabError(
            "MATLAB:max:linearIndexOnly", "Specify 'linear' to get indices along a vector of dimensions."
        )
    first, *others = _keys(x, method)
    if not others and nargout < 2:
        return (extreme(name, first, axes, omit),)
    if not others and omit and not linear:
        return prims.argextreme(name, first, axes[0])
    best = extreme(name, first, axes, omit)
    hits = _same(first, best)
    for key in others:
        candidates = m.select(hits, prims.cast(key, F64), math.nan)
        hits = m.and_(hits, _same(candidates, prims.reduce(name, candidates, axes)))
    positions = prims.iota(shape_of(x)) if linear or len(axes) > 1 else positions_along(x, axes[0])
    index = prims.reduce("min", m.select(hits, positions, math.inf), axes)
    if others:
        best = prims.reduce("sum", m.select(m.eq(positions, index), x, 0.0), axes)
    return prims.cast(best, numeric_type(x)) if others and is_integer(x) else best, index


def _between(name: str, x: Value, y: Value, args: Sequence[Value], method: str) -> Value:
    args, omit = take_nan_flag(args, omit=True)
    if args:
        raise MatlabError(
            f"MATLAB:{name}:caseNotSupported",
            "Dimension argument is not supported when two input arrays are provided.",
        )
    result = prims.elementwise(name, x, y)
    if method == "auto" and not prims.is_complex(result) and (prims.is_complex(x) or prims.is_complex(y)):
        method = "abs"  # as for complex(x), whose imaginary parts are all zero
    if method != "auto":
        (a, a_tie), (b, b_tie) = (
            (m.abs(z), m.angle(prims.cast(z, F64))) if method == "abs" else (m.real(z), m.imag(z))
            for z in (x, y)
        )
        beats = m.gt if name == "max" else m.lt
        second = m.or_(beats(b, a), m.and_(m.eq(a, b), beats(b_tie, a_tie)))
        result = m.select(m.or_(second, m.isnan(x)), y, x)
    if omit or not is_float(result):
        return result
    return m.select(m.or_(m.isnan(x), m.isnan(y)), math.nan, result)


def _define(name: str, meaning: str, combine: np.ufunc, expected: str) -> None:
    pairwise, reduce_small = specialized(name), small_reduction(combine.reduce, F64)
    locate = np.ndarray.argmax if name == "max" else np.ndarray.argmin

    def body(x: Value, *args: Value, nargout: int) -> Value:
        if not args and is_small(x) and 1 in x.shape:
            at = int(locate(x))
            if (best := x.item(at)) == best:
                return best, at + 1.0
        method, is_reduction = "auto", not args or (len(args) > 1 and shape_of(args[0]) == (0, 0))
        if len(args) > 2 and is_text(args[-2]):
            rest, options = take_pairs(args, {"ComparisonMethod": method})
            args, method = tuple(rest), parse_comparison(options)
        if is_reduction:
            return _along(name, x, args[1:], method, nargout)
        if nargout > 1:
            raise MatlabError(
                f"MATLAB:{name}:TwoInTwoOutCaseNotSupported",
                f"{name.upper()} with two matrices to compare and two output arguments is not supported.",
            )
        return _between(name, x, args[0], args[1:], method)

    def quick(*args: Value) -> Value | None:
        if len(args) == 2:
            a, b = args
            if type(a) is float and type(b) is float:
                return pairwise(a, b)
            if is_small(a) and type(b) is float or type(a) is float and is_small(b):
                return combine(a, b)
            return None
        if len(args) == 3 and type(args[1]) is np.ndarray and args[1].shape == (0, 0):
            return reduce_small(args[0], args[2])
        return reduce_small(*args) if len(args) == 1 else None

    body.__doc__ = f"""M = {name}(A) is the {meaning} element along the first dimension whose size is not 1.

    [M,I] = {name}(A) gives its first position too. {name}(A,[],dim), {name}(A,[],vecdim) and
    {name}(A,[],'all') choose the dimensions, and 'linear' asks for linear indices. {name}(A,B) compares
    element by element. NaN is left out unless 'includenan' is given. Complex numbers compare by
    magnitude, then angle; 'ComparisonMethod' may be 'real' or 'abs'.

    Example:
        [m, at] = {name}([4 9 NaN 2]);
        assert(isequal([m at], {expected}))
    """
    builtin(name, lazy=True)(body)
    shortcut(name)(quick)


_define("max", "largest", np.fmax, "[9 2]")
_define("min", "smallest", np.fmin, "[2 4]")


@builtin("bounds", lazy=True)
def bounds(x: Value, *args: Value) -> tuple[Value, Value]:
    """[lo,hi] = bounds(A) is min(A) and max(A). A dimension, 'all' or 'includenan' may follow.

    Example:
        [lo, hi] = bounds([3 1 4]);
        assert(lo == 1 && hi == 4)
    """
    return _along("min", x, args, "auto", 1)[0], _along("max", x, args, "auto", 1)[0]


@builtin("range", lazy=True)
def range_(x: Value, *args: Value) -> Value:
    """range(A) is max(A) - min(A). A dimension or 'all' may follow.

    Example:
        assert(range([3 1 4]) == 3)
    """
    low, high = bounds(x, *args)
    return m.minus(high, low)
