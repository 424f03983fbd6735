"""One run of an optimizer as its user sees it: counts, the display, and output and plot functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.calculus.solver_setup import Options, say
from mgpu_kernel.library.calculus.user_functions import Callback
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.optimization.options import solver
from mgpu_kernel.library.plotting.commands import documented, perform
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import EMPTY, Boxed, Value, normalize, numel, to_float, to_str

PREMATURE = """Solver stopped prematurely.

{} stopped because it exceeded its limit on iterations or function evaluations."""
_COLUMNS = {  # by field of `optimValues`: the heading and the format
    "iteration": ("Iter", "5.0f"), "funccount": ("F-count", "9.0f"), "fval": ("f(x)", "16.6e"),
    "resnorm": ("Resnorm", "16.6e"), "constrviolation": ("Feasibility", "13.3e"),
    "firstorderopt": ("Optimality", "13.3e"), "stepsize": ("Norm of step", "14.3e"),
}  # fmt: skip


class Stopped(Exception):
    """A search ends at the point last reported, with the exit flag in `args[0]`."""


class Progress:
    """`count` is the calls of the objective, and `point` and `values` are what was last reported."""

    def __init__(
        self, name: str, options: Value, display: str = "final", extras: Sequence[Value] = ()
    ) -> None:
        self.name, self.options, self.extras = name, Options(options), extras
        self.display = self.options.word(display, "Display").removesuffix("-detailed")
        self.count, self.iterations = 0, 0
        self.point: Value = None
        self.values: dict[str, Value] = {}
        self._outputs, self._plots = self._listed("OutputFcn"), self._listed("PlotFcn", "PlotFcns")
        self._panels: list[Value] = []
        self.is_watched = bool(self._outputs or self._plots) or self.display == "iter"

    def _listed(self, *names: str) -> list[Callback]:
        value = self.options.get(*names)
        if value is None:
            return []
        return [
            Callback(each, self.extras) for each in (value.items() if isinstance(value, Boxed) else [value])
        ]

    def limits(self, iterations: float = math.inf, calls: float = math.inf) -> tuple[float, float]:
        """The most iterations and the most calls of the objective."""
        number = self.options.number
        return (
            number(iterations, "MaxIter", "MaxIterations"),
            number(calls, "MaxFunEvals", "MaxFunctionEvaluations"),
        )

    def objective(self, function: Value) -> Callable[[Value], Value]:
        """The user's function, for one result."""
        evaluate = Callback(function, self.extras).one
        return (lambda x: self.checked(evaluate(x))) if self.options.is_on("FunValCheck") else evaluate

    def checked(self, value: Value) -> Value:
        """A value of the objective, under the option FunValCheck."""
        array = doubles(value)
        if array.dtype.kind == "c" or np.isnan(array).any():
            kind = "a complex value" if array.dtype.kind == "c" else "NaN"
            raise MatlabError(
                f"MATLAB:{self.name}:checkfun:{'ComplexFval' if array.dtype.kind == 'c' else 'NaNFval'}",
                f"User function returned {kind} when evaluated; {self.name.upper()} cannot continue.",
            )
        return value

    def scalar(self, value: Value) -> float | complex:
        array = doubles(value)
        if array.size != 1:
            raise MatlabError(
                f"MATLAB:{self.name}:NonScalarObj",
                "User supplied objective function must return a scalar value.",
            )
        return array.item()

    def show(self, text: str) -> None:
        if self.display == "iter":
            say(text)

    def report(self, point: Value, row: str | None = None, **values: Value) -> None:
        """An iteration. With no row of its own, the display has a column for each well-known value."""
        is_first, self.point = self.point is None, point
        self.values = {"iteration": float(self.iterations), "funccount": float(self.count)} | {
            name: normalize(value) for name, value in values.items()
        }
        if row is None and self.display == "iter":
            shown = {name: form for name, form in _COLUMNS.items() if type(self.values.get(name)) is float}
            if is_first:
                say("".join(title.rjust(int(form.partition(".")[0])) for title, form in shown.values()))
            row = "".join(format(self.values[name], form) for name, (_, form) in shown.items())
        if row:
            self.show(row)
        if is_first and self._plots:
            self._open_panels()
        if (is_first and self._tell("init")) or self._tell("iter"):
            raise Stopped(-1)

    def advance(self, point: Value, **values: Value) -> None:
        """`report` for a library's solver, which knows neither of MATLAB's limits."""
        self.iterations += self.point is not None
        self.report(point, **values)
        iterations, calls = self.limits()
        if self.iterations >= iterations or self.count >= calls:
            raise Stopped(0)

    def _open_panels(self) -> None:
        perform(("figure", "Name", "Optimization Plot Function"))
        count = float(len(self._plots))
        self._panels = [call_builtin("subplot", count, 1.0, at + 1.0) for at in range(len(self._plots))]

    def _tell(self, state: str) -> bool:
        """Call the output and plot functions. True if one asks to stop."""
        answers = [each.one(self.point, self.values, state) for each in self._outputs]
        for panel, plot in zip(self._panels, self._plots, strict=False):
            perform(("axes", panel))
            answers.append(plot.one(self.point, self.values, state))
        if self._plots:
            perform(("drawnow",))
        return any(map(prims.truth, answers))

    def finish(
        self, flag: int, algorithm: str, message: str, **more: Value
    ) -> tuple[float, dict[str, Value]]:
        """The outputs `exitflag` and `output`."""
        if self.point is not None:
            self._tell("done")
        if flag == -1:
            message = "Optimization terminated prematurely by user."
        if self.display in ("iter", "final") or (self.display == "notify" and flag <= 0):
            say(f"\n{message}\n")
        counts = {"iterations": float(self.iterations), "funcCount": float(self.count)}
        return float(flag), counts | more | {"algorithm": algorithm, "message": message}


def _define_plot(name: str, field: str, title: str) -> None:
    @solver(name)
    @documented(
        f"{name} is a PlotFcn that draws the {title.lower()} at each iteration.",
        f"fminsearch(@(x) x^2, 1, optimset('PlotFcns', @{name}, 'TolX', 1));\n"
        "    assert(strcmp(get(gcf, 'Name'), 'Optimization Plot Function')); close",
    )
    def plot(point: Value, values: Value, state: Value, *extras: Value) -> bool:
        if to_str(state) != "iter" or (field and field not in values):
            return False
        if not field or numel(values[field]) > 1:
            perform(("bar", flat(values.get(field, point))), ("title", title))
            return False
        line, value = call_builtin("findobj", call_builtin("gca"), "Tag", name), to_float(values[field])
        if not numel(line):
            line = call_builtin("plot", values["iteration"], value, "kd", "MarkerFaceColor", "m", "Tag", name)
            perform(("set", line, "XData", EMPTY, "YData", EMPTY), ("xlabel", "Iteration"))
        for data, latest in (("XData", values["iteration"]), ("YData", value)):
            perform(("set", line, data, np.append(flat(call_builtin("get", line, data)), latest)))
        perform(("title", f"{title}: {value:g}"))
        return False


_define_plot("optimplotx", "", "Current Point")
_define_plot("optimplotfval", "fval", "Current Function Value")
_define_plot("optimplotfvalconstr", "fval", "Best Function Value")
_define_plot("optimplotresnorm", "resnorm", "Norm of Residuals")
_define_plot("optimplotfunccount", "funccount", "Total Function Evaluations")
_define_plot("optimplotstepsize", "stepsize", "Step Size")
_define_plot("optimplotfirstorderopt", "firstorderopt", "First-order Optimality")
_define_plot("optimplotconstrviolation", "constrviolation", "Maximum Constraint Violation")
_define_plot("gaplotbestf", "fval", "Best Function Value")
_define_plot("pswplotbestf", "fval", "Best Function Value")
_define_plot("saplotbestf", "fval", "Best Function Value")
_define_plot("psplotbestf", "fval", "Best Function Value")
