"""Windows."""

from __future__ import annotations

import math
import warnings

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.bare_scipy import scipy
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.host_arrays import reals
from mgpu_kernel.runtime.arguments import (
    given,
    parse_choice,
)
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Value,
    to_float,
    to_int,
)

builtin = topic("Signals", pure=True)


def _window_length(n: Value) -> int:
    if to_float(n) < 0:
        raise MatlabError("signal:check_order:InvalidOrderNegative", "The length must not be negative.")
    return math.floor(to_float(n) + 0.5)


def _define_window(name: str, shape: str, of_three: str) -> None:
    def body(n: Value, sampling: Value = "symmetric") -> Value:
        count, periodic = _window_length(n), parse_choice(sampling, ("symmetric", "periodic")) == "periodic"
        if name == "hanning" and not periodic:  # it leaves out the zeros at both ends
            return np.hanning(count + 2)[1:-1].reshape(-1, 1)
        values = getattr(np, shape)(count + (periodic and count > 1))
        return np.maximum(values[:count], 0).reshape(-1, 1)

    body.__doc__ = f"""{name}(n) is a column of the n-point {name} window. 'periodic' may follow.

    Example:
        assert(max(abs({name}(3) - {of_three})) < 1e-15)
    """
    builtin(name)(body)


_define_window("hamming", "hamming", "[0.08; 1; 0.08]")
_define_window("hann", "hanning", "[0; 1; 0]")
_define_window("hanning", "hanning", "[0.5; 1; 0.5]")
_define_window("blackman", "blackman", "[0; 1; 0]")
_define_window("bartlett", "bartlett", "[0; 1; 0]")
_define_window("rectwin", "ones", "[1; 1; 1]")


@builtin("kaiser")
def kaiser(n: Value, beta: Value = 0.5) -> Value:
    """kaiser(n,beta) is a column of the n-point Kaiser window.

    Example:
        assert(max(abs(kaiser(3, 1) - [1; besseli(0, 1); 1] / besseli(0, 1))) < 1e-14)
    """
    return np.kaiser(_window_length(n), to_float(beta)).reshape(-1, 1)


@builtin("triang")
def triang(n: Value) -> Value:
    """triang(n) is a column of the n-point triangular window.

    Example:
        assert(isequal(triang(3), [0.5; 1; 0.5]))
    """
    return scipy.signal.windows.triang(_window_length(n)).reshape(-1, 1)


@builtin("tukeywin")
def tukeywin(n: Value, tapered: Value = 0.5) -> Value:
    """tukeywin(n,r) is a column of the n-point window of which the share r is a cosine taper.

    Example:
        assert(norm(tukeywin(5, 1) - hann(5)) < 1e-15)
    """
    return scipy.signal.windows.tukey(_window_length(n), to_float(tapered)).reshape(-1, 1)


@builtin("gausswin")
def gausswin(n: Value, reach: Value = 2.5) -> Value:
    """gausswin(n,alpha) is a column of the n-point Gaussian window that ends at alpha deviations.

    Example:
        assert(norm(gausswin(3, 2) - exp([-2; 0; -2])) < 1e-15)
    """
    count = _window_length(n)
    return scipy.signal.windows.gaussian(count, np.divide(count - 1, 2 * to_float(reach))).reshape(-1, 1)


def _define_from_scipy(name: str, own: str, title: str) -> None:
    @builtin(name)
    @described(
        f"{name}(n) is a column of the n-point {title} window. 'periodic' may follow.",
        f"abs(max({name}(5)) - 1) < 1e-8",
    )
    def shape(n: Value, sampling: Value = "symmetric") -> Value:
        is_symmetric = parse_choice(sampling, ("symmetric", "periodic")) == "symmetric"
        return getattr(scipy.signal.windows, own)(_window_length(n), is_symmetric).reshape(-1, 1)


_define_from_scipy("blackmanharris", "blackmanharris", "Blackman-Harris")
_define_from_scipy("nuttallwin", "nuttall", "Nuttall")
_define_from_scipy("flattopwin", "flattop", "flat top")
_define_from_scipy("parzenwin", "parzen", "Parzen")
_define_from_scipy("bohmanwin", "bohman", "Bohman")
_define_from_scipy("barthannwin", "barthann", "Bartlett-Hann")
_define_window("boxcar", "ones", "[1; 1; 1]")


@builtin("chebwin")
def chebwin(n: Value, attenuation: Value = 100.0) -> Value:
    """chebwin(n,r) is a column of the n-point Chebyshev window, whose side lobes are r decibels down.

    Example:
        assert(norm(chebwin(3, 20) - [11; 18; 11] / 18) < 1e-12)
    """
    with warnings.catch_warnings(action="ignore"):  # that it is a poor choice for spectra
        return scipy.signal.windows.chebwin(_window_length(n), to_float(attenuation)).reshape(-1, 1)


@builtin("taylorwin")
def taylorwin(n: Value, lobes: Value = 4.0, level: Value = -30.0) -> Value:
    """taylorwin(n,nbar,sll) is a column of the n-point Taylor window, with nbar side lobes at sll decibels.

    Example:
        assert(abs(mean(taylorwin(16)) - 1) < 1e-12)
    """
    return scipy.signal.windows.taylor(
        _window_length(n), to_int(lobes), -to_float(level), norm=False
    ).reshape(-1, 1)


@builtin("window", pure=False)
def window(function: Value, *args: Value) -> Value:
    """window(@name,n,...) is name(n,...).

    Example:
        assert(isequal(window(@triang, 3), triang(3)))
    """
    return to_function(function).one(*args)


@builtin("enbw")
def enbw(taper: Value, rate: Value = None) -> Value:
    """enbw(w,fs) is the equivalent noise bandwidth of a window, in bins or in hertz.

    Example:
        assert(abs(enbw(hann(8, 'periodic')) - 1.5) < 1e-14)
    """
    values = reals(taper, "The window")
    return values @ values / values.sum() ** 2 * (to_float(rate) if given(rate) else values.size)
