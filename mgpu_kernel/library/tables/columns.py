"""A table's variable is an ordinary value with a row for each of the table's. These work on its rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.coded.array import CodedArray
from mgpu_kernel.library.coded.keys import blocks
from mgpu_kernel.library.text.inputs import holds_only_char_rows
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import (
    DTYPES,
    EMPTY,
    Boxed,
    Cell,
    Object,
    StringArray,
    StructArray,
    Value,
    cell_column,
    class_of,
    elements_of,
    gather,
    is_cellstr,
    is_char,
    normalize,
    object_array,
    rewrap,
    shape_of,
)

Rows = np.ndarray | slice  # 0-based
_PAST_THE_CACHE = 1 << 17  # rows
_WORTH_INTERLEAVING = 1 << 21  # rows


def table_error(kind: str, message: str) -> MatlabError:
    return MatlabError(f"MATLAB:table:{kind}", message)


def settled(value: Value) -> Value:
    """A value as a table keeps it: on the host, unless it is a gpuArray."""
    return gather(value, "A table") if isinstance(value, Lazy) and not value.pinned else value


def height_of(value: Value) -> int:
    return shape_of(value)[0]


def _picked(array: np.ndarray, rows: Rows) -> np.ndarray:
    if isinstance(rows, slice):
        return array[rows].copy(order="F")
    if array.shape[1:] != (1,):
        return np.asfortranarray(array[rows])
    line = np.ascontiguousarray(array[:, 0]) if len(rows) >= _PAST_THE_CACHE else array[:, 0]
    if line.dtype.kind != "O" or min(len(line), len(rows)) < _PAST_THE_CACHE:
        return line.take(rows)[:, None]
    # Counting a reference waits for each load. A take of the bare addresses first overlaps those loads.
    addresses, taken = np.frombuffer(line, np.uintp), np.empty(len(rows), object)
    for part in blocks(len(rows), 2048):
        addresses.take(rows[part])  # which also checks the bounds
        line.take(rows[part], out=taken[part], mode="wrap")
    return taken[:, None]


def take_rows(value: Value, rows: Rows) -> Value:
    if isinstance(value, CodedArray):
        return value.like(_picked(value.codes, rows))
    if isinstance(value, Object | Lazy):
        numbers = np.arange(1.0, height_of(value) + 1)[rows, None]
        return settled(index(value, [normalize(numbers), *[":"] * (len(value.shape) - 1)]))
    return rewrap(value, _picked(elements_of(value), rows))


def stack_rows(parts: Sequence[Value]) -> Value:
    """`vertcat`, kept on the host."""
    if all(type(part) is np.ndarray and part.dtype == parts[0].dtype for part in parts):
        if all(part.shape[1:] == parts[0].shape[1:] for part in parts):
            return normalize(np.concatenate(parts))
    return settled(concatenate(0, parts))


def holds_text(value: Value) -> bool:
    """`is_cellstr`, at speed."""
    return holds_only_char_rows(value) or is_cellstr(value)


def blank_rows(like: Value, count: int, *, missing: bool = False) -> Value:
    """Rows of a value's class and width, as growth fills them; or missing, where the class has that."""
    shape = (count, *shape_of(like)[1:])
    if isinstance(like, CodedArray):
        return like.like(np.full(shape, np.nan if missing else like.gap))
    if hasattr(like, "blank_rows"):
        return like.blank_rows(count, missing=missing)
    if isinstance(like, Object):
        raise table_error(
            "NoDefault", f"A variable of class {class_of(like)} has no default value for a row."
        )
    elements = elements_of(gather(like))
    if elements.dtype.kind != "O":
        fill = {"f": np.nan, "c": np.nan, "U": " "}.get(elements.dtype.kind, 0) if missing else 0
        return normalize(np.full(shape, fill, elements.dtype) if fill else np.zeros(shape, elements.dtype))
    blank = np.empty(shape, object)
    holder = like if isinstance(like, Boxed) else StructArray(elements)
    blank[...] = object_array(["" if missing and holds_text(like) else holder.filler()])[0]
    return rewrap(like, blank)


def take_rows_or_missing(value: Value, rows: np.ndarray) -> Value:
    """`take_rows`, where the row -1 is missing."""
    if not len(rows) or rows.min() >= 0:
        return take_rows(value, rows)
    blank = blank_rows(value, 1, missing=True)
    if not height_of(value) or not isinstance(value, np.ndarray | CodedArray | Cell | StringArray):
        return take_rows(stack_rows([value, blank]), rows)
    taken = _picked(value.codes if isinstance(value, CodedArray) else elements_of(value), rows)
    taken[rows < 0] = np.nan if isinstance(value, CodedArray) else elements_of(blank)
    return value.like(taken) if isinstance(value, CodedArray) else rewrap(value, taken)


def _side_by_side_rows(lines: Sequence[np.ndarray], rows: np.ndarray) -> list[np.ndarray]:
    """Columns are interleaved first, so that a row of them all is one load from memory."""
    block, taken = np.empty((len(lines[0]), len(lines))), [np.empty((len(rows), 1)) for _ in lines]
    for part in blocks(len(block), 4096):
        np.concatenate([line[part] for line in lines], axis=1, out=block[part])
    for part in blocks(len(rows), 4096):
        for line, picked in zip(taken, block.take(rows[part], axis=0).T, strict=True):
            line[part, 0] = picked
    return taken


def rows_of_each(values: Mapping[str, Value], rows: Rows, *, missing: bool = False) -> dict[str, Value]:
    """`take_rows` of several variables. With `missing`, the row -1 is missing."""
    taken: dict[str, Value] = {}
    if isinstance(rows, np.ndarray) and len(rows) >= _WORTH_INTERLEAVING:
        arrays = {name: each.codes if isinstance(each, CodedArray) else each for name, each in values.items()}
        names = [
            name
            for name, each in arrays.items()
            if type(each) is np.ndarray and each.dtype == float and each.shape[1:] == (1,)
            if _WORTH_INTERLEAVING <= len(each) <= 2 * len(rows)
        ]
        gaps = np.flatnonzero(rows < 0) if missing else slice(0)
        for group in (names[at : at + 4] for at in range(0, len(names) - 1, 4)):
            for name, line in zip(
                group, _side_by_side_rows([arrays[each] for each in group], rows), strict=True
            ):
                line[gaps] = np.nan
                taken[name] = values[name].like(line) if isinstance(values[name], CodedArray) else line
    take: Any = take_rows_or_missing if missing else take_rows
    return {name: taken[name] if name in taken else take(each, rows) for name, each in values.items()}


def lengthened(value: Value, height: int) -> Value:
    extra = height - height_of(value)
    return stack_rows([value, blank_rows(value, extra)]) if extra else value


def of_type(name: str, height: int) -> Value:
    """A new variable, for one of the 'VariableTypes'."""
    if name in ("doublenan", "doubleNaN", "singlenan", "singleNaN"):
        return normalize(np.full((height, 1), np.nan, DTYPES[name[:6]]))
    if name in ("cellstr", "char", "cell"):
        return cell_column([EMPTY if name == "cell" else ""] * height)
    if name in DTYPES:
        return normalize(np.zeros((height, 1), DTYPES[name]))
    if name == "string":
        return StringArray(np.full((height, 1), None))
    if name == "struct":
        return blank_rows({}, height)
    makers = {"datetime": "NaT", "duration": "duration", "calendarDuration": "calendarDuration"}
    if name not in (*makers, "categorical"):
        raise table_error("InvalidVariableType", f"'{name}' is not a type that a variable can be made with.")
    seed = call_builtin(makers[name]) if name in makers else call_builtin(name, np.nan)
    return blank_rows(seed, height)


def from_items(items: Sequence[Value]) -> Value:
    """One value for each row as a variable: stacked where they are rows of one class, and otherwise a cell."""
    kinds = set(map(type, items))
    if kinds in ({float}, {bool}):
        return normalize(np.array(items)[:, None])
    shapes = {shape_of(item) for item in items} if kinds != {str} else set()
    alike = len({class_of(item) for item in items}) == 1 == len(shapes)
    if alike and not is_char(items[0]) and shapes.pop()[0] == 1:
        try:
            return stack_rows(items)
        except MatlabError:  # such as structs with other fields, or function handles
            pass
    return cell_column(items)


def conformed(items: Sequence[Value], like: Value) -> Value:
    """A column of a cell array, as rows to add to a variable."""
    if isinstance(like, Cell):
        return stack_rows(items) if all(type(item) is Cell for item in items) else cell_column(items)
    if is_char(like):
        return stack_rows(items)
    column = from_items(items)
    if isinstance(column, Cell) and not (is_cellstr(column) and isinstance(like, StringArray | CodedArray)):
        column = stack_rows(items)
    return column
