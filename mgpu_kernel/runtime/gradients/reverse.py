"""The tape of one `dlfeval`, and the walk back along it. It knows no mathematics."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.tape import Glance, Tape
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import Node, ancestry, real_type
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.gradients import of_solvers  # noqa: F401 (it adds to DERIVATIVES)
from mgpu_kernel.runtime.gradients.derivatives import DERIVATIVES, Step, lacking_derivative
from mgpu_kernel.runtime.values import Value, dtype_of, to_array

if TYPE_CHECKING:
    from mgpu_kernel.engine.core import Engine


class NoDerivative(MatlabError):
    """An operation has no derivative. If it has no name here, it takes that of the builtin that it is in."""

    def __init__(self, operation: str) -> None:
        super().__init__("mgpu:dlarray:noDerivative", "")
        self.name(operation)

    def name(self, operation: str) -> None:
        self.operation = operation
        self.message = (
            f"There is no derivative for {operation or 'this operation'}. "
            "To treat a traced dlarray as a constant, pass it through extractdata."
        )


def _real_part(x: Value) -> Value:
    return prims.m.real(x) if np.dtype(dtype_of(x)).kind == "c" else x


class GradientTape(Tape):
    """`inputs` holds the traced nodes only: the floating ones that are computed from a watched one.

    A loop that is being traced keeps its own tape, `outer`, which hears everything that this one does.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine
        self.outer = engine.tape
        self.paused = False
        self.cache: dict[Any, Any] = {}  # for the derivatives
        self._newest = self._first
        self._by_hand: dict[Node, Callable[[Value], Sequence[Value]]] = {}

    def _listener(self) -> Tape | None:
        return None if self.outer is None or self.outer.ended else self.outer

    def _trace(self, node: Node, sources: tuple[Node, ...]) -> None:
        continuous = node.labels is not None and node.dtype.kind in "fc" and node.kind != "argsort"
        if continuous and not self.paused and any(source in self.inputs for source in sources):
            self.inputs[node] = sources

    def record(self, node: Node) -> None:
        if node.kind != "reshape":
            made = ancestry([node], lambda each: [x for x in each.inputs if x.serial > self._newest])
            for each in made:
                if each is node or each.kind == "concat":  # a long one is joined a few parts at a time
                    self._trace(each, each.inputs)
        self._newest = node.serial
        if outer := self._listener():
            outer.record(node)

    def reshaped(self, node: Node, source: Node) -> None:
        self._trace(node, (source,))

    def read(self, node: Node, array: np.ndarray, why: str) -> None:
        if node in self.inputs and not isinstance(why, Glance):
            raise NoDerivative(why)
        if outer := self._listener():
            outer.read(node, array, why)

    def drawn(self, words: tuple[int, ...]) -> tuple[Any, ...]:
        outer = self._listener()
        return outer.drawn(words) if outer else words

    def watch(self, value: Lazy) -> Lazy:
        """The same dlarray as a new independent variable."""
        watched = self.engine.alias(value, value.node.labels)
        self.inputs[watched.node] = ()
        return watched

    def adopt(
        self, result: Lazy, inputs: Sequence[Value], backward: Callable[[Value], Sequence[Value]]
    ) -> None:
        """Trace a result that was computed apart. From its gradient, `backward` gives one for each input."""
        places = [at for at, each in enumerate(inputs) if self.is_traced(each)]
        if places and not self.paused:
            self.inputs[result.node] = tuple(inputs[at].node for at in places)
            self._by_hand[result.node] = lambda gradient: [*map(backward(gradient).__getitem__, places)]

    def is_traced(self, value: Value) -> bool:
        return isinstance(value, Lazy) and value.node in self.inputs

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        self.engine.tape = self
        try:
            yield
        except NoDerivative as error:
            error.name(error.operation or error.using)
            raise
        finally:
            self.engine.tape = self._listener()

    def gradients(self, result: Lazy, variables: Sequence[Lazy], traced: bool) -> list[Lazy]:
        """The gradient of a scalar by each variable, in its shape, class and format.

        They can be differentiated in their turn if they are `traced`, and are constants otherwise.
        """
        wanted = {variable.node for variable in variables}
        between = self._between(wanted, result.node)
        self.paused = not traced
        try:
            found = self._walk_back(between, wanted, result)
            return [self._like(variable, found.get(variable.node)) for variable in variables]
        finally:
            self.paused = False

    def _between(self, variables: set[Node], result: Node) -> dict[Node, list[int]]:
        """The nodes that lead from the variables to the result, in order, and which of their inputs do."""
        between: dict[Node, list[int]] = {}
        for node in ancestry([result], self.inputs_of):
            positions = [at for at, source in enumerate(self.inputs_of(node)) if source in between]
            if positions and (operation := lacking_derivative(node, self.inputs_of(node))):
                raise NoDerivative(operation)
            if positions or node in variables:
                between[node] = positions
        return between

    def _walk_back(
        self, between: dict[Node, list[int]], wanted: set[Node], result: Lazy
    ) -> dict[Node, Value]:
        sums: dict[Node, Value] = {result.node: prims.cast(1.0, real_type(result.dtype))}
        for node, positions in reversed(between.items()):
            gradient = sums.get(node) if node in wanted else sums.pop(node, None)
            if gradient is None or not positions:
                continue
            sources = self.inputs[node]
            step = Step(node, sources, self._unformatted, self.cache)
            if node in self._by_hand and not self.paused:
                raise NoDerivative("the gradient of a recurrent layer")
            known = self._by_hand[node](gradient) if node in self._by_hand else None
            for at in positions:
                part, source = known[at] if known else DERIVATIVES[node.kind](step, gradient, at), sources[at]
                if part is not None:
                    part = prims.cast(
                        part if source.dtype.kind == "c" else _real_part(part), real_type(source.dtype)
                    )
                    sums[source] = prims.m.plus(sums[source], part) if source in sums else part
        return sums

    def _unformatted(self, node: Node) -> Value:
        value = Lazy(self.engine, node)
        return self.engine.alias(value, "") if node.labels else value

    def _like(self, variable: Lazy, gradient: Value | None) -> Lazy:
        if gradient is None:
            gradient = prims.full(variable.shape, 0.0, variable.dtype)
        array = gradient if isinstance(gradient, Lazy) else to_array(gradient)
        result = self.engine.alias(array, variable.node.labels, variable.pinned)
        if not self.paused:
            self.inputs.setdefault(result.node, ())
        return result
