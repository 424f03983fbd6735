"""Asking for a value's class, and converting between classes. None of these moves an array to the host."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mgpu_kernel.engine.lazy import Lazy
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    DTYPES,
    INTEGER_CLASSES,
    Cell,
    Object,
    StringArray,
    UserDefined,
    Value,
    class_of,
    dtype_of,
    is_cellstr,
    is_char,
    is_float,
    is_integer,
    is_logical,
    is_numeric,
    is_struct,
    is_text,
    no_conversion,
    to_str,
)

builtin = topic("Language", pure=True)

_CATEGORIES = {"numeric": is_numeric, "float": is_float, "integer": is_integer}


@builtin("class", lazy=True)
def class_or_object(x: Value, *definition: Value) -> Value:
    """name = class(X) is the name of X's class.

    An array that went to the GPU by itself keeps its class; only gpuArray makes a 'gpuArray'.
    obj = class(S, name, parents...), in the constructor of an @ folder, makes an object from a struct.

    Example:
        assert(isequal(class(int8(1)), 'int8'))
    """
    return call_builtin("_old_style_object", x, *definition) if definition else class_name(x)


def class_name(x: Value) -> str:
    if isinstance(x, Lazy) and x.node.labels is not None:
        return "dlarray"
    return "gpuArray" if isinstance(x, Lazy | Object) and x.pinned else class_of(x)


def is_of_class(x: Value, name: str) -> bool:
    actual = class_name(x)
    if name in _CATEGORIES:
        is_subclass = isinstance(x, Object) and not DTYPES.keys().isdisjoint(x.superclasses)
        return (actual in DTYPES or is_subclass) and _CATEGORIES[name](x)
    if isinstance(x, Object) and name in x.superclasses:
        return True
    if name == "handle" and not isinstance(x, UserDefined):
        return actual.startswith("matlab.")
    return actual == name


@builtin("isa", lazy=True)
def isa(x: Value, name: Value) -> bool:
    """isa(X, name) is true if X has that class, or is in the category 'numeric', 'float' or 'integer'.

    Example:
        assert(isa(single(1), 'float') && ~isa(true, 'numeric'))
    """
    return is_of_class(x, to_str(name))


def is_real(x: Value) -> bool:
    return dtype_of(x) is not None and not prims.is_complex(x)


def _is_object(x: Value) -> bool:
    if isinstance(x, Object):
        return not isinstance(x, Sparse | FunctionHandle)
    return class_name(x) in ("string", "gpuArray", "dlarray")


# name: the test, what passes it, a value that does, and one that does not
_PREDICATES: dict[str, tuple[Callable[[Value], bool], str, str, str]] = {
    "isnumeric": (is_numeric, "a floating-point or integer array", "int8(1)", "true"),
    "isfloat": (is_float, "a double or single array", "single(1)", "int8(1)"),
    "isinteger": (is_integer, "an array of an integer class", "int8(1)", "1"),
    "islogical": (is_logical, "a logical array", "1 > 0", "1"),
    "ischar": (is_char, "a character array", "'a'", '"a"'),
    "isstr": (is_char, "a character array", "'a'", "1"),
    "isreal": (is_real, "an array of numbers or characters with no imaginary part", "1", "1i"),
    "isstring": (lambda x: type(x) is StringArray, "a string array", '"a"', "'a'"),
    "isStringScalar": (lambda x: type(x) is StringArray and is_text(x), "one string", '"a"', '["a" "b"]'),
    "iscell": (lambda x: type(x) is Cell, "a cell array", "{1}", "1"),
    "iscellstr": (is_cellstr, "a cell array that holds only character arrays", "{'a'}", "{'a', 1}"),
    "isstruct": (is_struct, "a struct array", "struct('a', 1)", "{}"),
    "isobject": (_is_object, "an object", "MException('a:b', 'c')", "@sin"),
}


def _define_predicate(name: str, test: Callable[[Value], bool], meaning: str, yes: str, no: str) -> None:
    def predicate(x: Value) -> bool:
        return test(x)

    predicate.__doc__ = (
        f"{name}(X) is true if X is {meaning}.\n\nExample:\n    assert({name}({yes}) && ~{name}({no}))"
    )
    builtin(name, lazy=True)(predicate)


def _define_conversion(name: str, meaning: str, example: str) -> None:
    dtype = DTYPES[name]
    is_double = name == "double"
    exact = range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1) if dtype.kind in "iu" else range(0)

    def convert(x: Value) -> Value:
        if is_double and (type(x) is float or type(x) is bool):
            return float(x)
        if is_double and type(x) is np.ndarray and x.size == 1 and x.dtype.kind in "iuf":
            return float(x.item())
        if type(x) is float and x.is_integer() and int(x) in exact:
            return np.array([[int(x)]], dtype)
        if is_double and type(x) is StringArray:
            return call_builtin("str2double", x)
        if dtype_of(x) is None and not isinstance(x, Object):
            raise no_conversion(name, x)
        return prims.cast(x, dtype)

    convert.__doc__ = f"{name}(X) converts X to {meaning}.\n\nExample:\n    assert({example})"
    builtin(name, lazy=True, raw=dtype.kind == "f")(convert)


for _name, _row in _PREDICATES.items():
    _define_predicate(_name, *_row)
_define_conversion("double", "double precision. A string is read as a number", "double('a') == 97")
_define_conversion("single", "single precision", "single(16777217) == 16777216")
_define_conversion("logical", "true where it is not zero", "isequal(logical([2 0]), [1 0])")
for _name in INTEGER_CLASSES:
    _define_conversion(
        _name,
        f"{'unsigned' if _name[0] == 'u' else 'signed'} {DTYPES[_name].itemsize * 8}-bit integers, "
        "rounding and saturating",
        f"{_name}(2.5) == 3 && {_name}(-1e30) == {np.iinfo(_name).min}",
    )


@builtin("cast", lazy=True)
def cast(x: Value, name: Value, like: Value = None) -> Value:
    """cast(X, name) converts X to a class. cast(X, 'like', P) gives it P's class, sparsity and device.

    Example:
        assert(isa(cast(2.5, 'like', int8(1)), 'int8') && cast(2.5, 'uint8') == 3)
    """
    if like is not None and to_str(name).lower() != "like":
        raise MatlabError("MATLAB:cast:invalidFlag", "With three inputs, the second must be 'like'.")
    target = to_str(name) if like is None else class_of(like)
    if target not in DTYPES:
        raise MatlabError(
            "MATLAB:cast:UnsupportedClass", f"Unsupported data type for conversion: '{target}'."
        )
    if like is not None and isinstance(x, Sparse) and not isinstance(like, Sparse):
        x = call_builtin("full", x)
    result = prims.cast(x, DTYPES[target]) if target == "char" else call_builtin(target, x)
    if isinstance(like, Sparse):
        return call_builtin("sparse", result)
    return prims.pinned_as(result, [like])
