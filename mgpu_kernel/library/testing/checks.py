"""What the qualifications and the constraints test. A check gives the reason that it fails, or nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mgpu_kernel.library.containers.elements import names_in
from mgpu_kernel.library.language.calling import require_handle
from mgpu_kernel.library.language.classes import class_name, is_of_class
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.catching import caught
from mgpu_kernel.runtime.exceptions import caught_value
from mgpu_kernel.runtime.values import (
    EMPTY,
    Object,
    Value,
    is_logical,
    is_text,
    numel,
    to_str,
)
from mgpu_kernel.runtime.warning_state import Warnings


def ask(name: str, *args: Value) -> Value:
    """A function's result, or that of the arguments' own method."""
    return context.active.catalog.ref(name).one(*args)


def _holds(name: str, *args: Value) -> bool:
    return prims.truth(ask(name, *args))


def _named_class(kind: Value) -> str:
    return to_str(kind) if is_text(kind) else kind.fields["Name"]


def _is_exactly(value: Value, wanted: bool) -> bool:
    return is_logical(value) and numel(value) == 1 and prims.truth(value) is wanted


def _is_same_handle(actual: Value, expected: Value) -> bool:
    return (
        is_of_class(actual, "handle")
        and _holds("isequal", ask("size", actual), ask("size", expected))
        and (not numel(actual) or _holds("eq", actual, expected))
    )


def _on_text(name: str) -> Callable[[Value, Value], bool]:
    return lambda actual, part: is_text(actual) and _holds(name, actual, part)


def _anywhere(name: str) -> Callable[[Value], bool]:
    return lambda actual: _holds("any", ask(name, actual), "all")


class Check(NamedTuple):
    qualification: str  # what follows "verify"; empty if there is none
    constraint: str
    passes: Callable[..., bool]
    demand: str  # completes "The value must ..."
    example: str  # a value that passes, then what it is checked against

    @property
    def operands(self) -> int:
        """How many values it takes besides the actual one."""
        return self.passes.__code__.co_argcount - 1


def _ordered(name: str) -> Callable[[Value, Value], bool]:
    return lambda actual, bound: _holds(name, actual, bound)


CHECKS = (
    Check("True", "IsTrue", lambda x: _is_exactly(x, True), "be the logical scalar true", "true"),
    Check("False", "IsFalse", lambda x: _is_exactly(x, False), "be the logical scalar false", "false"),
    Check("Empty", "IsEmpty", lambda x: _holds("isempty", x), "be empty", "[]"),
    Check("NotEmpty", "", lambda x: not _holds("isempty", x), "not be empty", "1"),
    Check(
        "Size", "HasSize", lambda x, n: _holds("isequal", ask("size", x), n), "have the size", "1:3 | [1 3]"
    ),
    Check(
        "Length", "HasLength", lambda x, n: _holds("eq", ask("length", x), n), "have the length", "1:3 | 3"
    ),
    Check(
        "NumElements",
        "HasElementCount",
        lambda x, n: _holds("eq", ask("numel", x), n),
        "have so many elements",
        "1:3 | 3",
    ),
    Check(
        "Class", "IsOfClass", lambda x, c: class_name(x) == _named_class(c), "have the class", "1 | 'double'"
    ),
    Check(
        "InstanceOf",
        "IsInstanceOf",
        lambda x, c: _holds("isa", x, _named_class(c)),
        "be an instance of the class",
        "1 | ?double",
    ),
    Check("GreaterThan", "IsGreaterThan", _ordered("gt"), "be greater than the bound", "2 | 1"),
    Check("GreaterThanOrEqual", "IsGreaterThanOrEqualTo", _ordered("ge"), "be at least the bound", "2 | 2"),
    Check("LessThan", "IsLessThan", _ordered("lt"), "be less than the bound", "1 | 2"),
    Check("LessThanOrEqual", "IsLessThanOrEqualTo", _ordered("le"), "be at most the bound", "2 | 2"),
    Check("SameHandle", "IsSameHandleAs", _is_same_handle, "be the same handle", "?double | ?double"),
    Check(
        "NotSameHandle",
        "",
        lambda x, y: not _is_same_handle(x, y),
        "not be the same handle",
        "?double | ?single",
    ),
    Check("Substring", "ContainsSubstring", _on_text("contains"), "contain the text", "'abc' | 'b'"),
    Check(
        "Matches",
        "Matches",
        lambda x, p: is_text(x) and numel(ask("regexp", x, p)) > 0,
        "match the regular expression",
        "'abc' | '^a'",
    ),
    Check(
        "ReturnsTrue",
        "ReturnsTrue",
        lambda f: _is_exactly(require_handle(f).one(), True),
        "be a function that returns true",
        "@() true",
    ),
    Check("", "StartsWithSubstring", _on_text("startsWith"), "start with the text", "'abc' | 'a'"),
    Check("", "EndsWithSubstring", _on_text("endsWith"), "end with the text", "'abc' | 'c'"),
    Check(
        "",
        "IsSubstringOf",
        lambda x, y: is_text(x) and _holds("contains", y, x),
        "be part of the text",
        "'b' | 'abc'",
    ),
    Check("", "IsFinite", lambda x: _holds("all", ask("isfinite", x), "all"), "be finite", "1"),
    Check("", "IsReal", lambda x: _holds("isreal", x), "be real", "1"),
    Check("", "IsScalar", lambda x: _holds("isscalar", x), "be a scalar", "1"),
    Check("", "IsSparse", lambda x: _holds("issparse", x), "be sparse", "speye(2)"),
    Check("", "HasNaN", _anywhere("isnan"), "have a NaN", "[1 NaN]"),
    Check("", "HasInf", _anywhere("isinf"), "have an infinite element", "[1 Inf]"),
    Check(
        "", "HasField", lambda x, name: _holds("isfield", x, name), "have the field", "struct('a', 1) | 'a'"
    ),
    Check("", "IsFile", lambda x: _holds("isfile", x), "name a file", "which('handle')"),
    Check("", "IsFolder", lambda x: _holds("isfolder", x), "name a folder", "pwd"),
    Check(
        "",
        "IsSubsetOf",
        lambda x, y: _holds("all", ask("ismember", x, y), "all"),
        "be a subset of the set",
        "1 | 1:2",
    ),
    Check(
        "",
        "IsSupersetOf",
        lambda x, y: _holds("all", ask("ismember", y, x), "all"),
        "be a superset of the set",
        "1:2 | 1",
    ),
    Check(
        "",
        "IsSameSetAs",
        lambda x, y: _holds("isempty", ask("setxor", x, y)),
        "have the elements of the set",
        "[2 1] | 1:2",
    ),
    Check("", "IsAnything", lambda x: True, "be anything", "1"),
)


class Call(NamedTuple):
    """What came of calling the function under test."""

    reason: str
    outputs: Sequence[Value]


def throws(function: Value, expected: Value, nargout: int) -> Call:
    """`expected` is an identifier, or the description of a class of exception."""
    handle = require_handle(function)
    try:
        outputs = handle.call((), nargout)[:nargout]
    except Exception as failure:
        error = caught(failure)
    else:
        return Call("The function did not throw any exception.", outputs)
    if isinstance(expected, Object):
        fits = is_of_class(caught_value(error), _named_class(expected))
    else:
        fits = error.identifier == to_str(expected)
    reason = f"The function threw the wrong exception: '{error.identifier}', {error.message}"
    return Call("" if fits else reason, [EMPTY] * nargout)


def warns(function: Value, expected: Value | None, nargout: int) -> Call:
    """`expected` are identifiers that must be among the warnings; with None there must be no warning."""
    state = context.active.state(Warnings)
    wanted = [] if expected is None else names_in(expected)
    outer, issued = state.watch, []

    def watch(identifier: str) -> bool:
        issued.append(identifier)
        return identifier in wanted

    state.watch = watch
    try:
        outputs = require_handle(function).call((), nargout)[:nargout]
    finally:
        state.watch = outer
    if set(wanted) <= set(issued) and (expected is not None or not issued):
        return Call("", outputs)
    listed = ", ".join(f"'{each}'" for each in issued) or "none"
    return Call(f"The function did not issue the expected warnings. It issued: {listed}.", outputs)
