"""Filters by rank and by local statistics, and users' functions of blocks."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import pad
from mgpu_kernel.graphics.properties import row
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.files.colours import in_class
from mgpu_kernel.library.images.filtering import correlated
from mgpu_kernel.library.images.morphology import dilated, eroded
from mgpu_kernel.library.images.pixels import (
    Views,
    bad_image,
    in_class_of_image,
    mask_of,
    padded_views,
    pair_of,
    plane,
)
from mgpu_kernel.library.operands import as_double
from mgpu_kernel.library.statistics.reduction_arguments import floating
from mgpu_kernel.library.statistics.samples import struct
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice, parse_ints, parse_pairs
from mgpu_kernel.runtime.calls import is_function, to_function
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    Value,
    extent_along,
    is_text,
    normalize,
    numel,
    shape_of,
    to_array,
    to_int,
    to_str,
)

builtin = topic("Images", pure=True)

_MOST_NETWORK_BYTES = 700  # of one neighbourhood, beyond which selection beats a network of comparisons
_STRIP_BYTES = 1 << 15
_MOST_FUSED = 25


@functools.cache
def _network(count: int, wanted: frozenset[int]) -> list[tuple[int, int, bool, bool]]:
    """Batcher's merge exchange, cut to what some ranks need: two places, and whether each result is used."""
    pairs, top = [], 1 << max(count - 1, 1).bit_length() - 1
    bit = top
    while bit:
        half, remainder, distance = top, 0, bit
        while distance:
            pairs += [(at, at + distance) for at in range(count - distance) if at & bit == remainder]
            distance, half, remainder = half - bit, half // 2, bit
        bit //= 2
    needed, steps = set(wanted), []
    for low, high in reversed(pairs):
        if needed & {low, high}:
            steps.append((low, high, low in needed, high in needed))
            needed |= {low, high}
    return steps[::-1]


def _through_network(parts: list[Any], ranks: Sequence[int], views: Views) -> list[Any]:
    for low, high, keeps_low, keeps_high in _network(len(parts), frozenset(ranks)):
        a, b = parts[low], parts[high]
        parts[low], parts[high] = keeps_low and views.smaller(a, b), keeps_high and views.larger(a, b)
    return [parts[rank] for rank in ranks]


def _ranked(image: Value, domain: np.ndarray, ranks: Sequence[int], fill: Value) -> list[Value]:
    """For each rank from 0, that element of every neighbourhood."""
    if prims.is_complex(image):
        raise MatlabError("MATLAB:expectedReal", "Expected the image to be real.")
    if not numel(image):
        return [image] * len(ranks)
    shape, count = pad(shape_of(image), domain.ndim), int(domain.sum())
    before = [(n - 1) // 2 for n in domain.shape]
    padded, views = padded_views(image, before, [n // 2 for n in domain.shape], fill)
    on_host = type(padded) is np.ndarray
    if on_host and count * padded.itemsize > _MOST_NETWORK_BYTES:
        origin, numbers = (
            [n % 2 - 1 for n in domain.shape],
            padded.view(np.uint8) if padded.dtype.kind == "b" else padded,
        )
        filtered = (
            scipy.ndimage.rank_filter(numbers, rank, footprint=domain, origin=origin) for rank in ranks
        )
        return [normalize(views.window(each, before, shape).astype(padded.dtype)) for each in filtered]
    parts = [views.window(padded, start, shape) for start in np.argwhere(domain).tolist()]
    if not on_host and count > _MOST_FUSED:
        ordered = prims.sort(concatenate(len(shape), parts), len(shape))
        return [prims.take(ordered, len(shape), rank, 1, 1) for rank in ranks]
    if not on_host:
        return _through_network(parts, ranks, views)
    axis = len(shape) - 1 if padded.flags.f_contiguous else 0
    # Strips stay in the cache.
    strips = [
        np.array_split(each, min(each.nbytes // _STRIP_BYTES + 1, shape[axis] or 1), axis) for each in parts
    ]
    found = [_through_network(list(each), ranks, views) for each in zip(*strips, strict=True)]
    return [normalize(np.concatenate(each, axis)) for each in zip(*found, strict=True)]


def _padding(word: Value) -> Value:
    name = parse_choice(word, ("zeros", "symmetric", "replicate"))
    return 0.0 if name == "zeros" else name


def _define_median(rank: int, usual: str) -> None:
    name = f"medfilt{rank}"

    @builtin(name, lazy=True)
    @described(
        f"{name}(A,size,padding) is the median of each neighbourhood in {rank} dimensions.\n\n"
        f"The padding is 'zeros', 'symmetric' or 'replicate', and by default '{usual}'.",
        f"isequal({name}([1 9 2 3], [1 3{' 1' * (rank - 2)}], 'zeros'), [1 2 3 2])",
    )
    def median(image: Value, *args: Value) -> Value:
        rest = list(args)
        fill = _padding(rest.pop() if rest and is_text(rest[-1]) else usual)
        size = parse_ints(rest[0]) if rest else [3] * rank
        if len(shape_of(image)) > rank or len(size) != rank or len(rest) > 1:
            raise bad_image(name, f"Expected an image of {rank} dimensions, and a size with {rank} elements.")
        count = math.prod(size)
        low, *high = _ranked(image, np.ones(size, bool), sorted({(count - 1) // 2, count // 2}), fill)
        return (
            in_class_of_image(m.times(m.plus(floating(low), floating(high[0])), 0.5), image) if high else low
        )


_define_median(2, "zeros")
_define_median(3, "symmetric")


@builtin("ordfilt2", lazy=True)
def ordfilt2(image: Value, order: Value, domain: Value, padding: Value = "zeros") -> Value:
    """ordfilt2(A,k,domain,padding) is the kth least of the neighbours that a domain marks.

    Example:
        assert(isequal(ordfilt2([1 9 2 3], 3, [1 1 1]), [9 9 9 3]))
    """
    if len(shape_of(image)) > 2 or not 1 <= to_int(order) <= mask_of(domain).sum():
        raise bad_image("ordfilt2", "Expected a 2-D image, and an order from 1 to the number of neighbours.")
    return _ranked(image, mask_of(domain), [to_int(order) - 1], _padding(padding))[0]


@builtin("rangefilt", lazy=True)
def rangefilt(image: Value, domain: Value = None) -> Value:
    """rangefilt(I,nhood) is the greatest less the least pixel of each neighbourhood.

    Example:
        assert(isequal(rangefilt([1 9 2 3]), [8 8 7 1]))
    """
    mask = np.ones((3, 3), bool) if domain is None else mask_of(domain)
    return m.minus(dilated(image, np.flip(mask)), eroded(image, mask))


@builtin("stdfilt", lazy=True)
def stdfilt(image: Value, domain: Value = None) -> Value:
    """stdfilt(I,nhood) is the standard deviation of each neighbourhood.

    Example:
        assert(isequal(stdfilt([2 4 6], [1 1 1]) == 2, [false true false]))
    """
    taps, values = np.ones((3, 3)) if domain is None else mask_of(domain) * 1.0, as_double(image)
    sums, squares = (correlated(each, taps, "symmetric") for each in (values, m.times(values, values)))
    spread = m.minus(squares, m.rdivide(m.times(sums, sums), float(taps.sum())))
    return m.sqrt(m.max(m.rdivide(spread, max(float(taps.sum()) - 1, 1.0)), 0.0))


@builtin("entropyfilt")
def entropyfilt(image: Value, domain: Value = None) -> Value:
    """entropyfilt(I,nhood) is the entropy of the 256 grey levels in each neighbourhood, by default of 9-by-9.

    Example:
        J = entropyfilt(uint8([1 2 3]), [1 1 1]); assert(abs(J(2) - log2(3)) < 1e-12)
    """
    mask, levels = (
        np.ones((9, 9), bool) if domain is None else mask_of(domain),
        np.atleast_3d(to_array(in_class(image, "uint8"))),
    )
    (top, left), (rows, columns, _) = (n // 2 for n in mask.shape), levels.shape
    padded, entropy = (
        np.pad(levels, [(top, top), (left, left), (0, 0)], "symmetric"),
        optional("skimage.filters.rank").entropy,
    )
    return np.dstack(
        [
            entropy(each.copy(), mask)[top : top + rows, left : left + columns]
            for each in np.moveaxis(padded, 2, 0)
        ]
    )


def _sliding(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A column for each window that fits, both in column order."""
    windows = np.lib.stride_tricks.sliding_window_view(values, size)
    return windows.transpose(2, 3, 0, 1).reshape(math.prod(size), -1, order="F")


def _centred(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.pad(values, [((n - 1) // 2, n // 2) for n in size])


def _is_distinct(kind: Value) -> bool:
    return parse_choice(kind, ("sliding", "distinct")) == "distinct"


@builtin("im2col")
def im2col(image: Value, block: Value, kind: Value = "sliding") -> Value:
    """im2col(A,[m n],type) has a column for each 'sliding' or 'distinct' block of an image.

    Example:
        assert(isequal(im2col([1 2 3], [1 2]), [1 2; 2 3]) && isequal(im2col([1 2 3], [1 2], 'distinct'), [1 3; 2 0]))
    """
    values, size = plane(image, "im2col"), pair_of(block)
    if not _is_distinct(kind):
        return _sliding(values, size)
    whole = np.pad(values, [(0, -n % side) for n, side in zip(values.shape, size, strict=True)])
    blocks = whole.reshape(size[0], len(whole) // size[0], size[1], -1, order="F")
    return blocks.transpose(0, 2, 1, 3).reshape(math.prod(size), -1, order="F")


@builtin("col2im")
def col2im(columns: Value, block: Value, shape: Value, kind: Value = "sliding") -> Value:
    """col2im(B,[m n],[rows cols],type) makes an image of 'distinct' blocks, or of one result for each 'sliding' one.

    Example:
        assert(isequal(col2im(im2col(magic(3), [2 2], 'distinct'), [2 2], [3 3], 'distinct'), magic(3)))
    """
    (high, wide), (rows, across) = pair_of(block), pair_of(shape)
    if not _is_distinct(kind):
        return to_array(columns).reshape(rows - high + 1, across - wide + 1, order="F")
    down = -(-rows // high)
    blocks = to_array(columns).reshape(high, wide, down, -1, order="F").transpose(0, 2, 1, 3)
    return blocks.reshape(high * down, -1, order="F")[:rows, :across]


@builtin("colfilt", pure=False)
def colfilt(image: Value, block: Value, kind: Value, function: Value, *extras: Value) -> Value:
    """colfilt(A,[m n],type,f) calls f once, on a matrix with a column for each 'sliding' or 'distinct' block.

    Example:
        assert(isequal(colfilt([1 2 3], [1 3], 'sliding', @sum), [3 6 5]))
    """
    values = plane(image, "colfilt")

    def work(columns: Value) -> Value:
        return to_function(function).one(columns, *extras)

    if _is_distinct(kind):
        return col2im(
            work(normalize(im2col(image, block, kind))), block, np.array([values.shape], float), kind
        )
    return prims.reshape(
        work(normalize(_sliding(_centred(values, pair_of(block)), pair_of(block)))), values.shape
    )


@builtin("nlfilter", pure=False)
def nlfilter(image: Value, block: Value, function: Value, *extras: Value) -> Value:
    """nlfilter(A,[m n],f) is f of each sliding block, with zeros beyond the border.

    Example:
        assert(isequal(nlfilter([1 2 3], [1 3], @max), [2 3 3]))
    """
    values, size, work = plane(image, "nlfilter"), pair_of(block), to_function(function).one
    windows = np.lib.stride_tricks.sliding_window_view(_centred(values, size), size)
    results = [to_array(work(normalize(windows[at].copy("F")), *extras)) for at in np.ndindex(values.shape)]
    return np.array(results).reshape(values.shape)


def _by_blocks(
    values: np.ndarray,
    size: Sequence[int],
    border: Sequence[int],
    fill: Value,
    pads: bool,
    work: Callable[..., Value],
) -> Value:
    """`work` gets each block with its border, and where the block begins. Its results are joined."""
    extents = [n + -n % side * pads for n, side in zip(values.shape, size, strict=False)]
    padded = call_builtin(
        "padarray",
        normalize(values),
        normalize(np.add(border, extents) - values.shape[:2] + 0.0),
        fill,
        "post",
    )
    padded = to_array(call_builtin("padarray", padded, np.array([border], float), fill, "pre"))
    rows = []
    for top in range(0, extents[0], size[0]):
        strip = padded[top : top + size[0] + 2 * border[0]]
        lefts = range(0, extents[1], size[1])
        rows.append(
            concatenate(
                1,
                [
                    work(normalize(strip[:, at : at + size[1] + 2 * border[1]].copy("F")), top, at)
                    for at in lefts
                ],
            )
        )
    return concatenate(0, rows)


@builtin("blockproc", pure=False)
def blockproc(image: Value, block: Value, function: Value, *pairs: Value) -> Value:
    """blockproc(A,[m n],f) joins the results of f for each block, which f gets as the field data of a struct.

    Its options are BorderSize, TrimBorder, PadPartialBlocks and PadMethod.

    Example:
        assert(isequal(blockproc([1 2 3], [1 2], @(b) sum(b.data)), [3 3]))
    """
    defaults = {"BorderSize": row(0, 0), "TrimBorder": True, "PadPartialBlocks": False, "PadMethod": 0.0}
    options = parse_pairs(pairs, defaults | {"UseParallel": False, "DisplayWaitbar": False})
    values = to_array(call_builtin("imread", image) if is_text(image) else image)
    border = parse_ints(options["BorderSize"])

    def work(data: Value, top: int, left: int) -> Value:
        inner = normalize(np.subtract(shape_of(data)[:2], np.multiply(border, 2.0)))
        about = struct(
            border=options["BorderSize"],
            blockSize=inner,
            data=data,
            imageSize=row(*values.shape),
            location=row(top + 1, left + 1),
        )
        result = to_function(function).one(about)
        for axis, width in enumerate(border if prims.truth(options["TrimBorder"]) else ()):
            result = prims.take(result, axis, width, 1, max(extent_along(result, axis) - 2 * width, 0))
        return result

    return _by_blocks(
        values, pair_of(block), border, options["PadMethod"], prims.truth(options["PadPartialBlocks"]), work
    )


@builtin("blkproc", pure=False)
def blkproc(image: Value, block: Value, *args: Value) -> Value:
    """blkproc(A,[m n],border,f,...) is the older blockproc: f gets each block, padded with zeros, and what follows.

    Example:
        assert(isequal(blkproc([1 2 3], [1 2], @times, 2), [2 4 6 0]))
    """
    border, (function, *extras) = (
        ([0, 0], args) if args and is_function(args[0]) else (parse_ints(args[0]), args[1:])
    )
    if is_text(function) and not to_str(function).isidentifier():
        function = (
            call_builtin("inline", function, float(len(extras)))
            if extras
            else call_builtin("inline", function)
        )
    work = to_function(function).one
    return _by_blocks(
        to_array(image), pair_of(block), border, 0.0, True, lambda data, *_: work(data, *extras)
    )


@builtin("modefilt")
def modefilt(image: Value, *args: Value) -> Value:
    """modefilt(A,[m n],padding) is the commonest value of each neighbourhood; of several, the centre or the least.

    Example:
        assert(isequal(modefilt([1 1 5 1 2 2], [1 3]), [1 1 1 1 2 2]))
    """
    rest, values = list(args), plane(image, "modefilt")
    fill = _padding(rest.pop() if rest and is_text(rest[-1]) else "symmetric")
    size = pair_of(rest[0] if rest else 3.0)
    padded = to_array(call_builtin("padarray", image, row(size[0] // 2, size[1] // 2), fill))
    windows = np.sort(_sliding(padded, size), 0)
    counts = np.array([(windows == each).sum(axis=0) for each in windows])
    commonest = np.take_along_axis(windows, counts.argmax(axis=0)[None], 0)[0]
    keeps = (windows == values.ravel("F")).sum(axis=0) == counts.max(axis=0)
    return np.where(keeps, values.ravel("F"), commonest).reshape(values.shape, order="F")
