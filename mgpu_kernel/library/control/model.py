"""A model as a MATLAB value: its indexing, its properties and its operators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control import algebra, properties, text
from mgpu_kernel.library.control.arrays import with_members
from mgpu_kernel.library.control.forms import Fraction, Space
from mgpu_kernel.library.control.system import Channel, Signal, System, builtin, drawing, grid_of
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import unpaired_option
from mgpu_kernel.runtime.display.containers import field_lines
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.subscripts import is_colon
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    Value,
    is_numeric_or_logical,
    normalize,
    numel,
    shape_of,
    to_int,
    to_str,
)


def positions(subscript: Value, signals: Sequence[Signal], may_grow: bool = False) -> list[int]:
    """The signals that a subscript picks, by number or by name. 'y' stands for 'y(1)', 'y(2)' and so on."""
    if is_numeric_or_logical(subscript) or subscript == ":":
        count = (
            max(len(signals), int(flat(subscript).max(initial=0)))
            if may_grow and type(subscript) is not str
            else 0
        )
        return flat(index(np.arange(float(count or len(signals)))[None], [subscript])).astype(int).tolist()
    found = []
    for name in properties.texts_of(subscript):
        same = [at for at, each in enumerate(signals) if name in (each.name, each.name.rpartition("(")[0])]
        if not same:
            raise MatlabError("Control:ltiobject:subsref", f"The model has no signal named '{name}'.")
        found += same
    return found


class Model(System, Object):
    is_handle = False
    superclasses = ("lti", "numlti", "DynamicSystem", "InputOutputModel")

    @property
    def class_name(self) -> str:  # type: ignore[override]
        return self.kind

    @property
    def properties(self) -> Sequence[str]:
        return properties.names_of(self.kind)

    def _subscripts(self, args: Sequence[Value], may_grow: bool = False) -> tuple[list[int], list[int]]:
        if len(args) == 1 and 1 in self.shape:
            args = [1.0, args[0]] if self.shape[0] == 1 else [args[0], 1.0]
        if len(args) == 1:
            raise MatlabError("Control:ltiobject:subsref", "Use two subscripts, as in sys(output,input).")
        if any(each != ":" if type(each) is str else (flat(each) != 1).any() for each in args[2:]):
            raise MatlabError("MATLAB:badsubscript", "Index exceeds the number of models in the array.")
        return positions(args[0], self.outputs, may_grow), positions(args[1], self.inputs, may_grow)

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return [self.part(*self._subscripts(args)) if args else self]

    def set_paren(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        if len(args) > 2 and not is_colon(args[2]) and (flat(args[2]) != 1).any():
            return with_members([self], args, value)
        rows, columns = self._subscripts(args, may_grow=True)
        if isinstance(value, Model) and self.shape == value.shape == (1, 1) and rows == columns == [0]:
            return value
        return algebra.with_part(self, rows, columns, value)

    def stored_into(self, target: Value, args: Sequence[Value]) -> Value:
        if len(args) > 2 and not numel(target):
            return with_members([], args, self)
        return Model.of(target if numel(target) else 0.0).set_paren(args, self, True)

    def delete(self, args: Sequence[Value]) -> Value:
        gone, every = self._subscripts(args), [range(count) for count in self.shape]
        axis = int(len(gone[0]) == self.shape[0])
        return self.part(
            *([at for at in every[side] if side != axis or at not in gone[side]] for side in (0, 1))
        )

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        above = [each for each in parts if isinstance(each, Object) and each.outranks(self)]
        return above[0].concatenate(axis, parts) if above else algebra.joined(parts, axis)

    def get_field(self, name: str) -> Value | None:
        known = properties.spelling(self.kind, name)
        return None if known is None else properties.read(self, known)

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        return self.updated([name, value])

    def updated(self, pairs: Sequence[Value]) -> Model:
        """With name-value pairs set."""
        return properties.written(self, named_pairs(self.kind, pairs))

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        if name == "uminus":
            return algebra.product(self, -1.0)
        if name == "mtimes" or (name == "times" and (1, 1) in map(shape_of, operands)):
            return algebra.product(*operands)
        if name in ("plus", "minus"):
            return algebra.total(operands[0], operands[1] if name == "plus" else _negated(operands[1]))
        if name == "rdivide" and shape_of(operands[1]) == (1, 1):
            return mrdivide(*operands)
        if name == "power" and self.shape == (1, 1):
            return mpower(*operands)
        if name == "transpose":
            return algebra.transposed(self)
        raise unsupported(f"'{name}' of a {self.kind} model")

    def contents(self) -> Value:
        """What `isequal` compares."""
        return Cell.of([self.kind, *(normalize(properties.read(self, name)) for name in self.properties)])

    def describe(self) -> str:
        return text.described(self)


def _negated(value: Value) -> Model:
    return algebra.product(Model.of(value), -1.0)


def named_pairs(kind: str, pairs: Sequence[Value]) -> dict[str, Value]:
    """Name-value pairs, by the full names of a model's properties."""
    if len(pairs) % 2:
        raise unpaired_option()
    found = {}
    for name, value in zip(map(to_str, pairs[::2]), pairs[1::2], strict=True):
        if (known := properties.spelling(kind, name)) is None:
            raise MatlabError(
                "MATLAB:noPublicFieldForClass", f"Unrecognized property '{name}' for class '{kind}'."
            )
        found[known] = value
    return found


@builtin("inv", on=Model)
def inv(system: Model) -> Value:
    """inv(sys) is 1/sys."""
    return algebra.inverse(system)


@builtin("mrdivide", on=Model)
def mrdivide(left: Value, right: Value) -> Value:
    top, bottom = Model.of(left), Model.of(right)
    if top.shape == bottom.shape == (1, 1) and 0 < bottom.lags.item() <= top.lags.item():
        late = (Signal(delay=(top.lags - bottom.lags).item()),)
        top, bottom = replace(top.prompt(), outputs=late), bottom.prompt()
    return algebra.product(top, algebra.inverse(bottom))


@builtin("mldivide", on=Model)
def mldivide(left: Value, right: Value) -> Value:
    return algebra.product(algebra.inverse(Model.of(left)), right)


@builtin("mpower", on=Model)
def mpower(system: Value, count: Value) -> Value:
    """sys^n is n copies of a model in series."""
    return algebra.power(Model.of(system), to_int(count))


@builtin("exp", on=Model)
def exp(system: Model) -> Value:
    """exp(-T*s) is a delay of T, for s = tf('s')."""
    top, bottom = system.fraction
    slope, level = (np.r_[0, top] / bottom[0])[-2:]
    if system.period or system.has_delay or top.size > 2 or bottom.size > 1 or slope > 0:
        raise MatlabError(
            "Control:transformation:exp", "The argument of exp must be -T*s, with T not negative."
        )
    return replace(
        Model.of(float(np.exp(level))).converted(system.kind), outputs=(Signal(delay=float(0 - slope)),)
    )


@builtin("ctranspose", on=Model)
def ctranspose(system: Model) -> Value:
    """sys' is the transpose of sys(-s), or of sys(1/z)."""
    if system.kind == "ss" and not system.period:
        a, b, c, d = system.space
        return Model.of_space(Space(-a.T, -c.T, b.T, d.T))
    model = (system.rational() if system.period else system).converted("tf")
    if model.has_delay:
        raise MatlabError("Control:transformation:ctranspose", "The conjugate of a time delay is not causal.")

    def mirrored(at: int, row: int) -> Channel:
        parts = model.form[row][at].form.padded()
        signs = (-1.0) ** np.arange(parts[0].size - 1, -1, -1)
        return Channel(Fraction.of(*(each[::-1] if model.period else each * signs for each in parts)))

    result = Model("tf", grid_of(model.shape[::-1], mirrored), model.period)
    return (
        result.converted(system.kind)
        if system.kind == "zpk" or result.is_proper and system.kind == "ss"
        else result
    )


@drawing("get", on=Model)
def get(system: Model, name: Value = None, *, nargout: int) -> Value:
    """get(sys,name) is a property of a model, and get(sys) lists them all."""
    if name is not None:
        return properties.read(system, *named_pairs(system.kind, [name, None]))
    fields = {each: normalize(properties.read(system, each)) for each in system.properties}
    if not nargout:
        context.active.write("\n".join(field_lines(fields)) + "\n\n")
    return fields if nargout else None


@drawing("set", on=Model)
def set_(system: Model, *pairs: Value, nargout: int) -> Value:
    """set(sys,name,value,...) changes properties of the model in the variable sys."""
    changed, frame = system.updated(pairs), context.active.frame
    if nargout:
        return changed
    holders = [name for name in frame.names() if frame.get(name) is system and name != "ans"]
    if len(holders) != 1:
        raise unsupported("set of a model that is not in exactly one variable (use sys.Name = value)")
    frame.set(holders[0], changed)
    return None


@drawing("size", on=Model)
def size(system: Model, *args: Value, nargout: int) -> Value:
    if nargout or args:
        return tuple(context.active.catalog.builtins()["size"].general([system, *args], nargout))
    (rows, columns), is_space = system.shape, system.kind == "ss"
    counts = f"{rows} outputs, {columns} inputs, and {len(system.states)} states"
    title = (
        f"State-space model with {counts}"
        if is_space
        else f"Transfer function with {rows} outputs and {columns} inputs"
    )
    context.active.write(f"{title}.\n")
    return None
