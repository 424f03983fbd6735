"""A trip in two parts: the work on its grids, and a tail that only looks at them.

The tail is a convergence test, a running total, a record or a print. It sees the grids through reductions of whole
arrays and through samples at fixed places, and nothing that it computes goes back into them.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.engine.replay.body import Body, like
from mgpu_kernel.engine.schedule import pending_inputs
from mgpu_kernel.graph.nodes import BOOL, F32, Node, Shape, ancestry

_SMALL_SHARE = 8  # an array of the tail has so many times fewer elements than a grid
_MOST_SMALL = 1 << 13  # elements


def stores_of(node: Node) -> list[Node]:
    """The chain of stores by subscript that ends in a node, the last first, and then the array that it starts from."""
    chain = [node.root]
    while chain[-1].kind == "scatter" and chain[-1].varies:
        chain.append(chain[-1].inputs[0].root)
    return chain


class Watching:
    """`grids` and `others` are the places in the body's state of the two parts. `core` is the body of the first."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.records = {
            before: chain
            for before, after in body.carried
            if len(chain := stores_of(after)) > 1 and chain[-1] is before
        }
        sizes = (after.size for before, after in body.carried if before not in self.records)
        self._small = min(max(sizes, default=0) // _SMALL_SHARE, _MOST_SMALL)
        self.grids = [
            at
            for at, (before, after) in enumerate(body.carried)
            if after is before or (before not in self.records and after.size > self._small)
        ]
        self.others = [at for at in range(len(body.carried)) if at not in self.grids]
        self.core = copy.copy(body)
        self.core.carried, self.core.failure = [body.carried[at] for at in self.grids], None
        self._stored = {node for chain in self.records.values() for node in chain}
        self.reductions: dict[
            Node, Node
        ] = {}  # of the tail, each with the same one of an array of the grid's shape
        self.samples: list[Node] = []
        roots = [*(body.carried[at][1] for at in self.others), *filter(None, [body.failure])]
        self.tail = ancestry(roots, self._tail_inputs)
        looked_at = [*self.core.targets, *self.reductions, *(node.inputs[0] for node in self.samples)]
        own = {body.carried[at][0] for at in self.others}
        if not self._small or not own.isdisjoint(ancestry(looked_at, pending_inputs)):
            raise Unfit("Its grids depend on its sums.")
        # These are small, and never changed.
        self.others += [at for at in self.grids if body.carried[at][0] in self.tail]
        self.samples.sort(key=self.tail.index)
        self.reductions = {node: self.reductions[node] for node in self.tail if node in self.reductions}

    def _is_grid(self, node: Node) -> bool:
        return node.varies and node.size > self._small and node.root not in self._stored

    def _tail_inputs(self, node: Node) -> Sequence[Node]:
        if self._is_grid(node):
            raise Unfit("It looks at more than sums and samples of its grids.")
        if not node.varies or not any(map(self._is_grid, node.inputs)):
            return node.inputs if node.varies else ()
        if node.kind == "reduce" and node.size == 1:
            term = _in_shape(node.inputs[0], _shape_of_grid(node.inputs[0]), {})
            if term.dtype == BOOL or term.kind == "reshape":
                term = Node("cast", (term,), term.shape, F32 if term.dtype == BOOL else term.dtype)
            attrs = (node.attrs[0], 0, len(term.shape) - 1)
            self.reductions[node] = Node("reduce", (term,), (1, 1), term.dtype, attrs)
            self.reductions[node].site = node.site
            return ()
        if node.kind in ("slice", "gather") and not any(each.varies for each in node.inputs[1:]):
            self.samples.append(node)
            return ()
        return node.inputs


def _shape_of_grid(node: Node) -> Shape:
    """That of the array which some elementwise work is done on, even if that is written as `u(:)`."""
    while node.kind in ("map", "cast", "reshape"):
        sources = [each for each in node.inputs if each.varies and each.size == node.size]
        if not sources:
            break
        node = sources[0]
    return node.shape


def _in_shape(node: Node, shape: Shape, done: dict[Node, Node]) -> Node:
    """The same elements in another shape, with the reshapes moved to the arrays that elementwise work reads."""
    if node.size == 1 or node.root.shape == shape:
        return node if node.size == 1 else node.root
    if node not in done:
        root = node.root
        if (
            root.kind in ("map", "cast")
            and root.inputs
            and all(x.size in (1, node.size) for x in root.inputs)
        ):
            done[node] = like(root, [_in_shape(each, shape, done) for each in root.inputs])
            done[node].shape = shape
        else:
            done[node] = Node("reshape", (root,), shape, node.dtype)
    return done[node]
