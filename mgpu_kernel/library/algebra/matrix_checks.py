"""What the linear algebra functions share: operand checks, LAPACK routines and warnings."""

from __future__ import annotations

from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import C64, C128, F32, F64
from mgpu_kernel.runtime.primitives.eager_or_lazy import floating_type
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, dtype_of, is_integer, to_numbers
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Linear algebra", pure=True)

EPS = {F64: 2.0**-52, C128: 2.0**-52, F32: 2.0**-23, C64: 2.0**-23}


def check_floating(value: Value) -> None:
    if dtype_of(value) is None or is_integer(value):
        raise MatlabError("MATLAB:invalidType", "Invalid data type. Input must be single or double.")


def check_2d(shape: tuple[int, ...]) -> None:
    if len(shape) > 2:
        raise MatlabError("MATLAB:inputMustBe2D", "Input must be 2-D.")


def check_square(shape: tuple[int, ...]) -> None:
    check_2d(shape)
    if shape[0] != shape[1]:
        raise MatlabError("MATLAB:square", "Matrix must be square.")


def check_finite(a: np.ndarray, name: str) -> None:
    if np.count_nonzero(np.isfinite(a)) < a.size:
        raise MatlabError(f"MATLAB:{name}:matrixWithNaNInf", "Input matrix contains NaN or Inf.")


def matrix(value: Value) -> np.ndarray:
    """A value as a full floating matrix, which must not be changed."""
    if type(value) is np.ndarray and value.dtype is F64 and value.ndim == 2:
        return value
    check_floating(value)
    array = to_numbers(value)
    check_2d(array.shape)
    return array


def square(value: Value) -> np.ndarray:
    a = matrix(value)
    if len(a) != a.shape[1]:
        check_square(a.shape)
    return a


def alike(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices in the class that they are computed in together."""
    if a.dtype is b.dtype:
        return a, b
    dtype = floating_type(a, b)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def adjoint(a: Any) -> Any:
    return a.T.conj() if a.dtype.kind == "c" else a.T


def is_hermitian(a: np.ndarray) -> bool:
    """Exactly so. The first column settles it for most matrices that are not."""
    if len(a) > 1 and a.item(1, 0) != a.item(0, 1).conjugate():
        return False
    return not np.count_nonzero(a != adjoint(a))


def bandwidths(a: np.ndarray) -> tuple[int, int]:
    """How many diagonals below and above the main one hold something."""
    if not a.size:
        return 0, 0
    if a.item(-1, 0) and a.item(0, -1):
        return a.shape[0] - 1, a.shape[1] - 1
    is_turned = a.flags.f_contiguous
    present = (a.T if is_turned else a) != 0
    lines, firsts = np.arange(len(present)), present.argmax(1)
    lasts = present.shape[1] - 1 - np.ascontiguousarray(present[:, ::-1]).argmax(1)
    is_used = present[lines, firsts]
    widths = int(((lines - firsts) * is_used).max(initial=0)), int(((lasts - lines) * is_used).max(initial=0))
    return widths[::-1] if is_turned else widths


def rank_tolerance(shape: tuple[int, ...], singular_values: np.ndarray) -> float:
    return max(shape) * float(np.spacing(singular_values.max(initial=0)))


def warn_if_singular(rcond: float, dtype: np.dtype) -> None:
    if rcond >= EPS[dtype]:
        return
    if rcond == 0:
        warn("MATLAB:singularMatrix", "Matrix is singular to working precision.")
    elif rcond != rcond:
        warn(
            "MATLAB:illConditionedMatrix",
            "Matrix is singular, close to singular or badly scaled. Results may be inaccurate. RCOND = NaN.",
        )
    else:
        warn(
            "MATLAB:nearlySingularMatrix",
            f"Matrix is close to singular or badly scaled. Results may be inaccurate. RCOND = {rcond:13.6e}.",
        )


def warn_rank_deficient(rank: int, tolerance: float) -> None:
    warn("MATLAB:rankDeficientMatrix", f"Rank deficient, rank = {rank}, tol = {tolerance:13.6e}.")


def not_positive_definite() -> MatlabError:
    return MatlabError("MATLAB:posdef", "Matrix must be positive definite.")
