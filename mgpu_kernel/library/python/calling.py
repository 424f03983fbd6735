"""`py.*`, `pyrun` and their kin, and turning Python's objects into MATLAB's classes."""

from __future__ import annotations

import importlib
import inspect
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.files.disk_access import require_file
from mgpu_kernel.library.python.objects import (
    Keywords,
    PyObject,
    call,
    from_python,
    running_python,
    to_python,
)
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context, indexing, python_values
from mgpu_kernel.runtime.arguments import parse_pairs, unpaired_option
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import INTEGER_CLASSES, Cell, StringArray, Value, normalize, string, to_str

builtin = topic("Python")


def _unresolved(name: str) -> MatlabError:
    return MatlabError("MATLAB:undefinedVarOrClass", f"Unable to resolve the name '{name}'.")


def _module(name: str) -> Any:
    """None if there is no such module. One that fails while it loads is an error."""
    if name not in sys.modules:
        importlib.invalidate_caches()
    try:
        return sys.modules.get(name) or importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        return None


def _resolve(dotted: str) -> Any:
    """A function on the way is called, as in py.datetime.date.today.year."""
    found = importlib.import_module("builtins")
    for at, name in enumerate(dotted.split(".")[1:]):
        if inspect.isroutine(found) and not hasattr(found, name):
            found = found()
        if hasattr(found, name):
            found = getattr(found, name)
        elif inspect.ismodule(found) and (module := _module(f"{found.__name__}.{name}" if at else name)):
            found = module
        else:
            raise _unresolved(dotted)
    return found


@builtin("_py", raw=True)
def call_by_name(dotted: str, *args: Value, nargout: int) -> Value:
    """What every name that begins with `py.` means."""
    with running_python():
        found = _resolve(dotted)
    if callable(found):
        return tuple(call(found, args, nargout))
    return indexing.paren(from_python(found), *args) if args else from_python(found)


@builtin("py")
def py() -> None:
    """py.module.name(...) calls Python, in this process. pyargs gives keyword arguments.

    Floats and truth values come back as MATLAB's. Convert others with double, string, char, cell or struct.

    Example:
        words = py.list({'b', 'a'}); words.sort(); assert(string(words{1}) == "a" && py.math.sqrt(4) == 2)
    """
    raise _unresolved("py")


def _pairs(args: Sequence[Value]) -> dict[str, Any]:
    if len(args) % 2:
        raise unpaired_option()
    return {to_str(name): to_python(each) for name, each in zip(args[::2], args[1::2], strict=True)}


@builtin("pyargs")
def pyargs(*args: Value) -> Keywords:
    """pyargs(name, value, ...) is the keyword arguments of a Python call, and stands last among its arguments.

    Example:
        assert(isequal(double(py.sorted([1 3 2], pyargs('reverse', true))), [3 2 1]))
    """
    return Keywords(_pairs(args))


class _Namespace(dict[str, Any]):
    """The variables that `pyrun` keeps between calls."""


def _run(code: str | bytes, file: str, space: dict[str, Any], args: Sequence[Value], nargout: int) -> Value:
    wanted = text_list(args[0]) if len(args) % 2 else []
    space.update(_pairs(args[len(args) % 2 :]), __name__="__main__")
    with running_python():
        exec(compile(code, file, "exec"), space)
    for name in wanted:
        if name not in space:
            raise MatlabError("MATLAB:Pyrun:VariableNotFound", f"Python variable '{name}' does not exist.")
    return tuple(from_python(space[name]) for name in wanted[: nargout or 1])


@builtin("pyrun", raw=True)
def pyrun(code: Value, *args: Value, nargout: int) -> Value:
    """[a, ...] = pyrun(code, names, x=value, ...) runs Python statements, and gives the variables that are named.

    Python's variables last from one call to the next.

    Example:
        assert(pyrun("y = x**2", "y", x=3) == 9)
    """
    return _run("\n".join(text_list(code)), "<pyrun>", context.active.state(_Namespace), args, nargout)


@builtin("pyrunfile", raw=True)
def pyrunfile(command: Value, *args: Value, nargout: int) -> Value:
    """[a, ...] = pyrunfile("file.py arg ...", names, x=value, ...) runs a Python file, with fresh variables.

    Example:
        writelines("y = x + 1", "add.py"), assert(pyrunfile("add.py", "y", x=1) == 2)
    """
    words = [to_str(command)] if to_str(command).endswith(".py") else shlex.split(to_str(command))
    path = require_file(words[0], "MATLAB:Pyrun:FileNotFound")
    outer, sys.argv = sys.argv, words
    try:
        return _run(path.read_bytes(), str(path), {"__file__": str(path)}, args, nargout)
    finally:
        sys.argv = outer


@builtin("pyenv")
def pyenv(*args: Value) -> Value:
    """pyenv describes the Python that runs this session, which cannot be changed.

    Example:
        assert(pyenv().Status == "Loaded")
    """
    settings = {
        "Version": "{}.{}".format(*sys.version_info),
        "Executable": sys.executable,
        "Home": sys.prefix,
        "Status": "Loaded",
        "ExecutionMode": "InProcess",
    }
    for name, value in parse_pairs(args, {"Version": sys.executable, "ExecutionMode": "InProcess"}).items():
        if to_str(value) not in (settings[name], sys.executable):
            raise unsupported(f"Another {name} of Python than the one that runs this session")
    return {name: string(each) for name, each in settings.items()}


def _define_operator(name: str) -> None:
    @builtin(name, on=PyObject, raw=True)
    def method(*operands: Value) -> Value:
        return next(each for each in operands if isinstance(each, PyObject)).operate(name, operands)


def _define_cast(name: str) -> None:
    @builtin(name, on=PyObject)
    def cast(value: PyObject) -> Value:
        if name == "logical" and not hasattr(value.item, "__len__"):
            return call(bool, [value], 1)[0]
        return call_builtin(name, normalize(value.to_array()))


for _name in ("mtimes", "mrdivide", "mpower"):
    _define_operator(_name)
for _name in ("double", "single", "logical", *INTEGER_CLASSES):
    _define_cast(_name)


@builtin("char", on=PyObject)
def char(value: PyObject) -> str:
    with running_python():
        return str(value.item)


@builtin("string", on=PyObject)
def string_of(value: PyObject) -> Value:
    with running_python():
        is_list = isinstance(value.item, list | tuple)
        return StringArray.of(
            None if each is None else str(each) for each in (value.item if is_list else [value.item])
        )


@builtin("cell", on=PyObject)
def cell(value: PyObject) -> Value:
    with running_python():
        return Cell.of(map(from_python, value.item))


def _entries(value: PyObject) -> Mapping[Any, Any]:
    if not isinstance(value.item, Mapping):
        raise MatlabError(
            "MATLAB:invalidConversion", f"Conversion from {value.class_name} needs a Python dict."
        )
    return value.item


@builtin("struct", on=PyObject)
def struct(*args: Value) -> Value:
    if len(args) > 1:
        return context.active.catalog.builtins()["struct"].general(args, 1)[0]
    return {python_values.checked_name(name): from_python(each) for name, each in _entries(args[0]).items()}


@builtin("dictionary", on=PyObject)
def dictionary(*args: Value) -> Value:
    if len(args) == 1:
        parts = (part for pair in _entries(args[0]).items() for part in pair)
        args = tuple(
            python_values.from_python(x) if isinstance(x, str | int | float) else PyObject(x) for x in parts
        )
    return context.active.catalog.builtins()["dictionary"].general(args, 1)[0]


@builtin("table", "timetable", "datetime", "duration", on=PyObject)
def convert(value: PyObject) -> Value:
    return python_values.from_python(value.item)


@builtin("length", on=PyObject)
def length(value: PyObject) -> Value:
    return len(value.item) if isinstance(value.item, Mapping | set | frozenset) else value.shape[1]
