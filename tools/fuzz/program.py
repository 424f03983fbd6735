"""A generated program as a tree of statements: its text, and the smaller programs that it could become.

Text in «these» marks is left out for Octave, and text in ‹these› is for Octave alone.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

CLASSES = Path(__file__).with_name("classes")  # the folder of those that programs use

Clause: TypeAlias = "tuple[str, Block]"  # a heading, such as `if x` or `else`, and what is under it
Statement: TypeAlias = "str | list[Clause]"
Block: TypeAlias = "list[Statement]"


@dataclass(frozen=True)
class Program:
    """Only the variables and functions that the cells need are written out."""

    variables: dict[str, str]  # the statement that gives each its first value
    functions: dict[str, Statement]
    cells: list[Block]
    tolerance: float  # for the variables that hold rounded results
    suits_octave: bool = True

    def texts(self, *, octave: bool = False) -> list[str]:
        """The definitions of the functions, and then each cell."""
        cells = [_text(cell) for cell in self.cells]
        definitions = {name: _text([each]) for name, each in self.functions.items()}
        starts = _needed(self.variables, "".join(cells))
        cells[0] = "".join(f"{line}\n" for line in starts) + cells[0]
        unwanted = "«.*?»|[‹›]" if octave else "‹.*?›|[«»]"
        return [
            re.sub(unwanted, "", text) for text in ["".join(_needed(definitions, "".join(cells))), *cells]
        ]

    def __str__(self) -> str:
        return "%%\n".join(filter(None, self.texts()))

    def smaller(self) -> Iterator[Program]:
        if len(self.cells) > 1:
            yield replace(self, cells=[sum(self.cells, [])])
        for at, cell in enumerate(self.cells):
            for less in _smaller(cell):
                yield replace(self, cells=[*self.cells[:at], less, *self.cells[at + 1 :]])
        for name, definition in self.functions.items():
            assert not isinstance(definition, str)
            ((heading, body),) = definition
            for less in _smaller(body):
                yield replace(self, functions=self.functions | {name: [(heading, less)]})


def shrunk(program: Program, fails: Callable[[Program], bool]) -> Program:
    """The program with every statement dropped that its failure does not need."""
    while True:
        text = str(program)
        less = next((each for each in program.smaller() if str(each) != text and fails(each)), None)
        if less is None:
            return program
        program = less


def _needed(definitions: dict[str, str], code: str) -> list[str]:
    """The definitions of the names in some code. One may use only those before it."""
    names = set(re.findall(r"\w+", code))
    for name in reversed(definitions):
        if name in names:
            names.update(re.findall(r"\w+", definitions[name]))
    return [text for name, text in definitions.items() if name in names]


def _text(block: Block) -> str:
    return "".join(
        f"{each}\n"
        if isinstance(each, str)
        else "".join(f"{heading}\n{textwrap.indent(_text(body), '  ')}" for heading, body in each) + "end\n"
        for each in block
    )


def _smaller(block: Block) -> Iterator[Block]:
    for at in reversed(range(len(block))):
        yield block[:at] + block[at + 1 :]
    for at, statement in enumerate(block):
        if isinstance(statement, str):
            continue
        for number, (heading, body) in enumerate(statement):
            if not statement[0][0].startswith(("for", "w")):
                yield block[:at] + body + block[at + 1 :]
            for less in _smaller(body):
                clauses = [*statement[:number], (heading, less), *statement[number + 1 :]]
                yield [*block[:at], clauses, *block[at + 1 :]]
