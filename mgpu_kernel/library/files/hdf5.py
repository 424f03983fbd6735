"""HDF5 files, through h5py. MATLAB lists the dimensions of a dataset in the reverse of the file's order."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.files.disk_access import builtin, path_of, require_file
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice, parse_ints, parse_pairs
from mgpu_kernel.runtime.display import disp_text
from mgpu_kernel.runtime.primitives.eager_or_lazy import require_real
from mgpu_kernel.runtime.values import (
    DTYPES,
    EMPTY,
    INTEGER_CLASSES,
    Cell,
    StringArray,
    StructArray,
    Value,
    gather,
    is_text,
    normalize,
    object_array,
    shape_of,
    to_array,
    to_float,
    to_floats,
    to_int,
    to_str,
)


def _failure(kind: str, message: str) -> MatlabError:
    return MatlabError(f"MATLAB:imagesci:{kind}", message)


@contextlib.contextmanager
def _opened(name: Value, mode: str = "r") -> Iterator[Any]:
    import h5py

    path = path_of(name) if mode == "a" else require_file(name, "MATLAB:imagesci:h5read:fileOpenErr")
    try:
        with h5py.File(path, mode) as file:
            yield file
    except (OSError, RuntimeError) as error:
        raise _failure(
            "hdf5lib:libraryError", f"Unable to use '{path.name}' as an HDF5 file: {error}."
        ) from None


def _node(file: Any, place: Value, *, is_dataset: bool = False) -> Any:
    node = file.get(to_str(place))
    if node is None or is_dataset and not hasattr(node, "dtype"):
        what = "dataset" if is_dataset else "object"
        raise _failure("h5read:datasetDoesNotExist", f"The file has no {what} named '{to_str(place)}'.")
    if (
        node.file.filename != file.filename
        or getattr(node, "external", None)
        or getattr(node, "is_virtual", False)
    ):
        raise unsupported("HDF5 data that lies in another file")
    return node


def as_value(data: Any) -> Value:
    """A compound type is a struct of its members, and a list is a column."""
    array = np.asarray(data)
    if array.dtype.names:
        return {name: as_value(array[name]) for name in array.dtype.names}
    if array.dtype.kind == "c":
        return {"r": as_value(array.real), "i": as_value(array.imag)}
    array = array.reshape(-1, 1) if array.ndim < 2 else array.T
    if array.dtype.kind in "biuf":
        return normalize(
            array.astype(np.float32 if array.dtype == np.float16 else array.dtype.name, order="F")
        )
    items = array.ravel(order="F").tolist()
    if all(isinstance(each, bytes | str) for each in items):
        return StringArray.of(
            (x.decode(errors="replace") if isinstance(x, bytes) else x for x in items), array.shape
        )
    if not all(isinstance(each, np.ndarray) for each in items):
        raise unsupported("An HDF5 reference or opaque type")
    return Cell.of(map(as_value, items), array.shape)


def block_of(dataset: Any, window: Sequence[Value]) -> tuple[slice, ...]:
    """From a start, a count in which Inf means the rest, and a stride."""
    if not window:
        return ()
    parts = [to_floats(each).ravel().tolist()[::-1] for each in window] + [[1] * dataset.ndim]
    if (
        len(window) not in (2, 3)
        or any(len(part) != dataset.ndim for part in parts)
        or min(*parts[0], *parts[2]) < 1
    ):
        raise _failure(
            "h5read:badIndex", f"Give a start and a count, each with {dataset.ndim} positive elements."
        )
    return tuple(
        slice(int(start) - 1, extent if math.isinf(count) else int(start + (count - 1) * step), int(step))
        for start, count, step, extent in zip(*parts[:3], dataset.shape, strict=True)
    )


@builtin("h5read")
def h5read(name: Value, place: Value, *window: Value) -> Value:
    """h5read(file, '/dataset', start, count, stride) reads a dataset of an HDF5 file, or a block of it.

    Example:
        h5create('a.h5', '/A', [2 3]), h5write('a.h5', '/A', [1 2 3; 4 5 6])
        assert(isequal(h5read('a.h5', '/A', [2 2], [1 Inf]), [5 6]))
    """
    with _opened(name) as file:
        dataset = _node(file, place, is_dataset=True)
        block = block_of(dataset, window)
        if any(part.stop > extent for part, extent in zip(block, dataset.shape or (), strict=False)):
            raise _failure("h5read:indexOutOfBounds", "The index arguments exceed the size of the dataset.")
        return EMPTY if dataset.shape is None else as_value(dataset[block])


@builtin("h5create")
def h5create(name: Value, place: Value, size: Value, *options: Value) -> None:
    """h5create(file, '/dataset', size) adds a dataset to an HDF5 file. Inf in the size lets it grow.

    Options: 'Datatype', 'ChunkSize', 'Deflate', 'FillValue', 'Shuffle' and 'Fletcher32'.

    Example:
        h5create('a.h5', '/run/n', 3, 'Datatype', 'int16')
        assert(isequal(h5read('a.h5', '/run/n'), zeros(3, 1, 'int16')))
    """
    import h5py

    names = ("ChunkSize", "Deflate", "FillValue")
    chosen = parse_pairs(
        options, {"Datatype": "double", "Shuffle": False, "Fletcher32": False} | dict.fromkeys(names)
    )
    kind = parse_choice(chosen["Datatype"], ["double", "single", "string", *INTEGER_CLASSES])
    limits = [
        None if math.isinf(extent) else to_int(extent) for extent in to_floats(size).ravel().tolist()[::-1]
    ]
    chunks, level, fill = (chosen[each] for each in names)
    with _opened(name, "a") as file:
        if to_str(place) in file:
            raise _failure("h5create:datasetAlreadyExists", f"The dataset '{to_str(place)}' already exists.")
        file.create_dataset(
            to_str(place),
            [extent or 0 for extent in limits],
            h5py.string_dtype() if kind == "string" else DTYPES[kind],
            maxshape=tuple(limits) if None in limits else None,
            chunks=None if chunks is None else tuple(parse_ints(chunks)[::-1]),
            compression=None if level is None else to_int(level),
            fillvalue=None if fill is None else to_float(fill),
            shuffle=prims.truth(chosen["Shuffle"]),
            fletcher32=prims.truth(chosen["Fletcher32"]),
        )


@builtin("h5write")
def h5write(name: Value, place: Value, data: Value, *window: Value) -> None:
    """h5write(file, '/dataset', data, start, count, stride) fills a dataset that h5create made, or a block of it.

    Example:
        h5create('a.h5', '/log', [2 Inf], 'ChunkSize', [2 8]), h5write('a.h5', '/log', [1; 2], [1 3], [2 1])
        assert(isequal(h5read('a.h5', '/log'), [0 0 1; 0 0 2]))
    """
    with _opened(name, "r+") as file:
        dataset = _node(file, place, is_dataset=True)
        if dataset.dtype.kind == "O":
            values = object_array(text_list(data), (1, 1) if is_text(data) else shape_of(data))
        else:
            values = to_array(gather(prims.cast(require_real(to_array(data)), np.dtype(dataset.dtype.name))))
        block = block_of(dataset, window)
        wanted = [len(range(part.start, part.stop, part.step)) for part in block] or dataset.shape
        if [n for n in wanted if n != 1] != [n for n in values.shape[::-1] if n != 1]:
            raise _failure(
                "h5write:fullDatasetDataMismatch",
                "The size of the data does not match that of the dataset or block.",
            )
        needed = tuple(max(part.stop, extent) for part, extent in zip(block, dataset.shape, strict=False))
        if block and needed != dataset.shape:
            if any(most is not None and n > most for n, most in zip(needed, dataset.maxshape, strict=True)):
                raise _failure("h5write:datasetNotExtendable", "The block exceeds the size of the dataset.")
            dataset.resize(needed)
        dataset[block] = values.T.reshape(wanted)


def as_attribute(data: Any) -> Value:
    if getattr(data, "shape", ()) is None:
        return EMPTY
    value = as_value(data)
    return to_str(value) if is_text(value) else value


def attribute_data(value: Value) -> Any:
    if isinstance(value, StringArray) or is_text(value):
        return to_str(value) if is_text(value) else text_list(value)
    return array.ravel() if (array := to_array(value)).ndim == 2 and 1 in array.shape else array.T


def read_attribute(attributes: Mapping[str, Any], name: Value, identifier: str) -> Value:
    if to_str(name) not in attributes:
        raise _failure(identifier, f"There is no attribute '{to_str(name)}'.")
    return as_attribute(attributes[to_str(name)])


@builtin("h5readatt")
def h5readatt(name: Value, place: Value, attribute: Value) -> Value:
    """h5readatt(file, '/location', name) is an attribute of a group or a dataset.

    Example:
        h5create('a.h5', '/x', 1), h5writeatt('a.h5', '/x', 'unit', 'm')
        assert(strcmp(h5readatt('a.h5', '/x', 'unit'), 'm'))
    """
    with _opened(name) as file:
        return read_attribute(_node(file, place).attrs, attribute, "h5readatt:cannotOpenAttribute")


@builtin("h5writeatt")
def h5writeatt(name: Value, place: Value, attribute: Value, value: Value) -> None:
    """h5writeatt(file, '/location', name, value) sets an attribute to text or numbers.

    Example:
        h5create('a.h5', '/x', 1), h5writeatt('a.h5', '/', 'rate', 50), assert(h5readatt('a.h5', '/', 'rate') == 50)
    """
    with _opened(name, "r+") as file:
        _node(file, place).attrs[to_str(attribute)] = attribute_data(value)


def _records(records: list[dict[str, Value]]) -> Value:
    return normalize(StructArray(object_array(records, (len(records), 1)))) if records else EMPTY


def _children(group: Any, above: tuple[Any, ...]) -> list[tuple[str, Any]]:
    """But for links, which may lead to other files or in circles."""
    own = [name for name in group if type(group.get(name, getlink=True)).__name__ == "HardLink"]
    return [(name, group[name]) for name in own if group[name] not in above]


def _info(node: Any, above: tuple[Any, ...] = ()) -> dict[str, Value]:
    attributes = _records([{"Name": name, "Value": as_attribute(each)} for name, each in node.attrs.items()])
    if not hasattr(node, "dtype"):
        parts = [
            (hasattr(each, "dtype"), _info(each, (*above, node)))
            for _, each in _children(node, (*above, node))
        ]
        groups, datasets = (
            _records([info for is_data, info in parts if is_data == kind]) for kind in (False, True)
        )
        return {"Name": node.name, "Groups": groups, "Datasets": datasets, "Attributes": attributes}

    def extents(values: Any) -> Value:
        return (
            normalize(np.array([math.inf if n is None else n for n in values[::-1]], float))
            if values
            else EMPTY
        )

    dtype, shape = node.dtype, getattr(node, "shape", None)
    kind = (
        "COMPOUND"
        if dtype.names
        else {"f": "FLOAT", "i": "INTEGER", "u": "INTEGER", "b": "ENUM"}.get(dtype.kind, "STRING")
    )
    return {
        "Name": node.name.rpartition("/")[2],
        "Datatype": {"Class": f"H5T_{kind}", "Size": float(dtype.itemsize)},
        "Dataspace": {
            "Size": extents(shape),
            "MaxSize": extents(shape and node.maxshape),
            "Type": "simple" if shape else "scalar",
        },
        "ChunkSize": extents(shape and node.chunks),
        "Attributes": attributes,
    }


@builtin("h5info")
def h5info(name: Value, place: Value = "/") -> Value:
    """h5info(file, '/location') describes the Groups, Datasets and Attributes of an HDF5 file.

    Example:
        h5create('a.h5', '/A', [2 3]), assert(isequal(h5info('a.h5').Datasets.Dataspace.Size, [2 3]))
    """
    with _opened(name) as file:
        return {"Filename": file.filename} | _info(_node(file, place))


def _outline(info: dict[str, Value], indent: str) -> Iterator[str]:
    def listed(field: str) -> list[dict[str, Value]]:
        value = info.get(field)
        return [value] if isinstance(value, dict) else value.items() if isinstance(value, StructArray) else []

    yield f"{indent}{'Dataset' if 'Dataspace' in info else 'Group'} '{info['Name']}'"
    if "Dataspace" in info:
        size = "x".join(f"{n:.0f}" for n in to_array(info["Dataspace"]["Size"]).flat) or "scalar"
        yield from (f"{indent}    Size:  {size}", f"{indent}    Datatype:   {info['Datatype']['Class']}")
    for each in listed("Attributes"):
        yield f"{indent}    Attribute '{each['Name']}':  {' '.join(disp_text(each['Value']).split())}"
    for each in (*listed("Datasets"), *listed("Groups")):
        yield from _outline(each, indent + "    ")


@builtin("h5disp")
def h5disp(name: Value, place: Value = "/") -> None:
    """h5disp(file, '/location') prints the groups, datasets and attributes of an HDF5 file.

    Example:
        h5create('a.h5', '/A', [2 3]), assert(contains(evalc('h5disp a.h5'), '2x3'))
    """
    context.active.write("\n".join([f"HDF5 {path_of(name).name}", *_outline(h5info(name, place), ""), ""]))
