"""Running totals over a fused loader.

A workgroup walks along its lines tile by tile. Too few lines to fill the card are cut into parts: one pass
totals each part, those totals are scanned in turn, and a last pass starts each part from them.
"""

from __future__ import annotations

from collections.abc import Collection

from mgpu_kernel.backends.gpu.kernels.reduce import combination, identity
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Dispatch, scratch
from mgpu_kernel.backends.gpu.tiles import Lines, LineShader, Tile, flag, item_bytes, power_of_two
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import BOOL, U32, Node, complex_type, real_type

_RUNNING = "running sum"  # of pairs: a real sum, and what rounding has taken from it
_TILE_BYTES = 20 << 10
_MOST_TILES = 64  # for one workgroup, which bounds both its trips and its rounding error
_FEW_TILES = 4  # more dispatches would cost more than they save
_ENOUGH_WORKGROUPS = 512  # for one pass to beat two
_WANTED_PARTS = 4096
_MOST_SLOTS, _LEAST_SLOTS = 32, 8  # neighbouring lines that are read together


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    name, axis, reverse = node.attrs
    return scan_into(build, kernel.body, node.inputs[0], node, Lines(node.shape, axis), name, reverse)


def scan_into(
    build: Build,
    body: Collection[Node],
    source: Node,
    result: Node,
    lines: Lines,
    name: str = "sum",
    reverse: bool = False,
) -> list[Dispatch]:
    room = min(_TILE_BYTES, build.capabilities.workgroup_bytes)
    slots = _LEAST_SLOTS if _LEAST_SLOTS <= lines.number // _ENOUGH_WORKGROUPS < _MOST_SLOTS else _MOST_SLOTS
    tile = Tile.fitted(
        lines,
        room // (WORKGROUP_SIZE * item_bytes(build, result.dtype)) - 1 - (result.dtype.kind == "f"),
        WORKGROUP_SIZE // min(power_of_two(lines.inner), slots),
        is_full=lines.number == 1 and not build.specialize,  # so that vectors of any length share a shader
    )
    line_groups, tiles = -(-lines.number // tile.slots), -(-lines.length // tile.span)
    if tiles > _FEW_TILES and line_groups < _ENOUGH_WORKGROUPS:
        tiles = -(-tiles * line_groups // _WANTED_PARTS)
    stretch = min(tiles, _MOST_TILES) * tile.span
    item = U32 if result.dtype == BOOL else result.dtype  # bools in workgroup memory go wrong on some cards
    is_widened = name == "sum" and item.kind == "f"
    dtype, name = (complex_type(item), _RUNNING) if is_widened else (item, name)
    parts = lines.packed(-(-lines.length // stretch))

    def walk(target: Node, carries: Node | None = None) -> Dispatch:
        shader = LineShader(build, ("tile", "scan"), body)
        totals_only = target is not result
        length = shader.number(lines.length, "length")
        k = f"({length} - 1 - k)" if reverse else "k"
        real = shader.type(real_type(item))
        widened, rounded = ("vec2({}, 0)", f"running_total_{real}({{}})") if is_widened else ("{}", "{}")
        element = shader.returning(f"Item({shader.element(source, shader.index(lines, k))})")
        shader.comment(result)
        at = shader.index(parts) if totals_only else shader.index(lines, k)
        shader.store(target, shader.position(at), "value")
        put, carry = shader.take_lines(), ""
        count = shader.number(lines.number, "lines")
        if carries is not None:
            before = f"part - 1 + {shader.number(parts.length, 'parts')} * line"
            carried = f"Value({shader.array(carries)}[{before}])"
            carry = f"if part > 0 && line < {count} {{ carry = {carried}; }}"
        fetched = "fetch(thread + 256 * {j}, first_line, start)"
        combine = (
            f"running_plus_{real}(a, b)" if name == _RUNNING else combination(shader, name, dtype, "a", "b")
        )
        neutral = "sum" if name == _RUNNING else name
        return shader.finish(
            line_groups * parts.length,
            stage_bytes=WORKGROUP_SIZE * (tile.each * item_bytes(build, item) + item_bytes(build, dtype)),
            **tile.fills(),
            item=shader.type(item),
            kind=shader.type(dtype),
            written="Value" if totals_only else "Item",
            staged=widened.format("staged[mine + j * NEXT_LANE]"),
            total=rounded.format("total"),
            delivered=(widened if totals_only else "{}").format("staged[nth]"),
            carried=("{}" if totals_only else rounded).format("carry"),
            totals_only=flag(totals_only),
            any_order=flag(totals_only and name != "prod"),  # every other factor alone could overflow
            element=element,
            put=put,
            carry=carry,
            combine=combine,
            identity=identity(shader, neutral, dtype),
            nothing=identity(shader, neutral, item),
            lines=count,
            length=length,
            line_groups=shader.number(line_groups, "line_groups"),
            stretch=shader.number(stretch, "stretch"),
            add_fetched=shader.repeated(
                f"total = combine(total, {widened.format(fetched)});", tile.each, loads=True, depth=3
            ),
            stage=shader.repeated(
                f"staged[thread + 256 * {{j}}] = {fetched};", tile.each, loads=True, depth=2
            ),
        )

    if parts.length == 1:
        return [walk(result)]
    totals, carries = (scratch(parts.length * parts.number, dtype, each) for each in ("totals", "carries"))
    return [walk(totals), *scan_into(build, (), totals, carries, parts, name), walk(result, carries)]
