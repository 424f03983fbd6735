"""Which kernels can be native code, and about how long they then take."""

from __future__ import annotations

from mgpu_kernel.backends.llvm import operations
from mgpu_kernel.backends.llvm.cores import CORES
from mgpu_kernel.backends.llvm.kernels import fft
from mgpu_kernel.backends.llvm.kernels.conv import Convolution
from mgpu_kernel.backends.llvm.kernels.elementwise import Elementwise, Loop
from mgpu_kernel.backends.llvm.kernels.matmul import Product
from mgpu_kernel.backends.llvm.kernels.reduce import Reduce
from mgpu_kernel.backends.llvm.kernels.repeat import Repeating
from mgpu_kernel.backends.llvm.kernels.scan import Compress, Scan
from mgpu_kernel.backends.llvm.kernels.spmv import SparseProduct
from mgpu_kernel.backends.llvm.kernels.stores import Accumulate, Scatter, Update
from mgpu_kernel.backends.llvm.kernels.tiled_product import TiledProduct
from mgpu_kernel.graph.kernel import Kernel, LoopKernel, own_cost, structural
from mgpu_kernel.graph.nodes import Node

NESTS: dict[str, type[Elementwise]] = {
    "elementwise": Elementwise,
    "update": Update,
    "loop": Loop,
    "scan": Scan,
    "compress": Compress,
    "scatter": Scatter,
    "accumulate": Accumulate,
    "matmul": Product,
    "spmv": SparseProduct,
    "conv": Convolution,
    "fft": fft.Transform,
    "repeat": Repeating,
    "reduce": Reduce,
}
_IN_ORDER = ("scatter", "accumulate")
THREAD_SECONDS = 8e-6  # of work that make another thread worth having
_FLOPS = {"matmul": 8e10, "conv": 4e10, "fft": 3e10, "spmv": 4e9}  # of one core
_CACHE_BYTES = 1 << 24
_MOST_FUSED_WEIGHT = 40
_MOST_REPEATS = 16  # of a node in one element, as under a fold


def nest_of(kernel: Kernel) -> type[Elementwise]:
    is_tiled = kernel.kind == "matmul" and not Product.accepts(kernel)
    return TiledProduct if is_tiled else NESTS[kernel.kind]


def _is_expressible(node: Node) -> bool:
    if node.kind == "map":
        return operations.has_form(node.attrs[0], node.inputs[-1].dtype)
    if node.kind == "fold":
        return node.dtype.kind != "b" or node.attrs[0] in ("max", "min")
    return node.kind != "cast" or node.inputs[0].dtype.kind != "c" or node.dtype.kind in "cb"


def _calls_library(node: Node) -> bool:
    return node.kind == "map" and operations.calls_library(node.attrs[0], node.inputs[-1].dtype)


def _computed(kernel: Kernel) -> list[Node]:
    return [*kernel.body, *(kernel.outputs[0].attrs[0].live_nodes() if kernel.kind == "repeat" else ())]


def takes_formula(node: Node, weight: int) -> bool:
    """Whether what a library would be called for can work out an operand of so many additions as it goes."""
    return node.kind == "fft" and weight <= _MOST_FUSED_WEIGHT and fft.takes_formula(node)


def is_supported(kernel: Kernel) -> bool:
    """Whether a kernel can be native. 64-bit integers stay on NumPy, as a double cannot carry them."""
    body = _computed(kernel)
    return (
        kernel.kind in NESTS
        and all(
            node.size
            and node.dtype.kind in "fcbiu"
            and not (node.dtype.kind in "iu" and node.dtype.itemsize == 8)
            for node in (*body, *kernel.inputs)
        )
        and all(map(_is_expressible, body))
        and nest_of(kernel).accepts(kernel)
    )


@structural
def element_seconds(kernel: Kernel) -> float:
    """About how long one thread computes for each element and trip."""
    if kernel.kind in _FLOPS:
        return kernel.flops / kernel.visits / _FLOPS[kernel.kind]
    extent, seconds = kernel.visits, 1e-9 if kernel.kind in _IN_ORDER else 1e-10
    arrays = [node for node in kernel.body if node.size > 1 or node.kind == "reduce"]
    in_order = any(map(_calls_library, arrays)) or kernel.kind in ("scan", "compress", *_IN_ORDER)
    for node in arrays:
        each = 1e-8 if _calls_library(node) else own_cost(node) * (2e-10 if in_order else 4e-11)
        seconds += each * (
            1 if node.kind in ("reduce", "compress") else min(node.size / extent, _MOST_REPEATS)
        )
    return seconds


def estimate(kernel: Kernel) -> float:
    """About how long a supported kernel takes as native code."""
    work = element_seconds(kernel) * kernel.visits
    if isinstance(kernel, LoopKernel):
        work *= kernel.trips.attrs[0]
    cores = 1 if kernel.kind in ("scan", *_IN_ORDER) else max(1, min(CORES, work / THREAD_SECONDS))
    moved = kernel.bytes_moved
    return 4e-6 + max(work / cores, moved / ((6e10 if moved < _CACHE_BYTES else 1.2e10) * min(cores, 4)))
