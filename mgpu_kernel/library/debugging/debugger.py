"""Breakpoints and stepping. While any is in force loops are interpreted, so that every statement can be seen."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from mgpu_kernel import library
from mgpu_kernel.errors import Location, MatlabError
from mgpu_kernel.library.debugging import non_finite
from mgpu_kernel.library.debugging.tracer import Activation, Statement, Tracer, is_matlab, matlab_frames
from mgpu_kernel.library.language.evaluation import evaluate
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.stack_trace import BRANCH, call_sites
from mgpu_kernel.runtime.warning_state import warn
from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.parser import parse
from mgpu_kernel.syntax.source import Source

# Stepping does not enter the builtins that are written in MATLAB.
_LIBRARY = str(Path(library.__file__).parent)
_DEPTH_CHANGES = {"in": sys.maxsize // 2, "over": 0, "out": -1}


class Level(NamedTuple):
    place: Location
    source: Source
    workspace: Frame


@dataclass
class Stop:
    reason: str  # "breakpoint", "step", "pause" or "exception"
    message: str
    levels: list[Level]  # innermost first
    chosen: int = 0  # by `dbup` and `dbdown`
    then: str = ""  # once the user has said: "continue", "in", "over", "out" or "quit"


def statement_lines(source: Source) -> list[int]:
    """The lines at which code can stop."""
    try:
        program = parse(source.text)
    except MatlabError:
        return []
    nodes = tree.walk([program.body, program.functions, program.classes])
    heads = (each.test if isinstance(each, tree.Clause) else each for each in nodes)
    starts = (each.span.start for each in heads if isinstance(each, tree.Stmt | tree.Expr))
    blocks = {
        each.span.start for each in tree.walk([program.body, program.functions]) if isinstance(each, tree.Try)
    }
    return sorted({source.line_of(start) for start in starts if start not in blocks})


def _level(frame: FrameType, offset: int) -> list[Level]:
    unit = frame.f_globals["__unit__"]
    place = unit.locate(frame.f_code, offset)
    is_own = place is not None and not unit.source.file.startswith(_LIBRARY)
    return [Level(place, unit.source, frame.f_locals["F"])] if is_own else []


class Debugger:
    def __init__(self) -> None:
        self.breakpoints: dict[
            str, dict[int, str]
        ] = {}  # by a file's path or a cell's text: each line's condition
        self.stops_if: set[str] = set()  # "error" and "naninf"
        self.front: Callable[[Stop], None] | None = None  # takes the place of the K>> prompt
        self.stop: Stop | None = None
        self.is_running = bool(next(matlab_frames(sys._getframe()), None))
        self._stepping_depth = -1  # the next statement that is no deeper stops
        self._loops = ""  # the user's setting, while ours is in force

    def begin_run(self) -> None:
        self.is_running = True
        self.engage()

    def engage(self) -> None:
        """Watch the running code if anything could stop it."""
        active = context.active
        if any(self.breakpoints.values()) or "naninf" in self.stops_if or self._stepping_depth >= 0:
            self._loops = self._loops or active.engine.settings.loops
            active.engine.configure(loops="never")
            active.state(Tracer).add(self)
        else:
            self._disengage()

    def _disengage(self) -> None:
        context.active.state(Tracer).remove(self)
        if self._loops:
            loops, self._loops = self._loops, ""
            context.active.engine.configure(loops=loops)

    def finish_run(self) -> None:
        self.is_running, self._stepping_depth = False, -1
        self._disengage()

    def pause_soon(self) -> None:
        self._stepping_depth = _DEPTH_CHANGES["in"]
        self.engage()

    def moves(self, activation: Activation, to: Statement | None) -> None:
        last, source = activation.last, activation.unit.source
        if self.stop is not None or source.file.startswith(_LIBRARY):
            return
        if "naninf" in self.stops_if:
            if last is not None and (fault := non_finite.describe_fault(activation, last)):
                self._stop_for_fault(fault, last)
            if to is not None:
                non_finite.count_trip(activation, to)
        if to is None or (last is not None and last.line == to.line and last.code_line < to.code_line):
            return
        lines = self.breakpoints.get(source.file) or self.breakpoints.get(source.text) or {}
        if activation.depth <= self._stepping_depth:
            self.pause("step")
        elif to.line in lines and self._holds(lines[to.line], activation.workspace):
            self.pause("breakpoint")

    def _holds(self, condition: str, workspace: Frame) -> bool:
        try:
            return not condition or prims.truth(evaluate(condition, workspace, 1)[0])
        except MatlabError as error:
            warn("MATLAB:dbstop:condition", f"The breakpoint's condition failed: {error.message}")
            return True

    def _stop_for_fault(self, fault: str, statement: Statement) -> None:
        unit = statement.unit
        place = unit.source.locate(statement.node.span, unit.name)
        if not self.pause("exception", fault, place):
            self.stops_if.discard("naninf")  # nobody can answer, and every later line would say the same
            self.engage()

    def pause(self, reason: str, message: str = "", place: Location | None = None) -> bool:
        """Stop where the code stands, until the user goes on. False if there is nobody to ask."""
        frames = list(matlab_frames(sys._getframe()))
        levels = [level for frame in frames for level in _level(frame, frame.f_lasti)]
        site, code, offset = call_sites()[0]
        if code is not frames[0].f_code:  # compiled code, which gives up its workspace when asked
            inner = Level(site.locate(code, offset), site.original.source, context.active.frames[-1])
            levels[: inner.workspace is levels[0].workspace] = [inner]
        if place is not None:
            levels[0] = levels[0]._replace(place=place)
        then = self._converse(Stop(reason, message, levels))
        self._stepping_depth = len(frames) + _DEPTH_CHANGES[then] if then in _DEPTH_CHANGES else -1
        if then == "quit":
            raise context.Exit
        self.engage()
        return bool(then)

    def fail_run(self) -> None:
        """`dbstop if error`: the workspaces of the calls that the error ended are still in its traceback."""
        failure = sys.exc_info()[1]
        if "error" in self.stops_if and failure is not None:
            levels, trace = list[Level](), failure.__traceback__
            while trace is not None:
                if is_matlab(frame := trace.tb_frame) and (level := _level(frame, trace.tb_lasti)):
                    levels[: frame.f_code.co_name == BRANCH] = level
                trace = trace.tb_next
            if levels:
                error, inner = caught(failure), levels[0].place
                own = (each for each in error.stack if each.function == inner.function)
                # A compiled loop's frame is at its head.
                levels[0] = levels[0]._replace(place=next(own, inner))
                self._converse(Stop("exception", error.message, levels))

    def _converse(self, stop: Stop) -> str:
        active = context.active
        active.effects += 1
        active.notify("show_now")
        outer, self.stop = self.stop, stop
        try:
            if stop.message:
                active.write(f"{stop.message}\n", error=True)
            active.console.flush()
            (self.front or self._prompt)(stop)
        finally:
            self.stop = outer
        return stop.then

    def _prompt(self, stop: Stop) -> None:
        active = context.active
        self.show_place()
        while not stop.then:
            try:
                text = active.console.ask("K>> ")
            except MatlabError:
                return
            self.run_here("dbcont" if text.strip() == "return" else text, stop.chosen)
            active.notify("show_now")

    def show_place(self) -> None:
        for place, _, _ in self.stop.levels[self.stop.chosen :][:1] if self.stop else ():
            where = f"{place.function} (line {place.line})" if place.function else f"line {place.line}"
            context.active.write(f"Stopped in {where}\n{place.line:<4}{place.text}\n")

    def run_here(self, text: str, level: int) -> None:
        """Run what the user has typed in one of the stopped workspaces. An error is only shown."""
        try:
            with self.within(level) as workspace:
                evaluate(text, workspace, 0)
        except Exception as failure:
            context.active.write(f"{caught(failure).message}\n", error=True)

    @contextlib.contextmanager
    def within(self, level: int) -> Iterator[Frame]:
        frames, levels = context.active.frames, self.stop.levels[level:][:2] if self.stop else []
        depth = len(frames)
        frames.extend(each.workspace for each in reversed(levels))
        try:
            yield frames[-1]
        finally:
            del frames[depth:]
