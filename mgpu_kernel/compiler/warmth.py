"""A seeded cell starts cold, so that it prints the same digits on every run.

Native code rounds differently from the interpreter, and takes over once enough work has been counted. Counts that
earlier runs had left would make it take over on an earlier trip.
"""

from __future__ import annotations

import re
import weakref
from collections.abc import Hashable
from typing import Protocol

from mgpu_kernel.backends.cpu import hotness
from mgpu_kernel.runtime import context

_SEEDING = re.compile(r"\b(rng|gpurng|RandStream)\b|\brandn?\s*\(\s*['\"]")


class Warming(Protocol):
    def cool(self) -> None:
        """Forget all that its runs have shown, and its native code."""


class Warmth:
    """What a session has counted and compiled."""

    def __init__(self) -> None:
        self.tiers: weakref.WeakSet[Warming] = weakref.WeakSet()
        self._seeding: set[int] = set()  # the hashes of the cells and files whose last run seeded a generator
        self._running = 0

    def begin(self, program: Hashable, text: str = "") -> None:
        """A cell or a file is about to run. It is seeded if its text says so, or if its last run was."""
        self._running = hash(program)
        is_seeded = self._running in self._seeding or _SEEDING.search(text)
        self._seeding.discard(self._running)
        if is_seeded and len(context.active.stack) == 1 and not context.active.veil.frames:
            for tier in list(self.tiers):
                tier.cool()
            hotness.cool()
            context.active.notify("cool")

    def note_seed(self) -> None:
        self._seeding.add(self._running)
