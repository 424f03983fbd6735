"""A pool: a connection to a Dask scheduler, and the tasks that are handed to it."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import queue
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.parallel import worker
from mgpu_kernel.library.parallel.local import LocalCluster
from mgpu_kernel.library.parallel.messages import Post
from mgpu_kernel.library.parallel.travel import cannot_travel, pack
from mgpu_kernel.library.parallel.worker import Outcome, Parcel
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.exceptions import MException
from mgpu_kernel.runtime.values import Object, Value

POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10
_FETCH_SECONDS = 10.0
_NOTICE_SECONDS = 0.5  # that the workers get to acknowledge a stop


def load_distributed() -> ModuleType:
    is_first = "distributed" not in sys.modules
    distributed = optional("distributed")
    if is_first:  # a host program that uses Dask itself keeps its log
        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    return distributed


def describe_properties(title: str, properties: dict[str, object]) -> str:
    width = max(map(len, properties)) + 4
    lines = [f"{name:>{width}}: {each}" for name, each in properties.items()]
    return "\n".join([f"  {title} with properties:", "", *lines])


class Pools:
    """A session's one pool."""

    current: Pool | None = None

    def close(self) -> None:
        if self.current is not None:
            self.current.close()


class NoPool(Object):
    """What `gcp('nocreate')` gives while there is no pool."""

    class_name = "parallel.Pool"
    shape = (0, 0)

    def describe(self) -> str:
        return "  0×0 Pool array with no properties."


class Pool(Object):
    class_name = "parallel.Pool"
    outlives_session = False
    properties = ("Connected", "NumWorkers", "Address")

    def __init__(self, where: int | str) -> None:
        """Start so many local workers, or join the scheduler at an address."""
        distributed = load_distributed()
        self.token = uuid.uuid4().hex
        self.client: Any = None
        self.cluster = LocalCluster() if isinstance(where, int) else None
        self._owner = context.active.state(Pools)
        self.unfinished: set[str] = set()  # the tokens of jobs
        self.address = str(where)
        try:
            if self.cluster is not None:
                self.address = self.cluster.start(int(where))
            self.client = distributed.Client(
                self.address,
                security=self.cluster.security if self.cluster else None,
                timeout=_CONNECT_SECONDS,
                set_as_default=False,
            )
        except BaseException as error:
            self.close()
            if isinstance(error, MatlabError) or not isinstance(error, Exception):
                raise
            raise MatlabError(
                "parallel:cluster:PoolConnectFailed", f"No Dask scheduler answered at {self.address}: {error}"
            ) from error
        self._owner.current = self

    def __reduce__(self) -> Any:
        raise cannot_travel(self.class_name)

    @property
    def is_connected(self) -> bool:
        return self.client is not None and self.client.status == "running"

    def check(self) -> None:
        if not self.is_connected or (self.cluster is not None and not self.cluster.has_workers):
            self.close()
            raise MatlabError("parallel:lang:pool:Closed", "The parallel pool has shut down.")

    def workers(self) -> list[str]:
        self.check()
        return sorted(self.client.nthreads())

    def get_field(self, name: str) -> Value | None:
        if name == "NumWorkers":
            return float(len(self.client.nthreads())) if self.is_connected else 0.0
        return {"Connected": self.is_connected, "Address": self.address}.get(name)

    def describe(self) -> str:
        shown: dict[str, object] = {
            "Connected": str(self.is_connected).lower(),
            "NumWorkers": f"{self.get_field('NumWorkers'):.0f}",
            "Address": f"'{self.address}'",
        }
        return describe_properties("Pool", shown)

    def tell_workers(self, function: Callable[[str], None], tokens: Sequence[str]) -> None:
        """Call a function beside each worker's tasks, without waiting long for one that does not answer."""
        client = self.client

        def tell() -> None:
            with contextlib.suppress(Exception):  # workers that are gone need no telling
                for token in tokens:
                    client.run(function, token, on_error="ignore")

        thread = threading.Thread(target=tell, daemon=True)
        thread.start()
        thread.join(_NOTICE_SECONDS)

    def close(self) -> None:
        """End local workers. A cluster that was joined runs on, without this pool's work."""
        if self._owner.current is self:
            self._owner.current = None
        try:
            if self.is_connected and self.cluster is None:
                self.tell_workers(worker.stop, list(self.unfinished))
                self.tell_workers(worker.dismiss, [self.token])
            if self.client is not None:
                with contextlib.suppress(OSError):  # the scheduler has gone
                    self.client.close(timeout=2)
        finally:
            self.client = None
            if self.cluster is not None:
                self.cluster.close()


class Batch:
    """A job, called on the workers once for each share of packed arguments."""

    def __init__(self, pool: Pool, job: Any, shares: Sequence[bytes], *, places: Sequence[str] = ()) -> None:
        """`places` are the workers that must run the shares, if it matters."""
        active = context.active
        self.pool, self.token = pool, uuid.uuid4().hex
        settings = dataclasses.asdict(active.engine.settings) | {"plan": "off"}
        folders = ([*map(str, each)] for each in (active.catalog.folders(), active.catalog.behind))
        packed = pack(job, with_cells=True)
        parcel: Any = Parcel(self.token, pool.token, packed, active.new_session, settings, *folders)
        workers = pool.workers()
        # Dask would put a few tasks that share their data on one worker.
        hints = places or (workers if 1 < len(shares) <= 2 * len(workers) else ())
        self._done: queue.SimpleQueue[int] = queue.SimpleQueue()
        self.futures: dict[int, Any] = {}
        self.finished_at = 0.0
        self._patience = _FETCH_SECONDS
        pool.unfinished.add(self.token)
        try:
            if len(shares) > 1:
                parcel = pool.client.submit(worker.keep, parcel, key=f"job-{self.token}")
            for number, share in enumerate(shares):
                where = (
                    {"workers": [hints[number % len(hints)]], "allow_other_workers": not places}
                    if hints
                    else {}
                )
                self._submit(number, parcel, share, where)
        except BaseException:
            self.stop()
            raise

    def _submit(self, number: int, parcel: Any, share: bytes, where: dict[str, Any]) -> None:
        key = (f"matlab-{self.token}", number)
        self.futures[number] = self.pool.client.submit(worker.run_share, parcel, share, key=key, **where)
        self.futures[number].add_done_callback(lambda _: self._arrive(number))

    def _arrive(self, number: int) -> None:
        self.finished_at = time.monotonic()
        self._done.put(number)

    def arrivals(self, seconds: float = POLL_SECONDS) -> Iterator[tuple[int, Outcome]]:
        """The shares that have ended, after a short wait for the first."""
        with contextlib.suppress(queue.Empty):
            while self.futures:
                number = self._done.get(timeout=seconds)
                if (outcome := self._fetch(number)) is not None:
                    del self.futures[number]
                    context.active.state(Post).deliver(outcome.messages)
                    yield number, outcome
                seconds = 0
        if self.futures:
            self.pool.check()
        else:
            self.pool.unfinished.discard(self.token)

    def _fetch(self, number: int) -> Outcome | None:
        """None if its worker was lost before the result came, so that it is being run again."""
        self.pool.check()
        future = self.futures[number]
        try:
            return future.result(timeout=self._patience)
        except TimeoutError:
            self._patience *= 2  # or it is large
            future.add_done_callback(lambda _: self._arrive(number))
            return None
        except Exception as error:
            message = f"The workers could not run a task. {type(error).__name__}: {error}"
            return Outcome(error=MException("parallel:lang:pool:WorkerAborted", message))

    def stop(self) -> None:
        futures, self.futures = self.futures, {}
        self.pool.unfinished.discard(self.token)
        if futures and self.pool.is_connected:
            for future in futures.values():
                future.release()
            self.pool.tell_workers(worker.stop, [self.token])
