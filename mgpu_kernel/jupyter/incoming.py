"""Reading widgets' messages while a cell runs, which ipykernel would leave waiting until it ends."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import zmq


def take_comm_messages(kernel: Any, is_wanted: Callable[[dict[str, Any]], bool]) -> None:
    """Handle the waiting comm messages whose content is wanted. All else goes into ipykernel's own queue."""
    if threading.current_thread() is not threading.main_thread():
        return
    channel = getattr(kernel, "shell_channel_thread", None)  # since ipykernel 7
    stream = channel.manager._shell_channel_to_main.to_stream if channel else kernel.shell_stream
    while stream.socket.get(zmq.EVENTS) & zmq.POLLIN:
        frames = stream.socket.recv_multipart(copy=False)
        if not _handled(
            kernel, frames, is_wanted
        ):  # by any shorter way, it could overtake an earlier request
            stream._run_callback(stream._recv_callback, frames)


def _handled(kernel: Any, frames: list[Any], is_wanted: Callable[[dict[str, Any]], bool]) -> bool:
    session = kernel.session
    try:
        identities, parts = session.feed_identities(frames, copy=False)
        # A whole message can be read only once.
        outline = session.deserialize(parts, content=False, copy=False)
    except ValueError:
        return False
    if outline["msg_type"] not in ("comm_open", "comm_msg") or not is_wanted(
        session.unpack(outline["content"])
    ):
        return False
    message = session.deserialize(parts, copy=False)
    kernel.shell_handlers[message["msg_type"]](None, identities, message)
    kernel._publish_status("idle", "shell", message)  # a widget sends its next value only after this
    kernel._publish_status("busy", "shell")
    return True
