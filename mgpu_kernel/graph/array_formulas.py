"""NumPy forms of the operations whose MATLAB rules differ from NumPy's.

Operands are arrays or scalars of one dtype. The caller silences NumPy's floating-point warnings.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mgpu_kernel.graph.bare_scipy import special

from .formulas import MOST_MULTIPLICATIONS

_FEWEST_BY_FLOOR, _EXACT = 500, 2.0**52
_FEWEST_BY_PARTS = 200  # elements, from which the vector code for real numbers repays the making of a view
Form = Callable[..., Any]


def make_complex(real: Any, imaginary: Any) -> Any:
    """Join two parts without arithmetic, which would spread a NaN or an Inf from one to the other."""
    result = np.empty(np.broadcast(real, imaginary).shape, np.result_type(real, imaginary, 1j))
    result.real = real
    result.imag = imaginary
    return result


def by_parts(function: Form) -> Form:
    """Extend a real function to complex numbers, one part at a time."""

    def apply(x: Any) -> Any:
        return make_complex(function(x.real), function(x.imag)) if np.iscomplexobj(x) else function(x)

    return apply


def above_cut(function: Form) -> Form:
    """A number on the real axis counts as lying above it, whatever the sign of its zero."""
    return lambda x: function(x + 0.0 if np.iscomplexobj(x) else x)


def beside_arcsine_cut(function: Form) -> Form:
    """The side of the cuts of asin and acos that MATLAB takes: below past 1, above past -1."""

    def apply(x: Any) -> Any:
        if np.iscomplexobj(x):
            x = np.where(x.imag == 0, np.where(x.real > 1, np.conj(x + 0.0), x + 0.0), x)
        return function(x)

    return apply


def log_base(function: Form, base: float) -> Form:
    """A logarithm that is exact at powers of its base in complex arrays too."""

    def apply(x: Any) -> Any:
        if np.iscomplexobj(x):
            return make_complex(function(np.abs(x)), np.angle(x + 0.0) / math.log(base))
        return function(x)

    return apply


def log1p(x: Any) -> Any:
    if not np.iscomplexobj(x):
        return np.log1p(x)
    near_zero = 0.5 * np.log1p(x.real * (2 + x.real) + x.imag * x.imag)
    real = np.where(np.abs(x) < 0.5, near_zero, np.log(np.abs(1 + x)))
    return make_complex(real, np.angle(1 + x))


def expm1(x: Any) -> Any:
    return np.where(x.imag == 0, np.expm1(x.real), np.expm1(x)) if np.iscomplexobj(x) else np.expm1(x)


def round_half_away(x: Any) -> Any:
    """Adding just under one half keeps 0.49999999999999994 down."""
    under_half = 0.5 - np.finfo(np.result_type(x)).eps / 4
    return np.trunc(x + np.copysign(under_half, x))


def has_nan(z: Any) -> bool:
    """Whether any part is NaN. `argmax` finds one, and is the quickest of NumPy's passes over an array."""
    if 0 < z.size < _FEWEST_BY_PARTS:
        return cmath.isnan(z.item(z.argmax()))
    parts = z.ravel(order="K").view(z.real.dtype)
    return parts.size > 0 and math.isnan(parts.item(parts.argmax()))


def are_adjoints(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether each page of `a`, in its last two axes, is the conjugate transpose of that of `b`."""
    if not 0 < a.size == b.size or a.item(-1) != b.item(-1).conjugate():
        return False
    return np.array_equal(a, b.conj().mT)


def mended_product(product: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """BLAS's `a @ b`, without two faults of its complex products.

    It rounds `X'*X` so that it is not Hermitian. And it scales by 1 + 0i, which makes an Inf NaN.
    """
    if product.dtype.kind != "c":
        return product
    if not has_nan(product):
        if are_adjoints(a, b):
            product.real *= 0.5
            product.imag *= 0.5
            product += product.conj().mT
        return product
    real, imaginary = a.real @ b.real, np.zeros_like(product.real)
    if a.imag.any():
        imaginary += a.imag @ b.real
    if b.imag.any():
        imaginary += a.real @ b.imag
        real -= a.imag @ b.imag if a.imag.any() else 0
    return make_complex(real, imaginary)


def real_if_nan(function: Form) -> Form:
    """A function of a real number gives a real NaN, in a complex array too."""

    def apply(x: Any) -> Any:
        result = function(x)
        if result.dtype.kind == "c" and has_nan(result):
            return np.where((np.imag(x) == 0) & np.isnan(result.real), result.real, result)
        return result

    return apply


def _on_axes(z: Any) -> tuple[Any, Any]:
    """Which numbers are real, and which of the rest are imaginary."""
    real = np.imag(z) == 0
    return real, ~real & (np.real(z) == 0)


def complex_times(z: Any, w: Any) -> Any:
    """A number on an axis has only one part, so that no zero meets an Inf: 1i * Inf is 0 + Inf i."""
    product = np.multiply(z, w, order="K" if getattr(z, "shape", 0) == getattr(w, "shape", 0) else "F")
    if product.dtype.kind != "c" or not has_nan(product):
        return product
    product = np.asarray(product)
    on_axis = (np.real(z) == 0) | (np.imag(z) == 0) | (np.real(w) == 0) | (np.imag(w) == 0)
    z, w = (np.broadcast_to(each, product.shape)[on_axis] for each in (z, w))
    (z_real, z_imaginary), (w_real, w_imaginary) = _on_axes(z), _on_axes(w)
    product[on_axis] = make_complex(
        np.where(z_imaginary | w_imaginary, 0, z.real * w.real)
        - np.where(z_real | w_real, 0, z.imag * w.imag),
        np.where(z_imaginary | w_real, 0, z.real * w.imag)
        + np.where(z_real | w_imaginary, 0, z.imag * w.real),
    )
    return product


def _over_real(z: Any, x: Any) -> Any:
    """A number on an axis stays on it, even over zero."""
    real, imaginary = np.divide(z.real, x), np.divide(z.imag, x)
    quotient = make_complex(real, imaginary)
    if has_nan(quotient):
        is_real, is_imaginary = _on_axes(z)
        return make_complex(np.where(is_imaginary, 0, real), np.where(is_real, 0, imaginary))
    return quotient


def divide(x: Any, y: Any) -> Any:
    """A complex divisor on an axis divides each part, so that 1/0 is Inf in complex arrays too."""
    if type(y) is float or y.dtype.kind != "c":
        return np.divide(x, y) if type(x) is float or x.dtype.kind != "c" else _over_real(x, y)
    if not np.count_nonzero(y.imag):
        return _over_real(x, y.real)
    quotient = np.divide(x, y)
    if np.count_nonzero(y.imag) == y.size and not has_nan(quotient):
        return quotient
    is_real, is_imaginary = _on_axes(y)
    if is_imaginary.any() and has_nan(quotient):
        quotient = np.where(is_imaginary, _over_real(make_complex(np.imag(x), -np.real(x)), y.imag), quotient)
    return np.where(is_real, _over_real(x, y.real), quotient) if is_real.any() else quotient


def sign(x: Any) -> Any:
    if np.iscomplexobj(x):
        return np.where(x.imag == 0, np.sign(x.real), divide(x, np.abs(x)))
    return np.sign(x)


def _zero_at_near_multiples(remainder: Any, x: Any, y: Any, sign_source: Any) -> Any:
    """Zero where x is a multiple of a fractional y but for rounding, as 0.3 is of 0.1."""
    if remainder.dtype.kind != "f":
        return remainder
    fractional = np.floor(y) < y
    if not fractional.any():
        return remainder
    quotient = np.abs(np.divide(x, y))
    near = np.abs(quotient - np.rint(quotient)) < np.finfo(remainder.dtype).eps * quotient
    return np.where(fractional & near, np.copysign(remainder.dtype.type(0), sign_source), remainder)


def _mod_by_whole(x: Any, y: float) -> Any:
    """Where products are exact this needs no `fmod`, which takes long over a large quotient."""
    if np.size(x) < _FEWEST_BY_FLOOR or x.dtype != np.float64 or not 0 < y < _EXACT > max(x.max(), -x.min()):
        return np.mod(x, y)
    rest = np.floor(x / y)
    rest *= y
    np.subtract(x, rest, out=rest)
    return np.add(rest, y, out=rest, where=rest < 0) if rest.min() < 0 else rest


def mod(x: Any, y: Any) -> Any:
    if type(y) is float and y and y.is_integer():
        return _mod_by_whole(x, y)
    if np.size(y) == 1 < np.size(x) and x.dtype == np.float64 == np.result_type(y) and np.ndim(y) <= x.ndim:
        if (divisor := float(np.ravel(y)[0])) and divisor.is_integer():
            return _mod_by_whole(x, divisor)
    remainder = _zero_at_near_multiples(np.mod(x, y), x, y, y)
    return remainder if np.all(y) else np.where(y == 0, x, remainder)


def rem(x: Any, y: Any) -> Any:
    return _zero_at_near_multiples(np.fmod(x, y), x, y, x)


def _whole_power(base: Any, exponent: Any) -> Any:
    """Powers by repeated squaring, so that 1i^n is exact."""
    count = np.abs(exponent).astype(np.int64)
    product = np.ones_like(base)
    while count.any():
        product = np.where(count & 1, complex_times(product, base), product)
        base = complex_times(base, base)
        count >>= 1
    return np.where(exponent < 0, divide(np.ones_like(base), product), product)


def power(x: Any, y: Any) -> Any:
    dtype = np.result_type(x, y)
    if dtype.kind != "c":
        return np.power(x, y)
    x, y = np.broadcast_arrays(np.asarray(x, dtype), np.asarray(y, dtype))
    whole = (y.imag == 0) & (y.real == np.floor(y.real))
    real = (x.imag == 0) & (y.imag == 0) & (whole | ~(x.real < 0) | np.isnan(y.real))
    multiplied = whole & ~real & (np.abs(y.real) < MOST_MULTIPLICATIONS)
    general = ~(real | multiplied)
    result = np.empty_like(x)
    result[real] = np.power(x.real[real], y.real[real])
    result[multiplied] = _whole_power(x[multiplied], y.real[multiplied])
    result[general] = np.power(x[general] + 0.0, y[general])
    if (infinite := general & np.isinf(x)).any():
        result[infinite] = np.exp(complex_times(y[infinite], np.log(x[infinite] + 0.0)))
    if (roots := general & (y == 0.5)).any():
        result[roots] = np.sqrt(x[roots] + 0.0)
    return result


def extreme(real_form: Form, beats: Form) -> Form:
    """max or min of two operands. NaN is omitted, and complex numbers go by magnitude, then by angle."""

    def apply(x: Any, y: Any) -> Any:
        if not (np.iscomplexobj(x) or np.iscomplexobj(y)):
            result = real_form(x, y)
            if (np.size(x) == 1 and x != 0) or (np.size(y) == 1 and y != 0):
                return result
            return np.where(x == y, x, result)  # of -0 and 0 the first, where NumPy goes by the processor
        size_x, size_y = np.abs(x), np.abs(y)
        wins = np.where(size_x == size_y, beats(np.angle(y + 0.0), np.angle(x + 0.0)), beats(size_y, size_x))
        return np.where(np.isnan(x) | (wins & ~np.isnan(y)), y, x)

    return apply


def gamma(x: Any) -> Any:
    return np.where((x < 0) & (x == np.floor(x)), np.inf, special.gamma(x))


def gammaln(x: Any) -> Any:
    """NaN for negative operands. The logarithm also stands in where SciPy overflows, at subnormal ones."""
    return np.where(x < 1e-30, -np.log(x), special.gammaln(x))
