"""The loops of reductions. Their tasks depend on the sizes alone, so the result does not on the threads.

Each task keeps running results in a slot of scratch arrays, and a second stage combines the slots.
Sums run in doubles, and carry their rounding error along.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from mgpu_kernel.backends.emitter import Coordinate
from mgpu_kernel.backends.llvm.kernels.elementwise import (
    SHORTEST_RUN,
    Cover,
    Elementwise,
    Row,
    Stage,
    scratch_array,
)
from mgpu_kernel.backends.llvm.space import Box, Space
from mgpu_kernel.backends.llvm.writer import Writer, computed, type_name
from mgpu_kernel.graph.kernel import Kernel, geometry, is_whole_test
from mgpu_kernel.graph.nodes import BOOL, F64, STEPS, U32, Node, real_type

_BLOCK = 256  # elements that are added in vector lanes, with no compensation
_PLAIN_LENGTH = 64  # a sum this short needs none either
_FINISHED_AT_ONCE = 1 << 14  # running results that are worth a task of the second stage


def combined(node: Node, dtype: np.dtype, total: str, value: str) -> str:
    """One step of a reduction or a scan."""
    return computed(STEPS[node.attrs[0]], dtype, dtype, total, value)


def identity(name: str, dtype: np.dtype, zero: str = "0") -> str:
    """The start of a reduction or a scan. Only a sum from -0 keeps the sign of a first term of -0."""
    if dtype.kind == "c":
        return f"{type_name(dtype)}(complex({zero}, {zero}))"
    if dtype.kind == "f":
        return f"{type_name(dtype)}({ {'sum': zero, 'prod': '1'}.get(name, 'math.nan') })"
    low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return f"{type_name(dtype)}({low if name == 'max' else high})"


def can_combine(node: Node) -> bool:
    kinds = {"sum": "fc", "prod": "f"}.get(node.attrs[0], "fiub")
    return node.dtype.kind in kinds and node.inputs[0].dtype == node.dtype


def _reductions(kernel: Kernel) -> list[Node]:
    """The first gives the geometry. A test of the whole array has running results in that too."""
    return sorted((node for node in kernel.outputs if node.kind == "reduce"), key=is_whole_test)


class _Running(NamedTuple):
    """The running results of a reduction, or of one part of a complex sum."""

    node: Node
    part: str  # "", ".real" or ".imag"
    totals: Node
    errors: Node | None

    @property
    def kind(self) -> str:
        return type_name(self.totals.dtype)

    @property
    def is_real_extreme(self) -> bool:
        return self.node.attrs[0] in ("max", "min") and self.node.dtype.kind == "f"

    @property
    def identity(self) -> str:
        return identity(self.node.attrs[0], self.totals.dtype)

    def term(self, writer: Writer, place: str) -> str:
        return writer.let(f"{self.kind}({writer.element(self.node.inputs[0], place)}{self.part})")

    def absorb(self, writer: Writer, position: str, value: str, error: str = "") -> None:
        total = writer.variable("total", writer.read(self.totals, position))
        if self.errors:
            lost = f"rounding_error({total}, {value}){error and f' + {error}'}"
            writer.store(self.errors, position, f"{writer.read(self.errors, position)} + {lost}")
        writer.store(self.totals, position, combined(self.node, self.totals.dtype, total, value))

    def result(self, writer: Writer, position: str) -> str:
        total = writer.variable("total", writer.read(self.totals, position))
        if self.errors is None:
            return total
        return f"select(abs({total}) < math.inf, {total} + {writer.read(self.errors, position)}, {total})"


class Reduce(Elementwise):
    def __init__(self, kernel: Kernel, space: Space, tasks: int) -> None:
        self.reductions = _reductions(kernel)
        inner, self.length, outer = geometry(self.reductions[0])
        self.count = inner * outer
        self.along = space.between(inner, inner * self.length)
        self.kept = [axis for axis in space.axes if axis not in self.along]
        super().__init__(kernel, space, tasks)
        self.slots = {spans: slot for slot, spans in enumerate(dict.fromkeys(map(self._spans, self.boxes)))}
        self.running = [each for node in self.reductions for each in self._running(node)]
        self.scratch = [array for each in self.running for array in (each.totals, each.errors) if array]

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        return all(
            (can_combine(node) or node.dtype == U32) and geometry(node)[1] > 1 for node in _reductions(kernel)
        )

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        inner, length, outer = geometry(_reductions(kernel)[0])
        return [inner, inner * length, inner * length * outer]

    def divisible(self) -> list[tuple[int, int]]:
        kept = [(axis, 1 if axis else 2 * SHORTEST_RUN) for axis in reversed(self.kept)]
        # A slot is worth its share of the second stage only if it takes many terms.
        least = _BLOCK if self.along[0] == 0 else _PLAIN_LENGTH
        first = self.space.cuts[self.along[0]]
        return kept + [
            (axis, max(least * first // self.space.cuts[axis], 1)) for axis in reversed(self.along)
        ]

    def _spans(self, box: Box) -> Box:
        return tuple(box[axis] for axis in self.along)

    def _running(self, node: Node) -> list[_Running]:
        is_sum, size = node.attrs[0] == "sum", self.count * len(self.slots)
        compensated = is_sum and real_type(node.dtype) == F64 and self.length > _PLAIN_LENGTH
        return [
            _Running(
                node,
                part,
                scratch_array(size, F64 if is_sum else node.dtype),
                scratch_array(size, F64) if compensated else None,
            )
            for part in ((".real", ".imag") if node.dtype.kind == "c" else ("",))
        ]

    def _position(self, writer: Writer, at: dict[int, Coordinate]) -> str:
        """Of a running result."""
        count = writer.number(self.count, "count")
        return writer.let(f"{writer.offset(self.kept, at)} + {writer.slot()} * {count}", hint="place")

    def write(self, writer: Writer) -> None:
        writer.hoist_scalars()
        writer.slot()
        if self.along[0] == 0:
            self._write_in_lanes(writer)
        else:
            with writer.loops(self.space.axes) as at:
                place, position = writer.place(at), self._position(writer, at)
                self.write_element(writer, place)
                for each in self.running:
                    each.absorb(writer, position, each.term(writer, place))

    def _write_in_lanes(self, writer: Writer) -> None:
        with writer.loops(self.space.axes[1:]) as at, writer.blocks(_BLOCK) as limits:
            lanes = []
            for each in self.running:
                bound = f"{each.kind}({'-' * (each.node.attrs[0] == 'max')}math.inf)"
                start = f"np.uint8({each.identity})" if each.totals.dtype == BOOL else each.identity
                total = writer.variable("lanes", bound if each.is_real_extreme else start)
                lanes.append((each, total, each.is_real_extreme and writer.variable("seen", "np.int32(0)")))
            with writer.loop(0, limits) as at[0]:
                place = writer.place(at)
                self.write_element(writer, place)
                for each, total, seen in lanes:
                    term = each.term(writer, place)
                    writer.emit(f"{total} = lane_step({each.node.attrs[0]!r}, {total}, {term})")
                    if seen:
                        writer.emit(f"{seen} |= {term} == {term}")
            for each, total, seen in lanes:
                value = writer.let(f"select({seen} != 0, {total}, {each.identity})") if seen else total
                each.absorb(writer, self._position(writer, at), value)

    def stages(self, writer: Writer, cover: Cover) -> list[Stage]:
        clear, finish = writer.variant_count, writer.variant_count + 1
        with writer.variant(), writer.loops(self.kept) as at:
            for each in self.running:
                writer.store(each.totals, self._position(writer, at), each.identity)
                if each.errors:
                    writer.store(each.errors, self._position(writer, at), "0.0")
        with writer.variant():
            self._write_finish(writer)
        slots = [self.slots[self._spans(box)] for box in self.boxes]
        first = [
            [Row(clear, slot, box), *cover(box, slot)] for slot, box in zip(slots, self.boxes, strict=True)
        ]
        tasks = min(len(self.boxes), self.count * len(self.slots) // _FINISHED_AT_ONCE + 1)
        parts = Space([self.count]).divided(tasks, [(0, 1)])
        second = [[Row(finish, len(self.slots), part + self.space.whole[1:])] for part in parts]
        stages = [self.with_scalars(writer, first), second]
        if tests := [each for each in self.running if each.node.size < self.count]:
            stages.append([[Row(writer.variant_count, 0, ((0, self.count), *self.space.whole[1:]))]])
            with writer.variant():
                self._write_tests(writer, tests)
        return stages

    def _write_tests(self, writer: Writer, tests: list[_Running]) -> None:
        totals = [writer.variable("lanes", f"np.uint8({each.identity})") for each in tests]
        with writer.loop(0) as (position, _):
            for each, total in zip(tests, totals, strict=True):
                term = writer.let(writer.read(each.totals, position))
                writer.emit(f"{total} = lane_step({each.node.attrs[0]!r}, {total}, {term})")
        for each, total in zip(tests, totals, strict=True):
            writer.store(each.node, "0", total)

    def _write_finish(self, writer: Writer) -> None:
        """Combine every slot into the first. The row has the number of slots, and a span of the outputs."""
        slot, limits = writer.variable("slot"), writer.limits(0)
        with (
            writer.block(f"for {slot} in range(1, {writer.slot()})"),
            writer.loop(0, limits) as (position, _),
        ):
            other = writer.let(f"{position} + {slot} * {writer.number(self.count, 'count')}", hint="place")
            for each in self.running:
                value = writer.variable("part", writer.read(each.totals, other))
                each.absorb(writer, position, value, writer.read(each.errors, other) if each.errors else "")
        with writer.loop(0, limits) as (position, _):
            for node in (each for each in self.reductions if each.size == self.count):
                parts = [each.result(writer, position) for each in self.running if each.node is node]
                writer.store(node, position, functools.reduce("complex({}, {})".format, parts))
