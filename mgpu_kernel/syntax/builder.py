"""Makes the tree while the parser runs: one method for each rule of `matlab.lark`."""

from __future__ import annotations

from typing import Any, TypeVar

from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.lexemes import unquote
from mgpu_kernel.syntax.syntax_errors import Problem, fault
from mgpu_kernel.syntax.tokens import MAX_BRACKETS, Token
from mgpu_kernel.syntax.tree import Expr, Node, Span, Stmt, new_span

Parts = list[Any]  # a rule's tokens and nodes, with None for each absent [option]
Kind = TypeVar("Kind")


def _extent(first: Any, last: Any) -> Span:
    """From the start of one token or node to the end of another."""
    return new_span((first.span.start, last.span.end))


def _only(kind: type[Kind], parts: Parts) -> list[Kind]:
    return [part for part in parts if isinstance(part, kind)]


def _names(parts: Parts) -> list[str]:
    return [token.value for token in parts if token.type == "NAME" or token.value == "~"]


def _echoes(parts: Parts) -> bool:
    return parts[-1].value != ";"


def _rows(parts: Parts) -> list[list[Expr]]:
    return [row for row in _only(list, parts) if row]


def _indexed(kind: type[tree.Paren | tree.Brace], parts: Parts) -> Expr:
    if isinstance(parts[0], tree.Paren):
        raise fault(Problem.CHAINED_INDEX, _extent(parts[1], parts[-1]))
    return kind(parts[0], parts[2:-1:2], span=_extent(parts[0], parts[-1]))


class Builder:
    """It has no state, so one serves every parse."""

    def program(self, parts: Parts) -> tree.Program:
        return tree.Program(_only(Stmt, parts), _only(tree.Function, parts), _only(tree.Class, parts))

    def lone_expression(self, parts: Parts) -> Expr:
        return _only(Expr, parts)[0]

    # Functions

    def function(self, parts: Parts) -> tree.Function:
        keyword, outputs, name, parameters, _, body, end = parts
        return tree.Function(
            name.name,
            parameters or [],
            outputs or [],
            _only(tree.Arguments, body),
            _only(Stmt, body),
            _only(tree.Function, body),
            span=_extent(keyword, end),
        )

    def outputs(self, parts: Parts) -> list[str]:
        return _names(parts)

    parameters = outputs

    def arguments(self, parts: Parts) -> tree.Arguments:
        return tree.Arguments(parts[1] or [], _only(tree.Argument, parts), span=_extent(parts[0], parts[-1]))

    def argument(self, parts: Parts) -> tree.Argument:
        declared, size, class_name, validators, default, separator = parts
        written, _, old_class = declared.name.partition("@")  # `name@class` is the form before R2016a
        name, _, option = written.partition(".")
        return tree.Argument(
            name,
            option or None,
            size,
            old_class or (class_name.name if class_name else None),
            validators or [],
            default,
            span=Span(declared.span.start, separator.span.start),
        )

    def enclosed(self, parts: Parts) -> list[Expr]:
        return _only(Expr, parts)

    def default(self, parts: Parts) -> Expr:
        return parts[1]

    # Classes

    def class_definition(self, parts: Parts) -> tree.Class:
        keyword, attributes, name, superclasses = parts[:4]
        blocks = _only(tree.Members, parts)
        return tree.Class(
            name.value, attributes or [], superclasses or [], blocks, span=_extent(keyword, parts[-1])
        )

    superclasses = enclosed

    def attribute(self, parts: Parts) -> Expr:
        name, value = parts[0], parts[-1] or tree.Name("true", span=parts[0].span)
        return tree.NameValue(name.value, value, span=_extent(name, value))

    def negated_attribute(self, parts: Parts) -> Expr:
        span = _extent(*parts)
        return tree.NameValue(parts[1].value, tree.Name("false", span=span), span=span)

    def members(self, parts: Parts) -> tree.Members:
        entries: list[Any] = _only(Node, parts)
        return tree.Members(parts[0].value, parts[1] or [], entries, span=_extent(parts[0], parts[-1]))

    def signature(self, parts: Parts) -> tree.Signature:
        outputs, name, parameters, _ = parts
        return tree.Signature(name.value, parameters or [], outputs or [], span=name.span)

    def enumerator(self, parts: Parts) -> tree.Enumerator:
        return tree.Enumerator(parts[0].value, _only(Expr, parts), span=_extent(parts[0], parts[-2]))

    # Statements

    def block(self, parts: Parts) -> list[Node]:
        return _only(Node, parts)

    def expression_statement(self, parts: Parts) -> Stmt:
        return tree.ExprStmt(parts[0], _echoes(parts), span=parts[0].span)

    def command(self, parts: Parts) -> Stmt:
        words = [word.value for word in parts[1:-1]]
        return tree.Command(parts[0].value, words, _echoes(parts), span=_extent(parts[0], parts[-2]))

    def assignment(self, parts: Parts) -> Stmt:
        return tree.Assign(parts[0], parts[2], _echoes(parts), span=_extent(parts[0], parts[2]))

    def multiple_assignment(self, parts: Parts) -> Stmt:
        *targets, value = _only(Expr, parts)
        return tree.MultiAssign(targets, value, _echoes(parts), span=_extent(parts[0], value))

    def tilde(self, parts: Parts) -> Expr:
        return tree.Tilde(span=parts[0].span)

    def jump(self, parts: Parts) -> Stmt:
        return tree.Jump(parts[0].value, span=parts[0].span)

    def declaration(self, parts: Parts) -> Stmt:
        return tree.Declare(parts[0].value, _names(parts), span=_extent(parts[0], parts[-2]))

    def clause(self, parts: Parts) -> tree.Clause:
        keyword, test, _, body = parts
        return tree.Clause(test, body, span=_extent(keyword, body[-1] if body else test))

    def last_clause(self, parts: Parts) -> list[Stmt]:
        return parts[1]

    def if_statement(self, parts: Parts) -> Stmt:
        return tree.If(parts[:-2], parts[-2] or [], span=_extent(parts[0], parts[-1]))

    def switch_statement(self, parts: Parts) -> Stmt:
        return tree.Switch(
            parts[1], _only(tree.Clause, parts), parts[-2] or [], span=_extent(parts[0], parts[-1])
        )

    def for_statement(self, parts: Parts) -> Stmt:
        keyword, (variable, values, workers), _, body, end = parts
        return tree.For(
            variable, values, body, keyword.value == "parfor", workers, span=_extent(keyword, end)
        )

    def loop_range(self, parts: Parts) -> tuple[str, Expr, Expr | None]:
        values, *workers = _only(Expr, parts)
        return _names(_only(Token, parts))[0], values, workers[0] if workers else None

    def while_statement(self, parts: Parts) -> Stmt:
        keyword, test, _, body, end = parts
        return tree.While(test, body, span=_extent(keyword, end))

    def try_statement(self, parts: Parts) -> Stmt:
        keyword, body, catch, end = parts
        variable, handler = catch or (None, [])
        return tree.Try(body, variable, handler, span=_extent(keyword, end))

    def catch_clause(self, parts: Parts) -> tuple[str | None, list[Stmt]]:
        _, caught, body = parts
        return caught.value if caught else None, body

    # Operators

    def anonymous_function(self, parts: Parts) -> Expr:
        at, parameters, body = parts
        inner, depth = body, 1
        while isinstance(inner, tree.Lambda):
            inner, depth = inner.body, depth + 1
        if depth > MAX_BRACKETS:
            raise fault(Problem.BRACKETS_TOO_DEEP, at.span, MAX_BRACKETS)
        return tree.Lambda(parameters, body, span=_extent(at, body))

    def binary(self, parts: Parts) -> Expr:
        left, operator, right = parts
        return tree.Binary(operator.value, left, right, span=_extent(left, right))

    def colons(self, parts: Parts) -> Expr:
        """Colons group from the left, two at a time: `a:b:c:d` is `(a:b:c):d`."""
        result, *rest = parts[::2]
        for index in range(0, len(rest), 2):
            *step, stop = rest[index : index + 2]
            result = tree.Range(result, step[0] if step else None, stop, span=_extent(result, stop))
        return result

    def prefix(self, parts: Parts) -> Expr:
        operator, operand = parts
        return tree.Unary(operator.value, operand, span=_extent(operator, operand))

    def postfix(self, parts: Parts) -> Expr:
        operand, operator = parts
        return tree.Unary(operator.value, operand, span=_extent(operand, operator))

    # Operands

    def number(self, parts: Parts) -> Expr:
        return tree.Number(parts[0].value, span=parts[0].span)

    def char(self, parts: Parts) -> Expr:
        return tree.Char(unquote(parts[0].value), span=parts[0].span)

    def string(self, parts: Parts) -> Expr:
        return tree.String(unquote(parts[0].value), span=parts[0].span)

    def index_end(self, parts: Parts) -> Expr:
        return tree.End(span=parts[0].span)

    def handle(self, parts: Parts) -> Expr:
        return tree.Handle(parts[1].name, span=_extent(parts[0], parts[1]))

    def group(self, parts: Parts) -> Expr:
        return tree.Group(parts[1], span=_extent(parts[0], parts[-1]))

    def matrix(self, parts: Parts) -> Expr:
        return tree.Matrix(_rows(parts), span=_extent(parts[0], parts[-1]))

    def cell(self, parts: Parts) -> Expr:
        return tree.CellLiteral(_rows(parts), span=_extent(parts[0], parts[-1]))

    row = enclosed

    def name(self, parts: Parts) -> Expr:
        return tree.Name(parts[0].value, span=parts[0].span)

    def dotted_name(self, parts: Parts) -> tree.Name:
        return tree.Name("".join(token.value for token in parts), span=_extent(parts[0], parts[-1]))

    def paren(self, parts: Parts) -> Expr:
        return _indexed(tree.Paren, parts)

    def brace(self, parts: Parts) -> Expr:
        return _indexed(tree.Brace, parts)

    def field(self, parts: Parts) -> Expr:
        return tree.Field(parts[0], parts[2].value, span=_extent(parts[0], parts[2]))

    def dynamic_field(self, parts: Parts) -> Expr:
        return tree.DynamicField(parts[0], parts[3], span=_extent(parts[0], parts[-1]))

    def colon(self, parts: Parts) -> Expr:
        return tree.Colon(span=parts[0].span)

    def name_value(self, parts: Parts) -> Expr:
        return tree.NameValue(parts[0].value, parts[2], span=_extent(parts[0], parts[2]))
