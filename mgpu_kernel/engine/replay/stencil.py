"""A stencil loop on the GPU, several trips to a dispatch."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.engine.placement import compute_seconds, gpu_seconds
from mgpu_kernel.engine.replay.body import Body
from mgpu_kernel.engine.replay.on_gpu import GpuReplay
from mgpu_kernel.engine.replay.scalars import Row
from mgpu_kernel.engine.replay.stepper import fill_table, result_node, table_node
from mgpu_kernel.engine.schedule import schedule
from mgpu_kernel.graph.kernel import Sample, StencilKernel, Tally
from mgpu_kernel.graph.nodes import I32, Node, scalar

if TYPE_CHECKING:
    from mgpu_kernel.engine.core import Engine

_RIM_WORK = 2  # how many times over the arithmetic is done, since tiles overlap


class Stencil(GpuReplay):
    """It replays a body of its own, whose one kernel does several trips of the loop's."""

    def __init__(
        self, engine: Engine, body: Body, tallies: Sequence[Tally] = (), samples: Sequence[Sample] = ()
    ) -> None:
        if body.failure or any(len(old.shape) > 3 or new.shape != old.shape for old, new in body.carried):
            raise Unfit("It is no stencil.")
        watched = [*(each.reduction.inputs[0] for each in tallies), *(each.source for each in samples)]
        targets = dict.fromkeys([*body.targets, *(node for node in watched if node.inputs)])
        stages = schedule(targets, engine.target(gpu=True)._replace(in_registers=True))
        if any(stage.kind != "elementwise" or stage.refusal for stage in stages):
            raise Unfit("It is no stencil.")
        kept = {before for before, after in body.carried if after is before}
        if not kept.isdisjoint([*watched, *(after for before, after in body.carried if before not in kept)]):
            raise Unfit("It passes on an array that it does not change.")
        gpu = engine.placement.require()
        repeated = _RIM_WORK * sum(compute_seconds(gpu, stage) for stage in stages)
        if engine.settings.loops != "always" and repeated > sum(gpu_seconds(gpu, stage) for stage in stages):
            raise Unfit("Its arithmetic outweighs its memory traffic.")
        first, trips, last = counts = [scalar(1, I32) for _ in range(3)]
        first.name, trips.name, last.name = "first_trip", "trips", "last_trip"
        read = {node for stage in stages for node in stage.inputs}
        self._columns = {node: at for at, node in enumerate(body.parameters) if node in read}
        tables = {node: table_node(node) for node in self._columns}
        read -= {*tables, *(node for stage in stages for node in stage.outputs)}
        changed = [(before, after) for before, after in body.carried if before not in kept]
        if not changed:
            raise Unfit("It is no stencil.")
        results = {before: result_node(after) for before, after in changed}
        self.kernel = StencilKernel(
            "stencil",
            list(results.values()),
            {each.reduction for each in tallies}.union(*(stage.body for stage in stages)),
            read | {before for before, _ in body.carried} | {*tables.values(), *counts},
            "The loop's variables are stored when these trips end.",
            carried=changed,
            tables=tables,
            trips=trips,
            stages=stages,
            first=first,
            last=last,
            tallies=list(tallies),
            samples=list(samples),
        )
        grouped = copy.copy(body)
        grouped.carried = [(before, results.get(before, before)) for before, _ in body.carried]
        grouped.parameters = counts
        super().__init__(engine, grouped, [self.kernel])
        self.most_trips = self.dispatches[0].trips
        trips.attrs = (self.most_trips,)
        self.method = f"{self.most_trips} trips to a dispatch, in workgroup memory"
        self.trip_seconds /= 2

    def run(self, state: list[Node | None], rows: Sequence[Row]) -> int:
        kernel, most, count = self.kernel, self.most_trips, len(rows)
        for node, column in self._columns.items():
            fill_table(kernel.tables[node], rows, column)
        starts = range(0, count, most)
        if kernel.tables or kernel.watched:
            groups = [(first, most, -1) for first in starts[:-1]]
        else:  # trips that need not know their number share their parameters
            groups = [(0, most, -1)] * (len(starts) - 1)
        self.replay(state, [*groups, (starts[-1], count - starts[-1], count - 1)], count)
        return count
