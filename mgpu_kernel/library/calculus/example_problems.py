"""The differential equations that courses and libraries call by the names of MATLAB's examples."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.library.calculus.solver_setup import builtin
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.runtime.values import Value


def _van_der_pol(mu: float, y: Value) -> Value:
    position, speed = flat(y)[:2]
    return np.array([[speed], [mu * (1 - position**2) * speed - position]])


@builtin("vdp1")
def vdp1(t: Value, y: Value) -> Value:
    """vdp1(t, y) is the van der Pol equation y'' = (1 - y^2) y' - y, as a first-order system.

    Example:
        assert(isequal(vdp1(0, [2; 1]), [1; -5]))
    """
    return _van_der_pol(1.0, y)


@builtin("vdp1000")
def vdp1000(t: Value, y: Value) -> Value:
    """vdp1000(t, y) is the stiff van der Pol equation y'' = 1000 (1 - y^2) y' - y, as a first-order system.

    Example:
        assert(isequal(vdp1000(0, [2; 1]), [1; -3002]))
    """
    return _van_der_pol(1000.0, y)


@builtin("twoode")
def twoode(x: Value, y: Value) -> Value:
    """twoode(x, y) is y'' + abs(y) = 0 as a first-order system. With twobc it has two solutions.

    Example:
        assert(isequal(twoode(0, [-2; 1]), [1; -2]))
    """
    return np.array([[flat(y)[1]], [-abs(flat(y)[0])]])


@builtin("twobc")
def twobc(left: Value, right: Value) -> Value:
    """twobc(ya, yb) is the residual of the boundary conditions y(a) = 0 and y(b) = -2.

    Example:
        assert(isequal(twobc([0; 1], [-2; 1]), [0; 0]))
    """
    return np.array([[flat(left)[0]], [flat(right)[0] + 2]])
