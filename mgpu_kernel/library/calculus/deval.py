"""Evaluating the solution of a differential equation between its steps."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.calculus import ode_steps
from mgpu_kernel.library.calculus.solver_setup import builtin
from mgpu_kernel.library.host_arrays import doubles, flat, reals
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.values import Value, normalize


def between_steps(solution: dict[str, Value], mesh: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    """Values and derivatives, from the samples of each step's interpolant."""
    chebyshev = np.polynomial.chebyshev
    samples = doubles(solution["idata"]["samples"]).reshape(mesh.size - 1, -1, len(doubles(solution["y"])))
    degree = samples.shape[1] - 1
    direction = np.sign(mesh[-1] - mesh[0])
    steps = np.clip(np.searchsorted(mesh * direction, times * direction) - 1, 0, mesh.size - 2)
    lengths = mesh[steps + 1] - mesh[steps]
    where = 2 * (times - mesh[steps]) / lengths - 1
    basis = ode_steps.from_samples(degree)
    weights = (
        chebyshev.chebval(where, basis),
        chebyshev.chebval(where, chebyshev.chebder(basis)) * 2 / lengths,
    )
    return [np.einsum("kt,tkn->nt", each, samples[steps]) for each in weights]


@builtin("deval")
def deval(solution: Value, points: Value, components: Value = None) -> Value:
    """[y,yp] = deval(sol,x,idx) evaluates the solution of an ODE or a BVP, with a column for each x.

    Example:
        sol = ode45(@(t,y) -y, [0 1], 1);
        assert(abs(deval(sol, 0.5) - exp(-0.5)) < 1e-6)
    """
    if isinstance(points, dict):
        solution, points = points, solution
    if (
        not isinstance(solution, dict)
        or not {"x", "y"} <= solution.keys()
        or not {"idata", "yp"} & solution.keys()
    ):
        raise MatlabError(
            "MATLAB:deval:SolNotFromDiffEqSolver",
            "SOL must be a structure returned by a differential equation solver.",
        )
    mesh, times = flat(solution["x"]), reals(points, "The points")
    if (times < mesh.min()).any() or (times > mesh.max()).any():
        raise MatlabError(
            "MATLAB:deval:SolOutsideInterval",
            f"Attempting to evaluate the solution outside the interval [{mesh[0]:e}, {mesh[-1]:e}] "
            "where it is defined.",
        )
    if "idata" in solution:
        results = between_steps(solution, mesh, times)
    else:
        order = np.argsort(mesh)
        values, slopes = (doubles(solution[name])[:, order] for name in ("y", "yp"))
        cubic = scipy.interpolate.CubicHermiteSpline(mesh[order], values, slopes, axis=1)
        results = [cubic(times), cubic(times, 1)]
    if not given(components):
        return tuple(results)
    return tuple(index(normalize(each), [components, ":"]) for each in results)
