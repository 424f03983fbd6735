"""Values that a MAT-file has no open form for. They are saved as marked structs, and restored on loading.

A struct is marked by its field `mgpu_class`. In version 2 it has `mgpu_version`, and the `layout` and `data`
of `object_state.py`. Version 1 has plain fields for a string array, a function handle or a map. Small string
arrays are still written so, since other programs can then read their text.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.containers.maps import Map
from mgpu_kernel.library.files.mat_format import DEEPEST, require
from mgpu_kernel.library.files.object_state import Packer, Unpacker, Unsavable
from mgpu_kernel.library.files.special_states import SavedWorkspaces, closure, on_device
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    EMPTY,
    Cell,
    Object,
    StringArray,
    StructArray,
    Value,
    class_of,
    gather,
    is_dlarray,
    is_text,
    normalize,
    object_array,
    to_array,
    to_chars,
    to_str,
)
from mgpu_kernel.runtime.warning_state import warn

_MARK = "mgpu_class"
_VERSION = 2.0
_MOST_OPEN_STRINGS = 1000
_AS_THEY_ARE = frozenset((float, bool, complex, str, np.ndarray))


class GpuArray(NamedTuple):
    """A gpuArray in a file, which other programs read as an ordinary array."""

    value: Value


class Variable(NamedTuple):
    """As a file holds it: arrays, cells and structs alone."""

    value: Any
    is_global: bool = False


class Unreadable(Object):
    """Takes the place of a value that could not be loaded. It cannot be used, nor saved over the real one."""

    is_handle = False

    def __init__(self, what: str) -> None:
        self.what = what

    @property
    def class_name(self) -> str:  # type: ignore[override]
        return "unreadable"

    def _refuse(self, *args: Any, **named: Any) -> Any:
        raise MatlabError("mgpu:load:object", f"This value was not loaded: it is {self.what}.")

    paren = brace = get_field = set_field = set_paren = operate = to_array = _refuse

    def saved_state(self) -> Any:
        raise Unsavable(f"a value that was not loaded ({self.what}). Save the other variables with -append")

    def describe(self) -> str:
        return f"  Not loaded: {self.what}."


def first_unreadable(value: Value) -> Unreadable | None:
    """Within cells and structs too."""
    if isinstance(value, Unreadable):
        return value
    parts = (
        value.values()
        if isinstance(value, dict)
        else value.items()
        if isinstance(value, Cell | StructArray)
        else ()
    )
    return next(filter(None, map(first_unreadable, parts)), None)


def cannot_save(name: str, why: str) -> MatlabError:
    return MatlabError(
        "mgpu:save:unsupportedValue", f"Variable '{name}' cannot be saved: {why}. Nothing was written."
    )


class _Announced(set[str]):
    """The classes of which this session has been told that other programs cannot read them."""


class Saver:
    """Turns the variables of one save into what a file can hold."""

    def __init__(self) -> None:
        self._packer = Packer()
        self._marked: set[str] = set()

    def plain(self, variables: dict[str, Value]) -> dict[str, Value]:
        try:
            return {name: self._variable(name, value) for name, value in variables.items()}
        finally:
            context.active.state(SavedWorkspaces).clear()

    def announce(self) -> None:
        told = context.active.state(_Announced)
        if new := sorted(self._marked - told):
            told.update(new)
            warn(
                "mgpu:save:markedStruct",
                f"A value of class {', '.join(new)} is saved as a struct. load restores it here, "
                "but other programs will see the struct.",
            )

    def _variable(self, name: str, value: Value) -> Value:
        self._packer.begin_variable()
        try:
            return self._plain(value, 0)
        except Unsavable as reason:
            raise cannot_save(name, f"it holds {reason}") from None
        except RecursionError:
            raise cannot_save(name, "its values nest too deep") from None
        except MatlabError as error:
            if error.identifier != "mgpu:save:unsupportedValue":
                raise
            raise cannot_save(name, error.message) from None

    def _plain(self, value: Value, depth: int) -> Value:
        if depth == DEEPEST:
            raise Unsavable(f"cells and structs that nest {depth} deep")
        if type(value) in _AS_THEY_ARE or isinstance(value, Sparse):
            return value
        if isinstance(value, Lazy) and not is_dlarray(value):
            return GpuArray(gather(value, "save")) if value.pinned else gather(value, "save")
        if type(value) is Cell:
            return Cell.of([self._plain(each, depth + 1) for each in value.items()], value.shape)
        if type(value) is dict and _are_open_fields(list(value)):
            return {name: self._plain(each, depth + 1) for name, each in value.items()}
        if type(value) is StructArray and _are_open_fields(value.fields):
            return value.like(object_array([self._plain(each, depth) for each in value.items()], value.shape))
        if depth + 2 >= DEEPEST:
            raise Unsavable(f"cells and structs that nest {depth} deep")
        self._marked.add(kind := "dlarray" if is_dlarray(value) else class_of(value))
        if type(value) is StringArray and value.data.size <= _MOST_OPEN_STRINGS:
            return {
                _MARK: kind,
                "text": Cell.of([EMPTY if x is None else x for x in value.items()], value.shape),
            }
        layout, data = (np.frombuffer(each, np.uint8).reshape(-1, 1) for each in self._packer.pack(value))
        return {_MARK: kind, "mgpu_version": _VERSION, "layout": layout, "data": data}


def _are_open_fields(fields: Sequence[str]) -> bool:
    return _MARK not in fields and all(each.isascii() and 0 < len(each) < 64 for each in fields)


class Loader:
    """Restores the variables of one load. What cannot be restored becomes `Unreadable`, with a warning."""

    def __init__(self) -> None:
        self._unpacker = Unpacker()
        self._lost: list[str] = []

    def restored(self, name: str, value: Value) -> Value:
        self._lost.clear()
        value = self._restored(value)
        if self._lost:
            warn(
                "mgpu:load:object", f"Variable '{name}' holds a value that cannot be loaded: {self._lost[0]}."
            )
        return value

    def _restored(self, value: Value) -> Value:
        kind = type(value)
        if kind is GpuArray:
            return on_device(value.value, True)
        if kind is Unreadable:
            self._lost.append(value.what)
        elif kind is Cell or kind is StructArray:
            items = [each if type(each) in _AS_THEY_ARE else self._restored(each) for each in value.items()]
            return value.like(object_array(items, value.shape))
        elif kind is dict:
            fields = {name: self._restored(each) for name, each in value.items()}
            return self._marked(fields) if type(fields.get(_MARK)) is str else fields
        return value

    def _marked(self, fields: dict[str, Value]) -> Value:
        try:
            if "mgpu_version" not in fields:
                return _version_1(fields)
            require(fields["mgpu_version"] == _VERSION, "a later release saved it")
            layout, data = (
                to_array(fields[part]).astype(np.uint8, copy=False) for part in ("layout", "data")
            )
            value = self._unpacker.unpack(layout.tobytes(), data.ravel())
            require(
                type(value) in _AS_THEY_ARE or hasattr(value, "shape") or type(value) is dict,
                "it is no value",
            )
            return value
        except MemoryError:
            raise
        except Exception as error:
            return self._restored(Unreadable(f"a saved {fields[_MARK]} ({str(error).rstrip('.')})"))


def _version_1(fields: dict[str, Value]) -> Value:
    kind = fields[_MARK]
    if kind == "string":
        cell = fields["text"]
        return StringArray.of((to_str(x) if is_text(x) else None for x in cell.items()), cell.shape)
    if kind == "function_handle":
        return closure(fields["text"], fields["workspace"])
    if kind == "containers.Map":
        result = Map(fields["KeyType"], fields["ValueType"])
        result.entries = dict(
            zip(map(result.key_of, fields["keys"].items()), fields["values"].items(), strict=True)
        )
        return result
    return fields


def text_of(codes: np.ndarray) -> Value:
    """Char from UTF-8, UTF-16 or UTF-32 code units. In a row, a character of several units becomes one."""
    if codes.dtype.kind == "U":
        return normalize(np.ascontiguousarray(codes))
    if codes.size and codes.shape == (1, codes.size) and codes.itemsize <= 2:
        with contextlib.suppress(UnicodeDecodeError):
            units = codes.astype(f"<u{codes.itemsize}").tobytes()
            return units.decode("utf-8" if codes.itemsize == 1 else "utf-16-le")
    return normalize(to_chars(codes))


def numbers_of(array: np.ndarray, dtype: Any) -> Value:
    """Complex stays complex, even where every imaginary part is zero."""
    if array.dtype.kind != "c":
        return normalize(array.astype(dtype, copy=False))
    if np.dtype(dtype).kind != "f":
        return Unreadable("an array of complex integers")
    if dtype == np.float32:
        return array.astype(np.complex64, copy=False)
    return complex(array.item()) if array.size == 1 else array.astype(complex, copy=False)


def structs_of(records: list[dict[str, Value]], shape: tuple[int, ...], fields: list[str]) -> Value:
    return records[0] if len(records) == 1 else StructArray(object_array(records, shape), fields)
