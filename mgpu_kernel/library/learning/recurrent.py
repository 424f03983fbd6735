"""Recurrent operations. Their steps are too small for the graph, so NumPy takes them, forwards and backwards."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import pad
from mgpu_kernel.library.learning.arrays import format_of, labelled, labels_of, unformatted
from mgpu_kernel.library.learning.layers import builtin, fullyconnect
from mgpu_kernel.library.operands import constant
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.gradients.reverse import GradientTape
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.values import Value, normalize, shape_of, to_array

Backward = Callable[[np.ndarray], Sequence[np.ndarray]]


def _logistic(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _lstm(
    z: np.ndarray, weights: np.ndarray, hidden: np.ndarray, cell: np.ndarray
) -> tuple[np.ndarray, Backward]:
    """Arrays are by time, unit and observation. The last cell state follows the outputs, as one more time."""
    hiddens, cells = (
        np.concatenate([each[None], np.empty((len(z), *each.shape), z.dtype)]) for each in (hidden, cell)
    )
    gates = z.reshape(len(z), 4, *hidden.shape).copy()
    for time, now in enumerate(gates):
        now += (weights @ hiddens[time]).reshape(now.shape)
        candidate = np.tanh(now[2])
        now[:] = _logistic(now)
        now[2] = candidate
        cells[time + 1] = now[1] * cells[time] + now[0] * candidate
        hiddens[time + 1] = now[3] * np.tanh(cells[time + 1])

    def backward(by_result: np.ndarray) -> Sequence[np.ndarray]:
        admit, keep, candidate, show = gates.swapaxes(0, 1)
        shown = np.tanh(cells[1:])
        slopes = gates * (1 - gates) * np.stack([candidate, cells[:-1], admit, shown], 1)
        slopes[:, 2], through = admit * (1 - candidate**2), show * (1 - shown**2)
        by_hidden, by_cell = np.zeros_like(hidden), by_result[-1]
        for time in reversed(range(len(z))):
            by_hidden = by_hidden + by_result[time]
            by_cell = by_cell + by_hidden * through[time]
            slopes[time, :3] *= by_cell
            slopes[time, 3] *= by_hidden
            by_hidden, by_cell = weights.T @ slopes[time].reshape(z.shape[1:]), by_cell * keep[time]
        by_z = slopes.reshape(z.shape)
        return by_z, np.tensordot(by_z, hiddens[:-1], ([0, 2], [0, 2])), by_hidden, by_cell

    return np.concatenate([hiddens[1:], cells[-1:]]), backward


def _gru(z: np.ndarray, weights: np.ndarray, hidden: np.ndarray) -> tuple[np.ndarray, Backward]:
    hiddens = np.concatenate([hidden[None], np.empty((len(z), *hidden.shape), z.dtype)])
    gates, echoes = z.reshape(len(z), 3, *hidden.shape).copy(), np.empty_like(hiddens[1:])
    for time, now in enumerate(gates):
        old = (weights @ hiddens[time]).reshape(now.shape)
        now[:2], echoes[time] = _logistic(now[:2] + old[:2]), old[2]
        now[2] = np.tanh(now[2] + now[0] * old[2])
        hiddens[time + 1] = now[2] + now[1] * (hiddens[time] - now[2])

    def backward(by_result: np.ndarray) -> Sequence[np.ndarray]:
        reset, keep, candidate = gates.swapaxes(0, 1)
        through = (1 - keep) * (1 - candidate**2)
        slopes = np.stack(
            [through * echoes * reset * (1 - reset), (hiddens[:-1] - candidate) * keep * (1 - keep), through],
            1,
        )
        by_old, by_hidden = np.empty_like(slopes), np.zeros_like(hidden)
        for time in reversed(range(len(z))):
            by_hidden = by_hidden + by_result[time]
            slopes[time] *= by_hidden
            by_old[time] = slopes[time]
            by_old[time, 2] *= reset[time]
            by_hidden = by_hidden * keep[time] + weights.T @ by_old[time].reshape(z.shape[1:])
        by_weights = np.tensordot(by_old.reshape(z.shape), hiddens[:-1], ([0, 2], [0, 2]))
        return slopes.reshape(z.shape), by_weights, by_hidden

    return hiddens[1:], backward


def _by_time(x: Value, *shape: int) -> np.ndarray:
    return np.moveaxis(to_array(constant(x)).reshape(*shape, -1, order="F"), 2, 0)


def _by_unit(array: np.ndarray) -> Value:
    return normalize(np.asfortranarray(np.moveaxis(array, 0, 2) if array.ndim == 3 else array))


def _run(
    steps: Callable[..., tuple[np.ndarray, Backward]],
    x: Value,
    parameters: Sequence[Value],
    states: Sequence[Value],
    args: Sequence[Value],
) -> Value:
    labels = format_of(x, parse_pairs(args, {"DataFormat": None})["DataFormat"])
    if "T" not in labels:
        raise MatlabError("deep:recurrent:NoTime", "The input must have a 'T' dimension.")
    weights, recurrent, bias = map(unformatted, parameters)
    weighted = fullyconnect(unformatted(x), weights, bias, "DataFormat", labels)
    (rows, units), count = shape_of(recurrent), pad(shape_of(x), len(labels))[labels.index("T")]
    if (
        rows != shape_of(weighted)[0]
        or rows != units * (2 + len(states))
        or any(shape_of(each)[0] != units for each in states)
    ):
        raise MatlabError(
            "deep:recurrent:Size", "The weights and the states must suit one number of hidden units."
        )
    batch = weighted.size // rows // count
    states = [m.plus(unformatted(each), normalize(np.zeros((units, batch)))) for each in states]
    inputs, z = (
        [prims.reshape(weighted, (rows, batch, count)), recurrent, *states],
        _by_time(weighted, rows, batch),
    )
    found, backward = steps(z, *(to_array(constant(each)).astype(z.dtype) for each in inputs[1:]))
    result = labelled(_by_unit(found), "")
    if isinstance(tape := context.active.engine.tape, GradientTape):
        tape.adopt(
            result, inputs, lambda gradient: [*map(_by_unit, backward(_by_time(gradient, units, batch)))]
        )
    y = index(result, [":", ":", normalize(np.arange(1.0, count + 1)[None])])
    y = y if "B" in labels else prims.reshape(y, (units, count))
    lasts = [index(result, [":", ":", float(count + at)]) for at in range(len(states))]
    return labelled(y, ("CBT" if "B" in labels else "CT") if labels_of(x) else ""), *lasts


@builtin("lstm", lazy=True)
def lstm(
    x: Value, hidden: Value, cell: Value, weights: Value, recurrent: Value, bias: Value, *args: Value
) -> Value:
    """[Y, H, C] = lstm(X, H0, C0, W, R, B) runs a long short-term memory along the 'T' dimension of X.

    The rows of W, R and B are the input gate, the forget gate, the candidate and the output gate.

    Example:
        Y = lstm(dlarray(1, 'CBT'), 0, 0, [0; 0; 9; 0], zeros(4, 1), zeros(4, 1)); assert(abs(Y - tanh(0.5)/2) < 1e-7)
    """
    return _run(_lstm, x, [weights, recurrent, bias], [hidden, cell], args)


@builtin("gru", lazy=True)
def gru(x: Value, hidden: Value, weights: Value, recurrent: Value, bias: Value, *args: Value) -> Value:
    """[Y, H] = gru(X, H0, W, R, B) runs a gated recurrent unit along the 'T' dimension of X.

    The rows of W, R and B are the reset gate, the update gate and the candidate. The reset follows the product.

    Example:
        Y = gru(dlarray(1, 'CBT'), 0, [0; 0; 1], zeros(3, 1), zeros(3, 1)); assert(abs(Y - tanh(1)/2) < 1e-14)
    """
    return _run(_gru, x, [weights, recurrent, bias], [hidden], args)
