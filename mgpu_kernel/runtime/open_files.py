"""A session's table of open files. Identifiers 1 and 2 are the console, and are not in it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import IO

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.values import Value, is_numeric, numel, to_float


@dataclass
class Stream:
    file: IO[bytes]
    name: str
    permission: str = "r"
    encoding: str = "UTF-8"
    byte_order: str = "<"  # as NumPy spells it
    line_end: str = "\n"  # what a newline is written as
    at_end: bool = False  # whether a read has met the end of the file
    failure: tuple[str, float] = ("", 0.0)  # for `ferror`


class Streams:
    def __init__(self) -> None:
        self.open: dict[int, Stream] = {}

    def add(self, stream: Stream) -> int:
        """Enter a file under the lowest free identifier."""
        identifier = next(number for number in itertools.count(3) if number not in self.open)
        self.open[identifier] = stream
        return identifier

    def get(self, identifier: Value) -> Stream:
        return self.open[self._checked(identifier)]

    def remove(self, identifier: Value) -> None:
        """Close one file."""
        self.open.pop(self._checked(identifier)).file.close()

    def finish_run(self) -> None:
        for stream in self.open.values():
            stream.file.flush()

    def close(self) -> None:
        while self.open:
            self.open.popitem()[1].file.close()

    def _checked(self, identifier: Value) -> int:
        if not (is_numeric(identifier) and numel(identifier) == 1 and to_float(identifier) in self.open):
            raise MatlabError(
                "MATLAB:badfid_mx", "Invalid file identifier. Use fopen to generate a valid file identifier."
            )
        return int(to_float(identifier))


def table() -> Streams:
    return context.active.state(Streams)


def write_text(identifier: float, text: str) -> int:
    """Write to the console or to an open file. Gives the number of bytes."""
    if identifier == 1 or identifier == 2:
        context.active.write(text, error=identifier == 2)
        return len(text.encode(errors="replace"))
    stream = table().get(identifier)
    if not stream.file.writable():
        return 0
    return stream.file.write(text.replace("\n", stream.line_end).encode(stream.encoding, "replace"))
