"""The response of a model by frequency."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.control.charts import GREY, Chart, Request, define_plot, grid_size, parse_request
from mgpu_kernel.library.control.measured import RADIANS, Measured
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.system import builtin, drawing
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Value, is_numeric, numel, to_float

PLANE = ("Real Axis", ["Imaginary Axis"])
parse = functools.partial(parse_request, picks_input=True, takes_data=True)


def corners_of(model: Model) -> np.ndarray:
    """The frequencies of the poles and zeros, and of the delays."""
    if isinstance(model, Measured):
        return model.frequencies[model.frequencies > 0]
    roots = model.rational(2).poles if model.has_loops else model.poles
    rates = model.as_rates(np.r_[roots, model.factors.zeros] if model.shape == (1, 1) else roots)
    delays = np.r_[model.lags.ravel(), model.form.delays if model.has_loops else []] * (
        abs(model.period) or 1
    )
    corners = np.r_[abs(rates), 1 / delays[delays > 0]]
    return corners[np.isfinite(corners) & (corners > 1e-7)]


def frequencies_for(
    models: Sequence[Model], rest: Sequence[Value] = (), beyond: float = 1, count: int = 400
) -> np.ndarray:
    """The given ones, those in {low, high}, or else those up to some decades beyond every corner."""
    rest = list(filter(given, rest))
    if rest and not isinstance(rest[0], Cell):
        return reals(rest[0], "The frequency")
    if isinstance(first := models[0], Measured) and not rest and len(models) == 1:
        return first.frequencies
    corners = np.concatenate(list(map(corners_of, models)))
    decades = np.log10(corners if corners.size else [1.0])
    low, high = 10 ** (np.floor(decades.min()) - beyond), 10 ** (np.ceil(decades.max()) + beyond)
    if rest:
        bounds = list(map(to_float, rest[0].items()))
        low, high = bounds[0] or min(low, bounds[1] / 100), bounds[1] if bounds[1] < np.inf else high
    elif all(each.period for each in models):
        high = max(np.pi / abs(each.period) for each in models)
        low = min(low, high / 100)
    return np.union1d(
        np.geomspace(low, high, count), corners[(corners > low) & (corners < high)] * (1 - 1e-6)
    )


def _turns(roots: np.ndarray, frequencies: np.ndarray, step: float) -> np.ndarray:
    """The summed angle of the factors with these roots. It jumps only where a frequency passes a root."""
    w = np.where(frequencies == 0, 1e-100, frequencies)[:, None]
    if not step:
        angles = np.angle(1j * w - roots)
        return np.where(roots.real > 1e-9 * abs(roots), angles % (2 * np.pi), angles).sum(axis=1)
    points = np.exp(1j * w * step)
    inside, outside = (
        w * step + np.angle(1 - roots / points),
        np.angle(0 - roots) + np.angle(1 - points / roots),
    )
    return np.where(abs(roots) > 1 + 1e-9, outside, inside).sum(axis=1)


def _expected_phase(model: Model, frequencies: np.ndarray) -> np.ndarray:
    """Of one channel, in radians, as its factors and delays add up. Loops with delays are followed from low down."""
    (zeros, poles, gain), step = model.factors, abs(model.period)
    late = frequencies * model.lags.item() * (step or 1)
    if not model.has_loops:
        return np.angle(gain) + _turns(zeros, frequencies, step) - _turns(poles, frequencies, step) - late
    top = max(frequencies.max(), 1e-3)
    path = np.union1d(np.geomspace(top * 1e-8, top, 2000), np.linspace(top * 1e-8, top, 4000))
    angles = np.unwrap(np.angle(model.prompt().response(path)[:, 0, 0]))
    first = np.angle(gain) + _turns(zeros, path[:1], step) - _turns(poles, path[:1], step)
    return (
        np.interp(frequencies, path, angles + 2 * np.pi * np.round((first - angles[0]) / (2 * np.pi))) - late
    )


def gains_and_phases(model: Model, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By output, input and frequency. Phases are in degrees, with the whole turns that the factors add up to."""
    values = np.moveaxis(model.response(frequencies), 0, -1)
    if isinstance(model, Measured):
        angles, known = np.angle(values), np.isfinite(values).all(axis=(0, 1))
        angles[..., known] = np.unwrap(angles[..., known])
        return abs(values), np.degrees(angles)
    channels = (
        [model] if model.shape == (1, 1) else [model.part([i], [j]) for i, j in np.ndindex(model.shape)]
    )
    summed = np.reshape([_expected_phase(each, frequencies) for each in channels], values.shape)
    correction = np.where(np.isfinite(values) & (values != 0), np.angle(values * np.exp(-1j * summed)), 0)
    return abs(values), np.degrees(summed + correction)


@builtin("evalfr")
def evalfr(system: Value, point: Value) -> Value:
    """evalfr(sys,s) is the value of a transfer function at a complex number.

    Example:
        assert(evalfr(tf(2, [1 1]), 1i) == 1 - 1i)
    """
    if numel(point) != 1:
        raise MatlabError("Control:analysis:evalfr", "The point must be a scalar. Use freqresp for several.")
    return Model.of(system).at(flat(point))[0]


@builtin("freqresp")
def freqresp(system: Value, frequencies: Value = None, unit: Value = "rad/s") -> tuple[Value, Value]:
    """[H,w] = freqresp(sys,w,units) is the complex response, with a page for each frequency.

    Example:
        assert(isequal(squeeze(freqresp(tf(2, [1 1]), [0 1])), [2; 1 - 1i]))
    """
    model: Any = system if isinstance(system, Measured) else Model.of(system)
    w = flat(frequencies) if given(frequencies) else frequencies_for([model])
    values = (
        model.at(w) if w.dtype.kind == "c" else model.response(w * RADIANS[parse_choice(unit, list(RADIANS))])
    )
    return np.moveaxis(values, 0, -1), column(w)


def _frequencies_drawn(request: Request, beyond: float = 1) -> list[np.ndarray]:
    """For each model. A discrete one stops at its Nyquist frequency."""
    w, drawn = frequencies_for(request.models, request.rest, beyond), []
    for model in request.models:
        own = model.frequencies if isinstance(model, Measured) else w
        if own is not w and request.rest:
            own = own[(own >= w.min()) & (own <= w.max())]
        drawn.append(own[own <= np.pi / abs(model.period) * (1 + 1e-12)] if model.period else own)
    return drawn


def _along_frequency(chart: Chart, title: str, labels: list[str], columns: int = 1) -> float:
    """Arrange the panels, and give the radians a second in the unit of their frequencies."""
    unit = parse_choice(chart.word("FreqUnits"), list(RADIANS))
    chart.arrange(title, f"Frequency ({unit})", labels, columns, XScale=chart.word("FreqScale"))
    return RADIANS[unit]


def _gains_shown(chart: Chart, gains: np.ndarray) -> np.ndarray:
    return 20 * np.log10(gains) if parse_choice(chart.word("MagUnits"), ("dB", "abs")) == "dB" else gains


def _phases_shown(chart: Chart, phases: np.ndarray, w: np.ndarray) -> np.ndarray:
    fields, in_degrees = chart.options.fields, parse_choice(chart.word("PhaseUnits"), ("deg", "rad")) == "deg"
    if chart.is_on("PhaseMatching"):
        there = phases[..., abs(w - to_float(fields["PhaseMatchingFreq"])).argmin(), None]
        wanted = to_float(fields["PhaseMatchingValue"]) * (1 if in_degrees else 180 / np.pi)
        phases = phases + 360 * np.round((wanted - there) / 360)
    phases = (phases + 180) % 360 - 180 if chart.is_on("PhaseWrapping") else phases
    return phases if in_degrees else np.radians(phases)


def draw_bode(chart: Chart) -> None:
    fields, (rows, columns) = chart.options.fields, grid_size(chart.request.models)
    titles = {"Mag": f"Magnitude ({fields['MagUnits']})", "Phase": f"Phase ({fields['PhaseUnits']})"}
    shown = [part for part in titles if chart.is_on(f"{part}Visible")] or ["Mag"]
    unit = _along_frequency(chart, "Bode Diagram", [titles[part] for part in shown] * rows, columns)
    for system, (model, w) in enumerate(
        zip(chart.request.models, _frequencies_drawn(chart.request), strict=True)
    ):
        gains, phases = gains_and_phases(model, w)
        curves = {"Mag": _gains_shown(chart, gains), "Phase": _phases_shown(chart, phases, w)}
        for row, at, part in np.ndindex(*model.shape, len(shown)):
            chart.add(
                system, "plot", w / unit, curves[shown[part]][row, at], row=row * len(shown) + part, at=at
            )
    if shown[0] == "Mag":
        for at, panel in enumerate(chart.panels):
            panel.props["YScale"] = "linear" if at // columns % len(shown) else chart.word("MagScale")


def _draw_nyquist(chart: Chart) -> None:
    request, (rows, columns) = chart.request, grid_size(chart.request.models)
    chart.arrange("Nyquist Diagram", PLANE[0], PLANE[1] * rows, columns)
    for system, (model, w) in enumerate(zip(request.models, _frequencies_drawn(request, 1.5), strict=True)):
        values = model.response(w)
        for row, at in np.ndindex(model.shape):
            half = values[:, row, at]
            loop = np.r_[half[::-1].conj(), np.nan, half] if chart.is_on("ShowFullContour") else half
            chart.add(system, "plot", loop.real, loop.imag, row=row, at=at)
            chart.add(system, "plot", -1.0, 0.0, row=row, at=at, Color="r", Marker="+")
            if half.size > 2:  # an arrowhead halfway along shows the way of rising frequency
                way = np.nan_to_num(abs(np.diff(half)), posinf=0).cumsum()
                middle = min(way.searchsorted(way[-1] / 2), half.size - 2)
                point, heading = half[middle], np.angle(np.nan_to_num(half[middle + 1] - half[middle]))
                chart.add(
                    system,
                    "plot",
                    point.real,
                    point.imag,
                    row=row,
                    at=at,
                    Marker=">^<v"[round(heading / np.pi * 2) % 4],
                )


def _draw_nichols(chart: Chart) -> None:
    request, (rows, columns) = chart.request, grid_size(chart.request.models)
    chart.arrange(
        "Nichols Chart",
        f"Open-Loop Phase ({chart.word('PhaseUnits')})",
        ["Open-Loop Gain (dB)"] * rows,
        columns,
    )
    for system, (model, w) in enumerate(zip(request.models, _frequencies_drawn(request), strict=True)):
        gains, phases = gains_and_phases(model, w)
        for row, at in np.ndindex(model.shape):
            chart.add(
                system,
                "plot",
                _phases_shown(chart, phases[row, at], w),
                20 * np.log10(gains[row, at]),
                row=row,
                at=at,
            )
            chart.add(system, "plot", -180.0, 0.0, row=row, at=at, Color="r", Marker="+")


def singular_values(model: Model, frequencies: np.ndarray) -> np.ndarray:
    """A column for each frequency, largest first."""
    values = model.response(frequencies)
    is_finite = np.isfinite(values).all(axis=(1, 2))
    return np.where(
        is_finite, np.linalg.svd(np.where(is_finite[:, None, None], values, 0), compute_uv=False).T, np.inf
    )


def _draw_sigma(chart: Chart) -> None:
    unit = _along_frequency(
        chart, "Singular Values", [f"Singular Values ({chart.options.fields['MagUnits']})"]
    )
    for system, (model, w) in enumerate(
        zip(chart.request.models, _frequencies_drawn(chart.request), strict=True)
    ):
        curves = np.pad(
            _gains_shown(chart, singular_values(model, w)), ((0, 0), (0, 1)), constant_values=np.nan
        )
        chart.add(system, "plot", np.tile(np.append(w, np.nan), len(curves)) / unit, curves.ravel())


define_plot("bodeplot", "bode", parse, draw_bode)
define_plot("nyquistplot", "nyquist", parse, _draw_nyquist)
define_plot("nicholsplot", "nichols", parse, _draw_nichols)
define_plot("sigmaplot", "sigma", parse, _draw_sigma)


def _in_polar_form(request: Request) -> tuple[Value, ...]:
    w = frequencies_for(request.models, request.rest)
    return *gains_and_phases(request.models[0], w), column(w)


@drawing("bode")
def bode(*args: Value, nargout: int) -> Value:
    """[mag,phase,w] = bode(sys,w) gives the gain and the phase in degrees, with a page for each frequency.

    w is the frequencies or {low, high}. With no output it draws any number of models; see bodeoptions.

    Example:
        [mag, phase] = bode(tf(1, [1 0 0 0]), 2); assert(mag == 1/8 && phase == -270)
    """
    request = parse(args, nargout)
    if not nargout:
        Chart(request, draw_bode)
    elif args and is_numeric(args[0]):  # the form for plain arrays has a column for each output
        gains, phases, w = _in_polar_form(request)
        return gains[:, 0].T, phases[:, 0].T, w
    return _in_polar_form(request) if nargout else None


@drawing("bodemag")
def bodemag(*args: Value) -> None:
    """bodemag(sys,w) draws the gain of a Bode diagram.

    Example:
        bodemag(tf(10), [1 2]); assert(isequal(get(findobj(gca, 'Type', 'line'), 'YData'), [20 20])); close
    """
    request = parse(args, 0)
    Chart(request._replace(options=request.options.updated(["PhaseVisible", "off"])), draw_bode)


@drawing("nichols")
def nichols(*args: Value, nargout: int) -> Value:
    """[mag,phase,w] = nichols(sys,w) gives what bode does. With no output it draws the gain against the phase.

    Example:
        [mag, phase] = nichols(tf(1, [1 0]), 2); assert(mag == 0.5 && phase == -90)
    """
    if nargout:
        return bode(*args, nargout=nargout)
    Chart(parse(args, 0), _draw_nichols)
    return None


@drawing("nyquist")
def nyquist(*args: Value, nargout: int) -> Value:
    """[re,im,w] = nyquist(sys,w) gives the parts of the frequency response. With no output it draws them.

    Example:
        [re, im] = nyquist(tf(2, [1 1]), 1); assert(re == 1 && im == -1)
    """
    request = parse(args, nargout)
    if not nargout:
        Chart(request, _draw_nyquist)
        return None
    w = frequencies_for(request.models, request.rest, beyond=1.5)
    values = np.moveaxis(request.models[0].response(w), 0, -1)
    values = values[:, 0].T if is_numeric(args[0]) else values
    return values.real, values.imag, column(w)


@drawing("sigma")
def sigma(*args: Value, nargout: int) -> Value:
    """[sv,w] = sigma(sys,w) gives the singular values of the response, a column for each frequency, or draws them.

    Example:
        assert(isequal(sigma(tf([3 0; 0 4]), 1), [4; 3]))
    """
    request = parse_request(args, nargout, takes_data=True)
    if not nargout:
        Chart(request, _draw_sigma)
        return None
    w = frequencies_for(request.models, request.rest)
    return singular_values(request.models[0], w), column(w)


def draw_guides(curves: Sequence[np.ndarray], labels: Sequence[str]) -> None:
    """Dotted curves through complex points, with labels, within the present limits of the axes."""
    axes = call_builtin("gca")
    (left, right), (bottom, top) = limits = flat(axes["XLim"]), flat(axes["YLim"])
    quiet = ("Color", GREY, "HandleVisibility", "off")
    points = np.concatenate([np.append(each, complex(np.nan, np.nan)) for each in curves])
    perform(("line", points.real, points.imag, "LineStyle", ":", *quiet), ("axis", np.concatenate(limits)))
    for curve, label in zip(curves, labels, strict=True):
        seen = curve[(left < curve.real) & (curve.real < right) & (bottom < curve.imag) & (curve.imag < top)]
        if seen.size:
            perform(
                ("text", seen[seen.size // 8].real, seen[seen.size // 8].imag, label, "FontSize", 7.0, *quiet)
            )


@drawing("ngrid")
def ngrid() -> None:
    """ngrid draws the lines of constant closed-loop gain and phase on a Nichols chart.

    Example:
        nichols(tf(1, [1 1 0])); ngrid; assert(~isempty(findall(gca, 'String', '3 dB'))); close
    """
    levels, angles = [6, 3, 1, 0.5, 0.25, 0, -1, -3, -6, -12, -20, -40], [1, 5, 10, 20, 30, 50, 90, 120, 150]
    around, outward = np.exp(1j * np.radians(np.linspace(0.1, 359.9, 400))), np.geomspace(1e-2, 2, 400)
    closed = [10 ** (level / 20) * around for level in levels]
    closed += [outward * np.exp(1j * np.radians(sign * angle)) for angle in angles for sign in (1, -1)]
    loops = [
        np.degrees(np.angle(each / (1 - each))) % 360 - 360 + 20j * np.log10(abs(each / (1 - each)))
        for each in closed
    ]
    draw_guides(loops, [f"{level:g} dB" for level in levels] + [""] * 2 * len(angles))
