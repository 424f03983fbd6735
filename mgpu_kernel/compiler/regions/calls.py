"""Calls that compiled code makes: of the interpreter, and of the region's other functions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.builder import Builder, Function
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Pointer, Value
from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.kinds import COMPLEX, Held, Kind, Numeric
from mgpu_kernel.compiler.procedure import LINKS, Procedure
from mgpu_kernel.compiler.regions import arithmetic, arrays, heap, host, objects
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import Uncovered
from mgpu_kernel.compiler.regions.slots import Layout, Saved
from mgpu_kernel.compiler.regions.variables import Holding, Variables
from mgpu_kernel.graph.nodes import BOOL
from mgpu_kernel.runtime.veil import FUEL, WAITING
from mgpu_kernel.syntax import tree

Evaluated = dict[int, Operand]  # by the id of each node


class NotInline(Exception):
    """An anonymous function makes a call that must not be made twice, so it needs a function of its own."""


class Version(NamedTuple):
    """A function, compiled for some kinds of argument: `f(caller's block, results' places, arguments)`.

    It gives false if the interpreter had to finish it.
    """

    function: Function
    arguments: tuple[Kind, ...]
    results: tuple[Kind, ...]


def is_passed_by_value(kind: Kind) -> bool:
    return type(kind) is Numeric and kind.shape == (1, 1) and kind.dtype.kind != "c"


def passed_as(kind: Kind) -> np.dtype:
    return (
        arrays.element_type(kind.dtype) if isinstance(kind, Numeric) and is_passed_by_value(kind) else ADDRESS
    )


class Calls(Variables):
    def __init__(self, region: Any, code: Builder, layout: Layout, block: Pointer) -> None:
        super().__init__(code, layout, block)
        self.region = region
        self.forbids_calls = False  # here, since their results could not be saved
        # Those of the statement, and of each operation down to the present one.
        self._operands: list[Evaluated] = []
        self.inputs: list[Operand] = []  # of the function, as it was given them
        self._may_let_go = False  # of an object, in the code so far

    @property
    def shared_names(self) -> Collection[str]:
        """The variables that a call may change."""
        raise NotImplementedError

    def parameter(self, node: ir.Variable) -> Value:
        """What the interpreter would find under a name; for one of the `shared_names`, its dict."""
        raise NotImplementedError

    @contextlib.contextmanager
    def gathering(self) -> Iterator[Evaluated]:
        """Where a statement or an operation keeps its operands while the later ones are evaluated."""
        self._operands.append({})
        try:
            yield self._operands[-1]
        finally:
            self._operands.pop()

    def before_effect(self) -> None:
        """The interpreter would not get here past an error in an earlier operand, whose guards may yet wait."""
        if self.forbids_calls:
            raise NotInline
        outer, self.node = self.node, None
        try:
            for operand in (each for evaluated in self._operands[:-1] for each in evaluated.values()):
                if isinstance(operand, Array) and operand.is_risky:
                    arrays.check(self, operand)
        finally:
            self.node = outer

    def _before_call(self) -> None:
        if self.forbids_calls:
            raise NotInline
        self._may_let_go = True
        for thing, node in self.borrowed:
            self.place(word := self.temporary())[0] = py.hold(thing)
            if node is not None:
                self.saved = (Saved(node, word=word), *self.saved)
        self.borrowed = ()
        self.announce_call()

    def _require_return(self, goes_on: Value) -> None:
        self.code.jump_unless(goes_on, self.exit(is_call=True)[0], rarely=True)

    def _arguments(self, found: Mapping[str, Any]) -> list[Value]:
        return [
            self.parameter(each) if isinstance(each, ir.Variable) else objects.boxed(self, each)
            for each in found.values()
        ]

    def _site(self, node: tree.Node, found: Mapping[str, Any], nargout: int | None) -> host.HostSite:
        self.before_effect()
        return host.HostSite(self.region, self.layout.procedure.unit, node, list(found), nargout)

    def interpret(
        self, node: tree.Expr, evaluated: Evaluated, nargout: int | None, *, use: host.Use = "value"
    ) -> list[Thing]:
        """An expression's one value or, given `nargout`, that many. For none it gives their list."""
        general, found = host.parameters(node, evaluated, self.shared_names)
        site = self._site(general, found, nargout)
        is_spread = use == "item" and isinstance(node, ir.LISTS)
        site.use = "value" if use == "item" and not is_spread else use
        args, word = self._arguments(found), self.temporary()
        self.saved += (Saved(node, word=word, is_list=nargout is not None or is_spread, is_spread=is_spread),)
        self._before_call()
        self._require_return(
            host.called(self.block, self.board, self.region.adopt(site), args, self.place(word))
        )
        result = self.place(word)[0]
        if is_spread:
            self.require(py.api(self.code, "PyList_Size", I64, result).equals(1))
            nargout = 1
        if not nargout:
            return [Thing(result, objects.hint_at(node) if nargout is None else None, node)]
        items = (
            py.api(self.code, "PyList_GetItem", ADDRESS, result, position) for position in range(nargout)
        )
        return [Thing(item, objects.hint_at(node, position), node) for position, item in enumerate(items)]

    def ask(self, function: Callable[..., Any], *operands: Operand) -> Thing:
        """A function of the runtime that has no effect, so that its statement can be run again if it fails."""
        args, word = [objects.boxed(self, each) for each in operands], self.temporary()
        outer, self.node = self.node, None
        try:
            self._before_call()
            self._require_return(host.called(self.block, self.board, function, args, self.place(word)))
        finally:
            self.node = outer
        return Thing(self.place(word)[0])

    def interpret_statement(
        self, node: tree.Stmt, evaluated: Evaluated, names: Sequence[str], home: Value | None
    ) -> None:
        """`names` are the variables that it assigns. They live in `home`, or else here."""
        general, found = host.parameters(node, evaluated, self.shared_names, names)
        site, code = self._site(general, found, None), self.code
        args, own = self._arguments(found), [] if home is not None else names
        lent = self.temporary() if home is None else 0
        variables = self.keep(py.api(code, "PyDict_New", ADDRESS), lent) if home is None else home
        for name in own:
            self._hold_as_object(name)
        word = self.temporary()
        with self.at(node):
            self.lent = lent
            self._before_call()
            self.lent = 0
            places = {
                name: (code.address_of(name), self.thing_place(name), self.block + self.layout.slot(name).tag)
                for name in own
            }
            for name, place in places.items():
                host.lend(code, variables, *place, code.address_of(self.layout.procedure.ref(name)))
            goes_on = host.called(
                self.block, self.board, self.region.adopt(site), [variables, *args], self.place(word)
            )
            for name, place in places.items():
                host.take_back(code, variables, *place, self.layout.tag_of(name, Held()))
                self.state = self.state | {name: Holding(frozenset({Held()}))}
            self._require_return(goes_on)

    def _hold_as_object(self, name: str, hint: Any = None) -> None:
        kinds = self.holding(name).kinds
        if any(type(kind) is Numeric for kind in kinds):
            with self.code.when(None not in kinds or self.tag(name).differs(0)):
                self.state = self.state | {name: self.state[name]._replace(kinds=kinds - {None})}
                self.assign(name, self.read(name), as_kind=Held(hint))

    def poll(self) -> None:
        """Look for an interrupt, if enough work has been done since the last look."""
        self.spend(16)
        with self.code.when(self.board[FUEL] < 0, rarely=True):
            outer, self.node = self.node, None
            self.announce_call()
            self._require_return(
                host.poll(self.code, self.block, self.board, self.code.address_of(self.region.idle))
            )
            self.node = outer

    def run_destructors(self) -> None:
        """Those that wait, if this function may have let go of an object."""
        if not (self.region.has_destructors and self.code.function.is_reachable):
            return
        self._may_let_go |= bool(self.shared_names) or any(
            type(kind) is Held for name, each in self.state.items() if name != LINKS for kind in each.kinds
        )
        if self._may_let_go:
            with self.code.when(self.board[WAITING].differs(0), rarely=True):
                self.announce_call()
                place = self.place(self.temporary())
                goes_on = host.called(self.block, self.board, self.region.run_destructors, [], place)
                self._require_return(goes_on)
                heap.replace(self.code, place, py.null(self.code))

    def save(self, node: tree.Expr, results: Sequence[Operand]) -> list[Operand]:
        """Keep the results of an operation that has an effect, for the interpreter to find."""
        if self.forbids_calls:
            raise NotInline
        names = self._hidden_names(len(results))
        for name, result in zip(names, results, strict=True):
            self.assign(name, result)
        self.saved += (Saved(node, names),)
        return [self._read_hidden(name) for name in names]

    def _hidden_names(self, count: int) -> tuple[str, ...]:
        first = sum(len(each.names) for each in self.saved)
        names = tuple(f"#{number}" for number in range(first, first + count))
        self.state = self.state | dict.fromkeys(names, Holding())
        return names

    def _read_hidden(self, name: str) -> Operand:
        value = self.read(name)
        value.reads = frozenset()  # nothing else stores into it
        return value

    def conformed(self, value: Operand, kind: Kind) -> Any:
        """A value that fits a kind, as a number, the address of a small array, or an object."""
        if type(kind) is not Numeric:
            return objects.boxed(self, value)
        array = arithmetic.cast(self, objects.numeric(self, value), kind.dtype)
        if is_passed_by_value(kind):
            return self.code.typed(array.number, arrays.element_type(kind.dtype))
        if kind[:2] == COMPLEX[:2]:
            arrays.put_small(self, area := self.code.scratch(kind.dtype, 2, "elements"), array)
            return area
        arrays.require_narrowable(self, array)
        if kind.is_small:
            return arrays.stored(self, array).data
        if len(array.dims) == len(kind.shape):
            return objects.owned(self, array)
        return arrays.copied(
            self, array, arrays.allocate(self, kind.dtype, array.dims, rank=len(kind.shape))
        ).owner

    def call_version(self, procedure: Procedure, args: Sequence[Operand], nargout: int) -> list[Operand]:
        node = self.node
        assert isinstance(node, tree.Expr)
        self.before_effect()
        args = [objects.unpacked(self, each) for each in args]
        version: Version = self.region.version(
            procedure, tuple(map(objects.kind_held, args)), nargout, self.probe
        )
        passed = [self.conformed(value, kind) for value, kind in zip(args, version.arguments, strict=True)]
        if self.region.is_open(version) and not self.has_polled:
            self.poll()
            self.has_polled = True
        names = self._hidden_names(len(version.results))
        places = [
            self.area(name, kind) if type(kind) is Numeric and kind.is_small else self.thing_place(name)
            for name, kind in zip(names, version.results, strict=True)
        ]
        self._before_call()
        self._require_return(self.code.call(version.function.name, BOOL, self.block, *places, *passed))
        self.is_heavy = True
        for name, kind in zip(names, version.results, strict=True):
            self.changed(name, kind)
        self.saved += (Saved(node, names),)
        self.run_destructors()
        results = [self._read_hidden(name) for name in names]
        for position in range(len(procedure.named_results), len(results)):  # these were in `varargout`
            if isinstance(result := results[position], Thing):
                result.hint, result.origin = objects.hint_at(node, position), node
        return results

    def attempt(self, write: Callable[[], Any]) -> Any:
        """What some code gives, or None, with nothing written, if it is not covered."""
        if self.node is not None and self.probe.caution > 1:
            return None
        checkpoint = self.checkpoint()
        try:
            return write()
        except Uncovered:
            self.undo(checkpoint)
            return None


def received(scope: Variables, value: Value, kind: Kind) -> Operand:
    """An argument, as `conformed` passed it."""
    if isinstance(kind, Held):
        return Thing(value, kind.hint)
    if is_passed_by_value(kind):
        return arrays.scalar(kind.dtype, value)
    array: Array = (
        arrays.small_at(value.at(arrays.element_type(kind.dtype)), kind)
        if kind.is_small
        else objects.on_heap(value, kind)
    )
    return array
