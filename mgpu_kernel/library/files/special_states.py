"""How `save` keeps what is more than data: function handles, arrays on a device, and parts of the session."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.compiler.functions import NestedFunction, UserFunction, fixed_ref
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.kinds import CLASSES
from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.library.files.disk_access import builtin
from mgpu_kernel.library.language.evaluation import Inline, evaluate, str2func
from mgpu_kernel.library.objects import saving
from mgpu_kernel.library.random.twister import Twister
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import AnonymousHandle, Function, FunctionHandle, NamedHandle, Ref
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.messages import invalid_handle
from mgpu_kernel.runtime.objects.instances import UserObject
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import Object, Value, gather, normalize


class Form(NamedTuple):
    name: str
    kind: type
    state_of: Callable[[Any], Any]
    restore: Callable[[Any], Any]


class Deleted(Object):
    """What a pool, a future or a cleanup task is after `load`."""

    def __init__(self, class_name: str) -> None:
        self.class_name = class_name

    def get_field(self, name: str) -> Value:
        raise invalid_handle()

    def describe(self) -> str:
        return f"  handle to deleted {self.class_name.rpartition('.')[2]}"


@builtin("isvalid", on=Deleted)
def isvalid(handle: Deleted) -> bool:
    """A pool, a future or an onCleanup that was saved and loaded is not valid.

    Example:
        c = onCleanup(@() 1); save task c, back = load('task');
        assert(~isvalid(back.c))
    """
    return False


def _deleted_graphic(kind: str) -> Graphic:
    graphic = Graphic(kind if kind in CLASSES else "placeholder")
    graphic.deleted = True
    return graphic


def on_device(value: Value, pinned: bool, labels: str | None = None) -> Value:
    """A host array as the gpuArray or dlarray that it was."""
    engine = context.active.engine
    if labels is not None:
        value = engine.alias(engine.lift(value), labels)
    return engine.pin(engine.lift(value)) if pinned else value


def _twister(words: np.ndarray) -> Twister:
    twister = Twister()
    twister.set_state(np.append(words[:624], min(words[624], 624)).astype(np.uint32))
    return twister


class _Workspace:
    """The variables that nested functions share with one call of the function around them."""

    is_handle = True

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    def saved_state(self) -> Any:
        frame, outer = self.frame, self.frame.function
        if outer.shared:
            raise MatlabError(
                "mgpu:save:unsupportedValue", "it holds a handle to a function that is nested twice"
            )
        used = set().union(*(each.names for each in outer.nested))
        return (
            outer.name,
            outer.source.file,
            {name: frame.get(name) for name in frame.names() if name in used},
        )

    def restore_state(self, state: Any) -> None:
        name, file, variables = state
        outer = _function_in(name, file, context.active.frame.ref)
        if not isinstance(outer, UserFunction):
            raise MatlabError("MATLAB:UndefinedFunction", f"The function '{name}' was not found")
        self.frame = Frame({each: outer.ref(each) for each in outer.names} | variables, outer.ref, outer)
        workspace = weakref.ref(self.frame)
        for nested in outer.nested:
            ref = self.frame.variables[nested.name] = fixed_ref(NestedFunction(nested, workspace))
            ref.workspace = workspace


class SavedWorkspaces(dict[int, _Workspace]):
    """Those of the save in progress, by frame, so that two handles into one call go on sharing it."""


def _function_in(name: str, file: str, fallback: Callable[[str], Ref]) -> Function:
    """A function as a file sees it. The file may have moved to another folder of the path."""
    catalog, path = context.active.catalog, Path(file)
    found = path if path.suffix == ".m" and path.is_file() else file and catalog.file_of(path.stem)
    ref = (getattr(catalog.load(found), "ref", fallback) if found else fallback)(name)
    return ref.find(ref, ())


def _place_of(ref: Ref) -> Any:
    """The name of a function, and where to find it if the name is not enough."""
    catalog = context.active.catalog
    try:
        function = None if ref is catalog.ref(ref.name) or not ref.name else ref.find(ref, ())
    except MatlabError:  # a handle may name no function
        function = None
    if isinstance(function, NestedFunction) and (frame := function.enclosing()):
        return ref.name, context.active.state(SavedWorkspaces).setdefault(id(frame), _Workspace(frame))
    return ref.name, function.source.file if isinstance(function, UserFunction) else ""


def _ref_to(name: str, place: str | _Workspace) -> Ref:
    scope = context.active.frame.ref
    if not place:
        return scope(name)

    @functools.cache
    def function() -> Function:
        if isinstance(place, str):
            return _function_in(name, place, scope)
        ref = place.frame.variables[name]
        return ref.find(ref, ())

    return Ref(name, lambda ref, args: function())


def _closure_state(handle: AnonymousHandle) -> Any:
    values = {name: each for name, each in handle.captured.items() if type(each) is not Ref}
    places = [_place_of(each) for each in handle.captured.values() if type(each) is Ref]
    return handle.text, values, [place for place in places if place[1]]


def closure(text: str, values: dict[str, Value], places: Sequence[Any] = ()) -> FunctionHandle:
    """A handle from its text, which is refused if it is more than a handle. Nothing is called."""
    handle = str2func(text)
    if not isinstance(handle, AnonymousHandle):
        return handle
    refs, scope = {name: _ref_to(name, place) for name, place in places}, context.active.frame.ref
    return evaluate(text, Frame(dict(values), lambda name: refs.get(name) or scope(name)), 1)[0]


def _refuse_handle(handle: Any) -> Any:
    raise MatlabError("mgpu:save:unsupportedValue", "it holds a function handle of an unknown kind")


_SESSION_BOUND = Form("deleted", Deleted, lambda item: item.class_name, Deleted)
FORMS = {
    form.name: form
    for form in (  # the first that fits is used
        Form("inline", Inline, lambda item: (item.formula, list(item.names)), lambda state: Inline(*state)),
        Form("closure", AnonymousHandle, _closure_state, lambda state: closure(*state)),
        Form("named", NamedHandle, lambda item: _place_of(item.ref), lambda at: NamedHandle(_ref_to(*at))),
        Form("function", FunctionHandle, _refuse_handle, _refuse_handle),
        Form(
            "lazy",
            Lazy,
            lambda item: (gather(item, "save"), item.pinned, item.node.labels),
            lambda state: on_device(normalize(state[0]), *state[1:]),
        ),
        Form("object", UserObject, saving.state_of, saving.restored),
        Form("sparse", Sparse, lambda item: item.matrix, Sparse.of),
        Form("twister", Twister, Twister.get_state, _twister),
        Form("graphic", Graphic, lambda item: item.kind, _deleted_graphic),
        _SESSION_BOUND,
    )
}


@functools.cache
def form_of(kind: type) -> Form | None:
    if not getattr(kind, "outlives_session", True):
        return _SESSION_BOUND
    return next((form for form in FORMS.values() if issubclass(kind, form.kind)), None)
