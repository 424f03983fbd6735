"""Random numbers, from the very generator that the interpreter draws from."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from mgpu_kernel.backends.llvm import twister
from mgpu_kernel.backends.llvm.values import ADDRESS, Number, Value
from mgpu_kernel.compiler.regions import arithmetic, arrays
from mgpu_kernel.compiler.regions.arrays import Array, Dims
from mgpu_kernel.compiler.regions.scope import Scope
from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.runtime.veil import NORMAL, UNIFORM

_MANY = 2000  # elements, which pay for code that makes them in lanes
LARGEST = 1 << 16  # elements; the interpreter chooses the generator of a larger draw


def draw(
    scope: Scope, stream: Any, kind: str, dims: Dims, scaled: Callable[[Value], Number] | None = None
) -> Array:
    """A "uniform" or "normal" array. Nothing after its first draw can fail."""
    code, count = scope.code, math.prod(dims)
    state = scope.board[UNIFORM if kind == "uniform" else NORMAL]
    scope.require(state.differs(0) & (count <= LARGEST))
    code.held.append(stream.tables)
    tables = code.typed(stream.tables.ctypes.data).at(F64)

    result = arrays.room(scope, F64, dims)
    if scope.probe.size >= _MANY:
        code.call(code.typed(twister.filler(kind), ADDRESS), None, result.data, count, state, tables)
    elif kind == "uniform":
        twister.fill_uniform(code, result.data, count, state)
    else:
        twister.fill_normal(code, result.data, count, state, tables)
    scope.spend(count)
    if scaled is not None:
        result = arithmetic.mapped(scope, F64, scaled, [result], 2)
    return arrays.detached(scope, result)
