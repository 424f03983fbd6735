"""Random streams that belong to an iteration, wherever and whenever it runs."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.library.random.streams import Streams
from mgpu_kernel.library.random.twister import Twister
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.values import Value, to_float

_TWISTER_WORDS = 624
_PAIRS = _TWISTER_WORDS // 2


class Key(NamedTuple):
    """What the streams of one loop, or of one future, derive from."""

    host: int
    philox: tuple[int, ...]
    kind: str
    seed: int
    seeded: bool


def take_key(streams: Streams, *, from_host: bool = True) -> Key:
    """A new key, which moves a session's generators on by one draw."""
    engine = context.active.engine
    host = int(streams.host.uniform() * 2**53) if from_host and streams.kind != "philox" else None
    engine.stream += 1
    words = np.random.SeedSequence([*engine.key, engine.stream]).generate_state(3).tolist()
    return Key(
        words[2] if host is None else host, tuple(words[:2]), streams.kind, streams.seed, streams.seeded
    )


def next_key(streams: Streams) -> Key:
    """What `take_key` would give, with the generators left where they are."""
    engine = context.active.engine
    state, count = streams.host.get_state(), engine.stream
    key = take_key(streams)
    streams.host.set_state(state)
    engine.stream = count
    return key


class _Refilled(Twister):
    """A twister whose state is block number `k` of a PCG sequence. Seeding would take ten times as long."""

    def __init__(self, key: int) -> None:
        super().__init__()
        self._source, self._block = np.random.PCG64DXSM(key), 0
        words = (ctypes.c_uint32 * (_TWISTER_WORDS + 1)).from_address(self._bits.ctypes.state_address)
        self._state = np.ctypeslib.as_array(words)  # the words, then the position
        self._pairs = self._state[:_TWISTER_WORDS].view(np.uint64)

    def refill(self, block: int) -> None:
        if block != self._block:
            self._source.advance((block - self._block) * _PAIRS % (1 << 128))
        self._pairs[:] = self._source.random_raw(_PAIRS)
        self._state[_TWISTER_WORDS], self._block = 0, block + 1


def _of_iteration(name: str) -> Any:
    def read(self: IterationStreams) -> Any:
        self.settle()
        return self.current[name]

    def write(self: IterationStreams, value: Any) -> None:
        self.settle()
        self.current[name] = value

    return property(read, write)


class IterationStreams(Streams):
    """It starts an iteration's generators at its first draw, so a loop that draws nothing pays nothing."""

    host, normal_host, kind, seed, seeded = map(
        _of_iteration, ("host", "normal_host", "kind", "seed", "seeded")
    )

    def __init__(self, key: Callable[[], Key], iteration: Callable[[], Value | None]) -> None:
        self._key, self._iteration = key, iteration
        self._started_for: Value | None = None
        self.current: dict[str, Any] = {}
        self.outer_philox: tuple[tuple[int, int], int] | None = None  # set by the first draw

    @functools.cached_property
    def _first_state(self) -> tuple[Key, dict[str, Any]]:
        key, engine = self._key(), context.active.engine
        self.outer_philox = engine.key, engine.stream
        return key, {"host": _Refilled(key.host), "kind": key.kind, "seed": key.seed, "seeded": key.seeded}

    def is_settled(self) -> bool:
        context.active.frames  # noqa: B018 (compiled code may be holding the loop's variable)
        return self._iteration() is self._started_for and bool(self.current)

    def settle(self) -> None:
        if self.is_settled():
            return
        value = self._iteration()
        number = 0.0 if value is None else to_float(value)
        if self._started_for is None or number != to_float(self._started_for):
            key, state = self._first_state
            self.current = state | {"normal_host": None}
            state["host"].refill(int(number))
            active = context.active
            active.engine.seed((key.philox[0], key.philox[1]), int(number) % (1 << 32) << 32)
            active.effects += 1
        self._started_for = value

    def uses_host(self, count: int, pinned: bool = False) -> bool:
        self.settle()
        return super().uses_host(count, pinned)


@contextlib.contextmanager
def own_streams(key: Callable[[], Key], iteration: Callable[[], Value | None]) -> Iterator[IterationStreams]:
    """Serve draws from the streams of `iteration()`, and then go back to the session's."""
    active, streams = context.active, IterationStreams(key, iteration)
    outer = active.state(Streams)
    active.set_state(Streams, streams)
    try:
        yield streams
    finally:
        active.set_state(Streams, outer)
        if streams.outer_philox:
            active.engine.seed(*streams.outer_philox)
