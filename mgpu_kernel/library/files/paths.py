"""File names as text."""

from __future__ import annotations

import os
import re
import tempfile
import uuid

import numpy as np

from mgpu_kernel.library.files.disk_access import builtin, local_name, path_of
from mgpu_kernel.library.text.inputs import each, like, texts
from mgpu_kernel.runtime.values import Cell, StringArray, Value, is_numeric, numel, to_str


def _join(*parts: str) -> str:
    joined = os.sep.join(part for part in parts if part)
    if os.altsep:
        joined = joined.replace(os.altsep, os.sep)
    separator = re.escape(os.sep)
    start = 1 if os.altsep else 0  # a Windows share begins with two separators
    rest = re.sub(rf"(?<!:){separator}(?:\.?{separator})+", lambda _: os.sep, joined[start:])
    return joined[:start] + rest


@builtin("fullfile", pure=True)
def fullfile(first: Value, *others: Value) -> Value:
    """fullfile(part1, ..., partN) joins folders and a file name. Any part may be a cell or a string array.

    Example:
        assert(strcmp(fullfile('data', '', 'a.txt'), ['data' filesep 'a.txt']))
    """
    parts = ["" if is_numeric(part) and not numel(part) else part for part in (first, *others)]
    model = next((part for kind in (StringArray, Cell) for part in parts if isinstance(part, kind)), "")
    return like(model, each(_join, *(texts(part, "Each input") for part in parts)))


def _split(path: str) -> tuple[str, str, str]:
    folder, file = os.path.split(path)
    name, dot, extension = file.rpartition(".")
    return (folder, name, dot + extension) if dot else (folder, file, "")


@builtin("fileparts", pure=True)
def fileparts(path: Value) -> Value:
    """[folder, name, ext] = fileparts(path) splits a file's path. The extension keeps its dot.

    Example:
        [folder, name, ext] = fileparts('data/run.1.csv');
        assert(isequal({folder, name, ext}, {'data', 'run.1', '.csv'}))
    """
    split = np.frompyfunc(lambda text: _split(text or ""), 1, 3)
    return tuple(like(path, part) for part in split(texts(path, "Input")))


@builtin("filesep", pure=True)
def filesep() -> str:
    """filesep is the character between the folders of a path.

    Example:
        assert(any(filesep == '/\\'))
    """
    return os.sep


@builtin("pathsep", pure=True)
def pathsep() -> str:
    """pathsep is the character between the folders of the search path.

    Example:
        assert(any(pathsep == ':;'))
    """
    return os.pathsep


@builtin("tempdir")
def tempdir() -> str:
    """tempdir is the system's folder for temporary files, with a final separator.

    Example:
        assert(isfolder(tempdir) && endsWith(tempdir, filesep))
    """
    return os.path.join(tempfile.gettempdir(), "")


@builtin("tempname")
def tempname(folder: Value = None) -> str:
    """tempname is an unused file name in tempdir, and tempname(folder) one in that folder.

    Example:
        assert(startsWith(tempname, tempdir) && ~isfile(tempname))
    """
    name = "tp" + str(uuid.uuid4()).replace("-", "_")
    return os.path.join(tempdir() if folder is None else to_str(folder), name)


@builtin("isfile")
def isfile(names: Value) -> Value:
    """isfile(name) is true for an existing file. The search path is not used.

    Example:
        assert(~isfile(pwd))
    """
    return each(lambda name: os.path.isfile(path_of(name)), texts(names), missing=False).astype(bool)


@builtin("isfolder", "isdir")
def isfolder(names: Value) -> Value:
    """isfolder(name) is true for an existing folder. isdir is its old name.

    Example:
        assert(isfolder(pwd) && ~isfolder('no_such_folder'))
    """
    return each(lambda name: os.path.isdir(local_name(name)), texts(names), missing=False).astype(bool)
