"""The IR's expressions. Each is native code if it can be, and otherwise a call of the interpreter."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.values import Truth, Value, is_constant, negated
from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.expressions import has_end
from mgpu_kernel.compiler.kinds import DOUBLE, LOGICAL, Anonymous, Held, is_record
from mgpu_kernel.compiler.probes import probe_of
from mgpu_kernel.compiler.regions import (
    arithmetic,
    arrays,
    containers,
    forms,
    joining,
    lists,
    members,
    objects,
    subscripts,
)
from mgpu_kernel.compiler.regions.arrays import Array
from mgpu_kernel.compiler.regions.calls import Evaluated
from mgpu_kernel.compiler.regions.host import Use
from mgpu_kernel.compiler.regions.invocations import Invocations
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import Borrowed, DeadEnd, Uncovered
from mgpu_kernel.compiler.regions.subscripts import Subscript
from mgpu_kernel.compiler.regions.variables import merged
from mgpu_kernel.runtime import operators
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.calls import Ref
from mgpu_kernel.runtime.subscripts import indexed_extents
from mgpu_kernel.runtime.values import Cell, Object, StructArray
from mgpu_kernel.syntax import tree


class Expressions(Invocations):
    # Values

    def value(self, node: tree.Expr, *, use: Use = "value") -> Operand:
        return self.values(node, None, use=use)[0]

    def values(self, node: tree.Expr, nargout: int | None, *, use: Use = "value") -> list[Operand]:
        """One value if `nargout` is None. For 0, an expression that the interpreter runs gives its list."""
        if isinstance(node, ir.Constant):
            return [objects.literal(self, node.value)]
        with self.at(node), self.gathering() as evaluated:
            probe = self.probe
            self.size = max(self.size, probe.size)
            results = (
                None
                if probe.caution > 2
                else self._native(node, evaluated, 1 if nargout is None else nargout)
            )
            if results is not None and len(results) >= (nargout or 0):
                return results
            if self.ends and has_end(node):
                self._evaluate_ends(node, evaluated)
            if _ends_with_a_call(objects.hint_at(node)):
                raise DeadEnd
            return [*self.interpret(node, self._but_variables(node, evaluated), nargout, use=use)]

    def _but_variables(self, node: tree.Expr, evaluated: Evaluated) -> Evaluated:
        """`inputname` and `table` ask for the names of variables, so the interpreter reads those itself.

        It must not if a call may have changed one since it was read.
        """
        variables = {
            id(each)
            for each in tree.walk(node)
            if isinstance(each, ir.Variable) and self.is_variable(each.name)
        } - {id(each.node) for each in self.saved}
        return {key: operand for key, operand in evaluated.items() if key not in variables}

    def _evaluate_ends(self, node: Any, evaluated: Evaluated) -> None:
        """An `end` that belongs to an indexing around this node must be known before the interpreter runs it."""
        if isinstance(node, tree.End):
            evaluated[id(node)] = self.attempt(self._end) or _dead_end()
        elif isinstance(node, list):
            for each in node:
                self._evaluate_ends(each, evaluated)
        elif isinstance(node, tree.Node) and id(node) not in evaluated and not isinstance(node, ir.Closure):
            root = ir.root_of(node) if isinstance(node, ir.Indexing) else None
            if not isinstance(root, ir.Variable) or not self.is_variable(root.name):
                self._evaluate_ends([getattr(node, name) for name in tree.child_fields(node)], evaluated)
            elif any(map(_may_pass_end_to_a_handle, ir.path_of(node))):
                raise DeadEnd

    def operands(self, nodes: Sequence[tree.Expr], evaluated: Evaluated) -> list[Operand] | None:
        """None if any is a list of other than one value, which only the interpreter can spread."""
        for position, node in enumerate(nodes):
            if _is_list(node):
                self._evaluate_early(nodes[position:], evaluated)
                return None
            if id(node) not in evaluated:
                evaluated[id(node)] = (
                    objects.literal(self, ":")
                    if isinstance(node, tree.Colon)
                    else self.value(node, use="item")
                )
        return [evaluated[id(node)] for node in nodes]

    def arguments(self, nodes: Sequence[tree.Expr], evaluated: Evaluated) -> list[Operand] | None:
        """The `operands` of a call, the last of which may pass on the function's own `varargin{:}`."""
        procedure, last = self.layout.procedure, nodes[-1] if nodes else None
        passes_on = (
            isinstance(last, tree.Brace)
            and last.args == [tree.Colon()]
            and getattr(last.base, "name", "") == "varargin"
            and isinstance(last.base, ir.Variable)
            and self.closure is None
            and procedure.keeps_varargin
        )
        given = self.operands(nodes[:-1] if passes_on else nodes, evaluated)
        if given is None or not passes_on:
            return given
        return [*given, *self.inputs[len(procedure.named_params) :]]

    def _evaluate_early(self, nodes: Sequence[tree.Expr], evaluated: Evaluated) -> None:
        """Evaluate ahead of what the interpreter has yet to do, but only what no effect of that could change."""

        def inert(node: tree.Expr) -> Operand:
            borrowed, operand = self.borrowed, self.without_calls(lambda: self.value(node))
            if self.borrowed is not borrowed:
                raise Uncovered
            return operand

        for node in nodes:
            if _is_plain_argument(node) and not _is_list(node) and id(node) not in evaluated:
                if (operand := self.attempt(functools.partial(inert, node))) is not None:
                    evaluated[id(node)] = operand
            if id(node) not in evaluated and self._may_call_user(node):
                return

    def _may_call_user(self, root: tree.Expr) -> bool:
        """Whether it names a function that is not a pure builtin, or has been seen to call one."""
        for node in tree.walk(root):
            callee = node.note and node.note.callee
            if isinstance(node, ir.Variable) and self.closure is None and not self.is_variable(node.name):
                callee = self.region.ref(self.layout, node.name) if node.name not in self.linked else node
            if callee and not (
                type(callee) is Ref and getattr(self.region.meaning(callee)[0], "pure", False)
            ):
                return True
        return False

    def _evaluate_arguments(self, step: tree.Expr, evaluated: Evaluated) -> None:
        """Of a step that is left to the interpreter."""
        args = getattr(step, "args", [])
        self.operands([*itertools.takewhile(_is_plain_argument, args)], evaluated)
        self._evaluate_early(args, evaluated)

    def _native(self, node: tree.Expr, evaluated: Evaluated, nargout: int) -> list[Operand] | None:
        match node:
            case ir.Variable():
                found = self.named(node)
                if isinstance(found, Ref):
                    return self.attempt(lambda: self.call(found, [], nargout))
                if isinstance(found, Thing) and found.hint is Ref:
                    return self.attempt(lambda: self.call_nested(node, [], nargout))
                return [found]
            case ir.Operator(name, operands):
                args = [evaluated.setdefault(id(each), self.value(each)) for each in operands]
                return self.attempt(
                    lambda: self.call_method(name, args, 1) or forms.call(self, name, args, 1)
                )
            case ir.Chain(names, [first, *others]):
                pairs = zip(names, others, strict=True)
                nested = functools.reduce(
                    lambda left, pair: ir.Operator(pair[0], [left, pair[1]], span=node.span, note=self.probe),
                    pairs,
                    first,
                )
                return self.attempt(lambda: self.without_calls(lambda: [self.value(nested)]))
            case ir.ShortCircuit():
                return [arrays.logical(self.condition(node))]
            case tree.Range():
                limits = self.limits(node, evaluated)
                return self.attempt(lambda: [self._range(limits)])
            case tree.Matrix([[tree.Field(base, name) as field]]) if probe_of(field).is_list or (
                len(probe_of(field).kinds) > 1
            ):
                kinds = set(field.note.kinds) or {DOUBLE}  # it has no kinds if it was last empty
                if kinds in ({DOUBLE}, {LOGICAL}) and not isinstance(base, ir.LISTS):
                    structs, dtype = evaluated.setdefault(id(base), self.value(base)), kinds.pop().dtype
                    if isinstance(structs, Thing) and structs.hint in (dict, StructArray):
                        return self.attempt(lambda: [lists.field_row(self, structs, self.key(name), dtype)])
            case tree.Matrix(rows):
                parts = [self.operands(row, evaluated) for row in rows]
                return None if None in parts else self.attempt(lambda: [joining.matrix(self, parts)])  # type: ignore[arg-type]
            case tree.CellLiteral(rows):
                parts = [self.operands(row, evaluated) for row in rows]
                return None if None in parts else self.attempt(lambda: [lists.cell_of(self, parts)])  # type: ignore[arg-type]
            case tree.End():
                return [self.attempt(self._end) or _dead_end()]
            case tree.Handle(name) if name in self.linked or self.is_variable(name.partition(".")[0]):
                raise DeadEnd
            case tree.Paren() | tree.Brace() | tree.Field() | tree.DynamicField():
                return self._chain(node, evaluated, nargout)
        return None

    def _end(self) -> Array:
        if not self.ends:
            raise Uncovered
        base, position, count = self.ends[-1]
        return arrays.counted(indexed_extents(objects.dims_of(self, base), count)[position])

    def limits(self, node: tree.Range, evaluated: Evaluated) -> list[Operand]:
        parts = (node.start, node.step, node.stop)
        return [arrays.counted(1) if x is None else evaluated.setdefault(id(x), self.value(x)) for x in parts]

    def steps(self, limits: Sequence[Operand], *, is_whole: bool) -> subscripts.Steps:
        return subscripts.steps(self, *(objects.numeric(self, each) for each in limits), is_whole=is_whole)

    def _range(self, limits: Sequence[Operand]) -> Array:
        steps = self.steps(limits, is_whole=not self.probe.has_fractions)
        steps.count = forms.fixed_as_seen(self, (1, steps.count))[1]
        return subscripts.range_array(self, steps, objects.numeric(self, limits[2]))

    # Indexing and calls

    def _chain(self, node: tree.Expr, evaluated: Evaluated, nargout: int) -> list[Operand] | None:
        """Step by step for as long as that is covered. The interpreter takes all the steps that then remain."""
        node, *steps = ir.path_of(node)
        with self.at(node):
            base = (
                self.named(node)
                if isinstance(node, ir.Variable)
                else evaluated.setdefault(id(node), self.value(node))
            )
        if isinstance(base, Thing) and base.hint is not Ref:
            evaluated[id(node)] = base
        while steps:
            step = steps.pop(0)
            if (
                isinstance(base, Ref)
                and isinstance(step, tree.Field)
                and (ref := self.region.member(base, step.name))
            ):
                base = ref
                if steps:
                    continue
                return self.attempt(functools.partial(self.call, ref, [], nargout))
            method = self._method_named(base, step)
            if method and steps and isinstance(steps[0], tree.Paren):
                step = steps.pop(0)
            with self.at(step):
                take = functools.partial(self._invoke, method) if method else self._step
                results = take(base, step, evaluated, 1 if steps else nargout)
            if results is None:
                if steps and isinstance(step, tree.Field):  # which may name a method
                    self._evaluate_arguments(steps[0], evaluated)
                self._evaluate_early(
                    [each for later in steps for each in getattr(later, "args", ())], evaluated
                )
            if results is None or not steps:
                return results
            base = evaluated[id(step)] = results[0]
        return None

    def call_with_nodes(
        self, ref: Ref, args: Sequence[tree.Expr], evaluated: Evaluated, nargout: int
    ) -> list[Operand] | None:
        """A call of a builtin whose arguments are better not all evaluated first."""
        raise NotImplementedError

    def _method_named(self, base: Operand | Ref, step: ir.Indexing) -> Any:
        if isinstance(base, Thing) and is_record(base.hint) and isinstance(step, tree.Field):
            return self.region.method(base.hint, step.name, self.viewpoint)
        return None

    def _invoke(
        self, method: Any, owner: Any, step: ir.Indexing, evaluated: Evaluated, nargout: int
    ) -> list[Operand] | None:
        """`owner.method`, or with the arguments of the step that follows."""
        args = self.arguments(getattr(step, "args", ()), evaluated)

        def call() -> list[Operand]:
            members.require_class(self, owner.pointer, owner.hint)
            return self.call_function(method, [owner, *(args or ())], nargout)

        return None if args is None else self.attempt(call)

    def subscripts(
        self, base: Operand, args: Sequence[tree.Expr], evaluated: Evaluated
    ) -> list[Operand | None] | None:
        """None stands for a colon, and in place of the whole list for one that holds a list."""
        if any(map(_is_list, args)):
            return None
        for position, arg in enumerate(args):
            if not isinstance(arg, tree.Colon):
                self.ends.append((base, position, len(args)))
                try:
                    evaluated[id(arg)] = self.value(arg, use="item")
                finally:
                    self.ends.pop()
        return [evaluated.get(id(arg)) for arg in args]

    def as_subscripts(self, given: Sequence[Operand | None]) -> list[Subscript]:
        return [
            None if each is None or str(each.constant) == ":" else objects.numeric(self, each)
            for each in given
        ]

    def _step(
        self, base: Operand | Ref, step: ir.Indexing, evaluated: Evaluated, nargout: int
    ) -> list[Operand] | None:
        hint = base.hint if isinstance(base, Thing) else None
        if isinstance(base, Ref) and isinstance(step, tree.Paren):
            if (results := self.call_with_nodes(base, step.args, evaluated, nargout)) is not None:
                return results
        if hint is Ref and isinstance(step, tree.Paren):
            if (inputs := self.arguments(step.args, evaluated)) is None:
                return None
            return self.attempt(functools.partial(self.call_nested, step.base, inputs, nargout))
        is_any_handle = (
            isinstance(base, Thing)
            and hint is None
            and isinstance(step, tree.Paren)
            and self.probe.handles
            and all(map(_is_plain_argument, step.args))
        )
        if isinstance(base, Ref) or type(hint) in (Ref, Anonymous) or is_any_handle:
            args = self.arguments(step.args, evaluated) if isinstance(step, tree.Paren) else None
            return None if args is None else self.attempt(lambda: self.call(base, args, nargout))
        is_plain = objects.is_numeric(base) or hint in (dict, StructArray, Cell) or is_record(hint)
        if (
            not is_plain
            or nargout > 1
            or self.probe.is_list
            or (isinstance(base, Thing) and not self.probe.samples and not objects.is_numeric(base))
        ):
            self._evaluate_arguments(step, evaluated)
            return None
        spelling = self.spelling(step)
        if isinstance(step, tree.Field | tree.DynamicField):
            name = (
                step.name
                if isinstance(step, tree.Field)
                else evaluated.setdefault(id(step.name), self.value(step.name))
            )
            if (
                not isinstance(base, Thing)
                or hint is Cell
                or objects.is_numeric(base)
                or len(self.probe.kinds) != 1
            ):
                return None
            return self.attempt(
                lambda: [self._borrowed(containers.field(self, base, step, self.key(name), spelling))]
            )
        given = None if is_record(hint) else self.subscripts(base, step.args, evaluated)
        if given is None:
            return None

        def index() -> list[Operand]:
            picks = self.as_subscripts(given)
            if isinstance(step, tree.Paren) and objects.is_numeric(base):
                return [self.as_seen(subscripts.read(self, objects.numeric(self, base), picks, spelling))]
            is_part = (
                isinstance(step, tree.Paren)
                and self.probe.kind() == Held(hint)
                and hint in (Cell, StructArray)
            )
            if is_part and isinstance(base, Thing):
                return [lists.part_of(self, base, picks)]
            if (
                not isinstance(base, Thing)
                or isinstance(step, tree.Brace) != (hint is Cell)
                or objects.is_numeric(base)
            ):
                raise Uncovered
            return [
                self._borrowed(
                    (containers.content if hint is Cell else containers.element)(self, base, picks, spelling)
                )
            ]

        return self.attempt(index)

    def key(self, name: str | Operand) -> Value:
        return containers.key_of(self, name) if isinstance(name, str) else forms.text_of(self, name)

    def _borrowed(self, part: Thing) -> Thing:
        if any(each.name in self.linked for each in part.reads) or part.is_in_handle:
            self.borrowed += (Borrowed(part.pointer, part.origin),)
        return part

    # Conditions

    def condition(self, node: tree.Expr) -> Truth:
        """The test of an `if` or a `while`, where `|` and `&` also short-circuit on a scalar."""
        if isinstance(node, ir.ShortCircuit):
            return self._either(node.name, node.operands, self._scalar_truth)
        if isinstance(node, ir.Operator) and node.name in ("and", "or"):
            with self.at(node):
                if (result := self.attempt(lambda: [self._lazy_logic(node)])) is not None:
                    return result[0]
                return py.is_same(self.interpret(node, {}, None, use="condition")[0].pointer, True)
        return self._truth(node, lambda array: arithmetic.truth(self, array), prims.truth)

    def _lazy_logic(self, node: tree.Expr) -> Truth:
        if isinstance(node, ir.Operator) and node.name in ("and", "or"):
            return self._either(node.name, node.operands, self._lazy_logic)
        array = objects.numeric(self, self.value(node), for_arithmetic=True)
        if not array.is_scalar and (self.is_cautious or not array.may_be_scalar):
            raise Uncovered
        return arithmetic.truth(self, arrays.as_scalar(self, array))

    def _scalar_truth(self, node: tree.Expr) -> Truth:
        if isinstance(node, ir.ShortCircuit):
            return self.condition(node)
        return self._truth(
            node, lambda x: arithmetic.truth(self, arrays.as_scalar(self, x)), operators.short_circuit
        )

    def _truth(
        self, node: tree.Expr, native: Callable[[Array], Truth], general: Callable[[Any], bool]
    ) -> Truth:
        value = self.value(node)
        with self.at(node):
            result = self.attempt(lambda: [native(objects.numeric(self, value, for_arithmetic=True))])
            return py.is_same(self.ask(general, value).pointer, True) if result is None else result[0]

    def _either(self, name: str, operands: Sequence[tree.Expr], test: Callable[[tree.Expr], Truth]) -> Truth:
        """Each operand is evaluated only if those before have not settled the answer."""
        code, settled = self.code, name == "or"
        first = test(operands[0])
        if len(operands) == 1 or (is_constant(first) and first == settled):
            return first
        if is_constant(first):
            return self._either(name, operands[1:], test)
        result, state, borrowed = code.cell(first), self.state, self.borrowed
        with code.when(negated(first) if settled else first):
            try:
                result.set(self._either(name, operands[1:], test))
            except DeadEnd:
                if self.is_inline:
                    raise
                self.dead_end()
        self.state, self.borrowed, self.has_polled = merged([state, self.state]), borrowed, False
        return result.get()


def _may_pass_end_to_a_handle(step: tree.Expr) -> bool:
    """The `end` then belongs to an indexing around it, which the interpreter would not be told of."""
    if not isinstance(step, tree.Paren) or not has_end(step.args):
        return False
    return probe_of(step).callee is not None or objects.hint_at(step.base) is None


def _is_list(node: tree.Expr) -> bool:
    """Whether it has given other than one value, or may."""
    return isinstance(node, ir.LISTS) and (probe_of(node).is_list or len(node.note.kinds) != 1)


def _ends_with_a_call(hint: Any) -> bool:
    """As an `onCleanup` does. Compiled code would let go of it with its own variables out of sight."""
    return (
        isinstance(hint, type)
        and issubclass(hint, Object)
        and hasattr(hint, "__del__")
        and not is_record(hint)
    )


def _is_plain_argument(node: tree.Expr) -> bool:
    """Whether it means the same to an array, a function and an object."""
    return not isinstance(node, tree.Colon | tree.Range) and not has_end(node)


def _dead_end() -> Any:
    raise DeadEnd
