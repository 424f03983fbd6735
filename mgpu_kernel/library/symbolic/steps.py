"""Single steps of a derivation: substitution and parts in integrals, potentials, and special polynomials."""

from __future__ import annotations

from mgpu_kernel.library.symbolic.assumptions import knowing
from mgpu_kernel.library.symbolic.equations import solve_exactly
from mgpu_kernel.library.symbolic.expressions import Expr, failure, nearest_x, sp, symbol, variables_of
from mgpu_kernel.library.symbolic.integration import integrate
from mgpu_kernel.library.symbolic.matrices import polynomial_roots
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
from mgpu_kernel.runtime.arguments import parse_ints, take_pairs
from mgpu_kernel.runtime.values import Value, to_int


@builtin("integrateByParts", on=Sym)
def integrate_by_parts(formula: Sym, part: Value) -> Sym:
    """integrateByParts(F,du) rewrites each held integral of du*v as u*v less the integral of u*dv.

    Example:
        syms x, G = integrateByParts(int(x*exp(x), 'Hold', true), exp(x));
        assert(isequal(G, x*exp(x) - int(exp(x), 'Hold', true)))
    """

    def by_parts(item: Expr, limits: Expr) -> Expr:
        x, *ends = limits
        u, v = knowing(integrate, scalar(part), x), sp.cancel(item / scalar(part))
        outside = sp.limit(u * v, x, ends[1], "-") - sp.limit(u * v, x, ends[0]) if ends else u * v
        return outside - sp.Integral(u * v.diff(x), limits)

    return formula.sides(lambda item: item.replace(sp.Integral, by_parts))


@builtin("changeIntegrationVariable", on=Sym)
def change_integration_variable(formula: Sym, old: Value, new: Value) -> Sym:
    """changeIntegrationVariable(F,old,new) substitutes in each held integral.

    Example:
        syms x u, G = changeIntegrationVariable(int(2*x*cos(x^2), 'Hold', true), x^2, u);
        assert(isequal(G, int(cos(u), 'Hold', true)))
    """
    before, after = scalar(old), scalar(new)

    def changed(item: Expr, limits: Expr) -> Expr:
        x, *ends = limits
        (u,) = nearest_x([after], 1) if after.free_symbols <= item.free_symbols else (_fresh(after, item),)
        formulas, inverses = (solve_exactly([before - after], [each]) for each in (x, u))
        if not formulas or ends and not inverses:
            raise failure("sym:changeIntegrationVariable:NoInverse", "Unable to invert the substitution.")
        value = formulas[-1][x]
        places = [sp.limit(min((each[u] for each in inverses), key=sp.count_ops), x, end) for end in ends]
        return sp.Integral(sp.cancel(item.subs(x, value) * value.diff(u)), (u, *places))

    return formula.sides(lambda item: item.replace(sp.Integral, changed))


def _fresh(new: Expr, item: Expr) -> Expr:
    return nearest_x(list(new.free_symbols - item.free_symbols))[0]


@builtin("vectorPotential", on=Sym)
def vector_potential(formula: Value, variables: Value = None) -> Sym:
    """vectorPotential(V,[x y z]) is a field whose curl is V, or NaN if V has a divergence.

    Example:
        syms x y z, V = [y; z; x]; assert(isequal(curl(vectorPotential(V, [x y z]), [x y z]), V))
    """
    p, q, r = parts = as_sym(formula).items()
    x, y, z = among = variables_of(nearest_x(parts, 3)) if variables is None else as_variables(variables)
    if sp.simplify(sp.Add(*(part.diff(each) for part, each in zip(parts, among, strict=True)))) != 0:
        return column([sp.nan] * 3)
    first, second = knowing(integrate, q, z), -knowing(integrate, p, z)
    rest = sp.simplify(r - second.diff(x) + first.diff(y))
    return column([first - knowing(integrate, rest, y), second, sp.S.Zero])


@builtin("resultant", on=Sym)
def resultant(first: Value, second: Value, x: Value = None) -> Sym:
    """resultant(p,q,x) is zero where two polynomials in x share a root.

    Example:
        syms x a, assert(isequal(resultant(x^2 - 1, x - a, x), a^2 - 1))
    """
    p, q = scalar(first), scalar(second)
    return row([sp.resultant(p, q, nearest_x([p, q])[0] if x is None else variable(x))])


@builtin("root", on=Sym)
def root(polynomial: Value, x: Value, which: Value = None) -> Sym:
    """root(p,x) is a column of the exact roots of a polynomial, and root(p,x,k) the kth.

    Example:
        syms x, assert(abs(double(root(x^2 - 2, x, 2)) - sqrt(2)) < 1e-14)
    """
    roots = polynomial_roots(sp.Poly(scalar(polynomial), variable(x)))
    return column(roots if which is None else [roots[to_int(which) - 1]])


@builtin("minpoly")
def minpoly(matrix: Value, x: Value = None) -> Value:
    """minpoly(A) has the coefficients of the minimal polynomial, and minpoly(A,x) is that polynomial.

    Example:
        assert(isequal(minpoly([1 1 0; 0 1 0; 0 0 1]), [1 -2 1]))
    """
    a = as_sym(matrix).matrix()
    powers = sp.Matrix.hstack(*((a**power).expand().vec() for power in range(a.rows + 1)))
    weights = list(powers.nullspace(simplify=True)[0].applyfunc(sp.factor))
    polynomial = sp.Poly(weights[::-1], symbol("x") if x is None else variable(x))
    if x is not None:
        return row([polynomial.as_expr()])
    return (
        row(polynomial.all_coeffs()) if isinstance(matrix, Sym) else row(polynomial.all_coeffs()).to_array()
    )


@builtin("pade", on=Sym)
def pade(formula: Sym, *args: Value) -> Sym:
    """pade(f,x,a,'Order',[m n]) is the ratio of polynomials of these degrees that is nearest to f at a.

    Example:
        syms x, assert(isAlways(pade(exp(x), 'Order', 1) == (2 + x)/(2 - x)))
    """
    rest, options = take_pairs(args, {"Order": 3.0, "ExpansionPoint": 0.0})
    x = variable(rest[0]) if rest else formula.default_variable()
    centre, (m, n) = (
        scalar(rest[1] if rest[1:] else options["ExpansionPoint"]),
        (parse_ints(options["Order"]) * 2)[:2],
    )
    series = sp.series(formula.item().subs(x, x + centre), x, 0, m + n + 1).removeO()
    terms = [sp.expand(series).coeff(x, power) for power in range(m + n + 1)] + [0] * n
    weights = sp.Matrix(n, n + 1, lambda at, k: terms[m + 1 + at - k]).nullspace()[0] if n else [1]
    bottom = sp.Add(*(weight * x**power for power, weight in enumerate(weights)))
    top = sp.rem(sp.expand(series * bottom), x ** (m + 1), x)
    return formula.like(sp.factor(top / bottom).subs(x, x - centre))
