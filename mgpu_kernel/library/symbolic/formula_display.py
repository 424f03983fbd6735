"""`displayFormula`: text shown as mathematics, as it was written, with the values of variables put in."""

from __future__ import annotations

import re
import uuid
from typing import NamedTuple

from mgpu_kernel.errors import ParseError
from mgpu_kernel.library.symbolic import printing
from mgpu_kernel.library.symbolic.expressions import failure, symbol
from mgpu_kernel.library.symbolic.sym_values import Sym, as_data, as_sym
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.display import shows_richly
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, is_numeric_or_logical, is_text, to_str
from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.parser import parse_expression

builtin = topic("Symbolic maths")

_SIGNS = {"*": r"\,", "==": "=", "<=": r"\le ", ">=": r"\ge ", "~=": r"\ne ", "&": r"\wedge ", "|": r"\vee "}
_QUOTED = r"""(?<![\w)\]'.])'(?:[^']|'')*'|"(?:[^"]|"")*\""""


class _Shown(NamedTuple):
    text: str
    latex: str
    is_sum: bool = False  # whether it needs brackets as a factor

    def bracketed(self) -> _Shown:
        return _Shown(f"({self.text})", rf"\left({self.latex}\right)")


def _words(text: str) -> _Shown:
    """Characters that mean something to TeX or to Markdown are given by their codes."""
    pieces = re.split(r"([\\{}$%&#_^~<>])", text)
    parts = (rf"\unicode{{{ord(each)}}}" if at % 2 else rf"\text{{{each}}}" for at, each in enumerate(pieces))
    return _Shown(text, "".join(parts))


def _value(value: Sym) -> _Shown:
    if not value.data.size:
        return _Shown("[]", "()")
    is_sum = value.data.size == 1 and value.item().is_Add
    return _Shown(printing.Text().array(value.data), printing.latex(value.data), is_sum)


def _name(name: str) -> _Shown:
    value = context.active.frame.get(name)
    if isinstance(value, Sym) or value is not None and is_numeric_or_logical(value):
        return _value(as_sym(value))
    return _words(to_str(value)) if value is not None and is_text(value) else _plain(name)


def _plain(name: str) -> _Shown:
    return _Shown(name, r"\infty" if name.lower() == "inf" else printing.latex(as_data(symbol(name))))


def _call(name: str, args: list[_Shown]) -> _Shown:
    typeset = [each.latex for each in args]
    match name, typeset:
        case "sqrt", [x]:
            latex = rf"\sqrt{{{x}}}"
        case "int", [_, x, *ends] if len(ends) in (0, 2):
            limits = "_{{{}}}^{{{}}}".format(*ends) if ends else ""
            latex = rf"\int{limits} {_factor(args[0]).latex}\,\mathrm{{d}}{x}"
        case "diff", [_, x, *order] if all(each.isdigit() for each in order):
            power = "".join(f"^{{{each}}}" for each in order)
            latex = rf"\frac{{\partial{power}}}{{\partial {x}{power}}} {_factor(args[0]).latex}"
        case _:
            head = _plain(name).latex if len(name) == 1 else rf"\mathrm{{{name}}}".replace("_", r"\_")
            latex = rf"{head}\left({', '.join(typeset)}\right)"
    return _Shown(f"{name}({', '.join(each.text for each in args)})", latex)


def _factor(shown: _Shown) -> _Shown:
    return shown.bracketed() if shown.is_sum else shown


def _binary(op: str, left: _Shown, right: _Shown) -> _Shown:
    if op == "/":
        return _Shown(
            f"{_factor(left).text}/{_factor(right).text}", rf"\frac{{{left.latex}}}{{{right.latex}}}"
        )
    if op == "^":
        base = left if re.fullmatch(r"[\w.]+|\([^()]*\)", left.text) else left.bracketed()
        return _Shown(f"{base.text}^{_factor(right).text}", f"{{{base.latex}}}^{{{right.latex}}}")
    left, right = _factor(left) if op == "*" else left, _factor(right) if op in "*-" else right
    between = op if op == "*" else " = " if op == "==" else f" {op} "
    sign = r"\cdot " if op == "*" and right.text[:1].isdigit() else _SIGNS.get(op, op)
    return _Shown(left.text + between + right.text, left.latex + sign + right.latex, op != "*")


def _shown(node: tree.Expr) -> _Shown:
    match node:
        case tree.Char(text) | tree.String(text):
            return _words(text)
        case tree.Number(text):
            return _Shown(text, text)
        case tree.Name(name):
            return _name(name)
        case tree.Field(tree.Name(base), name) if (holder := context.active.frame.get(base)) is not None:
            return _value(as_sym(call_builtin("getfield", holder, name)))
        case tree.Group(inner):
            return _shown(inner)._replace(is_sum=True)
        case tree.Unary(op, operand):
            text, latex, _ = _factor(_shown(operand))
            return _Shown(text + op, f"{{{latex}}}'") if "'" in op else _Shown(op + text, op + latex, True)
        case tree.Binary(op, left, right):
            return _binary(op.lstrip("."), _shown(left), _shown(right))
        case tree.Paren(tree.Name(name), args):
            return _call(name, list(map(_shown, args)))
        case tree.Matrix(rows):
            cells = [list(map(_shown, row)) for row in rows]
            text = "; ".join(", ".join(each.text for each in row) for row in cells)
            body = r"\\ ".join(" & ".join(each.latex for each in row) for row in cells)
            return _Shown(f"[{text}]", rf"\begin{{pmatrix}}{body}\end{{pmatrix}}")
    raise failure("displayFormula:Unsupported", "This expression cannot be shown as a formula.")


def _piece(text: str) -> _Shown:
    if not text.strip():
        return _Shown(" ", r"\ ")
    formula = re.sub(rf"({_QUOTED})|(?<![<>=~])=(?!=)", lambda found: found[1] or "==", text)
    try:
        return _shown(parse_expression(formula))
    except ParseError:
        raise failure("displayFormula:InvalidSyntax", f"Unable to read '{text}' as a formula.") from None


@builtin("displayFormula")
def display_formula(formulas: Value) -> None:
    """displayFormula(text) shows formulas without computing them, with the workspace's values put in.

    Words go in quotes. Each row of a string array is a line.

    Example:
        a = 2; assert(contains(evalc('displayFormula("y = a*(x + 1)")'), 'y = 2*(x + 1)'))
    """
    strings = call_builtin("string", formulas)
    for row in strings.data:
        pieces = [_piece(each or "") for each in row]
        text, active = "".join(each.text for each in pieces) + "\n", context.active
        if shows_richly():
            latex = "".join(each.latex for each in pieces)
            active.console.show(
                {"text/plain": text, "text/latex": rf"$\displaystyle {latex}$"}, uuid.uuid4().hex
            )
        else:
            active.write(text)
