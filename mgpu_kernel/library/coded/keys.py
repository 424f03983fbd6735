"""Rows of any class as whole numbers that are ordered as the rows are: what sorting, grouping and joining use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.coded.array import CodedArray
from mgpu_kernel.library.host_arrays import side_by_side
from mgpu_kernel.runtime.values import (
    Boxed,
    Cell,
    Value,
    class_of,
    dtype_of,
    is_text,
    to_array,
    to_str,
)

_SAMPLE = 64
_SLOT_BITS, _GOLDEN = 16, np.uint64(0x9E3779B97F4A7C15)  # of a hash table, and its multiplier
_BLOCK = 1 << 15  # rows whose temporaries stay in the cache
_RADIX_LIMIT = 1 << 16  # NumPy sorts so few distinct values in two passes


class Ranks(NamedTuple):
    """For each row a number below `count`. Some of those numbers may not occur."""

    numbers: np.ndarray
    count: int  # type: ignore[assignment]
    missing: np.ndarray | None = None  # the rows that hold a missing value, if any do

    def dense(self) -> Ranks:
        """The same order, with no number left out."""
        if self.count > 4 * len(self.numbers) + 1024:
            return _by_sorting(self.numbers, self.count)._replace(missing=self.missing)
        occurs = np.zeros(self.count, bool)
        occurs[self.numbers] = True
        if occurs.all():
            return self
        return Ranks((np.cumsum(occurs) - 1)[self.numbers], int(occurs.sum()), self.missing)

    def reversed(self) -> Ranks:
        return self._replace(numbers=self.count - 1 - self.numbers)

    def with_missing_at(self, end: str) -> Ranks:
        """With the missing rows 'first' or 'last'."""
        if self.missing is None:
            return self
        place = 0 if end == "first" else self.count + 1
        return Ranks(np.where(self.missing, place, self.numbers + 1), self.count + 2, self.missing)

    def distinct_missing(self) -> Ranks:
        """With no missing row equal to any other row."""
        if self.missing is None:
            return self
        serial = np.where(self.missing, np.cumsum(self.missing), 0)
        return combined([self, Ranks(serial, int(serial.max()) + 1)])

    def order(self) -> np.ndarray:
        """The 0-based rows in order. Equal ones keep theirs."""
        if self.count <= _RADIX_LIMIT:
            return np.argsort(self.numbers.astype(np.uint16), kind="stable")
        return _sorted_rows(self.numbers, self.count)

    def first_rows(self) -> np.ndarray:
        """For each number, the first row that has it, or the number of rows."""
        rows = np.full(self.count, len(self.numbers))
        np.minimum.at(rows, self.numbers, np.arange(len(self.numbers)))
        return rows

    def groups(self) -> list[np.ndarray]:
        """For each number, the rows that have it."""
        return np.split(self.order(), np.cumsum(self.sizes())[:-1])

    def sizes(self) -> np.ndarray:
        return np.bincount(self.numbers, minlength=self.count)


def blocks(length: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def _sorted_rows(numbers: np.ndarray, count: int) -> np.ndarray:
    """A stable argsort. Each row is sorted in the low bits of its number, so that memory is read in order."""
    row_bits = len(numbers).bit_length()
    dropped = np.uint64(max(count.bit_length() + row_bits - 64, 0))
    numbers = numbers.astype(np.intp, copy=False).view(np.uint64)
    packed = np.arange(len(numbers), dtype=np.uint64)
    for part in blocks(len(numbers)):
        packed[part] |= numbers[part] >> dropped << np.uint64(row_bits)
    packed.sort()
    ties = (packed[1:] ^ packed[:-1]) < 1 << row_bits if dropped else None
    packed &= np.uint64((1 << row_bits) - 1)
    rows = packed.view(np.intp)
    if ties is not None and ties.any():  # which the dropped bits decide
        tied = np.flatnonzero(np.r_[ties, False] | np.r_[False, ties])
        whole = numbers.take(rows[tied])
        if (whole[1:] < whole[:-1]).any():
            rows[tied] = rows[tied[np.argsort(whole, kind="stable")]]
    return rows


def _by_sorting(numbers: np.ndarray, count: int) -> Ranks:
    order = _sorted_rows(numbers, count)
    ordered = numbers.take(order)
    steps = np.zeros(len(numbers), np.intp)
    steps[1:] = ordered[1:] != ordered[:-1]
    ranks = ordered.view(np.intp)
    ranks[order] = np.cumsum(steps, out=steps)
    return Ranks(ranks, int(steps[-1]) + 1 if len(steps) else 0)


def _of_bits(values: np.ndarray) -> Ranks:
    """From the bits of numbers that are not NaN, which are ordered as the numbers are but for the sign."""
    if values.dtype.kind == "f":
        bits = np.add(values, 0.0, dtype=float).view(np.int64)  # -0 becomes 0
        if bits.min() < 0:
            np.subtract(np.iinfo(np.int64).min, bits, out=bits, where=bits < 0)
    else:
        bits = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64)
    bits -= bits.min()
    numbers = bits.view(np.uint64)
    used = int(np.bitwise_or.reduce(numbers))
    numbers >>= np.uint64(max((used & -used).bit_length() - 1, 0))
    count = int(numbers.max()) + 1
    return (
        Ranks(numbers.view(np.intp), count)
        if count < 1 << 61
        else _by_sorting(numbers.view(np.intp), count - 1)
    )


def _of_numbers(values: np.ndarray) -> Ranks:
    if not len(values):
        return Ranks(np.zeros(0, np.intp), 0)
    if values.dtype.kind == "b":
        return Ranks(values.astype(np.intp), 2)
    least = values.min()
    if least != least:
        missing = np.isnan(values)
        known = _of_numbers(values[~missing])
        numbers = np.full(len(values), known.count)
        numbers[~missing] = known.numbers
        return Ranks(numbers, known.count + 1, missing)
    spread = values.max().item() - least.item()
    if spread < 1 << 31 and not (values[:_SAMPLE] % 1).any():  # small whole numbers are their own ranks
        offsets = values - least if values.itemsize == 8 else values.astype(float) - float(least)
        numbers = offsets.astype(np.intp)
        if (numbers == offsets).all() and (values.dtype.kind != "f" or (np.rint(values) == values).all()):
            return Ranks(numbers, int(spread) + 1)
    return _of_bits(values)


def factorized(items: Sequence[object]) -> tuple[list, np.ndarray]:
    """The distinct items in the order in which they come, and for each item its place among them."""
    places = _Places()
    numbers = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return list(places), numbers


class _Places(dict):
    def __missing__(self, item: object) -> int:
        self[item] = place = len(self)
        return place


def _same_objects(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some rows among which every object of an array is, and for each row the place of its object among those.

    Text that was read or indexed is a few objects many times over, and their addresses hash at NumPy's speed.
    """
    places = np.empty(len(items), np.intp)
    owners, holders = np.zeros(1 << _SLOT_BITS, np.uint64), np.zeros(1 << _SLOT_BITS, np.intp)
    rows, count = [], 0
    for start in range(0, len(items), _BLOCK):
        addresses = np.frombuffer(items[start : start + _BLOCK].tobytes(), np.uintp).astype(
            np.uint64, copy=False
        )
        slots = (addresses * _GOLDEN >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        part = holders.take(slots, out=places[start : start + _BLOCK], mode="clip")
        new = np.flatnonzero(owners.take(slots) != addresses)
        _, firsts, which = np.unique(addresses[new], return_index=True, return_inverse=True)
        part[new], firsts = count + which, new[firsts]
        owners[slots[firsts]], holders[slots[firsts]] = addresses[firsts], part[firsts]
        rows.append(start + firsts)
        count += len(firsts)
    return np.concatenate(rows), places


def _of_texts(items: np.ndarray, is_cell: bool) -> Ranks:
    rows, repeats = _same_objects(items) if len(items) > _BLOCK else (slice(None), None)
    texts = items[rows].tolist()
    if is_cell and not set(map(type, texts)) <= {str}:
        if not all(map(is_text, texts)):
            raise MatlabError(
                "MATLAB:table:NotCellstr", "A cell array that is sorted or grouped by must hold only text."
            )
        texts = [to_str(item) for item in texts]
    distinct, places = factorized(texts)
    known = [at for at, text in enumerate(distinct) if text is not None]
    ranks = np.full(len(distinct), len(known))
    ranks[sorted(known, key=distinct.__getitem__)] = np.arange(len(known))
    numbers = ranks[places] if repeats is None else ranks[places].take(repeats, out=repeats, mode="clip")
    blank = "" if is_cell else None
    return Ranks(
        numbers, len(distinct), numbers == ranks[distinct.index(blank)] if blank in distinct else None
    )


def ranks_of(value: Value) -> Ranks:
    """For the rows of an array. A missing value ranks last, but empty text in a cell ranks first."""
    if isinstance(value, Boxed):
        parts = [_of_texts(each, type(value) is Cell) for each in side_by_side(value.data).T]
    elif isinstance(value, CodedArray) or dtype_of(value) is not None:
        array = side_by_side(value.codes if isinstance(value, CodedArray) else to_array(value))
        lines = list((array.view(np.uint32) if array.dtype.kind == "U" else array).T)
        if array.dtype.kind == "c":
            lines = [part for line in lines for part in (np.abs(line), np.angle(line))]
        parts = [_of_numbers(line) for line in lines]
    else:
        raise MatlabError(
            "MATLAB:table:NotSortable", f"Values of class {class_of(value)} cannot be sorted or grouped."
        )
    return combined(parts) if parts else Ranks(np.zeros(value.shape[0], np.intp), 1)


def combined(keys: Sequence[Ranks]) -> Ranks:
    """By the first key, then by the next, and so on."""
    result = keys[0]
    for key in keys[1:]:
        if result.count * key.count >= 1 << 62:
            result, key = result.dense(), key.dense()
        gaps = [each.missing for each in (result, key) if each.missing is not None]
        missing = np.logical_or.reduce(gaps) if gaps else None
        result = Ranks(result.numbers * key.count + key.numbers, result.count * key.count, missing)
    return result
