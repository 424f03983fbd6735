"""Parameters come as arrays, or nested in structs and cells, or as the table of a network."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StructArray,
    Value,
    cell_column,
    class_of,
    object_array,
    shape_of,
)


class Learner(Object):
    """An object that holds parameters."""

    def learnables(self) -> Value:
        """A table of Layer, Parameter and Value."""
        raise NotImplementedError

    def with_values(self, values: Sequence[Value]) -> Value:
        raise NotImplementedError


def _as_table(value: Value) -> Value | None:
    if isinstance(value, Learner):
        return value.learnables()
    return value if class_of(value) == "table" and value.names == ["Layer", "Parameter", "Value"] else None


def plain(nest: Value) -> Value:
    """The layout of the gradients and averages of some parameters."""
    return nest.learnables() if isinstance(nest, Learner) else nest


def _is_nest(value: Value) -> bool:
    return isinstance(value, dict | Cell | StructArray | Learner) or _as_table(value) is not None


def _children(nest: Value, like: Value) -> list[Value]:
    """What a struct or a cell holds, in the order of another that must be laid out alike."""
    if (table := _as_table(nest)) is not None and (model := _as_table(like)) is not None:
        nest, like = table.columns["Value"], model.columns["Value"]
    if class_of(nest) != class_of(like) or shape_of(nest) != shape_of(like):
        raise _mismatch()
    if not isinstance(like, dict):
        return nest.items()
    if nest.keys() != like.keys():
        raise _mismatch()
    return [nest[name] for name in like]


def _mismatch() -> MatlabError:
    return MatlabError(
        "deep:dlupdate:InconsistentInputs",
        "The inputs must have the same fields and cells as the parameters.",
    )


def leaves(nest: Value, like: Value = None) -> Iterator[Value]:
    """The arrays in a nest, in the order of those of `like`."""
    like = nest if like is None else like
    if _is_nest(like):
        for child, model in zip(_children(nest, like), _children(like, like), strict=True):
            yield from leaves(child, model)
    elif _is_nest(nest):
        raise _mismatch()
    else:
        yield nest


def rebuilt(like: Value, arrays: Iterator[Value]) -> Value:
    """A nest with the next arrays in the places of its own."""
    if not _is_nest(like):
        return next(arrays)
    children = [rebuilt(child, arrays) for child in _children(like, like)]
    if isinstance(like, Learner):
        return like.with_values(children)
    if _as_table(like) is not None:
        return like.like(like.columns | {"Value": cell_column(children)})
    if isinstance(like, dict):
        return dict(zip(like, children, strict=True))
    return like.like(object_array(children, like.shape))


def mapped(function: Callable[..., Sequence[Value]], nests: Sequence[Value], count: int) -> tuple[Value, ...]:
    """Call a function on the matching arrays of some nests, and make `count` nests of its results."""
    first = nests[0]
    results = [function(*arrays) for arrays in zip(*(leaves(nest, first) for nest in nests), strict=True)]
    return tuple(
        rebuilt(plain(first) if at else first, iter([result[at] for result in results]))
        for at in range(count)
    )
