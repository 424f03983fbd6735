"""Asking what a class or an object has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.containers.structs import warn_of_struct_on_object
from mgpu_kernel.library.language.classes import class_name
from mgpu_kernel.runtime import context, dispatch
from mgpu_kernel.runtime.arguments import take_flags
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.objects import object_echo, properties
from mgpu_kernel.runtime.objects.definition import Class, library_type
from mgpu_kernel.runtime.objects.enumerations import Enumerated
from mgpu_kernel.runtime.objects.instances import Instance, UserObject
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StructArray,
    Value,
    cell_column,
    is_text,
    numel,
    object_array,
    to_str,
)

builtin = topic("Classes")

_OF_HANDLES = "addlistener delete eq findobj findprop ge gt isvalid le listener lt ne notify"
_OF_ENUMERATIONS = (
    "cellstr char eq intersect ismember ne setdiff strcmp strcmpi string strncmp strncmpi union"
)


def _name_of(subject: Value) -> str:
    """A class is given by its name, or by one of its objects."""
    return to_str(subject) if is_text(subject) else class_name(subject)


def _class_of(subject: Value) -> Class | None:
    return (
        subject.cls
        if isinstance(subject, UserObject)
        else context.active.catalog.find_class(_name_of(subject))
    )


def _library_type(subject: Value) -> type | None:
    if isinstance(subject, Object):
        return type(subject)
    context.active.catalog.library_class(_name_of(subject))
    return library_type(_name_of(subject))


def _listed(names: Iterable[str], what: str, subject: Value, nargout: int) -> Cell | None:
    names = list(names)
    if nargout:
        return cell_column(names)
    lines = "".join(f"    {name}\n" for name in names)
    title = f"for class {_name_of(subject)}"
    context.active.write(f"\n{what} {title}:\n\n{lines}\n" if names else f"\nNo {what.lower()} {title}.\n\n")
    return None


def property_names(subject: Value) -> list[str]:
    if isinstance(subject, UserObject):
        return object_echo.listed_names(subject)
    if cls := _class_of(subject):
        return [name for name, each in cls.properties.items() if each.is_listed]
    names = getattr(subject if isinstance(subject, Object) else _library_type(subject), "properties", ())
    return list(names) if isinstance(names, Iterable) else []


@builtin("properties", lazy=True)
def list_properties(subject: Value, *, nargout: int) -> Cell | None:
    """names = properties(X) is a column of the public properties of an object, or of a class by its name.

    Example:
        assert(isequal(properties('Point'), {'x'; 'y'}))
        classdef Point, properties, x, y, end, end
    """
    return _listed(property_names(subject), "Properties", subject, nargout)


@builtin("fieldnames", "fields", on=UserObject)
def fieldnames(subject: Any) -> Cell:
    return cell_column(list(subject.cls.properties) if subject.cls.is_old_style else property_names(subject))


def method_names(subject: Value, *, hidden: bool = False) -> list[str]:
    cls, names = _class_of(subject), set()
    if cls is not None:
        names = {
            name
            for name, each in cls.methods.items()
            if each.access == "public" and (hidden or "Hidden" not in each.flags)
        }
        names |= {cls.short_name} if cls.constructor_access == "public" and not cls.enumerators else set()
        names |= {*_OF_HANDLES.split() * cls.is_handle, *_OF_ENUMERATIONS.split() * bool(cls.enumerators)}
    elif kind := _library_type(subject):
        entries = context.active.catalog.builtins().items()
        names = {name for name, entry in entries if any(issubclass(kind, each) for each in entry.methods)}
    return sorted(name for name in names if name[0] != "_")


@builtin("methods", lazy=True)
def list_methods(subject: Value, *options: Value, nargout: int) -> Cell | None:
    """names = methods(X) is a column of the public methods of an object, or of a class by its name.

    methods(X, '-full') gives each with its inputs and outputs.

    Example:
        assert(isequal(methods('Point'), {'Point'; 'show'}))
        classdef Point, methods, function show(p), end, end, end
    """
    others, flags = take_flags(list(options), "-full")
    if others:
        raise MatlabError("MATLAB:methods:InvalidOption", "The only option is '-full'.")
    names, cls = method_names(subject), _class_of(subject)
    return _listed([_signature(cls, name) if flags else name for name in names], "Methods", subject, nargout)


def _signature(cls: Class | None, name: str) -> str:
    method = cls.methods.get(name) if cls else None
    if method is None:
        return name
    outputs = (
        f"[{', '.join(method.outputs)}] "
        if len(method.outputs) > 1
        else "".join(f"{x} " for x in method.outputs)
    )
    return f"{'Static ' * method.is_static}{outputs}{name}({', '.join(method.inputs)})"


@builtin("ismethod", lazy=True, pure=True)
def ismethod(subject: Value, name: Value) -> bool:
    """ismethod(X, name) is true if an object has a public method of that name.

    Example:
        assert(ismethod(containers.Map, 'keys') && ~ismethod(containers.Map, 'none'))
    """
    if isinstance(subject, Object) and not subject.is_user_defined:
        return dispatch.method_of(subject, to_str(name)) is not None
    return to_str(name) in method_names(subject)


@builtin("isprop", lazy=True)
def isprop(subject: Value, name: Value) -> Value:
    """isprop(X, name) is true for each object that has a property of that name.

    Example:
        assert(isprop(containers.Map, 'Count') && ~isprop(struct('a', 1), 'a'))
    """
    word = to_str(name) if is_text(name) else ""
    if isinstance(subject, UserObject):
        found = [properties.property_of(each, word) is not None for each in subject.items()]
        found = [word in property_names(subject)] if found == [False] else found
        return np.array(found, bool).reshape((1, 1) if len(found) == 1 else subject.shape, order="F")
    try:
        return isinstance(subject, Object) and subject.get_field(word) is not None
    except MatlabError:
        return False


@builtin("superclasses", lazy=True)
def superclasses(subject: Value, *, nargout: int) -> Cell | None:
    """names = superclasses(X) is a column of the classes that an object, or a class by its name, inherits from.

    Example:
        assert(isequal(superclasses('Node'), {'handle'}))
        classdef Node < handle, end
    """
    if cls := _class_of(subject):
        names = [name for name, each in cls.lineage.items() if each is not cls and "Hidden" not in each.flags]
    else:
        names = list(getattr(_library_type(subject), "superclasses", ()))
    return _listed(names, "Superclasses", subject, nargout)


@builtin("events", lazy=True)
def list_events(subject: Value, *, nargout: int) -> Cell | None:
    """names = events(X) is a column of the events that anybody may listen to, of an object or a class.

    Example:
        assert(isequal(events('Node'), {'Changed'; 'ObjectBeingDestroyed'}))
        classdef Node < handle, events, Changed, end, end
    """
    cls = _class_of(subject)
    names = [name for name, (_, access, _) in cls.events.items() if access == "public"] if cls else []
    return _listed(names, "Events", subject, nargout)


@builtin("enumeration", lazy=True)
def enumeration(subject: Value, *, nargout: int) -> Value:
    """[members, names] = enumeration(X) lists an enumeration, given its name or one of its members.

    Example:
        [members, names] = enumeration('Suit');
        assert(members(2) == Suit.Black && isequal(names, {'Red'; 'Black'}))
        classdef Suit, enumeration, Red, Black, end, end
    """
    cls = _class_of(subject)
    members = cls.enumerated if cls else {}
    if not nargout:
        return _listed(members, "Enumeration members", subject, 0)
    if cls is None or not members:
        return np.zeros((0, 1)), cell_column([])
    return cls.array.of(members.values(), (len(members), 1)), cell_column(list(members))


@builtin("isenum", lazy=True, pure=True)
def isenum(value: Value) -> bool:
    """isenum(X) is true for members of an enumeration.

    Example:
        assert(isenum(Suit.Red) && ~isenum(1))
        classdef Suit, enumeration, Red, Black, end, end
    """
    return isinstance(value, Enumerated)


def _all_values(value: Instance) -> dict[str, Value]:
    values = {}
    for name, prop in {**value.cls.properties, **value.added}.items():
        try:
            values[name.replace(".", "_")] = properties.value_of(value, prop)
        except Exception as failure:
            caught(failure)
    return values


@builtin("struct", on=UserObject, lazy=True)
def as_struct(*args: Value) -> Value:
    """struct(X) has all the properties of an object, whatever their access."""
    if len(args) != 1:
        return context.active.catalog.builtins()["struct"].general(args, 1)[0]
    (value,) = args
    if value.cls.is_old_style:
        return StructArray(
            object_array(map(_all_values, value.items()), value.shape), list(value.cls.properties)
        )
    warn_of_struct_on_object()
    if not numel(value):
        return StructArray(np.empty(value.shape, object), list(value.cls.properties))
    return _all_values(value.items()[0])
