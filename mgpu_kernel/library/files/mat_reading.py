"""Finding the variables of a MAT-file of any version. Version 4 is read by SciPy."""

from __future__ import annotations

import io
import mmap
import struct
import warnings
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files import mat_format as form
from mgpu_kernel.library.files.mat_elements import Elements, ObjectChecker
from mgpu_kernel.library.files.mat_format import require
from mgpu_kernel.library.files.mat_hdf import read_hdf
from mgpu_kernel.library.files.mat_values import (
    Variable,
    numbers_of,
    text_of,
)
from mgpu_kernel.runtime.sparse import Sparse

Wanted = Callable[[str], bool]
Variables = Iterator[tuple[str, Variable]]

HEADER_BYTES = 128
_LARGE_BYTES = 1 << 20  # from which a variable is mapped, and so copied only once
_NAME_WITHIN = 1024  # bytes of a variable
_MOST_SPARSE_COLUMNS = 1 << 26


def has_header(start: bytes) -> bool:
    """Whether these are the first bytes of a MAT-file of version 5 or later."""
    return start[124:HEADER_BYTES] in (b"\0\1IM", b"\0\2IM", b"\1\0MI", b"\2\0MI")


def is_version_73(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(HEADER_BYTES)[124:] in (b"\0\2IM", b"\2\0MI")


def variables_in(path: Path, wanted: Wanted) -> dict[str, Variable]:
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        if not has_header(header) and not header.startswith(b"MATLAB") and 0 not in header[:4]:
            raise MatlabError(
                "MATLAB:load:notBinaryFile",
                f"Unable to read MAT-file {path}. Not a binary MAT-file. Try load -ASCII to read as text.",
                hint="To write a MAT-file in Octave, use save -v7." if header.startswith(b"#") else "",
            )
        try:
            with warnings.catch_warnings(action="ignore"):
                if not has_header(header):
                    require(not header.startswith(b"MATLAB"), "its header is incomplete")
                    return dict(_version_4(header + file.read(), wanted))
                if 2 in header[124:126]:
                    return dict(read_hdf(path, wanted))
                return dict(_version_5(file, header, wanted))
        except MemoryError:
            raise
        except Exception as error:
            raise MatlabError(
                "MATLAB:load:unableToReadMatFile",
                f"Unable to read MAT-file {path}. File might be corrupt.",
                hint=f"The reader says: {error}.",
            ) from None


def names_in(path: Path) -> list[str]:
    """The names of a file's variables, none of which is read."""
    names: list[str] = []

    def note(name: str) -> bool:
        names.append(name)
        return False

    variables_in(path, note)
    return [name for name in names if name[:1].isalpha()]


def _version_4(data: bytes, wanted: Wanted) -> Variables:
    at = 0
    while at < len(data):
        order = "<" if struct.unpack_from("<I", data, at)[0] < 1000 else ">"
        kind, rows, columns, imaginary, name_bytes = struct.unpack_from(f"{order}5I", data, at)
        require(kind < 2000 and kind // 10 % 10 < 6 and imaginary < 2, "a variable has an unknown type")
        at += 20 + name_bytes + rows * columns * (8, 4, 4, 2, 2, 1)[kind // 10 % 10] * (1 + imaginary)
        require(at <= len(data), "it ends too early")
    for name, array in scipy.io.loadmat(io.BytesIO(data), chars_as_strings=False).items():
        if not wanted(name):
            continue
        if scipy.sparse.issparse(array):
            require(array.shape[1] <= _MOST_SPARSE_COLUMNS, "a sparse matrix has a wrong size")
            yield name, Variable(Sparse.of(array))
        else:
            yield name, Variable(text_of(array) if array.dtype.kind == "U" else numbers_of(array, float))


class Stored(NamedTuple):
    """Where a variable lies in a file of version 5 to 7."""

    name: str
    start: int
    size: int  # without its tag
    compressed: bool

    def read(self, file: IO[bytes], limit: int = 0) -> bytes | memoryview:
        """Its matrix element, or about `limit` bytes of that."""
        file.seek(self.start + 8 * self.compressed)
        length = self.size + 8 * (not self.compressed)
        if length > _LARGE_BYTES and not (limit or self.compressed):
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[self.start :][:length]
        data = file.read(min(length, 4 * limit) if limit else length)
        return zlib.decompressobj().decompress(data, limit) if self.compressed else data


def stored_variables(file: IO[bytes], order: str) -> Iterator[Stored]:
    at, end = HEADER_BYTES, file.seek(0, io.SEEK_END)
    while at < end:
        file.seek(at)
        kind, size = Elements(file.read(8), order).tag()
        require(kind in (form.MATRIX, form.COMPRESSED), "a variable has an unknown type")
        require(at + 8 + size <= end, "it ends too early")
        stored = Stored("", at, size, kind == form.COMPRESSED)
        yield stored._replace(name=Elements(stored.read(file, _NAME_WITHIN), order, 8).header().name)
        at += 8 + size


def _byte_order(header: bytes) -> str:
    return "<" if header.endswith(b"IM") else ">"


def _version_5(file: IO[bytes], header: bytes, wanted: Wanted) -> Variables:
    order = _byte_order(header)
    for stored in stored_variables(file, order):
        if stored.name and wanted(stored.name):
            yield stored.name, Elements(stored.read(file), order).variable()


def check_objects(path: Path, names: Collection[str]) -> None:
    """Raise if the objects in some variables are damaged, which would crash mat-io's compiled reader.

    Their properties lie in a variable with no name, whose bytes are a small MAT-file. The header points to it.
    """
    if is_version_73(path):
        return
    with path.open("rb") as file:
        order = _byte_order(header := file.read(HEADER_BYTES))
        place = struct.unpack(f"{order}Q", header[116:124])[0] if header[116:124].strip(b" ") else 0
        variables = list(stored_variables(file, order))
        require(place in (0, *(each.start for each in variables)), "its header points to no variable")
        for stored in variables:
            if stored.name in names or stored.start == place:
                value = ObjectChecker(stored.read(file), order).variable().value
                if stored.start == place:
                    inner = value.tobytes()
                    ObjectChecker(inner, _byte_order(inner[:4]), 8).check()
