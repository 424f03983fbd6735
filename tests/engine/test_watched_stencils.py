"""Stencil loops that test, record or print on every trip keep their tiles, and give what plain execution gives."""

import numpy as np
import pytest

from mgpu_kernel.engine.execute import Execution
from mgpu_kernel.engine.replay import stepper, watched

START = "v = 0.9*u; X = u.^2; h = zeros(1, 40); H = zeros(40, 12); t = 0; e = 1; grown = []; at = [3 9 4 30];"
INNER = "(2:end-1,2:end-1)"
HEAT = f"old = u; u{INNER} = 0.25*(u(1:end-2,2:end-1) + u(3:end,2:end-1) + u(2:end-1,1:end-2) + u(2:end-1,3:end));"
WALLS = "u(1,:) = u(2,:); u(end,:) = u(end-1,:); u(:,1) = u(:,2); u(:,end) = u(:,end-1);"
TAILS = {
    "a mean": "h(k) = mean(u(:));",
    "two sums": "h(k) = sum(sum(u.*X)) / sum(u(:).^2 + X(:));",
    "of the old state": "h(k) = min(old(:));",
    "of the interior": f"h(k) = max(max(abs(u{INNER} - old{INNER})));",
    "a norm": "h(k) = norm(u - old, 'fro') + norm(u(:), Inf);",
    "a count": "h(k) = nnz(u > 0.5) + any(u(:) > 0.9) + all(u(:) > 0.2);",
    "complex": "t = t + sum(u(:) + 1i*old(:));",
    "walls": f"{WALLS} h(k) = sum(u, 'all');",
    "a running total": "t = t + max(u(:))*cos(k); h(k) = t;",
    "read back": "h(k + 1) = h(k) + u(5, 7); t = h(k + 1);",
    "a point with a source": "u(9, 9) = u(9, 9) + sin(k); h(k) = u(9, 9);",
    "receivers": "H(k, :) = u(end - 1, 2:3:35);",
    "scattered points": "H(k, 1:4) = u(at*31); H(k, 5:8) = u(at, 2)';",
    "a flux": "h(k) = sum(u(2, :) - u(1, :));",
    "a growing record": "grown(end + 1) = max(u(:));",
    "prints": "fprintf('%d %.4f %.4f\\n', k, mean(u(:)), u(4, 4));",
    "a division by zero": "h(k) = 1/(0*max(u(:))) + log(0*u(3, 3));",
    "a test that ends it": "e = max(abs(u(:) - old(:))); h(k) = e; if e < 0.07, break, end",
    "a test of a sample": "t = t + u(6, 6); if t > 8, break, end",
    "a selection whose count changes": "r = u(5, :); q = r(r > 0.1); t = t + q(1) + q(end);",
    "a subscript from a sum": "h(1 + floor(20*mean(u(:))) + mod(k, 3)) = k;",
}


@pytest.fixture
def watched_trips(make_session):
    """Runs code both ways, compares its variables and output, and gives how many trips ran in watched tiles."""

    def run(code, shape=(67, 45), dtype=np.float64, devices=("gpu",)):
        plain, tiled = make_session("cpu", loops="never"), make_session("gpu", loops="always")
        plain["u"] = tiled["u"] = np.random.default_rng(1).random(shape, dtype)
        close = 5000 * np.finfo(dtype).eps
        wanted, found = plain.run(START + code), tiled.run(START + code)
        assert found.output == wanted.output
        for each in plain.context.frame.names():
            np.testing.assert_allclose(tiled[each], plain[each], close, close, err_msg=each)
        assert {op.device for op in found.plan.ops} == set(devices)
        return sum(op.trips for op in found.plan.ops if "follow on the host" in op.method)

    return run


@pytest.mark.parametrize("name", TAILS)
def test_tails(name, watched_trips):
    assert watched_trips(f"for k = 1:31, {HEAT} {TAILS[name]}\nend") >= 8


@pytest.mark.parametrize("name", ["a mean", "receivers", "a test that ends it"])
def test_in_single_over_several_slices(name, watched_trips, monkeypatch):
    monkeypatch.setattr(stepper, "MOST_TRIPS", 7)
    assert watched_trips(f"for k = 1:31, {HEAT} {TAILS[name]}\nend", (130, 41), np.float32) >= 8


@pytest.mark.parametrize(
    "tail", ["H(k, :) = u(9, 2:13);", "H(k, :) = u(9, 2);", "H(1 + mod(k, 3), 2) = max(u(:));"]
)
def test_a_long_record_stays_on_the_device(tail, watched_trips, monkeypatch):
    monkeypatch.setattr(watched, "_MOST_ON_HOST", 100)
    assert watched_trips(f"for k = 1:31, {HEAT} {tail} end") >= 29


def test_long_records_that_start_as_one_array_part_ways(watched_trips):
    tail = "A(k, 2) = u(2, 2); B(k, 3) = u(3, 3);"
    assert watched_trips(f"A = zeros(400); B = A; for k = 1:31, {HEAT} {tail} end") >= 29


def test_tables_that_the_cpu_adds_up_are_fetched_for_each_slice(watched_trips, monkeypatch):
    try_gpu = Execution.try_gpu
    monkeypatch.setattr(stepper, "MOST_TRIPS", 7)
    monkeypatch.setattr(
        Execution, "try_gpu", lambda self, x: "It is full." if x.kind == "reduce" else try_gpu(self, x)
    )
    assert watched_trips(f"for k = 1:31, {HEAT} h(k) = sum(u(:)); end", devices=("gpu", "cpu")) >= 29


def test_a_while_loop_ends_on_its_own_trip(watched_trips):
    assert watched_trips(f"while e > 0.01, {HEAT} e = max(max(abs(u - old))); t = t + 1; end") > 50


def test_an_inner_relaxation(watched_trips):
    inner = f"e = 1; while e > 0.03, {HEAT} e = max(max(abs(u - old))); t = t + 1; end"
    assert watched_trips(f"for j = 1:3, u = u + X; {inner}, end") > 30


def test_elementwise_work_with_a_mean(watched_trips):
    assert watched_trips("for k = 1:31, u = 3.2*u.*(1 - u) + 0.01*X; h(k) = mean(u); end", (5000, 1)) >= 29


def test_a_setting_that_the_device_has_computed(watched_trips):
    loop = f"for k = 1:31, {HEAT} u = u + dt*X; h(k) = dt*sum(u(:)); end"
    assert watched_trips(f"dt = 0.1/max(X(:)); {loop}") >= 29


def test_a_sum_that_feeds_the_grid_is_not_watched(watched_trips):
    assert watched_trips(f"for k = 1:31, {HEAT} u = u - t; t = 0.1*mean(u(:)); end") == 0


def test_an_index_out_of_range_leaves_the_earlier_trips(watched_trips):
    loop = f"for k = 1:31, {HEAT} t = t + u(6, 6); h(k) = H(1 + floor(4*t), 1) + t; end"
    assert watched_trips(f"try, {loop}, catch, disp(lasterr), end") >= 8


@pytest.mark.parametrize("beyond", ["5", "1e13"])
def test_a_bin_out_of_range_leaves_the_earlier_trips(beyond, watched_trips):
    tail = f"t = t + u(6, 6); q = accumarray(1 + {beyond}*(t + u(2:20, 3) > 7), 1, [4 1]); h(k) = q(1);"
    assert watched_trips(f"try, for k = 1:31, {HEAT} {tail} end, catch, disp(lasterr), end") >= 8
