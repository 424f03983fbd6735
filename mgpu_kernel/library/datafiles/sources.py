"""A text file or a sheet as rows of fields, and as columns of them."""

from __future__ import annotations

import codecs
import functools
import io
import itertools
import mmap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.datafiles import bulk, sheets
from mgpu_kernel.library.datafiles.areas import cell_name, delimiters_of
from mgpu_kernel.library.datafiles.layout import Block, Row, filled_width
from mgpu_kernel.library.files import delimited
from mgpu_kernel.library.files.disk_access import decode
from mgpu_kernel.library.files.fields import BLANKS
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.values import Value, to_str
from mgpu_kernel.runtime.warning_state import warn
from mgpu_kernel.syntax.encoding import with_newlines

_HEAD_LINES, _TAIL_BYTES = 500, 1 << 13
_LARGE = 1 << 20  # bytes, from which it pays to import Arrow

Trim = Callable[[list[Row]], list[Row]]  # leaves out the rows that are no data


class Source:
    is_sheet = False
    is_large = False  # if so, `sample` has only its first rows
    delimiters: Sequence[str] = (";",)  # beside which a comma is a decimal mark, as it is in a sheet's text

    def __init__(self, path: Path, settings: Mapping[str, Value]) -> None:
        self.path = path
        self.options = delimited.Options(path.name, reader="readtable")
        self.options.decimal = to_str(settings.get("DecimalSeparator") or "")
        self.options.keeps_blanks = settings.get("WhitespaceRule") == "preserve"
        self.options.thousands = to_str(settings.get("ThousandsSeparator") or "")

    def rows(self, lines: slice, *, blank: bool = False) -> list[Row]:
        """Those that begin on some lines. Blank lines of text are left out, unless they are asked for."""
        raise NotImplementedError

    def sample(self, lines: slice) -> list[Row]:
        """The rows that are not empty: all of them, or the first of a large file."""
        return [row for row in self.rows(lines) if filled_width(row[1])]

    def decimal_mark(self, rows: Sequence[Row]) -> str:
        texts = [(line, [each for each in row if type(each) is str]) for line, row in rows]
        return delimited.decimal_mark(texts, self.delimiters, self.options)

    def block(self, start: int, forms: Mapping[int, str], trim: Trim) -> Block | None:
        """All the rows from a line on, if there is a quick way. See `bulk.read_block`."""
        return None

    def place(self, line: int, column: int) -> str:
        return f"Line {line + 1} of '{self.path.name}'"


class SheetSource(Source):
    is_sheet = True

    def __init__(self, path: Path, settings: Mapping[str, Value]) -> None:
        super().__init__(path, settings)
        book = sheets.Workbook(path)
        self.grid = book.rows(settings.get("Sheet"), self.options.keeps_blanks)
        if "Sheet" not in settings and book.names[1:] and any(self.grid) and max(map(len, self.grid)) == 1:
            if all(type(row[0]) is str for row in self.grid):
                others = ", ".join(f"'{each}'" for each in book.names[1:])
                problem = f"has only a column of text. Give 'Sheet' to read one of {others}."
                warn("mgpu:readtable:firstSheet", f"The first sheet of '{path.name}' {problem}")
        while self.grid and not filled_width(self.grid[-1]):
            self.grid.pop()

    def rows(self, lines: slice, *, blank: bool = False) -> list[Row]:
        return list(enumerate(self.grid[lines], lines.start))

    def place(self, line: int, column: int) -> str:
        return f"Cell {cell_name(line, column)} of '{self.path.name}'"


class TextSource(Source):
    """The splitting is `files.delimited`'s. A large file's head decides how, and Arrow does the rest."""

    def __init__(self, path: Path, settings: Mapping[str, Value]) -> None:
        super().__init__(path, settings)
        self.encoding = to_str(settings.get("Encoding") or "")
        options = self.options
        options.comments = text_list(settings["CommentStyle"]) if given(settings.get("CommentStyle")) else []
        if len(options.comments) > 1:
            raise unsupported("A CommentStyle with an end mark")
        options.delimiters = delimiters_of(settings.get("Delimiter"))
        options.merge_delimiters = to_str(settings.get("ConsecutiveDelimitersRule") or "") == "join"
        options.preferred = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower(), "")
        self.data = self._contents()
        head = b"".join(itertools.islice(io.BytesIO(self.data[:_LARGE]), _HEAD_LINES))
        self.is_large = len(self.data) > _LARGE and b"\n" in head
        head = head[: head.rfind(b"\n") + 1] if self.is_large else self.data[:]
        self.head, self.delimiters = self._lines_of(head)
        options.delimiters = self.delimiters
        self._split: dict[tuple[int, int | None], list[Row]] = {}

    def _contents(self) -> bytes | mmap.mmap:
        """Bytes in which a line end and a delimiter are those of ASCII. A large file is not copied."""
        with self.path.open("rb") as file:
            if self.encoding or b"\0" in file.peek():
                return decode(file.read(), self.encoding).encode()
            if self.path.stat().st_size <= _LARGE:
                return file.read()
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _lines_of(self, data: bytes) -> tuple[list[str], Sequence[str]]:
        text = with_newlines(decode(data)).removesuffix("\n")
        lines, delimiters = delimited.prepare_table(text, self.options)
        marked = sum(1 for _ in itertools.takewhile(lambda line: line.startswith(("# ", "% ")), lines))
        if list(delimiters) == [BLANKS] and 0 < marked < len(lines):
            if len(lines[marked - 1].split()) == len(lines[marked].split()) + 1:  # names, as in `# x y`
                lines[marked - 1] = lines[marked - 1][2:]
        return lines, delimiters

    @functools.cached_property
    def lines(self) -> list[str]:
        return self._lines_of(self.data[:])[0] if self.is_large else self.head

    def _rows_between(self, start: int, stop: int | None) -> list[Row]:
        if (start, stop) not in self._split:
            text = self.head if stop and stop <= len(self.head) else self.lines
            rows = delimited.split_rows(text[:stop], self.delimiters, self.options, start)
            if stop is None and all(end for _, end in self._split):  # once
                delimited.check_whole(rows, text, self.delimiters, self.options)
            self._split[start, stop] = rows
        return self._split[start, stop]

    def rows(self, lines: slice, *, blank: bool = False) -> list[Row]:
        rows = self._rows_between(lines.start, lines.stop)
        if blank and not any("\n" in field for _, row in rows for field in row):
            found = dict(rows)
            return [(line, found.get(line, [])) for line in range(len(self.lines))[lines]]
        return rows

    def sample(self, lines: slice) -> list[Row]:
        if self.is_large and lines.start < len(self.head) // 2:
            lines = slice(lines.start, min(lines.stop or len(self.head), len(self.head)))
        return super().sample(lines)

    def block(self, start: int, forms: Mapping[int, str], trim: Trim) -> Block | None:
        delimiter, *others = self.delimiters
        if not self.is_large or others or len(delimiter.encode()) > 1 or self.options.comments:
            return None
        if self.options.merge_delimiters and delimiter != BLANKS:
            return None
        if not (head := self.sample(slice(start, None))):
            return None
        first = 0
        for _ in range(start):
            first = self.data.find(b"\n", first) + 1
        first += len(codecs.BOM_UTF8) * (self.data[first : first + 3] == codecs.BOM_UTF8)
        return bulk.read_block(
            self.data, slice(first, self._end_of_data(head[0], trim)), head, delimiter, forms
        )

    def _end_of_data(self, first: Row, trim: Trim) -> int:
        """The byte at which closing remarks begin."""
        tail = self.data[-_TAIL_BYTES:].split(b"\n")[1:]
        if sum(line.count(b'"') % 2 for line in tail):
            return len(self.data)  # a line may begin within a field
        lines = decode(b"\n".join(tail)).replace("\r", "").split("\n")
        rows = delimited.split_rows(lines, self.delimiters, self.options)
        kept = trim([first, *rows])[1:]
        return len(self.data) - (len(b"\n".join(tail[kept[-1][0] + 1 :])) if kept else 0)


def open_source(name: Value, settings: Mapping[str, Value]) -> Source:
    path = sheets.data_file(name)
    return (SheetSource if sheets.is_workbook(path, settings.get("FileType")) else TextSource)(path, settings)
