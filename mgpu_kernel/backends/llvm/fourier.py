"""The Fourier transform of vectors whose length has only small factors, by Stockham's method.

Real and imaginary parts lie apart, so that every pass vectorises. Each kind of pass is compiled once for the
process, and called by its address.
"""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mgpu_kernel.backends.llvm import jit, widening
from mgpu_kernel.backends.llvm.builder import Builder
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Pointer, Value, Whole, least
from mgpu_kernel.backends.llvm.vectors import Vector

LANES = 8
_RADICES = (4, 2, 3, 5, 7)


Points = tuple[Vector, Vector]  # real and imaginary parts


def _times(z: Points, w: Points) -> Points:
    return z[0].fma(w[0], -(z[1] * w[1])), z[0].fma(w[1], z[1] * w[0])


def _sum_and_difference(z: Points, w: Points) -> tuple[Points, Points]:
    return (z[0] + w[0], z[1] + w[1]), (z[0] - w[0], z[1] - w[1])


def _turned(z: Points, k: int, count: int) -> Points:
    """Times the k-th of so many roots of one."""
    if 4 * k in (0, count):
        return (z[1], -z[0]) if k else z
    root = cmath.exp(-2j * math.pi * k / count)
    return _times(z, (z[0].constant(root.real), z[0].constant(root.imag)))


def _butterfly(terms: list[Points]) -> list[Points]:
    """The transform of a few points, written out."""
    count = len(terms)
    if count == 1:
        return terms
    if count % 2 == 0:
        halves = enumerate(zip(_butterfly(terms[::2]), _butterfly(terms[1::2]), strict=True))
        pairs = [_sum_and_difference(even, _turned(odd, k, count)) for k, (even, odd) in halves]
        return [pair[half] for half in (0, 1) for pair in pairs]
    first, results = terms[0], list(terms)
    pairs = [_sum_and_difference(terms[j], terms[-j]) for j in range(1, count // 2 + 1)]
    for total, _ in pairs:
        results[0] = results[0][0] + total[0], results[0][1] + total[1]
    for k in range(1, count // 2 + 1):
        even, odd = first, None
        for j, (total, gap) in enumerate(pairs, 1):
            root = cmath.exp(2j * math.pi * (j * k % count) / count)
            cosine, sine = first[0].constant(root.real), first[0].constant(root.imag)
            even = total[0].fma(cosine, even[0]), total[1].fma(cosine, even[1])
            odd = (
                (gap[1].fma(sine, odd[0]), gap[0].fma(sine, odd[1]))
                if odd
                else (gap[1] * sine, gap[0] * sine)
            )
        assert odd is not None
        results[k], results[-k] = _sum_and_difference(even, (odd[0], -odd[1]))
    return results


def _transposed(rows: list[Vector]) -> list[Vector]:
    """Of a square, by exchanging blocks of one element, then of two, and so on."""
    count = len(rows)
    for block in (1 << power for power in range(count.bit_length() - 1)):
        low = [at if not at & block else count + at - block for at in range(count)]
        rows = [
            rows[at & ~block].shuffled(rows[at | block], [each + (at & block) for each in low])
            for at in range(count)
        ]
    return rows


class _Pass(NamedTuple):
    """A function `(source, target, twiddles, gap, count, stride)`. Imaginary parts lie `gap` after real ones.

    Its lanes run along the stride. In the first pass of a single vector, which has none, they run along the count.
    """

    radix: int
    lanes: int
    is_first: bool = False

    def write(self, code: Builder, dtype: np.dtype, parameters: Sequence[Value]) -> None:
        source, target, twiddles = (each.at(dtype) for each in parameters[:3])
        (gap, count, stride), radix, vector = parameters[3:], self.radix, Vector(code, dtype, self.lanes)

        def outputs(place: Whole, step: Whole, factors: list[Points]) -> list[Points]:
            places = [source + (place + k * step) for k in range(radix)]
            first, *rest = _butterfly([(vector.loaded(at), vector.loaded(at + gap)) for at in places])
            return [first, *map(_times, rest, factors)]

        def rows_of(p: Whole) -> Iterator[tuple[Pointer, Pointer]]:
            return (
                (twiddles + (p + k * count), twiddles + (p + (k + 1) * count))
                for k in range(0, 2 * radix - 2, 2)
            )

        if self.is_first:
            with code.loop(0, count, self.lanes) as due:
                p = least(due, count - self.lanes)
                results = outputs(p, count, [(vector.loaded(a), vector.loaded(b)) for a, b in rows_of(p)])
                for part, start in enumerate((target + radix * p, target + (radix * p + gap))):
                    for k, row in enumerate(_transposed([each[part] for each in results])):
                        row.store(start + k * radix)
            return
        with code.loop(0, count) as p:
            factors = [(vector.spread(a[0]), vector.spread(b[0])) for a, b in rows_of(p)]
            with code.loop(0, stride, self.lanes) as q:
                for k, (real, imaginary) in enumerate(outputs(q + stride * p, stride * count, factors)):
                    real.store(place := target + (q + stride * (radix * p + k)))
                    imaginary.store(place + gap)


@functools.cache
def _compiled(kind: _Pass, dtype: np.dtype) -> tuple[jit.Machine, str]:
    code = Builder()
    with code.define("fourier", None, [ADDRESS] * 3 + [I64] * 3) as function:
        function.is_exported = True
        kind.write(code, dtype, function.parameters)
    return jit.Machine(code, effort=jit.Effort.TIDIED), function.name


@functools.lru_cache(64)
def _twiddles(length: int, radix: int, dtype: np.dtype) -> np.ndarray:
    """Rows with the two parts of w^p, then of w^2p, and so on. Quarter turns are exact."""
    turns = np.arange(length // radix) * np.arange(1, radix)[:, None]
    quarters, rest = np.divmod(4 * turns, length)
    powers = np.exp(-0.5j * np.pi * rest / length) * np.array([1, -1j, -1, 1j])[quarters]
    return np.stack([powers.real, powers.imag], 1).ravel().astype(dtype)


def has_small_factors(length: int) -> bool:
    return length > 1 and math.prod(_RADICES) ** length.bit_length() % length == 0


def fills_lanes(length: int) -> bool:
    """Whether all the passes over a single vector of some length are vectorised."""
    return length % LANES == 0 and length >= LANES**2


def _passes(length: int, lines: int) -> Iterator[_Pass]:
    stride, widest = lines, max(lines, LANES)
    while length > 1:
        if stride == 1 and fills_lanes(length):
            kind = _Pass(LANES, LANES, is_first=True)
        else:
            kind = _Pass(next(each for each in _RADICES if length % each == 0), math.gcd(stride, widest))
        yield kind
        stride, length = stride * kind.radix, length // kind.radix


def room_for(length: int) -> tuple[int, int]:
    """How many reals a transform of so many points works in, and how far imaginary parts lie from real ones."""
    gap = -(-length // 16) * 16 + 16  # so that they fall in other sets of the cache
    return 4 * gap, gap


def aligned(room: Pointer) -> Pointer:
    """The first element that starts a line of the cache."""
    return room + (-room.to(I64) & 63) // room.element.itemsize


def transform(code: Builder, room: Pointer, length: int, lines: int = 1) -> Pointer:
    """Of the vector at the start of some room, or of several that alternate. Gives where in it the result is."""
    _, gap = room_for(length * lines)
    source, target, stride = room, room + 2 * gap, lines
    for kind, (machine, name) in [(each, _compiled(each, room.element)) for each in _passes(length, lines)]:
        code.held.append(table := _twiddles(length, kind.radix, room.element))
        function, length = code.typed(machine.address(name), ADDRESS), length // kind.radix
        code.call(function, None, source, target, code.typed(table.ctypes.data, ADDRESS), gap, length, stride)
        source, target, stride = target, source, stride * kind.radix
    return source


def mirror(code: Builder, real: Pointer, imaginary: Pointer, length: int, lines: int = 1) -> None:
    """Make the transform of real data exactly symmetric."""
    for own in (0,) if length % 2 else (0, length // 2):
        with widening.loop(code, code.typed(0), code.typed(lines), 0, lines, lines) as line:
            imaginary[own * lines + line] = 0.0
    first, stop = code.typed(length // 2 + 1), code.typed(length)
    if lines == 1:
        with widening.loop(code, first, stop, first) as at:
            real[at], imaginary[at] = real[length - at], -imaginary[length - at]
        return
    with (
        code.loop(first, stop) as at,
        widening.loop(code, 0, code.typed(lines), 0, lines, lines, is_whole=True) as line,
    ):
        near, far = (length - at) * lines + line, at * lines + line
        real[far], imaginary[far] = real[near], -imaginary[near]
