"""Native loops give what NumPy gives."""

import math
import os

import numpy as np
import pytest
import scipy.sparse
from engine.test_replay import GRID, LOOPS, ONE_KERNEL, variables
from programs import Program

from mgpu_kernel import MatlabError
from mgpu_kernel.backends.llvm import program

COUNT = int(os.environ.get("MGPU_TEST_PROGRAMS", "3"))
RANDOM = np.random.default_rng(0)


def assert_same(found, expected, tolerance, names):
    for name in names:
        got, wanted = np.asarray(found[name]), np.asarray(expected[name])
        np.testing.assert_allclose(got, wanted, tolerance, tolerance * 100, err_msg=name, strict=True)


@pytest.fixture
def compare(cpu, run_natively):
    def run(code, names, tolerance=1e-14, **inputs):
        for name, value in inputs.items():
            cpu[name] = value
        cpu.run(code)
        session = run_natively(code, **inputs)
        assert_same(session, cpu, tolerance, names)
        return session

    return run


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_programs(seed, cpu, run_natively):
    dtype, tolerance = (np.float32, 2e-4) if seed % 3 == 2 else (np.float64, 1e-11)
    made = Program(seed, cpu, dtype).grow(10, MatlabError)
    kept = made.names[2::3] + made.names[-1:]
    session = run_natively("\n".join([*made.lines, f"clearvars -except {' '.join(kept)}"]), **made.inputs)
    assert_same(session, cpu, tolerance, kept)


SOME_LOOPS = ["mandelbrot", "draws", "swap in registers", "wave with swaps", "break after a store"]


@pytest.mark.parametrize("name", LOOPS if COUNT > 3 else SOME_LOOPS)
def test_loops(name, make_session, run_natively):
    method, code = LOOPS[name]
    plain = make_session("cpu", loops="never")
    plain.run(GRID)
    session = run_natively(code, **variables(plain))
    assert session.result.output == plain.run(code).output
    assert_same(session, plain, 1e-8, variables(plain))
    assert method != ONE_KERNEL or method in [op.method for op in session.result.plan.ops]


def test_regions_of_shifts_joins_and_stores(compare):
    code = "v = circshift(u, [1 -70]) + [zeros(1, 200); u(2:end, :)]; v(2:end-1, 2:2:end) = -u(3:end, 1:100);"
    compare(code, "v", u=RANDOM.random((700, 200)))


def test_any_layout_of_inputs(compare):
    frozen = RANDOM.random((60, 50))
    frozen.flags.writeable = False
    strided, expanded = RANDOM.random((120, 150))[::-2, ::3], np.broadcast_to(RANDOM.random(50), (60, 50))
    compare("d = a .* b - c;", "d", a=frozen, b=strided, c=expanded)


def test_large_arrays_are_recycled_only_when_nothing_holds_them(compare):
    code = (
        "first = u; v = u; for k = 1:60, w = circshift(u, 1) - 0.5 * v; v = u; u = w; u(5, 6) = k;"
        "if k == 30, kept = u; end, end"
    )
    compare(code, ["first", "kept", "u", "v", "w"], u=np.asfortranarray(RANDOM.random((90, 80))))


def test_casts_round_and_saturate(compare):
    x = np.array(
        [np.nan, np.inf, -np.inf, 0.5, -0.5, 2.5, -1.5, 0.49999999999999994, 254.6, 3e9, -3e9, 7e4] * 9
    )
    code = "a = uint8(x); b = int32(single(x)); c = int8(b); d = uint32(b); e = single(x > 1) + single(a);"
    compare(code, "abcde", 0, x=x)


@pytest.mark.parametrize("dim", [1, 2])
def test_reductions_omit_nan_and_keep_infinity(dim, compare):
    x = RANDOM.standard_normal((1500, 300, 2))
    x[3], x[:, 5], x[7, 9], x[20, 30, 1] = np.nan, np.nan, np.inf, -np.inf
    y = np.nan_to_num(x, posinf=np.inf, neginf=-np.inf)
    code = f"a = max(x, [], {dim}); b = min(x, [], {dim}); c = sum(y + 1i * y(end:-1:1, :, :) .^ 0, {dim});"
    compare(f"{code} d = any(x > 3, {dim});", "abcd", x=x, y=y)


def test_long_sums_are_accurate_whatever_the_threads(run_natively, monkeypatch):
    x = np.full((2, 400_000), 0.1, order="F")
    x[1] = RANDOM.standard_normal(400_000)
    results = []
    for cores in (1, 5):
        monkeypatch.setattr(program, "CORES", cores)
        session = run_natively("a = sum(x, 2); b = sum(x(1, :)); c = sum(single(x(1, :)));", x=x)
        results.append([*session["a"].ravel(), session["b"], session["c"]])
    assert results[0] == results[1]
    # The processor decides how many lanes share a block. In one lane it is 3.6e-15 off; the whole in order, 7e-12.
    np.testing.assert_allclose(results[0][::2], 40_000, 4e-15)
    assert results[0][3] == np.float32(40_000)


def test_scans_and_compaction(compare):
    x = np.asfortranarray(RANDOM.standard_normal((1100, 130)))
    compare("a = cumsum(2 * x); b = cummax(x, 2); c = x(x > 0.3);", "abc", 0, x=x)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_elementary_functions(dtype, run_natively):
    limits = np.finfo(dtype)
    special = [0.0, -0.0, 1, -1, 2, -3, 0.5, np.inf, -np.inf, np.nan, limits.tiny, limits.smallest_subnormal]
    spread = RANDOM.standard_normal(3000) * 10 ** RANDOM.uniform(-6, 3, 3000)
    x = np.array([*np.repeat(special, len(special)), *spread, *np.arange(600) * np.pi / 2], dtype)
    y = np.array([*np.tile(special, len(special)), *RANDOM.uniform(-20, 20, 3600)], dtype)
    code = "a = exp(x); b = log(abs(x)); c = sin(x); d = cos(x); e = tan(x); f = tanh(x); g = hypot(x, y);"
    session = run_natively(f"{code} h = abs(x) .^ y;", x=x, y=y)
    assert all(session.calls)
    x, y = x.astype(np.longdouble), y.astype(np.longdouble)
    with np.errstate(all="ignore"):
        exact = [np.exp(x), np.log(abs(x)), np.sin(x), np.cos(x), np.tan(x), np.tanh(x), np.hypot(x, y)]
        for name, values in zip("abcdefgh", [*exact, abs(x) ** y], strict=True):
            found, slack = session[name].ravel(), limits.smallest_subnormal
            np.testing.assert_allclose(
                found, values.astype(dtype), 3 * limits.eps, slack, err_msg=name, strict=True
            )


def test_whole_powers_are_exact(run_natively):
    pairs = [(base, n) for base in range(-40, 41) for n in range(53) if abs(base) ** n < 2**53]
    bases, exponents = np.array(pairs, float).T.copy()
    found = run_natively("p = x .^ y;", x=bases, y=exponents)["p"]
    assert found.ravel().tolist() == [base**n for base, n in pairs]


def test_angles_too_wide_for_the_polynomials_go_to_numpy(compare):
    code = "s = sin(x); for k = 1:20, x = x + cos(x); end"
    assert not all(compare(code, "sx", x=np.array([1.0, 1e22, 1e300] * 9)).calls)


def test_draws_are_the_same_stream(compare):
    code = (
        "rng(5, 'philox'); a = rand(300); b = randn(300); c = rand(300, 'single'); d = randn(300, 'single');"
    )
    session = compare(code, "abc", 1e-13)
    compare(code, "d", 1e-6)
    assert all(session.calls)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_error_functions_and_inverse_hyperbolics(dtype, run_natively):
    spread = RANDOM.standard_normal(3000) * 10 ** RANDOM.uniform(-6, 1.5, 3000)
    x = np.array([0.0, -0.0, 1, -1, 0.5, 27, np.inf, -np.inf, np.nan, 1e-30, *spread], dtype)
    with np.errstate(all="ignore"):
        high, unit = 1 + abs(x), np.tanh(x)
        code = "a = erf(x); b = erfc(x); c = asinh(x); d = acosh(high); e = atanh(unit);"
        session = run_natively(code, x=x, high=high, unit=unit)
        assert all(session.calls)
        exact = [[each(float(one)) for one in x] for each in (math.erf, math.erfc, math.asinh)]
        exact += [np.arccosh(high.astype(np.longdouble)), np.arctanh(unit.astype(np.longdouble))]
    limits = np.finfo(dtype)
    for name, values in zip("abcde", exact, strict=True):
        wanted = np.array(values).astype(dtype)
        np.testing.assert_allclose(session[name].ravel(), wanted, 5 * limits.eps, limits.tiny, err_msg=name)


@pytest.mark.parametrize("count", [1024, 1000, 70, 40])
def test_a_loop_in_one_kernel_steps_each_element_once_a_trip(run_natively, make_session, count):
    code = "rng(1, 'philox'); n = 0*x; for k = 1:30, x = x + randn(size(x), 'single'); n = n + 1; end"
    x = np.zeros((count, 1), np.float32)
    found, expected = run_natively(code, x=x), make_session("cpu", loops="never")
    expected["x"] = x
    expected.run(code)
    assert "inside one kernel" in [op.method for op in found.result.plan.ops]
    assert (found["n"] == 30).all()
    np.testing.assert_allclose(found["x"], expected["x"], atol=1e-4)


@pytest.mark.parametrize("shape", [(700, 1), (700, 3)])
def test_sparse_products(run_natively, shape):
    matrix = scipy.sparse.random_array((901, 700), density=0.004, format="csc", random_state=0)
    x = np.random.default_rng(0).random(shape)
    x[5] = np.inf
    session = run_natively("y = A*x; z = A*(1 - x(end:-1:1, :));", A=matrix, x=np.asfortranarray(x))
    np.testing.assert_allclose(session["y"], matrix @ x, 1e-14)
    np.testing.assert_allclose(session["z"], matrix @ (1 - x[::-1]), 1e-14)
    assert sum(op.count for op in session.result.plan.ops if op.kind == "spmv") == 2 <= len(session.calls)
