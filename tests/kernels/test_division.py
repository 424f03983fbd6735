"""The shortcuts to quotients, remainders and roots change no bit of them."""

import numpy as np
import pytest

from mgpu_kernel.graph import array_formulas

EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, -2e-308, 1e-170, 1e170, 1.7e308, 1.0, 0.3, 6.0]
DIVISORS = [
    3.0,
    -0.1,
    1 - 2**-53,
    2 - 2**-52,
    2147483647.0,
    7e-119,
    -3e119,
    3e-310,
    1e300,
    0.0,
    np.inf,
    np.nan,
]


def bits(x):
    return np.where(np.isnan(x), np.nan, x).view(np.int64)


@pytest.mark.parametrize(
    ("name", "form"), [("rdivide", np.divide), ("mod", array_formulas.mod), ("rem", array_formulas.rem)]
)
def test_by_a_scalar(computed, any_gpu, rng, name, form):
    spread = rng.normal(size=6000) * 10.0 ** rng.choice([0, 3, 12, -200, 200], 6000)
    for divisor in [*DIVISORS, *rng.uniform(1, 2, 5)]:
        with np.errstate(all="ignore"):
            multiples = rng.integers(1, 10**6, 2000) * divisor
            x = np.concatenate([EDGES, spread, multiples, np.nextafter(multiples, 0)])[:, None]
            wanted = form(x, np.full((1, 1), divisor))
        np.testing.assert_array_equal(
            bits(computed("elementwise", f"y = {name}(x, d);", x=x, d=divisor)), bits(wanted)
        )
    assert "_by_f64(" in any_gpu.run(f"y = {name}(x, 3);").plan.ops[0].wgsl


def test_a_divisor_that_changes_from_trip_to_trip(make_session):
    session = make_session("gpu", loops="always")
    plan = session.run("x = (1:5000)'; for k = 1:9, x = flip(x)/(k + 0.5); end").plan
    wanted = np.arange(1.0, 5001)
    for k in range(1, 10):
        wanted = wanted[::-1] / (k + 0.5)
    np.testing.assert_array_equal(session["x"].ravel(), wanted)
    assert [op.device for op in plan.ops if op.trips] == ["gpu"]


def nearly_halfway_roots():
    """Doubles whose roots lie closest to the middle of two doubles: m^2 is just off a multiple of 2^55 or 2^54."""
    for rest in range(-4095, 4096, 8):
        odd = 1
        for bit in range(3, 56):
            odd += (1 << bit - 1) * ((odd * odd - rest) >> bit & 1)
        for m in {sign * odd % (1 << 53) + (1 << 53) for sign in (1, -1)}:
            yield float(m * m - rest)


def test_roots_are_rounded_correctly(computed, rng):
    hard = np.array([*nearly_halfway_roots()])
    near = [1 + np.arange(-99, 99) * 2.0**-53, 4 - np.arange(99) * 2.0**-51, np.arange(999.0) ** 2]
    spread = rng.random(20000) * 10.0 ** rng.integers(-320, 308, 20000)
    x = np.abs(np.concatenate([EDGES, hard, hard * 2.0**-300, *near, spread]))[:, None]
    np.testing.assert_array_equal(bits(computed("elementwise", "y = sqrt(x);", x=x)), bits(np.sqrt(x)))
