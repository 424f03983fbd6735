"""Wavelet transforms that keep every sample, and the pieces that transforms are made of."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.wavelets.transforms import builtin, parse_wavelet
from mgpu_kernel.runtime.arguments import parse_choice, parse_ints
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, is_text, is_vector, shape_of, to_float, to_int, to_str

_EXTENSIONS = {
    "zpd": "constant",
    "sym": "symmetric",
    "symh": "symmetric",
    "symw": "reflect",
    "ppd": "wrap",
    "sp0": "edge",
}


def _responses(name: Value, levels: int, count: int) -> np.ndarray:
    """The transfer function of each level's details, and then of the last approximation."""
    wavelet, turns = parse_wavelet([name])[0], np.arange(count)
    low, high = (
        np.fft.fft(np.bincount(np.arange(len(each)) % count, each, count)) / 2**0.5
        for each in (wavelet.rec_lo, wavelet.rec_hi)
    )
    rows, passed = [], np.ones(count, complex)
    for _ in range(levels):
        rows.append(passed * high[turns])
        passed, turns = passed * low[turns], 2 * turns % count
    return np.array([*rows, passed])


def _name_and_level(args: Sequence[Value], usual: int) -> tuple[Value, int]:
    return next(filter(is_text, args), "sym4"), next(
        (to_int(each) for each in args if not is_text(each)), usual
    )


def _back(spectra: np.ndarray, like: np.ndarray) -> np.ndarray:
    return np.fft.ifft(spectra) if np.iscomplexobj(like) else np.fft.ifft(spectra).real


@builtin("modwt")
def modwt(signal: Value, *args: Value) -> Value:
    """modwt(x,wavelet,level) is the maximal overlap transform: a row for each level, and one for the rest.

    Example:
        assert(norm(modwt([1 3], 'haar') - [-1 1; 2 2]) < 1e-14)
    """
    x = flat(signal)
    return _back(_responses(*_name_and_level(args, x.size.bit_length() - 1), x.size) * np.fft.fft(x), x)


@builtin("modwtmra")
def modwtmra(coefficients: Value, name: Value = "sym4") -> Value:
    """modwtmra(w,wavelet) is the part of the signal in each row of modwt. The rows add up to the signal.

    Example:
        x = rand(1, 16); assert(norm(sum(modwtmra(modwt(x))) - x) < 1e-10)
    """
    w = doubles(coefficients)
    return _back(_responses(name, len(w) - 1, w.shape[1]).conj() * np.fft.fft(w), w)


@builtin("imodwt")
def imodwt(coefficients: Value, name: Value = "sym4") -> Value:
    """imodwt(w,wavelet) undoes modwt.

    Example:
        assert(norm(imodwt(modwt(1:8, 'db2'), 'db2') - (1:8)) < 1e-10)
    """
    return modwtmra(coefficients, name).sum(0, keepdims=True)


@builtin("swt")
def swt(signal: Value, levels: Value, *args: Value, nargout: int) -> Value:
    """[A,D] = swt(x,n,wavelet) is the stationary transform, with a row for each level. One output is [D; A(n,:)].

    Example:
        x = rand(1, 8); assert(norm(iswt(swt(x, 2, 'db2'), 'db2') - x) < 1e-10)
    """
    if (x := flat(signal)).size % 2 ** to_int(levels):
        raise MatlabError(
            "Wavelet:moreMSGRF:SWT_length_MSG", "The length of the signal must be divisible by 2^level."
        )
    a, d = np.array(optional("pywt").swt(x, parse_wavelet(args)[0], to_int(levels))[::-1]).swapaxes(0, 1)
    return (a, d) if nargout > 1 else np.vstack([d, a[-1]])


@builtin("iswt")
def iswt(first: Value, *args: Value) -> Value:
    """iswt(C,wavelet) or iswt(A,D,wavelet) undoes swt.

    Example:
        [A, D] = swt(1:4, 2, 'haar'); assert(norm(iswt(A, D, 'haar') - (1:4)) < 1e-12)
    """
    rows = doubles(first) if is_text(args[0]) else np.vstack([doubles(args[0]), doubles(first)[-1]])
    return optional("pywt").iswt(list(rows[::-1]), parse_wavelet(args[-1:])[0])[None]


@builtin("wavefun")
def wavefun(name: Value, steps: Value = 8.0) -> Value:
    """[phi,psi,x] = wavefun(wavelet,iterations) samples the scaling function and the wavelet.

    Example:
        [phi, ~, x] = wavefun('db2'); assert(abs(trapz(x, phi) - 1) < 1e-6)
    """
    return tuple(
        each[None] for each in optional("pywt").DiscreteContinuousWavelet(to_str(name)).wavefun(to_int(steps))
    )


@builtin("centfrq")
def centfrq(name: Value, steps: Value = 8.0) -> float:
    """centfrq(wavelet) is its main frequency.

    Example:
        assert(abs(centfrq('morl') - 0.8125) < 1e-12)
    """
    return float(optional("pywt").central_frequency(to_str(name), to_int(steps)))


@builtin("scal2frq")
def scal2frq(scales: Value, name: Value, period: Value = 1.0) -> Value:
    """scal2frq(a,wavelet,dt) is the frequency that each scale answers to.

    Example:
        assert(abs(scal2frq(2, 'morl', 0.5) - 0.8125) < 1e-12)
    """
    return centfrq(name) / (doubles(scales) * to_float(period))


@builtin("mexihat")
def mexihat(low: Value, high: Value, count: Value) -> tuple[Value, Value]:
    """[psi,x] = mexihat(a,b,n) samples the Mexican hat.

    Example:
        assert(isequal(mexihat(-1, 1, 2), [0 0]))
    """
    x = doubles(call_builtin("linspace", low, high, count))
    return 2 / (3**0.5 * np.pi**0.25) * (1 - x * x) * np.exp(-x * x / 2), x


@builtin("morlet")
def morlet(low: Value, high: Value, count: Value) -> tuple[Value, Value]:
    """[psi,x] = morlet(a,b,n) samples exp(-x^2/2)*cos(5*x).

    Example:
        assert(max(morlet(-1, 1, 3)) == 1)
    """
    x = doubles(call_builtin("linspace", low, high, count))
    return np.exp(-x * x / 2) * np.cos(5 * x), x


@builtin("qmf")
def qmf(x: Value, parity: Value = 0.0) -> Value:
    """qmf(x,p) reverses a filter, and negates its even entries, or for an odd p its odd ones.

    Example:
        assert(isequal(qmf([1 2 3]), [3 -2 1]))
    """
    return (flat(x)[::-1] * (-1.0) ** (np.arange(flat(x).size) + to_int(parity))).reshape(shape_of(x))


@builtin("orthfilt")
def orthfilt(scaling: Value) -> tuple[Value, ...]:
    """[LoD,HiD,LoR,HiR] = orthfilt(w) are the four filters of a scaling filter.

    Example:
        [LoD, HiD] = orthfilt([1 1]); assert(norm([LoD HiD] - [1 1 -1 1]/sqrt(2)) < 1e-15)
    """
    low = (flat(scaling) / flat(scaling).sum() * 2**0.5)[None]
    return low[:, ::-1], qmf(low)[:, ::-1], low, qmf(low)


@builtin("dbwavf", "symwavf", "coifwavf")
def dbwavf(name: Value) -> Value:
    """dbwavf(wavelet) is its scaling filter, which sums to one.

    Example:
        assert(norm(dbwavf('db1') - 0.5) < 1e-15)
    """
    return np.array([parse_wavelet([name])[0].rec_lo]) / 2**0.5


def _dyadic(x: Value, args: Sequence[Value], usual: int) -> tuple[list[int], int]:
    """The axes, and the parity."""
    word = next((parse_choice(each, ("c", "r", "m")) for each in args if is_text(each)), "c")
    axes = [int(shape_of(x)[0] == 1)] if is_vector(x) else {"c": [1], "r": [0], "m": [0, 1]}[word]
    return axes, next((to_int(each) for each in args if not is_text(each)), usual) % 2


@builtin("dyaddown")
def dyaddown(x: Value, *args: Value) -> Value:
    """dyaddown(x,p) keeps the even entries, or for an odd p the odd ones. Of a matrix: 'c' columns, 'r' rows, 'm' both.

    Example:
        assert(isequal(dyaddown(1:5), [2 4]))
    """
    axes, odd = _dyadic(x, args, 0)
    return doubles(x)[
        tuple(slice(1 - odd, None, 2) if axis in axes else slice(None) for axis in (0, 1))
    ].copy()


@builtin("dyadup")
def dyadup(x: Value, *args: Value) -> Value:
    """dyadup(x,p) puts zeros at the odd places, or for an even p at the even ones. See dyaddown.

    Example:
        assert(isequal(dyadup(1:2), [0 1 0 2 0]))
    """
    (axes, odd), result = _dyadic(x, args, 1), doubles(x)
    for axis in axes:
        result = np.insert(result, np.arange(1 - odd, result.shape[axis] + odd), 0, axis)
    return result


@builtin("wkeep", "wkeep1", "wkeep2")
def wkeep(x: Value, size: Value, where: Value = "c") -> Value:
    """wkeep(x,n,where) keeps n entries: in the centre, on the left ('l') or the right ('r'), or from an index.

    Example:
        assert(isequal(wkeep(1:10, 6), 3:8))
    """
    array, counts = doubles(x), parse_ints(size)
    counts = [min(extent, counts[0]) for extent in array.shape] if len(counts) == 1 else counts
    spare = np.maximum(np.subtract(array.shape, counts), 0)
    starts = (
        {"c": spare // 2, "l": 0 * spare, "r": spare}[parse_choice(where, ("c", "l", "r"))]
        if is_text(where)
        else np.minimum(flat(where).astype(int) - 1, spare)
    )
    return array[
        tuple(slice(start, start + count) for start, count in zip(starts, counts, strict=True))
    ].copy()


@builtin("wextend")
def wextend(kind: Value, mode: Value, x: Value, size: Value, where: Value = "b") -> Value:
    """wextend('1D' or '2D',mode,x,n,side) extends an array at both ends, or at 'l' or 'r'.

    The modes are 'zpd', 'sym', 'symw', 'ppd', 'per' and 'sp0'.

    Example:
        assert(isequal(wextend(1, 'sym', 1:3, 2), [2 1 1 2 3 3 2]))
    """
    array, how = doubles(x), parse_choice(mode, [*_EXTENSIONS, "per"])
    word = to_str(kind).lower() if is_text(kind) else str(to_int(kind))
    axes = {"1": [int(len(array) == 1)], "2": [0, 1], "ar": [0], "ac": [1]}[
        word.removesuffix("d").replace("addrow", "ar").replace("addcol", "ac")
    ]
    for axis, count, side in zip(axes, parse_ints(size) * 2, to_str(where) * 2, strict=False):
        if how == "per" and array.shape[axis] % 2:
            array = np.append(array, array.take([-1], axis), axis)
        widths = [
            (count * (side in "blu"), count * (side in "brd")) if each == axis else (0, 0)
            for each in range(array.ndim)
        ]
        array = np.pad(array, widths, _EXTENSIONS.get(how, "wrap"))  # type: ignore[call-overload]
    return array
