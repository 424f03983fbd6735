"""Values as bytes, with the MATLAB functions that they may call.

A function travels as its syntax tree and is compiled where it arrives. Those that the sender's catalog finds
by name follow the value, for the receiver's catalog. Local and private ones go in the `Scope` of their user.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import io
import pickle
import re
import types
import uuid
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mgpu_kernel.compiler import ir, support
from mgpu_kernel.compiler.classes import ClassdefSource
from mgpu_kernel.compiler.functions import NestedFunction, Script, UserFunction, fixed_ref
from mgpu_kernel.compiler.scopes import FileScope
from mgpu_kernel.compiler.statements import compile_body
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.objects import Handle
from mgpu_kernel.library.files.special_states import on_device
from mgpu_kernel.library.language.calling import Cleanup
from mgpu_kernel.library.language.evaluation import Inline
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import MISSING, AnonymousHandle, Function, NamedHandle, Ref
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.objects import lifetime
from mgpu_kernel.runtime.objects.definition import Class
from mgpu_kernel.runtime.objects.instances import Instance, InstanceArray
from mgpu_kernel.runtime.registry import Builtin
from mgpu_kernel.runtime.sparse.sparse_matrix import Sparse
from mgpu_kernel.runtime.values import Boxed, Value, gather
from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.source import Source

_KEPT_FUNCTIONS = 256
_LONGEST_SEARCHED = 256  # characters of a text, or elements of a cell, that may name functions


def cannot_travel(class_name: str) -> MatlabError:
    return MatlabError(
        "parallel:lang:CannotSerialize", f"A value of class {class_name} cannot be sent to or from a worker."
    )


def _names_in(item: Any) -> Iterator[str]:
    """What code or a value may call: its names, with their packages, and the words of its texts."""
    if isinstance(item, str):
        if len(item) <= _LONGEST_SEARCHED:
            yield from re.findall(r"[A-Za-z]\w*(?:\.[A-Za-z]\w*)*", item, re.ASCII)
    elif isinstance(item, Boxed):
        if item.data.size <= _LONGEST_SEARCHED:
            yield from _names_in(item.items())
    elif isinstance(item, list | dict):
        for each in item.values() if isinstance(item, dict) else item:
            yield from _names_in(each)
    elif isinstance(item, tree.Node):
        yield from ir.mentioned_names(item)
        for node in tree.walk(item):
            if isinstance(node, tree.Char | tree.String | ir.Constant):
                yield from _names_in(node.value)
            elif isinstance(node, tree.Field) and (dotted := _dotted(node)):
                yield dotted


def _dotted(node: tree.Expr) -> str:
    if isinstance(node, tree.Field):
        return (base := _dotted(node.base)) and f"{base}.{node.name}"
    return node.name if isinstance(node, tree.Name | ir.Variable) else ""


class Scope:
    """Functions by name, as some code saw them at home."""

    def __init__(self, viewpoint: Any = None) -> None:
        self.refs: dict[str, Ref] = {}
        self.viewpoint = viewpoint

    @classmethod
    def of(cls, ref: Callable[[str], Ref], *users: Any) -> Scope:
        scope = cls(getattr(ref, "viewpoint", None))
        scope.refs = {name: ref(name) for name in sorted(set(_names_in(list(users))))}
        return scope

    def __call__(self, name: str) -> Ref:
        return self.refs.get(name) or context.active.catalog.ref(name)


class _Identities:
    """A function that arrives again is the same one, with its compiled code and persistent variables."""

    def __init__(self) -> None:
        self.tokens: weakref.WeakKeyDictionary[UserFunction, str] = weakref.WeakKeyDictionary()
        self.functions: weakref.WeakValueDictionary[str, UserFunction] = weakref.WeakValueDictionary()
        self.kept: collections.deque[UserFunction] = collections.deque(maxlen=_KEPT_FUNCTIONS)

    def token_of(self, function: UserFunction) -> str:
        token = self.tokens.setdefault(function, uuid.uuid4().hex)
        self.functions[token] = function
        return token


# What rebuilds each kind of thing. Whatever may lead back to the thing itself is filled in afterwards.


def _function(
    token: str, definition: tree.Function, source: Source, shared: set[str], viewpoint: Any
) -> UserFunction:
    known = context.active.state(_Identities)
    if (function := known.functions.get(token)) is None:
        parent: Any = types.SimpleNamespace(names=shared, shared=shared) if shared else None
        function = known.functions[token] = UserFunction(definition, source, Scope(viewpoint), parent)
        known.tokens[function] = token
        known.kept.append(function)
    return function


def _fill_scope(function: UserFunction | Script, refs: dict[str, Ref]) -> None:
    if isinstance(function.ref, Scope):
        for name, new in refs.items():
            old = function.ref.refs.setdefault(name, new)
            if old is not new and old is not context.active.catalog.ref(name):  # its file may have changed
                old.find = lambda ref, args, new=new: new.find(new, args)  # type: ignore[misc]
                old.unbind()


def _catalog_ref(name: str) -> Ref:
    return context.active.catalog.ref(name)


def _builtin(name: str) -> Builtin:
    return context.active.catalog.builtins()[name]


def _class(name: str) -> Class:
    return context.active.catalog.class_named(name)


def _instance(cls: Class) -> Instance:
    return cls.scalar() if cls.has_fields or not cls.is_old_style else type(cls.one())()


def _fill_instance(made: Instance, state: Any) -> None:
    made.fields, made.core, is_deleted = state
    if is_deleted:
        lifetime.invalidate(made)


def _instances(cls: Class, elements: np.ndarray) -> InstanceArray:
    return cls.array(elements)


class _SentClass(ClassdefSource):
    """One that need not go back."""


def _cell_classes() -> list[Any]:
    """The classes that cells have defined, for a worker. It finds those of files on its own path."""
    sources: Any = context.active.catalog.cell_classes.values()
    return [
        (each.definition, each.source, each.scope.local)
        for each in sources
        if not isinstance(each, _SentClass)
    ]


def _define_classes(sent: list[Any]) -> None:
    catalog, changed = context.active.catalog, []
    for definition, source, local in sent:
        known = catalog.cell_classes.get(definition.name)
        if known is None or known.source.text != source.text:
            scope = FileScope(catalog, None).in_class(definition.name)
            scope.local.update(local)
            changed.append(_SentClass(definition.name, definition, source, scope))
    if changed:
        catalog.define_classes(changed)


def _missing() -> Ref:
    return MISSING


def _closure(code: ir.Closure, source: Source, name: str, scope: Scope) -> AnonymousHandle:
    code = dataclasses.replace(code, captures=[ir.Variable(each.name, "frame") for each in code.captures])
    unit = Unit(source, name, scope, support.NAMES)
    compile_body(unit, [tree.Assign(ir.Variable("_", "frame"), code, False)], (), set())
    frame = Frame({each.name: MISSING for each in code.captures}, scope)
    unit.run(frame)
    return frame.variables["_"]


def _fill_closure(handle: AnonymousHandle, captured: dict[str, Value]) -> None:
    handle.captured.update(captured)


def _nested(function: UserFunction, enclosing: Frame) -> NestedFunction:
    return NestedFunction(function, lambda: enclosing)


def _frame() -> Frame:
    return Frame({}, context.active.catalog.ref)


def _fill_frame(frame: Frame, variables: dict[str, Value]) -> None:
    frame.variables.update(variables)


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.catalog = context.active.catalog
        self.wanted: dict[str, Function] = {}  # found by name, and not yet packed
        self._asked: set[str] = set()

    def want(self, name: str) -> None:
        if name not in self._asked:
            self._asked.add(name)
            try:
                function = self.catalog.find(name)
            except (MatlabError, OSError):  # a faulty file matters only if it is called
                return
            if isinstance(function, UserFunction | Script):
                self.wanted[name] = function

    def reducer_override(self, item: Any) -> Any:
        match item:
            case np.dtype() if item.names is None:
                return np.dtype, (item.str,)  # the very object, for code that compares by `is`
            case Lazy():
                return on_device, (gather(item, "A worker"), item.pinned, item.node.labels)
            case tree.Node() if item.note is not None:  # what the compiler has learnt here stays here
                state = {name: getattr(item, name) for name in ("span", *tree.child_fields(item))}
                return object.__new__, (type(item),), (None, state | {"note": None})
            case Sparse():
                return Sparse, (item.matrix,)
            case Ref():
                return self._ref(item)
            case Class():
                return _class, (item.name,)
            case Instance() if item.member:
                return item.cls.one, (item.member,)
            case Instance():
                return (
                    _instance,
                    (item.cls,),
                    (item.fields, item.core, item.is_deleted),
                    None,
                    None,
                    _fill_instance,
                )
            case InstanceArray():
                return _instances, (item.cls, item.data)
            case Builtin():
                return _builtin, (item.name,)
            case UserFunction():
                token = context.active.state(_Identities).token_of(item)
                refs = Scope.of(item.ref, item.definition).refs
                return (
                    _function,
                    (token, item.definition, item.source, item.shared, getattr(item.ref, "viewpoint", None)),
                    refs,
                    None,
                    None,
                    _fill_scope,
                )
            case Script():
                refs = Scope.of(item.ref, item.body).refs
                return (
                    Script,
                    (item.name, item.source, item.body, Scope(getattr(item.ref, "viewpoint", None))),
                    refs,
                    None,
                    None,
                    _fill_scope,
                )
            case NestedFunction():
                return _nested, (item.function, item.enclosing())
            case Frame():
                names = set(_names_in(item.function.definition.nested)) if item.function else item.variables
                shared = {name: item.home(name)[name] for name in names if name in item.home(name)}
                return _frame, (), shared, None, None, _fill_frame
            case NamedHandle():
                return NamedHandle, (item.ref,)
            case Inline():
                return Inline, (item.formula, item.names), item.captured, None, None, _fill_closure
            case AnonymousHandle():
                unit = item.forms.unit
                code = (item.code, unit.source, unit.name, Scope.of(unit.ref, item.code, item.captured))
                return _closure, code, item.captured, None, None, _fill_closure
            case Handle() | Cleanup():
                raise cannot_travel(item.class_name)
        return _without_caches(item)

    def _ref(self, ref: Ref) -> Any:
        if ref is MISSING:
            return _missing, ()
        by_name = self.catalog.ref(ref.name)
        if ref is not by_name and ref is not self.catalog.lasting(by_name):
            return fixed_ref, (ref.find(ref, ()),)
        self.want(ref.name)
        return _catalog_ref, (ref.name,)


def _without_caches(item: Any) -> Any:
    """What an object can work out again, such as a factorization, stays behind."""
    kind, state = type(item), getattr(item, "__dict__", {})
    cached = {name for name in state if isinstance(getattr(kind, name, None), functools.cached_property)}
    if not cached or "__reduce__" in vars(kind) or not kind.__module__.startswith("mgpu_kernel."):
        return NotImplemented
    return object.__new__, (kind,), {name: value for name, value in state.items() if name not in cached}


def pack(value: Any, *, with_cells: bool = False) -> bytes:
    """`with_cells` adds every function that cells have defined, since code may compute a name."""
    file = io.BytesIO()
    packer = _Packer(file)
    for name in packer.catalog.from_cells if with_cells else ():
        packer.want(name)
    try:
        packer.dump(_cell_classes())
        packer.dump(value)
        while packer.wanted:
            packer.dump(packer.wanted.popitem())
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise MatlabError(
            "parallel:lang:CannotSerialize", f"A value cannot be sent to or from a worker: {error}."
        ) from error
    packer.dump(None)
    return file.getvalue()


def unpack(data: bytes) -> tuple[Any, dict[str, Any]]:
    """The value, and the functions that came with it by name."""
    unpickler = pickle.Unpickler(io.BytesIO(data))
    _define_classes(unpickler.load())
    return unpickler.load(), dict(iter(unpickler.load, None))
