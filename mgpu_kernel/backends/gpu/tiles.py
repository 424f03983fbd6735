"""What the kernels that work along one axis share: lines, and the tiles of them that a workgroup holds."""

from __future__ import annotations

import functools
import math
import string
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.backends.emitter import Coordinate, Index
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Shader, template
from mgpu_kernel.graph.kernel import own_cost
from mgpu_kernel.graph.nodes import Node, Shape

MOST_UNROLLED_COST = 16  # of a fused expression that is worth a copy for each element of an invocation


def power_of_two(count: int) -> int:
    """The least one that is not below a count."""
    return 1 << max(count - 1, 0).bit_length()


def item_bytes(build: Build, dtype: np.dtype) -> int:
    return build.capabilities.storage_type(dtype).itemsize


class Lines(NamedTuple):
    """An array seen as lines along one axis, which are numbered in column order."""

    shape: Shape
    axis: int

    @property
    def inner(self) -> int:
        """The distance between the elements of a line."""
        return math.prod(self.shape[: self.axis])

    @property
    def length(self) -> int:
        return self.shape[self.axis]

    @property
    def number(self) -> int:
        return math.prod(self.shape) // self.length

    def packed(self, length: int) -> Lines:
        """As many lines, each of them contiguous."""
        return Lines((length, self.number), 0)


class Tile(NamedTuple):
    """`lanes` invocations share a line, and hold `each` of its elements apiece."""

    lanes: int
    each: int
    strided: bool  # whether neighbours in memory belong to neighbouring lines

    @classmethod
    def fitted(
        cls, lines: Lines, most_each: int, most_lanes: int = WORKGROUP_SIZE, *, is_full: bool = False
    ) -> Tile:
        """`each` is odd, which spreads the invocations over the banks of workgroup memory."""
        most_each -= 1 - most_each % 2
        if is_full:
            return cls(most_lanes, most_each, lines.inner > 1)
        lanes = min(power_of_two(-(-lines.length // most_each)), most_lanes)
        return cls(lanes, min(-(-lines.length // lanes) | 1, most_each), lines.inner > 1)

    @property
    def slots(self) -> int:
        """How many lines a workgroup has."""
        return WORKGROUP_SIZE // self.lanes

    @property
    def span(self) -> int:
        """How many elements of each."""
        return self.lanes * self.each

    def fills(self) -> dict[str, Any]:
        """For the template "tile"."""
        return {"lanes": self.lanes, "each": self.each, "strided": flag(self.strided)}


def flag(value: bool) -> str:
    return "true" if value else "false"


@functools.cache
def _joined(names: tuple[str, ...]) -> tuple[string.Template, frozenset[str]]:
    texts, reserved = zip(*map(template, names), strict=True)
    return string.Template("\n".join(text.template for text in texts)), frozenset[str]().union(*reserved)


class LineShader(Shader):
    """A shader on several templates, one after another, that names an element by `line` and `k`."""

    def __init__(self, build: Build, names: tuple[str, ...], body: Collection[Node] = ()) -> None:
        super().__init__(build, names[-1], body)
        self._template, self._reserved = _joined(names)

    def index(self, lines: Lines, k: str = "k") -> Index:
        shape, axis = lines
        coordinates = list(self.coordinates(Index((*shape[:axis], 1, *shape[axis + 1 :]), "line")))
        coordinates[axis] = Coordinate(k)
        return Index(shape, None, coordinates)

    def element(self, node: Node, at: Index) -> str:
        return self.value(node, self.reshaped(at, node.shape))

    def returning(self, code: str) -> str:
        """The body of a function: what has been emitted, and then its result."""
        self.emit(f"return {code};")
        return self.take_lines()

    def repeated(self, statement: str, count: int, *, loads: bool = False, depth: int = 1) -> str:
        """A statement for each `{j}` below a count.

        Written out, its loads overlap and its arrays stay in registers. One that `loads` a long fused
        expression is a loop instead.
        """
        if loads and sum(map(own_cost, self.body)) > MOST_UNROLLED_COST:
            return f"for (var j = 0; j < {count}; j++) {{ {statement.format(j='j')} }}"
        return ("\n" + "    " * depth).join(statement.format(j=j) for j in range(count))
