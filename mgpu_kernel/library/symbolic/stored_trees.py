"""Expressions as plain lists, for `save`. Only SymPy's node classes are rebuilt, and never from text."""

from __future__ import annotations

import functools
from typing import Any

from mgpu_kernel.library.symbolic.expressions import (
    Expr,
    is_unknown_call,
    relation,
    sp,
    symbol,
    unknown_function,
)
from mgpu_kernel.library.symbolic.unsolved_roots import number_root_class, root_class


def as_tree(item: Expr) -> list[Any]:
    if item.is_Symbol:
        return ["symbol", item.name.lstrip("_") if not item.is_Dummy else f"t{item.dummy_index}"]
    if item.is_Rational:
        return ["rational", hex(item.p), hex(item.q)]
    if item.is_Float:
        return ["float", as_tree(sp.Rational(item)), item._prec]
    if isinstance(item, sp.CRootOf):
        return ["root", item.index, *map(as_tree, item.poly.all_coeffs())]
    if is_unknown_call(item):
        return ["call", item.name, *map(as_tree, item.args)]
    if isinstance(item, sp.Limit):
        return ["limit", ["-", "+", "+-"].index(item.args[3].name), *map(as_tree, item.args[:3])]
    return [type(item).__name__, *map(as_tree, item.args)]


@functools.cache
def _node_classes() -> dict[str, Any]:
    found, waiting = {}, [sp.Basic]
    while waiting:
        kind = waiting.pop()
        if str(kind.__module__).startswith("sympy.") and kind.__name__ not in found:
            found[kind.__name__] = kind
            waiting += type.__subclasses__(kind)
    return found | {name: kind for name in found if isinstance(kind := getattr(sp, name, None), type)}


def from_tree(tree: list[Any]) -> Expr:
    match tree:
        case ["symbol", str(name)] if name.isidentifier():
            return symbol(name)
        case ["rational", str(top), str(bottom)]:
            return sp.Rational(int(top, 16), int(bottom, 16))
        case ["float", value, int(bits)]:
            return sp.Float(from_tree(value), precision=bits)
        case ["root", int(index), *coefficients]:
            return number_root_class()(sp.Poly(list(map(from_tree, coefficients)), sp.Symbol("z")), index)
        case ["PolynomialRoot", *args]:
            return root_class()(*map(from_tree, args))
        case ["call", str(name), *args] if name.isidentifier():
            return unknown_function(name)(*map(from_tree, args))
        case ["limit", int(side), *args]:
            return sp.Limit(*map(from_tree, args), ["-", "+", "+-"][side])
    kind, args = _node_classes()[tree[0]], list(map(from_tree, tree[1:]))
    return relation(kind, *args) if getattr(kind, "is_Relational", False) else kind(*args)
