"""The words of the Mersenne Twister, many stretches at a time. Each round of jumps doubles the stretches begun."""

from __future__ import annotations

from mgpu_kernel.backends.emitter import Index
from mgpu_kernel.backends.gpu.kernels.elementwise import finish
from mgpu_kernel.backends.gpu.shader import Build, Dispatch, Shader
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import data
from mgpu_kernel.graph.twister import DEGREE, STATE, jump

_DOUBLINGS = 18
STRETCH = 1 << _DOUBLINGS  # words
_JUMP_WORKGROUPS = STATE // 16


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    """The stretches follow the state, since a seed's first word does not obey the recurrence."""
    (node,) = kernel.outputs
    count = (node.size - STATE) // STRETCH
    shader = Shader(build, "elementwise", kernel.body)
    shader.store(node, "i", shader.value(node.inputs[0], Index((STATE, 1), "i")))

    def extend(first: int, stretches: int, length: int) -> Dispatch:
        shader = Shader(build, "twister_extend", [node])
        shader.comment(node)
        return shader.finish(
            stretches,
            words=shader.array(node, write=True),
            first=shader.size_parameter(first, "first"),
            length=shader.size_parameter(length, "length"),
            stretch=STRETCH,
        )

    dispatches = [finish(shader, STATE), extend(0, 1, 2 * STATE)]
    for doublings in range((count - 1).bit_length()):
        begun, places = 1 << doublings, data(jump(_DOUBLINGS + doublings))
        places.name, more = "places", min(begun, count - begun)
        shader = Shader(build, "twister_jump", [node])
        leap = shader.finish(
            more * _JUMP_WORKGROUPS,
            words=shader.array(node, write=True),
            places=shader.array(places),
            count=shader.size_parameter(places.size, "count"),
            distance=shader.size_parameter(begun * STRETCH, "distance"),
            first=STATE,
            stretch=STRETCH,
        )
        dispatches += [extend(STATE, more, DEGREE + STATE), leap]
    return [*dispatches, extend(STATE, count, STRETCH)]
