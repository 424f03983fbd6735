"""Moving nodes' data between the host and the device."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mgpu_kernel.backends.cpu.rules import evaluate
from mgpu_kernel.backends.gpu.capabilities import Capabilities, DeviceLost
from mgpu_kernel.graph.nodes import Node
from mgpu_kernel.interrupts import shield

if TYPE_CHECKING:
    from mgpu_kernel.backends.gpu.device import Device
    from mgpu_kernel.backends.gpu.memory import Buffer

Report = Callable[[str, Node, int, str], None]


class Residence:
    """`report(direction, node, bytes, reason)` hears of every transfer."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._copies: dict[int, Buffer] = {}  # of host arrays that variables hold, by their identity

    def is_on_device(self, node: Node) -> bool:
        return node.buffer is not None or id(node.host) in self._copies

    def has_copy(self, array: object) -> bool:
        """Whether the device keeps a copy of a host array."""
        return id(array) in self._copies

    def on_device(self, node: Node, device: Device, capabilities: Capabilities) -> Buffer:
        if node.buffer is not None and node.buffer.pool.owner.lost:
            raise DeviceLost
        if node.buffer is None:
            array, dtype = self.on_host(node, ""), capabilities.storage_type(node.dtype)
            known = self._copies.get(id(array))
            if known is not None and known.dtype == dtype and known.pool.owner is device:
                node.buffer = known
                return known
            buffer = device.upload(array, dtype)
            with shield:
                node.buffer = buffer
                if node.kind == "data" and node.size > 1:
                    self._remember(array, node.buffer)
            self._report(
                "upload", node, node.size * dtype.itemsize, "A GPU kernel reads it, and it was on the host."
            )
        return node.buffer

    def _remember(self, array: np.ndarray, buffer: Buffer) -> None:
        """The array becomes read-only, so a later store copies it and the device's copy never goes stale."""
        array.flags.writeable = False
        if id(array) not in self._copies:
            weakref.finalize(array, self._copies.pop, id(array), None).atexit = False
        self._copies[id(array)] = buffer

    def forget_copies(self) -> None:
        self._copies.clear()

    def on_host(self, node: Node, reason: str) -> np.ndarray:
        """The data of a stored node or a scalar. The device keeps its copy."""
        if node.host is None:
            if node.kind == "scalar":
                return evaluate(node.kind, node.shape, node.dtype, node.attrs)
            node.host = self.peek(node)
            self._report("download", node, node.size * node.buffer.dtype.itemsize, reason)
        return node.host

    def share(self, node: Node, other: Node) -> Node:
        """Give another node of the same shape the data of one whose root is stored, wherever that is."""
        root = node.root
        if root.buffer is None or root.host is not None:
            other.host = self.on_host(root, "").reshape(node.shape, order="F")
        other.buffer = root.buffer
        return other

    def read_start(self, node: Node, count: int) -> np.ndarray:
        """The first elements of a stored node, which stays where it is."""
        if node.host is not None:
            return node.host.ravel(order="F")[:count]
        self._report(
            "download",
            node,
            count * node.buffer.dtype.itemsize,
            "The loop prints, draws, records or tests it.",
        )
        return node.buffer.pool.owner.download(node.buffer, count)

    def peek(self, node: Node) -> np.ndarray:
        """The same, leaving no trace."""
        if node.buffer is None or node.host is not None:
            return self.on_host(node, "")
        flat = node.buffer.pool.owner.download(node.buffer, node.size)
        return flat.astype(node.dtype, copy=False).reshape(node.shape, order="F")
