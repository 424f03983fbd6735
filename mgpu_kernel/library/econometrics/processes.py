"""What models of one series share: coefficients of which NaN are unknown, and their estimation."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.random.streams import draw, numpy_generator
from mgpu_kernel.library.records import Record, property_list
from mgpu_kernel.library.statistics.samples import make_table
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_ints
from mgpu_kernel.runtime.display import disp_text
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Cell, Value, string, to_float, to_str
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Econometrics")


def invalid(message: str) -> MatlabError:
    return MatlabError("econ:invalidInput", message)


def coefficients_in(value: Value) -> np.ndarray:
    return np.array(list(map(to_float, value.items()))) if isinstance(value, Cell) else flat(value)


def at_lags(values: Value, lags: Value) -> Cell:
    """A coefficient for every lag up to the last: NaN where only the lag is given, and zero between."""
    numbers = coefficients_in(values) if given(values) else None
    places = parse_ints(lags, "Lags") if given(lags) else range(1, 1 if numbers is None else numbers.size + 1)
    if min(places, default=1) < 1 or numbers is not None and numbers.size != len(places):
        raise invalid("Lags must be positive, with one coefficient for each.")
    spread = np.zeros(max(places, default=0))
    spread[np.array(places, int) - 1] = np.nan if numbers is None else numbers
    return Cell.of(spread.tolist())


def distribution(value: Value) -> dict[str, Value]:
    fields = value if isinstance(value, dict) else {"Name": value}
    name = parse_choice(fields["Name"], ("Gaussian", "t"))
    return {"Name": string(name)} | ({"DoF": fields.get("DoF", math.nan)} if name == "t" else {})


class Parameter(NamedTuple):
    name: str
    value: float
    start: float = 0.0  # of the search, for data whose variance is one
    bounds: tuple[float, float] = (-math.inf, math.inf)
    power: int = 0  # of the data's unit, in its own


class Process(Record):
    """A subclass lists its `parameters`, and gives the residuals and their variances for some data."""

    lagged: tuple[str, ...] = ()  # the properties that have a coefficient for each lag
    fitted: tuple[np.ndarray, float, int] | None = None  # covariance, log-likelihood and sample size

    def derived(self) -> dict[str, Value]:
        raise NotImplementedError

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def filtered(self, y: np.ndarray, before: Mapping[str, Value]) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def slack(self) -> list[float]:
        """What must be positive for the model to be stable."""
        raise NotImplementedError

    def title(self, orders: str) -> Value:
        return string(f"{orders} ({to_str(self.fields['Distribution']['Name'])} Distribution)")

    @property
    def properties(self) -> list[str]:
        return [*self.derived(), *self.fields]

    @property
    def freedom(self) -> float:
        return to_float(self.fields["Distribution"].get("DoF", math.inf))

    def get_field(self, name: str) -> Value | None:
        return self.derived().get(name, super().get_field(name))

    def set_field(self, name: str, value: Value, owned: bool) -> Self:
        known = self.spelling(name)
        value = at_lags(value, None) if known in self.lagged else value
        changed = super().set_field(name, distribution(value) if known == "Distribution" else value, owned)
        changed.fitted = None
        return changed

    def describe(self) -> str:
        return property_list(self.class_name, self.derived() | self.fields)

    def lags(self, name: str) -> np.ndarray:
        return coefficients_in(self.fields[name]) if name in self.fields else np.zeros(0)

    def lag_parameters(
        self, name: str, total: float = 0.0, bounds: tuple[float, float] = (-9, 9)
    ) -> list[Parameter]:
        values = self.lags(name)
        used = np.flatnonzero(values)
        return [Parameter(f"{name}{{{at + 1}}}", values[at], total / used.size, bounds) for at in used]

    def freedom_parameter(self) -> list[Parameter]:
        return [Parameter("DoF", self.freedom, 10.0, (2.001, 200))] * (self.freedom != math.inf)

    def with_values(self, values: Mapping[str, float]) -> Self:
        fields = dict(self.fields)
        for name in self.lagged:
            fields[name] = Cell.of(
                values.get(f"{name}{{{at}}}", x) for at, x in enumerate(self.lags(name).tolist(), 1)
            )
        fields |= {name: values[name] for name in fields.keys() & values.keys()}
        if "DoF" in values:
            fields["Distribution"] = fields["Distribution"] | {"DoF": values["DoF"]}
        return type(self)(self.class_name, fields)

    def known(self) -> Self:
        if any(math.isnan(each.value) for each in self.parameters()):
            raise invalid("The model has unknown coefficients. Give them, or use estimate.")
        return self

    def shocks(self, count: int, paths: int) -> np.ndarray:
        """Draws of unit variance, a column for each path."""
        if (freedom := self.freedom) == math.inf:
            return doubles(draw("normal", (paths, count))).T
        return numpy_generator().standard_t(freedom, (count, paths)) * math.sqrt(1 - 2 / freedom)

    def log_densities(self, residuals: np.ndarray, variances: np.ndarray) -> np.ndarray:
        if (freedom := self.freedom) == math.inf:
            return -(np.log(math.tau * variances) + residuals**2 / variances) / 2
        squared = variances * (freedom - 2)
        tails = (freedom + 1) * np.log1p(residuals**2 / squared)
        return -scipy.special.betaln(freedom / 2, 0.5) - (np.log(squared) + tails) / 2


def latest(history: Value, count: int, default: float) -> np.ndarray:
    """The last values of a presample, oldest first."""
    values = flat(history) if given(history) else np.full(count, default)
    if values.size < count:
        raise invalid(f"The presample needs at least {count} values.")
    return values[values.size - count :]


def _scores(densities: Callable[[np.ndarray], np.ndarray], at: np.ndarray) -> np.ndarray:
    """The derivative of each observation's log-likelihood, a row for each parameter."""
    return np.array([(densities(at + step) - densities(at - step)) / 2e-7 for step in 1e-7 * np.eye(at.size)])


def _search(
    densities: Callable[[np.ndarray], np.ndarray],
    margins: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
) -> tuple[np.ndarray, Any]:
    """In coordinates that make the likelihood round, as a constant and lags of a large mean are nearly collinear."""
    scores = np.nan_to_num(_scores(densities, start))
    sizes, directions = np.linalg.eigh(scores @ scores.T / scores.shape[1])
    basis = directions / np.sqrt(np.maximum(sizes, 1e-2))
    found = scipy.optimize.minimize(
        lambda z: np.nan_to_num(-densities(start + basis @ z).mean(), nan=1e10, posinf=1e10),
        np.zeros(start.size),
        method="SLSQP",
        jac="3-point",
        constraints={"type": "ineq", "fun": lambda z: margins(start + basis @ z)},
        options={"ftol": 1e-13, "maxiter": 300},
    )
    return start + basis @ found.x, found


def most_likely(
    model: Process, y: np.ndarray, unit: float, starts: Mapping[str, float], options: Mapping[str, Value]
) -> tuple[Value, ...]:
    """The outputs of `estimate`. The covariance is from the outer product of gradients."""
    every = model.parameters()
    is_free = np.isnan([each.value for each in every])
    free = [each for each in every if math.isnan(each.value)]
    scales = unit ** np.array([each.power for each in free], float)
    if not free or y.size <= len(free) or not unit > 0:
        raise invalid("The model needs an unknown coefficient, and more varying observations than those.")

    def candidate(x: np.ndarray) -> Process:
        return model.with_values(dict(zip((each.name for each in free), (x * scales).tolist(), strict=True)))

    def densities(x: np.ndarray) -> np.ndarray:
        return (tried := candidate(x)).log_densities(*tried.filtered(y, options))

    low, high = np.transpose([each.bounds for each in free])

    def margins(x: np.ndarray) -> np.ndarray:
        gaps = np.r_[x - low, high - x, np.array(candidate(x).slack()) - 1e-7]
        return np.minimum(gaps, 1e9)

    x = np.array(
        [starts.get(each.name, each.start * scale) / scale for each, scale in zip(free, scales, strict=True)]
    )
    for _ in range(2):  # the second search is scaled at the end of the first
        x, found = _search(densities, margins, x)
    x = np.clip(x, low, high)
    if not found.success:
        warn("econ:estimate:NotConverged", f"The search for the estimates did not converge: {found.message}.")
    scores, covariance = np.nan_to_num(_scores(densities, x)), np.zeros((len(every),) * 2)
    covariance[np.ix_(is_free, is_free)] = np.linalg.pinv(scores @ scores.T) * np.outer(scales, scales)
    best = candidate(x)
    best.fitted = covariance, float(densities(x).sum()), y.size
    if parse_choice(options["Display"], ("params", "off")) == "params":
        context.active.write(
            f" \n    {to_str(best.derived()['Description'])}:\n \n{disp_text(_table(best))}\n"
        )
    values = column(np.array([each.value for each in best.parameters()]))
    return best, covariance, best.fitted[1], {"exitflag": float(found.success), "X": values}


def estimates_table(names: Sequence[str], values: np.ndarray, covariance: np.ndarray) -> Value:
    errors = np.sqrt(np.diag(covariance))
    columns = {"Value": values, "StandardError": errors, "TStatistic": values / errors}
    return make_table(columns | {"PValue": 2 * scipy.special.ndtr(-abs(values / errors))}, names)


def _table(model: Any) -> Value:
    every = model.parameters()
    return estimates_table(
        [each.name for each in every], np.array([each.value for each in every]), model.fitted[0]
    )


def summary(title: Value, table: Value, count: int, likelihood: float, size: int, nargout: int) -> Value:
    facts = {"SampleSize": float(size), "NumEstimatedParameters": float(count), "LogLikelihood": likelihood}
    facts |= {"AIC": 2 * count - 2 * likelihood, "BIC": count * math.log(size) - 2 * likelihood}
    if nargout:
        return {"Description": title, **facts, "Table": table}
    labels = ("Effective Sample Size", "Number of Estimated Parameters", "LogLikelihood", "AIC", "BIC")
    lines = "".join(f"    {label}: {value:g}\n" for label, value in zip(labels, facts.values(), strict=True))
    context.active.write(f" \n   {to_str(title)}\n \n{lines} \n{disp_text(table)}\n")
    return None


@builtin("summarize", on=Process)
def summarize(model: Process, *, nargout: int) -> Value:
    """summarize(Mdl) shows the estimates of a fitted time series model, or gives them with AIC and BIC in a struct.

    Example:
        s = summarize(estimate(arima(0, 0, 0), (1:9)', 'Display', 'off')); assert(s.NumEstimatedParameters == 2)
    """
    if model.fitted is None:
        raise invalid("The model has not been estimated.")
    covariance, likelihood, size = model.fitted
    count = np.count_nonzero(np.diag(covariance))
    return summary(model.derived()["Description"], _table(model), int(count), likelihood, size, nargout)
