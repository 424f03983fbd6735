"""MATLAB text to syntax tree. Any text gives a tree or a MatlabError."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from mgpu_kernel.syntax import automaton
from mgpu_kernel.syntax.lexemes import KEYWORDS
from mgpu_kernel.syntax.source import Source
from mgpu_kernel.syntax.syntax_errors import Fault, Problem, fault
from mgpu_kernel.syntax.tokens import Request, Token, tokenize
from mgpu_kernel.syntax.tree import Expr, Program, Span


def parse(text: str, variables: Container[str] = (), *, file: str = "") -> Program:
    """The tree of a cell or a file. A name in `variables` is never read as a command.

    `file` only names the text in errors.
    """
    program = _run(Request(text, variables), "program", file)
    program.span = Span(0, len(text))
    return program


def parse_expression(text: str) -> Expr:
    """The tree of text that holds one expression."""
    return _run(Request(text, commands=False), "lone_expression", "")


def _run(request: Request, start: str, file: str) -> Any:
    try:
        return automaton.run(tokenize(request), start)
    except automaton.UnexpectedToken as unexpected:
        failure = _explain(unexpected.token)
    except Fault as found:
        failure = found
    failure.error.stack = [Source(request.text, file).locate(failure.span)]
    raise failure.error


def _explain(token: Token) -> Fault:
    """The fault for a token that the grammar does not allow where it stands."""
    text = token.value
    if token.type in ("NAME", "NUMBER", "CHAR", "STRING", "COMMAND") or text in ("(", "[", "{"):
        problem = Problem.OPERATOR_MISSING
    elif text in KEYWORDS:
        problem = Problem.KEYWORD
    elif text == "=":
        problem = Problem.EQUALS
    elif text in (")", "]", "}"):
        problem = Problem.UNBALANCED
    elif text.strip() in ("", ",", ";"):
        problem = Problem.OPERAND_MISSING
    else:
        problem = Problem.OPERATOR
    return fault(problem, token.span, text)
