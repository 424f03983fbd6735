"""Combining values by their subscripts."""

from __future__ import annotations

import itertools
import math
import sys

import numpy as np

from mgpu_kernel.backends.cpu.sorting import sorting_order
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F64, trim
from mgpu_kernel.library.arrays.finding import linear_indices
from mgpu_kernel.library.arrays.formulas import m
from mgpu_kernel.library.operands import all_whole_within, as_double, whole_reduction
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_ints
from mgpu_kernel.runtime.calls import FunctionHandle, NamedHandle, to_function
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives.eager_or_lazy import check_fits
from mgpu_kernel.runtime.registry import Builtin, call_builtin, topic
from mgpu_kernel.runtime.values import (
    EMPTY,
    Boxed,
    Cell,
    Value,
    dtype_of,
    elements_of,
    gather,
    is_float,
    is_integer,
    normalize,
    numel,
    object_array,
    rewrap,
    shape_of,
    to_array,
    to_float,
)

builtin = topic("Arrays")


def sums_at(values: Value, subscripts: Value, extent: int) -> Value:
    """A column of sums, from a column of valid subscripts."""
    if not numel(subscripts):
        return prims.full((extent, 1), 0.0, (dtype_of(values) or F64) if is_float(values) else F64)
    return prims.accumulate(values, subscripts, extent)


def _parse_subscripts(subs: Value, size: Value) -> tuple[list[Value], list[int]]:
    """A column of doubles for each dimension, and the extents of the result."""
    if isinstance(subs, Cell):
        columns = [prims.as_column(each) for each in subs.items()]
    elif shape_of(subs) == (0, 0):
        columns = [np.zeros((0, 1))] * 2
    else:
        columns = [prims.take(subs, 1, at, 1, 1) for at in range(shape_of(subs)[1])]
    columns = [as_double(column) for column in columns]
    valid = len(set(map(shape_of, columns))) == 1 and len(shape_of(columns[0])) == 2
    if valid and numel(size):  # one check of the data, which a replayed loop can leave on the device
        extents = parse_ints(size)
        limits = _limits(extents, len(columns))
        if len(limits) == len(columns) and all(map(all_whole_within, columns, itertools.repeat(1), limits)):
            return columns, extents
    if not valid or not all(all_whole_within(column, 1, sys.maxsize) for column in columns):
        raise MatlabError(
            "MATLAB:accumarray:nonPositiveSubs", "First input SUBS must contain positive integer subscripts."
        )
    return columns, _result_extents(columns, size)


def _limits(extents: list[int], count: int) -> list[int]:
    return [math.prod(extents)] if count == 1 and len(extents) == 2 and 1 in extents else extents


def _result_extents(columns: list[Value], size: Value) -> list[int]:
    needed = [int(to_float(whole_reduction("max", column))) if numel(column) else 0 for column in columns]
    if not numel(size):
        return needed
    extents = parse_ints(size)
    available = _limits(extents, len(needed))
    fits = len(available) == len(needed) and all(a >= b for a, b in zip(available, needed, strict=True))
    if not fits and numel(columns[0]):
        raise MatlabError(
            "MATLAB:accumarray:badSZ",
            "Third input SZ must have one extent for each column of SUBS, or be [N 1] for one column, "
            "and satisfy ALL(MAX(SUBS)<=SZ).",
        )
    return extents


def _by_groups(
    function: FunctionHandle, name: str, values: Value, places: Value, count: int, fill: Value
) -> Value:
    """A column of the results of a function on each group of values, on the host."""
    targets = to_array(gather(places, "accumarray")).ravel().astype(np.intp) - 1
    data = np.broadcast_to(to_array(gather(values, "accumarray")), (targets.size, 1))
    sizes = np.bincount(targets, minlength=count)
    filled = np.flatnonzero(sizes)
    if name in ("max", "min") and data.dtype.kind in "fiub" and data.size:
        extremes = np.empty(count, data.dtype)
        extremes[targets] = data[:, 0]
        (np.fmax if name == "max" else np.fmin).at(extremes, targets, data[:, 0])
        results = extremes[filled, None]
    else:
        groups = np.split(data[sorting_order(0, False, targets) - 1], sizes[filled].cumsum())[:-1]
        each = [gather(function.one(normalize(group))) for group in groups]
        if any(numel(result) != 1 for result in each):
            raise MatlabError("MATLAB:accumarray:nonScalarResult", "The function must return a scalar value.")
        results = gather(concatenate(0, each)) if each else np.zeros((0, 1))
    elements = elements_of(results)
    if isinstance(results, Boxed):
        blank = (
            elements_of(fill) if isinstance(fill, Boxed) and numel(fill) else object_array([results.filler()])
        )
    else:
        filler = fill if numel(fill) else 0.0
        blank = to_array(prims.cast(filler, elements.dtype)).astype(elements.dtype)
    column = np.tile(blank, (count, 1))
    column[filled] = elements
    return rewrap(results, column)


@builtin("accumarray", lazy=True, pure=True)  # a function that it calls counts its own effects
def accumarray(
    subs: Value,
    values: Value,
    size: Value = EMPTY,
    fun: Value = EMPTY,
    fill: Value = EMPTY,
    sparse: Value = False,
) -> Value:
    """accumarray(subs,val) sums the values that have the same subscripts, which are the rows of subs.

    accumarray(subs,val,sz,fun,fillval,issparse) also gives the size, another function than sum,
    the value where there is no subscript, and whether the result is sparse. Any of these may be [].

    Example:
        assert(isequal(accumarray([1; 3; 1], [10 20 30]), [40; 0; 20]))
    """
    columns, extents = _parse_subscripts(subs, size)
    if numel(values) not in (1, numel(columns[0])) or dtype_of(values) is None:
        raise MatlabError(
            "MATLAB:accumarray:valSizeMismatch",
            "Second input VAL must be a vector with one element for each row in SUBS, or a scalar.",
        )
    shape, count = trim(extents), math.prod(extents)
    values = prims.as_column(values)
    function = to_function(fun) if numel(fun) else None
    is_builtin = isinstance(function, NamedHandle) and isinstance(function.function, Builtin)
    name = "sum" if function is None else function.text if is_builtin else ""
    if prims.truth(sparse) and name == "sum" and len(columns) == 2:
        return call_builtin("sparse", *columns, values, *map(float, shape))
    check_fits(shape, F64)
    places = linear_indices(extents, columns) if len(columns) == len(extents) else columns[0]
    if name in ("numel", "length"):
        name, values = "sum", 1.0
    if function is None or name in ("sum", "mean"):
        result = sums_at(values, places, count)
        if name == "mean":
            result = m.rdivide(result, m.max(sums_at(1.0, places, count), 1.0))
        elif is_integer(values):
            result = prims.cast(result, values.dtype)
        if numel(fill):
            result = m.select(m.eq(sums_at(1.0, places, count), 0.0), fill, result)
    else:
        result = _by_groups(function, name, values, places, count, fill)
    result = prims.reshape(result, shape)
    return call_builtin("sparse", result) if prims.truth(sparse) else result
