"""Many small linear systems, each solved in the registers of a few invocations."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.backends.gpu.blocks import arithmetic
from mgpu_kernel.backends.gpu.shader import Build, Dispatch, Shader, template
from mgpu_kernel.backends.gpu.tiles import power_of_two
from mgpu_kernel.graph.kernel import Kernel
from mgpu_kernel.graph.nodes import real_type

_THREADS = 128
_ALONE = 32  # invocations of a page that has a workgroup to itself, where barriers are nearly free
_STEPS = 8  # columns that one loop of the shader eliminates
_TINY = 5  # the largest order that one invocation takes alone


def plan(kernel: Kernel, build: Build) -> list[Dispatch]:
    (result,) = kernel.outputs
    a, b = result.inputs
    (order, columns), pages = result.shape[:2], math.prod(result.shape[2:])
    lanes = 1 if order <= _TINY else power_of_two(order)
    threads = lanes if lanes >= _ALONE else _THREADS
    slots, width = threads // lanes, min(columns, order)
    shares = -(-columns // width)
    shader = Shader(build, "eliminate_tiny" if lanes == 1 else "eliminate", kernel.body)
    access = [shader.loader("coefficient", a), shader.loader("given", b), shader.storer("deliver", result)]
    real = build.capabilities.storage_type(real_type(result.dtype))
    (margin,) = result.attrs
    least = shader.field("least_rcond", "least_rcond", "f32", margin * float(np.finfo(real).eps))
    access.append(template("eliminate_probe")[0].substitute(least_rcond=least))
    dispatch = shader.finish(
        -(-pages // slots) * shares,
        threads=threads,
        access="\n\n".join([arithmetic(shader, result.dtype), *access]),
        order=order,
        real=shader.type(real_type(result.dtype)),
        steps=min(_STEPS, order),
        phases=-(-order // _STEPS),
        width=width,
        lanes=lanes,
        slots=slots,
        all_lanes=threads,
        shares=shader.number(shares, "shares"),
        columns=shader.number(columns, "columns"),
        pages=shader.number(pages, "pages"),
    )
    return [dispatch]
