"""Vector autoregressions."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.library.econometrics.processes import builtin, estimates_table, invalid, summary
from mgpu_kernel.library.fitting.design import least_squares
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.random.streams import draw
from mgpu_kernel.library.records import Record
from mgpu_kernel.library.statistics.samples import numbers_in
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_pairs
from mgpu_kernel.runtime.values import Cell, StringArray, Value, is_text, normalize, string, to_int


class VectorModel(Record):
    fitted: tuple[Value, int, float, int] | None = None  # the arguments of `summary`

    @property
    def size(self) -> int:
        return to_int(self.fields["NumSeries"])

    @property
    def order(self) -> int:
        return len(self.fields["AR"].items())

    def coefficients(self) -> np.ndarray:
        """A row for each series: the constant, and then the matrix of each lag."""
        return np.column_stack([flat(self.fields["Constant"]), *map(doubles, self.fields["AR"].items())])

    def regression(self, data: Value, presample: Value) -> tuple[np.ndarray, np.ndarray]:
        y = numbers_in(data)
        y = np.vstack([self.start(presample), y]) if given(presample) else y
        y, p = y[~np.isnan(y).any(axis=1)], self.order
        if y.shape[1] != self.size or len(y) <= p:
            raise invalid("The data must have a column for each series, and more rows than there are lags.")
        return np.column_stack([np.ones(len(y) - p), *(y[p - lag : -lag] for lag in range(1, p + 1))]), y[p:]

    def start(self, presample: Value) -> np.ndarray:
        """The last responses before the sample, by default at the mean."""
        if not given(presample):
            constant, lags = np.hsplit(self.coefficients(), [1])
            total = np.eye(self.size) - lags.reshape(self.size, self.order, self.size).sum(axis=1)
            return np.tile(np.linalg.lstsq(total, constant)[0].T, (self.order, 1))
        if len(rows := numbers_in(presample)) < self.order:
            raise invalid(f"The presample needs at least {self.order} rows.")
        return rows[len(rows) - self.order :]

    def run(self, start: np.ndarray, innovations: np.ndarray, drift: float = 1) -> np.ndarray:
        """By time, series and path."""
        (constant, lags), p = np.hsplit(self.coefficients(), [1]), self.order
        if np.isnan(lags).any():
            raise invalid("The model has unknown coefficients. Give them, or use estimate.")
        y = np.concatenate([start[..., None].repeat(innovations.shape[2], 2), innovations + drift * constant])
        for at in range(p, len(y)):
            y[at] += lags @ y[at - p : at][::-1].reshape(p * self.size, y.shape[2])
        return y[p:]

    def responses(self, count: int, impact: np.ndarray) -> np.ndarray:
        return self.run(np.zeros((self.order, self.size)), np.eye(count, 1)[..., None] * impact, 0)


def _model(constant: np.ndarray, lags: list[np.ndarray], covariance: np.ndarray, names: Value) -> VectorModel:
    size = constant.size
    fields = {
        "Description": string(f"{size}-Dimensional VAR({len(lags)}) Model"),
        "SeriesNames": names if given(names) else StringArray.of(f"Y{at + 1}" for at in range(size)),
        "NumSeries": float(size),
        "P": float(len(lags)),
        "Constant": column(constant),
        "AR": Cell.of(normalize(each.copy()) for each in lags),
        "Covariance": normalize(covariance),
    }
    return VectorModel("varm", fields)


@builtin("varm")
def varm(first: Value, *rest: Value) -> Value:
    """Mdl = varm(series,lags) is a vector autoregression, for estimate, infer, forecast, simulate and irf.

    It can also be given by Constant, AR, Covariance and SeriesNames. NaN is unknown.

    Example:
        Mdl = varm(3, 2); assert(Mdl.P == 2 && isequal(size(Mdl.AR{2}), [3 3]))
    """
    if not is_text(first):
        unknown: np.ndarray = np.full((to_int(first),) * 2, np.nan)
        return _model(unknown[0], [unknown] * to_int(*rest), unknown, None)
    options = parse_pairs(
        (first, *rest), {"Constant": None, "AR": Cell.of([]), "Covariance": None, "SeriesNames": None}
    )
    lags = list(map(doubles, options["AR"].items()))
    unknown = np.full(lags[0].shape if lags else (flat(options["Constant"]).size,) * 2, np.nan)
    constant, covariance = (
        doubles(options[x]) if given(options[x]) else None for x in ("Constant", "Covariance")
    )
    constant = unknown[0] if constant is None else constant.ravel()
    return _model(constant, lags, unknown if covariance is None else covariance, options["SeriesNames"])


def _likelihood(residuals: np.ndarray, covariance: np.ndarray) -> float:
    distances = (residuals.T * np.linalg.solve(covariance, residuals.T)).sum()
    return -(len(residuals) * np.linalg.slogdet(math.tau * covariance)[1] + distances) / 2


@builtin("estimate", on=VectorModel)
def estimate(model: VectorModel, data: Value, *pairs: Value) -> tuple[Value, ...]:
    """[Est,errors,logL,E] = estimate(varm(n,p),Y) fits every coefficient by least squares. Y0 is an option.

    Example:
        Est = estimate(varm(1, 1), [1; 2; 1; 2; 1; 2.001]); assert(abs(Est.AR{1} + 1) < 0.01)
    """
    if not np.isnan(model.coefficients()).all():
        raise invalid("Estimating a vector model with some coefficients fixed is not supported.")
    design, y = model.regression(data, parse_pairs(pairs, {"Y0": None})["Y0"])
    fit, n, p = least_squares(design, y), model.size, model.order
    covariance = fit.residuals.T @ fit.residuals / len(y)
    errors = np.sqrt(np.outer(np.diag(fit.unscaled), np.diag(covariance)))
    best, spread = (
        _model(
            each[0],
            list(each[1:].reshape(p, n, n).transpose(0, 2, 1)),
            covariance,
            model.fields["SeriesNames"],
        )
        for each in (fit.coefficients, errors)
    )
    names = [f"Constant({row + 1})" for row in range(n)]
    names += [f"AR{{{lag + 1}}}({row + 1},{at + 1})" for lag, at, row in np.ndindex(p, n, n)]
    table = estimates_table(names, fit.coefficients.ravel(), np.kron(fit.unscaled, covariance))
    best.fitted = table, len(names), _likelihood(fit.residuals, covariance), len(y)
    return best, {name: spread.fields[name] for name in ("Constant", "AR")}, best.fitted[2], fit.residuals


@builtin("summarize", on=VectorModel)
def summarize(model: VectorModel, *, nargout: int) -> Value:
    """summarize(varmModel) shows the estimates, or gives them with AIC and BIC in a struct.

    Example:
        assert(summarize(estimate(varm(1, 1), [1; 3; 2; 5; 4])).SampleSize == 4)
    """
    if model.fitted is None:
        raise invalid("The model has not been estimated.")
    return summary(model.fields["Description"], *model.fitted, nargout)


@builtin("infer", on=VectorModel)
def infer(model: VectorModel, data: Value, *pairs: Value) -> tuple[Value, Value]:
    """[E,logL] = infer(varmModel,Y) gives the residuals. Y0 is an option.

    Example:
        assert(infer(varm('Constant', 1, 'AR', {0.5}, 'Covariance', 1), [2; 5]) == 3)
    """
    design, y = model.regression(data, parse_pairs(pairs, {"Y0": None})["Y0"])
    residuals = y - design @ model.coefficients().T
    return residuals, _likelihood(residuals, doubles(model.fields["Covariance"]))


@builtin("forecast", on=VectorModel)
def forecast(model: VectorModel, count: Value, presample: Value) -> tuple[Value, Value]:
    """[Y,MSE] = forecast(varmModel,n,Y0) continues the data. MSE has a covariance for each step.

    Example:
        [Y, MSE] = forecast(varm('Constant', 1, 'AR', {0.5}, 'Covariance', 4), 2, 6); assert(Y(2) == 3 && MSE{2} == 5)
    """
    n = to_int(count)
    weights = model.responses(n, np.eye(model.size))
    errors = (weights @ doubles(model.fields["Covariance"]) @ weights.mT).cumsum(axis=0)
    path = model.run(model.start(presample), np.zeros((n, model.size, 1)))[..., 0]
    return path, Cell.of((normalize(each.copy()) for each in errors), (n, 1))


@builtin("simulate", on=VectorModel)
def simulate(model: VectorModel, count: Value, *pairs: Value) -> tuple[Value, Value]:
    """[Y,E] = simulate(varmModel,n) draws responses and innovations. Options: NumPaths, Y0.

    Example:
        [Y, E] = simulate(varm('Constant', 0, 'AR', {1}, 'Covariance', 1), 3); assert(norm(Y - cumsum(E)) < 1e-14)
    """
    paths, presample = parse_pairs(pairs, {"NumPaths": 1.0, "Y0": None}).values()
    shocks = np.atleast_3d(doubles(draw("normal", (to_int(count), model.size * to_int(paths)))))
    shocks = shocks.reshape(len(shocks), model.size, -1, order="F")
    innovations = np.linalg.cholesky(doubles(model.fields["Covariance"])) @ shocks
    return model.run(model.start(presample), innovations), innovations


@builtin("irf", on=VectorModel)
def irf(model: VectorModel, *pairs: Value) -> Value:
    """R = irf(varmModel) has in R(t+1,j,k) the response of series k to a shock to j. Options: NumObs, Method.

    Example:
        assert(isequal(irf(varm('Constant', 0, 'AR', {0.5}, 'Covariance', 4), 'NumObs', 2), [2; 1]))
    """
    count, method = parse_pairs(pairs, {"NumObs": 20.0, "Method": "orthogonalized"}).values()
    covariance = doubles(model.fields["Covariance"])
    is_general = parse_choice(method, ("orthogonalized", "generalized")) == "generalized"
    impact = covariance / np.sqrt(np.diag(covariance)) if is_general else np.linalg.cholesky(covariance)
    return model.responses(to_int(count), impact).mT
