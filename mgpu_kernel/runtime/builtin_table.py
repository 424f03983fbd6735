"""The builtins by name. The modules of each are imported when it is first asked for.

Each line of the index is a module, and what it defines: names, and `Class:name` for methods.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Generic, TypeVar

Entry = TypeVar("Entry")
PACKAGE = "mgpu_kernel.library"
FOLDER = Path(__file__).parent.parent / "library"
INDEX = FOLDER / "index.txt"


class _Index:
    def __init__(self) -> None:
        self.by_name: defaultdict[str, list[str]] = defaultdict(list)
        self.by_class: defaultdict[str, set[str]] = defaultdict(set)
        self.by_method: defaultdict[str, list[str]] = defaultdict(list)
        for line in INDEX.read_text().splitlines():
            module, *words = line.split()
            for word in words:
                kind, _, name = word.rpartition(":")
                (self.by_method if kind else self.by_name)[name].append(module)
                self.by_class[kind].add(module)


class Table(Mapping[str, Entry], Generic[Entry]):
    """The builtins by name. Iterating over it imports the whole library."""

    def __init__(self, blank: Callable[[str], Entry]) -> None:
        self._blank = blank
        self._entries: dict[str, Entry] = {}
        self._complete: dict[str, Entry] = {}  # but for the methods of classes that have not been met
        self.classes: set[type] = set()  # whose methods are all there

    @functools.cached_property
    def _index(self) -> _Index:
        return _Index()

    def entry(self, name: str) -> Entry:
        """The entry of a name, made if it is new. It imports nothing, so a module can call it to define a part."""
        if name not in self._entries:
            self._entries[name] = self._blank(name)
        return self._entries[name]

    def __getitem__(self, name: str) -> Entry:
        if name not in self._complete:
            for module in self._index.by_name.get(name) or self._index.by_method.get(name, []):
                _import(module)
            self._complete[name] = self._entries[name]
        return self._complete[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries or name in self._index.by_name or name in self._index.by_method

    def has_methods(self, name: str) -> bool:
        return name in self._index.by_method

    def with_methods(self, name: str) -> Entry | None:
        """The entry of a name, with the methods of every class imported."""
        for module in self._index.by_method.get(name, ()):
            _import(module)
        return self.get(name)

    def meet(self, kind: type) -> None:
        """Import the methods of a class."""
        for each in kind.__mro__:
            for module in sorted(self._index.by_class.get(each.__name__, ())):
                _import(module)
        self.classes.add(kind)

    def names(self) -> set[str]:
        """The names of all builtins and methods. It imports nothing."""
        return {*self._entries, *self._index.by_name, *self._index.by_method}

    def __iter__(self) -> Iterator[str]:
        import_all()
        return iter(self._entries)

    def __len__(self) -> int:
        import_all()
        return len(self._entries)


def _import(module: str) -> None:
    importlib.import_module(f"{PACKAGE}.{module}")


@functools.cache
def import_all() -> None:
    for module in pkgutil.walk_packages([str(FOLDER)], f"{PACKAGE}."):
        importlib.import_module(module.name)
