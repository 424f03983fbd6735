"""Work on large arrays that a CPU does once, or in a cheaper way, gives the same values."""

import numpy as np
import pytest

from mgpu_kernel.backends.cpu import runner
from mgpu_kernel.compiler.traces import log

GRID = "x = (1:300)/100; y = 1 + (1:200)/200; [X, Y] = meshgrid(x, y);"
X, Y = np.meshgrid(np.arange(1, 301) / 100, 1 + np.arange(1, 201) / 200)


@pytest.fixture
def steps(monkeypatch):
    """The operation and the size of each node that NumPy computes in a kernel."""
    found, run = [], runner.run_numpy

    def recorded(kernel, *args):
        found.extend((node.attrs[0] if node.kind == "map" else node.kind, node.size) for node in kernel.body)
        return run(kernel, *args)

    monkeypatch.setattr(runner, "run_numpy", recorded)
    return found


def test_a_function_of_a_grid_is_worked_out_on_its_vector(cpu, steps):
    cpu.run(GRID + "Z = sin(2*X).*log(Y + y') + double(X > 1); W = sqrt(X - 1); U = uint8(100*X);")
    np.testing.assert_allclose(cpu["Z"], np.sin(2 * X) * np.log(2 * Y) + (X > 1), 1e-14)
    np.testing.assert_allclose(cpu["W"], np.sqrt(X - 1 + 0j), 1e-14)
    np.testing.assert_array_equal(cpu["U"], np.minimum(np.floor(100 * X + 0.5), 255))
    assert {size for name, size in steps if name in ("sin", "log", "sqrt")} == {200, 300}


def test_a_part_or_a_shift_of_a_grid_is_not_taken_for_the_grid(cpu):
    cpu.run(GRID + "A = cos(circshift(X, 7, 2)); B = cos(repmat(x, 200, 2)); C = cos(Y(2:end, :));")
    for name, expected in ("A", np.roll(X, 7, 1)), ("B", np.tile(X, 2)), ("C", Y[1:]):
        np.testing.assert_allclose(cpu[name], np.cos(expected), 1e-14)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ("[1 1:end-1]", ":"),
        ("2:3:end", "[2:end end]"),
        ("[2 1:end end-1]", "[150:end 1:20 5]"),
        ("7", "[1 1:end]"),
    ],
)
def test_subscripts_of_a_few_runs_are_slices(cpu, steps, rows, columns):
    cpu["u"] = u = X * Y
    cpu.run(f"v = 2*u({rows}, {columns}); i = 1:200; j = 1:300; i = i({rows}); j = j({columns});")
    i, j = (np.ravel(cpu[name]).astype(int) - 1 for name in "ij")
    np.testing.assert_array_equal(cpu["v"], 2 * u[np.ix_(i, j)])
    assert "gather" not in dict(steps)


def test_a_loop_computes_a_dear_table_once(cpu, steps):
    plan = cpu.run(GRID + "U = exp(x + y'); v = zeros(200, 1); for k = 1:20, v = mean(U + v, 2)/2; end").plan
    np.testing.assert_allclose(np.ravel(cpu["v"]), np.exp(X + Y).mean(1) * (1 - 0.5**20), 1e-13)
    assert any(op.count > 10 for op in plan.ops)
    assert 1 <= steps.count(("exp", X.size)) <= 2  # the trace has it too


@pytest.mark.parametrize("start", ["0", "zeros(size(X))"])
def test_a_total_that_its_first_trip_widens_is_carried(make_session, monkeypatch, start):
    session = make_session("cpu", loops="always")
    monkeypatch.setattr(log.Log, "__init__", lambda *args: pytest.fail("It was taken for a record."))
    session.run(GRID + f"A = X.*Y; T = {start}; for k = 1:20, T = T + exp(1i*k*A); end")
    expected = sum(np.exp(1j * k * (X * Y)) for k in range(1, 21))
    np.testing.assert_allclose(session["T"], expected, atol=1e-12)


def test_a_dear_expansion_is_stored_at_its_second_use(cpu, steps):
    cpu.run(GRID + "U = exp(sin(x + y')); a = sum(U); b = max(U); c = min(U); d = prod(U); clear U")
    np.testing.assert_allclose(cpu["c"].ravel(), np.exp(np.sin(X + Y)).min(0), 1e-14)
    assert steps.count(("exp", X.size)) == 2


@pytest.mark.parametrize(
    ("product", "is_summed"),
    [
        ("A*w", True),
        ("v'*A", True),
        ("exp(-B)*u", True),
        ("u'*B.^2", True),
        ("B*u", False),
        ("A*[w w]", False),
    ],
)
def test_a_matrix_times_a_vector_fuses_unless_blas_is_better(cpu, product, is_summed):
    draw = np.random.default_rng(0).random
    A, B, u, v, w = draw((9000, 5)), draw((200, 200)), draw((200, 1)), draw((9000, 1)), draw((5, 1))
    A[7, 2], w[2] = np.inf, 0
    for name, value in zip("ABuvw", (A, B, u, v, w), strict=True):
        cpu[name] = value
    result = cpu.run(f"y = {product};")
    with np.errstate(invalid="ignore"):
        wanted = {"A*w": A @ w, "v'*A": v.T @ A, "exp(-B)*u": np.exp(-B) @ u, "u'*B.^2": u.T @ B**2}
        wanted |= {"B*u": B @ u, "A*[w w]": A @ np.c_[w, w]}
    np.testing.assert_allclose(cpu["y"], wanted[product], 1e-12)
    assert any(op.kind == "matmul" for op in result.plan.ops) != is_summed


def test_a_glance_at_a_long_chain_of_joins_does_not_follow_every_path(cpu):
    cpu.run("function y = turned(u), " + "u = [u(40001:end); u(1:40000)]; " * 29 + "y = u(5) + 0; end")
    cpu.run("y = gather(turned(gpuArray((1:100000)')));")
    assert cpu["y"] == 29 * 40_000 % 100_000 + 5
