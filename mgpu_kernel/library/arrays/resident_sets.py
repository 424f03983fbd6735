"""`unique` and `ismember` of real numbers, by sorting on the primitives, for arrays that are on a GPU."""

from __future__ import annotations

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.factorizations import picked
from mgpu_kernel.runtime.values import Object, Value, dtype_of, numel, shape_of


def are_wanted(*sets: Value) -> bool:
    dtypes = {None if isinstance(x, Object) or not numel(x) else dtype_of(x) for x in sets}
    (dtype, *others) = dtypes
    if others or dtype is None or dtype.kind not in "fiub" or (dtype.kind != "f" and dtype.itemsize == 8):
        return False
    engine = next((x.engine for x in sets if isinstance(x, Lazy) and x.size > 1), None)
    return (
        engine is not None
        and engine.settings.device != "cpu"
        and not prims.is_host_work(*sets, cpu_seconds=1e-7 * sum(map(numel, sets)))
    )


def _starts(ordered: Value) -> Value:
    """Which elements of a sorted column differ from the one before."""
    count = numel(ordered)
    return m.or_(m.ne(ordered, prims.take(ordered, 0, -1, 1, count)), m.eq(prims.iota((count, 1)), 1.0))


def unique(x: Value, nargout: int) -> tuple[Value, ...]:
    """As columns: the distinct values, where each first occurs, and which of them each element is."""
    column = prims.as_column(x)
    if nargout < 2:
        ordered = prims.sort(column, 0)
        return (prims.compress(ordered, _starts(ordered)),)
    order = prims.argsort(column, 0)
    starts = _starts(picked(column, order))
    firsts = prims.compress(order, starts)
    ranks = picked(prims.scan("sum", starts, 0), prims.argsort(order, 0)) if nargout > 2 else firsts
    return picked(column, firsts), firsts, ranks


def stable_unique(x: Value, nargout: int) -> tuple[Value, ...]:
    """The same, in the order in which the values first occur."""
    values, firsts, ranks = unique(x, max(nargout, 2))
    order = prims.argsort(firsts, 0)
    return (
        picked(values, order),
        picked(firsts, order),
        picked(prims.argsort(order, 0), ranks) if nargout > 2 else ranks,
    )


def places_in(a: Value, b: Value) -> Value:
    """For each element of `a`, where it first occurs in `b`, or 0. It is a binary search."""
    column, count = prims.as_column(b), numel(b)
    order = prims.argsort(column, 0)
    ordered, wanted = picked(column, order), prims.as_column(a)
    below = prims.full(shape_of(wanted), 0.0)  # how many of `b` are less
    for power in reversed(range(count.bit_length())):
        trial = m.min(m.plus(below, 2.0**power), float(count))
        below = m.select(m.lt(picked(ordered, trial), wanted), trial, below)
    at = m.min(m.plus(below, 1.0), float(count))
    return prims.reshape(m.select(m.eq(picked(ordered, at), wanted), picked(order, at), 0.0), shape_of(a))
