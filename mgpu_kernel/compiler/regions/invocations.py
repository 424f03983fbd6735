"""What a name means in compiled code, and calls of builtins, functions, methods and handles."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from mgpu_kernel.backends.llvm import cpython as py
from mgpu_kernel.backends.llvm.builder import Builder, Cell
from mgpu_kernel.backends.llvm.values import ADDRESS, Pointer, Value, negated
from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.kinds import Anonymous, Held, Numeric, join, kind_of
from mgpu_kernel.compiler.probes import identity_of, probe_of
from mgpu_kernel.compiler.procedure import CAPTURED, LINKS
from mgpu_kernel.compiler.regions import (
    arithmetic,
    arrays,
    containers,
    draws,
    forms,
    members,
    objects,
    traced,
)
from mgpu_kernel.compiler.regions.arrays import Array, Read
from mgpu_kernel.compiler.regions.calls import Calls, NotInline
from mgpu_kernel.compiler.regions.host import Use
from mgpu_kernel.compiler.regions.objects import Operand, Thing
from mgpu_kernel.compiler.regions.scope import Borrowed, DeadEnd, Uncovered
from mgpu_kernel.compiler.regions.slots import Layout
from mgpu_kernel.compiler.regions.variables import merged
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.runtime.calls import AnonymousHandle, NamedHandle, Ref
from mgpu_kernel.runtime.registry import Builtin
from mgpu_kernel.syntax import tree

_KEYWORDS_OF_CLEAR = ("all", "classes", "functions", "global", "import", "java", "variables")
_DEEPEST_INLINE = 6
_ORIGIN, _CAPTURED = (py.slot_word(AnonymousHandle, name) for name in ("origin", "captured"))
_REF = py.slot_word(NamedHandle, "ref")


@dataclasses.dataclass
class Closure:
    """The names of an anonymous function that is being written."""

    params: dict[str, Operand]
    captured: Value | None  # the dict; or None if it is written where its text stands, among what it captures
    kinds: dict[str, Any]
    depth: int = 0


class Invocations(Calls):
    def __init__(self, region: Any, code: Builder, layout: Layout, block: Pointer) -> None:
        super().__init__(region, code, layout, block)
        self.locals: set[str] = set()
        self.linked: dict[str, Any] = {}  # the variables that live in dicts, each with its kind or its `Ref`
        self.closure: Closure | None = None
        self.is_inline = False  # whether that is written in its caller
        # What `end` may mean: an array, the position of a subscript, and the number of subscripts.
        self.ends: list[tuple[Operand, int, int]] = []

    # Names

    def home(self, name: str) -> Value:
        """The dict of a linked variable."""
        if name in self.layout.homes:
            return self.code.address_of(self.layout.homes[name])
        links = self.read(LINKS)
        assert isinstance(links, Thing)
        return self.present(py.item_of(links.pointer, containers.key_of(self, name)))

    def _in_dict(self, node: ir.Variable, home: Value, seen: Any) -> Operand | Ref:
        key = containers.key_of(self, node.name)
        item = self.present(py.item_of(home, key))
        if type(seen) is Ref and not seen.workspace:
            self.require(py.is_same(item, seen))
            return seen
        if type(seen) is Ref:
            return Thing(item, Ref)
        self.require(negated(py.has_type(item, Ref)))
        probe = probe_of(node)
        probe.kinds = [join(probe.kind(), seen)]
        return Thing(item, objects.hint_at(node), node, holder=home, key=key)

    def named(self, node: ir.Variable) -> Operand | Ref:
        """A variable, or the function that its name means."""
        name = node.name
        if self.closure is not None and name in self.closure.params:
            return self.closure.params[name]
        if self.closure is not None and self.closure.captured is not None and name in self.closure.kinds:
            return self._in_dict(node, self.closure.captured, self.closure.kinds[name])
        if self.is_inline:
            raise NotInline
        if name in self.linked:
            found = self._in_dict(node, self.home(name), self.linked[name])
            if isinstance(found, Thing):
                found.reads = frozenset({Read(name, name)})
                self.borrowed += (Borrowed(found.pointer, None if found.hint is Ref else node),)
            return found
        return self.read(name) if name in self.locals else self.region.ref(self.layout, name)

    @property
    def shared_names(self) -> Collection[str]:
        return self.linked.keys() - (self.closure.params if self.closure else ())

    def parameter(self, node: ir.Variable) -> Value:
        if node.name in self.shared_names:
            return self.home(node.name)
        with self.at(node):
            found = self.named(node)
        return self.code.address_of(found) if isinstance(found, Ref) else objects.boxed(self, found)

    @contextlib.contextmanager
    def not_as_operand(self) -> Iterator[None]:
        """Meanwhile the nodes that are read must stay in their statement, as those of a target must."""
        count = len(self.borrowed)
        yield
        self.borrowed = (*self.borrowed[:count], *(Borrowed(each.thing) for each in self.borrowed[count:]))

    def spelling(self, node: tree.Expr) -> str:
        return "" if self.is_inline else node.name if isinstance(node, ir.Variable) else repr(node)

    def is_variable(self, name: str) -> bool:
        if self.closure is not None and (self.closure.captured is not None or name in self.closure.params):
            return type(self.closure.kinds.get(name)) is not Ref
        return type(self.linked[name]) is not Ref if name in self.linked else name in self.locals

    def link(self, name: str, value: Any) -> None:
        self.linked[name] = value if type(value) is Ref else kind_of(value)

    # Calls

    def values(self, node: tree.Expr, nargout: int | None, *, use: Use = "value") -> list[Operand]:
        raise NotImplementedError

    def without_calls(self, write: Callable[[], Any]) -> Any:
        outer, self.forbids_calls = self.forbids_calls, True
        try:
            return write()
        except NotInline:
            raise Uncovered from None
        finally:
            self.forbids_calls = outer

    def call_method(self, name: str, args: Sequence[Operand], nargout: int) -> list[Operand] | None:
        method = members.method_for(self, name, args)
        return None if method is None else self.call_function(method, args, nargout)

    def as_seen(self, result: Any) -> Any:
        """An array that has always been a scalar is taken for one."""
        seen = self.probe.kind()
        if (
            isinstance(result, Array)
            and not result.is_small
            and type(seen) is Numeric
            and not self.is_cautious
        ):
            if seen.shape == (1, 1):
                return arrays.as_scalar(self, result)
            result.may_be_scalar |= seen.may_be_scalar
        return result

    def call(self, callee: Operand | Ref, args: Sequence[Operand], nargout: int) -> list[Operand]:
        self.region.handles_known[self.probe] = len(self.probe.handles)
        if isinstance(callee, Thing) and type(callee.hint) is Anonymous:
            return self._call_anonymous(callee, args, nargout)
        if isinstance(callee, Thing) and type(callee.hint) is Ref:
            self.require(py.has_type(callee.pointer, NamedHandle))
            self.require(py.is_same(py.attribute(callee.pointer, _REF), callee.hint))
            callee = callee.hint
        if not isinstance(callee, Ref):
            return self._call_any(callee, args, nargout)
        function, is_overloaded = self.region.meaning(callee)
        if (results := self.call_method(callee.name, args, nargout) if is_overloaded else None) is not None:
            return results
        if isinstance(function, Builtin):
            return self._call_builtin(function, args, nargout)
        if getattr(function, "is_constant", False) and not args and self.probe.samples:
            return [objects.literal(self, function.one())]
        if is_overloaded:
            members.require_no_others(self, args)
        return self.call_function(function, args, nargout)

    def _call_any(self, handle: Operand, args: Sequence[Operand], nargout: int) -> list[Operand]:
        """Whichever it is of the handles that have been called here."""
        code, node, hints = self.code, self.node, self.probe.handles
        if not (isinstance(handle, Thing) and hints and nargout and isinstance(node, tree.Expr)):
            raise Uncovered
        identity = Cell(code, ADDRESS)
        identity.set(0)
        for kind, word in ((AnonymousHandle, _ORIGIN), (NamedHandle, _REF)):
            with code.when(py.has_type(handle.pointer, kind)):
                identity.set(py.attribute(handle.pointer, word))
        tests = [py.is_same(identity.get(), identity_of(each)) for each in hints]
        self.require(functools.reduce(operator.or_, tests))
        self._before_call()
        state, saved, ends = self.state, self.saved, []
        for hint, test in zip(hints, tests, strict=True):
            self.state, self.saved, self.borrowed, self.has_polled = state, saved, (), False
            with code.when(test):
                results = self.call(Thing(handle.pointer, hint, reads=handle.reads), args, nargout)
                if len(self.saved) == len(saved):
                    self.save(node, results[:nargout])
            *earlier, last = self.saved
            if len(earlier) != len(saved) or last.node is not node or len(last.names) != nargout:
                raise Uncovered
            ends.append(self.state)
        self.state = {  # what a branch has read is not at hand after it
            name: each if each is state.get(name) else each._replace(value=None)
            for name, each in merged(ends).items()
        }
        self.borrowed, self.has_polled = (), False
        return [self._read_hidden(name) for name in last.names]

    def call_function(self, function: Any, args: Sequence[Operand], nargout: int) -> list[Operand]:
        try:
            function = function and function.seen_from(self.viewpoint)
        except MatlabError:
            raise Uncovered from None
        tier = getattr(function, "tier", None)
        if tier is None or not tier.takes(len(args), nargout) or function.is_nested:
            raise Uncovered
        return self.call_version(tier.procedure_for(nargout), args, nargout)

    def call_nested(self, node: tree.Expr, args: Sequence[Operand], nargout: int) -> list[Operand]:
        """The name of a nested function. It is covered if it shares the workspace that this code's links lead to."""
        ref: Any = (
            self.linked.get(node.name) if isinstance(node, ir.Variable) and self.closure is None else None
        )
        if not getattr(ref, "workspace", None) or ref.workspace() is not self.region.links.get(""):
            raise Uncovered
        function: Any = ref.find(ref, ()).function
        if not (
            function.tier.takes(len(args), nargout)
            and function.shared & function.names <= {*self.region.links}
        ):
            raise Uncovered
        return self.call_version(function.tier.procedure_for(nargout), [self.read(LINKS), *args], nargout)

    def _call_anonymous(self, handle: Thing, args: Sequence[Operand], nargout: int) -> list[Operand]:
        origin, captured = handle.hint
        tier, depth = origin.site, self.closure.depth + 1 if self.closure and self.is_inline else 0
        if not tier.takes(len(args), nargout) or not nargout or depth > _DEEPEST_INLINE or self.is_cautious:
            raise Uncovered
        self.require(py.has_type(handle.pointer, AnonymousHandle))
        self.require(py.is_same(py.attribute(handle.pointer, _ORIGIN), origin))
        names = py.attribute(handle.pointer, _CAPTURED)
        checkpoint, outer = (
            self.checkpoint(),
            (self.closure, self.is_inline, self.forbids_calls, self.ends, self.unit),
        )
        try:
            params = [
                self._reusable(each, tier.uses[name])
                for name, each in zip(tier.node.params, args, strict=True)
            ]
            self.closure = Closure(
                dict(zip(tier.node.params, params, strict=True)), names, dict(captured), depth
            )
            self.is_inline, self.forbids_calls, self.ends, self.unit = True, True, [], tier.unit
            return self.values(tier.node.body, nargout if nargout > 1 else None)
        except (NotInline, DeadEnd):
            self.undo(checkpoint)
        finally:
            self.closure, self.is_inline, self.forbids_calls, self.ends, self.unit = outer
        return self.call_version(tier.procedure_for(nargout), [Thing(names, handle.hint), *args], nargout)

    def _reusable(self, operand: Operand, uses: int) -> Operand:
        is_dear = isinstance(operand, Array) and (uses != 1 and (operand.cost or operand.is_risky))
        return arrays.stored(self, operand) if isinstance(operand, Array) and is_dear else operand

    def open_closure(self) -> None:
        """This function is an anonymous one, whose first argument holds what it captured."""
        names = self.read(CAPTURED)
        assert isinstance(names, Thing)
        self.closure = Closure({}, names.pointer, dict(names.hint.captured))

    def _call_builtin(self, builtin: Builtin, args: Sequence[Operand], nargout: int) -> list[Operand]:
        name, layout = builtin.name, self.layout
        if name in ("nargin", "nargout", "narginchk") and layout.nargin >= 0 and self.closure is None:
            layout.has_read_counts = True
            if name != "narginchk" and not args:
                return [arrays.counted(getattr(layout, name))]
            if name == "narginchk" and [type(each.constant) for each in args] == [float, float]:
                self.require(bool(args[0].constant <= layout.nargin <= args[1].constant))
                return []
        if (
            name == "exist"
            and len(args) == 2
            and str(args[1].constant) == "var"
            and str(args[0].constant) in self.locals
        ):
            return [arithmetic.cast(self, arrays.logical(self.is_defined(args[0].constant)), F64)]
        if name == "clear" and args and not nargout and all(self._can_clear(each.constant) for each in args):
            self.before_effect()
            for each in args:
                layout.cleared.add(each.constant)
                self.forget(each.constant)
            return []
        if name == "feval" and args and (called := self.probe.function_name).isidentifier():
            (is_same,) = forms.call(self, "strcmp", [args[0], objects.literal(self, called)], 1)
            self.require(objects.numeric(self, is_same).number)
            return self.call(layout.procedure.ref(called), args[1:], nargout)
        if name == "feval" and args and isinstance(args[0], Thing):
            return self.call(args[0], args[1:], nargout)
        if name in ir.DRAWS:
            return self._draw(builtin, [objects.numeric(self, each) for each in args], nargout)
        results = self.attempt(lambda: forms.call(self, name, args, nargout))
        results = traced.call(self, builtin, args, nargout) if results is None else results
        if name == "complex":  # with no imaginary part, code here would take it for real
            results = [arithmetic.truly_complex(self, objects.numeric(self, results[0]))]
        elif name not in ("deal", "double", "single", "_conform"):  # these give their arguments as they are
            results = [arrays.as_result(x, args) if isinstance(x, Array) else x for x in results]
        return [self.as_seen(results[0]), *results[1:]] if results else []

    def _can_clear(self, name: object) -> bool:
        """Whether a word names a variable that this code assigns, and that holds numbers if anything."""
        if (
            type(name) is not str
            or name not in self.locals - self.layout.read_only
            or name in _KEYWORDS_OF_CLEAR
        ):
            return False
        return self.closure is None and all(type(kind) is not Held for kind in self.holding(name).kinds)

    def _draw(self, builtin: Builtin, args: list[Array], nargout: int) -> list[Operand]:
        stream, scaled = self.region.stream(builtin, ir.DRAWS[builtin.name]), None
        if builtin.name == "randi":
            if not args or args[0].dtype != F64 or args[0].dims not in ((1, 1), (1, 2)):
                raise Uncovered
            low, high = [1, *(arrays.whole_number(self, each) for each in args.pop(0).items())][-2:]
            self.require(low <= high)
            scaled = lambda x: (x * (high - low + 1)).call("floor") + low  # noqa: E731
        self.before_effect()
        if nargout > 1 or self.probe.size > draws.LARGEST:
            raise Uncovered
        assert isinstance(self.node, tree.Expr)
        return self.save(
            self.node,
            [draws.draw(self, stream, ir.DRAWS[builtin.name], forms.requested_dims(self, args), scaled)],
        )
