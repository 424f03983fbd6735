"""A model beside data: simulation, prediction, residuals and the measures of fit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.control.forms import Space
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.sampling import held
from mgpu_kernel.library.control.simulation import propagate, run
from mgpu_kernel.library.host_arrays import column, doubles
from mgpu_kernel.library.identification.data import Data, builtin, data_of, drawing, failure
from mgpu_kernel.library.identification.models import Identified
from mgpu_kernel.library.identification.options import split_options
from mgpu_kernel.library.plotting.commands import perform, spec_in
from mgpu_kernel.library.tables.building import input_names
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Value, is_text, normalize, to_float

CONFIDENCE = 2.58  # standard deviations, for 99%
_LAGS = 25


def innovations(model: Model, period: float) -> tuple[Space, np.ndarray]:
    """In discrete time, with the gain from the noise to the states."""
    if model.period > 0 and not np.isclose(model.period, period):
        raise failure(
            "analysis:dataModelTsMismatch", "The model and the data must have the same sample time."
        )
    if isinstance(model, Identified) and model.polynomials:
        return model.polynomials.innovations()
    space = (model if model.period else call_builtin("c2d", model.converted("ss"), period)).space
    if not isinstance(model, Identified) or model.kind != "ss":
        return space, np.zeros(space.c.T.shape)
    gain = doubles(model.extras["K"])
    return space, gain if model.period else held(model.space.a, gain, period)[1]


def free_responses(a: np.ndarray, c: np.ndarray, count: int) -> np.ndarray:
    """A column for each state, of the outputs that follow from it, sample by sample."""
    rows = [propagate(a.T, np.zeros((count - 1, len(a))), each) for each in c]
    return np.stack(rows, 1).reshape(count * len(c), len(a))


def errors_of(
    space: Space, gain: np.ndarray, data: Data, horizon: float, start: Value = "estimate"
) -> tuple[np.ndarray, np.ndarray]:
    """The errors of a prediction so many samples ahead, and its initial state. Inf is a simulation."""
    if space.d.shape != data.sizes[1:3]:
        raise failure(
            "analysis:dataModelSizes", "The model and the data must have the same outputs and inputs."
        )
    (a, b, c, d), gain = space, gain * (horizon < np.inf)
    whitener = Space(a - gain @ c, np.hstack([b - gain @ d, gain]), -c, np.hstack([-d, np.eye(len(c))]))
    signals, state = np.hstack([data.u, data.y]), np.zeros(len(a))
    if not is_text(start):
        state = doubles(start).reshape(len(a))
    errors = run(whitener, signals, state, None)[0]
    if is_text(start) and start != "zero" and a.size:
        basis = free_responses(whitener.a, c, data.count)
        if np.isfinite(basis).all() and np.isfinite(errors).all():
            state = np.linalg.lstsq(basis, errors.ravel())[0]
            errors = errors - (basis @ state).reshape(errors.shape)
    later, reach = errors.copy(), gain
    for lag in range(1, int(min(horizon, data.count)) if gain.any() else 0):
        later[lag:] += errors[:-lag] @ (c @ reach).T
        reach = a @ reach
    return later, state


def fit_percent(y: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return 100 * (1 - np.linalg.norm(errors, axis=0) / np.linalg.norm(y - y.mean(axis=0), axis=0))


def report_of(method: str, y: np.ndarray, errors: np.ndarray, free: int) -> dict[str, Value]:
    """The properties that an estimate adds to a model."""
    (count, outputs), spread = errors.shape, errors.T @ errors / len(errors)
    loss, share = np.linalg.det(spread), free / count
    likelihood = count * (np.log(loss) + outputs * (np.log(2 * np.pi) + 1))
    fit = {
        "LossFcn": loss, "MSE": np.trace(spread), "FPE": loss * (1 + share) / np.float64(1 - share),
        "AIC": likelihood + 2 * free, "AICc": likelihood + 2 * free * count / np.float64(count - free - 1),
        "nAIC": np.log(loss) + 2 * share, "BIC": likelihood + free * np.log(count),
    }  # fmt: skip
    fit = {"FitPercent": column(fit_percent(y, errors))} | {name: float(each) for name, each in fit.items()}
    report = {"Status": f"Estimated using {method} on time domain data", "Method": method, "Fit": fit}
    return {"NoiseVariance": normalize(spread / np.float64(1 - share)), "Report": report}


def _request(args: Sequence[Value], horizon: float) -> tuple[Data, list[Model], float, Value, bool]:
    """The data and the models come in any order. Also gives the horizon, the initial state, and whether the data
    were a matrix."""
    args, options = split_options(args)
    models = [each for each in args if isinstance(each, Model)]
    rest = [each for each in args if not isinstance(each, Model) and not (is_text(each) and spec_in(each))]
    if not (models and 1 <= len(rest) <= 2):
        raise too_many_inputs() if len(rest) > 2 else too_few_inputs()
    data, is_plain = data_of(rest[0], models[0].shape[0]), not isinstance(rest[0], Data)
    if is_plain and models[0].period > 0:
        data = data.set_field("Ts", models[0].period, False)
    horizon = to_float(rest[1]) if rest[1:] and given(rest[1]) else horizon
    if not horizon >= 1 or horizon % 1 > 0:
        raise failure("analysis:predictionHorizon", "The horizon must be a positive whole number, or Inf.")
    return data, models, horizon, options["InitialCondition"], is_plain


def _as_result(data: Data, outputs: np.ndarray, is_plain: bool) -> Value:
    return outputs if is_plain else data.like(outputs, np.zeros((len(outputs), 0)))


def _draw_outputs(
    data: Data, outputs: Sequence[np.ndarray], title: str, labels: Sequence[Sequence[str]]
) -> None:
    names = data.names("Output")
    for at, name in enumerate(names):
        perform(
            *[("subplot", float(len(names)), 1.0, at + 1.0)] * (len(names) > 1),
            ("plot", data.times, np.column_stack([each[:, at] for each in outputs])),
            ("ylabel", name),
            *[("legend", *labels[at], "Interpreter", "none")] * bool(labels[at]),
            *[("title", title)] * (not at),
        )
    perform(("xlabel", "Time (seconds)"))


@drawing("sim", on=Identified)
def sim(*args: Value, nargout: int) -> Value:
    """y = sim(sys,u) is the response of an identified model from rest, with no noise. u is a matrix or an iddata."""
    rest, options = split_options(args)
    if len(rest) != 2:
        raise too_few_inputs() if len(rest) < 2 else too_many_inputs()
    model, source = rest if isinstance(rest[0], Model) else rest[::-1]
    is_plain = not isinstance(source, Data)
    if is_plain and not model.period:
        raise failure("analysis:simCTModel", "A model in continuous time needs its input as an iddata.")
    data = Data.of(np.zeros((0, 0)), source, abs(model.period)) if is_plain else source
    data, start = data.like(np.zeros((data.count, model.shape[0])), data.u), options["InitialCondition"]
    outputs = (
        0 - errors_of(*innovations(model, data.period), data, np.inf, "zero" if is_text(start) else start)[0]
    )
    if not nargout:
        _draw_outputs(data, [outputs], "Simulated output", [[]] * outputs.shape[1])
    return _as_result(data, outputs, is_plain) if nargout else None


@drawing("compare", on=Data)
@drawing("compare", on=Model)
def compare(*args: Value, nargout: int) -> Value:
    """[y,fit,x0] = compare(data,sys,k) simulates a model, or predicts k samples ahead, from the best initial state.

    fit is the percentage of the output's variation that it explains. With no output it draws any number of models.
    """
    data, models, horizon, start, is_plain = _request(args, np.inf)
    errors, states = zip(
        *(errors_of(*innovations(x, data.period), data, horizon, start) for x in models), strict=True
    )
    fits = [fit_percent(data.y, each) for each in errors]
    if nargout:
        results = (
            [_as_result(data, data.y - each, is_plain) for each in errors],
            map(column, fits),
            map(column, states),
        )
        return tuple(
            Cell.of(map(normalize, each), (len(models), 1)) if models[1:] else next(iter(each))
            for each in results
        )
    names = [
        name
        for name, arg in zip(input_names("compare", len(args)), args, strict=True)
        if isinstance(arg, Model)
    ]
    labels = [
        [
            f"Validation data ({output})",
            *(f"{name or 'sys'}: {fit[at]:.4g}%" for name, fit in zip(names, fits, strict=True)),
        ]
        for at, output in enumerate(data.names("Output"))
    ]
    title = "Simulated" if horizon == np.inf else f"{horizon:g}-Step Predicted"
    _draw_outputs(data, [data.y, *(data.y - each for each in errors)], f"{title} Response Comparison", labels)
    return None


def _prediction(args: Sequence[Value]) -> tuple[Data, np.ndarray, np.ndarray, bool]:
    data, (model, *others), horizon, start, is_plain = _request(args, 1)
    if others:
        raise unsupported("This function of several models")
    return data, *errors_of(*innovations(model, data.period), data, horizon, start), is_plain


@drawing("predict", on=Identified)
@drawing("predict", on=Data)
def predict(*args: Value, nargout: int) -> Value:
    """[y,x0] = predict(sys,data,k) is each output as an identified model predicts it k samples before."""
    data, errors, state, is_plain = _prediction(args)
    if not nargout:
        _draw_outputs(
            data, [data.y, data.y - errors], "Predicted Response", [["Data", "Model"]] * errors.shape[1]
        )
    return (_as_result(data, data.y - errors, is_plain), column(state)) if nargout else None


@builtin("pe")
def pe(*args: Value) -> tuple[Value, Value]:
    """[e,x0] = pe(sys,data,k) is the error of predict.

    Example:
        e = pe(idpoly([1 -0.5], [0 1]), [0 1; 1 0; 0.75 0]); assert(abs(e(3) - 0.25) < 1e-12)
    """
    data, errors, state, is_plain = _prediction(args)
    return _as_result(data, errors, is_plain), column(state)


def covariances(first: np.ndarray, second: np.ndarray, most: int) -> np.ndarray:
    """The mean of first(t + lag) * second(t), for the lags from -most to most."""
    whole = np.pad(scipy.signal.correlate(first, second), most) / len(first)
    return whole[len(first) - 1 : len(first) + 2 * most]


def draw_correlation(lags: np.ndarray, values: np.ndarray, bound: float, title: str) -> None:
    bounds = [("yline", sign * bound, ":") for sign in (1, -1) if bound]
    perform(("stem", lags.astype(float), values), *bounds, ("title", title), ("xlabel", "Lag"))


@drawing("resid")
def resid(*args: Value, nargout: int) -> Value:
    """[e,R] = resid(data,sys) gives the errors one sample ahead, and their covariances with themselves and the inputs.

    With no output it draws those as correlations, with the bounds within which 99% of them lie for a right model.

    Example:
        e = resid(iddata([0; 1; 0.5], [1; 0; 0]), idpoly([1 -0.5], [0 1])); assert(norm(e.y) < 1e-12)
    """
    data, errors, _, is_plain = _prediction(args)
    signals, outputs = np.hstack([errors, data.u]).T, errors.shape[1]
    table = np.array([[covariances(first, second, _LAGS) for second in signals] for first in signals])
    if nargout:
        return errors if is_plain else data.like(errors, data.u), np.moveaxis(table[..., _LAGS:], -1, 0)
    columns, names = 1 + data.u.shape[1], data.names("Input")
    for row, at in np.ndindex(outputs, columns):
        other = outputs + at - 1 if at else row
        own, theirs = (table[each, each] / table[each, each, _LAGS] for each in (row, other))
        values = table[row, other] / np.sqrt(table[row, row, _LAGS] * table[other, other, _LAGS])
        perform(("subplot", float(outputs), float(columns), row * columns + at + 1.0))
        bound = CONFIDENCE * np.sqrt((abs(own @ theirs) if at else 1) / data.count)
        draw_correlation(
            np.arange(-_LAGS, _LAGS + 1), values, bound, f"XCorr ({names[at - 1]})" if at else "AutoCorr"
        )
    return None


@builtin("goodnessOfFit")
def goodness_of_fit(x: Value, reference: Value, cost: Value) -> Value:
    """goodnessOfFit(x,xref,cost) is the error 'MSE', or for each column 'NRMSE' or 'NMSE'. A perfect fit gives 0.

    Example:
        assert(goodnessOfFit([1; 4], [1; 2], 'MSE') == 2)
    """
    errors, kind = doubles(x) - doubles(reference), parse_choice(cost, ("MSE", "NRMSE", "NMSE"))
    if kind == "MSE":
        return float((errors**2).sum() / len(errors))
    return column((1 - fit_percent(doubles(reference), errors) / 100) ** (1 + (kind == "NMSE")))
