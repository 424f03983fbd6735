"""Issuing a warning, and which warnings are on."""

from __future__ import annotations

import textwrap
from collections.abc import Callable

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.stack_trace import call_stack

_WINDOW_WIDTH = 100


class Warnings:
    """Which warnings are off, and the last one issued."""

    def __init__(self) -> None:
        self.enabled: dict[str, bool] = {"all": True}
        self.fatal: set[str] = set()  # the identifiers that are raised as errors
        self.last = ("", "")  # message and identifier
        self.watch: Callable[[str], bool] | None = None  # a test's; hears each identifier, and may silence it


def warn(identifier: str, message: str) -> None:
    active = context.active
    active.effects += 1
    state = active.state(Warnings)
    if identifier in state.fatal:
        raise MatlabError(identifier, message)
    state.last = (message, identifier)
    if not state.enabled.get(identifier, state.enabled["all"]):
        return
    if state.watch is not None and state.watch(identifier):
        return
    lines = [textwrap.fill(line, _WINDOW_WIDTH) for line in f"Warning: {message}".split("\n")]
    callers = [f"In {place.function} (line {place.line})" for place in call_stack() if place.function]
    if callers and state.enabled.get("backtrace", True):
        lines += [f"> {callers[0]}", *callers[1:]]
    active.write("\n".join(lines) + "\n", error=True)
