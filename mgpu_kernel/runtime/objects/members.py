"""Properties and methods, and which code may use them."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import Function
from mgpu_kernel.runtime.messages import restricted_method
from mgpu_kernel.runtime.values import Value

if TYPE_CHECKING:
    from mgpu_kernel.runtime.objects.definition import Class

Access = str | frozenset[str]  # "public", "protected", "private", "immutable", or the names of some classes
CONSTRUCTOR = "constructor"


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """Where a piece of code stands: in a class, and perhaps in its constructor, `get.x` or `set.x`.

    Code outside any class has the viewpoint None. Make one with `viewpoint_of`, so that equal ones are the same.
    """

    class_name: str
    role: str

    def __reduce__(self) -> Any:
        return viewpoint_of, (self.class_name, self.role)


@functools.cache
def viewpoint_of(class_name: str, role: str, /) -> Viewpoint:
    return Viewpoint(class_name, role)


def viewpoint() -> Viewpoint | None:
    """That of the innermost MATLAB code now running."""
    frame: Any = sys._getframe(1)
    while frame is not None:
        if "VIEWPOINT" in (names := frame.f_globals):
            return names["VIEWPOINT"]
        frame = frame.f_back
    return None


def allows(access: Access, definer: Class, member: str, view: Viewpoint | None) -> bool:
    if access == "public":
        return True
    if view is None:
        return False
    if view.class_name == definer.name:
        return access != "immutable" or view.role == CONSTRUCTOR
    asker = context.active.catalog.classes.get(view.class_name)
    if asker is None or access in ("private", "immutable"):
        return False
    if access == "protected":
        related = (each for name, each in asker.lineage.items() if name in definer.lineage)
        return definer.name in asker.lineage or any(member in each.declared for each in related)
    return not asker.lineage.keys().isdisjoint(access)


@dataclass(eq=False)
class Property:
    name: str
    definer: Class
    get_access: Access = "public"
    set_access: Access = "public"
    flags: frozenset[str] = frozenset()  # its logical attributes that are true, such as "Dependent"
    default: Function | None = None  # gives its first value
    has_default: bool = False  # whether the source gives one, which the class and size otherwise imply
    validate: Function | None = None  # gives a value in the declared class and size, or raises
    has_validators: bool = False  # whether `validate` looks at more than class and size
    getter: Function | None = None
    setter: Function | None = None
    help: str = ""
    description: Any = None  # its meta.property, once that has been asked for

    @property
    def is_stored(self) -> bool:
        return self.flags.isdisjoint(("Dependent", "Constant", "Abstract"))

    @property
    def is_listed(self) -> bool:
        return self.get_access == "public" and "Hidden" not in self.flags

    @property
    def is_private(self) -> bool:
        return self.get_access == "private" and self.set_access in ("private", "immutable")

    def is_inside(self, kind: str, view: Viewpoint | None) -> bool:
        """Whether code is this property's own "get" or "set" method, which reaches the stored value."""
        role = f"{kind}.{self.name.rpartition('.')[2]}"
        return view is not None and view.role == role and view.class_name == self.definer.name

    def may_get(self, view: Viewpoint | None) -> bool:
        return allows(self.get_access, self.definer, self.name, view)

    def may_set(self, view: Viewpoint | None) -> bool:
        is_own = self.is_inside("set", view)
        return "Constant" not in self.flags and (
            is_own or allows(self.set_access, self.definer, self.name, view)
        )


@dataclass(eq=False)
class Method:
    name: str
    definer: Class
    load: Callable[[], Function] | None  # None if it is abstract
    access: Access = "public"
    flags: frozenset[str] = frozenset()
    inputs: Sequence[str] = ()  # as its declaration names them
    outputs: Sequence[str] = ()
    tags: Sequence[str] = ()  # of a test
    combination: str = ""  # of a test's parameters
    description: Any = None
    is_empty: bool = False  # whether it is known to do nothing

    @property
    def is_static(self) -> bool:
        return "Static" in self.flags

    def function(self) -> Function:
        """What a call runs. It checks the caller's access, if the method is not public."""
        if self.load is None:
            raise MatlabError(
                "MATLAB:class:abstractMethod",
                f"The method '{self.name}' is abstract in class '{self.definer.name}', so it cannot be called.",
            )
        return self.load() if self.access == "public" else Guarded(self, self.load())


class _ByViewpoint(Function):
    def one(self, *args: Value) -> Value:
        return self.seen_from(viewpoint()).one(*args)

    def call(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return self.seen_from(viewpoint()).call(args, nargout)


class Shadowing(_ByViewpoint):
    """A method with the name of private ones in superclasses. It does not override them: their code calls theirs."""

    def __init__(self, function: Function, private: dict[str, Method]) -> None:
        self.name, self.function = function.name, function
        self.inputs, self.outputs = function.inputs, function.outputs
        self._private = {owner: method.function() for owner, method in private.items()}

    def seen_from(self, view: Viewpoint | None) -> Function:
        return self._private.get(view.class_name if view else "", self.function).seen_from(view)


class Guarded(_ByViewpoint):
    """A method that only some code may call."""

    def __init__(self, method: Method, function: Function) -> None:
        self.method, self.function = method, function
        self.name, self.inputs, self.outputs = function.name, function.inputs, function.outputs
        self._allowed: set[Viewpoint | None] = set()

    @property
    def help(self) -> str:  # type: ignore[override]
        return self.function.help

    def seen_from(self, view: Viewpoint | None) -> Function:
        if view not in self._allowed:
            method = self.method
            if not allows(method.access, method.definer, method.name, view):
                raise restricted_method(method.name, method.definer.name)
            self._allowed.add(view)
        return self.function
