"""Workbooks: python-calamine reads them, and openpyxl writes them."""

from __future__ import annotations

import contextlib
import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.datafiles import sheet_limits
from mgpu_kernel.library.datafiles.areas import Window
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.files.disk_access import replacing, require_file
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.display.numbers import special_text
from mgpu_kernel.runtime.values import Value, is_text, to_int, to_str
from mgpu_kernel.runtime.warning_state import warn

EXTENSIONS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".xltx", ".xltm", ".ods")
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def data_file(name: Value) -> Path:
    return require_file(name, "MATLAB:textio:textio:FileNotFound", ("", ".txt", ".csv", ".dat", *EXTENSIONS))


def is_workbook(path: Path, file_type: Value = None) -> bool:
    kind = to_str(file_type).lower() if given(file_type) else "auto"
    if kind not in ("auto", "spreadsheet", "text", "delimitedtext"):
        raise unsupported(f"The FileType '{kind}'")
    return path.suffix.lower() in EXTENSIONS if kind == "auto" else kind == "spreadsheet"


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (MatlabError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as problem:  # a panic of calamine's is no Exception
        raise MatlabError(
            "MATLAB:spreadsheet:book:fileOpen",
            f"Unable to open '{path.name}' as a workbook ({problem}). If it is text, give 'FileType','text'.",
        ) from None


def _contents(path: Path) -> io.BytesIO:
    data = path.read_bytes()
    with _reading(path):
        sheet_limits.check_size(data, path.name)
    return io.BytesIO(data)


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path, library = path, optional("python_calamine")
        with _reading(path):
            self._book = library.CalamineWorkbook.from_filelike(_contents(path))
        worksheet = library.SheetTypeEnum.WorkSheet
        self.names: list[str] = [each.name for each in self._book.sheets_metadata if each.typ == worksheet]

    def rows(self, sheet: Value, keeps_blanks: bool = False) -> list[list[Any]]:
        """From A1 on. A cell is '', text, a float, a bool, or a `datetime`. A time of day is a fraction of one."""
        at = _position(self.names, sheet)
        if at is None or at >= len(self.names):
            wanted = f"'{to_str(sheet)}'" if is_text(sheet) else to_int(sheet)
            raise MatlabError(
                "MATLAB:spreadsheet:book:openSheetName",
                f"'{self.path.name}' has no sheet {wanted}. Its sheets are: {', '.join(self.names)}.",
            )
        with _reading(self.path):
            page = self._book.get_sheet_by_name(self.names[at])
            if math.prod(each + 1 for each in page.end or ()) > sheet_limits.MOST_CELLS:
                raise sheet_limits.too_large(self.path.name)
            rows = page.to_python(skip_empty_area=False)
        return [[each if type(each) is float else _plain(each, keeps_blanks) for each in row] for row in rows]


def _plain(cell: Any, keeps_blanks: bool) -> Any:
    if type(cell) is datetime.date:
        return datetime.datetime.combine(cell, datetime.time())
    if type(cell) is datetime.time:
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if type(cell) is datetime.timedelta:
        return cell / datetime.timedelta(1)
    return (
        float(cell)
        if type(cell) is int
        else cell.strip(" ")
        if type(cell) is str and not keeps_blanks
        else cell
    )


def _position(names: Sequence[str], sheet: Value) -> int | None:
    """Of a sheet that is given by its name or its number, which may lie past the last."""
    if not given(sheet):
        return 0
    if is_text(sheet):
        return next((at for at, name in enumerate(names) if name.lower() == to_str(sheet).lower()), None)
    return to_int(sheet) - 1 if to_int(sheet) > 0 else None


def _opened(path: Path, mode: str) -> Any:
    library = optional("openpyxl")
    if path.suffix.lower() in (".ods", ".xlsb"):
        raise unsupported(f"Writing a {path.suffix} workbook")
    if mode == "replacefile" or not path.exists():
        if path.suffix.lower() == ".xls":
            warn(
                "mgpu:spreadsheet:xls",
                f"'{path.name}' is written in the XLSX format. Excel will ask before it opens it.",
            )
        book = library.Workbook()
        book.active.title = "Sheet1"
        return book
    if not zipfile.is_zipfile(path):
        raise MatlabError(
            "MATLAB:spreadsheet:book:fileOpen",
            f"'{path.name}' is not an XLSX workbook, so it cannot be changed. Write to a new .xlsx file.",
        )
    has_macros = path.suffix.lower() in (".xlsm", ".xltm")
    with _reading(path):
        return library.load_workbook(_contents(path), keep_vba=has_macros, rich_text=True)


def _sheet_in(book: Any, sheet: Value, is_new: bool) -> Any:
    at = _position([each.title for each in book.worksheets], sheet)
    if at is None:
        title = to_str(sheet) if is_text(sheet) else ""
        if not 0 < len(title) < 32 or re.search(r"[\\/?*:\[\]]", title):
            raise MatlabError(
                "MATLAB:spreadsheet:book:invalidSheetName",
                "A sheet is a positive number, or a name of at most 31 characters with none of \\ / ? * : [ ].",
            )
        if is_new:
            book.remove(book.active)
        return book.create_sheet(title)
    while len(book.worksheets) <= at:
        book.create_sheet(f"Sheet{len(book.worksheets) + 1}")
    return book.worksheets[at]


def _set(cell: Any, item: Any) -> None:
    """Text is stored as text, whatever it begins with."""
    if isinstance(item, float) and not math.isfinite(item):
        item = special_text(item) if item == item else ""
    if type(item) is not str:
        cell.value = item
        return
    if len(item) > _LONGEST_TEXT:
        raise MatlabError(
            "MATLAB:spreadsheet:sheet:textTooLong", f"A cell holds at most {_LONGEST_TEXT} characters."
        )
    cell.value = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", item) or None
    if item:
        cell.data_type = "s"
        if item[0] in "=+-@":
            cell.quotePrefix = True


def write_sheet(path: Path, rows: Iterable[Sequence[Any]], sheet: Value, area: Window, mode: str) -> None:
    """Cells as `Workbook.rows` gives them. The rest of the workbook stays, unless the mode replaces it."""
    is_new = mode == "replacefile" or not path.exists()
    book = _opened(path, mode)
    page = _sheet_in(book, sheet, is_new)
    if mode == "overwritesheet":
        page.delete_rows(1, page.max_row)
    top, left = area[0].start, area[1].start
    if mode == "append":
        top = max((cell.row for row in page.iter_rows() for cell in row if cell.value is not None), default=0)
    for line, row in zip(range(top, area[0].stop or _MOST_ROWS + 1), rows, strict=False):
        if line == _MOST_ROWS or left + len(row) > _MOST_COLUMNS:
            raise MatlabError(
                "MATLAB:table:write:DataExceedsSheetBounds", "The data exceed the size of a sheet."
            )
        for column, item in zip(range(left, area[1].stop or _MOST_COLUMNS), row, strict=False):
            _set(page.cell(line + 1, column + 1), item)
    with replacing(path) as file:
        book.save(file)
