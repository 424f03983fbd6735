"""Whole numbers as bits, random symbols, and counting errors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import flat, reals
from mgpu_kernel.runtime.arguments import given, parse_choice, take_flags
from mgpu_kernel.runtime.primitives import truth
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    Value,
    dtype_of,
    incompatible_sizes,
    is_text,
    to_array,
    to_floats,
    to_int,
)

builtin = topic("Communications", pure=True)


def invalid(message: str) -> MatlabError:
    return MatlabError("comm:invalidInput", message)


def whole_numbers(value: Value, below: float = np.inf, what: str = "The input") -> np.ndarray:
    array = to_floats(value)
    if array.dtype.kind == "c" or not np.all((array >= 0) & (array < min(below, 2**63)) & (array % 1 == 0)):
        limit = "that are not negative" if below == np.inf else f"from 0 to {below - 1:.0f}"
        raise invalid(f"{what} must hold whole numbers {limit}.")
    return array.astype(np.int64)


def to_bits(numbers: np.ndarray, count: int) -> np.ndarray:
    """The bits of each element down its column, the highest first."""
    shifts = np.arange(count)[::-1].reshape(-1, *[1] * numbers.ndim)
    return (numbers[None] >> shifts & 1).reshape(-1, *numbers.shape[1:], order="F")


def from_bits(bits: np.ndarray, count: int) -> np.ndarray:
    if len(bits) % count:
        raise invalid(f"The number of bits in a column must be a multiple of {count}.")
    return np.tensordot(1 << np.arange(count)[::-1], bits.reshape(count, -1, *bits.shape[1:], order="F"), 1)


def _in_class(numbers: np.ndarray, like: Value) -> np.ndarray:
    dtype = dtype_of(like)
    return numbers.astype(float if dtype is None or dtype.kind in "bU" else dtype)


def _order(args: Sequence[Value]) -> tuple[list[Value], bool]:
    rest, flags = take_flags(args, "left-msb", "right-msb")
    return rest, "left-msb" in flags


@builtin("de2bi")
def de2bi(numbers: Value, *args: Value) -> Value:
    """de2bi(d, n, base) has the n digits of each number in a row, lowest first unless 'left-msb' follows.

    Example:
        assert(isequal(de2bi([1 6]), [1 0 0; 0 1 1]))
    """
    (rest, highest_first), values = _order(args), whole_numbers(numbers).reshape(-1, 1, order="F")
    base = to_int(rest[1]) if rest[1:] else 2
    if base < 2:
        raise invalid("The base must be at least 2.")
    needed = next(count for count in range(1, 65) if base**count > int(values.max(initial=0)))
    count = to_int(rest[0]) if rest and given(rest[0]) else needed
    if count < needed:
        raise invalid("The number of digits is too small for the largest number.")
    digits = np.pad(values // base ** np.arange(needed) % base, ((0, 0), (0, count - needed)))
    return _in_class(digits[:, ::-1] if highest_first else digits, numbers)


@builtin("bi2de")
def bi2de(digits: Value, *args: Value) -> Value:
    """bi2de(B, base) is the number of each row of digits, lowest first unless 'left-msb' follows.

    Example:
        assert(bi2de([1 1 0], 'left-msb') == 6)
    """
    rest, highest_first = _order(args)
    base = to_int(rest[0]) if rest and given(rest[0]) else 2
    rows = whole_numbers(digits, base)[:, :: -1 if highest_first else 1]
    return _in_class(rows @ float(base) ** np.arange(rows.shape[1])[:, None], digits)


@builtin("binaryVectorToDecimal")
def binary_vector_to_decimal(bits: Value, order: Value = "MSBFirst") -> Value:
    """binaryVectorToDecimal(B) is the number of each row of bits, the highest first unless 'LSBFirst' follows.

    Example:
        assert(binaryVectorToDecimal([1 1 0]) == 6)
    """
    return bi2de(bits, _end_first(order))


@builtin("decimalToBinaryVector")
def decimal_to_binary_vector(numbers: Value, count: Value = None, order: Value = "MSBFirst") -> Value:
    """decimalToBinaryVector(x,n) has a row of n bits for each number. See binaryVectorToDecimal.

    Example:
        assert(isequal(decimalToBinaryVector(6, 4), [0 1 1 0]))
    """
    return de2bi(numbers, *[count] * given(count), _end_first(order))


def _end_first(order: Value) -> str:
    return "left-msb" if parse_choice(order, ("MSBFirst", "LSBFirst")) == "MSBFirst" else "right-msb"


@builtin("int2bit")
def int2bit(numbers: Value, count: Value, highest_first: Value = True) -> Value:
    """int2bit(X, n, msbfirst) has the n bits of each number down its column, the highest first by default.

    Example:
        assert(isequal(int2bit([1 6], 3), [0 1; 0 1; 1 0]))
    """
    values, n = whole_numbers(numbers), to_int(count)
    bits = to_bits(values, n) if truth(highest_first) else to_bits(values[::-1], n)[::-1]
    return bits.astype(np.int8) if to_array(numbers).dtype.kind in "iu" else _in_class(bits, numbers)


@builtin("bit2int")
def bit2int(bits: Value, count: Value, highest_first: Value = True) -> Value:
    """bit2int(B, n, msbfirst) makes a number of each n bits down a column, the highest first by default.

    Example:
        assert(bit2int([1; 1; 0], 3) == 6)
    """
    values, n = whole_numbers(bits, 2), to_int(count)
    numbers = from_bits(values, n) if truth(highest_first) else from_bits(values[::-1], n)[::-1]
    return (
        numbers.astype(np.min_scalar_type(2**n - 1))
        if to_array(bits).dtype.kind in "iu"
        else _in_class(numbers, bits)
    )


def _error_counts(
    errors: np.ndarray, a: np.ndarray, b: np.ndarray, args: Sequence[Value], size: int
) -> Value:
    """A vector that is compared with each row or column of a matrix gives a count for each."""
    spread = min(a.shape, b.shape, key=np.prod)
    default = "overall" if a.shape == b.shape else "row-wise" if spread[0] == 1 else "column-wise"
    axis = {"overall": None, "row-wise": 1, "column-wise": 0}[
        parse_choice(args[0] if args else default, ["overall", "row-wise", "column-wise"])
    ]
    counts = errors.sum(axis, keepdims=True).astype(float)
    return counts, counts * counts.size / (errors.size * size), errors.astype(float)


def _comparable(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    fits = all(x == y or 1 in (x, y) for x, y in zip(a.shape, b.shape, strict=False))
    if not fits or np.broadcast(a, b).size > max(a.size, b.size):
        raise incompatible_sizes()
    return a, b


@builtin("biterr")
def biterr(sent: Value, received: Value, *args: Value) -> Value:
    """[count, ratio, each] = biterr(X, Y, k) counts the bits that differ, in numbers of k bits.

    'overall', 'row-wise' or 'column-wise' may follow.

    Example:
        [count, ratio] = biterr([0 3], [1 0]); assert(count == 3 && ratio == 0.75)
    """
    a, b = _comparable(whole_numbers(sent), whole_numbers(received))
    needed = max(int(max(a.max(initial=0), b.max(initial=0))).bit_length(), 1)
    size = next((to_int(arg) for arg in args if not is_text(arg) and given(arg)), needed)
    if size < needed:
        raise invalid("The word length is too short for the largest number.")
    return _error_counts(np.bitwise_count(a ^ b), a, b, list(filter(is_text, args)), size)


@builtin("symerr")
def symerr(sent: Value, received: Value, *args: Value) -> Value:
    """[count, ratio, each] = symerr(X, Y) counts the elements that differ. It takes the flags of biterr.

    Example:
        assert(symerr([1 2 3], [1 0 0]) == 2)
    """
    a, b = _comparable(to_floats(sent), to_floats(received))
    return _error_counts(a != b, a, b, args, 1)


@builtin("randsrc", pure=False)
def randsrc(rows: Value = 1.0, columns: Value = None, alphabet: Value = None) -> Value:
    """randsrc(m, n, alphabet) draws from a row of symbols, by default -1 and 1. A second row gives probabilities.

    Example:
        assert(all(randsrc(2, 3, [5 7; 0 1]) == 7, 'all'))
    """
    table = np.array([[-1.0, 1.0]]) if alphabet is None else to_floats(alphabet)
    chances = table[1].real if len(table) == 2 else np.full(table.shape[1], 1 / table.shape[1])
    if len(table) > 2 or abs(chances.sum() - 1) > 1e-8 or chances.min() < 0:
        raise invalid("The alphabet must be a row, above an optional row of probabilities that add up to 1.")
    draws = to_array(call_builtin("rand", rows, rows if columns is None else columns))
    return table[0][np.searchsorted(np.cumsum(chances)[:-1], draws, "right")]


@builtin("randerr", pure=False)
def randerr(rows: Value, columns: Value = None, errors: Value = 1.0) -> Value:
    """randerr(m, n, errors) has so many ones at random places in each row. errors is like the alphabet of randsrc.

    Example:
        assert(isequal(sum(randerr(3, 5, 2), 2), [2; 2; 2]))
    """
    draws = to_array(call_builtin("rand", rows, rows if columns is None else columns))
    counts = whole_numbers(randsrc(rows, 1.0, errors), draws.shape[1] + 1, "The numbers of errors")
    return (np.argsort(np.argsort(draws, 1), 1) < counts).astype(float)


@builtin("quantiz")
def quantiz(signal: Value, partition: Value, codebook: Value = None) -> Value:
    """[index, values, distortion] = quantiz(x, partition, codebook) gives how many ends of intervals lie below x.

    Example:
        [index, values] = quantiz([-1 0 2], [0 1], [10 20 30]); assert(isequal([index; values], [0 0 2; 10 10 30]))
    """
    x, ends = to_floats(signal), reals(partition, "The partition")
    if np.any(np.diff(ends) <= 0) or codebook is not None and flat(codebook).size != ends.size + 1:
        raise invalid("The partition must increase, and the codebook must have one more element.")
    index = np.searchsorted(ends, x)
    if codebook is None:
        return index.astype(float)
    values = flat(codebook)[index]
    return index.astype(float), values.reshape(1, -1, order="F"), float(np.mean((x - values) ** 2))


@builtin("compand")
def compand(signal: Value, parameter: Value, peak: Value, method: Value = "mu/compressor") -> Value:
    """compand(x, mu or A, peak, method) is 'mu/compressor', 'mu/expander', 'A/compressor' or 'A/expander'.

    Example:
        assert(abs(compand(compand(0.3, 255, 1), 255, 1, 'mu/expander') - 0.3) < 1e-14)
    """
    x, p, v = to_floats(signal), to_floats(parameter).item(), to_floats(peak).item()
    size, knee = np.abs(x) / v, 1 + np.log(p)
    match parse_choice(method, ["mu/compressor", "mu/expander", "A/compressor", "A/expander"]):
        case "mu/compressor":
            size = np.log1p(p * size) / np.log1p(p)
        case "mu/expander":
            size = np.expm1(size * np.log1p(p)) / p
        case "A/compressor":
            size = np.where(p * size <= 1, p * size, 1 + np.log(np.maximum(p * size, 1))) / knee
        case _:
            size = np.where(size * knee <= 1, size * knee, np.exp(size * knee - 1)) / p
    return np.sign(x) * v * size
