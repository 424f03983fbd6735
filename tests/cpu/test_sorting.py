"""The quick sorts are stable, on one thread and on several."""

import numpy as np
import pytest

from mgpu_kernel.backends.cpu import sorting


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((900, 1), 0), ((1, 900), 1), ((300, 5), 0), ((3, 250, 4), 1), ((7, 9, 31), 1), ((23, 3, 40), 2)],
)
def test_as_a_stable_sort(shape, axis, descending, monkeypatch):
    monkeypatch.setattr(sorting, "CORES", 3)
    monkeypatch.setattr(sorting, "_A_THREAD", 100)
    monkeypatch.setattr(sorting, "_BLOCK", 600)
    x = np.random.default_rng(0).choice([0.0, -0.0, np.nan, np.inf, *range(-20, 20)], shape)
    key = np.where(np.isnan(x), 2e300, x.clip(max=1e300))
    order = (-key if descending else key).argsort(axis, "stable")
    np.testing.assert_array_equal(sorting.sorting_order(axis, descending, x), order + 1)
    found, wanted = sorting.sort(x, axis, descending), np.take_along_axis(x, order, axis)
    np.testing.assert_array_equal(found, wanted)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(wanted[wanted == 0]))
