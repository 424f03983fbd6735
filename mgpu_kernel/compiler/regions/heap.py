"""Routines by which compiled code makes, checks, grows and lets go of Python's objects.

A `place` is the address of a word that is null or owns a reference. A routine that fails gives null, and
leaves every value as it was.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.translate import CODE, inlined, routine
from mgpu_kernel.backends.llvm.values import ADDRESS, I8, I64, Pointer, Value, Whole
from mgpu_kernel.compiler.kinds import Numeric, fits, is_complex_by_class, kind_of
from mgpu_kernel.compiler.regions.slots import as_held, conformed
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.graph.nodes import BOOL, C128, F64, I32
from mgpu_kernel.runtime import stores
from mgpu_kernel.runtime.values import CHAR, Boxed, Cell, Record, StructArray

BOXED_DATA = py.slot_word(Boxed, "data")
RECORD_FIELDS = py.slot_word(Record, "fields")
_READABLE = py.IN_COLUMNS | py.ALIGNED
_ONE_BY_ONE = np.ones(2, np.int64)
MOST_ELEMENTS = 1 << 27  # the interpreter makes larger arrays, after a look at the free memory
_MOST_MOVED = 1 << 17  # bytes: the interpreter adds rows to a larger matrix, and leaves room for more
NOT_TEXT, NO_CHARACTERS = -2, -1


def address_array(code: Builder, *things: Value) -> Pointer:
    array = code.scratch(ADDRESS, max(len(things), 1))
    for position, thing in enumerate(things):
        array[position] = thing
    return array


def call_python(function: Callable[..., Any], *things: Value) -> Value:
    """A new reference to what a function gives, or null if it raises."""
    code = things[0].code
    args = (code.address_of(function), address_array(code, *things), len(things), py.null(code))
    result = py.api(code, "PyObject_Vectorcall", ADDRESS, *args)
    with code.when(py.is_null(result)):
        py.api(code, "PyErr_Clear", None)
    return result


def move_bytes(target: Value, source: Value, count: Whole) -> None:
    target.code.call("memmove", ADDRESS, target, source, count)


def clear_bytes(target: Value, count: Any) -> None:
    code = target.code
    code.call("llvm.memset.p0.i64", None, target, code.typed(0, I8), count, False)


@routine
def replace(place: Any, thing: Any) -> None:
    """The place takes over a reference."""
    old = place[0]
    place[0] = thing
    py.release(old)


@inlined
def size_of(array: Any) -> Any:
    size, extents = 1, py.extents_of(array)
    for axis in range(py.rank_of(array)):
        size *= extents[axis]
    return size


@inlined
def _owns_memory(array: Any) -> Any:
    """As `ownership.owns_memory`."""
    base = py.base_of(array)
    if not (py.is_held_once(array) and py.has_flags(array, py.WRITEABLE)):
        return False
    if py.is_null(base):
        return True
    return py.has_type(base, np.ndarray) and py.is_held_once(base) and py.is_null(py.base_of(base))


@inlined
def is_like(thing: Any, dtype: Any, rank: int) -> Any:
    if not py.has_type(thing, np.ndarray):
        return False
    return (py.dtype_object(thing) == dtype) & (py.rank_of(thing) == rank) & py.has_flags(thing, _READABLE)


@routine
def allocate(place: Any, dtype: Any, rank: int, extents: Any) -> Any:
    """Make an array, and give it."""
    size = 1.0
    for axis in range(rank):
        size *= max(extents[axis], 1)
    if size > MOST_ELEMENTS:
        return py.null(CODE)
    array = py.make_array(dtype, rank, extents, py.null(CODE))
    if py.is_null(array):
        py.api(CODE, "PyErr_Clear", None)
    replace(place, array)
    return array


@routine
def reuse(old: Any, place: Any, dtype: Any, rank: int, extents: Any) -> Any:
    """The same, but take the array that a variable is about to let go of, if it serves."""
    if not py.is_null(old) and is_like(old, dtype, rank) and _owns_memory(old):
        own, differences = py.extents_of(old), 0
        for axis in range(rank):
            differences |= own[axis] ^ extents[axis]
        if differences == 0:
            replace(place, py.hold(old))
            return old
    return allocate(place, dtype, rank, extents)


def _conformed(value: Any, dtype: np.dtype, rank: int, holder: Any, key: Any) -> np.ndarray:
    """An equal array takes the value's place in its holder, so that the next read finds it ready."""
    if not (fits(kind_of(value), Numeric(dtype, (None,) * rank)) or (type(value) is str and dtype == CHAR)):
        raise TypeError
    array = conformed(value, dtype, rank)
    if type(value) in (np.ndarray, Lazy) and (array.dtype, array.shape) == (value.dtype, value.shape):
        if type(value) is Lazy and is_complex_by_class(array) != value.stays_complex:
            return array  # it has turned out to be real
        if type(holder) is dict and holder.get(key) is value:
            holder[key] = array
        elif type(holder) is Cell and holder.data[at := np.unravel_index(key, holder.shape, "F")] is value:
            holder.data[at] = array
    return array


def _conformed_and_kept(value: Any, *others: Any) -> tuple[np.ndarray, Any]:
    """The statement may still be reading the value."""
    return _conformed(value, *others), value


@routine
def as_array(thing: Any, dtype: Any, rank: int, place: Any, holder: Any, key: Any, position: int) -> Any:
    """An object as an array in column order. It was read from a dict by a key, or from a cell at a position."""
    if is_like(thing, dtype, rank):
        return thing
    if py.has_type(thing, float) and py.is_same(dtype, F64) and rank == 2:
        element = py.number_in(thing)[0]
        array = allocate(place, dtype, rank, CODE.typed(_ONE_BY_ONE.ctypes.data).at(I64))
        if not py.is_null(array):
            py.data_of(array).at(F64)[0] = element
        return array
    axes, number = (
        py.api(CODE, "PyLong_FromSsize_t", ADDRESS, rank),
        py.api(CODE, "PyLong_FromSsize_t", ADDRESS, position),
    )
    pair = call_python(_conformed_and_kept, thing, dtype, axes, holder, number if py.is_null(key) else key)
    py.release(axes)
    py.release(number)
    replace(place, pair)
    return pair if py.is_null(pair) else py.api(CODE, "PyTuple_GetItem", ADDRESS, pair, 0)


@routine
def as_value(array: Any, place: Any) -> Any:
    """An array of compiled code's as the interpreter would hold it."""
    dtype, size, rank, data = py.dtype_object(array), size_of(array), py.rank_of(array), py.data_of(array)
    if size == 1 and py.is_same(dtype, F64):
        replace(place, py.api(CODE, "PyFloat_FromDouble", ADDRESS, data.at(F64)[0]))
    elif py.is_same(dtype, CHAR) and rank == 2 and py.extents_of(array)[0] == 1 and size > 0:
        replace(place, py.api(CODE, "PyUnicode_FromKindAndData", ADDRESS, np.int32(4), data, size))
    elif size > 1 and py.is_same(dtype, C128) and rank == 2 and data.at(C128)[size - 1].imag != 0.0:
        return array
    else:
        is_plain = py.is_same(dtype, F64) or py.is_same(dtype, BOOL)
        if is_plain and size != 1 and (rank == 2 or py.extents_of(array)[rank - 1] != 1):
            return array
        replace(place, call_python(as_held, array))
    return place[0]


@routine
def complex_value(real: float, imaginary: float, stays_complex: Any) -> Any:
    if imaginary == 0.0 and not stays_complex:
        return py.api(CODE, "PyFloat_FromDouble", ADDRESS, real)
    return py.api(CODE, "PyComplex_FromDoubles", ADDRESS, real, imaginary)


@routine
def text_length(thing: Any) -> Any:
    """Of a `str`; `NO_CHARACTERS` for a 1-by-0 char array, and `NOT_TEXT` for anything else."""
    if py.has_type(thing, str):
        return py.api(CODE, "PyUnicode_GetLength", I64, thing)
    if is_like(thing, CODE.address_of(CHAR), 2) and py.extents_of(thing)[0] == 1 and size_of(thing) == 0:
        return NO_CHARACTERS
    return NOT_TEXT


def _unshared(thing: Any) -> Any:
    if isinstance(thing, Boxed):
        return thing.like(thing.data.copy("F"))
    if type(thing) is Lazy and not thing.pinned and thing.node.labels is None:
        return thing.gather("A store element by element").copy("F")
    return thing.copy("F") if type(thing) is np.ndarray else thing


@inlined
def _is_boxed(thing: Any) -> Any:
    return py.has_type(thing, Cell) or py.has_type(thing, StructArray)


@routine
def unshared(thing: Any, record: Any) -> Any:
    """Null if an object may be changed in place; else a new reference to a copy that may, where it has one.

    `record` is the value class, if any, that it is likely to be of.
    """
    if py.type_of(thing) == record:
        if py.is_held_once(thing):
            return py.null(CODE)
        copy = py.api(CODE, "PyType_GenericAlloc", ADDRESS, record, 0)
        fields = py.api(CODE, "PyDict_Copy", ADDRESS, py.attribute(thing, RECORD_FIELDS))
        (copy.at(ADDRESS) + RECORD_FIELDS).at(ADDRESS, "header")[0] = fields
        return copy
    if py.has_type(thing, np.ndarray):
        if _owns_memory(thing) and py.has_flags(thing, _READABLE):
            return py.null(CODE)
        if py.has_flags(thing, _READABLE):
            return py.api(CODE, "PyArray_NewCopy", ADDRESS, thing, np.int32(1))
    elif py.has_type(thing, dict):
        return py.null(CODE) if py.is_held_once(thing) else py.api(CODE, "PyDict_Copy", ADDRESS, thing)
    elif _is_boxed(thing) and py.is_held_once(thing) and _owns_memory(py.attribute(thing, BOXED_DATA)):
        return py.null(CODE)
    return call_python(_unshared, thing)


@inlined
def _is_changeable(thing: Any) -> Any:
    if py.has_type(thing, np.ndarray):
        return _owns_memory(thing)
    return py.is_held_once(thing)


@routine
def own(place: Any, old: Any, record: Any) -> Any:
    """The object in a place, made fit to change. What it replaces goes to `old`, unless that address is null."""
    copy = unshared(place[0], record)
    if py.is_null(copy):
        py.api(CODE, "PyErr_Clear", None)
    elif py.is_null(old):
        replace(place, copy)
    else:
        replace(old, place[0])
        place[0] = copy
    return place[0] if _is_changeable(place[0]) else py.null(CODE)


@routine
def own_item(mapping: Any, key: Any, old: Any, record: Any) -> Any:
    """The same for an item of a dict, which must exist."""
    item = py.item_of(mapping, key)
    if py.is_null(item):
        return item
    copy = unshared(item, record)
    if py.is_null(copy):
        py.api(CODE, "PyErr_Clear", None)
        return item if _is_changeable(item) else copy
    replace(old, py.hold(item))
    py.set_item(mapping, key, copy)
    py.release(copy)
    return copy if _is_changeable(copy) else py.null(CODE)


@routine
def _as_matrix(number: Any, place: Any) -> Any:
    """A double, as a new array that a place holds."""
    extents = CODE.scratch(I64, 2)
    extents[0], extents[1] = 1, 1
    array = allocate(place, CODE.address_of(F64), 2, extents)
    if not py.is_null(array):
        py.data_of(array).at(F64)[0] = py.number_in(number)[0]
    return array


@routine
def own_array(place: Any, old: Any, dtype: Any, rank: int) -> Any:
    """An array of one element is a copy, which stands in no place yet."""
    if py.has_type(place[0], float) and py.is_same(dtype, F64) and rank == 2:
        return _as_matrix(place[0], old)
    array = own(place, old, py.null(CODE))
    return array if not py.is_null(array) and is_like(array, dtype, rank) else py.null(CODE)


@routine
def own_array_item(mapping: Any, key: Any, old: Any, dtype: Any, rank: int) -> Any:
    item = py.item_of(mapping, key)
    if not py.is_null(item) and py.has_type(item, float) and py.is_same(dtype, F64) and rank == 2:
        return _as_matrix(item, old)
    array = own_item(mapping, key, old, py.null(CODE))
    return array if not py.is_null(array) and is_like(array, dtype, rank) else py.null(CODE)


@routine
def replace_normal(place: Any, array: Any) -> None:
    """A place that the interpreter reads takes over a reference to an array."""
    value = CODE.scratch(ADDRESS, 1, "slots")
    value[0] = py.null(CODE)
    replace(place, py.hold(as_value(array, value)))
    py.release(value[0])
    py.release(array)


@routine
def replace_item(mapping: Any, key: Any, array: Any) -> None:
    value = CODE.scratch(ADDRESS, 1, "slots")
    value[0] = py.null(CODE)
    replace_normal(value, array)
    py.set_item(mapping, key, value[0])
    py.release(value[0])


@routine
def set_double(mapping: Any, key: Any, item: Any, number: float) -> None:
    """`item` is what the key holds now, or null."""
    if not py.is_null(item) and py.has_type(item, float) and py.is_held_once(item):
        py.number_in(item)[0] = number
    else:
        new = py.api(CODE, "PyFloat_FromDouble", ADDRESS, number)
        py.set_item(mapping, key, new)
        py.release(new)


@routine
def measure(thing: Any, extents: Any) -> Any:
    """Give the rows and columns of a matrix of any ordinary class, or false."""
    extents[0], extents[1] = 1, 1
    array = thing
    if _is_boxed(thing):
        array = py.attribute(thing, BOXED_DATA)
    elif py.has_type(thing, str):
        extents[1] = text_length(thing)
        extents[0] = min(extents[1], 1)
        return True
    elif not py.has_type(thing, np.ndarray):
        return py.has_type(thing, float) or py.has_type(thing, dict) or py.has_type(thing, bool)
    extents[0], extents[1] = py.extents_of(array)[0], py.extents_of(array)[1]
    return py.rank_of(array) == 2


@routine
def element_place(thing: Any, kind: Any, row: int, column: int, is_linear: Any) -> Any:
    """Where a cell or a struct array of two axes keeps an element. Subscripts count from 0."""
    if py.type_of(thing) != kind:
        return py.null(CODE)
    array = py.attribute(thing, BOXED_DATA)
    rows, columns, strides = py.extents_of(array)[0], py.extents_of(array)[1], py.strides_of(array)
    if is_linear and rows == 1:
        row, column = 0, row
    elif is_linear and row >= rows > 0:
        row, column = row % rows, row // rows
    if py.rank_of(array) != 2 or row < 0 or row >= rows or column < 0 or column >= columns:
        return py.null(CODE)
    return py.data_of(array).at(I8) + (row * strides[0] + column * strides[1])


@routine
def has_same_fields(a: Any, b: Any) -> Any:
    """Whether two objects are structs with the same fields in the same order."""
    if not (py.has_type(a, dict) and py.has_type(b, dict)):
        return False
    places, keys = CODE.scratch(I64, 2), CODE.scratch(ADDRESS, 2)
    places[0], places[1] = 0, 0
    while py.api(CODE, "PyDict_Next", I32, a, places, keys, py.null(CODE)):
        if py.api(CODE, "PyDict_Next", I32, b, places + 1, keys + 1, py.null(CODE)) == 0 or not is_same_text(
            keys[0], keys[1]
        ):
            return False
    return py.api(CODE, "PyDict_Next", I32, b, places + 1, keys + 1, py.null(CODE)) == 0


@routine
def view_of(array: Any, first: Any, extents: Any) -> Any:
    """A new matrix on the memory of an array's base, or of the array itself."""
    base = py.base_of(array)
    view = py.make_array(py.dtype_object(array), 2, extents, first)
    if not py.is_null(view):
        py.set_base(view, py.hold(array if py.is_null(base) else base))
    return view


def with_pages(array: Value, extents: Any) -> Value:
    """`grown` for more than two dimensions. The extents are an array."""
    return call_python(_with_pages, array, extents)


def _with_pages(array: np.ndarray, extents: np.ndarray) -> np.ndarray:
    return stores.grown(array, True, tuple(extents.ravel().tolist()))


@routine
def grown(array: Any, extents: Any, width: int, is_element: Any) -> Any:
    """A new reference to a larger matrix with an owned one in its corner, and zeros elsewhere.

    Growth at the end of memory leaves room for the next, as `stores.grown` does. Elements are `width` bytes.
    A wide matrix that `is_element` by element filled gains a row seldom enough to be moved each time.
    """
    rows, columns, base = py.extents_of(array)[0], py.extents_of(array)[1], py.base_of(array)
    data, old, new = py.data_of(array).at(I8), rows * columns * width, extents[0] * extents[1] * width
    if 1.0 * extents[0] * extents[1] > MOST_ELEMENTS:
        return py.null(CODE)
    is_at_end = rows == extents[0] or columns <= 1
    if not is_at_end and old > _MOST_MOVED and not (is_element and 16 * columns > rows):
        return py.null(CODE)
    if is_at_end and not py.is_null(base) and py.rank_of(base) == 1 and py.strides_of(base)[0] == width:
        if data + new <= py.data_of(base).at(I8) + size_of(base) * width:
            clear_bytes(data + old, new - old)
            return view_of(array, data, extents)
    length = CODE.scratch(I64)
    length[0] = max(new, 2 * old if is_at_end else 0, width) // width
    room = py.make_array(py.dtype_object(array), 1, length, py.null(CODE))
    if py.is_null(room):
        py.api(CODE, "PyErr_Clear", None)
        return room
    fresh = py.data_of(room).at(I8)
    clear_bytes(fresh, new)
    if is_at_end:
        move_bytes(fresh, data, old)
    else:
        for column in range(columns):
            move_bytes(fresh + column * extents[0] * width, data + column * rows * width, rows * width)
    view = view_of(room, fresh, extents)
    py.release(room)
    return view


@routine
def shortened(array: Any, extents: Any, first: int, count: int, total: int) -> Any:
    """A new reference to an owned matrix without some of its bytes. The shorter side of the gap moves."""
    data = py.data_of(array).at(I8)
    if first < total - first - count:
        move_bytes(data + count, data, first)
        return view_of(array, data + count, extents)
    move_bytes(data + first, data + (first + count), total - first - count)
    return view_of(array, data, extents)


@routine
def is_same_text(a: Any, b: Any) -> Any:
    return a == b or py.api(CODE, "PyUnicode_Compare", I32, a, b) == 0
