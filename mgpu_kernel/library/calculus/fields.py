"""Vector calculus on a grid from meshgrid."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.calculus.solver_setup import builtin
from mgpu_kernel.library.differences import gradient
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.values import Value, is_vector, shape_of


def grid_line(coordinates: Value, axis: int) -> Value:
    """The coordinates along one axis, from a whole grid of them or from a vector."""
    if not is_vector(coordinates):
        for other in reversed(range(len(shape_of(coordinates)))):
            coordinates = coordinates if other == axis else prims.take(coordinates, other, 0, 1, 1)
    return prims.reshape(coordinates, (1, max(shape_of(coordinates))))


def _jacobian(args: Sequence[Value]) -> list[tuple[Value, ...]]:
    """The gradient of each component, from the components with or without coordinates before them."""
    rank = len(shape_of(args[-1])) if args else 0
    if rank not in (2, 3) or len(args) not in (rank, 2 * rank) or len(set(map(shape_of, args[-rank:]))) > 1:
        raise MatlabError(
            "MATLAB:vectorField:invalidInput", "Expected U,V or U,V,W of one size, after any X,Y or X,Y,Z."
        )
    lines = [grid_line(each, axis) for each, axis in zip(args[:-rank], (1, 0, 2), strict=False)]
    return [gradient(component, *lines, nargout=rank) for component in args[-rank:]]


@builtin("divergence", lazy=True, pins=True)
def divergence(*args: Value) -> Value:
    """divergence(X,Y,U,V) or divergence(X,Y,Z,U,V,W) is the divergence of a field. X, Y and Z are optional.

    Example:
        [x, y] = meshgrid(0:2:4); assert(isequal(divergence(x, y, x, 2*y), 3*ones(3)))
    """
    return functools.reduce(m.plus, [slopes[at] for at, slopes in enumerate(_jacobian(args))])


@builtin("curl", lazy=True, pins=True)
def curl(*args: Value, nargout: int) -> tuple[Value, ...]:
    """[curlz,cav] = curl(X,Y,U,V) is the curl and the angular velocity; one output is the angular velocity.

    [cx,cy,cz,cav] = curl(X,Y,Z,U,V,W) is the same in three dimensions.

    Example:
        [x, y] = meshgrid(0:2); [c, w] = curl(x, y, -y, x); assert(c(1) == 2 && w(1) == 1)
    """
    slopes = _jacobian(args)
    planes = [(0, 1)] if len(slopes) == 2 else [(1, 2), (2, 0), (0, 1)]
    parts = [m.minus(slopes[second][first], slopes[first][second]) for first, second in planes]
    if nargout == 3:
        return tuple(parts)
    along = parts[0]
    if len(parts) == 3:
        field = args[-3:]
        along = m.rdivide(
            functools.reduce(m.plus, map(m.times, parts, field)), functools.reduce(m.hypot, field)
        )
    spin = m.times(along, 0.5)
    return (spin,) if nargout < 2 else (*parts, spin)
