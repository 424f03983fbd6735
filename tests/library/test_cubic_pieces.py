"""The cubic interpolants agree with SciPy's, which take too long to import and to call."""

import numpy as np
import pytest
from scipy import interpolate

from mgpu_kernel.library.calculus.piecewise import cubic_pieces, interval_of

PEERS = {
    "pchip": interpolate.PchipInterpolator,
    "makima": lambda x, y: interpolate.Akima1DInterpolator(x, y, method="makima"),
    "spline": interpolate.CubicSpline,
}


@pytest.mark.parametrize("count", [3, 4, 5, 40])
@pytest.mark.parametrize("method", PEERS)
def test_the_pieces_are_scipys(method, count):
    draw = np.random.default_rng(count)
    x, y = np.cumsum(draw.random(count) + 0.01), draw.normal(size=(count, 100, 2))
    y[:, :, 1] = y[:, :, 1].round()  # level stretches
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(cubic_pieces(method, x, y), PEERS[method](x, y).c, rtol=1e-9, atol=1e-8)


@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_clamped_spline(count):
    x = np.arange(count) ** 1.5
    peer = interpolate.CubicSpline(x, np.exp(1j * x), bc_type=((1, 2j), (1, -1)))
    ours = cubic_pieces("spline", x, np.exp(1j * x), np.array([2j, -1]))
    np.testing.assert_allclose(ours, peer.c, atol=1e-12)


@pytest.mark.parametrize("jitter", [0, 0.1, 0.45])
def test_a_guessed_interval_is_the_one_that_a_search_finds(jitter):
    breaks = (np.arange(50) + jitter * np.sin(np.arange(50))) / 7 - 3
    near = [breaks, np.nextafter(breaks, 9), np.nextafter(breaks, -9), [np.inf, -np.inf]]
    queries = np.concatenate([np.linspace(-4, 5, 3000), *near])
    assert np.array_equal(interval_of(breaks, queries), breaks[1:-1].searchsorted(queries, "right"))
