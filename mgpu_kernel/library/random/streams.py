"""Which generator serves a draw: the host's Mersenne Twister, or the engine's Philox."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.compiler.warmth import Warmth
from mgpu_kernel.engine.replay.trace import Trace
from mgpu_kernel.graph.nodes import F32, F64, Shape, trim
from mgpu_kernel.library.random.twister import Twister
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives.eager_or_lazy import apply, check_fits, operand
from mgpu_kernel.runtime.values import Value, normalize, numel, shape_of, to_float, to_int

LARGEST_HOST_DRAW = 1 << 16  # while the user has not seeded
_LEAST_ON_A_GPU = 1 << 15
_LARGEST_SINGLE_BELOW_ONE = np.float32(1 - 2.0**-24)
_SLOW_DRAW = (
    "A large seeded draw was made on the CPU, to follow MATLAB's stream. "
    "With rng(seed,'philox') it is made where it is used, and is still repeatable."
)


class Streams:
    """A session's random state: `context.active.state(Streams)`. Philox's own is in the engine."""

    def __init__(self) -> None:
        self.host = Twister()
        self.normal_host: Twister | None = None  # after a legacy seed, normals have a stream of their own
        self.kind = "twister"  # the generator's name, as `rng` reports it
        self.seed = 0
        self._seeded = False

    @property
    def seeded(self) -> bool:
        return self._seeded

    @seeded.setter
    def seeded(self, is_seeded: bool) -> None:
        self._seeded = is_seeded
        if is_seeded:
            context.active.state(Warmth).note_seed()

    def settle(self) -> None:
        """Bring the generators up to date. Those of a parfor start anew in each iteration."""

    def is_settled(self) -> bool:
        return True

    def source(self, kind: str) -> Twister:
        """The host's generator of "uniform" or "normal" draws."""
        return kind == "normal" and self.normal_host or self.host

    def uses_host(self, count: int, pinned: bool = False) -> bool:
        return not pinned and self.kind != "philox" and (self.seeded or count <= LARGEST_HOST_DRAW)


def host_stream(kind: str = "uniform") -> Twister:
    """The host's generator, about to be drawn from, which a replayed loop would not repeat."""
    active = context.active
    active.effects += 1
    return active.state(Streams).source(kind)


def numpy_generator() -> np.random.Generator:
    """NumPy's distributions, for draws that are made on the host and follow the session's seed."""
    if context.active.state(Streams).uses_host(1):
        return host_stream().generator
    return np.random.default_rng(int(to_float(draw("uniform", (1, 1))) * 2**53))


def suits_a_gpu(count: int) -> bool:
    """Whether a GPU that has doubles is at work, and a draw from MATLAB's stream is large or in a traced loop."""
    engine = context.active.engine
    least = 1 if isinstance(engine.tape, Trace) else _LEAST_ON_A_GPU
    if count < least or not engine.uses_gpu() or engine.is_drafting:
        return False
    capabilities = engine.capabilities()
    return "shader-f64" in capabilities.features and not capabilities.single


def _on_gpu(kind: str, places: Value, count: Value, dtype: np.dtype) -> Value | None:
    from mgpu_kernel.library.random.ahead import Ahead

    values = context.active.state(Ahead).draw(kind, places, count)
    if values is None or dtype != F32:
        return values
    rounded = prims.cast(values, F32)
    return prims.m.min(rounded, float(_LARGEST_SINGLE_BELOW_ONE)) if kind == "uniform" else rounded


def _spread(kind: str, places: Value, count: Value, dtype: np.dtype, pinned: bool) -> Value:
    """So many numbers, of which each element takes one. Only the device need know how many."""
    streams, size = context.active.state(Streams), numel(places)
    is_large = not streams.uses_host(size, pinned)
    if not streams.uses_host(1, pinned) or (
        is_large and prims.truth(prims.m.gt(count, float(LARGEST_HOST_DRAW)))
    ):
        numbers = prims.random(kind, (size, 1), dtype, pinned)
    elif suits_a_gpu(size) and (ahead := _on_gpu(kind, places, count, dtype)) is not None:
        return ahead
    else:
        numbers = draw(kind, (size, 1), dtype) if (size := to_int(count)) else 0.0
    numbers = operand(prims.cast(numbers, dtype))
    return normalize(apply("gather", [numbers, operand(places)], shape_of(places), dtype, numbers.size))


def draw(kind: str, shape: Shape, dtype: np.dtype = F64, pinned: bool = False) -> Value:
    """A "uniform" or "normal" array."""
    count = math.prod(shape)
    if (tape := context.active.engine.tape) is not None and (chosen := tape.chosen) is not None:
        tape.chosen = None
        return _spread(kind, *chosen, dtype, pinned)
    if not context.active.state(Streams).uses_host(count, pinned):
        return prims.random(kind, shape, dtype, pinned)
    if (
        suits_a_gpu(count)
        and (ahead := _on_gpu(kind, prims.iota(trim(shape)), float(count), dtype)) is not None
    ):
        return ahead
    if count > LARGEST_HOST_DRAW:
        check_fits(shape, F64)
        notes = context.active.engine.plan.notes
        if _SLOW_DRAW not in notes:
            notes.append(_SLOW_DRAW)
    host = host_stream(kind)
    values = host.uniforms(count) if kind == "uniform" else host.normals(count)
    if dtype == F32:
        values = values.astype(F32)
        if kind == "uniform":
            np.minimum(values, _LARGEST_SINGLE_BELOW_ONE, out=values)
    return normalize(values.reshape(shape, order="F"))
