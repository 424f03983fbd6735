"""Dense factorizations on the GPU, against SciPy. No array leaves the device."""

import numpy as np
import pytest
import scipy.linalg

from mgpu_kernel import MatlabError

CLASSES = [np.float64, np.float32, np.complex128]


def random(rng, shape, dtype=np.float64):
    parts = rng.standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def assert_near(found, expected, slack=1e3):
    found = np.asarray(found)
    assert (found.shape, found.dtype) == (np.shape(expected), np.asarray(expected).dtype)
    assert np.abs(found - expected).max() <= slack * np.finfo(found.dtype).eps * np.abs(expected).max()


@pytest.mark.parametrize(
    ("shape", "dtype"), [((301, 301), np.float64), ((45, 19), np.float32), ((19, 45), np.complex128)]
)
def test_lu(gpu, on_gpu, rng, shape, dtype):
    a = random(rng, shape, dtype)
    on_gpu("lu", "[L, U, P] = lu(A); [M, ~] = lu(A); [~, ~, p] = lu(A, 'vector');", A=a)
    p, lower, upper = scipy.linalg.lu(a)
    assert (gpu["P"] == p.T).all()
    assert (gpu["p"].ravel() == p.argmax(0) + 1).all()
    for name, expected in zip("LUM", (lower, upper, p @ lower), strict=True):
        assert_near(gpu[name], expected)


@pytest.mark.parametrize(("n", "dtype"), [(531, np.float64), (37, np.float32), (133, np.complex128)])
def test_cholesky(gpu, on_gpu, rng, n, dtype):
    x = random(rng, (n, 2 * n), dtype)
    a = x @ x.conj().T
    a = (a + a.conj().T) / 2
    on_gpu("cholesky", "R = chol(triu(A)); x = A \\ b;", A=a, b=x[:, :1].copy())
    assert_near(gpu["R"], scipy.linalg.cholesky(a))
    assert_near(gpu["x"], scipy.linalg.solve(a, x[:, :1]))
    on_gpu("cholesky", "A(20, 20) = -1; [L, p] = chol(A, 'lower');")
    assert gpu["p"] == 20
    assert_near(gpu["L"], scipy.linalg.cholesky(a[:19, :19], lower=True))
    with pytest.raises(MatlabError, match="positive definite"):
        gpu.run("chol(A)")


@pytest.mark.parametrize(("device", "dtype"), [("limited", np.float64), ("gpu", np.complex128)])
def test_square_systems(request, on_gpu, device, rng, dtype):
    session = request.getfixturevalue(device)
    n = 139
    a, b = random(rng, (n, n), dtype) / 4 + 3 * np.eye(n)[::-1], random(rng, (n, 11))
    t = np.triu(a) / 4 + 4 * np.eye(n)
    code = """x = A \\ b; y = b' / A; u = T \\ b; l = T' \\ b; B = inv(A); d = det(A / 3); r = rcond(A);
        E = expm(A); dA = decomposition(A); z = dA' \\ b;"""
    assert on_gpu("substitute", code, A=a, b=b, T=t) == ""
    solve = scipy.linalg.solve
    expected = {"x": solve(a, b), "y": solve(a.T, b).T, "u": solve(t, b), "l": solve(t.conj().T, b)}
    expected |= {
        "B": np.linalg.inv(a),
        "d": np.linalg.det(a / 3),
        "E": scipy.linalg.expm(a),
        "z": solve(a.conj().T, b),
    }
    for name, value in expected.items():
        assert_near(session[name], value, 1e5)
    assert 0.99 < session["r"] * np.linalg.cond(a, 1) < 3


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ("gpuArray([1 2; 2 4]) \\ [1; 2]", "singularMatrix"),
        ("gpuArray([1 2; 0 0]) \\ [1; 2]", "singularMatrix"),
        ("inv(gpuArray(ones(3)))", "singularMatrix"),
        ("gpuArray(hilb(13)) \\ ones(13, 1)", "nearlySingularMatrix"),
        ("inv(gpuArray(hilb(13)))", "nearlySingularMatrix"),
        ("gpuArray([1 NaN; 2 4]) \\ [1; 2]", "illConditionedMatrix"),
        ("gpuArray(hilb(9)) \\ ones(9, 1)", ""),
        ("gpuArray(ones(5, 2)) \\ ones(5, 1)", "rankDeficientMatrix"),
        ("gpuArray(zeros(0, 0)) \\ zeros(0, 1)", ""),
        ("pagemldivide(gpuArray(cat(3, eye(2), ones(2))), [1; 2])", "singularMatrix"),
        ("pageinv(gpuArray(cat(3, eye(13), hilb(13))))", "nearlySingularMatrix"),
        ("pagemldivide(gpuArray(cat(3, eye(2), [1 NaN; 2 3])), [1; 2])", "illConditionedMatrix"),
        ("pageinv(gpuArray(zeros(2, 2, 0)))", ""),
    ],
)
def test_warnings_are_the_cpus(cpu, gpu, code, warning):
    for session in (cpu, gpu):
        session.run(
            f"x = {code}; assert(isgpuarray(x)); [~, id] = lastwarn; shape = size(x); ok = all(isfinite(x(:)));"
        )
        assert session["id"].removeprefix("MATLAB:") == warning
    assert (cpu["shape"] == gpu["shape"]).all()
    assert cpu["ok"] == gpu["ok"]


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((75, 21), np.float64), ((21, 21), np.float64), ((13, 30), np.complex128)],
)
def test_qr(gpu, on_gpu, rng, shape, dtype):
    a = random(rng, shape, dtype)
    on_gpu("cholesky", "[Q, R] = qr(A); [~, S] = qr(A, 'econ');", A=a)
    q, r = scipy.linalg.qr(a)
    assert_near(gpu["Q"], q, 1e4)
    assert_near(gpu["R"], r, 1e4)
    assert_near(gpu["S"], r[: min(shape)], 1e4)


def test_least_squares_with_a_poor_condition(gpu, on_gpu, rng):
    a, x = np.vander(np.linspace(0, 1, 301), 14), random(rng, (14, 2))
    on_gpu("substitute", "x = A \\ b;", A=a, b=a @ x)
    assert_near(gpu["x"], x, 10 * np.linalg.cond(a))


def stacked(x):
    return np.moveaxis(np.asarray(x), (0, 1), (-2, -1))


@pytest.mark.parametrize(
    ("n", "dtype", "kind"),
    [
        (3, np.float32, "eliminate"),
        (6, np.float32, "eliminate"),
        (11, np.complex128, "eliminate"),
        (32, np.float64, "eliminate"),
        (35, np.float64, "lu"),
    ],
)
def test_pages_of_systems(gpu, on_gpu, rng, n, dtype, kind):
    a = random(rng, (n, n, 5, 7), dtype) + (n * np.eye(n, dtype=dtype)[::-1])[:, :, None, None]
    b = random(rng, (n, 5, 5), dtype)
    code = "x = pagefun(@mldivide, A, b); y = pagemrdivide(pagetranspose(b), A); [B, r] = pageinv(A);"
    assert on_gpu(kind, code, A=a, b=b) == ""
    left, right = stacked(a), stacked(b[..., None])
    assert_near(stacked(gpu["x"]), np.linalg.solve(left, right))
    assert_near(stacked(gpu["y"]), np.linalg.solve(left.mT, right).mT)
    assert_near(stacked(gpu["B"]), np.linalg.inv(left))
    np.testing.assert_allclose(gpu["r"][0, 0], 1 / np.linalg.cond(left, 1).real, 1e-4)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((3, 3), np.float32), ((5, 9), np.complex128), ((24, 20), np.float64)]
)
def test_pages_of_spectra(gpu, on_gpu, rng, shape, dtype):
    a = random(rng, (*shape, 70), dtype)
    code = """[U, S, V] = pagesvd(A, 'econ'); s = pagesvd(A); n = pagenorm(A);
        H = pagemtimes(A, 'ctranspose', A, 'none'); H = H + pagectranspose(H); [W, d] = pageeig(H, 'vector');"""
    on_gpu("jacobi", code, A=a)
    u, s, v, h, w, d = (stacked(gpu[name]) for name in "USVHWd")
    values = np.linalg.svdvals(stacked(a))
    assert_near(gpu["s"][:, 0].T, values)
    assert_near(gpu["n"].ravel(), values[:, 0])
    assert_near(u @ s @ v.conj().mT, stacked(a))
    assert_near(d[..., 0], np.linalg.eigvalsh(h))
    assert_near(h @ w, w * d.mT)
    for each in (u, v, w):
        assert_near(
            each.conj().mT @ each + 0 * each[:, :1], np.eye(each.shape[2], dtype=dtype) + 0 * each[:, :1]
        )


def test_a_product_with_its_own_transpose_is_mirrored(gpu, on_gpu, rng):
    x = random(rng, (40, 301))
    on_gpu("matmul", "G = X' * X + (1:301);", X=x)
    assert_near(gpu["G"], x.T @ x + np.arange(1, 302))


def test_each_kernel_agrees_with_its_rule_on_the_cpu(make_session, rng):
    session = make_session("gpu", check="on")
    session["A"] = random(rng, (21, 21, 5)) + 9 * np.eye(21)[::-1, :, None]
    code = (
        "A = gpuArray(A); B = A(:, :, 1); [Q, R] = qr(B); d = pagefun(@det, A); x = B \\ Q; y = pageinv(A);"
    )
    ops = [op for op in session.run(code).plan.ops if op.kind in ("lu", "substitute", "eliminate")]
    assert len({op.kind for op in ops}) == 3
    assert max(op.difference for op in ops) < 1e-11


@pytest.mark.parametrize("n", [4, 13])
def test_pivots_of_pages_are_chosen_at_any_scale(any_gpu, on_gpu, rng, n):
    a, b = random(rng, (n, n, 9)), random(rng, (n, 1, 9))
    a[0, 0], scales = 1e-14, np.logspace(-290, 290, 9)
    assert on_gpu("eliminate", "x = pagemldivide(A, b);", A=a * scales, b=b * scales) == ""
    assert_near(stacked(any_gpu["x"]), np.linalg.solve(stacked(a), stacked(b)))


def test_cholesky_with_its_loops_written_out(limited, on_gpu, rng):
    x = random(rng, (37, 50))
    on_gpu("cholesky", "R = chol(X*X');", X=x)
    assert_near(limited["R"], scipy.linalg.cholesky(x @ x.T))


@pytest.mark.parametrize("n", [4, 13, 35])
def test_a_bad_page_spoils_no_other(gpu, on_gpu, rng, n):
    a, b = random(rng, (n, n, 7)), random(rng, (n, 1))
    a[1, 2, 2], a[:, 1, 4] = np.nan, 0
    on_gpu("reduce", "[x, r] = pagemldivide(A, b); f = pagenorm(A, 'fro');", A=a, b=b)
    gpu.run("d = pagefun(@det, A);")
    good = [0, 1, 3, 5, 6]
    assert_near(stacked(gpu["x"])[good], np.linalg.solve(stacked(a)[good], b), 1e4)
    assert not np.isfinite(gpu["x"][:, :, [2, 4]]).all(0).any()
    np.testing.assert_array_equal(gpu["r"].ravel()[[2, 4]], [np.nan, 0])
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(gpu["d"].ravel(), np.linalg.det(stacked(a)), 1e-10)
    np.testing.assert_allclose(gpu["f"].ravel(), np.linalg.norm(a, axis=(0, 1)))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_tall_pages(gpu, on_gpu, rng, dtype):
    a, b = random(rng, (11, 3, 5), dtype), random(rng, (11, 2))
    code = """[x, r] = pagemldivide(A, b); [Q, R] = pagefun(@qr, A); S = pagefun(@qr, A, 'econ');
        T = pagefun(@rot90, pagefun(@triu, A, -1));"""
    on_gpu("cholesky", code, A=a, b=b)
    q, r = np.linalg.qr(stacked(a), "complete")
    assert_near(stacked(gpu["x"]), np.linalg.pinv(stacked(a)) @ b)
    assert gpu["r"].tolist() == [[[3] * 5]]
    for name, expected in zip(
        "QRST", (q, r, r[:, :3], np.rot90(np.triu(stacked(a), -1), 1, (1, 2))), strict=True
    ):
        assert_near(stacked(gpu[name]), expected)


def test_stated_structures(gpu, on_gpu, rng):
    a, b = random(rng, (21, 21)) + 9 * np.eye(21), random(rng, (21, 3))
    code = """x = linsolve(A, b); [u, r] = linsolve(A, b, struct('UT', true, 'TRANSA', true));
        p = linsolve(A'*A, b, struct('POSDEF', true)); [t, k] = linsolve(b, A);
        c = decomposition(A'*A, 'chol') \\ b; dB = decomposition(b); d = dB \\ A;
        assert(k == 3 && rank(dB) == 3 && strcmp(dB.Type, 'qr'))"""
    assert on_gpu("substitute", code, A=a, b=b) == ""
    solve = scipy.linalg.solve
    definite, fitted = solve(a.T @ a, b), scipy.linalg.lstsq(b, a)[0]
    for name, value in zip(
        "xupctd", (solve(a, b), solve(np.triu(a).T, b), *[definite] * 2, *[fitted] * 2), strict=True
    ):
        assert_near(gpu[name], value)
    assert 0.99 < gpu["r"] * np.linalg.cond(np.triu(a).T, 1) < 3


def test_singular_and_nan_matrices_are_factored(gpu, on_gpu, rng):
    a = random(rng, (13, 13))
    a[:, 4] = 0
    code = """[L, U, P] = lu(A); d = det(A); E = expm(A); [~, p] = chol(A'*A);
        N = A; N(3, 3) = NaN; [~, V] = lu(N); [~, q] = chol(N'*N); assert(anynan(V))"""
    on_gpu("lu", code, A=a)
    p, lower, upper = scipy.linalg.lu(a)
    for name, expected in zip("LUPE", (lower, upper, p.T, scipy.linalg.expm(a)), strict=True):
        assert_near(gpu[name], expected)
    assert (gpu["d"], gpu["p"], gpu["q"]) == (0, 5, 3)
    gpu.run(
        "[Q, R] = qr(A); [~, S] = qr(N); assert(anynan(S) && anynan(expm(N)) && isnan(det(N)) && isgpuarray(R))"
    )
    assert_near(gpu["Q"] @ gpu["R"], a)


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        *((f"{name}(E(:, []))", (0, 0)) for name in ("inv", "lu", "chol", "qr", "expm")),
        ("E \\ zeros(0, 2)", (3, 2)),
        ("zeros(2, 3) / E", (2, 0)),
        ("pagemldivide(ones(3, 3, 0, 'gpuArray'), ones(3, 2))", (3, 2, 0)),
        ("pagemrdivide(zeros(2, 0), zeros(0, 0, 4, 'gpuArray'))", (2, 0, 4)),
        ("pagenorm(zeros(0, 3, 4, 'gpuArray'))", (1, 1, 4)),
        ("pagesvd(zeros(3, 2, 0, 'gpuArray'))", (2, 1, 0)),
        ("pageeig(zeros(2, 2, 0, 'gpuArray'))", (2, 1, 0)),
        ("pagefun(@det, zeros(2, 2, 0, 'gpuArray'))", (1, 1, 0)),
    ],
)
def test_empty_matrices(gpu, call, shape):
    gpu.run(f"E = zeros(0, 3, 'gpuArray'); y = {call}; assert(isgpuarray(y) && det(E(:, [])) == 1)")
    assert gpu["y"].shape == shape
