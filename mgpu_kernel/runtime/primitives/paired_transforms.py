"""Fourier transforms along several axes that have real data at one end, at half the work.

Two real lines go through a transform as the parts of one complex line. That mixes their rounding errors and their
NaN, as the transform along the other axis would anyway.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.schedule import pending_inputs
from mgpu_kernel.graph.nodes import Node
from mgpu_kernel.runtime.primitives.elementwise import m
from mgpu_kernel.runtime.primitives.products import fft
from mgpu_kernel.runtime.primitives.views import concat, take, view
from mgpu_kernel.runtime.values import Value

_LEAST_PAIRED = 1 << 17  # elements


def can_pair(x: Value, axis: int) -> bool:
    """Whether the two halves of an array along an axis are worth transforming as one."""
    is_large = isinstance(x, Lazy) and x.size >= _LEAST_PAIRED and x.engine.uses_gpu()
    return is_large and x.node.labels is None and x.shape[axis] % 2 == 0 and 4 * max(x.shape) <= x.size


def _halves(x: Lazy, axis: int) -> list[Lazy]:
    count = x.shape[axis] // 2
    return [take(x, axis, start, 1, count) for start in (0, count)]


def _with_mirror(x: Lazy, axes: Sequence[int], halved: int) -> tuple[Lazy, Lazy]:
    """The frequencies from 0 to the highest along one axis, and the conjugates at their opposites along some."""
    counts = [n // 2 + 1 if at == halved else n for at, n in enumerate(x.shape)]
    mirror = view(x, [(0, -1 if at in axes else 1, n) for at, n in enumerate(counts)])
    return take(x, halved, 0, 1, counts[halved]), m.conj(mirror)


def half_spectrum(x: Lazy, axis: int, paired: int) -> Lazy:
    """The transform of real data along an axis, up to its highest frequency."""
    own, mirror = _with_mirror(fft(m.complex(*_halves(m.times(x, 0.5), paired)), axis), [axis], axis)
    gap = m.minus(own, mirror)
    return concat(paired, [m.plus(own, mirror), m.complex(m.imag(gap), m.uminus(m.real(gap)))])


def real_part(z: Value) -> Value:
    """`real(z)`. Of an inverse transform that no variable holds, only the symmetric half is computed."""
    if not isinstance(z, Lazy) or z.dtype.kind != "c" or z.size < _LEAST_PAIRED:
        return m.real(z)
    node, axes = _whole_of_real_part(z.node), []
    while node.kind == "fft" and node.attrs[1] and pending_inputs(node) and node.attrs[0] not in axes:
        axes.append(node.attrs[0])
        node = node.inputs[0]
    if len(axes) < 2 or node.dtype.kind != "c" or not can_pair(z, min(axes)):
        return m.real(z)
    z.engine.name_nodes()
    return m.real(z) if z.node.name else _real_inverse(Lazy(z.engine, node), sorted(axes))


def _whole_of_real_part(node: Node) -> Node:
    """An array that has the same real part."""
    if node.attrs == ("complex",) and pending_inputs(node):
        part = node.inputs[0]
        if part.attrs == ("real",) and pending_inputs(part) and part.shape == node.shape:
            return part.inputs[0]
    return node


def _real_inverse(spectrum: Lazy, axes: Sequence[int]) -> Lazy:
    *others, last = axes
    doubled = m.plus(*_with_mirror(spectrum, axes, last))
    lines = functools.reduce(lambda x, axis: fft(x, axis, True), others, doubled)
    a, b = _halves(lines, others[0])
    rest = spectrum.shape[last] - lines.shape[last]
    up = m.complex(m.minus(m.real(a), m.imag(b)), m.plus(m.imag(a), m.real(b)))
    down = m.complex(m.plus(m.real(a), m.imag(b)), m.minus(m.real(b), m.imag(a)))
    pairs = fft(concat(last, [up, take(down, last, rest, -1, rest)]) if rest else up, last, True)
    return m.times(concat(others[0], [m.real(pairs), m.imag(pairs)]), 0.5)
