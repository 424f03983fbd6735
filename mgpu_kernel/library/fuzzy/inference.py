"""Evaluating and drawing a fuzzy inference system."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from mgpu_kernel.library.fuzzy.membership import METHODS, builtin, crisp, invalid, membership
from mgpu_kernel.library.fuzzy.systems import Inference, Part, name_of, parts_in
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.values import Value, to_int, to_str
from mgpu_kernel.runtime.warning_state import warn

_OPERATORS: dict[str, Callable[..., np.ndarray]] = {
    "min": np.minimum, "max": np.maximum, "prod": np.multiply, "sum": np.add, "probor": lambda a, b: a + b - a * b,
}  # fmt: skip


def _operator(system: Inference, name: str) -> Callable[..., np.ndarray]:
    return _OPERATORS[parse_choice(system.fields[f"{name}Method"], list(_OPERATORS))]


def _grid(variable: Part, count: int) -> np.ndarray:
    low, high = flat(variable["Range"])
    return np.linspace(low, high, count)


def _grades(variable: Part, number: float, x: np.ndarray) -> np.ndarray:
    """Of a membership function, counted from 1, or of its complement if the number is negative."""
    shape = parts_in(variable["MembershipFunctions"])[abs(int(number)) - 1]
    grades = membership(to_str(shape["Type"]), x, shape["Parameters"])
    return grades if number > 0 else 1 - grades


def _strength(system: Inference, rule: Part, x: np.ndarray) -> np.ndarray:
    clauses = zip(system.parts("Inputs"), flat(rule["Antecedent"]), x.T, strict=True)
    join = _operator(system, "And" if rule["Connection"] == 1 else "Or")
    return rule["Weight"] * functools.reduce(join, (_grades(*each) for each in clauses if each[1]))


def _output(
    system: Inference, variable: Part, firings: list[tuple[float, np.ndarray]], x: np.ndarray
) -> np.ndarray:
    """From the membership function and the strength of each rule. It is NaN where none fires."""
    method = system.fields["DefuzzificationMethod"]
    if system.class_name == "sugfis":
        shapes, rows = parts_in(variable["MembershipFunctions"]), np.c_[x, np.ones(len(x))]
        weights = ((flat(shapes[int(number) - 1]["Parameters"]), strength) for number, strength in firings)
        total = sum((rows[:, -each.size :] @ each * strength for each, strength in weights), np.zeros(len(x)))
        is_mean = parse_choice(method, ("wtaver", "wtsum")) == "wtaver"
        return total / sum(strength for _, strength in firings) if is_mean else total
    grid, imply = _grid(variable, 101), _operator(system, "Implication")
    sets = (imply(strength[:, None], _grades(variable, number, grid)) for number, strength in firings)
    whole = functools.reduce(_operator(system, "Aggregation"), sets, np.zeros((len(x), grid.size)))
    return np.where(whole.any(axis=1), crisp(grid, whole, parse_choice(method, METHODS)), np.nan)


def _outputs(system: Inference, x: np.ndarray, warns: bool) -> np.ndarray:
    if x.shape[1] != len(system.parts("Inputs")):
        raise invalid("The input must have a column for each input variable.")
    fired, columns = (
        [(flat(rule["Consequent"]), _strength(system, rule, x)) for rule in system.parts("Rules")],
        [],
    )
    for at, variable in enumerate(system.parts("Outputs")):
        values = _output(system, variable, [(each[at], strength) for each, strength in fired if each[at]], x)
        if warns and np.isnan(values).any():
            warn(
                "fuzzy:general:warnEvalfis_NoRuleFired",
                f"No rules fired for Output {at + 1}: it is mid-range.",
            )
        columns.append(np.where(np.isnan(values), flat(variable["Range"]).mean(), values))
    return np.column_stack(columns)


@builtin("evalfis", on=Inference, pure=False)
def evalfis(first: Value, second: Value) -> Value:
    """evalfis(fis,X) has a row of outputs for each row of inputs.

    Example:
        fis = addOutput(addInput(mamfis, 'NumMFs', 3), 'NumMFs', 3);
        assert(abs(evalfis(addRule(fis, [1 2 1 1]), 0) - 0.5) < 1e-14)
    """
    system, data = (first, second) if isinstance(first, Inference) else (second, first)
    x = doubles(data)
    return _outputs(system, x.T if x.shape == (len(system.parts("Inputs")), 1) else x, True)


@builtin("plotmf", on=Inference, pure=False)
def plotmf(system: Inference, side: Value, number: Value, count: Value = 181.0, *, nargout: int) -> Value:
    """plotmf(fis,'input',k) draws the membership functions of a variable. [x,y] = plotmf(...) gives them.

    Example:
        [x, y] = plotmf(addInput(mamfis, 'NumMFs', 2), 'input', 1); assert(isequal(y(1, :), [1 0]))
    """
    variable = system.parts(parse_choice(side, ("Input", "Output")) + "s")[to_int(number) - 1]
    x, shapes = (
        _grid(variable, to_int(count)),
        parts_in(variable["MembershipFunctions"]),
    )
    grades = np.column_stack([_grades(variable, at + 1, x) for at in range(len(shapes))])
    if nargout:
        return np.tile(x[:, None], len(shapes)), grades
    perform(("plot", x, grades), ("axis", np.r_[x[[0, -1]], -0.1, 1.1]), ("xlabel", name_of(variable)))
    perform(("ylabel", "Degree of membership"))
    for shape, each in zip(shapes, grades.T, strict=True):
        perform(("text", x[each == each.max()].mean(), 1.05, name_of(shape), "HorizontalAlignment", "center"))
    return None


@builtin("gensurf", on=Inference, pure=False)
def gensurf(system: Inference, *, nargout: int) -> Value:
    """gensurf(fis) draws the first output against the first two inputs. [X,Y,Z] = gensurf(fis) gives the grid.

    Example:
        fis = addRule(addOutput(addInput(addInput(mamfis, 'NumMFs', 2)), 'NumMFs', 3), [1 0 2 1 1]);
        [X, Y, Z] = gensurf(fis); assert(norm(Z - 0.5) < 1e-12)
    """
    inputs = system.parts("Inputs")
    lines = [_grid(each, 15) for each in inputs]
    grids = np.meshgrid(*lines[:2], *(each.mean() for each in lines[2:]))
    heights = _outputs(system, np.column_stack([each.ravel() for each in grids]), False)[:, 0]
    data = [each.reshape(15, -1) for each in (*grids[:2], heights)]
    if nargout:
        return tuple(data)
    labels = zip(("xlabel", "ylabel", "zlabel"), [*inputs[:2], system.parts("Outputs")[0]], strict=False)
    perform(
        ("surf" if inputs[1:] else "plot", *data), *((command, name_of(each)) for command, each in labels)
    )
    return None
