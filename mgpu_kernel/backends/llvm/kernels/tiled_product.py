"""Products of middling size, a tile of the result at a time in registers.

Only the left factor is packed, and its formula is worked out on the way. The threads are those of the kernels
before and after, whereas the threads of BLAS would go on spinning in their way.
"""

from __future__ import annotations

import numpy as np

from mgpu_kernel.backends.emitter import Coordinate
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.cores import CORES, VECTOR_BYTES
from mgpu_kernel.backends.llvm.kernels.elementwise import Cover, Elementwise, Stage, scratch_array
from mgpu_kernel.backends.llvm.kernels.matmul import element_at, extents_of, is_transposed, summing_stage
from mgpu_kernel.backends.llvm.space import Space
from mgpu_kernel.backends.llvm.values import Pointer, Value, Whole
from mgpu_kernel.backends.llvm.vectors import Vector
from mgpu_kernel.backends.llvm.writer import Writer
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import VIEWS, ancestry

_TILE_BYTES, _TILE_COLUMNS = 128, 8  # sixteen registers of AVX-512
_BLOCK_TILES, _BLOCK_TERMS, _BLOCK_COLUMNS = 12, 256, 512  # the packed block stays in the second-level cache
_ENOUGH_BLOCKS = 8  # to share out; for fewer, the sums are divided too
_FEWEST_TERMS = 32
_CACHED = 1 << 20  # elements; BLAS writes a larger result faster
_LEAST_WORK = 1 << 20  # multiplications
_MOST_SHORTEST = 1024  # BLAS is as fast where every extent is longer


class Tile:
    """The running sums of some columns."""

    def __init__(self, code: Builder, dtype: np.dtype) -> None:
        self._vector = vector = Vector(code, dtype, _TILE_BYTES // dtype.itemsize)
        self._places = [code.scratch(dtype, vector.lanes) for _ in range(_TILE_COLUMNS)]
        for place in self._places:
            vector.constant(0.0).store(place)

    def add(self, packed: Pointer, *factors: Value) -> None:
        vector, terms = self._vector, self._vector.loaded(packed)
        for place, factor in zip(self._places, factors, strict=True):
            terms.fma(vector.spread(factor), vector.loaded(place)).store(place)

    def put(self, first_lane: Whole, is_later: Value, *columns: Pointer) -> None:
        """All are read before any is written, since the last column may be there twice."""
        vector = self._vector
        own, earlier = (
            vector.between(first_lane, n)
            for n in (vector.lanes, is_later.to(first_lane.dtype) * vector.lanes)
        )
        sums = [
            vector.loaded(x) + vector.loaded_under(earlier, y)
            for x, y in zip(self._places, columns, strict=True)
        ]
        for total, column in zip(sums, columns, strict=True):
            total.store_under(own, column)


def _blocks(kernel: Kernel) -> tuple[int, int, int]:
    """How many there are along the rows, the columns and the terms."""
    rows, terms, columns = extents_of(kernel)
    tiles = -(-rows * kernel.outputs[0].dtype.itemsize // _TILE_BYTES)
    down, across = -(-tiles // _BLOCK_TILES), -(-columns // _BLOCK_COLUMNS)
    slots = max(1, min(_ENOUGH_BLOCKS // (down * across), terms // (2 * _BLOCK_TERMS)))
    if down * across * slots < _ENOUGH_BLOCKS:
        down = max(down, min(tiles // 2, _ENOUGH_BLOCKS // (across * slots)))
    return down, across, slots


class TiledProduct(Elementwise):
    """Its space is that of the blocks. The last tile of the rows overlaps the one before."""

    has_regions = False

    def __init__(self, kernel: Kernel, space: Space, tasks: int) -> None:
        super().__init__(kernel, space, min(tasks, 4 * CORES))
        (self.node,), (self.down, self.across, self.slots) = kernel.outputs, _blocks(kernel)
        self.lanes = _TILE_BYTES // self.node.dtype.itemsize
        self.room = (_BLOCK_TILES * _BLOCK_TERMS + 1) * self.lanes
        sizes = [self.room * len(self.boxes), *[self.node.size * self.slots] * (self.slots > 1)]
        self.scratch = [scratch_array(size, self.node.dtype) for size in sizes]

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        node, *others = kernel.outputs
        if (
            others
            or node.kind != "matmul"
            or node.dtype.kind != "f"
            or len(node.shape) > 2
            or VECTOR_BYTES < 64
        ):
            return False
        rows, terms, columns = extents = extents_of(kernel)
        right = ancestry(node.inputs[1:], lambda each: each.inputs if each in kernel.body else ())
        return (
            rows * node.dtype.itemsize >= _TILE_BYTES
            and _TILE_COLUMNS <= min(extents) <= _MOST_SHORTEST
            and terms >= _FEWEST_TERMS * (1 if node.size <= _CACHED else 4)
            and rows * terms * columns >= _LEAST_WORK
            and all(each.kind in VIEWS for each in right if each in kernel.body)
        )

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        return [int(np.prod(_blocks(kernel)))]

    def divisible(self) -> list[tuple[int, int]]:
        return [(0, 1)]

    def write(self, writer: Writer) -> None:
        rows, terms, columns = extents_of(self.kernel)
        writer.hoist_scalars()
        packed = writer.let(
            f"fourier.aligned({writer.address(self.scratch[0])} + {writer.slot()} * {self.room})", hint="room"
        )

        def share(number: str, count: int, extent: int) -> tuple[str, str]:
            count_, extent_ = writer.number(count, "count"), writer.number(extent)
            low, high = (
                writer.let(f"{extent_} * ({number} % {count_} + {end}) // {count_}", hint="limit")
                for end in (0, 1)
            )
            return low, high

        with writer.loop(0, in_order=True) as (block, _):
            slot = writer.let(f"{block} // {writer.number(self.down * self.across, 'count')}", hint="slot")
            tiles = share(block, self.down, -(-rows // self.lanes))
            own_columns = share(f"({block} // {writer.number(self.down, 'count')})", self.across, columns)
            low, high = share(slot, self.slots, terms)
            results = (
                f"{writer.address(self.scratch[1])} + {slot} * {writer.number(self.node.size)}"
                if self.slots > 1
                else writer.address(self.node)
            )
            first = writer.variable("start")
            with writer.block(f"for {first} in range({low}, {high}, {_BLOCK_TERMS})"):
                span = first, writer.let(f"min({first} + {_BLOCK_TERMS}, {high})", hint="limit")
                self._write_packing(writer, packed, tiles, span)
                self._write_tiles(writer, packed, tiles, span, own_columns, results, f"{first} > {low}")

    def _first_row(self, writer: Writer, tile: str) -> str:
        last = writer.number(self.node.shape[0] - self.lanes, "last")
        return writer.let(f"min({tile} * {self.lanes}, {last})", hint="row")

    def _packed_at(self, tile: str, term: str, tiles: tuple[str, str], span: tuple[str, str]) -> str:
        return f"(({tile} - {tiles[0]}) * ({span[1]} - {span[0]}) + {term} - {span[0]}) * {self.lanes}"

    def _write_packing(
        self, writer: Writer, packed: str, tiles: tuple[str, str], span: tuple[str, str]
    ) -> None:
        tile, term, lane, lanes = (*map(writer.variable, ("tile", "term", "lane")), self.lanes)
        loops = [f"for {tile} in range({tiles[0]}, {tiles[1]})", f"for {term} in range({span[0]}, {span[1]})"]
        outer, inner = loops if is_transposed(self.node.inputs[0], self.kernel) else loops[::-1]
        with writer.block(outer), writer.block(inner):
            row = self._first_row(writer, tile)
            start = writer.let(self._packed_at(tile, term, tiles, span), hint="place")
            with writer.block(f"for {lane} in in_lanes(0, {lanes}, 0, {lanes}, {lanes}, is_whole=True)"):
                value = element_at(
                    writer, self.node.inputs[0], Coordinate(f"({row} + {lane})"), Coordinate(term)
                )
                writer.emit(f"{packed}[{start} + {lane}] = {value}")

    def _write_tiles(
        self,
        writer: Writer,
        packed: str,
        tiles: tuple[str, str],
        span: tuple[str, str],
        own_columns: tuple[str, str],
        results: str,
        is_later: str,
    ) -> None:
        start, tile, term = map(writer.variable, ("start", "tile", "term"))
        with writer.block(f"for {start} in range({own_columns[0]}, {own_columns[1]}, {_TILE_COLUMNS})"):
            columns = [
                writer.let(f"min({start} + {at}, {own_columns[1]} - 1)", hint="at")
                for at in range(_TILE_COLUMNS)
            ]
            with writer.block(f"for {tile} in range({tiles[0]}, {tiles[1]})"):
                sums, row = (
                    writer.variable("sums", f"Tile(CODE, {self.node.dtype.name})"),
                    self._first_row(writer, tile),
                )
                with writer.block(f"for {term} in range({span[0]}, {span[1]})"):
                    factors = [
                        element_at(writer, self.node.inputs[1], Coordinate(term), Coordinate(x))
                        for x in columns
                    ]
                    writer.emit(
                        f"{sums}.add({packed} + {self._packed_at(tile, term, tiles, span)}, {', '.join(factors)})"
                    )
                stride = writer.number(self.node.shape[0], "stride")
                places = ", ".join(f"{results} + ({row} + {stride} * {each})" for each in columns)
                writer.emit(f"{sums}.put({tile} * {self.lanes} - {row}, {is_later}, {places})")

    def stages(self, writer: Writer, cover: Cover) -> list[Stage]:
        first = [cover(box, slot) for slot, box in enumerate(self.boxes)]
        return [first, *(summing_stage(writer, self.node, parts, self.slots) for parts in self.scratch[1:])]
