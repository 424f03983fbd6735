"""JSON."""

from __future__ import annotations

import json
import math
import re
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.text.inputs import rows_of
from mgpu_kernel.runtime.arguments import parse_pairs
from mgpu_kernel.runtime.objects.enumerations import Enumerated
from mgpu_kernel.runtime.objects.inherited import core_of
from mgpu_kernel.runtime.objects.instances import UserObject
from mgpu_kernel.runtime.objects.object_echo import listed_names, listed_values
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    EMPTY,
    Boxed,
    Cell,
    Object,
    StringArray,
    StructArray,
    Value,
    as_struct_array,
    cell_column,
    class_of,
    elements_of,
    is_char,
    is_struct,
    normalize,
    object_array,
    shown_texts,
    to_array,
    to_float,
    to_str,
)

builtin = topic("Text", pure=True, of_strings=True)


def _plain(value: Value, keep_special: bool) -> Any:
    """A value as the lists, dicts and scalars that `json` writes."""
    if isinstance(value, dict):
        return {name: _plain(item, keep_special) for name, item in value.items()}
    if isinstance(value, Enumerated) and value.cls.library_base != "logical":
        return _plain(StringArray(value.names()), keep_special)
    if isinstance(value, UserObject):
        if value.cls.library_base:
            return _plain(core_of(value), keep_special)
        structs = StructArray(
            object_array(map(listed_values, value.items()), value.shape), listed_names(value)
        )
        return _plain(normalize(structs), keep_special)
    if shown_texts(value) is not None:
        return _plain(call_builtin("string", value), keep_special)
    if "tabular" in getattr(value, "superclasses", ()):
        rows = call_builtin(
            "table2struct", call_builtin("timetable2table", value) if value.has_times else value
        )
        return [_plain(row, keep_special) for row in as_struct_array(rows).items()]
    if isinstance(value, Cell):
        return [_plain(item, keep_special) for item in value.items()]
    if is_char(value):
        rows = rows_of(value) or [""]
        return rows[0] if len(rows) == 1 else rows
    if class_of(value) == "containers.Map":
        keys, items = (_plain(call_builtin(name, value), keep_special) for name in ("keys", "values"))
        return dict(zip(keys, items, strict=True))
    if isinstance(value, Object) or (not isinstance(value, Boxed) and to_array(value).dtype.kind == "c"):
        kind = class_of(value) if isinstance(value, Object) else "complex"
        raise MatlabError("MATLAB:json:UnsupportedType", f"Unable to encode {kind} values as JSON.")
    array = elements_of(value)

    def leaf(item: Any) -> Any:
        if isinstance(item, list):
            return [leaf(each) for each in item]
        if not isinstance(item, float):
            return _plain(item, keep_special) if isinstance(item, dict) else item
        if not math.isfinite(item):
            return item if keep_special else None
        if item.is_integer() and abs(item) < 1e15:
            return int(item)
        return float(str(array.dtype.type(item)))

    if array.size == 1:
        return leaf(array.item())
    return leaf(array.ravel().tolist() if array.size in (0, *array.shape) else array.tolist())


@builtin("jsonencode")
def jsonencode(value: Value, *options: Value) -> Value:
    """text = jsonencode(data) writes a value as JSON. Options: 'PrettyPrint' and 'ConvertInfAndNaN'.

    Example:
        assert(strcmp(jsonencode(struct('a', [1 2.5])), '{"a":[1,2.5]}'))
    """
    settings = parse_pairs(options, {"PrettyPrint": False, "ConvertInfAndNaN": True})
    plain = _plain(value, not to_float(settings["ConvertInfAndNaN"]))
    if to_float(settings["PrettyPrint"]):
        return json.dumps(plain, ensure_ascii=False, indent=2)
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def _field_name(key: str) -> str:
    name = re.sub(r"\s+([a-z]?)", lambda match: match[1].upper(), key.strip())
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if name[:1].isalpha() else "x" + name


def _value(plain: Any) -> Value:
    if isinstance(plain, dict):
        return {_field_name(key): _value(item) for key, item in plain.items()}
    if not isinstance(plain, list):
        return EMPTY if plain is None else plain
    if not plain:
        return EMPTY
    if all(item is None or type(item) is float for item in plain):
        return normalize(np.array(plain, float)[:, None])
    items = [_value(item) for item in plain]
    if len({isinstance(item, list) for item in plain}) == 1 and (alike := _alike(items)):
        array = np.stack(alike)
        array = array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
        return normalize(StructArray(array) if array.dtype == object else array)
    return cell_column(items)


def _alike(items: list[Value]) -> list[np.ndarray]:
    """The items' arrays, if they have one class, one size and the same fields, and so make one array."""
    if any(isinstance(item, str | Cell) for item in items):
        return []
    arrays = [elements_of(item) for item in items]
    forms = {
        (array.dtype, array.shape, tuple(array.flat[0]) if is_struct(item) else ())
        for item, array in zip(items, arrays, strict=True)
    }
    return arrays if len(forms) == 1 and arrays[0].size else []


@builtin("jsondecode")
def jsondecode(text: Value) -> Value:
    """value = jsondecode(text) reads JSON. Objects become structs, and arrays columns, matrices or cells.

    Example:
        s = jsondecode('{"a": [[1, 2], [3, 4]]}'); assert(isequal(s.a, [1 2; 3 4]))
    """
    try:
        return _value(json.loads(to_str(text), parse_int=float))
    except json.JSONDecodeError as error:
        raise MatlabError(
            "MATLAB:json:ExpectedValue",
            f"JSON syntax error at line {error.lineno}, column {error.colno}: {error.msg}.",
        ) from None
