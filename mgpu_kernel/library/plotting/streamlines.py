"""Lines that follow a vector field."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.axes import Axes
from mgpu_kernel.graphics.colors import parse_color
from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.graphics.thinning import flat, host
from mgpu_kernel.library.calculus.fields import grid_line
from mgpu_kernel.library.plotting.commands import add_series, builtin, command, documented, split_data, styled
from mgpu_kernel.runtime.arguments import take_flags
from mgpu_kernel.runtime.values import Cell, Value, numel, to_float

_ORDER = (1, 0, 2)  # the array's axis for x, y and z
_LANES = 24  # across a plot of streamslice, at a density of 1


class _Field:
    """From (U, V, W) or (X, Y, Z, U, V, W). Inside, places are fractional subscripts, one point a column."""

    def __init__(self, data: Sequence[Value], dimensions: int) -> None:
        parts = [host(each) for each in data[-dimensions:]]
        self.shape, self.order = parts[0].shape, _ORDER[:dimensions]
        self.lines = [np.arange(1.0, self.shape[axis] + 1) for axis in self.order if axis < len(self.shape)]
        if len(data) > dimensions:
            self.lines = [flat(grid_line(each, axis)) for each, axis in zip(data, self.order, strict=False)]
        sizes = tuple(self.lines[axis].size for axis in self.order if axis < len(self.lines))
        if {each.shape for each in parts} != {sizes} or any(
            (np.diff(each) <= 0).any() for each in self.lines
        ):
            raise MatlabError(
                "MATLAB:streamline:InvalidGrid", "X and Y must increase, and match U and V in size."
            )
        steps = np.meshgrid(*map(np.gradient, self.lines))
        self.speeds = [parts[axis] / steps[axis] for axis in self.order]

    def _heading(self, places: np.ndarray) -> np.ndarray:
        slopes = np.array(
            [scipy.ndimage.map_coordinates(each, places, order=1, cval=np.nan) for each in self.speeds]
        )
        return slopes / abs(slopes).max(axis=0)

    def follow(self, starts: np.ndarray, step: float, most: int) -> list[np.ndarray]:
        """By the midpoint rule, in steps of a share of a cell, until each line stops or leaves the grid."""
        trail = [starts]
        while len(trail) < most and np.isfinite(trail[-1]).any():
            trail.append(trail[-1] + step * self._heading(trail[-1] + step / 2 * self._heading(trail[-1])))
        return [line[np.isfinite(line).all(axis=1)] for line in np.transpose(trail, (2, 0, 1))]

    def subscripts(self, coordinates: Sequence[Value]) -> np.ndarray:
        found = [
            np.interp(flat(each), line, np.arange(line.size), np.nan, np.nan)
            for each, line in zip(coordinates, self.lines, strict=True)
        ]
        return np.array([found[axis] for axis in self.order])

    def coordinates(self, places: np.ndarray) -> np.ndarray:
        pairs = zip(self.order, self.lines, strict=True)
        return np.column_stack(
            [np.interp(places[:, axis], np.arange(line.size), line) for axis, line in pairs]
        )


def _trace(data: list[Value], dimensions: int) -> list[np.ndarray]:
    step, most = [*flat(data.pop()), 10000][:2] if len(data) % dimensions else (0.1, 10000)
    field = _Field(data[:-dimensions], dimensions)
    return [
        field.coordinates(each)
        for each in field.follow(field.subscripts(data[-dimensions:]), step, int(most))
    ]


def _define_stream(dimensions: int, fields: str, example: str) -> None:
    @builtin(f"stream{dimensions}")
    @documented(
        f"lines = stream{dimensions}({fields}, [step most]) gives a cell of the points of lines that follow a field.",
        f"{example}; assert(all(s{{1}}(:, 2) == 1) && s{{1}}(end, 1) > 2.8)",
    )
    def stream(*args: Value) -> Cell:
        return Cell.of(_trace(split_data(args, 2 * dimensions, 3 * dimensions + 1)[0], dimensions))


_define_stream(2, "X, Y, U, V, startX, startY", "s = stream2(ones(3), zeros(3), 1, 1)")
_define_stream(
    3, "X, Y, Z, U, V, W, startX, startY, startZ", "o = ones(3, 3, 3); s = stream3(o, 0*o, 0*o, 1, 1, 1)"
)


def _draw(axes: Axes, lines: Sequence[np.ndarray]) -> list[Graphic]:
    return [add_series(axes, "line", list(line.T[:, None]), {"Color": parse_color("b")}) for line in lines]


@command("streamline")
def streamline(axes: Axes, *args: Value) -> list[Graphic]:
    """streamline(X, Y, U, V, startX, startY, [step most]) adds lines that follow a field.

    It also takes a field in three dimensions, or the result of stream2 or stream3.

    Example:
        [x, y] = meshgrid(0:2); h = streamline(x, y, 1 + 0*x, 0*x, 0, 1); assert(all(h.YData == 1))
    """
    if args and isinstance(args[0], Cell):
        return styled(_draw(axes, [host(each) for each in args[0].items() if numel(each)]), args[1:])
    data, pairs = split_data(args, 4, 10)
    return styled(_draw(axes, _trace(data, 3 if len(data) > 7 or host(data[0]).ndim > 2 else 2)), pairs)


@command("streamslice")
def streamslice(axes: Axes, *args: Value) -> list[Graphic]:
    """streamslice(X, Y, U, V, density, 'noarrows') fills the plane with evenly spaced lines of a field.

    Example:
        clf; h = streamslice(ones(5), zeros(5)); assert(numel(h) > 10 && range(h(1).YData) == 0)
    """
    rest, flags = take_flags(args, "arrows", "noarrows", "linear")
    data, pairs = split_data(rest, 2, 5)
    lanes = max(round(_LANES * (to_float(data.pop()) if len(data) % 2 else 1) ** 0.5), 2)
    field = _Field(data, 2)
    lane = (np.array(field.shape) - 1) / lanes
    seeds = (np.mgrid[:lanes, :lanes].reshape(2, -1) + 0.5) * lane[:, None]
    ways = [field.follow(seeds, sign * lane.min() / 3, 12 * lanes) for sign in (-1, 1)]
    taken: set[tuple[int, ...]] = set()
    lines, heads = [], []
    for behind, ahead in zip(*ways, strict=True):
        halves = [_until_taken(each, lane, taken) for each in (behind, ahead)]
        if len(line := np.vstack([halves[0][:0:-1], halves[1]])) > 5:
            taken |= set(map(tuple, (line // lane).astype(int)))
            lines.append(line)
            tip, back = line[len(line) // 2], (line[len(line) // 2 - 1] - line[len(line) // 2]) / lane
            back *= 0.5 / np.linalg.norm(back)
            heads.append(
                tip + lane * [back + 0.5 * back[::-1] * [1, -1], 0 * back, back - 0.5 * back[::-1] * [1, -1]]
            )
    return styled(
        _draw(axes, [field.coordinates(each) for each in lines + heads * ("noarrows" not in flags)]), pairs
    )


def _until_taken(line: np.ndarray, lane: np.ndarray, taken: set[tuple[int, ...]]) -> np.ndarray:
    cells = map(tuple, (line // lane).astype(int))
    return line[: next((at for at, cell in enumerate(cells) if cell in taken), len(line))]
