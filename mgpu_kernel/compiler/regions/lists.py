"""Cells and struct arrays that are used as lists: made, searched, lengthened and shortened."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm import builder
from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.translate import CODE, inlined, routine
from mgpu_kernel.backends.llvm.values import (
    ADDRESS,
    I64,
    Number,
    Pointer,
    Truth,
    Value,
    Whole,
    equal,
    least,
    negated,
)
from mgpu_kernel.compiler.lending import HEAVY_ITEMS, HEAVY_NUMBERS
from mgpu_kernel.compiler.regions import arrays, heap, objects, subscripts
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import Scope
from mgpu_kernel.compiler.regions.subscripts import Subscript
from mgpu_kernel.graph.nodes import BOOL, F64, I32
from mgpu_kernel.runtime import stores
from mgpu_kernel.runtime.values import Boxed, Cell, StructArray

_OBJECT, _FIELDS = np.dtype(object), py.slot_word(StructArray, "fields")


def _data_place(boxed: Any) -> Any:
    return (boxed.at(ADDRESS) + heap.BOXED_DATA).at(ADDRESS, "header")


@routine
def length_of(thing: Any, kind: Any) -> Any:
    """Of a vector of some kind whose elements lie side by side; else -1."""
    if py.type_of(thing) != kind:
        return -1
    array = _data_place(thing)[0]
    extents = py.extents_of(array)
    if (
        py.rank_of(array) != 2
        or not py.has_flags(array, py.IN_COLUMNS)
        or (extents[0] != 1 and extents[1] != 1)
    ):
        return -1
    return extents[0] * extents[1]


@routine
def _resize(boxed: Any, room: Any, first: Any, count: int) -> None:
    """Give a vector some of the elements that lie in the memory of an array."""
    array, extents = _data_place(boxed)[0], CODE.scratch(I64, 2)
    is_row = py.extents_of(array)[0] == 1
    extents[0], extents[1] = 1 if is_row else count, count if is_row else 1
    view = heap.view_of(room, first, extents)
    if not py.is_null(view):
        heap.replace(_data_place(boxed), view)


@routine
def _move_to_room(boxed: Any, data: Any, count: int) -> None:
    """Make a vector one longer, in new memory that has room for as many again."""
    length = CODE.scratch(I64)
    length[0] = 2 * count + 2
    room = py.make_array(CODE.address_of(_OBJECT), 1, length, py.null(CODE))
    if py.is_null(room):
        py.api(CODE, "PyErr_Clear", None)
        return
    fresh = py.data_of(room).at(ADDRESS, "header")
    for position in range(count):
        heap.replace(fresh + position, py.hold(data[position]))
    _resize(boxed, room, fresh, count + 1)
    py.release(room)


def _lengthen(boxed: Boxed, position: int) -> None:
    shape, _ = stores.place(boxed.shape, [position + 1.0], (1, 1))
    boxed.data = stores.grown(boxed.data, True, shape, boxed.filler())


@routine
def lengthened(boxed: Any, kind: Any, position: int) -> Any:
    """Where an owned container keeps an element, for which it grows if need be. The caller must fill a new one."""
    place = heap.element_place(boxed, kind, position, 0, True)
    if not py.is_null(place) or py.type_of(boxed) != kind:
        return place
    if position >= 0 and position == length_of(boxed, kind):
        array = _data_place(boxed)[0]
        room, data = py.base_of(array), py.data_of(array).at(ADDRESS, "header")
        is_flat = not py.is_null(room) and py.rank_of(room) == 1
        if is_flat and data + position < py.data_of(room).at(ADDRESS) + heap.size_of(room):
            _resize(boxed, array, data, position + 1)
        else:
            _move_to_room(boxed, data, position)
    else:
        number = py.api(CODE, "PyLong_FromSsize_t", ADDRESS, position)
        py.release(heap.call_python(_lengthen, boxed, number))
        py.release(number)
    return heap.element_place(boxed, kind, position, 0, True)


@routine
def remove(boxed: Any, position: int, count: int) -> None:
    """Take one of so many elements out of an owned vector. The shorter side of the gap moves."""
    data = py.data_of(_data_place(boxed)[0]).at(ADDRESS, "header")
    gone = data[position]
    if position < count - 1 - position:
        heap.move_bytes(data + 1, data, 8 * position)
        data[0] = py.hold(CODE.address_of(None))
        _resize(boxed, _data_place(boxed)[0], data + 1, count - 1)
    else:
        heap.move_bytes(data + position, data + (position + 1), 8 * (count - 1 - position))
        data[count - 1] = py.hold(CODE.address_of(None))
        _resize(boxed, _data_place(boxed)[0], data, count - 1)
    py.release(gone)


@routine
def _new_boxed(kind: Any, extents: Any) -> Any:
    array = py.make_array(CODE.address_of(_OBJECT), 2, extents, py.null(CODE))
    if py.is_null(array):
        py.api(CODE, "PyErr_Clear", None)
        return array
    cell = py.api(CODE, "PyType_GenericAlloc", ADDRESS, kind, 0)
    _data_place(cell)[0] = array
    return cell


@inlined
def _is_heavy_array(thing: Any) -> Any:
    if py.has_type(thing, np.ndarray):
        return heap.size_of(thing) >= HEAVY_NUMBERS
    is_boxed = py.has_type(thing, Cell) or py.has_type(thing, StructArray)
    return is_boxed and heap.size_of(_data_place(thing)[0]) >= HEAVY_ITEMS


@routine
def is_heavy(thing: Any, record: Any) -> Any:
    """Whether a value, or a field of it, is better lent to a function than copied. `record` is its likely class."""
    fields = py.attribute(thing, heap.RECORD_FIELDS) if py.type_of(thing) == record else thing
    if not py.has_type(fields, dict):
        return _is_heavy_array(thing)
    place, field = CODE.scratch(I64), CODE.scratch(ADDRESS)
    place[0] = 0
    while py.api(CODE, "PyDict_Next", I32, fields, place, py.null(CODE), field):
        if _is_heavy_array(field[0]):
            return True
    return False


def new_cell(scope: Scope, dims: arrays.Dims) -> Value:
    """A new reference, or null."""
    return _new_boxed(scope.code, scope.code.address_of(Cell), arrays.extents_array(scope, dims))


def blank_cell(scope: Scope, dims: arrays.Dims) -> Thing:
    """The caller must fill it."""
    return Thing(scope.keep(new_cell(scope, dims)), Cell)


def places_of(cell: Thing) -> Pointer:
    return py.data_of(py.attribute(cell.pointer, heap.BOXED_DATA)).at(ADDRESS, "header")


def cell_of(scope: Scope, rows: Sequence[Sequence[Operand]]) -> Thing:
    """`{a, b; c, d}`."""
    scope.require(len({len(row) for row in rows}) == 1 and bool(rows[0]))
    items = [objects.boxed(scope, each) for column in zip(*rows, strict=True) for each in column]
    cell = blank_cell(scope, (len(rows), len(rows[0])))
    for position, item in enumerate(items):
        heap.replace(scope.code, places_of(cell) + position, py.hold(item))
    return cell


def _element(thing: Value, kind: type, position: Whole) -> Value:
    code = thing.code
    return heap.element_place(code, thing, code.address_of(kind), position, 0, True).at(ADDRESS, "header")[0]


def part_of(scope: Scope, base: Thing, given: Sequence[Subscript]) -> Thing:
    """`base(given)`, of a cell or of a struct array. The second gives other than one element."""
    code, kind = scope.code, base.hint
    scope.require(py.has_type(base.pointer, kind))
    places = arrays.linear(
        F64, objects.dims_of(scope, base), lambda position: arrays.counted(position).number
    )
    chosen = subscripts.read(scope, places, given)
    scope.require(len(chosen.dims) == 2 and (kind is Cell or negated(equal(chosen.count, 1))))
    place = arrays.flat_of(arrays.stored(scope, chosen))
    part = Thing(
        scope.keep(_new_boxed(code, code.address_of(kind), arrays.extents_array(scope, chosen.dims))), kind
    )
    if kind is StructArray:
        (part.pointer.at(ADDRESS) + _FIELDS).at(ADDRESS, "header")[0] = py.hold(
            py.attribute(base.pointer, _FIELDS)
        )
    with code.loop(0, chosen.count) as position:
        heap.replace(
            code, places_of(part) + position, py.hold(_element(base.pointer, kind, place(position).to(I64)))
        )
    return part


def _gathered(scope: Scope, array: Array) -> Array:
    result = arrays.allocate(scope, array.dtype, array.dims)
    data, flat = result.data, arrays.flat_of(array)
    assert data is not None
    arrays.each(scope, (array.count,), lambda at: data.__setitem__(at[0], flat(at[0])), builder.IN_ORDER)
    return result


def field_row(scope: Scope, structs: Thing, key: Value, dtype: np.dtype) -> Array:
    """`[structs.key]`, where each is a double or a logical scalar."""
    code, thing, kind = scope.code, structs.pointer, float if dtype == F64 else bool
    is_one = py.has_type(thing, dict)
    scope.require(is_one | py.has_type(thing, StructArray))
    rows, columns = objects.dims_of(scope, structs)
    may_be_empty = dtype == F64 and getattr(scope.probe.kind(), "shape", (1,))[0] != 1  # and so give []
    height = least(rows * columns, 1) if may_be_empty else 1

    def has_field() -> Truth:
        return may_be_empty and py.api(
            code, "PySequence_Contains", I32, py.attribute(thing, _FIELDS), key
        ).equals(1)

    scope.require(code.choose(rows * columns > 0, lambda: True, has_field))

    def number(position: Whole) -> Number:
        item = py.item_of(
            code.choose(is_one, lambda: thing, lambda: _element(thing, StructArray, position)), key
        )
        is_fit = code.choose(py.is_null(item), lambda: False, lambda: py.has_type(item, kind))
        code.doubt(is_fit ^ True)
        if dtype == BOOL:
            return py.is_same(item, True)
        return code.choose(is_fit, lambda: py.number_in(item)[0], lambda: 0.0)

    result = _gathered(scope, arrays.linear(dtype, (height, rows * columns), number))
    result.may_be_scalar = True
    return result


def matches(scope: Scope, cell: Thing, text: Value, *, are_all_text: bool) -> Array:
    """Which elements of a cell are some text."""
    code = scope.code
    scope.require(py.has_type(cell.pointer, Cell))

    def is_match(position: Whole) -> Number:
        item = _element(cell.pointer, Cell, position)
        is_text = py.has_type(item, str)
        is_numeric = are_all_text is False and heap.is_like(code, item, code.address_of(F64), 2)
        code.doubt((is_text | is_numeric) ^ True)
        return code.choose(is_text, lambda: heap.is_same_text(code, item, text), lambda: False)

    return _gathered(scope, arrays.linear(BOOL, objects.dims_of(scope, cell), is_match))
