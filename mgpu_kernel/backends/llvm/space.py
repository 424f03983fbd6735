"""The positions that a kernel visits, as nested loops, and their division into boxes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence

Span = tuple[int, int]  # the first coordinate, and one past the last
Box = tuple[Span, ...]

MOST_TASKS = 255  # of one launch
_ALIGNMENTS = (64, 16, 1)  # elements, so that parts fill whole vectors, or at least share no cache line


class Space:
    """Positions in column order. `cuts` are the strides of its axes, and then its size."""

    def __init__(self, cuts: Iterable[int]) -> None:
        self.cuts = sorted({1, *cuts})
        self.size = self.cuts[-1]
        self.extents = [high // low for low, high in itertools.pairwise(self.cuts)] or [1]
        self.axes = range(len(self.extents))
        self.whole: Box = tuple((0, extent) for extent in self.extents)

    def between(self, low: int, high: int) -> list[int]:
        """The axes that lie between two cuts."""
        return [axis for axis in self.axes if low <= self.cuts[axis] < high]

    def divided(self, tasks: int, shortest: Sequence[tuple[int, int]]) -> list[Box]:
        """At most so many equal boxes, in column order.

        `shortest` lists the axes that may be cut, the best first, each with the least length of a part.
        """
        spans = [[span] for span in self.whole]
        for axis, least in shortest:
            extent = self.extents[axis]
            parts = max(1, min(tasks, extent // least))
            unit = next(each for each in _ALIGNMENTS if each <= max(least, 1))
            edges = [extent * part // parts // unit * unit for part in range(parts)]
            spans[axis] = list(itertools.pairwise([*edges, extent]))
            tasks //= parts
        return [box[::-1] for box in itertools.product(*spans[::-1])]


def volume(box: Box) -> int:
    return math.prod(high - low for low, high in box)


def overlap(one: Box, other: Box) -> Box | None:
    box = tuple((max(a, c), min(b, d)) for (a, b), (c, d) in zip(one, other, strict=True))
    return box if all(low < high for low, high in box) else None


def halves(box: Box, axis: int, edge: int) -> list[Box]:
    low, high = box[axis]
    return [(*box[:axis], span, *box[axis + 1 :]) for span in ((low, edge), (edge, high))]
