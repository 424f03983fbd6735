"""ZIP, tar and gzip files. Unpacking writes nothing outside its folder, and is checked before it starts."""

from __future__ import annotations

import contextlib
import functools
import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files.disk_access import builtin, path_of, replacing, require_file
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.values import Cell, Value

MOST_BYTES = 8 << 30  # that one archive may unpack to
MOST_ENTRIES = 100_000
_PIECE = 1 << 20


class _Entry(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any] | None  # None for a folder


def _refusal(archive: Path, why: str) -> MatlabError:
    return MatlabError("mgpu:archive:refused", f"'{archive.name}' was not unpacked: {why}.")


def _too_large(archive: Path) -> MatlabError:
    return _refusal(archive, f"it holds more than {MOST_BYTES >> 30} GiB or {MOST_ENTRIES:,} files")


@contextlib.contextmanager
def _reading(archive: Path) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise MatlabError(
            "MATLAB:unzip:invalidZipFile", f"Unable to unpack '{archive.name}': {error}."
        ) from None


def _unpack(archive: Path, entries: Iterator[_Entry], folder: Path) -> list[str]:
    root, planned, total = folder.resolve(), [], 0
    for entry in entries:
        name = entry.name.replace("\\", "/")
        if PureWindowsPath(name).anchor or not (root / name).resolve().is_relative_to(root):
            raise _refusal(archive, f"'{entry.name}' would lie outside the folder")
        planned.append((folder / name, entry))
        if (total := total + entry.size) > MOST_BYTES or len(planned) > MOST_ENTRIES:
            raise _too_large(archive)
    for path, entry in planned:
        (path.parent if entry.open else path).mkdir(parents=True, exist_ok=True)
        if entry.open:
            with entry.open() as source, replacing(path) as file:
                _copy(archive, source, file)
    context.active.catalog.refresh()
    return [str(path) for path, entry in planned if entry.open]


def _copy(archive: Path, source: IO[bytes], file: IO[bytes]) -> None:
    while piece := source.read(_PIECE):
        if file.tell() + len(piece) > MOST_BYTES:  # gzip does not state its size
            raise _too_large(archive)
        file.write(piece)


def _listed(names: Sequence[str], nargout: int) -> Value:
    return Cell.of(names) if nargout else None


@builtin("unzip")
def unzip(name: Value, folder: Value = ".", *, nargout: int) -> Value:
    """files = unzip(archive, folder) unpacks a ZIP file, by default into the current folder.

    Example:
        writelines("one", 'a.txt'), zip('all', 'a.txt'), unzip('all.zip', 'out')
        assert(isfile('out/a.txt'))
    """
    path = require_file(name, "MATLAB:checkfilename:invalidFilename", ("", ".zip"))
    with _reading(path), zipfile.ZipFile(path) as archive:
        entries = (
            _Entry(
                each.filename,
                each.file_size,
                None if each.is_dir() else functools.partial(archive.open, each),
            )
            for each in archive.infolist()
        )
        return _listed(_unpack(path, entries, path_of(folder)), nargout)


@builtin("untar")
def untar(name: Value, folder: Value = ".", *, nargout: int) -> Value:
    """files = untar(archive, folder) unpacks a tar file, which may be compressed. Links are refused.

    Example:
        writelines("one", 'a.txt'), tar('all.tgz', 'a.txt'), untar('all.tgz', 'out')
        assert(isfile('out/a.txt'))
    """
    path = require_file(name, "MATLAB:checkfilename:invalidFilename", ("", ".tgz", ".tar.gz", ".tar"))

    def entry(member: tarfile.TarInfo) -> _Entry:
        if not (member.isfile() or member.isdir()):
            raise _refusal(path, f"'{member.name}' is a link or a device")
        return _Entry(
            member.name,
            member.size,
            functools.partial(archive.extractfile, member) if member.isfile() else None,
        )

    with _reading(path), tarfile.open(path) as archive:
        return _listed(_unpack(path, map(entry, archive), path_of(folder)), nargout)


@builtin("gunzip")
def gunzip(names: Value, folder: Value = None, *, nargout: int) -> Value:
    """files = gunzip(names, folder) unpacks .gz files, by default beside themselves.

    Example:
        writelines("one", 'a.txt'), gzip('a.txt'), gunzip('a.txt.gz', 'out')
        assert(isfile('out/a.txt'))
    """
    written = []
    for path in _members(names, Path()).values():
        inner = path.with_suffix(".tar").name if path.suffix == ".tgz" else path.stem
        with _reading(path):
            entries = iter([_Entry(inner, 0, functools.partial(gzip.open, path))])
            written += _unpack(path, entries, path.parent if folder is None else path_of(folder))
    return _listed(written, nargout)


def _members(names: Value, root: Path, but: Path | None = None) -> dict[str, Path]:
    """The files that some names, patterns and folders stand for, by their names in an archive."""
    members = {}
    for name in text_list(names):
        whole = root / path_of(name)
        found = sorted(whole.parent.glob(whole.name)) if "*" in whole.name else [whole] * whole.exists()
        if not found:
            raise MatlabError("MATLAB:getArchiveEntries:fileDoesNotExist", f"File '{name}' does not exist.")
        base = whole.parent if path_of(name).is_absolute() or ".." in path_of(name).parts else root
        for each in found:
            for file in sorted(each.rglob("*")) if each.is_dir() else [each]:
                if file.is_file() and not (but and file.resolve() == but.resolve()):
                    members[file.relative_to(base).as_posix()] = file
    return members


def _archive_path(name: Value, suffix: str) -> Path:
    return path if (path := path_of(name)).suffix else path.with_suffix(suffix)


@builtin("zip")
def zip_(name: Value, names: Value, root: Value = ".", *, nargout: int) -> Value:
    """entries = zip(archive, names, root) packs files and folders. Names may have *, and start from root.

    Example:
        writelines("one", 'a.txt'), assert(isequal(zip('all', '*.txt'), {'a.txt'}))
    """
    path = _archive_path(name, ".zip")
    members = _members(names, path_of(root), path)
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for entry, source in members.items():
            archive.write(source, entry)
    return _listed(list(members), nargout)


@builtin("tar")
def tar(name: Value, names: Value, root: Value = ".", *, nargout: int) -> Value:
    """entries = tar(archive, names, root) is like zip. An archive named .tgz or .gz is compressed.

    Example:
        writelines("one", 'a.txt'), assert(isequal(tar('all', 'a.txt'), {'a.txt'}))
    """
    path = _archive_path(name, ".tar")
    members, mode = _members(names, path_of(root), path), "w:gz" if path.suffix in (".tgz", ".gz") else "w"
    with replacing(path) as file, tarfile.open(path.name, mode, file, dereference=True) as archive:  # type: ignore[call-overload]
        for entry, source in members.items():
            archive.add(source, entry)
    return _listed(list(members), nargout)


@builtin("gzip")
def gzip_(names: Value, folder: Value = None, *, nargout: int) -> Value:
    """files = gzip(names, folder) compresses each file into NAME.gz, by default beside it.

    Example:
        writelines("one", 'a.txt'), assert(isequal(gzip('a.txt'), {'a.txt.gz'}))
    """
    written = []
    for source in _members(names, Path()).values():
        path = (source.parent if folder is None else path_of(folder)) / f"{source.name}.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            source.open("rb") as plain,
            replacing(path) as file,
            gzip.GzipFile(source.name, "wb", 6, file) as packed,
        ):
            shutil.copyfileobj(plain, packed)
        written.append(str(path))
    return _listed(written, nargout)
