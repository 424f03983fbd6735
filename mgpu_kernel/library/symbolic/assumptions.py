"""What is assumed of variables. As in MATLAB it belongs to the session, and holds for older expressions too."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mgpu_kernel.library.symbolic.expressions import (
    Expr,
    failure,
    is_condition,
    is_unknown_call,
    on_sides,
    relation,
    residual,
    sp,
    unknown_calls,
    variables_of,
)
from mgpu_kernel.library.symbolic.numbers import holds
from mgpu_kernel.library.symbolic.sym_values import Sym, as_sym, builtin, row
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_choice, parse_pairs
from mgpu_kernel.runtime.values import Value, to_array
from mgpu_kernel.runtime.warning_state import warn

SETS = ("real", "positive", "integer", "rational", "clear")
_SIGNS = {">": "positive", ">=": "nonnegative", "<": "negative", "<=": "nonpositive"}


class Assumed:
    def __init__(self) -> None:
        self.conditions: list[Expr] = []
        self.stand_ins: dict[
            Expr, Expr
        ] = {}  # for each variable, a symbol with the properties that SymPy knows

    def forget(self, subjects: Iterable[Expr]) -> None:
        subjects = list(subjects)
        if self.conditions and subjects:
            self.set([each for each in self.conditions if not set(subjects) & set(_subjects([each]))])

    def set(self, conditions: list[Expr]) -> None:
        facts: dict[Expr, dict[str, bool]] = {}
        for condition in conditions:
            for subject, fact in _facts(condition):
                facts.setdefault(subject, {})[fact] = True
        try:
            self.stand_ins = {
                each: sp.Symbol(each.name, **known)
                if each.is_Symbol
                else sp.Function(each.name, **known)(*each.args)
                for each, known in facts.items()
            }
        except ValueError:
            raise failure("kernel:InconsistentAssumptions", "Assumptions are inconsistent.") from None
        self.conditions = list(dict.fromkeys(conditions))


def assumed() -> Assumed:
    return context.active.state(Assumed)


def _subjects(items: list[Expr]) -> list[Expr]:
    return unknown_calls(items) or variables_of(items)


def _facts(condition: Expr) -> Iterable[tuple[Expr, str]]:
    if isinstance(condition, sp.Contains):
        subject, kind = condition.args
        if subject.is_Symbol or is_unknown_call(subject):
            yield subject, {sp.S.Reals: "real", sp.S.Integers: "integer", sp.S.Rationals: "rational"}[kind]
    elif condition.is_Relational and condition.rel_op in _SIGNS:
        for each in (condition, relation(condition.reversed.func, condition.rhs, condition.lhs)):
            subject, bound = each.args
            if subject.is_Symbol or is_unknown_call(subject):
                yield subject, "real"
                margin = bound if each.rel_op[0] == ">" else -bound
                if margin.is_number and margin >= 0:
                    yield subject, _SIGNS[each.rel_op if margin == 0 else each.rel_op[0]]


def knowing(compute: Callable[..., Any], *items: Any) -> Any:
    """Compute on expressions or matrices with what is assumed. The result may be nested lists and dicts."""
    stand_ins = assumed().stand_ins
    if not stand_ins:
        return compute(*items)
    plain = {new: old for old, new in stand_ins.items()}
    is_call = {old: new for old, new in stand_ins.items() if not old.is_Symbol}
    symbols = {old: new for old, new in stand_ins.items() if old.is_Symbol}
    result = compute(*_replaced(_replaced(items, is_call), symbols))
    result = _replaced(result, {new: old for new, old in plain.items() if new.is_Symbol})
    if calls := {new.func: old.func for old, new in is_call.items()}:
        return _mapped(
            result,
            lambda x: x.replace(lambda node: node.func in calls, lambda node: calls[node.func](*node.args)),
        )
    return result


def _replaced(item: Any, pairs: dict[Expr, Expr]) -> Any:
    return _mapped(item, lambda each: each.xreplace(pairs)) if pairs else item


def _mapped(item: Any, change: Callable[[Expr], Expr]) -> Any:
    if isinstance(item, list | tuple):
        return [_mapped(each, change) for each in item]
    if isinstance(item, dict):
        return {_mapped(key, change): _mapped(each, change) for key, each in item.items()}
    if isinstance(item, sp.MatrixBase):
        return item.applyfunc(change)
    return on_sides(change, item) if isinstance(item, sp.Basic) else item


def membership(item: Expr, name: str) -> Expr:
    if name == "positive":
        return relation(sp.Lt, sp.S.Zero, item)
    kind = {"real": sp.S.Reals, "integer": sp.S.Integers, "rational": sp.S.Rationals}[name]
    return sp.Contains(item, kind, evaluate=False)


def add_assumptions(items: list[Expr], names: list[str], *, replace: bool) -> None:
    state = assumed()
    if replace or "clear" in names:
        state.forget(_subjects(items))
    new = [membership(item, name) for item in items for name in names if name != "clear"] if names else items
    if not all(map(is_condition, new)):
        raise failure("sym:ExpectingCondition", "Argument must be a condition, such as x > 0.")
    state.set([*state.conditions, *(part for each in new for part in sp.And.make_args(each))])


def set_names(value: Value) -> list[str]:
    return [] if value is None else [parse_choice(each, SETS) for each in text_list(value)]


@builtin("assume", on=Sym)
def assume(subject: Sym, kinds: Value = None) -> None:
    """assume(condition) and assume(x, set) replace what is assumed of their variables.

    The set is 'real', 'positive', 'integer', 'rational', a cell of those, or 'clear'.

    Example:
        syms x, assume(x > 0), assert(isequal(solve(x^2 == 4), sym(2)))
    """
    add_assumptions(subject.items(), set_names(kinds), replace=True)


@builtin("assumeAlso", on=Sym)
def assume_also(subject: Sym, kinds: Value = None) -> None:
    """assumeAlso(condition) and assumeAlso(x, set) add to what is assumed.

    Example:
        syms n positive, assumeAlso(n, 'integer'), assert(isAlways(sin(n*pi) == 0))
    """
    add_assumptions(subject.items(), set_names(kinds), replace=False)


@builtin("assumptions")
def assumptions(subject: Value = None) -> Sym:
    """assumptions(x) is a row of what is assumed of some variables, and assumptions of all.

    Example:
        syms x positive, assert(strcmp(char(assumptions(x)), '0 < x'))
    """
    names = None if subject is None else variables_of(as_sym(subject).items())
    return row(each for each in assumed().conditions if names is None or each.has(*names))


@builtin("in", on=Sym)
def in_(x: Sym, kind: Value) -> Sym:
    """in(x, set) is the condition that x is 'real', 'positive', 'integer' or 'rational'.

    Example:
        assert(isAlways(in(sym(3), 'integer')))
    """
    return x.each(lambda item: membership(item, parse_choice(kind, SETS[:-1])))


def allowed(solution: dict[Expr, Expr]) -> bool:
    """Whether nothing that is assumed rules some values out."""
    relevant = (each for each in assumed().conditions if each.has(*solution))
    return all(proved(on_sides(lambda side: side.xreplace(solution), each)) is not False for each in relevant)


def proved(condition: Expr) -> bool | None:
    """Whether a condition is true, or false, for all that is assumed. None if it is not known."""
    if isinstance(condition, sp.And | sp.Or | sp.Not):
        parts, logic = [proved(each) for each in condition.args], sp.core.logic
        return {sp.And: logic.fuzzy_and, sp.Or: logic.fuzzy_or}.get(
            condition.func, lambda x: logic.fuzzy_not(*x)
        )(parts)
    if condition in assumed().conditions and condition.free_symbols:
        return True
    if not is_condition(condition):
        condition = relation(sp.Ne, condition, sp.S.Zero)
    if not condition.is_Relational:
        verdict = knowing(lambda each: each.func(*each.args), condition) if condition.args else condition
        return bool(verdict) if verdict in (sp.true, sp.false) else None
    if isinstance(condition, sp.Eq | sp.Ne):
        gap = residual(relation(sp.Eq, *condition.args))
        is_zero = True if condition.lhs == condition.rhs else knowing(_is_zero, gap)
        return None if is_zero is None else is_zero == isinstance(condition, sp.Eq)
    return _proved_order(condition)


def _is_zero(gap: Expr) -> bool | None:
    if gap.is_number:
        return holds(relation(sp.Eq, gap, sp.S.Zero))
    return True if sp.expand(gap) == 0 else sp.simplify(gap).is_zero or gap.equals(0) or gap.is_zero


def _proved_order(condition: Expr) -> bool | None:
    gap = condition.lhs - condition.rhs
    if gap.is_number:
        return holds(condition) and not sp.im(gap).is_nonzero
    verdict = knowing(lambda each: condition.func(sp.simplify(each), 0), gap)
    if verdict in (sp.true, sp.false):
        return bool(verdict)
    bounds = [
        each for each in assumed().conditions if each.is_Relational and each.free_symbols == gap.free_symbols
    ]
    if len(gap.free_symbols) != 1 or not bounds or not gap.is_rational_function():
        return None
    domain, true = sp.And(*bounds).as_set(), condition.as_set()
    return True if domain.is_subset(true) else False if domain.is_disjoint(true) else None


@builtin("isAlways")
def is_always(conditions: Value, *options: Value) -> Value:
    """isAlways(condition) tells whether it holds for all values that are assumed possible.

    'Unknown' says what an undecided one gives: 'falseWithWarning', 'false', 'true' or 'error'.

    Example:
        syms x, assert(isAlways(sin(x)^2 + cos(x)^2 == 1))
    """
    choices = ["falseWithWarning", "false", "true", "error"]
    unknown = parse_choice(parse_pairs(options, {"Unknown": choices[0]})["Unknown"], choices)
    if not isinstance(conditions, Sym):
        return to_array(conditions) != 0
    verdicts = [proved(each) for each in conditions.items()]
    if None in verdicts and unknown in (choices[0], "error"):
        message = f"Unable to prove '{row([conditions.items()[verdicts.index(None)]]).describe()}'."
        if unknown == "error":
            raise failure("sym:isAlways:TruthUnknown", message)
        warn("symbolic:sym:isAlways:TruthUnknown", message)
    truths = [unknown == "true" if each is None else each for each in verdicts]
    return np.array(truths, bool).reshape(conditions.data.shape, order="F")
