"""What the solvers share: calling back into MATLAB code, reading options, and full or sparse matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.bare_scipy import lapack
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.calls import FunctionHandle, to_function
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    EMPTY,
    Object,
    Value,
    is_text,
    to_float,
    to_str,
)

TITLE = "Calculus and fitting"
builtin = topic(TITLE, pure=True)
solver = topic(TITLE)  # for functions that call back, print or warn


class Callback:
    """A user's function, given as a handle, a name or a formula, with trailing parameters bound."""

    def __init__(self, function: Value, extras: Sequence[Value] = ()) -> None:
        if is_text(function) and not to_str(function).isidentifier():
            function = call_builtin("inline", to_str(function))
        call: Callable[[Sequence[Value], int], Sequence[Value]]
        if isinstance(function, Object) and not isinstance(function, FunctionHandle):
            call, one = function.paren, lambda *args: function.paren(args, 1)[0]
        else:
            handle = to_function(function)
            call, one = handle.call, handle.one
        self._call, self._extras = call, tuple(extras)
        self.one = (lambda *args: one(*args, *extras)) if extras else one

    def many(self, count: int, *args: Value) -> Sequence[Value]:
        return self._call((*args, *self._extras), count)


class LibraryFunction(FunctionHandle):
    """A function of the library's own, where a solver expects a user's."""

    def __init__(self, function: Callable[..., Sequence[Value]]) -> None:
        self.one = lambda *args: function(*args)[0]
        self.call = lambda args, nargout: function(*args)

    @property
    def text(self) -> str:
        return "odefun"


class Options:
    """A struct from `odeset` or `optimset`, or the like. Names match in any letter case, and `[]` means the default."""

    def __init__(self, struct: Value = None) -> None:
        fields = struct.fields if isinstance(struct, Record) else struct if given(struct) else {}
        if not isinstance(fields, dict):
            raise MatlabError("MATLAB:invalidOptions", "Options must be a structure, or [].")
        self._values = {
            name.lower(): value for name, value in fields.items() if value is not EMPTY and given(value)
        }

    def get(self, *names: str) -> Value | None:
        """The value under the first of some synonyms that is set."""
        for name in names if self._values else ():
            if name.lower() in self._values:
                return self._values[name.lower()]
        return None

    def number(self, default: float, *names: str) -> float:
        value = self.get(*names)
        return default if value is None else to_float(value)

    def word(self, default: str, *names: str) -> str:
        value = self.get(*names)
        return default if value is None else to_str(value).lower()

    def is_on(self, *names: str) -> bool:
        value = self.get(*names)
        if value is None:
            return False
        return to_str(value).lower() == "on" if is_text(value) else bool(to_float(value))


def say(text: str) -> None:
    context.active.write(text + "\n")


def as_matrix(value: Value) -> Any:
    """A full matrix as an array, and a sparse one as SciPy's."""
    return scipy.sparse.csc_array(value.matrix) if isinstance(value, Sparse) else doubles(value)


def dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def factorize(matrix: Any) -> Callable[[np.ndarray], np.ndarray]:
    """A function that solves with a full or sparse matrix."""
    if isinstance(matrix, np.ndarray):
        factors, pivots, _ = lapack("getrf", matrix.dtype)(matrix)
        substitute = lapack("getrs", matrix.dtype)
        return lambda right: substitute(factors, pivots, right)[0]
    return scipy.sparse.linalg.splu(scipy.sparse.csc_array(matrix)).solve
