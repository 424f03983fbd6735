"""A parfor on a pool: its iterations in shares, and their results put together in order."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import time
from collections.abc import Callable
from typing import Any

from mgpu_kernel.compiler import ir, support
from mgpu_kernel.compiler.parfor import ParforSite, Slicing, Step, offset_name, worker_body
from mgpu_kernel.compiler.statements import StatementWriter
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.library.parallel import slices
from mgpu_kernel.library.parallel.iteration_streams import Key, next_key, own_streams, take_key
from mgpu_kernel.library.parallel.iterations import Iterations
from mgpu_kernel.library.parallel.pool import Batch, Pool
from mgpu_kernel.library.parallel.travel import Scope, pack
from mgpu_kernel.library.parallel.worker import Outcome
from mgpu_kernel.library.random.streams import Streams
from mgpu_kernel.runtime import context, indexing
from mgpu_kernel.runtime.calls import Ref
from mgpu_kernel.runtime.concatenation import cell_literal, concatenate
from mgpu_kernel.runtime.frames import Frame, Variables
from mgpu_kernel.runtime.operators import OPERATORS
from mgpu_kernel.runtime.sparse.sparse_matrix import Sparse
from mgpu_kernel.runtime.stack_trace import call_stack
from mgpu_kernel.runtime.values import (
    EMPTY,
    Cell,
    Object,
    Value,
    class_of,
    dtype_of,
    is_float,
    numel,
    to_float,
)
from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.source import Source

_SHARES_A_WORKER = 16  # iterations may differ in cost, and a lost share is run again
_PROGRESS_AFTER = 1.0  # seconds
_IDENTITIES = {"plus": 0.0, "times": 1.0, "mtimes": 1.0}
_IDEMPOTENT = ("and", "or", "min", "max")
_AXES = {"vertcat": 0, "horzcat": 1}


@dataclasses.dataclass
class LoopJob:
    """What every share of a loop needs. It travels to each worker once."""

    loop: tree.For
    source: Source
    name: str
    scope: Scope
    variables: Variables  # the broadcast ones, the functions, and what each reduction starts from
    outputs: list[str]
    stale: set[str]
    counts: tuple[int, int]  # nargin and nargout
    key: Key

    @functools.cached_property
    def _unit(self) -> Unit:
        unit = Unit(self.source, self.name, self.scope, support.NAMES)
        writer = StatementWriter(unit, ())
        writer.repeats = True
        writer.likely_variables = ir.assigned_names([self.loop]) | {
            name for name, value in self.variables.items() if type(value) is not Ref
        }
        writer.loop(self.loop, " ", "T")
        unit.finish(["def run(F, T):", " W = F.variables; L = F.links", *writer.lines])
        return unit

    def __call__(self, iterations: Iterations, pieces: Variables) -> tuple[dict[str, Value | None], bool]:
        """Run a share. Gives its outputs, and whether it drew random numbers."""
        blank = {name: self.scope(name) for name in ("ans", *ir.mentioned_names(self.loop))}
        frame = Frame(blank | self.variables | pieces, self.scope, None, *self.counts)
        pieces.clear()
        context.active.frames.append(frame)
        run: Callable[..., None] = self._unit.run
        with own_streams(lambda: self.key, lambda: frame.get(self.loop.variable)) as streams:
            run(frame, iterations.trips(self.loop.note.site, frame, self.stale))
        return {name: frame.get(name) for name in self.outputs}, streams.outer_philox is not None


def _is_array(value: Value) -> bool:
    return isinstance(value, Sparse) or not isinstance(value, Object)


class SharedLoop:
    def __init__(self, site: ParforSite, frame: Frame, iterations: Iterations) -> None:
        self.site, self.frame, self.iterations = site, frame, iterations
        self.variables = variables = site.variables
        self.sliced = variables.sliced_outputs | {
            name: slicing for name, slicing in variables.sliced_inputs.items() if self._can_cut(name, slicing)
        }
        for name, slicing in variables.sliced_outputs.items():
            if not _is_array(frame.get(name)) or self._shift(slicing) is None:
                raise site.refusal(
                    site.loop,
                    "Slicing",
                    f"The variable '{name}' cannot be sliced among workers. It must be an array, and what is "
                    "added to the loop variable in its subscript must be an integer scalar.",
                )
        self.starts = {name: self._start(name) for name in variables.reductions}
        self.drew = False

    def _shift(self, slicing: Slicing) -> int | None:
        shift = slicing.shift
        value = (
            self.frame.get(shift.name) if isinstance(shift, ir.Variable) else getattr(shift, "value", None)
        )
        if value is None or dtype_of(value) is None or numel(value) != 1 or not to_float(value).is_integer():
            return None
        return slicing.sign * int(to_float(value))

    def _reach(self, slicing: Slicing, numbers: range) -> range:
        """The slices that some iterations use."""
        low, high = sorted((numbers[0], numbers[-1]))
        shift = self._shift(slicing) or 0
        return range(max(low + shift, 1), high + shift + 1)

    def _can_cut(self, name: str, slicing: Slicing) -> bool:
        """Otherwise it travels whole: it is a function, or the loop will fail with its true size."""
        value = self.frame.get(name)
        if value is None or not _is_array(value) or self._shift(slicing) is None:
            return False
        extent = slices.extents(value, slicing.rank)[slicing.axis]
        return self._reach(slicing, self.iterations.numbers).stop <= extent + 1

    def _start(self, name: str) -> Value | None:
        """What a share's reduction starts from. None has its operands recorded, to be applied in order."""
        family, value = self.variables.reductions[name][0].steps[0].family, self.frame.get(name)
        if value is None or family in self.frame:
            return None
        if family in _IDEMPOTENT:
            return value
        if family in _AXES:
            return cell_literal() if type(value) is Cell else EMPTY if class_of(value) == "double" else None
        return _IDENTITIES.get(family) if is_float(value) and not isinstance(value, Sparse) else None

    def _job(self) -> LoopJob:
        site, frame, variables = self.site, self.frame, self.variables
        recorded = [name for name, start in self.starts.items() if start is None]
        loop = dataclasses.replace(site.loop, body=worker_body(site, self.sliced, recorded))
        shared = {name: frame.home(name)[name] for name in sorted(variables.broadcast - self.sliced.keys())}
        for node in tree.walk(loop.body):
            if (
                isinstance(node, tree.Handle)
                and node.name in frame.home(node.name)
                and node.name not in frame
            ):
                shared[node.name] = frame.home(node.name)[node.name]  # it may be a nested function
        return LoopJob(
            loop,
            site.unit.source,
            site.unit.name,
            Scope.of(site.unit.ref, loop.body, list(shared.values())),
            shared
            | {name: cell_literal() if start is None else start for name, start in self.starts.items()},
            [*variables.sliced_outputs, *variables.reductions],
            variables.stale,
            (frame.nargin, frame.nargout),
            next_key(context.active.state(Streams)),
        )

    def _share(self, numbers: range) -> bytes:
        pieces: Variables = {}
        for name, slicing in self.sliced.items():
            reach = self._reach(slicing, numbers)
            pieces[offset_name(name)] = reach.start - 1.0
            if (piece := slices.cut(self.frame.get(name), slicing, reach)) is not None:
                pieces[name] = piece
        return pack((self.iterations._replace(numbers=numbers), pieces))

    def run(self, pool: Pool, most_workers: float) -> None:
        active, numbers, workers = context.active, self.iterations.numbers, max(len(pool.workers()), 1)
        count = min(len(numbers), int(most_workers) if most_workers < workers else workers * _SHARES_A_WORKER)
        edges = [len(numbers) * k // count for k in range(count + 1)]
        shares = [numbers[low:high] for low, high in itertools.pairwise(edges)]
        active.console.flush()
        batch = Batch(pool, self._job(), [self._share(each) for each in shares])
        try:
            self._collect(batch, shares)
        except BaseException:
            batch.stop()
            raise
        if self.drew:
            take_key(active.state(Streams))

    def _collect(self, batch: Batch, shares: list[range]) -> None:
        console, began, key = context.active.console, time.perf_counter(), f"parfor {id(self)}"
        label = self.site.unit.source.locate(self.site.loop.span).text.strip()
        waiting: dict[int, Outcome] = {}
        merged, shown = 0, False
        try:
            while merged < len(shares):
                for number, outcome in batch.arrivals():
                    if outcome.error is not None:
                        outcome.show_output()
                        error = outcome.error.to_error(keep_stack=True)
                        error.stack += call_stack()[bool(error.stack) :]
                        raise error
                    waiting[number] = outcome
                while merged in waiting:
                    self._merge(shares[merged], waiting.pop(merged))
                    merged += 1
                if shown := time.perf_counter() - began > _PROGRESS_AFTER:
                    console.progress(key, (merged + len(waiting)) / len(shares), label)
        finally:
            if shown:
                console.progress(key, None, "")

    def _merge(self, numbers: range, outcome: Outcome) -> None:
        outcome.show_output()
        outputs, drew = outcome.value()
        self.drew |= drew
        for name, slicing in self.variables.sliced_outputs.items():
            slices.paste(self.frame, name, slicing, self._reach(slicing, numbers).start, outputs[name])
        for name, updates in self.variables.reductions.items():
            if self.starts[name] is not None:
                step = updates[0].steps[0]
                self._check_subtraction(name, outputs[name])
                self._apply(name, step._replace(function=step.family), [outputs[name]])
                continue
            for record in outputs[name].items():
                number, *operands = record.items()
                for step, each in zip(updates[int(number)].steps, operands, strict=True):
                    self._apply(name, step, each.items())

    def _check_subtraction(self, name: str, partial: Value) -> None:
        """A share starts from zero, below which unsigned integers would be lost."""
        for statement, steps in (
            self.variables.reductions[name] if class_of(partial).startswith("uint") else ()
        ):
            if any(step.function == "minus" for step in steps):
                raise self.site.refusal(
                    statement,
                    "Reduction",
                    f"To subtract {class_of(partial)} values on a pool, give '{name}' that class first.",
                )

    def _apply(self, name: str, step: Step, operands: list[Any]) -> None:
        frame, function = self.frame, step.function
        total = indexing.value_of(frame.home(name)[name])
        args = [total, *operands] if step.leads else [*operands, total]
        if function in _AXES:
            frame.set(name, concatenate(_AXES[function], args))
        elif function in OPERATORS and function not in frame:
            frame.set(name, OPERATORS[function](*args))
        else:
            frame.set(name, indexing.paren(frame.home(function)[function], *args))
