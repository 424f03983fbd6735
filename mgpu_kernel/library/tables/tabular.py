"""What a table or a timetable holds, and the choice of its rows and variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import Shape
from mgpu_kernel.library.coded.array import CodedArray
from mgpu_kernel.library.containers.elements import names_in
from mgpu_kernel.library.tables.columns import Rows, blank_rows, rows_of_each, settled, table_error, take_rows
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime import subscripts
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.values import Boxed, Cell, Object, Value, class_of, is_char, normalize


class Selector(Object):
    """A subscript that picks variables or rows by what they are, such as `vartype` and `timerange`."""

    is_handle = False

    def picks_variable(self, name: str, value: Value) -> bool:
        raise table_error("InvalidVarSubscript", f"A {self.class_name} cannot pick variables.")

    def picks_rows(self, labels: Value) -> np.ndarray:
        raise table_error("InvalidRowSubscript", f"A {self.class_name} cannot pick these rows.")

    def picks_rows_of(self, table: Tabular) -> np.ndarray:
        return self.picks_rows(table.labels)


class Tabular(Object):
    """`labels` is a column of row names or row times, or None.

    `notes` has, for properties such as VariableUnits, the text of each variable that has one.
    `details` has the properties of the whole, where they are set.
    """

    is_handle = False
    joins_cells = True
    echo_sign = " ="
    precedence = 5
    superclasses = ("tabular",)
    has_times = False

    def __init__(self, columns: dict[str, Value], height: int, labels: Value | None = None) -> None:
        self.columns = columns
        self.height = height
        self.labels = labels
        self.dimensions = ("Time" if self.has_times else "Row", "Variables")
        self.notes: dict[str, dict[str, str]] = {}
        self.details: dict[str, Value] = {}

    @property
    def shape(self) -> Shape:
        return (self.height, len(self.columns))

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def like(self, columns: Mapping[str, Value] | None = None, **changes: Any) -> Self:
        """A copy, with other variables or attributes. It shares no dict that a store changes in place."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), columns=dict(self.columns if columns is None else columns), **changes)
        if twin.notes and columns is not None:
            twin.notes = {
                kind: {name: text for name, text in texts.items() if name in columns}
                for kind, texts in twin.notes.items()
            }
        return twin

    def only(self, names: Iterable[str]) -> Self:
        return self.like({name: self.columns[name] for name in names})

    def without(self, names: Iterable[str]) -> Self:
        gone = set(names)
        return self.only(name for name in self.columns if name not in gone)

    def renamed(self, names: Sequence[str]) -> Self:
        check_names(names, self.dimensions)
        new = dict(zip(self.columns, names, strict=True))
        notes = {kind: {new[old]: text for old, text in texts.items()} for kind, texts in self.notes.items()}
        return self.like(dict(zip(names, self.columns.values(), strict=True)), notes=notes)

    def with_notes_of(self, *others: Tabular) -> Self:
        """With the units and descriptions that others have for its variables, where it has none."""
        notes: dict[str, dict[str, str]] = {}
        tables: list[Tabular] = [*reversed(others), self]
        for table in tables:
            for kind, texts in table.notes.items():
                notes[kind] = {**notes.get(kind, {}), **texts}
        return self.like(self.columns, notes=notes)

    def take(self, rows: Rows) -> Self:
        """Some rows, by their 0-based positions."""
        labels = None if self.labels is None else take_rows(self.labels, rows)
        if type(labels) is Cell and not isinstance(rows, slice):
            labels = Cell.of(made_distinct(labels.items()), labels.shape)
        height = len(range(self.height)[rows] if isinstance(rows, slice) else rows)
        return self.like(rows_of_each(self.columns, rows), height=height, labels=labels)

    def blank_rows(self, count: int, *, missing: bool = False) -> Self:
        """See `columns.blank_rows`: a table may be a variable of another."""
        columns = {name: blank_rows(value, count, missing=missing) for name, value in self.columns.items()}
        return self.like(columns, height=count, labels=None)

    def key(self, name: str) -> Value:
        """A variable, or the row labels under the name of their dimension."""
        return self.columns.get(name, self.labels)

    def find_variables(self, spec: Value, *, labels: bool = False) -> list[str]:
        """The names that a subscript picks. With `labels`, the row names or times may be among them."""
        if subscripts.is_colon(spec):
            return self.names
        if isinstance(spec, FunctionHandle):
            return [name for name, value in self.columns.items() if prims.truth(spec.one(value))]
        if hasattr(spec, "picks_variable"):
            return [name for name, value in self.columns.items() if spec.picks_variable(name, value)]
        if is_names(spec):
            names = names_in(spec)
            for name in names:
                if name not in self.columns:
                    if not (labels and self.labels is not None and name == self.dimensions[0]):
                        raise self.unknown_variable(name)
            return names
        found, names = subscripts.resolve(spec, len(self.columns), 1, 2), self.names
        if found.top > len(names):
            raise table_error("VarIndexOutOfRange", "Variable index exceeds table dimensions.")
        return [names[at] for at in subscripts.positions(found).tolist()]

    def unknown_variable(self, name: str) -> MatlabError:
        error = table_error("UnrecognizedVarName", f"Unrecognized table variable name '{name}'.")
        near = [each for each in self.columns if each.lower() == name.lower()]
        error.hint = f"Did you mean '{near[0]}'?" if near else ""
        return error

    def find_rows(self, spec: Value, *, growing: bool = False) -> Rows:
        """The positions that a subscript picks."""
        if isinstance(spec, Selector):
            return spec.picks_rows_of(self)
        if subscripts.is_colon(spec):
            return slice(0, self.height)
        if is_names(spec) or (self.has_times and isinstance(spec, CodedArray)):
            return self.rows_labelled(spec)
        found = subscripts.resolve(spec, self.height, 0, 2)
        if found.top > self.height and not growing:
            raise table_error("RowIndexOutOfRange", "Row index exceeds table dimensions.")
        return found.where

    def row_names(self) -> list[str]:
        return self.labels.items() if type(self.labels) is Cell else []

    def rows_labelled(self, spec: Value) -> np.ndarray:
        places = {name: at for at, name in enumerate(self.row_names())}
        for name in names_in(spec):
            if name not in places:
                raise table_error("UnrecognizedRowName", f"Unrecognized row name '{name}'.")
        return np.array([places[name] for name in names_in(spec)], np.intp)

    def check_subscripts(self, args: Sequence[Value]) -> None:
        if len(args) != 2:
            raise table_error(
                "LinearSubscript" if len(args) == 1 else "NDSubscript",
                "Subscripting into a table takes two subscripts, as in t(rows,vars). To select variables, use "
                "t(:,i) or for one variable t.(i). To select rows, use t(i,:).",
            )

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        self.check_subscripts(args)
        names = self.find_variables(args[1])
        table = self.like(dict(zip(made_distinct(names), map(self.columns.get, names), strict=True)))
        return [table if subscripts.is_colon(args[0]) else table.take(self.find_rows(args[0]))]

    def brace(self, args: Sequence[Value]) -> Sequence[Value]:
        self.check_subscripts(args)
        names = self.find_variables(args[1])
        rows = None if subscripts.is_colon(args[0]) else self.find_rows(args[0])
        values = [
            self.columns[name] if rows is None else take_rows(self.columns[name], rows) for name in names
        ]
        if not values:
            return [np.zeros((self.height if rows is None else self.only(()).take(rows).height, 0))]
        cells = [type(value) is Cell for value in values]
        try:
            if any(cells) and not all(cells) and not any(isinstance(each, Object) for each in values):
                if any(class_of(each) not in ("cell", "string") for each in values):
                    raise table_error("ExtractDataIncompatibleTypeError", "")
            return [settled(normalize(concatenate(1, values)))]
        except MatlabError:
            other = next((at for at, each in enumerate(values) if class_of(each) != class_of(values[0])), -1)
            raise table_error(
                "ExtractDataIncompatibleTypeError",
                f"Unable to concatenate the table variables '{names[0]}' and '{names[other]}', because their "
                f"types are {class_of(values[0])} and {class_of(values[other])}.",
            ) from None


def is_names(value: Value) -> bool:
    return isinstance(value, Boxed) or (type(value) is not range and is_char(value))


def made_distinct(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """With _1, _2 and so on after each name that came before, or is taken."""
    seen = set(taken)
    used = seen | set(names)
    if len(used) == len(seen) + len(names):
        return list(names)
    result, counts = [], dict.fromkeys(names, 0)
    for name in names:
        new = name
        while new in seen or (new != name and new in used):
            counts[name] += 1
            new = f"{name}_{counts[name]}"
        seen.add(new)
        result.append(new)
    return result


def check_names(names: Sequence[str], dimensions: Sequence[str] = ()) -> None:
    """Any text can name a variable, if it is not empty, reserved or used twice."""
    seen: set[str] = set()
    for name in names:
        if not name:
            raise table_error("ZeroLengthVarname", "The name of a table variable cannot be empty.")
        if name in ("Properties", "RowNames", "VariableNames", ":"):
            raise table_error("ReservedVarNameConflict", f"'{name}' is reserved, and cannot name a variable.")
        if name in dimensions:
            raise table_error(
                "DuplicateDimNamesVarNames", f"Duplicate dimension and variable name: '{name}'."
            )
        if name in seen:
            raise table_error("DuplicateVarNames", f"Duplicate table variable name: '{name}'.")
        seen.add(name)


def default_names(first: int, count: int, taken: Iterable[str] = ()) -> list[str]:
    """Var1, Var2 and so on, for the variables from a 0-based position."""
    return made_distinct([f"Var{at + 1}" for at in range(first, first + count)], taken)
