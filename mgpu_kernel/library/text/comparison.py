"""Comparing text, and asking about its characters."""

from __future__ import annotations

import itertools
import operator
import string
import unicodedata
from collections.abc import Callable

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.text.inputs import each, rows_of, rows_or_pieces, text_list
from mgpu_kernel.runtime.arguments import parse_choice, parse_pairs
from mgpu_kernel.runtime.registry import shortcut, topic
from mgpu_kernel.runtime.values import (
    Cell,
    StringArray,
    Value,
    chars_to_str,
    is_char,
    is_numeric,
    is_text,
    normalize,
    object_array,
    shape_of,
    to_array,
    to_chars,
    to_int,
    to_str,
)

builtin = topic("Text", pure=True, of_strings=True)


def _key(value: Value) -> Value:
    """What is compared: text, a char matrix's characters with its shape, or None for anything else."""
    if type(value) is str:
        return value
    if isinstance(value, StringArray):
        return value.data.item() if value.data.size == 1 else None
    if not is_char(value):
        return None
    return f"{chars_to_str(value)}\0{value.shape}" if value.size else ""


def _keys(value: Value, other: Value) -> np.ndarray:
    if isinstance(value, StringArray):
        return value.data
    if isinstance(value, Cell):
        return object_array(map(_key, value.items()), value.shape)
    if is_char(value) and shape_of(value)[0] > 1 and isinstance(other, Cell | StringArray):
        rows = rows_of(value)
        return object_array(rows, other.shape if other.data.size == len(rows) else (len(rows), 1))
    return object_array([_key(value)])


def _compare(first: Value, second: Value, same: Callable[[str, str], bool]) -> Value:
    if type(first) is str and type(second) is str:
        return same(first, second)
    if type(second) is str:
        first, second = second, first
    if type(first) is str:
        if type(second) is Cell and second.data.size:
            items = second.items()
            if set(map(type, items)) == {str}:
                found = list(map(same, itertools.repeat(first), items))
            else:
                found = [(key := _key(each)) is not None and same(first, key) for each in items]
            return (
                found[0] if len(found) == 1 else np.array(found, bool).reshape(second.data.shape, order="F")
            )
        if not (is_char(second) or isinstance(second, Cell | StringArray)):
            return False
    left, right = _keys(first, second), _keys(second, first)
    if left.shape != right.shape and left.size != 1 and right.size != 1:
        raise MatlabError(
            "MATLAB:strcmp:InputsSizeMismatch", "Inputs must be the same size or either one can be a scalar."
        )
    return each(same, left, right, missing=False).astype(bool)


def _same_start(count: Value, fold: Callable[[str], str]) -> Callable[[str, str], bool]:
    length = max(to_int(count), 0)
    return lambda a, b: fold(a[:length]) == fold(b[:length])


@builtin("strcmp")
def strcmp(first: Value, second: Value) -> Value:
    """tf = strcmp(s1, s2) is true where two pieces of text are the same. Either may be an array of text.

    Example:
        assert(isequal(strcmp('a', {'a', 'b', 1}), [true false false]))
    """
    return _compare(first, second, operator.eq)


@builtin("strcmpi")
def strcmpi(first: Value, second: Value) -> Value:
    """tf = strcmpi(s1, s2) is strcmp without regard to letter case.

    Example:
        assert(strcmpi('Yes', 'YES'))
    """
    return _compare(first, second, lambda a, b: a.lower() == b.lower())


@builtin("strncmp")
def strncmp(first: Value, second: Value, count: Value) -> Value:
    """tf = strncmp(s1, s2, n) compares up to the first n characters.

    Example:
        assert(strncmp('linear', 'line', 4) && ~strncmp('linear', 'line', 5))
    """
    return _compare(first, second, _same_start(count, str))


@builtin("strncmpi")
def strncmpi(first: Value, second: Value, count: Value) -> Value:
    """tf = strncmpi(s1, s2, n) is strncmp without regard to letter case.

    Example:
        assert(strncmpi('Linear', 'LINE', 3))
    """
    return _compare(first, second, _same_start(count, str.lower))


@builtin("strmatch")
def strmatch(start: Value, choices: Value, flag: Value = None) -> Value:
    """x = strmatch(str, list) finds the rows or cells that begin with str; with 'exact', that equal it.

    Example:
        assert(isequal(strmatch('ma', {'max', 'min', 'mat'}), [1; 3]))
    """
    wanted = "".join(text_list(start))
    rows = rows_or_pieces(choices)
    if flag is not None:
        parse_choice(flag, ["exact"])
        found = [row.rstrip(" \0") == wanted.rstrip(" \0") for row in rows]
    else:
        found = [row.startswith(wanted) for row in rows]
    return np.flatnonzero(found).reshape(-1, 1) + 1.0


def is_blank(character: str) -> bool:
    """White space, without the kinds that do not break a line."""
    return character.isspace() and character not in "\x85\xa0\u2007\u202f"


_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "alpha": str.isalpha,
    "alphanum": str.isalnum,
    "cntrl": lambda character: unicodedata.category(character) == "Cc",
    "digit": str.isdecimal,
    "graphic": lambda character: character.isprintable() and not character.isspace(),
    "lower": str.islower,
    "print": str.isprintable,
    "punct": lambda character: unicodedata.category(character)[0] == "P",
    "upper": str.isupper,
    "wspace": is_blank,
    "xdigit": string.hexdigits.__contains__,
}


def _classify(value: Value, test: Callable[[str], bool]) -> np.ndarray:
    """One logical value for each character, and false for what is not text."""
    chars = to_str(value) if isinstance(value, StringArray) and is_text(value) else value
    if not is_char(chars):
        return np.zeros(shape_of(chars), bool)
    array = to_array(chars)
    return np.fromiter(map(test, chars_to_str(array)), bool).reshape(array.shape, order="F")


@builtin("isspace")
def isspace(text: Value) -> Value:
    """TF = isspace(A) is true for each white space character.

    Example:
        assert(isequal(isspace('a b'), [false true false]))
    """
    return _classify(text, is_blank)


@builtin("isletter")
def isletter(text: Value) -> Value:
    """TF = isletter(A) is true for each letter.

    Example:
        assert(isequal(isletter('a1'), [true false]))
    """
    return _classify(text, str.isalpha)


def _quick_classify(text: Value, test: Callable[[str], bool]) -> Value | None:
    if type(text) is not str or not text:
        return None
    return np.array([list(map(test, text))]) if len(text) > 1 else test(text)


shortcut("isspace")(lambda text: _quick_classify(text, is_blank))
shortcut("isletter")(lambda text: _quick_classify(text, str.isalpha))


@builtin("isstrprop")
def isstrprop(text: Value, category: Value, *options: Value) -> Value:
    """TF = isstrprop(str, category) is true for each character of the category.

    The categories are alpha alphanum cntrl digit graphic lower print punct upper wspace xdigit.

    Example:
        assert(isequal(isstrprop('a1', 'digit'), [false true]))
    """
    name = parse_choice(category, list(_CATEGORIES))
    force_cell = parse_pairs(options, {"ForceCellOutput": False})["ForceCellOutput"]
    if isinstance(text, Cell | StringArray) and not is_text(text):
        return Cell.of((_item_property(item, name) for item in text.items()), text.shape)
    result = _item_property(text, name)
    return Cell.of([result]) if force_cell else result


def _item_property(item: Value, category: str) -> Value:
    chars = "" if item is None else to_chars(to_array(item)) if is_numeric(item) else item
    return normalize(_classify(chars, _CATEGORIES[category]))
