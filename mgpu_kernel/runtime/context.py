"""The state of one session, and the way that running code finds it."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from mgpu_kernel.engine.core import Engine
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.values import Value
from mgpu_kernel.runtime.veil import TOP, Veil

if TYPE_CHECKING:
    from mgpu_kernel.compiler.catalog import Catalog
    from mgpu_kernel.runtime.frames import Frame

State = TypeVar("State")

MOST_RECORDED = 50_000_000  # characters


class Exit(BaseException):
    """`exit`: it ends the run, and no `try` catches it."""

    def __init__(self, status: int = 0) -> None:
        self.status = status


class Console:
    """What a front end offers to running code. This one shows nothing and cannot ask."""

    rich = False  # whether `show` reaches the user
    continues = False  # whether this run answers a control or the mouse, so figures change in place

    def write(self, text: str) -> None:
        """Ordinary output."""

    def write_error(self, text: str) -> None:
        """Warnings, and what is printed to file 2."""
        self.write(text)

    def flush(self) -> None:
        """Let the user see what was written, before a wait."""

    def ask(self, prompt: str) -> str:
        raise MatlabError("MATLAB:input:noTerminal", "There is no keyboard here for input to read from.")

    def show(self, bundle: dict[str, Any], key: str, metadata: dict[str, Any] | None = None) -> None:
        """Display a MIME bundle (PNG as bytes). A key that was shown before is updated in place."""

    def show_controls(self, key: str, rows: list[list[Any]], *, again: bool) -> None:
        """Show or update a figure's controls (`graphics.controls.Widget`). `again` puts them in this output."""

    def poll(self) -> None:
        """Act on what the user has done with controls and the mouse since the last call."""

    def progress(self, key: str, fraction: float | None, label: str) -> None:
        """Show or update a progress bar; None closes it."""


class Recorder(Console):
    """Keeps what is written, for `evalc` and for a run that has no console."""

    def __init__(self) -> None:
        self._text = io.StringIO()

    def write(self, text: str) -> None:
        if self._text.tell() + len(text) > MOST_RECORDED:
            raise MatlabError(
                "mgpu:outputLimit",
                f"At most {MOST_RECORDED:,} characters of output can be recorded. Write it to a file.",
            )
        self._text.write(text)

    @property
    def text(self) -> str:
        return self._text.getvalue()


class Context:
    """Everything that one workspace owns."""

    catalog: Catalog  # finds functions by name
    new_session: Callable[[str], Any]  # makes one for a device, as a worker of a pool must

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.console = Console()
        self.stack: list[Frame] = []  # `frames`, but for what compiled code has not given up
        self.veil = Veil()
        self.globals: dict[str, Value] = {}
        self.captures: list[Recorder] = []  # `evalc` diverts output to the last of these
        self.copy_output: Callable[[str], object] | None = None  # `diary` sets it
        self.last_error: MatlabError | None = None
        self.before_effect: list[Callable[[], None]] = []  # each is called once, at the next effect
        self.before_frames: list[Callable[[], None]] = []  # the same, when code looks into its callers
        self.handle_stores = 0  # counts changes of handle objects, whose properties are read with no effect
        self.carried_handles: frozenset[int] = frozenset()  # the ids of those that a traced loop looks after
        self.figures_have_listeners = False  # so that any change of one may run the user's code
        self._effects = 0
        self._states: dict[Any, Any] = {}

    @property
    def effects(self) -> int:
        """Counts whatever replaying a loop's arithmetic would not repeat. Count an effect before having it."""
        return self._effects

    @effects.setter
    def effects(self, count: int) -> None:
        while self.before_effect and count != self._effects:
            self.before_effect.pop()()
        self._effects = count

    def count_handle_store(self, handle: object = None) -> None:
        if id(handle) in self.carried_handles:
            return
        self.handle_stores += 1
        if self.before_effect:
            self.effects += 1
        else:
            self._effects += 1

    @property
    def frame(self) -> Frame:
        if self.veil.words[TOP]:
            self.veil.lift(False)
        return self.stack[-1]

    @property
    def frames(self) -> list[Frame]:
        """The base workspace first."""
        while self.before_frames:
            self.before_frames.pop()()
        if self.veil.words[TOP]:
            self.veil.lift(True)
        return self.stack

    def state(self, kind: Callable[[], State]) -> State:
        """This session's one instance of a class, made on first use.

        If it has a method `finish_run` or `close`, that is called as each run ends or as the session does.
        """
        if kind not in self._states:
            self._states[kind] = kind()
        return self._states[kind]

    def set_state(self, kind: type, instance: Any) -> None:
        """Put another instance in the place of a state."""
        self._states[kind] = instance

    def notify(self, method: str) -> None:
        for state in list(self._states.values()):
            if hasattr(state, method):
                getattr(state, method)()

    def write(self, text: str, *, error: bool = False) -> None:
        self.effects += 1
        if self.captures:
            self.captures[-1].write(text)
            return
        if self.copy_output is not None:
            self.copy_output(text)
        if error:
            self.console.write_error(text)
        else:
            self.console.write(text)


# The context of the run in progress. `Session` sets it, under a lock that lets one run go at a time.
active: Context = None  # type: ignore[assignment]


def activate(context: Context) -> Context:
    """Make a context current, and return the one that was."""
    global active
    previous, active = active, context
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12_000))  # room for RECURSION_LIMIT calls
    return previous
