"""Two-point boundary value problems."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.calculus.solver_setup import Options, say, solver
from mgpu_kernel.library.calculus.user_functions import Callback
from mgpu_kernel.library.host_arrays import column, doubles, flat, reals
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.calls import is_function
from mgpu_kernel.runtime.values import Value, normalize
from mgpu_kernel.runtime.warning_state import warn

_TOO_MANY_NODES, _SINGULAR = 1, 2  # SciPy's statuses


@solver("bvpinit")
def bvpinit(mesh: Value, guess: Value, parameters: Value = None, *extras: Value) -> Value:
    """solinit = bvpinit(x,yinit,parameters) makes a first guess for bvp4c, from a vector or a function of x.

    Example:
        solinit = bvpinit([0 0.5 1], [1 0]);
        assert(isequal(solinit.y, [1 1 1; 0 0 0]))
    """
    points = reals(mesh, "The mesh")
    if points.size < 2 or points[0] == points[-1]:
        raise MatlabError(
            "MATLAB:bvpinit:XSameEndPts", "The entries of x must satisfy a = x(1) ~= x(end) = b."
        )
    at = Callback(guess, extras).one if is_function(guess) else lambda x: guess
    states = np.column_stack([flat(at(x)) for x in points.tolist()])
    result = {"solver": "bvpinit", "x": normalize(points), "y": normalize(states), "yinit": guess}
    return result | {"parameters": parameters} if given(parameters) else result


@solver("bvp4c", "bvp5c")
def bvp4c(equation: Value, conditions: Value, guess: Value, options: Value = None, *extras: Value) -> Value:
    """sol = bvp4c(f,bc,solinit,options) solves y' = f(x,y) with bc(ya,yb) = 0 by collocation. So does bvp5c.

    Unknown parameters given to bvpinit are passed to both functions, and found too. See deval.

    Example:
        sol = bvp4c(@(x,y) [y(2); -y(1)], @(a,b) [a(1); b(1) - 1], bvpinit(linspace(0, pi/2, 5), [0 1]));
        assert(abs(deval(sol, pi/6, 1) - 0.5) < 1e-3)
    """
    if not isinstance(guess, dict) or not {"x", "y"} <= guess.keys():
        raise MatlabError(
            "MATLAB:bvparguments:SolinitNotStruct", "The initial guess must be a structure: see bvpinit."
        )
    mesh, settings = reals(guess["x"], "The mesh"), Options(options)
    if not np.diff(mesh).all():
        raise unsupported("A multipoint boundary value problem")
    order = slice(None, None, 1 if mesh[-1] > mesh[0] else -1)
    slope, residual = Callback(equation, extras).one, Callback(conditions, extras).one
    unknown, singular = guess.get("parameters"), settings.get("SingularTerm")

    def slopes(x: np.ndarray, y: np.ndarray, *found: np.ndarray) -> np.ndarray:
        rest = [column(each) for each in found]
        return np.column_stack(
            [flat(slope(at, column(state), *rest)) for at, state in zip(x.tolist(), y.T, strict=True)]
        )

    def residuals(left: np.ndarray, right: np.ndarray, *found: np.ndarray) -> np.ndarray:
        return flat(residual(*map(column, (*(left, right)[order], *found))))

    states = doubles(guess["y"])[:, order]
    parameters = [flat(unknown)] if given(unknown) else []
    trials = (slopes(mesh[order], states, *parameters), residuals(states[:, 0], states[:, -1], *parameters))
    limit = int(settings.number(10_000 // len(states), "Nmax"))
    # SciPy holds each residual to tol * (1 + |f|), so in these units AbsTol has its part too.
    tolerance, absolute = settings.number(1e-3, "RelTol"), settings.get("AbsTol")
    units = np.broadcast_to(flat(1e-6 if absolute is None else absolute) / tolerance, len(states))[:, None]
    result = scipy.integrate.solve_bvp(
        lambda x, y, *found: slopes(x, y * units, *found) / units,
        lambda left, right, *found: residuals(left * units[:, 0], right * units[:, 0], *found),
        mesh[order],
        states.astype(np.result_type(states, *trials)) / units,
        *parameters,
        S=None if singular is None else doubles(singular) * units.T / units,
        tol=tolerance,
        max_nodes=limit,
    )
    result.y, result.yp = result.y * units, result.yp * units
    if result.status == _SINGULAR:
        raise MatlabError(
            "MATLAB:bvp4c:SingJac",
            "Unable to solve the collocation equations -- a singular Jacobian encountered.",
        )
    if result.status:
        reason = (
            f"without using more than {limit} mesh points"
            if result.status == _TOO_MANY_NODES
            else "at the ends"
        )
        warn("MATLAB:bvp4c:RelTolNotMet", f"Unable to meet the tolerance {reason}.")
    worst = float(result.rms_residuals.max())
    if settings.is_on("Stats"):
        say(
            f"The solution was obtained on a mesh of {result.x.size} points.\n"
            f"The maximum residual is {worst:10.3e}."
        )
    return {
        "solver": "bvp4c",
        **{name: normalize(result[name][..., order]) for name in ("x", "y", "yp")},
        **({"parameters": column(result.p)} if parameters else {}),
        "stats": {"nmeshpoints": float(result.x.size), "maxres": worst},
    }
