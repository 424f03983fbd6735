"""MATLAB's default stream: the Mersenne Twister, with normals by a 256-layer ziggurat."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

LAYERS = 256
TAIL_START = 3.6541528853610088
_SEED_FOR_ZERO = 5489
_WORTH_COMPILING = 3_000_000  # normals
_CHUNK = 1 << 15  # its temporaries stay in the cache
_A_CALL = 3000  # normals that NumPy makes in the time that any call of it takes
_FEW = 24  # normals that are quicker made one at a time


@functools.cache
def ziggurat() -> tuple[np.ndarray, np.ndarray]:
    """The edges x[0..256] of the layers, and exp(-x^2/2) at each."""
    height = math.exp(-(TAIL_START**2) / 2)
    area = TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(TAIL_START / math.sqrt(2))
    descending = [area / height, TAIL_START]
    for _ in range(LAYERS - 2):
        edge = descending[-1]
        descending.append(math.sqrt(-2 * math.log(area / edge + math.exp(-edge * edge / 2))))
    edges = np.array([0.0, *reversed(descending)])
    return edges, np.exp(-edges * edges / 2)


def _to_uniform(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (((a >> 5) << 26) + (b >> 6)) * 2.0**-53


class Twister:
    """One MT19937 stream. It never draws ahead, so `get_state` is always just where the user's draws left it.

    `uniform()` is one float, and `uniform(n)` an array of them. Each takes two 32-bit words, as does each
    attempt at a normal.
    """

    def __init__(self, seed: int = 0) -> None:
        self._bits = np.random.MT19937(0)
        self._words = self._bits.random_raw
        self._drawn = {"uniform": 0.0, "normal": 0.0}
        self._legacy = np.random.RandomState(self._bits)
        self._edges, self._heights = (table.tolist() for table in ziggurat())
        self.uniform = self._legacy.random_sample
        self.generator = np.random.Generator(self._bits)  # NumPy's other distributions, on the same words
        self.seed(seed)

    def seed(self, seed: int, *branch: int) -> None:
        """Start MATLAB's stream of a seed or, with a branch, one that is independent of it."""
        self._legacy.seed([seed, *branch] if branch else seed or _SEED_FOR_ZERO)

    def get_state(self) -> np.ndarray:
        """625 uint32: the 624 words of MT19937, then the position of the next (624: twist first)."""
        state = self._bits.state["state"]
        return np.append(state["key"], state["pos"]).astype(np.uint32)

    def set_state(self, state: np.ndarray) -> None:
        """Go on from what `get_state` gave, or from where other code has advanced that to."""
        self._bits.state = {"bit_generator": "MT19937", "state": {"key": state[:-1], "pos": int(state[-1])}}

    def skip(self, words: int) -> None:
        self._words(words, output=False)

    @functools.cached_property
    def address(self) -> int:
        """Of its state, for native code."""
        return self._bits.ctypes.state_address

    @functools.cached_property
    def tables(self) -> np.ndarray:
        """The ziggurat's edges and then its heights, for native code."""
        return np.concatenate(ziggurat())

    def normal(self) -> float:
        while True:
            a, b = self._words(), self._words()
            layer = (b >> 24) + 1
            z = ((((a >> 3) << 24) + (b & 0xFFFFFF)) * 2.0**-52 - 1) * self._edges[layer]
            if abs(z) <= self._edges[layer - 1]:
                return z
            settled = self._settle(z, layer, self.uniform)
            if settled is not None:
                return settled

    def _settle(self, z: float, layer: int, uniform: Callable[[], float]) -> float | None:
        """What becomes of a point outside its layer's core. None rejects it."""
        if layer < LAYERS:
            low, high = self._heights[layer], self._heights[layer - 1]
            return z if low + uniform() * (high - low) < math.exp(-z * z / 2) else None
        while True:
            beyond = math.log(uniform()) / TAIL_START
            if -2 * math.log(uniform()) > beyond * beyond:
                return math.copysign(TAIL_START - beyond, z)

    def _natively(self, kind: str, count: int, work: float) -> np.ndarray | None:
        """The same draws from machine code, once NumPy has done the `work` that pays for it, in normals."""
        self._drawn[kind] += work
        if self._drawn[kind] <= _WORTH_COMPILING:
            return None
        from mgpu_kernel.backends.llvm import twister

        return twister.many(kind, count, self.address, self.tables)

    def uniforms(self, count: int) -> np.ndarray:
        """The values of as many calls of `uniform`."""
        result = self._natively("uniform", count, count / 3) if count > _A_CALL else None
        return self.uniform(count) if result is None else result

    def normals(self, count: int) -> np.ndarray:
        """The values of as many calls of `normal`."""
        if (result := self._natively("normal", count, count + _A_CALL * (count > _FEW))) is not None:
            return result
        result, done = np.empty(count), 0
        while count - done > _FEW:
            accepted = self._attempt(min(count - done, _CHUNK))
            result[done : done + accepted.size] = accepted
            done += accepted.size
        result[done:] = [self.normal() for _ in range(count - done)]
        return result

    def _attempt(self, count: int) -> np.ndarray:
        """The normals that begin within the next `count` pairs of words."""
        edges, heights = ziggurat()
        words = self._words(2 * count).view(np.int64)
        a, b = words[::2], words[1::2]
        below = b >> 24
        z = ((((a >> 3) << 24) + (b & 0xFFFFFF)) * 2.0**-52 - 1) * edges[1:].take(below)
        keep = np.abs(z) <= edges.take(below)

        # A point outside its core takes the next pair as a uniform, so that pair is no attempt itself.
        outside = np.flatnonzero(~keep)
        following, lower = np.minimum(outside + 1, count - 1), below[outside]
        low, high = heights[lower + 1], heights[lower]
        under = low + _to_uniform(a[following], b[following]) * (high - low) < np.exp(-(z[outside] ** 2) / 2)
        irregular = (lower == LAYERS - 1) | (outside == count - 1)
        free, accepted, spent = 0, [], []

        def next_uniform() -> float:
            nonlocal free
            free += 1
            if free > count:
                return self.uniform()
            spent.append(free - 1)
            return float(_to_uniform(a[free - 1], b[free - 1]))

        for at, is_under, is_irregular in zip(
            outside.tolist(), under.tolist(), irregular.tolist(), strict=True
        ):
            if at < free:
                continue
            if is_irregular:
                free = at + 1
                settled = self._settle(float(z[at]), int(below[at]) + 1, next_uniform)
                if settled is not None:
                    z[at], keep[at] = settled, True
            else:
                free = at + 2
                spent.append(at + 1)
                if is_under:
                    accepted.append(at)
        keep[accepted], keep[spent] = True, False
        return z[keep]
