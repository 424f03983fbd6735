"""Reading one variable of a level 5 MAT-file. SciPy's reader trusts every size, and loses MATLAB's classes."""

from __future__ import annotations

import math
import struct
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.graph.nodes import Shape
from mgpu_kernel.library.files import mat_format as form
from mgpu_kernel.library.files.mat_format import checked_sparse, require
from mgpu_kernel.library.files.mat_values import (
    GpuArray,
    Unreadable,
    Variable,
    numbers_of,
    structs_of,
    text_of,
)
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import EMPTY, Cell, Value

_OLD_OBJECT, _FUNCTION = 3, 16
_OBJECT_CLASSES = (_OLD_OBJECT, _FUNCTION, form.OPAQUE)


class Header(NamedTuple):
    name: str
    kind: int
    shape: Shape
    flags: int
    spare: int


class Elements:
    """Damage raises a `ValueError`."""

    def __init__(self, data: bytes | memoryview, order: str, at: int = 0) -> None:
        self.data, self.order, self.at = memoryview(data), order, at
        self._tag = struct.Struct(f"{order}II")

    def tag(self) -> tuple[int, int]:
        require(self.at + 8 <= len(self.data), "it ends too early")
        self.at += 8
        return self._tag.unpack_from(self.data, self.at - 8)

    def _element(self) -> tuple[int, memoryview]:
        kind, size = self.tag()
        if kind >> 16:  # up to four bytes share their tag
            require(kind >> 16 <= 4, "an element has a wrong size")
            return kind & 0xFFFF, self.data[self.at - 4 : self.at - 4 + (kind >> 16)]
        require(self.at + size <= len(self.data), "it ends too early")
        start, self.at = self.at, self.at + size + -size % 8
        return kind, self.data[start : start + size]

    def _numbers(self) -> np.ndarray:
        kind, payload = self._element()
        require(kind in form.NUMBER_TYPES, "an element has an unknown type")
        return np.frombuffer(payload, self.order + form.NUMBER_TYPES[kind])

    def header(self) -> Header:
        """What follows a matrix's tag, as far as its name."""
        require(self.tag()[1] == 8, "an array has no flags")
        flags, spare = self.tag()
        shape: Shape = (1, 1)
        if flags & 0xFF != form.OPAQUE:
            kind, extents = self._element()
            require(kind in (5, 6) and len(extents) in range(8, 129, 4), "an array has no size")
            shape = struct.unpack(f"{self.order}{len(extents) // 4}i", extents)
            require(min(shape) >= 0, "an array has a negative size")
        return Header(str(self._element()[1], "utf-8"), flags & 0xFF, shape, flags, spare)

    def variable(self) -> Variable:
        start, (_, size) = self.at, self.tag()
        require(len(self.data) < self.at + size + 8, "a variable is longer than it says")
        is_global, self.at = bool(self.header().flags & form.GLOBAL), start
        return Variable(self._value(0), is_global)

    def _value(self, depth: int) -> Any:
        kind, size = self.tag()
        require(kind == form.MATRIX and depth < form.DEEPEST, "an array is missing")
        if not size:
            return EMPTY
        end, header = self.at + size, self.header()
        count = math.prod(header.shape)
        if header.kind in _OBJECT_CLASSES:
            require(end <= len(self.data), "an object has a wrong size")
            self._pass_object(header, end, depth)
            return Unreadable("an object of MATLAB's")
        if header.kind == form.CELL:
            return Cell.of([self._value(depth + 1) for _ in range(count)], header.shape)
        if header.kind == form.STRUCT:
            fields = self._fields()
            require(fields or count <= form.MOST_WITHOUT_DATA, "a struct has a wrong size")
            records = [{field: self._value(depth + 1) for field in fields} for _ in range(count)]
            return structs_of(records, header.shape, fields)
        if header.kind == form.CHARS:
            return text_of(self._code_units(count).reshape(header.shape, order="F"))
        if header.kind == form.SPARSE or header.flags & form.LOGICAL and self._has_indices():
            return self._sparse(header)
        require(header.kind in form.NUMERIC_CLASSES, "an array has an unknown class")
        array = self._real_or_complex(header, count).reshape(header.shape, order="F")
        dtype = np.dtype(bool if header.flags & form.LOGICAL else form.NUMERIC_CLASSES[header.kind])
        value = numbers_of(array if array.dtype.kind == "c" else array.astype(dtype), dtype)
        return GpuArray(value) if header.spare == form.GPU_ARRAY else value

    def _pass_object(self, header: Header, end: int, depth: int) -> None:
        self.at = end

    def _fields(self) -> list[str]:
        (width,), names = self._numbers().tolist(), bytes(self._element()[1])
        require(isinstance(width, int) and width > 0, "a struct has no field names")
        fields = [names[at : at + width].partition(b"\0")[0].decode() for at in range(0, len(names), width)]
        require(all(fields) and len(names) % width == 0, "a struct has wrong field names")
        if len(set(fields)) < len(fields):  # which old releases allowed
            fields = [f"{name}_{at}" if name in fields[:at] else name for at, name in enumerate(fields)]
        return fields

    def _real_or_complex(self, header: Header, count: int | None) -> np.ndarray:
        """Each part may be stored in any type that holds it."""
        parts = [self._numbers() for _ in range(2 if header.flags & form.COMPLEX else 1)]
        require(
            all(part.size == (parts[0].size if count is None else count) for part in parts),
            "an array's data does not fit its size",
        )
        if len(parts) == 1:
            return parts[0]
        array = parts[0].astype(np.complex64 if form.NUMERIC_CLASSES.get(header.kind) == "f4" else complex)
        array.imag = parts[1]
        return array

    def _has_indices(self) -> bool:
        """Octave gives a sparse logical matrix the class of a full one, but its data begins with indices."""
        kind, _ = self.tag()
        self.at -= 8
        return form.NUMBER_TYPES.get(kind & 0xFFFF) == "i4"

    def _sparse(self, header: Header) -> Value:
        require(len(header.shape) == 2, "a sparse matrix has a wrong size")
        rows, starts = self._numbers(), self._numbers()[: header.shape[1] + 1]
        require(
            rows.dtype.kind in "iu" and starts.dtype.kind in "iu" and starts.size,
            "a sparse matrix has wrong indices",
        )
        count = int(starts[-1])
        if header.flags & form.LOGICAL:  # MATLAB may label these bytes as doubles
            kind, payload = self._element()
            require(kind in form.NUMBER_TYPES, "an element has an unknown type")
            values = (
                np.frombuffer(
                    payload, np.uint8 if len(payload) < 8 * count else np.uint64 if count else np.uint8
                )
                != 0
            )
        else:
            values = self._real_or_complex(header, None)
            values = values.astype(np.result_type(values, float).name)
        return Sparse.of(checked_sparse(values[:count], rows[:count], starts, header.shape))

    def _code_units(self, count: int) -> np.ndarray:
        kind, payload = self._element()
        dtype = (form.NUMBER_TYPES | form.TEXT_TYPES).get(kind, "f8")
        require(dtype[0] != "f", "some text has an unknown type")
        if len(payload) == count * int(dtype[1]):
            return np.frombuffer(payload, self.order + "u" + dtype[1])
        require(
            kind == form.UTF8 if payload else count <= form.MOST_WITHOUT_DATA, "some text has a wrong size"
        )
        return np.frombuffer((str(payload, "utf-8", "replace") or " " * count).encode("utf-32-le"), "<u4")


class ObjectChecker(Elements):
    """Reads the contents of objects too, only to find damage."""

    def _pass_object(self, header: Header, end: int, depth: int) -> None:
        count = 1
        if header.kind != _FUNCTION:
            self._element()  # the class, or the system of classes
        if header.kind == form.OPAQUE:
            self._element()
        elif header.kind == _OLD_OBJECT:
            count = len(self._fields()) * math.prod(header.shape)
        for _ in range(count):
            self._value(depth + 1)

    def check(self) -> None:
        """Read one array, which others may follow."""
        self._value(0)
