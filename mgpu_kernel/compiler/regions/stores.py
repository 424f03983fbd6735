"""Storing into part of an array, growing it, and deleting from it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mgpu_kernel.backends.llvm import builder
from mgpu_kernel.backends.llvm.values import (
    I64,
    Number,
    Truth,
    Value,
    Whole,
    both,
    equal,
    greatest,
    negated,
    select,
)
from mgpu_kernel.compiler.kinds import Extents, Numeric
from mgpu_kernel.compiler.regions import arithmetic, arrays, heap, objects, subscripts
from mgpu_kernel.compiler.regions.arrays import Array, Dims, Index
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.compiler.regions.subscripts import Pick, Subscript
from mgpu_kernel.graph.nodes import BOOL
from mgpu_kernel.runtime.subscripts import indexed_extents
from mgpu_kernel.runtime.values import CHAR

Commit = Callable[[], None]  # it has no guards, but for want of memory


class Target(NamedTuple):
    """An array that may be changed in place."""

    array: Array
    name: str  # of the variable that it is, or is in
    spelling: str  # of the whole left side
    replace: Callable[[Value], None] | None = (
        None  # puts a new reference in its place, if its size may change
    )
    shape: Extents = (None, None)  # the extents that must then stay as they are
    is_copy: Truth = False  # whether a store would be lost unless it is replaced
    is_contained: bool = False  # if so, it is complex only while it has an imaginary part


def _ready(scope: Scope, target: Target, value: Array, picks: Sequence[Pick]) -> Array:
    """The value in the target's class, such that storing it cannot fail or change it."""
    dtype = target.array.dtype
    if (value.dtype.kind == "c" != dtype.kind) or (dtype == CHAR != value.dtype):
        raise Uncovered
    value = arithmetic.cast(scope, value, dtype)
    if target.is_contained and dtype.kind == "c":
        value = arrays.stored(scope, value)
        scope.require(both(value.count > 0, *(each.count > 0 for each in picks)))
        scope.require(
            negated(equal(scope.code.typed(arrays.flat_of(value)(value.count - 1), dtype).imag, 0.0))
        )
    is_in_step = not scope.saved and target.replace is None and all(each.step is not None for each in picks)
    overlaps = any(
        x.name == target.name and not (is_in_step and x.spelling == target.spelling) for x in value.reads
    )
    return arrays.detached(scope, value) if overlaps or value.is_risky or value.is_small else value


def _source(scope: Scope, value: Array, counts: Dims) -> Callable[[Index], Number]:
    """The element of a value that goes to each place, once the sizes are known to fit."""
    if value.is_scalar:
        return lambda index: value.number
    wanted = [axis for axis, count in enumerate(counts) if count != 1]
    own = [axis for axis, extent in enumerate(value.dims) if extent != 1]
    is_loose = value.may_be_scalar or scope.is_cautious
    if len(own) == len(wanted) > 1 and not is_loose:
        scope.require(both(*(equal(value.dims[a], counts[b]) for a, b in zip(own, wanted, strict=True))))
        places = dict(zip(own, wanted, strict=True))
        return lambda index: value.at(
            [index[places[axis]] if axis in places else 0 for axis in range(len(value.dims))]
        )
    total = math.prod(counts)
    if len(counts) == 1:
        fits = equal(value.count, total)
    elif len(wanted) <= 1:
        fits = equal(value.count, total) & (sum(negated(equal(each, 1)) for each in value.dims) <= 1)
    else:
        fits = arrays.same_dims(value.dims, [counts[axis] for axis in wanted]) | arrays.same_dims(
            value.dims, counts
        )
    is_one = equal(value.count, 1) if is_loose else False
    scope.require(fits | is_one)
    flat = arrays.flat_of(value if arrays.has_flat(value) or value.is_small else arrays.stored(scope, value))
    return lambda index: flat(select(is_one, 0, arrays.position_of(index, counts)))


def store(scope: Scope, target: Target, given: Sequence[Subscript], value: Array) -> Commit:
    """Check `target(given) = value`, and give what then does it."""
    array, may_grow = target.array, target.replace is not None
    if not given:
        raise Uncovered
    if (
        len(given) == 1
        and given[0] is not None
        and given[0].dtype == BOOL
        and value.is_scalar
        and not given[0].is_scalar
    ):
        scope.require(negated(target.is_copy))
        return _store_under_mask(scope, target, given[0], value)
    if may_grow and not (len(array.dims) == 2 >= len(given) or len(array.dims) == len(given)):
        if scope.is_cautious and len(given) > 2:  # it gains a dimension
            raise Uncovered
        may_grow = False
    extents = indexed_extents(array.dims, len(given))
    if may_grow and len(given) > 2:
        scope.require(array.count > 0)  # or a colon would take the value's extent
    if may_grow and len(given) == 2 and None in given:  # in `[]`, a colon takes the value's length
        is_blank = equal(extents[0], 0) & equal(extents[1], 0)
        other = given[given[0] is None]
        if other is None or not other.is_scalar:
            scope.require(negated(is_blank))
        else:
            extents = tuple(
                select(is_blank, value.count, n) if x is None else n
                for x, n in zip(given, extents, strict=True)
            )
    picks = [subscripts.pick(scope, x, n, may_grow=may_grow) for x, n in zip(given, extents, strict=True)]
    value, counts = _ready(scope, target, value, picks), tuple(each.count for each in picks)
    source = _source(scope, value, counts)
    larger = _kept(scope, target, _needed(scope, array.dims, picks)) if may_grow else None
    scope.require(negated(target.is_copy & (larger is None or arrays.same_dims(larger, array.dims))))

    def write(into: Array) -> None:
        data, shape = into.data, indexed_extents(into.dims, len(picks))
        assert data is not None

        def put(index: Index) -> None:
            data[
                arrays.position_of([each.position(at) for each, at in zip(picks, index, strict=True)], shape)
            ] = source(index)

        is_distinct = all(each.step is not None for each in picks)
        arrays.each(scope, counts, put, builder.INDEPENDENT if is_distinct else builder.IN_ORDER, value.cost)

    is_element = len(counts) == 2 and counts == (1, 1)
    return lambda: (
        write(array) if larger is None else _grow(scope, target, larger, write, is_element=is_element)
    )


def _store_under_mask(scope: Scope, target: Target, mask: Array, value: Array) -> Commit:
    array, number = target.array, _ready(scope, target, value, ()).number
    scope.require(mask.count <= array.count)
    if mask.is_risky or any(each.name == target.name and each.spelling != target.name for each in mask.reads):
        mask = arrays.detached(scope, mask)
    mask = arrays.detached(scope, mask) if mask.is_small else mask
    mask = arrays.reshaped(scope, mask, (mask.count, 1)) if mask.flat else mask
    data = array.data
    assert data is not None

    def put(index: Index) -> None:
        position = arrays.position_of(index, mask.dims)
        data[position] = select(mask.at(index), number, data[position])

    return lambda: arrays.each(scope, mask.dims, put, cost=mask.cost)


def _needed(scope: Scope, dims: Dims, picks: Sequence[Pick]) -> Dims:
    """The extents that a store makes an array grow to."""
    if len(picks) == len(dims):
        return tuple(greatest(extent, each.top) for extent, each in zip(dims, picks, strict=True))
    rows, columns = dims
    top = picks[0].top
    grows, is_row = top > rows * columns, rows <= 1
    scope.require(negated(grows) | is_row | equal(columns, 1))
    return select(grows, select(is_row, 1, top), rows), select(grows & is_row, top, columns)


def _kept(scope: Scope, target: Target, dims: Dims) -> Dims:
    scope.require(
        both(*(equal(own, fixed) for own, fixed in zip(dims, target.shape, strict=True) if fixed is not None))
    )
    return tuple(own if fixed is None else fixed for own, fixed in zip(dims, target.shape, strict=True))


def _grow(
    scope: Scope, target: Target, dims: Dims, write: Callable[[Array], None], *, is_element: bool = False
) -> None:
    """The holder gets the larger array only once it is written, since it may keep it in another form."""
    array, code = target.array, scope.code
    assert target.replace is not None and array.owner is not None
    owner, grows = code.cell(array.owner), negated(arrays.same_dims(dims, array.dims))
    with code.when(grows):
        if len(dims) == 2:
            larger = heap.grown(
                code, array.owner, arrays.extents_array(scope, dims), array.dtype.itemsize, is_element
            )
        else:
            extents = arrays.from_items(I64, (len(dims), 1), dims)
            larger = heap.with_pages(
                array.owner, arrays.copied(scope, extents, arrays.allocate(scope, I64, extents.dims)).owner
            )
        owner.set(scope.present(larger))
    write(objects.on_heap(owner.get(), Numeric(array.dtype, target.shape)))
    with code.when(grows):
        target.replace(owner.get())


def append(scope: Scope, target: Target, part: Array, axis: int) -> None:
    """`target = cat(axis + 1, target, part)`, for a part of the target's class."""
    array = target.array
    if len(array.dims) > 2 or len(part.dims) > 2:
        raise Uncovered
    part = arrays.detached(scope, part)
    is_blank = equal(array.count, 0) & negated(equal(array.dims[1 - axis], part.dims[1 - axis]))
    is_nothing = equal(part.dims[0], 0) & equal(part.dims[1], 0)
    scope.require(
        is_nothing
        | equal(array.dims[1 - axis], part.dims[1 - axis])
        | (equal(array.dims[0], 0) & equal(array.dims[1], 0))
    )
    start = select(is_blank, 0, array.dims[axis])
    dims = [start + part.dims[axis], part.dims[1 - axis]][:: -1 if axis else 1]
    kept = _kept(
        scope, target, tuple(select(is_nothing, *pair) for pair in zip(array.dims, dims, strict=True))
    )
    _grow(scope, target, kept, lambda into: place(scope, into, part, axis, start))


def place(scope: Scope, into: Array, part: Array, axis: int, start: Whole) -> None:
    """Write a block into an array in memory, from some position along an axis."""
    data, rank = into.data, max(len(into.dims), axis + 1)
    assert data is not None
    first = data + start * math.prod(arrays.padded(into.dims, rank)[:axis])
    if all(each == 1 for each in into.dims[axis + 1 :]):
        arrays.fill(scope, first, part)
    else:
        arrays.each(
            scope,
            part.dims,
            lambda at: first.__setitem__(arrays.position_of(at, into.dims), part.at(at)),
            cost=part.cost,
        )


def delete(scope: Scope, target: Target, given: Sequence[Subscript]) -> None:
    """`target(given) = []`, of a stretch of a vector or of whole columns."""
    array = target.array
    if len(array.dims) > 2 or not (len(given) == 1 or (len(given) == 2 and given[0] is None)):
        raise Uncovered
    (rows, columns), last = array.dims, given[-1]
    if last is None or last.dtype == BOOL or not (last.is_scalar or (last.run and last.run[1] == 1)):
        raise Uncovered
    gap = subscripts.pick(scope, last, columns if len(given) == 2 else array.count)
    if len(given) == 2:
        dims, width = (rows, columns - gap.count), rows * array.dtype.itemsize
    else:
        scope.require(equal(rows, 1) | equal(columns, 1))
        left, width = array.count - gap.count, array.dtype.itemsize
        dims = select(equal(rows, 1), 1, left), select(equal(rows, 1), left, 1)
    assert target.replace is not None
    dims = _kept(scope, target, dims)
    with scope.code.when(gap.count > 0):
        sizes = (gap.position(0) * width, gap.count * width, array.count * array.dtype.itemsize)
        target.replace(
            scope.present(heap.shortened(scope.code, array.owner, arrays.extents_array(scope, dims), *sizes))
        )


def without(scope: Scope, array: Array, given: Sequence[Subscript]) -> Array:
    """What `array(given) = []` leaves of a matrix, where one subscript says what goes."""
    axes = [axis for axis, each in enumerate(given) if each is not None]
    if len(axes) != 1 or len(array.dims) > 2 or len(given) > 2:
        raise Uncovered
    extent = indexed_extents(array.dims, len(given))[axes[0]]
    gone = subscripts.pick(scope, given[axes[0]], extent)
    kept = arrays.copied(scope, arrays.linear(BOOL, (extent, 1), lambda k: True))
    flags = kept.data
    assert flags is not None
    arrays.each(
        scope, (gone.count,), lambda at: flags.__setitem__(gone.position(at[0]), False), builder.IN_ORDER
    )
    kept.dims = (scope.code.typed(extent), scope.code.typed(1))
    positions = subscripts.found(scope, kept)
    count, position = positions.count, arrays.flat_of(positions)
    if len(given) == 2:
        dims = (count, array.dims[1]) if axes[0] == 0 else (array.dims[0], count)
        return array.view(
            dims, lambda at: array.at([position(k) if axis == axes[0] else k for axis, k in enumerate(at)])
        )
    rows, columns = array.dims
    scope.require(equal(rows, 1) | equal(columns, 1) | equal(gone.count, 0))
    is_whole, is_row, flat = equal(gone.count, 0), equal(rows, 1), arrays.flat_of(array)
    dims = (
        (1, count)
        if rows == 1
        else (
            select(is_whole, rows, select(is_row, 1, count)),
            select(is_whole, columns, select(is_row, count, 1)),
        )
    )
    return array.view(
        dims, lambda at: flat(position(arrays.position_of(at, dims))), lambda k: flat(position(k))
    )
