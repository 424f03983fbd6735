"""How an object is shown."""

from __future__ import annotations

from typing import Any

from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.display import disp_text, field_lines
from mgpu_kernel.runtime.display.style import size_text, wrapped
from mgpu_kernel.runtime.objects import properties
from mgpu_kernel.runtime.values import DTYPES, Value, numel


def listed_names(value: Any) -> list[str]:
    """The properties that anybody may see."""
    members = {**value.cls.properties, **getattr(value, "added", {})}
    inherited = getattr(value.core, "properties", ())
    return [*(name for name, each in members.items() if each.is_listed), *inherited]


def listed_values(value: Any) -> dict[str, Value]:
    """The values of the listed properties, but for those whose get method fails."""
    values, last_error = {}, context.active.last_error
    for name in listed_names(value):
        try:
            prop = properties.property_of(value, name)
            values[name] = (
                value.unknown_member(name, 1)[0] if prop is None else properties.value_of(value, prop)
            )
        except Exception as failure:
            caught(failure)
    context.active.last_error = last_error
    return values


def title(value: Any) -> str:
    name, size = value.cls.short_name, size_text(value.shape)
    if numel(value) == 1 or hasattr(value, "fields"):
        return name if numel(value) == 1 else f"{size} {name}"
    kinds = sorted({each.cls.short_name for each in value.items()})
    if len(kinds) > 1:
        return f"{size} heterogeneous {name} ({', '.join(kinds)}) array"
    return f"{size} {'' if numel(value) else 'empty '}{name} array"


def _member_lines(value: Any) -> list[str]:
    rows = value.names().reshape(value.shape[0], -1, order="F").tolist() if numel(value) else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return wrapped(
        [[f"    {name:<{width}}" for name, width in zip(row, widths, strict=True)] for row in rows]
    )


def default_lines(value: Any) -> list[str]:
    cls = value.cls
    if cls.is_old_style:
        return [f"\t{cls.name} object: {'-by-'.join(map(str, value.shape))}"]
    if cls.enumerators:
        heading = title(value).replace(" array", " enumeration array") + " enumeration" * (numel(value) == 1)
        return [f"  {heading}", *([""] if numel(value) else []), *_member_lines(value)]
    if getattr(value, "is_deleted", False):
        return [f"  handle to deleted {cls.short_name}"]
    if hasattr(value, "fields"):
        body = field_lines(listed_values(value))
    else:
        body = [f"    {name}" for name in listed_names(value)]
    if cls.library_base in DTYPES:
        data = [f"  {cls.library_base} data:", *disp_text(value.inherited_value()).rstrip("\n").split("\n")]
        return [
            f"  {title(value)}{' with properties' if body else ''}:",
            "",
            *body,
            *([""] if body else []),
            *data,
        ]
    return (
        [f"  {title(value)} with properties:", "", *body]
        if body
        else [f"  {title(value)} with no properties."]
    )


def echo_lines(value: Any) -> list[str]:
    """What stands under the name: what the class's `disp` prints, if it has one."""
    if "disp" not in value.cls.methods:
        return default_lines(value)
    captures = context.active.captures
    captures.append(context.Recorder())
    try:
        value.user_method("disp").call((value,), 0)
    finally:
        printed = captures.pop()
    return printed.text.removesuffix("\n").removesuffix("\n").split("\n")


def disp_lines(value: Any) -> list[str]:
    return [*(_member_lines(value) if value.cls.enumerators else default_lines(value)), ""]
