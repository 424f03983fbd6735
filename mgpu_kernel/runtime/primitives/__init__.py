"""The one layer above eager and lazy arrays. Operators and `lazy=True` builtins call only this.

Each primitive takes and gives ordinary values. Small ones go to NumPy at once; large, pinned or pending
ones become nodes of the graph. Axes count from 0 and may lie beyond a value's last.
"""

from mgpu_kernel.runtime.primitives.direct_numpy import is_host_work, is_small, on_host
from mgpu_kernel.runtime.primitives.eager_or_lazy import is_complex, is_pinned, pin, pinned_as, truth
from mgpu_kernel.runtime.primitives.elementwise import cast, elementwise, m
from mgpu_kernel.runtime.primitives.generators import colon, full, iota, iota_along, random
from mgpu_kernel.runtime.primitives.products import convolve, fft, matmul, recurrence, sparse_product
from mgpu_kernel.runtime.primitives.reductions import (
    accumulate,
    argextreme,
    argsort,
    as_positions,
    compress,
    reduce,
    scan,
    sort,
)
from mgpu_kernel.runtime.primitives.views import (
    as_column,
    concat,
    expand,
    permute,
    reshape,
    take,
    transpose,
    view,
)

__all__ = [
    "accumulate", "argextreme", "argsort", "as_column", "as_positions", "cast", "colon", "compress", "concat",
    "convolve", "elementwise", "expand", "fft", "full", "iota", "iota_along", "is_complex", "is_host_work",
    "is_pinned", "is_small", "m", "matmul", "on_host", "permute", "pin", "pinned_as", "random", "recurrence",
    "reduce", "reshape", "scan", "sort", "sparse_product", "take", "transpose", "truth", "view",
]  # fmt: skip
