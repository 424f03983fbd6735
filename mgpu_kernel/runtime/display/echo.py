"""A whole value as lines: its header, its pages, and the cut of a huge one. An empty line is spacing."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.tape import Glance
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.display.containers import cell_lines, field_lines, string_lines
from mgpu_kernel.runtime.display.numbers import layout, matrix_lines
from mgpu_kernel.runtime.display.style import size_text
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StringArray,
    StructArray,
    Value,
    chars_to_str,
    class_of,
    elements_of,
    is_char,
    is_dlarray,
    is_numeric,
    is_struct,
    numel,
    shape_of,
)

MOST_SHOWN = 10_000  # an echo of more elements than this is cut
_CORNER_ELEMENTS = 120
_CORNER_COLUMNS = 6


def _elements(value: Value) -> np.ndarray:
    """`elements_of`, but allowed on a dlarray that is being traced."""
    return value.gather(Glance("disp")) if is_dlarray(value) else elements_of(value)


def echo_lines(name: str, value: Value) -> list[str]:
    """What an assignment without a semicolon prints. With no name there is no `name =` line."""
    sign = " = " if is_struct(value) or isinstance(value, StringArray) else " ="
    if isinstance(value, Object) and not isinstance(value, FunctionHandle | Sparse):
        sign = value.echo_sign
    opening = ["", name + sign, ""] if name else []
    if isinstance(value, Sparse):
        return [*opening, *_sparse_header(value), *_sparse_lines(value.matrix, MOST_SHOWN), ""]
    if isinstance(value, Object):
        return [*opening, *value.describe().split("\n"), ""]
    header = [f"  {text}", ""] if (text := _header(value)) else []
    if is_struct(value):
        return [*opening, *header, *_struct_lines(value)]
    if not numel(value):
        return [*opening, *(header or ["     []", ""])]
    shown, note = _corner(value)
    if len(shape_of(value)) > 2:
        return ["", *header, *_pages(name, sign, shown), *note]
    return [*opening, *header, *_page_lines(shown, _elements(shown), len(header) > 0), "", *note]


def disp_lines(value: Value) -> list[str]:
    """The body with no name and no header, and never cut. Not for text, which `disp` prints bare."""
    if isinstance(value, Sparse):
        return [*_sparse_lines(value.matrix, value.matrix.nnz), ""]
    if isinstance(value, FunctionHandle):
        return [value.describe().rpartition("\n")[2], ""]
    if isinstance(value, Object):
        return value.disp_lines()
    if isinstance(value, dict):
        return _struct_lines(value)
    if isinstance(value, StructArray):
        return [f"  {_header(value)}", "", *_struct_lines(value)]
    if not numel(value):
        return []
    if len(shape_of(value)) > 2:
        return ["", *_pages("", " =", value)]
    return [*_page_lines(value, _elements(value), True), ""]


def _struct_lines(value: dict[str, Value] | StructArray) -> list[str]:
    lines = field_lines(value) if isinstance(value, dict) else [f"    {field}" for field in value.fields]
    return [*lines, ""] if lines else []


def _header(value: Value) -> str:
    shape, name = shape_of(value), class_of(value)
    size, count = size_text(shape), numel(value)
    if is_struct(value):
        fields = "with fields:" if (value if isinstance(value, dict) else value.fields) else "with no fields."
        return (
            f"struct {fields}" if count == 1 else f"{size} {'' if count else 'empty '}struct array {fields}"
        )
    on_gpu = isinstance(value, Lazy) and value.pinned
    if isinstance(value, Lazy) and (labels := value.node.labels) is not None:
        if labels:
            extents = [*shape, *[1] * len(labels)][: max(len(labels), len(shape))]
            size = " × ".join(
                f"{n}({label})" for n, label in zip(extents, labels.ljust(len(extents), "U"), strict=True)
            )
        return " ".join([size, *[name] * (name != "double"), *["gpuArray"] * on_gpu, "dlarray"])
    if name == "double" and (shape == (0, 0) or count):
        return ""
    if (name == "string" and count == 1) or (name == "char" and count and shape == (1, count)):
        return ""
    noun = "array"
    if is_numeric(value) and len(shape) == 2:
        noun = "row vector" if shape[0] == 1 else "column vector" if shape[1] == 1 else "matrix"
    if on_gpu:
        name = f"gpuArray {name}"
    return name if count == 1 and name != "cell" else f"{size} {'' if count else 'empty '}{name} {noun}"


def _corner(value: Value) -> tuple[Value, list[str]]:
    """The part of a value that its echo shows, and the lines that say so."""
    shape = shape_of(value)
    if numel(value) <= MOST_SHOWN:
        return value, []
    room = MOST_SHOWN if is_char(value) else _CORNER_ELEMENTS
    rows = min(shape[0], _CORNER_ELEMENTS // min(shape[1], _CORNER_COLUMNS))
    extents = [rows]
    for extent in shape[1:]:
        extents.append(min(extent, room // math.prod(extents)))
    corner = index(value, [range(1, extent + 1) for extent in extents])
    where = ",".join(f"1:{extent}" if extent > 1 else "1" for extent in extents)
    return corner, [f"  ... cut: this is ({where}) of {size_text(shape)} elements. Use disp to see all.", ""]


def _pages(name: str, sign: str, value: Value) -> list[str]:
    elements = _elements(value)
    lines = []
    for backward in np.ndindex(elements.shape[:1:-1] or (1,)):
        place = backward[::-1]
        page = elements[(..., *place)] if elements.ndim > 2 else elements
        title = f"{name}(:,:,{','.join(str(at + 1) for at in place)}){sign}"
        lines += [title, "", *_page_lines(value, page, True), "", ""]
    return lines[:-1]


def _page_lines(value: Value, page: np.ndarray, in_array: bool) -> list[str]:
    if isinstance(value, Cell):
        return cell_lines(page)
    if isinstance(value, StringArray):
        if in_array or page.item() is None:
            return string_lines(page)
        return [_continued(f'    "{page.item()}"')]
    if page.dtype.kind == "U":
        return [_continued(f"    '{chars_to_str(row)}'") for row in page]
    return matrix_lines(page)


def _continued(text: str) -> str:
    return text.replace("\n", "\n     ")


def _sparse_header(value: Sparse) -> list[str]:
    count, (rows, columns) = value.matrix.nnz, value.matrix.shape
    if not count:
        return []
    noun = "row vector" if rows == 1 < columns else "column vector" if columns == 1 < rows else "matrix"
    kind = "logical array" if value.dtype.kind == "b" else f"double {noun}"
    return [f"  {rows}×{columns} sparse {kind} ({count} nonzero{'s' * (count > 1)})", ""]


def _sparse_lines(matrix: Any, most: int) -> list[str]:
    if not matrix.nnz:
        return [f"   All zero sparse: {size_text(matrix.shape)}"]
    count = matrix.nnz if matrix.nnz <= most else _CORNER_ELEMENTS
    rows = [f"({row + 1}," for row in matrix.indices[:count].tolist()]
    columns = [f"{column})" for column in np.searchsorted(matrix.indptr, np.arange(count), "right").tolist()]
    left, right = max(map(len, rows)), len(columns[-1])
    lines, cells = layout(matrix.data[:count, None])
    for row, column, (cell,) in zip(rows, columns, cells, strict=True):
        lines.append(f"   {row:>{left}}{column:<{right}}   {cell}")
    if count < matrix.nnz:
        lines += [
            "",
            f"  ... cut: these are the first {count} of {matrix.nnz} nonzeros. Use disp to see all.",
        ]
    return lines
