"""Dilation and erosion, reconstruction, and what is built from them."""

from __future__ import annotations

import functools
import math

import numpy as np
import scipy

from mgpu_kernel.errors import unsupported
from mgpu_kernel.graph.nodes import F32, F64, pad, trim
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.images.elements import Element, element_of
from mgpu_kernel.library.images.pixels import (
    bad_image,
    in_class_of_image,
    label,
    mask_of,
    neighbours,
    padded_views,
    smallest_unsigned,
    with_axes,
)
from mgpu_kernel.library.statistics.reduction_arguments import numeric_type
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    Value,
    is_float,
    is_logical,
    is_text,
    normalize,
    numel,
    shape_of,
    to_array,
    to_float,
    to_int,
)

builtin = topic("Images", pure=True)


def _vertical_runs(mask: np.ndarray) -> list[tuple[int, tuple[int, ...]]]:
    """The length and the start of each, shortest first."""
    steps = np.diff(mask.astype(np.int8), axis=0, prepend=0, append=0).T
    starts, stops = np.argwhere(steps == 1)[:, ::-1].tolist(), np.argwhere(steps == -1)[:, -1].tolist()
    return sorted((stop - start[0], tuple(start)) for start, stop in zip(starts, stops, strict=True))


def _extreme(image: Value, element: Element, grow: bool, full: bool = False) -> Value:
    """Dilate or erode. Extremes down the columns are found by doubling, and shared by the runs of the element."""
    rank = max(len(shape_of(image)), element.mask.ndim)
    mask = with_axes(element.mask, rank)
    before, after = [(n - 1) // 2 for n in mask.shape], [n // 2 for n in mask.shape]
    if grow:
        mask, before, after = np.flip(mask), after, before
    if full:
        before = after = [n - 1 for n in mask.shape]
    source = image if element.heights is None else prims.cast(image, F64)
    dtype = numeric_type(source)
    nothing = (not grow) if dtype.kind == "b" else prims.cast(-math.inf if grow else math.inf, dtype)
    columns, views = padded_views(source, before, after, nothing)
    extents = list(pad(shape_of(columns), rank))
    shape, pick = np.subtract(extents, mask.shape) + 1, views.larger if grow else views.smaller
    if not mask.any() or not numel(image):
        return in_class_of_image(prims.expand(nothing, trim(shape.tolist())), image)
    if element.heights is not None:
        heights = with_axes(np.flip(element.heights) if grow else -element.heights, rank)
        parts = (
            m.plus(normalize(views.window(columns, at, shape.tolist())), float(heights[tuple(at)]))
            for at in np.argwhere(mask).tolist()
        )
        return in_class_of_image(functools.reduce(m.max if grow else m.min, parts), image)
    span, result = 1, None
    for length, start in _vertical_runs(mask):
        while span < length:
            step = min(span, length - span)
            span, extents[0] = span + step, extents[0] - step
            columns = pick(*(views.window(columns, [at] + [0] * (rank - 1), extents) for at in (0, step)))
        part = views.window(columns, start, shape.tolist())
        result = part if result is None else pick(result, part)
    return normalize(result)


def dilated(image: Value, element: Value) -> Value:
    return _extreme(image, element_of(element), grow=True)


def eroded(image: Value, element: Value) -> Value:
    return _extreme(image, element_of(element), grow=False)


def _define_extreme(name: str, verb: str, expected: str) -> None:
    @builtin(name, lazy=True)
    @described(
        f"{name}(I,SE) {verb} an image by a strel, or by a neighbourhood of zeros and ones. 'full' may follow.",
        f"isequal({name}([1 1 0 1 0 0 0], [1 1 1]), {expected})",
    )
    def morph(image: Value, element: Value, part: Value = "same") -> Value:
        return _extreme(
            image, element_of(element), name == "imdilate", parse_choice(part, ("same", "full")) == "full"
        )


_define_extreme("imdilate", "dilates", "[1 1 1 1 1 0 0]")
_define_extreme("imerode", "erodes", "[1 0 0 0 0 0 0]")


@builtin("imopen", lazy=True)
def imopen(image: Value, element: Value) -> Value:
    """imopen(I,SE) erodes and then dilates, which removes small bright details.

    Example:
        assert(isequal(imopen([1 1 0 1 0], [1 1 1]), [1 1 0 0 0]))
    """
    return dilated(eroded(image, element), element)


@builtin("imclose", lazy=True)
def imclose(image: Value, element: Value) -> Value:
    """imclose(I,SE) dilates and then erodes, which fills small dark gaps. There are zeros beyond the border.

    Example:
        assert(isequal(imclose([0 1 0 1 0], [1 1 1]), [0 1 1 1 0]))
    """
    reach = [n // 2 for n in pad(element_of(element).mask.shape, len(shape_of(image)))]
    closed = eroded(dilated(call_builtin("padarray", image, np.array([reach], float)), element), element)
    return prims.view(
        closed, [(at, 1, n) for at, n in zip(reach, pad(shape_of(image), len(reach)), strict=True)]
    )


def _excess(a: Value, b: Value) -> Value:
    return m.and_(a, m.not_(b)) if is_logical(a) else m.minus(a, b)


@builtin("imtophat", lazy=True)
def imtophat(image: Value, element: Value) -> Value:
    """imtophat(I,SE) is what imopen removes.

    Example:
        assert(isequal(imtophat([1 1 5 1 1], [1 1 1]), [0 0 4 0 0]))
    """
    return _excess(image, imopen(image, element))


@builtin("imbothat", lazy=True)
def imbothat(image: Value, element: Value) -> Value:
    """imbothat(I,SE) is what imclose adds.

    Example:
        assert(isequal(imbothat([5 5 1 5 5], [1 1 1]), [0 0 4 0 0]))
    """
    return _excess(imclose(image, element), image)


@builtin("bwhitmiss", lazy=True)
def bwhitmiss(image: Value, hit: Value, miss: Value = None) -> Value:
    """bwhitmiss(BW,SE1,SE2) marks where SE1 fits the objects and SE2 the background. Or give 1, -1 and 0 in one.

    Example:
        assert(isequal(bwhitmiss([0 1 0 1 1 0], [-1 1 -1]), [0 1 0 0 0 0]))
    """
    hit, miss = (m.eq(hit, 1.0), m.eq(hit, -1.0)) if miss is None else (hit, miss)
    return m.and_(eroded(m.ne(image, 0.0), hit), eroded(m.eq(image, 0.0), miss))


@builtin("bwperim")
def bwperim(image: Value, connectivity: Value = None) -> Value:
    """bwperim(BW,conn) marks the pixels of objects that touch the background or the border.

    Example:
        assert(isequal(bwperim(ones(3)), [1 1 1; 1 0 1; 1 1 1]))
    """
    mask = mask_of(image)
    return mask & ~scipy.ndimage.binary_erosion(mask, neighbours(connectivity, mask.ndim, least=True))


@builtin("conndef")
def conndef(rank: Value, kind: Value) -> Value:
    """conndef(n,'minimal') and conndef(n,'maximal') are connectivities in n dimensions.

    Example:
        assert(nnz(conndef(2, 'minimal')) == 5)
    """
    return neighbours(None, to_int(rank), least=parse_choice(kind, ("minimal", "maximal")) == "minimal") * 1.0


def reconstructed(marker: np.ndarray, mask: np.ndarray, connectivity: Value = None) -> np.ndarray:
    """A marker, dilated under a mask until it changes no more."""
    if mask.dtype.kind == "b":
        labels, count = label(mask, connectivity)
        return mask & (np.bincount(labels[marker != 0], minlength=count + 1) > 0)[labels]
    footprint = neighbours(connectivity, mask.ndim)
    return optional("skimage.morphology").reconstruction(np.minimum(marker, mask), mask, footprint=footprint)


@builtin("imreconstruct")
def imreconstruct(marker: Value, mask: Value, connectivity: Value = None) -> Value:
    """imreconstruct(marker,mask,conn) dilates a marker under a mask until it changes no more.

    Example:
        assert(isequal(imreconstruct([0 2 0 0 0], [3 3 1 4 0]), [2 2 1 1 0]))
    """
    if shape_of(marker) != shape_of(mask):
        raise bad_image("imreconstruct", "The marker and the mask must have the same size.")
    return in_class_of_image(reconstructed(to_array(marker), to_array(mask), connectivity), mask)


def _from_border(values: np.ndarray, connectivity: Value) -> np.ndarray:
    """What can be reached from the border."""
    inside = scipy.ndimage.binary_erosion(np.ones(values.shape, bool), neighbours(connectivity, values.ndim))
    return reconstructed(np.where(inside, values.min(initial=0), values), values, connectivity)


@builtin("imfill")
def imfill(image: Value, *args: Value) -> Value:
    """imfill(I,'holes') fills what the background cannot reach from the border. A connectivity may precede 'holes'.

    imfill(BW,locations,conn) fills the background from linear indices, or from rows of subscripts.

    Example:
        assert(all(imfill(magic(3) ~= 5, 'holes'), 'all') && isequal(imfill([0 1 0] > 0, 1), [1 1 0]))
    """
    rest, holes = (
        [each for each in args if not is_text(each)],
        [parse_choice(each, ["holes"]) for each in args if is_text(each)],
    )
    values = to_array(image)
    if (
        values.dtype.kind == "b"
        and not holes
        and not (rest and given(rest[0]) and shape_of(rest[0]) != (3, 3))
    ):
        raise unsupported("imfill at places picked with the mouse (add 'holes', or the locations)")
    places = doubles(rest.pop(0)).astype(int) - 1 if values.dtype.kind == "b" and not holes else None
    touching = neighbours(rest[0] if rest else None, values.ndim, least=True)
    if places is not None:
        seeds = np.zeros(values.shape, bool)
        seeds[np.unravel_index(places, values.shape, "F") if places.shape[1] == 1 else tuple(places.T)] = True
        return values | reconstructed(seeds, ~values, touching)
    if np.isin(values, (0, 1)).all():
        return in_class_of_image(~_from_border(values == 0, touching), image)
    return in_class_of_image(-_from_border(-doubles(image), touching), image)


@builtin("imclearborder")
def imclearborder(image: Value, connectivity: Value = None) -> Value:
    """imclearborder(I,conn) removes the bright structures that touch the border.

    Example:
        A = false(4, 5); A([1 11]) = true; assert(find(imclearborder(A)) == 11)
    """
    return _excess(image, in_class_of_image(_from_border(to_array(image), connectivity), image))


def regional_maxima(values: np.ndarray, connectivity: Value) -> np.ndarray:
    """Plateaus with no higher neighbour."""
    touching = neighbours(connectivity, values.ndim)
    tops = values == to_array(dilated(normalize(values), touching))
    below = to_array(dilated(normalize(np.where(tops, -np.inf, values)), touching))
    return tops & ~reconstructed(tops & (below == values), tops, connectivity)


def _lowered(values: np.ndarray, depth: Value, connectivity: Value) -> np.ndarray:
    return reconstructed(values - to_float(depth), values, connectivity)


def _define_extrema(kind: str, sign: int) -> None:
    data = f"{sign} * [1 5 1 2 1]"

    @builtin(f"imregional{kind}")
    @described(
        f"imregional{kind}(I,conn) marks the plateaus that are local {kind}ima.",
        f"isequal(imregional{kind}({data}), [0 1 0 1 0])",
    )
    def regional(image: Value, connectivity: Value = None) -> Value:
        return regional_maxima(sign * doubles(image), connectivity)

    @builtin(f"imh{kind}")
    @described(
        f"imh{kind}(I,h,conn) levels the local {kind}ima that stand out by less than h.",
        f"isequal(imh{kind}({data}, 2), {sign} * [1 3 1 1 1])",
    )
    def levelled(image: Value, depth: Value, connectivity: Value = None) -> Value:
        return in_class_of_image(sign * _lowered(sign * doubles(image), depth, connectivity), image)

    @builtin(f"imextended{kind}")
    @described(
        f"imextended{kind}(I,h,conn) is imregional{kind} of imh{kind}.",
        f"find(imextended{kind}({data}, 2)) == 2",
    )
    def extended(image: Value, depth: Value, connectivity: Value = None) -> Value:
        return regional(levelled(image, depth, connectivity), connectivity)


_define_extrema("max", 1)
_define_extrema("min", -1)


@builtin("imimposemin")
def imimposemin(image: Value, markers: Value, connectivity: Value = None) -> Value:
    """imimposemin(I,BW,conn) changes an image so that its only regional minima are where BW is true.

    Example:
        assert(find(imregionalmin(imimposemin([1 5 2 6], [0 0 1 0]))) == 3)
    """
    values = doubles(image)
    step = (np.ptp(values[np.isfinite(values)]) * 0.001 or 0.1) if is_float(image) else 1.0
    seeds = np.where(mask_of(markers), np.inf, -np.inf)
    return in_class_of_image(-reconstructed(seeds, np.maximum(-values - step, seeds), connectivity), image)


@builtin("watershed")
def watershed(image: Value, connectivity: Value = None) -> Value:
    """watershed(A,conn) numbers the basin of each regional minimum. The ridges between them are zero.

    Example:
        assert(isequal(watershed([1 2 5 2 1]), uint8([1 1 0 2 2])))
    """
    values = doubles(image)
    markers = label(regional_maxima(-values, connectivity), connectivity)[0]
    flood = optional("skimage.segmentation").watershed
    ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    touching = neighbours(connectivity, values.ndim)
    basins = flood(ranks, markers, touching)
    return smallest_unsigned(np.where(_ridges(basins, ranks, touching), 0, basins))


def _ridges(basins: np.ndarray, heights: np.ndarray, touching: np.ndarray) -> np.ndarray:
    """Of any two neighbours in different basins, the higher. So no two basins touch, even at a corner."""
    order = heights.astype(np.int64) * (basins.max() + 1) + basins
    others, levels, ridges = (
        np.pad(basins, 1, "edge"),
        np.pad(order, 1, constant_values=order.max()),
        np.zeros(basins.shape, bool),
    )
    for start in np.argwhere(touching):
        window = tuple(map(slice, start, start + basins.shape))
        ridges |= (others[window] != basins) & (levels[window] < order)
    return ridges


@builtin("bwdist")
def bwdist(image: Value, metric: Value = "euclidean", *, nargout: int) -> tuple[Value, ...]:
    """[D,idx] = bwdist(BW,method) is the distance to the nearest pixel that is not zero, and that pixel's index.

    The method is 'euclidean', 'cityblock', 'chessboard' or 'quasi-euclidean'.

    Example:
        assert(isequal(bwdist([1 0 0]), single([0 1 2])))
    """
    name, empty = (
        parse_choice(metric, ("euclidean", "cityblock", "chessboard", "quasi-euclidean")),
        ~mask_of(image),
    )
    if empty.all():
        return np.full(empty.shape, np.inf, F32), np.zeros(empty.shape, np.uint32)
    if name == "quasi-euclidean":
        if nargout > 1:
            raise unsupported("The second output of bwdist with 'quasi-euclidean'")
        paths = optional("skimage.graph").MCP_Geometric(np.ones(empty.shape))
        return (paths.find_costs(np.argwhere(~empty))[0].astype(F32),)
    if name == "euclidean":
        distances, nearest = scipy.ndimage.distance_transform_edt(empty, return_indices=True)
    else:
        distances, nearest = scipy.ndimage.distance_transform_cdt(
            empty, name.replace("cityblock", "taxicab"), return_indices=True
        )
    return distances.astype(F32), (np.ravel_multi_index(nearest, empty.shape, order="F") + 1).astype(
        np.uint32
    )


@builtin("bwulterode")
def bwulterode(image: Value, metric: Value = "euclidean", connectivity: Value = None) -> Value:
    """bwulterode(BW,method,conn) marks what erosion leaves last of each object.

    Example:
        assert(find(bwulterode([0 1 1 1 0])) == 3)
    """
    return regional_maxima(bwdist(m.eq(image, 0.0), metric, nargout=1)[0], connectivity)
