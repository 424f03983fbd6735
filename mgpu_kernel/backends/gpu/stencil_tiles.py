"""The shapes of tile that a stencil loop may take."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from mgpu_kernel.graph.nodes import Node

_TINY_GRID, _SMALL_GRID = 1 << 17, 1 << 19  # cells, below which large cores would leave most of a card idle
_LIGHT = 18
_LEAST_FOR_LARGE_BLOCKS = 16 << 20  # bytes

Pair = tuple[int, int]  # across the array's columns, and along them
Cell = tuple[int, int, int]  # in a block, and the page


class Tile(NamedTuple):
    block: Pair  # the cells of one invocation
    blocks: Pair
    rim_share: float  # of a side, that the trips of a dispatch may spoil

    @property
    def sides(self) -> Pair:
        return self.block[0] * self.blocks[0], self.block[1] * self.blocks[1]

    def cells(self, node: Node) -> list[Cell]:
        return [
            (i, j, k) for j in range(self.block[1]) for i in range(self.block[0]) for k in range(pages(node))
        ]

    @property
    def threads(self) -> int:
        return self.blocks[0] * self.blocks[1]


def pages(node: Node) -> int:
    return math.prod(node.shape[2:])


def tiles(grid: Pair, state_bytes: int, cost: int = 0) -> Iterator[Tile]:
    """The best first. A small grid takes more trips, since its dispatches cost more than its cells.

    Large blocks suit only a trip whose `cost` in additions is low: others run out of registers, and compile for long.
    """
    cells, is_light = grid[0] * grid[1], cost <= _LIGHT
    if grid[0] == 1:
        if cells >= _SMALL_GRID and is_light:
            yield Tile((1, 8), (1, 256), 0.26)
        yield Tile((1, 4), (1, 256), 0.26)
        return
    if cells < _TINY_GRID and state_bytes <= 8:
        yield Tile((4, 4), (16, 16), 0.63)
    elif cells >= _SMALL_GRID and is_light:
        if state_bytes <= 8 and cells * state_bytes >= _LEAST_FOR_LARGE_BLOCKS:
            yield Tile((4, 8), (32, 8), 0.26)
        if state_bytes <= 24:
            yield Tile((2, 8), (32, 8), 0.26)
    for blocks in ((16, 16), (16, 8)):
        yield Tile((2, 2), blocks, 0.45 if cells < _SMALL_GRID else 0.29)
