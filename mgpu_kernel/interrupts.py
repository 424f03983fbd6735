"""Holding an interrupt back while the workspace, the graph or the device's batch is half changed.

`with shield:` defers one to the end of a block. `@uninterrupted` does so for a function at no cost to its
callers: the handler finds it on the stack, and has Python's tracing raise at the first line after it. Since
that changes no state on the way in or out, it also protects `finally` blocks from a second interrupt.
"""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` spends 5 µs a call on its enums
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Outcome = TypeVar("Outcome")

# An import that is interrupted stays broken.
_UNINTERRUPTED_PACKAGES = (
    "importlib",
    "wgpu",
    "weakref",
    "_weakrefset",
    "concurrent",
    "llvmlite",  # its finalizers hold a lock that the compiler's thread waits for
)
_uninterrupted: set[CodeType] = set()


def uninterrupted(function: Function) -> Function:
    """No interrupt lands in this function or in what it calls, short of MATLAB code and `allowed`."""
    _uninterrupted.add(function.__code__)
    return function


def allowed(work: Callable[..., Outcome], *args: object) -> Outcome:
    """Call a function that an interrupt may stop, from one that is `uninterrupted`."""
    if threading.current_thread() is threading.main_thread() and shield.withdraw():
        raise KeyboardInterrupt
    return work(*args)


def _is_protected(frame: FrameType | None) -> bool:
    while frame is not None and "__unit__" not in frame.f_globals and frame.f_code is not allowed.__code__:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if frame.f_code in _uninterrupted or package in _UNINTERRUPTED_PACKAGES:
            return True
        frame = frame.f_back
    return False


class _Shield:
    def __init__(self) -> None:
        self.depth = 0
        self.pending = False
        self._watched: list[FrameType] = []  # where a postponed interrupt may land
        self._outer_trace: Any = None  # a debugger's

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1
        if self.pending and not self.depth:
            self.pending = False
            self.handle(signal.SIGINT, sys._getframe(1))

    def handle(self, number: int, frame: FrameType | None) -> None:
        if self.depth:
            self.pending = True
        elif _is_protected(frame):
            self.postpone(frame)
        else:
            self.withdraw()
            raise KeyboardInterrupt

    @uninterrupted
    def postpone(self, frame: FrameType | None) -> None:
        """Interrupt the next line that a frame, or one of its callers, can be interrupted at."""
        if not self._watched:
            self._outer_trace = sys.gettrace()
        while frame is not None:
            if not _is_protected(frame):
                frame.f_trace = self._at_event
                self._watched.append(frame)
            frame = frame.f_back
        sys.settrace(lambda frame, event, arg: self._at_event if "__unit__" in frame.f_globals else None)

    def _at_event(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line" and self.withdraw():
            self.handle(signal.SIGINT, frame)
        return frame.f_trace

    @uninterrupted
    def withdraw(self) -> bool:
        """Cancel a postponed interrupt, and say whether there was one."""
        watched, self._watched = self._watched, []
        for frame in watched:
            frame.f_trace = None
        if watched:
            sys.settrace(self._outer_trace)
        return bool(watched)


shield = _Shield()


def are_ours() -> bool:
    """Whether an interrupt would now land in a run."""
    return signal.getsignal(signal.SIGINT) == shield.handle


@contextlib.contextmanager
def deferrable(in_place_of: object = signal.default_int_handler) -> Iterator[None]:
    """Let `shield` act in place of a handler, unless the host program has set another."""
    outer = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or outer != in_place_of:
        yield
        return
    outer_hook = sys.unraisablehook

    @uninterrupted
    def on_swallowed(report: Any) -> None:
        """Python discards what a finalizer raises."""
        if report.exc_type is KeyboardInterrupt:
            shield.postpone(sys._getframe())
        else:
            outer_hook(report)

    try:
        sys.unraisablehook = on_swallowed
        signal.signal(signal.SIGINT, shield.handle)
        yield
    finally:
        sys.unraisablehook = outer_hook
        signal.signal(signal.SIGINT, outer)
        if shield.withdraw() and not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt


def raise_in(thread: int, exception: type[BaseException]) -> None:
    """Raise in another thread, which a signal cannot do."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(exception))


class _Withdrawn(BaseException):
    pass


def withdraw_raised() -> None:
    """Cancel what `raise_in` may have sent to this thread, by putting another exception in its place.

    If it were simply cleared, Python 3.11 would go on looking for it, and traced code would never get past that.
    """
    with contextlib.suppress(_Withdrawn):
        raise_in(threading.get_ident(), _Withdrawn)
        while True:
            time.sleep(0)


class _Overdue(BaseException):
    """It is no `Exception`, so that the work does not catch it."""


def within(seconds: float, work: Callable[[], Outcome]) -> Outcome:
    """Do work that changes no state, or raise `TimeoutError` once it has had some seconds of processor time."""
    worker, end = threading.get_ident(), time.process_time() + seconds
    done, stopping = threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(min(seconds, 0.2)):
            with stopping:
                is_late = time.process_time() > end and not done.is_set()
                if is_late and not _is_protected(sys._current_frames().get(worker)):
                    raise_in(worker, _Overdue)

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work()
        finally:
            with stopping:
                done.set()
                withdraw_raised()
    except _Overdue:
        done.set()
        raise TimeoutError from None
