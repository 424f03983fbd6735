"""Responses that are estimated with no model of some order, and the inputs that excite them."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.control.measured import Measured
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.library.identification.data import Data, builtin, drawing, failure, single_output
from mgpu_kernel.library.identification.regression import Orders, estimated, regress, regressors
from mgpu_kernel.library.identification.validating import CONFIDENCE, covariances, draw_correlation
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_ints
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, normalize, to_float, to_int

_FREQUENCIES = 128


def _single(source: Value) -> tuple[Data, np.ndarray, np.ndarray]:
    data = single_output(source)
    if data.u.shape[1] != 1:
        raise unsupported("This estimate with other than one input")
    return data, data.y[:, 0], data.u[:, 0]


@drawing("cra")
def cra(source: Value, lags: Value = None, order: Value = None, shown: Value = 1.0) -> tuple[Value, ...]:
    """[ir,R,cl] = cra(data,M,na,plot) estimates the impulse response to lag M from the correlation with the input.

    An AR model of order na whitens the input first. cl is the level of 99% confidence. plot is 0, 1 or 2.

    Example:
        u = idinput(1023, 'prbs'); ir = cra([filter([0 2], 1, u) u], 3, 0, 0); assert(norm(ir - [0; 2; 0; 0]) < 0.05)
    """
    data, y, u = _single(source)
    most, order = to_int(lags) if given(lags) else 20, to_int(order) if given(order) else 10
    whitener = np.r_[1, regress(u, data.u[:, :0], Orders.arx(order))]
    y, u = (scipy.signal.lfilter(whitener, 1, each) for each in (y, u))
    own, inputs, cross = (covariances(*pair, most) for pair in ((y, y), (u, u), (y, u)))
    scale, places = inputs[most] * data.period, np.arange(-most, most + 1.0)
    response, level = cross[most:] / scale, CONFIDENCE * np.sqrt(abs(own @ inputs) / data.count) / scale
    table = np.column_stack([places, own, inputs, cross / np.sqrt(own[most] * inputs[most])])
    if to_float(shown) == 2:
        for at, title in enumerate(
            ("Covf for filtered y", "Covf for prewhitened u", "Correlation from u to y"), 1
        ):
            perform(("subplot", 2.0, 2.0, float(at)), ("plot", places, table[:, at]), ("title", title))
        perform(("subplot", 2.0, 2.0, 4.0))
    if to_float(shown):
        draw_correlation(places[most:], response, level, "Impulse response estimate")
    return column(response), table, level


@builtin("impulseest")
def impulseest(source: Value, length: Value = None) -> Value:
    """sys = impulseest(data,N) estimates N terms of the impulse response, with a prior that they are smooth and decay.

    Example:
        u = idinput(255, 'prbs'); assert(abs(dcgain(impulseest([filter([0 2], [1 -0.5], u) u], 20)) - 4) < 1e-3)
    """
    data, y, _ = _single(source)
    count = to_int(length) if given(length) else min(70, data.count // 3)
    if not 0 < count < data.count:
        raise failure(
            "estimation:tooFewSamples", "The number of terms must be positive, and less than that of samples."
        )
    orders = Orders.arx(0, [count], [0])
    skipped = orders.reach * (data.count > 3 * count)
    rows, y = regressors(y, data.u, orders)[skipped:], y[skipped:]
    reduced: Any = np.linalg.qr(np.column_stack([rows, y]), "r")

    def posterior(point: np.ndarray) -> tuple[float, np.ndarray]:
        """Under the prior covariance ratio * decay^max(i,j): the negative log of the evidence, and the response."""
        steps = -np.diff(np.exp(point[0]) * point[1] ** np.arange(count), append=0)
        root = np.triu(np.ones((count, count))) * np.sqrt(steps)
        factor: Any = np.linalg.qr(
            np.vstack([np.column_stack([reduced[:, :-1] @ root, reduced[:, -1]]), np.eye(count, count + 1)]),
            "r",
        )
        sizes = np.log(abs(np.diag(factor)) + np.finfo(float).tiny)
        return len(y) * sizes[-1] + sizes[:-1].sum(), root @ np.linalg.solve(
            factor[:-1, :-1], factor[:-1, -1]
        )

    middle = -np.log(np.mean(rows**2) + np.finfo(float).tiny)
    bounds = [(middle - 20, middle + 30), (0.3, 0.999)]
    best = scipy.optimize.minimize(
        lambda x: posterior(x)[0], [middle, 0.9], method="Nelder-Mead", bounds=bounds
    )
    return estimated("IMPULSEEST", data, orders, posterior(best.x)[1], rows, "estimate")


def _even(count: int, period: float) -> np.ndarray:
    return np.arange(1, count + 1) * np.pi / (count * period)


@builtin("spa")
def spa(source: Value, window: Value = None, frequencies: Value = None) -> Value:
    """G = spa(data,M,w) estimates the frequency response from covariances under a Hann window of M lags.

    G.SpectrumData is the spectrum of the noise.

    Example:
        u = sin((1:300)'.^2); assert(norm(spa([2*u u]).ResponseData(:) - 2) < 1e-9)
    """
    data, y, u = _single(source)
    most = to_int(window) if given(window) else max(min(30, data.count // 10), 1)
    w = (
        np.sort(reals(frequencies, "The frequency"))
        if given(frequencies)
        else _even(_FREQUENCIES, data.period)
    )
    lags = np.arange(-most, most + 1)
    waves = np.exp(-1j * data.period * np.outer(w, lags)) * np.hanning(lags.size) * data.period
    own, inputs, cross = (waves @ covariances(*pair, most) for pair in ((y, y), (u, u), (y, u)))
    noise = abs(own - abs(cross) ** 2 / inputs)[None, None]
    return Measured.of(
        (cross / inputs)[:, None, None], w, data.period, "idfrd", SpectrumData=normalize(noise)
    )


@builtin("etfe")
def etfe(source: Value, window: Value = None, count: Value = None) -> Value:
    """G = etfe(data,M,N) is the ratio of the transforms of output and input, at N frequencies.

    M smooths it, to a resolution of about pi/M. Data with a Period are averaged over it.

    Example:
        u = sin((1:300)'.^2); assert(norm(etfe([2*u u], 10).ResponseData(:) - 2) < 1e-9)
    """
    data, y, u = _single(source)
    if (cycle := to_float(data.fields["Period"])) <= data.count:
        whole = data.count // int(cycle) * int(cycle)
        top, bottom = (np.fft.rfft(each[:whole].reshape(-1, int(cycle)).mean(axis=0)) for each in (y, u))
        kept = np.flatnonzero(abs(bottom) > 1e-8 * abs(bottom).max())
        return Measured.of(
            (top / bottom)[kept, None, None], kept * 2 * np.pi / (cycle * data.period), data.period, "idfrd"
        )
    points = to_int(count) if given(count) else _FREQUENCIES
    step = -(-data.count // points)
    top, bottom = (np.fft.fft(each, 2 * points * step) for each in (y, u))
    if given(window) and (half := round(points * step / to_float(window))) > 0:
        weights = np.hamming(2 * half + 1)
        top, bottom = (
            scipy.ndimage.convolve1d(each * bottom.conj(), weights, mode="wrap") for each in (top, bottom)
        )
    values = (top / bottom)[step : points * step + 1 : step]
    return Measured.of(values[:, None, None], _even(points, data.period), data.period, "idfrd")


def _binary_sequence(count: int, channels: int, hold: int) -> np.ndarray:
    """The start of the shortest maximal sequence that is long enough. The channels are spread along it."""
    bits = scipy.signal.max_len_seq(max((-(-count // hold)).bit_length(), 2))[0]
    shifted = [np.roll(bits, at * bits.size // channels) for at in range(channels)]
    return np.repeat(np.transpose(shifted), hold, axis=0)[:count] * 2.0 - 1


def _sines(count: int, channels: int, band: np.ndarray, settings: Value) -> tuple[np.ndarray, np.ndarray]:
    """Of several draws of the phases, the one with the least spread is kept."""
    wanted, trials, skip = [*parse_ints(settings, "Sine data"), 10, 1][:3] if given(settings) else (10, 10, 1)
    grid = np.arange(1, (count + 1) // 2, skip) * 2 * np.pi / count
    grid = grid[(grid >= band[0] * np.pi) & (grid <= band[1] * np.pi)]
    if grid.size < wanted * channels:
        raise failure(
            "dataprocess:idinputSines", f"The band has room for only {grid.size // channels} sines."
        )
    w = grid[np.linspace(0, grid.size - 1, wanted * channels).round().astype(int)].reshape(wanted, channels).T
    signals = []
    for own in w:
        phases = 2 * np.pi * flat(call_builtin("rand", float(trials), float(wanted))).reshape(trials, wanted)
        signals.append(
            min((np.cos(np.outer(np.arange(count), own) + each).sum(axis=1) for each in phases), key=np.ptp)
        )
    return np.transpose([2 * (each - each.min()) / np.ptp(each) - 1 for each in signals]), w


@drawing("idinput")
def idinput(
    size: Value, kind: Value = "rbs", band: Value = None, levels: Value = None, sines: Value = None
) -> Value:
    """[u,w] = idinput([N nu periods],type,band,range,[sines trials skip]) makes an input to identify a system with.

    The type is 'rbs' (random binary), 'rgs' (Gaussian), 'prbs' or 'sine'. The band is a share of Nyquist's.

    Example:
        assert(sum(idinput(7, 'prbs', [0 1], [0 1])) == 4)
    """
    (count, channels, periods), word = (
        [*parse_ints(size), 1, 1][:3],
        parse_choice(kind, ("rbs", "rgs", "prbs", "sine")),
    )
    edges, w = flat(band) if given(band) else np.array([0, 1.0]), np.zeros((0, 0))
    low, high = flat(levels) if given(levels) else (-1, 1)
    if edges.size != 2 or not 0 <= edges[0] < edges[1] <= 1 or min(count, channels, periods) < 1:
        raise failure(
            "dataprocess:idinputBand", "The sizes must be positive, and the band must lie within [0 1]."
        )
    if word == "prbs":
        u = _binary_sequence(count, channels, int(1 / edges[1] + 1e-9))
    elif word == "sine":
        u, w = _sines(count, channels, edges, sines)
    else:
        u = flat(call_builtin("randn", 3.0 * count, float(channels))).reshape(channels, -1).T
        if (inner := edges[(edges > 0) & (edges < 1)]).size:
            shape = "band" if inner.size == 2 else "low" if edges[0] == 0 else "high"
            u = scipy.signal.sosfiltfilt(
                scipy.signal.butter(8, inner.squeeze(), shape, output="sos"), u, 0, padlen=0
            )
        u = u[count : 2 * count]
        u = np.sign(u) if word == "rbs" else (u - u.mean(axis=0)) / u.std(axis=0)
    return np.tile(low + (u + 1) * (high - low) / 2, (periods, 1)), w
