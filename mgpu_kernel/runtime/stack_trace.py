"""Where the running MATLAB code stands, from Python's frames and from compiled code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from mgpu_kernel.errors import Location
from mgpu_kernel.interrupts import uninterrupted
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.veil import TOP

# Generated functions that run part of their caller's statement: its right side, what compiled code leaves, or a branch.
PART_OF_CALLER = "part_of_caller"
BRANCH = "branch"  # one that was written at its first run
PARTS_OF_CALLER = ("<lambda>", PART_OF_CALLER, BRANCH)


@uninterrupted
def enter_native(function: Callable[[Any], Any], argument: Any) -> Any:
    """Run compiled code. Its functions have no frames of Python's, so this one stands for them."""
    return function(argument)


def call_sites(frame: FrameType | None = None) -> list[tuple[Any, Any, int]]:
    """The unit, code and instruction of each piece of MATLAB code now running, innermost first."""
    frame, veil = frame or sys._getframe(), context.active.veil
    native = veil.sites(veil.words[TOP])
    sites: list[tuple[Any, Any, int]] = []
    is_part = False  # whether the last site stands for the next one too
    while frame is not None:
        if unit := frame.f_globals.get("__unit__"):
            if not is_part:
                sites.append((unit, frame.f_code, frame.f_lasti))
            is_part = frame.f_code.co_name in PARTS_OF_CALLER
        elif frame.f_code is enter_native.__code__:
            places, is_loop = next(native, ([], False))
            sites += [(place, None, 0) for place in places[is_part:]]
            is_part = is_loop
        frame = frame.f_back
    return sites


def call_stack(frame: FrameType | None = None) -> list[Location]:
    """Where MATLAB code now stands, innermost first."""
    return [place for unit, code, offset in call_sites(frame) if (place := unit.locate(code, offset))]
