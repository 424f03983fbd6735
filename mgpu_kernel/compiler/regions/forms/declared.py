"""The hidden builtins of an `arguments` block, which would otherwise ask for their function's workspace."""

from __future__ import annotations

import functools
import sys
from typing import Any

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.values import ADDRESS, Value
from mgpu_kernel.compiler.regions import arrays, containers, objects
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.calls import Calls
from mgpu_kernel.compiler.regions.forms.table import form
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import Uncovered
from mgpu_kernel.graph.nodes import real_type
from mgpu_kernel.runtime.arguments import match_word
from mgpu_kernel.runtime.values import CHAR, DTYPES


def _function_of(scope: Calls) -> Any:
    if (function := scope.layout.procedure.function) is None:
        raise Uncovered
    return function


@form("_require", takes="anything")
def _require(scope: Calls, count: Operand) -> list[Operand]:
    _function_of(scope)
    scope.require(bool(count.constant <= scope.layout.nargin))
    return []


@form("_given", takes="anything")
def _given(scope: Calls, name: Operand, option: Operand) -> Array:
    _function_of(scope)
    if name.constant in scope.shared_names:
        raise Uncovered
    if not option.constant:
        return arrays.logical(scope.is_defined(name.constant))
    options = containers.as_struct(scope, objects.boxed(scope, scope.read(name.constant)))
    return arrays.logical(py.item_of(options, containers.key_of(scope, option.constant)).differs(0))


@form("_conform", takes="anything")
def _conform(scope: Calls, value: Operand, name: Operand, *size: Operand) -> Operand:
    """For an array that is of its class and size already."""
    array = objects.numeric(scope, value)
    extents = [None if each.constant == ":" else each.constant for each in size]
    if scope.is_cautious or any(each.constant is None for each in size):
        raise Uncovered
    if name.constant and (name.constant not in DTYPES or DTYPES[name.constant] != real_type(array.dtype)):
        raise Uncovered
    if size:
        arrays.narrowed(scope, array, [None if each is None else int(each) for each in extents])
    return value


def _option_named(scope: Calls, name: Operand, options: dict[str, str]) -> Value:
    """The option that an input names, or null. One that is spelt in full needs no call."""
    if isinstance(name, Thing) and name.hint is str and not scope.is_cautious:
        scope.require(py.has_type(name.pointer, str))
        return py.item_of(scope.code.address_of(options), name.pointer)
    matched = scope.ask(functools.partial(match_word, choices=[*options]), name)
    return py.item_of(scope.code.address_of(options), matched.pointer)


@form("_bind", takes="anything")
def _bind(scope: Calls, required: Operand, repeating: Operand, declared: Operand) -> list[Operand]:
    """Name-value pairs into one struct. They must begin where they did when the interpreter last looked."""
    function, layout = _function_of(scope), scope.layout
    args, positional = scope.inputs[len(scope.inputs) - layout.given :], function.params[:-1]
    pairs = [each.split(".", 1) for each in declared.constant.split()]
    owners, count = {owner for owner, _ in pairs}, function.tier.option_starts.get(len(args))
    if repeating.constant or "?" in declared.constant or len(owners) > 1 or count is None:
        raise Uncovered
    if (len(args) - count) % 2:
        raise Uncovered
    options = {option: sys.intern(option) for _, option in pairs}
    for arg in args[int(required.constant) : min(count, len(args) - 1)]:
        if not isinstance(arg, Array) or arg.dtype == CHAR:
            matched = scope.ask(functools.partial(match_word, choices=[*options]), arg)
            scope.require(py.is_same(matched.pointer, None))
    struct = scope.keep(py.api(scope.code, "PyDict_New", ADDRESS))
    for name, value in zip(args[count::2], args[count + 1 :: 2], strict=True):
        py.set_item(struct, scope.present(_option_named(scope, name, options)), objects.boxed(scope, value))
    for unused in (*positional[count:], "varargin"):
        scope.forget(unused)
    scope.assign(owners.pop(), Thing(struct, dict))
    layout.nargin = count
    return []
