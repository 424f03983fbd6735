"""The tail of a watched loop as a Python function, which follows the device through the trips of a slice."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.cpu.rules import evaluate, offsets_of
from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.engine.replay.scalars import Row, compiled, formula_of, scalar_scope
from mgpu_kernel.engine.replay.stepper import AHEAD_OF_A_GUARD
from mgpu_kernel.engine.replay.watching import Watching
from mgpu_kernel.graph.nodes import VIEWS, Node, Shape, by_age

MOST_WRITTEN_OUT = 8  # elements of an array that is held as so many Python numbers
_NUMBER_SECONDS, _CALL_SECONDS, _ELEMENT_SECONDS = 6e-8, 2.5e-6, 2e-9

Code = list[str] | str  # the elements of a short array; or one NumPy array, flat and in column order
# (the rows, what each observation saw trip by trip, the state) -> how many trips passed their guards, and the state.
Function = Callable[[Sequence[Row], Sequence[Any], Sequence[Any]], tuple[int, list[Any]]]


class Tail:
    """Its records are changed in place, through `record[places] = values`, even by a trip that then fails.

    `seconds` is about what a trip takes. `constant` gives the data of a node that is the same on every trip.
    """

    def __init__(self, watching: Watching, constant: Callable[[Node], np.ndarray]) -> None:
        self._watching, self._constant = watching, functools.cache(constant)
        writer = _Writer(watching, self._constant, is_careful=False)
        self._fast, self.seconds, self.read_records = writer.function(), writer.seconds, writer.read_records

    @functools.cached_property
    def _careful(self) -> Function:
        return _Writer(self._watching, self._constant, is_careful=True).function()

    def run(
        self, rows: Sequence[Row], seen: Sequence[Any], state: Callable[[], Sequence[Any]]
    ) -> tuple[int, list[Any]]:
        """`state` gives a fresh copy of the first state whenever it is called."""
        with contextlib.suppress(ArithmeticError, *AHEAD_OF_A_GUARD):  # as for 1/0, which NumPy can do
            return self._fast(rows, seen, state())
        return self._careful(rows, seen, state())


class _Writer:
    def __init__(
        self, watching: Watching, constant: Callable[[Node], np.ndarray], *, is_careful: bool
    ) -> None:
        self._watching, self._constant, self._is_careful = watching, constant, is_careful
        self._scope: dict[str, Any] = scalar_scope() | {"array": np.array}
        self._lines: list[str] = []
        self._code: dict[Node, Code] = {}
        self._record_of = {node: before for before, chain in watching.records.items() for node in chain}
        self._latest = {before: before for before in watching.records}
        self.read_records: set[Node] = set()
        self.seconds = 0.0

    def _named(self, value: Any) -> str:
        self._scope[name := f"known{len(self._scope)}"] = value
        return name

    def _let(self, code: str, seconds: float = _NUMBER_SECONDS) -> str:
        self.seconds += _CALL_SECONDS if code.startswith("formula") else seconds
        self._lines.append(f"{(name := f'value{len(self._lines)}')} = {code}")
        return name

    def _bind(self, node: Node, name: str) -> str:
        """Let a node be given from outside, and give what that is assigned to."""
        if node.size > MOST_WRITTEN_OUT or node in self._record_of:
            self._code[node] = name
            return name
        self._code[node] = names = [f"{name}_{k}" for k in range(node.size)]
        return _listed(names)

    def function(self) -> Function:
        watching, body = self._watching, self._watching.body
        carried = [body.carried[at] for at in watching.others]
        state = _listed([self._bind(before, f"state{k}") for k, (before, _) in enumerate(carried)])
        seen = [
            self._bind(node, f"seen{k}") for k, node in enumerate([*watching.reductions, *watching.samples])
        ]
        self._code |= {node: [f"row[{k}]"] for k, node in enumerate(body.parameters)}
        for node in sorted(watching.tail, key=by_age):
            if node not in self._code:
                self._code[node] = self._computed(node) if node.varies else self._known(node)
        if body.failure is not None:
            self._lines.append(f"if {self._code[body.failure][0]}: break")
        after = (
            self._whole(self._current(x)) if before in self._record_of else self._own(x)
            for before, x in carried
        )
        is_last_resort = self._is_careful and body.failure is not None
        lines = "".join(
            f"            {line}\n" for line in [*self._lines, f"{state} = {_listed(list(after))}"]
        )
        source = f"""
def tail(rows, seen, state):
    {state} = state
    done = 0
    try:
        for {_listed(["row", *seen])} in zip(rows, *seen):
{lines}            done += 1
    except {self._named(AHEAD_OF_A_GUARD if is_last_resort else ())}:
        pass
    return done, {state}
"""
        exec(compiled(source), self._scope)
        return self._scope["tail"]

    def _own(self, node: Node) -> str:
        """A value for another variable to keep."""
        code = self._code[node]
        if node.root in self._record_of:
            raise Unfit("It keeps a copy of a record.")
        return code if isinstance(code, str) else _listed(code)

    def _known(self, node: Node) -> Code:
        flat = self._constant(node).ravel(order="F")
        return self._named(flat) if node.size > MOST_WRITTEN_OUT else [*map(self._named, flat.tolist())]

    def _current(self, node: Node) -> Node:
        record = self._record_of.get(node.root)
        if record is not None and self._latest[record] is not node.root:
            raise Unfit("It reads a record as it was before a store.")
        return node

    def _whole(self, node: Node) -> str:
        code = self._code[node]
        return code if isinstance(code, str) else f"array({_listed(code)}, {self._named(node.dtype)})"

    def _computed(self, node: Node) -> Code:
        kind, first = node.kind, node.inputs[0]
        for at, source in enumerate(map(self._current, node.inputs)):
            if source.root in self._record_of and (at or kind not in ("scatter", "reshape")):
                if at or kind not in ("gather", "slice"):
                    raise Unfit("It reads the whole of a record.")
                self.read_records.add(self._record_of[source.root])
        if kind == "reshape":
            return self._code[first]
        if kind in ("gather", "scatter"):
            return self._gather(node) if kind == "gather" else self._scatter(node)
        parts = [self._code[each] for each in node.inputs]
        if node.size <= MOST_WRITTEN_OUT and all(isinstance(each, list) for each in parts):
            if kind in ("map", "cast"):
                operands = zip(*(self._expanded(each, node.shape) for each in node.inputs), strict=True)
                formula = functools.partial(
                    formula_of, node, node.inputs, scope=self._scope, is_careful=self._is_careful
                )
                return [self._let(formula(list(each))) for each in operands]
            if kind in VIEWS or kind in ("concat", "update"):
                names = (
                    np.array(x, object).reshape(each.shape, order="F")
                    for x, each in zip(parts, node.inputs, strict=True)
                )
                return (
                    evaluate(kind, node.shape, np.dtype(object), node.attrs, *names).ravel(order="F").tolist()
                )
        shapes = [each.shape for each in node.inputs]
        call = self._named(functools.partial(_flat, kind, node.shape, node.dtype, node.attrs, shapes))
        return self._result(node, f"{call}({', '.join(map(self._whole, node.inputs))})")

    def _result(self, node: Node, code: str) -> Code:
        """Of an expression that gives a flat array."""
        sizes = (each.size for each in node.inputs if each.root not in self._record_of and each.varies)
        seconds = _CALL_SECONDS + _ELEMENT_SECONDS * max(node.size, *sizes, 0)
        if node.size > MOST_WRITTEN_OUT:
            return self._let(code, seconds)
        name = self._let(f"{code}.tolist()", seconds)
        return [f"{name}[{k}]" for k in range(node.size)]

    def _expanded(self, node: Node, shape: Shape) -> list[str]:
        names = np.array(self._code[node], object).reshape(
            node.shape + (1,) * (len(shape) - len(node.shape)), order="F"
        )
        return np.broadcast_to(names, shape).ravel(order="F").tolist()

    def _places(self, extents: Shape, subscripts: Sequence[Node]) -> Code:
        """Where some subscripts point, from 0. They are kept in range, since their guards come last."""
        strides = [math.prod(extents[:axis]) for axis in range(len(extents))]

        def term(code: str, axis: int) -> str:
            return f"((int({code}) - 1) * {strides[axis]} if 1 <= {code} <= {extents[axis]} else 0)"

        rank = max(len(each.shape) for each in subscripts)
        shape = np.broadcast_shapes(*(each.shape + (1,) * (rank - len(each.shape)) for each in subscripts))
        if math.prod(shape) <= MOST_WRITTEN_OUT:
            cells = zip(*(self._expanded(each, shape) for each in subscripts), strict=True)
            return [
                self._let(" + ".join(map(term, cell, range(len(cell)))), 3 * _NUMBER_SECONDS)
                for cell in cells
            ]
        if any(each.varies and each.size > 1 for each in subscripts):
            call = self._named(functools.partial(_flat_places, extents, [each.shape for each in subscripts]))
            return self._let(f"{call}({', '.join(map(self._whole, subscripts))})", 3 * _CALL_SECONDS)
        fixed = [np.ones(1) if each.varies else self._constant(each).ravel(order="F") for each in subscripts]
        base = self._named(_flat_places(extents, [each.shape for each in subscripts], *fixed))
        shifts = [term(self._code[each][0], axis) for axis, each in enumerate(subscripts) if each.varies]
        return self._let(f"{base} + ({' + '.join(shifts) or 0})", _CALL_SECONDS / 2)

    def _gather(self, node: Node) -> Code:
        source, places = self._whole(node.inputs[0]), self._places(node.attrs, node.inputs[1:])
        if isinstance(places, str):
            return self._result(node, f"{source}[{places}]")
        return [self._let(f"{source}.item({each})") for each in places]

    def _scatter(self, node: Node) -> Code:
        base, value = node.inputs[:2]
        places, target = self._places(node.attrs[0], node.inputs[2:]), self._whole(base)
        if node in self._record_of:
            self._latest[self._record_of[node]] = node
        else:
            target = self._let(f"{target}.copy()", _CALL_SECONDS + _ELEMENT_SECONDS * node.size)
        if isinstance(places, str):
            self._lines.append(f"{target}[{places}] = {self._whole(value)}")
            self.seconds += _CALL_SECONDS / 2 + _ELEMENT_SECONDS * value.size
        else:
            values = list(self._code[value]) * (len(places) // value.size)
            self._lines += [f"{target}[{at}] = {each}" for at, each in zip(places, values, strict=True)]
            self.seconds += 2 * _NUMBER_SECONDS * len(places)
        return target if node in self._record_of else self._result(node, target)


def _listed(names: Sequence[str]) -> str:
    return f"[{', '.join(names)}]"


def _flat(
    kind: str, shape: Shape, dtype: np.dtype, attrs: tuple[Any, ...], shapes: list[Shape], *inputs: np.ndarray
) -> np.ndarray:
    shaped = (x.reshape(each, order="F") for x, each in zip(inputs, shapes, strict=True))
    return evaluate(kind, shape, dtype, attrs, *shaped).flatten(order="F")


def _flat_places(extents: Shape, shapes: list[Shape], *subscripts: np.ndarray) -> np.ndarray:
    shaped = tuple(x.reshape(each, order="F") for x, each in zip(subscripts, shapes, strict=True))
    return offsets_of(extents, shaped).ravel(order="F").clip(0, math.prod(extents) - 1)
