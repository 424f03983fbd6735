"""Single SymPy expressions, under MATLAB's rules for equations, variables and substitution."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.extras import optional
from mgpu_kernel.syntax.lexemes import is_name

Expr: TypeAlias = Any

_NEAREST_X = "xywzvutsrqponmlkjihgfedcbaXYWZVUTSRQPONMLKJIHGFEDCBA"


class _SymPy:
    """The module, imported when one of its names is first asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, found := getattr(optional("sympy"), name))
        return found


sp: Any = _SymPy()

# MATLAB's functions that SymPy has as a class with the same arguments
_SAME_NAMES = (
    "sin cos tan cot sec csc asin acos atan acot asec acsc atan2 sinh cosh tanh coth sech csch asinh acosh "
    "atanh acoth asech acsch exp log sign floor gamma factorial erf erfc erfi erfinv erfcinv beta zeta "
    "besselj bessely besseli besselk fresnels fresnelc polylog"
)
FUNCTION_CLASSES = {name: name for name in _SAME_NAMES.split()} | {
    "abs": "Abs", "real": "re", "imag": "im", "conj": "conjugate", "angle": "arg", "ceil": "ceiling",
    "mod": "Mod", "nchoosek": "binomial", "gammaln": "loggamma", "igamma": "uppergamma", "ei": "Ei",
    "sinint": "Si", "cosint": "Ci", "sinhint": "Shi", "coshint": "Chi", "logint": "li",
    "ellipticK": "elliptic_k", "ellipticE": "elliptic_e", "ellipticF": "elliptic_f", "legendreP": "legendre",
    "chebyshevT": "chebyshevt", "chebyshevU": "chebyshevu", "hermiteH": "hermite", "laguerreL": "laguerre",
    "jacobiP": "jacobi", "gegenbauerC": "gegenbauer", "ellipticPi": "elliptic_pi",
}  # fmt: skip


def failure(kind: str, message: str) -> MatlabError:
    return MatlabError(f"symbolic:{kind}", message)


def _checked(name: str) -> str:
    if not is_name(name):
        raise failure("sym:errmsg1", f"'{name}' is not a valid variable name.")
    return name


def symbol(name: str) -> Expr:
    return sp.Symbol(_checked(name))


def unknown_function(name: str) -> Expr:
    return sp.Function(_checked(name))


def is_unknown_call(item: Expr) -> bool:
    """Whether this is like y(t), where y has no formula."""
    return isinstance(item, sp.core.function.AppliedUndef)


def unknown_calls(items: Iterable[Expr]) -> list[Expr]:
    return sorted({each for item in items for each in item.atoms(sp.core.function.AppliedUndef)}, key=str)


def is_condition(item: Expr) -> bool:
    return isinstance(item, sp.logic.boolalg.Boolean) and not isinstance(item, sp.Expr)


def relation(kind: Any, left: Expr, right: Expr) -> Expr:
    """MATLAB never decides a relation by itself."""
    return kind(left, right, evaluate=False)


def on_sides(change: Callable[[Expr], Expr], item: Expr) -> Expr:
    """Apply a function to an expression, or to each side of the relations in a condition."""
    if item.is_Relational:
        return relation(item.func, change(item.lhs), change(item.rhs))
    if isinstance(item, sp.And | sp.Or | sp.Not | sp.Xor):
        return item.func(*(on_sides(change, each) for each in item.args))
    if isinstance(item, sp.Contains):
        return sp.Contains(change(item.args[0]), item.args[1], evaluate=False)
    return item if is_condition(item) else change(item)


def residual(item: Expr) -> Expr:
    """What an equation says is zero. An expression stands for itself being zero."""
    return item.lhs - item.rhs if isinstance(item, sp.Eq) else item


def variables_of(items: Iterable[Expr]) -> list[Expr]:
    return sorted({each for item in items for each in item.free_symbols}, key=lambda each: each.name)


def nearest_x(items: Iterable[Expr], count: int = 1) -> list[Expr]:
    """The variables that MATLAB takes by default: those whose names lie nearest to x."""
    return sorted(variables_of(items), key=lambda each: _NEAREST_X.find(each.name[0]))[:count]


def substitute(item: Expr, old: Sequence[Expr], new: Sequence[Expr]) -> Expr:
    """Replace all at once, and carry out the derivatives that can then be taken."""
    pairs = dict(zip(old, new, strict=True))
    binders = (
        sp.Derivative,
        sp.Subs,
        sp.Integral,
        sp.Sum,
        sp.Product,
        sp.Limit,
        sp.integrals.transforms.IntegralTransform,
    )

    def in_integral(integral: Expr) -> Expr:
        """There a function y(t) stands as y(u)."""
        inner, (u, *_) = integral.function, integral.limits[0]
        calls = {
            y.func(u): new.subs(y.args[0], u)
            for y, new in pairs.items()
            if is_unknown_call(y) and len(y.args) == 1
        }
        has_dummy = len(integral.limits[0]) == 3 and inner.has(*calls.keys() - pairs.keys())
        return sp.Integral(inner.xreplace(calls), *integral.limits).doit() if has_dummy else integral

    def replace(side: Expr) -> Expr:
        if any(map(is_unknown_call, pairs)):
            side = side.replace(lambda node: isinstance(node, sp.Integral), in_integral)
        if all(each.is_Symbol for each in pairs) and not side.has(*binders):
            return side.xreplace(pairs)
        largest_first = sorted(
            pairs,
            key=lambda each: (-len(list(sp.preorder_traversal(each))), -getattr(each, "derivative_count", 0)),
        )
        if not any(value.has(*pairs) for value in pairs.values()):
            side = side.xreplace({each: new for each, new in pairs.items() if isinstance(each, sp.Subs)})
            return with_derivatives_taken(side.subs([(each, pairs[each]) for each in largest_first]))
        stand_ins = {each: sp.Dummy(getattr(each, "name", "z")) for each in largest_first}
        side = side.subs(list(stand_ins.items()))
        for each, stand_in in stand_ins.items():
            side = (
                side.subs(stand_in, pairs[each]) if each.is_Symbol else side.xreplace({stand_in: pairs[each]})
            )
        return with_derivatives_taken(side)

    return on_sides(replace, item)


def with_derivatives_taken(item: Expr) -> Expr:
    return item.replace(
        lambda node: isinstance(node, sp.Derivative | sp.Subs), lambda node: node.doit(integrals=False)
    )


def as_if_real(compute: Callable[..., Expr], *items: Expr) -> Expr:
    """Compute with real variables, as the calculus of abs, sign and steps needs."""
    real = {each: sp.Symbol(each.name, real=True) for each in variables_of(items) if each.is_real is None}
    result = compute(*(item.xreplace(real) for item in items))
    return result.xreplace({new: old for old, new in real.items()})


def derivative(item: Expr, *variables: Expr) -> Expr:
    if item.has(sp.Abs, sp.sign, sp.re, sp.im, sp.conjugate):
        return as_if_real(_real_derivative, item, *variables)
    return item.diff(*variables)


def _real_derivative(item: Expr, *variables: Expr) -> Expr:
    """The slope of abs(u) is sign(u), whether or not SymPy can prove that u is real."""

    class Size(sp.Function):
        def fdiff(self, argindex: int = 1) -> Expr:
            return sp.sign(self.args[0])

    def on_real(size: Expr) -> Expr:
        return size if size.has(sp.I) else Size(size.args[0])

    result = item.replace(lambda node: isinstance(node, sp.Abs), on_real).diff(*variables)
    return result.replace(Size, sp.Abs)
