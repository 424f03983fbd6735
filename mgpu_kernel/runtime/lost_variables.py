"""Telling the user exactly which variables a fault has cost, and keeping the rest."""

from __future__ import annotations

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.context import Context
from mgpu_kernel.runtime.reachable import reached
from mgpu_kernel.runtime.values import Value


def _holds_lost(value: Value) -> bool:
    return any(isinstance(each, Lazy) and each.node.root.kind == "lost" for each in reached([value]))


def report_losses(active: Context, identifier: str, cause: str) -> MatlabError:
    """Clear the variables whose data is gone, and give the error that names them. Containers are kept."""
    frame, names = active.frame, []
    for name in frame.names():
        value = frame.get(name)
        if _holds_lost(value):
            names.append(name if isinstance(value, Lazy) else f"part of {name}")
            if isinstance(value, Lazy):
                frame.clear(name)
    lost = f"Lost: {', '.join(names)}. Every other variable is kept." if names else "No variable was lost."
    return MatlabError(identifier, f"{cause} {lost}")
