"""Draws from the state of one of NumPy's Mersenne Twisters, as MATLAB makes them."""

from __future__ import annotations

import ctypes
import functools
import math
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm import jit
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.translate import CODE, in_lanes, in_order, inlined, routine
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Value
from mgpu_kernel.graph.nodes import F64, U32

_LAYERS, _WORDS, _FAR = 256, 624, 397
_LANES = 16
_Filler = ctypes.PYFUNCTYPE(None, *[ctypes.c_int64] * 4)


@functools.cache
def _address(name: str) -> int:
    """Of one of the functions that every Mersenne Twister shares."""
    return ctypes.cast(getattr(np.random.MT19937(0).ctypes, name), ctypes.c_void_p).value or 0


def _word(code: Builder, state: Value) -> Value:
    return code.call(code.typed(_address("next_uint32"), ADDRESS), U32, state).to(I64)


def _tempered(word: Value) -> Value:
    word = word ^ (word >> 11)
    word = word ^ ((word << 7) & 0x9D2C5680)
    word = word ^ ((word << 15) & 0xEFC60000)
    return (word ^ (word >> 18)).to(I64)


def _fraction(first: Any, second: Any) -> Any:
    return (((first >> 5) << 26) + (second >> 6)) * 2.0**-53


def _attempt(first: Any, second: Any, edges: Any) -> Any:
    """A point in the layer that the second word picks."""
    return ((((first >> 3) << 24) + (second & 0xFFFFFF)) * 2.0**-52 - 1) * edges[(second >> 24) + 1]


@inlined
def _pair(state: Any) -> Any:
    """The next two words, the first above the second. NumPy keeps the position after the words, and refills them."""
    words = state.at(U32, "twister")
    position = words[_WORDS].to(I64)
    if position > _WORDS - 2:
        first = _word(CODE, state)
        return (first << 32) | _word(CODE, state)
    words[_WORDS] = position + 2
    return (_tempered(words[position]) << 32) | _tempered(words[position + 1])


@inlined
def _uniform(state: Any) -> float:
    pair = _pair(state)
    return _fraction(pair >> 32, pair & 0xFFFFFFFF)


@inlined
def _normal(state: Any, edges: Any) -> float:
    """As `Twister.normal`. The layers' heights follow their edges."""
    heights = edges + (_LAYERS + 1)
    while True:
        pair = _pair(state)
        layer, z = ((pair >> 24) & 0xFF) + 1, _attempt(pair >> 32, pair & 0xFFFFFFFF, edges)
        if abs(z) <= edges[layer - 1]:
            return z
        if layer == _LAYERS:
            break
        if heights[layer] + _uniform(state) * (heights[layer - 1] - heights[layer]) < math.exp(-z * z / 2):
            return z
    while True:
        beyond = math.log(_uniform(state)) / edges[_LAYERS - 1]
        if -2 * math.log(_uniform(state)) > beyond * beyond:
            return math.copysign(edges[_LAYERS - 1] - beyond, z)


@routine
def fill_uniform(data: Any, count: int, state: Any) -> None:
    for position in in_order(count):
        data[position] = _uniform(state)


@routine
def fill_normal(data: Any, count: int, state: Any, edges: Any) -> None:
    for position in in_order(count):
        data[position] = _normal(state, edges)


def _mixed(own: Value, following: Value, far: Value) -> Value:
    joined = (own & 0x80000000) | (following & 0x7FFFFFFF)
    return far ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)


@inlined
def _pairs_left(words: Any) -> int:
    """Before the next twist, which it makes now if no word is left."""
    if words[_WORDS] >= _WORDS:
        for at in in_lanes(0, _WORDS - _FAR, 0, _LANES, _LANES):
            words[at] = _mixed(words[at], words[at + 1], words[at + _FAR])
        for late in in_lanes(0, _FAR - 1, 0, _LANES, _LANES):
            words[late + (_WORDS - _FAR)] = _mixed(
                words[late + (_WORDS - _FAR)], words[late + (_WORDS - _FAR + 1)], words[late]
            )
        words[_WORDS - 1] = _mixed(words[_WORDS - 1], words[0], words[_FAR - 1])
        words[_WORDS] = 0
    return (_WORDS - words[_WORDS].to(I64)) >> 1


@inlined
def _many_uniform(data: Any, count: int, state: Any, edges: Any) -> None:
    words, done = state.at(U32, "twister"), 0
    while done < count:
        some = min(_pairs_left(words), count - done)
        if some < _LANES:
            data[done] = _uniform(state)
            done += 1
            continue
        source, target = words + words[_WORDS].to(I64), data + done
        for at in in_lanes(0, some, 0, _LANES, _LANES):
            target[at] = _fraction(_tempered(source[2 * at]), _tempered(source[2 * at + 1]))
        words[_WORDS] += 2 * some
        done += some


@inlined
def _many_normal(data: Any, count: int, state: Any, edges: Any) -> None:
    """The first attempts of a stretch are made in lanes. The few that fail, which are NaN, are made again in full."""
    words, done, attempts = state.at(U32, "twister"), 0, CODE.scratch(F64, _WORDS // 2, "attempts")
    while done < count:
        some = min(_pairs_left(words), count - done)
        if some < _LANES:
            data[done] = _normal(state, edges)
            done += 1
            continue
        first = words[_WORDS].to(I64)
        for at in in_lanes(0, some, 0, _LANES, _LANES):
            low = _tempered(words[first + 2 * at + 1])
            z = _attempt(_tempered(words[first + 2 * at]), low, edges)
            attempts[at] = z.unless(abs(z) > edges[low >> 24], math.nan)
        taken = 0
        while 0 <= taken < some:
            data[done] = attempts[taken]
            taken += 1
            if attempts[taken - 1] != attempts[taken - 1]:
                words[_WORDS] = first + 2 * taken - 2
                data[done] = _normal(state, edges)
                reached = (words[_WORDS].to(I64) - first).signed_shift(1)
                taken = reached if taken < reached < some else -1
            done += 1
        if taken >= 0:
            words[_WORDS] = first + 2 * taken


@functools.cache
def _filler(kind: str) -> tuple[int, jit.Machine]:
    code = Builder()
    with code.define("draws", None, [I64] * 4) as function:
        data, count, state, edges = function.parameters
        function.is_exported = True
        body = _many_uniform if kind == "uniform" else _many_normal
        body(code, data.at(F64, "data"), count, state, edges.at(F64, "edges"))
    machine = jit.Machine(code, effort=jit.Effort.TIDIED)
    return machine.address(function.name), machine


def filler(kind: str) -> int:
    """The address of a function `(data, count, state, edges)` that makes many "uniform" or "normal" draws."""
    return _filler(kind)[0]


def many(kind: str, count: int, state: int, tables: np.ndarray) -> np.ndarray:
    """For the interpreter."""
    result = np.empty(count)
    _Filler(filler(kind))(result.ctypes.data, count, state, tables.ctypes.data)
    return result
