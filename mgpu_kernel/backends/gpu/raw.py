"""The few calls that go below wgpu-py's public API, which is why its version is pinned.

Its wrappers cost more than the driver does: about 3 µs a dispatch, and 100 µs a bind group or a submit. Its waits
go through another thread, and it gives neither the period of timestamps nor a choice of a shader's checks.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from wgpu.backends.wgpu_native._api import GPUShaderModule, libf
from wgpu.backends.wgpu_native._ffi import ffi, lib

from mgpu_kernel.backends.gpu.aborts import survived
from mgpu_kernel.backends.gpu.capabilities import DeviceLost
from mgpu_kernel.interrupts import uninterrupted

_CHECKS = 1  # of bounds, and no others
_MOST_WORKGROUPS = 65535  # along one dimension of a dispatch
_SPIN_SECONDS = 0.02
_NAP_SECONDS = 2e-4

Launch = tuple[Any, Any, int, int, int]


def shader_module(device: Any, code: str) -> Any:
    """Every loop of ours ends, so it needs no counter of wgpu's, which would keep a driver from unrolling it."""
    text = ffi.from_buffer(code.encode())
    chain = {"sType": lib.WGPUSType_ShaderSourceWGSL}
    source = ffi.new("WGPUShaderSourceWGSL *", {"chain": chain, "code": {"data": text, "length": len(text)}})
    described = ffi.new("WGPUShaderModuleDescriptor *", [ffi.addressof(source, "chain")])
    module = libf.wgpuDeviceCreateShaderModuleTrusted(device._internal, described, _CHECKS)
    return GPUShaderModule("", module, device)


def bind_group(device: Any, layout: Any, ranges: Sequence[tuple[Any, int]]) -> Any:
    """A bind group of the first so many bytes of each buffer. It is released with its last reference."""
    entries = ffi.new("WGPUBindGroupEntry[]", len(ranges))
    for binding, (buffer, size) in enumerate(ranges):
        entry = entries[binding]
        entry.binding, entry.buffer, entry.size = binding, buffer._internal, size
    described = {"layout": layout._internal, "entryCount": len(ranges), "entries": entries}
    group = libf.wgpuDeviceCreateBindGroup(device._internal, ffi.new("WGPUBindGroupDescriptor *", described))
    return ffi.gc(group, lib.wgpuBindGroupRelease)


def launch(pipeline: Any, bind_group: Any, workgroups: int) -> Launch:
    """A dispatch in the form that `record` takes. The caller keeps the pipeline and the bind group alive."""
    rows = -(-workgroups // _MOST_WORKGROUPS)
    return pipeline._internal, bind_group, -(-workgroups // rows), rows, 1


class Commands:
    """One batch. wgpu checks nothing until it is finished. Its dispatches share a pass where they can."""

    def __init__(self, device: Any) -> None:
        self._queue = device.queue._internal
        encoder = lib.wgpuDeviceCreateCommandEncoder(device._internal, ffi.NULL)
        self._encoder = ffi.gc(encoder, lib.wgpuCommandEncoderRelease)
        self._pass: Any = None

    @uninterrupted
    def _begin_pass(self, described: Any) -> None:
        self._end_pass()
        begun = lib.wgpuCommandEncoderBeginComputePass(self._encoder, described)
        self._pass = ffi.gc(begun, lib.wgpuComputePassEncoderRelease)

    @uninterrupted
    def _end_pass(self) -> Any:
        """Gives the encoder, which is then free for other commands."""
        if self._pass is not None:
            lib.wgpuComputePassEncoderEnd(self._pass)
            self._pass = None
        return self._encoder

    def record(self, launches: Iterable[tuple[Launch, int]]) -> None:
        """Add dispatches, each with the offset of its parameters."""
        if self._pass is None:
            self._begin_pass(ffi.NULL)
        encoder, offset, current = self._pass, ffi.new("uint32_t[1]"), None
        use, bind = lib.wgpuComputePassEncoderSetPipeline, lib.wgpuComputePassEncoderSetBindGroup
        dispatch = lib.wgpuComputePassEncoderDispatchWorkgroups
        for (pipeline, bind_group, columns, rows, layers), offset[0] in launches:
            if pipeline is not current:
                use(encoder, current := pipeline)
            bind(encoder, 0, bind_group, 1, offset)
            dispatch(encoder, columns, rows, layers)

    @uninterrupted
    def record_timed(self, launches: Iterable[tuple[Launch, int]], timer: Any, first: int) -> None:
        """The same in a pass of their own, which writes two timestamps."""
        stamps = ffi.new("WGPUPassTimestampWrites *", [ffi.NULL, timer._internal, first, first + 1])
        self._begin_pass(ffi.new("WGPUComputePassDescriptor *", {"timestampWrites": stamps}))
        self.record(launches)
        self._end_pass()

    def resolve(self, timer: Any, count: int, target: Any) -> None:
        lib.wgpuCommandEncoderResolveQuerySet(
            self._end_pass(), timer._internal, 0, count, target._internal, 0
        )

    def copy(self, source: Any, start: int, target: Any, size: int, offset: int = 0) -> None:
        lib.wgpuCommandEncoderCopyBufferToBuffer(
            self._end_pass(), source._internal, start, target._internal, offset, size
        )

    def clear(self, buffer: Any) -> None:
        lib.wgpuCommandEncoderClearBuffer(self._end_pass(), buffer._internal, 0, buffer.size)

    def submit(self, parameter_buffer: Any, start: int, parameters: bytearray) -> None:
        if parameters:
            data = ffi.from_buffer(parameters)
            libf.wgpuQueueWriteBuffer(self._queue, parameter_buffer._internal, start, data, len(parameters))
        finished = libf.wgpuCommandEncoderFinish(self._end_pass(), ffi.NULL)
        survived(lib.wgpuQueueSubmit, self._queue, 1, [finished])
        lib.wgpuCommandBufferRelease(finished)


def _poll_until(device: Any, is_done: Callable[[], bool]) -> None:
    """A blocking wait wakes a millisecond or two late, so a short one spins instead."""
    give_up = time.perf_counter() + _SPIN_SECONDS
    while not is_done():
        survived(lib.wgpuDevicePoll, device._internal, False, ffi.NULL)
        if time.perf_counter() > give_up:
            time.sleep(_NAP_SECONDS)


_awaited: set[Any] = set()  # a ticket outlives an interrupted wait, since its callback still comes


@ffi.callback("void(WGPUQueueWorkDoneStatus, WGPUStringView, void *, void *)")
@uninterrupted
def _finished(status: int, message: Any, ticket: Any, unused: Any) -> None:
    _awaited.discard(ticket)


def wait(device: Any) -> None:
    """Until the queue is empty. What a poll that does not block returns is no sign of that."""
    ticket = ffi.new("int *")
    _awaited.add(ticket)
    told = {"mode": lib.WGPUCallbackMode_AllowSpontaneous, "callback": _finished, "userdata1": ticket}
    libf.wgpuQueueOnSubmittedWorkDone(device.queue._internal, told)
    _poll_until(device, lambda: ticket not in _awaited)


@ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)")
@uninterrupted
def _mapped(status: int, message: Any, outcome: Any, unused: Any) -> None:
    ffi.cast("int *", outcome)[0] = status
    _awaited.discard(outcome)


class Reading:
    """The first bytes of a staging buffer, as the commands submitted so far leave them."""

    def __init__(self, device: Any, buffer: Any, size: int) -> None:
        self._device, self._buffer, self.size = device, buffer._internal, size
        self._outcome = ffi.new("int *")
        self._is_open = True
        _awaited.add(self._outcome)
        told = {
            "mode": lib.WGPUCallbackMode_AllowSpontaneous,
            "callback": _mapped,
            "userdata1": self._outcome,
        }
        libf.wgpuBufferMapAsync(self._buffer, lib.WGPUMapMode_Read, 0, size, told)

    def wait(self) -> None:
        _poll_until(self._device, lambda: bool(self._outcome[0]))
        if self._outcome[0] != lib.WGPUMapAsyncStatus_Success:
            raise DeviceLost

    def copy_to(self, target: np.ndarray) -> None:
        """Into contiguous memory, once."""
        self.wait()
        ffi.memmove(target, lib.wgpuBufferGetConstMappedRange(self._buffer, 0, self.size), self.size)
        self._unmap()

    def close(self) -> None:
        """Free the buffer of a reading that was interrupted. Submitting a mapped buffer would abort."""
        if self._is_open:
            self.wait()
            self._unmap()

    @uninterrupted
    def _unmap(self) -> None:
        self._is_open = False
        lib.wgpuBufferUnmap(self._buffer)


def never_release(device: Any) -> None:
    """Releasing a device polls it, which aborts if it is lost."""
    lib.wgpuDeviceAddRef(device._internal)
    lib.wgpuQueueAddRef(device.queue._internal)


def seconds_per_tick(queue: Any) -> float:
    return lib.wgpuQueueGetTimestampPeriod(queue._internal) * 1e-9
