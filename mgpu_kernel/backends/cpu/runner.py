"""Running kernels on the CPU: node by node in NumPy while they are cold, and as native loops once hot."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mgpu_kernel.backends.cpu import blocks, hotness, rules
from mgpu_kernel.backends.llvm import program
from mgpu_kernel.backends.llvm.kernels import kinds
from mgpu_kernel.graph.kernel import Kernel, LoopKernel, structural
from mgpu_kernel.graph.nodes import Node, ancestry

CORES = program.CORES
Fetch = Callable[[Node], np.ndarray]

_TRANSPOSING_SECONDS, _COPYING_SECONDS = 3e-9, 7e-10  # an element
_TINY = 1 << 10  # elements, for which reusing memory costs more than it saves
_THREADED_DOT = 1 << 21  # on fewer elements, waiting for the threads of BLAS can cost more than the sum


def seconds(kernel: Kernel) -> float:
    """About how long `run` takes."""
    return hotness.Gauge(kernel).seconds()


def choose(kernel: Kernel, entries: float) -> program.Call | None:
    """Its native code, if that pays, which LLVM then begins on. Its inputs need not be computed yet.

    The open loops are likely to come here `entries` times in all.
    """
    if kernel.kind not in kinds.NESTS:
        return None
    gauge = hotness.Gauge(kernel)
    call = None
    if kernel.kind == "loop":  # its trips were put in one kernel because that pays
        call = gauge.native(ahead=float("inf"))
    elif _suits_layout(kernel):
        call = gauge.native_in_loop(entries)
    if call is None:
        gauge.ran_on_numpy(is_traced=kernel.outputs[0].varies)
    return call


def run(kernel: Kernel, call: program.Call | None, fetch: Fetch, base: np.ndarray | None) -> list[np.ndarray]:
    """The data of a kernel's outputs. If it works in place, `base` is what to change, in column order."""
    if call is None:
        return run_numpy(kernel, fetch, base)
    results = [np.empty(node.shape, node.dtype, "F") for node in kernel.outputs] if base is None else [base]
    if not call.run([*(in_columns(fetch(node)) for node in call.arrays), *results]):
        results = run_numpy(kernel, fetch, base)
    return [
        result.reshape(node.shape, order="F") for result, node in zip(results, kernel.outputs, strict=True)
    ]


def in_columns(array: np.ndarray) -> np.ndarray:
    """An array as native code reads it."""
    return array if array.flags.f_contiguous and array.flags.aligned else array.copy("F")


def _suits_layout(kernel: Kernel) -> bool:
    """Whether native code would win even after its inputs were copied into column order."""
    copying = 0.0
    for node in kernel.inputs:
        if node.size > 1 and (array := node.host) is not None and not array.flags.f_contiguous:
            copying += array.size * (
                _COPYING_SECONDS if array.strides[0] <= array.itemsize else _TRANSPOSING_SECONDS
            )
    return (
        not copying or hotness.FORCED or copying + kinds.estimate(kernel) < hotness.numpy_seconds(kernel) / 2
    )


def run_numpy(kernel: Kernel, fetch: Fetch, base: np.ndarray | None) -> list[np.ndarray]:
    if isinstance(kernel, LoopKernel):
        return _run_trips(kernel, fetch)
    if base is None and _is_tiny(kernel):
        return _run_plainly(kernel, fetch)
    uses = kernel.uses()
    uses.update(kernel.outputs)
    dots = {node.inputs[0] for node in kernel.outputs if _is_dot(node) and uses[node.inputs[0]] == 1}
    values: dict[Node, np.ndarray] = {}

    def take(node: Node) -> np.ndarray:
        """An input's data. The last use lets go of it, so that its memory can be reused at once."""
        if node not in kernel.body:
            return fetch(node)
        uses[node] -= 1
        return values[node] if uses[node] else values.pop(node)

    parted, roots = ([kernel.order[at] for at in sorted(places)] for places in blocks.division(kernel))
    if base is None and parted and dots.isdisjoint(parted):
        early = ancestry(parted, lambda node: node.inputs if node in kernel.body else ())
        order = [node for node in early if node in kernel.body and node not in parted]
        order += [roots[0], *(node for node in kernel.order if node not in early)]
    else:
        order, roots = kernel.order, []
    for node in order:
        if roots and node is roots[0]:
            values |= zip(roots, blocks.compute(roots, parted, take), strict=True)
            for each in (source for step in parted for source in step.inputs if source in roots):
                uses[each] -= 1
            continue
        if node in dots or (base is not None and node is kernel.outputs[0].inputs[0] and uses[node] == 1):
            continue
        if base is not None and node is kernel.outputs[0]:
            change = rules.update_in_place if node.kind == "update" else rules.scatter_in_place
            values[node] = change(
                base.reshape(node.shape, order="F"), node.attrs, *map(take, node.inputs[1:])
            )
        elif node.kind == "reduce" and node.inputs[0] in dots:
            left, right = (take(source).ravel(order="F") for source in node.inputs[0].inputs)
            total = np.dot(left, right) if left.size > _THREADED_DOT else np.einsum("i,i", left, right)
            values[node] = total.reshape(1, 1)
        else:
            values[node] = _evaluate(node, [take(source) for source in node.inputs])
    return [values[node] for node in kernel.outputs]


@structural
def _is_tiny(kernel: Kernel) -> bool:
    return all(node.size <= _TINY for node in kernel.body)


def _run_plainly(kernel: Kernel, fetch: Fetch) -> list[np.ndarray]:
    values: dict[Node, np.ndarray] = {}
    for node in kernel.order:
        operands = [values[source] if source in values else fetch(source) for source in node.inputs]
        values[node] = rules.evaluate(node.kind, node.shape, node.dtype, node.attrs, *operands)
    return [values[node] for node in kernel.outputs]


def _run_trips(loop: LoopKernel, fetch: Fetch) -> list[np.ndarray]:
    trip = Kernel("elementwise", [after for _, after in loop.carried if after in loop.body], loop.body)
    values = {
        before: _shaped(fetch(start), before)
        for (before, _), start in zip(loop.carried, loop.starts, strict=True)
    }

    def fetch_now(node: Node) -> np.ndarray:
        return values[node] if node in values else fetch(node)

    for number in range(loop.trips.attrs[0]):
        values |= {node: fetch(table)[number : number + 1] for node, table in loop.tables.items()}
        results = run_numpy(trip, fetch_now, None)
        values |= zip(trip.outputs, results, strict=True)
        values |= {before: _shaped(values[after], before) for before, after in loop.carried}
    return [_shaped(values[before], after) for before, after in loop.carried]


def _shaped(array: np.ndarray, node: Node) -> np.ndarray:
    return np.broadcast_to(array, node.shape) if array.size == 1 else array.reshape(node.shape, order="F")


def _is_dot(node: Node) -> bool:
    """A whole sum of products, which BLAS does in one pass. Singles would lose accuracy there."""
    if node.kind != "reduce" or node.size > 1 or node.attrs[0] != "sum" or node.dtype.itemsize < 8:
        return False
    terms = node.inputs[0]
    pending = not terms.stored and terms.kind == "map" and terms.attrs[0] == "times"
    return pending and node.dtype.kind == "f" and terms.inputs[0].shape == terms.inputs[1].shape


def _evaluate(node: Node, operands: list[np.ndarray]) -> np.ndarray:
    """One node, written over an operand that nothing else holds where that is possible."""
    if node.kind == "map":
        return rules.elementwise(node, node.shape, operands)
    if node.kind in ("update", "fft") and rules.is_spare(operands, 0, node.shape, node.dtype):
        if node.kind == "fft":
            return rules.transform(operands[0], node.attrs, overwrite=True)
        return rules.update_in_place(operands[0], node.attrs, operands[1])
    return rules.evaluate(node.kind, node.shape, node.dtype, node.attrs, *operands)
