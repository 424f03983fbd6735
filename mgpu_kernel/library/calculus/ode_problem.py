"""An initial value problem, from the arguments of an ODE solver. States are 1-D arrays here."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import C64, C128, F32, F64
from mgpu_kernel.library.calculus.full_or_sparse import as_matrix, factorize
from mgpu_kernel.library.calculus.solver_setup import Options
from mgpu_kernel.library.calculus.user_functions import Callback
from mgpu_kernel.library.host_arrays import column, doubles, flat, reals
from mgpu_kernel.runtime.calls import NamedHandle, is_function, to_function
from mgpu_kernel.runtime.values import Value, dtype_of, is_text, numel, to_str
from mgpu_kernel.runtime.warning_state import warn

Slope = Callable[[float, np.ndarray], np.ndarray]
EPS = 2.0**-52


class TurnedComplex(Exception):
    """A real state met a complex derivative."""


def _takes_flag(function: Value, extras: Sequence[Value]) -> bool:
    """Whether a function given by name has the old form `f(t,y,flag,p1,...)`."""
    if not is_text(function) or not to_str(function).isidentifier():
        return False
    handle = to_function(function)
    assert isinstance(handle, NamedHandle)
    inputs = handle.function.inputs
    return inputs > 2 + len(extras) or (inputs < 0 and bool(extras))


def _bad(reason: str, message: str) -> MatlabError:
    return MatlabError(f"MATLAB:odearguments:{reason}", message)


class Problem:
    """`M y' = f(t, y)` over a span, with its tolerances."""

    def __init__(
        self, function: Value, span: Value, start: Value, options: Value, extras: Sequence[Value]
    ) -> None:
        self.function, self.extras, self.options = function, extras, Options(options)
        self.is_single = bool({dtype_of(span), dtype_of(start)} & {F32, C64})
        self.times, self.start = reals(span, "The time span"), flat(start)
        if self.times.size < 2:
            raise _bad(
                "SizeTspan", "When the first argument is a function, tspan must have at least two elements."
            )
        if not self.start.size:
            raise _bad("NoDefaultParams", "The initial conditions y0 must be supplied.")
        if math.isnan(self.times.dot(self.times)):
            raise _bad("TspanNaNValues", "TSPAN cannot contain NaN values.")
        self.first, self.last = float(self.times[0]), float(self.times[-1])
        if self.first == self.last:
            raise _bad(
                "TspanEndpointsNotDistinct", "The last entry in tspan must be different from the first entry."
            )
        self.direction = 1.0 if self.last > self.first else -1.0
        if self.times.size > 2 and (np.diff(self.times) * self.direction <= 0).any():
            raise _bad("TspanNotMonotonic", "The entries in tspan must strictly increase or decrease.")
        self._read_tolerances()
        self.evaluate = Callback(function, ("", *extras) if _takes_flag(function, extras) else extras).one
        self.evaluations = 0
        self.counts = {"nfailed": 0.0}  # by their names in a solution's stats
        self._column = (self.start.size, 1)
        self.nonnegative = self.positions("NonNegative")

    def _read_tolerances(self) -> None:
        options = self.options
        self.relative = options.number(1e-3, "RelTol")
        if not self.relative > 0:
            raise _bad("RelTolNotPosScalar", "RelTol must be a positive scalar.")
        if self.relative < 100 * EPS:
            self.relative = 100 * EPS
            warn("MATLAB:odearguments:RelTolIncrease", f"RelTol has been increased to {self.relative:g}.")
        absolute = options.get("AbsTol")
        self.absolute = flat(1e-6 if absolute is None else absolute)
        if absolute is not None and (self.absolute <= 0).any():
            raise _bad("AbsTolNotPos", "AbsTol must be positive.")
        if self.absolute.size not in (1, self.start.size):
            raise _bad("SizeAbsTol", f"AbsTol must be a scalar or a vector of length {self.start.size}.")
        self.max_step = abs(options.number(0.1 * (self.last - self.first), "MaxStep"))
        self.min_step = options.number(0.0, "MinStep")
        self.initial_step = abs(options.number(0.0, "InitialStep"))
        if not self.max_step > 0:
            raise _bad("MaxStepLEzero", "Option 'MaxStep' must be greater than zero.")

    def positions(self, option: str) -> np.ndarray | None:
        """An option that lists components of the state, counted from 0."""
        value = self.options.get(option)
        if value is None:
            return None
        listed = flat(value)
        if not np.isin(listed, np.arange(1, self.start.size + 1)).all():
            raise _bad("InvalidIndices", f"{option} must hold indices of the solution's components.")
        return listed.astype(int) - 1

    def callback(self, option: str) -> Callback | None:
        """An option that is a function. 'on' asks the ODE function itself, by its flag."""
        value = self.options.get(option)
        word = to_str(value).lower() if value is not None and is_text(value) else ""
        if value is None or word == "off":
            return None
        if word == "on":
            return Callback(self.function, (option.lower(), *self.extras))
        return Callback(value, self.extras)

    def right_side(self, t: float, y: np.ndarray) -> np.ndarray:
        """`f(t, y)`, which must not be changed."""
        self.evaluations += 1
        if y.size == 1:
            result = self.evaluate(t, y.item() if y.dtype is F64 else column(y))
            if type(result) is float:
                return np.array((result,))
        else:
            result = self.evaluate(t, y[:, None] if y.dtype is F64 else column(y))
            if type(result) is np.ndarray and result.shape == self._column and result.dtype is F64:
                return result[:, 0]
        array = doubles(result)
        if array.shape != self._column:
            raise self.wrong_size(array)
        if array.dtype == C128 and y.dtype == F64:
            raise TurnedComplex
        return array[:, 0]

    def wrong_size(self, result: np.ndarray) -> MatlabError:
        function = self.function
        name = (to_str(function) if is_text(function) else getattr(function, "text", "ODEFUN")).upper()
        if result.shape[1] > 1:
            return _bad("FoMustReturnCol", f"{name} must return a column vector.")
        return _bad(
            "SizeIC",
            f"{name} returns a vector of length {result.size}, but the length of initial conditions vector "
            f"is {self.start.size}. The vector returned by {name} and the initial conditions vector must "
            "have the same number of elements.",
        )

    def constant_mass(self) -> Any | None:
        mass = self.options.get("Mass")
        if mass is None or is_function(mass):
            return None
        if numel(mass) != self.start.size**2:
            raise _bad("SizeMass", "The mass matrix must be square, with a row for each equation.")
        return as_matrix(mass)

    def mass(self) -> Callable[[float, np.ndarray], Any] | None:
        """The mass matrix by time and state, if there is one."""
        if (constant := self.constant_mass()) is not None:
            return lambda t, y: constant
        if (function := self.callback("Mass")) is None:
            return None
        if self.options.word("weak", "MStateDependence") == "none":
            return lambda t, y: as_matrix(function.one(t))
        return lambda t, y: as_matrix(function.one(t, column(y)))

    def has_singular_mass(self) -> bool:
        if (function := self.mass()) is None:
            return False
        mass = function(self.first, self.start)
        if not abs(mass).sum(axis=1).all():
            return True
        if isinstance(mass, np.ndarray):
            return bool(np.linalg.matrix_rank(mass / abs(mass).max(axis=1, keepdims=True)) < len(mass))
        try:
            factorize(mass)
        except RuntimeError:
            return True
        return False

    def _mass_solver(self) -> Callable[[float, np.ndarray, np.ndarray], np.ndarray] | None:
        if (constant := self.constant_mass()) is not None:
            solve = factorize(constant.astype(np.result_type(constant.dtype, self.start)))
            return lambda t, y, right: solve(right)
        mass = self.mass()
        return None if mass is None else lambda t, y, right: factorize(mass(t, y).astype(y.dtype))(right)

    def clipped(self, states: np.ndarray) -> np.ndarray:
        """States, changed in place so that the components that must not be negative are not."""
        if self.nonnegative is not None:
            states[..., self.nonnegative] = np.maximum(states[..., self.nonnegative], 0)
        return states

    def pattern(self) -> Any:
        """Where the Jacobian may have nonzeros."""
        value = self.options.get("JPattern")
        return None if value is None else scipy.sparse.csc_array(as_matrix(value) != 0)

    def slope(self) -> Slope:
        """`y'` itself: the mass is divided out, and a component that must not be negative stops at zero."""
        divide, kept = self._mass_solver(), self.nonnegative
        if divide is None and kept is None:
            return self.right_side

        def adjusted(t: float, y: np.ndarray) -> np.ndarray:
            result = self.right_side(t, y)
            if divide is not None:
                result = divide(t, y, result)
            if kept is not None:
                result = result.copy()
                result[kept] = np.where(y[kept] <= 0, np.maximum(result[kept], 0), result[kept])
            return result

        return adjusted

    def jacobian(self) -> Callable[[float, np.ndarray], Any] | None:
        """The user's derivative of `right_side` by the state, if there is one."""
        value = self.options.get("Jacobian")
        if value is not None and not is_function(value):
            constant = as_matrix(value)
            return lambda t, y: constant
        function = self.callback("Jacobian")
        return None if function is None else lambda t, y: as_matrix(function.one(float(t), column(y)))
