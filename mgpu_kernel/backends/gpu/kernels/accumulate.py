"""Sums by subscript. Only integers are added atomically, so that a result is the same from run to run."""

from __future__ import annotations

from typing import Any

from mgpu_kernel.backends.emitter import ORIGIN
from mgpu_kernel.backends.gpu.kernels.elementwise import finish
from mgpu_kernel.backends.gpu.kernels.reduce import reduce_into
from mgpu_kernel.backends.gpu.kernels.sort import Items, MergeSort
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Dispatch, Shader, scratch
from mgpu_kernel.backends.gpu.tiles import Lines, LineShader, flag, item_bytes, power_of_two
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import BOOL, I32, U32, Node, real_type, scalar

_PRIVATE_CELLS = 4096  # counters in workgroup memory
_MOST_COPIES = 32
_EACH = 4  # subscripts that an invocation reads at a time
_MOST_ROUNDS = 32
_ENOUGH_WORKGROUPS = 1024
_OWN_THREADS, _OWN_BYTES = 32, 34 << 10  # of a workgroup whose invocations each keep all the sums
_LEAST_OWN_TERMS, _MOST_OWN_TERMS = 8, 512  # of one invocation
_SMALL_MASK = 1 << 22  # elements, which take less time than a sort's dispatches
_FAN = 16


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    values, subscripts = node.inputs
    if values.size == 1:
        return _by_counting(kernel, build)
    mask_size = node.size * subscripts.size
    if mask_size <= _SMALL_MASK:
        return _by_masking(kernel, build)
    room = min(build.capabilities.workgroup_bytes, _OWN_BYTES)
    if node.size * (_OWN_THREADS + 1) * item_bytes(build, node.dtype) <= room:
        return _in_own_sums(kernel, build)
    return _by_sorting(kernel, build) if node.dtype.kind == "c" else _in_fixed_point(kernel, build)


def _by_counting(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    value, subscripts = node.inputs
    counts = scratch(node.size, U32, "counts")
    shader = Shader(build, "elementwise")
    shader.store(counts, "i", "0u")
    clear = finish(shader, node.size)

    private = node.size <= _PRIVATE_CELLS
    copies = min(max(_PRIVATE_CELLS // power_of_two(node.size), 1), _MOST_COPIES)
    tile = WORKGROUP_SIZE * _EACH
    stretch = tile * min(-(-subscripts.size // (tile * _ENOUGH_WORKGROUPS)), _MOST_ROUNDS)
    counter = LineShader(build, ("accumulate_counts",), kernel.body)
    count = counter.finish(
        -(-subscripts.size // stretch),
        subscript=counter.loader("subscript", subscripts),
        counts=counter.array(counts, write=True, element="atomic<u32>"),
        private=flag(private),
        cells=power_of_two(node.size) * copies if private else 1,
        copies=copies,
        each=_EACH,
        bins=counter.number(node.size, "bins"),
        count=counter.number(subscripts.size, "count"),
        stretch=counter.number(stretch, "stretch"),
        tally=counter.repeated("tally(start + 256 * {j}, thread);", _EACH, loads=True),
    )

    shader = Shader(build, "elementwise", kernel.body)
    times = shader.let(f"{shader.array(counts)}[i]", hint="times")
    product = f"{shader.value(value, ORIGIN)} * {shader.type(real_type(node.dtype))}({times})"
    shader.comment(node)
    shader.store(node, "i", f"select({product}, {shader.type(node.dtype)}(), {times} == 0u)")
    return [clear, count, finish(shader, node.size)]


def _by_masking(kernel: Kernel, build: Build) -> list[Dispatch]:
    """sum((subscripts' == bins) .* values', 2), as one fused reduction."""
    (node,) = kernel.outputs
    values, subscripts = (Node("reshape", (each,), (1, each.size), each.dtype) for each in node.inputs)
    shape = (node.size, subscripts.size)
    kind = U32 if subscripts.dtype == BOOL else subscripts.dtype
    places = subscripts if kind == subscripts.dtype else Node("cast", (subscripts,), subscripts.shape, kind)
    bins = Node("iota", (), node.shape, kind)
    mask = Node("map", (places, bins), shape, BOOL, ("eq",))
    terms = Node("map", (mask, values, scalar(0.0, node.dtype)), shape, node.dtype, ("select",))
    total = Node("reduce", (terms,), node.shape, node.dtype, ("sum", 1, 1))
    return reduce_into(build, {*kernel.body, values, subscripts, places, bins, mask, terms}, [total], [node])


def _in_own_sums(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    values, subscripts = node.inputs
    bins, count = node.size, subscripts.size
    each = min(max(count // (_OWN_THREADS * 2 * _ENOUGH_WORKGROUPS), _LEAST_OWN_TERMS), _MOST_OWN_TERMS)
    stretch = _OWN_THREADS * (each + -each % 4)
    groups = -(-count // stretch)
    partial = scratch(groups * bins, node.dtype)
    partial.shape = (groups, bins)
    shader = Shader(build, "accumulate_few", kernel.body)
    add = shader.finish(
        groups,
        threads=_OWN_THREADS,
        threads_of_group=_OWN_THREADS,
        subscript=shader.loader("subscript", subscripts),
        term=shader.loader("term", values),
        T=shader.type(node.dtype),
        cells=bins * (_OWN_THREADS + 1),
        bins=shader.number(bins, "bins"),
        count=shader.number(count, "count"),
        stretch=shader.number(stretch, "stretch"),
        partial=shader.array(partial, write=True),
    )
    total = Node("reduce", (partial,), (1, bins), node.dtype, ("sum", 0, 0))
    return [add, *reduce_into(build, [total], [total], [node])]


def _in_fixed_point(kernel: Kernel, build: Build) -> list[Dispatch]:
    """Each bin's terms are added as integers, in units of 2^-61 of its largest, so their order does not matter."""
    (node,) = kernel.outputs
    values, subscripts = node.inputs
    bins, count = node.size, subscripts.size
    scales, sums = scratch(2 * bins, U32, "scales"), scratch(3 * bins, U32, "sums")
    shader = Shader(build, "elementwise")
    shader.store(scales, f"min(i, {shader.number(scales.size - 1, 'last')})", "0u")
    shader.store(sums, "i", "0u")
    clear, kind = finish(shader, sums.size), shader.type(node.dtype)

    room = build.capabilities.workgroup_bytes // (3 * U32.itemsize)  # for sums
    private = bins <= min(room, _PRIVATE_CELLS)
    copies = max(min(min(room, _PRIVATE_CELLS // 4) // bins, _MOST_COPIES), 1)
    stretch = WORKGROUP_SIZE * min(max(count // (WORKGROUP_SIZE * _ENOUGH_WORKGROUPS), _EACH), _MOST_ROUNDS)

    def over_terms(shader: Shader, cells: int, **fills: Any) -> Dispatch:
        return shader.finish(
            -(-count // stretch),
            subscript=shader.loader("subscript", subscripts),
            term=shader.loader("term", values),
            T=kind,
            private=flag(private),
            cells=cells if private else 1,
            bins=shader.number(bins, "bins"),
            count=shader.number(count, "count"),
            stretch=shader.number(stretch, "stretch"),
            **fills,
        )

    shader = Shader(build, "accumulate_scales", kernel.body)
    measure = over_terms(shader, 2 * bins, scales=shader.array(scales, write=True, element="atomic<u32>"))
    shader = Shader(build, "accumulate_fixed", kernel.body)
    words = shader.array(sums, write=True, element="atomic<u32>")
    add = over_terms(shader, 3 * bins * copies, scales=shader.array(scales), sums=words, copies=copies)

    shader = Shader(build, "elementwise", [node])
    words, known = shader.array(sums), shader.array(scales)
    total = shader.let(f"vec3({words}[3 * i], {words}[3 * i + 1], {words}[3 * i + 2])", hint="total")
    excess = shader.let(f"{known}[2 * i + 1]", hint="excess")
    finite = f"select(from_fixed_{kind}({total}, {known}[2 * i]), {kind}(0), {known}[2 * i] == 0u)"
    other = f"select(select(-inf_{kind}(), inf_{kind}(), {excess} == 1u), nan_{kind}(), {excess} == 3u)"
    shader.comment(node)
    shader.store(node, "i", f"select({finite}, {other}, {excess} != 0u)")
    return [clear, measure, add, finish(shader, bins)]


def _by_sorting(kernel: Kernel, build: Build) -> list[Dispatch]:
    """Each bin's values are brought together. Sums of blocks keep the work even, however they crowd."""
    (node,) = kernel.outputs
    values, subscripts = node.inputs
    count = subscripts.size
    keys = Node("cast", (subscripts,), subscripts.shape, I32)
    ordered = scratch(count, I32, "subscripts")
    levels = scratch(count + count // (_FAN - 1), node.dtype, "levels")
    sort = MergeSort(
        build, Items(keys, values), Items(ordered, levels), Lines((count, 1), 0), descending=False
    )
    dispatches = sort.plan({*kernel.body, keys})

    start, size = 0, count
    while size >= _FAN:
        shader = Shader(build, "elementwise")
        array = shader.array(levels, write=True)
        first = shader.let(f"{shader.size_parameter(start, 'below')} + {_FAN} * i", hint="first")
        start, size = start + size, size // _FAN
        total = " + ".join(f"{array}[{first} + {nth}]" for nth in range(_FAN))
        shader.store(levels, f"{shader.size_parameter(start, 'above')} + i", total)
        dispatches.append(finish(shader, size))

    shader = Shader(build, "accumulate_sums", [node])
    add = shader.finish(
        -(-node.size // WORKGROUP_SIZE),
        fan=_FAN,
        kind=shader.type(node.dtype),
        count=shader.number(count, "count"),
        bins=shader.number(node.size, "bins"),
        subscripts=shader.array(ordered),
        levels=shader.array(levels),
        sums=shader.array(node, write=True),
    )
    return [*dispatches, add]
