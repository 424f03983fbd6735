"""What a device can do, as shaders and fusion need to know it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mgpu_kernel.graph.nodes import BOOL, C64, C128, F32, F64, I32, U32

OPTIONAL_FEATURES = frozenset({"shader-f64", "shader-int64", "subgroup", "timestamp-query"})
FUSED_FMA = "fused-fma"  # counts as a feature of cards whose `fma` is known to round once
_SINGLE = {F64: F32, C128: C64}


class Unfit(Exception):
    """A kernel has to run on the CPU after all. The text is the reason."""


class DeviceFull(Unfit):
    def __init__(self) -> None:
        super().__init__("The GPU's memory is full. Clear variables, or use single.")


class DeviceLost(BaseException):
    """The driver has reset the GPU. No `try` catches this: the session ends the run, and counts the losses."""


@dataclass(frozen=True)
class Capabilities:
    """The defaults are WebGPU's own limits."""

    features: frozenset[str] = frozenset({"shader-f64"})
    bindings: int = 8
    binding_bytes: int = 128 << 20
    workgroup_bytes: int = 16 << 10
    invocations: int = 256  # in a workgroup
    single: bool = False  # `precision single`: doubles are computed and stored as f32
    unrolls: bool = True  # a software adapter only compiles for longer when loops are written out

    def parts(self, count: int, stored: np.dtype) -> int:
        """How many buffers an array takes."""
        return max(-(-count * stored.itemsize // self.binding_bytes), 1)

    def storage_type(self, dtype: np.dtype) -> np.dtype:
        """How a class is held in a buffer. WGSL has nothing narrower than 32 bits."""
        if dtype == BOOL or dtype.kind == "u":
            return U32
        if dtype.kind == "i":
            return I32
        return _SINGLE.get(dtype, dtype) if self.single else dtype
