"""Operations on small matrices of doubles and logicals, whose class rules are NumPy's own."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mgpu_kernel.graph.array_formulas import has_nan
from mgpu_kernel.graph.nodes import BOOL, C128, F64
from mgpu_kernel.graph.operation import Complex, Operation, Rule
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.primitives import is_small
from mgpu_kernel.runtime.primitives.elementwise import LARGEST_EXPANDED_POWER, whole_power
from mgpu_kernel.runtime.values import Value, narrow, to_numbers


def ahead_of(op: Operation, general: Callable[..., Value]) -> Callable[..., Value]:
    """One operation, with a short path for operands that are complex, logical or of different shapes."""
    is_logic, may_leave_reals = op.rule is Rule.LOGIC, op.leaves_reals is not None
    on_complex = OPERATIONS["complex times" if op.name == "times" else op.name].numpy
    takes_complex = op.complex is not Complex.REFUSES
    takes_complex_pair = takes_complex and not is_logic and op.arity <= 2

    def run(*values: Value) -> Value:
        first, last = values[0], values[-1]
        is_alike = type(first) is np.ndarray is type(last) and first.dtype is C128 is last.dtype
        if is_alike and takes_complex_pair and first.shape == last.shape:
            if 1 < first.size < context.active.engine.lazy_size:
                return narrow(on_complex(*values))
        operands, is_complex, size, shape = [], False, 1, None
        for value in values:
            if type(value) is np.ndarray and value.ndim == 2:
                if value.shape != shape:
                    size, shape = size * value.size, value.shape
                if value.dtype is BOOL:
                    value = value if is_logic else value.astype(F64)
                elif is_logic or not (value.dtype is F64 or value.dtype is C128):
                    return general(*values)
                is_complex |= value.dtype is C128
            elif type(value) is complex and not is_logic:
                value, is_complex = np.complex128(value), True
            elif type(value) is str and not is_logic and value:
                value, size, shape = to_numbers(value), size * len(value), None
            elif type(value) is not (bool if is_logic else float):
                return general(*values)
            operands.append(value)
        if not 1 < size < context.active.engine.lazy_size or (is_complex and not takes_complex):
            return general(*values)
        try:
            result = (on_complex if is_complex else op.numpy)(*operands)
        except ValueError:  # the shapes do not fit
            return general(*values)
        if is_complex:
            return narrow(result)
        return general(*values) if may_leave_reals and has_nan(result) else result

    return run


def power(a: Value, b: Value) -> Value | None:
    """`a .^ b` for small real matrices, by the steps that the primitive takes. None if it may be complex."""
    if type(b) is float:
        if not is_small(a) or a.size == 1:
            return None
        if b.is_integer() and 0 < abs(b) <= LARGEST_EXPANDED_POWER:
            whole = whole_power(a, abs(int(b)), np.multiply)
            return whole if b > 0 else 1.0 / whole
    elif not (is_small(b) and b.size > 1 and (type(a) is float or (is_small(a) and a.shape == b.shape))):
        return None
    if not (a if type(a) is float else a.item(a.argmin())) >= 0:
        return None
    return np.sqrt(a) if type(b) is float and b == 0.5 else np.power(a, b)
