"""Plots of functions. They are sampled again when their function, range or density is set."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.axes import Axes
from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.graphics.properties import row
from mgpu_kernel.graphics.thinning import flat
from mgpu_kernel.library.plotting.commands import (
    command,
    documented,
    held,
    is_data,
    new_plot,
    new_plot_3d,
    split_style,
)
from mgpu_kernel.library.plotting.lines import make_polar
from mgpu_kernel.library.plotting.shapes import add_patch
from mgpu_kernel.library.plotting.surfaces import MESH
from mgpu_kernel.runtime.calls import FunctionHandle, to_function, too_few_inputs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Object, Value, is_text, numel, shape_of, to_floats, to_str

_CURVE_POINTS, _MARKED_POINTS = 1001, 41
_REFINEMENTS, _MOST_POINTS = 10, 20_000
_STEEP = 0.02  # of a curve's height: a larger step between neighbours is sampled more finely
_RANGES = {"XRange": 0, "TRange": 0, "URange": 0, "YRange": 1, "VRange": 1}
_FUNCTIONS = {"Function": -1, "XFunction": 0, "YFunction": 1, "ZFunction": 2}


def _variables_in(text: str) -> list[str]:
    return sorted(set(re.findall(r"\b[a-hk-z]\b(?!\()", text))) or ["x"]


def _is_formula(value: Value) -> bool:
    """Whether it is text, and no name of a property."""
    return is_text(value) and not (to_str(value).isalpha() and len(to_str(value)) > 1)


def _function(value: Value, names: Sequence[str] = ()) -> FunctionHandle:
    """A handle, from a handle, a name, a constant, or an expression in x and y or in t."""
    if is_data(value):
        return call_builtin("str2func", f"@(varargin) {flat(value)[0]!s} + 0 * varargin{{1}}")
    if isinstance(value, Object) and not isinstance(value, FunctionHandle):
        return call_builtin("matlabFunction", value)
    if not is_text(value) or (to_str(value).isidentifier() and len(to_str(value)) > 1):
        return to_function(value)
    left, equals, right = to_str(value).partition("=")
    text = f"({left})-({right})" if equals else left
    names = names or _variables_in(text)
    return call_builtin("str2func", f"@({','.join(names)})" + re.sub(r"\.?([*/^])", r".\1", text))


def _sample(function: FunctionHandle, *grids: np.ndarray) -> np.ndarray:
    """Real values on a grid, point by point for a function that does not take arrays."""
    try:
        values = function.one(*grids)
    except MatlabError:
        values = None
    if values is None or shape_of(values) != grids[0].shape:
        points = zip(*(grid.ravel().tolist() for grid in grids), strict=True)
        values = np.array([to_floats(function.one(*point)).item() for point in points]).reshape(
            grids[0].shape
        )
    numbers = to_floats(values)
    return np.where(numbers.imag == 0, numbers.real, np.nan)


def _refined(function: FunctionHandle, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points of a curve, closer where it is steep, with a gap at each pole."""
    y = _sample(function, x[None])[0]
    finite = y[np.isfinite(y)]
    height = (np.ptp(np.percentile(finite, [2, 98])) or np.ptp(finite)) if finite.size else 0
    for _ in range(_REFINEMENTS if height else 0):
        steep = np.flatnonzero(
            (abs(np.diff(y)) > _STEEP * height) & (np.minimum(abs(y[1:]), abs(y[:-1])) < 1e3 * height)
        )
        if not steep.size or x.size + steep.size > _MOST_POINTS:
            break
        middles = (x[steep] + x[steep + 1]) / 2
        x, y = np.insert(x, steep + 1, middles), np.insert(y, steep + 1, _sample(function, middles[None])[0])
    poles = np.flatnonzero(
        (y[1:] * y[:-1] < 0) & (np.minimum(abs(y[1:]), abs(y[:-1])) > 10 * height) & (height > 0)
    )
    return np.insert(x, poles + 1, (x[poles] + x[poles + 1]) / 2)[None], np.insert(y, poles + 1, np.nan)[None]


class Sampled(Graphic):
    """One function of x, or of x and y; or one for each coordinate."""

    def __init__(self, kind: str, axes: Axes, functions: list[FunctionHandle], ends: np.ndarray) -> None:
        super().__init__(kind, axes.side)
        self.functions, self.ends = functions, ends.copy()

    def read(self, name: str) -> Value | None:
        if name in _RANGES:
            return self.ends[_RANGES[name], None]
        return (
            self.functions[min(_FUNCTIONS[name], len(self.functions) - 1)]
            if name in _FUNCTIONS
            else super().read(name)
        )

    def write(self, name: str, value: Value) -> None:
        if name in _RANGES:
            self.ends = self.ends.copy()
            self.ends[_RANGES[name]] = flat(value)
        elif name in _FUNCTIONS:
            self.functions = self.functions.copy()
            self.functions[_FUNCTIONS[name]] = _function(value)
        else:
            super().write(name, value)
        if name in (*_RANGES, *_FUNCTIONS, "MeshDensity"):
            self.sample()

    def sample(self) -> None:
        is_explicit, density = len(self.functions) == 1, int(self["MeshDensity"])
        if self.kind != "functionline":
            grids = list(np.meshgrid(*(np.linspace(low, high, density) for low, high in self.ends)))
        else:
            grids = [
                np.linspace(
                    self.ends[0, 0],
                    self.ends[0, 1],
                    max(_MARKED_POINTS if "Marker" in self.props else _CURVE_POINTS, density),
                )[None]
            ]
        if is_explicit and self.kind == "functionline" and "Marker" not in self.props:
            data = list(_refined(self.functions[0], grids[0][0]))
        else:
            data = grids * is_explicit + [_sample(function, *grids) for function in self.functions]
        self.props |= dict(zip(("XData", "YData", "ZData"), data, strict=False))


def _parse(
    args: Sequence[Value], most: int, reach: float
) -> tuple[list[FunctionHandle], np.ndarray, list[Value]]:
    """The functions, the ends of the domain in x, y and z, and the style."""
    if not args:
        raise too_few_inputs()
    functions, rest = [_function(args[0])], list(args[1:])
    if most == 3 and is_text(args[0]) and len(rest) > 1 and all(map(_is_formula, rest[:2])):
        texts = [to_str(each) for each in args[:3]]
        functions, rest = [_function(each, _variables_in(" ".join(texts))) for each in texts], rest[2:]
    while len(functions) < most and rest and isinstance(rest[0], FunctionHandle):
        functions.append(rest.pop(0))
    if rest and is_data(rest[0]) and numel(rest[0]) == 1:  # the size of the grid, for ezsurf and its kin
        rest[:1] = [row(-reach, reach), rest[0]]
    ends = flat(rest.pop(0)) if rest and is_data(rest[0]) else np.array([-reach, reach])
    if rest and is_data(rest[0]) and numel(rest[0]) == 1:
        rest = [*rest[1:], "MeshDensity", rest[0]]
    if ends.size not in (2, 4, 6):
        raise MatlabError(
            "MATLAB:fplot:InvalidInterval", "The interval must be [min max] or [xmin xmax ymin ymax]."
        )
    return functions, np.resize(ends, (3, 2)), rest


def _add(axes: Axes, plot: Sampled, props: dict[str, Value], pairs: Sequence[Value]) -> list[Graphic]:
    plot.props |= props
    plot.update(pairs)
    plot.sample()
    return [axes.side.adopt(plot)]


def _curve(axes: Axes, args: Sequence[Value], dimensions: int, reach: float) -> list[Graphic]:
    if args and isinstance(args[0], Cell):
        return _several(axes, args[0].items(), args[1:], reach)
    functions, ends, rest = _parse(args, dimensions, reach)
    if (
        len(functions) == 1
        and not any(map(is_data, args[1:2]))
        and axes["NextPlot"] == "add"
        and axes.children
    ):
        ends[0] = axes["XLim"]
    if len(functions) == 1 and dimensions == 2 and len(parts := _components(functions[0], ends[0])) > 1:
        return _several(axes, parts, [ends[:1], *rest], reach)
    spec, _, pairs = split_style(rest)
    if dimensions == 3:
        new_plot_3d(axes)
    else:
        new_plot(axes, Box="on")
    colour = {} if "Color" in spec else {"Color": axes.next_color()}
    return _add(axes, Sampled("functionline", axes, functions, ends), colour | spec, pairs)


def _components(function: FunctionHandle, ends: np.ndarray) -> list[FunctionHandle]:
    """One for each value that a function gives at a point."""
    try:
        count = numel(function.one(float(ends.mean())))
    except MatlabError:
        return [function]
    picker = call_builtin("str2func", "@(f, k) @(x) arrayfun(@(t) subsref(f(t), substruct('()', {k})), x)")
    return [picker.one(function, at + 1.0) for at in range(count)] if count > 1 else [function]


def _several(axes: Axes, functions: Sequence[Value], rest: Sequence[Value], reach: float) -> list[Graphic]:
    plots = _curve(axes, [functions[0], *rest], 2, reach)
    with held(axes):
        return plots + [plot for each in functions[1:] for plot in _curve(axes, [each, *rest], 2, reach)]


@command("fplot", in_turn=True)
def fplot(axes: Axes, *args: Value, nargout: int) -> Value:
    """fplot(f, [a b], spec) plots a function, and fplot(fx, fy, [a b]) a curve. The default is [-5 5].

    Example:
        clf; h = fplot(@(x) x.^2, [0 2]); assert(h.YData(end) == 4 && isequal(xlim, [0 2]))
    """
    if nargout == 2:  # the points alone
        (function, *_), ends, _ = _parse(args, 1, 5)
        return tuple(
            each.T for each in _refined(function, np.linspace(ends[0, 0], ends[0, 1], _CURVE_POINTS))
        )
    return _curve(axes, args, 2, 5)


@command("fplot3", "ezplot3", in_turn=True)
def fplot3(axes: Axes, x: Value, y: Value, z: Value, *args: Value) -> list[Graphic]:
    """fplot3(fx, fy, fz, [a b]) plots a curve in three dimensions.

    Example:
        h = fplot3(@cos, @sin, @(t) t, [0 2]); assert(h.ZData(end) == 2)
    """
    return _curve(axes, (x, _function(y), _function(z), *args), 3, 5)


@command("fpolarplot", "ezpolar", in_turn=True)
def fpolarplot(axes: Axes, function: Value, *args: Value) -> list[Graphic]:
    """fpolarplot(f, [a b], spec) plots r = f(theta), by default over one turn.

    Example:
        h = fpolarplot(@(t) 1 + cos(t)); assert(h.YData(1) == 2); clf
    """
    functions, ends, rest = _parse(
        [function, *([] if args and is_data(args[0]) else [row(0, 2 * np.pi)]), *args], 1, 0
    )
    spec, _, pairs = split_style(rest)
    make_polar(axes)
    return _add(
        axes, Sampled("functionline", axes, functions, ends), {"Color": axes.next_color()} | spec, pairs
    )


def _contours(axes: Axes, args: Sequence[Value], reach: float, props: dict[str, Value]) -> list[Graphic]:
    functions, ends, rest = _parse(args, 1, reach)
    spec, _, pairs = split_style(rest)
    new_plot(axes, Box="on")
    is_implicit = "LevelList" in props
    if is_implicit and "Color" not in spec:
        spec["Color"] = axes.next_color()
    props = props | {name.replace("Color", "EdgeColor"): value for name, value in spec.items()}
    plot = Sampled("implicitfunctionline" if is_implicit else "functioncontour", axes, functions, ends[:2])
    return _add(axes, plot, props, pairs)


def _define_surface(name: str, style: dict[str, Value], reach: float) -> None:
    @command(name, in_turn=True)
    @documented(
        f"{name}(f, [xmin xmax ymin ymax]) plots z = f(x, y). Three functions give x, y and z.",
        f"h = {name}(@(x, y) x + y, [0 1]); assert(max(h.ZData(:)) == 2)",
    )
    def plot(axes: Axes, *args: Value) -> list[Graphic]:
        functions, ends, rest = _parse(args, 3, reach)
        spec, _, pairs = split_style(rest)
        new_plot_3d(axes)
        props = style | {key.replace("Color", "FaceColor"): value for key, value in spec.items()}
        (made,) = _add(axes, Sampled("functionsurface", axes, functions, ends[:2]), props, pairs)
        if made["ShowContours"] == "on":
            axes.add(
                "contour", {key: made[key] for key in ("XData", "YData", "ZData")} | {"ZLocation": "zmin"}
            )
        return [made]


def _define_contour(name: str, props: dict[str, Value], reach: float) -> None:
    @command(name, in_turn=True)
    @documented(
        f"{name}(f, [xmin xmax ymin ymax]) draws the contours of f(x, y).",
        f"h = {name}(@(x, y) x + y, [0 1]); assert(max(h.ZData(:)) == 2)",
    )
    def plot(axes: Axes, *args: Value) -> list[Graphic]:
        return _contours(axes, args, reach, props)


for _prefix, _reach in (("f", 5.0), ("ez", 2 * np.pi)):
    _define_surface(_prefix + "surf", {}, _reach)
    _define_surface(_prefix + "mesh", MESH, _reach)
    _define_contour(_prefix + "contour", {}, _reach)
_define_surface("ezsurfc", {"ShowContours": "on"}, 2 * np.pi)
_define_surface("ezmeshc", MESH | {"ShowContours": "on"}, 2 * np.pi)
_define_contour("ezcontourf", {"Fill": "on"}, 2 * np.pi)


@command("fimplicit", in_turn=True)
def fimplicit(axes: Axes, *args: Value) -> list[Graphic]:
    """fimplicit(f, [xmin xmax ymin ymax]) draws the curve f(x, y) = 0.

    Example:
        h = fimplicit(@(x, y) x.^2 + y.^2 - 1, [-2 2]); assert(abs(norm(h.ContourMatrix(:, 2)) - 1) < 1e-3)
    """
    return _contours(axes, args, 5, {"LevelList": row(0)})


@command("fimplicit3", in_turn=True)
def fimplicit3(axes: Axes, *args: Value) -> Graphic:
    """fimplicit3(f, [xmin xmax ymin ymax zmin zmax]) draws the surface f(x, y, z) = 0, as a patch.

    Example:
        h = fimplicit3(@(x, y, z) x.^2 + y.^2 + z.^2 - 1, [-2 2]); assert(abs(norm(h.Vertices(1, :)) - 1) < 0.02)
    """
    (function,), ends, rest = _parse(args, 1, 5)
    spec, _, pairs = split_style(rest)
    dense = [at for at in range(0, len(pairs) - 1, 2) if to_str(pairs[at]).lower() == "meshdensity"]
    count = int(flat(pairs[dense[0] + 1])[0]) if dense else 35
    pairs = [each for at, each in enumerate(pairs) if at - at % 2 not in dense]
    grids = np.meshgrid(*(np.linspace(low, high, count) for low, high in ends))
    found = call_builtin("isosurface", *grids, _sample(function, *grids), 0.0)
    new_plot_3d(axes)
    props = {
        "Vertices": found["vertices"],
        "Faces": found["faces"],
        "FaceVertexCData": found["vertices"][:, 2:],
    }
    return add_patch(axes, props | {"FaceColor": spec.get("Color", "flat"), "EdgeAlpha": 0.3}).update(pairs)


@command("ezplot", in_turn=True)
def ezplot(axes: Axes, function: Value, *args: Value) -> list[Graphic]:
    """ezplot(f, [a b]) plots a function or an expression in text. One of two variables gives f(x, y) = 0.

    Example:
        clf; h = ezplot('x^2', [0 3]); assert(h.YData(end) == 9)
    """
    given = [_function(each) if is_text(each) else each for each in (function, *args)]
    if given[0].text.startswith("@") and call_builtin("nargin", given[0]) == 2:
        plots = _contours(axes, given, 2 * np.pi, {"LevelList": row(0)})
    else:
        plots = _curve(axes, given, 2, 2 * np.pi)
    axes.set("Title", function if is_text(function) else re.sub(r"^@\(.*?\)|\.(?=[*/^])", "", given[0].text))
    return plots
