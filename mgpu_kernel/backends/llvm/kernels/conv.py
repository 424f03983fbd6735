"""The loops of a convolution: all the weights are applied to a stretch of the result that stays in registers."""

from __future__ import annotations

import contextlib

import numpy as np

from mgpu_kernel.backends.emitter import ZERO, Coordinate, Index
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.cores import VECTOR_BYTES
from mgpu_kernel.backends.llvm.kernels.elementwise import Elementwise
from mgpu_kernel.backends.llvm.values import Pointer, Value, Whole
from mgpu_kernel.backends.llvm.vectors import Vector
from mgpu_kernel.backends.llvm.writer import Writer
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import pad, strides

_SHORTEST = 16  # along the first axis


def _lanes(dtype: np.dtype) -> int:
    """Enough sums that none waits for its last step."""
    return min(4 * VECTOR_BYTES // dtype.itemsize, 32)


class Sums:
    """The running sums of a stretch."""

    def __init__(self, code: Builder, dtype: np.dtype) -> None:
        self._vector, self._place = Vector(code, dtype, _lanes(dtype)), code.scratch(dtype, _lanes(dtype))
        self._vector.constant(0.0).store(self._place)

    def add(self, weight: Value, terms: Pointer) -> None:
        vector = self._vector
        vector.loaded(terms).fma(vector.spread(weight), vector.loaded(self._place)).store(self._place)

    def add_some(self, weight: Value, terms: Pointer, low: Whole, high: Whole) -> None:
        vector, mask, old = self._vector, self._vector.between(low, high), self._vector.loaded(self._place)
        old.unless(mask, vector.loaded_under(mask, terms).fma(vector.spread(weight), old)).store(self._place)

    def put(self, results: Pointer, count: Whole) -> None:
        self._vector.loaded(self._place).store_under(self._vector.between(0, count), results)


class Convolution(Elementwise):
    """Terms that lie outside the array are left out, so an Inf among the weights meets no padding."""

    has_regions = False

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        (node,) = kernel.outputs
        x, weights = node.inputs
        axis = next((axis for axis, extent in enumerate(node.shape) if extent > 1), 0)
        is_in_one_piece = x.root not in kernel.body and all(extent == 1 for extent in x.shape[:axis])
        is_long = weights.size <= x.size and x.size > 1 and node.shape[axis] >= _SHORTEST
        return node.dtype.kind == "f" and is_in_one_piece and is_long

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        return strides(kernel.outputs[0].shape)

    def write(self, writer: Writer) -> None:
        (node,) = self.kernel.outputs
        first, *others = (axis for axis, extent in enumerate(node.shape) if extent > 1)
        x, weights = node.inputs
        extent, count = (writer.number(pad(each.shape, first + 1)[first]) for each in (x, weights))
        lanes = _lanes(node.dtype)
        writer.hoist_scalars()
        with writer.loops(self.space.axes[1:]) as at, writer.blocks(lanes) as (start, stop):
            at[0] = Coordinate(start)
            mine = {axis: at[number] for number, axis in enumerate([first, *others])}
            ends = [
                writer.let(writer.text(Coordinate(mine.get(axis, ZERO).term, shift)), hint="end")
                for axis, shift in enumerate(node.attrs)
            ]
            sums = writer.variable("sums", f"Sums(CODE, {node.dtype.name})")
            with writer.block(f"if ({ends[first]} + 1 >= {count}) & ({ends[first]} + {lanes} <= {extent})"):
                self._write_taps(writer, first, ends, f"{sums}.add({{0}}, {{1}})")
            with writer.block("else"):
                self._write_taps(
                    writer, first, ends, f"{sums}.add_some({{0}}, {{1}}, -{{2}}, {extent} - {{2}})"
                )
            writer.emit(f"{sums}.put({writer.address(node)} + {writer.place(at)}, {stop} - {start})")

    def _write_taps(self, writer: Writer, first: int, ends: list[str], step: str) -> None:
        """`step` takes a weight, the address of its terms, and where those begin along the first axis."""
        x, weights = self.kernel.outputs[0].inputs
        rank = len(ends)
        extents, counts, taps = pad(x.shape, rank), pad(weights.shape, rank), [ZERO] * rank
        with contextlib.ExitStack() as loops:
            for axis in reversed(range(rank)):
                reach = _lanes(x.dtype) if axis == first else 1
                low = f"max({ends[axis]} - {writer.number(extents[axis])} + 1, 0)"
                high = f"min({ends[axis]} + {reach}, {writer.number(counts[axis], 'taps')})"
                taps[axis] = Coordinate(writer.variable("tap"))
                loops.enter_context(writer.block(f"for {taps[axis].term} in range({low}, {high})"))
            theirs = [Coordinate(f"({end} - {tap.term})") for end, tap in zip(ends, taps, strict=True)]
            place = " + ".join(
                f"{writer.number(n, 'stride')} * {at.term}"
                for n, at in zip(strides(extents), theirs, strict=False)
            )
            weight = writer.value(weights, Index(weights.shape, None, taps))
            writer.emit(step.format(weight, f"{writer.address(x.root)} + ({place})", theirs[first].term))
