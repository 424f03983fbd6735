"""The interpreter takes over from compiled code: at an exit, or where something asks for a workspace."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mgpu_kernel.compiler import costs, ir, loops
from mgpu_kernel.compiler.probes import probe_of
from mgpu_kernel.compiler.procedure import CAPTURED, LINKS
from mgpu_kernel.compiler.regions import host, usage
from mgpu_kernel.compiler.regions.slots import (
    BELOW,
    DEPTH,
    ERROR,
    OUTCOME,
    PARENT,
    POSITION,
    STOP,
    Block,
    Exit,
    Layout,
    Level,
    Rest,
    as_held,
)
from mgpu_kernel.compiler.statements import StatementWriter
from mgpu_kernel.compiler.tiers import CallTier
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.errors import Location
from mgpu_kernel.interrupts import uninterrupted
from mgpu_kernel.runtime import context, destructors
from mgpu_kernel.runtime.calls import Function, fixed_ref
from mgpu_kernel.runtime.catching import recursion_limit
from mgpu_kernel.runtime.frames import RECURSION_LIMIT, Frame
from mgpu_kernel.runtime.stack_trace import PART_OF_CALLER
from mgpu_kernel.runtime.values import Cell, Value
from mgpu_kernel.runtime.veil import TOP
from mgpu_kernel.syntax import tree

FINISHED, ENDED, RETURNED, EXITED = range(4)  # how a loop's trips end
_WATCHED_RUNS = 12  # of a statement whose guard has failed
_MOST_EXPOSURES = 3  # of a function, after which it is left to the interpreter


def running_blocks(top: int) -> Iterator[Block]:
    """Innermost first."""
    while top:
        block = Block(top)
        yield block
        top = block.words[PARENT]


def stop_all() -> None:
    for block in running_blocks(context.active.veil.words[TOP]):
        block.words[STOP] = 1


def give_variables(block: Block, frame: Frame) -> None:
    for name in block.layout.assigned:
        if (value := block.take(name)) is not None:
            frame.variables[name] = value


def _frame_of(block: Block) -> Frame:
    layout, veil = block.layout, context.active.veil
    procedure = layout.procedure
    if block.address in veil.frames:
        frame = veil.frames[block.address]
    elif procedure.function is None:
        frame = Frame(
            {name: procedure.ref(name) for name in procedure.results} | (block.take(CAPTURED) or {}),
            procedure.ref,
        )
    else:
        reached = block.exit.trail[0].position if block.exit.trail else 0  # type: ignore[union-attr]
        frame = procedure.function.blank_frame(layout.nargin if reached else layout.given, layout.nargout)
        if reached and procedure.function.binds:
            frame.clear("varargin")
        if (links := block.take(LINKS)) is not None:
            frame.enclosing = links[""]
            frame.links = {name: frame.enclosing.home(name) for name in procedure.function.shared}
        frame.links |= {
            name: home for name, home in layout.homes.items() if layout.declared_at[name] < reached
        }
    give_variables(block, frame)
    return frame


class _Lifted(NamedTuple):
    """A frame that a call has asked for, and what the statement had read from it by then."""

    frame: Frame
    reads: list[tuple[ir.Variable, Value]]


@uninterrupted
def lift_veil(is_for_all: bool) -> None:
    """Give all running compiled code its frames. Each piece then stops as soon as its call returns."""
    veil, stack = context.active.veil, context.active.stack
    for position, block in enumerate(running_blocks(veil.words[TOP])):
        if block.address in veil.lifted or not (position or is_for_all or block.words[BELOW] == len(stack)):
            return
        frame, exit = _frame_of(block), block.exit
        if exit.lent:
            frame.variables |= block.thing(exit.lent)
        earlier = usage.read_before(exit.node, exit.statement) if exit.trail else []
        reads = [(each, value) for each in earlier if (value := frame.get(each.name)) is not None]
        veil.lifted[block.address] = _Lifted(frame, reads)
        block.words[STOP] = 1
        for name in block.layout.read_only:  # so that clearing one ends its value
            block.take(name)
        if block.layout.procedure.function is not None:
            stack.insert(block.words[BELOW], frame)
        if not position:
            _count_exposure(block.layout)


def _count_exposure(layout: Layout) -> None:
    """A function that needs the interpreter more often than its caller's code can pay for is left to it."""
    tier = layout.procedure.tier
    if isinstance(tier, CallTier):
        tier.exposures += 1
        *_, outermost = running_blocks(context.active.veil.words[TOP])
        owner = outermost.layout.procedure.tier
        saved = owner.native.runs * owner.weight.seconds if owner and owner.native else 0.0
        if tier.exposures >= _MOST_EXPOSURES and tier.exposures * costs.EXIT > saved:
            tier.give_up()
            layout.region.is_outdated = True


class _Place(NamedTuple):
    """Where compiled code stands. To `stack_trace.call_sites` it passes for a unit."""

    original: Unit
    node: tree.Node

    def locate(self, code: None, offset: int) -> Location:
        return self.original.source.locate(self.node.span, self.original.name)

    def nodes_at(self, code: None, offset: int) -> list[tree.Node]:
        return [self.node]


def sites_of(top: int) -> Iterator[tuple[list[_Place], bool]]:
    """For each entry into compiled code, innermost first: where its functions stand, and whether it is a loop."""
    places = []
    for block in running_blocks(top):
        exit, procedure = block.exit, block.layout.procedure
        is_loop = block.address in context.active.veil.frames
        if exit.trail:
            places.append(_Place(procedure.unit.original, exit.node or exit.statement or procedure.body[-1]))
        if is_loop or procedure.tier is None:
            yield places, is_loop
            places = []


class _Given(Function):
    """Stands for a call that has been made."""

    def __init__(self, outcome: Sequence[Value] | BaseException) -> None:
        self._outcomes: list[Any] = [outcome]

    def call(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        if isinstance(self._outcomes[0], BaseException):
            raise self._outcomes.pop()
        return self._outcomes.pop()


@dataclasses.dataclass(slots=True)
class _Resumed(tree.Stmt):
    """The rest of a trip, and then the other trips of its loop, which `R[number]` gives."""

    loop: Any
    rest: list[tree.Stmt]
    number: int


class _Writer(StatementWriter):
    def statement(self, node: tree.Stmt, indent: str) -> None:
        if not isinstance(node, _Resumed):
            return super().statement(node, indent)
        self.once(node.rest, indent)
        self.lines.append(f"{indent}else:")
        return self.loop(node.loop.loop, indent + " ", f"R[{node.number}]")

    def once(self, body: list[tree.Stmt], indent: str) -> None:
        """In a loop of its own, for `break` and `continue` to leave."""
        self.lines.append(f"{indent}for _ in (0,):")
        self.branch(body, indent)


def _rest(trail: Sequence[Rest | Level], at: int, first: list[tree.Stmt]) -> list[tree.Stmt]:
    """What is left of the block `trail[at]`. `first` stands for the innermost statement."""
    here = trail[at]
    assert isinstance(here, Rest)
    if at + 1 < len(trail):
        statement = here.body[here.position]
        if isinstance(level := trail[at + 1], Level):
            first = [_Resumed(level, _rest(trail, at + 2, first), at + 1, span=statement.span)]
        else:
            first = _rest(trail, at + 1, first)
            first = [dataclasses.replace(statement, body=first)] if isinstance(statement, tree.Try) else first
    return [*first, *here.body[here.position + 1 :]]


def _write_remainder(layout: Layout, exit: Exit, given: Sequence[tree.Node | None], is_done: bool) -> Any:
    """`given` are the nodes that parameters stand for. None is the statement itself."""
    statement, is_loop = exit.statement, isinstance(exit.trail[0], Level)
    span = (statement or layout.procedure.body[-1]).span if layout.procedure.body else tree.Span()
    calls: dict[int, tree.Expr] = {
        id(node): tree.Paren(ir.Variable(str(at), "parameter"), [], span=node.span if node else span)
        for at, node in enumerate(given)
    }
    spread = {id(each.node) for each in exit.saved if each.is_spread} & calls.keys()
    calls |= {key: tree.Brace(calls[key], [tree.Colon()], span=calls[key].span) for key in spread}
    if id(None) in calls:
        first: list[tree.Stmt] = [ir.Evaluate(calls[id(None)], False, span=span)]
    else:
        first = (
            []
            if is_done or statement is None
            else [ir.rewritten(statement, lambda node: calls.get(id(node)))]
        )
    writer = host.new_writer(layout.procedure.unit, _Writer)
    writer.likely_variables = set(layout.slots)
    body = _rest(exit.trail, int(is_loop), first)
    if is_loop:
        writer.once(body, " ")
        writer.lines += [f" else: return {FINISHED}", f" return {ENDED}"]
    else:
        writer.block(body, " ")
    name = PART_OF_CALLER if is_loop else "rest_of_function"
    params = "".join(f", p_{at}" for at in range(len(given)))
    head = [
        f"def {name}(F, R{params}):",
        f" L = F.links; W = F.seen_by({writer.unit.constant(frozenset(writer.linked))})",
    ]
    writer.unit.finish([*head, *writer.lines, f"run = {name}"])
    return writer.unit.run


class Remainder:
    """What compiled code left undone. Making this empties its block."""

    @uninterrupted
    def __init__(self, block: Block) -> None:
        layout, exit, veil = block.layout, block.exit, context.active.veil
        self.is_on_stack = block.address in veil.lifted
        lifted: _Lifted = veil.lifted.pop(block.address, None) or _Lifted(_frame_of(block), [])
        self.frame, reads = lifted
        give_variables(block, self.frame)
        for name, word in exit.copied:  # a copy of `complex(x, 0)` would turn real
            if (original := block.take_thing(word)) is not None:
                self.frame.variables[name] = as_held(original)
        error, outcome = block.take_thing(ERROR), block.take_thing(OUTCOME)
        given: list[tuple[Any, Any]] = [
            (node, [value]) for node, value in reads if self.frame.get(node.name) is not value
        ]
        given += _saved_results(block, exit)
        if outcome is not None:
            given.append((exit.node, outcome))
        elif error is not None and (exit.node is not None or not isinstance(error, Exception)):
            given.append((exit.node if isinstance(exit.node, tree.Expr) else None, error))
        is_done = exit.is_call and isinstance(exit.node, tree.Stmt) and error is None
        if not exit.is_call:
            _blame(layout, exit, self.frame)
        layout.region.last_exit = layout.procedure.unit, exit
        key = (block.words[POSITION], tuple(id(node) for node, _ in given), is_done)
        if key not in layout.remainders:
            layout.remainders[key] = _write_remainder(layout, exit, [node for node, _ in given], is_done)
        self._run, self._given = layout.remainders[key], [fixed_ref(_Given(each)) for _, each in given]
        self._trips = [
            self._trips_left(block, each) if at and isinstance(each, Level) else None
            for at, each in enumerate(exit.trail)
        ]
        block.clear()

    def _trips_left(self, block: Block, level: Level) -> Iterator[Value]:
        if isinstance(level.loop, tree.While):
            return iter(())  # it starts afresh, with its test
        trip, count = block.words[level.word], block.words[level.word + 1]
        if level.values:
            trips = loops.Trips(1.0, 1.0, count, block.take(level.values))
        else:
            trips = loops.Trips(block.reals[level.word + 2], block.reals[level.word + 3], count)
        return loops.remaining_trips(level.loop.note.site, self.frame, trips, trip + 1)

    def run(self) -> Any:
        destructors.run_waiting()
        return self._run(self.frame, self._trips, *self._given)


def _saved_results(block: Block, exit: Exit) -> list[tuple[Any, Any]]:
    found: list[tuple[Any, Any]] = []
    for saved in exit.saved:
        if saved.word:
            thing = block.take_thing(saved.word)
            results = thing if saved.is_list or thing is None else [thing]
        else:
            results = [block.take(name) for name in saved.names]
            results = None if any(each is None for each in results) else results
        if results is not None:
            probe_of(saved.node).see(results)
            found.append((saved.node, [Cell.of(results)] if saved.is_spread else results))
    return found


def _blame(layout: Layout, exit: Exit, frame: Frame) -> None:
    """Note whose guard failed, and look again at what its statement does."""
    region = layout.region
    nodes = [*exit.suspects, *([exit.node] if exit.node else [])]
    if exit.is_dead_end and all(probe_of(node).caution for node in nodes):
        _count_exposure(layout)
        return
    for node in nodes:
        probe = probe_of(node).blamed or node.note
        if probe.caution < 3:
            region.failed[probe] += 1
        if isinstance(node, ir.Variable) and (value := frame.get(node.name)) is not None:
            probe.see([value])
        probe.arm(_WATCHED_RUNS)
    for node in tree.walk(exit.statement):
        if node.note is not None:
            node.note.arm(_WATCHED_RUNS)


def finish_function(address: int) -> list[Value]:
    """Compiled code calls this at a function's exit. It gives the function's results."""
    block, stack = Block(address), context.active.stack
    procedure, is_too_deep = block.layout.procedure, block.words[DEPTH] > RECURSION_LIMIT
    block.layout.region.exits += 1
    if is_too_deep:
        block.clear()
        raise recursion_limit()
    remainder = Remainder(block)
    frame, function = remainder.frame, procedure.function
    if function is None:
        remainder.run()
        return [frame.variables[name] for name in procedure.results]
    if not remainder.is_on_stack:
        stack.append(frame)
    try:
        remainder.run()
    finally:
        stack.pop()
    return function.outputs_of(frame, frame.nargout)
