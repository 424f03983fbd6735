"""`profile`: the time of each line, and what the plan says of the work that it did. Loops stay compiled."""

from __future__ import annotations

import sys
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mgpu_kernel.backends.gpu.startup import starter
from mgpu_kernel.graph.nodes import Site
from mgpu_kernel.library.debugging.tracer import Activation, Statement, Tracer
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import StructArray, Value, object_array
from mgpu_kernel.syntax.source import Source

builtin = topic("Debugging")

_NOTE_START = 60  # characters, which a later note about the same thing shares
_STARTED_GPU = "It started the GPU, which happens once."
_LOADED = "It loaded part of the library, which happens once."
_ACTIONS = ("on", "off", "resume", "clear", "viewer", "report", "info", "status")


@dataclass
class Line:
    calls: int = 0
    seconds: float = 0.0  # with those of the functions that it calls
    running: int = 0  # under recursion, only the outermost is timed
    records: dict[int, Any] = field(default_factory=dict)  # of the plan: ops, transfers and notes


@dataclass
class Profiled:
    """A function, a script or a cell."""

    name: str
    source: Source
    calls: int = 0
    lines: dict[int, Line] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.lines.values())


def _loaded() -> tuple[bool, int] | None:
    """Whether the GPU runs, and how many modules there are. None while another thread is changing both."""
    return None if starter.is_starting else (starter.device is not None, len(sys.modules))


class Profiler:
    def __init__(self) -> None:
        self.is_on = False
        self.functions: dict[tuple[Source, str], Profiled] = {}
        self._statements: dict[int, Line] = {}  # by the id that a site has
        self._loaded = _loaded()

    def begin_run(self) -> None:
        if self.is_on:
            self._loaded = _loaded()
            context.active.state(Tracer).add(self)
            context.active.engine.journal.listener = self._hear

    def finish_run(self) -> None:
        context.active.state(Tracer).remove(self)
        context.active.engine.journal.listener = None
        for line in self._statements.values():
            line.running = 0

    def clear(self) -> None:
        self.functions.clear()
        self._statements.clear()

    def moves(self, activation: Activation, to: Statement | None) -> None:
        now, unit = time.perf_counter(), activation.unit
        function = self.functions.get((unit.source, unit.name))
        if function is None:
            function = self.functions[unit.source, unit.name] = Profiled(unit.name or "cell", unit.source)
        line, began = activation.notes.pop(self, (None, now))
        if line is None:
            function.calls += 1
        else:
            line.running -= 1
            line.seconds += 0 if line.running else now - began
            self._note_first_use(line)
        if to is not None:
            last, line = (
                activation.last,
                function.lines.get(to.line) or function.lines.setdefault(to.line, Line()),
            )
            line.calls += last is None or last.line != to.line or last.code_line >= to.code_line
            self._statements[id(to.node)] = line
            line.running += 1
            activation.notes[self] = (line, time.perf_counter())

    def _note_first_use(self, line: Line) -> None:
        before, self._loaded = self._loaded, _loaded()
        if before and self._loaded and before != self._loaded:
            note = _LOADED if before[0] == self._loaded[0] else _STARTED_GPU
            line.records[hash(note)] = note

    def _hear(self, record: Any, site: Site | None) -> None:
        """A kernel belongs to the line that wrote its formula, whichever line waited for it."""
        running = context.active.state(Tracer).innermost()
        line = self._statements.get(site.statement) if site else None
        if line is None and running is not None:
            line = running.notes.get(self, (None,))[0]
        if line is not None:
            line.records[hash(record[:_NOTE_START]) if isinstance(record, str) else id(record)] = record


def _info(functions: list[Profiled]) -> dict[str, Value]:
    fields = ("FunctionName", "FileName", "NumCalls", "TotalTime", "ExecutedLines")
    rows = []
    for each in functions:
        lines = np.array([(at, line.calls, line.seconds) for at, line in sorted(each.lines.items())], float)
        values = (each.name, each.source.file, float(each.calls), each.seconds, lines.reshape(-1, 3))
        rows.append(dict(zip(fields, values, strict=True)))
    return {"FunctionTable": StructArray(object_array(rows, (len(rows), 1)), fields), "Name": "MATLAB"}


@builtin("profile")
def profile(action: Value, *options: Value) -> Value:
    """profile on starts timing each line, and profile viewer stops and shows the times beside the code.

    Each line also says where its array work ran, and why. profile off, resume and clear do as they say.
    p = profile('info') gives p.FunctionTable, whose ExecutedLines has a row [line calls seconds] for each line.

    Example:
        profile on, twice(1); twice(2); p = profile('info');
        assert(p.FunctionTable(strcmp({p.FunctionTable.FunctionName}, 'twice')).NumCalls == 2)
        function y = twice(x), y = 2*x; end
    """
    active, word = context.active, parse_choice(action, _ACTIONS)
    profiler = active.state(Profiler)
    for option in options:  # every call is recorded anyway, by the clock on the wall
        parse_choice(option, ("-nohistory", "-history", "-timer", "performance", "real"))
    if word == "status":
        return {"ProfilerStatus": "on" if profiler.is_on else "off"}
    if word in ("on", "resume"):
        active.engine.sync()
    elif profiler.is_on:
        active.engine.end_run()  # pending work is done, and its times are read, while they can still be heard
    profiler.finish_run()
    if word in ("on", "clear"):
        profiler.clear()
    profiler.is_on = word in ("on", "resume") or (word == "clear" and profiler.is_on)
    profiler.begin_run()
    functions = sorted(
        (each for each in profiler.functions.values() if each.lines), key=lambda each: -each.seconds
    )
    if word in ("viewer", "report"):
        from mgpu_kernel.library.debugging.profile_report import show

        show(functions)
    return _info(functions) if word == "info" else None
