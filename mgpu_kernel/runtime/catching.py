"""Catching any Python exception as a MATLAB error."""

from __future__ import annotations

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.frames import RECURSION_LIMIT
from mgpu_kernel.runtime.stack_trace import PARTS_OF_CALLER, call_stack


def as_matlab_error(error: BaseException, using: str = "") -> MatlabError:
    """An exception as a MATLAB error. One from a Python library means that it refused the arguments."""
    if isinstance(error, MatlabError):
        return error
    if isinstance(error, MemoryError):
        result = MatlabError("MATLAB:nomem", "Out of memory.")
    elif isinstance(error, RecursionError):
        result = recursion_limit()
    elif isinstance(error, OSError):
        result = file_error("MATLAB:fileError", error)
    else:
        result = MatlabError("mgpu:invalidInput", f"Invalid input: {error or type(error).__name__}")
    result.using = using
    result.__cause__ = error
    return result.with_traceback(error.__traceback__)


def file_error(identifier: str, error: OSError) -> MatlabError:
    return MatlabError(identifier, f"{error.strerror or error}: {error.filename or ''}".strip(": "))


def recursion_limit() -> MatlabError:
    return MatlabError(
        "MATLAB:recursionLimit",
        f"Maximum recursion limit of {RECURSION_LIMIT} reached. "
        "The likely cause is an infinite recursion within the program.",
    )


def caught(error: BaseException) -> MatlabError:
    """An exception as a MATLAB error with its call stack, which then keeps no workspace alive."""
    result = as_matlab_error(error)
    if not result.stack:
        trace = error.__traceback__
        places = call_stack(trace.tb_frame.f_back)[::-1] if trace and trace.tb_frame.f_back else []
        while trace is not None:
            if unit := trace.tb_frame.f_globals.get("__unit__"):
                if trace.tb_frame.f_code.co_name in PARTS_OF_CALLER:
                    del places[-1:]
                places.append(unit.locate(trace.tb_frame.f_code, trace.tb_lasti))
            trace = trace.tb_next
        result.stack = [place for place in reversed(places) if place]
    context.active.last_error = result
    result.__context__ = None
    if result.__cause__ is not None:
        result.__cause__.__traceback__ = None
    return result.with_traceback(None)
