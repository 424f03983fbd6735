"""Making char arrays and strings, and converting between them."""

from __future__ import annotations

import math

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.text.inputs import char_matrix, each, holds_only_char_rows, rows_of, texts
from mgpu_kernel.library.text.numbers import number_text
from mgpu_kernel.runtime.arguments import parse_size
from mgpu_kernel.runtime.calls import FunctionHandle
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.strings import Missing
from mgpu_kernel.runtime.values import (
    CHAR,
    Cell,
    StringArray,
    Value,
    chars_to_str,
    dtype_of,
    is_cellstr,
    is_char,
    is_numeric,
    is_text,
    no_conversion,
    normalize,
    numel,
    shape_of,
    string,
    to_array,
    to_chars,
    to_int,
    to_str,
)

builtin = topic("Text", pure=True, of_strings=True)


def _rows(value: Value) -> list[str]:
    """The rows that a value adds to a char matrix."""
    if isinstance(value, Cell):
        if not all(is_char(item) or is_text(item) or not numel(item) for item in value.items()):
            raise MatlabError("MATLAB:char:InvalidCell", "Cell elements must be character arrays.")
        return [row for item in value.items() for row in _rows(item)]
    if isinstance(value, StringArray):
        return [text or "" for text in value.items()]
    return rows_of(char(value)) or [""]


@builtin("char", "setstr", "str2mat")
def char(first: Value, *others: Value) -> Value:
    """C = char(A) converts character codes, strings or a cell array of text to a char array.

    char(A1, ..., An) stacks its inputs as rows, padded with blanks.

    Example:
        assert(strcmp(char([72 105]), 'Hi') && isequal(char('a', 'bc'), ['a '; 'bc']))
    """
    if others or isinstance(first, Cell | StringArray):
        return char_matrix([row for value in (first, *others) for row in _rows(value)])
    if type(first) is str:
        return first
    if type(first) is float and 0 <= first <= 0xFFFF:
        return chr(int(first))
    if isinstance(first, FunctionHandle):
        return first.text
    if dtype_of(first) is None:
        raise no_conversion("char", first)
    return to_chars(to_array(first))


@builtin("strvcat")
def strvcat(*values: Value) -> Value:
    """S = strvcat(s1, ..., sn) stacks text as padded rows, leaving out what is empty.

    Example:
        assert(isequal(strvcat('a', '', 'bc'), ['a '; 'bc']))
    """
    return char_matrix([row for value in values for row in _rows(value) if row])


@builtin("string")
def to_string(value: Value = "") -> StringArray:
    """str = string(A) converts text, numbers, logical values or a cell array of them to strings.

    Example:
        assert(isequal(string([1 2.5]), ["1" "2.5"]) && string(true) == "true")
    """
    if isinstance(value, StringArray):
        return value
    if isinstance(value, Missing):
        return StringArray(np.full(value.shape, None))
    if isinstance(value, FunctionHandle):
        return string(value.text)
    if holds_only_char_rows(value):
        return StringArray(value.data.copy(order="F"))
    if isinstance(value, Cell):
        parts = [to_string(item if numel(item) else "") for item in value.items()]
        if any(part.data.size != 1 for part in parts):
            raise MatlabError(
                "MATLAB:string:MustBeConvertibleCellArray",
                "Conversion from cell failed. Each element must be convertible to a string scalar.",
            )
        return StringArray.of((part.data.item() for part in parts), value.shape)
    if is_char(value):
        shape = shape_of(value)
        return StringArray.of(rows_of(value) or [""], (shape[0] or 1, *shape[2:], 1))
    if dtype_of(value) is None:
        raise no_conversion("string", value)
    array = to_array(value)
    if array.dtype.kind == "b":
        return StringArray(np.where(array, "true", "false").astype(object))
    numbers = array.ravel(order="F").tolist()
    digits = None  # of a fraction, which the largest element decides
    if array.size > 1 and array.dtype.kind == "f":
        digits = min(math.ceil(math.log10(abs(array[np.isfinite(array)]).max(initial=10))) + 4, 16)
    texts = (number_text(x, digits if digits and x % 1 else None) if x == x else None for x in numbers)
    return StringArray.of(texts, array.shape)


@builtin("strings")
def strings(*size: Value) -> Value:
    """str = strings(m, n, ...) is an array of strings with no characters.

    Example:
        assert(isequal(strings(1, 2), ["" ""]))
    """
    return StringArray(np.full(parse_size(size), "", dtype=object))


@builtin("blanks")
def blanks(count: Value) -> Value:
    """blanks(n) is a row of n spaces.

    Example:
        assert(strcmp(blanks(2), '  '))
    """
    return np.full((1, max(to_int(count), 0)), " ", CHAR)


@builtin("newline")
def newline() -> Value:
    """newline is the line feed character, char(10).

    Example:
        assert(newline == 10)
    """
    return "\n"


@builtin("strlength")
def strlength(text: Value) -> Value:
    """L = strlength(str) is the number of characters in each piece of text.

    Example:
        assert(isequal(strlength(["ab" ""]), [2 0]))
    """
    return each(len, texts(text), missing=np.nan).astype(float)


def _to_chars(value: Value) -> Value:
    if not isinstance(value, StringArray):
        return value
    return to_str(value) if is_text(value) else Cell(each(str, value.data, missing=""))


def _contained_to_chars(value: Value) -> Value:
    if isinstance(value, Cell):
        return Cell.of(map(_contained_to_chars, value.items()), value.shape)
    if isinstance(value, dict):
        return {name: _contained_to_chars(item) for name, item in value.items()}
    return _to_chars(value)


def _to_strings(value: Value) -> Value:
    if is_char(value):
        return string(chars_to_str(to_array(value)))
    return to_string(value) if is_cellstr(value) else value


@builtin("convertStringsToChars")
def convert_strings_to_chars(*values: Value) -> Value:
    """[B1, ...] = convertStringsToChars(A1, ...) turns strings into char or cells, and leaves the rest.

    Example:
        assert(ischar(convertStringsToChars("a")))
    """
    return tuple(map(_to_chars, values))


@builtin("convertContainedStringsToChars")
def convert_contained_strings_to_chars(*values: Value) -> Value:
    """B = convertContainedStringsToChars(A) turns strings into char, inside cells and structs too.

    Example:
        c = convertContainedStringsToChars({"a", 1}); assert(ischar(c{1}))
    """
    return tuple(map(_contained_to_chars, values))


@builtin("convertCharsToStrings")
def convert_chars_to_strings(*values: Value) -> Value:
    """[B1, ...] = convertCharsToStrings(A1, ...) turns char and cells of char into strings.

    Example:
        assert(isequal(convertCharsToStrings({'a', 'b'}), ["a" "b"]))
    """
    return tuple(map(_to_strings, values))


@builtin("missing")
def missing() -> Value:
    """missing is a value that becomes NaN among numbers and <missing> among strings.

    Example:
        assert(isequal(ismissing(["a" missing]), [false true]))
    """
    return Missing()


@builtin("unicode2native")
def unicode2native(text: Value, encoding: Value = "UTF-8") -> Value:
    """bytes = unicode2native(text, encoding) encodes text as uint8, by default in UTF-8.

    Example:
        assert(isequal(unicode2native(char(233), 'UTF-8'), uint8([195 169])))
    """
    return np.frombuffer(to_str(text).encode(to_str(encoding), "replace"), np.uint8).copy()


@builtin("native2unicode")
def native2unicode(data: Value, encoding: Value = "UTF-8") -> Value:
    """text = native2unicode(bytes, encoding) decodes bytes, by default from UTF-8.

    Example:
        assert(native2unicode([195 169], 'UTF-8') == 233)
    """
    if not is_numeric(data):
        return data
    text = to_array(data).astype(np.uint8).tobytes(order="F").decode(to_str(encoding), "replace")
    return text if shape_of(data)[0] == 1 else normalize(to_array(text).T)
