"""Writing the Python of one native kernel, for `translate`: its arguments, its loops, and the expressions inside them.

The function is `task(address, number)`. The address is that of a frame of 64-bit words: where the table
starts, the arguments, the sizes, and the table. The table gives each task its rows, and a row is the number
of a variant of the loops, a slot, and the box to run them over.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.emitter import ORIGIN, ZERO, Coordinate, Emitter, Index
from mgpu_kernel.backends.llvm.space import Box, Space
from mgpu_kernel.backends.llvm.widening import MOST_LANES
from mgpu_kernel.graph.build import run_limits
from mgpu_kernel.graph.kernel import Kernel, is_parameter
from mgpu_kernel.graph.nodes import Node, Shape, do_nest, pad, strides

LONG_CHAINS = re.compile(r"'(exp|expm1|log\w*|a?(sin|cos|tan)[h2]?|erfc?|power|uniform|normal)'")


class Refine(Exception):
    """The loops need more axes, so that coordinates come without division."""

    def __init__(self, space: Space) -> None:
        self.space = space


class Split(Exception):
    """A branch goes one way before some coordinate of the box, and the other way from there."""

    def __init__(self, axis: int, edge: int) -> None:
        self.axis, self.edge = axis, edge


def _lanes_within(length: int) -> str:
    return str(min(1 << (length.bit_length() - 1), MOST_LANES))


def type_name(dtype: np.dtype) -> str:
    return f"np.{dtype.name}"


def computed(name: str, working: np.dtype, result: np.dtype, *operands: str) -> str:
    """The code of a row of the operation table."""
    return f"compute(CODE, {name!r}, {working.name}, {result.name}, {', '.join(operands)})"


class Writer(Emitter):
    """Its arguments are the arrays among `sources`, the outputs, scratch arrays, then the other sources."""

    def __init__(
        self, kernel: Kernel, sources: Sequence[Node], scratch: Sequence[Node], space: Space
    ) -> None:
        super().__init__(kernel.body)
        self.kernel, self.space = kernel, space
        self.sizes: dict[tuple[str, int], str] = {}
        self._serials = itertools.count()
        self._names: dict[Node, str] = {}
        self._head: list[str] = []
        self._variants: list[str] = []
        self._box: Box | None = None
        self._axes: dict[str, int] = {}  # of each loop variable
        self._places: dict[str, list[Coordinate]] = {}  # the loop coordinates of each position in the space
        self._words = 1
        self._given: Sequence[Node] = ()
        self.most_lanes = MOST_LANES
        for node in sources:
            if not is_parameter(node):
                self._bind_array(node, 0)
        for group, node in enumerate([*kernel.outputs, *scratch], 1):
            self._bind_array(node, group)
        for node in filter(is_parameter, sources):
            parts = [f"reals[{self._word()}]" for _ in range(2 if node.dtype.kind == "c" else 1)]
            number = f"complex({', '.join(parts)})" if node.dtype.kind == "c" else parts[0]
            self._names[node] = self._heading("scalar", f"{type_name(node.dtype)}({number})")

    def _word(self) -> int:
        self._words += 1
        return self._words - 1

    def _heading(self, hint: str, code: str) -> str:
        name = f"{hint}_{len(self._head)}"
        self._head.append(f"    {name} = {code}")
        return name

    def _bind_array(self, node: Node, group: int) -> None:
        code = f"data_of(frame[{self._word()}]).at({node.dtype.name}, 'array {group}')"
        self._names[node] = self._heading("array", code)

    def variable(self, hint: str, code: str = "") -> str:
        """A new name, and its first value if it has one."""
        name = f"{hint}{next(self._serials)}"
        if code:
            self.emit(f"{name} = {code}")
        return name

    # Loops

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.emit(f"{head}:")
        with self.scope():
            yield

    @contextlib.contextmanager
    def variant(self, box: Box | None = None) -> Iterator[None]:
        """One version of the loops. Given the box that its rows lie in, it settles branches ahead of them."""
        self._box = box
        with self.scope(), self.block(f"if variant == {len(self._variants)}"):
            yield
        self._variants.append(self.take_lines())

    @property
    def variant_count(self) -> int:
        return len(self._variants)

    def enter(self, repeat: Node) -> None:
        """Compute the nodes of a loop too. Its arguments stand for the node's inputs."""
        self.body, self._given = {*self.body, *repeat.attrs[0].nodes}, repeat.inputs

    def _argument(self, node: Node, at: Index) -> str:
        return self.value(self._given[node.attrs[0]], at)

    def hoist_scalars(self) -> None:
        """Work out, ahead of the loops, the scalars that whole arrays are combined with."""
        for node in self.kernel.order:
            if node.size > 1 and node.kind in ("map", "update", "concat"):
                for source in node.inputs:
                    if source.size == 1:
                        self.value(source, ORIGIN)

    def slot(self) -> str:
        return self.let("frame[row + 1]", hint="slot")

    def limits(self, axis: int) -> tuple[str, str]:
        low, high = (self.let(f"frame[row + {2 * axis + end}]", hint="limit") for end in (2, 3))
        return low, high

    @contextlib.contextmanager
    def loop(
        self,
        axis: int,
        limits: tuple[str, str] | None = None,
        *,
        is_clipped: bool = False,
        in_order: bool = False,
        options: str = "",
    ) -> Iterator[Coordinate]:
        """Over the row's box, or a stretch of it. If that `is_clipped`, the body is not valid outside it.

        Trips along the first axis run in lanes, unless they must be `in_order`. `options` are keywords for
        `widening.loop`, in which WHOLE says whether the rows' lengths are multiples of any vector's.
        """
        low, high = limits or self.limits(axis)
        name = self.variable("i")
        self._axes[name] = axis
        trips = f"range({low}, {high})"
        if axis == 0 and not in_order:
            floor, shortest = (low, "1") if is_clipped else (self.limits(0)[0], "SHORTEST")
            trips = (
                f"in_lanes({low}, {high}, {floor}, {shortest}, min(LONGEST, {self.most_lanes}), {options})"
            )
        with self.block(f"for {name} in {trips}"):
            yield Coordinate(name)

    @contextlib.contextmanager
    def loops(self, axes: Sequence[int], *, in_order: bool = False) -> Iterator[dict[int, Coordinate]]:
        """Nested loops over the row's box, with the first axis innermost."""
        limits = {axis: self.limits(axis) for axis in axes}
        with contextlib.ExitStack() as stack:
            yield {
                axis: stack.enter_context(self.loop(axis, limits[axis], in_order=in_order))
                for axis in reversed(axes)
            }

    @contextlib.contextmanager
    def blocks(self, length: int) -> Iterator[tuple[str, str]]:
        """A loop over stretches of the first axis. Gives the limits of one."""
        (low, high), start = self.limits(0), self.variable("start")
        with self.block(f"for {start} in range({low}, {high}, {length})"):
            yield start, self.variable("stop", f"min({start} + {length}, {high})")

    @contextlib.contextmanager
    def tiles(self, extent: int, most: int) -> Iterator[list[Coordinate]]:
        """A loop over a short extent, several coordinates a trip. The last trip may repeat the last one."""
        count, start = -(-extent // -(-extent // most)), self.variable("start")
        last = self.number(extent - 1, "last")
        with self.block(f"for {start} in range(0, {last} + 1, {count})"):
            yield [Coordinate(self.let(f"min({start} + {at}, {last})", hint="at")) for at in range(count)]

    def offset(self, axes: Sequence[int], coordinates: Mapping[int, Coordinate]) -> str:
        """The position in an array that has only some of the axes."""
        shape = tuple(self.space.extents[axis] for axis in axes)
        return self.let(self.position(Index(shape, None, [coordinates[axis] for axis in axes])), hint="place")

    def place(self, coordinates: Mapping[int, Coordinate]) -> str:
        """The position in the whole space, from which any shape of its size can have coordinates."""
        position = self.offset(self.space.axes, coordinates)
        self._places[position] = [coordinates[axis] for axis in self.space.axes]
        return position

    def element(self, node: Node, place: str) -> str:
        return self.value(node, Index(node.shape, place))

    def address(self, node: Node) -> str:
        return self._names[node]

    def read(self, node: Node, position: str) -> str:
        return f"{self._names[node]}[{position}]"

    def store(self, node: Node, position: str, code: str) -> None:
        self.emit(f"{self._names[node]}[{position}] = {code}")

    def source(self, lengths: Mapping[int, Collection[int]]) -> str:
        """`lengths` gives, for each variant, those of its rows along the first axis."""
        variants = [
            text.replace("SHORTEST", _lanes_within(min(own)))
            .replace("LONGEST", _lanes_within(max(own)))
            .replace("WHOLE", str(all(each % MOST_LANES == 0 for each in own)))
            for number, text in enumerate(self._variants)
            if (own := lengths.get(number))
        ]
        return "\n".join(
            [
                "def task(address, number):",
                "    frame, reals = address.at(int64, 'frame'), address.at(float64, 'frame')",
                *self._head,
                "    table = frame[0] + number",
                f"    for row in range(frame[table], frame[table + 1], {2 + 2 * len(self.space.axes)}):",
                "        variant = frame[row]",
                *variants,
            ]
        )

    # Coordinates without division, and branches that the box settles

    def coordinates(self, at: Index, rank: int = 0) -> tuple[Coordinate, ...]:
        if at.coordinates is None and at.position in self._places:
            cuts = strides(at.shape)
            finer = Space([*self.space.cuts, *cuts])
            if cuts[-1] == self.space.size and do_nest(finer.cuts):
                if finer.cuts != self.space.cuts:
                    raise Refine(finer)
                mine = dict(enumerate(self._places[at.position]))
                groups = [self.space.between(*pair) for pair in itertools.pairwise(cuts)]
                at = Index(at.shape, at.position, [self._merged(axes, mine) for axes in groups])
        return super().coordinates(at, rank)

    def _merged(self, axes: list[int], mine: Mapping[int, Coordinate]) -> Coordinate:
        if len(axes) > 1:
            return Coordinate(self.offset(axes, mine))
        return mine[axes[0]] if axes else ZERO

    def _is_below(self, coordinate: Coordinate, edge: int) -> bool | None:
        """Whether a coordinate is below an edge all over the box; or None, where that cannot be arranged."""
        term, offset = coordinate
        if not term:
            return offset < edge
        if self._box is None or term not in self._axes:
            return None
        low, high = self._box[self._axes[term]]
        if low + offset < edge < high + offset:
            raise Split(self._axes[term], edge - offset)
        return low + offset < edge

    def wrapped(self, coordinate: Coordinate, extent: int, *, once: bool) -> Coordinate:
        if not coordinate.term:
            return Coordinate("", coordinate.offset % extent)
        below = self._is_below(coordinate, extent) if once else None
        if below is None:
            return super().wrapped(coordinate, extent, once=once)
        return coordinate if below else Coordinate(coordinate.term, coordinate.offset - extent)

    def _concat(self, node: Node, at: Index) -> str:
        (axis,) = node.attrs
        mine, start = list(self.coordinates(at, axis + 1)), 0
        for part in node.inputs:
            stop = start + pad(part.shape, axis + 1)[axis]
            if self._is_below(mine[axis], stop):
                mine[axis] = Coordinate(mine[axis].term, mine[axis].offset - start)
                return self.value(part, Index(part.shape, None, mine))
            start = stop
        return super()._concat(node, at)

    def _update(self, node: Node, at: Index) -> str:
        base, new = node.inputs
        axes = list(zip(self.coordinates(at, len(node.attrs)), node.attrs, strict=True))
        extents: Shape = pad(node.shape, len(axes))
        settled = True
        for (mine, run), extent in reversed(list(zip(axes, extents, strict=True))):
            low, high = run_limits(run)
            before = low > 0 and self._is_below(mine, low)
            if before or (within := high == extent - 1 or self._is_below(mine, high + 1)) is False:
                return self.value(base, at)
            settled &= before is not None and within is not None and high - low < run[2]
        if not settled:
            return super()._update(node, at)
        return self.value(new, Index(new.shape, None, [self._within(mine, *run[:2]) for mine, run in axes]))

    # Spelling

    def size_parameter(self, value: int, hint: str) -> str:
        if (hint, value) not in self.sizes:
            self.sizes[hint, value] = self._heading(hint, f"frame[{self._word()}]")
        return self.sizes[hint, value]

    def parameter(self, node: Node) -> str:
        return self._names[node]

    def load(self, node: Node, at: Index) -> str:
        return self.let(self.read(node, self.position(at)), node)

    def declare(self, code: str, node: Node | None = None, hint: str = "") -> str:
        return self.variable(hint or "value", code)

    def choose(self, node: Node, branches: Sequence[tuple[str | None, Node, Any]]) -> str:
        name = self.variable("chosen")
        for number, (test, source, place) in enumerate(branches):
            with self.block(
                "else" if number == len(branches) - 1 else f"{'elif' if number else 'if'} {test}"
            ):
                self.emit(f"{name} = {self.value(source, place())}")
        return name

    def operation(self, node: Node, operands: list[str]) -> str:
        if node.kind == "iota":
            return f"{type_name(node.dtype)}({operands[0]} + 1)"
        if node.kind == "random":
            return f"draw({node.attrs[0]!r}, {node.dtype.name}, np.int64({operands[0]}), {', '.join(operands[1:])})"
        if node.kind == "cast":
            return f"convert(CODE, {operands[0]}, {node.dtype.name})"
        return computed(node.attrs[0], node.inputs[-1].dtype, node.dtype, *operands)

    def divide(self, dividend: str, divisor: str, *, remainder: bool = False) -> str:
        return f"(({dividend}) {'%' if remainder else '//'} {divisor})"

    def to_index(self, code: str) -> str:
        return f"np.int64({code})"

    def both(self, conditions: Sequence[str]) -> str:
        return " & ".join(f"({condition})" for condition in conditions)

    def wrap_once(self, term: str, extent: str) -> str:
        return f"({term} if {term} < {extent} else {term} - {extent})"
