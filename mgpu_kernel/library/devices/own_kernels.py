"""`parallel.gpu.WGSLKernel`: a shader of the user's own, run on gpuArrays."""

from __future__ import annotations

import contextlib
import copy
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mgpu_kernel.backends.gpu import own_kernels
from mgpu_kernel.backends.gpu.capabilities import Unfit
from mgpu_kernel.backends.gpu.own_kernels import AUTOMATIC, Binding, Compiled, ShaderError
from mgpu_kernel.engine.execute import largest_difference
from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import Node, real_type
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.plan_text import duration
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.stack_trace import call_sites, call_stack
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    Value,
    class_of,
    dtype_of,
    is_text,
    numel,
    to_float,
    to_str,
)
from mgpu_kernel.syntax.source import Source, read_source
from mgpu_kernel.syntax.tree import Span

builtin = topic("GPU")

_CLASSES = {"f32": "single", "f64": "double", "i32": "int32", "u32": "uint32"}
_MOST_GROUPS = 65535
_TIMED_RUNS = 5


def _error(message: str) -> MatlabError:
    return MatlabError("parallel:gpu:kernel:InvalidKernel", message)


def _find(name: str) -> tuple[Source, Span]:
    """A block comment of the running code that begins with `// NAME`, or else the file."""
    block = rf"^[ \t]*%\{{\s*?\n([ \t]*// *{re.escape(name)}\s*\n.*?)^[ \t]*%\}}"
    for unit, _, _ in call_sites():
        if found := re.search(block, unit.source.text, re.MULTILINE | re.DOTALL):
            return unit.source, Span(*found.span(1))
    files = (folder / Path(name).expanduser() for folder in context.active.catalog.folders())
    file = next(filter(Path.is_file, files), None)
    if file is None:
        raise _error(f"There is no file {name}, and no block comment here that begins with // {name}")
    source = read_source(file)
    return source, Span(0, len(source.text))


class WGSLKernel(Object):
    class_name = "parallel.gpu.WGSLKernel"
    properties = (
        "EntryPoint",
        "ThreadBlockSize",
        "GridSize",
        "MaxNumLHSArguments",
        "NumRHSArguments",
        "ArgumentTypes",
    )
    is_handle = False

    def __init__(self, name: str, holder: Source, span: Span, entry: str) -> None:
        self.name, self.holder, self.span = name, holder, span
        self.text = holder.text[slice(*span)]
        self.grid: tuple[int, ...] = (1, 1, 1)
        with self._blaming():
            self.bindings, entries = own_kernels.bindings_of(self.text), own_kernels.entry_points(self.text)
        if entry not in entries and (entry or len(entries) != 1):
            raise _error(
                f"Name one @compute function with a @workgroup_size. There are: {', '.join(entries) or 'none'}."
            )
        self.entry = entry or next(iter(entries))
        self.block = entries[self.entry]
        self._compiled: Compiled | None = None
        self.compiled()

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        """A complaint becomes an error whose stack begins at the shader's own line."""
        try:
            yield
        except Unfit as unfit:
            raise _error(str(unfit)) from None
        except ShaderError as complaint:
            error, lines = _error(f"The shader is not valid: {complaint}"), self.text.split("\n")
            if 0 < complaint.line <= len(lines):
                at = (
                    self.span.start
                    + sum(len(each) + 1 for each in lines[: complaint.line - 1])
                    + complaint.column
                    - 1
                )
                error.stack = [self.holder.locate(Span(at, at + 1), self.name), *call_stack()]
            raise error from None

    def compiled(self) -> Compiled:
        device = context.active.engine.placement.require()
        if self._compiled is None or self._compiled.device is not device:
            with self._blaming():
                self._compiled = Compiled(device, self.text, self.entry)
        return self._compiled

    def parameters(self) -> list[tuple[Binding, str]]:
        """Each array, and each number of a uniform that the caller gives."""
        return [
            (each, name) for each in self.bindings for name in each.members if not _is_automatic(each, name)
        ]

    def get_field(self, name: str) -> Value | None:
        kinds = {"read": "in {} vector", "read_write": "inout {} vector", "uniform": "in {} scalar"}
        types = [
            kinds[each.access].format(_CLASSES[each.members[member]]) for each, member in self.parameters()
        ]
        values: list[Value] = [self.entry, np.array([self.block], float), np.array([self.grid], float)]
        values += [float(sum("inout" in each for each in types)), float(len(types)), Cell.of(types)]
        return dict(zip(self.properties, values, strict=True)).get(name)

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        if name not in ("GridSize", "ThreadBlockSize"):
            return super().set_field(name, value, owned)
        sizes = flat(value)
        if (
            not 0 < sizes.size < 4
            or (sizes % 1).any()
            or not (sizes >= 1).all()
            or sizes.max() > _MOST_GROUPS
        ):
            raise _error(f"{name} must be one to three whole numbers from 1 to {_MOST_GROUPS:,}.")
        changed, size = copy.copy(self), (*map(int, sizes), 1, 1)[:3]
        if name == "GridSize":
            changed.grid = size
        elif size != self.block:
            changed.block, changed.text, changed._compiled = size, own_kernels.resized(self.text, size), None
            changed.compiled()
        return changed

    def describe(self) -> str:
        types = "  ".join(f"'{each}'" for each in self.get_field("ArgumentTypes").items())  # type: ignore[union-attr]
        rows = {"EntryPoint": f"'{self.entry}'", "ArgumentTypes": f"{{{types}}}"}
        rows |= {
            "ThreadBlockSize": "[{} {} {}]".format(*self.block),
            "GridSize": "[{} {} {}]".format(*self.grid),
        }
        return "  WGSLKernel with properties:\n\n" + "\n".join(
            f"{name:>19}: {text}" for name, text in rows.items()
        )

    def run(self, args: Sequence[Value]) -> tuple[Value, ...]:
        engine, compiled, remaining = context.active.engine, self.compiled(), list(args)
        arguments: list[Any] = []
        results, moved = [], 0
        with self._blaming():
            for binding in self.bindings:
                if binding.access == "uniform":
                    arguments.append(binding.packed(_numbers(binding, remaining)))
                    continue
                node = _stored(binding, _next(binding.name, remaining), compiled)
                if binding.access == "read_write":
                    results.append(node := _copied(node, compiled))
                arguments.append((node.buffer, node.size * node.buffer.dtype.itemsize))
                moved += arguments[-1][1]
            if remaining:
                raise _error(
                    f"Too many arguments. The kernel takes: {', '.join(name for _, name in self.parameters())}."
                )
            span = compiled.run(arguments, self.grid, timed=engine.is_timed)
        site = engine.locate()
        op = engine.journal.own_kernel(compiled.source, site, results, moved)
        engine.journal.await_time(op, span)
        engine.plan.adapter = compiled.device.name
        return tuple(Lazy(engine, each) for each in results)


def _is_automatic(binding: Binding, member: str) -> bool:
    return binding.access == "uniform" and binding.name == "params" and member in AUTOMATIC


def _next(name: str, remaining: list[Value]) -> Value:
    if not remaining:
        raise _error(f"Not enough arguments: there is none for {name}.")
    return remaining.pop(0)


def _numbers(binding: Binding, remaining: list[Value]) -> list[float]:
    """From one argument for each member, or from one struct."""
    fields = remaining.pop(0) if remaining and isinstance(remaining[0], dict) else None
    numbers = []
    for name, kind in binding.members.items():
        if _is_automatic(binding, name):
            numbers.append(AUTOMATIC[name])
            continue
        value = _next(name, remaining if fields is None else [fields[name]] if name in fields else [])
        if numel(value) != 1:
            raise _error(f"{name} must be a scalar.")
        number, low = to_float(value), -(2**31) if kind == "i32" else 0
        if kind in ("i32", "u32") and not (number.is_integer() and low <= number < low + 2**32):
            raise _error(f"{name} is of type {kind}, which cannot hold {number:g}.")
        numbers.append(float(np.float32(number)) if kind == "f32" else number)
    return numbers


def _stored(binding: Binding, value: Value, compiled: Compiled) -> Node:
    """An argument as a node whose data is on the device."""
    engine, dtype, wanted = context.active.engine, dtype_of(value), _CLASSES[binding.members[binding.name]]
    capabilities = engine.capabilities()
    held = (
        None
        if dtype is None or dtype.kind == "U" or dtype.name.endswith("int64")
        else capabilities.storage_type(dtype)
    )
    if held is None or real_type(held).name != {"single": "float32", "double": "float64"}.get(wanted, wanted):
        raise _error(f"{binding.name} needs an array of class {wanted}, not {class_of(value)}.")
    if not numel(value) or capabilities.parts(numel(value), held) > 1:
        raise _error(f"{binding.name} is empty, or too large for one binding.")
    shown = prims.pin(value).node
    engine.compute([shown.root])
    if engine.residence.on_device(shown.root, compiled.device, capabilities).dtype != held:
        raise _error(f"{binding.name} was stored under another `mgpu precision`. Make it again.")
    node = Node("data", (), shown.shape, shown.dtype)
    node.buffer = shown.root.buffer
    return node


def _copied(node: Node, compiled: Compiled) -> Node:
    """The caller's array stays as it was."""
    result = Node("data", (), node.shape, node.dtype)
    result.buffer, result.pinned = compiled.device.pool.allocate(node.size, node.buffer.dtype), True
    compiled.device.copy(node.buffer, result.buffer)
    return result


@builtin("parallel.gpu.WGSLKernel")
def wgsl_kernel(shader: Value, entry: Value = "") -> WGSLKernel:
    """k = parallel.gpu.WGSLKernel('name.wgsl', entry) compiles a compute shader of your own.

    The shader is a file, a block comment whose first line is // name.wgsl, or the text itself. Set k.GridSize to
    the number of workgroups. Then [y1, ...] = feval(k, x1, ...) runs it, with one argument for each array and each
    number of a uniform, in the order of the bindings. It gives new copies of the read_write arrays.

    Example:
        k = parallel.gpu.WGSLKernel(["@group(0) @binding(0) var<storage, read_write> x: array<f32>;"
            "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { x[i] *= 2; }"]);
        assert(isequal(feval(k, single(1:4)), [2 4 6 8]))
    """
    text = (
        to_str(shader) if is_text(shader) else "\n".join(map(to_str, call_builtin("cellstr", shader).items()))
    )
    if text.endswith(".wgsl"):
        return WGSLKernel(Path(text).name, *_find(text), to_str(entry))
    return WGSLKernel("the shader", Source(text), Span(0, len(text)), to_str(entry))


@builtin("feval", on=WGSLKernel, lazy=True, pure=False)
def run_kernel(kernel: Value, *args: Value, nargout: int) -> tuple[Value, ...]:
    if not isinstance(kernel, WGSLKernel):
        return tuple(to_function(kernel).call(args, nargout))
    return kernel.run(args)


def _measured(kernel: WGSLKernel, args: Sequence[Value]) -> tuple[tuple[Value, ...], float]:
    """Its results, and the least time of a few runs, the copying of its outputs included."""
    engine, times = context.active.engine, []
    for _ in range(1 + _TIMED_RUNS):
        engine.sync()
        began, results = time.perf_counter(), kernel.run(args)
        engine.wait()
        times.append(time.perf_counter() - began)
    return results, min(times[1:])


@builtin("compare", on=WGSLKernel, lazy=True, pure=False)
def compare(mine: WGSLKernel, other: WGSLKernel, *args: Value, nargout: int) -> Value:
    """compare(k1, k2, x1, ...) runs two WGSL kernels on the same arguments, and prints how they differ.

    r = compare(...) gives the largest Difference between their results, and their two Times.

    Example:
        text = "@group(0) @binding(0) var<storage, read_write> x: array<f32>; " + ...
            "@compute @workgroup_size(1) fn main() { x[0] = 1; }";
        r = compare(parallel.gpu.WGSLKernel(text), parallel.gpu.WGSLKernel(replace(text, "= 1", "= 3")), single(0));
        assert(r.Difference == 2)
    """
    args = tuple(
        call_builtin("gpuArray", each) if numel(each) > 1 and dtype_of(each) else each for each in args
    )
    (first, seconds), (second, theirs) = _measured(mine, args), _measured(other, args)
    pairs = zip(first, second, strict=True)
    difference = max(
        (largest_difference(x.gather("compare"), y.gather("compare")) for x, y in pairs), default=0.0
    )
    if nargout:
        return {"Difference": difference, "Times": np.array([[seconds, theirs]])}
    times = f"{mine.name}: {duration(seconds)}. {other.name}: {duration(theirs)}."
    context.active.write(f"The largest difference is {difference:.3g}. {times}\n")
    return None
