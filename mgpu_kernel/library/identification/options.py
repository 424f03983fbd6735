"""The option sets of the functions that estimate and validate models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mgpu_kernel.library.identification.data import builtin
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.values import Value, is_text

_CHOICES = {
    "InitialCondition": ("auto", "zero", "estimate"),
    "Focus": ("prediction", "simulation"),
    "Display": ("off", "on"),
}
_USUAL: dict[str, Value] = {name: choices[0] for name, choices in _CHOICES.items()}
_FUNCTIONS = [
    "arx",
    "iv4",
    "oe",
    "armax",
    "bj",
    "polyest",
    "tfest",
    "ssest",
    "n4sid",
    "compare",
    "predict",
    "pe",
    "resid",
    "sim",
]


class Options(Record):
    def spelling(self, name: str) -> str | None:
        return super().spelling("InitialCondition" if name.lower() == "initialstate" else name)

    def set_field(self, name: str, value: Value, owned: bool) -> Any:
        known = self.spelling(name)
        if known and (is_text(value) or known != "InitialCondition"):
            value = parse_choice(value, _CHOICES[known])
        return super().set_field(name, value, owned)


def split_options(args: Sequence[Value]) -> tuple[list[Value], dict[str, Value]]:
    found = [each.fields for each in args if isinstance(each, Options)]
    return [each for each in args if not isinstance(each, Options)], found[-1] if found else _USUAL


@builtin(*(f"{name}Options" for name in _FUNCTIONS))
def options(*pairs: Value) -> Value:
    """opt = arxOptions(name,value,...) makes options, as do its kin: InitialCondition, Focus and Display.

    The initial condition is 'auto', 'zero' or 'estimate', and for a response it may be a state.

    Example:
        assert(strcmp(compareOptions('InitialCondition', 'z').InitialCondition, 'zero'))
    """
    return Options("idoptions", _USUAL).updated(pairs)
