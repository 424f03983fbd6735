"""The values that other values hold."""

from __future__ import annotations

from collections.abc import Iterable

from mgpu_kernel.runtime.calls import AnonymousHandle
from mgpu_kernel.runtime.values import Boxed, Record, Value


def _held_by(value: Value, most: int | None) -> Iterable[Value]:
    if type(value) is dict:
        return value.values()
    if isinstance(value, Boxed):
        return value.data.flat[: most and most + 1].tolist()
    if isinstance(value, Record):
        return (value.fields,)
    return (value.captured,) if type(value) is AnonymousHandle else ()


def reached(roots: Iterable[Value], most: int | None = None) -> list[Value]:
    """Some values, and all that they hold. The search stops once it has found more than `most`."""
    found, seen = list(roots), set[int]()
    for holder in found:
        if (most is None or len(found) <= most) and id(holder) not in seen:
            seen.add(id(holder))
            found += _held_by(holder, most)
    return found
