"""The derivatives of factorizations, triangular solves and the Fourier transform."""

from __future__ import annotations

from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.gradients.derivatives import Step, derivative, embedded, summed_to
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.factorizations import adjoint, band, picked, substitute
from mgpu_kernel.runtime.values import Value, shape_of


def _widened(g: Value, shape: tuple[int, ...]) -> Value:
    """A gradient by a matrix's leading square, as one by the whole matrix."""
    g = summed_to(g, (*shape_of(g)[:2], *shape[2:]))
    return embedded(g, [(0, 1, extent) for extent in shape_of(g)], shape)


@derivative("substitute")
def _substitute(step: Step, g: Value, at: int) -> Value:
    lower, unit, of_adjoint = step.node.attrs
    by_sides = step.cache.pop((step.node, "sides"), None) if at else None
    if by_sides is None or by_sides[0] is not g:
        by_sides = g, substitute(step.input(0), g, lower=lower, unit=unit, adjoint=not of_adjoint)
    if at:
        return by_sides[1]
    step.cache[step.node, "sides"] = by_sides
    left, right = (step.result, by_sides[1]) if of_adjoint else (by_sides[1], step.result)
    whole = m.uminus(prims.matmul(left, adjoint(right)))
    return _widened(
        band(whole, highest=-unit) if lower else band(whole, lowest=int(unit)), step.sources[0].shape
    )


def _lower_half(x: Value) -> Value:
    """The lower triangle, with half of the diagonal."""
    return m.times(m.plus(band(x, highest=0), band(x, highest=-1)), 0.5)


@derivative("cholesky")
def _cholesky(step: Step, g: Value, at: int) -> Value:
    factor = step.result
    inner = _lower_half(prims.matmul(adjoint(band(factor, highest=0)), band(g, highest=0)))
    half = substitute(factor, inner, lower=True, adjoint=True)
    both = substitute(factor, adjoint(half), lower=True, adjoint=True)
    return _lower_half(m.plus(both, adjoint(both)))


@derivative("lu")
def _lu(step: Step, g: Value, at: int) -> Value:
    n, packed = step.node.shape[0], step.result
    square, g = prims.take(packed, 1, 0, 1, n), prims.take(g, 1, 0, 1, n)
    below = band(g, highest=-1)
    by_lower = m.plus(below, band(prims.matmul(adjoint(band(square, highest=-1)), below), highest=-1))
    by_upper = band(prims.matmul(band(g, lowest=0), adjoint(band(square, lowest=0))), lowest=0)
    half = substitute(packed, m.plus(by_lower, by_upper), lower=True, unit=True, adjoint=True)
    moved = adjoint(substitute(packed, adjoint(half), lower=False))
    rows = m.abs(m.real(prims.take(packed, 1, n, 1, 1)))
    return _widened(picked(moved, prims.argsort(rows, 0)), step.node.shape)


@derivative("fft")
def _fft(step: Step, g: Value, at: int) -> Value:
    axis, inverse = step.node.attrs
    length = float(step.node.shape[axis])
    return m.times(prims.fft(g, axis, not inverse), 1 / length if inverse else length)
