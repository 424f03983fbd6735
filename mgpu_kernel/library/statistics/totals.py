"""Sums, products, means and logical reductions, whole and running."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import BOOL, C128, F64
from mgpu_kernel.library.statistics.reduction_arguments import (
    Reduction,
    as_columns,
    count_of,
    floating,
    from_columns,
    numeric_type,
    parse_reduction,
    replace_nan,
    small_reduction,
    take_nan_flag,
    weights_for,
)
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_axis, take_flags, take_pairs
from mgpu_kernel.runtime.primitives import is_small, m
from mgpu_kernel.runtime.registry import shortcut, topic
from mgpu_kernel.runtime.values import Value, is_float, is_logical, numel, shape_of, to_array

builtin = topic("Statistics", pure=True)

_CLASS_FLAGS = ("default", "double", "native")
_IDENTITY = {"sum": 0.0, "prod": 1.0}


def total(x: Value, axes: Sequence[int], omit: bool = False) -> Value:
    return prims.reduce("sum", replace_nan(x, 0.0) if omit else x, axes)


def average(x: Value, axes: Sequence[int], omit: bool = False) -> Value:
    return m.rdivide(total(x, axes, omit), count_of(x, axes, omit))


def _integer_scan(name: str, x: Value, axis: int, reverse: bool = False) -> Value:
    """A running sum or product that saturates at every step."""
    dtype = numeric_type(x)
    rough = prims.scan(name, x, axis, reverse)
    limits = np.iinfo(dtype)
    if not numel(x) or axis >= len(shape_of(x)):
        return x
    if dtype.kind == "u" and dtype.itemsize < 8:  # it cannot come back from its limit, except to zero
        return prims.cast(rough, dtype)
    if prims.truth(m.le(m.abs(rough), float(min(limits.max, 2**52)))):
        return prims.cast(rough, dtype)
    combine = operator.add if name == "sum" else operator.mul
    step = np.frompyfunc(lambda a, b: min(max(combine(a, b), limits.min), limits.max), 2, 1)
    flipped = (axis,) if reverse else ()
    return np.flip(step.accumulate(np.flip(to_array(x), flipped).astype(object), axis), flipped).astype(dtype)


def _terms(name: str, x: Value, omit: bool) -> Value:
    """What is added or multiplied. Real factors must not be held as complex, in case one is infinite."""
    if name == "prod" and is_float(x) and not prims.is_complex(x):
        x = m.real(x)
    return replace_nan(x, _IDENTITY[name]) if omit else x


def _combine(name: str, x: Value, how: Reduction) -> Value:
    dtype = numeric_type(x)
    if "double" in how.flags:
        x = prims.cast(x, F64)
    if "native" in how.flags and dtype.kind in "iu" and numel(x):
        running = _integer_scan(name, as_columns(x, how.axes), 0)
        return from_columns(prims.take(running, 0, -1, 1, 1), shape_of(x), how.axes)
    result = prims.reduce(name, _terms(name, x, how.omit), how.axes)
    return prims.cast(result, dtype) if "native" in how.flags and dtype.kind in "biu" else result


@builtin("sum", lazy=True)
def sum_(x: Value, *args: Value) -> Value:
    """S = sum(A) adds along the first dimension whose size is not 1.

    sum(A,dim), sum(A,vecdim) and sum(A,'all') choose the dimensions. 'omitnan' leaves out NaN.
    Integers and logicals give doubles unless 'native' is given; 'double' adds singles as doubles.

    Example:
        assert(isequal(sum([1 2; 3 4]), [4 6]))
    """
    return _combine("sum", x, parse_reduction(x, args, *_CLASS_FLAGS))


@builtin("prod", lazy=True)
def prod(x: Value, *args: Value) -> Value:
    """P = prod(A) multiplies along the first dimension whose size is not 1. It has the options of sum.

    Example:
        assert(prod(1:5) == 120)
    """
    return _combine("prod", x, parse_reduction(x, args, *_CLASS_FLAGS))


@builtin("mean", lazy=True)
def mean(x: Value, *args: Value) -> Value:
    """M = mean(A) averages along the first dimension whose size is not 1. It has Weights and sum's options.

    Example:
        assert(isequal(mean([1 2; 3 4], 2), [1.5; 3.5]))
    """
    rest, options = take_pairs(args, {"Weights": None})
    how, dtype = parse_reduction(x, rest, *_CLASS_FLAGS), numeric_type(x)
    x = prims.cast(x, F64) if "double" in how.flags else x
    if options["Weights"] is None:
        result = average(x, how.axes, how.omit)
    else:
        weights = weights_for(x, options["Weights"], how.axes)
        counted = m.select(m.isnan(x), 0.0, weights) if how.omit else weights
        result = m.rdivide(total(m.times(floating(x), weights), how.axes, how.omit), total(counted, how.axes))
    return prims.cast(result, dtype) if "native" in how.flags and dtype.kind in "iu" else result


def any_along(mask: Value, axes: Sequence[int]) -> Value:
    if numel(mask):
        return prims.reduce("max", mask, axes)
    return m.gt(prims.reduce("sum", mask, axes), 0.0)


@builtin("any", lazy=True)
def any_(x: Value, dim: Value = None) -> Value:
    """any(A) is true where a column has an element that is neither zero nor NaN.

    any(A,dim), any(A,vecdim) and any(A,'all') choose the dimensions.

    Example:
        assert(any([0 0 3]) && ~any([]))
    """
    axes = parse_reduction(x, () if dim is None else (dim,)).axes
    if not is_logical(x):
        x = m.and_(m.ne(x, 0.0), m.eq(x, x)) if is_float(x) else m.ne(x, 0.0)
    return any_along(x, axes)


@builtin("all", lazy=True)
def all_(x: Value, dim: Value = None) -> Value:
    """all(A) is true where a column has no zero.

    all(A,dim), all(A,vecdim) and all(A,'all') choose the dimensions.

    Example:
        assert(~all([1 0 3]) && all([]))
    """
    axes = parse_reduction(x, () if dim is None else (dim,)).axes
    mask = x if is_logical(x) else m.ne(x, 0.0)
    return prims.reduce("min", mask, axes) if numel(x) else m.not_(any_along(mask, axes))


@builtin("anynan", lazy=True)
def anynan(x: Value) -> Value:
    """anynan(A) is true if any element is NaN.

    Example:
        assert(anynan([1 NaN; 2 3]) && ~anynan(Inf))
    """
    return any_(m.isnan(x), "all")


@builtin("allfinite", lazy=True)
def allfinite(x: Value) -> Value:
    """allfinite(A) is true if no element is Inf or NaN.

    Example:
        assert(allfinite(eye(2)) && ~allfinite([1 Inf]))
    """
    return all_(m.isfinite(x), "all")


@builtin("rmse", lazy=True)
def rmse(forecast: Value, actual: Value, *args: Value) -> Value:
    """rmse(F,A) is the root of the mean squared difference. It has the options of mean.

    Example:
        assert(rmse([1 9], [2 2]) == 5)
    """
    return m.sqrt(mean(m.power(m.abs(m.minus(floating(forecast), floating(actual))), 2.0), *args))


@builtin("mape", lazy=True)
def mape(forecast: Value, actual: Value, *args: Value) -> Value:
    """mape(F,A) is the mean absolute error, in percent of A. It has the options of mean.

    Example:
        assert(mape([1 6], [2 4]) == 50)
    """
    return m.times(
        mean(m.abs(m.rdivide(m.minus(floating(actual), floating(forecast)), floating(actual))), *args), 100.0
    )


def _running(name: str, x: Value, args: Sequence[Value]) -> Value:
    dtype = numeric_type(x)
    args, omit = take_nan_flag(args, omit=name not in _IDENTITY)
    args, flags = take_flags(args, "forward", "reverse")
    if len(args) > 1:
        raise MatlabError("MATLAB:maxrhs", "Too many input arguments.")
    axis, reverse = parse_axis(args[0] if args else None, x), "reverse" in flags
    if name in _IDENTITY:
        if dtype.kind in "iu":
            return _integer_scan(name, x, axis, reverse)
        return prims.scan(name, _terms(name, x, omit), axis, reverse)
    if prims.is_complex(x):
        step = np.frompyfunc(lambda a, b: prims.elementwise(name, a, b), 2, 1)
        array, flipped = to_array(x), (axis,) if reverse else ()
        if axis >= array.ndim:
            return x
        result = np.flip(step.accumulate(np.flip(array, flipped).astype(object), axis), flipped)
        result = result.astype(array.dtype)
    else:
        result = prims.scan(name, m.real(x) if dtype.kind == "f" else x, axis, reverse)
    if omit or dtype.kind != "f":
        return result
    return m.select(prims.scan("max", m.isnan(x), axis, reverse), np.nan, result)


def _define_running(name: str, meaning: str, expected: str) -> None:
    def body(x: Value, *args: Value) -> Value:
        return _running(name, x, args)

    body.__doc__ = f"""B = cum{name}(A) is the running {meaning} down each column, or along a vector.

    cum{name}(A,dim) chooses the dimension, and 'reverse' runs from its end.
    'omitnan' and 'includenan' say what NaN does.

    Example:
        assert(isequal(cum{name}([2 1 3]), {expected}))
    """
    builtin(f"cum{name}", lazy=True)(body)


_define_running("sum", "sum", "[2 3 6]")
_define_running("prod", "product", "[2 2 6]")
_define_running("max", "maximum", "[2 2 3]")
_define_running("min", "minimum", "[2 1 1]")


def _small_mean(x: np.ndarray, axis: int | None, keepdims: Any = False) -> Value:
    return np.add.reduce(x, axis, F64, keepdims=keepdims) / (x.size if axis is None else x.shape[axis])


def _small_sum(x: np.ndarray, axis: int | None, keepdims: Any = False) -> Value:
    return np.add.reduce(x, axis, F64 if x.dtype is BOOL else None, keepdims=keepdims)


def _small_any(x: np.ndarray, axis: int | None, keepdims: Any = False) -> Value:
    if axis is None and x.dtype is BOOL:
        return np.bool_(np.count_nonzero(x))  # in a third of the time
    return np.logical_or.reduce(x if x.dtype == BOOL else np.abs(x) > 0, axis, keepdims=keepdims)


def _small_cumsum(x: Value = None, *args: Value) -> Value | None:
    if args or not is_small(x):
        return None
    return np.add.accumulate(x, 1 if x.shape[0] == 1 else 0)


shortcut("sum")(small_reduction(_small_sum, F64, BOOL, C128, of_none=0.0))
shortcut("prod")(small_reduction(np.multiply.reduce, F64, of_none=1.0))
shortcut("mean")(small_reduction(_small_mean, F64, BOOL))
shortcut("any")(small_reduction(_small_any, BOOL, F64, of_none=False))
shortcut("all")(small_reduction(np.logical_and.reduce, BOOL, F64, of_none=True))
shortcut("cumsum")(_small_cumsum)
