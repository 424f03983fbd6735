import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize(("rows", "columns"), [(1025, 70), (1500, 2001), (130, 1027)])
@pytest.mark.parametrize("axis", [0, 1])
def test_sums_over_all_pairs(computed, rng, rows, columns, axis):
    a, b = rng.random((rows, 1)), rng.random((1, columns))
    code = f"y = [sum((a - b)./sqrt((a - b).^2 + 1), {axis + 1}), max(a.*b, [], {axis + 1})];"
    parts = [((a - b) / np.sqrt((a - b) ** 2 + 1)).sum(axis, keepdims=True), (a * b).max(axis, keepdims=True)]
    assert_allclose(computed("reduce", code, a=a, b=b), np.hstack(parts), 1e-12, 1e-12)


@pytest.mark.parametrize("term", ["x", "exp(x)"])
def test_long_sums_of_singles_are_as_accurate_as_pairwise_ones(computed, rng, term):
    x = rng.random((3_000_001, 1), np.float32)
    exact = (x if term == "x" else np.exp(x)).sum(dtype=float)
    assert_allclose(computed("reduce", f"y = sum({term});", x=x), exact, 3e-7)


def test_the_sine_and_cosine_of_one_angle(computed, rng):
    x = np.append(rng.normal(0, 9, 50), [0, 1e22, np.inf, np.nan])[:, None]
    with np.errstate(invalid="ignore"):
        wanted = np.sin(x) + 3 * np.cos(x) * np.cos(x.T)
    assert_allclose(computed("elementwise", "y = sin(x) + 3*cos(x).*cos(x');", x=x), wanted, 1e-14, 1e-15)


@pytest.mark.parametrize(
    ("shape", "axis"), [((5000, 1), 0), ((37, 300), 1), ((300, 5, 3), 0), ((9, 20, 4), 1)]
)
@pytest.mark.parametrize("name", ["max", "min"])
def test_an_extreme_and_its_first_position_take_one_pass(computed, any_gpu, rng, shape, axis, name):
    x = rng.integers(-9, 9, shape).astype(np.float32 if axis else np.float64)
    x[rng.random(shape) < 0.2] = np.nan
    np.moveaxis(x, axis, -1)[1:2] = np.nan
    code = f"[y, at] = {name}(2*x, [], {axis + 1});"
    best = getattr(np, f"f{name}").reduce(2 * x, axis, keepdims=True)
    np.testing.assert_array_equal(computed("reduce", code, x=x).reshape(best.shape), best)
    np.testing.assert_array_equal(
        np.reshape(any_gpu["at"], best.shape), (2 * x == best).argmax(axis, keepdims=True) + 1
    )
    any_gpu.configure(check="on")
    (op,) = (each for each in any_gpu.run(code).plan.ops if each.kind == "reduce")
    assert op.difference == 0
