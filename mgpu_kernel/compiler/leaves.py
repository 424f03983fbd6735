"""The arrays inside a variable, which a traced loop carries, and what else it may assume of the variable."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.runtime.calls import AnonymousHandle, NamedHandle
from mgpu_kernel.runtime.growing_vectors import History
from mgpu_kernel.runtime.objects.instances import Instance
from mgpu_kernel.runtime.primitives.masked import Masked, Parts
from mgpu_kernel.runtime.values import (
    Boxed,
    Object,
    UserDefined,
    Value,
    dtype_of,
    numel,
    object_array,
    shape_of,
)

LEAST_TRACED = 2048  # elements; a hot loop over fewer is left to the compiler of scalar code
_LARGEST_CONTAINER = 64  # elements of a cell or struct array that may each be carried
_DEEPEST_CONTAINER = 8  # arrays that lie deeper in a variable, as in a linked list, are not carried


def _is_leaf(value: Value) -> bool:
    dtype = None if isinstance(value, Object) else dtype_of(value)
    return dtype is not None and dtype.kind != "U" and numel(value) > 0


def _is_like_struct(value: Any) -> bool:
    """Whether this is an object that is no more than its properties."""
    return isinstance(value, Instance) and not (value.is_handle or value.member) and value.core is None


def map_leaves(value: Value, change: Callable[[Value], Value], depth: int = _DEEPEST_CONTAINER) -> Value:
    """A value with each numeric array in it changed, through structs and small cells."""
    if type(value) is History:
        changed = copy.copy(value)
        changed.room, changed.length = change(value.room), change(value.length)
        return changed
    if type(value) is Parts:
        return dataclasses.replace(value, full=change(value.full), mask=change(value.mask))
    if depth and type(value) is dict:
        return {name: map_leaves(each, change, depth - 1) for name, each in value.items()}
    if depth and _is_like_struct(value):
        changed = value.copy()
        changed.fields = map_leaves(value.fields, change, depth)
        return changed
    if depth and isinstance(value, Boxed) and value.data.size <= _LARGEST_CONTAINER:
        items = [map_leaves(each, change, depth - 1) for each in value.items()]
        return value.like(object_array(items, value.shape))
    return change(value) if value is not None and _is_leaf(value) else value


def leaves_of(value: Value) -> list[Value]:
    found: list[Value] = []
    map_leaves(value, found.append)
    return found


class _Same:
    """Equal only to another of the very same object, which it keeps alive."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def alike(a: Value, b: Value) -> bool:
    """Whether no code could tell two values apart. A large array is only like itself."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) in (float, bool, complex, str):
        return repr(a) == repr(b)
    if type(a) is np.ndarray:
        return a.size < LEAST_TRACED and (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
    if _is_like_struct(a):
        return alike(a.fields, b.fields)
    if type(a) is AnonymousHandle:
        return a.code is b.code and alike(a.captured, b.captured)
    return type(a) is dict and list(a) == list(b) and all(map(alike, a.values(), b.values()))


def outline_of(value: Value, depth: int = _DEEPEST_CONTAINER) -> Any:
    """All that a traced trip may assume of a variable."""
    if type(value) is History:
        return ("history", outline_of(value.room), outline_of(value.length))
    if type(value) is Parts:
        return ("parts", outline_of(value.full), outline_of(value.mask))
    if depth and type(value) is dict:
        return [(name, outline_of(each, depth - 1)) for name, each in value.items()]
    if depth and _is_like_struct(value):
        return (type(value), outline_of(value.fields, depth))
    if depth and isinstance(value, Boxed) and value.data.size <= _LARGEST_CONTAINER:
        return (value.class_name, value.shape, [outline_of(each, depth - 1) for each in value.items()])
    if value is None or type(value) is str:
        return value
    if _is_leaf(value) or (type(value) is np.ndarray and not value.size):
        marks = (value.pinned, value.node.labels) if isinstance(value, Lazy) else (False, None)
        return (shape_of(value), dtype_of(value), *marks)
    return _Same(value)


def holds_objects(outline: Any) -> bool:
    return isinstance(outline, _Same) or (
        isinstance(outline, list | tuple) and any(map(holds_objects, outline))
    )


def has_lifetime(value: Value, depth: int = _DEEPEST_CONTAINER) -> bool:
    """Whether code might notice when a value's last reference goes, as it does for an `onCleanup`."""
    if isinstance(value, AnonymousHandle):
        return bool(value.workspaces) or has_lifetime(value.captured, depth)
    if isinstance(value, NamedHandle):
        return value.workspace is not None
    if _is_like_struct(value):
        return has_lifetime(value.fields, depth)
    if isinstance(value, dict | Boxed):
        items = value.values() if isinstance(value, dict) else value.data.flat
        return not depth or any(has_lifetime(each, depth - 1) for each in items)
    return isinstance(value, Object) and dtype_of(value) is None and type(value) is not History


def changes_late(start: Value, middle: Value, end: Value) -> bool:
    """Whether a trip changes a variable, or any array in it, only after some point in the middle."""
    if middle is start or middle is end:
        return middle is not end
    if Masked in (type(start), type(middle), type(end)):
        return True
    untouched = {id(leaf) for leaf in leaves_of(start)} & {id(leaf) for leaf in leaves_of(middle)}
    return not untouched <= {id(leaf) for leaf in leaves_of(end)}


def hides_arrays(value: Value, depth: int = _DEEPEST_CONTAINER) -> bool:
    """Whether a value may hold arrays that `map_leaves` does not reach."""
    if type(value) is dict or _is_like_struct(value):
        fields = value if type(value) is dict else value.fields
        return not depth or any(hides_arrays(each, depth - 1) for each in fields.values())
    if isinstance(value, Boxed) and value.data.size <= _LARGEST_CONTAINER:
        return not depth or any(hides_arrays(each, depth - 1) for each in value.items())
    return isinstance(value, AnonymousHandle | Boxed | History | UserDefined)
