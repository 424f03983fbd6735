"""The bodies of cells, string arrays and structs. What they hold is gathered only if it is shown."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.display.numbers import scalar_text
from mgpu_kernel.runtime.display.style import WINDOW_WIDTH, size_text, wrapped
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StringArray,
    Value,
    class_of,
    is_numeric_or_logical,
    numel,
    shape_of,
    to_array,
)

_CELL_ROOM = WINDOW_WIDTH - 7  # what the indent and the braces leave
_LONGEST_CELL_ROW = 10


class _Element(NamedTuple):
    """The inside of a pair of braces, and the way it is padded to its column."""

    text: str
    bracketed: bool = False
    align: str = "<"

    @property
    def width(self) -> int:
        return len(self.text) + 2 * self.bracketed

    def padded(self, width: int) -> str:
        inner = f"{self.text:{self.align}{width - 2 * self.bracketed}}"
        return f"{{[{inner}]}}" if self.bracketed else f"{{{inner}}}"


def _summary(value: Value) -> str:
    name = class_of(value)
    if isinstance(value, Lazy):
        name = "dlarray" if value.node.labels is not None else "gpuArray" if value.pinned else name
    return f"{size_text(shape_of(value))} {name}"


def _quoted(text: str | None, quote: str, room: int | None = None) -> str:
    """Text on one line."""
    if text is None:
        return "<missing>"
    if room is not None and len(text) + 2 > room:
        text = text[: max(room - 3, 1)] + "…"
    return quote + text.replace("\n", "↵").replace("\r", "←").replace("\t", "→") + quote


def _is_row(value: Value, longest: int) -> bool:
    shape = shape_of(value)
    return len(shape) == 2 and shape[0] == 1 and 0 < shape[1] <= longest


def _numbers(value: Value, longest: int) -> str | None:
    """The elements of a short numeric or logical row, or an object that can show itself in one line."""
    if isinstance(value, Object):
        return value.one_line()
    if not is_numeric_or_logical(value):
        return None
    if not _is_row(value, longest) or (isinstance(value, Lazy) and value.node.labels is not None):
        return None
    return " ".join(map(scalar_text, to_array(value)[0]))


def _element(value: Value) -> _Element:
    if type(value) is str and value:
        return _Element(_quoted(value, "'", _CELL_ROOM))
    if isinstance(value, StringArray) and numel(value) == 1:
        return _Element(_quoted(value.data.item(), '"', _CELL_ROOM - 2), True)
    if isinstance(value, FunctionHandle):
        return _Element("@" + value.text.removeprefix("@"), align=">")
    numbers = _numbers(value, _LONGEST_CELL_ROW)
    if numbers is not None and len(numbers) + 2 <= _CELL_ROOM:
        return _Element(numbers, True, ">")
    return _Element(_summary(value))


def cell_lines(page: np.ndarray) -> list[str]:
    rows = [[_element(item) for item in row] for row in page]
    widths = [max(element.width for element in column) for column in zip(*rows, strict=True)]
    return wrapped(
        [["    " + item.padded(width) for item, width in zip(row, widths, strict=True)] for row in rows]
    )


def string_lines(page: np.ndarray) -> list[str]:
    rows = [[_quoted(text, '"') for text in row] for row in page]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return wrapped(
        [["    " + text.ljust(width) for text, width in zip(row, widths, strict=True)] for row in rows]
    )


def field_lines(fields: Mapping[str, Value]) -> list[str]:
    """`name: value` lines, as a scalar struct or an object's properties show."""
    width = 4 + max(map(len, fields), default=0)
    room = WINDOW_WIDTH - width - 2
    return [f"{name:>{width}}: {_field_text(value, room)}" for name, value in fields.items()]


def _field_text(value: Value, room: int) -> str:
    longest = max(room // 2, 1)
    if type(value) is str:
        return _quoted(value, "'", room)
    if isinstance(value, FunctionHandle):
        return _element(value).text
    if isinstance(value, Cell):
        return _cell_field(value, room)
    if isinstance(value, StringArray) and _is_row(value, longest):
        if numel(value) == 1:
            return _quoted(value.data.item(), '"', room)
        inside: str | None = "    ".join(_quoted(text, '"') for text in value.items())
    else:
        inside = _numbers(value, longest)
    if inside is not None and numel(value) == 1:
        return inside
    if inside is not None and len(inside) + 2 <= room:
        return f"[{inside}]"
    return "[]" if _summary(value) == "0×0 double" else f"[{_summary(value)}]"


def _cell_field(cell: Cell, room: int) -> str:
    if cell.shape == (0, 0):
        return "{}"
    if _is_row(cell, room // 5):
        inline = "  ".join(map(_inline_element, cell.items()))
        if len(inline) + 2 <= room:
            return f"{{{inline}}}"
    return f"{{{_summary(cell)}}}"


def _inline_element(value: Value) -> str:
    if type(value) is str or isinstance(value, FunctionHandle):
        return _element(value).text if numel(value) else "''"
    if isinstance(value, Cell):
        return f"{{{_summary(value)}}}"
    return "[]" if _summary(value) == "0×0 double" else f"[{_element(value).text}]"
