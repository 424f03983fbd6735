"""Where a loop's state lives: in the variables of its frame, in globals, and in handle objects."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from mgpu_kernel.compiler.leaves import leaves_of
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.growing_vectors import History, ordinary
from mgpu_kernel.runtime.objects.instances import Instance
from mgpu_kernel.runtime.primitives.masked import Parts
from mgpu_kernel.runtime.values import Value, numel

GLOBAL = "global "  # before the name of a global that the frame does not declare
SUPPLY = "the draws"  # stands for the engine's `supply`


class Holdings:
    """A frame's variables, and the other state of a loop under names that no variable can have."""

    def __init__(self, frame: Frame, handles: dict[str, Instance] | None = None) -> None:
        self.frame, self.handles = frame, handles or {}
        self._histories: dict[str, tuple[Value, Value]] = {}  # each vector that was last set, with its room

    def get(self, name: str) -> Value | None:
        if name == SUPPLY:
            return (supply := context.active.engine.supply) and supply.get()
        if name in self.handles:
            return self.handles[name].fields.copy()
        if name.startswith(GLOBAL):
            return context.active.globals.get(name.removeprefix(GLOBAL))
        return self.frame.get(name)

    def set(self, name: str, value: Value | None) -> None:
        if name == SUPPLY and (supply := context.active.engine.supply):
            supply.set(value)
        elif name in self.handles:
            self.handles[name].fields = value.copy() if type(value) is dict else {}
        elif name.startswith(GLOBAL):
            context.active.globals[name.removeprefix(GLOBAL)] = value
        else:
            self.frame.set(name, self.frame.ref(name) if value is None else value)

    def with_room(self, name: str, capacity: int) -> Value:
        """A vector that the loop extends, as a `History`."""
        value, (vector, history) = self.get(name), self._histories.get(name, (None, None))
        if value is not vector or type(history) is not History or numel(history.room) != capacity:
            history = History.of(value, capacity)
            self._histories[name] = (value, history)
        return history

    def set_state(self, name: str, value: Value) -> None:
        self.set(
            name, vector := value.joined(context.active.engine) if type(value) is Parts else ordinary(value)
        )
        if type(value) is History:
            self._histories[name] = (vector, value)

    def name_of_global(self, name: str) -> str:
        return name if self.frame.home(name) is context.active.globals else GLOBAL + name

    def other_globals(self, assigned: Collection[str]) -> dict[str, Value]:
        """The global variables, but for those that the loop carries."""
        known = context.active.globals
        return {name: value for name, value in known.items() if self.name_of_global(name) not in assigned}


class Snapshot(NamedTuple):
    """Some of a loop's state, and the position of its draws, at the start of a trip."""

    holdings: Holdings
    values: dict[str, Value | None]
    stream: int

    @property
    def nbytes(self) -> int:
        changing = (value for name, value in self.values.items() if name != SUPPLY)
        return 8 * sum(numel(leaf) for value in changing for leaf in leaves_of(value))

    def restore(self) -> None:
        context.active.engine.stream = self.stream
        for name, value in self.values.items():
            self.holdings.set(name, value)
