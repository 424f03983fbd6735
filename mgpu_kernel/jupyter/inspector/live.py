"""The inspector as its widget shows it. Radio buttons and CSS do the choosing, so a busy kernel is no bar."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from mgpu_kernel import plan_text as words
from mgpu_kernel.backends.gpu.startup import Speed
from mgpu_kernel.engine.plan import Op, Plan
from mgpu_kernel.jupyter.inspector import tables
from mgpu_kernel.jupyter.inspector.colors import listings, matlab_line, wgsl_line
from mgpu_kernel.jupyter.inspector.exercise import exercise_for
from mgpu_kernel.jupyter.inspector.markup import Html, joined, prose, tag
from mgpu_kernel.overview import Workspace

_STYLE = " ".join(Path(__file__).with_name("inspector.css").read_text(encoding="utf-8").split())
_MOST_OPS = 24
_MOST_ROWS = 20
_SOURCE_LINES = 80  # a longer cell shows only the lines that its ops came from
_WGSL_LINES = 2400  # shared among the ops
# Choosing an op shows its details, and marks its lines.
_CHOICE = (
    ".mgpu:has(.pick{0}:checked) .of{0}{{display:block}}"
    ".mgpu:has(.pick{0}:checked) .in{0}{{background:var(--mark);border-color:var(--accent)}}"
)

Numbered = Sequence[tuple[int, Op]]


def live_html(code: str, plan: Plan, workspace: Workspace, peak: Speed | None, identity: str) -> str:
    ops = tables.slowest_ops(plan, _MOST_OPS)
    parts = []
    if ops:
        longest = max(op.seconds or 0 for _, op in ops)
        choices = [_choice(number, op, identity, longest, peak, number == ops[0][0]) for number, op in ops]
        rest = tables.left_out(len(plan.ops) - len(ops), "quicker op")
        parts.append(tag("div.beside", _source(code, ops), tag("div.ops", *choices, rest)))
        room = _WGSL_LINES // len(ops)
        parts += [_details(number, op, peak, room, exercise_for(op, workspace)) for number, op in ops]
    sections = [
        tag(f"section.{each.name}", tag("h4", each.title), each.body)
        for each in tables.sections(plan, workspace, _MOST_ROWS)
    ]
    style = Html(_STYLE + "".join(_CHOICE.format(number) for number, _ in ops))
    body = tag("div.body", *parts, tag("div.sections", *sections))
    return str(tag("details.mgpu", _summary(plan), tag("style", style), body))


def _chip(device: str) -> Html:
    return tag(f"span.chip.{device}", device.upper())


def _summary(plan: Plan) -> Html:
    devices = sorted({op.device for op in plan.ops}, reverse=True) or ["gpu" if plan.transfers else "cpu"]
    first, *rest = words.headline(plan)
    text = tag("span.headline", tag("b", first), *(f" · {part}" for part in rest))
    return tag("summary", *map(_chip, devices), text, tag("span.invite", "plan and WGSL"))


def _source(code: str, ops: Numbered) -> Html:
    lines = re.split(r"\r\n?|\n", code.rstrip())
    owners: dict[int, list[int]] = {}
    for number, op in ops:
        for line in words.lines_of(op):
            owners.setdefault(line, []).append(number)
    numbers = [n for n in range(1, len(lines) + 1) if len(lines) <= _SOURCE_LINES or n in owners]
    rows = [
        tag(
            "div.line" + "".join(f".in{owner}" for owner in owners.get(number, ())),
            tag("span.gutter", str(number)),
            tag("span.text", matlab_line(lines[number - 1])),
        )
        for number in numbers[:_SOURCE_LINES]
    ]
    return tag("div.source", *rows)


def _bar(share: float, kind: str) -> Html:
    return tag(f"span.bar.{kind}", tag("i", style=f"width:{min(share, 1):.1%}"))


def _choice(number: int, op: Op, identity: str, longest: float, peak: Speed | None, chosen: bool) -> Html:
    radio = tag(f"input.pick{number}", type="radio", name=identity, **({"checked": ""} if chosen else {}))
    meters = []
    if op.seconds is not None:
        meters += [
            _bar(op.seconds / longest if longest else 0, op.device),
            tag("span", tables.time_of(op.seconds)),
        ]
    if shares := [rate.share for rate in tables.rates(op, peak) if rate.share is not None]:
        meters += [_bar(max(shares), "peak"), tag("span", f"{tables.percent(max(shares))} of peak")]
    about = " · ".join(filter(None, [words.line_list(words.lines_of(op)), words.result_of(op)]))
    name = tag("span.name", tag("b", f"{number}. {words.title(op)}"), tag("small", about))
    return tag("label.op", radio, _chip(op.device), name, tag("span.meters", *meters))


def _details(number: int, op: Op, peak: Speed | None, room: int, exercise: str) -> Html:
    facts = [("Result" if op.shape else "Trips", joined([words.result_of(op)]))]
    if op.seconds is not None:
        dispatches = f" in {words.counted(op.dispatches, 'dispatch', 'dispatches')}" * bool(op.dispatches)
        facts.append(("Time", joined([tables.time_of(op.seconds), dispatches])))
    if op.bytes_moved:
        facts.append(("Read and written", joined([words.scaled(op.bytes_moved, "B")])))
    facts += [(rate.name, _rate(rate)) for rate in tables.rates(op, peak)]
    facts += [(question, prose(answer)) for question, answer in words.explanations(op)]
    listed = tag("dl", *(joined([tag("dt", name), tag("dd", fact)]) for name, fact in facts))
    about = tag("div.facts", tag("h4", f"{number}. {words.title(op)}"), listed)
    offer = tag("details.exercise", tag("summary", "Edit this shader in a cell"), tag("pre", exercise))
    offered = offer if 0 < exercise.count("\n") < 2 * room else ""
    return tag(f"div.details.of{number}", tag("div.split", _shader(op, room), about), offered)


def _rate(rate: tables.Rate) -> Html:
    if rate.share is None:
        return joined([rate.text])
    against = tag(
        "small", f"{tables.percent(rate.share)} of the measured peak, ", tag("span.whole", rate.peak)
    )
    return joined([rate.text, _bar(rate.share, "peak"), against])


def _shader(op: Op, room: int) -> Html:
    if not op.wgsl:
        hint = "No shader." + " `mgpu plan on` shows the WGSL of CPU work too." * (op.kind != "loop")
        return tag("div.shader", tag("p.more", prose(hint)))
    parts, shaders = [], list(listings(op.wgsl))
    for number, listing in enumerate(shaders, 1):
        which = f"Shader {number} of {len(shaders)}: parameters" if len(shaders) > 1 else "Parameters"
        parts += [
            _folded(f"{which} and bindings", listing.declarations, room),
            _code(listing.own, room),
            _folded("The functions that it calls", listing.library, room),
        ]
    badge = tag("span.chip.cpu", words.NOT_RUN) if op.device == "cpu" else ""
    return tag("div.shader", tag("h4", "WGSL ", badge), tag("div.scroll", *parts))


def _folded(heading: str, lines: Sequence[str], most: int) -> Html:
    summary = tag("summary", f"{heading} ({words.counted(len(lines), 'line')})")
    return tag("details", summary, _code(lines, most)) if lines else Html("")


def _code(lines: Sequence[str], most: int) -> Html:
    shown = [wgsl_line(line) for line in lines[:most]]
    if len(lines) > most:
        shown.append(wgsl_line(f"// and {len(lines) - most:,} more lines, which `mgpu run --wgsl` prints"))
    return tag("pre.wgsl", Html("\n".join(shown)))
