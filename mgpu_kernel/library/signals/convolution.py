"""Convolution and correlation."""

from __future__ import annotations

import functools
import math

import numpy as np

from mgpu_kernel.backends.cpu.convolution import convolve
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F64, Shape, pad
from mgpu_kernel.library.signals.fourier import fitted, transform
from mgpu_kernel.library.statistics.reduction_arguments import floating
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.primitives import is_small, m
from mgpu_kernel.runtime.registry import call_builtin, shortcut, topic
from mgpu_kernel.runtime.values import Value, is_text, is_vector, normalize, numel, shape_of, to_int

builtin = topic("Signals", pure=True)

_PARTS = ("full", "same", "valid")
_MOST_JOINED_PRODUCTS = 20_000
_LONGEST_DIRECT_CORRELATION = 2048  # beyond it the FFT is quicker


@functools.lru_cache(maxsize=256)
def _window(shape: Shape, taps: Shape, part: str) -> tuple[Shape, ...]:
    """Where a part of the full convolution starts, and its extents."""
    rank = max(len(shape), len(taps))
    pairs = list(zip(pad(shape, rank), pad(taps, rank), strict=True))
    if part == "full":
        runs = [(0, max(n + k - 1, n, k)) for n, k in pairs]
    elif part == "same":
        runs = [(k // 2, n) for n, k in pairs]
    else:
        runs = [(k - 1, max(n - max(k - 1, 0), 0)) for n, k in pairs]
    return tuple(zip(*runs, strict=True))


def _convolve(x: Value, kernel: Value, part: Value) -> Value:
    starts, shape = _window(shape_of(x), shape_of(kernel), parse_choice(part, _PARTS))
    return prims.convolve(floating(x), floating(kernel), starts, shape)


@shortcut("convn")
def _small_convn(x: Value, kernel: Value, part: Value = "full") -> Value | None:
    if type(x) is type(kernel) is np.ndarray and x.dtype is kernel.dtype is F64 and x.ndim == kernel.ndim:
        if type(part) is str and part in _PARTS and x.size and kernel.size and prims.on_host(x, kernel):
            return normalize(convolve(x, kernel, *_window(x.shape, kernel.shape, part)))
    return None


def _reversed(x: Value) -> Value:
    return prims.view(x, [(-1, -1, extent) for extent in shape_of(x)])


@topic("Calculus and fitting", pure=True)("conv", lazy=True)
def conv(u: Value, v: Value, part: Value = "full") -> Value:
    """conv(u,v) is the convolution of two vectors, or the product of two polynomials.

    'same' gives the central part, as long as u, and 'valid' the part that needs no padding.

    Example:
        assert(isequal(conv([1 1], [1 -1]), [1 0 -1]))
    """
    if not all(is_vector(each) or not numel(each) for each in (u, v)):
        raise MatlabError("MATLAB:conv:AorBNotVector", "A and B must be vectors.")
    result = _convolve(prims.as_column(u), prims.as_column(v), part)
    model = v if parse_choice(part, _PARTS) == "full" and numel(v) >= numel(u) else u
    return prims.transpose(result) if shape_of(model)[0] == 1 else result


@shortcut("conv")
def _small_conv(u: Value, v: Value, part: Value = "full") -> Value | None:
    if not (
        is_small(u) and is_small(v) and 1 in u.shape and 1 in v.shape and type(part) is str and part in _PARTS
    ):
        return None
    full = np.correlate(u.ravel(), v.ravel()[::-1], "full")
    if part != "full":
        full = full[v.size // 2 : v.size // 2 + u.size] if part == "same" else full[v.size - 1 : u.size]
    result = full[None] if len(v if part == "full" and v.size >= u.size else u) == 1 else full[:, None]
    return result if full.size > 1 else normalize(result)


@builtin("conv2", lazy=True)
def conv2(first: Value, second: Value, third: Value = "full", fourth: Value = "full") -> Value:
    """conv2(A,B) is the two-dimensional convolution. conv2(u,v,A) applies u down and v across.

    'same' gives the central part, of the size of A, and 'valid' the part that needs no padding.

    Example:
        assert(isequal(conv2([1 2; 3 4], [1 1], 'valid'), [3; 7]))
    """
    if any(len(shape_of(each)) > 2 for each in (first, second, third)):
        raise MatlabError("MATLAB:conv2:ndArrayInput", "N-D arrays are not supported.")
    if is_text(third):
        return _convolve(first, second, third)
    if not (is_vector(first) and is_vector(second)):
        raise MatlabError("MATLAB:conv2:firstTwoInputsNotVectors", "The first two inputs must be vectors.")
    return _convolve(
        _convolve(third, prims.as_column(first), fourth), prims.transpose(prims.as_column(second)), fourth
    )


@shortcut("conv2")
def _small_conv2(x: Value, kernel: Value, part: Value = "full") -> Value | None:
    """For a tiny matrix, one convolution of all the columns end to end, with zeros between them."""
    if not (is_small(x) and is_small(kernel) and type(part) is str and part in _PARTS):
        return None
    (rows, columns), (down, across) = x.shape, kernel.shape
    height = rows + down - 1
    if height * height * columns * across > _MOST_JOINED_PRODUCTS or rows <= down or columns < across:
        return _small_convn(x, kernel, part)
    signal, taps = np.zeros((columns, height)), np.zeros((across, height))
    signal[:, :rows], taps[:, :down] = x.T, kernel.T
    joined = np.correlate(signal.ravel(), taps.ravel()[::-1], "full")
    if not math.isfinite(joined.dot(joined)):  # the added zeros would spread Inf and NaN
        return None
    full = joined[: 1 - height].reshape(-1, height).T
    if part == "same":
        return full[down // 2 : down // 2 + rows, across // 2 : across // 2 + columns]
    return full if part == "full" else full[down - 1 : rows, across - 1 : columns]


@builtin("convn", lazy=True)
def convn(x: Value, kernel: Value, part: Value = "full") -> Value:
    """convn(A,B) is the convolution along every dimension. 'same' or 'valid' may follow.

    Example:
        assert(isequal(convn(cat(3, 1, 2), cat(3, 1, 1)), cat(3, 1, 3, 2)))
    """
    return _convolve(x, kernel, part)


@builtin("filter2", lazy=True)
def filter2(kernel: Value, x: Value, part: Value = "same") -> Value:
    """filter2(H,X) correlates X with H, giving the size of X. 'full' or 'valid' may follow.

    Example:
        assert(isequal(filter2([1 0 -1], [1 2 4]), [-2 -3 2]))
    """
    return conv2(x, _reversed(kernel), part)


def _correlate(x: Value, y: Value, lags: int) -> Value:
    """Two columns of one length, from -lags to lags."""
    count = numel(x)
    if count <= _LONGEST_DIRECT_CORRELATION:
        whole = _convolve(x, m.conj(_reversed(y)), "full")
    else:
        length = 1 << (2 * count - 1).bit_length()
        product = m.times(transform(x, {0: length}), m.conj(transform(y, {0: length})))
        is_real = not (prims.is_complex(x) or prims.is_complex(y))
        circular = transform(product, {0: None}, inverse=True, symmetric=is_real)
        whole = prims.take(circular, 0, 1 - count, 1, 2 * count - 1)
    return prims.take(fitted(whole, 0, 2 * max(lags + 1, count) - 1), 0, count - 1 - lags, 1, 2 * lags + 1)


def _energy(x: Value) -> Value:
    return m.abs(prims.reduce("sum", m.times(x, m.conj(x)), (0,)))


@builtin("xcov", lazy=True)
def xcov(*args: Value) -> tuple[Value, Value]:
    """[c,lags] = xcov(x,y) is xcorr of signals whose means have been taken away. It has the same options.

    Example:
        assert(isequal(xcov([1 2 3]), [-1 0 2 0 -1]))
    """
    return xcorr(*(x if is_text(x) or numel(x) < 2 else m.minus(x, call_builtin("mean", x)) for x in args))


@builtin("xcorr", lazy=True)
def xcorr(x: Value, *args: Value) -> tuple[Value, Value]:
    """[r,lags] = xcorr(x,y) is the cross-correlation. xcorr(x) pairs every two columns of x.

    The largest lag may follow, and then 'biased', 'unbiased' or 'normalized' (also spelt 'coeff').

    Example:
        assert(isequal(xcorr([1 2 3]), [3 8 14 8 3]))
    """
    rest = list(args)
    scalings = ("none", "biased", "unbiased", "normalized", "coeff")
    scaling = parse_choice(rest.pop(), scalings) if rest and is_text(rest[-1]) else "none"
    limit = rest.pop() if rest and numel(rest[-1]) <= 1 else None
    if len(rest) > 1 or (rest and not (is_vector(x) and is_vector(rest[0]))) or not numel(x):
        raise MatlabError("MATLAB:xcorr:MismatchedAB", "The inputs must be two vectors, or one matrix.")
    if rest and numel(x) != numel(rest[0]) and scaling != "none":
        raise MatlabError("MATLAB:xcorr:NoScale", "Scale option must be 'none' for different length vectors.")
    x = floating(x)
    if is_vector(x):
        y = floating(rest[0]) if rest else x
        count = max(numel(x), numel(y))
        pairs = [(fitted(prims.as_column(x), 0, count), fitted(prims.as_column(y), 0, count))]
    else:
        count, width = shape_of(x)
        columns = [prims.take(x, 1, at, 1, 1) for at in range(width)]
        pairs = [(a, b) for a in columns for b in columns]
    most = abs(to_int(limit)) if limit is not None and numel(limit) else count - 1
    lags, results = prims.colon(float(-most), 1.0, float(most)), []
    for a, b in pairs:
        r = _correlate(a, b, most)
        if scaling == "biased":
            r = m.rdivide(r, float(count))
        elif scaling == "unbiased":
            r = m.rdivide(r, m.max(m.minus(float(count), m.abs(prims.as_column(lags))), 1.0))
        elif scaling != "none":
            r = m.rdivide(r, m.sqrt(m.times(_energy(a), _energy(b))))
        results.append(r)
    result = concatenate(1, results)
    return prims.transpose(result) if shape_of(x)[0] == 1 else result, lags
