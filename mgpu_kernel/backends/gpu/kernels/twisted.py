"""A number for each pair of the Mersenne Twister's words: a uniform, or the normal that begins there, if one does.

With "end" it is how many pairs have been used when the attempt that begins there is over.

An attempt at a normal nearly always takes one pair. So a walk over the attempts that begins a little earlier, even
in the middle of one, has fallen in step with the true walk when it arrives.
"""

from __future__ import annotations

from mgpu_kernel.backends.gpu.kernels.elementwise import finish
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Dispatch, Shader, scratch
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import U32

LONGEST = 31  # pairs of one attempt; a longer one comes once in 10^22


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    (node,) = kernel.outputs
    words, first, tables = node.inputs
    shader, lengths = Shader(build, "twisted", [node]), scratch(node.size, U32, "lengths")
    shader.comment(node)
    if node.attrs == ("uniform",):
        shader.store(node, "i", "uniform_at(i)")
    elif node.attrs == ("end",):
        shader.store(node, "i", "i + i32(attempt_at(i).length)")
    else:
        attempt = shader.declare("attempt_at(i)", hint="attempt")
        shader.store(node, "i", f"{attempt}.result")
        shader.store(lengths, "i", f"{attempt}.length")
    numbers = shader.finish(
        -(-node.size // WORKGROUP_SIZE),
        body=shader.take_lines(),
        words=shader.array(words),
        first=shader.parameter(first),
        tables=shader.array(tables),
        longest=LONGEST - 2,
        count=shader.number(node.size, "count"),
    )
    if node.attrs != ("normal",):
        return [numbers]
    shader = Shader(build, "elementwise", [node])
    at, steps = shader.unique("begins"), shader.array(lengths)
    shader.emit(f"var {at} = max((i & ~31) - {LONGEST + 1}, 0);")
    shader.emit(f"while {at} < i {{ {at} += i32({steps}[{at}]); }}")
    shader.emit(f"if {at} == i {{ return; }}")
    shader.store(node, "i", "nan_f64()")
    return [numbers, finish(shader, node.size)]
