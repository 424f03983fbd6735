"""Output functions that draw the solution of an ODE."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.calculus.solver_setup import solver
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.values import Value, to_str


class _Trace:
    """What the plotting output functions have been given so far."""

    def __init__(self) -> None:
        self.columns: list[np.ndarray] = []


def _define_plot(name: str, meaning: str, pick: Callable[[np.ndarray], tuple[Value, ...]]) -> None:
    @solver(name)
    @described(
        f"{name} is an OutputFcn for odeset that draws {meaning}.",
        f"isfield(ode23(@(t,y) -y, [0 1], 1:3, odeset('OutputFcn', @{name})), 'y') && ~isempty(get(gca, 'Children'))",
    )
    def draw(times: Value, states: Value, flag: Value = "", *extras: Value) -> bool:
        trace, word = context.active.state(_Trace), to_str(flag) if given(flag) else ""
        if word == "init":
            trace.columns = [np.r_[flat(times)[0], flat(states)][:, None]]
        elif word != "done":
            trace.columns.append(np.vstack([flat(times), doubles(states)]))
        else:
            perform((*pick(np.hstack(trace.columns)), "-o"))
        return False


_define_plot("odeplot", "each component against time", lambda rows: ("plot", rows[0], rows[1:].T))
_define_plot("odephas2", "the first two components in a plane", lambda rows: ("plot", *rows[1:3]))
_define_plot("odephas3", "the first three components in space", lambda rows: ("plot3", *rows[1:4]))
