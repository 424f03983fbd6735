"""The import options that suit a file, from its first rows and from what the user says."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.library.datafiles.areas import cell_name, window_of
from mgpu_kernel.library.datafiles.converting import listed, text_of
from mgpu_kernel.library.datafiles.import_options import ImportOptions
from mgpu_kernel.library.datafiles.layout import (
    Layout,
    Row,
    filled_width,
    find_layout,
    kind_of,
    usual_kind,
)
from mgpu_kernel.library.datafiles.sources import Source, TextSource
from mgpu_kernel.library.language.environment import valid_name
from mgpu_kernel.library.tables.tabular import made_distinct
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.values import Cell, Value, is_text, to_array, to_int, to_str
from mgpu_kernel.runtime.warning_state import warn

# What readtable takes for the detection, besides the properties of the options.
HINTS = (
    "FileType", "Range", "NumHeaderLines", "HeaderLines", "ReadVariableNames", "ReadRowNames", "TextType",
    "DatetimeType", "DurationType", "TreatAsMissing", "TreatAsEmpty", "EmptyValue", "DecimalSeparator",
    "ThousandsSeparator", "TrimNonNumeric", "ExpectedNumVariables", "NumVariables", "UseExcel", "Basic", "Format",
    "DateLocale", "MultipleDelimsAsOne",
)  # fmt: skip
_JUDGED = 100  # fields of a column
_FORMAT_TYPES = {"f": "double", "n": "double", "d": "int32", "u": "uint32", "s": "char", "q": "char"}
_FORMAT_TYPES |= {"C": "categorical", "D": "datetime", "T": "duration"}


def names_from(fields: Sequence[Any], count: int, rule: str) -> list[str]:
    texts = [text_of(each).strip() for each in fields[:count]] + [""] * (count - len(fields))
    names = [
        (text if rule == "preserve" else valid_name(text)) if text else f"Var{at + 1}"
        for at, text in enumerate(texts)
    ]
    return made_distinct(names, ["Properties", "RowNames", "VariableNames", ":"])


def area_of(said: Mapping[str, Value]) -> tuple[slice, slice]:
    """The lines and the columns in which to look."""
    lines, columns = window_of(said.get("Range", ""), 1)
    skipped = said.get("NumHeaderLines", said.get("HeaderLines"))
    return slice(lines.start + (max(to_int(skipped), 0) if skipped is not None else 0), lines.stop), columns


def _given_line(said: Mapping[str, Value], *names: str) -> int | None:
    value = next((said[name] for name in names if given(said.get(name))), None)
    if value is None:
        return None
    return window_of(value, 1)[0].start if is_text(value) else int(to_array(value).flat[0]) - 1


def _layout(rows: list[Row], said: Mapping[str, Value], start: int) -> Layout:
    has_names = prims.truth(said["ReadVariableNames"]) if "ReadVariableNames" in said else None
    found = find_layout(rows, has_names, listed(said, "TreatAsMissing"))
    if rows and any(given(said.get(name)) for name in ("Range", "NumHeaderLines", "HeaderLines")):
        if has_names is False or (has_names is None and found.names is None):
            found = Layout(None, None, start)
        elif has_names and found.names != rows[0]:
            found = Layout(rows[0], None, rows[0][0] + 1)
    if (line := _given_line(said, "VariableNamesLine", "VariableNamesRange")) is not None:
        found = Layout(next((row for row in rows if row[0] == line), None), None, max(found.start, line + 1))
    if (line := _given_line(said, "DataLines", "DataRange")) is not None:
        found = found._replace(
            start=line, names=found.names if found.names and found.names[0] < line else None, doubt=None
        )
    return found


def type_of(fields: Sequence[Any], is_sheet: bool, said: Mapping[str, Value]) -> str:
    """From some fields all through a column. It is '' if all are missing."""
    marks, filled = listed(said, "TreatAsMissing"), [each for each in fields if each != ""]
    filled = filled[:: len(filled) // _JUDGED + 1]
    kind = usual_kind([kind_of(each, marks) for each in filled])
    if kind == "double" and is_sheet and all(type(each) is str for each in filled):
        kind = "char"  # the sheet says that they are text
    elif kind == "char" and prims.truth(said.get("TrimNonNumeric", False)):
        kind = "double" if all(any(map(str.isdigit, text_of(each))) for each in filled) else kind
    elif kind in ("datetime", "duration"):
        kind = parse_choice(said.get(f"{kind.capitalize()}Type", kind), (kind, "text"))
    return (
        parse_choice(said.get("TextType", "char"), ("char", "string")) if kind in ("char", "text") else kind
    )


def _indent(rows: Sequence[Sequence[Any]]) -> int:
    """How many columns on the left are empty."""
    width = max(map(len, rows))
    return next((at for at in range(width) if any(at < len(row) and row[at] != "" for row in rows)), 0)


def _variables(
    source: Source,
    data: Sequence[Row],
    fields: Sequence[Sequence[Any]],
    kinds: Sequence[str],
    said: Mapping[str, Value],
) -> list[dict[str, Value]]:
    numeric = [at for at, kind in enumerate(kinds) if kind == "double"]
    if source.is_sheet and any(type(each) is str and each for at in numeric for each in fields[at]):
        # Columns of numbers that are kept as text show the decimal mark too.
        numeric = [at for at, column in enumerate(fields) if type_of(column, False, said) == "double"]
    has_commas = any("," in each for at in numeric for each in fields[at] if type(each) is str)
    judged = data if has_commas or ";" in source.delimiters else []
    decimal = source.decimal_mark(
        [(line, [row[at] for at in numeric if at < len(row)]) for line, row in judged]
    )
    common = {
        name: said[name]
        for name in ("TreatAsMissing", "ThousandsSeparator", "TrimNonNumeric")
        if name in said
    }
    fill = {"FillValue": said["EmptyValue"]} if "EmptyValue" in said else {}
    return [
        {
            **common,
            "Type": kind or "double",
            "DecimalSeparator": decimal,
            **(fill if kind in ("", "double") else {}),
        }
        for kind in kinds
    ]


def detected(source: Source, said: Mapping[str, Value]) -> ImportOptions:
    """`said` has the name-value pairs that were given, and no others."""
    lines, columns = area_of(said)
    if source.is_sheet and given(said.get("DataRange")) and is_text(said["DataRange"]):
        columns = window_of(said["DataRange"], 1)[1]
    rows = source.sample(lines)
    if columns != slice(0, None):
        rows = [(line, row[columns]) for line, row in rows if filled_width(row[columns])]
    layout = _layout(rows, said, lines.start)
    heading, data = layout.names[1] if layout.names else [], [row for row in rows if row[0] >= layout.start]
    if layout.doubt and not said.keys() & {"Range", "NumHeaderLines", "HeaderLines", "VariableNames"}:
        warn("mgpu:readtable:doubtfulNames", f"{source.place(layout.doubt[0], 0)}: {layout.doubt[1]}")
    left = columns.start
    if source.is_sheet and "Range" not in said and not left:
        left = _indent([heading, *(row for _, row in data)])
        heading, data = heading[left:], [(line, row[left:]) for line, row in data]
    count = max(filled_width(row) for row in (heading, *(row for _, row in data)))
    count = (
        columns.stop - left
        if columns.stop
        else to_int(said.get("ExpectedNumVariables", said.get("NumVariables", float(count))))
    )
    fields = list(itertools.zip_longest(*(row for _, row in data), fillvalue=""))
    kinds = [type_of(fields[at] if at < len(fields) else (), source.is_sheet, said) for at in range(count)]

    options = ImportOptions(source.is_sheet, count).with_variables(
        range(count), _variables(source, data, fields, kinds, said)
    )
    options.settings.update(_places(source, layout, lines, left, count))
    options.first_column, options.is_detected = 0 if source.is_sheet else left, True
    options.undecided = [at for at, kind in enumerate(kinds) if not kind]
    if columns.stop and not source.is_sheet:
        options.settings["ExtraColumnsRule"] = "ignore"
    rule = "preserve" if prims.truth(said.get("PreserveVariableNames", False)) else "modify"
    rule = parse_choice(said.get("VariableNamingRule", rule), ("modify", "preserve"))
    options = options.set_field("VariableNames", Cell.of(names_from(heading, count, rule)))
    if given(said.get("Format")) and to_str(said["Format"]) != "auto":
        options = _by_format(options, to_str(said["Format"]))
    return options.with_settings(said)


def _places(source: Source, layout: Layout, lines: slice, left: int, count: int) -> dict[str, Value]:
    above = {"VariableNames": layout.names, "VariableUnits": layout.units}
    if isinstance(source, TextSource):
        return {
            "Delimiter": Cell.of(each.replace("\t", "\\t") for each in source.delimiters),
            "DataLines": np.array([[layout.start + 1, lines.stop or np.inf]], float),
            **{f"{name}Line": row[0] + 1.0 for name, row in above.items() if row},
        }
    end = f":{cell_name(lines.stop - 1, left + count - 1)}" if lines.stop and count else ""
    return {
        "DataRange": cell_name(layout.start, left) + end,
        **{f"{name}Range": cell_name(row[0], left) for name, row in above.items() if row},
    }


def _by_format(options: ImportOptions, template: str) -> ImportOptions:
    """A format of textscan's kind gives the types. A field with a star is left out."""
    found = re.findall(r"%(\*?)(?:\{([^}]*)\})?[\d.]*([fndusqCDT])(8|16|32|64)?", template)
    changes = [
        {
            "Type": {"f32": "single", "f64": "double"}.get(letter + bits)
            or _FORMAT_TYPES[letter].replace("32", bits or "32"),
            "InputFormat": inner,
        }
        for _, inner, letter, bits in found
    ]
    kept = [at for at, (star, *_) in enumerate(found) if not star]
    return options.with_variables(range(len(changes)), changes).changed(selected=kept)
