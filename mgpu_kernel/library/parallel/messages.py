"""Values that every worker keeps, and data that workers send back while they work."""

from __future__ import annotations

import collections
import time
import uuid
import weakref
from collections.abc import Iterable
from typing import Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.parallel.travel import pack, unpack
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.calls import FunctionHandle, to_function
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import EMPTY, Object, Value, to_float
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Parallel")

Message = tuple[str, bytes]  # the token of a queue, and packed data
_POLL_SECONDS = 0.02


class Post:
    """A session's queues, what it has sent to another's, and the constants that it has built."""

    def __init__(self) -> None:
        self.queues: weakref.WeakValueDictionary[str, DataQueue] = weakref.WeakValueDictionary()
        self.outgoing: list[Message] = []
        # Futures, whose `poll` takes in their messages.
        self.senders: weakref.WeakSet[Any] = weakref.WeakSet()
        self.constants: dict[str, tuple[Value, FunctionHandle | None]] = {}

    def deliver(self, messages: Iterable[Message]) -> None:
        for token, data in messages:
            if queue := self.queues.get(token):
                queue.receive(unpack(data)[0])

    def close(self) -> None:
        while self.constants:
            value, cleanup = self.constants.popitem()[1]
            if cleanup is not None:
                cleanup.call([value], 0)


class Constant(Object):
    class_name = "parallel.pool.Constant"

    def __init__(self, source: Value, cleanup: FunctionHandle | None) -> None:
        self.token, self.source, self.cleanup = uuid.uuid4().hex, source, cleanup

    def get_field(self, name: str) -> Value | None:
        if name != "Value":
            return None
        if not isinstance(self.source, FunctionHandle):
            return self.source
        built = context.active.state(Post).constants
        if self.token not in built:
            built[self.token] = self.source.one(), self.cleanup
        return built[self.token][0]

    def describe(self) -> str:
        return "  Constant with properties:\n\n    Value"


@builtin("parallel.pool.Constant", lazy=True)
def constant(source: Value, cleanup: Value = None) -> Constant:
    """C = parallel.pool.Constant(X) gives each worker X as C.Value.

    With a function handle, each worker calls that once for its own value. A second handle is called on the value
    when the session that built it closes.

    Example:
        C = parallel.pool.Constant(@() magic(3));
        parfor k = 1:3, s(k) = sum(C.Value(k, :)); end
        assert(isequal(s, [15 15 15]))
    """
    return Constant(source, None if cleanup is None else to_function(cleanup))


class DataQueue(Object):
    """Elsewhere than in the session that made it, it can only be sent to."""

    class_name = "parallel.pool.DataQueue"
    outlives_session = False

    def __init__(self, token: str = "") -> None:
        self.token = token or uuid.uuid4().hex
        self.waiting: collections.deque[Value] = collections.deque()
        self.listeners: list[Listener] = []
        if not token:
            context.active.state(Post).queues[self.token] = self

    def __reduce__(self) -> Any:
        return type(self), (self.token,)

    def receive(self, *data: Value) -> None:
        self.waiting.extend(data)
        while self.listeners and self.waiting:
            item = self.waiting.popleft()
            for listener in list(self.listeners):
                try:
                    listener.function.call([item], 0)
                except Exception as error:
                    warn(
                        "parallel:lang:pool:DataQueueCallback", f"A listener failed: {caught(error).message}"
                    )

    def get_field(self, name: str) -> Value | None:
        return float(len(self.waiting)) if name == "QueueLength" else None

    def describe(self) -> str:
        return (
            f"  {self.class_name.rpartition('.')[2]} with properties:\n\n    QueueLength: {len(self.waiting)}"
        )


class PollableDataQueue(DataQueue):
    class_name = "parallel.pool.PollableDataQueue"


class Listener(Object):
    class_name = "event.listener"
    outlives_session = False

    def __init__(self, queue: DataQueue, function: FunctionHandle) -> None:
        self.queue, self.function = weakref.ref(queue), function


@builtin("parallel.pool.DataQueue")
def data_queue() -> DataQueue:
    """Q = parallel.pool.DataQueue carries data from workers to this session: see send and afterEach.

    On a pool, data arrives as each share of a parfor, or each call of parfeval, ends.

    Example:
        Q = parallel.pool.DataQueue; afterEach(Q, @(k) fprintf('%d', k));
        assert(strcmp(evalc('parfor k = 1:3, send(Q, k); end'), '123'))
    """
    return DataQueue()


@builtin("parallel.pool.PollableDataQueue")
def pollable_data_queue() -> DataQueue:
    """Q = parallel.pool.PollableDataQueue keeps what is sent to it until poll asks for that.

    Example:
        Q = parallel.pool.PollableDataQueue; send(Q, 7);
        assert(Q.QueueLength == 1 && poll(Q) == 7)
    """
    return PollableDataQueue()


@builtin("send", on=DataQueue, lazy=True)
def send(queue: DataQueue, data: Value) -> None:
    """send(Q, X) hands X to the session that made the queue.

    Example:
        Q = parallel.pool.PollableDataQueue; send(Q, 'a'); assert(poll(Q) == 'a')
    """
    post = context.active.state(Post)
    if own := post.queues.get(queue.token):
        own.receive(data)
    else:
        post.outgoing.append((queue.token, pack(data)))


@builtin("afterEach", on=DataQueue)
def after_each(queue: DataQueue, function: Value, *, nargout: int) -> Value:
    """L = afterEach(Q, F) calls F on all that is sent to a DataQueue, until delete(L).

    Example:
        Q = parallel.pool.DataQueue; L = afterEach(Q, @disp); delete(L);
        assert(isempty(evalc('send(Q, 1)')))
    """
    if isinstance(queue, PollableDataQueue):
        raise MatlabError("parallel:lang:pool:NotADataQueue", "A PollableDataQueue is read by poll.")
    queue.listeners.append(listener := Listener(queue, to_function(function)))
    queue.receive()
    return listener if nargout else None


@builtin("delete", on=Listener)
def delete(listener: Listener) -> None:
    if (queue := listener.queue()) and listener in queue.listeners:
        queue.listeners.remove(listener)


@builtin("poll", on=PollableDataQueue, raw=True)
def poll(queue: DataQueue, timeout: Value = 0.0) -> tuple[Value, bool]:
    """[X, OK] = poll(Q, SECONDS) takes the oldest data of a PollableDataQueue, or gives [] and false.

    Example:
        [x, ok] = poll(parallel.pool.PollableDataQueue); assert(isempty(x) && ~ok)
    """
    deadline = time.monotonic() + to_float(timeout)
    while True:
        for sender in list(context.active.state(Post).senders):
            sender.poll()
        if queue.waiting or time.monotonic() >= deadline:
            return (queue.waiting.popleft(), True) if queue.waiting else (EMPTY, False)
        time.sleep(_POLL_SECONDS)
