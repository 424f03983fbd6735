"""One run of a parfor: in place, or on the pool. Either way it changes its outputs wholly or not at all."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator

from mgpu_kernel.compiler.parfor import ParforSite
from mgpu_kernel.library.parallel.iteration_streams import IterationStreams, own_streams, take_key
from mgpu_kernel.library.parallel.iterations import parse_iterations
from mgpu_kernel.library.parallel.pool import Pool, Pools
from mgpu_kernel.library.parallel.sharing import SharedLoop
from mgpu_kernel.library.random.streams import Streams
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, is_numeric_or_logical, numel, to_float

builtin = topic("Parallel")


@builtin("_parfor", lazy=True, raw=True)
def begin(site: ParforSite, frame: Frame, workers: Value, *values: Value) -> Value:
    """What generated code enters, to be given the trips that it must run itself."""
    return _run(site, frame, workers, values)


def _most_workers(site: ParforSite, workers: Value) -> float:
    if workers is None or isinstance(workers, Pool):
        return math.inf
    most = to_float(workers) if is_numeric_or_logical(workers) and numel(workers) == 1 else -1.0
    if not (most >= 0 and (most.is_integer() or most == math.inf)):
        raise site.refusal(
            site.loop, "InvalidWorkers", "The number of workers of a parfor must be a nonnegative integer."
        )
    return most


@contextlib.contextmanager
def _run(
    site: ParforSite, frame: Frame, workers: Value, values: tuple[Value, ...]
) -> Iterator[Iterator[Value]]:
    active, variables, counter = context.active, site.variables, site.loop.variable
    variables.check_transparency(frame)
    iterations, most = parse_iterations(values), _most_workers(site, workers)
    if iterations is None:
        raise site.refusal(
            site.loop.values,
            "InvalidRange",
            f"The range of the parfor variable '{counter}' must be a row of consecutive integers.",
        )
    private = [counter, *variables.temporaries]
    restored = {
        name: frame.home(name).get(name, frame.ref(name))
        for name in (*private, *variables.reductions, *variables.sliced_outputs)
    }
    pool, streams = active.state(Pools).current, active.state(Streams)
    is_inner = isinstance(streams, IterationStreams) or active.engine.tape is not None
    try:
        for name in private:
            frame.set(name, frame.ref(name))
        if pool is not None and most and iterations.numbers and not is_inner:
            SharedLoop(site, frame, iterations).run(pool, most)
            yield iter(())
        else:
            with own_streams(lambda: take_key(streams), lambda: frame.get(counter)):
                yield iterations.trips(site.loop.note.site, frame, variables.stale)
        restored = {name: restored[name] for name in private}
    finally:
        for name, value in restored.items():
            frame.set(name, value)
