"""What the plan says of compiled code."""

from __future__ import annotations

from typing import Any

from mgpu_kernel.compiler.procedure import Procedure
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.runtime import context
from mgpu_kernel.syntax import tree

METHOD = "native code"
_NOTED_SHARE, _NOTED_SECONDS = 0.2, 0.05
_LONGEST_QUOTE = 60


def _where(unit: Unit, node: tree.Node) -> str:
    line = unit.source.line_of(node.span.start)
    text = " ".join(unit.source.text[node.span.start : node.span.end].split())
    text = text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."
    return f"`{text}` at line {line}" + (f" of {unit.name}" if unit.name else "")


def trips(site: Any, region: Any, first: int, count: int, seconds: float) -> None:
    """Record a loop's trips, and name each call of the interpreter that takes much of their time."""
    journal = context.active.engine.journal
    journal.loop(context.active.engine.line(), "cpu", METHOD, count, seconds, first=first)
    region.seconds += seconds
    if region.seconds > _NOTED_SECONDS:
        for each in region.sites:
            if each.seconds > _NOTED_SHARE * region.seconds:
                share = min(each.seconds / region.seconds, 1.0)
                journal.note(
                    f"In the compiled loop at {site.place}, {_where(each.unit, each.node)} is a call of the "
                    f"interpreter, and takes {share:.0%} of the time.",
                    about=each,
                )


def refusal(site: Any, region: Any) -> None:
    unit, exit = region.last_exit
    node = exit.node or exit.statement
    cause = "raises an error or needs the workspace" if exit.is_call else "has no native code"
    context.active.engine.journal.note(
        f"The loop at {site.place} is not compiled: on most of its trips {_where(unit, node or site.loop)} {cause}."
    )


def function(procedure: Procedure, region: Any) -> None:
    name = procedure.function.name if procedure.function else procedure.tier.node.text
    context.active.engine.journal.note(f"Calls of {name} run as {METHOD}.")
