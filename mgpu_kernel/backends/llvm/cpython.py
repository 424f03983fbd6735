"""Python's objects and NumPy's arrays, as generated code sees them while it holds the interpreter's lock.

Fields are read where the two libraries' public headers put them. Everything else goes through their C functions.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Number, Pointer, Truth, Value, Whole, select
from mgpu_kernel.graph.nodes import F64, I32

_HEADER = object.__basicsize__ // 8  # words
_DATA, _RANK, _DIMENSIONS, _STRIDES, _BASE, _DTYPE, _FLAGS = range(_HEADER, _HEADER + 7)
IN_COLUMNS, ALIGNED, WRITEABLE = 0x2, 0x100, 0x400  # an array's flags
_NUMPY_FUNCTIONS = {  # their places in its table
    "PyArray_NewCopy": 85,
    "PyArray_NewFromDescr": 94,
    "PyArray_MatrixProduct2": 280,
    "PyArray_SetBaseObject": 282,
}
_FUNCTION_NAME, _ONE_ARGUMENT = ctypes.create_string_buffer(b"compiled"), 0x8  # METH_O
# These read only what no store of ours can change, so that LLVM may drop a second call.
_READS = "memory(inaccessiblemem: read) willreturn"
_TRAITS = dict.fromkeys(("PyDict_GetItemWithError", "PyUnicode_ReadChar", "PyUnicode_GetLength"), _READS)
_TRAITS["Py_IncRef"] = "memory(argmem: readwrite) willreturn"


@functools.cache
def _address(name: str) -> int:
    if name not in _NUMPY_FUNCTIONS:
        return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0
    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    table = unwrap(_address("PyCapsule_GetPointer"))(capsule, None)
    return ctypes.c_void_p.from_address(table + 8 * _NUMPY_FUNCTIONS[name]).value or 0


def api(code: Builder, name: str, result: np.dtype | None, *args: Number) -> Any:
    """Call a C function of Python or NumPy."""
    code.symbols[name] = _address(name)
    return code.call(name, result, *args, traits=_TRAITS.get(name, ""))


def python_function(address: int) -> Any:
    """Machine code `f(self, argument)` as a function of Python's, which costs less to call than one of ctypes."""
    definition = (ctypes.c_int64 * 4)(ctypes.addressof(_FUNCTION_NAME), address, _ONE_ARGUMENT)
    make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    # Its `self` keeps the definition.
    return make(_address("PyCFunction_NewEx"))(definition, definition, None)


def null(code: Builder) -> Value:
    return code.typed(0, ADDRESS)


def is_null(thing: Value) -> Value:
    return thing.equals(0)


def is_same(thing: Value, other: object) -> Value:
    return thing.equals(thing.code.address_of(other))


def hold(thing: Value) -> Value:
    """Take a reference."""
    api(thing.code, "Py_IncRef", None, thing)
    return thing


def release(thing: Value) -> None:
    """Let go of a reference. The address may be null."""
    api(thing.code, "Py_DecRef", None, thing)


def is_held_once(thing: Value) -> Value:
    return thing.at(I32, "header")[0].equals(1)


def attribute(thing: Value, word: int, dtype: np.dtype = ADDRESS) -> Any:
    """A field of an object, so many words from its start."""
    return (thing.at(ADDRESS) + word).at(dtype, "header")[0]


def slot_word(kind: type, name: str) -> int:
    """Where the instances of a class keep one of their `__slots__`."""
    owner = next(each for each in kind.__mro__ if name in vars(each).get("__slots__", ()))
    names = sorted(each for each in vars(owner)["__slots__"] if each not in ("__dict__", "__weakref__"))
    return owner.__mro__[1].__basicsize__ // 8 + names.index(name)


def type_of(thing: Value) -> Value:
    return attribute(thing, _HEADER - 1)


def has_type(thing: Value, kind: type) -> Value:
    return is_same(type_of(thing), kind)


def number_in(thing: Value, dtype: np.dtype = F64) -> Pointer:
    """Where a `float` or a `complex` has its value."""
    return (thing.at(ADDRESS) + _HEADER).at(dtype, "header")


def item_of(mapping: Value, key: Value) -> Value:
    """A borrowed item of a dict, or null."""
    return api(mapping.code, "PyDict_GetItemWithError", ADDRESS, mapping, key)


def set_item(mapping: Value, key: Value, thing: Value) -> None:
    api(mapping.code, "PyDict_SetItem", I32, mapping, key, thing)


def data_of(array: Value) -> Value:
    return attribute(array, _DATA)


def rank_of(array: Value) -> Whole:
    return attribute(array, _RANK, I32).to(I64)


def extents_of(array: Value) -> Pointer:
    return attribute(array, _DIMENSIONS).at(I64, "header")


def strides_of(array: Value) -> Pointer:
    return attribute(array, _STRIDES).at(I64, "header")


def base_of(array: Value) -> Value:
    return attribute(array, _BASE)


def dtype_object(array: Value) -> Value:
    return attribute(array, _DTYPE)


def has_flags(array: Value, flags: int) -> Truth:
    return (attribute(array, _FLAGS, I32) & flags).equals(flags)


def make_array(dtype: Value, rank: Whole, extents: Pointer, data: Value, in_columns: Truth = True) -> Value:
    """A new array on some memory or, if that is null, on its own. Null if it does not fit."""
    code = dtype.code
    args: Sequence[Number] = (
        code.address_of(np.ndarray),
        hold(dtype),
        code.typed(rank, I32),
        extents,
        null(code),
    )
    flags = code.typed(select(in_columns, IN_COLUMNS, 0) | WRITEABLE, I32)
    return api(code, "PyArray_NewFromDescr", ADDRESS, *args, data, flags, null(code))


def set_base(array: Value, base: Value) -> None:
    """It takes over a reference to the base."""
    api(array.code, "PyArray_SetBaseObject", I32, array, base)
