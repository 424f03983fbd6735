"""Expansion for functions that do not expand their own arguments."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.compiler import ir
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import Shape, trim
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.calls import AnonymousHandle, FunctionHandle, NamedHandle, Ref, to_function
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives.elementwise import expanded_shape
from mgpu_kernel.runtime.registry import Builtin, topic
from mgpu_kernel.runtime.values import SCALAR_DTYPES, Value, shape_of
from mgpu_kernel.syntax import tree

builtin = topic("Arrays")

_ELEMENTWISE = frozenset(OPERATIONS) | {
    "ldivide", "uplus", "atan2d", "sind", "cosd", "sinc", "realpow", "nthroot", "idivide", "bitshift", "double",
    "single",
}  # fmt: skip


def _is_elementwise(function: Value) -> bool:
    """Whether a handle is known to give the same result on whole arrays as on their columns."""
    if isinstance(function, NamedHandle):
        return function.text in _ELEMENTWISE and isinstance(function.function, Builtin)
    if not isinstance(function, AnonymousHandle):
        return False

    def is_constant(node: tree.Expr) -> bool:
        if isinstance(node, ir.Operator):
            return all(map(is_constant, node.operands))
        if isinstance(node, ir.Variable):
            value = function.captured.get(node.name)
            return type(value) in SCALAR_DTYPES or (isinstance(value, Ref) and node.name in ("pi", "eps"))
        return isinstance(node, ir.Constant) and type(node.value) in SCALAR_DTYPES

    def holds(node: tree.Expr) -> bool:
        match node:
            case ir.Operator("mtimes", [a, b]):
                return (is_constant(a) and holds(b)) or (is_constant(b) and holds(a))
            case ir.Operator("mrdivide", [a, b]):
                return is_constant(b) and holds(a)
            case ir.Operator(name, operands) if name in _ELEMENTWISE:
                return all(map(holds, operands))
            case tree.Paren(ir.Variable(name), args) if isinstance(ref := function.captured.get(name), Ref):
                reduces = name in ("max", "min") and len(args) != 2
                return (
                    not reduces
                    and name in _ELEMENTWISE
                    and _is_elementwise(NamedHandle(ref))
                    and all(map(holds, args))
                )
            case ir.Variable(_, "parameter"):
                return True
        return is_constant(node)

    return holds(function.code.body)


def _checked(result: Value, shape: Shape) -> Value:
    if shape_of(result) != shape:
        raise MatlabError("MATLAB:bsxfun:incorrectOutputSize", "Invalid output dimensions.")
    return result


def _by_columns(function: FunctionHandle, a: Value, b: Value, shape: Shape) -> Value:
    """Each call gets two columns, or a scalar and a column."""
    count = math.prod(shape[1:])
    sides = [
        prims.reshape(prims.expand(x, (shape_of(x)[0], *shape[1:])), (shape_of(x)[0], count)) for x in (a, b)
    ]
    columns = [
        _checked(function.one(*(prims.take(x, 1, at, 1, 1) for x in sides)), (shape[0], 1))
        for at in range(count)
    ]
    return prims.reshape(concatenate(1, columns), shape)


# The function that it calls counts its own effects.
@builtin("bsxfun", lazy=True, pure=True, in_turn=True)
def bsxfun(fun: Value, a: Value, b: Value) -> Value:
    """bsxfun(fun,A,B) applies an elementwise function, after repeating A and B along their extents of one.

    Example:
        assert(isequal(bsxfun(@plus, [1 2], [10; 20]), [11 12; 21 22]))
    """
    function = to_function(fun)
    try:
        shape = trim(expanded_shape([shape_of(a), shape_of(b)]))
    except MatlabError:
        raise MatlabError(
            "MATLAB:bsxfun:arrayDimensionsMustMatch",
            "Non-singleton dimensions of the two input arrays must match each other.",
        ) from None
    if not _is_elementwise(function):
        return np.zeros(shape) if 0 in shape else _by_columns(function, a, b, shape)
    if not isinstance(function, NamedHandle):  # its formula need not use both
        a, b = (x if shape_of(x) == (1, 1) else prims.expand(x, shape) for x in (a, b))
    return _checked(function.one(a, b), shape)
