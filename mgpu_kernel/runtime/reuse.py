"""Reuse of work that a loop asks for again with equal arrays: an order of elimination, factors or a fitted curve.

Results are found by the contents of the arguments, so a matrix that is built afresh on each trip counts as the same.
All is forgotten at the end of a run, and by `tic` and `timeit`, so that a timed call does its own work.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from mgpu_kernel.runtime import context

Result = TypeVar("Result")

_MOST_BYTES = 1 << 26  # of the arguments that one function remembers
_SAMPLED = 61  # elements of each array


class _Call:
    """One remembered call. `mark` samples each array; copies and the result are kept when it comes again."""

    def __init__(self, mark: list[Any]) -> None:
        self.mark = mark
        self.contents: list[bytes] = []
        self.result: Any = None
        self.has_result = False
        self.size = self.misses = 0

    def keep(self, function: Callable[..., Any], args: Sequence[Any], lines: Sequence[np.ndarray]) -> None:
        """Copy the arguments and keep the result. It is computed from the copies, so it holds no variable."""
        self.contents, self.result, self.size, self.has_result = [], None, 0, False
        contents = [line.tobytes() for line in lines]
        rest = iter(contents)
        self.result = function(
            *(
                np.ndarray(x.shape, x.dtype, next(rest), order=_order(x)) if type(x) is np.ndarray else x
                for x in args
            )
        )
        self.contents, self.size, self.has_result = contents, sum(map(len, contents)), True


class _Calls(dict[Callable[..., Any], list[_Call]]):
    """Each function's calls, the latest first."""

    finish_run = dict.clear


def _order(x: np.ndarray) -> Any:
    return "C" if x.flags.c_contiguous else "F"


def forget() -> None:
    context.active.state(_Calls).clear()


def reused(
    function: Callable[..., Result], most_calls: int = 8, *, first: Callable[..., Result] | None = None
) -> Callable[..., Result]:
    """A function that remembers its results. It must be pure, on arrays and plain values, with a read-only result.

    `first` takes its place for arguments that have not come before.
    """
    once = first or function

    @functools.wraps(function, updated=())
    def look_up(*args: Any) -> Result:
        mark, lines, size = [], [], 0
        for x in args:
            if type(x) is np.ndarray:
                size += x.nbytes
                if size > _MOST_BYTES:
                    return once(*args)
                lines.append(line := x.ravel(order := _order(x)))
                x = x.shape, x.dtype, order, line[:: x.size // _SAMPLED + 1].tobytes()
            mark.append(x)
        calls = context.active.state(_Calls).setdefault(function, [])
        for call in calls:
            if call.mark == mark:
                break
        else:
            calls[:] = _Call(mark), *calls[: most_calls - 1]
            return once(*args)
        if call is not calls[0]:
            calls.remove(call)
            calls.insert(0, call)
        if call.has_result and all(map(bytes.startswith, call.contents, lines)):  # type: ignore[arg-type]
            call.misses = 0
            return call.result
        call.misses += 1
        if call.misses.bit_count() > 1:  # changes that the samples miss keep coming, so copy ever less often
            return once(*args)
        while size + sum(each.size for each in calls[1:]) > _MOST_BYTES:
            calls.pop()
        call.keep(function, args, lines)
        return call.result

    return look_up
