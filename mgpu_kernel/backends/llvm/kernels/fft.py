"""Fourier transforms of many lines: one at a time if it lies in one piece, or else a few, with a line in each lane.

SciPy's vectors are short, and across the columns of a matrix whose size is a power of two it misses the cache.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator

from mgpu_kernel.backends.emitter import ZERO, Coordinate, Index
from mgpu_kernel.backends.llvm import fourier
from mgpu_kernel.backends.llvm.cores import CORES
from mgpu_kernel.backends.llvm.kernels.elementwise import Cover, Elementwise, Stage, scratch_array
from mgpu_kernel.backends.llvm.space import Space
from mgpu_kernel.backends.llvm.writer import Writer
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node, real_type

_SHORTEST = 8
_MOST_POINTS = 1 << 20  # that are transformed together
_BATCH_BYTES = 128  # of the elements that lie side by side, one from each line


def _geometry(node: Node) -> tuple[int, int, int, int]:
    """How far apart a line's elements are, its length, how many lines go together, and from how many in a row."""
    axis = node.attrs[0]
    step, length = math.prod(node.shape[:axis]), node.shape[axis]
    lines = 1 if step == 1 and fourier.fills_lanes(length) else _BATCH_BYTES // node.dtype.itemsize
    return step, length, lines, node.size // length if step == 1 else step


def suits(node: Node) -> bool:
    """Whether a transform has native code."""
    _, length, lines, row = _geometry(node)
    return (
        length >= _SHORTEST
        and length * lines <= _MOST_POINTS
        and row >= lines
        and fourier.has_small_factors(length)
    )


def takes_formula(node: Node) -> bool:
    """Whether a native transform works out its operand in lanes as it reads it."""
    step, _, lines, _ = _geometry(node)
    return suits(node) and (lines == 1 or 1 < step == node.shape[0])


def _is_aligned(step: Node, node: Node) -> bool:
    """Whether a step on the way to a transform needs no coordinates."""
    return step.kind in ("map", "cast", "reshape") and all(x.size in (1, node.size) for x in step.inputs)


class Transform(Elementwise):
    """Its space is that of the batches of lines, of which the last in a row may overlap the one before.

    Each task works in a slot of a scratch array.
    """

    has_regions = False

    def __init__(self, kernel: Kernel, space: Space, tasks: int) -> None:
        super().__init__(kernel, space, min(tasks, 2 * CORES))
        (self.node,) = kernel.outputs
        self.step, self.length, self.lines, self.row = _geometry(self.node)
        size, self.gap = fourier.room_for(self.length * self.lines)
        self.room = size + 16  # to be aligned in
        self.scratch = [scratch_array(self.room * len(self.boxes), real_type(self.node.dtype))]

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        (node,) = kernel.outputs
        is_plain = all(each is node or _is_aligned(each, node) for each in kernel.body)
        return suits(node) and (is_plain or takes_formula(node) or _geometry(node)[0] == 1)

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        _, length, lines, row = _geometry(kernel.outputs[0])
        return [kernel.extent // length // row * -(-row // lines)]

    def divisible(self) -> list[tuple[int, int]]:
        return [(0, 1)]

    def write(self, writer: Writer) -> None:
        node, is_inverse = self.node, self.node.attrs[1]
        writer.hoist_scalars()
        start = f"{writer.address(self.scratch[0])} + {writer.slot()} * {self.room}"
        room = writer.variable("room", f"fourier.aligned({start})")
        real, imaginary = (self.gap, 0) if is_inverse else (0, self.gap)  # exchanging the parts inverts it
        sizes = f"{self.length}, {self.lines}"
        with writer.loop(0, in_order=True) as (batch, _):
            with self._elements(writer, batch) as (at, own):
                z = writer.value(node.inputs[0], at)
                writer.emit(f"{room}[{own} + {real}], {room}[{own} + {imaginary}] = {z}.real, {z}.imag")
            result = writer.variable("result", f"fourier.transform(CODE, {room}, {sizes})")
            if node.inputs[0].dtype.kind != "c":
                writer.emit(f"fourier.mirror(CODE, {result} + {real}, {result} + {imaginary}, {sizes})")
            with self._elements(writer, batch) as (at, own):
                scale = f" * {1 / self.length}" * is_inverse
                parts = (f"{result}[{own} + {part}]{scale}" for part in (real, imaginary))
                writer.store(node, writer.position(at), f"complex({', '.join(parts)})")

    @contextlib.contextmanager
    def _elements(self, writer: Writer, batch: str) -> Iterator[tuple[Index, str]]:
        """Loops over a batch. Gives each element's place in the array, and in the room."""
        shape, axis, length, lines = self.node.shape, self.node.attrs[0], self.length, self.lines
        k, lane, batches = writer.variable("k"), writer.variable("lane"), writer.number(-(-self.row // lines))
        first = writer.let(
            f"min({batch} % {batches} * {lines}, {writer.number(self.row - lines)})", hint="place"
        )
        line = f"({first} + {lane})" if lines > 1 else first
        outer = line if self.step == 1 else writer.let(f"{batch} // {batches}", hint="place")
        with contextlib.ExitStack() as loops:
            if self.step == 1 and lines > 1:
                loops.enter_context(writer.block(f"for {lane} in range({lines})"))
            later = writer.coordinates(Index((*shape[axis + 1 :], 1), outer))[:-1]
            points = f"in_lanes(0, {length}, 0, 16, 16)" if lines == 1 else f"range({length})"
            loops.enter_context(writer.block(f"for {k} in {points}"))
            earlier, place = [ZERO] * axis, f"{outer} * {length} + {k}"
            if self.step > 1:
                loops.enter_context(writer.block(f"for {lane} in in_lanes(0, {lines}, 0, {lines}, {lines})"))
                earlier[0], place = (
                    Coordinate(line),
                    f"({place}) * {writer.number(self.step, 'stride')} + {line}",
                )
            coordinates = [*earlier, Coordinate(k), *later] if self.step in (1, shape[0]) else None
            own = writer.let(f"{k} * {lines} + {lane}", hint="place") if lines > 1 else k
            yield Index(shape, writer.let(place, hint="place"), coordinates), own

    def stages(self, writer: Writer, cover: Cover) -> list[Stage]:
        return [[cover(box, slot) for slot, box in enumerate(self.boxes)]]
