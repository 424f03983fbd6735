"""Sample functions and surfaces."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.graph.bare_scipy import special
from mgpu_kernel.library.calculus.solver_setup import builtin, solver
from mgpu_kernel.library.host_arrays import doubles, flat, in_class_of
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, normalize, numel, to_float, to_int


def _surface(nargout: int, *coordinates: np.ndarray) -> Value:
    """The coordinates, or with no outputs their picture."""
    if nargout:
        return coordinates
    call_builtin("surf", *map(normalize, coordinates))
    return None


@solver("peaks")
def peaks(first: Value = 49.0, second: Value = None, *, nargout: int) -> Value:
    """Z = peaks(n), peaks(v) or peaks(X,Y) is a sample surface. [X,Y,Z] adds the grid. No output plots it.

    Example:
        assert(abs(peaks(0, 0) - 8/3*exp(-1)) < 1e-14 && isequal(size(peaks), [49 49]))
    """
    if second is None:
        line = np.linspace(-3, 3, to_int(first)) if numel(first) == 1 else flat(first)
        x, y = np.meshgrid(line, line)
    else:
        x, y = doubles(first), doubles(second)
    z = (
        3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
        - np.exp(-((x + 1) ** 2) - y**2) / 3
    )
    return z if nargout == 1 else _surface(nargout, x, y, z)


@builtin("humps")
def humps(x: Value = None, *, nargout: int) -> Value:
    """y = humps(x) is a sample function with peaks near 0.3 and 0.9. [x,y] = humps uses 0:0.05:1.

    Example:
        assert(abs(humps(0.3) - 96.5) < 1e-12)
    """
    points = x if type(x) is float else np.linspace(0, 1, 21) if x is None else doubles(x)
    near, far = points - 0.3, points - 0.9
    y: Value = 1 / (near * near + 0.01) + 1 / (far * far + 0.04) - 6
    y = in_class_of(y, x) if type(x) is np.ndarray else y
    return (points, y) if nargout > 1 else y


def _revolved(radii: np.ndarray, heights: np.ndarray, degrees: np.ndarray) -> tuple[np.ndarray, ...]:
    x, y = np.outer(radii, special.cosdg(degrees)), np.outer(radii, special.sindg(degrees))
    return x + 0.0, y + 0.0, np.outer(heights, np.ones(degrees.size))  # adding zero clears negative zeros


def _unit_sphere(faces: Value) -> tuple[np.ndarray, ...]:
    latitudes = np.linspace(-90, 90, to_int(faces) + 1)
    return _revolved(special.cosdg(latitudes), special.sindg(latitudes), 2 * latitudes)


@solver("sphere")
def sphere(faces: Value = 20.0, *, nargout: int) -> Value:
    """[X,Y,Z] = sphere(n) is the unit sphere with n-by-n faces. With no output it plots.

    Example:
        [X, Y, Z] = sphere(4);
        assert(X(3,3) == 1 && Z(1,1) == -1)
    """
    return _surface(nargout, *_unit_sphere(faces))


@solver("ellipsoid")
def ellipsoid(
    xc: Value, yc: Value, zc: Value, xr: Value, yr: Value, zr: Value, faces: Value = 20.0, *, nargout: int
) -> Value:
    """[X,Y,Z] = ellipsoid(xc,yc,zc,xr,yr,zr,n) takes a centre and semi-axes. With no output it plots.

    Example:
        [X, Y, Z] = ellipsoid(1, 0, 0, 2, 1, 3, 4);
        assert(X(3,3) == 3 && Z(1,1) == -3)
    """
    parts = zip((xc, yc, zc), (xr, yr, zr), _unit_sphere(faces), strict=True)
    return _surface(nargout, *(to_float(centre) + to_float(radius) * unit for centre, radius, unit in parts))


@solver("cylinder")
def cylinder(profile: Value = 1.0, faces: Value = 20.0, *, nargout: int) -> Value:
    """[X,Y,Z] = cylinder(r,n) revolves the radii r, from height 0 to 1, in n faces. With no output it plots.

    Example:
        [X, Y, Z] = cylinder(2, 4);
        assert(isequal(X(1,:), [2 0 -2 0 2]) && Z(2,1) == 1)
    """
    radii = flat(profile).repeat(2 if numel(profile) == 1 else 1)
    return _surface(
        nargout, *_revolved(radii, np.linspace(0, 1, radii.size), np.linspace(0, 360, to_int(faces) + 1))
    )
