"""What the sparse functions share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from mgpu_kernel.graph.nodes import Shape
from mgpu_kernel.runtime.registry import BUILTINS, Body, topic
from mgpu_kernel.runtime.sparse import Sparse, compressed, to_csc
from mgpu_kernel.runtime.sparse.arithmetic import full, numeric
from mgpu_kernel.runtime.sparse.sparse_matrix import no_more_dimensions
from mgpu_kernel.runtime.sparse.storage import Csc
from mgpu_kernel.runtime.values import Value, to_array

builtin = topic("Sparse", pure=True)


def method(*names: str) -> Callable[[Body], Body]:
    """Register what replaces some general functions when any argument is sparse."""
    return builtin(*names, on=Sparse)


def general(name: str, args: Sequence[Value], nargout: int = 1) -> tuple[Value, ...]:
    """The results of the general form of a builtin, on full copies of the arguments."""
    return tuple(BUILTINS[name].call([full(arg) for arg in args], nargout))


def as_sparse(value: Value) -> Sparse:
    return value if isinstance(value, Sparse) else Sparse.of(to_array(value))


def floats(value: Value) -> Csc:
    """Any matrix in canonical form, double or complex."""
    return numeric(to_csc(value))


def is_hermitian(a: Csc) -> bool:
    """Of a canonical matrix. Equal rows give every row and column the same count, and so equal starts."""
    if a.shape[0] != a.shape[1]:
        return False
    turned = compressed.transposed(a)
    return not (
        np.count_nonzero(turned.indices != a.indices) or np.count_nonzero(turned.data != a.data.conj())
    )


def two_dimensional(shape: Shape) -> Shape:
    if len(shape) > 2:
        raise no_more_dimensions()
    return shape
