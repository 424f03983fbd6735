"""The bytes of a source or data file as text."""

from __future__ import annotations

import codecs
import contextlib
import re

_MARKED = {
    "utf_32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf_16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}

_HAN, _HANGUL, _KANA = "[\u4e00-\u9fff]", "[\uac00-\ud7a3]", "[\u3041-\u30ff]"


def encoding_of(data: bytes) -> str:
    """The first that the bytes are valid in: UTF-8, one whose mark they begin with, or Windows-1252."""
    for encoding in ("utf_8", *(name for name, marks in _MARKED.items() if data.startswith(marks)), "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            data.decode(encoding)
            return encoding
    return "latin_1"


def _east_asian(data: bytes) -> str | None:
    """The text, if the bytes spell usual Japanese, Korean or Chinese in the code page of such a Windows."""
    japanese, korean, chinese = (data.decode(each, "replace") for each in ("cp932", "euc_kr", "gbk"))
    if "\ufffd" not in japanese and re.search(_KANA * 2, japanese):
        return japanese
    if not re.search(f"\ufffd|{_HAN}", korean) and len(re.findall(_HANGUL, korean)) >= 20:
        return korean
    if "\ufffd" in chinese or not re.search(_HAN * 2, chinese):
        return None
    letters = [each.encode("gbk") for each in re.findall(_HAN, chinese)]
    usual = sum(0xB0 <= first <= 0xD7 and second > 0xA0 for first, second in letters)
    return chinese if usual >= 0.8 * len(letters) else None


def decode(data: bytes) -> str:
    """The text of a file, without its byte-order mark."""
    data = data.removeprefix(codecs.BOM_UTF8)
    encoding = encoding_of(data)
    if not encoding.startswith("utf") and (text := _east_asian(data)):
        return text
    return data.decode(encoding).removeprefix("\ufeff")


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
