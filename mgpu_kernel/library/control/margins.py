"""Stability margins, bandwidth and norms."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.control import algebra
from mgpu_kernel.library.control.charts import Chart, parse_request
from mgpu_kernel.library.control.frequency import (
    corners_of,
    draw_bode,
    frequencies_for,
    gains_and_phases,
    singular_values,
)
from mgpu_kernel.library.control.measured import Measured
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.realizations import gramian
from mgpu_kernel.library.control.system import builtin, drawing
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.values import Value, is_numeric, is_text, normalize, to_float

Curve = Callable[[np.ndarray], np.ndarray]  # of frequencies
_CUTS = np.linspace(0, 1, 33)


def _crossings(function: Curve, w: np.ndarray) -> np.ndarray:
    """Where a function changes sign. All the intervals that hold a change are cut at once, down to rounding."""
    signs = np.sign(function(w))
    changes = np.flatnonzero(signs[:-1] * signs[1:] < 0)
    low, high, every = w[changes], w[changes + 1], np.arange(changes.size)
    for _ in range(14 * bool(changes.size)):
        points = low[:, None] * (high / low)[:, None] ** _CUTS
        points[:, -1] = high
        has_changed = np.sign(function(points.ravel())).reshape(points.shape) != signs[changes, None]
        has_changed[:, 0], has_changed[:, -1] = False, True
        low, high = points[every, has_changed.argmax(axis=1) - 1], points[every, has_changed.argmax(axis=1)]
    return np.sort(np.r_[high, w[signs == 0]])


def _single(model: Model) -> Curve:
    model.check_single()
    return lambda w: model.response(w)[:, 0, 0]


def _search_grid(model: Model) -> np.ndarray:
    """Frequencies that are close enough to part the crossings, of which a delay makes endlessly many."""
    w = frequencies_for([model], beyond=6, count=1000)
    if model.period or not model.has_delay:
        return w
    delay = model.looped.delays.sum()
    top = min(max(30 / delay, 10 * corners_of(model).max()), 2000 / delay)
    return np.union1d(w[w < top], np.arange(1, top * delay * 4) / (4 * delay))


def _level_crossings(model: Model, level: float) -> np.ndarray:
    """Where the gain has a level. Far from every corner it either passes that once or stays near its limit."""
    response, w = _single(model), _search_grid(model)
    far = np.array([w[0] * 1e-12, w[-1] * (1 if model.period else 1e12)])
    is_clear = abs(np.log(abs(response(far)) / level)) > 1e-6
    return _crossings(lambda at: np.log(abs(response(at)) / level), np.union1d(w, far[is_clear]))


@builtin("getGainCrossover")
def get_gain_crossover(system: Value, gain: Value) -> Value:
    """getGainCrossover(sys,gain) is a column of the frequencies at which a model's gain passes a level.

    Example:
        assert(abs(getGainCrossover(tf(6, [1 0]), 2) - 3) < 1e-12)
    """
    return column(_level_crossings(Model.of(system), to_float(gain)))


@builtin("bandwidth", on=Model)
def bandwidth(system: Model, drop: Value = -3.0) -> Value:
    """bandwidth(sys,dB) is the first frequency at which the gain is 3 dB, or so many, below that at zero."""
    if not to_float(drop) < 0:
        raise MatlabError("Control:analysis:bandwidth", "The drop in decibels must be negative.")
    system.check_single()
    level = abs(system.steady_gain.item()) * 10 ** (to_float(drop) / 20)
    return float(_level_crossings(system, level).min(initial=np.inf)) if np.isfinite(level) else np.nan


class Margins(NamedTuple):
    gains: np.ndarray
    phases: np.ndarray  # in degrees
    gain_frequencies: np.ndarray
    phase_frequencies: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Margins:
        if isinstance(model, Measured):
            if model.shape != (1, 1):
                raise MatlabError("Control:general:FirstArgSISOModel", "This needs one input and one output.")
            w = corners_of(model)
            return cls.measured(*(column(each.ravel()) for each in (*gains_and_phases(model, w), w)))
        response, w = _single(model), _search_grid(model)
        units = np.r_[[0.0] * (abs(model.steady_gain.item()) == 1), _level_crossings(model, 1)]
        ends = [0, w[-1] * (1 if model.period else 1e12)][: 1 if model.has_delay and not model.period else 2]
        turns = np.unique(
            np.r_[_crossings(lambda at: response(at).imag, w), units, ends]
        )  # 1e12 stands for infinity
        there = response(turns)
        is_half_turn = (
            (there.real < 0) & (abs(there.imag) < 1e-6 * abs(there)) & (abs(np.log10(abs(there))) < 12)
        )
        turns = np.where(turns > w[-1], np.inf, turns)[is_half_turn]
        return cls(1 / abs(there[is_half_turn]), np.degrees(np.angle(-response(units))) + 0, turns, units)

    @classmethod
    def measured(cls, gains: Value, phases: Value, frequencies: Value) -> Margins:
        """From samples, between which the response is taken as straight on a Bode diagram."""
        levels, w = np.log(reals(gains, "The gain")), np.log(reals(frequencies, "The frequency"))
        angles = np.unwrap(reals(phases, "The phase"), period=360)
        if not levels.size == angles.size == w.size:
            raise MatlabError("Control:analysis:margin", "Expected a gain and a phase for each frequency.")

        def between(samples: np.ndarray) -> Curve:
            return lambda at: np.interp(np.log(at), w, samples)

        turns = _crossings(lambda at: np.cos(np.radians(between(angles)(at)) / 2), np.exp(w))
        units = _crossings(between(levels), np.exp(w))
        return cls(np.exp(-between(levels)(turns)), between(angles)(units) % 360 - 180, turns, units)

    def least(self) -> tuple[float, ...]:
        """The outputs of `margin`."""
        sides = (
            (self.gains, abs(np.log(self.gains)), self.gain_frequencies),
            (self.phases, abs(self.phases), self.phase_frequencies),
        )
        (gain, gain_at), (phase, phase_at) = (
            (float(values[sizes.argmin()]), float(w[sizes.argmin()])) if w.size else (np.inf, np.nan)
            for values, sizes, w in sides
        )
        return gain, phase, gain_at, phase_at


def _draw_margins(chart: Chart) -> None:
    draw_bode(chart)
    model = chart.request.models[0]
    gain, phase, gain_at, phase_at = Margins.of(model).least()
    title = f"Gm = {20 * np.log10(gain):.3g} dB (at {gain_at:.3g} rad/s), "
    title += f"Pm = {phase:.3g} deg (at {phase_at:.3g} rad/s)"
    chart.lead.part("Title").set("String", title.replace("inf", "Inf").replace(" (at nan rad/s)", ""))
    if len(chart.panels) == 2 and chart.word("FreqUnits") == "rad/s" and chart.word("MagUnits") == "db":
        chart.guide("yline", 0.0)
        if 0 < gain_at < np.inf:
            chart.add(0, "plot", np.full(2, gain_at), np.array([0, -20 * np.log10(gain)]), Color="k")
        if 0 < phase_at < np.inf:
            there = gains_and_phases(model, np.array([phase_at]))[1].item()
            chart.guide("yline", there - phase, row=1)
            chart.add(0, "plot", np.full(2, phase_at), np.array([there - phase, there]), row=1, Color="k")


@drawing("margin")
def margin(*args: Value, nargout: int) -> Value:
    """[Gm,Pm,Wcg,Wcp] = margin(sys) or margin(mag,phase,w) gives the gain and phase margins, and their frequencies.

    With no output it draws the Bode diagram of a model, with the margins.

    Example:
        [Gm, ~, w] = margin(tf(1, [1 3 2 0])); assert(norm([Gm w] - [6 sqrt(2)]) < 1e-9)
    """
    if len(args) == 3 and is_numeric(args[0]):
        return Margins.measured(*args).least()
    request = parse_request(args, 1, most=int(not nargout), takes_data=True)
    if nargout:
        return Margins.of(request.models[0]).least()
    Chart(request, _draw_margins)
    return None


@builtin("allmargin")
def allmargin(system: Value) -> Value:
    """S = allmargin(sys) lists every gain, phase and delay margin of a loop, and whether it is stable when closed.

    Example:
        S = allmargin(tf(1, [1 0])); assert(S.Stable && abs(S.DelayMargin - pi/2) < 1e-12)
    """
    model = Model.of(system)
    gains, phases, turns, units = Margins.of(model)
    delays = np.radians(phases % 360) / units / (abs(model.period) or 1)
    fields = {
        "GainMargin": gains, "GMFrequency": turns, "PhaseMargin": phases, "PMFrequency": units,
        "DelayMargin": delays, "DMFrequency": units, "Stable": algebra.closed(model, 1.0, -1, None, None).is_stable,
    }  # fmt: skip
    return {name: normalize(value) for name, value in fields.items()}


@builtin("isstable", on=Model)
def isstable(system: Model) -> bool:
    """isstable(sys) is true if every mode of a model dies away.

    Example:
        assert(isstable(tf(1, [1 1])) && ~isstable(tf(1, [1 0])))
    """
    return system.is_stable


@builtin("getPeakGain")
def get_peak_gain(system: Value, tolerance: Value = None, band: Value = None) -> tuple[float, float]:
    """[gain,w] = getPeakGain(sys,tol,[low high]) is the greatest gain of a model, and its frequency.

    Example:
        [gain, w] = getPeakGain(tf([1 0], [1 0.5 4])); assert(norm([gain w] - 2) < 1e-6)
    """
    model = Model.of(system)
    w = np.union1d(_search_grid(model), abs(model.as_rates(model.poles).imag))
    w = np.r_[0, w[(w > 0) & np.isfinite(w)], [w[np.isfinite(w)].max() * 1e6] * (not model.period)]
    if given(band):
        w = np.unique(w.clip(*flat(band)))
    gains = singular_values(model, w)[0]
    around = np.pad(gains, 1)
    peaks = np.flatnonzero((gains >= around[:-2]) & (gains >= around[2:]) & (gains >= 0.8 * gains.max()))[:50]
    points = w[(peaks[:, None] + (-1, 1)).clip(0, w.size - 1)]
    for _ in range(8):
        points = points[:, :1] + (points[:, -1:] - points[:, :1]) * _CUTS
        found = singular_values(model, points.ravel())[0].reshape(points.shape)
        best, there = found.max(), points.flat[found.argmax()]
        points = np.take_along_axis(
            points, (found.argmax(axis=1)[:, None] + (-1, 1)).clip(0, _CUTS.size - 1), 1
        )
    for end, frequency in ((0, w[0]), (-1, w[-1] if model.period or given(band) else np.inf)):
        if gains[end] >= best * (1 - 1e-12):
            return float(gains[end]) if model.is_proper or frequency < np.inf else np.inf, float(frequency)
    return float(best), float(there)


@builtin("hinfnorm")
def hinfnorm(system: Value, tolerance: Value = None) -> tuple[float, float]:
    """[gain,w] = hinfnorm(sys) is the peak gain of a stable model, and Inf for an unstable one.

    Example:
        assert(hinfnorm(tf(3, [1 2])) == 1.5 && hinfnorm(tf(1, [1 -1])) == Inf)
    """
    return get_peak_gain(system) if Model.of(system).is_stable else (np.inf, np.nan)


@builtin("norm", on=Model)
def norm(system: Model, kind: Value = 2.0, tolerance: Value = None) -> Value:
    """norm(sys) is the H2 norm of a model, and [n,w] = norm(sys,Inf) its peak gain."""
    if (parse_choice(kind, ["inf"]) if is_text(kind) else to_float(kind)) in ("inf", np.inf):
        return get_peak_gain(system)
    if to_float(kind) != 2:
        raise MatlabError("Control:analysis:norm", "The norm of a model must be 2 or Inf.")
    if not (system.is_proper and system.is_stable):
        return np.inf
    _, _, c, d = space = system.prompt().space
    if d.any() and not system.period:
        return np.inf
    return np.sqrt(np.trace(c @ gramian(space, bool(system.period)) @ c.T + d @ d.T))
