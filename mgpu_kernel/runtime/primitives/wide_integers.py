"""Exact arithmetic for int64 and uint64, whose values a double cannot always hold."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from mgpu_kernel.backends.cpu.rules import convert, evaluate, with_rank
from mgpu_kernel.graph.formulas import ALL_WHOLE
from mgpu_kernel.graph.nodes import BOOL, F64, Shape
from mgpu_kernel.graph.operation import Operation

_LARGEST_EXPONENT = 64


def _same(x: Fraction) -> Fraction:
    return x


def _power(x: Fraction, y: Fraction) -> Any:
    return x**y if y.denominator == 1 and abs(y) <= _LARGEST_EXPONENT else float(x) ** float(y)


EXACT: dict[str, Callable[..., Any]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "rdivide": operator.truediv,
    "power": _power,
    "uminus": operator.neg,
    "abs": abs,
    "max": max,
    "min": min,
    "mod": lambda x, y: x % y if y else x,
    "rem": lambda x, y: x - y * int(x / y),
    **dict.fromkeys(("floor", "ceil", "fix", "round", "real", "conj"), _same),
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}


def compute(op: Operation, arrays: list[np.ndarray], shape: Shape, dtype: np.dtype) -> np.ndarray:
    """In doubles, then again in fractions wherever an operand or the result is too large for that."""
    doubles = [array.astype(F64) for array in arrays]
    rough = evaluate("map", shape, BOOL if dtype == BOOL else F64, (op.name,), *doubles)
    result = convert(rough, dtype).copy()
    large = np.abs(rough) >= ALL_WHOLE
    for double in doubles:
        large |= np.abs(with_rank(double, len(shape))) >= ALL_WHOLE
    operands = [np.broadcast_to(with_rank(array, len(shape)), shape)[large].tolist() for array in arrays]
    result[large] = [
        _exactly(op.name, numbers, dtype, default)
        for default, *numbers in zip(result[large].tolist(), *operands, strict=True)
    ]
    return result


def _exactly(name: str, numbers: list[Any], dtype: np.dtype, default: int) -> int:
    try:
        exact = Fraction(EXACT[name](*map(Fraction, numbers)))
    except (ArithmeticError, ValueError, TypeError):  # NaN, Inf or a zero divisor: doubles are right
        return default
    whole = math.floor(abs(exact) + Fraction(1, 2)) * (1 if exact >= 0 else -1)
    return whole if dtype == BOOL else min(max(whole, np.iinfo(dtype).min), np.iinfo(dtype).max)
