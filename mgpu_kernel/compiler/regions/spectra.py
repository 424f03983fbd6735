"""Fourier transforms and convolution, where a call of SciPy would cost more than the work or do twice as much."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from mgpu_kernel.backends.llvm import fourier
from mgpu_kernel.backends.llvm.values import (
    Complex,
    Number,
    Pointer,
    Truth,
    Whole,
    both,
    equal,
    least,
    select,
)
from mgpu_kernel.compiler.kinds import Numeric
from mgpu_kernel.compiler.probes import Probe
from mgpu_kernel.compiler.regions import arithmetic, arrays, objects, reductions
from mgpu_kernel.compiler.regions.arrays import Array, Index
from mgpu_kernel.compiler.regions.calls import Calls
from mgpu_kernel.compiler.regions.objects import Thing
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.graph import bare_scipy
from mgpu_kernel.graph.classes import floating_class
from mgpu_kernel.graph.nodes import BOOL, C128, F64

LEAST = 256  # elements, for `real_inverse`
_SHORTEST, _LONGEST = 8, 1 << 16
_MOST_PRODUCTS = 1 << 22  # of a convolution


def own_length(probe: Probe) -> int:
    """The length of a vector's transform, if it has always been one that has native code; else 0."""
    length, shape = probe.size, probe.arguments[0] if probe.arguments else None
    is_vector = type(shape) is tuple and len(shape) == 2 and 1 in shape
    return length * (
        is_vector
        and _SHORTEST <= length <= _LONGEST
        and fourier.has_small_factors(length)
        and not probe.caution
    )


def transformed(scope: Scope, x: Array, count: Array | None, *, is_inverse: bool) -> Array:
    """`fft` or `ifft`. A real vector's spectrum is exactly symmetric, and such a spectrum gives a real vector."""
    code, length = scope.code, own_length(scope.probe)
    if (
        not length
        or x.dtype not in (F64, C128)
        or len(x.dims) > 2
        or not arrays.is_vector(x.dims)
        or x.is_scalar
    ):
        raise Uncovered
    scope.require(equal(x.count if count is None else arrays.whole_of(scope, count), length) & (x.count > 1))
    size, gap = fourier.room_for(length)
    room, flat, given = arrays.allocate(scope, F64, (size, 1)).data, arrays.flat_of(x), least(x.count, length)
    assert room is not None
    real, imaginary = (gap, 0) if is_inverse else (0, gap)  # exchanging the parts inverts a transform

    def put(position: Whole, number: Number) -> None:
        z = code.typed(number, C128)
        room[position + real], room[position + imaginary] = z.real, z.imag

    arrays.each(scope, (given,), lambda at: put(at[0], flat(at[0])), cost=x.cost)
    if count is not None:
        arrays.each(scope, (length - given,), lambda at: put(at[0] + given, 0.0))
    is_real = _is_symmetric(scope, room + real, room + imaginary, length) if is_inverse else False
    is_of_reals = x.dtype == F64 or _are_zero(scope, room + imaginary, length)
    result = fourier.transform(code, room, length)
    with code.when(is_of_reals):
        fourier.mirror(code, result + real, result + imaginary, length)
    scale, dims = 1 / length if is_inverse else 1.0, (1, length) if x.dims[0] == 1 else (length, 1)
    scope.spend(length)
    if is_inverse and getattr(scope.probe.kind(), "dtype", None) == F64:
        scope.require(is_real)
        return arrays.linear(F64, dims, lambda at: result[at + real] * scale)
    return arrays.linear(
        C128,
        dims,
        lambda at: Complex(result[at + real] * scale, select(is_real, 0.0, result[at + imaginary] * scale)),
    )


def _all(scope: Scope, count: int, test: Callable[[Whole], Truth]) -> Truth:
    """The first is tried alone, since it most often fails."""
    fold = functools.partial(
        reductions.fold, scope, "min", BOOL, (scope.code.typed(count),), lambda at: test(at[0])
    )
    return scope.code.choose(test(0), fold, lambda: False)


def _are_zero(scope: Scope, numbers: Pointer, length: int) -> Truth:
    return _all(scope, length, lambda at: equal(numbers[at], 0.0))


def _is_symmetric(scope: Scope, real: Pointer, imaginary: Pointer, length: int) -> Truth:
    def is_mirrored(at: Whole) -> Truth:
        near, far = at + 1, length - 1 - at
        return equal(real[near], real[far]) & equal(imaginary[near], -imaginary[far])

    return equal(imaginary[0], 0.0) & _all(scope, length // 2, is_mirrored)


def convolved(scope: Scope, a: Array, b: Array) -> Array:
    """`conv` of two rows or of two columns."""
    dtype = floating_class(each.dtype for each in (a, b)) if {a.dtype, b.dtype} <= {F64, C128} else None
    axis = int(a.dims[0] == 1)
    if dtype is None or any(
        len(each.dims) > 2 or each.dims[1 - axis] != 1 or each.is_scalar for each in (a, b)
    ):
        raise Uncovered
    scope.require(both(a.count > 1, b.count > 1, a.count * b.count < _MOST_PRODUCTS))
    long, short = (arrays.stored(scope, each) for each in ((b, a) if a.is_small else (a, b)))
    count = a.count + b.count - 1
    result = arrays.copied(scope, arrays.linear(dtype, (1, count) if axis else (count, 1), lambda at: 0.0))
    with scope.code.loop(0, short.count) as tap:
        sums, weight, flat = result.data + tap, arrays.flat_of(short)(tap), arrays.flat_of(long)
        arrays.each(
            scope, (long.count,), lambda at: sums.__setitem__(at[0], sums[at[0]] + weight * flat(at[0]))
        )
    return arithmetic.without_complex_nan(scope, result)


def _inverse(has_two_axes: bool, half: np.ndarray, length: float) -> np.ndarray:
    """`half` has the first columns."""
    if not has_two_axes:
        return bare_scipy.irfft(half, int(length), half.ndim - 1)
    return bare_scipy.irfft(bare_scipy.fft(half.T, (1,), True, overwrite=True), int(length), 0).T


def real_inverse(scope: Calls, spectrum: Array, *, has_two_axes: bool) -> Array:
    """`real(ifft(X))` or `real(ifft2(X))`: the inverse of X's symmetric part, of which half says all."""
    dims = spectrum.dims
    if spectrum.dtype != C128 or len(dims) > 2 or not (has_two_axes or arrays.is_vector(dims)):
        raise Uncovered
    spectrum = spectrum if has_two_axes else arrays.reshaped(scope, spectrum, (1, spectrum.count))
    rows, columns = spectrum.dims
    scope.require(columns > 2)
    half = arrays.allocate(scope, C128, (rows, columns // 2 + 1))
    data, (_, kept) = half.data, half.dims
    assert data is not None

    def put(row: Number, mirrored_row: Number, column: Number) -> None:
        near = scope.code.typed(spectrum.at((row, column)), C128)
        far = scope.code.typed(
            spectrum.at((mirrored_row, select(equal(column, 0), 0, columns - column))), C128
        )
        data[row + rows * column] = Complex(0.5 * (near.real + far.real), 0.5 * (near.imag - far.imag))

    def put_below(index: Index) -> None:
        put(index[0] + 1, rows - 1 - index[0], index[1])

    arrays.each(scope, (kept,), lambda index: put(0, 0, index[0]), cost=spectrum.cost)
    if has_two_axes:
        arrays.each(scope, (rows - 1, kept), put_below, cost=spectrum.cost)
    assert half.owner is not None
    result = scope.ask(functools.partial(_inverse, has_two_axes), Thing(half.owner), arrays.counted(columns))
    result.hint = Numeric(F64, (None, None))
    return arrays.reshaped(scope, objects.numeric(scope, result), dims)
