"""Several trips of a stencil loop in one dispatch, in registers and workgroup memory."""

from __future__ import annotations

import bisect
import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.emitter import Coordinate, Index
from mgpu_kernel.backends.gpu import stencil_tiles
from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.backends.gpu.kernels.reduce import combination, identity
from mgpu_kernel.backends.gpu.rims import Read, Side
from mgpu_kernel.backends.gpu.shader import Build, Dispatch, Shader
from mgpu_kernel.backends.gpu.stencil_tiles import Cell, Pair, Tile, pages
from mgpu_kernel.backends.gpu.tiles import item_bytes
from mgpu_kernel.graph.kernel import Kernel, Sample, StencilKernel, own_cost
from mgpu_kernel.graph.nodes import BOOL, VIEWS, Node, ancestry

_FARTHEST = 3  # that a neighbour may be
_STATE_BYTES = 96  # of one cell
_MOST_PAGES = 16
_MOST_NODES = 400  # in the unrolled block
_MOST_TRIPS = 64
_FEW_LINES = 2  # of code, which cost less than a branch
_MOST_AHEAD = 256  # bytes of an invocation's registers, for values that no trip changes
_LANES = 16  # invocations that add up a tile's tallies of one trip
_NOT_LOCAL = "It reads more than near neighbours."


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    assert isinstance(kernel, StencilKernel)
    arrays = [
        *(before for before, _ in kernel.carried),
        *(x for stage in kernel.stages for x in stage.outputs),
    ]
    if any(len(node.shape) > 3 or pages(node) > _MOST_PAGES for node in arrays):
        raise Unfit(_NOT_LOCAL)
    grid = (max(node.shape[0] for node in arrays), max(node.shape[1] for node in arrays))
    if any(
        extent - own > _FARTHEST for node in arrays for extent, own in zip(grid, node.shape, strict=False)
    ):
        raise Unfit(_NOT_LOCAL)
    state = sum(pages(before) * item_bytes(build, before.dtype) for before, _ in kernel.state)
    steps = sum(pages(node) if node.kind == "map" else node.kind not in VIEWS for node in kernel.body)
    cost = sum(own_cost(node) for node in kernel.body if node.size > 1)
    for tile in stencil_tiles.tiles(grid if grid[1] > 1 else grid[::-1], state, cost):
        cells = math.prod(tile.block)
        if state <= _STATE_BYTES and cells * steps <= _MOST_NODES * (1 if cells > 4 else 3):
            writer = _Writer(build, kernel, grid, tile)
            trip = writer.trip()
            trips, rims = writer.reach()
            if writer.workgroup_bytes(trips) <= build.capabilities.workgroup_bytes:
                return [writer.whole(trip, trips, rims)]
    raise Unfit("Its state is too large for a tile.")


def _is_on_a_line(scope: dict[Any, str]) -> bool:
    return any(type(key) is tuple and key[0] == "fixed" for key in scope)


class _Writer(Shader):
    """Cells past the grid's edge wrap around, so each is a real one."""

    def __init__(self, build: Build, kernel: StencilKernel, grid: Pair, tile: Tile) -> None:
        super().__init__(build, "stencil", kernel.body)
        self.kernel, self.tile = kernel, tile
        self.axes = (1, 0) if grid[1] == 1 else (0, 1)
        self.grid = self.pair(grid)
        self.margin = _FARTHEST * (tile.blocks[0] + 1)
        self.rows = [self.unique(f"row{k}") for k in range(tile.block[0])]
        self.columns = [self.unique(f"column{k}") for k in range(tile.block[1])]
        self.in_core = [[self.unique(f"core_{name}") for name in each] for each in (self.rows, self.columns)]
        self.registers = {before: self._names(before, "at") for before, _ in kernel.state}
        self.edges: dict[np.dtype, tuple[str, int]] = {}  # each array's name, and its cells for a block
        self._unwrapped: dict[str, Coordinate] = {}
        self._shared: dict[tuple[Node, Cell], int] = {}  # what this stage reads from other blocks, and where
        self._reads: list[tuple[set[Read], set[Read]]] = []  # of each stage: across, and along
        self._cell = (0, 0, 0)
        # The code before the trips; its scope.
        self._ahead: tuple[list[str], list[dict[Any, str]]] = ([], [{}])
        self._held: dict[str, int] = {}  # what it names for them, and the bytes of each
        self.counter = self.unique("trip")
        self._totals = {x.reduction: self.unique(f"{x.reduction.attrs[0]}_of_block") for x in kernel.tallies}
        self._subtotals = {x.reduction: self.unique("subtotals") for x in kernel.tallies}
        self._has_sample = {sample: self.unique("has_sample") for sample in kernel.samples}

    def pair(self, shape: tuple[int, ...]) -> tuple[int, int]:
        return shape[self.axes[0]], shape[self.axes[1]]

    def workgroup_bytes(self, trips: int) -> int:
        edges = sum(dtype.itemsize * self._length(count) for dtype, (_, count) in self.edges.items())
        return edges + sum(item_bytes(self.build, node.dtype) * trips * _LANES for node in self._subtotals)

    def _length(self, count: int) -> int:
        return count * self.tile.threads + 2 * self.margin

    def _names(self, node: Node, word: str) -> dict[Cell, str]:
        stem, axes = f"{node.name or 'stage'}_{word}", len(node.shape)
        return {cell: self.unique(stem + "_".join(map(str, cell[:axes]))) for cell in self.tile.cells(node)}

    def _own(self, cell: Cell) -> tuple[str, str]:
        return self.rows[cell[0]], self.columns[cell[1]]

    def _core(self, cell: Cell) -> tuple[str, str]:
        return self.in_core[0][cell[0]], self.in_core[1][cell[1]]

    def _place(self, node: Node, cell: Cell) -> Index:
        terms, names = self.pair((0, 1)), self._own(cell)
        within = [Coordinate(names[terms[axis]] if node.shape[axis] > 1 else "") for axis in (0, 1)]
        return Index(node.shape, None, [*within, Coordinate("", cell[2])])

    @contextlib.contextmanager
    def _where_it_exists(self, node: Node, cell: Cell, *tests: str) -> Iterator[None]:
        """On a staggered grid some arrays are a little smaller than others. Their other cells hold anything."""
        sides = zip(self._own(cell), self.pair(node.shape), self.grid, strict=True)
        conditions = [*tests, *(f"{name} < {own}" for name, own, extent in sides if own < extent)]
        if not conditions:
            yield
            return
        self.emit(f"if {self.both(conditions)} {{")
        with self.scope():
            yield
        self.emit("}")

    def choose(self, node: Node, branches: Sequence[tuple[str | None, Node, Any]]) -> str:
        """Without branches, so that a block's cells overlap. A read that is not chosen may stray harmlessly.

        Only work for a single row or column is branched around.
        """
        values, passed = [], list[str]()
        for test, source, place in branches:
            start = len(self.lines)
            with self.scope(indent=0):  # what a branch assumes ends with it
                at = place()
                is_rare = _is_on_a_line(self._scopes[-1])
                value = self.value(source, at)
            if is_rare and len(self.lines) > start + _FEW_LINES:
                work, name = self.lines[start:], self.unique("on_line")
                del self.lines[start:]
                self.emit(f"var {name}: {self.type(node.dtype)};")
                self.emit(f"if {self.both([*passed, test or 'true'])} {{")
                self.lines += [f"    {line}" for line in work]
                self.emit(f"    {name} = {value};")
                self.emit("}")
                value = name
            values.append(value)
            passed.append(f"!({test})")
        result = values[-1]
        for (test, _, _), value in zip(branches[-2::-1], values[-2::-1], strict=True):
            result = self.declare(f"select({result}, {value}, ({test}))", node)
        return result

    def value(self, node: Node, at: Index) -> str:
        if not self._can_be_ahead(node, at):
            return super().value(node, at)
        within = self.lines, self._scopes, self._indent
        (self.lines, self._scopes), self._indent = self._ahead, 1
        name = self.let(
            super().value(node, Index(at.shape, None, at.coordinates)), hint=f"{node.name or 'input'}_here"
        )
        self.lines, self._scopes, self._indent = within
        self._held[name] = item_bytes(self.build, node.dtype)
        return name

    def _can_be_ahead(self, node: Node, at: Index) -> bool:
        """Whether an element is the same on every trip, and worth a register."""
        if node.varies or node.size == 1 or at.coordinates is None or self.lines is self._ahead[0]:
            return False
        return (
            {each.term for each in at.coordinates} <= {"", *self.rows, *self.columns}
            and sum(self._held.values()) < _MOST_AHEAD
            and not any(map(_is_on_a_line, self._scopes))
            and self.registers.keys().isdisjoint(
                ancestry([node], lambda x: x.inputs if x in self.body else ())
            )
        )

    def wrapped(self, coordinate: Coordinate, extent: int, *, once: bool) -> Coordinate:
        result = super().wrapped(coordinate, extent, once=once)
        origin = self._unwrapped.get(coordinate.term, Coordinate(coordinate.term))
        if extent == self.grid[origin.term not in self.rows]:
            self._unwrapped[result.term] = Coordinate(origin.term, origin.offset + coordinate.offset)
        return result

    def _line(self, own: str, extent: int) -> int | None:
        """The one row or column of the grid on which the code being written counts, if there is only one."""
        shifts = {own: 0} | {term: x.offset for term, x in self._unwrapped.items() if x.term == own}
        lines = ((self.known(("fixed", term)), shift) for term, shift in shifts.items())
        return next(
            ((int(x) - shift) % extent for x, shift in lines if x is not None), None if extent > 1 else 0
        )

    def _offset(self, coordinate: Coordinate, own: str, extent: int, line: int | None) -> int:
        """How far a coordinate is from the cell's own."""
        term, offset = coordinate
        if term in self._unwrapped:
            term, offset = self._unwrapped[term].term, offset + self._unwrapped[term].offset
        if not term and line is not None:
            term, offset = own, offset - line
        offset = (offset + extent // 2) % extent - extent // 2
        if term != own or abs(offset) > _FARTHEST:
            raise Unfit(_NOT_LOCAL)
        return offset

    def load(self, node: Node, at: Index) -> str:
        if node not in self.registers:
            return super().load(node, at)
        if at.coordinates is None or (page := self.coordinates(at, 3)[2]).term:
            raise Unfit(_NOT_LOCAL)
        offsets = []
        for axis, own, extent, reads in zip(
            self.axes, self._own(self._cell), self.grid, self._reads[-1], strict=True
        ):
            line = self._line(own, extent)
            offsets.append(self._offset(self.coordinates(at)[axis], own, extent, line))
            reads.add(Read(node, offsets[-1], line))
        right, i = divmod(self._cell[0] + offsets[0], self.tile.block[0])
        ahead, j = divmod(self._cell[1] + offsets[1], self.tile.block[1])
        if right == ahead == 0:
            return self.registers[node][i, j, page.offset]
        code = self._edge(node, (i, j, page.offset), right + ahead * self.tile.blocks[0])
        return f"({code} != 0u)" if node.dtype == BOOL else code

    def _edge(self, node: Node, cell: Cell, blocks_on: int = 0) -> str:
        """Where a cell of a nearby block lies in workgroup memory."""
        stored = self.build.capabilities.storage_type
        dtype = stored(node.dtype)
        alike = sum(stored(other.dtype) == dtype for other, _ in self._shared)
        number = self._shared.setdefault((node, cell), alike)
        name, count = self.edges.get(dtype) or (self.unique("edges"), 0)
        self.edges[dtype] = (name, max(count, number + 1))
        shift = number * self.tile.threads + blocks_on
        return f"{name}[mine {'-' if shift < 0 else '+'} {abs(shift)}]"

    @contextlib.contextmanager
    def _sharing(self) -> Iterator[None]:
        """Code ahead of which the cells that it reads from other blocks are put in workgroup memory."""
        start, self._shared = len(self.lines), {}
        with self.scope(indent=0):  # a place in workgroup memory holds another cell in the next
            yield
        computing, self.lines = self.lines[start:], self.lines[:start]
        if self._shared:
            self.emit("workgroupBarrier();")
            for node, cell in list(self._shared):
                value = self.registers[node][cell]
                self.emit(f"{self._edge(node, cell)} = {f'u32({value})' if node.dtype == BOOL else value};")
            self.emit("workgroupBarrier();")
        self.lines += computing

    def _stage(self, stage: Kernel) -> None:
        self.body = stage.body
        self._reads.append((set(), set()))
        names = {node: self._names(node, "next") for node in stage.outputs}
        work = [(cell, node) for node in stage.outputs for cell in names[node]]
        with self._sharing():
            for cell, node in sorted(
                work, key=lambda each: each[0][1::-1]
            ):  # one cell's outputs share operands
                self._cell, name = cell, names[node][cell]
                self.emit(f"let {name} = {self.value(node, self._place(node, cell))};")
                self._tally(node, cell, name)
        self.registers |= names
        for node in names:
            self._hand_out(node)

    # What leaves the tile

    def _tally(self, node: Node, cell: Cell, value: str) -> None:
        for reduction, total in self._totals.items():
            if reduction.inputs[0] is node:
                with self._where_it_exists(node, cell, *self._core(cell)):
                    self.emit(f"{total} = {self._combined(reduction, total, value)};")

    def _combined(self, reduction: Node, a: str, b: str) -> str:
        return combination(self, reduction.attrs[0], reduction.dtype, a, b)

    def _add_up_blocks(self) -> None:
        """A few invocations combine the blocks' tallies of this trip."""
        with self._sharing():
            for reduction, total in self._totals.items():
                self.registers[reduction] = {(0, 0, 0): total}
                self.emit(f"if thread < {_LANES} {{")
                with self.scope():
                    for other in range(_LANES, self.tile.threads, _LANES):
                        self.emit(
                            f"{total} = {self._combined(reduction, total, self._edge(reduction, (0, 0, 0), other))};"
                        )
                    nth = f"({self.counter} - {self.parameter(self.kernel.first)})"
                    self.emit(f"{self._subtotals[reduction]}[{nth} * {_LANES} + thread] = {total};")
                self.emit("}")

    def _add_up_trips(self, groups: int) -> None:
        """An invocation for each trip finishes its tallies."""
        self.emit("workgroupBarrier();")
        self.emit(f"if thread < {self.parameter(self.kernel.trips)} {{")
        with self.scope():
            for reduction, table in self.kernel.tallies:
                total, parts = self.unique("of_tile"), self._subtotals[reduction]
                self.emit(f"var {total} = {parts}[thread * {_LANES}];")
                more = self._combined(reduction, total, f"{parts}[thread * {_LANES} + lane]")
                self.emit(f"for (var lane = 1; lane < {_LANES}; lane++) {{ {total} = {more}; }}")
                self.store(table, f"group + {groups} * ({self.parameter(self.kernel.first)} + thread)", total)
        self.emit("}")

    def _slots(self, sample: Sample, cell: Cell) -> list[str]:
        """The row and the column of a cell in a sample's table."""
        row, column = (self.text(each) for each in self.coordinates(self._place(sample.source, cell))[:2])
        return [f"{self.array(sample.rows)}[{row}]", f"{self.array(sample.columns)}[{column}]"]

    @contextlib.contextmanager
    def _where_sampled(self, sample: Sample, cell: Cell) -> Iterator[None]:
        tests = (f"{slot} >= 0" for slot in self._slots(sample, cell))
        with self._where_it_exists(sample.source, cell, *self._core(cell), *tests):
            yield

    def _hand_out(self, node: Node) -> None:
        """Write an array's samples, and on the last trip the variables that hold it and that no trip reads."""
        for sample in (each for each in self.kernel.samples if each.source is node):
            self.emit(f"if {self._has_sample[sample]} {{")
            with self.scope():
                for cell, name in self.registers[node].items():
                    place = [*map(Coordinate, self._slots(sample, cell)), Coordinate("", cell[2])]
                    with self._where_sampled(sample, cell):
                        at = Index(sample.table.shape, None, [*place, Coordinate(self.counter)])
                        self.store(sample.table, self.position(at), name)
            self.emit("}")
        for pair, result in zip(self.kernel.carried, self.kernel.outputs, strict=True):
            if pair[1] is node and pair not in self.kernel.state:
                self.emit(f"if {self.counter} == {self.parameter(self.kernel.last)} {{")
                with self.scope():
                    self._store_core(node, result)
                self.emit("}")

    def _store_core(self, node: Node, result: Node) -> None:
        for cell, name in self.registers[node].items():
            with self._where_it_exists(node, cell, *self._core(cell)):
                self.store(result, self.position(self._place(node, cell)), name)

    # The whole

    def trip(self) -> str:
        """The code of one trip."""
        kernel = self.kernel
        with self.scope():
            for node, table in kernel.tables.items():
                self.bind(node, self.let(self.load(table, Index(table.shape, self.counter))))
            for reduction, total in self._totals.items():
                self.emit(f"var {total} = {identity(self, reduction.attrs[0], reduction.dtype)};")
            for before, _ in kernel.state:
                for cell, name in self.registers[before].items():
                    self._tally(before, cell, name)
                self._hand_out(before)
            for stage in kernel.stages:
                self._stage(stage)
            self._add_up_blocks()
            swapped = {before for before, _ in kernel.state}
            moves = [
                (old, self.declare(new, hint="previous") if after in swapped else new)
                for before, after in kernel.state
                for old, new in zip(
                    self.registers[before].values(), self.registers[after].values(), strict=True
                )
            ]
            for old, new in moves:
                self.emit(f"{old} = {new};")
        return self.take_lines()

    def reach(self) -> tuple[int, list[Pair]]:
        """How many trips a dispatch can take, and the rim that they spoil at both ends of each side."""
        kernel, wanted = self.kernel, {*self.kernel.watched, *(after for _, after in self.kernel.carried)}
        sides = [
            Side(
                length,
                extent,
                [(x.outputs, reads[k]) for x, reads in zip(kernel.stages, self._reads, strict=True)],
                kernel.state,
                wanted,
            )
            for k, (length, extent) in enumerate(zip(self.tile.sides, self.grid, strict=True))
        ]
        found: dict[int, list[Pair]] = {}

        def is_too_many(trips: int) -> bool:
            rims = [side.rim(trips, int(side.length * self.tile.rim_share)) for side in sides]
            if None not in rims:
                found[trips] = [each for each in rims if each is not None]
            return None in rims

        bisect.bisect(range(2, _MOST_TRIPS + 1), False, key=is_too_many)
        if not found:
            raise Unfit(_NOT_LOCAL)
        return max(found.items())

    def _locate(self, rims: list[Pair]) -> int:
        """Name the block's rows and columns, and which of them are in the tile's core. Gives the tiles' number."""
        cores = [side - sum(rim) for side, rim in zip(self.tile.sides, rims, strict=True)]
        counts = [-(-extent // core) for extent, core in zip(self.grid, cores, strict=True)]
        ways = (("%", "across", "row", self.rows), ("/", "along", "column", self.columns))
        for k, (sign, within, word, names) in enumerate(ways):
            (low, _), core, extent = rims[k], cores[k], self.grid[k]
            first = self.declare(
                f"(group {sign} {counts[0]}) * {core} + {within} - {low}", hint=f"unwrapped_{word}"
            )
            lift = extent * -(-low // extent)
            for nth, (name, in_core) in enumerate(zip(names, self.in_core[k], strict=True)):
                self.emit(
                    f"let {name} = {self.divide(f'{first} + {nth + lift}', str(extent), remainder=True)};"
                )
                self.emit(
                    f"let {in_core} = u32({within} + {nth} - {low}) < {core} && {first} + {nth} < {extent};"
                )
        return counts[0] * counts[1]

    def whole(self, trip: str, trips: int, rims: list[Pair]) -> Dispatch:
        kernel, tile, groups = self.kernel, self.tile, self._locate(rims)
        for before, _ in kernel.state:
            for cell, name in self.registers[before].items():
                self.emit(f"var {name}: {self.type(before.dtype)};")
                with self._where_it_exists(before, cell):
                    self.emit(f"{name} = {super().load(before, self._place(before, cell))};")
        self.lines += self._ahead[0]
        for sample, name in self._has_sample.items():
            self.emit(f"var {name} = false;")
            for cell in (each for each in tile.cells(sample.source) if not each[2]):
                with self._where_sampled(sample, cell):
                    self.emit(f"{name} = true;")
        first, count = self.parameter(kernel.first), self.parameter(kernel.trips)
        self.emit(
            f"for (var {self.counter} = {first}; {self.counter} < {first} + {count}; {self.counter}++) {{"
        )
        self.lines.append(trip)
        self.emit("}")
        for pair, result in zip(kernel.carried, kernel.outputs, strict=True):
            if pair in kernel.state:
                self._store_core(pair[0], result)
        if kernel.tallies:
            self._add_up_trips(groups)
        shared = [
            *((name, dtype, self._length(count)) for dtype, (name, count) in self.edges.items()),
            *((name, node.dtype, trips * _LANES) for node, name in self._subtotals.items()),
        ]
        dispatch = self.finish(
            groups,
            threads=tile.threads,
            body=self.take_lines(),
            edges="\n".join(
                f"var<workgroup> {name}: array<{self.stored_type(kind)}, {n}>;" for name, kind, n in shared
            ),
            tile=f"{tile.sides[0]} by {tile.sides[1]}",
            block=f"{tile.block[0]} by {tile.block[1]}",
            blocks_across=tile.blocks[0],
            block_across=tile.block[0],
            block_along=tile.block[1],
            margin=self.margin,
        )
        dispatch.trips = trips
        return dispatch
