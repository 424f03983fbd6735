"""The code of anonymous functions. Each form of one is written and compiled when it is first called."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import AnonymousHandle, Function
from mgpu_kernel.runtime.frames import Frame, Variables
from mgpu_kernel.runtime.values import Value, pack

_ASK_THE_WORKSPACE = frozenset({"eval", "evalc", "exist", "nargin", "nargout"})


def needs_frame(node: ir.Closure) -> bool:
    return any(each.name in _ASK_THE_WORKSPACE for each in node.captures)


class ClosureCode:
    """The Python of one anonymous function: `one` and `many`, which take what a handle captured first.

    `write(for_many)` gives the lines of either.
    """

    def __init__(self, node: ir.Closure, unit: Unit, write: Callable[[bool], list[str]]) -> None:
        self.node, self.unit, self._write = node, unit, write
        self._has_frame = needs_frame(node)

    @functools.cached_property
    def one(self) -> Callable[..., Value]:
        return self.unit.define(self._write(False), "one")

    @functools.cached_property
    def many(self) -> Callable[..., Sequence[Value]]:
        """Its second argument is the number of outputs."""
        return self.unit.define(self._write(True), "many")

    def handle(self, captured: Variables) -> AnonymousHandle:
        return AnonymousHandle(self.node, captured, _Framed(self) if self._has_frame else self)


class _Framed:
    """An anonymous function that asks about its workspace, and so is given one at each call."""

    def __init__(self, code: ClosureCode) -> None:
        self.code, self.unit, self.ref = code, code.unit, context.active.frame.ref
        self.function = Function()
        self.function.name = code.node.text

    def one(self, captured: Variables, *args: Value) -> Value:
        return self.many(captured, 1, *args)[0]

    def many(self, captured: Variables, nargout: int, *args: Value) -> Sequence[Value]:
        params = self.code.node.params
        variables: dict[str, Any] = captured | dict(zip(params, args, strict=False))
        if params[-1:] == ["varargin"]:
            variables["varargin"] = pack(args[len(params) - 1 :])
        frames = context.active.stack
        frames.append(Frame(variables, self.ref, self.function, len(args), nargout))
        try:
            return self.code.many(captured, nargout, *args)
        finally:
            frames.pop()
