"""Loops that the CPU replays, with what lets it do so."""

import numpy as np
import pytest

from mgpu_kernel import MatlabError
from mgpu_kernel.backends.cpu import hotness
from mgpu_kernel.backends.llvm.kernels.reduce import Reduce
from mgpu_kernel.compiler.traces.trip import TracedTrip


def replayed_trips(result):
    return max(
        (op.trips for op in result.plan.ops if "replayed" in op.method or "kernel" in op.method), default=0
    )


def test_a_check_of_all_elements_shares_a_kernel_with_sums_of_rows(cpu, monkeypatch):
    write, shared = Reduce._write_tests, []
    monkeypatch.setattr(hotness, "FORCED", True)
    monkeypatch.setattr(Reduce, "_write_tests", lambda *args: shared.append(0) or write(*args))
    cpu["x"] = x = np.random.default_rng(0).random((300, 40, 3)) + 20
    x[299, 39, 1] = 17.5
    cpu["x"] = x
    cpu.run("s = 0*x(:, 1, :); for k = 1:19, s = s + sum(sqrt(x - k), 2); end")
    wanted = sum(np.sqrt(x - k + 0j).sum(1, keepdims=True) for k in range(1, 20))
    np.testing.assert_allclose(cpu["s"], wanted, 1e-13)
    assert shared


def test_elements_of_a_fixed_array_are_looked_up_on_the_host(cpu):
    result = cpu.run("r = [1:30; 2:31]; x = zeros(200); for k = 1:30, x = x + r(2, k)*r(k); end")
    r = np.array([np.arange(1, 31), np.arange(2, 32)])
    assert (cpu["x"] == r[1] @ r.ravel("F")[:30]).all()
    assert replayed_trips(result) > 20
    assert [op.kind for op in result.plan.ops if op.kind == "reduce"] == []
    with pytest.raises(MatlabError, match="exceeds"):
        cpu.run("x = zeros(200); for k = 1:70, x = x + r(k); end")
    assert cpu["k"] == 61
    assert (cpu["x"] == r.sum()).all()


def test_a_loop_whose_first_trip_makes_a_sum_complex_is_replayed(cpu):
    result = cpu.run("z = zeros(200); x = ones(200); for k = 1:40, z = z + x*(k + 1i); end")
    assert (cpu["z"] == 820 + 40j).all()
    assert replayed_trips(result) > 30


def test_powers_of_three_halves(cpu):
    cpu["x"] = x = np.arange(40_000.0)[:, None] ** 2
    cpu.run("a = x.^1.5; b = x.^-1.5; c = (x - 1).^1.5;")
    np.testing.assert_array_equal(cpu["a"], np.sqrt(x) ** 3)
    np.testing.assert_allclose(cpu["b"], np.r_[[[np.inf]], x[1:] ** -1.5], 4e-16)
    np.testing.assert_allclose(cpu["c"][0], -1j, atol=1e-15)


@pytest.mark.parametrize("test", ["k == 1", "mod(k, 25) == 1", "mod(k, 25) == 0"])
def test_a_rare_path_does_not_end_replay(cpu, test):
    result = cpu.run(
        f"x = ones(200); rare = 0; for k = 1:100, if {test}, x = -x; rare = rare + 1; end\n"
        "d = 2*x'; x = d - x; end"
    )
    assert cpu["rare"] == (1 if test == "k == 1" else 4) and (cpu["x"] == (-1) ** cpu["rare"]).all()
    assert sum(op.trips for op in result.plan.ops if op.kind == "loop" and "replayed" in op.method) > 85


def test_a_long_inner_loop_is_traced_once_and_by_itself(cpu, monkeypatch):
    finish, traced = TracedTrip.finish, []
    monkeypatch.setattr(TracedTrip, "finish", lambda *args: traced.append(0) or finish(*args))
    result = cpu.run(
        "s = zeros(200); for f = 1:14, a = f + s*0; x = 0*a; for k = 1:20, x = x' + a; end, s = s + x; end"
    )
    assert (cpu["s"] == 20 * 105).all() and len(traced) < 7
    assert max(op.count for op in result.plan.ops) > 200
