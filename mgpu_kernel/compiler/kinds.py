"""What compiled code may assume of a value."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.graph.nodes import BOOL, C128, F64, complex_type, real_type
from mgpu_kernel.runtime.calls import AnonymousHandle, NamedHandle, Ref
from mgpu_kernel.runtime.values import CHAR, DTYPES, Record, StructArray, Value, has_imaginary_part

SMALL = 16  # elements: an array of no more is written out, and an extent of no more is taken as fixed
_DEEPEST_HANDLE = 4
Extents = tuple[int | None, ...]  # None is an extent that varies


class Numeric(NamedTuple):
    """A numeric, logical or char array on the host. Complex means that it may be."""

    dtype: np.dtype
    shape: Extents
    is_run: bool = False  # it is likely to be a, a+1, a+2, ...
    may_be_scalar: bool = False  # it is likely to be one at times

    @property
    def is_small(self) -> bool:
        return None not in self.shape and math.prod(self.shape) <= SMALL  # type: ignore[arg-type]

    def loosened(self) -> Numeric:
        return Numeric(self.dtype, tuple(1 if extent == 1 else None for extent in self.shape))


class Anonymous(NamedTuple):
    """An anonymous function: the probe of its text, and the kind or the `Ref` of each name that it captured."""

    origin: Any
    captured: tuple[tuple[str, Any], ...]


class Held(NamedTuple):
    """Any value, as the interpreter holds it. `hint` is what it is likely to be, which each use checks.

    That is a `Numeric`, a Python type, an `Anonymous`, the `Ref` of a named handle, `EITHER`, or None.
    """

    hint: Any = None


Kind = Numeric | Held
DOUBLE, LOGICAL, COMPLEX = Numeric(F64, (1, 1)), Numeric(BOOL, (1, 1)), Numeric(C128, (1, 1))
TEXT, ANYTHING = Held(str), Held()
EITHER = "double or logical"
_SCALARS: dict[type, Kind] = {float: DOUBLE, bool: LOGICAL, dict: Held(dict)}


def is_wide(dtype: np.dtype) -> bool:
    """Whether it is a class of integers that a double cannot hold."""
    return dtype.kind in "iu" and dtype.itemsize == 8


def is_record(hint: Any) -> bool:
    """Whether it is a class that is written in MATLAB."""
    return isinstance(hint, type) and issubclass(hint, Record)


def fixed_extents(shape: tuple[Any, ...]) -> Extents:
    return tuple(extent if type(extent) is int and extent <= SMALL else None for extent in shape)


def is_complex_by_class(array: np.ndarray | Lazy) -> bool:
    """Whether it may be complex with no imaginary part, as `complex(x, 0)` is."""
    if isinstance(array, Lazy):
        return array.stays_complex
    return array.dtype.kind == "c" and not has_imaginary_part(array)


def kind_of(value: Value, depth: int = _DEEPEST_HANDLE) -> Kind:
    held = type(value)
    if held in _SCALARS:
        return _SCALARS[held]
    if held is np.ndarray or (held is Lazy and not value.pinned and value.node.labels is None):
        if value.dtype == CHAR and value.shape == (1, 0):
            return TEXT
        if value.size <= SMALL and is_complex_by_class(value):  # written out, it would turn real
            return Held(np.ndarray) if value.size == 1 else Numeric(value.dtype, value.shape).loosened()
        is_run = held is np.ndarray and SMALL < value.size in value.shape and value.dtype == F64
        is_run = (
            is_run and value.item(1) - value.item(0) == 1 and value.item(-1) - value.item(0) == value.size - 1
        )
        dtype = DTYPES[value.dtype.name] if is_wide(value.dtype) else value.dtype  # NumPy has two of each
        return Numeric(dtype, fixed_extents(value.shape), is_run)
    if held is range:
        return Numeric(F64, fixed_extents((1, len(value))))
    if held is str:
        return Numeric(CHAR, (1, 1)) if len(value) == 1 else TEXT
    if held is complex:
        return COMPLEX
    if held is NamedHandle and value.workspace is None:
        return Held(value.ref)
    if held is AnonymousHandle and depth and not value.workspaces and value.origin:
        return captured_kind(value.origin, value.captured, depth - 1)
    return Held(held)


def captured_kind(origin: Any, captured: dict[str, Value], depth: int = _DEEPEST_HANDLE) -> Held:
    return Held(
        Anonymous(
            origin, tuple((name, x if type(x) is Ref else kind_of(x, depth)) for name, x in captured.items())
        )
    )


def join(a: Kind | None, b: Kind) -> Kind:
    """The kind of a value that may be of either. None is no kind at all."""
    if a is None or a == b:
        return b
    if type(a) is Numeric and type(b) is Numeric and real_type(a.dtype) == real_type(b.dtype):
        rank = max(len(a.shape), len(b.shape))
        pairs = zip(*(each.shape + (1,) * (rank - len(each.shape)) for each in (a, b)), strict=True)
        return Numeric(
            a.dtype if a.dtype == b.dtype else complex_type(a.dtype),
            tuple(x if x == y else None for x, y in pairs),
            a.is_run and b.is_run,
            any(each.may_be_scalar or each.shape == (1, 1) for each in (a, b)) and a.shape != b.shape,
        )
    return Held(_joined_hints(hint_of(a), hint_of(b)))


def hint_of(kind: Kind | None) -> Any:
    return kind.hint if type(kind) is Held else kind


def _joined_hints(a: Any, b: Any) -> Any:
    hints = {a, b}
    if len(hints) == 1:
        return a
    if hints <= {DOUBLE, LOGICAL, EITHER}:
        return EITHER
    if hints == {str, Numeric(CHAR, (1, 1))}:
        return str
    if str in hints and any(type(each) is Numeric and each.dtype == CHAR for each in hints):
        return Numeric(CHAR, (None, None)) if len(next(x for x in hints if x is not str).shape) == 2 else None
    if hints == {dict, StructArray}:
        return StructArray
    if type(a) is type(b) is Numeric and real_type(a.dtype) == real_type(b.dtype):
        return join(a, b)
    if type(a) is type(b) is Anonymous and a.origin is b.origin:
        pairs = list(zip(a.captured, b.captured, strict=True))
        if all(x is y or Ref not in (type(x), type(y)) for (_, x), (_, y) in pairs):
            return Anonymous(
                a.origin, tuple((name, x if x is y else join(x, y)) for (name, x), (_, y) in pairs)
            )
    blank = Numeric(F64, (0, 0))  # a struct or a cell that starts as []
    other = b if a == blank else a if b == blank else None
    return other if isinstance(other, type) and other is not str else None


def fits(found: Kind, wanted: Kind) -> bool:
    """Whether a value of one kind can be held as another."""
    if type(wanted) is Held or found == wanted:
        return True
    return type(found) is Numeric and join(wanted, found)[:2] == wanted[:2]
