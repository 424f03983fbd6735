"""What runs in a Dask worker: one session for each pool that uses it, and one task at a time."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.interrupts import raise_in, shield, withdraw_raised
from mgpu_kernel.library.parallel.messages import Message, Post
from mgpu_kernel.library.parallel.travel import pack, unpack
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.catching import as_matlab_error
from mgpu_kernel.runtime.exceptions import MException, exception_of

_REMEMBERED_STOPS = 1024


@dataclasses.dataclass
class Parcel:
    """A packed job, which is called once for each share, and the state of the session that sent it."""

    token: str
    pool: str
    job: bytes
    new_session: Callable[[str], Any]
    settings: dict[str, str]
    folders: list[str]  # the current one, then the path
    behind: list[str]  # those that come after the library

    def __sizeof__(self) -> int:
        return len(self.job)  # for the scheduler's estimates


@dataclasses.dataclass
class Outcome:
    """What one task printed, and its packed result or its error."""

    # Each text, and whether it is a warning.
    output: list[tuple[str, bool]] = dataclasses.field(default_factory=list)
    messages: list[Message] = dataclasses.field(default_factory=list)  # to the client's queues
    result: bytes = b""
    error: MException | None = None

    def value(self) -> Any:
        return unpack(self.result)[0]

    def show_output(self) -> None:
        for text, is_warning in self.output:
            context.active.write(text, error=is_warning)
        context.active.console.flush()


class Transcript(context.Console):
    def __init__(self, outcome: Outcome) -> None:
        self._output = outcome.output

    def write(self, text: str) -> None:
        self._output.append((text, False))

    def write_error(self, text: str) -> None:
        self._output.append((text, True))


class Role:
    """A session's state: whether it is a worker's."""

    is_worker = False


def cancellation() -> MException:
    return MException("parallel:fevalqueue:ExecutionCancelled", "Execution of the future was cancelled.")


class _Guest:
    """The session of one pool, with the job that it last ran."""

    def __init__(self, parcel: Parcel) -> None:
        self.session = parcel.new_session("cpu")
        self.session.context.state(Role).is_worker = True
        self._token = ""
        self._job: Any = None

    def _take_up(self, parcel: Parcel) -> None:
        active, self._token = context.active, ""
        try:
            active.engine.configure(**parcel.settings)
        except MatlabError:  # this machine has no GPU
            active.engine.configure(**parcel.settings | {"device": "cpu"})
        with contextlib.suppress(OSError):  # another machine need not have the folder
            os.chdir(parcel.folders[0])
        active.catalog.path = [Path(each) for each in parcel.folders[1:] if os.path.isdir(each)]
        active.catalog.behind = set(map(Path, parcel.behind))
        self._job, active.catalog.from_cells = unpack(parcel.job)
        self._token = parcel.token

    def run(self, parcel: Parcel, share: bytes, outcome: Outcome) -> None:
        def work() -> None:
            if self._token != parcel.token:
                self._take_up(parcel)
            args, functions = unpack(share)
            context.active.catalog.from_cells.update(functions)
            context.active.catalog.refresh()
            context.active.state(Post).outgoing = outcome.messages
            try:
                outcome.result = pack(self._job(*args))
            except context.Exit:
                raise MatlabError("parallel:lang:Exit", "A worker cannot exit.") from None

        self.session.perform(work, Transcript(outcome))


_guests: dict[str, _Guest] = {}
_stopped: collections.deque[str] = collections.deque(maxlen=_REMEMBERED_STOPS)
_running: dict[str, int] = {}  # the thread that runs a job, by its token
_one_task = threading.Lock()
_interrupting = threading.Lock()


def keep(parcel: Parcel) -> Parcel:
    """A task whose result is its argument: Dask then copies it to each worker once, and can restore it."""
    return parcel


def run_share(parcel: Parcel, share: bytes) -> Outcome:
    outcome = Outcome()
    with _one_task:
        try:
            if parcel.pool not in _guests:
                _guests[parcel.pool] = _Guest(parcel)
            try:
                with _interrupting:
                    if parcel.token in _stopped:
                        raise KeyboardInterrupt
                    _running[parcel.token] = threading.get_ident()
                _guests[parcel.pool].run(parcel, share, outcome)
            finally:
                with _interrupting:
                    _running.clear()
                    withdraw_raised()
        except KeyboardInterrupt:
            outcome.error = cancellation()
        except Exception as error:
            outcome.error = exception_of(as_matlab_error(error))
    return outcome


def stop(token: str) -> None:
    """Interrupt a job, and refuse its later shares."""
    with _interrupting:
        _stopped.append(token)
        if (thread := _running.pop(token, None)) is None:
            return
        if shield.depth:
            shield.pending = True
        else:
            raise_in(thread, KeyboardInterrupt)


def dismiss(pool: str) -> None:
    """Forget the session of a pool that has closed."""
    if guest := _guests.pop(pool, None):
        guest.session.close_if_idle()
