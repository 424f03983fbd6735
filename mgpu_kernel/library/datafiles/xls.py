"""The older spreadsheet functions, and the names of a workbook's sheets."""

from __future__ import annotations

import datetime
import math
from pathlib import Path

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.datafiles import sheets
from mgpu_kernel.library.datafiles.areas import window_of
from mgpu_kernel.library.datafiles.layout import filled_width
from mgpu_kernel.library.datafiles.sources import SheetSource, TextSource
from mgpu_kernel.library.datafiles.writing import default_options, write_rows
from mgpu_kernel.library.files.disk_access import builtin, path_of, require_file
from mgpu_kernel.library.files.fields import looks_numeric, number_of
from mgpu_kernel.library.language.environment import valid_name
from mgpu_kernel.runtime.arguments import given, take_flags
from mgpu_kernel.runtime.values import (
    Cell,
    StringArray,
    Value,
    cell_column,
    is_numeric,
    is_text,
    normalize,
    numel,
    to_array,
    to_float,
    to_str,
)

_EXCEL_EPOCH = datetime.datetime(1899, 12, 30)


def _workbook(name: Value) -> Path:
    return require_file(name, "MATLAB:xlsread:FileNotFound", ("", *sheets.EXTENSIONS, ".csv"))


def _sheet_and_range(args: list[Value]) -> tuple[Value, Value]:
    """Alone, text with a colon is a range."""
    if len(args) == 1 and is_text(args[0]) and ":" in to_str(args[0]):
        return None, args[0]
    if args and is_numeric(args[0]) and given(args[0]) and to_float(args[0]) == -1:
        raise unsupported("Picking cells in an Excel window")
    return args[0] if args else None, args[1] if len(args) > 1 and given(args[1]) else ""


def _grid(path: Path, sheet: Value, area: Value) -> np.ndarray:
    """The cells of a range, or of all that is used. Dates are Excel's numbers."""
    lines, columns = window_of(area, 1)
    if sheets.is_workbook(path):
        rows = [row[columns] for _, row in SheetSource(path, {"Sheet": sheet}).rows(lines)]
    else:
        source = TextSource(path, {})
        found = source.rows(lines, blank=True)
        decimal = source.decimal_mark(found)
        rows = [
            [number_of(each, decimal) if looks_numeric(each) else each for each in row[columns]]
            for _, row in found
        ]
    width = columns.stop - columns.start if columns.stop else max(map(filled_width, rows), default=0)
    grid = np.full((lines.stop - lines.start if lines.stop else len(rows), width), "", object)
    for at, row in enumerate(rows):
        grid[at, : len(row)] = [
            (each - _EXCEL_EPOCH) / datetime.timedelta(1) if type(each) is datetime.datetime else each
            for each in row[:width]
        ]
    return grid if given(area) else _trimmed(grid, grid != "")


def _trimmed(grid: np.ndarray, used: np.ndarray, *, leading: bool = True) -> np.ndarray:
    rows, columns = np.flatnonzero(used.any(axis=1)), np.flatnonzero(used.any(axis=0))
    if not rows.size:
        return grid[:0, :0]
    return grid[rows[0] * leading : rows[-1] + 1, columns[0] * leading : columns[-1] + 1].copy()


def _parts(grid: np.ndarray) -> tuple[Value, Value, Value]:
    is_written = np.frompyfunc(lambda each: type(each) is str, 1, 1)(grid).astype(bool)
    numbers, texts = np.where(is_written, math.nan, grid).astype(float), np.where(is_written, grid, "")
    raw = np.where(grid == "", math.nan, grid)
    return normalize(_trimmed(numbers, ~is_written)), Cell(_trimmed(texts, texts != "")), Cell(raw)


@builtin("xlsread")
def xlsread(name: Value, *args: Value) -> tuple[Value, ...]:
    """[num,txt,raw] = xlsread(file,sheet,range) gives the numbers of a sheet, its text, and all its cells.

    Example:
        xlswrite('a.xlsx', {'t', 'v'; 1, 2}); [num, txt] = xlsread('a.xlsx');
        assert(isequal(num, [1 2]) && isequal(txt, {'t', 'v'}))
    """
    rest = take_flags(args, "basic")[0]
    if any(map(given, rest[2:])):
        raise unsupported("xlsread with a function to run in Excel")
    return _parts(_grid(_workbook(name), *_sheet_and_range(rest)))


@builtin("xlswrite")
def xlswrite(name: Value, value: Value, *args: Value, nargout: int) -> tuple[Value, ...]:
    """xlswrite(file,A,sheet,range) writes a matrix or a cell array into a sheet.

    Example:
        xlswrite('a.xlsx', [1 2], 'Data', 'B2'); assert(xlsread('a.xlsx', 'Data', 'C2:C2') == 2)
    """
    path, (sheet, area) = path_of(name), _sheet_and_range(list(args))
    value = (
        Cell.of(to_array(value).ravel(order="F").tolist(), to_array(value).shape)
        if type(value) is str
        else value
    )
    write_rows(
        value, path if path.suffix else path.with_suffix(".xlsx"), default_options(Sheet=sheet, Range=area)
    )
    return (True, {"message": "", "identifier": ""})[:nargout]


@builtin("sheetnames")
def sheetnames(name: Value) -> Value:
    """sheetnames(file) is a column of the names of a workbook's sheets.

    Example:
        writematrix(1, 'a.xlsx', 'Sheet', 'Data'); assert(sheetnames('a.xlsx') == "Data")
    """
    return StringArray(cell_column(sheets.Workbook(_workbook(name)).names).data)


@builtin("xlsfinfo")
def xlsfinfo(name: Value) -> tuple[Value, ...]:
    """[status,sheets] = xlsfinfo(file) gives the names of a workbook's sheets. status is '' for any other file.

    Example:
        writematrix(1, 'a.xlsx'); [~, names] = xlsfinfo('a.xlsx'); assert(isequal(names, {'Sheet1'}))
    """
    path = _workbook(name)
    try:
        return "Microsoft Excel Spreadsheet", Cell.of(sheets.Workbook(path).names), ""
    except MatlabError as error:
        if error.identifier == "mgpu:missingExtra":
            raise
        return "", error.message, ""


def imported_workbook(path: Path) -> Value:
    """What `importdata` gives. With several sheets, each part is a struct with a field for each."""
    found = {valid_name(name): _parts(_grid(path, name, "")) for name in sheets.Workbook(path).names}
    parts = [{name: each[at] for name, each in found.items() if numel(each[at])} for at in (0, 1)]
    present = [part if len(found) > 1 else next(iter(part.values())) for part in parts if part]
    if len(present) == 2:
        return {"data": present[0], "textdata": present[1]}
    return present[0] if present else np.zeros((0, 0))
