"""What names mean to one piece of code: its file's functions, its private folder, its class and its imports."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import Function, Ref
from mgpu_kernel.runtime.dispatch import BoundMethod
from mgpu_kernel.runtime.objects.definition import Class
from mgpu_kernel.runtime.objects.members import Viewpoint, viewpoint_of
from mgpu_kernel.runtime.values import Value
from mgpu_kernel.syntax import tree

if TYPE_CHECKING:
    from mgpu_kernel.compiler.catalog import Catalog

Scope = Callable[[str], Ref]  # it may have the attribute `viewpoint`


class FileScope:
    """Functions by name as one file sees them: its own first, then its private folder's."""

    def __init__(self, catalog: Catalog, folder: Path | None, viewpoint: Viewpoint | None = None) -> None:
        self.catalog, self.viewpoint = catalog, viewpoint
        self.private = folder if folder is None or folder.name == "private" else folder / "private"
        self.local: dict[str, Ref] = {}
        self._late: dict[str | Path, Ref] = {}

    def in_role(self, role: str) -> FileScope:
        """The same names, for a class's constructor or a property's get or set method."""
        assert self.viewpoint is not None
        return self.in_class(self.viewpoint.class_name, role)

    def in_class(self, name: str, role: str = "") -> FileScope:
        scope = copy.copy(self)
        scope.viewpoint, scope._late = viewpoint_of(name, role), {}
        return scope

    def __call__(self, name: str) -> Ref:
        if name in self.local:
            return self.local[name]
        if "@" in name and self.viewpoint is not None:
            return self._late_ref(name, name, functools.partial(self._inherited, name))
        if (
            self.private
            and self.catalog.listing(self.private)
            and (file := self.catalog.file_in(self.private, name))
        ):
            return self._late_ref(file, name, functools.partial(self.catalog.load, file))
        return self.catalog.ref(name)

    def _late_ref(self, key: str | Path, name: str, find: Callable[[], Function]) -> Ref:
        if key not in self._late:
            self._late[key] = self.catalog.late_ref(name, find)
        return self._late[key]

    def _inherited(self, name: str) -> Function:
        """`method@Superclass`, or `@Superclass` for its constructor."""
        assert self.viewpoint is not None
        method_name, _, base_name = name.partition("@")
        cls = self.catalog.classes[self.viewpoint.class_name]
        base = cls.lineage.get(base_name)
        if base is None or base is cls or not (method_name or base in cls.bases):
            raise MatlabError(
                "MATLAB:class:notASuperclass",
                f"'{base_name}' is not a {'' if method_name else 'direct '}superclass of '{cls.name}'.",
            )
        if not method_name:
            return BaseConstructor(base)
        function = base.overloads[method_name] or base.statics[method_name]
        if function is None and method_name not in self.catalog.builtins():
            raise MatlabError(
                "MATLAB:class:undefinedMethod", f"The superclass '{base_name}' has no method '{method_name}'."
            )
        return function or BoundMethod(self.catalog.builtins()["builtin"], method_name)


class BaseConstructor(Function):
    """`obj@Base(args)`, which is given the object first."""

    def __init__(self, base: Class) -> None:
        self.name, self.base = base.name, base

    def call(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return self.base.initialise(args[0], args[1:], nargout)


class Imports:
    """A scope with imports in front: `a.b` makes `b` mean it, and `a.*` does so for all that `a` has."""

    def __init__(self, outer: Scope, imports: Iterable[str]) -> None:
        inherited = outer.imports if isinstance(outer, Imports) else []
        self.outer: Scope = outer.outer if isinstance(outer, Imports) else outer
        self.imports: list[str] = list(dict.fromkeys([*imports, *inherited]))
        self.viewpoint = getattr(outer, "viewpoint", None)
        self._named = {each.rpartition(".")[2]: each for each in self.imports}

    def __call__(self, name: str) -> Ref:
        catalog = context.active.catalog
        prefix = "?" if name.startswith("?") else ""
        first, dot, rest = name.removeprefix("?").partition(".")
        if first in self._named:
            return catalog.ref(prefix + self._named[first] + dot + rest)
        ref = self.outer(name)
        if ref is catalog.ref(name) and first.isidentifier():
            for each in self.imports:
                if each.endswith(".*") and catalog.begins_name(each[:-1] + first):
                    return catalog.ref(prefix + each[:-1] + first + dot + rest)
        return ref


def imports_in(body: list[tree.Stmt]) -> list[str]:
    """What the `import` statements of a function name. They hold for all of it."""
    found: list[str] = []
    for node in tree.walk(body):
        match node:
            case tree.Command("import", words):
                found += words
            case tree.Paren(tree.Name("import"), args):
                found += [each.value for each in args if isinstance(each, tree.Char | tree.String)]
    return found
