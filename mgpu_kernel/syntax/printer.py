"""Syntax tree to MATLAB text. Expressions have no spaces, as in `func2str`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.tree import Expr, Node

_LAMBDA, _RANGE, _PREFIX, _POWER, _OPERAND = 0, 6, 9, 10, 11
_BINDING = {
    "||": 1,
    "&&": 2,
    "|": 3,
    "&": 4,
    **dict.fromkeys(("==", "~=", "<", "<=", ">", ">="), 5),
    **dict.fromkeys(("+", "-"), 7),
    **dict.fromkeys(("*", "/", "\\", ".*", "./", ".\\"), 8),
    **dict.fromkeys(("^", ".^"), _POWER),
}
_TRANSPOSES = ("'", ".'")
_PLAIN_WORD = re.compile(r"(?!.*\.\.\.)[-./]*\w[-\w./:*]*")

Pieces = list[str | Expr]


def to_source(node: Node) -> str:
    """Text that parses to this tree. Parentheses are added only where precedence needs them."""
    if isinstance(node, Expr):
        return _expression(node)
    return "\n".join(_lines(node))


# Expressions


def _expression(root: Expr) -> str:
    """A loop and not a recursion, since a long sum is a deep tree."""
    output = [""]
    pending: Pieces = [root]
    while pending:
        piece = pending.pop()
        if isinstance(piece, Expr):
            pending.extend(reversed(_pieces(piece)))
        else:
            output.append(" " + piece if _would_merge(output[-1], piece) else piece)
    return "".join(output)


def _would_merge(before: str, after: str) -> bool:
    """Whether two tokens read differently side by side, as `2.` and `*` do, or `'a'` and `'`."""
    if before.endswith("."):
        return after in ("*", "/", "\\", "^", "'")
    return after == "'" and len(before) > 1 and before.startswith("'")


def _binding(node: Expr) -> int:
    match node:
        case tree.Binary(op):
            return _BINDING[op]
        case tree.Unary(op):
            return _POWER if op in _TRANSPOSES else _PREFIX
        case tree.Range():
            return _RANGE
        case tree.Lambda():
            return _LAMBDA
    return _OPERAND


def _bound(node: Expr, least: int) -> Expr:
    return node if _binding(node) >= least else tree.Group(node)


def _exponent(node: Expr) -> Pieces:
    signs: Pieces = []
    while isinstance(node, tree.Unary) and node.op not in _TRANSPOSES:
        signs.append(node.op)
        node = node.operand
    return [*signs, _bound(node, _OPERAND)]


def _joined(groups: Iterable[Sequence[str | Expr]], separator: str) -> Pieces:
    return [piece for group in groups for piece in (separator, *group)][1:]


def _listed(items: list[Expr]) -> Pieces:
    return _joined(([item] for item in items), ",")


def _quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _pieces(node: Expr) -> Pieces:
    match node:
        case tree.Number(text) | tree.Name(text):
            return [text]
        case tree.Char(value):
            return [_quoted(value)]
        case tree.String(value):
            return [_quoted(value, '"')]
        case tree.Colon():
            return [":"]
        case tree.End():
            return ["end"]
        case tree.Tilde():
            return ["~"]
        case tree.Group(inner):
            return ["(", inner, ")"]
        case tree.Unary(op, operand):
            return [_bound(operand, _POWER), op] if op in _TRANSPOSES else [op, _bound(operand, _PREFIX)]
        case tree.Binary("^" | ".^" as op, left, right):
            return [_bound(left, _POWER), op, *_exponent(right)]
        case tree.Binary(op, left, right):
            return [_bound(left, _BINDING[op]), op, _bound(right, _BINDING[op] + 1)]
        case tree.Range(start, step, stop):
            chains = isinstance(start, tree.Range) and start.step is not None
            rest = [[_bound(part, _RANGE + 1)] for part in (step, stop) if part is not None]
            return _joined([[start if chains else _bound(start, _RANGE + 1)], *rest], ":")
        case tree.Matrix(rows):
            return ["[", *_joined(map(_listed, rows), ";"), "]"]
        case tree.CellLiteral(rows):
            return ["{", *_joined(map(_listed, rows), ";"), "}"]
        case tree.Paren(base, args):
            return [base, "(", *_listed(args), ")"]
        case tree.Brace(base, args):
            return [base, "{", *_listed(args), "}"]
        case tree.Field(base, name):
            return [base, f".{name}"]
        case tree.DynamicField(base, computed):
            return [base, ".(", computed, ")"]
        case tree.NameValue(name, value):
            return [f"{name}=", value]
        case tree.Handle(name):
            return [f"@{name}"]
        case tree.Lambda(params, body):
            return [f"@({','.join(params)})", body]
    raise TypeError(f"{type(node).__name__} is not an expression")


# Statements


def _commas(items: list[Expr]) -> str:
    return ", ".join(map(_expression, items))


def _ended(text: str, echo: bool) -> str:
    return text if echo else text + ";"


def _suite(header: str, body: Sequence[Node]) -> Iterator[str]:
    yield header
    for node in body:
        for line in _lines(node):
            yield "    " + line


def _lines(node: Node) -> Iterable[str]:
    match node:
        case tree.Program(body, functions, classes):
            return [line for part in (*body, *classes, *functions) for line in _lines(part)]
        case tree.ExprStmt(value, echo):
            return [_ended(_expression(value), echo)]
        case tree.Command("_shell_escape", [line], _):
            return [f"!{line}"]
        case tree.Command(name, words, echo):
            shown = [word if _PLAIN_WORD.fullmatch(word) else _quoted(word) for word in words]
            return [_ended(" ".join([name, *shown]), echo)]
        case tree.Assign(target, value, echo):
            return [_ended(f"{_expression(target)} = {_expression(value)}", echo)]
        case tree.MultiAssign(targets, value, echo):
            return [_ended(f"[{_commas(targets)}] = {_expression(value)}", echo)]
        case tree.Jump(keyword):
            return [keyword]
        case tree.Declare(keyword, names):
            return [" ".join([keyword, *names])]
        case tree.Argument():
            return [_argument(node)]
        case tree.Signature(name, params, outputs):
            return [_signature(name, params, outputs)]
        case tree.Enumerator(name, args):
            return [f"{name}({_commas(args)})" if args else name]
        case tree.Clause(test, body):
            return _suite(_expression(test), body)
    return [*_block(node), "end"]


def _block(node: Node) -> Iterator[str]:
    """The lines of a node that `end` closes."""
    match node:
        case tree.If(clauses, orelse):
            for index, clause in enumerate(clauses):
                yield from _suite(f"{'elseif' if index else 'if'} {_expression(clause.test)}", clause.body)
            if orelse:
                yield from _suite("else", orelse)
        case tree.Switch(subject, cases, otherwise):
            yield f"switch {_expression(subject)}"
            for clause in cases:
                yield from _suite(f"case {_expression(clause.test)}", clause.body)
            if otherwise:
                yield from _suite("otherwise", otherwise)
        case tree.For(variable, values, body, parallel, workers):
            header = f"{variable} = {_expression(values)}"
            if workers is not None:
                header = f"({header}, {_expression(workers)})"
            yield from _suite(f"{'parfor' if parallel else 'for'} {header}", body)
        case tree.While(test, body):
            yield from _suite(f"while {_expression(test)}", body)
        case tree.Try(body, caught, handler):
            yield from _suite("try", body)
            yield from _suite(f"catch {caught}" if caught else "catch", handler)
        case tree.Arguments(attributes, entries):
            yield from _suite(f"arguments ({', '.join(attributes)})" if attributes else "arguments", entries)
        case tree.Function(name, params, outputs, arguments, body, nested):
            yield from _suite(f"function {_signature(name, params, outputs)}", [*arguments, *body, *nested])
        case tree.Class(name, settings, superclasses, blocks):
            parents = f" < {' & '.join(map(_expression, superclasses))}" if superclasses else ""
            yield from _suite(f"classdef{_attributes(settings)} {name}{parents}", blocks)
        case tree.Members(kind, settings, members):
            yield from _suite(kind + _attributes(settings), members)
        case _:
            raise TypeError(f"{type(node).__name__} is not a statement")


def _signature(name: str, params: list[str], outputs: list[str]) -> str:
    results = f"[{', '.join(outputs)}] = " if outputs else ""
    return f"{results}{name}({', '.join(params)})"


def _attributes(attributes: list[tree.NameValue]) -> str:
    return f" ({_commas([*attributes])})" if attributes else ""


def _argument(entry: tree.Argument) -> str:
    parts = [f"{entry.name}.{entry.option}" if entry.option else entry.name]
    if entry.size is not None:
        parts.append(f"({_commas(entry.size)})")
    if entry.class_name:
        parts.append(entry.class_name)
    if entry.validators:
        parts.append(f"{{{_commas(entry.validators)}}}")
    if entry.default is not None:
        parts.append(f"= {_expression(entry.default)}")
    return " ".join(parts)
