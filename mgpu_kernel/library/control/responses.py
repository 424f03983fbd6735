"""Responses of a model in time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.control.charts import (
    Chart,
    Request,
    define_plot,
    grid_size,
    output_labels,
    parse_request,
)
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.sampling import held
from mgpu_kernel.library.control.simulation import Run, run, run_with_delays
from mgpu_kernel.library.control.system import builtin, drawing
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import given, match_word, parse_choice
from mgpu_kernel.runtime.values import EMPTY, Value, is_numeric, is_text, numel, shape_of, to_float
from mgpu_kernel.runtime.warning_state import warn

# Outputs, times and states. Time runs down, and outputs have a page for each input.
Response: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]

_SAMPLES = (200, 5000)  # the fewest and the most that are chosen automatically
_SETTINGS = {"Amplitude": 1.0, "Bias": 0.0, "Delay": 0.0, "InitialState": EMPTY}


def _rates(model: Model) -> np.ndarray:
    """The poles that set the scale of time."""
    rates = model.as_rates((model.rational(3) if model.has_loops else model).poles)
    return rates[np.isfinite(rates) & (abs(rates) > 1e-7)]


def _duration(model: Model) -> float:
    """Time enough for the slowest mode to die away, or for the others to show what they do."""
    rates, step = _rates(model), abs(model.period)
    late = (model.lags.max(initial=0) + (model.form.delays.sum() if model.has_loops else 0)) * (step or 1)
    if (rates.real > 1e-7).any():
        return float(min(7 / rates.real.max(), 200 / abs(rates).min()) + late)
    spans = np.where(rates.real < -1e-7, -7 / rates.real, 60 / abs(rates))
    return (max(float(spans.max(initial=0)), 20 * step) or late or 10.0) + late


def _times(model: Model, wanted: Value | None, end: float) -> np.ndarray:
    """The given times, or else enough of them to show the fastest mode, over a given or chosen span."""
    times = reals(wanted, "The time") if given(wanted) else np.array([end])
    if times.size > 2:
        return times
    start, end = np.r_[0, times][-2:]
    if not start < end < np.inf:
        raise MatlabError("Control:analysis:FinalTime", "The final time must be finite, and after the start.")
    if step := abs(model.period):
        return np.arange(np.ceil(start / step - 1e-9), np.floor(end / step + 1e-9) + 1) * step
    count = np.clip(10 * (end - start) * abs(_rates(model)).max(initial=0), *_SAMPLES)
    return np.linspace(start, end, int(count) + 1)


def _spacing(model: Model, times: np.ndarray) -> float:
    spacing = abs(model.period) or (times[-1] - times[0]) / max(times.size - 1, 1)
    if not (spacing > 0 and (abs(np.diff(times) - spacing) <= 1e-4 * spacing).all()):
        raise MatlabError(
            "Control:analysis:TimeVector",
            "The times must rise in even steps, of the sample time if there is one.",
        )
    return float(spacing)


def _simulate(
    model: Model, inputs: np.ndarray, spacing: float, start: np.ndarray | None = None, hold: str = ""
) -> Run:
    """Unless `hold` says which, an input that jumps is held between samples and a smooth one is interpolated."""
    looped = model.looped
    count = len(looped.space.a)
    if inputs.shape[1] != model.shape[1] or (start is not None and start.size != count):
        raise MatlabError(
            "Control:analysis:InputSize",
            "Expected a row for each time, a column for each input, and an initial value for each state.",
        )
    start = np.zeros(count) if start is None else start
    if model.period:
        space = model.converted("ss").space
        outputs, states = run(space, inputs, np.pad(start, (0, len(space.a) - count)), None)
        return outputs, states[:, :count]
    jumps = abs(np.diff(inputs, axis=0)).max(axis=0, initial=0)
    is_smooth = (
        hold == "foh" if hold else bool((jumps <= 0.75 * np.ptp(inputs, axis=0)).all() and jumps.any())
    )
    if looped.delays.size:
        return run_with_delays(looped, inputs, start, spacing, is_smooth)
    return run(looped.space, inputs, start, spacing, is_smooth)


def _kicked(model: Model, times: np.ndarray, spacing: float, is_step: bool) -> Run:
    """Of one input, with no delays but inside loops: the response to a step or an impulse at time zero."""
    is_late = times > -1e-9 * spacing
    count, first = int(is_late.sum()), max(times[is_late.argmax()], 0)
    if model.period or model.has_loops:
        parts = 1 if model.period else -(-20 * _SAMPLES[1] // times.size) if not is_step else 1
        grid = np.arange(max(int(np.ceil(times[-1] / spacing * parts - 1e-6)), 0) + 2) * spacing / parts
        inputs = np.eye(grid.size, 1) / spacing if model.period and not is_step else np.ones((grid.size, 1))
        found = _simulate(model, inputs, spacing / parts)
        if not (is_step or model.period):
            found = np.gradient(found[0], grid, axis=0), np.gradient(found[1], grid, axis=0)
        outputs, states = (
            np.reshape([np.interp(times[is_late], grid, each) for each in part.T], (part.shape[1], count)).T
            for part in found
        )
    else:
        space = model.looped.space
        start = space.b[:, 0] * (not is_step)
        if first:
            carried, constant, _ = held(space.a, space.b, first)
            start = carried @ start + constant[:, 0] * is_step
        outputs, states = (
            each[:count] for each in run(space, np.full((count or 1, 1), float(is_step)), start, spacing)
        )
    return np.pad(outputs, ((times.size - count, 0), (0, 0))), np.pad(
        states, ((times.size - count, 0), (0, 0))
    )


def _from_rest(model: Model, times: np.ndarray, is_step: bool, settings: Record | None = None) -> Response:
    chosen, spacing = settings.fields if settings else _SETTINGS, _spacing(model, times)
    prompt, (rows, columns), unit = model.prompt(), model.shape, abs(model.period) or 1
    since, lags = times - to_float(chosen["Delay"]), model.lags * unit
    outputs, states = (
        np.empty((times.size, rows, columns)),
        np.zeros((times.size, len(model.states), columns)),
    )
    for at in range(columns):
        one, found = prompt if columns == 1 else prompt.part(range(rows), [at]), {}
        for lag in {*lags[:, at], *[model.inputs[at].delay * unit] * bool(model.states)}:
            found[lag] = _kicked(one, since - lag, spacing, is_step)
        for row, lag in enumerate(lags[:, at]):
            outputs[:, row, at] = found[lag][0][:, row]
        if model.states:
            states[:, :, at] = found[model.inputs[at].delay * unit][1]
    if settings:
        outputs, states, bias = (
            outputs * flat(chosen["Amplitude"]),
            states * flat(chosen["Amplitude"]),
            flat(chosen["Bias"]),
        )
        bias = np.broadcast_to(bias, columns)
        if given(chosen["InitialState"]):
            start: np.ndarray | None = reals(chosen["InitialState"], "The state")
        else:
            a, b = model.looped.space[:2]
            start = (
                np.linalg.solve(bool(model.period) * np.eye(len(a)) - a, b[:, :columns] @ bias)
                if bias.any()
                else None
            )
        resting = _simulate(prompt, np.tile(bias, (times.size, 1)), spacing, start)
        outputs, states = outputs + resting[0][..., None], states + resting[1][:, : len(model.states), None]
    return outputs, times, states


def settled_step(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """A step response and its times, fine and long enough to be measured."""
    end = 1.5 * _duration(model)
    count = int(np.clip(30 * end * abs(_rates(model)).max(initial=0), _SAMPLES[1], 200_000))
    return _from_rest(model, _times(model, None, end) if model.period else np.linspace(0, end, count), True)[
        :2
    ]


def _standard(request: Request, model: Model, is_step: bool) -> Response:
    """The input comes at time zero, or at the start of a span [t0 tFinal]."""
    wanted = request.rest[0] if request.rest else EMPTY
    end = 0.0 if given(wanted) else max(map(_duration, request.models))
    end += to_float(request.settings.fields["Delay"]) if request.settings else 0
    times = _times(model, wanted, end)
    outputs, _, states = _from_rest(model, times - times[0] * (numel(wanted) == 2), is_step, request.settings)
    return outputs, times, states


def _free(request: Request, model: Model) -> Response:
    if model.kind != "ss":
        raise MatlabError("Control:analysis:initial", "An initial state needs an ss model.")
    times = _times(model, request.rest[1] if request.rest[1:] else None, max(map(_duration, request.models)))
    inputs, start = np.zeros((times.size, model.shape[1])), reals(request.rest[0], "The state")
    outputs, states = _simulate(model, inputs, _spacing(model, times), start)
    return outputs[..., None], times, states


def _input_of(request: Request, model: Model) -> np.ndarray:
    inputs = reals(request.rest[0], "The input").reshape(shape_of(request.rest[0]), order="F")
    return inputs if inputs.shape[1] == model.shape[1] else inputs.T


def _forced(request: Request, model: Model) -> Response:
    _, sampling, start = [*(each for each in request.rest if not is_text(each)), None, None][:3]
    inputs, hold = (
        _input_of(request, model),
        next((parse_choice(each, ("zoh", "foh")) for each in request.rest if is_text(each)), ""),
    )
    times = reals(sampling, "The time") if given(sampling) else np.arange(len(inputs)) * abs(model.period)
    if times.size != len(inputs) or not times.size:
        raise MatlabError("Control:analysis:InputSize", "The input must have a row for each time.")
    if given(start) and model.kind != "ss":
        warn("Control:analysis:LsimStateIgnored", "The initial state is ignored, as it needs an ss model.")
    state = reals(start, "The state") if given(start) and model.kind == "ss" else None
    outputs, states = _simulate(model, inputs, _spacing(model, times), state, hold)
    return outputs[..., None], times, states


def _parse_lsim(args: Sequence[Value], nargout: int) -> Request:
    hold = [each for each in args[-1:] if match_word(each, ("zoh", "foh"))]
    request = parse_request(
        args[: len(args) - len(hold)], nargout, 2 if args and is_numeric(args[0]) else 1, 3
    )
    return request._replace(rest=request.rest + hold)


class _Kind:
    """One kind of response: how it is asked for, found and drawn."""

    def __init__(
        self,
        name: str,
        title: str,
        parse: Callable[..., Request],
        respond: Callable[[Request, Model], Response],
        example: str = "",
    ) -> None:
        self.name, self.title, self.parse, self.respond = name, title, parse, respond
        define_plot(f"{name}plot", name, parse, self.draw, example)

    def __call__(self, args: Sequence[Value], nargout: int) -> Value:
        request = self.parse(args, nargout)
        if not nargout:
            Chart(request, self.draw)
            return None
        outputs, times, states = self.respond(request, model := request.models[0])
        states = states if model.kind == "ss" else EMPTY
        if is_numeric(args[0]):  # the form for plain arrays is older, and gives the times last
            return outputs, states, times[None]
        return outputs, column(times), states

    def draw(self, chart: Chart) -> None:
        request = chart.request
        found = [self.respond(request, model) for model in request.models]
        columns = grid_size(request.models)[1] if self.name in ("step", "impulse") else 1
        chart.arrange(self.title, "Time (seconds)", output_labels(request.models, "Amplitude"), columns)
        for system, (model, (outputs, times, _)) in enumerate(zip(request.models, found, strict=True)):
            command = "stairs" if model.period else "plot"
            settles = self.name == "step" and not request.settings and model.is_stable
            for row, at in np.ndindex(outputs.shape[1:]):
                if self.name == "lsim" and not system:
                    chart.guide(command, times, _input_of(request, model), row=row)
                if settles:
                    chart.guide("plot", times[[0, -1]], model.steady_gain[row, [at, at]], row=row, at=at)
                chart.add(system, command, times, outputs[:, row, at], row=row, at=at)


_parse_standard = functools.partial(parse_request, picks_input=True)
_STEP = _Kind("step", "Step Response", _parse_standard, functools.partial(_standard, is_step=True))
_IMPULSE = _Kind("impulse", "Impulse Response", _parse_standard, functools.partial(_standard, is_step=False))
_INITIAL = _Kind(
    "initial",
    "Response to Initial Conditions",
    functools.partial(parse_request, fewest=1, most=2),
    _free,
    ", 1",
)
_LSIM = _Kind("lsim", "Linear Simulation Results", _parse_lsim, _forced, ", 1:3, 0:2")


@drawing("step")
def step(*args: Value, nargout: int) -> Value:
    """[y,t,x] = step(sys,t) is the response to a unit step. t is the times or the last of them.

    With no output it draws any number of models, each of which a line spec may follow. See RespConfig.
    [y,x,t] = step(num,den,t) and step(A,B,C,D,iu,t) give the times last.

    Example:
        assert(norm(step(tf(1, [1 1]), 0:2) - (1 - exp(-[0; 1; 2]))) < 1e-12)
    """
    return _STEP(args, nargout)


@drawing("impulse")
def impulse(*args: Value, nargout: int) -> Value:
    """[y,t,x] = impulse(sys,t) is the response to a unit impulse. It has the forms of step.

    Example:
        assert(norm(impulse(tf(1, [1 1]), 0:2) - exp(-[0; 1; 2])) < 1e-12)
    """
    return _IMPULSE(args, nargout)


@drawing("initial")
def initial(*args: Value, nargout: int) -> Value:
    """[y,t,x] = initial(sys,x0,t) is the response from a state, with no input. With no output it draws.

    Example:
        assert(norm(initial(ss(-1, 1, 1, 0), 2, 0:2) - 2*exp(-[0; 1; 2])) < 1e-12)
    """
    return _INITIAL(args, nargout)


@drawing("lsim")
def lsim(*args: Value, nargout: int) -> Value:
    """[y,t,x] = lsim(sys,u,t,x0) is the response to an input at evenly spaced times. With no output it draws.

    'zoh' or 'foh' may follow, to hold the input between samples or to interpolate it.

    Example:
        t = 0:0.1:1; assert(norm(lsim(tf(1, [1 0]), t, t) - t'.^2/2) < 1e-12)
    """
    return _LSIM(args, nargout)


class _Settings(Record):
    def spelling(self, name: str) -> str | None:
        return super().spelling({"stepamplitude": "Amplitude", "inputoffset": "Bias"}.get(name.lower(), name))


@builtin("RespConfig", "stepDataOptions")
def resp_config(*pairs: Value) -> Value:
    """RespConfig(Name,Value,...) or stepDataOptions(...) shapes the input of step and impulse.

    The names are Amplitude (or StepAmplitude), Bias (or InputOffset), Delay and InitialState.

    Example:
        y = step(tf(1, [1 1]), 0:50, RespConfig('Amplitude', 2, 'Bias', -1)); assert(norm(y([1 end]) - [-1; 1]) < 1e-12)
    """
    return _Settings("RespConfig", _SETTINGS).updated(pairs)


@builtin("gensig")
def gensig(kind: Value, period: Value, end: Value = None, spacing: Value = None) -> tuple[Value, Value]:
    """[u,t] = gensig(type,tau,Tf,Ts) is a 'sine', 'square' or 'pulse' wave of period tau, for lsim.

    Example:
        assert(isequal(gensig('square', 4, 4, 1), [0; 0; 1; 1; 0]))
    """
    tau = to_float(period)
    step, last = to_float(spacing) if given(spacing) else tau / 64, to_float(end) if given(end) else 5 * tau
    times = np.arange(np.floor(last / step + 1e-9) + 1) * step
    phase = np.round(times / tau, 12) % 1
    waves = {
        "sine": np.sin(2 * np.pi * times / tau),
        "square": phase >= 0.5,
        "pulse": phase < (1 - 1e-6) * step / tau,
    }
    return column(waves[parse_choice(kind, list(waves))] + 0.0), column(times)
