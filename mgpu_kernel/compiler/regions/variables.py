"""A function's variables: the kinds that each may hold at a point of the code, and reading and setting them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable
from typing import NamedTuple

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.builder import Builder, Cell
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Pointer, Truth, Value
from mgpu_kernel.compiler.kinds import COMPLEX, Held, Kind, Numeric, hint_of, join
from mgpu_kernel.compiler.probes import probe_of
from mgpu_kernel.compiler.regions import arithmetic, arrays, heap, objects
from mgpu_kernel.compiler.regions.arrays import Array, Read
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import DeadEnd, Scope, Uncovered
from mgpu_kernel.compiler.regions.slots import Layout
from mgpu_kernel.graph.nodes import C128, F64


class Holding(NamedTuple):
    kinds: frozenset[Kind | None] = frozenset({None})  # None is no value
    value: Operand | None = None  # if the code has it at hand
    is_owned: bool = False  # whether it is an array that may be changed in place
    loops: frozenset[int] = frozenset()  # those at whose head these kinds were assumed


State = dict[str, Holding]
UNDEFINED = Holding()
# The [] in the variable of a loop that had no trips. It is seldom read, so it is a kind apart from any other [].
NO_TRIPS = Numeric(F64, (0, 0), is_run=True)


def merged(states: Iterable[State]) -> State:
    """What holds where several paths meet."""
    first, *others = states
    result = dict(first)
    for other in others:
        for name in (*result, *(name for name in other if name not in result)):
            a, b = result.get(name, UNDEFINED), other.get(name, UNDEFINED)
            if a is not b:
                value = a.value if a.value is b.value else None
                result[name] = Holding(a.kinds | b.kinds, value, a.is_owned and b.is_owned, a.loops | b.loops)
    return result


class Variables(Scope):
    state: State

    def __init__(self, code: Builder, layout: Layout, block: Pointer) -> None:
        super().__init__(code, layout, block)
        self.consulted: set[tuple[int, str]] = set()  # the assumptions, by loop and name, that code relies on

    def holding(self, name: str) -> Holding:
        holding = self.state.get(name, UNDEFINED)
        self.consulted.update((loop, name) for loop in holding.loops)
        return holding

    def _know(self, name: str, holding: Holding) -> None:
        self.state = self.state | {name: holding}

    def _sorted(self, name: str, holding: Holding) -> list[Kind]:
        return sorted(filter(None, holding.kinds), key=lambda kind: self.layout.tag_of(name, kind))

    def kind_of(self, name: str) -> Kind | None:
        return functools.reduce(join, self._sorted(name, self.holding(name)), None)

    def tag(self, name: str) -> Value:
        return self.block[self.layout.slot(name).tag]

    def is_defined(self, name: str) -> Truth:
        kinds = self.holding(name).kinds
        return self.tag(name).differs(0) if None in kinds and len(kinds) > 1 else None not in kinds

    def thing_place(self, name: str) -> Pointer:
        return self.place(self.layout.thing_of(name))

    def area(self, name: str, kind: Numeric) -> Pointer:
        self.layout.tag_of(name, kind)
        return (self.block + self.layout.slot(name).areas[kind]).at(arrays.element_type(kind.dtype), "slots")

    def load(self, name: str, kind: Kind) -> Operand:
        """A variable that is known to hold a kind."""
        reads = frozenset({Read(name, name)})
        if type(kind) is Held:
            return Thing(self.thing_place(name)[0], kind.hint, reads=reads)
        assert type(kind) is Numeric
        if kind.is_small:
            return arrays.small_at(self.area(name, kind), kind, reads=reads)
        return dataclasses.replace(objects.on_heap(self.thing_place(name)[0], kind), reads=reads)

    def read(self, name: str) -> Operand:
        holding = self.holding(name)
        if holding.value is not None:
            return holding.value
        kinds = self._sorted(name, holding)
        if not kinds:
            raise DeadEnd
        if None in holding.kinds:
            self.require(self.tag(name).differs(0))
        if NO_TRIPS in kinds and len(kinds) > 1 and not self.is_cautious:
            self.require(self.tag(name).differs(self.layout.tag_of(name, NO_TRIPS)))
            kinds.remove(NO_TRIPS)
        if len(kinds) > 1:
            return self._read_any(name, kinds)
        value = self.load(name, kinds[0])
        self._know(name, holding._replace(value=value))
        return value

    def _read_any(self, name: str, kinds: list[Kind]) -> Operand:
        """A variable that may hold several kinds, as the one that covers them."""
        code, common, reads = self.code, functools.reduce(join, kinds), frozenset({Read(name, name)})
        if all(type(kind) is Held for kind in kinds):
            return self.load(name, common)
        if type(common) is Numeric and all(
            not kind.is_small and (kind.dtype, len(kind.shape)) == (common.dtype, len(common.shape))  # type: ignore[union-attr]
            for kind in kinds
        ):
            return self.load(name, common)
        address, owner, tag = Cell(code, ADDRESS), Cell(code, ADDRESS), self.tag(name)
        extents = [Cell(code, I64) for _ in common.shape] if type(common) is Numeric else []
        stays_complex = code.cell(False)
        for kind in kinds:
            with code.when(tag.equals(self.layout.tag_of(name, kind))):
                value = self.load(name, kind)
                if type(common) is Held:
                    address.set(objects.boxed(self, value))
                    continue
                assert type(common) is Numeric and isinstance(value, Array)
                stays_complex.set(value.stays_complex)
                if common != COMPLEX:
                    arrays.require_narrowable(self, value)
                if value.dtype.kind == "c" and value.owner is not None and len(value.dims) != len(extents):
                    self.require(py.has_flags(value.owner, py.WRITEABLE))  # a copy could turn real
                array = arrays.stored(self, arithmetic.cast(self, value, common.dtype))
                address.set(array.data)
                for cell, extent in zip(extents, arrays.padded(array.dims, len(extents)), strict=True):
                    cell.set(extent)
                owner.set(array.owner if array.owner is not None and len(array.dims) == len(extents) else 0)
        if type(common) is not Numeric:
            return Thing(address.get(), hint_of(common), reads=reads)
        dims = tuple(cell.get() if n is None else n for cell, n in zip(extents, common.shape, strict=True))
        data = address.get().at(arrays.element_type(common.dtype))
        array = arrays.in_memory(common.dtype, dims, data, reads=reads, may_be_scalar=common.may_be_scalar)
        array.possible_owner, array.stays_complex = owner.get(), common == COMPLEX and stays_complex.get()
        return arrays.detached(self, array) if array.is_scalar else array

    def likely(self, name: str, value: Operand) -> Operand:
        """The result of an operation that has never run is likely to be like what its variable has held."""
        if not isinstance(value, Thing) or value.hint is not None or value.origin is None:
            return value
        if probe_of(value.origin).samples or probe_of(value.origin).caution:
            return value
        kinds = self._sorted(name, self.state.get(name, UNDEFINED))
        return dataclasses.replace(value, hint=hint_of(functools.reduce(join, kinds, None)))

    def forget(self, name: str) -> None:
        self.block[self.layout.slot(name).tag] = 0
        if self.layout.slot(name).holds_objects:
            self.empty(self.layout.slot(name).thing)
        self._know(name, UNDEFINED)

    def assign(self, name: str, value: Operand, *, as_kind: Kind | None = None) -> None:
        """Set a variable. The value is of `as_kind`, if that is given."""
        before = self.state.get(name, UNDEFINED)
        if as_kind is None:
            value = objects.unpacked(self, self.likely(name, value))
        kind = as_kind or objects.kind_held(value)
        tag, slot, is_owned = self.layout.tag_of(name, kind), self.layout.slot(name), False
        reads = frozenset({Read(name, name)})
        if type(kind) is Held:
            thing = objects.boxed(self, value)
            heap.replace(self.code, self.thing_place(name), py.hold(thing))
            value = Thing(thing, kind.hint, reads=reads, constant=value.constant)
        elif kind.is_small:  # type: ignore[union-attr]
            assert type(kind) is Numeric
            value, area = arrays.detached(self, objects.numeric(self, value)), self.area(name, kind)
            arrays.put_small(self, area, value)
            if not value.is_scalar:
                value.data, value.reads = area, reads
            if before.loops or any(each and not getattr(each, "is_small", False) for each in before.kinds):
                self.code.later(lambda: slot.holds_objects, lambda: self.empty(self.layout.thing_of(name)))
        else:
            assert type(kind) is Numeric and isinstance(value, Array)
            is_owned = value.data is None or (value.owner is None and value.possible_owner is None)
            value = self._on_heap(name, value, len(kind.shape))
            heap.replace(self.code, self.thing_place(name), py.hold(value.owner))  # type: ignore[arg-type]
            value = dataclasses.replace(value, reads=reads)
        if before.loops or before.kinds != {kind}:
            self.block[slot.tag] = tag
        is_exact = objects.kind_held(value) == kind
        self._know(name, Holding(frozenset({kind}), value if is_exact else None, is_owned))

    def _on_heap(self, name: str, array: Array, rank: int) -> Array:
        """An array with an owner of so many axes: the variable's own, where it may be written over."""
        if array.owner is not None and array.data is not None and len(array.dims) == rank:
            objects.share(self, array)
            return array
        if array.possible_owner is not None and len(array.dims) == rank:
            return objects.on_heap(objects.owned(self, array), array.kind)
        may_reuse = not array.is_risky and all(
            each.spelling == name for each in array.reads if each.name == name
        )
        old = self.thing_place(name)[0] if may_reuse else None
        return arrays.copied(self, array, arrays.allocate(self, array.dtype, array.dims, old, rank))

    def widen(self, name: str, kind: Numeric) -> None:
        """Hold a variable as a kind that covers all of its own. One that has no value is then empty."""
        holding = self.holding(name)
        if holding.kinds == {kind}:
            return
        wanted, tag = self.layout.tag_of(name, kind), self.tag(name)
        for own in self._sorted(name, holding):
            assert type(own) is Numeric
            if own != kind:
                with self.code.when(tag.equals(self.layout.tag_of(name, own)), rarely=kind in holding.kinds):
                    if not own.is_small and (own.dtype, len(own.shape)) != (kind.dtype, len(kind.shape)):
                        self.keep(py.hold(self.thing_place(name)[0]))  # the statement may still be reading it
                    self._know(name, Holding(frozenset({own})))
                    self.assign(name, arithmetic.cast(self, self.load(name, own), kind.dtype), as_kind=kind)  # type: ignore[arg-type]
        if None in holding.kinds:
            self.require(self.tag(name).equals(wanted))
        self._know(name, Holding(frozenset({kind})))

    def own(self, name: str, *, keeps_old: bool = True) -> Array:
        """An array variable that may be changed in place. `keeps_old` holds the original for the statement."""
        kind = self.kind_of(name)
        if type(kind) is not Numeric:
            raise Uncovered
        self.widen(name, kind)
        holding = self.holding(name)
        if kind.is_small:
            self._know(name, holding._replace(value=None))
            if kind == COMPLEX:
                arrays.put_small(self, self.area(name, kind), arrays.scalar(C128, self.area(name, kind)[0]))
            return arrays.in_memory(kind.dtype, kind.shape, self.area(name, kind))
        if not holding.is_owned:
            old = py.null(self.code).at(ADDRESS, "slots")
            if keeps_old:
                old = self.place(word := self.temporary())
                self.copied += ((name, word),) * (kind.dtype.kind == "c")
            self.present(heap.own(self.code, self.thing_place(name), old, py.null(self.code)))
            self._know(name, holding._replace(value=None, is_owned=True))
        array = self.read(name)
        assert isinstance(array, Array)
        if array.run is not None or array.constant is not None:
            self._know(
                name, self.holding(name)._replace(value=dataclasses.replace(array, run=None, constant=None))
            )
        return array

    def changed(self, name: str, kind: Kind, *, is_owned: bool = False) -> None:
        """Note that other code has put a value of some kind in a variable's slot."""
        self.block[self.layout.slot(name).tag] = self.layout.tag_of(name, kind)
        self._know(name, Holding(frozenset({kind}), None, is_owned))
