"""Operations on the bits of whole numbers. A double counts as a uint64 unless a class is named for it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F64, pad
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.arrays.formulas import m
from mgpu_kernel.library.operands import all_whole_within, as_double
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.primitives.elementwise import bits_out_of_range, expanded_shape
from mgpu_kernel.runtime.registry import shortcut, topic
from mgpu_kernel.runtime.typed_scalars import one_element
from mgpu_kernel.runtime.values import (
    CHAR,
    DTYPES,
    INTEGER_CLASSES,
    Value,
    dtype_of,
    is_integer,
    is_text,
    is_vector,
    normalize,
    shape_of,
    to_array,
    to_str,
)

builtin = topic("Elementwise", pure=True)

_WIDEST = 64
_U64 = np.dtype(np.uint64)
_POWERS_OF_TWO = np.ldexp(1.0, np.arange(-_WIDEST, _WIDEST + 1)).reshape(1, -1)


def _unsigned(x: Value) -> tuple[Any, np.dtype] | None:
    """The bits of a scalar, as an `int`, or of a small matrix, with its class. None unless all are natural numbers."""
    if type(x) is float:
        return (int(x), F64) if 0 <= x < 2**53 and x.is_integer() else None
    if type(x) is not np.ndarray or not prims.is_small(x, x.dtype):
        return None
    if x.dtype.kind == "u":
        return x.item() if x.size == 1 else x, x.dtype
    return (x.astype(_U64), F64) if x.dtype is F64 and all_whole_within(x, 0, 2**53) else None


def _word(bits: Any, dtype: np.dtype) -> Value:
    if type(bits) is not int:
        return normalize(bits.astype(dtype, copy=False))
    return float(bits) if dtype is F64 else one_element(bits, dtype)


def _are_alike(x: Any, y: Any) -> bool:
    return type(x) is int or type(y) is int or x.shape == y.shape


def _typed(x: Value, assumed: Value) -> Value:
    """`x`, checked, and in the integer class that is named for it, if any."""
    dtype = _U64 if assumed is None else DTYPES[parse_choice(assumed, INTEGER_CLASSES)]
    if is_integer(x):
        if assumed is not None and x.dtype != dtype:
            raise MatlabError("MATLAB:bitOps:mismatchedType", "Integer inputs must be of class ASSUMEDTYPE.")
        return x
    if not all_whole_within(x, np.iinfo(dtype).min, np.iinfo(dtype).max):
        raise bits_out_of_range()
    return as_double(x) if assumed is None else prims.cast(x, dtype)


def _restored(result: Value, *inputs: Value) -> Value:
    return result if any(map(is_integer, inputs)) else as_double(result)


def _width(x: Value) -> int:
    return 8 * x.dtype.itemsize if is_integer(x) else _WIDEST


def _define_logic(name: str, on_ints: Callable[[int, int], int], example: str) -> None:
    @builtin(name, lazy=True)
    @described(
        f"{name}(A,B) is the bitwise {name[3:].upper()}. A class to assume for doubles may follow.", example
    )
    def general(a: Value, b: Value, assumed: Value = None) -> Value:
        if assumed is None:
            return prims.elementwise(name, a, b)
        return _restored(prims.elementwise(name, _typed(a, assumed), _typed(b, assumed)), a, b)

    @shortcut(name)
    def quick(a: Value, b: Value) -> Value | None:
        if not ((left := _unsigned(a)) and (right := _unsigned(b))):
            return None
        (x, dtype), (y, other) = (right, left) if left[1] is F64 else (left, right)
        fits = other is dtype or (other is F64 and type(y) is int and not y >> 8 * dtype.itemsize)
        return _word(on_ints(x, y), dtype) if fits and _are_alike(x, y) else None


_define_logic("bitand", operator.and_, "bitand(12, 10) == 8")
_define_logic("bitor", operator.or_, "bitor(12, 10) == 14")
_define_logic("bitxor", operator.xor, "bitxor(12, 10) == 6")


def _shifted(x: Value, places: Value) -> Value:
    """Checked whole numbers, shifted left by whole doubles."""
    width = _width(x)
    places = m.max(m.min(places, float(width)), float(-width))
    if is_integer(x) and width == _WIDEST:  # too wide for doubles
        rank = len(expanded_shape([shape_of(x), shape_of(places)]))
        words, counts = (to_array(each).reshape(pad(shape_of(each), rank)) for each in (x, places))
        distance = np.abs(counts).astype(words.dtype)
        return normalize(np.where(counts > 0, words << distance, words >> distance))
    factor = prims.reshape(index(_POWERS_OF_TWO, [m.plus(places, _WIDEST + 1.0)]), shape_of(places))
    scaled, modulus = m.floor(m.times(as_double(x), factor)), 2.0**width
    kept = m.minus(scaled, m.times(m.floor(m.times(scaled, 1 / modulus)), modulus))
    dtype = dtype_of(x) or F64
    if dtype.kind == "i":
        kept = m.select(m.ge(kept, modulus / 2), m.minus(kept, modulus), kept)
    return prims.cast(kept, dtype)


@builtin("bitshift", lazy=True)
def bitshift(x: Value, k: Value, assumed: Value = None) -> Value:
    """bitshift(A,k) shifts A left by k bits, or right if k is negative. Bits that overflow are lost.

    Example:
        assert(bitshift(5, 2) == 20 && bitshift(uint8(255), 1) == 254)
    """
    places = as_double(k)
    if not all_whole_within(places, -(2**63), 2**63):
        raise MatlabError("MATLAB:bitshift:invalidShift", "The number of bits to shift must be an integer.")
    return _restored(_shifted(_typed(x, assumed), places), x)


@shortcut("bitshift")
def _quick_bitshift(x: Value, k: Value) -> Value | None:
    if not (type(k) is float and abs(k) < _WIDEST and k.is_integer() and (word := _unsigned(x))):
        return None
    bits, dtype = word
    return _word(bits << int(k) & (1 << 8 * dtype.itemsize) - 1 if k > 0 else bits >> int(-k), dtype)


@builtin("bitcmp", lazy=True)
def bitcmp(x: Value, assumed: Value = None) -> Value:
    """bitcmp(A) inverts every bit. For doubles, bitcmp(A,class) names the integer class to assume.

    Example:
        assert(bitcmp(uint8(5)) == 250)
    """
    word = _typed(x, "uint64" if assumed is None and not is_integer(x) else assumed)
    return _restored(m.bitxor(word, ~np.zeros((1, 1), word.dtype)), x)


def _parse_bit(bit: Value, word: Value) -> Value:
    """How many places a bit lies above the lowest."""
    position = as_double(bit)
    if not all_whole_within(position, 1, _width(word)):
        raise MatlabError(
            "MATLAB:bitOps:bitOutOfRange",
            "BIT must be between 1 and the number of bits in the integer class of the input.",
        )
    return m.minus(position, 1.0)


@builtin("bitget", lazy=True)
def bitget(x: Value, bit: Value, assumed: Value = None) -> Value:
    """bitget(A,bit) is the value of a bit of A. The lowest is bit 1.

    Example:
        assert(isequal(bitget(6, 1:3), [0 1 1]))
    """
    word = _typed(x, assumed)
    return _restored(m.mod(_shifted(word, m.uminus(_parse_bit(bit, word))), 2.0), x)


@shortcut("bitget")
def _quick_bitget(x: Value, bit: Value) -> Value | None:
    if not ((word := _unsigned(x)) and (place := _unsigned(bit)) and _are_alike(word[0], place[0])):
        return None
    (bits, dtype), at = word, place[0]
    return (
        _word(bits >> at - 1 & 1, dtype)
        if place[1] is F64 and all_whole_within(bit, 1, 8 * dtype.itemsize)
        else None
    )


@builtin("bitset", lazy=True)
def bitset(x: Value, bit: Value, value: Value = True, assumed: Value = None) -> Value:
    """bitset(A,bit) turns a bit of A on, and bitset(A,bit,V) sets it to V. The lowest is bit 1.

    Example:
        assert(bitset(4, 1) == 5 && bitset(7, 2, 0) == 5)
    """
    if is_text(value):
        value, assumed = True, value
    word = _typed(x, assumed)
    mask = _shifted(prims.cast(1.0, dtype_of(word) or F64), _parse_bit(bit, word))
    turned_on = m.bitor(word, mask)
    return _restored(m.select(m.ne(value, 0.0), turned_on, m.bitxor(turned_on, mask)), x)


@builtin("swapbytes")
def swapbytes(x: Value) -> Value:
    """swapbytes(X) reverses the order of the bytes in each element.

    Example:
        assert(swapbytes(uint16(1)) == 256)
    """
    return x if dtype_of(x) == CHAR else to_array(x).byteswap()


@topic("Arrays", pure=True)("typecast")
def typecast(x: Value, kind: Value, like: Value = None) -> Value:
    """typecast(X,class) or typecast(X,'like',Y) reads the bytes of a vector as another class.

    Example:
        assert(isequal(typecast(uint16(258), 'uint8'), uint8([2 1])))
    """
    dtype = dtype_of(like) if like is not None and to_str(kind) == "like" else DTYPES.get(to_str(kind))
    if dtype is None:
        raise MatlabError("MATLAB:typecast:unsupportedClass", "Unsupported data type for conversion.")
    if not is_vector(x) and shape_of(x) != (0, 0):
        raise MatlabError(
            "MATLAB:typecast:firstArgMustBeVector", "The first input argument must be a vector."
        )
    source = to_array(x).ravel()
    if source.dtype == CHAR:
        source = source.view(np.uint32).astype(np.uint16)
    stored = np.dtype(np.uint16) if dtype == CHAR else np.dtype(np.uint8) if dtype.kind == "b" else dtype
    if source.nbytes % stored.itemsize:
        raise MatlabError(
            "MATLAB:typecast:notEnoughInputElements", "Too few input values to make output type."
        )
    flat = np.frombuffer(source.tobytes(), stored).copy()
    rows = shape_of(x)[0]
    result = flat.reshape((1, -1) if rows == 1 else (0, 0) if shape_of(x) == (0, 0) else (-1, 1))
    return result if stored == dtype else prims.cast(result, dtype)
