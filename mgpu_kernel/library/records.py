"""Library values that are a class name and some properties: option sets, designed filters and the like."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Self

from mgpu_kernel.runtime.arguments import unpaired_option
from mgpu_kernel.runtime.display.containers import field_lines
from mgpu_kernel.runtime.messages import unrecognized_property
from mgpu_kernel.runtime.values import Cell, Object, Value, to_str


def property_list(title: str, fields: dict[str, Value]) -> str:
    """The echo of an object."""
    return "\n".join([f"  {title} with properties:", "", *field_lines(fields)])


class Record(Object):
    """A value with fixed properties, whose names match in any letter case. A store gives a changed copy."""

    is_handle = False

    def __init__(self, class_name: str, fields: dict[str, Value]) -> None:
        self.class_name, self.fields = class_name, fields

    @property
    def properties(self) -> list[str]:
        return list(self.fields)

    def spelling(self, name: str) -> str | None:
        """The property that a name means."""
        return next((each for each in self.fields if each.lower() == name.lower()), None)

    def get_field(self, name: str) -> Value | None:
        return self.fields.get(self.spelling(name) or "")

    def set_field(self, name: str, value: Value, owned: bool) -> Self:
        known = self.spelling(name)
        if known is None:
            raise unrecognized_property(name, self.class_name)
        changed = copy.copy(self)
        changed.fields = self.fields | {known: value}
        return changed

    def updated(self, pairs: Sequence[Value]) -> Self:
        """With name-value pairs set."""
        if len(pairs) % 2:
            raise unpaired_option()
        result = self
        for name, value in zip(pairs[::2], pairs[1::2], strict=True):
            result = result.set_field(to_str(name), value, False)
        return result

    def contents(self) -> Value:
        """What `isequal` compares."""
        return Cell.of([self.class_name, self.fields])

    def describe(self) -> str:
        return property_list(self.class_name.rpartition(".")[2], self.fields)
