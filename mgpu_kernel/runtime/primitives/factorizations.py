"""Factorizations and triangular solves, of each page. Their operands are floating, and not empty."""

from __future__ import annotations

import math

from mgpu_kernel.runtime.primitives.eager_or_lazy import apply, as_type, floating_type, operand
from mgpu_kernel.runtime.primitives.elementwise import expanded_shape, m
from mgpu_kernel.runtime.primitives.generators import iota, iota_along
from mgpu_kernel.runtime.primitives.products import floats
from mgpu_kernel.runtime.primitives.views import concat, expand, permute
from mgpu_kernel.runtime.values import Value, dtype_of, normalize, shape_of


def adjoint(x: Value) -> Value:
    """The conjugate transpose of each page."""
    dtype = dtype_of(x)
    turned = permute(x, (1, 0, *range(2, len(shape_of(x)))))
    return m.conj(turned) if dtype is not None and dtype.kind == "c" else turned


def band(x: Value, *, lowest: int | None = None, highest: int | None = None) -> Value:
    """The diagonals of each page from `lowest` up, or up to `highest`, with zeros elsewhere."""
    rows, columns = shape_of(x)[:2]
    diagonal = m.minus(iota_along(1, columns), iota_along(0, rows))
    kept = m.ge(diagonal, float(lowest)) if lowest is not None else m.le(diagonal, float(highest or 0))
    return m.select(kept, x, 0.0)


def picked(x: Value, rows: Value = None, chosen: Value = None) -> Value:
    """`x(rows, chosen)` within each page, for a column and a row of subscripts that are known to be valid."""
    height, width, *pages = shape_of(x)
    subscripts = [
        iota_along(0, height) if rows is None else rows,
        iota_along(1, width) if chosen is None else chosen,
        *([iota((1, 1, *pages))] if pages else []),
    ]
    shape = (shape_of(subscripts[0])[0], shape_of(subscripts[1])[1], *pages)
    source, extents = operand(x), (height, width, math.prod(pages))[: len(subscripts)]
    return normalize(apply("gather", [source, *map(operand, subscripts)], shape, source.dtype, *extents))


def common_pages(*values: Value) -> tuple[int, ...]:
    return expanded_shape([(1, 1, *shape_of(x)[2:]) for x in values])[2:]


def with_pages(x: Value, pages: tuple[int, ...]) -> Value:
    return expand(x, (*shape_of(x)[:2], *pages))


def lu(value: Value, pivots: bool = True) -> Value:
    """L below the diagonal and U above, and then a column of row numbers whose signs multiply to det(P).

    Without `pivots` no row moves, and each pivot is made larger in magnitude by one.
    """
    (a,) = floats(value)
    rows = with_pages(iota_along(0, a.shape[0]), a.shape[2:])
    both = concat(1, [a, as_type(operand(rows), a.dtype)])
    return normalize(apply("lu", [both], both.shape, a.dtype, pivots))


def cholesky(value: Value) -> Value:
    """From the lower triangle, and in it; the upper one is arbitrary. From a failure on, the diagonal is NaN."""
    (a,) = floats(value)
    return normalize(apply("cholesky", [a], a.shape, a.dtype))


def substitute(triangle: Value, b: Value, *, lower: bool, unit: bool = False, adjoint: bool = False) -> Value:
    """A solve with a triangle of a matrix's leading square, or with its adjoint. A `unit` diagonal is ones."""
    pages = common_pages(triangle, b)
    t, x = floats(
        with_pages(triangle, pages) if len(shape_of(triangle)) > 2 else triangle, with_pages(b, pages)
    )
    return normalize(apply("substitute", [t, x], x.shape, x.dtype, lower, unit, adjoint))


def eliminate(a: Value, b: Value, margin: float = 0.0) -> Value:
    """`a \\ b` for small square pages. One whose `rcond` seems to be below `margin * eps` gives NaN."""
    pages = common_pages(a, b)
    left, right = floats(with_pages(a, pages), with_pages(b, pages))
    return normalize(apply("eliminate", [left, right], right.shape, right.dtype, margin))


def jacobi(value: Value, rows: int) -> Value:
    """Each small page times a unitary matrix that makes its first rows' columns orthogonal."""
    a = operand(value)
    return normalize(apply("jacobi", [a], a.shape, floating_type(a), rows))
