"""Replay on the CPU: the body's kernels, run trip after trip with no graph to build."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mgpu_kernel.backends.cpu import hotness, runner
from mgpu_kernel.backends.llvm import program
from mgpu_kernel.backends.llvm.kernels import kinds
from mgpu_kernel.backends.ownership import holds_alone, owns_memory
from mgpu_kernel.engine.replay.body import Body
from mgpu_kernel.engine.replay.in_kernel import InKernel, fits_one_kernel
from mgpu_kernel.engine.replay.scalars import Row
from mgpu_kernel.engine.replay.stepper import (
    AHEAD_OF_A_GUARD,
    Stepper,
    guards_first,
    may_overwrite,
    result_node,
)
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node
from mgpu_kernel.interrupts import shield

if TYPE_CHECKING:
    from mgpu_kernel.engine.core import Engine

_WHY = "The loop runs on the CPU."
_LIKELY_TRIPS = 50
_LEAST_RECYCLED = 1 << 12  # elements

Values = dict[Node, np.ndarray]


class CpuSteppers:
    """Chooses among the ways to run a body on the CPU, and compiles what the remaining trips pay for."""

    def __init__(self, engine: Engine, body: Body, kernels: Sequence[Kernel], reason: str) -> None:
        self.replay = CpuReplay(engine, body, kernels, reason)
        self.in_kernel: InKernel | None = None
        self._is_in_kernel = False
        if fits_one_kernel(body, kernels, sys.maxsize) and kinds.is_supported(kernels[0]):
            self.in_kernel = InKernel(engine, body, kernels[0], reason)
            self.in_kernel.trip_seconds = kinds.estimate(kernels[0])
            state: list[Node | None] = [result_node(after) for _, after in body.carried]
            row = tuple(node.attrs[0] for node in body.parameters)
            self._loop_gauge = hotness.Gauge(self.in_kernel.loop_kernel(state, [row]))
            self.replay.steps[0].gauge = self._loop_gauge  # its trips on NumPy count toward the whole loop

    def choose(self, trips: float) -> Stepper:
        replay = self.replay
        replay.trips_left = trips
        if replay.body.failure is not None:  # it may end at any trip: expect a few times as many again
            trips = min(trips, max(4 * replay.trips_done, _LIKELY_TRIPS))
        ahead = trips * replay.trip_seconds
        if self.in_kernel is None:
            replay.compile(ahead)
            return replay
        self._is_in_kernel = self._is_in_kernel or self._loop_gauge.native(ahead) is not None
        return self.in_kernel if self._is_in_kernel else replay


class _Step:
    """One kernel of a trip."""

    def __init__(self, kernel: Kernel, overwrites: bool, spent: Iterable[Node]) -> None:
        self.kernel, self.base, self.overwrites = kernel, kernel.base, overwrites
        self.spent = list(spent)  # the values that nothing reads after it
        uses = kernel.uses()
        self.given = {node for node in self.spent if uses[node] == 1} - {self.base}  # for NumPy to write over
        self.gauge = hotness.Gauge(kernel)
        self.call: program.Call | None = None
        # An estimate for one run: a clock would make the rounding depend on the load.
        self.each = self.gauge.seconds()
        self.seconds = 0.0  # in this slice


class _Spares:
    """Large arrays that the loop has done with. Fresh memory costs more in page faults than a stencil."""

    def __init__(self, wanted: Iterable[Node]) -> None:
        self._room = Counter((node.size, node.dtype) for node in wanted if node.size >= _LEAST_RECYCLED)
        self._arrays: dict[tuple[int, np.dtype], list[np.ndarray]] = {key: [] for key in self._room}

    def take(self, node: Node) -> np.ndarray:
        if spares := self._arrays.get((node.size, node.dtype)):
            array = spares.pop()
            return array if array.shape == node.shape else array.reshape(node.shape, order="F")
        return np.empty(node.shape, node.dtype, "F")

    def release(self, values: Values, node: Node) -> None:
        """Drop a value, and keep its memory if nothing else holds that."""
        alone = node in values and holds_alone(values, node)
        array = values.pop(node, None)
        if array is not None and (key := (array.size, array.dtype)) in self._arrays:
            alone = alone and array.flags.f_contiguous and owns_memory(array)
            if alone and len(self._arrays[key]) < self._room[key]:
                self._arrays[key].append(array)

    def clear(self) -> None:
        for spares in self._arrays.values():
            spares.clear()


class CpuReplay(Stepper):
    method = "planned once and replayed"

    def __init__(self, engine: Engine, body: Body, kernels: Sequence[Kernel], reason: str) -> None:
        kernels, self.guarded = guards_first(kernels, body)
        made = {node for kernel in kernels for node in kernel.outputs}
        befores, afters = ({pair[side] for pair in body.carried} for side in (0, 1))
        self.steps = []
        for at, kernel in enumerate(kernels):
            later = afters.union(*(each.inputs for each in kernels[at + 1 :]))
            overwrites = may_overwrite(body, kernels, self.guarded, at)
            self.steps.append(_Step(kernel, overwrites, kernel.inputs & made - later - {body.failure}))
        super().__init__(engine, body, reason, sum(step.each for step in self.steps) or 1e-6)
        self.trips_left, self.trips_done = 0.0, 0
        self._varying = made | befores
        self._spares = _Spares(())
        self._fixed: Values = {}  # the inputs of native kernels that are the same on every trip

    def compile(self, ahead: float) -> None:
        """Make native each kernel whose share of some further seconds pays for it."""
        total, before = sum(step.each for step in self.steps), [step.call is None for step in self.steps]
        for step in self.steps:
            if step.kernel.kind in kinds.NESTS and step.call is None:
                step.call = step.gauge.native(ahead * step.each / total, ahead)
        if before != [step.call is None for step in self.steps]:
            self._spares = _Spares(node for step in self.steps if step.call for node in step.kernel.outputs)
            for step in self.steps:
                step.each = step.gauge.seconds()
            self.trip_seconds = sum(step.each for step in self.steps)

    def run(self, state: list[Node | None], rows: Sequence[Row]) -> int:
        carried, residence = self.body.carried, self.engine.residence
        values = {
            before: _shaped(residence.on_host(node, _WHY), before)
            for (before, _), node in zip(carried, state, strict=True)
            if node is not None
        }
        values |= {x: runner.in_columns(values[x]) for x, after in carried if x is after and x in values}
        state[:] = [None] * len(state)
        done, goes_on = 0, False
        try:
            while done < len(rows) and self._trip(values, rows[done]):
                following = {before: _shaped(values[after], before) for before, after in carried}
                for node in list(values):
                    self._spares.release(values, node)
                values = following
                done += 1
                if shield.pending:
                    break
            goes_on = done >= self.slice_length() and done + 1 < self.trips_left
        finally:
            for at, (before, after) in enumerate(carried):
                state[at] = node = result_node(after)
                node.host = _shaped(values[before], after) if before in values else None
            if not goes_on:
                self._spares.clear()
                self._fixed.clear()
        self._account(done)
        return done

    def _account(self, trips: int) -> None:
        self.trips_done += trips
        for step in self.steps:
            op = self.engine.journal.op(
                step.kernel, "cpu", self.engine.shown_dispatches(step.kernel), self.reason, trips
            )
            op.seconds = (op.seconds or 0.0) + step.seconds
            if step.kernel.kind in kinds.NESTS and not step.call:
                step.gauge.ran_on_numpy(trips)
            step.seconds = 0.0

    def _trip(self, values: Values, row: Row) -> bool:
        for node, number in zip(self.body.parameters, row, strict=False):
            node.attrs = (number,)
        began = time.perf_counter()
        for number, step in enumerate(self.steps, 1):
            try:
                self._run_step(step, values)
            except AHEAD_OF_A_GUARD:
                if number > self.guarded:
                    raise
                return False
            for node in step.spent:
                self._spares.release(values, node)
            ended = time.perf_counter()
            step.seconds += ended - began
            began = ended
            if number == self.guarded and self.body.failure and values[self.body.failure].item():
                return False
        return True

    def _run_step(self, step: _Step, values: Values) -> None:
        def fetch(node: Node) -> np.ndarray:
            if node in step.given:
                return values.pop(node)
            return values[node] if node in values else self.engine.residence.on_host(node, _WHY)

        base, outputs = None, step.kernel.outputs
        if step.base is not None:
            alone = step.overwrites and holds_alone(values, step.base)
            base = fetch(step.base)
            if not (alone and base.flags.f_contiguous and owns_memory(base)):
                shared, base = base, self._spares.take(step.base)
                base[...] = shared
        if step.call is not None:
            results = (
                [self._spares.take(node) for node in outputs] if base is None else [_shaped(base, outputs[0])]
            )
            arrays = [
                runner.in_columns(values[node]) if node in self._varying else self._fixed_array(node)
                for node in step.call.arrays
            ]
            if step.call.run(arrays + results):
                values.update(zip(outputs, results, strict=True))
                return
        values.update(zip(outputs, runner.run_numpy(step.kernel, fetch, base), strict=True))

    def _fixed_array(self, node: Node) -> np.ndarray:
        if node not in self._fixed:
            self._fixed[node] = runner.in_columns(self.engine.residence.on_host(node, _WHY))
        return self._fixed[node]


def _shaped(array: np.ndarray, node: Node) -> np.ndarray:
    return array if array.shape == node.shape else array.reshape(node.shape, order="F")
