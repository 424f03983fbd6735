"""The one exception that MATLAB users see."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

_LONGEST_LINE = 400  # characters of source that a report shows


@dataclass(frozen=True)
class Location:
    """A place in MATLAB source. Lines count from 1 and columns from 0."""

    line: int
    column: int = 0
    width: int = 1
    text: str = ""  # the whole source line
    function: str = ""  # empty in a cell
    file: str = ""


class MatlabError(Exception):
    """A MATLAB error, with its identifier and its call stack, innermost first."""

    def __init__(self, identifier: str, message: str, *, using: str = "", hint: str = "") -> None:
        super().__init__(identifier, message)
        self.identifier = identifier
        self.message = message
        self.using = using  # the function named in "Error using ..."
        self.hint = hint  # advice shown after the message, and not part of it
        self.stack: list[Location] = []
        self.exception: Any = None  # the MException that was thrown, if there was one
        self.result: Any = None  # the output and plan of the run that this error ended

    @property
    def line(self) -> int | None:
        """The line of the code that was run, which for an error in a function is the line of the call."""
        return self.stack[-1].line if self.stack else None

    def __str__(self) -> str:
        return self.message

    def report(self) -> str:
        """The text of the command window: the message, then each caller with its line and a caret."""
        parts = [f"Error using {self.using}\n{self.message}" if self.using else self.message]
        if self.hint:
            parts.append(self.hint)
        shown = self.stack if len(self.stack) <= 12 else self.stack[:9] + self.stack[-3:]
        for place in shown:
            where = f"{place.function} (line {place.line})" if place.function else f"line {place.line}"
            indent = len(place.text) - len(place.text.lstrip())
            text = place.text.strip().replace("\t", " ")
            column = max(place.column - indent, 0)
            if len(text) > _LONGEST_LINE:
                start = max(column - _LONGEST_LINE // 2, 0)
                text, column = text[start : start + _LONGEST_LINE], column - start
            carets = "^" * max(min(place.width, len(text) - column), 1)
            parts.append(f"Error in {where}\n{text}\n{' ' * column}{carets}")
        return "\n\n".join(parts)


class ParseError(MatlabError):
    """Text that is not MATLAB. `incomplete` says that more lines could still make it so."""

    incomplete: bool = False


class ExitStatus(MatlabError):
    """`exit` with a status other than 0, which a command passes to its shell."""

    def __init__(self, status: int) -> None:
        super().__init__("mgpu:exit", f"The code exited with status {status}.")
        self.status = status


def unsupported(what: str) -> MatlabError:
    """The error for valid MATLAB that this product does not run."""
    return MatlabError("mgpu:unsupported", f"{what} is not supported.")
