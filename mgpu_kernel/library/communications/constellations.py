"""Constellations of any shape, and small tools of link design."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.library.communications.bits import builtin, invalid
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.values import Value, to_float, to_int

_BOLTZMANN, _LIGHT = 1.380649e-23, 299792458.0


@builtin("modnorm")
def modnorm(points: Value, kind: Value, power: Value) -> float:
    """modnorm(points,'avpow' or 'peakpow',p) is the factor that gives a constellation that mean or peak power.

    Example:
        assert(modnorm([-2 2], 'avpow', 1) == 0.5)
    """
    powers = abs(flat(points)) ** 2
    return float(
        np.sqrt(
            to_float(power)
            / (powers.mean() if parse_choice(kind, ("avpow", "peakpow")) == "avpow" else powers.max())
        )
    )


@builtin("genqammod")
def genqammod(symbols: Value, points: Value) -> Value:
    """genqammod(x,points) is the point of a constellation for each symbol from 0 up.

    Example:
        assert(isequal(genqammod([1 0], [1 1i]), [1i 1]))
    """
    if not np.isin(doubles(symbols), np.arange(flat(points).size)).all():
        raise invalid("The symbols must be whole numbers from 0 to one less than the number of points.")
    return flat(points)[doubles(symbols).astype(np.intp)]


@builtin("genqamdemod")
def genqamdemod(signal: Value, points: Value) -> Value:
    """genqamdemod(y,points) is the symbol of the nearest point.

    Example:
        assert(genqamdemod(0.8i, [1 1i]) == 1)
    """
    return abs(doubles(signal)[..., None] - flat(points)).argmin(-1) * 1.0


@builtin("berconfint")
def berconfint(errors: Value, trials: Value, level: Value = 0.95) -> tuple[Value, Value]:
    """[rate,interval] = berconfint(errors,trials,level) is an error rate, with Clopper and Pearson's interval.

    Example:
        [~, interval] = berconfint(100, 1e6); assert(norm(interval - [8.1365e-5 1.2163e-4]) < 1e-8)
    """
    test = scipy.stats.binomtest(to_int(errors), to_int(trials))
    return test.statistic, np.array([test.proportion_ci(to_float(level))])


@builtin("zadoffChuSeq")
def zadoff_chu(root: Value, length: Value) -> Value:
    """zadoffChuSeq(R,N) is the Zadoff-Chu sequence of an odd length.

    Example:
        assert(norm(abs(fft(zadoffChuSeq(2, 7))) - sqrt(7)) < 1e-12)
    """
    steps, count = np.arange(to_int(length))[:, None], to_int(length)
    return np.exp(-1j * np.pi * (to_int(root) * steps * (steps + 1) % (2 * count)) / count)


@builtin("steervec")
def steervec(positions: Value, angles: Value) -> Value:
    """steervec(pos,ang) has a column of phases for each azimuth, or [azimuth; elevation], in degrees.

    The columns of pos are the elements' y, [y; z] or [x; y; z], in wavelengths.

    Example:
        assert(norm(steervec([0 0.5], 30) - [1; 1i]) < 1e-14)
    """
    places, (azimuth, elevation) = (
        doubles(positions),
        np.radians(np.vstack([doubles(angles), 0 * doubles(angles)])[:2]),
    )
    directions = np.array(
        [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)]
    )
    return np.exp(2j * np.pi * places.T @ directions[len(places) < 3 :][: len(places)])


@builtin("freq2wavelen", "wavelen2freq")
def freq2wavelen(x: Value, speed: Value = _LIGHT) -> tuple[Value, Value]:
    """freq2wavelen(f,c) and wavelen2freq(lambda,c) divide the speed, by default of light, by their input.

    Example:
        assert(freq2wavelen(2, 340) == 170)
    """
    return to_float(speed) / doubles(x), speed


@builtin("noisepow")
def noisepow(bandwidth: Value, figure: Value, kelvin: Value) -> Value:
    """noisepow(B,F,T) is the noise of a receiver in watts, from its bandwidth, noise figure in dB and temperature.

    Example:
        assert(abs(noisepow(1, 0, 290) - 4.0039e-21) < 1e-25)
    """
    return _BOLTZMANN * doubles(kelvin) * doubles(bandwidth) * 10 ** (doubles(figure) / 10)
