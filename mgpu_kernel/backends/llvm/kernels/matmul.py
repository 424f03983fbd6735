"""Products with one long extent and two short ones, as in fitting a model to many samples.

BLAS spends most of such a product on packing its factors. Here the lanes run along the long extent, and a tile
of the short ones is written out.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from mgpu_kernel.backends.emitter import Coordinate, Index
from mgpu_kernel.backends.llvm.cores import VECTOR_BYTES
from mgpu_kernel.backends.llvm.kernels.elementwise import Cover, Elementwise, Row, Stage, scratch_array
from mgpu_kernel.backends.llvm.space import Space
from mgpu_kernel.backends.llvm.writer import Writer, type_name
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node

_LEAST_LONG = 2000
_MOST_COLUMNS, _MOST_SHORT = 16, 256  # the shortest extent, and the other
_BLOCK = 512  # of the long extent, for which the factors stay in the cache
_TERMS, _COLUMNS, _ROWS = 8, 4, 3  # of a tile


def extents_of(kernel: Kernel) -> tuple[int, int, int]:
    left, right = kernel.outputs[0].inputs
    return left.shape[0], left.shape[1], right.shape[1]


def is_transposed(node: Node, kernel: Kernel) -> bool:
    if node not in kernel.body:
        return False
    return (node.kind == "permute") != any(is_transposed(each, kernel) for each in node.inputs)


def element_at(writer: Writer, node: Node, row: Coordinate, column: Coordinate) -> str:
    return writer.value(node, Index(node.shape, None, [row, column]))


class Product(Elementwise):
    """`X*W` has a long result, and `X'*Y` long sums, of which each task keeps its parts in a slot."""

    has_regions = False

    def __init__(self, kernel: Kernel, space: Space, tasks: int) -> None:
        super().__init__(kernel, space, tasks)
        (self.node,), (self.rows, self.terms, self.columns) = kernel.outputs, extents_of(kernel)
        if self.terms > self.rows:
            self.scratch = [scratch_array(self.node.size * len(self.boxes), self.node.dtype)]

    @staticmethod
    def accepts(kernel: Kernel) -> bool:
        if kernel.outputs[0].kind != "matmul":  # more steps follow the product
            return False
        node, (rows, terms, columns) = kernel.outputs[0], extents_of(kernel)
        left, right = node.inputs
        if node.dtype.kind != "f" or len(node.shape) > 2 or len(kernel.outputs) > 1 or min(node.shape) < 2:
            return False
        if terms > rows:
            is_skinny = min(node.shape) <= _MOST_COLUMNS and max(node.shape) <= _MOST_SHORT
            is_along = is_transposed(left, kernel) and not is_transposed(right, kernel)
            return terms >= _LEAST_LONG and is_skinny and is_along
        is_skinny = columns <= _MOST_COLUMNS and terms <= _MOST_SHORT
        return rows >= _LEAST_LONG and is_skinny and not is_transposed(left, kernel)

    @staticmethod
    def cuts(kernel: Kernel) -> list[int]:
        return [max(extents_of(kernel)[:2])]

    def write(self, writer: Writer) -> None:
        writer.hoist_scalars()
        (self._write_sums if self.scratch else self._write_rows)(writer)

    def _write_rows(self, writer: Writer) -> None:
        first, term = self.terms % _TERMS or _TERMS, writer.variable("term")
        with writer.blocks(_BLOCK) as limits, writer.tiles(self.columns, _COLUMNS) as columns:
            self._write_terms(writer, limits, columns, [Coordinate("", at) for at in range(first)])
            if self.terms > first:
                with writer.block(f"for {term} in range({first}, {writer.number(self.terms)}, {_TERMS})"):
                    self._write_terms(writer, limits, columns, [Coordinate(term, at) for at in range(_TERMS)])

    def _write_terms(
        self,
        writer: Writer,
        limits: tuple[str, str],
        columns: Sequence[Coordinate],
        terms: Sequence[Coordinate],
    ) -> None:
        """Add some terms to the result, unless they are the first."""
        left, right = self.node.inputs
        with writer.loop(0, limits) as row:
            totals = {}
            for column in columns:
                place = writer.let(writer.position(Index(self.node.shape, None, [row, column])), hint="place")
                total = writer.let(writer.read(self.node, place)) if terms[0].term else ""
                for term in terms:
                    a, b = element_at(writer, left, row, term), element_at(writer, right, term, column)
                    total = writer.let(f"{a}.fma({b}, {total})" if total else f"{a} * {b}")
                totals[place] = total
            for place, total in totals.items():
                writer.store(self.node, place, total)

    def _write_sums(self, writer: Writer) -> None:
        (left, right), (parts,), zero = self.node.inputs, self.scratch, f"{type_name(self.node.dtype)}(0)"
        size, each = writer.number(self.node.size, "count"), writer.variable("each")
        own = writer.let(f"{writer.slot()} * {size}", hint="place")
        with writer.block(f"for {each} in range({size})"):
            writer.store(parts, f"{own} + {each}", zero)
        writer.most_lanes = VECTOR_BYTES // self.node.dtype.itemsize  # so that the tile fits the registers
        with (
            writer.blocks(2 * _BLOCK) as limits,
            writer.tiles(self.rows, _ROWS) as rows,
            writer.tiles(self.columns, _COLUMNS) as columns,
        ):
            totals = {pair: writer.variable("total", zero) for pair in itertools.product(rows, columns)}
            with writer.loop(0, limits) as term:
                for (row, column), total in totals.items():
                    a, b = element_at(writer, left, row, term), element_at(writer, right, term, column)
                    writer.emit(f"{total} = lane_step('sum', {total}, {a} * {b})")
            places = {
                pair: f"{own} + {writer.position(Index(self.node.shape, None, pair))}" for pair in totals
            }
            sums = {
                pair: writer.let(f"{writer.read(parts, places[pair])} + {totals[pair]}") for pair in totals
            }
            for pair, total in sums.items():
                writer.store(parts, places[pair], total)

    def stages(self, writer: Writer, cover: Cover) -> list[Stage]:
        first = [cover(box, slot) for slot, box in enumerate(self.boxes)]
        return [first, *(summing_stage(writer, self.node, parts, len(self.boxes)) for parts in self.scratch)]


def summing_stage(writer: Writer, node: Node, parts: Node, count: int) -> Stage:
    """Add up so many parts of a product, which lie one after another."""
    finish = Row(writer.variant_count, count, ((0, node.size),))
    size, slot = writer.number(node.size, "count"), writer.variable("slot")
    with writer.variant():
        with writer.loop(0) as (place, _):
            writer.store(node, place, writer.read(parts, place))
        with writer.block(f"for {slot} in range(1, {writer.slot()})"), writer.loop(0) as (place, _):
            writer.store(
                node,
                place,
                f"{writer.read(node, place)} + {writer.read(parts, f'{place} + {slot} * {size}')}",
            )
    return [[finish]]
