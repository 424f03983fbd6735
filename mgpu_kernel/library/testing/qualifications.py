"""The methods of a test case: each check after `verify`, `assume`, `assert` and `fatalAssert`, and teardown."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from mgpu_kernel.library.language.calling import require_handle
from mgpu_kernel.library.testing import checks
from mgpu_kernel.library.testing.comparing import Tolerance, difference
from mgpu_kernel.library.testing.constraints import Elements, objection_of
from mgpu_kernel.library.testing.outcomes import KINDS, section, stack_text, stop
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import match_word
from mgpu_kernel.runtime.calls import FunctionHandle, too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.display import echo_text
from mgpu_kernel.runtime.objects.instances import TestCase
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.stack_trace import call_stack
from mgpu_kernel.runtime.values import Cell, StringArray, Value, is_text, to_str

builtin = topic("Testing")

_SHOWN_LINES = 20  # of a value in a report


def _shown(title: str, value: Value) -> str:
    lines = [line for line in echo_text("", value).split("\n") if line.strip()]
    return "\n".join([f"\n\n{title}:", *lines[:_SHOWN_LINES], *["    ..."] * (len(lines) > _SHOWN_LINES)])


def _diagnostic_text(diagnostic: Value) -> str:
    """A function's output is what it prints."""
    if isinstance(diagnostic, Cell | StringArray):
        return "\n".join(_diagnostic_text("" if each is None else each) for each in diagnostic.items())
    if not isinstance(diagnostic, FunctionHandle):
        return to_str(diagnostic) if is_text(diagnostic) else echo_text("", diagnostic)
    captures = context.active.captures
    captures.append(context.Recorder())
    try:
        diagnostic.call((), 0)
    finally:
        printed = captures.pop()
    return printed.text


def _qualify(
    case: Any, kind: str, name: str, reason: str, shown: Sequence[Value], diagnostics: Sequence[Value]
) -> None:
    """Record the result of one check. `shown` are the actual value and the expected one."""
    if len(diagnostics) > 1:
        raise too_many_inputs()
    outcome, noun = case.outcome, KINDS[kind][0]
    if not reason:
        if outcome is None:
            context.active.write(f"{noun} passed.\n")
        return
    values = "".join(map(_shown, ("Actual Value", "Expected Value"), shown))
    own = "\n".join(map(_diagnostic_text, [*diagnostics, *case.on_failure]))
    details = section("Test Diagnostic", own) + section(
        "Framework Diagnostic",
        f"{kind}{name} failed.\n--> {textwrap.indent(reason, '    ').lstrip()}{values}",
    )
    if outcome is None:
        context.active.write(f"{noun} failed.\n{details}")
    else:
        outcome.qualification_failed(
            kind, details + section("Stack Information", stack_text(call_stack()[:1]))
        )
    if kind != "verify":
        raise stop(kind)


Judge = Callable[[Sequence[Value], int], tuple[str, Sequence[Value], Sequence[Value]]]


def _define(name: str, operands: int, demand: str, example: str, judge: Judge) -> None:
    """`judge` is given the arguments and `nargout`. It gives the reason, the other arguments, and the outputs."""
    effects = {
        "verify": "fails the test, which goes on",
        "assume": "filters the test",
        "assert": "fails and ends the test",
        "fatalAssert": "ends the whole run",
    }
    for kind, effect in effects.items():

        def method(case: TestCase, *args: Value, nargout: int, kind: str = kind) -> Value:
            if len(args) < operands:
                raise too_few_inputs()
            reason, diagnostics, outputs = judge(args, nargout)
            shown = [
                each for each in args[: 1 if name == "That" else operands] if not isinstance(each, Elements)
            ]
            _qualify(case, kind, name, reason, shown, diagnostics)
            return tuple(outputs)

        call = f"{kind}{name}(matlab.unittest.TestCase.forInteractiveUse, {example})"
        method.__doc__ = (
            f"{kind}{name}(testCase, ...) {effect}{demand}. A last input adds to the report.\n\nExample:\n    "
            + (
                f"assert(contains(evalc('try, {call}, end'), 'failed'))"
                if name == "Fail"
                else f"assert(contains(evalc(\"{call}\"), 'passed'))"
            )
        ).replace(", )", ")")
        builtin(f"{kind}{name}", on=TestCase, lazy=True)(method)


def _by_check(check: checks.Check) -> Judge:
    def judge(args: Sequence[Value], nargout: int) -> Any:
        passes = check.passes(*args[: check.operands + 1])
        return "" if passes else f"The value must {check.demand}.", args[check.operands + 1 :], ()

    return judge


def _equal(args: Sequence[Value], nargout: int) -> Any:
    """The diagnostic may stand before or after the tolerances."""
    rest, others, tolerances = list(args[2:]), [], []
    while rest:
        if len(rest) > 1 and (word := match_word(rest[0], ("AbsTol", "RelTol"))):
            tolerances.append([Tolerance(word == "RelTol", rest[1])])
            del rest[:2]
        else:
            others.append(rest.pop(0))
    return difference(args[0], args[1], tolerances), others, ()


def _not_equal(args: Sequence[Value], nargout: int) -> Any:
    return "" if difference(args[0], args[1]) else "The values must not be equal.", args[2:], ()


def _by_call(run: Callable[..., checks.Call], operands: int) -> Judge:
    def judge(args: Sequence[Value], nargout: int) -> Any:
        reason, outputs = run(args[0], args[1] if operands > 1 else None, nargout)
        return reason, args[operands:], outputs

    return judge


for _check in checks.CHECKS:
    if _check.qualification:
        _demand = f", if a value does not {_check.demand}".replace("does not not be", "is").replace(
            "does not be", "is not"
        )
        _define(
            _check.qualification,
            _check.operands + 1,
            _demand,
            _check.example.replace(" | ", ", "),
            _by_check(_check),
        )
_define(
    "Equal",
    2,
    ", if two values differ in class or size, or by more than 'AbsTol' and 'RelTol'",
    "1.05, 1, 'AbsTol', 0.1",
    _equal,
)
_define("NotEqual", 2, ", if two values are equal", "1, 2", _not_equal)
_define(
    "Error",
    2,
    ", if a function does not raise the error with an identifier",
    "@() error('a:b', 'c'), 'a:b'",
    _by_call(checks.throws, 2),
)
_define(
    "Warning",
    2,
    ", if a function does not issue the warning with an identifier",
    "@() warning('a:b', 'c'), 'a:b'",
    _by_call(checks.warns, 2),
)
_define("WarningFree", 1, ", if a function issues a warning", "@() 1", _by_call(checks.warns, 1))
_define(
    "That",
    2,
    ", if a value does not satisfy a constraint",
    "[], matlab.unittest.constraints.IsEmpty",
    lambda args, _: (objection_of(args[1], args[0]), args[2:], ()),
)
_define("Fail", 0, "", "", lambda args, _: ("The test was made to fail.", args, ()))


@builtin("addTeardown", on=TestCase, lazy=True)
def add_teardown(case: Any, function: Value, *args: Value) -> None:
    """addTeardown(testCase, f, x, ...) has f(x, ...) called when the test ends, or the class if its set-up asks.

    Example:
        testCase = matlab.unittest.TestCase.forInteractiveUse;
        addTeardown(testCase, @assignin, 'base', 'done', true); clear testCase
        assert(done)
    """
    case.teardowns = [*case.teardowns, (require_handle(function), args)]


@builtin("_tear_down")
def tear_down(case: Any) -> None:
    while case.teardowns:
        function, args = case.teardowns.pop()
        function.call(args, 0)


@builtin("onFailure", on=TestCase)
def on_failure(case: Any, diagnostic: Value) -> None:
    """onFailure(testCase, diagnostic) adds to the report of each later failure.

    Example:
        testCase = matlab.unittest.TestCase.forInteractiveUse; onFailure(testCase, 'look here')
        assert(contains(evalc('verifyFail(testCase)'), 'look here'))
    """
    case.on_failure = [*case.on_failure, diagnostic]
