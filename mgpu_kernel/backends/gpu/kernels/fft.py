"""The Fourier transform along one axis, over a fused loader.

A length that fits in workgroup memory is one dispatch, and a longer one a dispatch for each of a few factors.
One with a large prime factor is a convolution of a longer length that has none (Bluestein's method).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from mgpu_kernel.backends.gpu import fourier
from mgpu_kernel.backends.gpu.linker import DECLARED
from mgpu_kernel.backends.gpu.shader import Build, Dispatch, scratch
from mgpu_kernel.backends.gpu.tiles import Lines, LineShader, flag, item_bytes, power_of_two
from mgpu_kernel.graph import nodes
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import Node, real_type

_MOST_TILE_BYTES = 32 << 10
_TILE_BYTES = 16 << 10
_MOST_THREADS = 512
_LEAST_TILE = 256  # elements
_ENOUGH_WORKGROUPS = 256
_CACHED_BYTES = 16 << 20  # an array this small gains more from fewer passes than from long reads
_SECTOR_BYTES, _SEGMENT_BYTES = 32, 128  # the least that is worth reading in one piece, and what is ample

Source = Callable[[LineShader], str]  # gives element `k` of `line`
Sink = Callable[[LineShader, str], None]  # stores some code there


class _Pass(NamedTuple):
    """Transforms of `points` elements, which join earlier ones of `done`."""

    points: int
    done: int
    source: Source
    sink: Sink


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    (x,), (axis, inverse) = node.inputs, node.attrs
    lines, is_real = Lines(node.shape, axis), x.dtype.kind != "c"

    # The inverse is the conjugate of the transform of the conjugate.
    def source(shader: LineShader, k: str = "k") -> str:
        code = shader.element(x, shader.index(lines, k))
        if x.root in kernel.body:  # rounded as if it had been stored
            code = f"hide_{shader.type(x.dtype)}({code})"
        return f"Complex({code}, 0)" if is_real else f"conjugate({code})" if inverse else code

    def sink(shader: LineShader, code: str) -> None:
        shader.comment(node)
        if inverse:
            scale = shader.field("scale", "scale", shader.type(real_type(node.dtype)), 1 / lines.length)
            code = f"conjugate({code}) * {scale}"
        if is_real:
            _store_symmetric(shader, node, lines, code)
        else:
            shader.store(node, shader.position(shader.index(lines)), code)

    if math.prod(fourier.prime_factors(lines.length)) == lines.length:
        return _Transform(build, kernel.body, lines, node.dtype).plan(source, sink)

    padded = Lines((lines.inner, fourier.padded_length(lines.length), lines.number // lines.inner), 1)
    transform = _Transform(build, kernel.body, padded, node.dtype)
    chirps = _table(fourier.chirps(lines.length, node.dtype), "chirps")
    read_spectrum, write_spectrum = transform.spare()

    def chirped(shader: LineShader) -> str:
        k = shader.let(f"min(k, {shader.number(lines.length, 'length')} - 1)", hint="inside")
        return f"select(Complex(), turned({source(shader, k)}, {shader.array(chirps)}[{k}]), k == {k})"

    def filtered(shader: LineShader) -> str:
        response = f"{shader.array(chirps)}[{shader.number(lines.length, 'length')} + k]"
        return f"conjugate(turned({read_spectrum(shader)}, {response}))"

    def unchirped(shader: LineShader, code: str) -> None:
        shader.emit(f"if k >= {shader.number(lines.length, 'length')} {{ return; }}")
        sink(shader, f"turned(conjugate({code}), {shader.array(chirps)}[k])")

    return transform.plan(chirped, write_spectrum) + transform.plan(filtered, unchirped)


def _table(column: np.ndarray, name: str) -> Node:
    """A cached array, which is uploaded only once."""
    node = nodes.data(column)
    node.name = name
    return node


def _store_symmetric(shader: LineShader, node: Node, lines: Lines, code: str) -> None:
    """Half the spectrum of real data gives the other half, so that they mirror each other exactly."""
    mirror = shader.let(f"{shader.number(lines.length, 'length')} - k", hint="mirror")
    shader.emit(f"if k > {mirror} {{ return; }}")
    value = shader.let(code, hint="term")
    alone = shader.let(f"k == 0 || k == {mirror}", hint="alone")
    shader.store(
        node, shader.position(shader.index(lines)), f"select({value}, Complex({value}.x, 0), {alone})"
    )
    shader.emit(f"if {alone} {{ return; }}")
    shader.store(node, shader.position(shader.index(lines, mirror)), f"conjugate({value})")


class _Transform:
    """A forward transform of lines whose length has only small factors."""

    def __init__(self, build: Build, body: Collection[Node], lines: Lines, dtype: np.dtype) -> None:
        self.build, self.body, self.lines, self.dtype = build, body, lines, dtype
        self.size, self.item = lines.length * lines.number, item_bytes(build, dtype)
        self.capacity = min(build.capabilities.workgroup_bytes, _MOST_TILE_BYTES) // self.item
        self.is_cached = self.size * self.item <= _CACHED_BYTES

    def spare(self) -> tuple[Source, Sink]:
        node = scratch(self.size, self.dtype, "partial")

        def read(shader: LineShader) -> str:
            return shader.load(node, shader.index(self.lines))

        def write(shader: LineShader, code: str) -> None:
            shader.store(node, shader.position(shader.index(self.lines)), code)

        return read, write

    def plan(self, source: Source, sink: Sink) -> list[Dispatch]:
        length = self.lines.length
        together = 1 if self.is_cached else min(self.lines.inner, _SECTOR_BYTES // self.item)
        factors = [length]
        if length * together > self.capacity:
            factors = fourier.balanced_factors(length, self.capacity * self.item // _SEGMENT_BYTES)
        spares, dispatches, done = [self.spare(), self.spare()], [], 1
        for number, points in enumerate(factors):
            read, write = spares[number % 2]
            dispatches.append(
                self._pass(_Pass(points, done, source, sink if done * points == length else write))
            )
            source, done = read, done * points
        return dispatches

    def _slots(self, points: int) -> int:
        """How many pieces share a workgroup."""
        tile = min(max(self.size // _ENOUGH_WORKGROUPS, _LEAST_TILE), _TILE_BYTES // self.item)
        if self.lines.inner > 1 or points < self.lines.length:
            tile = max(tile, points * (_SECTOR_BYTES if self.is_cached else _SEGMENT_BYTES) // self.item)
        fitting = max(min(tile, self.capacity) // points, 1)
        return min(power_of_two(fitting + 1) // 2, power_of_two(self.size // points))

    def _pass(self, step: _Pass) -> Dispatch:
        points, done, source, sink = step
        shader = LineShader(self.build, ("fft",), self.body)
        slots, radices = self._slots(points), fourier.radices(points)
        threads = min(
            -(-slots * points // (32 * max(radices))) * 32, _MOST_THREADS, self.build.capabilities.invocations
        )
        stages = self._stages(shader, step, slots, threads)
        odd_radices = "".join(fourier.odd_butterfly(radix) for radix in sorted({*radices}) if radix % 2)
        for name in DECLARED.findall(odd_radices):
            shader.unique(name)  # so that no user's variable takes it
        element = shader.returning(source(shader))
        sink(shader, "value")
        put = shader.take_lines()
        roots = shader.array(_table(fourier.twiddles(points, points * done, self.dtype), "roots"))
        fine = fourier.fine_roots(points * done)
        joining_root = f"{roots}[POINTS + turn]"
        if fine < points * done:
            coarse = f"{roots}[POINTS + {fine} + (turn >> {fine.bit_length() - 1}u)]"
            joining_root = f"turned({roots}[POINTS + (turn & {fine - 1})], {coarse})"
        folded = "(i >> 3u) ^ (i >> 6u) ^ (i >> 9u)" if self.item == 16 else "(i >> 4u) ^ (i >> 8u)"
        return shader.finish(
            -(-self.size // (points * slots)),
            threads=threads,
            real=shader.type(real_type(self.dtype)),
            points=points,
            slots=slots,
            cells=-(-slots * points // 16) * 16,
            element=element,
            put=put,
            roots=roots,
            joining_root=joining_root,
            scramble=f"({folded}) & {128 // self.item - 1}u",
            inner=shader.number(self.lines.inner, "inner"),
            pieces=shader.number(self.lines.length // points, "pieces"),
            all_pieces=shader.number(self.size // points, "all_pieces"),
            done=shader.number(done, "done"),
            odd_radices=odd_radices,
            stages=stages,
        )

    def _stages(self, shader: LineShader, step: _Pass, slots: int, threads: int) -> str:
        """The first stage reads the array, the last writes it, and the rest stay in workgroup memory."""
        points, done = step.points, 1
        for radix in fourier.radices(points):
            count, is_first, is_last = points // radix, done == 1, done * radix == points
            apart = step.done if is_last and not is_first else self.lines.length // points
            rounds = range(-(-slots * count // threads))
            shader.emit(f"{{  // radix {radix}")
            with shader.scope():
                for n in rounds:
                    across = flag(self.lines.inner * apart > 1)
                    shader.emit(f"let at{n} = butterfly(group, thread + {n * threads}, {count}u, {across});")
                    shader.emit(f"let phase{n} = i32(u32(at{n}.j) % {done}u);")
                    terms = (
                        f"fetch(at{n}, {r * count})"
                        if is_first
                        else f"recall(at{n}, {r * count}, {r * done}, phase{n})"
                        for r in range(radix)
                    )
                    shader.emit(f"let z{n} = dft{radix}(array({', '.join(terms)}));")
                if not is_first and not is_last:
                    shader.emit("workgroupBarrier();")
                for n in rounds:
                    shader.emit(f"if at{n}.exists {{")
                    shader.emit(f"    let k = (at{n}.j - phase{n}) * {radix} + phase{n};")
                    for r in range(radix):
                        shader.emit(
                            f"    {'deliver' if is_last else 'keep'}(at{n}, k + {r * done}, z{n}[{r}]);"
                        )
                    shader.emit("}")
                if not is_last:
                    shader.emit("workgroupBarrier();")
            shader.emit("}")
            done *= radix
        return shader.take_lines()
