"""`interp1` and its kin: the argument forms of interpolation on grids."""

from __future__ import annotations

import bisect
import math
import weakref
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.graph.bare_scipy import scipy
from mgpu_kernel.graph.nodes import F64, Node, Shape, pad, trim
from mgpu_kernel.library.calculus.grids import EXTRAPOLATING, LOCAL, float_column, parse_method, sample
from mgpu_kernel.library.calculus.piecewise import (
    cubic_pieces,
    fitted,
    interval_of,
    piecewise_values,
    pp_struct,
    sorted_samples,
)
from mgpu_kernel.library.calculus.solver_setup import builtin
from mgpu_kernel.library.host_arrays import doubles, flat, in_class_of
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import count_before_text, parse_axis, parse_choice
from mgpu_kernel.runtime.primitives import is_small, m
from mgpu_kernel.runtime.primitives.elementwise import expanded_shape
from mgpu_kernel.runtime.registry import shortcut
from mgpu_kernel.runtime.reuse import reused
from mgpu_kernel.runtime.values import (
    Value,
    dtype_of,
    is_dlarray,
    is_text,
    is_vector,
    normalize,
    numel,
    shape_of,
    to_array,
    to_int,
    to_str,
)

_PLAIN_METHODS = frozenset((*LOCAL, *EXTRAPOLATING))

# Of full grids, by axis. On the host, a vector is checked with no wait for a GPU.
_lines: weakref.WeakKeyDictionary[Node, dict[int, np.ndarray]] = weakref.WeakKeyDictionary()


def _split(args: Sequence[Value]) -> tuple[list[Value], str, Value]:
    """The data, the method, and what goes outside the grid (None extrapolates)."""
    count = count_before_text(args)
    if count == len(args):
        return list(args), "linear", math.nan
    data, (word, *rest) = list(args[:count]), args[count:]
    if len(rest) > 1:
        raise MatlabError("MATLAB:narginchk:tooManyInputs", "Too many input arguments.")
    if not rest and to_str(word) == "extrap":
        return data, "linear", None
    method = parse_method(word)
    if not rest:
        return data, method, None if method in EXTRAPOLATING else math.nan
    if is_text(rest[0]):
        parse_choice(rest[0], ["extrap"])
        return data, method, None
    if numel(rest[0]) != 1:
        raise MatlabError("MATLAB:interp1:NonScalarExtrapValue", "Extrapolation value must be a scalar.")
    return data, method, rest[0]


def _as_pp(x: Value, v: Value, method: str) -> Value:
    points, values = sorted_samples(flat(x), flat(v) if is_vector(v) else doubles(v), "interp1")
    if method == "linear":
        pieces = np.stack([(np.diff(values, axis=0).T / np.diff(points)).T, values[:-1]])
    elif method in EXTRAPOLATING:
        pieces = cubic_pieces(method, points, values)
    else:
        raise unsupported(f"The 'pp' form of the method '{method}'")
    return pp_struct(points, pieces) | {"orient": "first"}


@builtin("interp1", lazy=True)
def interp1(*args: Value) -> Value:
    """vq = interp1(x,v,xq,method,extrapolation) interpolates a vector, or each column of an array.

    Methods: 'linear', 'nearest', 'previous', 'next', 'pchip', 'cubic', 'makima' and 'spline'. The last
    argument is 'extrap', or the value outside x. Without x, the points are 1:n.

    Example:
        assert(isequaln(interp1([1 2 4], [10 20 0], [1.5 3 5]), [15 10 NaN]))
    """
    if len(args) == 4 and is_text(args[2]) and is_text(args[3]) and to_str(args[3]) == "pp":
        return _as_pp(args[0], args[1], parse_method(args[2]))
    if len(args) == 5 and not numel(args[3]):
        args = (*args[:3], "linear", args[4])
    data, method, fill = _split(args)
    if len(data) not in (2, 3):
        raise MatlabError("MATLAB:interp1:nargin", "Wrong number of input arguments.")
    v, queries = data[-2:]
    one_line = is_vector(v)
    count, *others = (numel(v),) if one_line else shape_of(v)
    x = data[0] if len(data) == 3 else prims.iota((count, 1))
    if not is_vector(x):
        raise MatlabError("MATLAB:interp1:Xvector", "X must be a vector.")
    if numel(x) != count:
        raise MatlabError(
            "MATLAB:interp1:YVectorInvalidNumRows" if one_line else "MATLAB:interp1:YInvalidNumRows",
            "X and V must be of the same length."
            if one_line
            else "LENGTH(X) and SIZE(V,1) must be the same.",
        )
    plain = method == "linear" and one_line and type(fill) is float
    if plain and all(dtype_of(each) is F64 for each in data) and prims.is_host_work(*data):
        return np.interp(doubles(queries), *sorted_samples(flat(x), flat(v), "interp1"), fill, fill)
    result = sample(
        method, [float_column(x)], float_column(v) if one_line else v, [float_column(queries)], fill
    )
    leading = (numel(queries),) if others and is_vector(queries) else shape_of(queries)
    return prims.reshape(result, (*leading, *others))


@shortcut("interp1")
def _small_interp1(
    x: Value, v: Value, queries: Value, method: Value = "linear", beyond: Value = None
) -> Value | None:
    """In a small table whose points rise, as a loop or the function of an ODE looks up its input."""
    if not (
        is_small(x) and is_small(v) and 1 in x.shape and type(method) is str and method in _PLAIN_METHODS
    ):
        return None
    extrapolates = method in EXTRAPOLATING if beyond is None else type(beyond) is str and beyond == "extrap"
    points, rows = x.ravel(), v.ravel() if 1 in v.shape else v
    if (
        not (extrapolates or beyond is None or type(beyond) is float)
        or not len(rows) == points.size > 1
        or np.count_nonzero(points[1:] > points[:-1]) + 1 < points.size
        or not math.isfinite(points.item(-1) - points.item(0))
    ):
        return None
    if type(queries) is float and points.item(0) <= queries < points.item(-1) and method in LOCAL:
        return _at_one_point(points, rows, queries, method)
    if (
        rows.ndim > 1
        or not (type(queries) is float or is_small(queries))
        or not math.isfinite(rows.dot(rows))
    ):
        return None
    fill = math.nan if beyond is None else beyond
    if method == "linear" and not extrapolates:
        return normalize(np.interp(queries, points, rows, fill, fill))
    if method == "linear":
        at = interval_of(points, np.asarray(queries))
        shares = (queries - points.take(at)) / (points[1:] - points[:-1]).take(at)
        return normalize(rows.take(at) * (1 - shares) + rows[1:].take(at) * shares)
    if method not in EXTRAPOLATING:
        return None
    values = piecewise_values(points, fitted(method, points, rows), np.asarray(queries))
    if not extrapolates:
        values = np.where((queries < points[0]) | (queries > points[-1]), fill, values)
    return normalize(values)


def _at_one_point(points: np.ndarray, rows: np.ndarray, query: float, method: str) -> Value:
    at = int(points.searchsorted(query, "right")) - 1
    share = (query - points.item(at)) / (points.item(at + 1) - points.item(at))
    if method == "linear" and share:
        found = rows[at] * (1 - share) + rows[at + 1] * share
    else:
        found = rows[at + (share >= 0.5 if method == "nearest" else method == "next" and share > 0)]
    return float(found) if rows.ndim == 1 else found[None].copy()


def grid_vector(grid: Value, axis: int) -> Value:
    """The column of sample points along an axis, from a vector or from a full grid."""
    if is_vector(grid):
        return float_column(grid)
    if not isinstance(grid, Lazy) or grid.node.varies or is_dlarray(grid):
        return _line_of(grid, axis)
    known = _lines.setdefault(grid.node, {})
    if axis not in known:
        known[axis] = to_array(_line_of(grid, axis)).copy()
        known[axis].flags.writeable = False
    return normalize(known[axis])


def _line_of(grid: Value, axis: int) -> Value:
    extents = pad(shape_of(grid), axis + 1)
    line = prims.view(grid, [(0, 1, extent if at == axis else 1) for at, extent in enumerate(extents)])
    if not prims.truth(m.eq(grid, line)):
        raise MatlabError(
            "MATLAB:griddedInterpolant:InvalidGrid",
            "Input grid is not valid: use MESHGRID for interp2 and interp3, and NDGRID for other functions.",
        )
    return float_column(line)


def spanning(vectors: Sequence[Value]) -> list[Value]:
    """Each vector laid along its own axis, so that together they expand to a grid."""
    return [
        prims.reshape(vector, trim((1,) * axis + (numel(vector),))) for axis, vector in enumerate(vectors)
    ]


def query_columns(queries: Sequence[Value]) -> tuple[list[Value], Shape]:
    """Coordinates that expand to one shape, as columns, and that shape."""
    shape = expanded_shape([shape_of(each) for each in queries])
    return [float_column(prims.expand(each, shape)) for each in queries], shape


def _on_grid(name: str, rank: int | None, args: Sequence[Value]) -> Value:
    """With a rank, the first two coordinates come in `meshgrid`'s order."""
    data, method, fill = _split(args)
    swapped = rank is not None
    if rank is None and data:
        values_first = len(data) <= 2 or len(data) == len(shape_of(data[0])) + 1 and not is_vector(data[0])
        rank = (1 if is_vector(data[0]) else len(shape_of(data[0]))) if values_first else len(data) // 2
    if rank == 1:
        if len(data) == 1 or (len(data) == 2 and numel(data[1]) == 1):
            raise unsupported("Refining a vector with interpn")
        return interp1(*args)
    if not rank or len(data) not in (1, 2, rank + 1, 2 * rank + 1):
        raise MatlabError(f"MATLAB:{name}:nargin", "Wrong number of input arguments.")
    axes = [1, 0, *range(2, rank)] if swapped else list(range(rank))
    values = data[rank] if len(data) > rank + 1 else data[0]
    if len(shape_of(values)) != rank:
        raise MatlabError(f"MATLAB:{name}:InvalidValues", f"The sample values must have {rank} dimensions.")
    if len(data) > rank + 1:
        grids = [grid_vector(data[at], axis) for axis, at in enumerate(axes)]
    else:
        grids = [prims.iota((extent, 1)) for extent in shape_of(values)]
    if len(data) <= 2:
        step = 0.5 ** (to_int(data[1]) if data[1:] else 1)
        queries = spanning([prims.colon(1.0, step, float(extent)) for extent in shape_of(values)])
    else:
        queries = [data[at - rank] for at in axes]
        shapes = {shape_of(each) for each in queries}
        if len(shapes) > 1 and all(sum(extent != 1 for extent in shape) <= 1 for shape in shapes):
            queries = spanning(queries)
    columns, shape = query_columns(queries)
    return prims.pinned_as(prims.reshape(sample(method, grids, values, columns, fill), shape), data)


@builtin("interp2", lazy=True)
def interp2(*args: Value) -> Value:
    """Vq = interp2(X,Y,V,Xq,Yq,method,extrapval) interpolates on a meshgrid. interp2(V,k) halves it k times.

    Methods: 'linear', 'nearest', 'cubic' and 'spline'. A row Xq and a column Yq span a grid.

    Example:
        assert(interp2([0 1], [0 1], [1 2; 3 4], 0.5, 0.25) == 2)
    """
    return _on_grid("interp2", 2, args)


@shortcut("interp2")
def _small_interp2(
    x: Value, y: Value, v: Value, across: Value, down: Value, method: Value = "linear"
) -> Value | None:
    """At one point inside a small table, as a simulation looks up a map on each step."""
    if not (type(across) is float is type(down) and is_small(x) and is_small(y) and is_small(v)):
        return None
    if not (type(method) is str and method == "linear" and (axes := _rising_axes(x, y, v.shape))):
        return None
    (xs, ys), j, i = axes, bisect.bisect(axes[0], across), bisect.bisect(axes[1], down)
    if not (0 < j < len(xs) and 0 < i < len(ys)):
        return None
    s, t = (across - xs[j - 1]) / (xs[j] - xs[j - 1]), (down - ys[i - 1]) / (ys[i] - ys[i - 1])
    upper, lower = (v.item(row, j - 1) * (1 - s) + v.item(row, j) * s for row in (i - 1, i))
    found = upper * (1 - t) + lower * t
    return found if math.isfinite(found) else None


@reused
def _rising_axes(x: np.ndarray, y: np.ndarray, shape: Shape) -> list[list[float]] | None:
    """The points along each side of a table, from vectors or from `meshgrid`, if all is in order."""
    if x.shape == shape == y.shape and (x == x[0]).all() and (y == y[:, :1]).all():
        x, y = x[:1], y[:, :1]
    if not (1 in x.shape and 1 in y.shape and (y.size, x.size) == shape):
        return None
    lines = x.ravel(), y.ravel()
    is_sound = all((each[1:] > each[:-1]).all() and math.isfinite(each[-1] - each[0]) for each in lines)
    return [each.tolist() for each in lines] if is_sound else None


@builtin("interp3", lazy=True)
def interp3(*args: Value) -> Value:
    """Vq = interp3(X,Y,Z,V,Xq,Yq,Zq,method,extrapval) interpolates on a meshgrid, as interp2 does.

    Example:
        assert(interp3(reshape(1:8, 2, 2, 2), 2, 1, 1.5) == 5)
    """
    return _on_grid("interp3", 3, args)


@builtin("interpn", lazy=True)
def interpn(*args: Value) -> Value:
    """Vq = interpn(X1,...,Xn,V,Xq1,...,Xqn,method,extrapval) interpolates on an ndgrid.

    Example:
        assert(interpn([0 1], [0 1], [1 2; 3 4], 0.5, 0.25) == 2.25)
    """
    return _on_grid("interpn", None, args)


@builtin("interpft")
def interpft(x: Value, count: Value, dim: Value = None) -> Value:
    """y = interpft(x,n,dim) resamples a periodic signal at n points, by way of its Fourier transform.

    Example:
        assert(all(abs(interpft([0 1 0 -1], 8) - sin(pi*(0:7)/4)) < 1e-14))
    """
    axis, wanted = parse_axis(dim, x), to_int(count)
    if wanted < 1:
        raise MatlabError("MATLAB:interpft:InvalidN", "N must be a positive integer.")
    values = np.moveaxis(doubles(x).reshape(pad(shape_of(x), axis + 1)), axis, 0)
    stride = math.ceil(len(values) / wanted)  # fewer points are picked from more, and not filtered
    return in_class_of(np.moveaxis(scipy.signal.resample(values, wanted * stride)[::stride], 0, axis), x)
