"""How much of a tile some trips of a stencil spoil, since the cells at its edge lack their neighbours.

Along one side of a tile, the cells that are still right are the bits of a number, and the trips are played through
on those. A read that only one row makes, as in `u(1,:) = u(2,:)`, then costs one cell in all, and not one a trip.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mgpu_kernel.graph.nodes import Node


class Read(NamedTuple):
    """Cells read a source so far from themselves: all of them, or those on one line of the grid."""

    source: Node
    offset: int
    line: int | None


class Side(NamedTuple):
    """One direction of a tile, on a grid that wraps around."""

    length: int
    extent: int  # of the grid
    stages: Sequence[tuple[Sequence[Node], Collection[Read]]]  # what each makes, and from what
    state: Sequence[tuple[Node, Node]]
    wanted: Collection[Node]  # which must be right in the core after every trip

    def rim(self, trips: int, widest: int) -> tuple[int, int] | None:
        """The cells to leave out at the low and the high end, unless they are more than so many."""
        right = self._right(trips, {})
        if not right:
            return None
        low, high = _lowest(right), self.length - right.bit_length()
        middle = (low + self.length - high) // 2
        while low + high <= widest:
            spoilt = 0
            for lines in self._tiles_with_lines(low, self.length - low - high):
                spoilt |= ~self._right(trips, lines)
            spoilt &= (1 << self.length - high) - (1 << low)
            if not spoilt:
                return low, high
            low = max(low, (spoilt % (1 << middle)).bit_length())
            high = self.length - middle - _lowest(spoilt >> middle) if spoilt >> middle else high
        return None

    def _tiles_with_lines(self, low: int, core: int) -> Iterator[dict[int, int]]:
        """For each tile that holds a line with reads of its own: where those lines lie in it."""
        tiles: dict[int, dict[int, int]] = {}
        count = -(-self.extent // core)
        for line in {read.line for _, reads in self.stages for read in reads if read.line is not None}:
            for place in range((line + low) % self.extent, (count - 1) * core + self.length, self.extent):
                for tile in range(max((place - self.length) // core + 1, 0), min(place // core + 1, count)):
                    lines = tiles.setdefault(tile, {})
                    lines[line] = lines.get(line, 0) | 1 << place - tile * core
        return iter(tiles.values())

    def _right(self, trips: int, lines: dict[int, int]) -> int:
        result = whole = (1 << self.length) - 1
        right = {before: whole for before, _ in self.state}
        for _ in range(trips):
            for outputs, reads in self.stages:
                cells = whole
                for source, offset, line in reads:
                    moved = right[source] >> offset if offset >= 0 else right[source] << -offset
                    cells &= moved if line is None else moved | ~lines.get(line, 0)
                right.update(dict.fromkeys(outputs, cells))
            for node in self.wanted:
                result &= right[node]
            if not result:
                break
            right = {before: right[after] for before, after in self.state}
        return result


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
