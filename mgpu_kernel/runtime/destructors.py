"""Running the code that an object's last reference sets off.

Compiled code cannot hand over its variables in the middle of a store. So a destructor that it sets off waits
until that code calls `run_waiting`, which it does before its next statement and after each call.
"""

from __future__ import annotations

import sys
from collections.abc import Callable

from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.stack_trace import enter_native
from mgpu_kernel.runtime.veil import WAITING


def expect() -> None:
    """Note that an object with a destructor exists. Until the first, compiled code does not look for any."""
    active = context.active
    if not active.veil.has_destructors:
        active.effects += 1
        active.veil.has_destructors = True


def run(destructor: Callable[[], None]) -> None:
    """Run a destructor now, or make it wait if compiled code set it off. A `__del__` calls this."""
    releaser, veil = sys._getframe(1).f_back, context.active.veil
    if releaser is not None and releaser.f_code is enter_native.__code__:
        veil.waiting.append(destructor)
        veil.words[WAITING] = 1
    else:
        _run_now(destructor)


def run_waiting() -> None:
    veil = context.active.veil
    waiting, veil.waiting, veil.words[WAITING] = veil.waiting, [], 0
    while waiting:
        _run_now(waiting.pop(0))


def _run_now(destructor: Callable[[], None]) -> None:
    last_error = context.active.last_error
    destructor()
    context.active.last_error = last_error
