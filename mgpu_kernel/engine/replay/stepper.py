"""What every way of running a loop's trips has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mgpu_kernel.engine.replay.body import Body
from mgpu_kernel.engine.replay.scalars import Row
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node

if TYPE_CHECKING:
    from mgpu_kernel.engine.core import Engine

SLICE_SECONDS = 0.1  # of work between two chances for an interrupt; far below any display watchdog
MOST_TRIPS = 20_000  # in one slice, which also keeps a loop in a shader within what every driver allows
# What NumPy raises in work that runs ahead of the guard on its subscripts, or on the count of its mask.
AHEAD_OF_A_GUARD = (IndexError, ValueError)


class Stepper(ABC):
    """`method` says how it runs a loop, for the plan. `reason` is why it is on the CPU, if it is."""

    method = ""

    def __init__(self, engine: Engine, body: Body, reason: str, trip_seconds: float) -> None:
        self.engine, self.body, self.reason = engine, body, reason
        self.device = "cpu" if reason else "gpu"
        self.trip_seconds = trip_seconds  # an estimate at first, then as measured
        self.most_in_slice = MOST_TRIPS

    def slice_length(self) -> int:
        """How many trips to offer to `run`."""
        return max(1, min(int(SLICE_SECONDS / self.trip_seconds), self.most_in_slice))

    def rest(self) -> None:  # noqa: B027 (most have none)
        """Let go of whatever memory is kept from one slice to the next."""

    @abstractmethod
    def run(self, state: list[Node | None], rows: Sequence[Row]) -> int:
        """Run a trip for each row, up to the first whose guard fails, and give how many ran.

        `state` holds a stored node for each carried array, or None for one that has no value yet. It is
        replaced by the state after the last whole trip. Storage that only `state` holds may be reused.
        """


def guards_first(kernels: Sequence[Kernel], body: Body) -> tuple[list[Kernel], int]:
    """The kernels, with those that the guards need ahead of the rest; and how many those are."""
    wanted = set(body.checks)
    early: list[Kernel] = []
    for kernel in reversed(kernels):
        if not wanted.isdisjoint(kernel.outputs):
            early.insert(0, kernel)
            wanted |= kernel.inputs
    return [*early, *(kernel for kernel in kernels if kernel not in early)], len(early)


def may_overwrite(body: Body, kernels: Sequence[Kernel], guarded: int, at: int) -> bool:
    """Whether the kernel at some place, which works in place, need not copy its base first."""
    base = kernels[at].base
    results = [after for _, after in body.carried]
    readers = (node for node in kernels[at].body if node.kind != "reshape")
    if sum(source.root is base for node in readers for source in node.inputs) > 1:
        return False  # as in `x(order) = x`
    if base in results or any(base in later.inputs for later in kernels[at + 1 :]):
        return False
    if any(base in earlier.outputs for earlier in kernels[:at]):
        return True
    # A trip that fails a guard is run again, so it must leave its inputs as they were.
    return at >= guarded and any(
        base is before and results.count(after) == 1 for before, after in body.carried
    )


def result_node(like: Node) -> Node:
    """An empty node for what a trip left in a carried array."""
    node = Node("data", (), like.shape, like.dtype)
    node.name, node.site = like.name, like.site
    return node


def fill_table(table: Node, rows: Sequence[Row], column: int) -> Node:
    """Give a table one scalar's values, trip by trip. One more keeps it from being taken for a parameter."""
    table.host = np.array([row[column] for row in (*rows, rows[-1])], table.dtype).reshape(-1, 1)
    table.shape, table.size, table.buffer = table.host.shape, table.host.size, None
    return table


def table_node(parameter: Node) -> Node:
    node = Node("data", (), (2, 1), parameter.dtype)
    node.name = f"{parameter.name or 'scalar'}_by_trip"
    return node
