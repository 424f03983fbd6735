"""Times and lengths of time from text: by a format, or by finding the one that all the text has."""

from __future__ import annotations

import datetime
import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mgpu_kernel.library.coded.keys import Ranks, factorized
from mgpu_kernel.library.dates.calendar import MINUTE, MONTHS, first_days, ticks_of
from mgpu_kernel.library.dates.formatting import MILLISECONDS_IN, tokens
from mgpu_kernel.runtime.warning_state import warn

_MONTH_NUMBERS = {name[:3].lower(): at + 1.0 for at, name in enumerate(MONTHS)}
_MONTH = "|".join([*MONTHS, "Sept", *_MONTH_NUMBERS])
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?|[ECMP][SD]T|CES?T|BST"
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "BST": 1}
_ANY_TIME = rf"(?P<H>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<S>\d+))?)?\s*(?P<a>[AP]M)?\s*(?P<Z>{_ZONE})?"
_TIME_AT_END = re.compile(rf"(?P<gap>^|T|,?\s+){_ANY_TIME}$", re.IGNORECASE)
_DATES = (
    "uuuu-MM-dd", "dd-MMM-uuuu", "MM/dd/uuuu", "dd/MM/uuuu", "uuuu/MM/dd", "dd.MM.uuuu", "uuuu.MM.dd",
    "MM-dd-uuuu", "dd-MM-uuuu", "dd MMM uuuu", "MMM dd, uuuu", "MMM dd uuuu", "MMM-dd-uuuu", "dd/MMM/uuuu",
    "uuuu-MMM-dd", "eee, dd MMM uuuu", "eeee, MMMM d, uuuu", "dd-MMM-yy", "MM/dd/yy", "dd/MM/yy", "dd.MM.yy",
    "MMM uuuu", "MMM-uuuu", "dd MMM yy",
)  # fmt: skip
_YEAR_FIRST = {"MM/dd/yy": "yy/MM/dd", "dd/MM/yy": "yy/MM/dd", "dd.MM.yy": "yy.MM.dd"}
_DATE_START = re.compile(r"\d{1,4}[-/. :]\w|[A-Za-z]{3,9}(?:[- ]|, \w* ?)\d")
_BLANKS = {"": np.nan, "nat": np.nan, "nan": np.nan, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf}
_FEW = 50  # texts that are quicker to match one by one than all at once
_SAMPLE = 200
_DIGITS_AS_ONE = bytes.maketrans(b"0123456789", b"1" * 10)


class Reading(NamedTuple):
    ticks: np.ndarray  # of the wall clock, or of UTC where the text has offsets
    failed: np.ndarray  # where there is text, but no date
    has_offsets: bool
    template: str


def _field_pattern(run: str, is_packed: bool, is_strict: bool) -> tuple[str, str]:
    """The name of a field's group, and its pattern. A packed field has no separator from the next."""
    letter, width = run[0], len(run)
    if letter in "yuY":
        if width == 2 and letter != "u":
            return "yy", r"\d\d" if is_packed or is_strict else r"\d{4}|\d\d"
        return "y", r"\d{4}" if is_packed or is_strict else r"-?\d{1,6}"
    if letter == "M" and width > 2:
        return "M", _MONTH
    if letter in "zZxX":
        return "Z", _ZONE
    if letter == "a":
        return "a", "[AP]M"
    if letter in "EG" or (letter == "e" and width > 2):
        return letter, "[a-z]+"
    if letter == "Q" and width > 2:
        return "Q", r"(?<=Q)[1-4]"
    return letter.replace(
        "h", "H"
    ), rf"\d{{{width}}}" if is_packed else rf"\d{{1,{ {'S': 9, 'D': 3}.get(letter, 2) }}}"


@functools.lru_cache(256)
def _pattern(template: str, is_guess: bool) -> re.Pattern[str]:
    """A guess is the format of a date, which any time of day may follow."""
    parts: list[str] = []
    found = tokens(template)
    for (run, literal), (following, _) in zip(found, [*found[1:], ("", "")], strict=False):
        if run:
            is_packed = bool(following) and following[0] not in "azZxX" and following[:3] != "MMM"
            name, pattern = _field_pattern(run, is_packed, is_guess)
            group = (
                f"(?:{pattern})" if any(f"<{name}>" in each for each in parts) else f"(?P<{name}>{pattern})"
            )
            parts.append("Q" * run.startswith("QQQ") + group)
        else:
            parts.append(re.escape(literal).replace("\\ ", r"\s*"))
    ending = rf"(?:(?:T|,?\s+|^){_ANY_TIME})?" if is_guess else ""
    return re.compile(rf"\s*{''.join(parts)}{ending}\s*", re.IGNORECASE)


def _number(name: str, text: str | None) -> float:
    """What a field says. NaN stands for one that is absent."""
    if text is None or name in "EG" or (name == "e" and not text.isdigit()):
        return np.nan
    if name == "Z":
        if not (match := re.search(r"([-+])(\d\d?):?(\d\d)?", text)):
            return 60.0 * _ZONE_HOURS.get(text.upper(), 0)
        return float(match[1] + "1") * (int(match[2]) * 60 + int(match[3] or 0))
    if name == "a":
        return 12.0 * (text[0] in "Pp")
    return (
        float("." + text)
        if name == "S"
        else _MONTH_NUMBERS[text[:3].lower()]
        if text.isalpha()
        else float(text)
    )


def _matched_singly(
    texts: Sequence[str], pattern: re.Pattern[str]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    distinct, places = factorized(texts)
    matches = list(map(pattern.fullmatch, distinct))
    fields = {}
    for name in pattern.groupindex:
        spellings, which = factorized([match and match[name] for match in matches])
        fields[name] = np.array([_number(name, each) for each in spellings])[which][places]
    return fields, np.array([match is not None for match in matches], bool)[places]


def _matched(texts: Sequence[str], pattern: re.Pattern[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each field of each text, and which texts match. Those that differ only in their digits are read at once."""
    if len(texts) < _FEW or not (whole := "\n".join(texts)).isascii():
        return _matched_singly(texts, pattern)
    joined = whole.encode()
    layouts, which = factorized(joined.translate(_DIGITS_AS_ONE).split(b"\n"))
    if len(which) != len(texts) or len(layouts) * _FEW > len(texts):
        return _matched_singly(texts, pattern)
    widths = np.array([len(each) + 1 for each in layouts])[which]
    characters, starts = np.frombuffer(joined, np.uint8), np.cumsum(widths) - widths
    fields = {name: np.full(len(texts), np.nan) for name in pattern.groupindex}
    matches = [pattern.fullmatch(each.decode()) for each in layouts]
    for match, rows in zip(matches, Ranks(which, len(layouts)).groups(), strict=True):
        if match is None:
            continue
        for name, text in match.groupdict().items():
            if text and text.isdigit():
                total, first = np.zeros(len(rows)), starts[rows]
                for at in range(*match.span(name)):
                    total = total * 10 + (characters[first + at] - np.uint8(48))
                fields[name][rows] = total / (10.0 ** len(text) if name == "S" else 1.0)
            elif text and "1" in text:  # an offset from UTC
                spellings, places = factorized(
                    [texts[row][slice(*match.span(name))] for row in rows.tolist()]
                )
                fields[name][rows] = np.array([_number(name, each) for each in spellings])[places]
            else:
                fields[name][rows] = _number(name, text)
    return fields, np.array([match is not None for match in matches])[which]


def _read(texts: Sequence[str], template: str, pivot: int | None, is_guess: bool) -> Reading:
    fields, valid = _matched(texts, _pattern(template, is_guess))
    today = datetime.date.today()

    def field(name: str, default: float) -> np.ndarray:
        values = fields.get(name, np.full(1, np.nan))
        return np.where(np.isnan(values), default, values)

    year = field("y", today.year)
    if "yy" in fields:
        pivot = today.year - 50 if pivot is None else pivot
        year = np.where(fields["yy"] > 99, fields["yy"], pivot + (fields["yy"] - pivot) % 100)
    has_date = bool(fields.keys() & {"y", "yy", "M", "d", "D", "Q"})
    month = (
        field("Q", 1) * 3 - 2
        if "Q" in fields and "M" not in fields
        else field("M", 1 if has_date else today.month)
    )
    day, hour = field("d", 1 if has_date else today.day), field("H", 0)
    minute, second = field("m", 0), field("s", 0) + field("S", 0)
    if "a" in fields:
        valid = valid & (np.isnan(fields["a"]) | (hour <= 12))
        hour = np.where(np.isnan(fields["a"]), hour, hour % 12 + fields["a"])
    valid = valid & (month >= 1) & (month <= 12) & (day >= 1) & (minute < 60) & (second < 61)
    valid &= (hour < 24) | ((hour == 24) & (minute + second == 0))
    if (late := np.flatnonzero(np.broadcast_to(day > 28, valid.shape))).size:
        months = np.broadcast_to((year - 1970) * 12 + month, valid.shape)[late]
        valid[late] &= np.broadcast_to(day, valid.shape)[late] <= first_days(months) - first_days(months - 1)
    ticks = ticks_of(year, month, day + field("D", 1) - 1, hour, minute, second) - field("Z", 0) * MINUTE
    ticks, failed = np.where(valid, ticks, np.nan), ~valid
    for row in np.flatnonzero(failed | (is_guess and not template)).tolist():
        if (word := texts[row].strip().lower()) in _BLANKS:
            ticks[row], failed[row] = _BLANKS[word], False
    return Reading(ticks, failed, "Z" in fields and not np.isnan(fields["Z"]).all(), template)


def read_dates(texts: Sequence[str], template: str, pivot: int | None = None) -> Reading:
    return _read(texts, template, pivot, False)


def is_blank(text: str) -> bool:
    return text.strip().lower() in _BLANKS


def _time_format(text: str) -> str:
    """The format of the time of day with which a text ends, with what comes before it."""
    if not (time := _TIME_AT_END.search(text.strip())):
        return ""
    clock = ("hh" if time["a"] else "HH") + ":mm" + ":ss" * bool(time["s"])
    fraction = "." + "S" * min(len(time["S"]), 9) if time["S"] else ""
    return (
        time["gap"].replace("T", "'T'") + clock + fraction + " a" * bool(time["a"]) + "XXX" * bool(time["Z"])
    )


def guess_dates(texts: Sequence[str], pivot: int | None = None, where: str = "") -> Reading | None:
    """Text in the usual format that fits most of it, or None. Where day and month could swap, it warns."""
    sample = [text for text in texts[:_SAMPLE] if not is_blank(text)]
    sample = sample or [text for text in texts if not is_blank(text)][:_SAMPLE]
    if not sample:
        return read_dates(texts, "dd-MMM-uuuu")
    if not any(map(str.isdigit, sample[0])) and not any(map(str.isdigit, sample[-1])):
        return None
    probes = [sample[0], sample[-1]]
    fitting = [each for each in (*_DATES, "") if any(map(_pattern(each, True).fullmatch, probes))]
    readings = sorted(
        (_read(texts, each, pivot, True) for each in fitting), key=lambda each: each.failed.sum()
    )
    if not readings or np.isnan(readings[0].ticks).all():
        return None
    best, *rivals = readings
    if best.template in _YEAR_FIRST:  # it seldom is, so only dates that then lie far closer raise a doubt
        other = _read(texts, _YEAR_FIRST[best.template], pivot, True)
        rivals += [other] * (10 * _spread(other) < _spread(best))
    for rival in rivals:
        differing = np.flatnonzero(np.abs(rival.ticks - best.ticks) > 0)
        if rival.failed.sum() == best.failed.sum() and differing.size:
            _warn_of_ambiguity(texts[differing[0]], best, rival, where)
            break
    template = best.template
    if "MMM" in template and re.search("|".join(name for name in MONTHS if name != "May"), sample[0]):
        template = re.sub("M{3,}", "MMMM", template)
    return best._replace(template=template + max(map(_time_format, sample), key=len))


def _spread(reading: Reading) -> float:
    known = reading.ticks[np.isfinite(reading.ticks)]
    return float(np.ptp(known)) if known.size else np.inf


def looks_like_date(text: str) -> bool:
    """Whether one text is laid out as a usual format is. A time of day alone is not."""
    if not _DATE_START.match(text):
        return False
    return any(_pattern(each, True).fullmatch(text) for each in (*_DATES, *[""] * (text[-1] in "Mm")))


def looks_like_duration(text: str) -> bool:
    match = _TIMER_TEXT.fullmatch(text) or _AMOUNT_TEXT.fullmatch(text)
    return bool(match) and re.search(r":\d(?!\d)", text) is None and _milliseconds(text, None) is not None


def with_other_spellings(reading: Reading, texts: Sequence[str]) -> Reading:
    """With the texts that failed read in any other usual format whose month cannot be taken for a day."""
    for template in (each for each in _DATES if "MMM" in each or each.startswith("uuuu")):
        rows = np.flatnonzero(reading.failed)
        if rows.size:
            other = _read([texts[row] for row in rows.tolist()], template, None, True)
            if other.has_offsets == reading.has_offsets:
                reading.ticks[rows], reading.failed[rows] = other.ticks, other.failed
    return reading


def _warn_of_ambiguity(text: str, best: Reading, rival: Reading, where: str) -> None:
    fix = "setvaropts(opts, name, 'InputFormat', format)" if where else "'InputFormat'"
    warn(
        "MATLAB:readtable:AmbiguousDatetimeFormat" if where else "MATLAB:datetime:AmbiguousDateString",
        f"The date '{text}'{where} is ambiguous: it matches both '{best.template}' and '{rival.template}'. "
        f"It was read as '{best.template}'. To choose the order of day and month, use {fix}.",
    )


_TIMER_TEXT = re.compile(r"\s*([-+]?)(\d+(?::\d\d?){1,3})(\.\d*)?\s*")
_AMOUNT_TEXT = re.compile(
    r"\s*([-+]?(?:[\d.]+(?:e[-+]?\d+)?|inf|nan))\s*(yrs?|days?|hrs?|min|sec)\s*", re.IGNORECASE
)


def _milliseconds(text: str, fields: Sequence[str] | None) -> float | None:
    if match := _TIMER_TEXT.fullmatch(text):
        amounts = list(map(int, match[2].split(":")))
        units = fields or ("d", "h", "m", "s")[-max(len(amounts), 3) :][: len(amounts)]
        if len(units) == len(amounts) + 1 == 4:
            units = units[1:]
        if len(units) != len(amounts) or max(amounts[1:]) > 59 or (match[3] and units[-1] != "s"):
            return None
        whole = sum(amount * MILLISECONDS_IN[unit] for amount, unit in zip(amounts, units, strict=True))
        return float(match[1] + "1") * (whole + float(f"0{match[3] or ''}e3"))
    if match := _AMOUNT_TEXT.fullmatch(text):
        return float(match[1]) * MILLISECONDS_IN[match[2][0].lower()]
    return _BLANKS.get(text.strip().lower())


def read_durations(texts: Sequence[str], template: str = "") -> Reading:
    """Milliseconds. With no format, two fields are hours and minutes."""
    fields = [each[0] for each in template.split(":")] if ":" in template else None
    distinct, places = factorized(texts)
    amounts = [_milliseconds(text, fields) for text in distinct]
    first = next((text for text in distinct if not is_blank(text)), "")
    if not template and (match := _TIMER_TEXT.fullmatch(first)):
        template = {1: "hh:mm", 2: "hh:mm:ss", 3: "dd:hh:mm:ss"}[first.count(":")]
        template += (
            "." + "S" * min(len(match[3]) - 1, 9) if len(match[3] or "") > 1 and "s" in template else ""
        )
    elif not template and (match := _AMOUNT_TEXT.fullmatch(first)):
        template = match[2][0].lower()
    failed = np.array([each is None for each in amounts], bool)
    return Reading(np.array(amounts, float)[places], failed[places], False, template or "hh:mm:ss")
