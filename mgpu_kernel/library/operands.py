"""Conversions and checks that many topics share. They leave an array where it is."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.eager_or_lazy import any_true, operand
from mgpu_kernel.runtime.values import Value, dtype_of, is_dlarray, is_float


def as_double(x: Value) -> Value:
    return x if dtype_of(x) == F64 else prims.cast(x, F64)


def as_floats(value: Value) -> Value:
    return value if is_float(value) else prims.cast(value, F64)


def anywhere(mask: Value) -> bool:
    """Whether any element of a logical array is true. For a lazy one, this waits."""
    return mask if type(mask) is bool else any_true(operand(mask))


def whole_reduction(name: str, x: Value) -> Value:
    return prims.reduce(name, prims.as_column(x), [0])


def all_whole_within(x: Value, least: float, most: float) -> bool:
    if type(x) is float:
        return least <= x <= most and x.is_integer()
    if type(x) is np.ndarray and x.dtype is F64 and x.size:
        flat = x.ravel("K")  # on a few elements, `min`, `max` and `all` cost several times as much as these
        low, high = flat.item(flat.argmin()), flat.item(flat.argmax())
        return least <= low and high <= most and not np.count_nonzero(flat != np.floor(flat))
    if isinstance(x, Lazy) and x.node.whole and least <= x.node.bounds[0] and x.node.bounds[1] <= most:
        return True
    outside = m.or_(m.lt(x, float(least)), m.gt(x, float(most)))
    return not prims.is_complex(x) and not anywhere(m.or_(outside, m.ne(x, m.floor(x))))


def constant(x: Value) -> Value:
    """The numbers of a value. No gradient passes through them."""
    return x.engine.alias(x, None) if is_dlarray(x) else x
