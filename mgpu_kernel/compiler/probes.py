"""What running code has seen at each of its operations, for the compiler of regions to speculate on.

Generated code calls an operation by a name of its own. At first that name holds a watcher, which takes a few
samples and then puts the operation itself in its place. So a probe costs nothing once it has done its work.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.kinds import Anonymous, Held, Kind, hint_of, join, kind_of
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.runtime import subscripts
from mgpu_kernel.runtime.calls import AnonymousHandle, NamedHandle, Ref
from mgpu_kernel.runtime.values import Boxed, Cell, Object, Record, StructArray, Value
from mgpu_kernel.syntax import tree

_FIRST_RUNS = 1
_ALL_SAMPLED, _SAMPLED_EVERY = 6, 7  # runs
_MOST_RESULTS = 12
_MOST_HANDLES = 12
_ARRAYS = (np.ndarray, Lazy)


class Probe:
    """What one operation has seen. It holds no value, but for the numbers that were scalar arguments."""

    samples = 0
    kinds: Sequence[Kind] = ()  # of each result; for a store, of what its last subscripts indexed
    is_list = False  # whether the number of results has varied
    size = 0  # the most elements that a result has had; for a store, its subscripts
    has_objects = False  # whether an operand was one
    has_fractions = False  # in the start or the step of a range
    callee: Any = None  # the `Ref`, the method or the anonymous function's probe that was last called here
    handles: Sequence[Any] = ()  # the hints of those that have been called here
    arguments: Sequence[Any] = ()  # of the last run: each a float, or the shape of an array
    function_name = ""  # the last that `feval` was given here
    has_varied = False  # whether those shapes have
    is_store = grows = path_grows = False  # whether the array stored into has grown, or one that holds it
    caution = 0  # 1: compile the general form; 2: call the interpreter; 3: for the operands too
    site: Any = None  # a loop's `LoopSite`, or an anonymous function's tier
    watchers: Sequence[Watcher] = ()
    contents: Mapping[int, Kind] = {}  # of some elements of each cell that `cellfun` was given, by position
    blamed: Probe | None = None  # the probe that learns in its place, if it is of no node of the text

    def kind(self, position: int = 0) -> Kind | None:
        return self.kinds[position] if position < len(self.kinds) else None

    def arm(self, runs: int) -> None:
        for watcher in self.watchers:
            watcher.arm(runs)

    def forget(self) -> None:
        """Go back to before the first run."""
        site, watchers = self.site, [each for each in self.watchers if each.is_in_original]
        vars(self).clear()
        self.site, self.watchers = site, watchers
        self.arm(_FIRST_RUNS)

    def see(self, results: Sequence[Value]) -> None:
        results = results[:_MOST_RESULTS]
        self.is_list |= bool(self.samples) and len(results) != len(self.kinds)
        self.samples += 1
        self.kinds = [join(self.kind(position), kind_of(each)) for position, each in enumerate(results)]
        self.size = max([self.size, *(each.size for each in results if type(each) in _ARRAYS)])

    def see_operands(self, operands: Sequence[Value]) -> None:
        base: Any = operands[0] if operands else None
        if type(base) in (Ref, NamedHandle, AnonymousHandle):
            self.callee = (
                base if type(base) is Ref else base.ref if type(base) is NamedHandle else base.origin
            )
            operands = operands[1] if len(operands) > 1 and type(operands[1]) is list else operands[1:]
            called = operands[0] if type(base) is Ref and base.name == "feval" and operands else base
            if type(called) is str:
                self.function_name = called
            elif type(called) in (NamedHandle, AnonymousHandle):
                self._see_handle(hint_of(kind_of(called)))
        seen = [x.shape if type(x) in _ARRAYS else x if type(x) is float else None for x in operands]
        self.has_varied |= any(
            a != b and tuple in (type(a), type(b)) for a, b in zip(seen, self.arguments, strict=False)
        )
        self.has_fractions |= any(type(each) is float and not each.is_integer() for each in seen[:2])
        self.has_objects |= any(_is_opaque(each) and each.precedence for each in operands)
        if type(base) is Ref and (owner := next((x for x in operands if isinstance(x, Record)), None)):
            self.callee = owner.user_method(base.name) or base
        self.arguments = seen
        if type(base) is Ref and base.name == "cellfun":
            self.contents = {
                at: functools.reduce(join, map(kind_of, _some(cell)), self.contents.get(at))  # type: ignore[misc]
                for at, cell in enumerate(operands)
                if type(cell) is Cell
            }

    def _see_handle(self, hint: Any) -> None:
        if type(hint) not in (Ref, Anonymous):
            return
        for at, known in enumerate(self.handles):
            if identity_of(known) is identity_of(hint):
                joined = hint_of(join(Held(known), Held(hint))) or known
                self.handles = [*self.handles[:at], joined, *self.handles[at + 1 :]]
                return
        if len(self.handles) < _MOST_HANDLES:
            self.handles = [*self.handles, hint]


def identity_of(hint: Ref | Anonymous) -> Any:
    """What a handle holds that tells which function it is."""
    return hint.origin if type(hint) is Anonymous else hint


def _some(cell: Cell) -> Sequence[Value]:
    return cell.data.flat[:: cell.data.size // _MOST_RESULTS + 1].tolist()


def _is_opaque(value: Value) -> bool:
    return isinstance(value, Object) and not isinstance(value, Record)


def probe_of(node: tree.Node) -> Probe:
    if node.note is None:
        node.note = Probe()
    return node.note


class Watcher:
    """Of an operation that gives one value. It takes a new name among the globals of generated code."""

    def __init__(
        self, node: tree.Node, names: dict[str, Any], operation: Callable[..., Any], afterwards: Any
    ) -> None:
        self.node, self.probe, self.names, self.name = node, probe_of(node), names, f"s{len(names)}"
        self.operation, self.afterwards = operation, afterwards
        self.probe.watchers = [*self.probe.watchers, self]
        self.arm(_FIRST_RUNS)

    @property
    def is_in_original(self) -> bool:
        """Whether it is in the interpreter's own code, and not in what was written for a region to call."""
        return self.names["__unit__"].original is self.names["__unit__"]

    def arm(self, runs: int) -> None:
        self.runs, self.stop = 0, runs
        self.names[self.name] = self.watch

    def watch(self, *operands: Any) -> Any:
        self.runs = runs = self.runs + 1
        if runs >= self.stop:
            self.names[self.name] = self.afterwards
        if runs > _ALL_SAMPLED and runs % _SAMPLED_EVERY:
            return self.operation(*operands)
        return self.sample(operands)

    def sample(self, operands: Sequence[Any]) -> Any:
        self.probe.see_operands(self.arguments(operands))
        result = self.operation(*operands)
        self.probe.see(self.results(result))
        return result

    def arguments(self, operands: Sequence[Any]) -> Sequence[Any]:
        return operands

    def results(self, result: Any) -> Sequence[Value]:
        return (result,)


class ListWatcher(Watcher):
    def results(self, result: Any) -> Sequence[Value]:
        return result


class MemberWatcher(Watcher):
    """Of `base.name(args)` in one step. It samples the field too."""

    def arguments(self, operands: Sequence[Any]) -> Sequence[Any]:
        base, name, _, *args = operands
        fields = base if type(base) is dict else getattr(base, "fields", None)
        if type(fields) is not dict or name not in fields:
            if isinstance(base, Record):
                self.probe.callee = base.user_method(name)
            return (base, *args)
        assert isinstance(self.node, tree.Paren)
        probe_of(self.node.base).see((fields[name],))
        return (fields[name], *args)


class MemberListWatcher(MemberWatcher, ListWatcher):
    pass


class StoreWatcher(Watcher):
    """Of `assign(value, holder, name, path)`, or of one of its short forms."""

    def sample(self, operands: Sequence[Any]) -> Any:
        _, holder, name, *path = operands
        steps = path[0][:-1] if type(path[0]) is list else ()
        before = [_shape(each) for each in along(holder[name], steps)]
        fields = _field_count(along(holder[name], steps)[-1])
        self.operation(*operands)
        probe, passed = self.probe, along(holder[name], steps)
        changes = [
            old != _shape(new) for old, new in zip([*before, *[None] * len(steps)], passed, strict=False)
        ]
        probe.is_store = True
        probe.has_objects |= any(map(_is_opaque, passed))
        probe.path_grows |= any(changes[: len(steps)])
        for node, value in zip(ir.path_of(self.node)[:-1], passed, strict=False):
            probe_of(node).see((value,))
        if len(passed) > len(steps):
            probe.grows |= changes[-1] or (
                type(self.node) is tree.DynamicField and fields != _field_count(passed[-1])
            )
            probe.see(passed[-1:])
            kind, key = path[0][-1] if type(path[0]) is list else ("(", path)
            given = () if kind == "." else key
            probe.size = max((each.size for each in given if type(each) in _ARRAYS), default=0)


def _shape(value: Value) -> Any:
    return value.shape if isinstance(value, Boxed) or type(value) in _ARRAYS else type(value)


def _field_count(value: Value) -> int:
    return len(value) if type(value) is dict else 0


def along(value: Value, steps: Sequence[tuple[str, Any]]) -> list[Value]:
    """The containers on a path, as far as it leads through plain ones by scalar subscripts."""
    passed = [value]
    for kind, key in steps:
        value = passed[-1]
        fields = value if type(value) is dict else getattr(value, "fields", None)
        if kind == "." and type(fields) is dict and key in fields:
            passed.append(fields[key])
        elif kind == "(" and type(value) is dict and all(type(each) is float and each == 1 for each in key):
            passed.append(value)
        elif kind != "." and type(value) in (Cell, StructArray):
            if (at := subscripts.element_key(value.shape, key)) is None or (kind == "{") != (
                type(value) is Cell
            ):
                break
            passed.append(value.data[at])
        else:
            break
    return passed
