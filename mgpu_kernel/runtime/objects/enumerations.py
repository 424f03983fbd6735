"""The members of an enumeration, and conversion to them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.arguments import match_word
from mgpu_kernel.runtime.objects.instances import UserObject, compared
from mgpu_kernel.runtime.values import (
    DTYPES,
    Cell,
    StringArray,
    Value,
    class_of,
    is_cellstr,
    is_numeric_or_logical,
    is_text,
    normalize,
    object_array,
    to_array,
    to_str,
)

if TYPE_CHECKING:
    from mgpu_kernel.runtime.objects.definition import Class


class Enumerated(UserObject):
    """A member, whose name is its `member`, or an array of them."""

    def names(self) -> np.ndarray:
        return object_array((each.member for each in self.items()), self.shape)

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        """A member equals its name too."""
        is_named = any(texts_of(each) is not None for each in operands)
        if name in ("eq", "ne") and (
            is_named or not (self.cls.library_base and any(map(is_numeric_or_logical, operands)))
        ):
            return compared(getattr(operator, name), operands, self._names_in)
        return super().operate(name, operands)

    def one_line(self) -> str | None:
        return "    ".join(self.names().flat) if self.shape in [(1, n) for n in range(1, 6)] else None

    def _names_in(self, value: Value) -> np.ndarray | None:
        if isinstance(value, Enumerated):
            return value.names() if value.cls is self.cls else None
        return texts_of(value)


def texts_of(value: Value) -> np.ndarray | None:
    if is_text(value):
        return object_array([to_str(value)])
    if isinstance(value, StringArray) or (isinstance(value, Cell) and is_cellstr(value)):
        return value.data
    return None


def members_of(cls: Class) -> dict[str, Value]:
    """Make the members. Those with the same number are one, under the first of their names."""
    members: dict[str, Value] = {}
    by_number: dict[Any, Value] = {}
    for name, arguments in cls.enumerators.items():
        made = cls.initialise(cls.blank(), arguments.one().items())[0]
        made.member = name
        is_numbered = cls.library_base in DTYPES and made.core is not None
        members[name] = by_number.setdefault(to_array(made.core).item(), made) if is_numbered else made
    return members


def _named(cls: Class, name: str | None) -> Value:
    """By its name, in any case and shortened, if that is not ambiguous."""
    if (found := match_word(name or "", list(cls.enumerated))) is None:
        raise MatlabError(
            "MATLAB:class:CannotConvert",
            f"'{name}' is not the name of a member of the enumeration '{cls.name}'.",
        )
    return cls.enumerated[found]


def converted(cls: Class, args: Sequence[Value]) -> Value:
    """`Class(x)`: the members that have some names, or some numbers."""
    value = args[0] if len(args) == 1 else None
    if isinstance(value, Enumerated) and value.cls is cls:
        return value
    if value is not None and (texts := texts_of(value)) is not None:
        return normalize(cls.array(np.frompyfunc(lambda name: _named(cls, name), 1, 1)(texts)))
    if value is None or cls.library_base not in DTYPES or not is_numeric_or_logical(value):
        raise MatlabError(
            "MATLAB:class:EnumConstructorCall" if value is None else "MATLAB:class:CannotConvert",
            f"Cannot call the constructor of '{cls.name}' outside of its enumeration block."
            if value is None
            else f"Cannot convert a value of class '{class_of(value)}' to the enumeration '{cls.name}'.",
        )
    numbers = to_array(value)
    by_number = {to_array(each.core).item(): each for each in cls.enumerated.values()}
    found = [by_number.get(number) for number in numbers.ravel(order="F").tolist()]
    if None in found:
        raise MatlabError(
            "MATLAB:class:InvalidEnum",
            f"No member of the enumeration '{cls.name}' has that underlying value.",
        )
    return normalize(cls.array.of(found, numbers.shape))
