"""The one reader of numbers in delimited text. It finds the delimiter, the decimal mark and the header."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files.fields import (
    BLANKS,
    GAPS,
    MISSING,
    SHEET_ERRORS,
    decimal_marks,
    is_ambiguous,
    looks_numeric,
    number_of,
    rows_of,
)
from mgpu_kernel.runtime.warning_state import warn

Row = tuple[int, list[str]]  # its 0-based line, and its fields

_SAMPLE_LINES = 60
_UNENDED = "a field does not end. Close its quotation mark."
_USUAL_COMMENTS = ("%", "#")  # unless a line that begins so is a row of data
_NUMBER_WITH_UNIT = r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ]*(?:[-)%‰$€£¥]| ?[A-Za-z°µ]{1,3})?"


@dataclass
class Options:
    name: str  # of the file
    delimiters: Sequence[str] = ()  # found if there are none
    reader: str = "readmatrix"  # the function that messages advise
    preferred: str = ""  # the delimiter where others fit no better
    decimal: str = ""
    thousands: str = ""
    header_lines: int | None = None
    first_column: int = 0
    comments: Sequence[str] = _USUAL_COMMENTS
    missing: Sequence[str] = ()
    merge_delimiters: bool = False
    keeps_blanks: bool = False  # those around a field
    strict: bool = False  # text among the numbers is an error, and not NaN
    fill: float | None = math.nan  # for empty fields and short rows; None refuses short rows


class Grid(NamedTuple):
    numbers: np.ndarray
    header: list[str]  # the lines above the numbers
    delimiters: Sequence[str]
    rows: list[Row]  # empty if every field is a plain number


def _refusal(options: Options, line: int, problem: str) -> MatlabError:
    return MatlabError("mgpu:text:unreadable", f"Line {line + 1} of '{options.name}': {problem}")


def prepare(text: str, options: Options) -> tuple[list[str], list[str], Sequence[str]]:
    """The lines; the same with comments and a header of given length blanked; and the delimiters."""
    if "\0" in text:
        raise MatlabError(
            "mgpu:text:notText",
            f"'{options.name}' is not text in a known encoding. Save it as UTF-8, "
            f"or give {options.reader} its 'Encoding'.",
        )
    original = text.rstrip("\x1a").split("\n")
    skipped = min(options.header_lines or 0, len(original))
    lines = [""] * skipped + original[skipped:]
    marks = tuple(mark for mark in options.comments if mark in text)
    marked = [at for at, line in enumerate(lines) if line.lstrip().startswith(marks)] if marks else []
    for at in marked:
        if options.comments is not _USUAL_COMMENTS or not re.match(r"\s*[#%][^\s#%]", lines[at]):
            lines[at] = ""
    if options.strict and "%" in marks:
        lines = [line.partition("%")[0] for line in lines]
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        lines[0] = ""
    delimiters = options.delimiters or ([declared[1]] if declared else _find_delimiter(lines, options))
    if marked and options.comments is _USUAL_COMMENTS:
        first = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
        for at in marked:
            is_row = (lines[at] or at > first and delimiters[0] != BLANKS) and _is_row(
                original[at], delimiters
            )
            lines[at] = original[at] if is_row and not (options.strict and "%" in original[at]) else ""
    return original, lines, delimiters


def prepare_table(text: str, options: Options) -> tuple[list[str], Sequence[str]]:
    """`prepare` for a file whose columns need not be numbers: the delimiter splits the most lines alike."""
    _, lines, delimiters = prepare(text, options)
    if options.delimiters or text.startswith(("sep=", '"sep=')):
        return lines, delimiters
    sample = [line[:2000] for line in _sample(lines)]

    def evenness(delimiter: str) -> tuple[float, bool, int]:
        widths = Counter(len(row) for _, row in rows_of(sample, [delimiter]))
        width, count = next(iter(widths.most_common(1)), (1, 0))
        return round(count / max(widths.total(), 1), 1) * (width > 1), [delimiter] == list(delimiters), width

    best = max((each for each in ",\t;|" if each != options.decimal), key=evenness)
    heading, *body = sample or [""]
    if (
        body
        and not re.search(r"[,;|\t]", heading)
        and not looks_numeric(heading)
        and all(looks_numeric(line.strip()) for line in body)
    ):
        return lines, [";"]  # one column, in which a comma can only be a decimal mark
    if evenness(best)[0]:
        return lines, delimiters if best == "\t" and _is_aligned_with_tabs(sample) else [best]
    if evenness(GAPS)[0] > max(evenness(BLANKS)[0], 0.7):
        return lines, [GAPS]
    has_rows_of_numbers = any(line.split()[1:] and all(map(looks_numeric, line.split())) for line in sample)
    if (
        delimiters[0] != BLANKS
        or has_rows_of_numbers
        or (evenness(BLANKS)[0] > 0.7 and options.preferred != ",")
    ):
        return lines, delimiters
    return lines, [options.preferred or ","]


def _is_row(line: str, delimiters: Sequence[str]) -> bool:
    """Whether a line that begins like a comment is data: a spreadsheet's error, or a label before numbers."""
    first, *rest = next(rows_of([line[:2000].replace('"', "")], delimiters))[1]
    numbers = sum(map(looks_numeric, rest))
    return first.lower() in SHEET_ERRORS or numbers > 0 and (delimiters[0] != BLANKS or numbers == len(rest))


def _sample(lines: Sequence[str]) -> list[str]:
    """Some lines from the start, and some from all over."""
    first = itertools.islice(filter(str.strip, lines), _SAMPLE_LINES)
    if len(lines) <= 2 * _SAMPLE_LINES:
        return list(filter(str.strip, lines))
    return [*first, *filter(str.strip, lines[:: len(lines) // _SAMPLE_LINES])]


def _find_delimiter(lines: list[str], options: Options) -> Sequence[str]:
    """The delimiter that leaves the most digits in well-formed numbers, and then splits the most lines."""
    sample = [line[:2000] for line in _sample(lines)]
    present = [each for each in "\t;|," if each != options.decimal and any(each in line for line in sample)]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        digits = split = 0
        for line in sample:
            row = next(rows_of([line], [delimiter]))[1]
            numeric = [field for field in row if looks_numeric(field)]
            if delimiter == BLANKS and len(numeric) < len(row) and any(each in line for each in present):
                continue
            if len(row) > 1 or "," in options.decimal or not re.search("[, ]", line.strip()) or '"' in line:
                digits += sum(map(str.isdigit, "".join(numeric)))
            split += len(row) > 1
        return digits, delimiter == options.preferred, split

    best = max([*present, BLANKS], key=merit)
    if best == "\t" and _is_aligned_with_tabs(sample) or best != BLANKS and _in_header_only(best, sample):
        return [BLANKS]
    return [best]


def _is_aligned_with_tabs(sample: list[str]) -> bool:
    """Whether runs of tabs line columns up, rather than enclose empty fields."""
    rows = [line for line in sample if all(map(looks_numeric, line.split()))]
    return len({len(line.split()) for line in rows}) == 1 and len({line.count("\t") for line in rows}) > 1


def _in_header_only(delimiter: str, sample: list[str]) -> bool:
    numeric = [line for line in sample if delimiter not in line and all(map(looks_numeric, line.split()))]
    holders = [line for line in sample if delimiter in line]
    return len(numeric) > len(holders) and any(len(line.split()) > 1 for line in numeric)


def split_rows(
    lines: Sequence[str], delimiters: Sequence[str], options: Options, start: int = 0
) -> list[Row]:
    """The rows from a line on, but for blank lines. A row of empty fields, as in `,` or `""`, stays."""
    try:
        found = rows_of(lines[start:], delimiters, options.keeps_blanks)
        rows = [(start + at, row) for at, row in found if len(row) > 1 or lines[start + at].strip()]
    except csv.Error:
        line = next((at for at, text in enumerate(lines) if text.count('"') % 2), start)
        raise _refusal(options, line, _UNENDED) from None
    if options.merge_delimiters:
        rows = [(at, list(filter(None, row))) for at, row in rows if any(row)]
    return [(at, row[options.first_column :]) for at, row in rows] if options.first_column else rows


def check_whole(
    rows: Sequence[Row], lines: Sequence[str], delimiters: Sequence[str], options: Options
) -> None:
    """Refuses a quotation that takes in the rest of the file, and warns where fields may be in wrong columns."""
    if rows and "\n" in "".join(rows[-1][1][-1:]) and "".join(lines[rows[-1][0] :]).count('"') % 2:
        raise _refusal(options, rows[-1][0], _UNENDED)
    if delimiters[0] in (BLANKS, GAPS) and len(rows) > 2:
        full = next((at for at, (_, row) in enumerate(rows) if row and looks_numeric(row[-1])), len(rows))
        for (_, above), (line, row) in itertools.pairwise(rows[full:]):
            if len(row) < len(above) and len(lines[line].rstrip()) == len(lines[line - 1].rstrip()):
                problem = "it lacks a field, and blanks do not say which. Write NaN in the gap."
                return warn("mgpu:text:shortRow", _refusal(options, line, problem).message)


def _is_text(field: str, options: Options) -> bool:
    known = field.lower() in MISSING or field.lower() in ("true", "false") or field in options.missing
    return not known and not looks_numeric(field)


def _first_data_line(lines: list[str], delimiters: Sequence[str], options: Options) -> int:
    """The line after the last title or heading above the first well-filled row of numbers."""
    sample = [row for _, row in split_rows(_sample(lines), delimiters, options)]
    sample = [row for row in sample if any(map(looks_numeric, row))]
    sample = sample[len(sample) // 2 :]
    votes = Counter(at for row in sample for at, field in enumerate(row) if looks_numeric(field))
    columns = [at for at, count in votes.items() if 2 * count >= len(sample)] or list(votes)
    start = None
    after_heading, width = False, max(map(len, sample), default=0)
    for line, row in rows_of(lines, delimiters):
        row = (list(filter(None, row)) if options.merge_delimiters else row)[options.first_column :]
        fields = [row[at] for at in columns if at < len(row)]
        numbers, words = sum(map(looks_numeric, fields)), sum(_is_text(field, options) for field in fields)
        prose = delimiters[0] == BLANKS and words and _is_text(row[0], options) and 0 in columns
        no_units = after_heading and start is None and set(row) - {""} == {"-"}
        mostly_words = words and words >= numbers and not (numbers and looks_numeric(row[0]))
        fits = numbers and len(row) == width and (after_heading or numbers > words or not prose)
        if no_units or (prose or mostly_words) and not fits:
            start, after_heading = None, True
        elif (
            start is None
            and (any(row) or len(row) > 1 or lines[line].strip() == '""')
            and (numbers or after_heading and fields or not _is_text(row[0], options))
        ):
            start = line
        if start is not None and 2 * numbers > len(columns) and not prose:
            break
    return len(lines) if start is None else start


def decimal_mark(rows: Sequence[Row], delimiters: Sequence[str], options: Options) -> str:
    if options.decimal or options.thousands in (",", "."):
        return options.decimal or ("." if options.thousands == "," else ",")
    with_comma = [(at, field) for at, row in rows for field in row if "," in field and looks_numeric(field)]
    if not with_comma and ";" not in delimiters:
        return "."
    marks = decimal_marks(field for _, row in rows for field in row)
    if not with_comma:
        return "," if marks == {","} else "."
    if not marks and ";" in delimiters:
        marks = {","}
    doubtful = [
        (at, field)
        for at, row in rows
        for field in row
        if is_ambiguous(field, ",") and len(marks) != 1 or is_ambiguous(field, ".") and marks != {"."}
    ]
    grouped = marks == {","} and any("." in field for _, field in with_comma)
    if doubtful and not grouped:
        raise _refusal(
            options,
            doubtful[0][0],
            f"the mark in '{doubtful[0][1]}' could be for decimals or for thousands. "
            f"Use {options.reader} with 'DecimalSeparator' set to ',' or '.'.",
        )
    return "," if "," in marks else "."


def _plain_numbers(lines: list[str], delimiters: Sequence[str], options: Options) -> np.ndarray | None:
    """At NumPy's speed, if every field is a plain number."""
    delimiter = delimiters[0]
    if (
        len(delimiters) > 1
        or len(delimiter) > 1
        or options.missing
        or options.thousands
        or options.first_column
    ):
        return None
    if delimiter != "," and options.decimal != "." and ("," in lines[0] or options.decimal == ","):
        proven = (
            options.decimal
            or delimiter == ";"
            or decimal_marks(re.split(r"[\s|]+", " ".join(_sample(lines))))
        )
        if not proven or any("." in line for line in lines):
            return None
        lines = [line.replace(",", ".") for line in lines]
    if delimiter != BLANKS and lines[0].rstrip(" ").endswith(delimiter):
        if any(line.strip(" ") == delimiter for line in lines):
            return None
        lines = [line.rstrip(" ").removesuffix(delimiter) for line in lines]
    try:
        return np.loadtxt(
            lines, delimiter=delimiter.strip(" ") or None, comments=None, quotechar='"', ndmin=2
        )
    except (ValueError, TypeError):
        return None


def _at_commas_and_blanks(
    lines: list[str], first: int, delimiters: Sequence[str], options: Options
) -> np.ndarray | None:
    """The matrix, if commas and blanks both separate, as in `1,2 3,4`. MATLAB's older readers take them so."""
    line = lines[first]
    if (
        options.decimal
        or options.thousands
        or options.first_column
        or list(options.delimiters) not in ([], [","])
    ):
        return None
    if delimiters[0] not in (",", BLANKS) or "," not in line or not re.search(r"[\d.]\s+[-+.\d]", line):
        return None
    if any(re.search(r"(^|,)\s*,", each) for each in lines[first:]):
        return None
    try:
        numbers = np.loadtxt([each.replace(",", " ") for each in lines[first:]], comments=None, ndmin=2)
    except ValueError:
        return None
    if not all(map(looks_numeric, line.split())):
        return numbers
    problem = (
        f"the commas in '{line.strip()[:40]}' could separate numbers or mark decimals. "
        "load takes them for separators, and readmatrix with 'DecimalSeparator' set to ',' for decimal marks."
    )
    if not options.strict:
        raise _refusal(options, first, problem)
    warn("mgpu:text:commas", _refusal(options, first, problem).message)
    return numbers


def read_numbers(text: str, options: Options) -> Grid:
    original, lines, delimiters = prepare(text, options)
    start = options.header_lines
    if start is None:
        try:
            start = _first_data_line(lines, delimiters, options)
        except csv.Error:
            start = 0
    first = next((at for at in range(start, len(lines)) if lines[at].strip(" ")), None)
    headings = [row for row in split_rows(lines[:start], delimiters, options) if any(row[1])]
    if first is None:
        if options.strict and headings:
            line, row = headings[0]
            raise _refusal(
                options, line, f"'{row[0][:40]}' is not a number, and no numbers follow. Use readcell."
            )
        return Grid(np.zeros((0, 0)), original[:start], delimiters, [])
    named = headings[-1][1] if headings else []
    if (numbers := _at_commas_and_blanks(lines, first, delimiters, options)) is not None:
        return Grid(numbers, original[:start], delimiters, [])
    numbers = _plain_numbers(lines[first:], delimiters, options)
    if numbers is not None and not any(named[numbers.shape[1] : lines[first].count(delimiters[0]) + 1]):
        return Grid(numbers, original[:start], delimiters, [])
    rows = [row for row in split_rows(lines, delimiters, options, start) if row[1] != named]
    while len(rows) > 1 and _is_footer(rows[-1][1], rows[0][1], options):
        rows.pop()
    if empty := [at for at, row in rows if not any(row)]:
        problem = "it has no values, and is read as a row of missing ones. Delete it if it is no data."
        warn("mgpu:text:emptyRow", _refusal(options, empty[0], problem).message)
    if list(delimiters) == [","] and not (options.delimiters or options.preferred or len(named) > 1):
        _check_one_column(rows, lines, options)
    return Grid(_converted(rows, named, delimiters, options), original[:start], delimiters, rows)


def _is_footer(row: list[str], first: list[str], options: Options) -> bool:
    """Whether a last row is a remark: it has no numbers, and is not as wide as the first, or is one phrase."""
    is_remark = len(row) != len(first) or " " in row[0] and not any(row[1:]) and looks_numeric(first[0])
    has_words = any(_is_text(field, options) for field in row)
    return is_remark and has_words and not any(looks_numeric(field) or "\n" in field for field in row)


def _check_one_column(rows: list[Row], lines: list[str], options: Options) -> None:
    pairs = [at for at, row in rows if len(row) == 2]
    if 0 < len(pairs) < len(rows) and all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", lines[at]) for at, _ in rows):
        raise _refusal(
            options,
            pairs[0],
            f"'{lines[pairs[0]].strip()}' could be one number or two. "
            "Use readmatrix with 'DecimalSeparator' or 'Delimiter' set to ','.",
        )


def _converted(rows: list[Row], named: list[str], delimiters: Sequence[str], options: Options) -> np.ndarray:
    decimal = decimal_mark(rows, delimiters, options)
    columns = list(itertools.zip_longest(*(row for _, row in rows), fillvalue=""))
    while columns and not any(columns[-1]) and not any(named[len(columns) - 1 : len(columns)]):
        columns.pop()
    if options.fill is None:
        for line, row in rows:
            if min(len(row), len(columns)) != min(len(rows[0][1]), len(columns)):
                raise _refusal(
                    options,
                    line,
                    f"the number of columns is {len(row)}, but {len(rows[0][1])} on previous lines. "
                    "Complete the row, or use readmatrix, which pads rows with NaN.",
                )
    parts = [_column(column, rows, decimal, options) for column in columns]
    return np.column_stack(parts) if parts else np.zeros((0, 0))


def _column(fields: Sequence[str], rows: list[Row], decimal: str, options: Options) -> np.ndarray:
    fill = math.nan if options.fill is None else options.fill
    whole = "".join(fields)
    if decimal == "." and not options.missing and whole.isascii() and "_" not in whole:
        try:
            return np.array([float(field) if field else fill for field in fields])
        except ValueError:
            pass
    known = {field: number_of(field.replace(options.thousands, ""), decimal) for field in set(fields)}
    known |= {"": fill} | dict.fromkeys(options.missing, math.nan)
    values = [known[field] for field in fields]
    if None in values:
        at = values.index(None)
        problem = f"'{fields[at][:40]}' is not a number"
        if options.strict:
            raise _refusal(options, rows[at][0], f"{problem}. Correct it, or use readmatrix or readcell.")
        if 2 * values.count(None) <= len(values) or re.fullmatch(_NUMBER_WITH_UNIT, fields[at]):
            advice = "and is read as NaN. Correct it, name it in 'TreatAsMissing', or use readcell."
            warn("mgpu:text:notNumber", _refusal(options, rows[at][0], f"{problem}, {advice}").message)
    return np.array([math.nan if value is None else value for value in values])
