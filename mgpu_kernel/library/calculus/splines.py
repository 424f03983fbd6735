"""The spline toolbox's cubic splines, and the calculus of piecewise polynomials."""

from __future__ import annotations

from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.graph.bare_scipy import scipy
from mgpu_kernel.library.calculus.b_splines import as_pieces
from mgpu_kernel.library.calculus.piecewise import pp_struct, ppval, unmkpp
from mgpu_kernel.library.calculus.solver_setup import builtin, solver
from mgpu_kernel.library.host_arrays import doubles, flat, reals
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime.arguments import given, match_word, parse_choice, parse_ints
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Value, is_text, is_vector, numel, to_float, to_int

_ENDS = {"complete": (1, 1), "clamped": (1, 1), "second": (2, 2), "variational": (2, 2)}


def _polynomial(pp: Value) -> Any:
    breaks, coefficients, *_ = unmkpp(as_pieces(pp))
    points, table = flat(breaks), doubles(coefficients)
    return scipy.interpolate.PPoly(table.T.reshape(table.shape[1], points.size - 1, -1), points)


def _as_struct(polynomial: Any) -> dict[str, Value]:
    return pp_struct(polynomial.x, polynomial.c)


def _samples(x: Value, y: Value, extra: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Increasing sites, a row of values for each, and the order that they came in."""
    if isinstance(x, Cell):
        raise unsupported("A spline of several variables")
    sites, values = reals(x, "The sites"), flat(y)[:, None] if is_vector(y) else doubles(y).T
    if len(values) != sites.size + extra:
        raise MatlabError("SPLINES:CHCKXYWP:sitesdontmatchvalues", "There must be one value for each site.")
    order = sites.argsort(kind="stable")
    return sites[order], values[extra // 2 :][order], order


@solver("csapi")
def csapi(x: Value, y: Value, *queries: Value) -> Value:
    """pp = csapi(x,y) is the not-a-knot cubic spline, and csapi(x,y,xq) its values.

    Example:
        assert(abs(csapi(0:3, (0:3).^3, 0.5) - 1/8) < 1e-12)
    """
    return call_builtin("spline", x, y, *queries)


def _end_derivative(sites: np.ndarray, values: np.ndarray, order: int) -> np.ndarray:
    """Of the cubic through the first four samples."""
    return scipy.interpolate.KroghInterpolator(sites[:4], values[:4]).derivative(sites[0], order)


@builtin("csape")
def csape(x: Value, y: Value, conditions: Value = "complete", ends: Value = None) -> Value:
    """pp = csape(x,[e1 y e2],conds) is the cubic spline with chosen end conditions, whose values e may be left out.

    They are 'complete', 'second', 'variational', 'periodic', 'not-a-knot', or the two orders of derivative.

    Example:
        assert(abs(fnval(csape(0:2, [0 1 0], 'variational'), 0.5) - 11/16) < 1e-14)
    """
    rows = flat(y)[:, None] if is_vector(y) else doubles(y).T
    extra = 2 * (len(rows) == numel(x) + 2)
    sites, values, _ = _samples(x, y, extra)
    name = parse_choice(conditions, [*_ENDS, "periodic", "not-a-knot"]) if is_text(conditions) else ""
    orders = _ENDS.get(name) or (() if name else parse_ints(conditions))
    if name == "not-a-knot":
        return _as_struct(scipy.interpolate.CubicSpline(sites, values))
    if not any(orders):  # periodic in the derivatives, whatever the values at the ends
        rise = (values[-1] - values[0]) / (sites[-1] - sites[0])
        level = values - np.outer(sites - sites[0], rise)
        level[-1] = level[0]
        found = scipy.interpolate.CubicSpline(sites, level, bc_type="periodic")
        found.c[2] += rise
        found.c[3] = values[:-1]
        return _as_struct(found)
    stated = rows[[0, -1]] if extra else doubles(ends).reshape(-1, 2).T if given(ends) else None
    if stated is None or name == "variational":
        sides = zip((sites, sites[::-1]), (values, values[::-1]), orders, strict=True)
        stated = np.array([_end_derivative(*side) * (side[2] == 1) for side in sides])
    return _as_struct(
        scipy.interpolate.CubicSpline(sites, values, bc_type=tuple(zip(orders, stated, strict=True)))
    )


@builtin("csaps")
def csaps(x: Value, y: Value, share: Value = None, queries: Value = None, weights: Value = None) -> Value:
    """[pp,p] = csaps(x,y,p,xq,w) is the cubic smoothing spline: p = 0 gives the best line, and 1 interpolates.

    With xq it gives the values. p is chosen from the spacing if it is left out.

    Example:
        assert(norm(csaps(0:2, [0 3 0], 0, 0:2) - 1) < 1e-12)
    """
    every, rows, order = _samples(x, y)
    each_weight = flat(weights)[order] if given(weights) else np.ones(every.size)
    sites, starts = np.unique(every, return_index=True)
    w = np.add.reduceat(each_weight, starts)
    values, h = np.add.reduceat(rows * each_weight[:, None], starts) / w[:, None], np.diff(sites)
    count, bands = sites.size - 2, scipy.sparse.diags_array
    p = to_float(share) if given(share) else -1.0
    if count > 0:  # Reinsch's system for the second derivatives
        bends = bands(
            [1 / h[:-1], -1 / h[:-1] - 1 / h[1:], 1 / h[1:]], offsets=[0, 1, 2], shape=(count, count + 2)
        )
        rough = bands([h[1:-1], 2 * (h[:-1] + h[1:]), h[1:-1]], offsets=[-1, 0, 1], shape=(count, count))
        loose = 6 * bends @ bands(1 / w) @ bends.T
        p = p if 0 <= p <= 1 else 1 / (1 + rough.trace() / loose.trace())
        u = scipy.sparse.linalg.splu(((1 - p) * loose + p * rough).tocsc()).solve(bends @ values)
        values = values - 6 * (1 - p) * (bends.T @ u) / w[:, None]
    pp = _as_struct(scipy.interpolate.CubicSpline(sites, values, bc_type="natural"))
    return ppval(pp, queries) if given(queries) else pp, abs(p)


@builtin("cscvn")
def cscvn(points: Value) -> Value:
    """cscvn(P) is the natural spline curve through the columns of P, or the periodic one if it ends at its start.

    Example:
        assert(norm(fnval(cscvn([0 4; 0 0]), 1) - [2; 0]) < 1e-14)
    """
    rows = doubles(points).T
    times = np.r_[0, np.sqrt(np.linalg.norm(np.diff(rows, axis=0), axis=1)).cumsum()]
    kind = "periodic" if (rows[0] == rows[-1]).all() else "natural"
    return _as_struct(scipy.interpolate.CubicSpline(times, rows, bc_type=kind))


@builtin("fnval")
def fnval(pp: Value, x: Value) -> Value:
    """fnval(pp,x) evaluates a piecewise polynomial, or a sum of B-splines.

    Example:
        assert(fnval(mkpp([0 1], [2 1]), 0.5) == 2)
    """
    pp, x = (pp, x) if isinstance(pp, dict) else (x, pp)
    values = ppval(as_pieces(pp), x)
    if pp.get("form") != "B-":
        return values
    knots, sites = flat(pp["knots"]), doubles(x) if to_int(pp["dim"]) == 1 else flat(x)
    return np.where((sites < knots[0]) | (sites > knots[-1]), 0.0, values)


@builtin("fnder")
def fnder(pp: Value, order: Value = 1.0) -> Value:
    """fnder(pp,n) is the nth derivative of a piecewise polynomial. A negative n integrates.

    Example:
        assert(fnval(fnder(mkpp([0 1], [1 0 0])), 3) == 6)
    """
    return _as_struct(_polynomial(pp).derivative(to_int(order)))


@builtin("fnint")
def fnint(pp: Value, start: Value = 0.0) -> Value:
    """fnint(pp,v) is the integral of a piecewise polynomial whose value at the first break is v.

    Example:
        assert(fnval(fnint(mkpp([0 1], [2 0]), 1), 3) == 10)
    """
    integral = _polynomial(pp).antiderivative()
    integral.c[-1] += flat(start)
    return _as_struct(integral)


def _span(polynomial: Any, interval: Value) -> np.ndarray:
    return flat(interval) if given(interval) else polynomial.x[[0, -1]]


def _roots(polynomial: Any, interval: Value) -> np.ndarray:
    (found,), (low, high) = polynomial.roots(), _span(polynomial, interval)
    found = np.sort(found[(found >= low - 1e-12) & (found <= high + 1e-12)])
    return found[np.diff(found, prepend=-np.inf) > 1e-10 * (high - low)]


@builtin("fnzeros")
def fnzeros(pp: Value, interval: Value = None) -> Value:
    """fnzeros(pp,[a b]) has a column for each zero of a piecewise polynomial, with its place in both rows.

    Example:
        assert(isequal(fnzeros(mkpp([0 2], [1 -1])), [1; 1]))
    """
    return np.tile(_roots(_polynomial(pp), interval), (2, 1))


@builtin("fnmin")
def fnmin(pp: Value, interval: Value = None) -> tuple[Value, Value]:
    """[v,x] = fnmin(pp,[a b]) is the least value of a piecewise polynomial, and its place.

    Example:
        [v, x] = fnmin(mkpp([0 3], [1 -2 0])); assert(v == -1 && x == 1)
    """
    polynomial = _polynomial(pp)
    places = np.r_[_span(polynomial, interval), _roots(polynomial.derivative(), interval)]
    return polynomial(places).min(), places[polynomial(places).argmin()]


@solver("fnplt")
def fnplt(pp: Value, *args: Value, nargout: int) -> Value:
    """fnplt(pp,spec,[a b],width) draws a piecewise polynomial or a curve. With an output it gives the points.

    Example:
        P = fnplt(mkpp([0 1], [2 0])); assert(isequal(P(:, end), [1; 2]))
    """
    polynomial, numbers = _polynomial(pp), {numel(each): each for each in args if not is_text(each)}
    low, high = _span(polynomial, numbers.get(2))
    x = np.union1d(np.linspace(low, high, 201), polynomial.x.clip(low, high))
    points = np.c_[x, polynomial(x)].T if polynomial.c.shape[2] == 1 else polynomial(x).T
    if nargout:
        return points, x
    spec = [each for each in args if is_text(each) and not match_word(each, ["jumps"])]
    perform(("plot" if len(points) == 2 else "plot3", *points[:3], *spec, "LineWidth", numbers.get(1, 1.0)))
    return None
