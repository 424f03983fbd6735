"""Opening and closing files, moving about in them, and reading their lines."""

from __future__ import annotations

import codecs
import os
import re
import sys
import tempfile
from collections.abc import Callable

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.files.disk_access import (
    builtin,
    decode,
    find_file,
    known_encoding,
    note_change,
    path_of,
    read_text,
    require_file,
    write_bytes,
)
from mgpu_kernel.library.text.inputs import rows_or_pieces
from mgpu_kernel.library.text.scanning import scan
from mgpu_kernel.runtime import open_files
from mgpu_kernel.runtime.arguments import parse_choice, parse_pairs
from mgpu_kernel.runtime.open_files import Stream
from mgpu_kernel.runtime.printf import unescape
from mgpu_kernel.runtime.values import EMPTY, StringArray, Value, is_text, to_float, to_int, to_str
from mgpu_kernel.syntax.encoding import encoding_of

_NATIVE = "<" if sys.byteorder == "little" else ">"
BYTE_ORDERS = (
    dict.fromkeys(("n", "native"), _NATIVE)
    | dict.fromkeys(("l", "ieee-le", "a", "ieee-le.l64"), "<")
    | dict.fromkeys(("b", "ieee-be", "s", "ieee-be.l64"), ">")
)
_CONSOLE = {0: ('"stdin"', "r"), 1: ('"stdout"', "w"), 2: ('"stderr"', "w")}
_FIRST_WINDOW = 4096


def byte_order(value: Value) -> str:
    return BYTE_ORDERS[parse_choice(value, list(BYTE_ORDERS))]


def _describe(identifier: float) -> tuple[str, str, str, str]:
    if identifier in _CONSOLE:
        return (*_CONSOLE[int(identifier)], "ieee-le", "UTF-8")
    if identifier not in open_files.table().open:
        return ("", "", "", "")
    stream = open_files.table().get(identifier)
    return (
        stream.name,
        stream.permission,
        "ieee-le" if stream.byte_order == "<" else "ieee-be",
        stream.encoding,
    )


@builtin("fopen")
def fopen(name: Value, permission: Value = "r", order: Value = "n", encoding: Value = "UTF-8") -> Value:
    """[fid, message] = fopen(name, permission, machineformat, encoding) opens a file. fid is -1 on failure.

    permission is 'r', 'w', 'a', 'r+', 'w+' or 'a+'. fopen(fid) gives a name, and fopen('all') each fid.

    Example:
        fid = fopen('a.txt', 'w'); fprintf(fid, '%d', 42); fclose(fid);
        assert(strcmp(fileread('a.txt'), '42') && fopen('missing.txt') == -1)
    """
    if not is_text(name):
        return _describe(to_float(name))
    if to_str(name) == "all" and permission == "r":
        return openedfiles()
    mode = re.sub("[tb]", "", to_str(permission)).replace("W", "w").replace("A", "a")
    if mode not in ("r", "w", "a", "r+", "w+", "a+"):
        raise MatlabError("MATLAB:badpermission_mx", "Invalid permission.")
    codec, ordering = known_encoding(to_str(encoding) or "UTF-8"), byte_order(order)
    if _is_wide(codec) and mode != "r":
        raise unsupported(f"Writing in the encoding '{codec}' with fopen")
    if not to_str(name):
        return -1.0, "No such file or directory"
    path = (find_file(name) if mode[0] == "r" else None) or path_of(name)
    try:
        file = path.open(mode + "b")
    except OSError as error:
        return -1.0, error.strerror
    line_end = os.linesep if "t" in to_str(permission) else "\n"
    return open_files.table().add(
        Stream(file, str(path.absolute()), mode[0] + "b" + mode[1:], codec, ordering, line_end)
    ), ""


@builtin("openedFiles")
def openedfiles() -> Value:
    """openedFiles is a row of the identifiers of all open files.

    Example:
        fid = fopen('a.txt', 'w');
        assert(isequal(openedFiles, fid))
    """
    return np.array(sorted(open_files.table().open), float) if open_files.table().open else EMPTY


@builtin("fclose")
def fclose(identifier: Value) -> float:
    """fclose(fid) closes a file, and fclose('all') every file.

    Example:
        assert(fclose(fopen('a.txt', 'w')) == 0)
    """
    table = open_files.table()
    everything = is_text(identifier) and to_str(identifier) == "all"
    for each in list(map(float, table.open)) if everything else [identifier]:
        stream = table.get(each)
        table.remove(each)
        if stream.permission != "rb":
            note_change(stream.name)
    return 0.0


def for_reading(identifier: Value) -> Stream:
    stream = open_files.table().get(identifier)
    if not stream.file.readable():
        raise MatlabError("MATLAB:FileIO:notReadable", f"The file '{stream.name}' is not open for reading.")
    return stream


def begin_text(stream: Stream) -> None:
    """Step over a byte-order mark. A file in UTF-16, or whose lines end with CR, is read from a UTF-8 copy."""
    if stream.file.tell():
        return
    start = stream.file.peek(1)  # type: ignore[attr-defined]
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or _is_wide(stream.encoding)
    if stream.permission == "rb" and (
        is_wide or b"\r" in start[:-1] and b"\n" not in start and 0 not in start
    ):
        with stream.file as original:
            text = decode(original.read(), stream.encoding)
        stream.file, stream.encoding = tempfile.TemporaryFile(), "UTF-8"  # noqa: SIM115 (fclose closes it)
        stream.file.write((text if "\n" in text else text.replace("\r", "\n")).encode())
        stream.file.seek(0)
    elif start.startswith(codecs.BOM_UTF8):
        stream.file.seek(3)


def _is_wide(encoding: str) -> bool:
    return "\n".encode(encoding) != b"\n"


def encoding_for(stream: Stream, lines: bytes) -> str:
    """The encoding of some whole lines of a file."""
    return encoding_of(lines) if stream.encoding == "UTF-8" else stream.encoding


def note_end(stream: Stream) -> None:
    """After text is read, a file with nothing left counts as ended."""
    stream.at_end = not stream.file.peek(1)  # type: ignore[attr-defined]


def consume(stream: Stream, reader: Callable[[str], tuple[Value, int]], bounded: bool) -> Value:
    """Give the rest of a file to a reader, which says how many characters it used.

    A `bounded` reader is first tried on a few lines, so that reading a file piece by piece stays linear.
    """
    begin_text(stream)
    start, window = stream.file.tell(), _FIRST_WINDOW if bounded else -1
    while True:
        data = stream.file.read(window) + stream.file.readline()
        text = data.decode(encoding := encoding_for(stream, data), "surrogateescape")
        result, used = reader(text)
        if not stream.file.peek(1) or text[used:].strip():  # type: ignore[attr-defined]
            break
        stream.file.seek(start)
        window *= 8
    stream.file.seek(start + len(text[:used].encode(encoding, "surrogateescape")))
    note_end(stream)
    return result


def _line(identifier: Value, limit: int = -1) -> str | None:
    stream = for_reading(identifier)
    begin_text(stream)
    data = stream.file.readline(limit)
    note_end(stream)
    stream.failure = ("", 0.0) if data else ("At end-of-file.", -4.0)
    return data.decode(encoding_for(stream, data), "replace") if data or not limit else None


@builtin("fgetl")
def fgetl(identifier: Value) -> Value:
    """fgetl(fid) is the next line of a file without its line end, or -1 at the end of the file.

    Example:
        writelines(["one" "two"], 'a.txt'), fid = fopen('a.txt');
        assert(strcmp(fgetl(fid), 'one')), fclose(fid);
    """
    line = _line(identifier)
    return -1.0 if line is None else line.removesuffix("\n").removesuffix("\r")


@builtin("fgets")
def fgets(identifier: Value, limit: Value = -1.0) -> Value:
    """fgets(fid) is the next line of a file with its line end, or -1. fgets(fid, n) reads at most n bytes.

    Example:
        writelines("one", 'a.txt'), fid = fopen('a.txt');
        assert(strcmp(fgets(fid, 2), 'on')), fclose(fid);
    """
    line = _line(identifier, to_int(limit))
    return -1.0 if line is None else line


@builtin("fscanf")
def fscanf(identifier: Value, template: Value, size: Value = None) -> Value:
    """[A, n] = fscanf(fid, format, size) reads values from a file as sscanf does from text.

    Example:
        writelines("1 2 3 4", 'a.txt'), fid = fopen('a.txt');
        assert(isequal(fscanf(fid, '%f', [2 Inf]), [1 3; 2 4])), fclose(fid);
    """

    def reader(text: str) -> tuple[Value, int]:
        scanned = scan(text, to_str(template), size)
        return (scanned.values, scanned.fields), scanned.position

    return consume(for_reading(identifier), reader, bounded=True)


@builtin("feof")
def feof(identifier: Value) -> float:
    """feof(fid) is 1 once reading has met the end of the file.

    Example:
        writelines("one", 'a.txt'), fid = fopen('a.txt');
        assert(~feof(fid)), fgetl(fid); assert(feof(fid) == 1), fclose(fid);
    """
    return float(open_files.table().get(identifier).at_end)


@builtin("ferror")
def ferror(identifier: Value, clear: Value = None) -> Value:
    """[message, number] = ferror(fid) tells why the last fgetl, fgets or fseek failed, or gives '' and 0.

    ferror(fid, 'clear') forgets it. A failure of the disk is an error at once.

    Example:
        fid = fopen('a.txt', 'w');
        assert(isempty(ferror(fid))), fseek(fid, 9, 'bof'); assert(~isempty(ferror(fid))), fclose(fid);
    """
    stream = open_files.table().get(identifier)
    failure = stream.failure
    if clear is not None and parse_choice(clear, ["clear"]):
        stream.failure = ("", 0.0)
    return failure


@builtin("ftell")
def ftell(identifier: Value) -> float:
    """ftell(fid) is the position in a file, in bytes from its start.

    Example:
        fid = fopen('a.txt', 'w'); fprintf(fid, 'abc');
        assert(ftell(fid) == 3), fclose(fid);
    """
    return float(open_files.table().get(identifier).file.tell())


@builtin("fseek")
def fseek(identifier: Value, offset: Value, origin: Value) -> float:
    """fseek(fid, offset, origin) moves to a byte counted from 'bof', 'cof' or 'eof'. It gives 0, or -1.

    Example:
        writelines("abc", 'a.txt'), fid = fopen('a.txt'); fseek(fid, 1, 'bof');
        assert(strcmp(fgetl(fid), 'bc')), fclose(fid);
    """
    stream, origins = open_files.table().get(identifier), ["bof", "cof", "eof"]
    which = origins.index(parse_choice(origin, origins)) if is_text(origin) else to_int(origin) + 1
    if which not in (0, 1, 2):
        raise MatlabError("MATLAB:badorigin_mx", "Invalid origin.")
    if stream.file.writable():
        stream.file.flush()
    size = os.fstat(stream.file.fileno()).st_size
    position = (0, stream.file.tell(), size)[which] + to_int(offset)
    if not 0 <= position <= size:
        where = "before beginning-of-file" if position < 0 else "after end-of-file or last character written"
        stream.failure = (f"Offset is bad - {where}.", -26.0 if position < 0 else -27.0)
        return -1.0
    stream.file.seek(position)
    stream.at_end, stream.failure = False, ("", 0.0)
    return 0.0


@builtin("frewind")
def frewind(identifier: Value) -> None:
    """frewind(fid) moves to the start of a file.

    Example:
        fid = fopen('a.txt', 'w+'); fprintf(fid, 'abc'); frewind(fid)
        assert(strcmp(fgetl(fid), 'abc')), fclose(fid);
    """
    fseek(identifier, 0.0, "bof")


@builtin("fileread")
def fileread(name: Value, *options: Value) -> str:
    """fileread(name) is the whole of a text file, as a char row. It takes the option 'Encoding'.

    Example:
        writelines("abc", 'a.txt')
        assert(strcmp(fileread('a.txt'), ['abc' newline]))
    """
    encoding = parse_pairs(options, {"Encoding": ""})["Encoding"]
    return decode(require_file(name, "MATLAB:fileread:cannotOpenFile").read_bytes(), encoding)


@builtin("readlines")
def readlines(name: Value, *options: Value) -> Value:
    """readlines(name) is a string column of a file's lines. A final line end gives a last empty line.

    Options: 'EmptyLineRule' ('read', 'skip'), 'WhitespaceRule' ('preserve', 'trim') and 'Encoding'.

    Example:
        writelines(["a" "b"], 'a.txt')
        assert(isequal(readlines('a.txt', 'EmptyLineRule', 'skip'), ["a"; "b"]))
    """
    chosen = parse_pairs(options, {"EmptyLineRule": "read", "WhitespaceRule": "preserve", "Encoding": ""})
    trims = {"preserve": str, "trim": str.strip, "trimleading": str.lstrip, "trimtrailing": str.rstrip}
    text = read_text(require_file(name, "MATLAB:textio:textio:FileNotFound"), chosen["Encoding"])
    lines = list(map(trims[parse_choice(chosen["WhitespaceRule"], list(trims))], text.split("\n")))  # type: ignore[call-overload]
    if parse_choice(chosen["EmptyLineRule"], ["read", "skip"]) == "skip":
        lines = [line for line in lines if line.strip()]
    return StringArray.of(lines, (len(lines), 1))


@builtin("writelines")
def writelines(lines: Value, name: Value, *options: Value) -> None:
    """writelines(lines, name) writes text to a file, one piece to a line.

    Options: 'WriteMode' ('overwrite', 'append'), 'LineEnding' and 'Encoding'.

    Example:
        writelines("a", 'a.txt'), writelines("b", 'a.txt', 'WriteMode', 'append')
        assert(strcmp(fileread('a.txt'), sprintf('a\\nb\\n')))
    """
    chosen = parse_pairs(options, {"WriteMode": "overwrite", "LineEnding": "\n", "Encoding": "UTF-8"})
    ending = unescape(to_str(chosen["LineEnding"]))
    text = "".join(line + ending for line in rows_or_pieces(lines))
    append = parse_choice(chosen["WriteMode"], ["overwrite", "append"]) == "append"
    write_bytes(path_of(name), text.encode(known_encoding(to_str(chosen["Encoding"])), "replace"), append)
