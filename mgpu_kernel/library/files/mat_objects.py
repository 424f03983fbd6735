"""The objects that MATLAB itself saved: strings, dates, categoricals, tables, maps, models and function handles.

mat-io finds their properties, in a part of the file that MathWorks does not document.
"""

from __future__ import annotations

import functools
import math
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.library.categorical.array import Categorical
from mgpu_kernel.library.containers.maps import Map
from mgpu_kernel.library.dates.arrays import CalendarDuration, Datetime, Duration
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.files.mat_format import MOST_WITHOUT_DATA, checked_sparse, require
from mgpu_kernel.library.files.mat_reading import check_objects
from mgpu_kernel.library.files.mat_values import Unreadable, first_unreadable, numbers_of, structs_of
from mgpu_kernel.library.files.special_states import closure
from mgpu_kernel.library.tables.properties import with_property
from mgpu_kernel.library.tables.table import recast, table_of
from mgpu_kernel.library.text.inputs import char_matrix, text_list
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.values import (
    EMPTY,
    Cell,
    StringArray,
    StructArray,
    Value,
    normalize,
    numel,
    object_array,
    to_array,
    to_floats,
    to_int,
    to_str,
)

Properties = dict[str, Value]
_MISSING = 2**64 - 1  # in place of the length of a string


def _string(properties: Properties) -> Value:
    """A version, a rank, a size and each length, and then the UTF-16 text, all packed as uint64."""
    words = to_array(properties["any"]).ravel()
    require(words[0] == 1, "it has an unknown version")
    shape = tuple(words[2 : 2 + int(words[1])].tolist())
    start = 2 + len(shape) + math.prod(shape)
    data, at, texts = words[start:].tobytes(), 0, []
    for length in words[2 + len(shape) : start].tolist():
        end = at if length == _MISSING else at + 2 * length
        texts.append(None if length == _MISSING else data[at:end].decode("utf-16-le", "surrogatepass"))
        at = end
    return StringArray.of(texts, shape)


def _datetime(properties: Properties) -> Value:
    """Milliseconds since 1970, with what rounding lost of them as the imaginary part."""
    data = to_floats(properties.get("data", EMPTY))
    zone, shown = (to_str(properties.get(name, "")) for name in ("tz", "fmt"))
    whole = np.trunc(data.real)
    rest = np.nan_to_num(data.real - whole + data.imag)
    return Datetime(whole * 1000 + np.round(rest * 1000), zone, shown)


def _duration(properties: Properties) -> Value:
    return Duration(
        to_floats(properties.get("millis", EMPTY)), to_str(properties.get("fmt", "")) or "hh:mm:ss"
    )


def _calendar_duration(properties: Properties) -> Value:
    months, days, rest = (to_floats(properties["components"][name]) for name in ("months", "days", "millis"))
    return CalendarDuration(months, days, rest, format=to_str(properties.get("fmt", "")) or "ymdt")


def _categorical(properties: Properties) -> Value:
    codes, names = to_floats(properties["codes"]), text_list(properties["categoryNames"])
    require(codes.max(initial=0) <= len(names), "it has a wrong category")
    ordinal, protected = (bool(properties.get(name, False)) for name in ("isOrdinal", "isProtected"))
    return Categorical(np.where(codes > 0, codes, np.nan), names, ordinal, protected)


def _names(fields: Properties, plain: Value, *others: tuple[str, str]) -> list[str]:
    """Names that older releases could not hold are stored beside stand-ins, with a flag."""
    return text_list(next((fields[name] for flag, name in others if fields.get(flag)), plain))


def _with_properties(table: Any, given: Properties) -> Value:
    for name, value in given.items():
        if value is not None and numel(value):
            table = with_property(table, name, value)
    return table


def _table(properties: Properties) -> Value:
    more = properties["props"]
    names = _names(
        more,
        properties["varnames"],
        ("useVariableNames2048", "VariableNames2048"),
        ("useVariableNamesOriginal", "VariableNamesOriginal"),
    )
    table = table_of(dict(zip(names, properties["data"].items(), strict=True)), to_int(properties["nrows"]))
    kept = ("Description", "UserData", "DimensionNames", "VariableDescriptions", "VariableUnits")
    return _with_properties(
        table, {"RowNames": properties.get("rownames")} | {name: more.get(name) for name in kept}
    )


def _timetable(properties: Properties) -> Value:
    fields = properties["any"]
    names = _names(
        fields, fields["varNames"], ("useVarNames2048", "varNames2048"), ("useVarNamesOrig", "varNamesOrig")
    )
    height, times = to_int(fields["numRows"]), fields["rowTimes"]
    if isinstance(times, dict):
        counts = normalize(np.arange(height, dtype=float)[:, None])
        if times["specifiedAsRate"]:
            times = m.plus(times["origin"], call_builtin("seconds", m.rdivide(counts, times["sampleRate"])))
        else:
            times = m.plus(times["origin"], m.times(counts, times["stepSize"]))
    dimensions = _names(
        fields, fields["dimNames"], ("useDimNames2048", "dimNames2048"), ("useDimNamesOrig", "dimNamesOrig")
    )
    table = recast(
        table_of(dict(zip(names, fields["data"].items(), strict=True)), height), times, dimensions[0]
    )
    kept = {"VariableUnits": fields.get("varUnits"), "VariableDescriptions": fields.get("varDescriptions")}
    general = fields.get("arrayProps", {})
    return _with_properties(table, kept | {name: general.get(name) for name in ("Description", "UserData")})


def _map(properties: Properties) -> Value:
    fields = properties["serialization"]
    result = Map(to_str(fields["keyType"]), to_str(fields["valueType"]))
    for key, value in zip(fields["keys"].items(), fields["values"].items(), strict=True):
        result.put(key, value)
    return result


def _dictionary(properties: Properties) -> Value:
    fields = properties["data"]
    if "Key" not in fields:
        return call_builtin("dictionary")
    require(fields["IsKeyCombined"] and fields["IsValueCombined"], "it holds objects")
    return call_builtin("dictionary", fields["Key"], fields["Value"])


def _model(kind: str, parts: Sequence[str], properties: Properties) -> Value:
    data = properties["Data_"]
    delays = {f"{end}Delay": data["Delay"].get(end, EMPTY) for end in ("Input", "Output", "IO")}
    names = {
        name: properties.get(f"{name}_", EMPTY) for name in ("Name", "InputName", "OutputName", "TimeUnit")
    }
    others = {"StateName": data.get("StateName", EMPTY), "E": data.get("e", EMPTY)}
    require(not numel(data["Delay"].get("Internal", EMPTY)), "it has internal delays")
    pairs = [each for pair in (delays | names | others).items() if numel(pair[1]) for each in pair]
    return call_builtin(kind, *(data[name] for name in parts), data["Ts"], *pairs)


def _samples(properties: Properties) -> Value:
    """An `iddata`, most of whose properties have a cell for each experiment."""
    require(numel(properties["Ts"]) == 1, "it has several experiments")
    own = {
        name: properties[name].items()[0] for name in ("OutputData", "InputData", "Ts", "Tstart", "Period")
    }
    require(numel(own["Ts"]) == 1, "it is sampled unevenly")
    names = ("Domain", "Name", "OutputName", "OutputUnit", "InputName", "InputUnit", "TimeUnit", "UserData")
    holds = [("InterSample", each) for each in properties["InterSample"].items() if numel(each)]
    given = [*list(own.items())[2:], *holds, *((name, properties[name]) for name in names)]
    pairs = [each for pair in given if numel(pair[1]) for each in pair]
    return call_builtin("iddata", own["OutputData"], own["InputData"], *pairs)


def _polynomial_model(properties: Properties) -> Value:
    data = properties["Data_"]
    parts = data["Structure"]
    require(to_array(properties["IOSize_"]).prod() == 1, "it has several channels")
    late = (parts["ioDelay"], parts["IntegrateNoise"], *data["Delay"].values())
    require(not any(to_array(each).any() for each in late), "it has delays or integrated noise")
    polynomials = (parts[name]["Value_"] if numel(parts[name]) else EMPTY for name in "abcdf")
    return call_builtin("idpoly", *polynomials, data["NoiseVariance"], data["Ts"])


def _function_handle(raw: Any) -> Value:
    """One to a local or nested function is found by its name alone."""
    fields = raw["function_handle"].item()
    text = re.sub(r"^sf%\d+", "", to_str(_converted(fields["function"].item())))
    if not text.startswith("@"):
        return closure(text, {})
    # After the function's identity comes a struct of the variables that it captured.
    captured = _converted(fields["workspace"].item().properties["any"].flat[1])
    return closure(text, captured if isinstance(captured, dict) else {})


_CLASSES: dict[str, Callable[[Properties], Value]] = {
    "string": _string,
    "datetime": _datetime,
    "duration": _duration,
    "calendarDuration": _calendar_duration,
    "categorical": _categorical,
    "table": _table,
    "timetable": _timetable,
    "containers.Map": _map,
    "dictionary": _dictionary,
    "ss": functools.partial(_model, "ss", "abcd"),
    "tf": functools.partial(_model, "tf", ("num", "den")),
    "zpk": functools.partial(_model, "zpk", "zpk"),
    "iddata": _samples,
    "idpoly": _polynomial_model,
    **dict.fromkeys(("ltipack.ssdata", "ltipack.tfdata", "ltipack.zpkdata"), dict),
    **dict.fromkeys(("idpack.polydata", "pmodel.polynomial", "param.Continuous"), dict),
}
_WANTED = {  # of the classes whose other properties hold objects that are not read
    "idpack.polydata": ("Structure", "NoiseVariance", "Delay", "Ts"),
    "param.Continuous": ("Value_",),
}


def _object(raw: Any) -> Value:
    kind = getattr(raw, "classname", None) or "object"
    try:
        if type(raw).__name__ == "MatlabFunction":
            kind = "function_handle"
            return _function_handle(raw)
        if kind in _CLASSES:
            is_old = type(raw).__name__ == "MatlabObject"  # of a class in an @ folder, saved as a struct
            stored = {name: raw[name].item() for name in raw.dtype.names} if is_old else raw.properties
            properties = {name: _converted(stored[name]) for name in _WANTED.get(kind, stored)}
            return first_unreadable(properties) or _CLASSES[kind](properties)
    except MemoryError:
        raise
    except Exception as error:
        return Unreadable(f"a MATLAB {kind} ({str(error).rstrip('.')})")
    return Unreadable(f"a MATLAB {kind}")


def _converted(raw: Any) -> Value:
    """A value of ours from the NumPy form that mat-io gives."""
    if raw is None:
        return EMPTY
    if scipy.sparse.issparse(raw):
        matrix = raw.tocsc()
        return Sparse.of(checked_sparse(matrix.data, matrix.indices, matrix.indptr, matrix.shape))
    if type(raw).__name__ == "EmptyMatStruct":
        return structs_of([{} for _ in range(raw.size)], raw.shape, [])
    if type(raw).__module__.startswith("matio"):
        return _object(raw)
    array = np.asarray(raw)
    if array.dtype.names:
        records = [
            {name: _converted(each[name]) for name in array.dtype.names} for each in array.ravel(order="F")
        ]
        return structs_of(records, array.shape, list(array.dtype.names))
    if array.dtype.kind == "O":
        return Cell.of(map(_converted, array.ravel(order="F")), array.shape)
    if array.dtype.kind == "U":
        require(array.ndim < 2 or not array.size, "it holds text of three dimensions")
        require(array.size <= MOST_WITHOUT_DATA or array.flat[0], "some text has a wrong size")
        return char_matrix(array.ravel().tolist()) if array.size else ""
    return numbers_of(np.atleast_2d(array), np.dtype(array.real.dtype.name))


def with_objects(path: Path, values: dict[str, Value]) -> dict[str, Value]:
    """Some variables that hold MATLAB's objects, read again with them."""
    try:
        check_objects(path, values)
        with warnings.catch_warnings(action="ignore"):
            found = optional("matio").load_from_mat(path, variable_names=list(values), raw_data=True)
            return {name: _filled(value, _converted(found[name])) for name, value in values.items()}
    except MemoryError:
        raise
    except Exception as error:
        return {
            name: _filled(value, Unreadable(f"an object of MATLAB's ({error})"))
            for name, value in values.items()
        }


def _filled(value: Value, whole: Value) -> Value:
    """Only the gaps are taken from the second reading, which knows less of our own marks."""
    if isinstance(value, Unreadable):
        return whole
    if type(value) is dict:
        return {
            name: _filled(each, whole[name] if type(whole) is dict else whole) for name, each in value.items()
        }
    if isinstance(value, Cell | StructArray):
        parts = whole.items() if type(whole) is type(value) else [whole] * value.data.size
        return value.like(object_array(map(_filled, value.items(), parts), value.shape))
    return value
