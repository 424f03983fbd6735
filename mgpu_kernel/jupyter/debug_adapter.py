"""JupyterLab's debugger: the Debug Adapter Protocol, answered from our own debugger.

Requests arrive on the control thread. While the code is stopped, the main thread does whatever needs the workspace.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import itertools
import queue
import signal
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ipykernel.compiler import get_tmp_hash_seed, murmur2_x86

from mgpu_kernel import MatlabError, Session, overview
from mgpu_kernel.jupyter.console import sendable
from mgpu_kernel.library.debugging.debugger import Debugger, Stop, statement_lines
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.catching import as_matlab_error
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.syntax.source import Source, read_source

Message = dict[str, Any]

_CELL_PREFIX = "/cells/"  # of the names that stand for cells; no such file is written
_RESUMES = {"continue": "continue", "next": "over", "stepIn": "in", "stepOut": "out"}
_FILTERS = {"error": "Uncaught errors", "naninf": "NaN or Inf"}
_THREAD = 1


class DebugAdapter:
    def __init__(self, session: Session, publish: Callable[[Message], None], wake: signal.Signals) -> None:
        """The handler of the signal must call `wake`."""
        self._session, self._publish, self._signal = session, publish, wake
        self._debugger = session.context.state(Debugger)
        self._numbers = itertools.count(1)
        self._cells: dict[str, str] = {}  # the text of each, by its name
        self._breakpoints: dict[str, list[Message]] = {}  # as they were asked for, by path
        self._holders: list[Any] = []  # the workspaces and values that can be unfolded, by their reference
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stop: Stop | None = None
        self._wants_pause = False

    def handle(self, request: Message) -> Message:
        command, reply = (
            request["command"],
            {"type": "response", "request_seq": request["seq"], "success": True},
        )
        try:
            if command in _RESUMES:
                body = self._resume(_RESUMES[command])
            else:
                body = getattr(self, f"_on_{command}", lambda **_: {})(**request.get("arguments") or {})
        except Exception as failure:
            body, reply = (
                {},
                reply | {"success": False, "message": sendable(as_matlab_error(failure).message)},
            )
        return reply | {"seq": next(self._numbers), "command": command, "body": body}

    def _event(self, name: str, **body: Any) -> None:
        self._publish({"type": "event", "seq": next(self._numbers), "event": name, "body": body})

    # On the main thread

    def wake(self) -> None:
        """A breakpoint or a pause has been asked for while a cell runs."""
        wants_pause, self._wants_pause = self._wants_pause, False
        if self._debugger.is_running and self._debugger.stop is None:
            self._debugger.pause_soon() if wants_pause else self._debugger.engage()

    def _stopped(self, stop: Stop) -> None:
        self._stop = stop
        try:
            self._event(
                "stopped", reason=stop.reason, text=stop.message, threadId=_THREAD, allThreadsStopped=True
            )
            while not stop.then:
                with contextlib.suppress(queue.Empty):
                    self._jobs.get(timeout=0.1)()  # a wait without an end could not be interrupted on Windows
        finally:
            self._stop = None
            self._holders.clear()
            self._event("continued", threadId=_THREAD, allThreadsContinued=True)
            while not self._jobs.empty():
                self._jobs.get()()

    # On the control thread

    def _in_session(self, work: Callable[[], Any]) -> Any:
        if self._stop is None:
            return self._session.if_idle(work)
        done: Future[Any] = Future()

        def job() -> None:
            try:
                done.set_result(work())
            except BaseException as failure:
                done.set_exception(
                    failure if isinstance(failure, Exception) else MatlabError("", "Interrupted.")
                )

        self._jobs.put(job)
        return done.result()

    def _resume(self, then: str) -> Message:
        if stop := self._stop:
            self._in_session(functools.partial(setattr, stop, "then", then))
        return {"allThreadsContinued": True}

    def _on_initialize(self, **_: Any) -> Message:
        # JupyterLab may ask whether we have started before it attaches, and keeps the answer.
        self._debugger.front = self._stopped
        filters = [{"filter": name, "label": label, "default": False} for name, label in _FILTERS.items()]
        features = ("ConfigurationDoneRequest", "ConditionalBreakpoints", "EvaluateForHovers")
        return {f"supports{each}": True for each in features} | {"exceptionBreakpointFilters": filters}

    def _on_attach(self, **_: Any) -> Message:
        self._event("initialized")
        return {}

    def _on_disconnect(self, **_: Any) -> Message:
        for path in list(self._breakpoints):
            self._on_setBreakpoints({"path": path}, [])
        self._debugger.front = None
        return self._resume("continue")

    def _on_debugInfo(self, **_: Any) -> Message:
        return {
            "isStarted": self._debugger.front is not None,
            "hashMethod": "Murmur2",
            "hashSeed": get_tmp_hash_seed(),
            "tmpFilePrefix": _CELL_PREFIX,
            "tmpFileSuffix": ".m",
            "breakpoints": [
                {"source": path, "breakpoints": own} for path, own in self._breakpoints.items() if own
            ],
            "stoppedThreads": [_THREAD] if self._stop else [],
            "richRendering": False,
            "exceptionPaths": [],
        }

    def _on_dumpCell(self, code: str, **_: Any) -> Message:
        path = f"{_CELL_PREFIX}{murmur2_x86(code, get_tmp_hash_seed())}.m"
        self._cells[path] = code
        return {"sourcePath": path}

    def _source(self, path: str) -> Source:
        return Source(self._cells[path]) if path in self._cells else read_source(Path(path))

    def _on_source(self, source: Message, **_: Any) -> Message:
        return {"content": self._source(source["path"]).text, "mimeType": "text/x-octave"}

    def _on_setBreakpoints(self, source: Message, breakpoints: list[Message], **_: Any) -> Message:
        """One on a line with no statement moves down to the next."""
        code = self._source(source["path"])
        lines = statement_lines(code) if breakpoints else []
        moved = [each | {"line": next((at for at in lines if at >= each["line"]), 0)} for each in breakpoints]
        kept: list[Message] = [each for each in moved if each["line"]]
        self._breakpoints[source["path"]] = kept
        self._debugger.breakpoints[code.file or code.text] = {
            each["line"]: each.get("condition", "") for each in kept
        }
        _thread.interrupt_main(self._signal)
        return {"breakpoints": [{"verified": True, "line": each["line"], "source": source} for each in kept]}

    def _on_setExceptionBreakpoints(self, filters: list[str], **_: Any) -> Message:
        self._debugger.stops_if = set(filters) & set(_FILTERS)
        return {}

    def _on_pause(self, **_: Any) -> Message:
        self._wants_pause = True
        _thread.interrupt_main(self._signal)
        return {}

    def _on_threads(self, **_: Any) -> Message:
        return {"threads": [{"id": _THREAD, "name": "MATLAB"}]}

    def _on_modules(self, **_: Any) -> Message:
        return {"modules": [], "totalModules": 0}

    def _on_stackTrace(self, **_: Any) -> Message:
        frames = []
        for number, (place, source, _workspace) in enumerate(self._stop.levels if self._stop else (), 1):
            is_open = not source.file or source.text in self._cells.values()  # as a cell, or in an editor
            path = self._on_dumpCell(source.text)["sourcePath"] if is_open else source.file
            where = {"line": place.line, "column": 1, "source": {"path": path, "sourceReference": 0}}
            frames.append({"id": number, "name": place.function or "cell"} | where)
        return {"stackFrames": frames, "totalFrames": len(frames)}

    def _reference(self, holder: Any) -> int:
        self._holders.append(holder)
        return len(self._holders)

    def _on_scopes(self, frameId: int, **_: Any) -> Message:
        levels = self._stop.levels[frameId - 1 :][:1] if self._stop else []
        return {
            "scopes": [
                {"name": "Locals", "variablesReference": self._reference(each.workspace)} for each in levels
            ]
        }

    def _listed(self, holder: Any) -> list[Message]:
        """With no "type", which JupyterLab would show in the place of the value."""
        engine = context.active.engine
        parts = (
            [(name, holder.get(name)) for name in holder.names()]
            if isinstance(holder, Frame)
            else overview.parts(holder)
        )
        return [
            {
                "name": name,
                "evaluateName": name,
                "value": sendable(overview.brief(engine, value)),
                "variablesReference": self._reference(value)
                if self._stop and overview.has_parts(value)
                else 0,
            }
            for name, value in parts
        ]

    def _on_variables(self, variablesReference: int, **_: Any) -> Message:
        return {
            "variables": self._in_session(lambda: self._listed(self._holders[variablesReference - 1])) or []
        }

    def _on_inspectVariables(self, **_: Any) -> Message:
        return {"variables": self._in_session(lambda: self._listed(context.active.frames[0])) or []}

    def _on_evaluate(self, expression: str, frameId: int = 1, **_: Any) -> Message:
        def run() -> str:
            with self._debugger.within(frameId - 1):
                return str(call_builtin("evalc", expression))

        return {"result": sendable(self._in_session(run) or "").strip("\n"), "variablesReference": 0}
