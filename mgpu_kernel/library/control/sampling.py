"""Between continuous and discrete time, and approximations of delays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control.building import controller, ss, tf
from mgpu_kernel.library.control.forms import Factors, Space
from mgpu_kernel.library.control.loops import Looped, pade_fraction
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.properties import PID_GAINS
from mgpu_kernel.library.control.system import Channel, Signal, builtin, grid_of
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.calls import too_many_inputs
from mgpu_kernel.runtime.values import Value, is_text, narrow, to_float, to_int
from mgpu_kernel.runtime.warning_state import warn

_METHODS = ("zoh", "foh", "impulse", "tustin", "matched", "prewarp")


def held(a: np.ndarray, b: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What one step makes of the state, of a constant input, and of an input that rises from 0 to 1."""
    states, inputs = b.shape
    whole = np.zeros((states + 2 * inputs,) * 2)
    whole[:states, : states + inputs] = np.hstack([a, b]) * step
    whole[states : states + inputs, states + inputs :] = np.eye(inputs)
    top = scipy.linalg.expm(whole)[:states]
    return top[:, :states], top[:, states : states + inputs], top[:, states + inputs :]


def _sampled(space: Space, step: float, method: str, warped: float) -> Space:
    a, b, c, d = space
    if method == "tustin":
        back = np.linalg.inv(np.eye(len(a)) - a * warped / 2)
        return Space(
            back @ (np.eye(len(a)) + a * warped / 2),
            back @ b * warped,
            c @ back,
            d + c @ back @ b * warped / 2,
        )
    carried, constant, rising = held(a, b, step)
    if method == "foh":
        return Space(carried, constant + carried @ rising - rising, c, d + c @ rising)
    return (
        Space(carried, constant, c, d)
        if method == "zoh"
        else Space(carried, carried @ b * step, c, c @ b * step)
    )


def _held_late(space: Space, step: float, shares: np.ndarray) -> Space:
    """The zero-order hold of inputs that come early by shares of a step, and are then put off by a whole one."""
    a, b, c, d = space
    carried, constant, _ = held(a, b, step)
    ahead = np.column_stack([held(a, b, share * step)[1][:, at] for at, share in enumerate(shares)])
    return Space(carried, constant - ahead + carried @ ahead, c, d + c @ ahead)


def _mapped(factors: Factors, step: float, method: str, warped: float) -> Factors:
    """Tustin's rule or matching, root by root."""
    zeros, poles, gain = factors
    excess = poles.size - zeros.size
    if method == "tustin":
        rate = 2 / warped
        gain *= (np.prod(rate - zeros) / np.prod(rate - poles)).real
        top, bottom = ((rate + each) / (rate - each) for each in (zeros, poles))
        return Factors(np.r_[top, [-1.0] * excess], np.r_[bottom, [-1.0] * -excess], gain)

    def at_rest(roots: np.ndarray) -> float:
        """How the factors' values at zero frequency change. The limit serves for a root at the origin."""
        return float(
            np.prod(np.where(roots == 0, step, np.expm1(roots * step) / np.where(roots == 0, 1, roots))).real
        )

    gain *= at_rest(poles) / at_rest(zeros) / 2 ** max(excess - 1, 0)
    return Factors(np.r_[np.exp(zeros * step), [-1.0] * (excess - 1)], np.exp(poles * step), gain)


def _method(options: Sequence[Value], step: float) -> tuple[str, float]:
    """The method, and the step by which Tustin's rule is exact at any prewarp frequency."""
    if len(options) > 2:
        raise too_many_inputs()
    name, frequency = options[0] if options else "zoh", options[1] if options[1:] else 0.0
    if isinstance(name, Record):
        name, frequency = name.fields["Method"], name.fields["PrewarpFrequency"]
    frequency = to_float(frequency)
    warped = 2 * math.tan(frequency * step / 2) / frequency if frequency else step
    return parse_choice(name, _METHODS).replace("prewarp", "tustin"), warped


def _in_samples(delays: np.ndarray, step: float, is_exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """Whole steps, and the share of one by which each is too long. Where that is not allowed for, they are rounded."""
    steps = np.round(delays / step, 9)
    if not is_exact and (steps % 1).any():
        warn(
            "Control:transformation:RoundedDelay",
            "Rounding delays to the nearest multiple of the sampling period.",
        )
    return (np.ceil(steps), np.ceil(steps) - steps) if is_exact else (np.round(steps), 0 * steps)


def _with_delays(signals: Sequence[Signal], delays: np.ndarray) -> tuple[Signal, ...]:
    return tuple(each._replace(delay=delay) for each, delay in zip(signals, delays.tolist(), strict=True))


def discretized(model: Model, step: float, method: str = "zoh", warped: float = 0.0) -> Model:
    if model.kind in PID_GAINS and method in ("zoh", "tustin") and warped in (0, step):
        gains = [model.notes[name] for name in PID_GAINS[model.kind]]
        if model.is_proper == (method == "tustin") or not gains[2]:
            formula = "Trapezoidal" if method == "tustin" else "ForwardEuler"
            return controller(model.kind, gains, step, {"IFormula": formula, "DFormula": formula})
    model = model.converted("tf") if model.kind in PID_GAINS else model
    if model.kind == "ss" and method != "matched":
        before, after = (np.array([each.delay for each in side]) for side in (model.inputs, model.outputs))
        if model.shape == (1, 1):
            before, after = before + after % step, after - after % step
        before, shares = _in_samples(before, step, method == "zoh" and not model.has_loops)
        space = (
            _held_late(model.form.space, step, shares)
            if shares.any()
            else _sampled(model.form.space, step, method, warped)
        )
        after, loops = (_in_samples(each, step, False)[0] for each in (after, model.form.delays))
        inputs, outputs = _with_delays(model.inputs, before), _with_delays(model.outputs, after)
        return replace(model, form=Looped(space, loops), period=step, inputs=inputs, outputs=outputs)
    source = model.converted("zpk") if model.kind == "ss" else model
    delays, shares = _in_samples(model.lags, step, method == "zoh")

    def channel(*at: int) -> Channel:
        form = source.form[at[0]][at[1]].form
        if method in ("tustin", "matched"):
            found: Factors | Space = _mapped(form.factors(), step, method, warped)
        else:
            space = form.fraction().realized().scaled()
            found = (
                _held_late(space, step, shares[at][None])
                if shares[at]
                else _sampled(space, step, method, warped)
            )
        return Channel(found.factors() if source.kind == "zpk" else found.fraction(), float(delays[at]))

    return replace(source.prompt(), form=grid_of(model.shape, channel), period=step).converted(model.kind)


@builtin("c2d")
def c2d(system: Value, period: Value, *options: Value) -> Value:
    """sysd = c2d(sys,Ts,method) samples a model. [F,G] = c2d(A,B,Ts) holds the input of x' = A*x + B*u.

    The method is 'zoh', 'foh', 'impulse', 'tustin', 'matched', 'prewarp' with a frequency, or from c2dOptions.

    Example:
        assert(abs(pole(c2d(tf(1, [1 1]), 0.5)) - exp(-0.5)) < 1e-14)
    """
    if not isinstance(system, Model):
        return c2d(ss(system, period, np.eye(len(doubles(system))), 0.0), *options).space[:2]
    if system.period or not 0 < (step := to_float(period)) < math.inf:
        raise MatlabError(
            "Control:transformation:c2d", "Expected a continuous model and a positive sample time."
        )
    return discretized(system, step, *_method(options, step))


@builtin("c2dm")
def c2dm(*args: Value) -> Value:
    """[numd,dend] = c2dm(num,den,Ts,method) or [F,G,H,J] = c2dm(A,B,C,D,Ts,method) is c2d for plain arrays.

    Example:
        [num, den] = c2dm(1, [1 0], 2, 'zoh'); assert(norm([num den] - [0 2 1 -1]) < 1e-14)
    """
    if len(args) > 4 and not is_text(args[3]):
        return tuple(c2d(ss(*args[:4]), *args[4:]).space)
    return tuple(c2d(tf(*args[:2]), *args[2:]).fraction.padded())


@builtin("c2dOptions", "d2cOptions", "d2dOptions")
def c2d_options(*pairs: Value) -> Value:
    """c2dOptions('Method',m,'PrewarpFrequency',w) makes options for c2d, d2c and d2d.

    Example:
        D = c2d(tf(1, [1 1]), 0.5, c2dOptions('Method', 'tustin', 'PrewarpFrequency', 2));
        assert(abs(freqresp(D, 2) - 1/(1 + 2i)) < 1e-14)
    """
    return Record("ltioptions.c2d", {"Method": "zoh", "PrewarpFrequency": 0.0}).updated(pairs)


def _unsampled(space: Space, step: float, method: str, warped: float) -> Space:
    a, b, c, d = space
    unit = np.eye(len(a))
    if method == "tustin":
        back = np.linalg.inv(unit + a)
        return Space(2 / warped * back @ (a - unit), 2 / warped * back @ b, 2 * c @ back, d - c @ back @ b)
    poles = space.poles
    if ((poles.imag == 0) & (poles.real <= 0)).any():
        raise unsupported(f"d2c by '{method}' of a model with a pole at zero or on the negative axis")
    rates = scipy.linalg.logm(a).real / step if a.size else a
    _, constant, rising = held(rates, unit, step)
    if method == "zoh":
        return Space(rates, np.linalg.solve(constant, b), c, d)
    b = np.linalg.solve(constant + a @ rising - rising, b)
    return Space(rates, b, c, d - c @ rising @ b)


def _without_noise(factors: Factors, step: float) -> Factors:
    """Zeros that lie far beyond the sampling rate come from rounding."""
    is_far = abs(factors.zeros) > 1e6 / step
    poles = np.where(abs(factors.poles) < 1e-7 / step, 0, factors.poles)
    return Factors(narrow(factors.zeros[~is_far]), poles, factors.gain * np.prod(-factors.zeros[is_far]).real)


@builtin("d2c")
def d2c(system: Value, *options: Value) -> Value:
    """sys = d2c(sysd,method) undoes c2d, by 'zoh', 'foh', 'tustin' or 'matched'.

    Example:
        assert(abs(pole(d2c(c2d(tf(1, [1 3]), 0.1))) + 3) < 1e-12)
    """
    model = Model.of(system)
    if not (step := model.period) > 0:
        raise MatlabError("Control:transformation:d2c", "Expected a discrete model with a sample time.")
    method, warped = _method(options, step)
    if method == "impulse":
        raise unsupported("d2c by 'impulse'")
    if model.kind == "ss" and method != "matched":
        form = Looped(_unsampled(model.form.space, step, method, warped), model.form.delays * step)
        inputs, outputs = (
            _with_delays(side, step * np.array([each.delay for each in side]))
            for side in (model.inputs, model.outputs)
        )
        return replace(model, form=form, period=0.0, inputs=inputs, outputs=outputs)
    source = model.converted("zpk")

    def channel(*at: int) -> Channel:
        form = source.form[at[0]][at[1]].form
        if method == "matched":
            zeros, poles = (narrow(np.log(each[abs(each + 1) > 1e-5] + 0j)) / step for each in form[:2])
            found = Factors(
                zeros, poles, form.gain / _mapped(Factors(zeros, poles, 1), step, method, step).gain
            )
        else:
            found = _unsampled(form.fraction().realized(), step, method, warped).factors()
        return Channel(_without_noise(found, step), float(model.lags[at] * step))

    result = replace(source.prompt(), form=grid_of(model.shape, channel), period=0.0)
    return result.converted("tf" if model.kind in PID_GAINS else model.kind)


@builtin("d2d")
def d2d(system: Value, period: Value, *options: Value) -> Value:
    """d2d(sysd,Ts,method) gives a discrete model another sample time.

    Example:
        assert(abs(pole(d2d(tf(1, [1 -0.5], 1), 2)) - 0.25) < 1e-12)
    """
    return c2d(d2c(system, *options), period, *options)


@builtin("pade")
def pade(delay: Value, order: Value = 1.0) -> tuple[Value, ...]:
    """[num,den] = pade(T,n) is the transfer function of order n that is nearest to a delay of T.

    pade(sys,n) puts such functions in the place of a model's delays.

    Example:
        [num, den] = pade(1, 2); assert(norm([num; den] - [1 -6 12; 1 6 12]) < 1e-13)
    """
    if to_int(order) < 0 or not (isinstance(delay, Model) or to_float(delay) >= 0):
        raise MatlabError("Control:transformation:pade", "The delay and the order must not be negative.")
    return (
        (delay.rational(to_int(order)),)
        if isinstance(delay, Model)
        else tuple(pade_fraction(to_float(delay), to_int(order)))
    )


@builtin("absorbDelay", "delay2z")
def absorb_delay(system: Value) -> Value:
    """absorbDelay(sysd) turns the delays of a discrete model into poles at z = 0.

    Example:
        assert(order(absorbDelay(tf(1, [1 -0.5], 1, 'InputDelay', 2))) == 3)
    """
    model = Model.of(system)
    if model.period:
        return model.rational()
    return replace(model.converted("ss").prompt(), form=model.looped) if model.kind == "ss" else model
