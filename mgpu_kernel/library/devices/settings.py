"""The `mgpu` command."""

from __future__ import annotations

import dataclasses

from mgpu_kernel.engine.info import describe_machine
from mgpu_kernel.engine.settings import CHOICES
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, to_str

builtin = topic("GPU")


@builtin("mgpu")
def mgpu(name: Value = None, value: Value = None, *, nargout: int) -> Value:
    """mgpu NAME VALUE changes a setting, and mgpu NAME shows it. mgpu alone shows them all.

    mgpu device auto|gpu|cpu        where array work runs
    mgpu precision exact|single     whether the GPU may compute doubles in f32
    mgpu plan auto|on|off           when the plan and WGSL are shown
    mgpu fusion full|line|off       one kernel for all that fuses, for each statement, or for each operator
    mgpu check off|on               compare each GPU result with the CPU's
    mgpu loops auto|always|never    compile loops when hot, from their first trip, or not at all
    mgpu info                       adapters, limits, and what is missing

    Example:
        mgpu fusion line
        assert(strcmp(mgpu('fusion'), 'line'))
    """
    engine = context.active.engine
    settings = dataclasses.asdict(engine.settings)
    chosen = None if name is None else parse_choice(name, [*CHOICES, "info"])
    if chosen is not None and chosen != "info" and value is not None:
        engine.configure(**{chosen: to_str(value).lower()})
    elif nargout:
        return settings if chosen is None else describe_machine() if chosen == "info" else settings[chosen]
    elif chosen == "info":
        context.active.write(describe_machine())
    else:
        context.active.write(
            "".join(f"{key:>11}: {each}\n" for key, each in settings.items() if chosen in (None, key))
        )
    return None
