"""A loop on a GPU is replayed although it calls the host, picks by masks, or comes again with other data."""

import numpy as np
import pytest

from mgpu_kernel import MatlabError
from mgpu_kernel.backends.gpu.device import Device
from mgpu_kernel.compiler.traces.trip import TracedTrip
from mgpu_kernel.engine.execute import Execution

START = "n = 60; x = sin((1:n)'.^2); X = cos(x*[1 2 3]); s = 0; h = zeros(1, 40); T = (1:9).^2; c = sqrt(1.5:n + 1)';\n"
STEP = " x = mod(x/2 + c*k, 2) - 1; X = X/2 + x.*[1 2 3]/6 + flip(X)/9; h(k) = s;"


@pytest.fixture
def replayed(gpu, make_session):
    """Runs a trip's code 40 times on both devices and compares them. Gives the GPU's plan."""

    def run(trip, before="", fewest=32):
        code = f"{START}{before}\nfor k = 1:40\n{trip}\n{STEP}\nend"
        plain = make_session("cpu", loops="never")
        expected, found = plain.run(code), gpu.run(code)
        assert found.output == expected.output
        assert set(gpu.context.frame.names()) == set(plain.context.frame.names())
        for name in plain.context.frame.names():
            np.testing.assert_allclose(gpu[name], plain[name], 1e-6, 1e-6, err_msg=name, strict=True)
        loops = [op for op in found.plan.ops if op.kind == "loop" and op.device == "gpu"]
        assert max((op.trips for op in loops), default=0) >= fewest, found.plan.notes
        return found.plan

    return run


@pytest.mark.parametrize(
    ("name", "trip"),
    [
        ("chol", "R = chol(X'*X + eye(3)); s = sum(R(:));"),
        ("svd", "[U, D] = svd(X(1:3, :)); s = D(1) + abs(U(2));"),
        ("expm", "E = expm([0 k; -k 0]/9); s = sum(X(:, 1:2)*E, 'all');"),
        ("gcd", "[~, at] = max(x); s = gcd(at, 12);"),
        ("eig", "e = eig([x(1) 2; -2 x(2)]); s = abs(imag(e(1)));"),
    ],
)
def test_a_call_that_needs_the_host(replayed, name, trip):
    calls = [op for op in replayed(trip).ops if op.kind == "call"]
    assert [(op.line, op.reason.split()[0]) for op in calls] == [(4, name)]


def test_a_call_that_warns_does_so_once_and_in_its_place(replayed):
    replayed("B = inv([1 x(1); 0 k - 30]); s = B(1) * (k ~= 30); if k > 27, disp(k), end", fewest=20)


def test_a_call_that_fails_leaves_the_trips_before_it(gpu):
    with pytest.raises(MatlabError, match="positive definite") as caught:
        gpu.run(f"{START}for k = 1:40\nx = x + 1;\nR = chol([25 - k + 0*x(1), 0; 0 1]); h(k) = R(1);\nend")
    assert (caught.value.line, gpu["k"]) == (4, 25)
    np.testing.assert_allclose(gpu["h"][0], np.sqrt(np.maximum(25 - np.arange(1, 41), 0)))
    np.testing.assert_allclose(gpu["x"][:, 0], np.sin(np.arange(1, 61) ** 2) + 25)


def test_no_call_is_made_on_the_values_of_a_trip_that_has_left(replayed):
    replayed("y = x(1) + 2 + 1e12*(k > 35); if y > 9, break, end, s = sum(conv(X(1, :), [1 y]));")


def test_what_is_gathered_stays_on_the_device(replayed):
    plan = replayed("g = sin(g + k); s = gather(sum(g)); u = gather(g(1:3))*2;", "g = gpuArray(x);")
    assert sum(each.count for each in plan.transfers if each.direction == "download") < 12


@pytest.mark.parametrize(
    "trip",
    [
        "m = x > 0; x(m) = min(x(m), 0.5); s = max(x(m)) + mean(X(m, 2));",
        "on = find(x > 0); if isempty(on), break, end, A = X(on, :);"
        " q = cumsum(A, 2); X(on, :) = A./(9 + q(:, end));",
        "m = x > 0; A = [ones(nnz(m), 1), X(m, 1:2)]; q = A \\ x(m); s = norm(A*q) + sum(A'*A, 'all');",
        "Y = X'; m = x' > 0; Y(:, m) = Y(:, m) + [1; 2; 3]; s = sum(vecnorm(Y(:, m), 2, 1));",
        "i = find(x > 0); j = i(X(i, 1) > 0.3); x(j) = T(ceil(9*x(j)))'/99; s = numel(j);",
        "m = x > 0; s = histcounts(x(m), 0:0.25:1)*(1:4)' + T*accumarray(ceil(9*x(m)), X(m, 1), [9 1]);",
        "m = x > 0.9; X(m, :) = randn(nnz(m), 3); x(m) = rand(size(x(m)));",
    ],
)
def test_counts_that_change(replayed, trip):
    replayed(trip, "rng(1, 'philox');")


def test_a_shift_that_moves(replayed):
    plan = replayed("[~, at] = max(x); y = circshift(X, [at, -k]) + circshift(x, 9*k); s = y(2, 2);")
    assert {op.device for op in plan.ops} == {"gpu"}


def test_a_window_and_an_inner_loop_that_move(replayed):
    replayed("at = mod(k, 4) + 1:4:n; s = sum(x(at)); for j = k:k + 2, s = s + x(j); end")


def test_a_branch_that_the_host_knows_and_that_comes_often(replayed):
    replayed("if mod(k, 7) > 1, s = sum(x); end", fewest=26)


def test_the_note_names_the_statement_at_which_trips_part(gpu):
    plan = gpu.run(f"{START}for k = 1:40\ny = sort(x(x > 0)); s = y(2);\n{STEP}\nend").plan
    assert any("different paths, or sizes, at line 3: y = sort(x(x > 0));" in note for note in plan.notes)


def test_an_inner_loop_is_traced_once_for_all_its_right_hand_sides(gpu, cpu, monkeypatch):
    lines, begin = [], TracedTrip.begin
    monkeypatch.setattr(
        TracedTrip, "begin", lambda trip, site, *args: lines.append(1) or begin(trip, site, *args)
    )
    code = f"{START}for k = 1:10, b = sin(x + k); for j = 1:20, x = (flip(x) + b)/3; end, rng(k); end"
    plan = gpu.run(code).plan
    cpu.run(code)
    np.testing.assert_allclose(gpu["x"], cpu["x"])
    assert len(lines) <= 3 and sum(op.trips for op in plan.ops if op.kind == "loop") == 200


def test_a_postponed_kernel_that_fails_to_start_is_not_taken_for_done(gpu, monkeypatch):
    record, failures = Execution._record, [MemoryError()]

    def failing(*args, **options):
        if failures:
            raise failures.pop()
        return record(*args, **options)

    gpu.run("a = gpuArray(ones(30)) + 1;")
    monkeypatch.setattr(Device, "would_wait", lambda *_: True)
    monkeypatch.setattr(Execution, "_record", failing)
    gpu.run("try, b = a*3 + 1; c = gather(sum(b(:))); end")
    assert not failures and (gpu["b"] == 7).all()


def test_subscripts_that_are_clamped_need_no_check(gpu):
    gpu.run(f"{START} x(3) = NaN; x(4) = Inf; G = reshape(1:35, 5, 7);")
    plan = gpu.run(
        "i = min(max(floor(4*x) + 1, 1), 5); j = max(min(ceil(9*x), 7), 1); y = G(i + 5*(j - 1));"
    ).plan
    assert not [each for each in plan.transfers if each.direction == "download"]
    np.testing.assert_array_equal(gpu["y"], gpu["i"] + 5 * (gpu["j"] - 1))
    for unsound in ("min(floor(4*x) + 5, 9)/2", "max(min(4*x, 9), 1)", "abs(floor(sin(x))) + 1"):
        with pytest.raises(MatlabError, match="positive integers"):
            gpu.run(f"y = G({unsound});")


def test_deleting_by_a_mask_and_binning_by_many_edges_download_no_array(gpu, cpu):
    code = """a = x; a(x > 0) = []; r = x'; r(find(x < 0.5)) = []; A = X; A(x > 0.2, :) = []; B = X'; B(:, x < 2) = [];
        w = cumsum(abs(x))/30; [N, at] = histc(c/6, w); bin = discretize([c/6; w(end); NaN], w);"""
    gpu.run(f"{START} x = x + 0; X = X + 0;")
    plan = gpu.run(code).plan
    cpu.run(START + code)
    assert max(each.bytes // each.count for each in plan.transfers if each.direction == "download") <= 8
    for name in ("a", "r", "A", "B", "N", "at", "bin"):
        np.testing.assert_allclose(gpu[name], cpu[name], err_msg=name, strict=True)
