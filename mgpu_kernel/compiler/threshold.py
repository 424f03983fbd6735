"""Interpreted loops for which middle-sized arrays are better kept off the graph.

Scheduling a kernel takes about as long as NumPy's pass over such an array, and longer for each new size, as
`x(k:end)` has on every trip. So on the CPU a loop that fuses little raises the size from which arrays are lazy.
"""

from __future__ import annotations

from mgpu_kernel.engine.core import LAZY_SIZE, Engine

_RAISED_SIZE = 1 << 18  # elements
_ENOUGH_TRIPS = 6
_MOST_NODES = 100  # of a trip: more are likely an inner loop's
_NODE, _SCHEDULE, _NEW_SCHEDULE, _ELEMENT = 1e-5, 5e-5, 1.5e-4, 5e-10  # seconds


class Threshold:
    """Watches the trips of one loop."""

    def __init__(self) -> None:
        self._losing_trips = self._last_elements = 0
        self._before = (0, 0, 0)

    def begin_trip(self, engine: Engine) -> None:
        self._before = engine.made, engine.made_elements, engine.scheduled

    def end_trip(self, engine: Engine, *, may_be_replayed: bool) -> None:
        """Of a trip that has made nodes."""
        nodes, elements = engine.made - self._before[0], engine.made_elements - self._before[1]
        schedules = max(engine.scheduled - self._before[2], 1)
        is_new, self._last_elements = elements != self._last_elements, elements
        spent = nodes * _NODE + schedules * (_NEW_SCHEDULE if is_new else _SCHEDULE)
        saved = elements * (1 - schedules / nodes) * _ELEMENT  # by fusion
        is_middling = nodes <= _MOST_NODES and elements < nodes * _RAISED_SIZE
        is_losing = is_middling and spent > saved and (is_new or not may_be_replayed)
        self._losing_trips = self._losing_trips + 1 if is_losing else max(self._losing_trips - 1, 0)

    def try_raising(self, engine: Engine, *, awaits_region: bool) -> bool:
        """Whether it did. The caller then owes a `restore`. Kernels are not worth compiling if it `awaits_region`."""
        is_due = awaits_region or self._losing_trips >= _ENOUGH_TRIPS
        if not is_due or engine.lazy_size != LAZY_SIZE or engine.uses_gpu():
            return False
        engine.lazy_size = _RAISED_SIZE
        return True

    @staticmethod
    def restore(engine: Engine) -> None:
        if engine.lazy_size == _RAISED_SIZE:  # a change of settings in the loop has put it right already
            engine.lazy_size = LAZY_SIZE
