"""`load` and `save`."""

from __future__ import annotations

import fnmatch
import io
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from mgpu_kernel.compiler.support import declare_global
from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files.delimited import Options, read_numbers
from mgpu_kernel.library.files.disk_access import (
    builtin,
    find_file,
    path_of,
    read_text,
    replacing,
    require_file,
    write_bytes,
)
from mgpu_kernel.library.files.mat_hdf import write_hdf
from mgpu_kernel.library.files.mat_reading import HEADER_BYTES, has_header, is_version_73, variables_in
from mgpu_kernel.library.files.mat_values import Loader, Saver, Variable, cannot_save, first_unreadable
from mgpu_kernel.library.files.mat_writing import TooLarge, header, write_mat, write_mat_4
from mgpu_kernel.library.files.sample_data import fisher_iris
from mgpu_kernel.library.language.environment import isvarname
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.values import Value, dtype_of, normalize, shape_of, to_floats, to_str
from mgpu_kernel.runtime.warning_state import warn

_NOT_FOUND = "MATLAB:load:couldNotReadFile"
_SAVE_FLAGS = "-mat -ascii -double -tabs -append -nocompression -v4 -v6 -v7 -v7.3 -struct -fromstruct -regexp"


class _Request:
    """The words after `load` or `save`: flags, a file, then names with wildcards or regular expressions."""

    def __init__(self, args: Sequence[Value], known: Sequence[str]) -> None:
        self.flags: set[str] = set()
        self.file = self.struct = ""
        self.names: list[str] = []
        self.expressions: list[str] = []
        self.given: Value = None  # what follows -fromstruct
        for arg in args:
            if "-fromstruct" in self.flags and self.given is None:
                self.given = arg
            elif (word := to_str(arg)).startswith("-"):
                self.flags.add(self._flag(word, known))
            elif "-struct" in self.flags and not self.struct:
                self.struct = word
            elif "-regexp" in self.flags:
                self.expressions.append(word)
            elif not self.file:
                self.file = word
            else:
                self.names.append(word)
        self.file = self.file or "matlab.mat"

    @staticmethod
    def _flag(word: str, known: Sequence[str]) -> str:
        begun = [flag for flag in known if flag.startswith(word.lower())]
        if word.lower() not in begun and len(begun) != 1:
            raise MatlabError("MATLAB:badopt", f"Unknown command option '{word}'.")
        return begun[0]

    def wants(self, name: str) -> bool:
        return (
            not (self.names or self.expressions)
            or any(fnmatch.fnmatchcase(name, each) for each in self.names)
            or any(re.search(each, name) for each in self.expressions)
        )

    def unmatched(self, names: Sequence[str]) -> list[str]:
        return [each for each in self.names if not fnmatch.filter(names, each)]


def _is_text(path: Path, flags: set[str]) -> bool:
    with path.open("rb") as file:
        is_mat = "-mat" in flags or path.suffix.lower() == ".mat" or has_header(file.read(HEADER_BYTES))
    return "-ascii" in flags or not is_mat


def load_variables(path: Path, wanted: Callable[[str], bool]) -> tuple[dict[str, Value], list[str]]:
    """Some variables of a MAT-file, and the names of those that are global."""
    stored, loader = variables_in(path, lambda name: name[:1].isalpha() and wanted(name)), Loader()
    values = {name: each.value for name, each in stored.items()}
    if lacking := {name: each for name, each in values.items() if first_unreadable(each)}:
        from mgpu_kernel.library.files.mat_objects import with_objects  # which imports tables and dates

        values |= with_objects(path, lacking)
    variables = {name: loader.restored(name, each) for name, each in values.items()}
    return variables, [name for name, each in stored.items() if each.is_global]


@builtin("load", raw=True)
def load(*args: Value, nargout: int) -> Value:
    """load FILE NAME... loads variables from a MAT-file. A name may have *, or follow -regexp.

    S = load(file, ...) gives them as a struct. A text file of numbers gives one matrix, which without an
    output is named after the file. -mat and -ascii say which kind a file is.
    load fisheriris gives the iris measurements of Anderson and Fisher (1936), from scikit-learn's copy.

    Example:
        x = magic(3); save data x, clear x, load data
        assert(isequal(x, magic(3)))
    """
    request = _Request(args, ["-mat", "-ascii", "-regexp"])
    extensions = ("", ".mat") if Path(request.file).suffix or "-ascii" in request.flags else (".mat", "")
    shared: list[str] = []
    if request.file in ("fisheriris", "fisheriris.mat") and not find_file(request.file, extensions):
        variables = {name: each for name, each in fisher_iris().items() if request.wants(name)}
    elif _is_text(path := require_file(request.file, _NOT_FOUND, extensions), request.flags):
        matrix = normalize(read_numbers(read_text(path), Options(path.name, strict=True, fill=None)).numbers)
        if nargout:
            return matrix
        name = re.sub(r"(?a)\W", "_", path.stem)
        variables = {name if isvarname(name) else f"X{name}": matrix}
    else:
        variables, shared = load_variables(path, request.wants)
        for name in request.unmatched(list(variables)):
            warn("MATLAB:load:variableNotFound", f"Variable '{name}' not found.")
    if nargout:
        return variables
    declare_global(context.active.frame, shared)
    for name, value in variables.items():
        context.active.frame.set(name, value)
    return None


def _chosen(request: _Request) -> dict[str, Value]:
    frame = context.active.frame
    source = {name: frame.get(name) for name in frame.names() if name[0] != "_"}
    if request.flags & {"-struct", "-fromstruct"}:
        fields = source.get(request.struct, request.given)
        if not isinstance(fields, dict):
            raise MatlabError(
                "MATLAB:save:structNotScalar",
                "The argument to -STRUCT must be the name of a scalar structure variable.",
            )
        if wrong := [name for name in fields if request.wants(name) and not isvarname(name)]:
            raise MatlabError(
                "MATLAB:save:invalidName", f"The field '{wrong[0]}' is not a valid variable name."
            )
        source = fields
    if missing := request.unmatched(list(source)):
        raise MatlabError("MATLAB:save:variableNotFound", f"Variable '{missing[0]}' not found.")
    in_order = [name for each in request.names for name in fnmatch.filter(source, each)]
    return {name: source[name] for name in (*in_order, *source) if request.wants(name)}


def _as_ascii(variables: dict[str, Value], flags: set[str]) -> bytes:
    text = io.BytesIO()
    style = "%25.16e" if "-double" in flags else "%16.7e"
    for name, value in variables.items():
        if dtype_of(value) is None or len(shape_of(value)) > 2:
            warn(
                "MATLAB:save:unsupportedASCIIType",
                "Attempt to write an unsupported data type to an ASCII file. "
                f"Variable '{name}' not written to file.",
            )
            continue
        array = to_floats(value)
        if array.dtype.kind == "c":
            warn(
                "MATLAB:save:imaginaryPartIgnored", f"The imaginary part of variable '{name}' was not saved."
            )
        if array.size:
            np.savetxt(text, array.real, style, "\t" if "-tabs" in flags else "")
    return text.getvalue().replace(b"nan", b"NaN").replace(b"inf", b"Inf")


def _write_73(path: Path, variables: dict[str, Variable], compress: bool, append: bool) -> None:
    with replacing(path) as file:
        if append:
            with path.open("rb") as old:
                shutil.copyfileobj(old, file)
        write_hdf(file, variables, compress, b"" if append else header("7.3"))


def save_variables(path: Path, values: dict[str, Value], flags: set[str], shared: Sequence[str] = ()) -> None:
    """Write a MAT-file of version 6 or later, as the flags of `save` ask. `shared` names the globals."""
    saver = Saver()
    variables = {name: Variable(each, name in shared) for name, each in saver.plain(values).items()}
    compress, append = not flags & {"-v6", "-nocompression"}, "-append" in flags and path.exists()
    if is_version_73(path) if append else "-v7.3" in flags:
        _write_73(path, variables, compress, append)
    else:
        try:
            write_mat(path, variables, compress, append)
        except TooLarge as name:
            if append or flags & {"-v6", "-v7"}:
                raise cannot_save(str(name), "at 2 GB or more, it needs a new file of version 7.3") from None
            _write_73(path, variables, compress, False)
    saver.announce()


@builtin("save")
def save(*args: Value) -> None:
    """save FILE NAME... saves variables, or all of them, in a MAT-file. A name may have *, or follow -regexp.

    -struct NAME and -fromstruct S save fields as variables, -append adds to a file, and -v4, -v6, -v7.3 and
    -nocompression choose other forms. Version 7.3 is taken by itself for a variable of 2 GB or more.
    -ascii writes numbers as text, with -double for 17 digits and -tabs for tabs.
    An old file is replaced only once the new one is whole.

    Example:
        s.a = {1, 'two'}; save('data.mat', '-struct', 's')
        assert(isequal(load('data.mat'), s))
    """
    request = _Request(args, _SAVE_FLAGS.split())
    variables, path, flags = _chosen(request), path_of(request.file), request.flags
    if "-ascii" in flags:
        write_bytes(path, _as_ascii(variables, flags), "-append" in flags)
        return
    if not path.suffix:
        path = path.with_name(path.name + ".mat")
    if "-v4" not in flags:
        frame = context.active.frame
        is_own = not flags & {"-struct", "-fromstruct"}
        shared = [name for name in variables if is_own and frame.home(name) is context.active.globals]
        save_variables(path, variables, flags, shared)
    elif "-append" in flags:
        raise MatlabError("mgpu:save:cannotAppend", "-append is not supported together with -v4.")
    else:
        write_mat_4(path, variables)
