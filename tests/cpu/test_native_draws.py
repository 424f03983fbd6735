"""Draws in lanes follow the stream that NumPy's twister gives."""

import numpy as np
import pytest

from mgpu_kernel.backends.llvm import twister
from mgpu_kernel.library.random.twister import Twister


@pytest.mark.parametrize("kind", ["uniform", "normal"])
@pytest.mark.parametrize("odd_words", [0, 1])
def test_many_draws(kind, odd_words):
    ours, plain = Twister(7), Twister(7)
    for each in (ours, plain):
        each.generator.bit_generator.random_raw(odd_words)
    for count in (1, 17, 311, 312, 313, 40_000, 5):
        wanted = [getattr(plain, kind)() for _ in range(count)]
        np.testing.assert_array_equal(twister.many(kind, count, ours.address, ours.tables), wanted)
        np.testing.assert_array_equal(ours.get_state(), plain.get_state())
