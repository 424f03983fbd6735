"""Workspaces: the base one, and one for each running function."""

from __future__ import annotations

from collections.abc import Callable, Set
from typing import Any

from mgpu_kernel.runtime.calls import Ref
from mgpu_kernel.runtime.values import Value

Variables = dict[str, Value]
RECURSION_LIMIT = 2000


class Frame:
    """Generated code reads `variables` directly. There, a name that is no variable holds a `Ref`.

    A global, a persistent, or a variable shared with an enclosing function lives in the dict that
    `links` gives for its name.
    """

    __slots__ = (
        "__weakref__", "enclosing", "function", "has_declared", "links", "nargin", "nargout", "ref", "returning",
        "variables",
    )  # fmt: skip
    enclosing: Frame  # set for a nested function, so that its handles keep every enclosing workspace

    def __init__(
        self,
        variables: Variables,
        ref: Callable[[str], Ref],
        function: Any = None,
        nargin: int = 0,
        nargout: int = 0,
    ) -> None:
        self.variables = variables
        self.links: dict[str, Variables] = {}
        self.ref = ref  # the function of a name, as this frame's code sees it
        self.function = function  # a `UserFunction`, or None in the base workspace
        self.nargin = nargin
        self.nargout = nargout
        self.has_declared = False  # a global or a persistent
        self.returning = False  # set by a compiled loop that met `return`

    def home(self, name: str) -> Variables:
        return self.links.get(name, self.variables)

    def seen_by(self, linked: Set[str]) -> Any:
        """`variables`, for code compiled to look elsewhere for those names only. `eval` can link others."""
        return self.variables if self.links.keys() <= linked else _Routed(self)

    def get(self, name: str) -> Value | None:
        value = self.links.get(name, self.variables).get(name)
        return None if type(value) is Ref else value

    def set(self, name: str, value: Value) -> None:
        self.home(name)[name] = value

    def clear(self, name: str) -> None:
        """Forget a variable. A global lives on for the other frames that declare it."""
        if self.get(name) is not None:
            self.links.pop(name, None)
            self.variables[name] = self.ref(name)

    def names(self) -> list[str]:
        return sorted(name for name in {*self.variables, *self.links} if self.get(name) is not None)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None


class _Routed:
    """A frame's variables as one dict, wherever each lives."""

    def __init__(self, frame: Frame) -> None:
        self._home = frame.home

    def __getitem__(self, name: str) -> Value:
        return self._home(name)[name]

    def __setitem__(self, name: str, value: Value) -> None:
        self._home(name)[name] = value

    def get(self, name: str) -> Value | None:
        return self._home(name).get(name)
