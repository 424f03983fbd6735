"""What image functions share: classes of pixel, connectivity, and shifted views on either device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import pad
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.statistics.reduction_arguments import numeric_type
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_ints
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import (
    Value,
    is_logical,
    is_text,
    normalize,
    numel,
    shape_of,
    to_array,
    to_float,
)

_SECONDS_A_PIXEL = 1e-8


def bad_image(name: str, message: str) -> MatlabError:
    return MatlabError(f"images:{name}:invalidInput", message)


def in_class_of_image(result: Value, image: Value) -> Value:
    """Rounded and saturated, but not scaled."""
    dtype = numeric_type(image)
    return m.ge(normalize(result), 0.5) if dtype.kind == "b" else prims.cast(normalize(result), dtype)


def pixel_range(image: Value) -> tuple[float, float]:
    """Black and white."""
    dtype = numeric_type(image)
    return (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)) if dtype.kind in "iu" else (0.0, 1.0)


def to_unit(image: Value) -> np.ndarray:
    """Doubles in which black is 0 and white is 1."""
    black, white = pixel_range(image)
    return (doubles(image) - black) / (white - black)


def from_unit(unit: Value, image: Value) -> Value:
    """Undo `to_unit` of an image."""
    black, white = pixel_range(image)
    return in_class_of_image(m.plus(m.times(normalize(unit), white - black), black), image)


def plane(image: Value, name: str) -> np.ndarray:
    array = to_array(image)
    if array.ndim != 2 or array.dtype.kind not in "fiub":
        raise bad_image(name, "Expected a real, two-dimensional image. Convert a colour one with im2gray.")
    return array


def mask_of(image: Value) -> np.ndarray:
    return to_array(image) != 0


def pair_of(value: Value) -> tuple[int, int]:
    """A size that may be given once for both directions."""
    sizes = parse_ints(value)
    if len(sizes) not in (1, 2) or min(sizes) < 1:
        raise MatlabError("images:validate:badSize", "The size must be one or two positive integers.")
    return sizes[0], sizes[-1]


def with_axes(array: np.ndarray, count: int) -> np.ndarray:
    return array.reshape(pad(array.shape, count))


def neighbours(connectivity: Value, rank: int, *, least: bool = False) -> np.ndarray:
    """A 3-by-3-by-... mask from 4, 8, 6, 18, 26 or a mask. None gives the most neighbours, or the least."""
    if not given(connectivity):
        return scipy.ndimage.generate_binary_structure(rank, 1 if least else rank)
    known = {4.0: (2, 1), 8.0: (2, 2), 6.0: (3, 1), 18.0: (3, 2), 26.0: (3, 3)}
    if numel(connectivity) == 1 and to_float(connectivity) in known:
        mask = scipy.ndimage.generate_binary_structure(*known[to_float(connectivity)])
    elif set(shape_of(connectivity)) == {3}:
        mask = mask_of(connectivity)
    else:
        raise MatlabError("images:validate:badConn", "Connectivity must be 4, 8, 6, 18, 26 or a 3-by-3 mask.")
    mask = mask[(..., *[1] * (mask.ndim - rank))]
    return np.pad(with_axes(mask, rank), [(0, 0)] * mask.ndim + [(1, 1)] * (rank - mask.ndim))


def label(mask: np.ndarray, connectivity: Value = None) -> tuple[np.ndarray, int]:
    """Number the connected regions in column order."""
    labels, count = scipy.ndimage.label(mask.T, neighbours(connectivity, mask.ndim).T)
    return labels.T, count


def smallest_unsigned(labels: np.ndarray) -> np.ndarray:
    return labels.astype(np.min_scalar_type(int(labels.max(initial=0))))


def rounded(values: Any) -> Any:
    """To whole numbers, with halves away from zero."""
    return np.trunc(values + np.copysign(0.5, values)).astype(int)


class Views(NamedTuple):
    """Extremes of shifted copies are a filter. NumPy is quickest for bytes on the host; the primitives fuse."""

    window: Callable[[Any, Sequence[int], Sequence[int]], Any]  # of an array, from some starts, in a shape
    larger: Callable[[Any, Any], Any]
    smaller: Callable[[Any, Any], Any]


def _host_window(x: np.ndarray, starts: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    return x[tuple(slice(at, at + n) for at, n in zip(starts, shape, strict=True))]


def is_for_host(image: Value) -> bool:
    """Whether a filter should call NumPy: no GPU has the image, or would be quicker."""
    return prims.is_host_work(image, cpu_seconds=_SECONDS_A_PIXEL * numel(image))


def padded_views(image: Value, before: Sequence[int], after: Sequence[int], fill: Value) -> tuple[Any, Views]:
    """An image with margins of a value or by a rule of `padarray`, and the way to take views of that."""
    if is_for_host(image):
        array, margins = with_axes(to_array(image), len(before)), list(zip(before, after, strict=True))
        rule = (
            {"mode": fill.replace("replicate", "edge")}
            if is_text(fill)
            else {"constant_values": to_array(fill).item()}
        )
        has_nan = array.dtype.kind == "f" and np.isnan(array).any()
        extremes = (np.fmax, np.fmin) if has_nan else (np.maximum, np.minimum)  # the first two are far slower
        return np.pad(array, margins, **rule), Views(_host_window, *extremes)
    for counts, side in ((before, "pre"), (after, "post")):
        image = call_builtin("padarray", image, np.array([counts], float), fill, side)

    def window(x: Value, starts: Sequence[int], shape: Sequence[int]) -> Value:
        return prims.view(x, [(at, 1, n) for at, n in zip(starts, shape, strict=True)])

    return image, Views(window, *((m.or_, m.and_) if is_logical(image) else (m.max, m.min)))
