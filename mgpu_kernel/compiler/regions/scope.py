"""One function of a region, as it is written: its guards, its exits and the temporaries of its statements.

A guard that fails leaves compiled code at the start of its statement, which the interpreter then runs. So a
statement changes nothing until its last guard has passed, and the results of its calls are saved.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from mgpu_kernel.backends.llvm.builder import Builder, Mark
from mgpu_kernel.backends.llvm.values import ADDRESS, I64, Pointer, Truth, Value, Whole, negated
from mgpu_kernel.compiler.probes import Probe, probe_of
from mgpu_kernel.compiler.regions import heap
from mgpu_kernel.compiler.regions.slots import POSITION, Exit, Layout, Level, Rest, Saved
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.veil import FUEL, STACK, TOP
from mgpu_kernel.syntax import tree

_Address = TypeVar("_Address", bound=Value)


class Uncovered(Exception):
    """There is no native code for this operation, so it becomes a call into the interpreter."""


class DeadEnd(Exception):
    """There is no code at all for this statement, so it is an exit."""


class Borrowed(NamedTuple):
    """What a statement has read from a global or a handle, which a call could replace and free."""

    thing: Value
    node: Any = None  # the expression that gave it, if the interpreter would read that again after an exit


class Checkpoint(NamedTuple):
    mark: Mark
    saved: tuple[Saved, ...]
    borrowed: tuple[Borrowed, ...]
    state: Any


class Scope:
    def __init__(self, code: Builder, layout: Layout, block: Pointer) -> None:
        self.code, self.layout, self.block = code, layout, block
        self.board = code.typed(context.active.veil.address).at(I64, "board")
        self.unit = layout.procedure.unit  # of the code that is being written
        self.node: tree.Node | None = None  # whose guards are being written
        self.trail: tuple[Rest | Level, ...] = ()
        self.saved: tuple[Saved, ...] = ()
        self.borrowed: tuple[Borrowed, ...] = ()  # since the statement's last call
        self.suspects: tuple[tree.Node, ...] = ()  # operations whose guards wait for a loop over their result
        self.copied: tuple[tuple[str, int], ...] = ()  # see `Exit`
        self.lent = 0  # likewise
        self.state: Any = {}  # what is known of each variable; it is replaced, never changed
        self.size = 0  # the most elements that the statement has been seen to work on
        self.is_heavy = False  # whether the present loop's trips may take long
        self.has_polled = False  # whether the statement has surely looked for an interrupt
        self.leaving = code.label()
        self._exits: dict[Any, tuple[str, int]] = {}
        self._temporaries: list[int] = []
        self._in_use = 0
        self._serials = itertools.count()
        self._serial = 0
        code.function.on_doubt = self._on_doubt

    def mark_stack(self) -> None:
        """At an entry from Python: note where the machine's stack stands, unless compiled code runs beneath."""
        with self.code.when(self.board[TOP].equals(0)):
            self.board[STACK] = self.code.scratch(I64).to(I64)

    def _on_doubt(self, condition: Truth) -> None:
        self.require(negated(condition))

    @property
    def is_in_loop(self) -> bool:
        """Whether this is inside a loop over an array, which gathers its doubts and cannot be left."""
        return self.code.function.on_doubt != self._on_doubt

    @property
    def viewpoint(self) -> Any:
        """What decides which members of a class the code may use."""
        return getattr(self.unit.ref, "viewpoint", None)

    @property
    def probe(self) -> Probe:
        assert self.node is not None
        return probe_of(self.node)

    @property
    def is_cautious(self) -> bool:
        """Whether the present operation's guards have failed before."""
        return self.node is not None and self.probe.caution > 0

    @contextlib.contextmanager
    def at(self, node: tree.Node | None) -> Iterator[None]:
        outer, self.node = self.node, node or self.node
        try:
            yield
        finally:
            self.node = outer

    # Exits

    def exit(
        self, *, is_call: bool = False, is_dead_end: bool = False, is_in_loop: bool = False
    ) -> tuple[str, int]:
        """The label and the number of the exit from here."""
        key = (
            self._serial,
            id(self.node),
            tuple(id(each.node) for each in self.saved),
            is_call,
            is_dead_end,
            is_in_loop,
            self.copied,
            self.lent,
        )
        if key not in self._exits:
            self._exits[key] = self.code.label(), len(self.layout.exits)
            self.layout.exits.append(
                Exit(
                    self.trail,
                    self.saved,
                    self.node,
                    is_call,
                    is_dead_end,
                    self.suspects * is_in_loop,
                    self.copied,
                    self.lent,
                )
            )
        return self._exits[key]

    def require(self, condition: Truth) -> None:
        if condition is False:
            raise Uncovered
        if condition is not True:
            self.code.jump_unless(condition, self.exit()[0], rarely=True)

    def doubt_loop(self, condition: Truth) -> None:
        """A guard has failed somewhere in a loop over an array."""
        if self.is_in_loop:
            self.code.doubt(condition)
        else:
            self.code.jump_if(condition, self.exit(is_in_loop=True)[0], rarely=True)

    def dead_end(self) -> None:
        self.code.jump(self.exit(is_dead_end=True)[0])

    def present(self, thing: _Address) -> _Address:
        self.require(thing.differs(0))
        return thing

    def announce_call(self) -> None:
        """Say where the code stands, for whoever looks during a call."""
        self.block[POSITION] = self.exit(is_call=True)[1]

    def write_exits(self) -> None:
        """Write each exit: it notes its number, and jumps to the code that is written next."""
        for label, number in self._exits.values():
            self.code.place(label)
            self.block[POSITION] = number
            self.code.jump(self.leaving)
        self.code.place(self.leaving)

    # Statements

    def begin_statement(self, trail: tuple[Rest | Level, ...]) -> None:
        self.trail, self._serial, self.has_polled = trail, next(self._serials), False
        self.saved, self.borrowed, self.suspects, self._in_use, self.size = (), (), (), 0, 0
        self.copied = ()

    def end_statement(self) -> None:
        self.release_since(0)
        for saved in self.saved:
            for name in saved.names:
                self.block[self.layout.slot(name).tag] = 0
                if self.layout.slot(name).holds_objects:
                    self.empty(self.layout.slot(name).thing)
        self.saved, self.borrowed, self.copied, self._in_use = (), (), (), 0

    def temporary(self) -> int:
        """A word that can own an object until the statement ends."""
        if self._in_use == len(self._temporaries):
            self._temporaries.append(self.layout.reserve_thing())
        self._in_use += 1
        return self._temporaries[self._in_use - 1]

    def temporaries_mark(self) -> int:
        return self._in_use

    def release_since(self, mark: int) -> None:
        for word in self._temporaries[mark : self._in_use]:
            self.empty(word)
        self._in_use = mark

    def place(self, word: int) -> Pointer:
        return (self.block + word).at(ADDRESS, "slots")

    def empty(self, word: int) -> None:
        heap.replace(self.code, self.place(word), self.code.typed(0, ADDRESS))

    def keep(self, thing: Value, word: int = 0) -> Value:
        """Take over a new reference, until the statement ends."""
        self.place(word or self.temporary())[0] = thing
        return self.present(thing)

    def spend(self, work: Whole) -> None:
        """Count work towards the next look for an interrupt."""
        if not self.is_in_loop:
            self.is_heavy = True
            self.board[FUEL] = self.board[FUEL] - work

    def snapshot(self) -> tuple[Any, ...]:
        """Of a statement that is half written, for another branch to `resume` from."""
        return self.trail, self._serial, self.saved, self.borrowed, self._in_use, self.state

    def resume(self, snapshot: tuple[Any, ...]) -> None:
        self.trail, self._serial, self.saved, self.borrowed, self._in_use, self.state = snapshot
        self.has_polled, self.copied = False, ()

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.code.mark(), self.saved, self.borrowed, self.state)

    def undo(self, checkpoint: Checkpoint) -> None:
        self.code.undo(checkpoint.mark)
        self.has_polled = False
        _, self.saved, self.borrowed, self.state = checkpoint
