"""Finding the graphics adapters. Nothing touches a driver until `adapters` is called."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

from mgpu_kernel.backends.gpu.c_types import skip_unused_typedefs

_NVIDIA_VERSION = Path("/proc/driver/nvidia/version")
_DEVICE_FILES = ("dri/*", "nvidia*", "dxg", "mali*", "kgsl*", "nvhost*", "nvgpu*", "galcore")
_RANKS = {"DiscreteGPU": 0, "IntegratedGPU": 1, "CPU": 3}


@functools.cache
def adapters() -> list[Any]:
    """Best first: a card of its own, then a shared one, then software; with doubles before without."""
    os.environ.setdefault("NODEVICE_SELECT", "1")  # Mesa's chooser prints errors where there is no display
    try:
        import wgpu
        from wgpu.backends.wgpu_native._ffi import ffi
        from wgpu.backends.wgpu_native.extras import set_instance_extras

        skip_unused_typedefs(ffi)
        logging.getLogger("wgpu").setLevel(logging.CRITICAL)
        with contextlib.suppress(RuntimeError):  # the host program has started wgpu already
            set_instance_extras(backends=["Primary"])
        found = wgpu.gpu.enumerate_adapters_sync()
    except (ImportError, OSError, RuntimeError):
        return []
    return sorted(found, key=_rank)


@functools.cache
def may_have_hardware() -> bool:
    """False if there surely is no real GPU, which Linux tells without a driver being loaded."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(each)) for each in _DEVICE_FILES)


def _rank(adapter: Any) -> tuple[int, bool, bool]:
    """Windows lists a card twice. Direct3D's compiler, FXC, is slow and refuses some barriers."""
    kind = _RANKS.get(adapter.info["adapter_type"], 2)
    return kind, "shader-f64" not in adapter.features, adapter.info["backend_type"] == "D3D12"


def is_software(adapter: Any) -> bool:
    return adapter.info["adapter_type"] == "CPU"


def _nvidia_series() -> str | None:
    """The major version of NVIDIA's kernel driver, if that is loaded."""
    with contextlib.suppress(OSError):
        if version := re.search(r"\s(\d{3,})\.\d+", _NVIDIA_VERSION.read_text()):
            return version[1]
    return None


def installation_advice() -> str:
    if series := _nvidia_series():
        return (
            "This machine has an NVIDIA card, but not its Vulkan driver. On Ubuntu and in Colab, run "
            f"`sudo apt-get install libvulkan1 libnvidia-gl-{series}`; on Debian the package is nvidia-vulkan-icd. "
            "Start a container with NVIDIA_DRIVER_CAPABILITIES=all. Then restart the kernel."
        )
    if sys.platform == "linux":
        return (
            "Install your card's Vulkan driver and the Vulkan loader. On Debian or Ubuntu, "
            "`sudo apt-get install libvulkan1 mesa-vulkan-drivers` covers AMD and Intel cards and adds a "
            "software adapter."
        )
    return "Update your graphics driver: WebGPU needs Metal, Direct3D 12 or Vulkan."
