"""Telling watchers of each MATLAB statement that is about to run. It costs nothing while nobody watches."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple, Protocol

from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.stack_trace import BRANCH
from mgpu_kernel.syntax import tree


class Statement(NamedTuple):
    unit: Unit
    node: tree.Node  # the statement, or the head of a block
    line: int
    # The line of the generated Python and of each branch in it. It falls only when a loop goes round.
    code_line: tuple[int, ...]


class Activation:
    """One call of a function, or one run of a script or a cell."""

    def __init__(self, frame: FrameType) -> None:
        self.unit: Unit = frame.f_globals["__unit__"]
        self.workspace: Frame = frame.f_locals["F"]
        self.depth = sum(1 for _ in matlab_frames(frame))
        self.last: Statement | None = statement_at(frame, frame.f_lasti) if frame.f_lasti > 0 else None
        self.notes: dict[Any, Any] = {}  # whatever watchers keep for it


class Watcher(Protocol):
    def moves(self, activation: Activation, to: Statement | None) -> None:
        """`activation.last` has ended, and another statement, or the return, comes next."""


def is_matlab(frame: FrameType) -> bool:
    return frame.f_code.co_name in ("run", BRANCH) and "__unit__" in frame.f_globals


def matlab_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Innermost first. A branch that has a Python frame of its own stands for the code around it."""
    while frame is not None:
        if is_matlab(frame):
            yield frame
            frame = _with_owners(frame)[-1]
        frame = frame.f_back


def _with_owners(frame: FrameType) -> list[FrameType]:
    """A frame, and those of the code that it is a branch of."""
    if frame.f_code.co_name != BRANCH:
        return [frame]
    owner = frame.f_back
    while owner is not None and "__unit__" not in owner.f_globals:
        owner = owner.f_back
    return [frame, *(_with_owners(owner) if owner else ())]


def statement_at(frame: FrameType, offset: int) -> Statement | None:
    unit = frame.f_globals["__unit__"]
    nodes = unit.nodes_at(frame.f_code, offset)
    code_line = tuple(each.f_lineno for each in reversed(_with_owners(frame)))
    return Statement(unit, nodes[-1], unit.source.line_of(nodes[-1].span.start), code_line) if nodes else None


class Tracer:
    def __init__(self) -> None:
        self._watchers: list[Watcher] = []
        self._outer: Any = None  # a Python debugger's, or coverage's
        self._running: dict[FrameType, Activation] = {}

    def add(self, watcher: Watcher) -> None:
        """From the next statement on, in the functions that are running too."""
        if not self._watchers:
            self._outer = sys.gettrace()
            sys.settrace(self._on_call)
            for frame in matlab_frames(sys._getframe()):
                self._running.update(dict.fromkeys(_with_owners(frame), Activation(frame)))
            for frame in self._running:
                frame.f_trace = self._on_event
        if watcher not in self._watchers:
            self._watchers.append(watcher)

    def remove(self, watcher: Watcher) -> None:
        if watcher in self._watchers:
            self._watchers.remove(watcher)
            if not self._watchers:
                sys.settrace(self._outer)
                self._running.clear()

    def innermost(self) -> Activation | None:
        return max(self._running.values(), key=lambda each: each.depth, default=None)

    def _on_call(self, frame: FrameType, *_: object) -> Any:
        if not is_matlab(frame):
            return None
        self._running[frame] = self._running.get(_with_owners(frame)[-1]) or Activation(frame)
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, _: object) -> Any:
        activation = self._running.get(frame)
        if activation is None or event == "exception":
            return frame.f_trace
        last, now = activation.last, statement_at(frame, frame.f_lasti) if event == "line" else None
        is_same = now and last and now.node is last.node and now.code_line > last.code_line  # as its echo is
        if (event == "return" and frame.f_code.co_name != BRANCH) or (now and not is_same):
            for watcher in list(self._watchers):
                watcher.moves(activation, now)
            activation.last = now
        if event == "return":
            self._running.pop(frame, None)
        return frame.f_trace
