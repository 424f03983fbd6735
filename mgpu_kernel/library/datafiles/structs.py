"""Files that are read as structs: JSON, and tables as the Statistics Toolbox reads them."""

from __future__ import annotations

import json
from typing import Any

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.datafiles.reading import readtable
from mgpu_kernel.library.files.disk_access import builtin, path_of, read_text, require_file, write_bytes
from mgpu_kernel.library.language.environment import valid_name
from mgpu_kernel.library.text.json_text import jsonencode
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.strings import Missing
from mgpu_kernel.runtime.values import EMPTY, Cell, Value, is_struct, string, to_str


def _require_json(name: Value, kind: Value) -> None:
    if to_str(kind).lower().replace("auto", path_of(name).suffix[1:].lower()) != "json":
        raise unsupported("A struct in a file that is not JSON")


def _value(plain: Any) -> Value:
    """A list of one kind is a row, in which an object has `missing` for the keys that only others have."""
    if isinstance(plain, dict):
        return {valid_name(key): _value(item) for key, item in plain.items()}
    if not isinstance(plain, list):
        return Missing() if plain is None else string(plain) if type(plain) is str else plain
    kinds = set(map(type, plain))
    if kinds == {dict}:
        keys = dict.fromkeys(key for item in plain for key in item)
        plain = [keys | item for item in plain]
    if len(kinds) == 1 and list not in kinds or kinds - {type(None)} in ({float}, {str}):
        return concatenate(1, list(map(_value, plain)))
    return Cell.of(map(_value, plain)) if plain else EMPTY


@builtin("readstruct")
def readstruct(name: Value, *pairs: Value) -> Value:
    """S = readstruct(file) reads a JSON file. Unlike jsondecode, it gives strings, rows and missing values.

    Example:
        writelines('{"a": [1, null], "b": [{"x": "u"}, {"y": 2}]}', 'a.json'); S = readstruct('a.json');
        assert(isequaln(S.a, [1 NaN]) && S.b(1).x == "u" && ismissing(S.b(2).x))
    """
    _require_json(name, parse_pairs(pairs, {"FileType": "auto"})["FileType"])
    path = require_file(name, "MATLAB:textio:textio:FileNotFound")
    try:
        value = _value(json.loads(read_text(path), parse_int=float))
    except json.JSONDecodeError as error:
        raise MatlabError(
            "MATLAB:io:json:invalid", f"Line {error.lineno} of '{path.name}': {error.msg}."
        ) from None
    if not is_struct(value):
        raise MatlabError("MATLAB:io:json:notStruct", f"'{path.name}' holds no object. Use jsondecode.")
    return value


@builtin("writestruct")
def writestruct(value: Value, name: Value, *pairs: Value) -> None:
    """writestruct(S,file) writes a struct as JSON. Option: 'PrettyPrint'.

    Example:
        S = struct('a', 1:2, 'b', "x"); writestruct(S, 'a.json'); assert(isequal(readstruct('a.json'), S))
    """
    options = parse_pairs(pairs, {"FileType": "auto", "PrettyPrint": True})
    _require_json(name, options["FileType"])
    text = jsonencode(value, "PrettyPrint", options["PrettyPrint"], "ConvertInfAndNaN", False)
    write_bytes(path_of(name), f"{text}\n".encode())


@builtin("tdfread")
def tdfread(name: Value, delimiter: Value = "tab", *, nargout: int) -> Value:
    """S = tdfread(file,delimiter) reads a table with names into a struct of columns, with text as char matrices.

    With no output, the columns become variables.

    Example:
        writelines(["a,b" "1,x" "2,yy"], 'a.txt'); tdfread('a.txt', ','); assert(isequal(b, ['x '; 'yy']))
    """
    as_text = ("DatetimeType", "text", "DurationType", "text")
    table = readtable(name, "FileType", "text", "Delimiter", delimiter, "ReadVariableNames", True, *as_text)
    columns = {key: call_builtin("char", x) if type(x) is Cell else x for key, x in table.columns.items()}
    if nargout:
        return columns
    for key, column in columns.items():
        context.active.frame.set(key, column)
    return None
