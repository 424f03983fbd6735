"""Python's objects as MATLAB values, and the conversions that a call makes by itself."""

from __future__ import annotations

import array
import contextlib
import functools
import inspect
import io
import operator
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import Shape
from mgpu_kernel.library.containers.dictionaries import Dictionary
from mgpu_kernel.runtime import context, indexing, python_values
from mgpu_kernel.runtime.arguments import is_option_name
from mgpu_kernel.runtime.calls import Function, FunctionHandle, fixed_ref, too_many_outputs
from mgpu_kernel.runtime.dispatch import USER_METHODS
from mgpu_kernel.runtime.values import (
    Cell,
    Object,
    StringArray,
    Value,
    class_of,
    dtype_of,
    is_text,
    normalize,
    to_array,
    to_str,
    undefined_for,
)

_SEQUENCES = (list, tuple, str, bytes, bytearray, array.array, range)
_OPERATORS: dict[str, Callable[..., Any]] = {
    "plus": operator.add, "minus": operator.sub, "mtimes": operator.mul, "times": operator.mul,
    "mrdivide": operator.truediv, "rdivide": operator.truediv, "mpower": operator.pow, "power": operator.pow,
    "mod": operator.mod, "uminus": operator.neg, "uplus": operator.pos, "abs": abs,
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}  # fmt: skip


class _Printed(io.TextIOBase):
    """Python's `print` goes where MATLAB's output does. The front end may write to the real streams."""

    def __init__(self, is_error: bool) -> None:
        self._is_error, self._real = is_error, (sys.stdout, sys.stderr)

    def write(self, text: str) -> int:
        with _real_streams(self._real):
            context.active.write(text, error=self._is_error)
        return len(text)


@contextlib.contextmanager
def _real_streams(streams: tuple[Any, Any]) -> Iterator[None]:
    with contextlib.redirect_stdout(streams[0]), contextlib.redirect_stderr(streams[1]):
        yield


@contextlib.contextmanager
def running_python() -> Iterator[None]:
    """For the user's Python: it can import from the current folder, and any exception is a MATLAB error."""
    folder = os.getcwd()
    context.active.effects += 1
    sys.path.append(folder)
    try:
        with _real_streams((_Printed(False), _Printed(True))):
            yield
    except (MatlabError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise MatlabError(
            "MATLAB:Python:PyException", f"Python Error: {type(error).__name__}: {error}"
        ) from None
    finally:
        with contextlib.suppress(ValueError):
            sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(folder))


class Keywords(Object):
    """What `pyargs` gives."""

    class_name = "pyargs"

    def __init__(self, pairs: dict[str, Any]) -> None:
        self.pairs = pairs

    def describe(self) -> str:
        return "  pyargs with pairs:\n\n" + "\n".join(
            f"    {name}: {each!r}" for name, each in self.pairs.items()
        )


def _name_of(kind: type) -> str:
    return "py." + (f"{kind.__module__}." if kind.__module__ != "builtins" else "") + kind.__qualname__


@functools.lru_cache(1024)
def _announce_methods(kind: Any) -> None:
    """So that `count(list, x)` asks its argument before it means MATLAB's function."""
    USER_METHODS.update(
        name for name in dir(kind) if inspect.isroutine(inspect.getattr_static(kind, name, None))
    )


class PyObject(Object):
    precedence = 4

    def __init__(self, item: Any) -> None:
        self.item = item
        _announce_methods(item.__class__)

    @property
    def class_name(self) -> str:  # type: ignore[override]
        return _name_of(type(self.item))

    @property
    def superclasses(self) -> Sequence[str]:  # type: ignore[override]
        return [*map(_name_of, type(self.item).__mro__[1:]), "handle"]

    @property
    def properties(self) -> list[str]:
        names = (name for name in dir(self.item) if name[0] != "_")
        return [
            name for name in names if not inspect.isroutine(inspect.getattr_static(self.item, name, None))
        ]

    @property
    def shape(self) -> Shape:
        return (1, len(self.item) if isinstance(self.item, _SEQUENCES) else 1)

    def _places(self, args: Sequence[Value]) -> list[int]:
        positions = normalize(np.arange(len(self.item), dtype=float))
        return to_array(indexing.index(positions, args)).ravel(order="F").astype(int).tolist()

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        if callable(self.item):
            return call(self.item, args, nargout)
        if not isinstance(self.item, _SEQUENCES):
            return super().paren(args, nargout)
        whole: Any = self.item
        parts = [whole[at] for at in self._places(args)]
        if isinstance(whole, array.array):
            return [from_python(parts[0] if len(parts) == 1 else array.array(whole.typecode, parts))]
        kind: Any = next((kind for kind in (tuple, bytes, bytearray) if isinstance(whole, kind)), list)
        return [PyObject("".join(parts) if isinstance(whole, str) else kind(parts))]

    def _key(self, args: Sequence[Value]) -> Any:
        keys = tuple(map(to_python, args))
        return keys[0] if len(keys) == 1 else keys

    def brace(self, args: Sequence[Value]) -> Sequence[Value]:
        with running_python():
            if isinstance(self.item, _SEQUENCES):
                return [from_python(self.item[at]) for at in self._places(args)]
            return [from_python(self.item[self._key(args)])]

    def set_brace(self, args: Sequence[Value], value: Value, owned: bool) -> Value:
        with running_python():
            item: Any = self.item
            for key in self._places(args) if isinstance(item, _SEQUENCES) else [self._key(args)]:
                item[key] = to_python(value)
        return self

    def field_list(self, name: str) -> Sequence[Value] | None:
        with running_python():
            if not hasattr(self.item, name):
                return None
            found = getattr(self.item, name)
        return [fixed_ref(_Routine(found)) if inspect.isroutine(found) else from_python(found)]

    def get_field(self, name: str) -> Value | None:
        with running_python():
            return from_python(getattr(self.item, name)) if hasattr(self.item, name) else None

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        with running_python():
            setattr(self.item, name, to_python(value))
        return self

    def user_method(self, name: str) -> Function | None:
        """`keys(d)` calls the method of that name."""
        is_method = inspect.isroutine(inspect.getattr_static(type(self.item), name, None))
        return _Routine(getattr(type(self.item), name)) if is_method else None

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        if name not in _OPERATORS:
            raise undefined_for(name, self)
        return call(_OPERATORS[name], operands, 1)[0]

    def to_array(self) -> np.ndarray:
        with running_python():
            numbers = np.array(self.item, ndmin=2, order="F")
        if numbers.dtype.kind == "O" and all(isinstance(each, int | float) for each in numbers.flat):
            return numbers.astype(float)
        return (
            to_array(python_values.from_python(numbers))
            if numbers.dtype.kind in "biufc"
            else super().to_array()
        )

    def describe(self) -> str:
        with running_python():
            text = str(self.item)
        lines = [f"    {line}" for line in text.split("\n")]
        return "\n".join([f"  Python {type(self.item).__name__} with value:", "", *lines])


class _Routine(Function):
    def __init__(self, routine: Any) -> None:
        self.routine, self.name = routine, getattr(routine, "__name__", "")

    def call(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return call(self.routine, args, nargout)


def call(function: Any, args: Sequence[Value], nargout: int) -> Sequence[Value]:
    """A result of None is no value, unless one is asked for."""
    if nargout > 1:
        raise too_many_outputs()
    rest, keywords = list(args), {}
    if rest and isinstance(rest[-1], Keywords):
        keywords.update(rest.pop().pairs)
    while len(rest) > 1 and is_option_name(rest[-2]):
        keywords = {to_str(rest[-2]): to_python(rest[-1])} | keywords
        del rest[-2:]
    given = list(map(to_python, rest))
    with running_python():
        result = function(*given, **keywords)
    return [] if result is None and not nargout else [from_python(result)]


def from_python(item: Any) -> Value:
    """Only floats, complex numbers and truth values become MATLAB's own."""
    if isinstance(item, bool | np.bool_):
        return bool(item)
    if isinstance(item, float | complex):
        return normalize(complex(item)) if isinstance(item, complex) else float(item)
    return item if isinstance(item, Object) else PyObject(item)


def to_python(value: Value) -> Any:
    if isinstance(value, PyObject):
        return value.item
    if isinstance(value, Keywords):
        raise MatlabError("MATLAB:Python:pyargs", "pyargs must be the last argument of a Python function.")
    if isinstance(value, StringArray) and is_text(value):
        return value.data.item()
    if is_text(value):
        return to_str(value)
    if isinstance(value, Mapping):
        return {name: to_python(each) for name, each in value.items()}
    if isinstance(value, Dictionary):
        return {to_python(key): to_python(each) for key, each in value.entries.values()}
    if isinstance(value, Cell):
        return tuple(map(to_python, value.items()))
    if isinstance(value, FunctionHandle):
        return lambda *items: to_python(value.one(*map(from_python, items)))
    if class_of(value) == "missing":
        return None
    result = python_values.to_python(value)
    if dtype_of(value) is None or not isinstance(result, np.ndarray | np.generic):
        return result
    if result.size == 1:
        return result.item()
    if result.shape == (1, result.size) and result.dtype.kind in "iuf":
        return array.array(result.dtype.char, result.tobytes())
    return result
