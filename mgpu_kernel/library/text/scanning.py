"""Formatted input: `sscanf`, and the scanner that `fscanf` shares."""

from __future__ import annotations

import functools
import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.runtime.printf import unescape
from mgpu_kernel.runtime.registry import shortcut, topic
from mgpu_kernel.runtime.values import Value, chars_to_str, is_char, is_text, to_chars, to_numbers, to_str

builtin = topic("Text", pure=True, of_strings=True)

_FLOAT = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eEdD][-+]?[0-9]+)?|(?i:inf(?:inity)?|nan))"
_FIELDS = dict.fromkeys("feEgG", _FLOAT) | {
    "d": r"[-+]?[0-9]+",
    "u": r"[-+]?[0-9]+",
    "i": r"[-+]?(?:0[xX][0-9a-fA-F]+|0[0-7]*|[0-9]+)",
    "o": r"[-+]?[0-7]+",
    "x": r"[-+]?(?:0[xX])?[0-9a-fA-F]+",
    "s": r"\S+",
}
# Those that Python's `float` reads as they are. Any other spelling fails, and is then read directive by directive.
_PLAIN_FIELDS = dict.fromkeys(
    "feEgG", r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+(?![dD])"
) | {"d": r"(?:\+|-(?=0*[1-9]))?+[0-9]{1,9}+(?![0-9])"}
_BLANKS = re.compile(r"\s*")
_DIRECTIVE = r"(?s)%(\*?)([0-9]*)(?:\.[0-9]*)?([lh]*)([diuoxXfeEgGsc]|\[\^?\]?[^\]]*\])|%%|."


class Directive(NamedTuple):
    pattern: re.Pattern[str]
    letter: str = ""  # empty for literal text, and '[' for a set
    width: int = 0
    kept: bool = False
    long: bool = False


class Scanned(NamedTuple):
    values: np.ndarray  # as sscanf gives them
    fields: int  # how many were converted
    message: str  # why it stopped early
    position: int  # of the first character that was not read


@functools.lru_cache(maxsize=128)
def parse(template: str) -> tuple[Directive, ...]:
    directives = []
    for match in re.finditer(_DIRECTIVE, unescape(template)):
        skip, width, size, letter = match.groups()
        if match[0] == "%":
            raise MatlabError("MATLAB:badformat_mx", "Invalid format.")
        if not letter:
            literal = "" if match[0].isspace() else re.escape(match[0][0])
            directives.append(Directive(re.compile(rf"\s*{literal}")))
            continue
        if letter == "c":
            field = f"(?s:.{{1,{int(width or 1) or 1}}})"
        elif letter[0] == "[":
            negated = letter[1] == "^"
            members = re.escape(letter[1 + negated : -1]).replace("\\-", "-")
            field = f"[{'^' * negated}{members}]+"
        else:
            field = _FIELDS[letter.replace("X", "x")]
        directives.append(Directive(re.compile(field), letter[0], int(width or 0), not skip, "l" in size))
    return tuple(directives)


def _number(text: str, directive: Directive) -> float | int:
    letter = directive.letter.lower()
    if letter in "feg":
        return float(text.lower().replace("d", "e"))
    digits = text.lstrip("+-").lower()
    if letter == "i":
        base = 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10
    else:
        base = {"o": 8, "x": 16}.get(letter, 10)
    bits = 64 if directive.long else 32
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if letter in "di" else (0, 2**bits - 1)
    return min(max(int(text, base), low), high)


@functools.lru_cache(maxsize=128)
def _plain_format(template: str) -> tuple[re.Pattern[str], re.Pattern[str]] | None:
    """Expressions for as many passes of a format as match, and for one. None unless it keeps only plain numbers."""
    parts, bare = [], []
    for each in parse(template):
        if each.width or (
            each.kept and (each.long and each.letter == "d" or each.letter not in _PLAIN_FIELDS)
        ):
            return None
        blanks = "" if each.letter in ("", "c", "[") else r"\s*+"
        field = _PLAIN_FIELDS[each.letter] if each.kept else each.pattern.pattern
        bare.append(f"{blanks}(?>{field})")
        parts.append(f"{blanks}({field})" if each.kept else bare[-1])
    one = re.compile("".join(parts))
    return (re.compile(f"(?>{''.join(bare)})*"), one) if one.groups else None


def _whole_passes(text: str, template: str, start: int) -> tuple[list[float], int]:
    """The numbers that can be read in bulk, and where that ends."""
    if (patterns := _plain_format(template)) is None:
        return [], start
    many, one = patterns
    end = many.match(text, start).end()  # type: ignore[union-attr]
    found = one.findall(text, start, end)
    return list(map(float, found if one.groups == 1 else itertools.chain.from_iterable(found))), end


def parse_read_size(size: Value) -> list[float]:
    """How much to read: a count or `[rows columns]`, whose last may be Inf. None is everything."""
    extents = [math.inf] if size is None else to_numbers(size).real.ravel().tolist()
    if len(extents) not in (1, 2) or not all(n >= 0 for n in extents) or math.inf in extents[:-1]:
        raise MatlabError("MATLAB:badsize_mx", "Invalid size.")
    return extents


def scan(text: str, template: str, size: Value = None, start: int = 0) -> Scanned:
    """Apply a format again and again from `start`, until the text ends, fails to match, or fills the size."""
    extents = parse_read_size(size)
    numbers, fields, message, position = _read(
        text, template, math.prod(extents) if all(extents) else 0, start
    )
    return Scanned(
        _arranged(numbers, [one for one in parse(template) if one.kept], extents), fields, message, position
    )


def _read(text: str, template: str, limit: float, start: int) -> tuple[list[float], int, str, int]:
    directives = parse(template)
    numbers, position = _whole_passes(text, template, start) if limit == math.inf else ([], start)
    fields, message, going = len(numbers), "", position < len(text)
    while going and fields < limit:
        began = position
        for directive in directives:
            if directive.kept and fields >= limit:
                break
            at = position
            if directive.letter not in ("", "c", "["):
                at = _BLANKS.match(text, at).end()  # type: ignore[union-attr]
            match = directive.pattern.match(text, at, at + directive.width if directive.width else len(text))
            if match is None:
                if _BLANKS.fullmatch(text, at):
                    position = len(text)
                else:
                    position, message = at, "Matching failure in format."
                going = False
                break
            position = match.end()
            if directive.kept:
                fields += 1
                numbers += map(ord, match[0]) if directive.letter in "sc[" else [_number(match[0], directive)]
        going = going and position > began
    return numbers, fields, message, position


def _arranged(numbers: list[float | int], kept: list[Directive], extents: list[float]) -> np.ndarray:
    is_chars = bool(kept) and all(one.letter in "sc[" for one in kept)
    dtype = "float64"
    if kept and all(one.long and one.letter in "di" for one in kept):
        dtype = "int64"
    elif kept and all(one.long and one.letter in "uoxX" for one in kept):
        dtype = "uint64"
    array = np.array(numbers, dtype)
    if not numbers:
        array = array.reshape(0, 0)
    elif len(extents) == 2 and len(numbers) >= extents[0]:
        rows = int(extents[0])
        array = np.pad(array, (0, -len(numbers) % rows)).reshape(rows, -1, order="F")
    else:
        array = array[None] if is_chars else array[:, None]
    return to_chars(array) if is_chars else array


@builtin("sscanf")
def sscanf(text: Value, template: Value, size: Value = None) -> Value:
    """[A, n, errmsg, next] = sscanf(str, format, size) reads values from text, reusing the format.

    size is n, Inf or [m n]. A is char if every conversion is %s, %c or %[...], and otherwise a column.

    Example:
        assert(isequal(sscanf('x=1, x=2.5', 'x=%f,'), [1; 2.5]))
    """
    source = chars_to_str(text) if is_char(text) and not is_text(text) else to_str(text)
    values, fields, message, position = scan(source, to_str(template), size)
    return values, fields, message, position + 1


@shortcut("sscanf")
def _quick_sscanf(text: Value, template: Value) -> Value | None:
    """For a format of plain numbers, which give a column."""
    try:
        if not (type(text) is type(template) is str and _plain_format(template)):
            return None
    except MatlabError:
        return None
    numbers = _read(text, template, math.inf, 0)[0]
    return np.array(numbers, float)[:, None] if numbers[1:] else float(numbers[0]) if numbers else None
