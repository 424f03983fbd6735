import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize(
    ("shape", "axis", "reverse"),
    [
        ((100_003, 1), 0, False),
        ((9001, 3), 0, True),
        ((3, 1001), 0, False),
        ((3, 5001), 1, True),
        ((37, 301, 3), 1, False),
        ((301, 2, 5), 2, False),
    ],
)
def test_sums(computed, rng, shape, axis, reverse):
    x = rng.integers(-9, 10, shape).astype(float)
    direction, flipped = ("reverse", axis) if reverse else ("forward", ())
    found = computed("scan", f"y = cumsum(2 * x + 1, {axis + 1}, '{direction}');", x=x)
    assert_array_equal(found, np.flip(np.flip(2 * x + 1, flipped).cumsum(axis), flipped))


def test_nan_and_inf_reach_only_what_follows(computed):
    x = np.ones((20_001, 1), np.float32)
    x[[7000, 19_000], 0] = np.inf, np.nan
    assert_array_equal(computed("scan", "y = cumsum(x);", x=x), x.cumsum(0))


def test_products_of_factors_that_cancel(computed):
    x = np.tile([[2.0**600], [2.0**-600]], (5001, 1))
    assert_array_equal(computed("scan", "y = cumprod(x);", x=x), x.cumprod(0))


def test_complex_products(computed, rng):
    x = np.exp(1j * rng.random((5003, 2)))
    assert_allclose(computed("scan", "y = cumprod(x);", x=x), x.cumprod(0), 1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.int16, np.uint32, np.bool_])
def test_extremes(computed, rng, dtype):
    x = np.maximum(rng.normal(np.linspace(-50, 50, 20_001), 9), 0).astype(dtype)[:, None]
    if dtype == np.float64:
        x[:3] = x[::7] = np.nan
    assert_array_equal(computed("scan", "y = cummax(x);", x=x), np.fmax.accumulate(x), strict=True)
    found = computed("scan", "y = cummin(x, 'reverse');")
    assert_array_equal(found, np.fmin.accumulate(x[::-1])[::-1], strict=True)


@pytest.mark.parametrize(("count", "share"), [(5, 0.9), (8192, 1.0), (300_007, 0.5), (70_001, 0.001)])
def test_compaction(computed, rng, count, share):
    x = rng.random((count, 1))
    found = computed("compress", f"y = x(x < {share});", x=x)
    assert_array_equal(found.ravel(), x[x < share])
    found = computed("compress", f"y = find(x < {share});")
    assert_array_equal(found.ravel(), np.flatnonzero(x < share) + 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(3000, 1), (400_001, 1), (3, 50_000)])
def test_running_sums_of_weights_never_fall(computed, rng, shape, dtype):
    weights = (np.exp(8 * rng.normal(size=shape).clip(max=1)) * (rng.random(shape) < 0.7)).astype(dtype)
    axis = int(np.argmax(shape))
    steps = np.diff(computed("scan", f"y = cumsum(w, {axis + 1});", w=weights), axis=axis)
    assert steps.min() == 0
    assert not steps[np.delete(weights, 0, axis) == 0].any()
