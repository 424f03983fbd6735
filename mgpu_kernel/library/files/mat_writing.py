"""Writing MAT-files of versions 4 to 7. SciPy's writer has no globals, wide text or structs without fields."""

from __future__ import annotations

import struct
import time
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files import mat_format as form
from mgpu_kernel.library.files.disk_access import replacing
from mgpu_kernel.library.files.mat_reading import HEADER_BYTES, has_header, stored_variables, variables_in
from mgpu_kernel.library.files.mat_values import GpuArray, Variable, cannot_save
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    as_struct_array,
    class_of,
    gather,
    is_char,
    is_struct,
    shape_of,
    to_array,
)

LARGEST_VARIABLE = 2**31 - 1  # bytes
_CLASS_CODES = {np.dtype(dtype): code for code, dtype in form.NUMERIC_CLASSES.items()}
_TYPE_CODES = {np.dtype(dtype): code for code, dtype in form.NUMBER_TYPES.items()}
_TEXT_CODES = {np.dtype(dtype): code for code, dtype in form.TEXT_TYPES.items()}
_SUBSYSTEM_AT = 116  # where the header says which variable holds the data of MATLAB's objects


class TooLarge(Exception):
    """A variable, which it names, needs version 7.3."""


def header(version: str) -> bytes:
    text = f"MATLAB {version} MAT-file, Platform: mgpu-kernel, Created on: {time.asctime()}"
    text += " HDF5 schema 1.00 ." * (version == "7.3")
    return text.encode().ljust(_SUBSYSTEM_AT) + bytes(8) + (b"\0\2IM" if version == "7.3" else b"\0\1IM")


class _Elements:
    """The pieces of one variable, which hold large arrays without copying them."""

    def __init__(self, variable: str) -> None:
        self.variable = variable
        self.pieces: list[Any] = []
        self.size = 0

    def _tag(self, code: int, size: int) -> bytes:
        if self.size + size > LARGEST_VARIABLE:
            raise TooLarge(self.variable)
        return struct.pack("<II", code, size)

    def _element(self, code: int, data: bytes | memoryview) -> None:
        size = len(data)
        if 0 < size <= 4:
            self.pieces.append(struct.pack("<HH4s", code, size, bytes(data)))
            self.size += 8
        else:
            self.pieces += [self._tag(code, size), data, bytes(-size % 8)]
            self.size += 8 + size + -size % 8

    def _numbers(self, array: np.ndarray, codes: dict[np.dtype, int] = _TYPE_CODES) -> None:
        self._tag(0, array.nbytes)
        for part in (array.real, array.imag) if array.dtype.kind == "c" else (array,):
            dtype = np.dtype(np.uint8) if part.dtype.kind == "b" else part.dtype
            self._element(codes[dtype], part.ravel(order="F").view(np.uint8).data)

    def _begin(self, flags: int, spare: int, shape: tuple[int, ...], name: str) -> None:
        if max(shape) > LARGEST_VARIABLE:
            raise TooLarge(self.variable)
        self._element(6, struct.pack("<II", flags, spare))
        self._element(5, struct.pack(f"<{len(shape)}i", *shape))
        self._element(1, name.encode())

    def add(self, value: Any, name: str = "", flags: int = 0) -> None:
        at, start, spare = len(self.pieces), self.size, 0
        self.pieces.append(b"")
        if type(value) is GpuArray:
            value, spare = value.value, form.GPU_ARRAY
        if isinstance(value, Cell):
            self._begin(flags | form.CELL, 0, value.shape, name)
            for item in value.items():
                self.add(item)
        elif is_struct(value):
            structs = as_struct_array(value)
            width = max(map(len, structs.fields), default=0) + 1
            self._begin(flags | form.STRUCT, 0, structs.shape, name)
            self._element(5, struct.pack("<i", width))
            self._element(1, b"".join(field.encode().ljust(width, b"\0") for field in structs.fields))
            for record in structs.items():
                for field in structs.fields:
                    self.add(record[field])
        elif isinstance(value, Sparse):
            matrix = value.matrix
            self._begin(flags | form.SPARSE | _flags_of(matrix), max(matrix.nnz, 1), value.shape, name)
            for part in (matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32), matrix.data):
                self._numbers(part)
        elif (array := to_array(value)).dtype.kind == "U":
            self._begin(flags | form.CHARS, 0, array.shape, name)
            codes = array.view(np.uint32)
            largest = codes.max(initial=0)
            self._numbers(
                codes.astype("u1" if largest < 0x80 else "u2" if largest < 0x10000 else "u4"), _TEXT_CODES
            )
        else:
            kind = _CLASS_CODES[np.dtype(np.uint8) if array.dtype.kind == "b" else array.real.dtype]
            self._begin(flags | kind | _flags_of(array), spare, array.shape, name)
            self._numbers(array)
        self.pieces[at] = struct.pack("<II", form.MATRIX, self.size - start)
        self.size += 8


def _flags_of(array: Any) -> int:
    return {"c": form.COMPLEX, "b": form.LOGICAL}.get(array.dtype.kind, 0)


def _write_variable(file: IO[bytes], elements: _Elements, compress: bool) -> None:
    pieces = elements.pieces
    if compress:
        packer = zlib.compressobj(1)
        pieces = [*map(packer.compress, pieces), packer.flush()]
        file.write(struct.pack("<II", form.COMPRESSED, sum(map(len, pieces))))
    file.writelines(pieces)


def _copy_others(path: Path, file: IO[bytes], names: set[str]) -> bytes:
    """Keep the other variables of a file byte for byte. Gives the nameless one, which must come last."""
    variables_in(path, lambda name: False)  # refuses a damaged file
    subsystem = b""
    with path.open("rb") as old:
        start = old.read(HEADER_BYTES)
        if not has_header(start) or start[124:] != b"\0\1IM":
            raise MatlabError(
                "mgpu:save:cannotAppend",
                f"Cannot append to '{path}': load it, and save it as version 7 first.",
            )
        for stored in stored_variables(old, "<"):
            if stored.name not in names:
                old.seek(stored.start)
                data = old.read(8 + stored.size)
                if stored.name:
                    file.write(data)
                else:
                    subsystem = data
    return subsystem


def write_mat(path: Path, variables: dict[str, Variable], compress: bool, append: bool) -> None:
    with replacing(path) as file:
        file.write(header("5.0"))
        subsystem = _copy_others(path, file, set(variables)) if append and path.exists() else b""
        for name, variable in variables.items():
            elements = _Elements(name)
            elements.add(variable.value, name, form.GLOBAL * variable.is_global)
            _write_variable(file, elements, compress)
        if subsystem:
            place = file.tell()
            file.write(subsystem)
            file.seek(_SUBSYSTEM_AT)
            file.write(struct.pack("<Q", place))


def _for_version_4(name: str, value: Value) -> Any:
    value = gather(value, "save")
    if class_of(value) == "double" and len(shape_of(value)) == 2:
        return value.matrix if isinstance(value, Sparse) else to_array(value)
    if is_char(value) and len(shape_of(value)) == 2:
        chars = to_array(value)
        if np.all((chars > "\0") & (chars < "\x80")):
            return np.array(["".join(row) for row in chars.tolist()] or "")
    raise cannot_save(name, "version 4 holds only two-dimensional double arrays and ASCII text")


def write_mat_4(path: Path, variables: dict[str, Value]) -> None:
    with replacing(path) as file:
        scipy.io.savemat(file, {name: _for_version_4(name, x) for name, x in variables.items()}, format="4")
