"""Binary data in open files."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.files.disk_access import builtin
from mgpu_kernel.library.files.opening import byte_order, for_reading
from mgpu_kernel.library.text.scanning import parse_read_size
from mgpu_kernel.runtime import open_files
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.values import (
    CHAR,
    DTYPES,
    F64,
    Value,
    chars_to_str,
    is_text,
    to_array,
    to_chars,
    to_float,
    to_int,
    to_numbers,
    to_str,
)

_ALIASES = {
    "uint8": "uchar|unsigned char|ubit8|logical",
    "int8": "schar|signed char|integer*1|bit8",
    "int16": "short|integer*2|bit16",
    "uint16": "ushort|unsigned short|ubit16",
    "int32": "int|long|integer*4|bit32",
    "uint32": "uint|ulong|unsigned int|unsigned long|ubit32",
    "int64": "integer*8|bit64",
    "uint64": "ubit64",
    "single": "float|float32|real*4",
    "double": "float64|real*8",
    "char": "char*1",
}


def _dtype(word: str) -> np.dtype:
    for name, others in _ALIASES.items():
        if word == name or word in others.split("|"):
            return DTYPES[name]
    if re.fullmatch(r"u?bit\d+", word):
        raise unsupported(f"The precision '{word}'")
    raise MatlabError("MATLAB:badprecision_mx", "Invalid precision.")


class _Layout:
    """The precision, skip and byte order that follow the data or the size."""

    def __init__(self, args: Sequence[Value], order: str) -> None:
        words = [to_str(arg) for arg in args if is_text(arg)]
        skips = [to_int(arg) for arg in args if not is_text(arg)]
        if len(words) > 2 or len(skips) > 1 or min(skips, default=0) < 0:
            raise MatlabError(
                "MATLAB:badskip_mx", "Expected a precision, a number of bytes to skip and a byte order."
            )
        parts = re.fullmatch(
            r"(?s)(?:([1-9]\d*)\*)?(\*?)(.*?)(?:=>(.*))?", words[0].strip() if words else "uint8"
        )
        block, same, source, target = parts.groups("")  # type: ignore[union-attr]
        self.source = _dtype(source.strip())
        self.target = _dtype(target.strip()) if target else self.source if same else F64
        stored = np.dtype(np.uint8) if self.source == CHAR else self.source
        self.stored = stored.newbyteorder(byte_order(words[1]) if words[1:] else order)  # type: ignore[arg-type]
        self.block, self.skip = int(block or 1), sum(skips)


@builtin("fread")
def fread(identifier: Value, *args: Value) -> Value:
    """[A, n] = fread(fid, size, precision, skip, machineformat) reads binary data. size is n, Inf or [m n].

    A precision such as 'int16' gives doubles; '*int16' and 'int16=>single' give that class.

    Example:
        fid = fopen('a.bin', 'w+'); fwrite(fid, 1:4, 'int16'); frewind(fid)
        assert(isequal(fread(fid, [2 Inf], 'int16'), [1 3; 2 4])), fclose(fid);
    """
    stream, extents = for_reading(identifier), [math.inf]
    if args and not is_text(args[0]):
        extents, args = parse_read_size(args[0]), args[1:]
    layout, wanted = _Layout(args, stream.byte_order), math.prod(extents) if all(extents) else 0
    if layout.source == CHAR and not layout.skip:
        values = _read_chars(stream, wanted)
    else:
        values = _read_numbers(stream, wanted, layout)
    count = values.size
    stream.at_end = count < wanted
    if len(extents) == 2 and count >= extents[0] > 0:
        rows = int(extents[0])
        values = (np.pad(values, (0, -count % rows)) if count % rows else values).reshape(rows, -1, order="F")
    else:
        values = values.reshape(count, min(count, 1))
    if layout.target == CHAR:
        return to_chars(values), count
    return values.astype(F64) if layout.target == F64 else prims.cast(values, layout.target), count


def _bytes_left(stream: open_files.Stream) -> int:
    stream.file.flush()
    return max(os.fstat(stream.file.fileno()).st_size - stream.file.tell(), 0)


def _read_chars(stream: open_files.Stream, wanted: float) -> np.ndarray:
    """A byte that is not part of a character keeps its value."""
    start = stream.file.tell()
    data = stream.file.read(int(min(4 * wanted, _bytes_left(stream))))
    text = data.decode(stream.encoding, "surrogateescape")[: int(min(wanted, len(data)))]
    stream.file.seek(start + len(text.encode(stream.encoding, "surrogateescape")))
    codes = to_array(text).view(np.uint32).ravel()
    return np.where((codes >= 0xDC80) & (codes <= 0xDCFF), codes - 0xDC00, codes)


def _read_numbers(stream: open_files.Stream, wanted: float, layout: _Layout) -> np.ndarray:
    size = layout.stored.itemsize
    block = layout.block * size
    length = wanted * size + (wanted // layout.block * layout.skip if wanted < math.inf else 0)
    data = np.frombuffer(stream.file.read(int(min(_bytes_left(stream), length))), np.uint8)
    if layout.skip:
        data = data[np.arange(data.size) % (block + layout.skip) < block]
    return data[: data.size - data.size % size].view(layout.stored).astype(layout.stored.newbyteorder("="))


@builtin("fwrite")
def fwrite(identifier: Value, data: Value, *args: Value, nargout: int) -> Value:
    """n = fwrite(fid, A, precision, skip, machineformat) writes A in column order, by default as bytes.

    Example:
        fid = fopen('a.bin', 'w');
        assert(fwrite(fid, [1 2 3], 'double') == 3 && ftell(fid) == 24), fclose(fid);
    """
    numbers = to_numbers(to_str(data) if is_text(data) else data).real
    if to_float(identifier) in (1, 2):
        open_files.write_text(to_float(identifier), chars_to_str(to_chars(numbers)))
        return numbers.size if nargout else None
    stream = open_files.table().get(identifier)
    if not stream.file.writable():
        raise MatlabError("MATLAB:FileIO:notWritable", f"The file '{stream.name}' is not open for writing.")
    layout = _Layout(args, stream.byte_order)
    if layout.source == CHAR:
        raw = chars_to_str(to_chars(numbers)).encode(stream.encoding, "replace")
    else:
        raw = (
            to_array(prims.cast(numbers, layout.source)).astype(layout.stored, copy=False).tobytes(order="F")
        )
    step = layout.block * layout.stored.itemsize if layout.skip else max(len(raw), 1)
    for at in range(0, len(raw), step):
        if layout.skip:
            stream.file.seek(layout.skip, os.SEEK_CUR)
        stream.file.write(raw[at : at + step])
    return numbers.size if nargout else None
