"""Large arrays that NumPy makes a block at a time."""

import numpy as np
import pytest

from mgpu_kernel.backends.cpu import blocks, hotness

X = np.asfortranarray(np.random.default_rng(0).normal(size=(500, 90, 4)))
ROW = X[:1, :, :1]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("exp(x).*x(1, :, 1) + 1", np.exp(X) * ROW + 1),
        ("diff(2*x + 1, 1, 2) + 3", np.diff(2 * X + 1, axis=1) + 3),
        ("sum(abs(x - 1).*x, 2)", (abs(X - 1) * X).sum(1, keepdims=True)),
        ("flip(abs(x) + 2, 1) - x", abs(X[::-1]) + 2 - X),
        ("subsref(abs(x) + 2, substruct('()', {7, 9:-2:1, 3}))", abs(X[6:7, 8::-2, 2]) + 2),
        ("(repmat(x(1, :, 1), 500, 1, 4) + x).*x + circshift(x, 1)", (ROW + X) * X + np.roll(X, 1, 0)),
    ],
)
def test_blocks_give_what_whole_arrays_do(code, expected, cpu, monkeypatch):
    compute, calls = blocks.compute, []
    monkeypatch.setattr(blocks, "compute", lambda *args: calls.append(0) or compute(*args))
    monkeypatch.setattr(hotness.Gauge, "native", lambda *args: None)
    cpu["x"] = X
    cpu.run(f"y = {code};")
    np.testing.assert_allclose(cpu["y"], expected, 1e-14, strict=True)
    assert calls
