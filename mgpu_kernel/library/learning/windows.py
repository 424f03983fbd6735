"""Convolution and pooling. Both read windows of their input through one table of positions."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.graph.nodes import pad
from mgpu_kernel.library.learning.arrays import format_of, labelled, labels_of, require_dlarray, unformatted
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice, parse_ints, parse_pairs
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.eager_or_lazy import operand
from mgpu_kernel.runtime.primitives.factorizations import picked
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, is_text, numel, shape_of, to_float, to_floats

builtin = topic("Gradients", pure=True)

_OPTIONS = {"DataFormat": None, "Stride": 1.0, "Padding": 0.0}
_PADDING_MODES = {
    "replicate": "edge",
    "symmetric-include-edge": "symmetric",
    "symmetric-exclude-edge": "reflect",
}


class _Slide(NamedTuple):
    """How a window moves along one axis."""

    extent: int
    size: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def places(self) -> int:
        return (
            self.extent + self.before + self.after - self.dilation * (self.size - 1) - 1
        ) // self.stride + 1


@functools.lru_cache(64)
def _table(slides: tuple[_Slide, ...], mode: str) -> np.ndarray:
    """The 1-based position of each element of each window. Constant padding lies just past the data."""
    extents = [slide.extent for slide in slides]
    positions = np.arange(1, math.prod(extents) + 1, dtype=np.int32).reshape(extents, order="F")
    options: dict = {"constant_values": positions.size + 1} if mode == "constant" else {}
    padded = np.pad(positions, [(slide.before, slide.after) for slide in slides], mode, **options)  # type: ignore[call-overload]
    windows = np.lib.stride_tricks.sliding_window_view(
        padded, [x.dilation * (x.size - 1) + 1 for x in slides]
    )
    steps = [slice(None, None, x.stride) for x in slides] + [slice(None, None, x.dilation) for x in slides]
    table = windows[tuple(steps)].reshape(-1, 1, order="F").copy()
    table.flags.writeable = False
    return table


def _per_axis(value: Value, count: int, name: str) -> list[int]:
    numbers = parse_ints(value, name)
    if len(numbers) not in (1, count) or min(numbers) < 1:
        raise MatlabError(
            f"deep:dlarray:Invalid{name}",
            f"'{name}' must be one positive integer, or one for each of {count} dimensions.",
        )
    return numbers * (count // len(numbers))


def _padding(
    value: Value, extents: Sequence[int], reaches: Sequence[int], strides: Sequence[int]
) -> list[tuple[int, int]]:
    if is_text(value):
        if parse_choice(value, ["same", "causal"]) == "causal":
            return [(reach - 1, 0) for reach in reaches]
        totals = (
            max((-(-n // step) - 1) * step + reach - n, 0)
            for n, reach, step in zip(extents, reaches, strides, strict=True)
        )
        return [(total // 2, total - total // 2) for total in totals]
    amounts = to_floats(value)
    if (
        amounts.shape not in ((1, 1), (1, len(extents)), (2, len(extents)))
        or min(parse_ints(amounts.reshape(1, -1))) < 0
    ):
        raise MatlabError(
            "deep:dlarray:InvalidPadding",
            "'Padding' must be 'same', one amount, one for each dimension, or two rows with those before and after.",
        )
    return [(int(before), int(after)) for before, after in np.broadcast_to(amounts, (2, len(extents))).T]


class _Windows:
    """An input with its 'S' dimensions first, or else its 'T' dimension, and then its channels."""

    def __init__(self, x: Value, options: dict[str, Value]) -> None:
        self.options, self.is_formatted = options, bool(labels_of(x))
        self.labels = labels = format_of(x, options["DataFormat"])
        moving = [axis for axis, label in enumerate(labels) if label == ("S" if "S" in labels else "T")]
        if not moving or not numel(x):
            raise MatlabError(
                "deep:dlarray:NoSpatialDimension", "The input must have an 'S' or a 'T' dimension, and data."
            )
        if "C" not in labels:  # it has one channel
            self.labels = labels = f"{labels}C"
        self.order = [*moving, labels.index("C")]
        self.order += [axis for axis in range(len(labels)) if axis not in self.order]
        extents = [pad(shape_of(x), len(labels))[axis] for axis in self.order]
        self.extents, (self.channels, *self.others) = extents[: len(moving)], extents[len(moving) :]
        self.data = prims.reshape(
            prims.permute(unformatted(x), self.order),
            (math.prod(self.extents), numel(x) // math.prod(self.extents)),
        )

    def read(self, sizes: Sequence[int], fill: Value, dilation: Value = 1.0) -> Value:
        """Every window, as an array of places by elements by all the rest."""
        rank = len(self.extents)
        strides, dilations = (
            _per_axis(self.options["Stride"], rank, "Stride"),
            _per_axis(dilation, rank, "DilationFactor"),
        )
        reaches = [step * (size - 1) + 1 for size, step in zip(sizes, dilations, strict=True)]
        margins = _padding(self.options["Padding"], self.extents, reaches, strides)
        rows = zip(self.extents, sizes, strides, dilations, margins, strict=True)
        slides = tuple(_Slide(*each, *margin) for *each, margin in rows)  # type: ignore[call-arg]
        self.counts = [slide.places for slide in slides]
        if min(self.counts) < 1:
            raise MatlabError(
                "deep:dlarray:WindowTooLarge", "The window must not be larger than the padded input."
            )
        mode = _PADDING_MODES[parse_choice(fill, list(_PADDING_MODES))] if is_text(fill) else "constant"
        data, width = self.data, shape_of(self.data)[1]
        if mode == "constant" and any(map(any, margins)):
            data = concatenate(0, [data, prims.full((1, width), to_float(fill), operand(data).dtype)])
        return prims.reshape(
            picked(data, _table(slides, mode)), (math.prod(self.counts), math.prod(sizes), width)
        )

    def restored(self, y: Value, channels: int) -> Value:
        """A result for each place, channel and the rest, laid out and labelled as the input was."""
        order, labels = np.argsort(self.order).tolist(), self.labels
        if self.is_formatted:
            ranks = sorted(range(len(labels)), key=lambda axis: "SCBTU".index(labels[axis]))
            order, labels = [order[axis] for axis in ranks], "".join(labels[axis] for axis in ranks)
        y = prims.permute(prims.reshape(y, (*self.counts, channels, *self.others)), order)
        return labelled(y, labels if self.is_formatted else "")


@builtin("dlconv", lazy=True)
def dlconv(x: Value, weights: Value, bias: Value, *args: Value) -> Value:
    """dlconv(X, W, B) slides filters over the 'S' dimensions of X, or else over its 'T' dimension, and adds B.

    W is the filter's size by channels by filters, and then by groups if the channels are taken in groups. The
    options are 'Stride', 'DilationFactor', 'Padding' (amounts, 'same' or 'causal'), 'PaddingValue', 'DataFormat'
    and 'WeightsFormat'.

    Example:
        Y = dlconv(dlarray([1 2; 3 4], 'SSC'), [1 0; 0 -1], 10); assert(Y == 7)
    """
    require_dlarray("dlconv", x, weights, bias)
    options = parse_pairs(
        args, _OPTIONS | {"DilationFactor": 1.0, "PaddingValue": 0.0, "WeightsFormat": None}
    )
    windows = _Windows(x, options)
    rank = len(windows.extents)
    if labels_of(weights) or options["WeightsFormat"] is not None:
        form = format_of(weights, options["WeightsFormat"], "WeightsFormat")
        if "S" in form and "T" in form:
            raise unsupported("dlconv over both 'S' and 'T' dimensions")
        weights = prims.permute(
            unformatted(weights), sorted(range(len(form)), key=lambda axis: "STCUB".index(form[axis]))
        )
    *sizes, each, filters, groups = pad(shape_of(weights), rank + 3)
    if len(sizes) != rank or each * groups != windows.channels:
        raise MatlabError(
            "deep:dlconv:WeightsSize",
            f"The weights must have {rank} dimensions for a filter, and then the input's {windows.channels} channels.",
        )
    if numel(bias) not in (1, filters * groups):
        raise MatlabError(
            "deep:dlconv:BiasSize", f"The bias must have {filters * groups} elements, one for each filter."
        )
    read, inner = (
        windows.read(sizes, options["PaddingValue"], options["DilationFactor"]),
        math.prod(sizes) * each,
    )
    columns = prims.reshape(read, (shape_of(read)[0], inner, groups, math.prod(windows.others)))
    y = prims.matmul(columns, prims.reshape(weights, (inner, filters, groups)))
    offsets = prims.reshape(unformatted(bias), (1, filters, groups) if numel(bias) > 1 else (1, 1))
    return windows.restored(m.plus(y, offsets), filters * groups)


def _pool_sizes(windows: _Windows, size: Value) -> list[int]:
    if is_text(size) and parse_choice(size, ["global"]):
        return windows.extents
    return _per_axis(size, len(windows.extents), "PoolSize")


@builtin("maxpool", lazy=True)
def maxpool(x: Value, size: Value, *args: Value) -> Value:
    """maxpool(X, SIZE) is the largest element of each window of X. SIZE may be 'global'.

    The options are 'Stride', which is 1 by default, 'Padding' (amounts, or 'same') and 'DataFormat'.

    Example:
        assert(isequal(extractdata(maxpool(dlarray([1 5 2 3; 4 0 9 1], 'SSC'), 2, 'Stride', 2)), [5 9]))
    """
    require_dlarray("maxpool", x)
    windows = _Windows(x, parse_pairs(args, _OPTIONS))
    return windows.restored(
        prims.reduce("max", windows.read(_pool_sizes(windows, size), -math.inf), [1]), windows.channels
    )


@builtin("avgpool", lazy=True)
def avgpool(x: Value, size: Value, *args: Value) -> Value:
    """avgpool(X, SIZE) is the mean of each window of X. It takes the options of maxpool.

    Padding counts as 0, or with 'PaddingValue', 'mean' is left out of the mean.

    Example:
        assert(isequal(extractdata(avgpool(dlarray([1 5 2 3; 4 2 9 2], 'SSC'), 2, 'Stride', 2)), [3 4]))
    """
    require_dlarray("avgpool", x)
    options = parse_pairs(args, _OPTIONS | {"PaddingValue": 0.0})
    windows, fill = _Windows(x, options), options["PaddingValue"]
    sizes, omits = _pool_sizes(windows, size), is_text(fill) and parse_choice(fill, ["mean"])
    total, count = (
        prims.reduce("sum", windows.read(sizes, 0.0 if omits else fill), [1]),
        float(math.prod(sizes)),
    )
    if omits:
        windows.data = prims.full((math.prod(windows.extents), 1), 1.0)
        count = prims.reduce("sum", windows.read(sizes, 0.0), [1])
    return windows.restored(m.rdivide(total, count), windows.channels)
