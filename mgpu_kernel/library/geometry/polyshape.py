"""Polygons as values, on Shapely."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.records import property_list
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime import stores
from mgpu_kernel.runtime.arguments import take_pairs
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.display.style import size_text
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Cell, Object, Value, normalize, numel, object_array
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Geometry", pure=True)
_GAP = np.full((1, 2), np.nan)


def shapely() -> Any:
    return optional("shapely")


def _signed_area(ring: np.ndarray) -> float:
    return float((ring[:, 0] * np.roll(ring[:, 1], -1) - ring[:, 1] * np.roll(ring[:, 0], -1)).sum() / 2)


def _tidied(ring: np.ndarray, is_hole: bool, keeps_collinear: bool) -> np.ndarray:
    """From the same first vertex: clockwise, or the other way for a hole, and with no vertex that adds nothing."""
    ring = ring[(ring != np.roll(ring, -1, axis=0)).any(axis=1)]
    if not keeps_collinear:
        back, ahead = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
        bends = abs(back[:, 0] * ahead[:, 1] - back[:, 1] * ahead[:, 0])
        ring = ring[bends > 1e-13 * np.hypot(*back.T) * np.hypot(*ahead.T)]
    return ring if (_signed_area(ring) > 0) == is_hole else np.roll(ring[::-1], 1, axis=0)


class Outline:
    """One shape. Each of its regions is a list of rings: the outer one, and then the holes."""

    def __init__(self, regions: list[list[np.ndarray]]) -> None:
        self.regions = regions

    @classmethod
    def of(cls, geometry: Any, keeps_collinear: bool = False) -> Outline:
        parts = [
            each
            for each in shapely().get_parts(shapely().get_parts(geometry))
            if each.geom_type == "Polygon" and each.area
        ]
        return cls(
            [
                [
                    _tidied(np.array(ring.coords), at > 0, keeps_collinear)
                    for at, ring in enumerate([each.exterior, *each.interiors])
                ]
                for each in parts
            ]
        )

    @functools.cached_property
    def geometry(self) -> Any:
        return shapely().MultiPolygon([(outer, holes) for outer, *holes in self.regions])

    @property
    def rings(self) -> list[np.ndarray]:
        return [ring for region in self.regions for ring in region]

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Outline:
        return Outline(
            [[_tidied(move(ring), at > 0, True) for at, ring in enumerate(region)] for region in self.regions]
        )


def with_gaps(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Rows of points, with a row of NaN between each two lines."""
    return np.vstack([np.zeros((0, 2)), *(part for line in lines for part in (_GAP, line))])[1:]


class PolyShape(Object):
    """An array of `Outline`s."""

    class_name = "polyshape"
    is_handle = False
    properties = ("Vertices", "NumRegions", "NumHoles")

    def __init__(self, data: np.ndarray) -> None:
        self.data = data

    @classmethod
    def of(cls, *outlines: Outline) -> PolyShape:
        return cls(object_array(outlines, (len(outlines), 1)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def only(self) -> Outline:
        if self.data.size != 1:
            raise MatlabError("MATLAB:polyshape:scalarPolyshapeError", "Input polyshape must be a scalar.")
        return self.data.item()

    def each(self, function: Callable[[Outline], Any], kind: type = float) -> np.ndarray:
        return np.frompyfunc(function, 1, 1)(self.data).astype(kind)

    def rearranged(self, rearrange: Callable[[np.ndarray], Value]) -> Value:
        return PolyShape(rearrange(Cell(self.data)).data)  # type: ignore[arg-type]

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        return PolyShape(self.data.T) if name == "transpose" else super().operate(name, operands)

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return [PolyShape(index(Cell(self.data), args).data)]

    def set_paren(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        stored = stores.store(Cell(self.data), False, args, Cell(shapes(value).data)).data
        return PolyShape(
            np.frompyfunc(lambda each: each if isinstance(each, Outline) else Outline([]), 1, 1)(stored)
        )

    def stored_into(self, target: Value, args: Sequence[Value]) -> Value:
        return (
            super().stored_into(target, args)
            if numel(target)
            else PolyShape(np.empty((0, 0), object)).set_paren(args, self, True)
        )

    def delete(self, args: Sequence[Value]) -> Value:
        return PolyShape(stores.delete(Cell(self.data), args).data)

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        return PolyShape(concatenate(axis, [Cell(shapes(each).data) for each in parts]).data)

    def field_list(self, name: str) -> Sequence[Value] | None:
        if name not in self.properties or self.data.size == 1:
            return None
        return [normalize(PolyShape.of(each).get_field(name)) for each in self.data.ravel(order="F")]

    def get_field(self, name: str) -> Value | None:
        if name not in self.properties:
            return None
        rings, count = self.only.rings, len(self.only.regions)
        return {"Vertices": with_gaps(rings), "NumRegions": count, "NumHoles": len(rings) - count}[name]

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        return (
            polyshape(value, "KeepCollinearPoints", True)
            if name == "Vertices"
            else super().set_field(name, value, owned)
        )

    def contents(self) -> Value:
        return Cell(np.frompyfunc(lambda each: Cell.of(each.rings), 1, 1)(self.data))

    def describe(self) -> str:
        if self.data.size == 1:
            return property_list(
                "polyshape", {name: normalize(self.get_field(name)) for name in self.properties}
            )
        return "\n".join(
            [
                f"  {size_text(self.shape)} polyshape array with properties:",
                "",
                *(f"    {each}" for each in self.properties),
            ]
        )


def shapes(value: Value) -> PolyShape:
    if not isinstance(value, PolyShape):
        raise MatlabError("MATLAB:polyshape:polyshapeTypeError", "Input must be a polyshape.")
    return value


def points_of(args: Sequence[Value]) -> np.ndarray:
    """From a matrix with two columns, or from x and y, which may be cells of vectors."""
    if len(args) == 2 and isinstance(args[0], Cell):
        return with_gaps([points_of(pair) for pair in zip(args[0].items(), args[1].items(), strict=True)])
    is_paired = len(args) == 2 and numel(args[0]) == numel(args[1])
    points = (
        np.column_stack([flat(each) for each in args])
        if is_paired
        else doubles(args[0])
        if args
        else np.zeros((0, 2))
    )
    if len(args) > 1 + is_paired or (points.size and points.shape[1:] != (2,)):
        raise MatlabError(
            "MATLAB:polyshape:twoInputSizeError",
            "Expected x and y of one length, or a matrix with two columns.",
        )
    return points.reshape(-1, 2)


def lines_in(points: np.ndarray) -> list[np.ndarray]:
    parts = np.split(points, np.flatnonzero(np.isnan(points).any(axis=1)))
    return [line for part in parts if len(line := part[~np.isnan(part).any(axis=1)])]


@builtin("polyshape", pure=False)
def polyshape(*args: Value) -> Value:
    """p = polyshape(x,y) or polyshape(P) is a polygon. NaN or cells part boundaries; an inner one is a hole.

    See area, perimeter, centroid, isinterior, union, intersect, subtract, polybuffer and plot.

    Example:
        p = polyshape([0 4 4 0 NaN 1 2 2], [0 0 4 4 NaN 1 1 2]); assert(area(p) == 15.5 && p.NumHoles == 1)
    """
    rest, options = take_pairs(
        args, {"Simplify": True, "KeepCollinearPoints": False, "SolidBoundaryOrientation": "auto"}
    )
    rings = [
        shapely().Polygon(each) for each in lines_in(points_of(rest)) if len(np.unique(each, axis=0)) > 2
    ]
    if not all(each.is_valid for each in rings) and prims.truth(options["Simplify"]):
        warn(
            "MATLAB:polyshape:repairedBySimplify",
            "Polyshape has intersections, so its boundaries have been modified.",
        )
    whole = (
        functools.reduce(shapely().symmetric_difference, map(shapely().make_valid, rings))
        if rings
        else shapely().Polygon()
    )
    keeps_collinear = prims.truth(options["KeepCollinearPoints"]) or not prims.truth(options["Simplify"])
    outline = Outline.of(whole, keeps_collinear)
    for region in outline.regions:  # each ring starts where it was given to
        for at, ring in enumerate(region):
            starts = [
                start
                for each in rings
                for start in np.flatnonzero((ring == each.exterior.coords[0]).all(axis=1))
            ]
            region[at] = np.roll(ring, -starts[0], axis=0) if starts else ring
    return PolyShape.of(outline)


def _define_measure(
    name: str, measure: Callable[[Outline], Any], meaning: str, result: str, kind: type = float
) -> None:
    @builtin(name, on=PolyShape)
    @described(f"{name}(p) is {meaning}.", f"{name}(polyshape([0 3 0], [0 0 4])) == {result}")
    def ask(shape: PolyShape) -> Value:
        return shape.each(measure, kind)


_define_measure("area", lambda p: p.geometry.area, "the area of a polyshape", "6")
_define_measure("perimeter", lambda p: p.geometry.length, "the length of a polyshape's boundaries", "12")
_define_measure("numsides", lambda p: sum(map(len, p.rings)), "the number of sides of a polyshape", "3")
_define_measure("numboundaries", lambda p: len(p.rings), "the number of boundaries of a polyshape", "1")
_define_measure(
    "issimplified", lambda p: p.geometry.is_valid, "true if a polyshape's boundaries do not cross", "1", bool
)


@builtin("centroid", on=PolyShape)
def centroid(shape: PolyShape) -> tuple[Value, ...]:
    """[x,y] = centroid(p) is the centre of a polyshape's area.

    Example:
        assert(centroid(polyshape([0 3 0], [0 0 3])) == 1)
    """
    centres = shape.each(
        lambda p: complex(*p.geometry.centroid.coords[0]) if p.regions else complex(np.nan, np.nan), complex
    )
    return centres.real, centres.imag


@builtin("boundingbox", on=PolyShape)
def boundingbox(shape: PolyShape) -> tuple[Value, ...]:
    """[xlim,ylim] = boundingbox(p) gives the limits of some polyshapes.

    Example:
        assert(isequal(boundingbox(polyshape([1 3 1], [0 0 4])), [1 3]))
    """
    return tuple(shapely().total_bounds(shape.each(lambda p: p.geometry, object).ravel()).reshape(2, 2).T)


@builtin("boundary", on=PolyShape)
def boundary(shape: PolyShape, which: Value = ":") -> tuple[Value, ...]:
    """[x,y] = boundary(p,k) gives the vertices of a polyshape's boundaries, or of some, each back to its first.

    Example:
        assert(isequal(boundary(polyshape([0 3 0], [0 0 4])), [0; 0; 3; 0]))
    """
    rings = index(Cell.of(shape.only.rings), [which]).items()
    return tuple(map(column, with_gaps([np.vstack([ring, ring[:1]]) for ring in rings]).T))


@builtin("ishole", on=PolyShape)
def ishole(shape: PolyShape) -> Value:
    """ishole(p) tells which boundaries of a polyshape are holes.

    Example:
        assert(~ishole(polyshape([0 3 0], [0 0 4])))
    """
    return np.array([_signed_area(ring) > 0 for ring in shape.only.rings])[:, None]


@builtin("isinterior", on=PolyShape)
def isinterior(shape: PolyShape, *args: Value) -> tuple[Value, Value]:
    """[in,on] = isinterior(p,x,y) tells which points are in a polyshape or on its boundary.

    Example:
        assert(isequal(isinterior(polyshape([0 3 0], [0 0 4]), [1 0 5], [1 2 5]), [true; true; false]))
    """
    geometry, (x, y) = shape.only.geometry, points_of(args).T
    inside = shapely().intersects_xy(geometry, x, y)
    return inside[:, None], (inside & ~shapely().contains_xy(geometry, x, y))[:, None]
