"""Tables, times and categories to and from pandas and NumPy. `runtime/python_values.py` asks for these."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.categorical.array import Categorical
from mgpu_kernel.library.dates import zones
from mgpu_kernel.library.dates.arrays import Datetime, Duration
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.tables.building import columns_of, row_items
from mgpu_kernel.library.tables.properties import with_property
from mgpu_kernel.library.tables.table import Table, recast, table_of
from mgpu_kernel.library.tables.tabular import made_distinct
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime import python_values
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import (
    Cell,
    StringArray,
    Value,
    cell_column,
    dtype_of,
    is_char,
    shape_of,
    to_array,
)

builtin = topic("Tables", pure=True)


def _from_times(array: np.ndarray, zone: str = "") -> Value:
    if array.dtype.kind == "m":
        return Duration(array / np.timedelta64(1, "ms"))
    return Datetime((array.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "us"), zone)


def _zone_name(rules: Any) -> str:
    """An IANA name if the zone has one, and otherwise its fixed offset, or UTC."""
    name = getattr(rules, "key", None) or getattr(rules, "zone", None)
    return zones.canonical(name or (str(rules) if isinstance(rules, datetime.timezone) else "UTC"))


def _label(name: Any) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _column(series: Any) -> Value:
    pandas = optional("pandas")
    if isinstance(series.dtype, pandas.CategoricalDtype):
        codes = series.cat.codes.to_numpy()[:, None]
        return Categorical(
            np.where(codes < 0, np.nan, codes + 1.0),
            list(map(str, series.cat.categories)),
            bool(series.cat.ordered),
        )
    if isinstance(series.dtype, pandas.PeriodDtype):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, pandas.DatetimeTZDtype):
        return _from_times(series.dt.tz_convert(None).to_numpy()[:, None], _zone_name(series.dt.tz))
    if series.dtype.kind in "mM":
        return _from_times(series.to_numpy()[:, None])
    if series.dtype.kind in "biufc":
        plain = (
            series.to_numpy(float, na_value=np.nan)
            if series.dtype.kind != "c" and series.hasnans and not isinstance(series.dtype, np.dtype)
            else series.to_numpy()
        )
        return python_values.from_python(_as_doubles(plain)[:, None])
    kind = pandas.api.types.infer_dtype(series)
    if kind in ("string", "empty"):
        return StringArray(series.to_numpy(object, na_value=None, copy=True)[:, None])
    if kind in ("date", "datetime"):
        return _column(pandas.to_datetime(series))
    return cell_column([python_values.from_python(each) for each in series])


def _as_doubles(array: np.ndarray) -> np.ndarray:
    """pandas' usual integers become doubles, as Python's do, unless that would change one."""
    is_exact = array.dtype == np.int64 and array.min(initial=0) >= -(2**53) and array.max(initial=0) <= 2**53
    return array.astype(float) if is_exact else array


def _from_frame(frame: Any) -> Value:
    """An index of times makes a timetable, and one of distinct names gives row names. A named one becomes variables."""
    index = frame.index
    labels = _column(index.to_series()) if index.nlevels == 1 else None
    is_named = isinstance(labels, StringArray) and len(index) and index.is_unique and all(labels.items())
    if (
        not is_named
        and not isinstance(labels, Datetime | Duration)
        and (index.dtype.kind != "i" or any(index.names))
    ):
        frame = frame.reset_index(allow_duplicates=True)
    names = made_distinct(
        [_label(name) if isinstance(name, str | tuple) else f"x{name}" for name in frame.columns],
        ["Properties", ""],
    )
    table = table_of({name: _column(frame.iloc[:, at]) for at, name in enumerate(names)}, len(frame))
    if isinstance(labels, Datetime | Duration):
        return recast(table, labels, _label(index.name or "Time"))
    if not is_named:
        return table
    title = made_distinct([_label(index.name or table.dimensions[0])], names)[0]
    return with_property(table, "RowNames", labels).like(dimensions=(title, table.dimensions[1]))


@builtin("_from_python")
def from_python(value: Any) -> Value:
    if isinstance(value, np.ndarray | np.generic):
        return _from_times(np.array(value, ndmin=2))
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        utc = value.astimezone(datetime.UTC).replace(tzinfo=None)
        return _from_times(np.array([[utc]], "M8[us]"), _zone_name(value.tzinfo))
    if isinstance(value, datetime.date | datetime.timedelta):
        return from_python(
            np.array(
                value if value == value else None, "M8[us]" if isinstance(value, datetime.date) else "m8[us]"
            )
        )
    if hasattr(value, "columns"):
        return _from_frame(value)
    if not hasattr(value, "dtype") or not hasattr(value, "__len__"):
        raise MatlabError("mgpu:exchange", f"A Python {type(value).__name__} has no MATLAB form.")
    return _column(optional("pandas").Series(value))


def _numpy_times(x: Datetime | Duration) -> np.ndarray:
    """In UTC, if there is a zone. What NumPy cannot hold is NaT."""
    is_date = isinstance(x, Datetime)
    fits_nanoseconds = not is_date and not (np.abs(x.codes) > 9e12).any()
    ticks = np.rint(x.codes * (1 if is_date else 1e6 if fits_nanoseconds else 1e3))
    whole = np.where(np.abs(ticks) < 9.2e18, ticks, np.iinfo(np.int64).min).astype(np.int64)
    return whole.view("M8[us]" if is_date else "m8[ns]" if fits_nanoseconds else "m8[us]")


@builtin("_to_python", on=Datetime, raw=True)
def datetimes_to_python(x: Datetime) -> Any:
    times = _numpy_times(x)
    if times.size != 1 or not isinstance(moment := times.item(), datetime.datetime):
        return times[0, 0] if times.size == 1 else times
    return moment.replace(tzinfo=datetime.UTC).astimezone(zones.rules_of(x.zone)) if x.zone else moment


@builtin("_to_python", on=Duration, raw=True)
def durations_to_python(x: Duration) -> Any:
    if x.codes.size == 1 and np.isfinite(x.codes.item()):
        return datetime.timedelta(milliseconds=x.codes.item())
    return _numpy_times(x)


@builtin("_to_python", on=Categorical, raw=True)
def categories_to_python(x: Categorical) -> Any:
    return optional("pandas").Categorical.from_codes(x.places().ravel(order="F") - 1, x.categories, x.ordinal)


def _series(value: Value) -> Any:
    if isinstance(value, Categorical):
        return categories_to_python(value)
    if isinstance(value, Datetime | Duration):
        times, zone = optional("pandas").Index(_numpy_times(value).ravel()), getattr(value, "zone", "")
        return times.tz_localize("UTC").tz_convert(zones.rules_of(zone)) if zone else times
    if isinstance(value, StringArray) or (
        isinstance(value, Cell) and set(map(type, value.data.flat)) == {str}
    ):
        return value.data.ravel().copy()
    if dtype_of(value) is not None and not is_char(value):
        return to_array(value).ravel().copy()
    return [python_values.to_python(each) for each in row_items(value)]


def _flat_columns(x: Table, prefix: str = "") -> list[tuple[str, Value]]:
    """A variable of several columns gives one for each, named as `writetable` names them."""
    columns = []
    for name, value in x.columns.items():
        if isinstance(value, Table):
            columns += _flat_columns(value, f"{prefix}{name}_")
        elif shape_of(value)[1:] == (1,) or is_char(value):
            columns.append((prefix + name, value))
        else:
            wide = prims.reshape(value, (x.height, int(np.prod(shape_of(value)[1:]))))
            columns += [(f"{prefix}{name}_{at + 1}", each) for at, each in enumerate(columns_of(wide))]
    return columns


@builtin("_to_python", on=Table, raw=True)
def table_to_python(x: Table) -> Any:
    pandas, columns = optional("pandas"), _flat_columns(x)
    names = made_distinct([name for name, _ in columns])
    frame = pandas.DataFrame(
        dict(zip(names, (_series(value) for _, value in columns), strict=True)), range(x.height), copy=False
    )
    if x.labels is not None:
        frame.index = pandas.Index(
            _series(x.labels), name=None if x.dimensions[0] == "Row" else x.dimensions[0]
        )
    return frame
