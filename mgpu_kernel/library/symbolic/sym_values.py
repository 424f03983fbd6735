"""`sym` and `symfun`: an array of SymPy expressions, and one with parameters."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.graph.nodes import Shape, pad, trim
from mgpu_kernel.library.symbolic import printing
from mgpu_kernel.library.symbolic.expressions import (
    Expr,
    failure,
    is_unknown_call,
    nearest_x,
    on_sides,
    sp,
    substitute,
    symbol,
)
from mgpu_kernel.library.symbolic.numbers import as_double_function, as_number, decimal, exact
from mgpu_kernel.library.symbolic.stored_trees import as_tree, from_tree
from mgpu_kernel.runtime import indexing, stores
from mgpu_kernel.runtime.calls import AnonymousHandle, FunctionHandle
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StringArray,
    Value,
    dtype_of,
    gather,
    incompatible_sizes,
    is_text,
    no_conversion,
    normalize,
    numel,
    object_array,
    to_array,
    to_numbers,
    to_str,
)
from mgpu_kernel.syntax.lexemes import is_name

builtin = topic("Symbolic maths")

_MANY_POINTS = 50  # from which a formula is compiled for its values
_UNSIGNED = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?"
_NUMBER = re.compile(rf"(?a)([-+]?)({_UNSIGNED})(?:/({_UNSIGNED}))?")


class Sym(Object):
    """`data` has MATLAB's shape. Its variables are plain symbols: `assumptions.py` holds what is known of them."""

    class_name = "sym"
    is_handle = False
    precedence = 2
    params: tuple[Expr, ...] = ()

    def __init__(self, data: np.ndarray) -> None:
        self.data = data if data.ndim == 2 else data.reshape(trim(data.shape))

    @property
    def shape(self) -> Shape:
        return self.data.shape

    @property
    def echo_sign(self) -> str:  # type: ignore[override]
        return f"({', '.join(each.name for each in self.params)}) =" if self.params else " ="

    def items(self) -> list[Expr]:
        return self.data.ravel(order="F").tolist()

    def item(self) -> Expr:
        if self.data.size != 1:
            raise failure("sym:ExpectingScalar", "Argument must be a scalar.")
        return self.data.item()

    def like(self, data: Any) -> Sym:
        """Other elements, as a function of the same parameters if this is one."""
        return Symfun(as_data(data), self.params) if self.params else Sym(as_data(data))

    def each(self, change: Callable[[Expr], Expr]) -> Sym:
        return self.like(object_array(map(change, self.items()), self.data.shape))

    def sides(self, change: Callable[[Expr], Expr]) -> Sym:
        """Like `each`, but an equation is changed on both of its sides."""
        return self.each(functools.partial(on_sides, change))

    def matrix(self) -> Any:
        if self.data.ndim > 2:
            raise failure("sym:InputsMustBe2D", "Arguments must be 2-dimensional.")
        return sp.Matrix(*self.data.shape, self.data.ravel().tolist())

    def default_variable(self) -> Expr:
        return next(iter(self.params or nearest_x(self.items())), sp.Symbol("x"))

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return [Sym(indexing.index(Cell(self.data), _subscripts(args)).data)]

    def set_paren(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        if params := _parameters(args):
            return Symfun(as_sym(value).data, params)
        data = stores.store(Cell(self.data), False, _subscripts(args), Cell(as_sym(value).data)).data
        if data.size > self.data.size:
            data = object_array((sp.S.Zero if type(x) is np.ndarray else x for x in data.T.flat), data.shape)
        return Sym(data)

    def delete(self, args: Sequence[Value]) -> Value:
        return Sym(stores.delete(Cell(self.data), _subscripts(args)).data)

    def stored_into(self, target: Value, args: Sequence[Value]) -> Value:
        if not numel(target) or _parameters(args):
            return Sym(np.empty((0, 0), object)).set_paren(args, self, True)
        if dtype_of(target) is None:
            return super().stored_into(target, args)
        return stores.store(gather(target), False, _subscripts(args), normalize(self.to_array()))

    def defined_at(self, args: Sequence[Value], value: Value) -> Value | None:
        """`f(x) = 5` defines a function, whatever f was."""
        return Symfun(as_sym(value).data, params) if (params := _parameters(args)) else None

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        operands = list(map(as_sym, parts))
        return leader(operands).like(concatenate(axis, [Cell(each.data) for each in operands]).data)

    def to_array(self) -> np.ndarray:
        numbers = list(map(as_number, self.items()))
        return np.array(numbers, None if numbers else float).reshape(self.data.shape, order="F")

    def contents(self) -> Value:
        return Cell.of(map(sp.srepr, self.items()), self.data.shape)

    def describe(self) -> str:
        return "\n".join(printing.shown_lines(self.data))

    def one_line(self) -> str | None:
        """Within a struct or a cell."""
        return self.describe() if self.data.size == 1 else None

    def rich_echo(self, name: str) -> dict[str, Any] | None:
        if not self.data.size or self.data.ndim > 2 or not printing.preference("TypesetOutput"):
            return None
        title = (name + self.echo_sign.removesuffix(" =")).replace("_", r"\_")
        return {"text/latex": rf"$\displaystyle \mathtt{{{title}}} = {printing.latex(self.data)}$"}

    def saved_state(self) -> Any:
        return self.data.shape, list(map(as_tree, self.items())), [each.name for each in self.params]

    @classmethod
    def from_saved(cls, state: Any) -> Sym:
        shape, trees, params = state
        data = object_array(map(from_tree, trees), shape)
        return Symfun(data, tuple(map(symbol, params))) if params else Sym(data)


class Symfun(Sym):
    class_name = "symfun"
    superclasses = ("sym",)

    def __init__(self, data: np.ndarray, params: Sequence[Expr]) -> None:
        super().__init__(data)
        self.params = tuple(params)

    @property
    def shape(self) -> Shape:
        return (1, 1)

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        if len(args) != len(self.params):
            raise failure(
                "symfun:subsref:InputMatch",
                f"Symbolic function expected {len(self.params)} input arguments but received {len(args)}.",
            )
        values = [as_sym(arg).data for arg in args]
        if table := Tabulated.of(self.data, self.params, values):
            return [table]
        if self.data.size == 1 or all(each.size == 1 for each in values):
            return [Sym(substituted(self.data, self.params, values))]
        parts = (Sym(substituted(as_data(item), self.params, values)) for item in self.items())
        return [Cell.of(parts, self.data.shape)]


class Tabulated(Sym):
    """A formula at many numbers. Its doubles are known, and its exact values are computed if they are asked for."""

    def __init__(self, numbers: np.ndarray, exactly: Callable[[], np.ndarray]) -> None:
        self._numbers, self._exactly = numbers, exactly

    @classmethod
    def of(cls, data: np.ndarray, old: Sequence[Expr], new: Sequence[np.ndarray]) -> Tabulated | None:
        if data.size != 1 or max((each.size for each in new), default=0) < _MANY_POINTS:
            return None
        if (numeric := as_double_function(data.item(), old)) is None:
            return None
        if not all(x.is_number for each in new for x in each.flat):
            return None

        def at(*point: Expr) -> float | complex:
            found = numeric(point)
            return (
                as_number(substituted(data, old, list(map(as_data, point))).item())
                if found is None
                else found
            )

        return cls(np.array(broadcast(at, new).tolist()), lambda: substituted(data, old, new))

    @functools.cached_property
    def data(self) -> np.ndarray:  # type: ignore[override]
        return self._exactly()

    @property
    def shape(self) -> Shape:
        return self._numbers.shape

    def to_array(self) -> np.ndarray:
        return self._numbers.copy()


def _subscripts(args: Sequence[Value]) -> list[Value]:
    if any(
        isinstance(arg, Sym) and any(x.free_symbols for x in arg.items() if not x.is_Relational)
        for arg in args
    ):
        raise failure(
            "sym:InvalidIndexOrFunction",
            "Invalid indexing or function definition. Indexing must follow MATLAB indexing. Function "
            "arguments must be symbolic variables, and function body must be sym expression.",
        )
    return [normalize(arg.to_array()) if isinstance(arg, Sym) else arg for arg in args]


def _parameters(args: Sequence[Value]) -> list[Expr]:
    """The variables in `f(x, y) = ...`, or none if these are subscripts."""
    items = [item for arg in args for item in (arg.items() if isinstance(arg, Sym) else [None])]
    return items if all(item is not None and item.is_Symbol for item in items) else []


def as_data(result: Any) -> np.ndarray:
    """An expression, a SymPy matrix or an object array, as the last."""
    if isinstance(result, np.ndarray):
        return result
    return object_array(list(result.T), result.shape) if result.is_Matrix else object_array([result])


def column(items: Iterable[Expr]) -> Sym:
    return Sym(object_array(items).T)


def row(items: Iterable[Expr]) -> Sym:
    return Sym(object_array(items))


def leader(operands: Sequence[Sym]) -> Sym:
    """The operand whose parameters the result takes."""
    functions = [each for each in operands if each.params]
    if len({each.params for each in functions}) > 1:
        raise failure("symfun:InputMatch", "Symbolic function input arguments must match.")
    return (functions or operands)[0]


def from_text(text: str) -> Expr:
    """A variable from its name, or a number from its digits."""
    text = text.strip()
    if number := _NUMBER.fullmatch(text):
        return decimal(number[2]) / decimal(number[3] or "1") * (-1 if number[1] == "-" else 1)
    if not is_name(text):
        error = failure(
            "sym:errmsg9",
            "Character vectors and strings in the first argument can only specify a variable or number.",
        )
        error.hint = "To evaluate text that holds an expression, use str2sym."
        raise error
    return {"inf": sp.oo, "Inf": sp.oo, "NaN": sp.nan, "nan": sp.nan}.get(text, symbol(text))


def as_sym(value: Value) -> Sym:
    if isinstance(value, Sym):
        return value
    if type(value) is float:
        return row([exact(value)])
    if is_text(value):
        return row([from_text(to_str(value))])
    if isinstance(value, Cell | StringArray):
        return Sym(object_array((as_sym(each).item() for each in value.items()), value.shape))
    if isinstance(value, FunctionHandle):
        names = value.code.params if isinstance(value, AnonymousHandle) else ["x"]
        return as_sym(value.one(*(row([symbol(name)]) for name in names)))
    if dtype_of(value) is None:
        raise no_conversion("sym", value)
    numbers = to_numbers(to_array(value))
    return Sym(object_array(map(exact, numbers.ravel(order="F").tolist()), numbers.shape))


def scalar(value: Value) -> Expr:
    return as_sym(value).item()


def as_variables(value: Value) -> list[Expr]:
    """Variables, or what may stand for one in calculus: y(t) and its derivatives."""
    items = as_sym(value).items()
    if not all(item.is_Symbol or is_unknown_call(item) or item.is_Derivative for item in items):
        raise failure("sym:ExpectingVariable", "Argument must be a symbolic variable.")
    return items


def variable(value: Value) -> Expr:
    return as_variables(row([scalar(value)]))[0]


def broadcast(compute: Callable[..., Expr], arrays: Sequence[np.ndarray]) -> np.ndarray:
    if all(each.size == 1 for each in arrays):
        return object_array([compute(*(each.item() for each in arrays))])
    rank = max(each.ndim for each in arrays)
    try:
        spread = np.broadcast_arrays(*(each.reshape(pad(each.shape, rank)) for each in arrays))
    except ValueError:
        raise incompatible_sizes() from None
    return object_array(map(compute, *(each.T.flat for each in spread)), spread[0].shape)


def substituted(data: np.ndarray, old: Sequence[Expr], new: Sequence[np.ndarray]) -> np.ndarray:
    """Where the new values are arrays, each element becomes a block of their size."""

    def at(item: Expr, *values: Expr) -> Expr:
        result = substitute(item, old, values)
        if result.has(sp.zoo) and not item.has(sp.zoo):
            if not item.has(sp.log):
                raise failure("kernel:DivisionByZero", "Division by zero.")
            return on_sides(lambda side: side.xreplace({sp.zoo: -sp.oo}), result)
        return result

    if data.size == 1 or not data.size or all(each.size == 1 for each in new):
        return broadcast(at, [data, *new]) if data.size else data
    return np.block([[broadcast(at, [as_data(item), *new]) for item in line] for line in data])
