"""Stopwatches. Each first finishes all work that has a name, so that a time is never of work left undone."""

from __future__ import annotations

import statistics
import time

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context, reuse
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, class_of, numel, to_array, to_int

builtin = topic("Files and time")

_REMEMBERED_STARTS = 64
_TIMEIT_SECONDS = 0.1


class _Stopwatch:
    def __init__(self) -> None:
        self.latest: int | None = None
        self.lines: dict[int, int] = {}  # where the recent ones were started


def _now() -> int:
    return context.active.engine.moment or time.perf_counter_ns()


def _line() -> int:
    site = context.active.engine.locate()
    return site.line if site else 0


@builtin("tic")
def tic(*, nargout: int) -> Value:
    """tic starts the stopwatch that toc reads. id = tic starts one of its own, for toc(id).

    Example:
        id = tic; assert(toc(id) >= 0)
    """
    watch, line = context.active.state(_Stopwatch), _line()
    context.active.engine.sync()
    reuse.forget()
    if len(watch.lines) > _REMEMBERED_STARTS:
        del watch.lines[next(iter(watch.lines))]
    now = _now()
    watch.lines[now] = line
    if nargout:
        return np.uint64(now)
    watch.latest = now
    return None


@builtin("toc")
def toc(handle: Value = None, *, nargout: int) -> Value:
    """toc prints the seconds since tic, and t = toc returns them. toc(id) reads the stopwatch of id = tic.

    Every variable has been computed by then, on the GPU too.

    Example:
        tic; assert(toc < 60)
    """
    watch = context.active.state(_Stopwatch)
    if handle is not None and (class_of(handle) != "uint64" or numel(handle) != 1):
        raise MatlabError(
            "MATLAB:toc:wrongTocArgument", "The argument to TOC must be a uint64 scalar returned by TIC."
        )
    start = watch.latest if handle is None else to_array(handle).item()
    if start is None:
        raise MatlabError(
            "MATLAB:toc:callTicFirstNoInputs",
            "You must call TIC without an output argument before calling TOC without an input argument.",
        )
    context.active.engine.sync()
    seconds = (_now() - start) / 1e9
    context.active.engine.journal.timing(watch.lines.get(start, 0), _line(), seconds)
    if nargout:
        return seconds
    context.active.write(f"Elapsed time is {seconds:.6f} seconds.\n")
    return None


@builtin("timeit", "gputimeit")
def timeit(function: Value, outputs: Value = None) -> Value:
    """t = timeit(f) is the typical time of f(), in seconds. timeit(f, n) asks f for n outputs.

    gputimeit is the same: both wait until the results are computed.

    Example:
        assert(timeit(@() sum(1:10)) > 0)
    """
    handle, engine = to_function(function), context.active.engine
    count = 0 if outputs is None else to_int(outputs)

    def once() -> float:
        reuse.forget()
        began = time.perf_counter()
        results = handle.call((), count)
        engine.sync()
        del results
        return time.perf_counter() - began

    engine.sync()
    once()
    times = [once()]
    while len(times) < 3 or (sum(times) < _TIMEIT_SECONDS and len(times) < 1000):
        times.append(once())
    return statistics.median(times)
