"""Operations on logical, char, integer and single scalars, computed on Python floats."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mgpu_kernel.graph import formulas
from mgpu_kernel.graph.nodes import F32
from mgpu_kernel.graph.operation import Operation, Rule
from mgpu_kernel.runtime import dispatch
from mgpu_kernel.runtime.primitives.elementwise import elementwise
from mgpu_kernel.runtime.values import DTYPES, INTEGER_CLASSES, Object, Record, Value

LIMITS = {DTYPES[name]: (np.iinfo(name).min, np.iinfo(name).max) for name in INTEGER_CLASSES}
_ROUND_ALIKE = ("plus", "minus", "times", "rdivide", "uminus", "abs")  # in double then single, and in single
_round = formulas.FUNCTIONS["real_round"]


def as_integer(number: float, dtype: np.dtype) -> int | None:
    """A double rounded and saturated; None for another dtype, or a number too large to be exact."""
    if dtype not in LIMITS or not abs(number) < formulas.ALL_WHOLE:
        return None
    low, high = LIMITS[dtype]
    whole = int(number if number.is_integer() else _round(number))
    return low if whole < low else high if whole > high else whole


def one_element(number: float, dtype: np.dtype) -> np.ndarray:
    array = np.empty((1, 1), dtype)
    array[0, 0] = number
    return array


def for_other_classes(op: Operation, on_doubles: Callable[..., Value]) -> Callable[..., Value]:
    """`elementwise` for one operation, with a short path for real scalars that are not all doubles."""
    name, is_logic, is_comparison = op.name, op.rule is Rule.LOGIC, op.rule is Rule.COMPARE
    takes_single = is_comparison or name in _ROUND_ALIKE

    def run(*values: Value) -> Value:
        numbers, dtype, all_doubles = [], None, True
        for value in values:
            kind = type(value)
            if kind is float:
                numbers.append(value)
                continue
            all_doubles = False
            if kind is bool:
                numbers.append(1.0 if value else 0.0)
            elif kind is str and len(value) == 1:
                numbers.append(float(ord(value)))
            elif kind is np.ndarray and value.size == 1 and (dtype is None or dtype is value.dtype):
                dtype, number = value.dtype, value.item()
                if not (
                    abs(number) < formulas.ALL_WHOLE if dtype in LIMITS else dtype is F32 and takes_single
                ):
                    return elementwise(name, *values)
                numbers.append(float(number))
            elif isinstance(value, Record):
                is_dominant = type(values[-1]) is kind or not isinstance(values[-1], Object)
                own = value.user_method(name) if is_dominant else None
                return dispatch.operate(name, values) if own is None else own.one(*values)
            else:
                return elementwise(name, *values)
        if is_logic:
            if all(number == number for number in numbers):
                return on_doubles(*map(bool, numbers))
        elif dtype is F32:
            result = on_doubles(*np.array(numbers, F32).tolist())
            return result if is_comparison else one_element(result, F32)
        elif not all_doubles:
            result = on_doubles(*numbers)
            if dtype is None or is_comparison:
                return result
            if type(result) is float and (whole := as_integer(result, dtype)) is not None:
                return one_element(whole, dtype)
        return elementwise(name, *values)

    return run
