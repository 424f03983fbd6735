"""IR statements to Python source."""

from __future__ import annotations

import copy
import functools
from collections.abc import Collection, Set
from typing import Any

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.expressions import ExpressionWriter, has_end
from mgpu_kernel.compiler.lending import Loan, loan_in
from mgpu_kernel.compiler.loops import LoopSite
from mgpu_kernel.compiler.parfor import ParforSite
from mgpu_kernel.compiler.probes import ListWatcher, StoreWatcher, probe_of
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.runtime.frames import Frame
from mgpu_kernel.runtime.stack_trace import BRANCH
from mgpu_kernel.syntax import tree

# After one of these, or a bare name that may be a script, a variable may be gone.
_CLEARING = frozenset({"clear", "clearvars", "eval", "evalc", "evalin", "run", "feval", "builtin", "reset"})
_LONGEST_CHAIN = 500  # of `elif`, which Python compiles by recursion
_LEAST_DEFERRED = 120  # characters of source: a smaller branch is written at once, and costs no call to run


def may_clear(statement: tree.Stmt, names_clearing: bool = True) -> bool:
    """Whether a statement may remove a variable. Without `names_clearing`, it names no function that does."""
    for node in tree.walk(statement) if names_clearing else tree.statements([statement]):
        if type(node) is ir.Variable:
            if node.name in _CLEARING:
                return True
        elif type(node) is ir.Evaluate and type(node.value) is ir.Variable:
            return True
    return False


def compile_body(
    unit: Unit,
    body: list[tree.Stmt],
    linked: Collection[str],
    variables: set[str],
    borrowed: str = "",
    *,
    names: Set[str] | None = None,
) -> None:
    """Give a unit its code: a function of the frame. `variables` is a guess, which affects only speed.

    `names` are all that a whole function or script mentions. Its large branches are written when they first run.
    """
    unit.linked = linked
    writer = StatementWriter(unit, linked)
    writer.likely_variables, writer.borrowed = variables, borrowed
    writer.defers = names is not None and not borrowed
    writer.names_clearing = names is None or not _CLEARING.isdisjoint(names)
    writer.block(body, " ")
    unit.finish(["def run(F):", " W = F.variables; L = F.links", *writer.lines])


class StatementWriter(ExpressionWriter):
    def __init__(self, unit: Unit, linked: Collection[str]) -> None:
        super().__init__(unit)
        self.lines: list[str] = []
        self.linked = set(linked)
        self.borrowed = ""  # the variable whose stores are noted: see `lending.py`
        self.defers = False  # whether large branches wait until they run
        self.names_clearing = True
        self._return = "return"
        self._linked_names = unit.constant(frozenset(linked))
        self._enclosing: LoopSite | None = None

    def named(self, name: str) -> ir.Variable:
        return ir.Variable(name, "linked" if name in self.linked else "frame")

    def emit(self, indent: str, node: tree.Node, code: str) -> None:
        self.lines.append(indent + self.unit.mark(node, code))

    def block(self, body: list[tree.Stmt], indent: str) -> None:
        for statement in body:
            clears = may_clear(statement, self.names_clearing)
            if clears:
                self.defined = set()
            self.statement(statement, indent)
            if clears:
                self.defined = set()
            if clears or isinstance(statement, ir.Evaluate):  # it may have declared a global here, by name
                self._follow_links(indent)
        if not body:
            self.lines.append(indent + "pass")

    def _follow_links(self, indent: str) -> None:
        self.lines.append(f"{indent}if F.has_declared: W = F.seen_by({self._linked_names})")

    def branch(self, body: list[tree.Stmt], indent: str, *known: str) -> None:
        """A block that may not run, so that what it defines does not count afterwards."""
        before = self.defined
        self.defined = before | set(known)
        self.block(body, indent + " ")
        self.defined = before

    def _rare_branch(self, body: list[tree.Stmt], indent: str) -> None:
        """Write a branch, or if it is large a call that writes it at its first run. Most of a library never runs."""
        is_large = self.defers and body and body[-1].span.end - body[0].span.start >= _LEAST_DEFERRED
        if not is_large or any(
            type(each) is tree.Jump and each.keyword != "return" for each in tree.statements(body, False)
        ):
            self.branch(body, indent)
            return
        self._make_loop_sites(body, self._enclosing)
        name = self.unit.constant(None)
        self.unit.names[name] = functools.partial(copy.copy(self)._first_run, name, body)
        self.lines.append(f"{indent} if {name}(F, W, L): {self._return}")
        self._follow_links(indent + " ")

    def _make_loop_sites(self, body: list[tree.Stmt], outer: LoopSite | None) -> None:
        """Compiled code may reach a loop before the interpreter does."""
        for each in tree.statements(body, False):
            if isinstance(each, tree.For | tree.While):
                self._make_loop_sites(each.body, self._site(each, outer))

    def _site(self, loop: tree.For | tree.While, outer: LoopSite | None) -> LoopSite:
        probe, is_parallel = probe_of(loop), isinstance(loop, tree.For) and loop.parallel
        probe.site = probe.site or LoopSite(loop, self.unit, None if is_parallel else outer)
        return probe.site

    def _first_run(self, name: str, body: list[tree.Stmt], frame: Frame, *dicts: Any) -> bool:
        """Write a branch, and run it. It gives true at a `return`."""
        writer = copy.copy(self)  # an interrupt may leave it half done
        writer.lines, writer._return = [f"def {BRANCH}(F, W, L):"], "return True"
        writer.block(body, " ")
        self.unit.names[name] = self.unit.define(writer.lines, BRANCH)
        return self.unit.names[name](frame, *dicts)

    def statement(self, node: tree.Stmt, indent: str) -> None:
        match node:
            case ir.Evaluate(ir.Variable() as name, echo):
                self.emit(indent, node, f"mention(F, {name.name!a}, {self.slot(name)}, {echo})")
            case ir.Evaluate(value, echo):
                self.emit(indent, node, f"answer(F, {self.values(value, '0')}, {echo})")
            case tree.Assign(target) | ir.Delete(target) if self._is_borrowed(target):
                new = "DELETE" if isinstance(node, ir.Delete) else self.first(node.value)
                place = self._place(target, None if isinstance(node, ir.Delete) else node.value)
                self.emit(indent, node, self.unit.mark(target, f"assign_noted({new}, {place})"))
            case tree.Assign() | tree.MultiAssign() if loan := loan_in(node):
                first, *others = loan.targets
                usual = (
                    self._assign_several(loan.targets, loan.call)
                    if others
                    else self._assign(first, loan.call)
                )
                lent = self.slot(loan.variable)
                self.emit(indent, node, f"if type({lent}) is float or is_light({lent}): {usual}")
                self.emit(indent, node, f"else: {self._lent(loan)}")
            case tree.Assign(target, value):
                self.emit(indent, node, self._assign(target, value))
            case ir.Delete(target):
                self.emit(
                    indent,
                    node,
                    self.unit.mark(
                        target, self.watched(target, f"assign(DELETE, {self._place(target)})", StoreWatcher)
                    ),
                )
            case tree.MultiAssign(targets, value):
                self.emit(indent, node, self._assign_several(targets, value))
            case tree.If(clauses, orelse):
                self._choose([(each, self.condition(each.test)) for each in clauses], orelse, indent)
            case tree.Switch(subject, cases, otherwise):
                held = self.fresh("t")
                self.emit(indent, subject, f"{held} = switch_subject({self.value(subject)})")
                self._choose(
                    [(each, f"matches({held}, {self.value(each.test)})") for each in cases], otherwise, indent
                )
            case tree.For(parallel=True):
                self._parfor(node, indent)
            case tree.For() | tree.While():
                repeats, self.repeats = self.repeats, True
                self.loop(node, indent)
                self.repeats = repeats
            case tree.Try():
                self._try(node, indent)
            case tree.Jump(keyword):
                self.emit(indent, node, self._return if keyword == "return" else keyword)
            case tree.Declare(keyword, names):
                self.linked.update(names)
                self.emit(indent, node, f"declare_{keyword}(F, {names!a})")
        if isinstance(node, tree.Assign | tree.MultiAssign | ir.Delete):
            names = ir.targets_of(node)
            self.defined = self.defined | set(names)
            for each in names if node.echo else ():
                self.emit(indent, node, f"echo_value({each!a}, {self.slot(self.named(each))})")

    def _choose(self, tests: list[tuple[tree.Clause, str]], orelse: list[tree.Stmt], indent: str) -> None:
        is_long = len(tests) > _LONGEST_CHAIN
        reached = self.fresh("t") if is_long else ""
        if is_long:
            self.lines.append(f"{indent}{reached} = 0")
        if not tests:
            self.lines.append(f"{indent}if False: pass")
        for number, (clause, test) in enumerate(tests):
            if number and number % _LONGEST_CHAIN == 0:
                self.lines += [
                    f"{indent}else: {reached} = {number}",
                    f"{indent}if {reached} < {number}: pass",
                ]
            self.emit(indent, clause.test, f"{'elif' if number else 'if'} {test}:")
            self._rare_branch(clause.body, indent)
        if orelse:
            self.lines.append(f"{indent}else:")
            self._rare_branch(orelse, indent)

    def loop(self, node: tree.For | tree.While, indent: str, trips: str = "") -> None:
        """`trips` is the code of those that are left, for a loop that native code began."""
        outer = self._enclosing
        self._enclosing = self._site(node, outer)
        if self.borrowed:
            self._enclosing.tier.refuse()  # compiled code notes nothing
            self._enclosing.arrays.refuse()
        site = self.unit.constant(self._enclosing)
        if isinstance(node, tree.While):
            self.emit(indent, node.test, f"for _ in while_trips({site}, F):")
            self.emit(indent + " ", node.test, f"if not {self.condition(node.test)}: break")
            self.branch(node.body, indent)
        else:
            if not trips and isinstance(node.values, tree.Range):
                trips = f"range_trips({site}, F, {self.limits(node.values)})"
            elif not trips:
                trips = f"column_trips({site}, F, {self.value(node.values)})"
            self.emit(indent, node.values, f"for {self.slot(self.named(node.variable))} in {trips}:")
            self.branch(node.body, indent, node.variable)
        self._enclosing = outer
        if tree.Jump("return") in tree.statements(node.body):
            self.lines.append(f"{indent}if F.returning: F.returning = False; {self._return}")

    def _parfor(self, node: tree.For, indent: str) -> None:
        """A loop over the trips that no pool has taken, which are all of them or none."""
        site, trips = self.unit.constant(ParforSite(node, self.unit)), self.fresh("t")
        values = self.limits(node.values) if isinstance(node.values, tree.Range) else self.value(node.values)
        workers = self.value(node.workers) if node.workers else None
        self.emit(indent, node.values, f"with parfor({site}, F, {workers}, {values}) as {trips}:")
        saved = self.defined, self.repeats
        self.defined = self.defined - ir.assigned_names(node.body) - {"ans"}
        self.repeats = True
        self.loop(node, indent + " ", trips)
        self.defined, self.repeats = saved

    def _try(self, node: tree.Try, indent: str) -> None:
        held = self.fresh("t")
        self.lines += [f"{indent}{held} = None", f"{indent}try:"]
        self.branch(node.body, indent)
        self.lines += [
            f"{indent}except Exception as error: {held} = caught(error)",
            f"{indent}if {held} is not None:",
        ]
        if node.variable:
            self.lines.append(f"{indent} {self.slot(self.named(node.variable))} = caught_value({held})")
        self._rare_branch(node.handler, indent)

    def _is_borrowed(self, target: tree.Expr) -> bool:
        return getattr(ir.root_of(target), "name", None) == self.borrowed

    def _lent(self, loan: Loan) -> str:
        call, variable, targets, count = loan.call, loan.variable, loan.targets, len(loan.targets)
        slots = "".join(f"{self.slot(each) if isinstance(each, ir.Variable) else '_'}, " for each in targets)
        callee, place = self.slot(call.base), f"{self.holder(variable)}, {variable.name!a}, {loan.position}"  # type: ignore[arg-type]
        code = self.watched(call, f"lend({callee}, {self.items(call.args)}, {count}, {place})", ListWatcher)
        return f"{slots}= need({self.unit.mark(call, code)}, {count}); _ = None"

    def _assign(self, target: tree.Expr, value: tree.Expr) -> str:
        if isinstance(target, ir.Variable) and (code := self._append(target, value)):
            return code
        new = self.first(value)
        match target:
            case ir.Variable():
                return f"{self.slot(target)} = {new}"
            case _ if ir.is_brackets(value):
                code = f"assign({new}, {self._place(target, value)})"
            case tree.Field(ir.Variable() as root, name):
                code = f"assign_field({new}, {self.holder(root)}, {root.name!a}, {name!a}, {self.view})"
            case tree.Paren(ir.Variable() as root, args) if len(args) in (1, 2) and not any(
                isinstance(arg, ir.LISTS) for arg in args
            ):
                subscripts = self.subscripts(args, f"peek({self.slot(root)})")
                code = f"assign{len(args)}({new}, {self.holder(root)}, {root.name!a}, {subscripts})"
            case _:
                code = f"assign({new}, {self._place(target)})"
        return self.unit.mark(target, self.watched(target, code, StoreWatcher))

    def _append(self, target: ir.Variable, value: tree.Expr) -> str | None:
        """`x = [x, ...]` and `x = [x; ...]` can grow in place."""
        if not isinstance(value, tree.Matrix) or not isinstance(value.rows[0][0], ir.Variable):
            return None
        first, *others = value.rows
        if first[0].name != target.name:  # type: ignore[attr-defined]
            return None
        if not others:
            parts, axis = [*map(self._item, first[1:])], 1
        elif len(first) == 1:
            parts, axis = [f"matrix({self.items(row)})" for row in others], 0
        else:
            return None
        listed = ", ".join([self.slot(target), *parts])
        return self.unit.mark(value, f"append([{listed}], {self.holder(target)}, {target.name!a}, {axis})")

    def _assign_several(self, targets: list[tree.Expr], value: tree.Expr) -> str:
        if all(isinstance(target, ir.Variable | tree.Tilde) for target in targets):
            slots = "".join(
                f"{self.slot(each) if isinstance(each, ir.Variable) else '_'}, " for each in targets
            )
            return f"{slots}= need({self.values(value, str(len(targets)))}, {len(targets)}); _ = None"
        places = ("None" if isinstance(each, tree.Tilde) else f"({self._place(each)})" for each in targets)
        return f"assign_list([{', '.join(places)}], lambda nargout: {self.values(value, 'nargout')})"

    def _place(self, target: tree.Expr, value: tree.Expr | None = None) -> str:
        """The holder, the name and the path of a target."""
        chain: list[ir.Indexing] = []
        while isinstance(target, ir.Indexing):
            chain.insert(0, target)
            target = target.base
        assert isinstance(target, ir.Variable)
        steps: list[str] = []
        held: list[str] = []
        keeps = any(has_end(each.args) for each in chain[1:] if isinstance(each, tree.Paren | tree.Brace))
        for each in chain:
            if isinstance(each, tree.Paren | tree.Brace):
                base = f"peek({', '.join([self.slot(target), *held])})"
                bracket = "(" if isinstance(each, tree.Paren) else "{"
                step = f"({bracket!a}, [{self.subscripts(each.args, base)}])"
            else:
                step = f"('.', {self.field_name(each)})"
            held.append(self.fresh("t"))
            steps.append(f"({held[-1]} := {step})" if keeps else step)
        if value is not None and ir.is_brackets(value):
            steps[-1] = f"Emptying({steps[-1]})"
        return f"{self.holder(target)}, {target.name!a}, [{', '.join(steps)}]"
