"""The table of forms, and what several of them share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from mgpu_kernel.compiler.kinds import is_wide
from mgpu_kernel.compiler.regions import objects
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.objects import Operand
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime.values import DTYPES

_FORMS: dict[str, tuple[Callable[..., Any], inspect.Signature, str]] = {}
# Those that keep every digit of a 64-bit integer. Others may work in doubles.
_FOR_WIDE = {
    *OPERATIONS,
    *DTYPES,
    "mtimes",
    "mrdivide",
    "mpower",
    "uplus",
    "transpose",
    "ctranspose",
    "reshape",
    "bitshift",
}


def call(scope: Scope, name: str, args: Sequence[Operand], nargout: int) -> list[Operand]:
    if name not in _FORMS:
        raise Uncovered
    write, signature, takes = _FORMS[name]
    counts = {"nargout": nargout} if "nargout" in signature.parameters else {}
    try:
        signature.bind(scope, *args, **counts)
    except TypeError:
        raise Uncovered from None
    if takes != "anything":
        args = [objects.numeric(scope, each, for_arithmetic=takes == "numbers") for each in args]
        if name not in _FOR_WIDE and any(is_wide(each.dtype) for each in args):
            raise Uncovered
        if name in ("max", "min") and len(args) != 2 and is_wide(args[0].dtype):
            raise Uncovered
    else:
        args = [objects.checked(scope, each) for each in args]
    result = write(scope, *args, **counts)
    results = result if isinstance(result, list) else [result]
    if len(results) < nargout:
        raise Uncovered
    return results


def form(*names: str, takes: str = "arrays") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """One of several names gets that name first. It takes "arrays", "anything", or "numbers", which arrays
    and values that are double or logical by turns pass for."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        forms = {name: functools.partial(function, name) if len(names) > 1 else function for name in names}
        signature = inspect.signature(forms[names[0]])
        assert _FORMS.keys().isdisjoint(names)
        _FORMS.update((name, (each, signature, takes)) for name, each in forms.items())
        return function

    return register


def require_option(option: Array, text: str) -> None:
    if type(option.constant) is not str or option.constant != text:
        raise Uncovered


def axis_of(dim: Array) -> int:
    if type(dim.constant) is not float or dim.constant not in (1, 2, 3, 4):
        raise Uncovered
    return int(dim.constant) - 1
