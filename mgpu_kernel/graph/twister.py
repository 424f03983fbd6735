"""The arithmetic of the Mersenne Twister (Matsumoto and Nishimura, 1998), by which its stream is entered anywhere.

Each bit of its words obeys one linear recurrence. So the word at place J is the sum of the first words that the terms
of x^J pick, modulo the recurrence's polynomial (Haramoto and others, 2008). A polynomial is the bits of an integer.
"""

from __future__ import annotations

import functools

import numpy as np

STATE = 624  # words
DEGREE = 19937
_MIDDLE, _TWIST = 397, 0x9908B0DF


@functools.cache
def _lower_terms() -> list[int]:
    """The exponents of the recurrence's polynomial, but for the highest."""
    polynomial = 1
    for bit in range(31):
        polynomial = (polynomial << STATE - 1) ^ (polynomial << _MIDDLE - 1) ^ (_TWIST >> bit & 1)
    polynomial = (polynomial << STATE) ^ (polynomial << _MIDDLE) ^ (_TWIST >> 31)
    return _terms(polynomial)[:-1].tolist()


def _terms(polynomial: int) -> np.ndarray:
    digits = np.frombuffer(polynomial.to_bytes(DEGREE // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(digits, bitorder="little"))


@functools.cache
def _power(doublings: int) -> int:
    """x^(2^doublings). Its top is folded down a stretch at a time, each short enough not to land on itself."""
    if 1 << doublings < DEGREE:
        return 1 << (1 << doublings)
    square, terms = int(f"{_power(doublings - 1):b}", 4), _lower_terms()
    while (length := square.bit_length()) > DEGREE:
        cut = max(length - (DEGREE - terms[-1]), DEGREE)
        top = square >> cut
        square ^= (top << cut) ^ (
            functools.reduce(lambda total, term: total ^ top << term, terms, 0) << cut - DEGREE
        )
    return square


@functools.cache
def jump(doublings: int) -> np.ndarray:
    """A column of places. The words at these places after any word add up to the word 2^doublings after it."""
    return _terms(_power(doublings)).astype(np.int32)[:, None]
