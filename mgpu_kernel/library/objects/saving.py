"""What `save` keeps of an object: its class's name, and its stored properties or what `saveobj` gives."""

from __future__ import annotations

import weakref
from typing import Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.objects import lifetime, properties
from mgpu_kernel.runtime.objects.definition import Class
from mgpu_kernel.runtime.objects.instances import Instance, UserObject
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value
from mgpu_kernel.runtime.warning_state import warn


def _class(name: str) -> Class:
    return context.active.catalog.class_named(name)


def _contents(value: Any) -> tuple[bool, Value, Value]:
    """Whether it is the object's own properties, rather than a struct from `saveobj`; those; and its core."""
    if (saveobj := value.user_method("saveobj")) is not None:
        value = saveobj.one(value)
        if not isinstance(value, Instance):
            return False, value, None
    members = value.cls.properties | dict(value.added)
    kept = (name for name in value.fields if "Transient" not in members[name].flags)
    return True, {name: value.fields[name] for name in kept}, value.core


def _blank(cls: Class) -> Any:
    return cls.one() if cls.is_old_style or "ConstructOnLoad" in cls.flags else cls.blank()


def _filled(made: Any, is_own: bool, saved: Value, core: Value) -> Value:
    """Set methods run, as in MATLAB. `loadobj` gets a struct where the properties no longer fit the class."""
    cls, problem = made.cls, "" if is_own else "it was saved as a struct, and the class has no loadobj method"
    loadobj = cls.methods.get("loadobj")
    if core is not None:
        made.core = core
    for name, value in saved.items() if is_own else ():
        try:
            if "dynamicprops" in cls.lineage and name not in cls.properties:
                call_builtin("_add_property", made, name)
            prop = properties.property_of(made, name)
            if prop is None or "Constant" in prop.flags:
                raise MatlabError("", f"the class no longer has the property '{name}'")
            made = properties.put(made, prop, value, True, None)
        except Exception as failure:
            problem = caught(failure).message
    if loadobj is not None:
        return loadobj.load().one(saved if problem else made)
    if problem:
        warn("MATLAB:class:loadError", f"While loading an object of class '{cls.name}': {problem}")
    return made if is_own else saved


class _Handle:
    """Stands for a handle object in the file's table of them, so that sharing and cycles survive."""

    is_handle = True
    target: Any = None

    def made(self, name: str) -> Any:
        if self.target is None:
            self.target = _blank(_class(name))
        return self.target

    def saved_state(self) -> Any:
        return self.target.class_name, None if self.target.is_deleted else _contents(self.target)

    def restore_state(self, state: Any) -> None:
        name, contents = state
        if contents is None:
            lifetime.invalidate(self.made(name))
        else:
            self.target = _filled(self.made(name), *contents)


class _Handles(weakref.WeakValueDictionary[int, _Handle]):
    """By the id of their objects. The save in progress keeps them alive."""


def state_of(value: UserObject) -> Any:
    if not isinstance(value, Instance):
        return value.class_name, "array", value.element_array()
    if value.member:
        return value.class_name, "member", value.member
    if not value.is_handle:
        return value.class_name, "value", _contents(value)
    entry = context.active.state(_Handles).setdefault(id(value), _Handle())
    entry.target = value
    return value.class_name, "handle", entry


def restored(state: Any) -> Value:
    name, kind, saved = state
    if kind == "handle":
        return saved.made(name)
    cls = _class(name)
    if kind == "array":
        if not all(isinstance(each, Instance) for each in saved.flat):
            raise MatlabError(
                "MATLAB:class:loadError", f"An element of an array of '{name}' is no longer one."
            )
        return cls.array(saved).like(saved)
    if kind == "member" and not cls.enumerators:  # the call would run a constructor
        raise MatlabError("MATLAB:class:loadError", f"The class '{name}' is no longer an enumeration.")
    return cls.one(saved) if kind == "member" else _filled(_blank(cls), *saved)
