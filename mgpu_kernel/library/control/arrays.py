"""Arrays of models, along one dimension beyond the outputs and the inputs."""

from __future__ import annotations

from collections.abc import Sequence

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control import algebra
from mgpu_kernel.library.control.system import System, builtin
from mgpu_kernel.runtime import stores
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.subscripts import is_colon
from mgpu_kernel.runtime.values import Cell, Object, Value, normalize, to_float


def members(value: Value) -> list[Value]:
    return value.models if isinstance(value, ModelArray) else [value]


def array_of(models: Sequence[Value]) -> Value:
    """One model alone is no array."""
    if len({each.shape for each in models}) != 1:
        raise algebra.misfit()
    return models[0] if len(models) == 1 else ModelArray(list(models))


def with_members(old: Sequence[Value], args: Sequence[Value], value: Value) -> Value:
    """`sys(:,:,k) = value`. Models that are skipped have no gain."""
    if len(args) != 3 or not all(map(is_colon, args[:2])):
        raise unsupported("A store into an array of models, other than sys(:,:,k) = model,")
    stored = stores.store(Cell.of(old), False, args[2:], Cell.of(members(value))).items()
    return array_of(
        [each if isinstance(each, System) else algebra.product(members(value)[0], 0.0) for each in stored]
    )


def _each(name: str, args: Sequence[Value]) -> list[Value]:
    """A function of each model of the arrays among its arguments."""
    counts = {len(each.models) for each in args if isinstance(each, ModelArray)}
    if len(counts) > 1:
        raise MatlabError(
            "Control:combination:IncompatibleModelArrayDims", "The arrays of models differ in size."
        )
    return [
        call_builtin(name, *(each.models[at] if isinstance(each, ModelArray) else each for each in args))
        for at in range(counts.pop())
    ]


class ModelArray(Object):
    is_handle = False
    precedence = 2
    superclasses = ("lti", "DynamicSystem")

    def __init__(self, models: list[Value]) -> None:
        self.models = models

    @property
    def class_name(self) -> str:  # type: ignore[override]
        return self.models[0].class_name

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.models[0].shape, len(self.models))

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        chosen = index(Cell.of(self.models, (len(self.models), 1)), args[2:] or [":"]).items()
        return [array_of([each.paren(args[:2], 1)[0] for each in chosen])]

    def set_paren(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        return with_members(self.models, args, value)

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        return array_of(_each(name, operands))

    def contents(self) -> Value:
        return Cell.of(self.models)

    def describe(self) -> str:
        return "\n\n".join(f"(:,:,{at},1) =\n\n{each.describe()}" for at, each in enumerate(self.models, 1))


def _define(name: str, gives_models: bool) -> None:
    @builtin(name, on=ModelArray)
    def for_each(*args: Value) -> Value:
        found = _each(name, args)
        return (
            array_of(found)
            if gives_models
            else normalize(concatenate(0 if name in ("isstable", "stepinfo") else 2, found))
        )


for _name in ("mtimes", "mrdivide", "feedback", "series", "parallel", "tf", "zpk", "ss", "c2d", "minreal"):
    _define(_name, True)
for _name in ("dcgain", "pole", "isstable", "stepinfo"):
    _define(_name, False)


@builtin("stack", on=System)
@builtin("stack", on=ModelArray)
def stack(dimension: Value, *models: Value) -> Value:
    """stack(1,sys1,sys2,...) is an array of models, whose k-th is sys(:,:,k).

    Example:
        G = stack(1, tf(1, [1 1]), tf(1, [1 2])); assert(pole(G(:, :, 2)) == -2)
    """
    if to_float(dimension) != 1:
        raise unsupported("An array of models with more dimensions")
    return array_of([model for each in models for model in members(each)])
