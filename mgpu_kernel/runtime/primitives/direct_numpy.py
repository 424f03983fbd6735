"""When a builtin may call NumPy itself, and leave the graph out."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.values import Value


def on_host(*values: Value) -> bool:
    """Whether these are all small and on the host, so that a direct NumPy shortcut loses nothing."""
    limit = context.active.engine.lazy_size
    return not any(isinstance(x, Lazy) or (type(x) is np.ndarray and x.size >= limit) for x in values)


def is_small(x: Value, dtype: np.dtype = F64) -> bool:
    """Whether this is a matrix of one dtype, not empty, that NumPy should take at once."""
    return (
        type(x) is np.ndarray
        and x.dtype == dtype
        and x.ndim == 2
        and 0 < x.size < context.active.engine.lazy_size
    )


def is_host_work(
    *values: Value, one_pass: bool = False, cpu_seconds: float = 0.0, in_plan: bool = False
) -> bool:
    """Whether one library call on the host loses nothing: the values are small, or the graph is no faster.

    Large work goes to the graph, with two exceptions. Work of
    `one_pass` costs less than an upload, so data on the host stays there. Work that gives its `cpu_seconds`
    stays until a real GPU is running. With `in_plan`, the work goes to the graph whenever the plan is on.
    """
    if on_host(*values):
        return True
    engine = context.active.engine
    settings, nodes = engine.settings, [x.node for x in values if isinstance(x, Lazy)]
    if (
        settings.device == "gpu"
        or (in_plan and settings.plan == "on" and engine.lazy_size == 2)
        or not all(map(engine.is_plain, nodes))
    ):
        return False
    if one_pass:
        return not nodes
    return cpu_seconds > 0 and (
        settings.device == "cpu" or engine.placement.hardware_for(cpu_seconds) is None
    )
