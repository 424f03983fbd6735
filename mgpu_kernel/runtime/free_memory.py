"""How much memory there is, and making the lack of it an error.

Linux grants any allocation that could fit by itself, and kills the process when too much is used. So a large
array is refused unless there is room for it, and a watcher stops a run that fills the memory in other ways.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import itertools
import mmap
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mgpu_kernel import interrupts
from mgpu_kernel.runtime.allocator import Allocator

_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
_OWN_PAGES = Path("/proc/self/statm")
_LOOK_SECONDS = 0.05  # between two looks of the watcher
_ARMED_AFTER = 0.5  # seconds; a script that is shorter, and makes no large array, never loads LLVM
_IDLE_LOOKS = 200  # after which it ends, and spare blocks that nothing has asked for are freed
_RESERVE, _MOST_RESERVE = 0.03, 1 << 30  # of the machine's memory, and in bytes: an array may not take this
_SPARE = 0.125  # of the memory: no more than this lies in spare blocks when a new one is taken
_LEAST_GROWTH = 1 << 26  # bytes; a run that has taken less is not to blame, and may be about to free some


def _psutil() -> Any:
    """psutil, imported late, since a short script never needs it."""
    import psutil

    return psutil


@functools.cache
def total_bytes() -> int:
    """The machine's memory, or the share of it that a container or a job is given."""
    return min([_machine_bytes(), *_group_limits()])


def _machine_bytes() -> int:
    if sys.platform == "linux":
        return os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    return _psutil().virtual_memory().total


def _group_limits() -> Iterator[int]:
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((_GROUPS / controller / group / name).read_text())


def _resident_bytes() -> int:
    """The memory that this process holds, on Linux. It is known without importing psutil."""
    return int(_OWN_PAGES.read_text().split()[1]) * mmap.PAGESIZE


def free_bytes() -> int:
    """The memory that could be used now without paging."""
    if sys.platform == "linux":
        _watcher().allocator.spares.release()
    available = _psutil().virtual_memory().available
    return (
        min(available, total_bytes() - _resident_bytes()) if total_bytes() < _machine_bytes() else available
    )


def _unused_bytes() -> int:
    """On Linux, the part of `free_bytes` that no cache holds. It is known without importing psutil."""
    return min(os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE, total_bytes() - _resident_bytes())


def _reserve() -> int:
    return min(int(total_bytes() * _RESERVE), _MOST_RESERVE)


def keep_freed_memory() -> None:
    """Have glibc reuse arrays' memory, where it would return it to the system and fault it in again.

    It keeps up to twice the largest block, of at most 32 MiB, that has ever been freed.
    """
    np.empty(31 << 20, np.uint8)


def has_room(size: int) -> bool:
    """Whether so many more bytes could be allocated now, as far as is known."""
    if sys.platform != "linux":
        return True
    if size + _reserve() <= _unused_bytes() or (lacking := size + _reserve() - free_bytes()) <= 0:
        return True
    return total_bytes() == _machine_bytes() and lacking <= _psutil().swap_memory().free


class _Watcher:
    """A thread that lives while runs do."""

    def __init__(self) -> None:
        self.allocator = Allocator(has_room, int(total_bytes() * _SPARE))
        self.run: object = None  # stands for the run in progress
        self.has_stopped_it = False
        self._made = time.monotonic()
        self._lock, self._arming = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        for lock in (
            self._lock,
            self._arming,
        ):  # a child would wait for ever for what the thread held at a fork
            os.register_at_fork(
                before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
            )

    def arm(self) -> None:
        with self._arming:
            self.allocator.arm()

    def watch(self, run: object) -> None:
        with self._lock:
            self.run = run
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._look, name="mgpu memory", daemon=True)
                self._thread.start()
                self.allocator.spares.allow(True)

    def _look(self) -> None:
        seen, least, idle = None, 0, 0
        spares, requests = self.allocator.spares, 0
        for look in itertools.count(1):
            time.sleep(_LOOK_SECONDS)
            if look % _IDLE_LOOKS == 0:
                if requests == spares.requests:
                    spares.release()
                requests = spares.requests
            if time.monotonic() - self._made > _ARMED_AFTER:
                self.arm()
            with self._lock:
                idle = 0 if self.run else idle + 1
                if idle > _IDLE_LOOKS:
                    self._thread = None
                    spares.allow(False)
                    return
            if (run := self.run) is not None:
                used = _resident_bytes()
                seen, least = run, min(least, used) if run is seen else used
                if used - least > _LEAST_GROWTH and not has_room(-_reserve() // 2):
                    self._stop(run)
                    seen = None

    def _stop(self, run: object) -> None:
        with self._lock:
            if self.run is run and interrupts.are_ours():
                self.has_stopped_it = True
                _thread.interrupt_main()


_watcher = functools.cache(_Watcher)


def expect_large_arrays() -> None:
    if sys.platform == "linux":
        _watcher().arm()


@contextlib.contextmanager
def within_free_memory() -> Iterator[None]:
    """In the block, going beyond the free memory raises `MemoryError`. Other threads are not affected."""
    if sys.platform != "linux":
        yield
        return
    watcher = _watcher()
    outer, watcher.has_stopped_it = watcher.run, False
    try:
        try:
            watcher.watch(object())
            with watcher.allocator.in_use():
                yield
        finally:
            watcher.watch(outer)
    except KeyboardInterrupt as interrupt:
        if not watcher.has_stopped_it:
            raise
        raise MemoryError().with_traceback(interrupt.__traceback__) from None
