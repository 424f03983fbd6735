"""The loops of an elementwise kernel, which the other kinds vary, and how they divide into tasks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mgpu_kernel.backends.emitter import ORIGIN, Index
from mgpu_kernel.backends.llvm.space import Box, Space
from mgpu_kernel.backends.llvm.widening import MOST_LANES, REGISTERS
from mgpu_kernel.backends.llvm.writer import Writer
from mgpu_kernel.graph.kernel import Kernel, LoopKernel, own_cost
from mgpu_kernel.graph.nodes import Node

SHORTEST_RUN = 512  # elements of the first axis that are worth a task
_SHORT_BODY, _LONG_CHAIN = 16, 20  # nodes, and the additions that one of them costs
_LOOP_BLOCK = 256  # elements whose state stays in the first-level cache from trip to trip


class Row(NamedTuple):
    variant: int
    slot: int
    box: Box


Stage = list[list[Row]]  # tasks that may run at once, each as its rows
Cover = Callable[[Box, int], list[Row]]  # the rows that run the main loops over a box, for some slot


def scratch_array(count: int, dtype: np.dtype) -> Node:
    return Node("data", (), (count, 1), dtype)


class Elementwise:
    """`tasks` is about how many the work is worth."""

    has_regions = True  # whether the parts of a task's box may be visited in any order

    def __init__(self, kernel: Kernel, space: Space, tasks: int) -> None:
        self.kernel, self.space = kernel, space
        self.scratch: list[Node] = []
        self.boxes = space.divided(tasks, self.divisible())

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        return True

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        """Where the space must have axes."""
        return [kernel.extent]

    def divisible(self) -> list[tuple[int, int]]:
        return [(axis, 1 if axis else SHORTEST_RUN) for axis in reversed(self.space.axes)]

    def write(self, writer: Writer) -> None:
        """The main loops."""
        writer.hoist_scalars()
        with writer.loops(self.space.axes) as at:
            self.write_element(writer, writer.place(at))

    def write_element(self, writer: Writer, place: str) -> None:
        for node in self.kernel.outputs:
            if node.size == self.space.size and node.kind != "reduce":
                writer.store(node, place, writer.element(node, place))

    def stages(self, writer: Writer, cover: Cover) -> list[Stage]:
        """All the tasks, after writing any other variants that they need."""
        return [self.with_scalars(writer, [cover(box, 0) for box in self.boxes])]

    def with_scalars(self, writer: Writer, stage: Stage) -> Stage:
        outputs = self.kernel.outputs
        if scalars := [node for node in outputs if node.size != self.space.size and node.kind != "reduce"]:
            stage[0].append(Row(writer.variant_count, 0, self.space.whole))
            with writer.variant():
                for node in scalars:
                    writer.store(node, "0", writer.value(node, ORIGIN))
        return stage


class Loop(Elementwise):
    """Many trips over one block of the state, which lives in the outputs, before the next block."""

    def divisible(self) -> list[tuple[int, int]]:
        return [(axis, min(least, _LOOP_BLOCK)) for axis, least in super().divisible()]

    def _options(self) -> str:
        """Its trips run long enough to pay for code that suits them: one long chain waits less in more lanes."""
        body = self.kernel.body
        registers = REGISTERS * (
            2 if len(body) <= _SHORT_BODY and max(map(own_cost, body)) >= _LONG_CHAIN else 1
        )
        return f"is_whole={'WHOLE' if _LOOP_BLOCK % MOST_LANES == 0 else False}, registers={registers}"

    def write(self, writer: Writer) -> None:
        kernel = self.kernel
        assert isinstance(kernel, LoopKernel)
        with writer.loops(self.space.axes[1:]) as at, writer.blocks(_LOOP_BLOCK) as limits:
            with writer.loop(0, limits) as at[0]:
                place = writer.place(at)
                for result, start in zip(kernel.outputs, kernel.starts, strict=True):
                    writer.store(result, place, writer.element(start, place))
            trip = writer.variable("trip")
            with writer.block(f"for {trip} in range({writer.parameter(kernel.trips)})"):
                for node, table in kernel.tables.items():
                    writer.bind(node, writer.load(table, Index(table.shape, trip)))
                writer.hoist_scalars()
                with writer.loop(0, limits, options=self._options()) as at[0]:
                    place = writer.place(at)
                    for result, (before, _) in zip(kernel.outputs, kernel.carried, strict=True):
                        writer.bind(before, writer.variable("state", writer.read(result, place)))
                    for result, (_, after) in zip(kernel.outputs, kernel.carried, strict=True):
                        writer.store(result, place, writer.element(after, place))
