"""Writes out the loops that a template marks `@unroll`, and makes a variable of each element of an array so marked.

Drivers leave WGSL's loops as they are, and an array that a loop indexes then lies in memory, not in registers.
NVIDIA's leaves it there even if each index is a `let` of a number.
"""

from __future__ import annotations

import ast
import itertools
import operator
import re
import textwrap
from collections.abc import Iterable
from typing import Any

_LOOP = re.compile(r"( *)@unroll for \(var (\w+) = ([^;]+); \2 (<|>=) ([^;]+); \2(?:\+\+|--)\) \{")
_CONSTANT = re.compile(r"^const (\w+) = ([\d +*-]+);", re.MULTILINE)
_ARRAY = re.compile(r"@unroll var (\w+): (?:array<)+(\w+), ([^;]+)>;")
_ELEMENT = re.compile(r"(?<![\w.])(\w+)\[((?:[^\[\]]|\]\[)+)\](?!\[)")
_BRACE = re.compile("[{}]")
_OPERATORS: dict[type, Any] = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def _number(code: str | ast.expr, known: dict[str, int]) -> int:
    match ast.parse(code, mode="eval").body if isinstance(code, str) else code:
        case ast.Constant(int(value)):
            return value
        case ast.Name(name):
            return known[name]
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_number(left, known), _number(right, known))
        case ast.Call(ast.Name("max"), operands):
            return max(_number(each, known) for each in operands)
    raise ValueError(f"{code} in unrolled code is no constant.")


def _variable(array: str, place: Iterable[int]) -> str:
    return "_".join([array, *map(str, place)])


def _declarations(array: re.Match[str], known: dict[str, int]) -> str:
    places = itertools.product(*(range(_number(each, known)) for each in array[3].split(">, ")[::-1]))
    return " ".join(f"var {_variable(array[1], place)}: {array[2]};" for place in places)


def _closing(text: str, start: int) -> int:
    depth = 1
    return next(
        x.start() for x in _BRACE.finditer(text, start) if not (depth := depth + (1 if x[0] == "{" else -1))
    )


def _written_out(text: str, known: dict[str, int], arrays: set[str]) -> str:
    while loop := _LOOP.search(text):
        indent, name, first, test, limit = loop.groups()
        start, stop, end = _number(first, known), _number(limit, known), _closing(text, loop.end())
        body = textwrap.indent(textwrap.dedent(text[loop.end() : end]).strip(), indent + "    ")
        trips = (
            f"{indent}{{ let {name} = {value};\n{_written_out(body, known | {name: value}, arrays)}\n{indent}}}"
            for value in (range(start, stop) if test == "<" else range(start, stop - 1, -1))
        )
        text = text[: loop.start()] + "\n".join(trips) + text[end + 1 :]

    def element(found: re.Match[str]) -> str:
        place = (_number(each, known) for each in found[2].split("]["))
        return _variable(found[1], place) if found[1] in arrays else found[0]

    return _ELEMENT.sub(element, text) if arrays else text


def unrolled(text: str) -> str:
    known = {name: _number(code, {}) for name, code in _CONSTANT.findall(text)}
    text = _written_out(text, known, {array[1] for array in _ARRAY.finditer(text)})
    return _ARRAY.sub(lambda array: _declarations(array, known), text)
