"""A file read into a table, as its import options say."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.datafiles import bulk
from mgpu_kernel.library.datafiles.areas import window_of
from mgpu_kernel.library.datafiles.converting import Converted, converted, text_of
from mgpu_kernel.library.datafiles.detecting import names_from, type_of
from mgpu_kernel.library.datafiles.import_options import ImportOptions
from mgpu_kernel.library.datafiles.layout import (
    Block,
    Fields,
    Row,
    block_of,
    empty_rows,
    filled_width,
    is_totals,
    without_remarks,
)
from mgpu_kernel.library.datafiles.sources import Source
from mgpu_kernel.library.tables.properties import with_property
from mgpu_kernel.library.tables.reshaping import warn_of_new_names
from mgpu_kernel.library.tables.table import Table, table_of
from mgpu_kernel.library.tables.tabular import default_names
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, is_text, to_floats, to_int, to_str
from mgpu_kernel.runtime.warning_state import warn

_TEXT_TYPES = ("char", "string", "categorical")
_SPELLINGS = ("TreatAsMissing", "Prefixes", "Suffixes", "ThousandsSeparator", "InputFormat")


def _data_area(options: ImportOptions) -> tuple[list[slice], int]:
    """The runs of lines that hold data, and the first column."""
    value = options.settings["DataRange" if options.is_sheet else "DataLines"]
    if is_text(value):
        lines, columns = window_of(value, 1)
        return [lines], columns.start
    ends = to_floats(value)
    ends = np.array([[ends.item(), np.inf]]) if ends.size == 1 else ends
    if ends.shape[1] != 2 or not (ends >= 1).all():
        raise MatlabError(
            "MATLAB:textio:io:InvalidDataLines",
            "The lines of the data must be a number, or rows of [first last].",
        )
    spans = [slice(int(first) - 1, None if last == np.inf else int(last)) for first, last in ends]
    return spans, options.first_column


class Importer:
    """A quiet one does not warn of what a matrix or a cell has no use for, such as names."""

    def __init__(self, source: Source, options: ImportOptions, is_quiet: bool = False) -> None:
        self.source, self.options, self.is_quiet = source, options, is_quiet
        self.spans, self.left = _data_area(options)
        self.heading = self._row_of("VariableNames")

    def _place_of(self, kind: str, ending: str = "Line") -> Value | None:
        place = self.options.settings[kind + ("Range" if self.options.is_sheet else ending)]
        return place if given(place) and (is_text(place) or to_int(place)) else None

    def _row_of(self, kind: str) -> list[Any]:
        """The row of VariableNames, VariableUnits or VariableDescriptions."""
        if (place := self._place_of(kind)) is None:
            return []
        lines, columns = window_of(place, 1)
        rows = self.source.rows(slice(lines.start, lines.start + 20))  # a quoted name may take several lines
        row = rows[0][1] if rows and rows[0][0] == lines.start else []
        return row[columns.start if is_text(place) else self.left :]

    def _whole_block(self) -> Block | None:
        forms = {
            at: bulk.DATES if each["Type"] == "datetime" else to_str(each["DecimalSeparator"])
            for at, each in enumerate(self.options.variables)
            if each["Type"] in ("double", "single", "datetime") and at not in self.options.undecided
            if not any(given(each[name]) for name in _SPELLINGS)
        }
        block = self.source.block(self.spans[0].start, forms, self._without_remarks)
        if block is None or not self.options.is_detected:
            return block
        first = block.columns[0]
        if isinstance(first, Fields) and self.heading and self.heading[0] in first.distinct:
            return None  # the names come again
        self._warn_of_empty([block.lines[row] for row in empty_rows(block)[:1]])
        return block

    def _without_remarks(self, rows: list[Row]) -> list[Row]:
        if not self.options.is_detected or self.spans[-1].stop is not None:
            return rows
        typed = [at for at, each in enumerate(self.options.variables) if each["Type"] not in _TEXT_TYPES]
        rows = without_remarks(rows, self.heading, typed)
        if not self.source.is_large and len(rows) > 2 and is_totals(rows[-1][1]):
            problem = "its row seems to hold totals, and is read as data. T(end,:) = [] removes it."
            warn("mgpu:readtable:totals", f"{self.source.place(rows[-1][0], self.left)}: {problem}")
        return rows

    def _warn_of_empty(self, lines: list[int]) -> None:
        if lines:
            problem = "its row has no values, and is read as missing ones. rmmissing removes such rows."
            warn("mgpu:text:emptyRow", f"{self.source.place(lines[0], self.left)}: {problem}")

    def _block(self, most: int | None) -> Block:
        settings, spans = self.options.settings, self.spans
        drops_leading = settings.get("LeadingDelimitersRule") == "ignore"
        blank = settings.get("EmptyLineRule") == "read"
        if not (spans[1:] or spans[0].stop or most or self.left or drops_leading or blank):
            if (block := self._whole_block()) is not None:
                return block
        rows = [
            row
            for span in spans
            for row in (self.source.sample(span) if most else self.source.rows(span, blank=blank))
        ]
        if drops_leading:
            rows = [(line, row[len(row) - filled_width(row[::-1]) :]) for line, row in rows]
        if self.left:
            rows = [(line, row[self.left :]) for line, row in rows]
        rows = self._without_remarks(rows)
        if self.options.is_detected and spans[-1].stop is None:
            self._warn_of_empty([line for line, row in rows if len(row) > 1 and row.count("") == len(row)])
        return block_of(rows[:most])

    def _fitted_to(self, block: Block) -> ImportOptions:
        """The options with any extra columns, and with a type for each variable that had none."""
        options, count = self.options, len(self.options.variables)
        used = [
            at
            for at, each in enumerate(block.columns)
            if not isinstance(each, Fields) or each.distinct != [""]
        ]
        rule = options.settings.get("ExtraColumnsRule", "ignore")
        if used and used[-1] >= count and rule != "ignore" and options.selected is None:
            if rule == "error":
                raise MatlabError(
                    "MATLAB:textio:textio:ExtraColumns",
                    f"'{self.source.path.name}' has more than {count} columns.",
                )
            extra = range(count, used[-1] + 1)
            options = options.with_variables(extra, [{"Name": f"ExtraVar{at + 1 - count}"} for at in extra])
        for at in set(options.undecided).intersection(used):
            if options.variables[at]["Type"] == "double" and isinstance(column := block.columns[at], Fields):
                options = options.with_variables(
                    [at], [{"Type": type_of(column.distinct, False, {}) or "double"}]
                )
        return (
            self._with_late_commas(options, block)
            if options.is_detected and self.source.is_large
            else options
        )

    def _with_late_commas(self, options: ImportOptions, block: Block) -> ImportOptions:
        """With the decimal mark of numbers whose first comma comes after the rows that were judged."""
        for at, (column, variable) in enumerate(zip(block.columns, options.variables, strict=False)):
            is_plain = variable["DecimalSeparator"] == "." and not given(variable["ThousandsSeparator"])
            if variable["Type"] == "double" and is_plain and isinstance(column, Fields):
                commas = [place for place, each in enumerate(column.distinct) if "," in each]
                if commas:
                    line = block.lines[int((column.places == commas[0]).argmax())]
                    mark = self.source.decimal_mark([(line, column.distinct)])
                    options = options.with_variables([at], [{"DecimalSeparator": mark}])
        return options

    def _by_rules(
        self, result: Converted, block: Block, at: int, variable: Mapping[str, Value]
    ) -> np.ndarray | None:
        """The rows that a variable's missing and unreadable fields leave, or None if it is left out itself."""
        kept, column = np.ones(len(block.lines), bool), block.columns[at]
        for name, rows in (("MissingRule", result.missing), ("ImportErrorRule", result.failed)):
            if not rows.any():
                continue
            row, rule = int(rows.argmax()), self.options.settings[name]
            text = text_of(column.distinct[column.places[row]])[:40] if isinstance(column, Fields) else ""
            problem = (
                f"{self.source.place(block.lines[row], self.left + at)}: '{text}' in '{variable['Name']}' "
            )
            problem += "is missing." if name == "MissingRule" else f"is not a {variable['Type']}."
            problem += f" So it is with {rows.sum() - 1} more." * (rows.sum() > 1).item()
            if rule == "error":
                raise MatlabError("MATLAB:textio:textio:ErrorRule", problem)
            if rule == "omitvar":
                return None
            if rule == "omitrow":
                kept &= ~rows
            elif name == "ImportErrorRule" and self.options.is_detected and not self.is_quiet:
                advice = "It is read as missing. To keep it, use setvartype; to expect it, 'TreatAsMissing'."
                warn("mgpu:readtable:notConverted", f"{problem} {advice}")
        return kept

    def table(self, said: Mapping[str, Value], most: int | None = None) -> Table:
        block = self._block(most)
        options, height = self._fitted_to(block), len(block.lines)
        names, kept, columns = options.names, np.ones(height, bool), {}
        block.columns.extend([Fields([""], np.zeros(height, np.intp))] * (len(names) - len(block.columns)))
        for at in range(len(names)) if options.selected is None else options.selected:
            result = converted(
                block.columns[at], options.variables[at], f" in '{names[at]}' of '{self.source.path.name}'"
            )
            if (rows := self._by_rules(result, block, at, options.variables[at])) is not None:
                columns[names[at]] = result.value
                kept &= rows
        table = self._annotated(table_of(columns, height), names)
        table = table if kept.all() else table.take(np.flatnonzero(kept))
        return self._with_row_names(table, prims.truth(said.get("ReadRowNames", False)))

    def _annotated(self, table: Table, names: list[str]) -> Table:
        """With the units and descriptions, and with the file's own names if they are to be preserved."""
        rows = {kind: self._row_of(kind) for kind in ("VariableUnits", "VariableDescriptions")}
        valid, own = (names_from(self.heading, len(names), rule) for rule in ("modify", "preserve"))
        modified = {name: old for name, new, old in zip(names, valid, own, strict=True) if name == new != old}
        preserves = self.options.settings["VariableNamingRule"] == "preserve"
        if valid != own and not preserves:
            rows["VariableDescriptions"] = rows["VariableDescriptions"] or self.heading
            if modified.keys() & table.columns.keys() and not self.is_quiet:
                warn_of_new_names("Column headers from the file")
        notes = {kind: dict(zip(names, map(text_of, row), strict=False)) for kind, row in rows.items() if row}
        table = table.like(table.columns, notes=notes)
        return table.renamed([modified.get(name, name) for name in table.columns]) if preserves else table

    def _with_row_names(self, table: Table, is_asked: bool) -> Table:
        place = self._place_of("RowNames", "Column")
        if place is None and not is_asked:
            return table
        number = (
            1
            if place is None
            else window_of(place, 1)[1].start - self.left + 1
            if is_text(place)
            else to_int(place)
        )
        (name,) = table.find_variables(float(number))
        labelled = with_property(
            table.without([name]), "RowNames", call_builtin("string", table.columns[name])
        )
        is_unnamed = name in default_names(0, table.shape[1])
        return labelled if is_unnamed else labelled.like(dimensions=(name, table.dimensions[1]))
