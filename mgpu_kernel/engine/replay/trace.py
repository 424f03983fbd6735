"""Recording one trip of a loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mgpu_kernel.backends.cpu.rules import evaluate
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.tape import Tape
from mgpu_kernel.graph.kernel import is_parameter
from mgpu_kernel.graph.nodes import U32, Node, data

if TYPE_CHECKING:
    from mgpu_kernel.engine.core import Engine

_MOST_NODES = 4000


def is_lookup(node: Node, sources: Sequence[Node]) -> bool:
    """Whether a node is one element of a fixed array that the host has, as `rain(day)` is."""
    if node.kind != "gather" or node.size > 1 or not sources:
        return False
    return (
        sources[0].root.host is not None
        and sources[0].size > 1
        and not (sources[0].varies or sources[0].pinned)
    )


class Trace(Tape):
    """`on_read` is called whenever the trip looks at a value that varies, and `on_output` by `postpones`."""

    def __init__(self, engine: Engine, on_read: Callable[[], None], on_output: Callable[..., bool]) -> None:
        super().__init__()
        self.engine = engine
        self.guards: list[tuple[Node, Any]] = []  # scalars, and the values on which the trip's path depended
        self.draws: list[Node] = []  # the stream number of each random draw
        self.placeholders: list[Node] = []
        self.fault = ""  # why the trip cannot be replayed
        self._on_read, self._on_output = on_read, on_output
        engine.tape = self

    def placeholder(self, value: Any) -> Lazy:
        """A value as it is now, about which later trips may assume only the shape and the class."""
        source = self.engine.lift(value).node
        if is_parameter(source.root):
            node = data(self.engine.gather(source))
        else:
            node = Node("slice", (source,), source.shape, source.dtype, ((0, 1),) * len(source.shape))
        node.pinned, node.labels, node.varies = source.pinned, source.labels, True
        self.inputs[node] = ()
        self.placeholders.append(node)
        return Lazy(self.engine, node)

    def record(self, node: Node) -> None:
        super().record(node)
        numbers = node.inputs[is_lookup(node, node.inputs) :]
        is_scalar_step = node.kind in ("map", "cast") or len(numbers) < len(node.inputs)
        if node.varies and is_scalar_step and numbers and all(is_parameter(each.root) for each in numbers):
            operands = [self.engine.residence.on_host(each.root, "") for each in node.inputs]
            node.host, node.inputs = evaluate(node.kind, node.shape, node.dtype, node.attrs, *operands), ()
        self.expect(0)

    def expect(self, nodes: float) -> None:
        """End the trace now if so many more would not fit."""
        if len(self.inputs) + nodes > _MOST_NODES:
            self.fail("One trip has too many operations.")

    def read(self, node: Node, array: np.ndarray, why: str) -> None:
        if node.varies and node.size > 1:
            self.fail(f"{why or 'A statement'} needs a whole array on the host.")
        elif node.varies:
            self.guards.append((node, array.item()))
            self._on_read()

    def counts_on(self, test: Callable[[], Any]) -> bool:
        value = test()
        if not isinstance(value, Lazy) or self.engine.speculation is not None:
            return False
        self.engine.compute([value.node.root])
        if not self.engine.residence.peek(value.node.root).item():
            return False
        return bool(value.gather("A shortcut in a loop").item())

    def postpones(self, write: Callable[[Sequence[Any]], object], args: Sequence[Any]) -> bool:
        return self._on_output(lambda frame, values: write(values), args)

    def drawn(self, words: tuple[int, ...]) -> tuple[Any, ...]:
        stream = self.placeholder(np.array([[words[2]]], U32))
        self.draws.append(stream.node)
        return (*words[:2], stream, words[3])

    def fail(self, why: str) -> None:
        self.fault = self.fault or why
        self.end()

    def end(self) -> None:
        """Stop recording. What the trip has made so far becomes ordinary values."""
        self.ended = True
        if self.engine.tape is self:
            self.engine.tape = None
        for node in self.inputs:
            node.varies = False
