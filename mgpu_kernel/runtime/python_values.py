"""Values to and from Python. Neither side ever sees the other's later changes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F32, trim
from mgpu_kernel.runtime import dispatch
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    CLASS_NAMES,
    EMPTY,
    Boxed,
    Cell,
    Object,
    StringArray,
    Value,
    chars_to_str,
    normalize,
    object_array,
    to_array,
)
from mgpu_kernel.syntax.lexemes import is_name


def checked_name(name: Any) -> str:
    if not isinstance(name, str) or not is_name(name):
        raise MatlabError("MATLAB:invalidName", f"{name!r} is not a valid MATLAB name.")
    return name


def _unmasked(value: Any) -> Any:
    """What a masked array hides becomes NaN, which makes doubles of its integers."""
    if not isinstance(value, np.ndarray) or not np.any(getattr(value, "mask", False)):
        return value
    masked: Any = value
    if value.dtype.kind not in "biufc":
        raise MatlabError("mgpu:exchange", f"A masked array of {value.dtype} has no MATLAB form. Fill it.")
    return masked.astype(value.dtype if value.dtype.kind in "fc" else float).filled(np.nan)


def _is_labelled_or_timed(value: Any) -> bool:
    """Whether a value is one of pandas', or holds times: the library has the classes for those."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "mM"
    return any(kind.__module__.partition(".")[0] in ("pandas", "datetime") for kind in type(value).__mro__)


def from_python(value: Any) -> Value:
    """A list of numbers is a row; any other list is a cell; a dict is a struct."""
    if value is None:
        return EMPTY
    if isinstance(value, Object):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping):
        return {checked_name(name): from_python(each) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        if not value or not all(
            isinstance(each, int | float | complex | np.number | np.bool_) for each in value
        ):
            return Cell.of(map(from_python, value))
        array = np.array(value)
        return from_python(array.astype(float) if array.dtype.kind in "iO" else array)
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        return normalize(value)
    if _is_labelled_or_timed(value):
        return call_builtin("_from_python", value)
    if hasattr(value, "tocsc"):
        return Sparse.of(value.copy())
    if not hasattr(value, "__array__"):
        raise MatlabError("mgpu:exchange", f"A Python {type(value).__name__} has no MATLAB form.")
    array = np.array(_unmasked(value), order="F", ndmin=2)
    if array.dtype.kind in "UT":
        return StringArray.of(array.ravel(order="F").tolist(), array.shape)
    if array.dtype.kind == "O":
        return Cell.of(map(from_python, array.ravel(order="F")), array.shape)
    dtype = F32 if array.dtype == np.float16 else np.dtype(array.dtype.name)
    if dtype not in CLASS_NAMES:
        raise MatlabError("mgpu:exchange", f"An array of {array.dtype} has no MATLAB form.")
    return normalize(array.astype(dtype, copy=False).reshape(trim(array.shape), order="F"))


def to_python(value: Value) -> Any:
    """A cell, string or struct vector is a list; other shapes of those are object arrays."""
    if isinstance(value, dict):
        return {name: to_python(each) for name, each in value.items()}
    if isinstance(value, Boxed):
        items = (
            value.items() if isinstance(value, StringArray) else [to_python(each) for each in value.items()]
        )
        if isinstance(value, StringArray) and len(items) == 1:
            return items[0]
        return items if len(items) in (0, max(value.shape)) else object_array(items, value.shape)
    if isinstance(value, Sparse):
        return value.matrix.copy()
    if isinstance(value, Object) and (method := dispatch.method_of(value, "_to_python")) is not None:
        return method.one(value)
    if not isinstance(value, np.ndarray | Lazy):
        return value
    array = to_array(value)
    if array.dtype.kind == "U":
        return [chars_to_str(row) for row in array] if array.shape[0] > 1 else chars_to_str(array)
    if array.size == 1:
        scalar = normalize(array)
        return scalar[0, 0] if isinstance(scalar, np.ndarray) else scalar
    return array.copy(order="F")
