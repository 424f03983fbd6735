"""Systems of polynomials. SymPy's `solve` leaves out the solutions for which it finds no formula."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from mgpu_kernel.library.symbolic.expressions import Expr, sp
from mgpu_kernel.library.symbolic.matrices import at_generic_point, polynomial_roots
from mgpu_kernel.library.symbolic.numbers import approximate, digits_now
from mgpu_kernel.library.symbolic.unsolved_roots import root_class

Solution = dict[Expr, Expr]
_DIGITS = 40  # at which two values are compared, to half as many


def _eliminated(system: list[Expr], unknowns: list[Expr], kept: Expr) -> list[Expr]:
    """A basis that ends with a polynomial in one unknown."""
    order = [*(each for each in unknowns if each != kept), kept]
    return sp.groebner(system, *order, order="grevlex", domain=sp.QQ).fglm("lex").exprs


def _is_hard(factor: Any) -> bool:
    degree = factor.degree()
    return degree > 2 and len(sp.roots(factor, multiple=True, cubics=False, quartics=False)) < degree


def _with_rationals(item: Expr, unknowns: list[Expr]) -> Expr:
    terms = sp.Poly(item, *unknowns).as_dict().items()
    exact = {powers: x if x.is_Rational else sp.Rational(x.evalf(digits_now() + 10)) for powers, x in terms}
    return sp.Poly.from_dict(exact, *unknowns).as_expr()


def _in_decimals(zeros: list[Expr], unknowns: list[Expr]) -> list[Solution] | None:
    """Every solution of a system with no parameters, in decimals. None if each has a simple form."""
    if not all(x.free_symbols <= set(unknowns) for x in zeros):
        return None
    tops, bottoms = zip(*(sp.together(each).as_numer_denom() for each in zeros), strict=True)
    system, among, bottom = list(tops), list(unknowns), sp.Mul(*bottoms)
    if bottom.has(*unknowns):  # which a solution must not make zero
        among.insert(0, sp.Dummy())
        system.append(among[0] * bottom - 1)
    weights = [x for each in system for x in sp.Poly(each, *among).coeffs()]
    if not all(x.is_real and x.is_number for x in weights):
        return None
    system = [_with_rationals(each, among) for each in system]
    if not sp.groebner(system, *among, order="grevlex", domain=sp.QQ).is_zero_dimensional:
        return None
    singles = [sp.Poly(_eliminated(system, among, x)[-1], x).sqf_part() for x in unknowns]
    if not any(_is_hard(factor) for each in singles for factor, _ in each.factor_list()[1]):
        return None
    # With no repeated solutions, almost any sum of the unknowns tells them apart, and each is a polynomial in it.
    system, z = system + [each.as_expr() for each in singles], sp.Dummy()
    for weight in itertools.count():
        mixture = sp.Add(*(weight**at * x for at, x in enumerate(unknowns[::-1])))
        *formulas, last = _eliminated([*system, z - mixture], [*among, z], z)
        values = {x: x - formula for formula, x in zip(formulas, among, strict=False)}
        if len(formulas) == len(among) and not any(each.has(*among) for each in values.values()):
            break
    found = []
    for factor, _ in sp.Poly(last, z).factor_list()[1]:
        is_exact = factor.degree() <= 2 and all(x.is_Rational for x in weights)
        for root in polynomial_roots(factor) if is_exact else factor.nroots(3 * digits_now(), maxsteps=2000):
            point = {x: sp.expand(values[x].xreplace({z: root})) for x in unknowns}
            found.append(point if is_exact else {x: approximate(v, digits_now()) for x, v in point.items()})
    return found


def _cancel(terms: list[Expr]) -> bool:
    values = [each.evalf(_DIGITS) for each in at_generic_point(terms)]
    return all(each.is_finite for each in values) and bool(
        abs(sp.Add(*values)) <= 10.0 ** (-_DIGITS // 2) * sum(map(abs, values))
    )


def vanishes(item: Expr, solution: Solution) -> bool:
    """Whether an expression is zero at a solution, for all but special values of the parameters."""
    return _cancel([term.xreplace(solution) for term in sp.Add.make_args(sp.expand(item))])


def distinct(solutions: list[Solution]) -> list[Solution]:
    """Without those that are part of another, in which more unknowns may be free."""
    kept: list[Solution] = []
    for each in sorted(solutions, key=len):
        if not any(
            all(_cancel([each.get(x, x), -value.xreplace(each)]) for x, value in other.items())
            for other in kept
        ):
            kept.append(each)
    return kept


def factors_of(item: Expr, unknowns: list[Expr]) -> list[Expr]:
    """Those that hold an unknown, with their powers."""
    return [each for each in sp.Mul.make_args(sp.factor(item)) if each.has(*unknowns)]


def _components(system: list[Expr], unknowns: list[Expr]) -> Iterator[list[Expr]]:
    """Lexical bases with no member that has factors. Together they have the solutions of the system."""
    for is_basis in (False, True):  # factors that show at once spare the larger basis
        if is_basis:
            system = [sp.numer(sp.together(x)) for x in sp.groebner(system, *unknowns, field=True).exprs]
        for at, member in enumerate(system):
            factors = factors_of(member, unknowns)
            if not factors and member != 0:
                return
            if len(factors) > 1 or factors and factors[0].is_Pow:
                for factor in factors:
                    yield from _components(
                        [*system[:at], factor.as_base_exp()[0], *system[at + 1 :]], unknowns
                    )
                return
    yield system


def _points(basis: list[Expr], unknowns: list[Expr], most_degree: int) -> list[Solution]:
    """From the last unknown to the first, by the theorem of Gianni and Kalkbrener."""
    points: list[Solution] = [{}]
    for at, x in reversed(list(enumerate(unknowns))):
        members = [sp.Poly(each, x) for each in basis if each.has(x) and not each.has(*unknowns[:at])]
        members.sort(key=lambda each: each.degree())
        longer = []
        for point in points:
            member = next((each for each in members if not vanishes(each.LC(), point)), None)
            if member is None:
                longer.append(point)
                continue
            for root in polynomial_roots(member, most_degree):
                value = root.xreplace(point)
                longer.append(point | {x: _tidied(value) if member.degree() == 1 else value})
        points = longer
    return points


def _tidied(value: Expr) -> Expr:
    if value.is_number:
        return sp.expand(sp.radsimp(value))
    if value.has(sp.I, root_class()) or sp.count_ops(value) > 200:
        return value
    return min(sp.factor(value), value, key=sp.count_ops)


def rational_solutions(zeros: list[Expr], unknowns: list[Expr], most_degree: int) -> list[Solution]:
    """Every solution of equations that are ratios of polynomials in the unknowns. A free unknown is left out."""
    found = _in_decimals(zeros, unknowns)
    if found is not None:
        return found
    decimals = {x: sp.Rational(str(x)) for each in zeros for x in each.atoms(sp.Float)}
    tops, bottoms = zip(
        *(sp.together(each.xreplace(decimals)).as_numer_denom() for each in zeros), strict=True
    )
    found = distinct(
        [
            point
            for basis in _components(list(tops), unknowns)
            for point in _points(basis, unknowns, most_degree)
            if not any(vanishes(each, point) for each in bottoms if each.has(*unknowns))
        ]
    )
    return (
        [{x: approximate(v, digits_now()) for x, v in each.items()} for each in found] if decimals else found
    )
