"""The process's one GPU, started on demand and perhaps in the background, and its measured speed."""

from __future__ import annotations

import contextlib
import functools
import glob
import sys
import threading
import time
from typing import TYPE_CHECKING, NamedTuple

from mgpu_kernel.backends import switching
from mgpu_kernel.backends.gpu.adapters import adapters, is_software, may_have_hardware
from mgpu_kernel.backends.gpu.shader import WORKGROUP_SIZE, Build, Shader, scratch
from mgpu_kernel.graph.nodes import F32, F64

if TYPE_CHECKING:
    from mgpu_kernel.backends.gpu.device import Device

_PROBE_ROUNDS = 64  # of eight multiply-adds each
_DEVICE_FILES = ("/dev/dri", "/dev/nvidia*", "/dev/dxg", "/dev/mali*")


class Speed(NamedTuple):
    """Bytes a second in a copy, counting both read and written; and FLOP/s."""

    bandwidth: float
    single: float
    double: float


def _open() -> Device:
    """The device of the best adapter that gives one."""
    from mgpu_kernel.backends.gpu.device import Device

    *better, last = adapters()
    for adapter in better:
        with contextlib.suppress(Exception):
            return Device(adapter)
    return Device(last)


class _Starter:
    def __init__(self) -> None:
        self.device: Device | None = None
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def start(self) -> Device | None:
        """The best adapter's device, software included, if there is one."""
        with self._lock:
            if self.device is None and adapters():
                self.device = _open()
            return self.device

    def drop_lost(self) -> None:
        if self.device is not None and self.device.lost:
            self.device = self._thread = None
            adapters.cache_clear()

    @property
    def may_find_hardware(self) -> bool:
        return may_have_hardware() and (self._thread is None or self.is_starting)

    def start_hardware(self, *, wait: bool) -> None:
        """Start a real GPU, if there is one, in the background."""
        if not may_have_hardware():
            return
        if self._thread is None:
            self._thread = threading.Thread(target=self._start_hardware, name="mgpu-start")
            self._thread.start()
        if wait:
            self._thread.join()

    def has_no_hardware(self) -> bool:
        """Whether a search has found none, or Linux shows none. No driver is loaded to find out."""
        if self._thread is not None and not self._thread.is_alive():
            return self.device is None
        return _lacks_device_files()

    @property
    def is_starting(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _start_hardware(self) -> None:
        switching.begin_job()
        try:
            if adapters() and not is_software(adapters()[0]):
                with self._lock:
                    if self.device is None:
                        device = _open()
                        speed(device)  # before anything else can use it
                        self.device = device
        except Exception:  # a driver that will not start leaves `auto` on the CPU
            return
        finally:
            switching.end_job()


starter = _Starter()


@functools.cache
def _lacks_device_files() -> bool:
    return sys.platform == "linux" and not any(map(glob.glob, _DEVICE_FILES))


@functools.cache
def speed(device: Device) -> Speed:
    """Measured once, by the difference between a short and a long burst, which leaves out the latency."""
    count = 1 << (16 if device.software else 23)
    copy = 2 * 16 * count / _seconds(device, "copy", F32, count)
    flops = 2 * 8 * _PROBE_ROUNDS * (count >> 3)
    single = flops / _seconds(device, "multiply_add", F32, count >> 3)
    has_doubles = "shader-f64" in device.capabilities.features
    return Speed(
        copy, single, flops / _seconds(device, "multiply_add", F64, count >> 3) if has_doubles else 0.0
    )


def _seconds(device: Device, name: str, dtype: object, count: int) -> float:
    shader = Shader(Build(device.capabilities), f"probe_{name}")
    kind = "f32" if dtype is F32 else "f64"
    arrays = [scratch(4 * count, F32 if dtype is F32 else F64, each) for each in ("source", "copied")]
    source, target = (shader.array(node, write=node is arrays[1], element=f"vec4<{kind}>") for node in arrays)
    dispatch = shader.finish(
        count // WORKGROUP_SIZE, source=source, target=target, T=kind, rounds=_PROBE_ROUNDS
    )
    buffers = [device.pool.allocate(node.size, node.dtype) for node in arrays]
    launch, held = device.prepare(dispatch, buffers)
    times = []
    for repeats in (1, 2, 10):
        began = time.perf_counter()
        device.record([(launch, device.parameters(dispatch.pack()))] * repeats, held)
        device.wait()
        times.append(time.perf_counter() - began)
    return max(times[2] - times[1], times[2] / 4) / 8
