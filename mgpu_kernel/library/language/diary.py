"""Copying a session's output to a file."""

from __future__ import annotations

from pathlib import Path
from typing import IO

from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.catching import file_error
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, to_str

builtin = topic("Language")


class Diary:
    def __init__(self) -> None:
        self.path = Path("diary")
        self._file: IO[str] | None = None

    @property
    def is_on(self) -> bool:
        return self._file is not None

    def open(self, path: Path) -> None:
        try:
            file = path.open("a", encoding="utf-8", errors="replace", buffering=1)
        except OSError as error:
            raise file_error("MATLAB:diary:cannotOpenFile", error) from None
        self.close()
        self.path, self._file, context.active.copy_output = path.absolute(), file, file.write

    def finish_run(self) -> None:
        if self._file is not None:
            self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = context.active.copy_output = None


@builtin("diary")
def diary(word: Value = None) -> None:
    """diary FILE appends all that is printed from now on to a file. diary off stops that, and diary on resumes it.

    diary alone switches between the two. The first file is named diary.

    Example:
        diary log.txt, disp('kept'), diary off
        assert(contains(fileread('log.txt'), 'kept'))
    """
    state = context.active.state(Diary)
    text = ("off" if state.is_on else "on") if word is None else to_str(word)
    if text.lower() == "off":
        state.close()
    else:
        state.open(state.path if text.lower() == "on" else Path(text).expanduser())
