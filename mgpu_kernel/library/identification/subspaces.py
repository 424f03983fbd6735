"""State-space models of any number of outputs and inputs, from the subspace that the data span."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.control.forms import Space
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.library.identification.data import Data, builtin, data_of, failure
from mgpu_kernel.library.identification.models import Identified
from mgpu_kernel.library.identification.options import split_options
from mgpu_kernel.library.identification.prediction_error import minimised
from mgpu_kernel.library.identification.regression import named
from mgpu_kernel.library.identification.validating import errors_of, report_of
from mgpu_kernel.runtime.arguments import parse_choice, take_pairs
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.values import Value, is_text, normalize, to_float

Innovations = tuple[Space, np.ndarray]  # with the gain from the noise to the states


def _windows(signals: np.ndarray, first: int, width: int, count: int) -> np.ndarray:
    return np.hstack([signals[first + at : first + at + count] for at in range(width)])


def _by_subspace(data: Data, orders: np.ndarray, has_feedthrough: bool) -> Innovations:
    """The states are the mixtures of the past that predict the future best. The matrices follow by regression."""
    y, u = (each / np.where(each.std(axis=0) > 0, each.std(axis=0), 1) for each in (data.y, data.u))
    width = min(max(15, 2 * orders.max()), data.count // (3 * (y.shape[1] + 2 * u.shape[1]) + 2))
    if width * y.shape[1] < orders.max():
        raise failure("estimation:tooFewSamples", "There are too few samples for a model of this order.")
    count = data.count - 2 * width + 1
    past, future = _windows(np.hstack([y, u]), 0, width, count), _windows(y, width, width, count)
    if u.size:  # what the future inputs explain is no part of the state
        basis = scipy.linalg.orth(_windows(u, width, width, count))
        weights = np.linalg.lstsq(rest := past - basis @ (basis.T @ past), future)[0]
    else:
        weights = np.linalg.lstsq(rest := past, future)[0]
    _, sizes, directions = np.linalg.svd(rest @ weights, full_matrices=False)
    order = orders[0]
    if orders.size > 1:  # those above the geometric mean of the largest and the least
        order = orders[abs(orders - (sizes**2 > sizes[0] * sizes[: orders.max() + 1].min()).sum()).argmin()]
    states = past @ weights @ directions[:order].T
    states /= np.maximum(states.std(axis=0), np.finfo(float).tiny)
    now, y, u = states[:-1], data.y[width : width + count - 1], data.u[width : width + count - 1]
    known = np.hstack([now, u * has_feedthrough])
    outputs = np.linalg.lstsq(known, y)[0]
    noise = y - known @ outputs
    noise *= np.linalg.norm(noise, axis=0) > 1e-9 * np.linalg.norm(y, axis=0)
    a, b, gain = np.split(
        np.linalg.lstsq(np.hstack([now, u, noise]), states[1:])[0].T, [order, order + u.shape[1]], 1
    )
    return Space(a, b, *np.split(outputs.T, [order], 1)), gain


def _refined(
    model: Innovations, data: Data, horizon: float, has_feedthrough: bool, start: str
) -> Innovations:
    """By the least error of prediction, with each output weighted by its errors so far."""
    parts = [*model[0], model[1]]
    free = [0, 1, 2, *[3] * has_feedthrough, *[4] * (horizon == 1)]
    weights = errors_of(*model, data, horizon, start)[0].std(axis=0) + 1e-12 * abs(data.y).max()

    def model_of(values: np.ndarray) -> Innovations:
        changed = list(parts)
        for at, each in zip(free, np.split(values, np.cumsum([parts[at].size for at in free])), strict=False):
            changed[at] = each.reshape(parts[at].shape)
        return Space(*changed[:4]), changed[4]

    def errors(values: np.ndarray) -> np.ndarray:
        return (errors_of(*model_of(values), data, horizon, start)[0] / weights).ravel()

    return model_of(minimised(errors, np.concatenate([parts[at].ravel() for at in free]), 20).x)


def _in_continuous_time(space: Space, gain: np.ndarray, period: float) -> Innovations:
    order, inputs = space.b.shape
    whole = np.eye(order + inputs + gain.shape[1])
    whole[:order] = np.hstack([space.a, space.b, gain])
    poles = space.poles
    if ((poles.imag == 0) & (poles.real <= 0)).any():
        raise failure(
            "estimation:negativePole",
            "The estimate has a pole that no continuous model of this order gives. Lower the order, or give 'Ts'.",
        )
    a, b, gain = np.split(scipy.linalg.logm(whole).real[:order] / period, [order, order + inputs], 1)
    return space._replace(a=a, b=b), gain


def _estimate(method: str, args: Sequence[Value]) -> Identified:
    args, options = split_options(args)
    args, chosen = take_pairs(args, {"Ts": None, "Feedthrough": False, "DisturbanceModel": "estimate"})
    if not 1 <= len(args) <= 2:
        raise too_many_inputs() if args else too_few_inputs()
    if args[1:] and isinstance(args[1], Model):
        raise unsupported("An estimate that starts from a model")
    data, start, has_feedthrough = (
        data_of(args[0]),
        options["InitialCondition"],
        bool(flat(chosen["Feedthrough"]).any()),
    )
    is_free = len(args) == 1 or is_text(args[1]) and parse_choice(args[1], ["best"])
    orders = np.arange(1, 11) if is_free else flat(args[1]).astype(int)
    period = data.period * (method == "N4SID") if chosen["Ts"] is None else to_float(chosen["Ts"])
    if not orders.size or orders.min() < 1 or period not in (0, data.period):
        raise failure("estimation:ssestOrders", "The order must be positive, and Ts must be the data's or 0.")
    has_noise = parse_choice(chosen["DisturbanceModel"], ("estimate", "none")) == "estimate"
    horizon = 1 if has_noise and options["Focus"] == "prediction" else np.inf
    space, gain = _by_subspace(data, orders, has_feedthrough)
    if method == "SSEST" or horizon > 1:
        space, gain = _refined((space, gain * (horizon == 1)), data, horizon, has_feedthrough, start)
    free = gain.size * (1 + (horizon == 1)) + space.b.size + space.d.size * has_feedthrough
    extras = report_of(method, data.y, errors_of(space, gain, data, horizon, start)[0], free)
    space, gain = (space, gain) if period else _in_continuous_time(space, gain, data.period)
    return named(
        Identified.around(Model.of_space(space, period), None, {"K": normalize(gain)} | extras), data
    )


@builtin("n4sid")
def n4sid(*args: Value) -> Value:
    """sys = n4sid(data,nx) estimates a discrete state-space model by a subspace method. A range of orders picks one.

    Options: 'Ts', 'Feedthrough' and 'DisturbanceModel'.

    Example:
        u = sin((1:200)'.^2); assert(abs(pole(n4sid(iddata(filter([0 2], [1 -0.5], u), u), 1)) - 0.5) < 1e-6)
    """
    return _estimate("N4SID", args)


@builtin("ssest")
def ssest(*args: Value) -> Value:
    """sys = ssest(data,nx) refines the estimate of n4sid by its errors of prediction. It is in continuous time.

    Example:
        u = sin((1:200)'.^2); assert(abs(pole(ssest(iddata(filter([0 2], [1 -0.5], u), u), 1)) - log(0.5)) < 1e-6)
    """
    return _estimate("SSEST", args)
