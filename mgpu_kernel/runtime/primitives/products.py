"""Matrix products, convolution and the Fourier transform."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.array_formulas import are_adjoints
from mgpu_kernel.graph.nodes import Shape, complex_type, pad, trim
from mgpu_kernel.runtime.primitives.base import Array, apply, as_type, floating_type, operand, pinned_as
from mgpu_kernel.runtime.primitives.elementwise import expanded_shape, m
from mgpu_kernel.runtime.primitives.views import permute
from mgpu_kernel.runtime.values import Value, normalize


def floats(*values: Value) -> list[Array]:
    arrays = [operand(value) for value in values]
    dtype = floating_type(*arrays)
    return [as_type(array, dtype) for array in arrays]


def check_inner(left: Shape, right: Shape) -> None:
    if left[1] != right[0]:
        raise MatlabError(
            "MATLAB:innerdim",
            "Incorrect dimensions for matrix multiplication. Check that the number of columns in the first "
            "matrix matches the number of rows in the second matrix. To operate on each element of the "
            "matrix individually, use TIMES (.*) for elementwise multiplication.",
            using=" * ",
        )


def matmul(left: Value, right: Value) -> Value:
    """The product of each page, in a floating class. Pages expand."""
    a, b = floats(left, right)
    check_inner(a.shape, b.shape)
    pages = expanded_shape([(1, 1, *a.shape[2:]), (1, 1, *b.shape[2:])])[2:]
    shape = (a.shape[0], b.shape[1], *pages)
    if a.shape[1] == 1:  # an outer product is an expansion, which fuses
        outer = normalize(apply("map", [a, b], shape, a.dtype, "times"))
        if a.dtype.kind == "c" and type(a) is np.ndarray is type(b) and not pages and are_adjoints(a, b):
            return m.plus(m.times(outer, 0.5), m.times(m.conj(permute(outer, (1, 0))), 0.5))
        return outer
    return normalize(apply("matmul", [a, b], shape, a.dtype))


def convolve(value: Value, kernel: Value, starts: Sequence[int], shape: Shape) -> Value:
    """The part of the full convolution that has this shape and begins at these 0-based positions."""
    x, weights = floats(value, kernel)
    if not x.size or not weights.size:
        return pinned_as(normalize(np.zeros(shape, x.dtype)), [value, kernel])
    rank = max(len(x.shape), len(weights.shape))
    return normalize(apply("conv", [x, weights], trim(shape), x.dtype, *(*starts, *[0] * rank)[:rank]))


def fft(value: Value, axis: int, inverse: bool = False) -> Value:
    """The transform along one axis, at its own length. That of real data is exactly conjugate-symmetric."""
    (x,) = floats(value)
    if pad(x.shape, axis + 1)[axis] > 1:
        x = apply("fft", [x], x.shape, complex_type(x.dtype), axis, inverse)
    return normalize(x)


def recurrence(value: Value, weights: Value) -> Value:
    """Filter each real column by the two columns `b` and `a` of `weights`, where `a(1)` is 1.

    A column holds its first delays and then its samples. The result has the last delays after the samples.
    """
    x, both = floats(value, weights)
    return normalize(apply("recurrence", [x, both], x.shape, x.dtype))


def sparse_product(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, dense: Value) -> Value:
    """A matrix in SciPy's compressed rows, times a full one.

    The three parts are columns (the last two int32). Pass the same arrays each time and they stay on the GPU.
    """
    weights, x = floats(values, dense)
    shape = (starts.size - 1, x.shape[1])
    return normalize(apply("spmv", [weights, columns, starts, x], shape, x.dtype))
