"""Elementwise work on large arrays in NumPy, a block at a time.

Temporaries then stay in the cache, and take no fresh pages. Of an operand that is sliced, only the slice is computed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mgpu_kernel.backends.cpu import rules
from mgpu_kernel.graph.kernel import Kernel, structural
from mgpu_kernel.graph.nodes import Node, Run, Shape, pad

_BLOCK = 1 << 15  # elements
_LEAST = 1 << 17  # of an array that is not made whole
_LEAST_STEPS = 2  # that make such an array

Box = tuple[Run, ...]


def _can_be_parted(node: Node) -> bool:
    if node.kind != "slice":
        return node.kind in ("map", "cast")
    rank = len(node.attrs)
    axes = zip(node.attrs, pad(node.shape, rank), pad(node.inputs[0].shape, rank), strict=True)
    return all(n == 1 or 0 <= start + step * (count - 1) < n for (start, step), count, n in axes)


@structural
def division(kernel: Kernel) -> tuple[frozenset[int], tuple[int, ...]]:
    """Places in a kernel's order: of the nodes that are made in blocks, and of those of them that are needed whole.

    The latter have one shape, and nothing that reads them is read by the former.
    """
    order, large = kernel.order, set[Node]()
    for node in order:
        if _can_be_parted(node) and (node.size >= _LEAST or not large.isdisjoint(node.inputs)):
            large.add(node)
    parted, early, roots = set[Node](), set[Node](), set(kernel.outputs)
    for node in reversed(order):
        if node in large and node not in early:
            parted.add(node)
            early.update(each for each in node.inputs if each not in large)
        else:
            (early if node in early else roots).update(node.inputs)
    roots &= parted
    steps = sum(node.kind != "slice" and node.size >= _LEAST for node in parted)
    made = sum(node.kind != "slice" and node.size >= _LEAST for node in roots)
    if steps < max(_LEAST_STEPS * bool(made), made + 1) or len({node.shape for node in roots}) != 1:
        return frozenset(), ()
    return frozenset(map(order.index, parted)), tuple(sorted(map(order.index, roots)))


def _boxes(shape: Shape) -> Iterator[Box]:
    spans = []
    for axis, extent in enumerate(shape):
        length = max(1, min(extent, _BLOCK // math.prod(shape[:axis])))
        spans.append([(start, 1, min(length, extent - start)) for start in range(0, extent, length)])
    return (box[::-1] for box in itertools.product(*spans[::-1]))


def _within(box: Box, node: Node, source: Node) -> Box:
    """The part of an input that a part of a node is made from."""
    rank = len(source.shape)
    box = (*box, *[(0, 1, 1)] * rank)[:rank]
    if node.kind == "slice":
        pairs = zip(box, node.attrs, strict=False)
        box = tuple((first + step * start, step * own, count) for (start, own, count), (first, step) in pairs)
    return tuple(
        (0, 1, 1) if extent == 1 else run if run[1] else (run[0], 1, 1)
        for run, extent in zip(box, source.shape, strict=True)
    )


def _key(box: Box) -> tuple[slice, ...]:
    return tuple(rules.axis_slice(*run) for run in box)


def compute(
    roots: Sequence[Node], parted: Sequence[Node], whole: Callable[[Node], np.ndarray]
) -> list[np.ndarray]:
    """The data of some of the `parted` nodes, which come inputs first. `whole` gives that of any other."""
    results = [np.empty(node.shape, node.dtype, "F") for node in roots]
    given = {each: whole(each) for node in parted for each in node.inputs if each not in parted}
    for box in _boxes(roots[0].shape):
        wanted: dict[Node, dict[Box, int]] = {node: {} for node in parted} | {
            node: {box: 1} for node in roots
        }
        steps = []
        for node in reversed(parted):
            for own in wanted[node]:
                steps.append((node, own, reads := [(each, _within(own, node, each)) for each in node.inputs]))
                for source, part in reads:
                    if source in wanted:
                        wanted[source][part] = wanted[source].get(part, 0) + 1
        parts: dict[tuple[Node, Box], np.ndarray] = {}
        for node, own, reads in reversed(steps):
            operands = []
            for source, part in reads:
                if source in given:
                    operands.append(given[source][_key(part)])
                    continue
                wanted[source][part] -= 1
                operands.append(parts[source, part] if wanted[source][part] else parts.pop((source, part)))
            parts[node, own] = _part(node, tuple(count for *_, count in own), operands)
        for node, result in zip(roots, results, strict=True):
            result[_key(box)] = parts[node, box]
    return results


def _part(node: Node, shape: Shape, operands: list[np.ndarray]) -> np.ndarray:
    if node.kind != "slice":
        return rules.elementwise(node, shape, operands)
    (x,) = operands
    x = x.reshape(pad(x.shape, len(shape))[: len(shape)])
    return x if x.shape == shape else np.broadcast_to(x, shape)
