"""A builtin that is written on the primitives, compiled by running its own body on placeholders.

The graph that it makes holds for the sizes that the call has had, and for the values that the body looked at.
Guards check both.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.backends.llvm import builder, operations
from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.values import I64, Number, Whole, equal, is_constant, select
from mgpu_kernel.compiler.kinds import is_wide
from mgpu_kernel.compiler.regions import algebra, arithmetic, arrays, joining, objects, reductions
from mgpu_kernel.compiler.regions.arrays import Array, Index
from mgpu_kernel.compiler.regions.objects import Operand
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.engine.core import Engine
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.engine.settings import Settings
from mgpu_kernel.engine.tape import Tape
from mgpu_kernel.graph import nodes
from mgpu_kernel.graph.classes import Classes
from mgpu_kernel.graph.nodes import Node, ancestry
from mgpu_kernel.graph.table import OPERATIONS
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.registry import Builtin
from mgpu_kernel.runtime.values import CHAR, Value, dtype_of, normalize

_MOST_NODES = 150
_MOST_TAPS = 32  # of a convolution that is written out
_MOST_CONSTANT = 1 << 12  # elements of a result that depends on no placeholder


class _Recording(Tape):
    def __init__(self) -> None:
        super().__init__()
        self.guards: list[tuple[Node, Any]] = []
        self.is_spoilt = False

    def read(self, node: Node, array: np.ndarray, why: str) -> None:
        if node.varies:
            self.is_spoilt |= node.size > 1
            self.guards.append((node, array.flat[0].item()))

    def drawn(self, words: tuple[int, ...]) -> tuple[Any, ...]:
        """Its engine is not the session's, and neither are its random numbers."""
        raise Uncovered


def _refuse() -> None:
    """The body is about to have an effect, such as a draw."""
    raise Uncovered


@contextlib.contextmanager
def _recording() -> Iterator[tuple[Engine, _Recording]]:
    """An engine of its own, and a console that keeps whatever the body says of its made-up arguments."""
    active, engine, tape = context.active, Engine(Settings(device="cpu")), _Recording()
    outer, active.engine, engine.tape = active.engine, engine, tape
    waiting, active.before_effect = active.before_effect, [_refuse]
    active.captures.append(context.Recorder())
    try:
        yield engine, tape
    finally:
        active.engine = outer
        active.captures.pop()
        tape.is_spoilt |= not active.before_effect
        active.before_effect = waiting


def call(scope: Scope, builtin: Builtin, args: Sequence[Operand], nargout: int) -> list[Operand]:
    seen = scope.probe.arguments
    if not (builtin.lazy and builtin.pure) or scope.is_cautious:
        raise Uncovered
    known: dict[Node, Array] = {}
    with _recording() as (engine, tape):
        given = []
        for position, arg in enumerate(args):
            if arg.constant is not None:
                given.append(arg.constant)
                continue
            array, node = _placeholder(scope, arg, seen[position] if len(seen) == len(args) else None)
            known[node] = array
            given.append(Lazy(engine, node))
        try:
            results = builtin.general(given, nargout)
            roots = [each.node if isinstance(each, Lazy) else None for each in results]
        except Exception:
            raise Uncovered from None
    order = ancestry([*filter(None, roots), *(node for node, _ in tape.guards)], tape.inputs_of)
    if tape.is_spoilt or len(order) > _MOST_NODES or len(results) < nargout:
        raise Uncovered
    uses = Counter(source for node in order for source in tape.inputs_of(node))
    guards = dict(tape.guards)
    for node in order:
        array = (
            known[node]
            if node in known
            else _translated(scope, node, [known[each] for each in tape.inputs_of(node)])
        )
        known[node] = arrays.settled(scope, array) if uses[node] > 1 else array
        if node in guards:
            scope.require(equal(array.number, guards[node]))
    return [
        known[root] if root else _constant(scope, result) for root, result in zip(roots, results, strict=True)
    ]


def _placeholder(scope: Scope, arg: Operand, seen: Any) -> tuple[Array, Node]:
    """`seen` is the argument's last value if that was a double scalar, or else its shape."""
    array = objects.numeric(scope, objects.checked(scope, arg))
    shape = array.dims if all(map(is_constant, array.dims)) else (1, 1) if type(seen) is float else seen
    if type(shape) is not tuple or array.dtype == CHAR or is_wide(array.dtype) or not math.prod(shape):
        raise Uncovered
    if not all(map(is_constant, array.dims)) and scope.probe.has_varied:
        raise Uncovered
    for owner in (array.owner, array.possible_owner):
        if array.dtype.kind == "c" and owner is not None:  # see `slots.as_held`
            with scope.code.when(owner.differs(0)):
                scope.require(py.has_flags(owner, py.WRITEABLE))
    node = nodes.data(
        np.broadcast_to(np.array(seen if type(seen) is float else 1).astype(array.dtype), shape)
    )
    node.varies = True
    return arrays.narrowed(scope, array, shape), node


def _constant(scope: Scope, value: Value) -> Operand:
    if dtype_of(value) is None or (type(value) is np.ndarray and value.size > _MOST_CONSTANT):
        raise Uncovered
    return objects.literal(scope, value)


def _translated(scope: Scope, node: Node, inputs: list[Array]) -> Array:
    if is_wide(node.dtype) or node.pinned or node.labels is not None:
        raise Uncovered
    if not inputs and node.kind != "iota":
        if node.kind != "scalar" and node.host is None:
            raise Uncovered
        array = np.array(node.attrs[0], node.dtype, ndmin=2) if node.kind == "scalar" else node.host
        constant = objects.numeric(scope, objects.literal(scope, normalize(array)))
        return arithmetic.cast(scope, constant, node.dtype)
    if node.kind not in _KINDS:
        raise Uncovered
    result = _KINDS[node.kind](scope, node, *inputs)
    return arrays.detached(scope, result) if result.is_small else result


def _map(scope: Scope, node: Node, *operands: Array) -> Array:
    name, working = node.attrs[0], operands[-1].dtype
    if not operations.has_form(name, working):
        raise Uncovered
    rule = functools.partial(operations.compute, scope.code, name, working, node.dtype)
    is_risky = arithmetic.has_doubts(Classes(name, working, node.dtype, node.dtype), len(operands))
    return arithmetic.mapped(scope, node.dtype, rule, operands, OPERATIONS[name].cost, is_risky)


def _cast(scope: Scope, node: Node, x: Array) -> Array:
    if x.dtype.kind == "c" and node.dtype.kind not in "cb":
        raise Uncovered
    return arithmetic.mapped(
        scope, node.dtype, lambda number: operations.convert(scope.code, number, node.dtype), [x], 1
    )


def _at(x: Array, index: Index) -> Number:
    return x.at(arrays.padded(index, len(x.dims), 0)[: len(x.dims)])


def _permute(scope: Scope, node: Node, x: Array) -> Array:
    order = [node.attrs.index(axis) for axis in range(len(node.attrs))]
    return x.view(
        node.shape, lambda index: _at(x, [arrays.padded(index, len(order), 0)[axis] for axis in order])
    )


def _slice(scope: Scope, node: Node, x: Array) -> Array:
    rank = len(node.attrs)
    counts, extents = nodes.pad(node.shape, rank), nodes.pad(x.dims, rank)
    wraps = [
        extent > 1 and not 0 <= start + step * (count - 1) < extent
        for (start, step), count, extent in zip(node.attrs, counts, extents, strict=True)
    ]
    x = arrays.stored(scope, x) if any(wraps) else arrays.settled(scope, x) if node.size > x.count else x
    first = next((axis for axis, count in enumerate(counts) if count > 1), 0)
    if wraps[first] and node.attrs[first][1] == 1 and counts[first] <= extents[first] and node.size > 16:
        return _rotated(scope, node, x, first)

    def position(axis: int, k: Whole) -> Whole:
        (start, step), extent = node.attrs[axis], extents[axis]
        if extent == 1:
            return 0
        return (start + (step % extent) * k) % extent if wraps[axis] else start + step * k

    return x.view(
        node.shape,
        lambda index: _at(x, [position(*pair) for pair in enumerate(arrays.padded(index, rank, 0))]),
    )


def _rotated(scope: Scope, node: Node, x: Array, axis: int) -> Array:
    """A shift along the innermost axis, as its two stretches, each of which is copied in vector lanes."""
    start, first = node.attrs[axis][0], x.dims[axis] - node.attrs[axis][0]
    parts = []
    for low, count in ((start, first), (0, node.shape[axis] - first)):
        shape, attrs = list(node.shape), list(node.attrs)
        shape[axis], attrs[axis] = count, (low, 1)
        parts.append(_slice(scope, Node("slice", (), nodes.trim(shape), node.dtype, tuple(attrs)), x))
    return objects.numeric(scope, joining.concatenate(scope, axis, parts))


def _update(scope: Scope, node: Node, x: Array, value: Array) -> Array:
    result, counts = arrays.changeable(scope, x), tuple(count for _, _, count in node.attrs)
    data, shaped = result.data, value if value.is_scalar else arrays.reshaped(scope, value, counts)
    assert data is not None

    def put(index: Index) -> None:
        place = [start + step * k for (start, step, _), k in zip(node.attrs, index, strict=True)]
        data[arrays.position_of(place, x.dims)] = shaped.number if shaped.is_scalar else _at(shaped, index)

    arrays.each(scope, counts, put, cost=value.cost)
    return result


def _position(scope: Scope, number: Number, extent: int) -> Whole:
    """A subscript that the body has checked, from 0. It is clamped, in case that guard comes later."""
    position = scope.code.typed(number).real.to(I64) - 1
    return select((position < 0) | (position >= extent), 0, position)


def _gather(scope: Scope, node: Node, x: Array, *given: Array) -> Array:
    flat = arrays.flat_of(arrays.stored(scope, x))

    def element(*numbers: Number) -> Number:
        return flat(
            arrays.position_of(
                [_position(scope, *pair) for pair in zip(numbers, node.attrs, strict=True)], node.attrs
            )
        )

    result = arithmetic.mapped(scope, node.dtype, element, given, 3)
    result.reads |= {arrays.Read(each.name) for each in x.reads}
    return arrays.reshaped(scope, result, node.shape)


def _accumulate(scope: Scope, node: Node, terms: Array, places: Array) -> Array:
    result = arrays.copied(scope, arrays.linear(node.dtype, node.shape, lambda k: 0.0))
    data, (term, place) = (
        result.data,
        (arrays.flat_of(arrays.settled(scope, each)) for each in (terms, places)),
    )
    assert data is not None

    def add(index: Index) -> None:
        data[_position(scope, place(index[0]), node.size)] += term(0 if terms.is_scalar else index[0])

    arrays.each(scope, (places.count,), add, builder.IN_ORDER)
    return result


def _reduce(scope: Scope, node: Node, x: Array) -> Array:
    name, first, last = node.attrs
    if x.dtype.kind == "c" and name != "sum" or (x.dtype.kind not in "fc" and name in ("sum", "prod")):
        raise Uncovered
    if first < last:
        x = arrays.reshaped(
            scope, x, (*x.dims[:first], math.prod(x.dims[first : last + 1]), *x.dims[last + 1 :])
        )
    return arrays.reshaped(scope, reductions.reduce(scope, name, x, first), node.shape)


def _scan(scope: Scope, node: Node, x: Array) -> Array:
    name, axis, is_reversed = node.attrs
    if is_reversed or (x.dtype.kind not in "fc" and name in ("sum", "prod")):
        raise Uncovered
    return reductions.scan(scope, name, x, axis)


def _sort(scope: Scope, node: Node, x: Array) -> Array:
    if not arrays.is_vector(x.dims) or x.dtype.kind == "b" or (node.kind == "sort" and node.size > 200):
        raise Uncovered
    return reductions.sort(scope, x, node.attrs[1])[node.kind == "argsort"]


def _conv(scope: Scope, node: Node, x: Array, kernel: Array) -> Array:
    """Over a copy with a border of zeros, so that no tap needs a test."""
    x, kernel = (kernel, x) if kernel.count > x.count else (x, kernel)
    if kernel.count > _MOST_TAPS or node.dtype.kind != "f":
        raise Uncovered
    rank = max(len(each) for each in (x.dims, kernel.dims, node.attrs))
    taps, own = arrays.padded(kernel.dims, rank), arrays.padded(x.dims, rank)
    dims = tuple(extent + 2 * (tap - 1) for extent, tap in zip(own, taps, strict=True))
    bordered = arrays.copied(scope, arrays.linear(x.dtype, dims, lambda k: 0.0))
    assert bordered.data is not None
    corner = bordered.data + arrays.position_of([tap - 1 for tap in taps], dims)
    arrays.each(
        scope, x.dims, lambda at: corner.__setitem__(arrays.position_of(at, dims), x.at(at)), cost=x.cost
    )
    weights, firsts = (
        list(zip(arrays.indices(taps), kernel.items(), strict=True)),
        arrays.padded(node.attrs, rank, 0),
    )

    scope.require(abs(scope.code.typed(sum(abs(weight) for _, weight in weights))) < math.inf)

    def element(index: Index) -> Number:
        centre = corner + arrays.position_of(
            [k + first for k, first in zip(arrays.padded(index, rank, 0), firsts, strict=True)], dims
        )
        return sum((centre[-arrays.position_of(tap, dims)] * weight for tap, weight in weights), 0.0)

    return Array(node.dtype, node.shape, element, cost=2 * len(weights))


_KINDS: dict[str, Any] = {
    "iota": lambda scope, node: arrays.linear(node.dtype, node.shape, lambda k: arrays.counted(k + 1).number),
    "reshape": lambda scope, node, x: arrays.reshaped(scope, x, node.shape),
    "concat": lambda scope, node, *parts: joining.concatenate(scope, node.attrs[0], parts),
    "matmul": lambda scope, node, a, b: algebra.product(scope, a, b),
    "map": _map, "cast": _cast, "permute": _permute, "slice": _slice, "update": _update, "gather": _gather,
    "accumulate": _accumulate, "reduce": _reduce, "fold": _reduce, "scan": _scan, "sort": _sort,
    "argsort": _sort, "conv": _conv,
}  # fmt: skip
