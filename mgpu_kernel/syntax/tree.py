"""The syntax tree. Nodes compare equal whatever their place in the source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, dataclass_transform

Kind = TypeVar("Kind")


class Span(NamedTuple):
    """Character offsets into the source text, the end excluded."""

    start: int = 0
    end: int = 0


new_span: Callable[[tuple[int, int]], Span] = partial(tuple.__new__, Span)  # in half the time of `Span`


@dataclass_transform(field_specifiers=(field,))
def node_class(kind: type[Kind]) -> type[Kind]:
    """A dataclass that leaves `==` and `repr` to `Node`. Writing those for each class would delay every start."""
    kind.__doc__ = kind.__doc__ or kind.__name__  # as would writing this
    return dataclass(slots=True, eq=False, repr=False)(kind)


@node_class
class Node:
    span: Span = field(default=Span(), compare=False, repr=False, kw_only=True)
    # For the compiler, on its own copy.
    note: Any = field(default=None, compare=False, repr=False, kw_only=True)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = child_fields(self)
        return [getattr(self, name) for name in names] == [getattr(other, name) for name in names]

    def __repr__(self) -> str:
        parts = (f"{name}={getattr(self, name)!r}" for name in child_fields(self))
        return f"{type(self).__name__}({', '.join(parts)})"


@node_class
class Expr(Node):
    pass


@node_class
class Stmt(Node):
    pass


# Expressions


@node_class
class Number(Expr):
    """A literal as it was typed: `1.5e3`, `2i`, `0xFFu8`, `0b101`."""

    text: str


@node_class
class Char(Expr):
    value: str


@node_class
class String(Expr):
    value: str


@node_class
class Name(Expr):
    """A variable or a function. `?Class` and `method@Class` are names too."""

    name: str


@node_class
class Colon(Expr):
    """A bare `:` among indices."""


@node_class
class End(Expr):
    """`end` among indices."""


@node_class
class Tilde(Expr):
    """`~` among the targets of an assignment."""


@node_class
class Group(Expr):
    """An expression in parentheses."""

    inner: Expr


@node_class
class Unary(Expr):
    """Prefix `-`, `+` or `~`, or postfix `'` or `.'`."""

    op: str
    operand: Expr


@node_class
class Binary(Expr):
    """Any infix operator but the colon, as typed, `&&` and `||` included."""

    op: str
    left: Expr
    right: Expr


@node_class
class Range(Expr):
    start: Expr
    step: Expr | None
    stop: Expr


@node_class
class Matrix(Expr):
    """`[...]`, without its empty rows."""

    rows: list[list[Expr]]


@node_class
class CellLiteral(Expr):
    """`{...}`, without its empty rows."""

    rows: list[list[Expr]]


@node_class
class Paren(Expr):
    """`base(args)`: an index or a call."""

    base: Expr
    args: list[Expr]


@node_class
class Brace(Expr):
    base: Expr
    args: list[Expr]


@node_class
class Field(Expr):
    base: Expr
    name: str


@node_class
class DynamicField(Expr):
    base: Expr
    name: Expr


@node_class
class NameValue(Expr):
    """`name=value` among arguments."""

    name: str
    value: Expr


@node_class
class Handle(Expr):
    """`@name`, where the name may have dots."""

    name: str


@node_class
class Lambda(Expr):
    """`@(params) body`. An ignored parameter is "~"."""

    params: list[str]
    body: Expr


# Statements


@node_class
class ExprStmt(Stmt):
    value: Expr
    echo: bool


@node_class
class Command(Stmt):
    """Command syntax: `hold on`."""

    name: str
    words: list[str]
    echo: bool


@node_class
class Assign(Stmt):
    target: Expr
    value: Expr
    echo: bool


@node_class
class MultiAssign(Stmt):
    """`[targets] = value`, with one target or more."""

    targets: list[Expr]
    value: Expr
    echo: bool


@node_class
class Clause(Node):
    """An `if`, `elseif` or `case` with its statements."""

    test: Expr
    body: list[Stmt]


@node_class
class If(Stmt):
    clauses: list[Clause]
    orelse: list[Stmt]


@node_class
class Switch(Stmt):
    subject: Expr
    cases: list[Clause]
    otherwise: list[Stmt]


@node_class
class For(Stmt):
    variable: str
    values: Expr
    body: list[Stmt]
    parallel: bool = False
    workers: Expr | None = None  # `parfor (i = 1:n, workers)`


@node_class
class While(Stmt):
    test: Expr
    body: list[Stmt]


@node_class
class Try(Stmt):
    body: list[Stmt]
    variable: str | None
    handler: list[Stmt]


@node_class
class Jump(Stmt):
    """`break`, `continue` or `return`."""

    keyword: str


@node_class
class Declare(Stmt):
    """`global` or `persistent`."""

    keyword: str
    names: list[str]


@node_class
class Argument(Node):
    """One line of an `arguments` or `properties` block: `name.option (size) class {validators} = default`."""

    name: str
    option: str | None
    size: list[Expr] | None
    class_name: str | None
    validators: list[Expr]
    default: Expr | None


@node_class
class Arguments(Node):
    attributes: list[str]  # such as "Repeating" or "Output"
    entries: list[Argument]


@node_class
class Function(Node):
    """A definition. An ignored parameter is "~"."""

    name: str
    params: list[str]
    outputs: list[str]
    arguments: list[Arguments]
    body: list[Stmt]
    nested: list[Function]


@node_class
class Signature(Node):
    """A method that is abstract, or has a file of its own."""

    name: str
    params: list[str]
    outputs: list[str]


@node_class
class Enumerator(Node):
    """A member of an enumeration, or an event."""

    name: str
    args: list[Expr]


@node_class
class Members(Node):
    """A block of "properties", "methods", "events" or "enumeration". A bare attribute is `true`."""

    kind: str
    attributes: list[NameValue]
    entries: list[Argument | Function | Signature | Enumerator]


@node_class
class Class(Node):
    name: str
    attributes: list[NameValue]
    superclasses: list[Name]
    blocks: list[Members]


@node_class
class Program(Node):
    """A cell or a file. Functions and classes are set apart wherever they stood."""

    body: list[Stmt]
    functions: list[Function]
    classes: list[Class] = field(default_factory=list)


_CHILD_FIELDS: dict[type, tuple[str, ...]] = {}


def child_fields(node: Node) -> tuple[str, ...]:
    """The names of a node's fields, but for its span and its note."""
    kind = type(node)
    if kind not in _CHILD_FIELDS:
        _CHILD_FIELDS[kind] = tuple(each.name for each in fields(node) if each.compare)
    return _CHILD_FIELDS[kind]


class _Children(dict[type, Callable[[Any], Iterable[Any]] | None]):
    """By type: what gives the parts of a node that may hold nodes, last first. It is None for what is no node."""

    def __missing__(self, kind: type) -> Callable[[Any], Iterable[Any]] | None:
        parts = reversed(fields(kind)) if issubclass(kind, Node) else ()
        names = [each.name for each in parts if each.compare and each.type not in _PLAIN_TYPES]
        getter: Any = attrgetter(*names) if names else lambda node: ()
        if len(names) == 1:
            getter = lambda node, only=getter: (only(node),)  # noqa: E731
        self[kind] = getter if issubclass(kind, Node) else None
        return self[kind]


_PLAIN_TYPES = ("str", "bool", "str | None", "list[str]")
PARTS = _Children()


def statements(body: Iterable[Stmt], into_loops: bool = True) -> Iterator[Stmt]:
    """Every statement of a block, parents first and in source order. It is far quicker than `walk`."""
    stack: list[Any] = [*body][::-1]
    while stack:
        yield (node := stack.pop())
        kind = type(node)
        if kind is If or kind is Switch:
            stack += (node.orelse if kind is If else node.otherwise)[::-1]
            for clause in (node.clauses if kind is If else node.cases)[::-1]:
                stack += clause.body[::-1]
        elif kind is Try:
            stack += [*node.body, *node.handler][::-1]
        elif into_loops and (kind is For or kind is While):
            stack += node.body[::-1]


def walk(root: object) -> Iterator[Node]:
    """Every node in a node or a list of them, parents first and in source order."""
    stack: list[Any] = [root]
    while stack:
        item = stack.pop()
        if type(item) is list:
            stack += item[::-1]
        elif (children := PARTS[type(item)]) is not None:
            yield item
            stack += children(item)
