"""Arrays that only repeat a smaller one, as those of `meshgrid` and `repmat` do."""

from __future__ import annotations

import math
from collections.abc import Sequence

from mgpu_kernel.graph.nodes import Node, Shape, pad, trim

_LEAST_REPEATS = 8


def _repeated(node: Node) -> Node:
    """What a node repeats along axes of extent one, or else the node itself."""
    if node.kind != "slice" or not node.inputs:
        return node
    (source,), rank = node.inputs, len(node.attrs)
    axes = zip(node.attrs, pad(source.shape, rank), pad(node.shape, rank), strict=True)
    return source if all(n == 1 or (run, n) == ((0, 1), count) for run, n, count in axes) else node


def distinct_part(operands: Sequence[Node], shape: Shape) -> tuple[list[Node], Shape] | None:
    """Smaller operands, and their shape, if an elementwise result only repeats what it is for those."""
    parts = [*map(_repeated, operands)]
    extents = [max(each) for each in zip(*(pad(part.shape, len(shape)) for part in parts), strict=True)]
    return (parts, trim(extents)) if _LEAST_REPEATS * math.prod(extents) <= math.prod(shape) else None


def repeating(part: Shape, shape: Shape) -> tuple[tuple[int, int], ...]:
    """The attributes of the slice that repeats a part up to a shape."""
    return tuple((0, int(n == count)) for n, count in zip(pad(part, len(shape)), shape, strict=True))
