"""Symbolic polynomials and their ratios."""

from __future__ import annotations

import collections
import functools
from typing import Any

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.symbolic.elementwise import apply
from mgpu_kernel.library.symbolic.expressions import (
    Expr,
    failure,
    nearest_x,
    sp,
    symbol,
    variables_of,
)
from mgpu_kernel.library.symbolic.matrices import in_order, numeric_roots, polynomial_roots
from mgpu_kernel.library.symbolic.numbers import approximate, digits_now
from mgpu_kernel.library.symbolic.sym_values import (
    Sym,
    as_sym,
    as_variables,
    builtin,
    column,
    row,
    scalar,
    variable,
)
from mgpu_kernel.runtime.arguments import parse_choice, parse_pairs, take_pairs
from mgpu_kernel.runtime.primitives import truth
from mgpu_kernel.runtime.values import Value, is_text


def _factors(item: Expr, variables: list[Expr], **field: Any) -> list[Expr]:
    if item.is_Rational:
        primes = sp.factorrat(abs(item), multiple=True) if abs(item) not in (0, 1) else [abs(item)]
        return [sp.S.NegativeOne] * bool(item < 0) + [sp.S(each) for each in primes]
    constant, parts = sp.factor(item, *variables, **field).as_independent(
        *variables or item.free_symbols, as_Add=False
    )
    found = [constant] * (constant != 1)
    for part in parts.as_ordered_factors():
        base, power = part.as_base_exp()
        found += [base ** sp.sign(power)] * abs(int(power)) if power.is_Integer else [part]
    return found


@builtin("factor", on=Sym)
def factor(formula: Value, *args: Value) -> Sym:
    """factor(S, vars) is a row of irreducible factors. 'FactorMode' 'full' or 'complex' gives linear ones.

    Example:
        syms x, assert(isequal(factor(x^2 - 1), [x - 1, x + 1]))
    """
    rest, chosen = take_pairs(args, {"FactorMode": "rational"})
    target, mode = as_sym(formula), parse_choice(chosen["FactorMode"], ["rational", "full", "complex"])
    if mode == "rational":
        return target.like(row(_factors(target.item(), as_variables(rest[0]) if rest else [])).data)
    polynomial = _polynomial(target.item(), variable(rest[0]) if rest else target.default_variable())
    roots = polynomial_roots(polynomial) if mode == "full" else in_order(numeric_roots(polynomial))
    return row([polynomial.LC()] * (polynomial.LC() != 1) + [polynomial.gen - root for root in roots])


@builtin("simplifyFraction", on=Sym)
def simplify_fraction(formula: Sym, *args: Value) -> Sym:
    """simplifyFraction(S) is one fraction in lowest terms. With 'Expand' its parts are multiplied out.

    Example:
        syms x, assert(isequal(simplifyFraction((x^2 - 1)/(x + 1)), x - 1))
    """
    return formula.sides(sp.cancel if truth(parse_pairs(args, {"Expand": False})["Expand"]) else sp.factor)


@builtin("partfrac", on=Sym)
def partfrac(formula: Value, *args: Value) -> Sym:
    """partfrac(S, x) is a sum of partial fractions. 'FactorMode', 'full' or 'complex' splits quadratic ones too.

    Example:
        syms s, assert(isequal(partfrac(1/(s^2 + s)), 1/s - 1/(s + 1)))
    """
    rest, chosen = take_pairs(args, {"FactorMode": "rational"})
    target, mode = as_sym(formula), parse_choice(chosen["FactorMode"], ["rational", "full", "complex"])
    x = variable(rest[0]) if rest else target.default_variable()

    def split(item: Expr) -> Expr:
        parts = sp.apart(item, x, full=mode != "rational").doit() if item.has(x) else item
        return approximate(parts, digits_now()) if mode == "complex" else parts

    return target.sides(split)


@builtin("poles", on=Sym)
def poles(formula: Sym, x: Value = None) -> Value:
    """[P, N] = poles(f, x) gives the poles of a ratio of polynomials, and their orders.

    Example:
        syms s, [p, n] = poles(1/(s*(s + 1)^2)); assert(isequal([p n], [-1 2; 0 1]))
    """
    along = formula.default_variable() if x is None else variable(x)
    if not formula.item().is_rational_function(along):
        raise unsupported("poles of anything but a ratio of polynomials")
    found = collections.Counter(polynomial_roots(_polynomial(sp.denom(sp.cancel(formula.item())), along)))
    return column(found), column(map(sp.Integer, found.values()))


@builtin("numden", on=Sym)
def numden(formula: Sym) -> Value:
    """[N, D] = numden(S) gives the numerator and the denominator in lowest terms.

    Example:
        syms x, [n, d] = numden(1/x + 1); assert(isequal([n d], [x + 1, x]))
    """

    @functools.cache
    def parts(item: Expr) -> tuple[Expr, Expr]:
        top, bottom = sp.together(item).as_numer_denom()
        if bottom != 1 and sp.gcd(top, bottom) != 1:
            top, bottom = sp.cancel(item).as_numer_denom()
        return sp.expand(top) if top.is_Add else top, bottom

    return formula.each(lambda item: parts(item)[0]), formula.each(lambda item: parts(item)[1])


def _polynomial(item: Expr, *variables: Expr) -> Any:
    try:
        return sp.Poly(item if item.is_polynomial(*variables) else sp.cancel(item), *variables)
    except sp.PolynomialError:
        raise failure("sym:NotAPolynomial", "Polynomial expression expected.") from None


@builtin("coeffs", on=Sym)
def coeffs(formula: Value, *args: Value, nargout: int) -> Value:
    """C = coeffs(P, vars) gives a polynomial's coefficients, lowest first. [C, T] gives the terms too, highest first.

    With 'All' the zeros are included, highest first.

    Example:
        syms x, assert(isequal(coeffs(3*x^2 + 1), [1 3]) && isequal(coeffs(3*x^2 + 1, 'All'), [3 0 1]))
    """
    item, every = scalar(formula), bool(args) and is_text(args[-1]) and parse_choice(args[-1], ["All"])
    variables = (
        as_sym(args[0]).items() if args[: len(args) - bool(every)] else variables_of([item]) or [symbol("x")]
    )
    polynomial = _polynomial(item, *variables)
    if every and len(variables) > 1:
        raise unsupported("'All' with several variables")
    terms = [] if item == 0 else polynomial.all_terms() if every else polynomial.terms()
    terms = terms if every or nargout > 1 else terms[::-1]
    return row(each for _, each in terms), row(sp.Mul(*map(sp.Pow, variables, powers)) for powers, _ in terms)


@builtin("sym2poly", on=Sym)
def sym2poly(formula: Sym) -> Value:
    """sym2poly(P) is a row of doubles: the coefficients of a polynomial in one variable, highest first.

    Example:
        syms x, assert(isequal(sym2poly((x + 1)^2), [1 2 1]))
    """
    if len(variables_of(formula.items())) > 1:
        raise failure("sym:sym2poly:errmsg1", "Input has more than one symbolic variable.")
    return row(_polynomial(formula.item(), formula.default_variable()).all_coeffs()).to_array()


@builtin("poly2sym")
def poly2sym(coefficients: Value, x: Value = "x") -> Sym:
    """poly2sym(c, x) is the polynomial with some coefficients, highest first.

    Example:
        assert(strcmp(char(poly2sym([1 0 -2])), 'x^2 - 2'))
    """
    return row(
        [
            sp.Add(
                *(each * scalar(x) ** power for power, each in enumerate(as_sym(coefficients).items()[::-1]))
            )
        ]
    )


@builtin("polynomialDegree", on=Sym)
def polynomial_degree(formula: Value, variables: Value = None) -> Value:
    """polynomialDegree(P, vars) is the total degree.

    Example:
        syms x y, assert(polynomialDegree(x^2*y + x) == 3)
    """
    target = as_sym(formula)
    among = variables_of(target.items()) or [symbol("x")] if variables is None else as_variables(variables)
    return target.each(lambda item: sp.Integer(_polynomial(item, *among).total_degree())).to_array()


@builtin("horner", on=Sym)
def horner(formula: Value, x: Value = None) -> Sym:
    """horner(P, x) is the nested form of a polynomial.

    Example:
        syms x, assert(isequal(horner(x^2 + 2*x + 3), x*(x + 2) + 3))
    """
    target = as_sym(formula)
    return target.sides(
        lambda item: sp.horner(item, wrt=target.default_variable() if x is None else variable(x))
    )


@builtin("quorem", on=Sym)
def quorem(top: Value, bottom: Value, x: Value = None) -> Value:
    """[Q, R] = quorem(A, B, x) divides polynomials or whole numbers.

    Example:
        syms x, [q, r] = quorem(x^2, x + 1); assert(isequal([q r], [x - 1, 1]))
    """
    a, b = scalar(top), scalar(bottom)
    among = nearest_x([a, b]) if x is None else [variable(x)]
    return tuple(row([each]) for each in (sp.div(a, b, *among) if among else divmod(a, b)))


def _define_divisor(name: str) -> None:
    @builtin(name, on=Sym)
    def common(first: Value, second: Value = None) -> Sym:
        if second is None:
            return row([functools.reduce(getattr(sp, name), as_sym(first).items())])
        return apply(getattr(sp, name), first, second)


_define_divisor("gcd")
_define_divisor("lcm")
