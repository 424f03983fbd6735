"""The classes of a parfor's variables, and the refusal of a loop whose iterations depend on one another."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.stack_trace import call_stack
from mgpu_kernel.runtime.values import Value
from mgpu_kernel.syntax import tree

_REDUCING_OPERATORS = frozenset({"plus", "minus", "times", "mtimes", "and", "or"})
_COMMUTATIVE = frozenset({"plus", "times", "and", "or", "min", "max", "union", "intersect"})
_SEEING_THE_WORKSPACE = frozenset({"eval", "evalc", "clear", "clearvars", "who", "whos", "save", "load"})


class Slicing(NamedTuple):
    """Subscript number `axis`, of `rank`, is the loop variable plus `sign` times `shift`."""

    axis: int
    rank: int
    shift: tree.Expr
    sign: int


class Step(NamedTuple):
    """`function(X, operands...)`, or with X last if it does not lead."""

    function: str
    operands: list[tree.Expr]
    leads: bool

    @property
    def family(self) -> str:
        return "plus" if self.function == "minus" else self.function


class Update(NamedTuple):
    """One assignment to a reduction variable."""

    statement: tree.Assign
    steps: list[Step]


class ParforSite:
    """One parfor in the source. It is classified when it first runs."""

    def __init__(self, loop: tree.For, unit: Unit) -> None:
        self.loop, self.unit = loop, unit

    @functools.cached_property
    def variables(self) -> Classification:
        return Classification(self)

    def refusal(self, node: tree.Node, kind: str, message: str) -> MatlabError:
        error = MatlabError(f"MATLAB:parfor:{kind}", message)
        error.stack = [self.unit.source.locate(node.span, self.unit.name), *call_stack()[1:]]
        return error


def parfor(site: ParforSite, frame: Frame, workers: Value, *values: Value) -> Any:
    """A context that gives the trips to run in place. `values` is one array, or the limits of a range."""
    return call_builtin("_parfor", site, frame, workers, *values)


def uses(root: object) -> list[ir.Variable]:
    """Each mention of a name of the workspace. An anonymous function mentions those that it captures."""
    return [
        node for node in tree.walk(root) if isinstance(node, ir.Variable) and node.home in ("frame", "linked")
    ]


def _names(root: object) -> set[str]:
    return {each.name for each in uses(root)}


def _wholly_assigned(statement: tree.Node) -> set[str]:
    if isinstance(statement, tree.For | tree.Try):
        return set(ir.targets_of(statement))
    return {each.name for each in ir.places_of(statement) if isinstance(each, ir.Variable)}


class Classification:
    """Each name of the body is the loop variable, or is in one of these; broadcast ones may be functions."""

    def __init__(self, site: ParforSite) -> None:
        self._site, self._loop, self._body = site, site.loop.variable, site.loop.body
        self._nodes = list(tree.walk(self._body))
        self._assigned = ir.assigned_names(self._body)
        self._check_statements()
        self.reductions: dict[str, list[Update]] = {}
        self.sliced_outputs: dict[str, Slicing] = {}
        self.temporaries: set[str] = set()
        self.stale: set[str] = set()  # temporaries that an iteration may read without having set them
        whole = {name for node in self._nodes for name in _wholly_assigned(node)}
        for name in sorted(self._assigned):
            if name not in whole:
                self.sliced_outputs[name] = self._output_slicing(name)
            elif updates := self._updates(name):
                self.reductions[name] = updates
            else:
                self.temporaries.add(name)
        if "ans" not in self._assigned:
            self.temporaries.add("ans")
        self._follow(self._body, set(), {"ans"})
        self.broadcast = _names(self._body) - self._assigned - {self._loop, "ans"}
        self.sliced_inputs = {name: found for name in self.broadcast if (found := self._slicing(name))}
        self._workspace_calls = list(self._find_workspace_calls())

    def check_transparency(self, frame: Frame) -> None:
        for call in self._workspace_calls:
            if call.name not in frame:
                raise self._site.refusal(
                    call,
                    "Transparency",
                    f"Transparency violation error. '{call.name}' reaches variables by name, which the body "
                    "of a parfor-loop cannot do. Move it into a function.",
                )

    def _find_workspace_calls(self) -> Iterator[ir.Variable]:
        for node in self._nodes:
            value = node.value if isinstance(node, ir.Evaluate | tree.Assign | tree.MultiAssign) else None
            called, args = (value.base, value.args) if isinstance(value, tree.Paren) else (value, [])
            if isinstance(called, ir.Variable) and called.name in _SEEING_THE_WORKSPACE & self.broadcast:
                options = {str(each.value) for each in args if isinstance(each, ir.Constant)}
                gives_struct = called.name == "load" and not isinstance(node, ir.Evaluate)
                if not gives_struct and not (called.name == "save" and "-fromstruct" in options):
                    yield called

    def _check_statements(self) -> None:
        inner = [node.body for node in self._nodes if isinstance(node, tree.For | tree.While)]
        enclosed = {id(node) for node in tree.walk(inner)}
        for node in self._nodes:
            if isinstance(node, tree.Jump | tree.Declare):
                if node.keyword != "continue" and not (node.keyword == "break" and id(node) in enclosed):
                    raise self._site.refusal(
                        node, "Statement", f"'{node.keyword}' cannot be used in the body of a parfor-loop."
                    )
            elif self._loop in ir.targets_of(node):
                raise self._site.refusal(
                    node,
                    "LoopVariable",
                    f"The loop variable '{self._loop}' cannot be changed in the body of a parfor-loop.",
                )

    def _unclassified(self, node: tree.Node, name: str, why: str) -> MatlabError:
        return self._site.refusal(
            node,
            "Classification",
            f"Unable to classify the variable '{name}' in the body of the parfor-loop. {why}",
        )

    # Sliced variables.

    def _indexings(self, name: str) -> list[tree.Paren | tree.Brace]:
        own = {id(each) for each in uses(self._body) if each.name == name}
        return [
            node for node in self._nodes if isinstance(node, tree.Paren | tree.Brace) and id(node.base) in own
        ]

    def _stray_use(self, name: str) -> ir.Variable | None:
        """The first mention that is not indexed just as the first one is."""
        indexings = self._indexings(name)
        alike = {
            id(each.base)
            for each in indexings
            if type(each) is type(indexings[0]) and _shape(each.args) == _shape(indexings[0].args)
        }
        return next((each for each in uses(self._body) if each.name == name and id(each) not in alike), None)

    def _slicing(self, name: str) -> Slicing | None:
        if self._stray_use(name):
            return None
        args = self._indexings(name)[0].args
        counters = {node.variable for node in self._nodes if isinstance(node, tree.For)}
        varying = [
            at for at, arg in enumerate(args) if _names(arg) & ({self._loop, *self._assigned} - counters)
        ]
        if len(varying) != 1 or any(isinstance(arg, tree.Brace) for arg in args):
            return None
        shift: tree.Expr
        match args[varying[0]]:
            case ir.Variable(self._loop):
                shift, sign = ir.Constant(0.0), 1
            case ir.Operator("plus", [ir.Variable(self._loop), shift] | [shift, ir.Variable(self._loop)]):
                sign = 1
            case ir.Operator("minus", [ir.Variable(self._loop), shift]):
                sign = -1
            case _:
                return None
        if not isinstance(shift, ir.Constant | ir.Variable) or _names(shift) & {self._loop, *self._assigned}:
            return None
        return Slicing(varying[0], len(args), shift, sign)

    def _output_slicing(self, name: str) -> Slicing:
        stores = [node for node in self._nodes if name in ir.targets_of(node)]
        for node in stores:
            if isinstance(node, ir.Delete) and any(node.target is each for each in self._indexings(name)):
                raise self._unclassified(node, name, "Deleting elements moves those of other iterations.")
        slicing = self._slicing(name)
        if slicing is None:
            raise self._unclassified(
                self._stray_use(name) or stores[0],
                name,
                f"An array that the loop stores into needs the same subscripts wherever it is used, and "
                f"exactly one of them must be '{self._loop}', or '{self._loop}' plus or minus a constant.",
            )
        return slicing

    # Reduction variables.

    def _updates(self, name: str) -> list[Update]:
        """Its assignments, if they are all reductions and nothing else mentions it."""
        updates = []
        for node in self._nodes:
            if name in ir.targets_of(node):
                is_whole = isinstance(node, tree.Assign) and isinstance(node.target, ir.Variable)
                if not (
                    isinstance(node, tree.Assign) and is_whole and (steps := self._steps(node.value, name))
                ):
                    return []
                updates.append(Update(node, steps))
        if sum(each.name == name for each in uses(self._body)) != 2 * len(updates):
            return []
        first = updates[0].steps[0]
        for statement, steps in updates:
            for step in steps:
                if step.family != first.family or (
                    step.leads != first.leads and step.family not in _COMMUTATIVE
                ):
                    raise self._unclassified(
                        statement, name, "A reduction must use one operation, with the variable on one side."
                    )
        return updates

    def _steps(self, value: tree.Expr, name: str) -> list[Step] | None:
        """The operations that lead from a variable to a value, innermost first."""
        match value:
            case ir.Variable():
                return [] if value.name == name else None
            case ir.Chain(functions, [first, *others]) if set(functions) <= _REDUCING_OPERATORS:
                inner = self._steps(first, name)
                later = [
                    Step(function, [each], True) for function, each in zip(functions, others, strict=True)
                ]
                return None if inner is None else inner + later
            case ir.Operator(function, operands) if function in _REDUCING_OPERATORS:
                pass
            case tree.Paren(ir.Variable(function), [_, _] as operands) if function not in self._assigned:
                pass
            case tree.Matrix([operands]):
                function = "horzcat"
            case tree.Matrix([_, *_] as rows):
                function = "vertcat"
                operands = [
                    row[0] if len(row) == 1 and name in _names(row) else tree.Matrix([row]) for row in rows
                ]
            case _:
                return None
        leads = name in _names(operands[0])
        inner = self._steps(operands[0 if leads else -1], name)
        if inner is None or (function == "minus" and not leads):
            return None
        return [*inner, Step(function, operands[1:] if leads else operands[:-1], leads)]

    # Temporaries.

    def _follow(self, body: list[tree.Stmt], sure: set[str], maybe: set[str]) -> set[str]:
        """Check a block's reads, and give what is surely set after it. `maybe` gains what may be set."""
        for node in body:
            match node:
                case tree.If(clauses, orelse) | tree.Switch(_, clauses, orelse):
                    tests = [getattr(node, "subject", None), *(each.test for each in clauses)]
                    self._check_reads(uses(tests), sure, maybe)
                    blocks = [*(each.body for each in clauses), orelse]
                    sure = set.intersection(*(self._follow(each, sure, set(maybe)) for each in blocks))
                case tree.For() | tree.While():
                    heading = [node.values, node.workers] if isinstance(node, tree.For) else node.test
                    self._check_reads(uses(heading), sure, maybe)
                    sure = sure | _wholly_assigned(node)
                    self._follow(node.body, sure, maybe | ir.assigned_names(node.body))
                case tree.Try(attempt, _, handler):
                    caught = self._follow(
                        handler, sure | _wholly_assigned(node), maybe | ir.assigned_names(attempt)
                    )
                    sure = self._follow(attempt, sure, set(maybe)) & caught
                case tree.Jump():
                    return set(self.temporaries)
                case _:
                    written = {id(each) for each in ir.places_of(node)}
                    self._check_reads([each for each in uses(node) if id(each) not in written], sure, maybe)
                    sure = sure | _wholly_assigned(node)
            maybe |= ir.assigned_names([node])
        return sure

    def _check_reads(self, reads: list[ir.Variable], sure: set[str], maybe: set[str]) -> None:
        for read in reads:
            if read.name in self.temporaries and read.name not in sure:
                if read.name not in maybe:
                    raise self._unclassified(
                        read,
                        read.name,
                        "It is used before the iteration has set it, so iterations depend on one another.",
                    )
                self.stale.add(read.name)


def _shape(item: Any) -> Any:
    """IR in a form that compares by `==`, which a constant array does not."""
    if isinstance(item, list):
        return [_shape(each) for each in item]
    if isinstance(item, ir.Constant):
        return repr(item.value)
    if isinstance(item, tree.Node):
        return type(item), [_shape(getattr(item, name)) for name in tree.child_fields(item)]
    return item


def offset_name(name: str) -> str:
    """The variable that says how many slices of an array come before those that a worker holds."""
    return f"_before_{name}"


def worker_body(site: ParforSite, sliced: dict[str, Slicing], recorded: list[str]) -> list[tree.Stmt]:
    """The body for a worker that holds only some slices of the sliced arrays.

    A recorded reduction variable is a cell there, which gains `{update, {operands}, ...}` at each update.
    """
    updates = {
        id(update.statement): (float(number), update.steps)
        for name in recorded
        for number, update in enumerate(site.variables.reductions[name])
    }

    def rewrite(item: Any) -> Any:
        if isinstance(item, list):
            return [rewrite(each) for each in item]
        if not isinstance(item, tree.Node) or isinstance(item, ir.Closure):
            return item
        if isinstance(item, tree.Assign) and id(item) in updates:
            number, steps = updates[id(item)]
            record = [ir.Constant(number), *(tree.CellLiteral([rewrite(step.operands)]) for step in steps)]
            longer = tree.Matrix([[item.target, tree.CellLiteral([[tree.CellLiteral([record])]])]])
            return tree.Assign(item.target, longer, False, span=item.span)
        new = dataclasses.replace(
            item, **{name: rewrite(getattr(item, name)) for name in tree.child_fields(item)}
        )
        match new:
            case tree.Paren(ir.Variable(name), args) | tree.Brace(ir.Variable(name), args) if name in sliced:
                index = args[sliced[name].axis]
                offset = ir.Variable(offset_name(name), "frame", span=index.span)
                args[sliced[name].axis] = ir.Operator("minus", [index, offset], span=index.span)
        return new

    return rewrite(site.loop.body)
