"""A replayed trip takes few dispatches: small kernels share one, and narrow arrays go column by column."""

import numpy as np
import pytest

from mgpu_kernel.engine.replay import columns, stepper_choice

TRIPS = 24
START = "n = 5000; i = (1:n)'; x = sin(i); v = cos(3*i); h = zeros(40, 1); g = 0;"
STARS = "n = 1500; i = (1:n)'; p = [sin(i), cos(i), i/n]; v = 0.1*p; h = zeros(40, 1); w = [1 2 3];"


def replayed(gpu, cpu, start, body):
    """The loop's own record and the dispatches of a trip, after comparing every variable with the CPU's."""
    loop = f"for k = 1:{TRIPS}, {body} end"
    gpu.run(f"{start} mgpu loops always")
    cpu.run(f"{start} mgpu loops never")
    found, expected = gpu.run(loop), cpu.run(loop)
    assert found.output == expected.output
    for name in ("x", "p", "v", "h", "g"):
        if f"{name} = " in start:
            np.testing.assert_allclose(gpu[name], cpu[name], 1e-10, 1e-12)
            assert np.iscomplexobj(gpu[name]) == np.iscomplexobj(cpu[name])
    (record,) = (op for op in found.plan.ops if op.kind == "loop")
    assert record.device == "gpu" and record.trips >= TRIPS // 2
    repeated = [op for op in found.plan.ops if op.count >= record.trips and op.kind != "loop"]
    assert all(op.device == "gpu" for op in repeated)
    return record, sum(op.dispatches // op.count for op in repeated)


@pytest.mark.parametrize(
    ("body", "most"),
    [
        ("x = 0.9*x - g; h(k) = sum(x.^2); g = 0.5*g + 0.01*h(k)/n; fprintf('%.6f\\n', g);", 2),
        ("x = 0.9*x; h(k) = max(x); g = g + 1; if h(k) < 0.15, break, end", 3),
        ("h = cumsum(h + mean(x))/40; h = h - mean(h); x = x + h(3)*v;", 3),
        ("x_s1 = 0.9*x; x = x_s1; h(k) = sum(x); g = g + h(k);", 2),
    ],
)
def test_small_kernels_share_a_dispatch(gpu, cpu, body, most, monkeypatch):
    monkeypatch.setattr(stepper_choice, "_FEWEST_TILED", TRIPS + 1)
    assert 0 < replayed(gpu, cpu, START, body)[1] <= most


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("", "p = p + 0.1*v; d = 1 + sum(p.^2, 2); v = v - 0.1*p.*w./d; h(k) = mean(sum(v.^2, 2));"),
        ("", "v(:, 3) = v(:, 3) - 0.1*sin(p(:, 1)); p = p + v(:, [3 2 1])./sqrt(1 + max(p.^2, [], 2));"),
        (
            "",
            "r = exp(-sum(p.^2, 2)); p = p + [r, -r.*p(:, 1), v(:, 2)]; if sum(r) < 1e4*(k > 18), break, end",
        ),
        ("p = p'; v = v';", "p = p + 0.1*v; v = v - 0.1*p./(1 + sum(p.^2)).^1.5;"),
    ],
)
def test_narrow_arrays_go_by_column(gpu, cpu, monkeypatch, start, body):
    for module in (columns, stepper_choice):
        monkeypatch.setattr(module, "SPLITTING_SECONDS", -1)
    monkeypatch.setattr(stepper_choice, "_WORTH_SPLITTING", 2)
    record, dispatches = replayed(gpu, cpu, STARS + start, body)
    assert record.method.endswith("column by column") and dispatches <= 3


WAVE = "[a, b] = meshgrid(1:32); x = sin(a + b.^2) + 1i*cos(a.*b); v = exp(1i*a/9);"


def test_transforms_of_complex_data_skip_the_care_for_symmetry(gpu, cpu):
    assert replayed(gpu, cpu, WAVE, "x = ifft2(v.*fft2(x.*exp(1i*abs(x)/99)));")[1] <= 7


def test_data_that_turn_real_in_a_loop_give_real_transforms(gpu, cpu):
    replayed(gpu, cpu, WAVE, "x = ifft2(fft2(real(x) + 1i*imag(x)*(k < 20)));")
    assert not np.iscomplexobj(gpu["x"])


def test_a_point_source_costs_no_pass_over_the_grid(gpu):
    plan = gpu.run("u = sin(rand(64)); u = exp(-cos(u)); u(3, 4) = u(3, 4) + 1;").plan
    assert [(op.kind, op.device) for op in plan.ops][-1] == ("update", "gpu")
    assert gpu["u"][2, 3] > 1 and (gpu["u"] > 1).sum() == 1


def test_subscripts_known_to_be_valid_are_not_checked_under_a_branch(gpu):
    gpu.run("x = rand(5000, 1); v = zeros(5000, 1);")
    plan = gpu.run("for i = 1:5000, if x(i) > 0.5, v(i) = x(mod(i, 5000) + 1); end, end").plan
    assert {(op.kind, op.device) for op in plan.ops} == {("elementwise", "gpu")}
    np.testing.assert_array_equal(gpu["v"], np.where(gpu["x"] > 0.5, np.roll(gpu["x"], -1), 0))


def test_stores_by_a_fixed_list_join_the_kernel_before_them(gpu, cpu):
    start = "n = 70; x = sin(reshape(1:4*n*n, 4, n, n)); v = x; wall = [find(x(1,:) > 0.9), 5, 5]; turn = [3 4 1 2];"
    collide = "v({0},:,:) = 0.8*x({0},:,:) + 0.01; v({0},wall) = x(turn({0}),wall);"
    stream = "x({0},:,:) = circshift(v({0},:,:), [0 {0}-2 1]);"
    body = " ".join(each.format(i) for each in (collide, stream) for i in range(1, 5))
    assert 0 < replayed(gpu, cpu, start, body)[1] <= 4
