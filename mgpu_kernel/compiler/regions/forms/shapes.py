"""Sizes, tests of class, and new arrays."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.values import (
    Number,
    both,
    either,
    equal,
    greatest,
    is_within,
    negated,
    select,
)
from mgpu_kernel.compiler.kinds import Numeric
from mgpu_kernel.compiler.regions import (
    algebra,
    arithmetic,
    arrays,
    heap,
    joining,
    objects,
)
from mgpu_kernel.compiler.regions.arrays import Array, Dims, counted, logical
from mgpu_kernel.compiler.regions.forms.table import axis_of, form
from mgpu_kernel.compiler.regions.objects import Operand
from mgpu_kernel.compiler.regions.scope import Scope, Uncovered
from mgpu_kernel.graph.nodes import F64, trim
from mgpu_kernel.runtime.subscripts import indexed_extents
from mgpu_kernel.runtime.values import DTYPES, Cell, StructArray

CONSTANTS: dict[str, Any] = {
    "pi": math.pi, "eps": sys.float_info.epsilon, "realmax": sys.float_info.max,
    "realmin": sys.float_info.min, "i": 1j, "j": 1j,
}  # fmt: skip
FILLS: dict[str, Any] = {
    "zeros": 0.0, "ones": 1.0, "true": True, "false": False, "Inf": math.inf, "inf": math.inf,
    "NaN": math.nan, "nan": math.nan,
}  # fmt: skip


@form("numel", "isempty", "isscalar", "length", "ndims", "isrow", "iscolumn", "isvector", takes="anything")
def _measure(name: str, scope: Scope, x: Operand) -> Array:
    dims = objects.dims_of(scope, x)
    count = math.prod(dims)
    if name in ("numel", "length"):
        longest = count if arrays.is_vector(dims) else select(count > 0, functools.reduce(greatest, dims), 0)
        return counted(count if name == "numel" else longest)
    if name in ("isempty", "isscalar"):
        return logical(equal(count, int(name == "isscalar")))
    scope.require(len(dims) == 2 or negated(equal(dims[-1], 1)))
    if name == "ndims":
        return counted(len(dims))
    ones = {"isrow": dims[:1], "iscolumn": dims[1:2], "isvector": dims[:2]}[name]
    return logical(both(len(dims) == 2, either(*(equal(each, 1) for each in ones))))


@form("size", takes="anything")
def _size(scope: Scope, x: Operand, dim: Operand | None = None, *, nargout: int) -> list[Array]:
    dims = objects.dims_of(scope, x)
    if dim is not None:
        return [counted(arrays.padded(dims, 4)[axis_of(objects.numeric(scope, dim))])]
    if nargout > 1:
        return [counted(each) for each in indexed_extents(dims, nargout)]
    scope.require(len(dims) == 2 or negated(equal(dims[-1], 1)))
    return [arrays.from_items(F64, (1, len(dims)), [counted(each).number for each in dims], sizes=dims)]


_CLASS_TESTS = {
    "isnumeric": "fciu",
    "isfloat": "fc",
    "islogical": "b",
    "ischar": "U",
    "iscell": "",
    "isstruct": "",
}
_TYPE_TESTS: dict[str, list[type]] = {"ischar": [str], "iscell": [Cell], "isstruct": [dict, StructArray]}


@form(*_CLASS_TESTS, takes="anything")
def _has_class(name: str, scope: Scope, x: Operand) -> Array:
    if isinstance(x, Array) or type(x.hint) is Numeric:
        return logical(objects.numeric(scope, x).dtype.kind in _CLASS_TESTS[name])
    answers: dict[type, bool] = {float: name in ("isnumeric", "isfloat"), bool: name == "islogical"}
    answers |= {kind: kind in _TYPE_TESTS.get(name, ()) for kind in (str, Cell, dict, StructArray)}
    tests = {kind: py.has_type(x.pointer, kind) for kind in answers}
    scope.require(either(*tests.values()))
    return logical(either(*(tests[kind] for kind, answer in answers.items() if answer)))


@form("isreal", takes="anything")
def _isreal(scope: Scope, operand: Operand) -> Array:
    x = objects.numeric(scope, operand)
    if x.dtype.kind == "c" and not x.is_scalar:
        raise Uncovered
    return logical(x.dtype.kind != "c" or both(equal(x.number.imag, 0.0), negated(x.stays_complex)))


def requested_dims(scope: Scope, args: Sequence[Array]) -> Dims:
    """The sizes that `zeros` and its like take."""
    if any(each.dtype != F64 for each in args) or (
        len(args) == 1 and not (args[0].is_small and args[0].dims[0] == 1)
    ):
        raise Uncovered
    if len(args) == 1 and not args[0].is_scalar:
        dims = args[0].sizes or [greatest(arrays.whole_number(scope, each), 0) for each in args[0].items()]
    else:
        dims = [greatest(arrays.whole_of(scope, each), 0) for each in args] * (2 if len(args) == 1 else 1)
    if len(dims) == 0 < len(args):
        raise Uncovered
    return fixed_as_seen(scope, trim(dims))


def fixed_as_seen(scope: Scope, dims: Dims) -> Dims:
    """Take the short extents that an operation has always given as fixed."""
    seen = scope.probe.kind()
    if type(seen) is not Numeric or len(seen.shape) != len(dims) or scope.is_cautious:
        return dims
    fixed = tuple(
        own if extent is None or type(own) is int else extent
        for own, extent in zip(dims, seen.shape, strict=True)
    )
    scope.require(arrays.same_dims(dims, fixed))
    return fixed


@form(*FILLS)
def _fill(name: str, scope: Scope, *args: Array) -> Array:
    element = objects.numeric(scope, objects.literal(scope, FILLS[name]))
    if args and type(args[-1].constant) is str and args[-1].constant in DTYPES and name in ("zeros", "ones"):
        element, args = arithmetic.cast(scope, element, DTYPES[args[-1].constant]), args[:-1]
    dims = requested_dims(scope, args)
    return element if dims == (1, 1) else arrays.linear(element.dtype, dims, lambda position: element.number)


@form(*CONSTANTS)
def _constant(name: str, scope: Scope) -> Operand:
    return objects.literal(scope, CONSTANTS[name])


@form("eye")
def _eye(scope: Scope, *args: Array) -> Array:
    if len(dims := requested_dims(scope, args)) > 2:
        raise Uncovered
    return algebra.identity(F64, *dims)


@form("reshape")
def _reshape(scope: Scope, x: Array, first: Array, *others: Array) -> Array:
    sizes = [first, *others]
    open_axes = [axis for axis, each in enumerate(sizes) if each.dims == (0, 0)]
    if len(open_axes) > 1 or (not others and (first.is_scalar or not first.is_small or open_axes)):
        raise Uncovered
    if others:
        dims = [1 if axis in open_axes else arrays.whole_of(scope, each) for axis, each in enumerate(sizes)]
    else:
        dims = list(first.sizes or [arrays.whole_number(scope, each) for each in first.items()])
    scope.require(both(*(is_within(each - 1, heap.MOST_ELEMENTS) for each in dims)))
    for axis in open_axes:
        dims[axis] = x.count // math.prod(dims)
    scope.require(equal(math.prod(dims), x.count))
    return arrays.reshaped(scope, x, fixed_as_seen(scope, trim(dims)))


@form("horzcat", "vertcat", takes="anything")
def _concatenate(name: str, scope: Scope, *parts: Operand) -> Operand:
    if not all(map(objects.is_numeric, parts)):
        raise Uncovered
    return joining.concatenate(scope, int(name == "horzcat"), parts)


@form("sub2ind")
def _sub2ind(scope: Scope, size: Array, *given: Array) -> Array:
    if (
        not size.is_small
        or size.count != len(given)
        or len(given) < 2
        or any(x.dtype != F64 for x in (size, *given))
    ):
        raise Uncovered
    dims = requested_extents(scope, size)
    scope.require(both(*(arrays.same_dims(each.dims, given[0].dims) for each in given)))

    def position(*numbers: Number) -> Number:
        index = [arrays.whole_number(scope, each) - 1 for each in numbers]
        scope.code.doubt(negated(both(*map(is_within, index, dims))))
        return counted(arrays.position_of(index, dims) + 1).number

    return arithmetic.mapped(scope, F64, position, given, 6, True)


@form("ind2sub")
def _ind2sub(scope: Scope, size: Array, position: Array, *, nargout: int) -> list[Array]:
    if not size.is_small or not size.count == nargout > 1 or size.dtype != F64 or position.dtype != F64:
        raise Uncovered
    dims, place = requested_extents(scope, size), arrays.whole_of(scope, position) - 1
    scope.require(is_within(place, math.prod(dims)))
    return [counted(each + 1) for each in arrays.index_of(place, dims)]


def requested_extents(scope: Scope, size: Array) -> Dims:
    dims = tuple(size.sizes or (arrays.whole_number(scope, each) for each in size.items()))
    scope.require(both(*(is_within(each - 1, heap.MOST_ELEMENTS) for each in dims)))
    return dims
