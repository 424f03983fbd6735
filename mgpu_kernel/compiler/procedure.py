"""What the interpreter gives the region compiler to compile."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.runtime.calls import Ref
from mgpu_kernel.syntax import tree

CAPTURED = "#captured"  # the variable that holds what an anonymous function captured
# The variable that holds, by name, the dicts in which other variables live. Under the empty name is the frame
# that nested functions share.
LINKS = "#links"


@dataclass(eq=False)
class Procedure:
    """A loop, a function or an anonymous function, as the compiler sees it."""

    unit: Unit
    body: list[tree.Stmt]
    ref: Callable[[str], Ref]
    params: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    function: Any = None  # its `UserFunction`
    tier: Any = None  # what decides whether to compile it

    @property
    def named_params(self) -> list[str]:
        return self.params[:-1] if self.params[-1:] == ["varargin"] else self.params

    @functools.cached_property
    def keeps_varargin(self) -> bool:
        """Whether it has a `varargin` that holds its further inputs throughout."""
        is_as_written = self.named_params != self.params and not self.function.binds
        return is_as_written and "varargin" not in ir.assigned_names(self.body)

    @property
    def named_results(self) -> list[str]:
        return self.results[:-1] if self.results[-1:] == ["varargout"] else self.results
