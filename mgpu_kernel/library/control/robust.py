"""H-infinity and H2 design by Riccati equations, after Zhou, Doyle and Glover's "Robust and Optimal Control"."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control import algebra
from mgpu_kernel.library.control.connecting import lft
from mgpu_kernel.library.control.forms import Fraction, Space
from mgpu_kernel.library.control.margins import hinfnorm, norm
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.sampling import c2d, d2c
from mgpu_kernel.library.control.system import builtin
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.values import EMPTY, Value, normalize, numel, to_float, to_int

_CLOSENESS = 1.005  # to the least possible norm, at which the search ends
_SLIGHT = 1e-5  # the weight on controls and sensors that the plant leaves without one


def _normalized(space: Space, controls: int, measures: int) -> tuple[Space, np.ndarray]:
    """With the controls' direct term in the errors made [0; I], and the matrix that gives the true controls."""
    a, b, c, d = space
    if np.linalg.matrix_rank(d[:-measures, -controls:], 1e-9) < controls:
        extra = _SLIGHT * np.eye(controls, d.shape[1], d.shape[1] - controls)
        c, d = np.pad(c, ((controls, 0), (0, 0))), np.vstack([extra, d])
    left, sizes, right = np.linalg.svd(d[:-measures, -controls:])
    turn = scipy.linalg.block_diag(np.roll(left, -controls, axis=1).T, np.eye(measures))
    scale = scipy.linalg.block_diag(np.eye(d.shape[1] - controls), right.T / sizes)
    return Space(a, b @ scale, turn @ c, turn @ d @ scale), right.T / sizes


def _worst_case(space: Space, controls: int, measures: int, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The Riccati solution and the gain of the game with full information. A ValueError says that there is none."""
    a, b, c, d = space.channel(range(len(space.c) - measures), range(space.b.shape[1]))
    r = d.T @ d - np.diag(np.arange(d.shape[1]) < d.shape[1] - controls) * level**2
    x = scipy.linalg.solve_continuous_are(a, b, c.T @ c, (r + r.T) / 2, s=c.T @ d)
    gain, sizes = -np.linalg.solve(r, d.T @ c + b.T @ x), np.linalg.eigvalsh(x)
    if sizes[0] < -1e-8 * max(sizes[-1], 1) or np.linalg.eigvals(a + b @ gain).real.max() >= 0:
        raise ValueError
    return x, gain


def _central(space: Space, controls: int, measures: int, level: float) -> Space | None:
    """The controller of a normalized plant that keeps the loop's norm below a level, if there is one."""
    a, b, c, d = space
    upper, lower = np.vsplit(d[:-measures, :-controls], [len(d) - measures - controls])
    (d11, d12), (d21, d22) = (np.hsplit(each, [each.shape[1] - measures]) for each in (upper, lower))
    if any(each.size and np.linalg.norm(each, 2) >= level for each in (upper, np.vstack([d11, d21]))):
        return None
    try:
        x, f = _worst_case(space, controls, measures, level)
        y, h = _worst_case(space.transposed(), measures, controls, level)
    except ValueError:
        return None
    if abs(np.linalg.eigvals(x @ y)).max() >= level**2:
        return None
    direct = -d21 @ d11.T @ np.linalg.solve(level**2 * np.eye(len(d11)) - d11 @ d11.T, d12) - d22
    seen, moved = (
        c[-measures:] + f[-controls - measures : -controls],
        b[:, -controls:] + h[-controls - measures : -measures].T,
    )
    entry = np.linalg.solve(np.eye(len(a)) - y @ x / level**2, moved @ direct - h[-measures:].T)
    return Space(a + b @ f - entry @ seen, entry, f[-controls:] - direct @ seen, direct)


def _synthesize(plant: Model, measures: int, controls: int, low: float, high: float) -> Model | None:
    """By bisection between two levels."""
    if not (0 < measures < plant.shape[0] and 0 < controls < plant.shape[1]):
        raise MatlabError(
            "Robust:design:hinfsyn",
            "The plant needs more outputs than measurements, and more inputs than controls.",
        )
    space, to_controls = _normalized(plant.space.scaled(), controls, measures)
    dual, from_measures = _normalized(space.transposed(), measures, controls)
    best = _central(dual.transposed(), controls, measures, high)
    while best is not None and high > low * _CLOSENESS:
        level = np.sqrt(low * high)
        found = _central(dual.transposed(), controls, measures, level)
        low, high, best = (level, high, best) if found is None else (low, level, found)
    if best is None:
        return None
    result = Model.of_space(
        Space(best.a, best.b @ from_measures.T, to_controls @ best.c, to_controls @ best.d @ from_measures.T)
    )
    return algebra.closed(result, plant.space.d[-measures:, -controls:], -1, None, None)


@builtin("hinfsyn")
def hinfsyn(system: Value, measures: Value, controls: Value, levels: Value = None) -> tuple[Value, ...]:
    """[K,CL,gamma] = hinfsyn(P,nmeas,ncont) finds the K for which CL = lft(P,K) has nearly the least peak gain.

    A level to reach, or a range of them, may follow. K is empty if there is no such controller.

    Example:
        [~, CL, gamma] = hinfsyn(ss(0, [1 0 1], [1; 0; 1], [0 0 0; 0 0 1; 0 1 0]), 1, 1);
        assert(isstable(CL) && abs(gamma - sqrt(2)) < 0.01)
    """
    plant = Model.of(system).converted("ss")
    step, (low, high) = abs(plant.period), flat(levels)[[0, -1]] if given(levels) else (1e-6, 1e6)
    # Tustin's rule keeps peak gains.
    smooth = d2c(replace(plant.rational(), period=step), "tustin") if step else plant
    control = _synthesize(smooth, to_int(measures), to_int(controls), max(low, 1e-6), min(high, 1e6))
    if control is None:
        return EMPTY, EMPTY, np.inf
    control = replace(c2d(control, step, "tustin"), period=plant.period) if step else control
    loop = lft(plant, control)
    return control, loop, hinfnorm(loop)[0]


@builtin("h2syn")
def h2syn(system: Value, measures: Value, controls: Value) -> tuple[Value, ...]:
    """[K,CL,gamma] = h2syn(P,nmeas,ncont) finds the K for which CL = lft(P,K) has the least H2 norm.

    Example:
        [~, ~, gamma] = h2syn(ss(0, [1 0 1], [1; 0; 1], [0 0 0; 0 0 1; 0 1 0]), 1, 1);
        assert(abs(gamma - sqrt(2)) < 1e-6)
    """
    if Model.of(system).period:
        raise unsupported("h2syn in discrete time")
    control, loop, _ = hinfsyn(system, measures, controls, 1e6)
    return control, loop, norm(loop) if isinstance(loop, Model) else np.inf


@builtin("augw")
def augw(system: Value, on_error: Value, on_control: Value = EMPTY, on_output: Value = EMPTY) -> Value:
    """P = augw(G,W1,W2,W3) is the plant from [r; u] to [W1*e; W2*u; W3*y; e], where y = G*u and e = r - y.

    Example:
        assert(isequal(dcgain(augw(tf(2, [1 1]), 3)), [3 -6; 1 -2]))
    """
    plant = Model.of(system).converted("ss")
    rows, columns = plant.shape
    whole = algebra.appended([np.eye(rows), algebra.joined([np.eye(columns), plant], 0)])  # to [r; u; y]
    r, u, y = np.vsplit(np.eye(2 * rows + columns), [rows, rows + columns])
    weighted = [
        algebra.product(Model.of(weight).converted("ss"), np.eye(len(picks)))
        for weight, picks in ((on_error, r), (on_control, u), (on_output, y), (1.0, r))
        if given(weight)
    ]
    picks = [
        each
        for weight, each in ((on_error, r - y), (on_control, u), (on_output, y), (1.0, r - y))
        if given(weight)
    ]
    return algebra.product(algebra.appended(weighted), algebra.product(normalize(np.vstack(picks)), whole))


@builtin("mixsyn")
def mixsyn(
    system: Value, on_error: Value, on_control: Value, on_output: Value, levels: Value = None
) -> Value:
    """[K,CL,gamma] = mixsyn(G,W1,W2,W3) is hinfsyn of augw: it keeps W1*S, W2*K*S and W3*T small.

    Example:
        G = tf(1, [1 -1]); K = mixsyn(G, makeweight(100, 1, 0.5), 0.1, []); assert(isstable(feedback(G*K, 1)))
    """
    rows, columns = Model.of(system).shape
    return hinfsyn(augw(system, on_error, on_control, on_output), float(rows), float(columns), levels)


@builtin("makeweight")
def makeweight(low: Value, crossing: Value, high: Value, period: Value = 0.0) -> Value:
    """W = makeweight(dcgain,[w mag],hfgain,Ts) is the first-order weight with these gains. mag is 1 by default.

    Example:
        assert(abs(abs(freqresp(makeweight(100, [2 3], 0.5), 2)) - 3) < 1e-12)
    """
    (w, level), first, last = np.append(flat(crossing), 1)[:2], to_float(low), to_float(high)
    if numel(crossing) > 2 or not min(abs(first), abs(last)) < level < max(abs(first), abs(last)):
        raise MatlabError(
            "Robust:design:makeweight", "The gain at the frequency must lie between the other two."
        )
    corner = w * np.sqrt((last**2 - level**2) / (level**2 - first**2))
    weight = Model.single(Fraction.of(np.array([last, first * corner]), np.array([1, corner]))).converted(
        "ss"
    )
    return c2d(weight, period, "prewarp", float(w)) if to_float(period) else weight
