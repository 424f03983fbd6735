"""The Jupyter kernel. IPython's supplies the sockets, streams, comms and widgets; no Python is run."""

from __future__ import annotations

import contextlib
import functools
import re
import signal
import threading
from collections.abc import Callable, Coroutine
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from jupyter_core.utils import ensure_async
from traitlets import Bool, List, Type

from mgpu_kernel import MatlabError, Session, interrupts
from mgpu_kernel.editing import next_indent
from mgpu_kernel.jupyter.cells import FILE_CELL, Cells, traceback_of
from mgpu_kernel.jupyter.console import sendable
from mgpu_kernel.runtime.catching import as_matlab_error
from mgpu_kernel.syntax.parser import parse_expression

if TYPE_CHECKING:
    from mgpu_kernel.jupyter.debug_adapter import DebugAdapter

Reply = dict[str, Any]

WAKE_SIGNAL = getattr(signal, "SIGUSR2", None) or signal.Signals["SIGBREAK"]  # only ever simulated
_LEAVING = re.compile(r"\s*(exit|quit)(\(\))?[\s;]*")


def _always_replying(handler: Callable[..., Reply]) -> Callable[..., Coroutine[Any, Any, Reply]]:
    """ipykernel only logs what a handler raises, and the client then waits for ever."""

    @functools.wraps(handler)
    async def reply(*args: Any, **options: Any) -> Reply:
        try:
            return handler(*args, **options)
        except Exception as failure:
            return {"status": "error", **_error_content(as_matlab_error(failure))}

    return reply


class MatlabKernel(IPythonKernel):
    implementation = "mgpu-kernel"
    implementation_version = version("mgpu-kernel")
    banner = f"MATLAB (GPU), mgpu-kernel {implementation_version}. Type help, or mgpu info."
    language_info = {
        "name": "matlab",
        "version": "R2024b",
        "mimetype": "text/x-octave",
        "codemirror_mode": "octave",
        "pygments_lexer": "matlab",
        "file_extension": ".m",
    }
    help_links = List([])  # type: ignore[var-annotated]
    shell: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._interrupt_held = False
        self._complaint: MatlabError | None = None  # about MGPU_DEVICE, kept for the first cell
        try:
            session = Session()
        except MatlabError as error:
            error.hint = "That value comes from MGPU_DEVICE. Later cells will run on the CPU."
            session, self._complaint = Session("cpu"), error
        self.cells = Cells(session, rich=True, kernel=self)
        self._adapter: DebugAdapter | None = None
        signal.signal(WAKE_SIGNAL, lambda *_: self._adapter.wake() if self._adapter else None)

    @property
    def kernel_info(self) -> Reply:
        """Subshells work, but wait their turn for the one workspace, so no front end is invited to use them."""
        return super().kernel_info | {"supported_features": ["debugger"]}

    def pre_handler_hook(self) -> None:
        """An interrupt in ipykernel's own part of a request would lose the reply, so it is held back."""
        self._interrupt_held = False
        self.saved_sigint_handler = signal.signal(signal.SIGINT, self._hold_interrupt)

    def _hold_interrupt(self, *_: object) -> None:
        self._interrupt_held = True

    def _publish_execute_input(self, code: str, parent: Any, execution_count: int) -> None:
        """The count must be the reply's, and a request that stores no history does not advance it."""
        stored = parent["content"].get("store_history", True)
        super()._publish_execute_input(code, parent, self.shell.execution_count - (not stored))

    @interrupts.uninterrupted
    async def do_execute(
        self,
        code: str,
        silent: bool,
        store_history: bool = True,
        user_expressions: dict[str, str] | None = None,
        allow_stdin: bool = False,
        *,
        cell_meta: Any = None,
        cell_id: str | None = None,
    ) -> Reply:
        if store_history and not silent:
            self.shell.history_manager.store_inputs(self.shell.execution_count, sendable(code))
            self.shell.execution_count += 1
        reply = {"execution_count": self.shell.execution_count - 1}
        self._forward_input(allow_stdin)
        try:
            with interrupts.deferrable(in_place_of=self._hold_interrupt):
                interrupts.allowed(self._run, code, silent, cell_id)
                values = {name: self._evaluate(text) for name, text in (user_expressions or {}).items()}
        except (Exception, KeyboardInterrupt) as failure:  # with no reply, the client would wait for ever
            content = _error_content(self.cells.explain(failure))
            if not silent:
                self.shell.display_pub._flush_streams()
                self.send_response(self.iopub_socket, "error", content)
            return reply | content | {"status": "error"}
        finally:
            self._restore_input()
        return reply | {"status": "ok", "user_expressions": values, "payload": self._payload(code)}

    def _run(self, code: str, silent: bool, cell_id: str | None) -> None:
        if self._interrupt_held and threading.current_thread() is threading.main_thread():  # not a subshell
            raise KeyboardInterrupt
        if silent:
            self.cells.run_silently(code)
        elif self._complaint:
            complaint, self._complaint = self._complaint, None
            raise complaint
        else:
            self.cells.run(code, cell_id)

    def _payload(self, code: str) -> list[Reply]:
        """A bare `exit` closes a terminal console. Notebooks ignore the request."""
        leaving = _LEAVING.fullmatch(code)
        if leaving and leaving[1] not in self.cells.session:
            return [{"source": "ask_exit", "keepkernel": False}]
        return []

    def _evaluate(self, expression: str) -> Reply:
        try:
            alone = expression[slice(*parse_expression(expression).span)]
            text = self.cells.session.run(f"disp({alone})").output
        except MatlabError as error:
            return {"status": "error", **_error_content(error)}
        return {"status": "ok", "data": {"text/plain": sendable(text.strip())}, "metadata": {}}

    @_always_replying
    def do_complete(self, code: str, cursor_pos: int | None) -> Reply:
        return self.cells.completion(code, len(code) if cursor_pos is None else min(cursor_pos, len(code)))

    @_always_replying
    def do_inspect(self, code: str, cursor_pos: int, detail_level: int = 0, omit_sections: Any = ()) -> Reply:
        return self.cells.inspection(code, cursor_pos)

    @_always_replying
    def do_is_complete(self, code: str) -> Reply:
        if FILE_CELL.match(code):  # as in IPython, an empty line ends it
            status = "complete" if "\n" in code and not code.rpartition("\n")[2].strip() else "incomplete"
        else:
            status = self.cells.session.completeness(code)
        return (
            {"status": status, "indent": next_indent(code)} if status == "incomplete" else {"status": status}
        )

    async def do_debug_request(self, msg: Reply) -> Reply:
        if self._adapter is None:
            from mgpu_kernel.jupyter.debug_adapter import DebugAdapter

            self._adapter = DebugAdapter(self.cells.session, self._publish_debug_event, WAKE_SIGNAL)
        return self._adapter.handle(msg)

    async def do_shutdown(self, restart: bool) -> Reply:
        """This arrives on another thread, perhaps while a cell runs, so it must not wait for the session."""
        with contextlib.suppress(MatlabError):
            self.cells.session.close_if_idle()
        return await ensure_async(super().do_shutdown(restart))


def _error_content(error: MatlabError) -> Reply:
    return {
        "ename": error.identifier or "MatlabError",
        "evalue": sendable(error.message),
        "traceback": traceback_of(error),
    }


class MatlabKernelApp(IPKernelApp):
    """The user's IPython history, extensions, event loop and start-up files are Python's, and are left alone."""

    name = "mgpu-kernel"
    kernel_class = Type(MatlabKernel)  # type: ignore[assignment]
    ignore_cwd = Bool(True)  # a `.py` file beside the notebook must not stand in for a library

    def init_kernel(self) -> None:
        self.config.HistoryManager.hist_file = ":memory:"
        super().init_kernel()

    def init_gui_pylab(self) -> None:
        pass

    def init_extensions(self) -> None:
        pass

    def init_code(self) -> None:
        pass
