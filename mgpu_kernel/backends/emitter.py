"""Fused expressions as straight-line code: the walk and the index arithmetic that WGSL and LLVM share.

Indices are signed integers from 0. A view changes the index at which its source is evaluated, and no more.
"""

from __future__ import annotations

import contextlib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from mgpu_kernel.graph.kernel import is_parameter
from mgpu_kernel.graph.nodes import BOOL, STEPS, Node, Shape, pad

_LARGEST_LITERAL = 4  # larger whole numbers are parameters, so that a new size needs no new code


class Coordinate(NamedTuple):
    """`term + offset`. The offset is kept apart so that shifts add up, and can be recognised."""

    term: str
    offset: int = 0


ZERO = Coordinate("")


class Index:
    """A place in an array of some shape, known by its position in column order, its coordinates, or both."""

    def __init__(
        self, shape: Shape, position: str | None = None, coordinates: Sequence[Coordinate] | None = None
    ) -> None:
        self.shape = shape
        self.position = position
        self.coordinates = None if coordinates is None else tuple(coordinates)[: len(shape)]
        self.key = (shape, position, self.coordinates)


ORIGIN = Index((1, 1), "0", (ZERO, ZERO))


class Emitter(ABC):
    """A subclass spells the statements. `body` is what to compute; any other node is loaded."""

    def __init__(self, body: Collection[Node], *, specialize: bool = False) -> None:
        self.body = body
        self.specialize = specialize  # whether sizes are written into the code
        self.lines: list[str] = []
        self._scopes: list[dict[Any, str]] = [{}]
        self._indent = 1

    @abstractmethod
    def size_parameter(self, value: int, hint: str) -> str: ...

    @abstractmethod
    def parameter(self, node: Node) -> str: ...

    @abstractmethod
    def load(self, node: Node, at: Index) -> str: ...

    @abstractmethod
    def declare(self, code: str, node: Node | None = None, hint: str = "") -> str:
        """Emit a constant for a node's value, or for an index, and give its name."""

    @abstractmethod
    def choose(self, node: Node, branches: Sequence[tuple[str | None, Node, Any]]) -> str:
        """Emit if/else over (condition, source, a function that gives its index), and give the result's name."""

    @abstractmethod
    def operation(self, node: Node, operands: list[str]) -> str:
        """The expression of a map, a cast, an iota (of its position) or a draw (of its position and words)."""

    @abstractmethod
    def divide(self, dividend: str, divisor: str, *, remainder: bool = False) -> str:
        """Of whole numbers that are not negative."""

    @abstractmethod
    def to_index(self, code: str) -> str: ...

    @abstractmethod
    def both(self, conditions: Sequence[str]) -> str: ...

    @abstractmethod
    def wrap_once(self, term: str, extent: str) -> str:
        """`term mod extent`, for a term below twice the extent."""

    def emit(self, line: str) -> None:
        self.lines.append("    " * self._indent + line)

    @contextlib.contextmanager
    def scope(self, indent: int = 1) -> Iterator[None]:
        """A block, whose names end with it."""
        self._scopes.append({})
        self._indent += indent
        try:
            yield
        finally:
            self._scopes.pop()
            self._indent -= indent

    def take_lines(self) -> str:
        """The code so far, which is then forgotten: the body of one function."""
        text, self.lines, self._scopes = "\n".join(self.lines), [], [{}]
        return text

    def known(self, key: Any) -> str | None:
        return next((scope[key] for scope in reversed(self._scopes) if key in scope), None)

    def bind(self, node: Node, code: str, at: Index | None = None) -> None:
        """Let a node stand for some code in this scope: at one index, or at whatever index."""
        self._scopes[-1][node if at is None else (node, at.key)] = code

    def let(self, code: str, node: Node | None = None, hint: str = "") -> str:
        if code.isidentifier() or (node is None and code.isdigit()):
            return code
        name = self.known(code)
        if name is None:
            name = self._scopes[-1][code] = self.declare(code, node, hint)
        return name

    def number(self, value: int, hint: str = "size") -> str:
        if value < 0:
            return f"-{self.number(-value, hint)}"
        return (
            str(value) if self.specialize or value <= _LARGEST_LITERAL else self.size_parameter(value, hint)
        )

    def text(self, coordinate: Coordinate) -> str:
        term, offset = coordinate
        if not term or not offset:
            return term or self.number(offset, "start")
        return f"{term} {'+' if offset > 0 else '-'} {self.number(abs(offset), 'shift')}"

    def factor(self, coordinate: Coordinate) -> str:
        """A coordinate as something that can be multiplied."""
        text = self.text(coordinate)
        return f"({text})" if " " in text else text

    def position(self, at: Index) -> str:
        if at.position is not None:
            return at.position
        terms, stride = [], 1
        for coordinate, extent in zip(self.coordinates(at), at.shape, strict=True):
            if extent > 1 and coordinate != ZERO:
                terms.append(
                    self.text(coordinate)
                    if stride == 1
                    else f"{self.number(stride, 'stride')} * {self.factor(coordinate)}"
                )
            stride *= extent
        return " + ".join(terms) or "0"

    def coordinates(self, at: Index, rank: int = 0) -> tuple[Coordinate, ...]:
        found = at.coordinates
        if found is None:
            assert at.position is not None
            rest, parts = self.let(at.position, hint="place"), []
            for axis, extent in enumerate(at.shape):
                if extent == 1 or math.prod(at.shape[axis + 1 :]) == 1:
                    parts.append(ZERO if extent == 1 else Coordinate(rest))
                    continue
                size = self.number(extent, "stride")
                names = ("row", "column", "page", "block")[min(axis, 2) :]
                parts.append(Coordinate(self.let(self.divide(rest, size, remainder=True), hint=names[0])))
                rest = self.let(self.divide(rest, size), hint=names[1])
            found = tuple(parts)
        return found + (ZERO,) * (max(rank, len(at.shape)) - len(found))

    def reshaped(self, at: Index, shape: Shape) -> Index:
        """The same position in an array of another shape."""
        if shape == at.shape:
            return at
        if at.coordinates is not None and [n for n in shape if n != 1] == [n for n in at.shape if n != 1]:
            moving = iter(
                [each for each, extent in zip(self.coordinates(at), at.shape, strict=True) if extent != 1]
            )
            return Index(shape, at.position, [ZERO if extent == 1 else next(moving) for extent in shape])
        return Index(shape, self.position(at))

    def expanded(self, at: Index, shape: Shape) -> Index:
        """The place in an operand that implicit expansion reads."""
        if shape == at.shape or shape == (1, 1):
            return at if shape == at.shape else ORIGIN
        coordinates = self.coordinates(at)
        return Index(
            shape, None, [ZERO if extent == 1 else coordinates[axis] for axis, extent in enumerate(shape)]
        )

    def value(self, node: Node, at: Index) -> str:
        """An expression for one element of a node, after emitting whatever that takes."""
        if node.size == 1:
            at = ORIGIN
        code = self.known(node) or self.known((node, at.key))
        if code is None:
            if node in self.body:
                code = getattr(self, f"_{node.kind}")(node, at)
            else:
                code = self.parameter(node) if is_parameter(node) else self.load(node, at)
            self._scopes[-1][node, at.key] = code
        return code

    def _map(self, node: Node, at: Index) -> str:
        # The code then follows the source.
        earlier_first = sorted(node.inputs, key=lambda source: source.serial)
        values = {source: self.value(source, self.expanded(at, source.shape)) for source in earlier_first}
        return self.let(self.operation(node, [values[source] for source in node.inputs]), node)

    _cast = _map

    def _fold(self, node: Node, at: Index) -> str:
        name, axis, _ = node.attrs
        (source,) = node.inputs
        combine = STEPS[name]
        if node.dtype == BOOL:
            combine = "or" if name == "max" else "and"
        step = Node("map", (source, source), node.shape, node.dtype, (combine,))
        step.site = node.site
        mine = self.coordinates(at, axis + 1)
        places = ([*mine[:axis], Coordinate("", k), *mine[axis + 1 :]] for k in range(source.shape[axis]))
        terms = [self.value(source, Index(source.shape, None, place)) for place in places]
        return functools.reduce(
            lambda total, term: self.let(self.operation(step, [total, term]), step), terms
        )

    def _iota(self, node: Node, at: Index) -> str:
        words = [self.value(word, ORIGIN) for word in node.inputs]
        return self.let(self.operation(node, [self.position(at), *words]), node)

    _random = _iota

    def _reshape(self, node: Node, at: Index) -> str:
        return self.value(node.inputs[0], self.reshaped(at, node.inputs[0].shape))

    def _permute(self, node: Node, at: Index) -> str:
        mine = self.coordinates(at, len(node.attrs))
        theirs = [mine[node.attrs.index(axis)] for axis in range(len(mine))]
        return self.value(node.inputs[0], Index(node.inputs[0].shape, None, theirs))

    def _slice(self, node: Node, at: Index) -> str:
        source, rank = node.inputs[0], len(node.attrs)
        if source.size == 1:
            return self.value(source, ORIGIN)
        axes = zip(
            self.coordinates(at, rank),
            node.attrs,
            pad(node.shape, rank),
            pad(source.shape, rank),
            strict=True,
        )
        coordinates = [
            self.stepped(mine, start, step, count, extent) for mine, (start, step), count, extent in axes
        ]
        return self.value(source, Index(source.shape, None, coordinates))

    def stepped(self, mine: Coordinate, start: int, step: int, count: int, extent: int) -> Coordinate:
        """`(start + step*mine) mod extent`, for `mine` below `count`."""
        if extent == 1 or step == 0 or count == 1:
            return Coordinate("", start)
        if not mine.term:
            return Coordinate("", (start + step * mine.offset) % extent)
        last = start + step * (count - 1)
        wraps = not 0 <= last < extent
        if last < 0:  # whole turns keep it from being negative; a positive step instead could overflow
            start -= last // extent * extent
        if step == 1:
            result = Coordinate(mine.term, mine.offset + start)
        else:
            result = Coordinate(f"{self.number(step, 'step')} * {self.factor(mine)}", start)
        return self.wrapped(result, extent, once=step == 1 and last < 2 * extent) if wraps else result

    def wrapped(self, coordinate: Coordinate, extent: int, *, once: bool) -> Coordinate:
        term, size = self.let(self.text(coordinate), hint="shifted"), self.number(extent, "stride")
        code = self.wrap_once(term, size) if once else self.divide(term, size, remainder=True)
        return Coordinate(self.let(code, hint="wrapped"))

    def _concat(self, node: Node, at: Index) -> str:
        (axis,) = node.attrs
        mine = self.coordinates(at, axis + 1)
        term, offset = mine[axis]
        branches: list[tuple[str | None, Node, Any]] = []
        start = 0
        for part in node.inputs:
            stop = start + pad(part.shape, axis + 1)[axis]
            inside = Index(
                part.shape, None, [*mine[:axis], Coordinate(term, offset - start), *mine[axis + 1 :]]
            )
            if not term and offset < stop:
                return self.value(part, inside)
            test = (
                None
                if part is node.inputs[-1] and stop == node.shape[axis]
                else f"{term} < {self.number(stop - offset, 'stop')}"
            )
            line = [(term, start - offset)] * (stop - start == 1)
            branches.append((test, part, functools.partial(self._on_lines, line, inside)))
            start = stop
        return self.choose(node, branches)

    def _on_lines(self, lines: Sequence[tuple[str, int]], at: Index) -> Index:
        """The place of a branch in which some terms have one value each."""
        self._scopes[-1].update({("fixed", term): str(value) for term, value in lines})
        return at

    def _update(self, node: Node, at: Index) -> str:
        base, new = node.inputs
        rank = len(node.attrs)
        mine = self.coordinates(at, rank)
        tests = []
        for (term, offset), (start, step, count), extent in zip(
            mine, node.attrs, pad(node.shape, rank), strict=True
        ):
            low, high = sorted((start, start + step * (count - 1)))
            if not term:
                if offset not in range(low, high + 1, abs(step)):
                    return self.value(base, at)
            elif low == high and extent > 1:
                tests.append(f"{term} == {self.number(low - offset, 'start')}")
            else:
                tests += [f"{term} >= {self.number(low - offset, 'start')}"] * (low > 0)
                tests += [f"{term} <= {self.number(high - offset, 'stop')}"] * (high < extent - 1)
                if abs(step) > 1:
                    stride = self.number(abs(step), "step")
                    phase = self.number(low % abs(step), "start")
                    tests.append(
                        f"{self.divide(self.factor(Coordinate(term, offset)), stride, remainder=True)} == {phase}"
                    )

        def inside() -> Index:
            axes = list(zip(mine, node.attrs, strict=True))
            lines = [(term, start - offset) for (term, offset), (start, _, n) in axes if n == 1 and tests]
            return self._on_lines(
                lines, Index(new.shape, None, [self._within(x, *run[:2]) for x, run in axes])
            )

        if not tests:
            return self.value(new, inside())
        return self.choose(node, [(self.both(tests), new, inside), (None, base, lambda: at)])

    def region(self, update: Node, at: Index) -> tuple[str, str]:
        """For one element of an update's region: its position in the array, and its new value."""
        axes = zip(self.coordinates(at), update.attrs, pad(update.shape, len(update.attrs)), strict=True)
        place = Index(
            update.shape,
            None,
            [self.stepped(mine, start, step, n, extent) for mine, (start, step, n), extent in axes],
        )
        new = update.inputs[1]
        return self.position(place), self.value(
            new, ORIGIN if new.size == 1 else self.reshaped(at, new.shape)
        )

    def _within(self, mine: Coordinate, start: int, step: int) -> Coordinate:
        """Which element of a progression a coordinate is."""
        distance = Coordinate(mine.term, mine.offset - start)
        if step == 1 or not mine.term:
            return Coordinate(distance.term, distance.offset // step)
        ahead = self.factor(distance) if step > 0 else f"(0 - {self.factor(distance)})"
        return Coordinate(
            self.let(ahead if step == -1 else self.divide(ahead, self.number(abs(step), "step")), hint="nth")
        )

    def subscripted(self, extents: Shape, subscripts: Sequence[Node], at: Index) -> Index:
        """The place that 1-based subscripts name. They are clamped: a replayed trip checks them afterwards."""
        coordinates = []
        for subscript, extent in zip(subscripts, extents, strict=True):
            code = self.to_index(self.value(subscript, self.expanded(at, subscript.shape)))
            coordinates.append(
                Coordinate(self.let(f"min(max({code}, 1), {self.number(extent)})", hint="at"), -1)
            )
        return Index(pad(extents, 2), None, coordinates)

    def _gather(self, node: Node, at: Index) -> str:
        source, *subscripts = node.inputs
        return self.value(source, self.reshaped(self.subscripted(node.attrs, subscripts, at), source.shape))
