"""The Python API: the one door for every front end."""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mgpu_kernel import interrupts, library
from mgpu_kernel.backends.gpu.capabilities import DeviceLost
from mgpu_kernel.backends.gpu.startup import Speed
from mgpu_kernel.compiler.catalog import Catalog
from mgpu_kernel.compiler.sites import current_site
from mgpu_kernel.compiler.warmth import Warmth
from mgpu_kernel.engine.core import Engine
from mgpu_kernel.engine.info import describe_machine
from mgpu_kernel.engine.plan import Plan
from mgpu_kernel.engine.settings import Settings
from mgpu_kernel.errors import ExitStatus, MatlabError
from mgpu_kernel.graph import bare_scipy
from mgpu_kernel.runtime import context, free_memory, python_values
from mgpu_kernel.runtime.catching import as_matlab_error, caught
from mgpu_kernel.runtime.context import Console
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.lost_variables import report_losses

if TYPE_CHECKING:
    from mgpu_kernel import editing, overview

_ONE_RUN_AT_A_TIME = threading.RLock()
_YOUNG_OBJECTS = 10_000  # between two searches for cycles
_MOST_NAMED = 1000  # names of a workspace that are searched to label arrays in shaders and in the plan


@contextlib.contextmanager
def _fewer_collections() -> Iterator[None]:
    """Importing and parsing make many objects that last, which Python would search for cycles again and again."""
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, _YOUNG_OBJECTS), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


@dataclass
class Result:
    output: str  # the text that was printed, unless the run had a console of its own
    plan: Plan


class Session:
    """A MATLAB workspace. The settings are those of the `mgpu` command: device, precision, plan and so on."""

    def __init__(self, device: str | None = None, **settings: str) -> None:
        chosen = Settings().changed(device=device or os.environ.get("MGPU_DEVICE") or "auto", **settings)
        free_memory.keep_freed_memory()
        bare_scipy.spare_numpy_tools()
        self.context = context.Context(Engine(chosen))
        self.context.catalog = Catalog(library.load, Path(library.__file__).with_name("matlab"))
        self.context.new_session = Session
        self._base = Frame({}, self.context.catalog.ref)
        self.context.frames.append(self._base)
        self.context.engine.locate = functools.partial(current_site, Session._complete.__code__)
        self.context.engine.variables = lambda: islice(self.context.stack[-1].variables.items(), _MOST_NAMED)

    @property
    def settings(self) -> Settings:
        return self.context.engine.settings

    def configure(self, **settings: str) -> None:
        with self.active():
            self.context.engine.configure(**settings)

    @contextlib.contextmanager
    def configured(self, **settings: str) -> Iterator[None]:
        """Change some settings for a while."""
        before = {name: getattr(self.settings, name, "") for name in settings}
        self.configure(**settings)
        try:
            yield
        finally:
            self.configure(**before)

    @contextlib.contextmanager
    def active(self) -> Iterator[context.Context]:
        """Make this the session that MATLAB values and builtins work in."""
        with _ONE_RUN_AT_A_TIME, np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            previous = context.activate(self.context)
            try:
                yield self.context
            finally:
                context.activate(previous or self.context)

    def run(self, code: str, console: Console | None = None) -> Result:
        """Run a cell, and return when its work is done. A `MatlabError` carries the `result` so far."""

        def work() -> None:
            self.context.state(Warmth).begin(code, code)
            self.context.catalog.execute(code, self._base)

        return self._run(work, console)

    def run_file(self, path: str | os.PathLike[str], console: Console | None = None) -> Result:
        """Run a script or a function file. Its folder joins the path, so that it finds its neighbours."""

        def work() -> None:
            file, catalog = Path(path).resolve(), self.context.catalog
            if file.parent not in catalog.path:
                catalog.path.insert(0, file.parent)
            self.context.state(Warmth).begin(file)
            catalog.load(file).call((), 0)

        return self._run(work, console)

    def _complete(self, work: Callable[[], None]) -> None:
        """Do some work, then whatever it has left pending, even after an error."""
        active = self.context
        try:
            interrupted = False
            try:
                interrupts.allowed(work)
            except context.Exit as leaving:
                if leaving.status:
                    raise ExitStatus(leaving.status).with_traceback(leaving.__traceback__) from None
            except (KeyboardInterrupt, DeviceLost):
                interrupted = True  # what is pending can wait for the next run
                raise
            except Exception:
                interrupts.allowed(active.notify, "fail_run")
                raise
            finally:
                del active.frames[1:], active.captures[:]
                active.engine.stop_recording()
                if not interrupted:
                    interrupts.allowed(self._settle)
                interrupts.allowed(active.notify, "finish_run")
        except DeviceLost:
            raise self._recovered() from None

    def _settle(self) -> None:
        try:
            self.context.engine.end_run()
        except Exception as failure:
            traceback.clear_frames(failure.__traceback__)  # they hold the arrays that did fit
            cause = as_matlab_error(failure)
            self.context.engine.give_up_failing()
            raise report_losses(self.context, cause.identifier, cause.message) from failure

    def _recovered(self) -> MatlabError:
        self.context.engine.recover()
        error = report_losses(self.context, "parallel:gpu:device:DeviceLost", "The driver has reset the GPU.")
        error.hint = (
            "Save your work and restart the kernel soon: after a reset, wgpu may free no more memory."
        )
        return error

    def perform(self, work: Callable[[], None], console: Console | None = None) -> Result:
        """Run Python code that works on MATLAB values, as a cell would be run."""
        return self._run(work, console)

    @interrupts.uninterrupted
    def _run(self, work: Callable[[], None], console: Console | None) -> Result:
        recorder = context.Recorder()
        with interrupts.deferrable(), self.active() as active, _fewer_collections():
            outer, active.console = active.console, console or recorder
            active.catalog.refresh()
            active.engine.begin_run()
            active.notify("begin_run")
            try:
                with free_memory.within_free_memory():
                    self._complete(work)
            except Exception as failure:
                error = caught(failure)
                if active.copy_output is not None:
                    active.copy_output(f"{error.report()}\n")
            else:
                return Result(recorder.text, active.engine.plan)
            finally:
                active.console.flush()
                active.console = outer
            error.result = Result(recorder.text, active.engine.plan)
        raise error

    def explain_interrupt(self, interrupt: KeyboardInterrupt) -> MatlabError:
        """The error to show for an interrupt of a run, with the lines at which it landed."""
        error = MatlabError("MATLAB:interrupt", "Operation terminated by user.")
        with self.active():
            return caught(error.with_traceback(interrupt.__traceback__))

    def write_file(self, path: str | os.PathLike[str], text: str) -> None:
        """Write a function or a script, which replaces any function of its name from a cell."""
        file = Path(path)
        with self.active() as active:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, encoding="utf-8")
            except (OSError, ValueError) as failure:
                raise caught(failure) from None
            active.catalog.from_files.pop(file.resolve(), None)
            if file.parent.resolve() in active.catalog.folders():
                active.catalog.from_cells.pop(file.stem, None)

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each figure as a PNG, and return the files."""
        from mgpu_kernel.graphics.figures import save_figures

        with self.active() as active:
            try:
                return save_figures(active, Path(folder))
            except Exception as failure:
                raise caught(failure) from None

    def complete(self, code: str, cursor: int) -> editing.Completions:
        """The variables, functions, fields or files that the text before the cursor could become."""
        from mgpu_kernel import editing

        with self.active() as active:
            return editing.complete(active, code, cursor)

    def describe(self, code: str, cursor: int) -> str:
        """Help on the function or variable at the cursor; empty if there is none."""
        from mgpu_kernel import editing

        with self.active() as active:
            return editing.describe(active, code, cursor)

    def completeness(self, code: str) -> str:
        """Whether typed text is "complete", "incomplete" or "invalid"."""
        from mgpu_kernel import editing

        with self.active() as active:
            return editing.completeness(active, code)

    def workspace(self) -> overview.Workspace:
        """Each variable's size, class and place, and the memory in use."""
        from mgpu_kernel import overview

        with self.active() as active:
            return overview.workspace(active)

    def peak_speed(self) -> Speed | None:
        """The GPU's measured bandwidth and FLOP/s, if it has started."""
        from mgpu_kernel import overview

        with self.active() as active:
            return overview.peak_speed(active.engine)

    describe_machine = staticmethod(describe_machine)

    def __getitem__(self, name: str) -> Any:
        with self.active():
            value = self._base.get(name)
            if value is None:
                raise KeyError(name)
            try:
                return python_values.to_python(value)
            except DeviceLost:
                raise self._recovered() from None

    def __setitem__(self, name: str, value: Any) -> None:
        with self.active():
            self._base.set(python_values.checked_name(name), python_values.from_python(value))

    def __contains__(self, name: str) -> bool:
        return name in self._base

    def close(self) -> None:
        """Release the workspace, open files and figures."""
        with self.active() as active:
            for name in self._base.names():
                self._base.clear(name)
            active.notify("close")

    def close_if_idle(self) -> None:
        self.if_idle(self.close)

    def if_idle(self, work: Callable[[], Any]) -> Any:
        """Do some work from a thread that must not wait for a run to end. None if one is going on."""
        if not _ONE_RUN_AT_A_TIME.acquire(blocking=False):
            return None
        try:
            with self.active():
                return work()
        finally:
            _ONE_RUN_AT_A_TIME.release()
