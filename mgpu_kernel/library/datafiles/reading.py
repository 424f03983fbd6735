"""readtable and its kin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.datafiles.converting import converted, listed
from mgpu_kernel.library.datafiles.detecting import HINTS, area_of, detected
from mgpu_kernel.library.datafiles.import_options import VARIABLE, ImportOptions
from mgpu_kernel.library.datafiles.importing import Importer
from mgpu_kernel.library.datafiles.layout import Fields, block_of, filled_width, kind_of
from mgpu_kernel.library.datafiles.sources import Source, open_source
from mgpu_kernel.library.files.disk_access import builtin
from mgpu_kernel.library.tables.building import row_items
from mgpu_kernel.library.tables.table import Table
from mgpu_kernel.library.tables.timetables import TIMING, with_row_times
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.strings import Missing
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    string,
    to_str,
)

_NAMES = list(
    dict.fromkeys(
        [*HINTS, *(name for kind in (False, True) for name in ImportOptions(kind, 0).property_names())]
    )
)
_BESIDE_OPTIONS = ("ReadVariableNames", "ReadRowNames", "UseExcel", "Basic", "DateLocale", "FileType")


def _said(args: Sequence[Value], *extra: str) -> tuple[ImportOptions | None, dict[str, Value]]:
    """The import options, if they come first, and the name-value pairs that were given."""
    options = args[0] if args and isinstance(args[0], ImportOptions) else None
    pairs = parse_pairs(args[options is not None :], dict.fromkeys([*_NAMES, *extra]))
    said = {name: value for name, value in pairs.items() if value is not None}
    if "TreatAsEmpty" in said:
        said["TreatAsMissing"] = said.pop("TreatAsEmpty")
    if prims.truth(said.pop("MultipleDelimsAsOne", False)):
        said["ConsecutiveDelimitersRule"] = "join"
    return options, said


def _prepared(
    name: Value, options: ImportOptions | None, said: Mapping[str, Value]
) -> tuple[Source, ImportOptions]:
    if options is None:
        source = open_source(name, said)
        return source, detected(source, said)
    if extra := said.keys() - {*options.property_names(), *_BESIDE_OPTIONS}:
        raise MatlabError(
            "MATLAB:textio:io:BadParamWithOpts",
            f"'{extra.pop()}' cannot follow import options. Set it in them.",
        )
    options = options.with_settings(said)
    settings = {**options.settings, "FileType": "spreadsheet" if options.is_sheet else "text"}
    if any(each["WhitespaceRule"] == "preserve" for each in options.variables):
        settings["WhitespaceRule"] = "preserve"
    return open_source(name, settings), options


def _table(name: Value, options: ImportOptions | None, said: Mapping[str, Value]) -> Table:
    return Importer(*_prepared(name, options, said)).table(said)


@builtin("detectImportOptions")
def detect_import_options(name: Value, *args: Value) -> Value:
    """opts = detectImportOptions(file) finds how to read a table. It takes the options of readtable.

    Change its properties, or use setvartype and setvaropts, and then call readtable(file,opts).

    Example:
        writelines(["id,v" "007,2"], 'a.csv'); opts = setvartype(detectImportOptions('a.csv'), 'id', 'string');
        assert(readtable('a.csv', opts).id == "007")
    """
    return _prepared(name, *_said(args))[1]


@builtin("readtable")
def readtable(name: Value, *args: Value) -> Value:
    """T = readtable(file) reads a text file or a spreadsheet, finding its delimiter, header and types.

    readtable(file,opts) follows detectImportOptions. Options: 'Sheet', 'Range', 'Delimiter', 'NumHeaderLines',
    'ReadVariableNames', 'ReadRowNames', 'VariableNamingRule', 'TextType', 'DatetimeType', 'DurationType', 'Format',
    'TreatAsMissing', 'DecimalSeparator', 'ThousandsSeparator', 'Encoding', and the properties of opts.

    Example:
        writelines(["Results" "day;v" "31.01.2024;2,5"], 'a.csv'); T = readtable('a.csv');
        assert(T.day == datetime(2024, 1, 31) && T.v == 2.5)
    """
    options, said = _said(args)
    return _table(name, options, said)


@builtin("readtimetable")
def readtimetable(name: Value, *args: Value) -> Value:
    """TT = readtimetable(file) is readtable, and then table2timetable. It takes the options of both.

    Example:
        writelines(["v,t" "5,2024-01-31"], 'a.csv'); TT = readtimetable('a.csv'); assert(TT{'2024-01-31', 'v'} == 5)
    """
    options, said = _said(args, *TIMING)
    timing = {key: said.pop(key, None) for key in TIMING}
    return with_row_times(_table(name, options, said), timing)


@builtin("readvars")
def readvars(name: Value, *args: Value) -> tuple[Value, ...]:
    """[var1,...,varN] = readvars(file) gives each variable of readtable.

    Example:
        writelines(["a,b" "1,2"], 'a.csv'); [a, b] = readvars('a.csv'); assert(a == 1 && b == 2)
    """
    options, said = _said(args)
    return tuple(_table(name, options, said).columns.values())


@builtin("preview")
def preview(name: Value, options: Value) -> Value:
    """preview(file,opts) is the first eight rows of readtable(file,opts).

    Example:
        writematrix((1:20)', 'a.csv'); assert(height(preview('a.csv', detectImportOptions('a.csv'))) == 8)
    """
    return Importer(*_prepared(name, *_said([options]))).table({}, 8)


def matrix_by_layout(name: Value, args: Sequence[Value]) -> Value:
    options, said = _said(args, "OutputType")
    kind = said.pop("OutputType", None)
    if options is None and kind is not None and to_str(kind) in ("char", "string"):
        said.setdefault("ReadVariableNames", False)
        said.setdefault("NumHeaderLines", 0.0)
    source, found = _prepared(name, options, said)
    if kind is not None or options is None or len({each["Type"] for each in found.variables}) > 1:
        found = found.with_variables(range(len(found.variables)), [{"Type": kind or "double"}])
    return Importer(source, found, is_quiet=True).table(said).brace([":", ":"])[0]


@builtin("readcell")
def readcell(name: Value, *args: Value) -> Value:
    """C = readcell(file) reads every field of a text file or a spreadsheet: a number, a date, text or missing.

    It takes the options of readtable.

    Example:
        writelines(["name,age" "Ann,31"], 'a.csv')
        assert(isequal(readcell('a.csv'), {'name', 'age'; 'Ann', 31}))
    """
    options, said = _said(args)
    if options is not None:
        return call_builtin(
            "table2cell", Importer(*_prepared(name, options, said), is_quiet=True).table(said)
        )
    source, (lines, columns) = open_source(name, said), area_of(said)
    rows = [(line, row[columns]) for line, row in source.rows(lines)]
    width = (
        columns.stop - columns.start
        if columns.stop
        else max((filled_width(row) for _, row in rows), default=0)
    )
    parts = block_of([(line, (row + [""] * width)[:width]) for line, row in rows]).columns
    settings = {**VARIABLE, "DecimalSeparator": source.decimal_mark(rows)}
    cells = np.empty((len(rows), width), object)
    for at, column in enumerate(parts):
        assert isinstance(column, Fields)
        cells[:, at] = Cell.of(_cell_values(column.distinct, source, settings, said)).data[0, column.places]
    if source.is_sheet and "Range" not in said and cells.size:
        used = np.array([[field != "" for field in row[:width]] for _, row in rows])
        cells = cells[used.any(axis=1).argmax() :, used.any(axis=0).argmax() :]
    return Cell(cells)


def _cell_values(
    fields: list[Any], source: Source, settings: Mapping[str, Value], said: Mapping[str, Value]
) -> list[Value]:
    """Each field as the type that it suggests by itself. What a sheet holds as text stays text."""
    marks, missing = listed(said, "TreatAsMissing"), Missing()
    values = [missing if each == "" or each in marks else each for each in fields]
    kinds = [
        ""
        if each is missing or (source.is_sheet and type(each) is str)
        else "double"
        if each == "NaN"
        else kind_of(each)
        for each in values
    ]
    for kind in ("double", "datetime", "duration"):
        places = [at for at, each in enumerate(kinds) if each == kind]
        if places and to_str(said.get(f"{kind.capitalize()}Type", kind)) != "text":
            result = converted(
                Fields([fields[at] for at in places], np.arange(len(places))),
                {**settings, "Type": kind},
                f" in '{source.path.name}'",
            )
            for at, item, failed in zip(places, row_items(result.value), result.failed, strict=True):
                values[at] = values[at] if failed else item
    if to_str(said.get("TextType", "char")) == "string":
        return [string(each) if type(each) is str else each for each in values]
    return values
