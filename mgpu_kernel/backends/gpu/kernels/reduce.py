"""Reductions over a fused loader. A long one is cut into parts, whose results are reduced in turn."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from mgpu_kernel.backends.emitter import Coordinate, Index
from mgpu_kernel.backends.gpu.kernels.elementwise import write_outputs
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Dispatch, Shader, scratch
from mgpu_kernel.backends.gpu.tiles import MOST_UNROLLED_COST, item_bytes, power_of_two
from mgpu_kernel.graph.kernel import Kernel, geometry, own_cost
from mgpu_kernel.graph.nodes import BOOL, Node, real_type

_MOST_PER_INVOCATION = 128  # added four at a time, which is as accurate as NumPy's pairwise sum
_LEAST_PER_INVOCATION = 8
_ENOUGH_WORKGROUPS = 2048  # to fill a large card
_BY_FOURS = """\
        for (; k + {2} < stop; k += {3}) {{  // four at a time, so that their loads overlap
            let pair = combine(element(slot, k), element(slot, k + {0}));
            total = combine(total, combine(pair, combine(element(slot, k + {1}), element(slot, k + {2}))));
        }}"""
_EXPANSION = 64  # times as many terms as the largest array that they are made from
_LEAST_SHARED = 1024  # results
_COALESCED = 32  # neighbouring invocations that should read neighbouring elements


def identity(shader: Shader, name: str, dtype: np.dtype) -> str:
    """What leaves a reduction unchanged."""
    kind, real = shader.type(dtype), shader.type(real_type(dtype))
    if name.startswith("first_"):
        return f"vec2(nan_{real}(), inf_{real}())"
    if dtype == BOOL:
        return "false" if name == "max" else "true"
    if name in ("sum", "prod"):
        one = f"{real}({int(name == 'prod')})"
        return f"vec2({one}, 0)" if dtype.kind == "c" else one
    if dtype.kind in "iu":
        return f"{kind}({np.iinfo(dtype).min if name == 'max' else np.iinfo(dtype).max})"
    return f"nan_{kind}()"


def combination(shader: Shader, name: str, dtype: np.dtype, a: str, b: str) -> str:
    if dtype == BOOL:
        return f"({a} {'|' if name == 'max' else '&'} {b})"
    if name == "sum" or (name == "prod" and dtype.kind != "c"):
        return f"{a} {'+' if name == 'sum' else '*'} {b}"
    function = "times" if name == "prod" else name
    return f"{function}({a}, {b})" if dtype.kind in "iu" else f"{function}_{shader.type(dtype)}({a}, {b})"


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    reductions = [node for node in kernel.outputs if node.kind == "reduce"]
    beside = [node for node in kernel.outputs if node.kind != "reduce"]
    return reduce_into(build, kernel.body, reductions, reductions, beside)


def _largest_read(body: Collection[Node]) -> int:
    return max((source.size for node in body for source in node.inputs if source not in body), default=1)


def reduce_into(
    build: Build,
    body: Collection[Node],
    reductions: Sequence[Node],
    results: Sequence[Node],
    beside: Sequence[Node] = (),
) -> list[Dispatch]:
    """Dispatches that write each reduction into the buffer of a result."""
    inner, length, outer = geometry(reductions[0])
    total = inner * outer
    # Where the input is an expansion, results read the same operands, so an invocation works on two.
    is_expansion = not beside and _EXPANSION * _largest_read(body) < total * length
    together = 2 if is_expansion and total >= _LEAST_SHARED else 1
    count = -(-total // together)
    if inner == 1:
        lanes = min(power_of_two(-(-length // _LEAST_PER_INVOCATION)), WORKGROUP_SIZE)
        lanes = max(lanes, min(power_of_two(length), _COALESCED // 4))
    else:
        lanes = min(
            WORKGROUP_SIZE // min(power_of_two(inner), _COALESCED),
            power_of_two(length // _LEAST_PER_INVOCATION),
        )
    slots = WORKGROUP_SIZE // lanes
    slot_groups = -(-count // slots)
    each = min(
        max(length * slot_groups // (lanes * _ENOUGH_WORKGROUPS), _LEAST_PER_INVOCATION), _MOST_PER_INVOCATION
    )
    if length <= lanes * 4 * _LEAST_PER_INVOCATION:
        each = 4 * _LEAST_PER_INVOCATION  # a second dispatch would cost more than it saves
    stretch = lanes * (each - each % 4)
    parts = -(-length // stretch)

    shader = Shader(build, "reduce", body)
    is_light = sum(map(own_cost, body)) <= MOST_UNROLLED_COST
    targets = results if parts == 1 else [scratch(parts * total, node.dtype) for node in reductions]

    def slots_of_invocation() -> list[str]:
        later = (f"slot + {shader.number(count * k, 'results')}" for k in range(1, together))
        return ["slot", *(shader.let(f"min({each}, {shader.number(total - 1, 'last')})") for each in later)]

    values = []
    for slot in slots_of_invocation():
        at = _element_index(shader, reductions[0], slot)
        values += [shader.value(x, shader.reshaped(at, x.shape)) for node in reductions for x in node.inputs]
    write_outputs(shader, beside, at)
    shader.comment(reductions[0])
    shader.emit(f"return Partial({', '.join(values)});")
    element = shader.take_lines()
    members = {f"{node.attrs[0]}_{number}": node for number, node in enumerate([*reductions] * together)}
    with shader.scope():
        places = itertools.product(slots_of_invocation(), targets)
        for member, (slot, target) in zip(members, places, strict=True):
            shader.store(target, f"part + {shader.number(parts, 'parts')} * {slot}", f"total.{member}")
    first = shader.finish(
        slot_groups * parts,
        stage_bytes=WORKGROUP_SIZE * len(members) * max(item_bytes(build, node.dtype) for node in reductions),
        store=shader.take_lines(),
        element=element,
        by_fours=_BY_FOURS.format(lanes, 2 * lanes, 3 * lanes, 4 * lanes) * is_light,
        members="\n".join(f"    {member}: {shader.type(node.dtype)}," for member, node in members.items()),
        combine=", ".join(
            combination(shader, node.attrs[0], node.dtype, f"a.{member}", f"b.{member}")
            for member, node in members.items()
        ),
        identity=", ".join(identity(shader, node.attrs[0], node.dtype) for node in members.values()),
        lanes=lanes,
        slots=slots,
        lane=f"thread % {lanes}" if inner == 1 else f"thread / {slots}",
        slot=f"thread / {lanes}" if inner == 1 else f"thread % {slots}",
        lane_stride=1 if inner == 1 else slots,
        slot_groups=shader.number(slot_groups, "slot_groups"),
        results=shader.number(count, "results"),
        stretch=shader.number(stretch, "stretch"),
        length=shader.number(length, "length"),
    )
    if parts == 1:
        return [first]
    for target in targets:
        target.shape = (parts, total)
    again = [
        Node("reduce", (target,), (1, total), node.dtype, (node.attrs[0], 0, 0))
        for node, target in zip(reductions, targets, strict=True)
    ]
    return [first, *reduce_into(build, again, again, results)]


def _element_index(shader: Shader, reduction: Node, slot: str) -> Index:
    """Where element `k` of result `slot` lies in the reduction's input."""
    inner, length, outer = geometry(reduction)
    folded = shader.coordinates(Index((inner, outer), slot))
    position = shader.position(Index((inner, length, outer), None, [folded[0], Coordinate("k"), folded[1]]))
    _, first, last = reduction.attrs
    shape = reduction.inputs[0].shape
    along = [axis for axis in range(first, last + 1) if shape[axis] > 1]
    if len(along) != 1 or math.prod(shape) == length:
        return Index(shape, shader.let(position))
    coordinates = list(shader.coordinates(Index(reduction.shape, slot), len(shape)))
    coordinates[along[0]] = Coordinate("k")
    return Index(shape, shader.let(position), coordinates)
