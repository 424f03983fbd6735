"""Finding the zeros of an ODE's event function within each step."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.library.calculus.ode_problem import EPS
from mgpu_kernel.library.calculus.ode_steps import Basis, Step
from mgpu_kernel.library.calculus.user_functions import Callback
from mgpu_kernel.library.host_arrays import column, flat
from mgpu_kernel.library.optimization.search import zero_in

_AT_THE_START = 1e-9  # of a step


class Events:
    """The events so far: their times, states and 1-based indices."""

    def __init__(self, function: Callback, t: float, y: np.ndarray, basis: Basis) -> None:
        self._function, self._first, self._basis = function, t, basis
        self._values = self._evaluate(t, y)[0]
        self.times: list[float] = []
        self.states: list[np.ndarray] = []
        self.indices: list[float] = []

    def _evaluate(self, t: float, y: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(flat(each).real for each in self._function.many(3, t, column(y))[:3])

    def state_at(self, step: Step, fraction: float) -> np.ndarray:
        return self._basis(np.array([fraction]))[0] @ step.terms

    def _locate(self, step: Step, which: int, before: float, after: float) -> float:
        """The fraction of the step. Zero counts as one side, so that a logical value is located too."""
        zero = -before if before else -after

        def value(fraction: float) -> float:
            if fraction in (0, 1):
                return (after if fraction else before) or zero
            t = step.begin + fraction * (step.end - step.begin)
            return self._evaluate(t, self.state_at(step, fraction))[0].item(which) or zero

        return zero_in(value, 0.0, 1.0)

    def scan(self, step: Step) -> float | None:
        """Record a step's events. Gives the fraction of it at which one ends the integration, if one does."""
        before = self._values
        after, terminal, direction = self._evaluate(step.end, step.state)
        self._values = after
        if min((before * after).tolist(), default=1) > 0:
            return None
        terminal, direction = (
            np.broadcast_to(each if each.size else 0.0, after.shape) for each in (terminal, direction)
        )
        crossed = (abs(np.sign(after) - np.sign(before)) > 0) & (direction * (after - before) >= 0)
        found = [
            (self._locate(step, at, before.item(at), after.item(at)), at)
            for at in np.flatnonzero(crossed).tolist()
        ]
        stop = None
        for fraction, which in sorted(found):
            if stop is not None and fraction > stop + 16 * EPS:
                break
            at_start = fraction < _AT_THE_START
            if at_start and before[which] == 0 and step.begin != self._first:
                continue  # the step before ended on this zero, and recorded it
            self.times.append(step.begin + fraction * (step.end - step.begin))
            self.states.append(self.state_at(step, fraction))
            self.indices.append(which + 1.0)
            if terminal[which] and not (at_start and step.begin == self._first):
                stop = fraction
        return stop
