"""Symbolic values as ordinary MATLAB code: `matlabFunction`, `eval`, and the plots of functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mgpu_kernel.graphics.objects import Handle
from mgpu_kernel.library.files.disk_access import path_of, write_bytes
from mgpu_kernel.library.language.evaluation import Inline, evaluate
from mgpu_kernel.library.symbolic.expressions import Expr, failure, residual, sp, symbol, variables_of
from mgpu_kernel.library.symbolic.printing import Code, Text
from mgpu_kernel.library.symbolic.sym_values import Sym, Symfun, as_sym, as_variables, builtin, row
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import take_pairs
from mgpu_kernel.runtime.calls import FunctionHandle, to_function
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.primitives import truth
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Value, normalize, numel, object_array, to_numbers


def _inputs(variables: Value, formulas: Sequence[Sym]) -> tuple[list[str], dict[Expr, str]]:
    """The names of the inputs, and the code for each variable. An array in a cell is one input."""
    free = variables_of(item for each in formulas for item in each.items())
    spelling = {
        each: each.name.replace("[", "(").replace("]", ")") for each in free
    }  # Y[1], of odeToVectorField
    if variables is None:
        params = [each.name for each in next((each.params for each in formulas if each.params), ())]
        return list(dict.fromkeys([*params, *(each.name.partition("[")[0] for each in free)])), spelling
    groups = (
        variables.items()
        if isinstance(variables, Cell)
        else [row([each]) for each in as_variables(variables)]
    )
    names, covered = [], set()
    for at, group in enumerate(map(as_sym, groups), 1):
        items = as_variables(group)
        is_plain = len(items) == 1 and items[0].is_Symbol
        names.append(items[0].name if is_plain else f"in{at}")
        place = "(:,{})" if len(group.data) == 1 else "({},:)" if group.data.shape[1:] == (1,) else "({})"
        spelling |= {} if is_plain else {x: names[-1] + place.format(k) for k, x in enumerate(items, 1)}
        covered.update(items)
    for each in free:
        if each not in covered and each.name.partition("[")[0] not in names:
            raise failure(
                "sym:matlabFunction:FreeVariables",
                f"Free variable '{each.name}' must be included in 'Vars' value.",
            )
    return names, spelling


def _handle(names: Sequence[str], body: str) -> FunctionHandle:
    """It calls the library's functions, whatever the caller's local ones are named."""
    return evaluate(f"@({','.join(names)}){body}", Frame({}, context.active.catalog.ref), 1)[0]


def _function_text(
    name: str, inputs: list[str], outputs: list[str], formulas: list[Sym], code: Code, share: bool
) -> str:
    items, shared = [item for each in formulas for item in each.items()], []
    if share:
        items = [item.xreplace({x: sp.Symbol(text) for x, text in code.names.items()}) for item in items]
        taken = [sp.Symbol(each) for each in (*inputs, *outputs)]
        shared, items = sp.cse(items, sp.numbered_symbols("t", start=2, exclude=taken), order="none")
    rest = iter(items)
    arrays = (object_array([next(rest) for _ in range(each.data.size)], each.data.shape) for each in formulas)
    lines = [f"{each.name} = {code(value)};" for each, value in shared]
    lines += [f"{output} = {code.array(data)};" for output, data in zip(outputs, arrays, strict=True)]
    return "\n".join([f"function [{','.join(outputs)}] = {name}({','.join(inputs)})", *lines, "end", ""])


@builtin("matlabFunction", on=Sym)
def matlab_function(*args: Value) -> Value:
    """matlabFunction(f1, f2, ...) is an ordinary handle, with an output for each formula. It works on arrays.

    'Vars' orders the inputs: an array within a cell is one input. 'File' writes a function file, with
    'Outputs', 'Comments' and 'Optimize', which computes common parts once.

    Example:
        syms x y, f = matlabFunction(x^2 + y); assert(isequal(f(1:2, 1), [2 5]))
    """
    rest, chosen = take_pairs(
        args, {"Vars": None, "File": "", "Outputs": None, "Optimize": True, "Comments": ""}
    )
    formulas = list(map(as_sym, rest))
    inputs, spelling = _inputs(chosen["Vars"], formulas)
    if not numel(chosen["File"]):
        parts = [Code(spelling).array(each.data) for each in formulas]
        return _handle(inputs, parts[0] if len(parts) == 1 else f"deal({','.join(parts)})")
    path = path_of(chosen["File"]).with_suffix(".m")
    outputs = (
        text_list(chosen["Outputs"]) if chosen["Outputs"] else [f"out{at + 1}" for at in range(len(formulas))]
    )
    name, *outputs = (symbol(each).name for each in (path.stem, *outputs))
    head, _, body = _function_text(
        name, inputs, outputs, formulas, Code(spelling), truth(chosen["Optimize"])
    ).partition("\n")
    remarks = "".join(f"% {line}\n" for each in text_list(chosen["Comments"]) for line in each.splitlines())
    write_bytes(path, f"{head}\n{remarks}{body}".encode())
    return call_builtin("str2func", name)


@builtin("odeFunction", on=Sym)
def ode_function(formula: Value, states: Value, *params: Value) -> Value:
    """odeFunction(f, y, p1, ...) is a handle @(t, y, p1, ...) for ode45, from slopes in terms of functions y(t).

    Example:
        syms x(t) v(t), f = odeFunction([v; -x], [x v]); assert(isequal(f(0, [1; 2]), [2; -1]))
    """
    functions = as_variables(states)
    inputs = [row(functions[0].args), Sym(object_array(functions).T), *params]
    return matlab_function(Sym(as_sym(formula).data), "Vars", Cell.of(inputs))


@builtin("eval", on=Sym)
def eval_(formula: Sym) -> Value:
    """eval(S) computes a symbolic value with the values that its variables have in the workspace.

    Example:
        syms x, f = x^2; x = 3; assert(eval(f) == 9)
    """
    if not variables_of(formula.items()):
        return formula.to_array()
    frame = context.active.frame
    values = {
        each.name: row([each]) if (value := frame.get(each.name)) is None else value
        for each in variables_of(formula.items())
    }
    if any(isinstance(each, Sym) for each in values.values()):
        return call_builtin("subs", formula, values)
    return _handle(list(values), Code().array(formula.data)).one(*values.values())


@builtin("feval", on=Symfun)
def feval(function: Value, *args: Value, nargout: int) -> Value:
    if not isinstance(function, Symfun):
        return tuple(to_function(function).call(args, nargout))
    return function.paren(args, 1)[0]


@builtin("inline", on=Sym)
def inline(formula: Sym, *names: Value) -> Value:
    inputs = [as_sym(name).item().name for name in names] or _inputs(None, [formula])[0] or ["x"]
    return Inline(Code().array(formula.data), inputs)


@builtin("vectorize", on=Sym)
def vectorize(formula: Sym) -> str:
    return Code().array(formula.data)


def _define_plot(name: str, inputs: int, most: int) -> None:
    """Up to `most` formulas in `inputs` variables become handles. An array of formulas gives a plot each."""

    @builtin(name, on=Sym)
    def plot(*args: Value, nargout: int) -> Value:
        first = next(at for at, arg in enumerate(args) if not isinstance(arg, Handle))
        count = 1
        while (
            count < most
            and first + count < len(args)
            and _is_formula(args[first + count], name.endswith("3") and inputs == 1)
        ):
            count += 1
        if isinstance(args[first], FunctionHandle):
            count = 0
        formulas = [as_sym(arg) for arg in args[first : first + count]]
        rest = [normalize(to_numbers(arg)) if isinstance(arg, Sym) else arg for arg in args[first + count :]]
        free = list(
            dict.fromkeys(x for each in formulas for x in (*each.params, *variables_of(each.items())))
        )
        wanted = 2 if name == "ezplot" and len(free) == 2 else inputs
        if len(free) > wanted:
            raise failure(
                "fplot:TooManyVariables",
                f"Input must be a function or functions of at most {wanted} variable(s).",
            )
        names = [each.name for each in free]
        spare = [each for each in "xyz" if each not in names][: wanted - len(names)]
        names = sorted(names + spare) if spare else names
        columns = np.broadcast_arrays(*(each.data.ravel(order="F") for each in formulas)) if formulas else []
        curves = [
            [_handle(names, Code()(residual(item))) for item in items] for items in zip(*columns, strict=True)
        ]
        drawn = _draw_each(name, list(args[:first]), curves or [[]], rest)
        if count == 1 and name.startswith(("f", "ezp")):
            for each, item in zip(drawn, columns[0], strict=True):
                _name_plot(name, each, Text()(item))
        return concatenate(0, drawn) if nargout else None


def _is_formula(value: Value, is_needed: bool) -> bool:
    return (
        isinstance(value, Sym)
        and bool(value.params or variables_of(value.items()))
        or is_needed
        and numel(value) == 1
    )


def _name_plot(name: str, plot: Value, text: str) -> None:
    if name == "ezplot":
        call_builtin("title", text)
    elif name == "fplot":
        plot.set("DisplayName", text)


def _draw_each(name: str, axes: list[Value], curves: list[list[Value]], rest: list[Value]) -> list[Value]:
    drawn = [call_builtin(name, *axes, *curves[0], *rest)]
    if curves[1:]:
        parent = drawn[0].parent
        mode = parent.get("NextPlot")
        parent.set("NextPlot", "add")
        try:
            drawn += [call_builtin(name, parent, *each, *rest) for each in curves[1:]]
        finally:
            parent.set("NextPlot", mode)
    return drawn


for _name, _inputs_and_most in {
    "fplot": (1, 2), "ezplot": (1, 2), "fplot3": (1, 3), "fsurf": (2, 3), "fmesh": (2, 3), "ezsurf": (2, 3),
    "ezmesh": (2, 3), "fcontour": (2, 1), "ezcontour": (2, 1), "fimplicit": (2, 1),
}.items():  # fmt: skip
    _define_plot(_name, *_inputs_and_most)
