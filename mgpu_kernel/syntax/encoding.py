"""The bytes of a source or data file as text."""

from __future__ import annotations

import codecs
import contextlib

_MARKED = {
    "utf_32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf_16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def encoding_of(data: bytes) -> str:
    """The first that the bytes are valid in: UTF-8, one whose mark they begin with, or Windows-1252."""
    for encoding in ("utf_8", *(name for name, marks in _MARKED.items() if data.startswith(marks)), "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            data.decode(encoding)
            return encoding
    return "latin_1"


def decode(data: bytes) -> str:
    """The text of a file, without its byte-order mark."""
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.decode(encoding_of(data)).removeprefix("\ufeff")


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
