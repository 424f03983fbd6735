"""Numbers as text, and text as numbers."""

from __future__ import annotations

import functools
import math
import re

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import side_by_side
from mgpu_kernel.library.text.inputs import char_matrix, each, rows_of
from mgpu_kernel.runtime.arguments import take_flags
from mgpu_kernel.runtime.display.numbers import special_text
from mgpu_kernel.runtime.printf import format_text
from mgpu_kernel.runtime.registry import call_builtin, shortcut, topic
from mgpu_kernel.runtime.values import (
    EMPTY,
    Cell,
    Object,
    StringArray,
    Value,
    class_of,
    dtype_of,
    is_char,
    is_text,
    numel,
    shape_of,
    to_array,
    to_int,
    to_numbers,
    to_str,
)

builtin = topic("Text", pure=True, of_strings=True)

_EXACT_DIGITS = 767  # no double has more
_FLINTMAX = 2.0**53
_UNSIGNED = r"(?:(?:\d[\d,]*\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|inf(?:inity)?|nan)"
_TERM = rf"\s*([-+]?)\s*(?:([ij])\s*\*\s*({_UNSIGNED})|({_UNSIGNED})(?:\s*\*?\s*([ij]))?|([ij]))\s*"


def _significant(largest: float) -> int:
    """The digits that num2str keeps: four after the point, at least five and at most sixteen."""
    return min(max(math.floor(math.log10(largest)) + 5, 5), 16) if largest else 5


def number_text(number: float | complex, digits: int | None = None) -> str:
    """One number as `num2str` gives it, or with so many significant digits."""
    if isinstance(number, complex):
        if digits is None:
            digits = _significant(
                max((abs(p) for p in (number.real, number.imag) if math.isfinite(p)), default=0)
            )
        sign = "-" if number.imag < 0 else "+"
        return f"{number_text(number.real, digits)}{sign}{number_text(abs(number.imag), digits)}i"
    if not math.isfinite(number):
        return special_text(number)
    if digits is None:
        if isinstance(number, int) or (number.is_integer() and abs(number) <= _FLINTMAX):
            return str(int(number))
        digits = _significant(abs(number))
    return f"{number + 0:.{min(digits, _EXACT_DIGITS)}g}"


def _numeric(value: Value) -> np.ndarray:
    if dtype_of(value) is None:
        raise MatlabError("MATLAB:num2str:nonNumericInput", "Input to num2str must be numeric.")
    return side_by_side(to_numbers(value))


def trimmed_matrix(rows: list[str]) -> Value:
    """A char matrix without the blank columns at either side."""
    indent = min((len(row) - len(row.lstrip()) for row in rows if row.strip()), default=0)
    return char_matrix([row[indent:].rstrip() for row in rows])


@builtin("num2str", glances=True)
def num2str(x: Value, form: Value = None) -> Value:
    """s = num2str(A) is A as text, with about four decimals.

    num2str(A, n) keeps n significant digits, and num2str(A, format) formats each row as sprintf does.

    Example:
        assert(strcmp(num2str(pi), '3.1416') && strcmp(num2str([1 2 3]), '1  2  3'))
    """
    if form is None and type(x) is float:
        return number_text(x)
    if is_char(x):
        return x
    if isinstance(x, StringArray):
        return call_builtin("char", x)
    array = _numeric(x)
    if not array.size:
        return ""
    if is_text(form):
        if array.dtype.kind == "c":
            array = np.stack([array.real, array.imag], axis=2).reshape(len(array), -1)
        return trimmed_matrix([format_text(to_str(form), [row[None]]) for row in array])
    digits = None if form is None else to_int(form)
    if digits is not None and digits < 0:
        raise MatlabError("MATLAB:num2str:invalidSecondArgument", "Precision must be a nonnegative integer.")
    if array.size == 1:
        return number_text(array.item(), digits)
    parts = np.stack([array.real, array.imag]).astype(float)
    finite = parts[np.isfinite(parts)]
    largest = float(np.abs(finite).max(initial=0))
    if digits is None and (array.dtype.kind in "iu" or largest <= _FLINTMAX and not (finite % 1).any()):
        width = max(len(f"{largest:.0f}"), 3 if finite.size < parts.size else 1) + 2
    else:
        digits = _significant(largest) if digits is None else digits
        width = digits + 7 + bool((parts < 0).any())
    if array.dtype.kind == "c":
        cells = [[number_text(number, digits or 16) for number in row] for row in array.tolist()]
        width = max(len(cell) for row in cells for cell in row) + 3
    else:
        cells = [[number_text(number, digits) for number in row] for row in array.tolist()]
    return trimmed_matrix(["".join(cell.rjust(width) for cell in row) for row in cells])


@builtin("int2str", glances=True)
def int2str(x: Value) -> Value:
    """s = int2str(A) is A rounded to whole numbers, as text.

    Example:
        assert(strcmp(int2str(2.5), '3'))
    """
    array = _numeric(x).real
    return num2str(call_builtin("round", array) if array.dtype.kind == "f" else array)


@shortcut("int2str")
def _quick_int2str(x: Value) -> Value | None:
    return str(int(x)) if type(x) is float and x.is_integer() and abs(x) < 1e15 else None


@builtin("mat2str", glances=True)
def mat2str(x: Value, *options: Value) -> Value:
    """s = mat2str(A) is MATLAB code that makes the matrix A, to 15 significant digits.

    mat2str(A, n) keeps n digits, and mat2str(..., 'class') names the class too.

    Example:
        assert(strcmp(mat2str([1 0.5; 2 3]), '[1 0.5;2 3]'))
    """
    rest, flags = take_flags(options, "class")
    shape = shape_of(x)
    if len(shape) > 2:
        raise MatlabError("MATLAB:mat2str:TwoDInput", "Input matrix must be 2-D.")
    if isinstance(x, StringArray):
        quote = lambda text: '"' + text.replace('"', '""') + '"'  # noqa: E731
        cells, empty = each(quote, x.data, missing="string(missing)").tolist(), "strings"
    elif dtype_of(x) is None:
        raise MatlabError(
            "MATLAB:mat2str:NumericInput",
            "Input matrix must be a numeric array, character array, or string array.",
        )
    elif is_char(x):
        cells, empty = [["'" + row.replace("'", "''") + "'"] for row in rows_of(x)] or [["''"]], ""
    elif (array := to_array(x)).dtype.kind == "b":
        cells, empty = np.where(array, "true", "false").tolist(), "false"
    else:
        digits = max(to_int(rest[0]), 1) if rest else None if array.dtype.kind in "iu" else 15
        cells, empty = [[number_text(number, digits) for number in row] for row in array.tolist()], "zeros"
    if empty and not numel(x):
        text = f"{empty}({shape[0]},{shape[1]})"
    else:
        text = ";".join(map(" ".join, cells))
        text = text if len(cells) == len(cells[0]) == 1 else f"[{text}]"
    if isinstance(x, Object):
        return f"sparse({text})"
    return f"{class_of(x)}({text})" if flags else text


@functools.cache
def _term() -> re.Pattern[str]:
    return re.compile(_TERM, re.ASCII)


def parse_number(text: str) -> float | complex:
    """The real or complex number that some text spells, or NaN."""
    if text.isascii() and "_" not in text:  # Python then takes nothing that MATLAB does not
        try:
            return float(text)
        except ValueError:
            pass
    terms: dict[bool, float] = {}
    at, text = 0, text.lower()
    while at < len(text) or not terms:
        match = _term().match(text, at)
        if match is None:
            return math.nan
        sign, unit_before, after, before, unit_after, unit = match.groups()
        imaginary = bool(unit_before or unit_after or unit)
        if imaginary in terms or (terms and not sign):
            return math.nan
        terms[imaginary] = float(sign + (after or before or "1").replace(",", "").replace("d", "e"))
        at = match.end()
    return complex(terms.get(False, 0), terms[True]) if True in terms else terms[False]


@builtin("str2double")
def str2double(text: Value) -> Value:
    """X = str2double(str) is the number that each piece of text spells, or NaN.

    Example:
        assert(isequaln(str2double({'1.5e3', 'x', '1,200'}), [1500 NaN 1200]))
    """
    if type(text) is str or is_text(text):
        return parse_number(to_str(text))
    if isinstance(text, Cell | StringArray):
        numbers = [
            parse_number(item) if type(item) is str else str2double(item) if is_text(item) else math.nan
            for item in text.items()
        ]
        return np.array(numbers).reshape(text.shape, order="F")
    return math.nan if numel(text) else EMPTY


@builtin("str2num", pure=False)
def str2num(text: Value) -> Value:
    """[X, ok] = str2num(str) evaluates text as the inside of a matrix. X is empty if that fails.

    Example:
        assert(isequal(str2num('1 2; 3 4'), [1 2; 3 4]))
    """
    if not (is_text(text) or is_char(text)):
        raise MatlabError("MATLAB:str2num:NonCharInput", "Input must be a character vector or string scalar.")
    rows = [to_str(text)] if is_text(text) else rows_of(text)
    try:
        value = call_builtin("eval", "[" + ";".join(rows) + "]")
    except MatlabError:
        return EMPTY, False
    return (EMPTY, False) if is_char(value) or isinstance(value, Cell) else (value, True)
