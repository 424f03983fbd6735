"""MATLAB's own stream, drawn on a GPU: a block of its next numbers, of which large draws take slices.

The host's generator is moved along after each of them, so it is always where the user's draws have left it. After
draws of its own, its next number is looked for in the block. A loop carries the block and its place in it, and so
can be replayed.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.backends.gpu.card_memory import card_memory
from mgpu_kernel.backends.gpu.kernels.twisted import LONGEST
from mgpu_kernel.backends.gpu.kernels.twister import STRETCH
from mgpu_kernel.engine.execute import Execution
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.schedule import schedule
from mgpu_kernel.graph.nodes import BOOL, F64, I32, U32, Node, Shape, data, scalar
from mgpu_kernel.graph.twister import STATE
from mgpu_kernel.library.random.streams import Streams
from mgpu_kernel.library.random.twister import Twister
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.eager_or_lazy import apply, operand
from mgpu_kernel.runtime.values import Value

_WORTH_COMPILING = 1 << 23  # numbers that a run has drawn on the host
_WORTH_A_BLOCK = 1 << 19  # numbers in one draw, where it may be the block's only one
_FEW_DRAWS, _MANY_DRAWS = 4, 256  # in a block
_SMALLEST, _LARGEST = 1 << 20, 1 << 26  # numbers in a block for many draws
_NEAR = 1 << 17  # numbers that the host may have drawn for itself
_BYTES_A_NUMBER = 256  # of a card's memory: a block takes an eighth of it while it is made
_SPARE_SHARE, _SPARE_PAIRS = 1.03, 2000  # a normal takes 1.022 pairs on average


class _Block(NamedTuple):
    streams: Streams
    kind: str
    source: tuple[Twister, str, bool]
    words: Node  # those of the state that it began from, and all after them
    first: int  # its first word among them
    pairs: Node | None  # at which each normal begins, from 1
    joined: tuple[int, np.ndarray]  # where the host last joined it: the numbers used, and the host's state

    @property
    def twister(self) -> Twister:
        return self.source[0]

    def is_current(self) -> bool:
        """Whether draws of its kind still go to its generator. A replay takes its numbers without asking."""
        streams = context.active.state(Streams)
        return streams is self.streams and streams.is_settled() and self.source == _source(streams, self.kind)


def _source(streams: Streams, kind: str) -> tuple[Twister, str, bool]:
    return streams.source(kind), streams.kind, streams.seeded


class Ahead:
    """The engine's `supply`. Its state is a struct: the `kind` of its `numbers`, and how many are `used`."""

    def __init__(self) -> None:
        self.finish_run()

    def finish_run(self) -> None:
        self._block: _Block | None = None
        self._state: Any = None
        self._left_at = (-1, b"")  # the numbers used, and the host's state there
        self._drawn = 0
        self._was_wasted = False

    def get(self) -> Value | None:
        block = self._block
        if block is not None and not block.is_current():
            self._drop()
        elif block is not None and block.twister.get_state().tobytes() != self._left_at[1]:
            self._follow_host(block)
        return self._state

    def _follow_host(self, block: _Block) -> None:
        """From a number that both have, the block and the host go on alike."""
        state, used, now = self._state, self._left_at[0], block.twister.get_state()
        numbers = state["numbers"].node.root if type(state) is dict else None
        if numbers is not None and numbers.buffer is not None and used < numbers.size:
            following = block.twister.uniform() if block.pairs is None else block.twister.normal()
            block.twister.set_state(now)
            near = numbers.buffer.pool.owner.download(numbers.buffer, min(_NEAR, numbers.size - used), used)
            if (found := np.flatnonzero(near == following)).size:
                used += int(found[0])
                self._block = block._replace(joined=(used, now))
                self._state, self._left_at = state | {"used": float(used)}, (used, now.tobytes())
                return
        self._drop()

    def _drop(self) -> None:
        if type(self._state) is dict:
            self._was_wasted = 2 * self._left_at[0] < self._state["numbers"].size
        self._block = self._state = None

    def set(self, state: Value | None) -> None:
        """Anything but a struct only lets go of the numbers for a moment."""
        block = self._block
        self._state = state if block else None
        if type(state) is dict and block is not None:
            used = state["used"]
            used = int(used.engine.residence.peek(used.node.root).item() if isinstance(used, Lazy) else used)
            if used != self._left_at[0]:
                _move_to(block, used)
                self._left_at = (used, block.twister.get_state().tobytes())

    def draw(self, kind: str, shape: Shape) -> Value | None:
        """None leaves the draw to the host."""
        active, state, count = context.active, self.get(), math.prod(shape)
        if state is not None and not (self._block and self._block.kind == kind):
            state = None
        if state is None or not prims.truth(m.le(state["used"], float(state["numbers"].size - count))):
            is_traced = active.engine.tape is not None
            active.effects += 1
            self._drop()
            size, self._drawn = self._size(count, is_traced), self._drawn + count
            if not size or not (state := self._begin(kind, size)):
                return None
        elif not isinstance(state["used"], Lazy):
            active.effects += 1
        numbers, places = state["numbers"], m.plus(prims.iota(shape), state["used"])
        result = apply("gather", [numbers, operand(places)], shape, F64, numbers.size)
        result.node.bounds = (0.0, 1.0) if kind == "uniform" else result.node.bounds
        self.set(state | {"used": m.plus(state["used"], float(count))})
        return result

    def _size(self, count: int, is_traced: bool) -> int:
        """Of a new block for such draws, or 0 if none would pay."""
        is_long = is_traced or not self._was_wasted
        if not is_traced and (self._drawn < _WORTH_COMPILING or not (is_long or count >= _WORTH_A_BLOCK)):
            return 0
        device = context.active.engine.placement.require()
        card = None if device.software else card_memory(device.name)
        room = min(_LARGEST, card.total // _BYTES_A_NUMBER if card else _LARGEST // 16)
        room = min(room, int((device.capabilities.binding_bytes - 8 * STRETCH) / 8 / _SPARE_SHARE))
        return min(room // count, max(_MANY_DRAWS, _SMALLEST // count) if is_long else _FEW_DRAWS) * count

    def _begin(self, kind: str, size: int) -> dict[str, Value] | None:
        engine, streams = context.active.engine, context.active.state(Streams)
        twister = streams.source(kind)
        start = twister.get_state()
        count = size if kind == "uniform" else int(size * _SPARE_SHARE) + _SPARE_PAIRS
        length = STATE + -(-(2 * (count + LONGEST) + STATE) // STRETCH) * STRETCH
        words = Node("twister", (data(start[:STATE, None]),), (length, 1), U32)
        sources = (words, scalar(int(start[-1]), I32), data(twister.tables[:, None]))
        numbers, pairs = Node("twisted", sources, (count, 1), F64, (kind,)), None
        made = [words, numbers]
        if kind == "normal":
            begins = Node("map", (numbers,), numbers.shape, BOOL, ("isfinite",))
            pairs = Node("compress", (Node("iota", (), numbers.shape, I32), begins), (size, 1), I32)
            made += [pairs, numbers := Node("compress", (numbers, begins), (size, 1), F64)]
        for node, name in zip(made, ("twister_words", "draws", "pairs", "normals"), strict=False):
            node.site, node.name = engine.locate(), name
        try:
            Execution(engine, made, "").run_on_gpu(schedule(made, engine.target(gpu=True)))
        except Unfit:
            return None
        self._block = _Block(streams, kind, _source(streams, kind), words, int(start[-1]), pairs, (0, start))
        self._left_at = (0, start.tobytes())
        engine.supply = self
        return {"kind": kind, "numbers": Lazy(engine, numbers), "used": 0.0}


def _move_to(block: _Block, used: int) -> None:
    """Put the host's generator after so many numbers of a block."""
    if used == block.joined[0]:
        return block.twister.set_state(block.joined[1])
    device, pair = block.words.buffer.pool.owner, used
    if block.pairs is not None:
        pair = int(device.download(block.pairs.buffer, 1, used - 1)[0]) - 1
    word = block.first + 2 * pair
    start = max(word - 1, 0) // STATE * STATE
    block.twister.set_state(
        np.append(device.download(block.words.buffer, STATE, start), np.uint32(word - start))
    )
    if block.pairs is not None:
        block.twister.normal()
