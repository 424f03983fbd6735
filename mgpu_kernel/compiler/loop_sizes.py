"""How much work a loop by element has before it, as far as its ranges tell without running anything."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.costs import TRIPS_OF_A_WHILE
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.values import Cell, StructArray, numel, shape_of
from mgpu_kernel.syntax import tree

_OPERATORS: dict[str, Any] = {
    "plus": operator.add, "minus": operator.sub, "times": operator.mul, "mtimes": operator.mul,
    "rdivide": operator.truediv, "mrdivide": operator.truediv, "uminus": operator.neg,
}  # fmt: skip


class Sizes:
    """The work of one trip of a loop, in nodes of its IR."""

    def __init__(self, loop: tree.For | tree.While) -> None:
        self.loop, self.own = loop, 0
        self.inner: list[Sizes] = []
        stack: list[Any] = [loop.body]
        while stack:
            item = stack.pop()
            if isinstance(item, tree.For | tree.While):
                self.inner.append(Sizes(item))
            elif isinstance(item, tree.Node):
                self.own += 1
                stack.extend(getattr(item, name) for name in tree.child_fields(item))
            elif isinstance(item, list):
                stack.extend(item)

    def work(self, frame: Frame, guess: float) -> float:
        """`guess` stands for the trips of a range that depends on the loops around it."""
        return self.own + sum(each._trips(frame, guess) * each.work(frame, guess) for each in self.inner)

    def _trips(self, frame: Frame, guess: float) -> float:
        values = self.loop.values if isinstance(self.loop, tree.For) else None
        if not isinstance(values, tree.Range):
            return TRIPS_OF_A_WHILE
        try:
            start, stop = _number(values.start, frame), _number(values.stop, frame)
            return max((stop - start) / (_number(values.step, frame) if values.step else 1.0) + 1, 0.0)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            return guess


def _number(node: tree.Expr, frame: Frame) -> float:
    if type(value := _value(node, frame)) is not float:
        raise LookupError
    return value


def _value(node: tree.Expr, frame: Frame) -> Any:
    match node:
        case ir.Constant(value):
            return value
        case ir.Variable(name):
            value = frame.get(name)
        case tree.Field(base, name):
            value = dict.get(_value(base, frame), name)
        case ir.Operator(name, operands):
            return _OPERATORS[name](*(_number(each, frame) for each in operands))
        case tree.Paren(ir.Variable("numel" | "length"), [array]):
            return float(numel(_value(array, frame)))
        case tree.Paren(ir.Variable("size"), [array, ir.Constant(float(dim))]):
            return float(shape_of(_value(array, frame))[int(dim) - 1])
        case _:
            raise LookupError
    if type(value) not in (float, str, dict, np.ndarray, Lazy, Cell, StructArray):
        raise LookupError
    return value
