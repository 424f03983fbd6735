"""Designing filters of finite impulse response."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import column, flat, reals
from mgpu_kernel.library.signals.design import BANDS, band_kind, cutoffs, filter_order
from mgpu_kernel.runtime.arguments import (
    parse_choice,
    take_flags,
)
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    is_numeric,
    is_text,
    normalize,
    numel,
    to_float,
    to_floats,
    to_int,
)
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Signals", pure=True)


@builtin("fir1", pure=False)
def fir1(order: Value, cutoff: Value, *args: Value) -> tuple[Value, Value]:
    """b = fir1(n,Wn) designs an FIR filter of order n with a Hamming window.

    'low', 'high', 'bandpass', 'stop', 'DC-0' or 'DC-1' may follow, and a window, and 'noscale'.

    Example:
        assert(max(abs(fir1(2, 0.5) - [0.0462215 0.9075570 0.0462215])) < 1e-6)
    """
    rest, flags = take_flags(args, "scale", "noscale")
    edges, count = cutoffs(cutoff), filter_order(order) + 1
    kinds = [parse_choice(each, (*BANDS, "DC-0", "DC-1")) for each in rest if is_text(each)]
    windows = [to_floats(each).ravel() for each in rest if not is_text(each) and numel(each)]
    kind = kinds[0] if kinds else "DC-0" if edges.size > 2 else "low"
    kind = band_kind(kind, edges) if kind in BANDS and edges.size <= 2 else kind
    passes_zero = kind in ("stop", "DC-1") or (kind == "low" and edges.size == 1)
    passes_top = passes_zero != bool(edges.size % 2)
    count = _raised_if_odd("fir1", count - 1, passes_top) + 1
    if windows and windows[0].size != count:
        raise MatlabError(
            "signal:fir1:MismatchedWindowLength", "The window length must be the filter length."
        )
    taps = scipy.signal.firwin(count, edges, window="boxcar", pass_zero=passes_zero, scale=False)
    taps *= windows[0] if windows else np.hamming(count)
    if "noscale" not in flags:
        centre = 0 if passes_zero else 1 if edges.size == 1 else edges[:2].mean()
        taps /= abs(taps @ np.exp(-1j * np.pi * centre * np.arange(count)))
    return taps, 1.0


def _raised_if_odd(name: str, order: int, is_needed: bool) -> int:
    if order % 2 and is_needed:
        warn(
            f"signal:{name}:OrderIncreased",
            "An odd order has no gain at the top, so the order goes up by one.",
        )
    return order + (order % 2 and is_needed)


@builtin("fir2", pure=False)
def fir2(order: Value, frequencies: Value, gains: Value, *args: Value) -> tuple[Value, Value]:
    """b = fir2(n,f,m,npt,lap,window) designs an FIR filter whose gain follows the line through the points (f,m).

    Example:
        assert(abs(sum(fir2(30, [0 0.5 0.5 1], [1 1 0 0])) - 1) < 0.01)
    """
    f, levels = reals(frequencies, "The frequencies"), reals(gains, "The gains")
    if f.size != levels.size or f[0] != 0 or f[-1] != 1 or (np.diff(f) < 0).any():
        raise MatlabError(
            "signal:fir2:InvalidRange", "The frequencies must rise from 0 to 1, with a gain for each."
        )
    count = _raised_if_odd("fir2", filter_order(order), bool(levels[-1])) + 1
    numbers, tapers = (
        [to_int(each) for each in args if numel(each) == 1],
        [flat(each) for each in args if numel(each) > 1],
    )
    size = (
        1 << (max(numbers[0] if numbers else 512, count // 2 + 1 if count > 1023 else 1) - 1).bit_length()
    ) + 1
    overlap, wanted, first = numbers[1] if numbers[1:] else (size - 1) // 25, np.zeros(size), 0
    for at in range(f.size - 1):  # a jump is spread over `overlap` points
        first = math.ceil(first - overlap / 2) if f[at] == f[at + 1] else first
        last = first + overlap if f[at] == f[at + 1] else int(f[at + 1] * size) - 1
        if first < 0 or last >= size:
            raise MatlabError(
                "signal:fir2:SignalErr",
                "Too abrupt an amplitude change near the end of the frequency interval.",
            )
        wanted[first : last + 1], first = (
            np.linspace(levels[at], levels[at + 1], max(last - first + 1, 0)),
            last + 1,
        )
    taps = np.fft.irfft(wanted * np.exp(-0.5j * (count - 1) * np.linspace(0, np.pi, size)))[:count]
    return taps * (tapers[0] if tapers else np.hamming(count)), 1.0


class _Bands:
    """What a linear-phase filter should do: the arguments that `firls` and `firpm` share."""

    def __init__(
        self, name: str, order: Value, frequencies: Value, gains: Value, args: Sequence[Value]
    ) -> None:
        edges, levels = reals(frequencies, "The frequencies"), reals(gains, "The gains")
        if edges.size % 2 or edges.size != levels.size or (np.diff(np.r_[0, edges, 1]) < 0).any():
            raise MatlabError(
                f"signal:{name}:InvalidFreqs",
                "Expected pairs of rising frequencies from 0 to 1, with a gain for each.",
            )
        self.edges, self.levels = edges.reshape(-1, 2), levels.reshape(-1, 2)
        self.kind = next(
            (
                parse_choice(each, ("hilbert", "differentiator"))
                for each in args
                if is_text(each) and numel(each)
            ),
            "",
        )
        self.weights = next(
            (flat(each) for each in args if is_numeric(each) and numel(each)), np.ones(len(self.edges))
        )
        self.density = next((to_int(each.data.item()) for each in args if isinstance(each, Cell)), 16)
        if self.weights.size != len(self.edges):
            raise MatlabError(f"signal:{name}:InvalidWeights", "There must be one weight for each band.")
        self.count = (
            _raised_if_odd(name, filter_order(order), not self.kind and edges[-1] == 1 and bool(levels[-1]))
            + 1
        )
        # The lags of the first half, from the middle.
        self.lags = np.arange((self.count - 1) / 2, 0 if self.kind else -0.5, -1)

    def sampled(self, shares: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
        """At shares of the way through each band: the amplitude of each pair of taps, the gain wanted, and the band."""
        band, way = np.repeat(np.arange(len(shares)), list(map(len, shares))), np.concatenate(shares)
        f, wanted = (each[band, 0] + way * np.diff(each)[band, 0] for each in (self.edges, self.levels))
        scales = np.ones(f.size)
        if self.kind == "differentiator":  # its error counts relative to the frequency
            scales = np.where(abs(self.levels).sum(axis=1)[band] > 0, 2 / np.maximum(f, 1e-6), 1)
        waves = (np.sin if self.kind else np.cos)(np.pi * np.outer(f, self.lags)) * np.where(self.lags, 2, 1)
        return waves * scales[:, None], wanted * scales, band

    def taps(self, half: np.ndarray) -> np.ndarray:
        if not self.kind:
            return np.r_[half, half[::-1][self.count % 2 :]]
        return np.r_[half, [0] * (self.count % 2), -half[::-1]] * (-1 if self.kind == "hilbert" else 1) + 0


@builtin("firls", pure=False)
def firls(order: Value, frequencies: Value, gains: Value, *args: Value) -> tuple[Value, Value]:
    """b = firls(n,f,a,w) designs the linear-phase filter of least squared error in the bands f, with weights w.

    'hilbert' or 'differentiator' may follow.

    Example:
        assert(norm(firls(2, [0 0.5 0.5 1], [1 1 0 0]) - [1/pi 0.5 1/pi]) < 1e-12)
    """
    bands = _Bands("firls", order, frequencies, gains, args)
    nodes, shares = scipy.special.roots_legendre(bands.count + 16)  # enough to integrate the error exactly
    waves, wanted, band = bands.sampled([(nodes + 1) / 2] * len(bands.edges))
    roots = np.sqrt(np.tile(shares, len(bands.edges)) * (bands.weights * np.diff(bands.edges)[:, 0])[band])
    return bands.taps(np.linalg.lstsq(waves * roots[:, None], wanted * roots)[0]), 1.0


@builtin("firpm", "remez", pure=False)
def firpm(order: Value, frequencies: Value, gains: Value, *args: Value) -> tuple[Value, Value]:
    """[b,err] = firpm(n,f,a,w) designs the linear-phase filter of least greatest error in the bands f, with weights w.

    'hilbert' or 'differentiator' may follow.

    Example:
        [b, err] = firpm(20, [0 0.4 0.6 1], [1 1 0 0]); assert(abs(b(11) - 0.5) < 1e-3 && abs(err - 0.0114) < 2e-4)
    """
    bands = _Bands("firpm", order, frequencies, gains, args)
    counts = np.ceil(np.diff(bands.edges)[:, 0] * bands.density * bands.lags.size).astype(int) + 1
    waves, wanted, band = bands.sampled([np.linspace(0, 1, each) for each in counts])
    waves, wanted, half = waves * bands.weights[band, None], wanted * bands.weights[band], None
    if not bands.kind and not np.diff(bands.levels).any():
        with contextlib.suppress(ValueError):  # the exchange did not converge
            half = scipy.signal.remez(
                bands.count,
                bands.edges.ravel(),
                bands.levels[:, 0],
                weight=bands.weights,
                maxiter=250,
                grid_density=bands.density,
                fs=2,
            )[: bands.lags.size]
    if (
        half is None or not np.isfinite(half).all()
    ):  # SciPy's exchange takes level bands only, so this is a linear program
        sides = np.column_stack([np.vstack([waves, -waves]), np.full(2 * wanted.size, -1)])
        half = scipy.optimize.linprog(
            np.eye(sides.shape[1])[-1], sides, np.r_[wanted, -wanted], bounds=(None, None)
        ).x[:-1]
    return bands.taps(half), abs(waves @ half - wanted).max()


def _specification(edges: Value, gains: Value, deviations: Value, rate: Value) -> tuple[np.ndarray, ...]:
    """The transition bands in cycles a sample, the gains, and the deviations relative to them."""
    f, levels = flat(edges) / to_float(rate), flat(gains)
    if (
        f.size != 2 * levels.size - 2
        or flat(deviations).size not in (1, levels.size)
        or (np.diff(np.r_[0, f, 0.5]) < 0).any()
    ):
        raise MatlabError(
            "signal:firpmord:InvalidSpecification",
            "Expected a gain and a deviation for each band, and rising edges below half the rate between them.",
        )
    return f.reshape(-1, 2), levels, flat(deviations) / np.where(levels, levels, 1)


@builtin("firpmord", "remezord")
def firpmord(edges: Value, gains: Value, deviations: Value, rate: Value = 2.0, form: Value = None) -> Value:
    """[n,fo,ao,w] = firpmord(f,a,dev,fs) estimates the order for firpm, and gives its other arguments.

    With 'cell' last, they come in one cell.

    Example:
        assert(firpmord([500 600], [1 0], [0.171 0.01], 2000) == 22)
    """
    gaps, levels, ripples = _specification(edges, gains, deviations, rate)
    logs, widths = np.log10(ripples), np.diff(gaps)[:, 0]
    trials = (
        [(0, 1, 0)]
        if levels.size == 2
        else [(at, at + side, at + min(side, 0)) for at in range(1, levels.size - 1) for side in (-1, 1)]
    )
    lengths = [  # Herrmann's formula
        (
            np.polyval([0.005309, 0.07114, -0.4761], logs[own]) * logs[other]
            - np.polyval([0.00266, 0.5941, 0.4278], logs[own])
        )
        / widths[gap]
        - (11.01217 + 0.51244 * (logs[own] - logs[other])) * widths[gap]
        for own, other, gap in trials
    ]
    order = math.ceil(max(lengths))
    found = (
        order + (order % 2 and bool(levels[-1])),
        column(np.r_[0, 2 * gaps.ravel(), 1]),
        column(levels.repeat(2)),
        column(ripples.max() / ripples),
    )
    return Cell.of(map(normalize, found)) if form is not None and parse_choice(form, ["cell"]) else found


@builtin("kaiserord")
def kaiserord(edges: Value, gains: Value, deviations: Value, rate: Value = 2.0, form: Value = None) -> Value:
    """[n,Wn,beta,ftype] = kaiserord(f,a,dev,fs) gives the order and Kaiser window by which fir1 meets some ripples.

    With 'cell' last, it gives the arguments of fir1 in one cell.

    Example:
        assert(kaiserord([1000 1500], [1 0], [0.05 0.01], 8000) == 36)
    """
    gaps, levels, ripples = _specification(edges, gains, deviations, rate)
    losses = -20 * np.log10(np.minimum(ripples[:-1], ripples[1:]))
    lengths = (losses - 7.95) / (2 * np.pi * 2.285 * np.diff(gaps)[:, 0])
    order, beta = math.ceil(lengths.max()), float(scipy.signal.kaiser_beta(losses[lengths.argmax()]))
    order, centres = order + (order % 2 and bool(levels[-1])), normalize(gaps.sum(axis=1))
    kind = {(2, True): "low", (2, False): "high", (3, True): "stop"}.get(
        (levels.size, bool(levels[0])), f"DC-{int(bool(levels[0]))}"
    )
    if form is not None and parse_choice(form, ["cell"]):
        return Cell.of([float(order), centres, kind, column(np.kaiser(order + 1, beta)), "noscale"])
    return order, centres, beta, kind


@builtin("gaussdesign")
def gaussdesign(product: Value, span: Value = 3.0, samples: Value = 2.0) -> Value:
    """gaussdesign(bt,span,sps) is a Gaussian pulse-shaping filter of some bandwidth-time product.

    Example:
        h = gaussdesign(0.3, 4, 8); assert(numel(h) == 33 && abs(sum(h) - 1) < 1e-14)
    """
    t = np.linspace(-0.5, 0.5, to_int(span) * to_int(samples) + 1) * to_int(span)
    pulse = np.exp(-2 * (np.pi * to_float(product) * t) ** 2 / np.log(2))
    return pulse / pulse.sum()


@builtin("sgolay")
def sgolay(degree: Value, width: Value) -> tuple[Value, Value]:
    """[B,G] = sgolay(order,framelen) gives Savitzky-Golay filters: rows that smooth, and columns for derivatives.

    Example:
        B = sgolay(2, 5); assert(norm(35 * B(3, :) - [-3 12 17 12 -3]) < 1e-12)
    """
    if to_int(width) % 2 == 0 or not 0 <= to_int(degree) < to_int(width):
        raise MatlabError("signal:sgolay:InvalidFrame", "The frame length must be odd, and above the order.")
    half = to_int(width) // 2
    powers = np.vander(np.arange(-half, half + 1) / (half or 1), to_int(degree) + 1, True)
    fits = np.linalg.pinv(powers)
    return powers @ fits, fits.T / float(half or 1) ** np.arange(len(fits))
