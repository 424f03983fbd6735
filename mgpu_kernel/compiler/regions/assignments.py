"""Assignments and deletions: natively where they can be, and otherwise by the interpreter."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.values import Truth, Value, Whole, is_within, negated
from mgpu_kernel.compiler import costs, ir
from mgpu_kernel.compiler.expressions import has_end
from mgpu_kernel.compiler.kinds import Numeric, hint_of, is_record
from mgpu_kernel.compiler.lending import HEAVY_NUMBERS, loan_in
from mgpu_kernel.compiler.probes import probe_of
from mgpu_kernel.compiler.regions import arithmetic, arrays, containers, heap, joining, lists, objects, stores
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.calls import Evaluated
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import DeadEnd, Uncovered
from mgpu_kernel.compiler.regions.slots import Rest, Saved
from mgpu_kernel.compiler.regions.stores import Commit
from mgpu_kernel.compiler.regions.targets import Targets
from mgpu_kernel.compiler.regions.variables import merged
from mgpu_kernel.graph.classes import joined_class
from mgpu_kernel.graph.nodes import complex_type
from mgpu_kernel.runtime.calls import Ref
from mgpu_kernel.runtime.values import CHAR, Cell, StructArray
from mgpu_kernel.syntax import tree


def _grows(node: tree.Stmt) -> bool:
    return isinstance(node, tree.Assign) and (
        isinstance(node.value, tree.Matrix) or probe_of(node.target).grows
    )


class Assignments(Targets):
    def assignment(self, node: tree.Assign) -> None:
        with self.gathering() as evaluated:
            self._assignment(node, evaluated)

    def _assignment(self, node: tree.Assign, evaluated: Evaluated) -> None:
        if self.probe.caution > 2:
            return self.leave_to_interpreter(node, evaluated)
        if not node.echo and self._appended(node, evaluated):
            return None
        value = evaluated[id(node.value)] = self.value(node.value, use="first")
        self._evaluate_subscripts(node.target, evaluated)
        if not node.echo and self._stored_in_structs(node, value, evaluated):
            return None
        commit = None if node.echo else self.attempt(lambda: self._prepared(node.target, value, evaluated))
        (commit or functools.partial(self.leave_to_interpreter, node, evaluated))()
        return None

    def several(self, node: tree.MultiAssign) -> None:
        targets, names = node.targets, ir.targets_of(node)
        paths = [each for each in targets if isinstance(each, ir.Indexing)]
        if (
            node.echo
            or self.probe.caution > 1
            or any(map(self._may_be_list, paths))
            or len(set(names)) < len(names)
        ):
            return self.leave_to_interpreter(node, {})
        evaluated: Evaluated = {}
        for each in paths:
            self._evaluate_subscripts(each, evaluated)
        for key, operand in evaluated.items():
            evaluated[key] = self._apart(operand)
        if not self.attempt(lambda: all(self._require_single(each, evaluated) for each in paths)):
            return self.leave_to_interpreter(node, evaluated)
        results = self.values(node.value, len(targets))
        pairs = [
            (target, self._apart(result))
            for target, result in zip(targets, results, strict=False)
            if not isinstance(target, tree.Tilde)
        ]
        commits = self.attempt(
            lambda: [self._prepared(target, result, evaluated) for target, result in pairs]
        )
        if commits is None:
            self.probe.caution = 2  # its calls are written already, so the function is written again
            raise Rewrite
        for commit in commits:
            commit()
        return None

    def _may_be_list(self, target: ir.Indexing) -> bool:
        """As `c{1:n}` or `s.f` may, it could stand for other than one value."""
        if isinstance(target, tree.Brace):
            return not all(isinstance(each, ir.Constant | ir.Variable | ir.Operator) for each in target.args)
        return False

    def _require_single(self, target: ir.Indexing, evaluated: Evaluated) -> bool:
        """A target takes one of a call's results, which must be known before the call."""
        step = target.base if isinstance(target, tree.Field | tree.DynamicField) else target
        if isinstance(target, tree.Paren):
            return True
        if isinstance(target, tree.Brace) or isinstance(step, tree.Paren):
            given = [evaluated.get(id(each)) for each in step.args if not has_end(each)]  # type: ignore[attr-defined]
            if None in given or any(isinstance(each, tree.Range) for each in tree.walk(step.args)):  # type: ignore[attr-defined]
                raise Uncovered
            return not given or bool(containers.positions(self, self.as_subscripts(given)))
        if isinstance(step, ir.Variable) and step.name in self.locals and self.kind_of(step.name) is None:
            return True
        base = self._part_of_target(step)
        if not isinstance(base, Thing):
            raise Uncovered
        self.require(py.has_type(base.pointer, base.hint if is_record(base.hint) else dict))
        return True

    def deletion(self, node: ir.Delete) -> None:
        evaluated: Evaluated = {}
        self._evaluate_subscripts(node.target, evaluated)
        target = node.target
        assert isinstance(target, tree.Paren)

        def in_place() -> bool:
            place = self._target(target, evaluated, None, may_grow=True)
            stores.delete(self, place, self._given(place.array, target, evaluated))
            return True

        def by_copy() -> bool:
            if not isinstance(target.base, ir.Variable) or target.base.name in self.linked:
                raise Uncovered
            array = objects.numeric(self, self.read(target.base.name))
            self.assign(target.base.name, stores.without(self, array, self._given(array, target, evaluated)))
            return True

        if not node.echo and self._removed_from_list(node, evaluated):
            return
        if node.echo or not ((not self.is_cautious and self.attempt(in_place)) or self.attempt(by_copy)):
            self.leave_to_interpreter(node, evaluated)

    def _either_way(
        self, node: tree.Stmt, evaluated: Evaluated, plan: Callable[[], tuple[Truth, Commit]]
    ) -> bool:
        """Write a statement twice: natively where its plan's condition holds, and else as a host call.

        This is for a condition that fails too often to be a guard. False if the plan is not covered.
        """
        if (found := self.attempt(plan)) is None:
            return False
        if found[0] is True:
            found[1]()
            return True
        (condition, commit), before, after = found, self.snapshot(), self.code.label()
        with self.code.when(condition):
            try:
                commit()
            except DeadEnd:
                self.dead_end()
            self.end_statement()
            state = self.state
            self.code.jump(after)
        self.resume(before)
        try:
            self.leave_to_interpreter(node, evaluated)
        except DeadEnd:
            self.dead_end()
        self.end_statement()
        self.code.place(after)
        self.state = merged([state, self.state])
        return True

    def lent_if_heavy(self, node: tree.Stmt, write: Callable[[], None]) -> None:
        """The interpreter runs `s = f(s)` whenever that saves a long copy."""
        loan = loan_in(node)
        function = loan and getattr(costs.tier_of(probe_of(loan.call).callee), "function", None)

        def plan() -> tuple[Truth, Commit]:
            if (
                not (loan and function and function.borrowers(loan.position))
                or loan.variable.name in self.linked
            ):
                raise Uncovered
            value = self.read(loan.variable.name)
            if isinstance(value, Array):
                return value.count < HEAVY_NUMBERS, write
            record = self.code.address_of(value.hint if is_record(value.hint) else None)
            return negated(lists.is_heavy(self.code, value.pointer, record)), write

        if not self._either_way(node, {}, plan):
            write()

    def _list_at(self, target: Any, evaluated: Evaluated, kind: type) -> tuple[Value, Whole, Value]:
        """The owned container that a target indexes, the position, and its length if it is a list of that kind."""
        if len(target.args) != 1:
            raise Uncovered
        container = self._container(target.base, evaluated, target).pointer
        (position,) = containers.positions(self, self._given(Thing(container, kind), target, evaluated))
        return container, position, lists.length_of(self.code, container, self.code.address_of(kind))

    def _stored_in_structs(self, node: tree.Assign, value: Operand, evaluated: Evaluated) -> bool:
        """`structs(k) = struct`. An array of one is a dict, which takes the interpreter to change."""
        if not (isinstance(node.target, tree.Paren) and isinstance(value, Thing) and value.hint is dict):
            return False

        def plan() -> tuple[Truth, Commit]:
            code, struct = self.code, self._apart(value)
            structs, position, count = self._list_at(node.target, evaluated, StructArray)
            first = containers.element_place(self, structs, StructArray, [0])
            is_fit = code.choose(
                (count > 1) & is_within(position, count + 1),
                lambda: heap.has_same_fields(code, first[0], objects.boxed(self, struct)),
                lambda: False,
            )
            return is_fit, lambda: self._put(structs, StructArray, position, objects.boxed(self, struct))

        return self._either_way(node, evaluated, plan)

    def _removed_from_list(self, node: ir.Delete, evaluated: Evaluated) -> bool:
        hint = self._hint_along(node.target.base)  # type: ignore[attr-defined]
        kind = Cell if hint is Cell else StructArray

        def plan() -> tuple[Truth, Commit]:
            container, position, count = self._list_at(node.target, evaluated, kind)
            is_fit = (count > 2 * (kind is StructArray)) & is_within(position, count)
            return is_fit, lambda: lists.remove(self.code, container, position, count)

        return hint in (Cell, StructArray, dict) and self._either_way(node, evaluated, plan)

    def leave_to_interpreter(self, node: tree.Stmt, evaluated: Evaluated) -> None:
        """Make a whole statement a host call. Guards then check that its targets are of their usual kinds."""
        roots = {root.name: root for root in ir.roots_of(node)}
        linked = [name for name in roots if name in self.linked]
        if linked and len(roots) > 1:
            raise DeadEnd
        before = {name: self.kind_of(name) for name in roots if not linked}
        self.interpret_statement(node, evaluated, list(roots), self.home(linked[0]) if linked else None)
        self.end_statement()
        *outer, here = self.trail
        assert isinstance(here, Rest)
        self.begin_statement((*outer, here._replace(position=here.position + 1)))
        for name, kind in before.items():
            probe = probe_of(roots[name])
            if isinstance(node, tree.Assign) and node.target is roots[name] and id(node.value) in evaluated:
                kind = objects.kind_held(evaluated[id(node.value)])
            elif probe.samples:
                kind = probe.kind()
            # A matrix that keeps gaining rows is left in the order that the interpreter gives it.
            is_loose = type(kind) is Numeric and 1 not in kind.shape and probe_of(node).caution > 1
            hint = None if probe.caution > 1 or (is_loose and _grows(node)) else hint_of(kind)
            hint = hint.loosened() if type(hint) is Numeric and probe.caution else hint
            self.require(self.tag(name).differs(0))
            self.assign(name, Thing(self.thing_place(name)[0], hint, roots[name] if hint else None))

    def _evaluate_subscripts(self, target: tree.Expr, evaluated: Evaluated) -> None:
        """All but those with an `end`, which wait for their array."""
        for step in ir.path_of(target)[1:]:
            args = [step.name] if isinstance(step, tree.DynamicField) else getattr(step, "args", [])
            self.operands(
                [each for each in args if not isinstance(each, tree.Colon) and not has_end(each)], evaluated
            )

    @contextlib.contextmanager
    def _left_unchanged(self, node: Any) -> Iterator[None]:
        """Guard that calls do not replace a shared variable, so that it may be read after them."""
        if node.name not in self.linked:
            yield
            return
        word = self.temporary()
        before = self.present(py.item_of(self.home(node.name), self.key(node.name)))
        self.require(negated(py.has_type(before, Ref)))
        self.place(word)[0] = py.hold(before)
        self.saved += (Saved(node, word=word),)
        yield
        self.require(before.equals(py.item_of(self.home(node.name), self.key(node.name))))
        self.empty(word)

    def _appended(self, node: tree.Assign, evaluated: Evaluated) -> bool:
        """Write `x = [x, ...]` or `x = [x; ...]` as growth in place. False for any other assignment."""
        target, value = node.target, node.value
        if not (
            isinstance(target, ir.Variable) and isinstance(value, tree.Matrix) and value.rows[0][0] == target
        ):
            return False
        (_, *across), *below = value.rows
        kind = None if target.name in self.linked else self.kind_of(target.name)
        if bool(across) == bool(below) or hint_of(kind) is str or getattr(kind, "dtype", None) == CHAR:
            return False
        with self._left_unchanged(value.rows[0][0]):
            rows = [self.operands(row, evaluated) for row in below or [across]]

        def append() -> bool:
            if type(kind) is not Numeric or None in rows or None in self.holding(target.name).kinds:
                raise Uncovered
            part = objects.numeric(self, joining.matrix(self, rows))  # type: ignore[arg-type]
            if part.dtype == CHAR or joined_class([kind.dtype, part.dtype]) not in (
                kind.dtype,
                complex_type(kind.dtype),
            ):
                raise Uncovered
            part = arrays.detached(self, arithmetic.cast(self, part, joined_class([kind.dtype, part.dtype])))
            place = self._variable_target(target.name, part, "", True, False)
            stores.append(self, place, part, int(not below))
            return True

        if not self.attempt(append):
            self.leave_to_interpreter(node, evaluated)  # which grows in place too
        return True


class Rewrite(Exception):
    """Something has been learnt that the region's code so far depends on."""
