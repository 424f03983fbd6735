"""Runs the LALR tables that Lark has made of `matlab.lark`. Lark's own loop takes three times as long."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mgpu_kernel.syntax.builder import Builder
from mgpu_kernel.syntax.tokens import Token

GRAMMAR = Path(__file__).with_name("matlab.lark")
TABLES = GRAMMAR.with_suffix(".tables")
KEPT, SPLICED, ABSENT = "k*-"  # a layout has one of these for each symbol, and for each [option] left out
PASS = "="  # in place of a builder: the rule's value is that of its only symbol


class Tables(NamedTuple):
    checksum: int  # of the grammar
    starts: dict[str, tuple[int, int]]  # the first and the last state for each start symbol
    actions: list[dict[str, int]]  # by state and token type: the state to shift to, or ~rule to reduce by
    gotos: list[dict[str, int]]  # by state and the symbol that a rule has made
    # Each has its symbol, its length, the method of `Builder` (none for a list of parts) and any layout.
    rules: list[tuple[str, int, Any, str]]


class UnexpectedToken(Exception):  # noqa: N818 (it is no error yet: the parser explains it)
    def __init__(self, token: Token) -> None:
        self.token = token


@cache
def load_tables() -> Tables:
    """With the builder's methods in place of their names."""
    tables, builder = Tables(*json.loads(zlib.decompress(TABLES.read_bytes()))), Builder()
    rules = [
        (symbol, length, PASS if name == PASS else name and getattr(builder, name), layout)
        for symbol, length, name, layout in tables.rules
    ]
    return tables._replace(rules=rules)


def _laid_out(values: list[Any], layout: str) -> list[Any]:
    parts: list[Any] = []
    remaining = iter(values)
    for kind in layout:
        if kind != SPLICED:
            parts.append(next(remaining) if kind == KEPT else None)
        elif parts:
            parts += next(remaining)
        else:
            parts = next(remaining)  # a long list grows where it is
    return parts


@cache
def _passed_on(below: int, state: int, kind: str) -> int:
    """The state after a run of rules that only pass a value on, as a dozen do from an operand to an expression."""
    _, _, actions, gotos, rules = load_tables()
    while (action := actions[state].get(kind, 0)) < 0 and rules[~action][2] is PASS:
        state = gotos[below][rules[~action][0]]
    return state


def run(tokens: Iterable[Token], start: str) -> Any:
    """The value of the start symbol. The last token is of the type `$END`."""
    _, starts, actions, gotos, rules = load_tables()
    state, last = starts[start]
    below: list[int] = []  # the state in which each value began
    values: list[Any] = []
    for token in tokens:
        kind = token.type
        while (action := actions[state].get(kind)) is not None and action < 0:
            symbol, length, build, layout = rules[~action]
            if build is PASS:
                state = _passed_on(below[-1], state, kind)
                continue
            first = len(values) - length
            parts = _laid_out(values[first:], layout) if layout else values[first:]
            values[first:] = (build(parts) if build else parts,)
            below[first + 1 :] = () if length else (state,)
            state = gotos[below[-1]][symbol]
        if action is None:
            break
        below.append(state)
        values.append(token)
        state = action
    if state != last:
        raise UnexpectedToken(token)
    return values[0]
