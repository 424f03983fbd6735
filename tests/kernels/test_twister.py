"""Seeded draws that a GPU makes are those of MATLAB's stream, and leave it where the host would have."""

import numpy as np
import pytest

from mgpu_kernel.graph import twister
from mgpu_kernel.library.random import ahead


@pytest.fixture
def drawn(gpu, cpu, monkeypatch):
    """Runs code on both devices, compares its variables and the stream after it, and gives the GPU's plan."""
    monkeypatch.setattr(ahead, "_WORTH_COMPILING", 0)
    monkeypatch.setattr(ahead, "_WORTH_A_BLOCK", 0)
    monkeypatch.setattr(ahead, "_MANY_DRAWS", 9)
    monkeypatch.setattr(ahead, "_SMALLEST", 500)

    def run(code):
        code += "\nstate = rng().State; after = [rand randn];"
        cpu.run(code)
        plan = gpu.run(code).plan
        for name in cpu.context.frame.names():
            np.testing.assert_allclose(gpu[name], cpu[name], 1e-13, 1e-13, err_msg=name)
        assert any(op.kind == "twister" and op.device == "gpu" for op in plan.ops)
        return plan

    return run


def test_a_jump_lands_on_the_word_that_far_ahead():
    bits = np.random.MT19937(3)
    words = bits.random_raw(30_000 + 2**18)[700:]
    for doublings in (3, 15, 18):
        assert np.bitwise_xor.reduce(words[twister.jump(doublings)[:, 0]]) == words[2**doublings]


@pytest.mark.parametrize(
    "code",
    [
        "rng(1); a = rand(300); b = rand(1, 70001, 'single'); c = randi(6, 200, 200, 2);",
        "rng default; rand(1, 311); a = randn(301); b = randn(50000, 1, 'single');",
        "rng(7); a = rand(200); b = randn(200); c = rand; d = rand(200); rng(7); e = rand(200); f = rand(200);",
        "rng(2); a = rand(200); kept = rng; b = rand(200); rng(kept); c = rand(200); clear kept",
    ],
)
def test_single_draws(drawn, code):
    drawn(code)


@pytest.mark.parametrize(
    "body",
    [
        "x = 0.9*x + randn(200);",
        "x = 0.5*x + (rand(200) < 0.3) - 0.5*circshift(x, 1).*rand(200); h(k) = max(x(:));",
        "x = x + randn(200); if mean(x(:).^2) > 17, break, end",
        "x = x + rand(200); if mod(k, 10) == 0, h(k) = rand; end",
        "x = x + randn(200); if mod(k, 10) == 0, h(k) = rand; end",
        "x = 0.5*x + randn*randn(1, 200);",
        "x = 0.5*x + x(randi(200, 200, 1), :)/3 + randi(6);",
    ],
)
def test_loops_are_replayed_from_block_to_block(drawn, gpu, body, monkeypatch):
    monkeypatch.setattr(ahead, "_MANY_DRAWS", 18)
    gpu.configure(loops="always")
    plan = drawn(f"rng(5); x = zeros(200); h = zeros(1, 30); for k = 1:30, {body} end")
    assert sum(op.trips for op in plan.ops if op.device == "gpu") >= 12


def test_an_error_leaves_the_stream_at_its_trip(drawn, gpu):
    gpu.configure(loops="always")
    drawn("rng(5); x = zeros(200); v = 1:6; try, for k = 1:9, x = x + rand(200)*v(k); end, catch, end")


@pytest.mark.parametrize(
    "change",
    [
        "RandStream.setGlobalStream(RandStream('twister', 'Seed', 2));",
        "y = randn(RandStream('twister', 'Seed', 2), 200);",
        "randn('state', 1);",
    ],
)
def test_a_replay_follows_a_change_of_stream(drawn, gpu, change):
    gpu.configure(loops="always")
    loop = f"for k = 1:12, x = x + randn(200); if k == 6, {change} end, end"
    plan = drawn(f"rng(5); x = zeros(200); {loop}, x = x + randn(200); rng(1);")
    assert sum(op.trips for op in plan.ops if op.device == "gpu") >= 6


def test_a_replay_leaves_the_block_for_a_saved_philox_state(gpu, monkeypatch):
    monkeypatch.setattr(ahead, "_MANY_DRAWS", 20)
    code = """rng(5, 'philox'); saved = rng; rng(5, 'twister'); x = zeros(200);
        for k = 1:12, x = x + rand(200); if k == 6, rng(saved); end, end"""
    gpu.configure(loops="never")
    gpu.run(code)
    wanted = gpu["x"]
    gpu.configure(loops="always")
    assert any(op.kind == "twister" for op in gpu.run(code).plan.ops)
    np.testing.assert_allclose(gpu["x"], wanted, 1e-13)


def test_each_iteration_of_a_parfor_has_its_own_block(drawn, gpu):
    gpu.configure(loops="always")
    inner = "x = zeros(200); for k = 1:4, x = x + rand(200); end"
    drawn(f"rng(5); h = zeros(1, 4); parfor j = 1:4, {inner}, h(j) = x(7); end")


@pytest.mark.parametrize(
    "trip",
    [
        "x = x + rand(50, 1) .* randn(50, 1) + randn;",
        "hit = x + k > 20*rand(50, 1); x(hit) = x(hit) - abs(randn(nnz(hit), 1));",
        "x = x/2; x(randperm(50, 3)) = k;",
    ],
)
def test_a_replayed_loop_draws_both_kinds_by_any_count(drawn, trip, monkeypatch):
    monkeypatch.setattr(ahead, "_SMALLEST", 9000)
    plan = drawn(f"rng(2); x = zeros(50, 1); for k = 1:40, {trip} end")
    assert sum(op.trips for op in plan.ops if op.kind == "loop") > 25, plan.notes


def test_normals_leave_a_block_for_both_kinds_when_they_get_a_stream_of_their_own(drawn):
    drawn(
        "rng(2); x = zeros(50, 1);"
        "for j = 1:2, for k = 1:13 - 11*(j - 1), x = x + rand(50, 1) + randn; end, randn('state', 3); end"
    )


def test_a_uniform_draw_follows_the_last_normal_and_not_the_attempts_that_are_rejected_after_it(
    drawn, monkeypatch
):
    monkeypatch.setattr(ahead, "_SMALLEST", 9000)
    plan = drawn("""rng(1); N = [6 11 6 7 7 9 5 9 5 10 17 15 7 10]; A = zeros(3, 32); x = (1:32)';
        for k = 1:14, a = find(x <= N(k)); A(:, a) = rand(3, numel(a));
        A(1, a) = randn(numel(a), 1); A(2, a) = rand(1, numel(a)); end""")
    assert sum(op.trips for op in plan.ops if op.kind == "loop") > 9
