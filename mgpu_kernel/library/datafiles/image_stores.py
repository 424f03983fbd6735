"""Datastores of pictures, which may have a label each."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.datafiles.datastores import FINDING, Datastore, files_at, read
from mgpu_kernel.library.files.disk_access import builtin
from mgpu_kernel.library.host_arrays import flat
from mgpu_kernel.library.tables.columns import take_rows
from mgpu_kernel.library.tables.groups import Groups
from mgpu_kernel.library.tables.table import table_of
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_pairs, take_flags
from mgpu_kernel.runtime.calls import to_function
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import EMPTY, Value, cell_column, numel, to_float

_EXTENSIONS = (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".bmp", ".pbm", ".pgm", ".ppm", ".pcx")


class ImageStore(Datastore):
    def __init__(self, files: list[str], reader: Value, labels: Value) -> None:
        super().__init__("Image", files, reader, is_uniform=False)
        self.set_field("Labels", labels, True)

    def get_field(self, name: str) -> Value | None:
        return {"Labels": self.labels, "ReadFcn": self.reader, "ReadSize": 1.0}.get(
            name, cell_column(self.files) if name == "Files" else None
        )

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        if name == "ReadFcn":
            self.reader = to_function(value)
        elif name == "Labels":
            if numel(value) not in (0, len(self.files)):
                raise MatlabError(
                    "MATLAB:datastoreio:imagedatastore:invalidLabels", "Give a label for each file."
                )
            self.labels: Value = (
                call_builtin("reshape", value, EMPTY, 1.0) if given(value) else cell_column([])
            )
        else:
            raise MatlabError(
                "MATLAB:noPublicFieldForClass", f"The property '{name}' of an imageDatastore cannot be set."
            )
        return self

    def rows(self, subscript: Value) -> np.ndarray:
        return flat(index(np.arange(float(len(self.files)))[None], [subscript])).astype(int)

    def part(self, rows: np.ndarray) -> ImageStore:
        labels = take_rows(self.labels, rows) if given(self.labels) else EMPTY
        return ImageStore([self.files[at] for at in rows], self.reader, labels)

    def by_label(self) -> Groups:
        if not given(self.labels):
            raise MatlabError("MATLAB:datastoreio:imagedatastore:noLabels", "The datastore has no Labels.")
        return Groups.by([self.labels], len(self.files))


@builtin("imageDatastore")
def image_datastore(location: Value, *args: Value) -> Value:
    """ds = imageDatastore(location) stands for the pictures of a folder, a list, or a name with a *.

    Options: 'IncludeSubfolders', 'FileExtensions', 'ReadFcn', 'Labels', and 'LabelSource','foldernames'.

    Example:
        imwrite(uint8(7), 'a.png'); assert(read(imageDatastore('*.png')) == 7)
    """
    options = parse_pairs(args, {**FINDING, "ReadFcn": "imread", "Labels": EMPTY, "LabelSource": "none"})
    files = files_at(location, options, () if given(options["FileExtensions"]) else _EXTENSIONS)
    labels = options["Labels"]
    if parse_choice(options["LabelSource"], ("none", "foldernames")) == "foldernames":
        labels = call_builtin("categorical", cell_column([Path(each).parent.name for each in files]))
    return ImageStore(files, to_function(options["ReadFcn"]), labels)


@builtin("read", on=ImageStore)
def read_next(store: ImageStore) -> tuple[Value, Value]:
    picture, about = read(store)
    return picture, about | {"Label": store.part(np.array([store.opened - 1])).labels}


@builtin("readimage", on=ImageStore)
def readimage(store: ImageStore, place: Value) -> tuple[Value, Value]:
    """[A,info] = readimage(ds,k) reads one picture of an imageDatastore.

    Example:
        imwrite(uint8(7), 'a.png'); assert(readimage(imageDatastore('a.png'), 1) == 7)
    """
    return read_next(store.part(store.rows(to_float(place))))


@builtin("subset", on=ImageStore)
def subset(store: ImageStore, places: Value) -> Value:
    """subset(ds,index) is an imageDatastore of some of the files.

    Example:
        imwrite(1, 'a.png'); assert(numel(subset(imageDatastore('a.png'), [1 1]).Files) == 2)
    """
    return store.part(store.rows(places))


@builtin("countEachLabel", on=ImageStore)
def count_each_label(store: ImageStore) -> Value:
    """countEachLabel(ds) is a table of each Label of an imageDatastore, and its Count.

    Example:
        imwrite(1, 'a.png'); assert(countEachLabel(imageDatastore('a.png', 'Labels', 4)).Count == 1)
    """
    groups = store.by_label()
    return table_of({"Label": groups.labels[0], "Count": groups.sizes.astype(float)})


@builtin("splitEachLabel", on=ImageStore)
def split_each_label(store: ImageStore, *args: Value) -> tuple[Value, ...]:
    """[a,b] = splitEachLabel(ds,p) puts a share, or a number, of each label's files in a, and the rest in b.

    More shares give more parts. 'randomized' shuffles the files first.

    Example:
        imwrite(1, 'a.png'); imwrite(1, 'b.png');
        [a, b] = splitEachLabel(imageDatastore('*.png', 'Labels', [4 4]), 0.5); assert(endsWith(b.Files, 'b.png'))
    """
    (rest, flags), groups = take_flags(args, "randomized"), store.by_label()
    shares, parts = np.array(list(map(to_float, rest))), []
    for label in range(groups.count):
        rows = np.flatnonzero(groups.numbers == label)
        rows = rows[flat(call_builtin("randperm", float(rows.size))).astype(int) - 1] if flags else rows
        ends = np.floor(np.cumsum(shares) * (rows.size if (shares < 1).all() else 1) + 0.5).astype(int)
        if not shares.size or (shares <= 0).any() or ends[-1] > rows.size:
            raise MatlabError(
                "MATLAB:datastoreio:imagedatastore:invalidSplit", "The parts must fit in each label's files."
            )
        parts.append(np.split(rows, ends))
    return tuple(store.part(np.sort(np.concatenate(each))) for each in zip(*parts, strict=True))
