"""Compiled code keeps its variables to itself. Whoever asks for a workspace lifts the veil first."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

# Words that compiled code and Python share: the memory of the innermost compiled code that has called out,
# the work left until the next look for an interrupt, the states of the two random streams, where the machine's
# stack stood at the outermost entry, and whether any destructor waits.
TOP, FUEL, UNIFORM, NORMAL, STACK, WAITING = range(6)


class Veil:
    def __init__(self) -> None:
        self.words = (ctypes.c_int64 * 6)()
        self.address = ctypes.addressof(self.words)
        self.frames: dict[int, Any] = {}  # of running loops, by the address of their memory
        self.lifted: dict[int, Any] = {}  # the frames that have been given their variables, likewise
        self.has_destructors = False  # see `destructors.py`
        self.waiting: list[Callable[[], None]] = []
        # Gives every piece of compiled code its frame, or does so only if the innermost frame is missing.
        self.lift: Callable[[bool], None] = lambda is_for_all: None
        # Where the pieces of compiled code stand, from the one at an address outwards. See `call_sites`.
        self.sites: Callable[[int], Iterator[tuple[list[Any], bool]]] = lambda top: iter(())
