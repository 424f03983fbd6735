import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("bins", [3, 4096, 5001])
def test_counts(computed, rng, bins):
    at = rng.integers(1, bins, (30_011, 1))
    found = computed("accumulate", f"y = accumarray(k, 2, [{bins} 1]);", k=at.astype(float))
    assert_array_equal(found.ravel(), 2 * np.bincount(at.ravel() - 1, minlength=bins))


def test_an_empty_bin_is_zero_whatever_the_value(computed):
    found = computed("accumulate", "y = accumarray(k, Inf);", k=np.array([[1.0], [3.0], [3.0]]))
    assert_array_equal(found.ravel(), [np.inf, 0, np.inf])


def test_a_histogram(computed, rng):
    x = rng.normal(size=(20_001, 1))
    found = computed("accumulate", "y = histcounts(x, -2:0.25:2);", x=x)
    assert_array_equal(found.ravel(), np.histogram(x, np.linspace(-2, 2, 17))[0])


@pytest.mark.parametrize(("bins", "count"), [(5, 20_011), (701, 20_011), (29, 150_001), (100, 50_003)])
@pytest.mark.parametrize("unit", [1, 1j])
def test_sums_by_subscript(computed, rng, bins, count, unit):
    at = np.where(rng.random((count, 1)) < 0.6, 2, rng.integers(1, bins, (count, 1)))
    values = rng.random(at.shape) * unit
    values[np.flatnonzero(at == 3)[0]], values[np.flatnonzero(at == 1)[0]] = np.nan, np.inf
    expected = np.zeros(bins, values.dtype)
    np.add.at(expected, at.ravel() - 1, values.ravel())
    code = f"y = accumarray(k, v, [{bins} 1]);"
    found = computed("accumulate", code, k=at.astype(float), v=values)
    assert_allclose(found.ravel().view(float), expected.view(float), 1e-13)
    assert_array_equal(computed("accumulate", code), found)


@pytest.mark.parametrize(("dtype", "span"), [(np.float64, 1000), (np.float32, 100)])
def test_each_bin_is_as_accurate_as_its_own_terms(gpu, dtype, span):
    generator = np.random.default_rng(0)
    bins = generator.integers(0, 299, 20000)
    terms = (generator.standard_normal(20000) * 2.0 ** np.linspace(-span, span, 300).round()[bins]).astype(
        dtype
    )
    bins[:5], terms[:5] = [0, 1, 2, 2, 3], [np.inf, -np.inf, np.inf, -np.inf, np.nan]
    gpu["bins"], gpu["terms"] = bins[:, None] + 1.0, terms[:, None]
    plan = gpu.run("sums = accumarray(bins, terms, [300 1]);").plan
    assert [op.dispatches for op in plan.ops if op.kind == "accumulate"] == [4]
    found = gpu["sums"].ravel()
    np.testing.assert_array_equal(found[:4], [np.inf, -np.inf, np.nan, np.nan])
    exact = [math.fsum(terms[bins == each].tolist()) for each in range(4, 300)]
    np.testing.assert_allclose(found[4:], exact, 100 * np.finfo(dtype).eps)
