"""Parabolic and elliptic equations in one dimension, by the method of lines."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.calculus.ode import solved
from mgpu_kernel.library.calculus.ode_problem import Problem
from mgpu_kernel.library.calculus.solver_setup import Options, builtin, solver
from mgpu_kernel.library.calculus.user_functions import Callback, LibraryFunction
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import Value, to_int

_OPTIONS = ("RelTol", "AbsTol", "NormControl", "InitialStep", "MaxStep", "Stats")


def _components(value: Value, count: int, name: str) -> np.ndarray:
    """What a user's function gave for a term: one real number for each equation, or one for all."""
    numbers = reals(value, f"The term {name}")
    if numbers.size not in (1, count):
        raise MatlabError("MATLAB:pdepe:UnexpectedOutput", f"{name} must have {count} element(s).")
    return numbers


def _interpolation(
    symmetry: int, mesh: np.ndarray, cells: np.ndarray, x: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At points in some intervals: the share of the right end's value, and its derivative.

    The shape is that of a steady solution, or a parabola if the mesh starts at the centre.
    """
    left, right = mesh[cells], mesh[cells + 1]
    power = 2 if symmetry and not mesh[0] else 1 - symmetry
    if not power:
        return np.log(x / left) / np.log(right / left), 1 / (x * np.log(right / left))
    span = right**power - left**power
    return (x**power - left**power) / span, power * x ** (power - 1) / span


class _Lines:
    """The discretization of Skeel and Berzins. The state has a row for each mesh point."""

    def __init__(self, symmetry: int, equation: Callback, conditions: Callback, mesh: np.ndarray) -> None:
        self.equation, self.conditions, self.mesh = equation, conditions, mesh
        self.is_centred = symmetry > 0 and mesh[0] == 0  # there symmetry is the left condition
        left, right, power = mesh[:-1], mesh[1:], symmetry + 1
        middle, logarithmic = (left + right) / 2, (right - left) / np.log(right / left)
        self.points = (middle, logarithmic, left * right / logarithmic)[symmetry]
        # Where volumes meet, to that power.
        divides = (middle, logarithmic * middle, left * right * middle)[symmetry]
        areas = self.points**symmetry
        if self.is_centred:
            self.points = (left**2 + left * right + right**2) / (3 * middle)
            areas = divides / self.points
        self.areas = np.r_[mesh[0] ** symmetry, areas, mesh[-1] ** symmetry][:, None]
        self.halves = (divides - left**power)[:, None] / power, (right**power - divides)[:, None] / power
        self.at_centre = power / self.points[0]
        self.shares, self.slopes = (
            each[:, None] for each in _interpolation(symmetry, mesh, np.arange(left.size), self.points)
        )

    def _ends(self, time: float, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """p and q of p + q*f = 0, with a row for each end."""
        found = self.conditions.many(
            4, float(self.mesh[0]), column(u[0]), float(self.mesh[-1]), column(u[-1]), time
        )
        parts = np.zeros((4, u.shape[1]))
        for part, name, value in zip(parts, ("pl", "ql", "pr", "qr"), found, strict=False):
            part[:] = (
                value if type(value) is float else _components(value, u.shape[1], name) if given(value) else 0
            )
        if self.is_centred:
            parts[0], parts[1] = 0, 1
        return parts[::2], parts[1::2]

    def _terms(self, time: float, u: np.ndarray) -> np.ndarray:
        """c, f and s, with a row for each interval."""
        rises, count, many = u[1:] - u[:-1], u.shape[1], self.equation.many
        values, slopes = (
            each.ravel().tolist() if count == 1 else each[..., None]
            for each in (u[:-1] + self.shares * rises, self.slopes * rises)
        )
        found = [
            many(3, x, time, value, slope)
            for x, value, slope in zip(self.points.tolist(), values, slopes, strict=True)
        ]
        terms = np.empty((3, len(found), count))
        for term, name, results in zip(terms, "cfs", zip(*found, strict=False), strict=False):
            if all(type(each) is float for each in results):
                term.T[:] = results
            else:
                for row, each in zip(term, results, strict=True):
                    row[:] = _components(each, count, name)
        return terms

    def _shared(self, density: np.ndarray) -> np.ndarray:
        """What each point's volume holds of something that is known on each interval."""
        total = np.zeros((len(density) + 1, density.shape[1]))
        total[:-1] = density * self.halves[0]
        total[1:] += density * self.halves[1]
        if self.is_centred:
            total[0] = density[0]
        return total

    def balance(self, time: float, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The capacity of each volume and its gain. Where an equation is algebraic, they are 0 and its residual."""
        (p, q), (capacity, flux, source) = self._ends(time, u), self._terms(time, u)
        outer = -p / np.where(q == 0, 1, q)
        through = self.areas * np.concatenate([outer[:1], flux, outer[1:]])
        capacities, gains = self._shared(capacity), through[1:] - through[:-1] + self._shared(source)
        if self.is_centred:
            gains[0] += self.at_centre * flux[0]
        capacities[:: len(u) - 1][q == 0], gains[:: len(u) - 1][q == 0] = 0, p[q == 0]
        return capacities.ravel(), gains.ravel()

    def rate(self, time: float, state: Value) -> list[np.ndarray]:
        capacities, gains = self.balance(time, state.reshape(self.mesh.size, -1))
        return [(gains / np.where(capacities == 0, 1, capacities))[:, None]]


@solver("pdepe")
def pdepe(
    symmetry: Value,
    equation: Value,
    initial: Value,
    conditions: Value,
    x: Value,
    t: Value,
    options: Value = None,
    *extras: Value,
) -> Value:
    """sol = pdepe(m,pde,ic,bc,x,t,options) solves c du/dt = x^-m d(x^m f)/dx + s, as sol(time,point,component).

    [c,f,s] = pde(x,t,u,dudx), u = ic(x), and p + q*f = 0 at the ends for [pl,ql,pr,qr] = bc(xl,ul,xr,ur,t).

    Example:
        x = linspace(0, pi, 21);
        u = pdepe(0, @(x,t,u,ux) deal(1, ux, 0), @sin, @(xl,ul,xr,ur,t) deal(ul, 0, ur, 0), x, 0:0.5:1);
        assert(norm(u(end, :) - exp(-1) * sin(x), Inf) < 3e-3)
    """
    mesh, times, chosen = reals(x, "The mesh"), reals(t, "The times"), Options(options)
    if to_int(symmetry) not in (0, 1, 2) or any(
        each.size < 3 or np.diff(each).min() <= 0 for each in (mesh, times)
    ):
        raise MatlabError(
            "MATLAB:pdepe:InvalidInput",
            "m must be 0, 1 or 2, and x and t must rise through at least 3 values.",
        )
    if to_int(symmetry) and mesh[0] < 0:
        raise MatlabError("MATLAB:pdepe:NegXMESHwithPosM", "Where m is 1 or 2, x must not be negative.")
    if chosen.get("Events") is not None:
        raise unsupported("pdepe with 'Events'")
    lines = _Lines(to_int(symmetry), Callback(equation, extras), Callback(conditions, extras), mesh)
    start = np.array(
        [reals(each, "The solution") for each in map(Callback(initial, extras).one, mesh.tolist())]
    )
    capacities, gains = lines.balance(float(times[0]), start)
    if not np.isfinite(capacities + gains).all():
        raise MatlabError("MATLAB:pdepe:NotFinite", "The equation gave NaN or Inf at the start.")
    neighbours = scipy.sparse.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(mesh.size, mesh.size))
    settings = {name: value for name in _OPTIONS if (value := chosen.get(name)) is not None} | {
        "JPattern": Sparse(
            scipy.sparse.csc_array(scipy.sparse.kron(neighbours, np.ones((start.shape[1],) * 2)))
        ),
        "Mass": Sparse(scipy.sparse.diags_array((capacities != 0) + 0.0, format="csc")),
    }
    if "AbsTol" in settings and flat(settings["AbsTol"]).size == start.shape[1]:
        settings["AbsTol"] = np.tile(flat(settings["AbsTol"]), (1, mesh.size))
    problem = Problem(LibraryFunction(lines.rate), column(times), column(start.ravel()), settings, ())
    return solved("ode15s", problem, False).arrays()[1].reshape(-1, *start.shape)


@builtin("pdeval")
def pdeval(symmetry: Value, x: Value, u: Value, queries: Value) -> tuple[Value, Value]:
    """[uq,dudx] = pdeval(m,x,u,xq) evaluates one component of a solution of pdepe, at one time, between its points.

    Example:
        [u, slope] = pdeval(0, 0:2, [0 2 6], 1.5); assert(u == 4 && slope == 4)
    """
    mesh, values, points = reals(x, "The mesh"), flat(u), reals(queries, "The points")
    if values.size != mesh.size or ((points < mesh[0]) | (points > mesh[-1])).any():
        raise MatlabError(
            "MATLAB:pdeval:SolOutsideInterval",
            "Expected a value at each mesh point, and points within the mesh.",
        )
    cells = mesh[1:-1].searchsorted(points, "right")
    shares, slopes = _interpolation(to_int(symmetry), mesh, cells, points)
    return values[cells] + shares * np.diff(values)[cells], slopes * np.diff(values)[cells]
