"""int64 and uint64 in compiled code, with the results of `runtime/primitives/wide_integers.py`.

Operands that the class holds are worked on exactly. Others, such as 0.5, go in doubles while those are exact
enough, and are doubted beyond that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from mgpu_kernel.backends.llvm import operations
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.values import (
    Number,
    Truth,
    Value,
    both,
    either,
    greatest,
    is_constant,
    least,
    select,
)
from mgpu_kernel.compiler.kinds import is_wide
from mgpu_kernel.compiler.regions.scope import Uncovered
from mgpu_kernel.graph.classes import Classes
from mgpu_kernel.graph.formulas import ALL_WHOLE
from mgpu_kernel.graph.nodes import BOOL, F64, I32
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime.primitives.wide_integers import EXACT

_DIVISIONS = ("rdivide", "mod", "rem")


def _sign(x: Value) -> str:
    return "s" if x.dtype.kind == "i" else "u"


def convert(code: Builder, number: Number, target: np.dtype) -> Number:
    """MATLAB's cast, to or from such a class."""
    x = code.typed(number)
    if target.kind not in "iu" or x.dtype in (BOOL, target):
        return code.typed(x, target)
    if x.is_real:
        sign = "s" if target.kind == "i" else "u"
        return code.call(f"llvm.fpto{sign}i.sat.i64.f64", target, x.to(F64).call("round"))
    own, limits = np.iinfo(x.dtype), np.iinfo(target)
    return least(greatest(x, x.like(max(own.min, limits.min))), x.like(min(own.max, limits.max))).to(target)


def _saturated(name: str, x: Value, *others: Value) -> Value:
    return x.code.call(f"llvm.{_sign(x)}{name}.sat.i64", x.dtype, x, *others)


def _divided(name: str, x: Value, y: Value) -> Value:
    """By a positive divisor. A quotient is rounded, a half away from zero."""
    code = x.code
    rest = code.emit(x.dtype, f"{_sign(x)}rem i64 {x}, {y}")
    if name != "rdivide":
        return rest.unless(rest < 0, _saturated("add", rest, y)) if name == "mod" else rest
    quotient, size = code.emit(x.dtype, f"{_sign(x)}div i64 {x}, {y}"), _EXACT["abs"](rest)
    one = x.like(1)
    rounded = select(x < 0, _saturated("sub", quotient, one), _saturated("add", quotient, one))
    return quotient.unless(size >= _saturated("sub", y, size), rounded)


_EXACT: dict[str, Callable[..., Value]] = {
    "plus": lambda x, y: _saturated("add", x, y),
    "minus": lambda x, y: _saturated("sub", x, y),
    "times": lambda x, y: _saturated("mul.fix", x, y, x.code.typed(0, I32)),
    "uminus": lambda x: _saturated("sub", x.like(0), x),
    "abs": lambda x: x.unless(x < 0, _saturated("sub", x.like(0), x)),
    "max": greatest,
    "min": least,
    "eq": Value.equals,
    "ne": Value.differs,
    **{
        name: EXACT[name]
        for name in ("lt", "le", "gt", "ge", "floor", "ceil", "fix", "round", "real", "conj")
    },
}


def _held(code: Builder, number: Number, dtype: np.dtype) -> tuple[Value, Truth]:
    """A number in the class, and whether that keeps its value."""
    limits = np.iinfo(dtype)
    if is_constant(number):
        fits = float(number).is_integer() and limits.min <= number <= limits.max
        return code.typed(int(number) if fits else 0, dtype), fits
    if number.dtype == dtype:
        return number, True
    real = number.to(F64)
    fits = real.is_integer() & (real >= float(limits.min)) & (real < float(limits.max))
    return convert(code, real, dtype), fits


def rule_for(code: Builder, classes: Classes, dtypes: Sequence[np.dtype]) -> Callable[..., Number]:
    """A row of the table, on operands of some classes."""
    name, (dtype, *others) = classes.name, {*filter(is_wide, dtypes)}
    if others or name not in EXACT or any(each != F64 and each.kind in "fc" for each in dtypes):
        raise Uncovered

    def in_doubles(numbers: Sequence[Number]) -> Number:
        reals = [code.typed(each, F64) for each in numbers]
        result = operations.compute(code, name, F64, classes.computed, *reals)
        sizes = reals if classes.computed == BOOL else [*reals, result]
        code.doubt(either(*(abs(each) >= ALL_WHOLE for each in sizes)))
        if OPERATIONS[name].leaves_reals:
            code.doubt(result.differs(result))
        return convert(code, result, classes.result)

    def rule(*numbers: Number) -> Number:
        if name not in _EXACT and name not in _DIVISIONS:
            return in_doubles(numbers)
        wholes, fits = zip(*(_held(code, each, dtype) for each in numbers), strict=True)
        if name in _EXACT:
            return code.choose(both(*fits), lambda: _EXACT[name](*wholes), lambda: in_doubles(numbers))
        is_exact = both(*fits, wholes[1] > 0)
        return code.choose(is_exact, lambda: _divided(name, *wholes), lambda: in_doubles(numbers))

    return rule
