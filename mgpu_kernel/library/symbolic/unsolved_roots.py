"""Roots of polynomials that no formula gives."""

from __future__ import annotations

import functools
import math
from typing import Any

from mgpu_kernel.library.symbolic.expressions import Expr, sp


def root_arguments(root: Expr) -> tuple[Expr, Expr, Expr]:
    """Those of MATLAB's `root`, for either class."""
    taken = {each.name for each in root.free_symbols}
    z = sp.Symbol(next(name for at in range(len(taken) + 1) if (name := f"z{at or ''}") not in taken))
    if isinstance(root, sp.CRootOf):
        return root.poly.as_expr(z), z, sp.Integer(root.index + 1)
    return root.polynomial(z), z, root.args[0] + 1


def _latex(root: Expr, printer: Any, exp: str | None = None) -> str:
    text = rf"\mathrm{{root}}\left({','.join(map(printer._print, root_arguments(root)))}\right)"
    return text if exp is None else f"{text}^{{{exp}}}"


@functools.cache
def number_root_class() -> Any:
    """For rational coefficients. Each class is made at first use, as SymPy is imported then."""

    class ComplexRootOf(sp.CRootOf):
        def _xreplace(self, rule: dict[Expr, Expr]) -> tuple[Expr, bool]:
            """SymPy calls the polynomial's variable x, and would replace it along with the user's x."""
            return rule.get(self, self), self in rule

        def _eval_evalf(self, prec: int, **_: Any) -> Expr:
            """By the secant method, as SymPy's bisection takes seconds for a complex root."""
            return self.eval_approx(math.ceil(prec * math.log10(2)) + 2)._eval_evalf(prec)

        _latex = _latex

    return ComplexRootOf


@functools.cache
def root_class() -> Any:
    """For coefficients with parameters. Its arguments are a 0-based index and the coefficients."""

    class PolynomialRoot(sp.Function):
        @classmethod
        def eval(cls, index: Expr, *coefficients: Expr) -> Expr | None:
            from mgpu_kernel.library.symbolic.matrices import polynomial_roots

            if not all(each.is_number for each in coefficients):
                return None
            roots = polynomial_roots(sp.Poly(coefficients, sp.Dummy()))
            return roots[index] if index < len(roots) else sp.nan

        def polynomial(self, z: Expr) -> Expr:
            return sp.Add(*(each * z**power for power, each in enumerate(self.args[:0:-1])))

        def fdiff(self, argindex: int = 1) -> Expr:
            z = sp.Dummy()
            return -(self ** (len(self.args) - argindex)) / self.polynomial(z).diff(z).xreplace({z: self})

        _latex = _latex

    return PolynomialRoot
