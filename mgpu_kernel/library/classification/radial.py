"""Networks with one layer of radial basis functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import EMPTY, Cell, Value, cell_column, normalize, to_float

builtin = topic("Statistics", pure=True)

_HALF_WIDTH = np.sqrt(np.log(2))  # where a basis function has fallen to a half


def _responses(centres: np.ndarray, sharpness: np.ndarray | float, x: np.ndarray) -> np.ndarray:
    if len(x) != centres.shape[1]:
        raise MatlabError(
            "nnet:sim:InputSize", f"The inputs must have {centres.shape[1]} rows, one for each feature."
        )
    return np.exp(-((scipy.spatial.distance.cdist(centres, x.T) * sharpness) ** 2))


class RadialNetwork(Record):
    def __init__(
        self, name: str, centres: np.ndarray, spread: Value, weights: np.ndarray, bias: Value = EMPTY
    ) -> None:
        sharpness = np.full((len(centres), 1), _HALF_WIDTH / to_float(spread))
        fields = {
            "name": name,
            "IW": cell_column([normalize(centres), EMPTY]),
            "LW": Cell.of([EMPTY, normalize(weights), EMPTY, EMPTY], (2, 2)),
        }
        super().__init__("network", fields | {"b": cell_column([normalize(sharpness), normalize(bias)])})

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        sharpness, bias = map(doubles, self.fields["b"].items())
        hidden = _responses(doubles(self.fields["IW"].items()[0]), sharpness, doubles(args[0]))
        y = doubles(self.fields["LW"].items()[1]) @ hidden
        if self.fields["name"].startswith("Probabilistic"):
            return [normalize(1.0 * (np.arange(len(y))[:, None] == y.argmax(0)))]
        return [normalize(y + bias if bias.size else y / np.where(total := hidden.sum(0), total, 1))]


@builtin("sim", on=RadialNetwork)
def sim(network: RadialNetwork, x: Value) -> Value:
    return network.paren([x], 1)[0]


@builtin("radbas")
def radbas(n: Value) -> Value:
    """radbas(N) is exp(-N.^2).

    Example:
        assert(radbas(0) == 1)
    """
    return np.exp(-(doubles(n) ** 2))


def _fitted(x: np.ndarray, targets: np.ndarray, centres: np.ndarray, spread: Value) -> RadialNetwork:
    hidden = np.vstack([_responses(centres, _HALF_WIDTH / to_float(spread), x), np.ones(x.shape[1])])
    solution = np.linalg.lstsq(hidden.T, targets.T)[0].T
    return RadialNetwork("Radial Basis Network", centres, spread, solution[:, :-1], solution[:, -1:])


@builtin("newrbe")
def newrbe(x: Value, targets: Value, spread: Value = 1.0) -> Value:
    """newrbe(X,T,spread) is a radial basis network with a neuron on each column of X, which fits T exactly.

    Example:
        assert(norm(sim(newrbe(1:3, [2 5 4]), 1:3) - [2 5 4]) < 1e-12)
    """
    return _fitted(doubles(x), doubles(targets), doubles(x).T, spread)


@builtin("newrb")
def newrb(
    x: Value,
    targets: Value,
    goal: Value = 0.0,
    spread: Value = 1.0,
    most: Value = np.inf,
    every: Value = None,
) -> Value:
    """[net,record] = newrb(X,T,goal,spread,most) adds the neuron that helps most, until the mean squared error is goal.

    Example:
        x = 0:0.1:3; net = newrb(x, sin(x), 1e-4); assert(mean((net(x) - sin(x)).^2) <= 1e-4 && numel(net.b{1}) < 9)
    """
    inputs, wanted = doubles(x), doubles(targets)
    candidates = _responses(inputs.T, _HALF_WIDTH / to_float(spread), inputs)
    candidates, errors = (each - each.mean(1, keepdims=True) for each in (candidates, wanted))
    chosen: list[int] = []
    record = [(errors**2).mean()]
    while len(chosen) < min(to_float(most), len(candidates)) and (not chosen or record[-1] > to_float(goal)):
        sizes = (candidates**2).sum(1)
        gains = np.where(sizes > 1e-20, ((candidates @ errors.T) ** 2).sum(1) / sizes.clip(1e-20), -1)
        if chosen and gains.max() < 0:
            break
        chosen.append(best := int(gains.argmax()))
        unit = candidates[best] / np.sqrt(sizes[best] or 1)
        candidates, errors = (each - np.outer(each @ unit, unit) for each in (candidates, errors))
        record.append((errors**2).mean())
    history = {"epoch": np.arange(len(record), dtype=float)[None], "perf": np.array([record])}
    return _fitted(inputs, wanted, inputs.T[chosen], spread), history


@builtin("newgrnn")
def newgrnn(x: Value, targets: Value, spread: Value = 1.0) -> Value:
    """newgrnn(X,T,spread) is a network that gives the mean of the targets, weighted by their nearness.

    Example:
        assert(abs(sim(newgrnn([0 2], [1 5]), 1) - 3) < 1e-14)
    """
    return RadialNetwork("Generalized Regression Neural Network", doubles(x).T, spread, doubles(targets))


@builtin("newpnn")
def newpnn(x: Value, targets: Value, spread: Value = 0.1) -> Value:
    """newpnn(X,T,spread) is a network that picks the class whose columns of X lie nearest. See ind2vec.

    Example:
        assert(isequal(vec2ind(sim(newpnn([0 1], ind2vec([2 1])), [0.1 0.8])), [2 1]))
    """
    return RadialNetwork("Probabilistic Neural Network", doubles(x).T, spread, doubles(targets))
