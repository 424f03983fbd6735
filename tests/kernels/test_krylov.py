"""Krylov solvers on the GPU give the CPU's iterates, and only their history comes back."""

import numpy as np
import pytest
import scipy.linalg

SETUP = """A = gallery('poisson', 13) + 0.1 * speye(169); N = A + 0.1 * triu(A, 1); x = cos(1:169)'; D = diag(diag(A));
    G = gpuArray(A); H = gpuArray(N); C = H + 1i*D; g = gpuArray(x);"""
CALLS = [
    "pcg(G, A*x, 1e-9, 200, D)",
    "pcg(@(v) A*v, A*g, 1e-9, 25)",
    "minres(G - speye(169) / 2, A*x - x/2, 1e-9, 200)",
    "gmres(H, N*x, 25, 1e-9, 20, @(v) v / 4)",
    "bicgstab(H, N*x, 1e-9, 200)",
    "bicg(H, N*x, 1e-9, 200)",
    "cgs(H, N*x, 1e-9, 200)",
    "bicgstabl(H, N*x, 1e-9, 200)",
    "symmlq(G, A*x, 1e-9, 200)",
    "qmr(C, C*g, 1e-9, 200)",
    "tfqmr(gpuArray(full(N)), N*x, 1e-9, 200)",
    "lsqr([H; D], [N; D]*x, 1e-9, 200)",
]


@pytest.mark.parametrize("call", CALLS)
def test_solver(cpu, gpu, call):
    for session in (cpu, gpu):
        session.run(SETUP)
        plan = session.run(f"[y, flag, relres, iter, history] = {call}; assert(isgpuarray(y))").plan
    assert [op.reason for op in plan.ops if op.device != "gpu"] == []
    fetched = [
        each for each in plan.transfers if each.direction == "download" and each.bytes >= 8 * 169 * each.count
    ]
    assert sum(each.count for each in fetched) <= 1
    assert "gmres" in call or sum(op.trips for op in plan.ops) > gpu["iter"] / 2
    assert cpu["flag"] == gpu["flag"] == (", 25)" in call)
    np.testing.assert_allclose(gpu["iter"], cpu["iter"], atol=1)
    np.testing.assert_allclose(gpu["history"][:9], cpu["history"][:9], 1e-8)
    np.testing.assert_allclose(gpu["y"], cpu["x"], atol=1e-2 if cpu["flag"] else 1e-6)


@pytest.mark.parametrize(
    ("call", "flag"),
    [("pcg(-G, x)", 4), ("pcg(G, x, [], [], 0*D)", 2), ("pcg(G, NaN*x)", 4), ("pcg(G, 0*x)", 0)],
)
def test_flags(session, call, flag):
    session.run(f"{SETUP} [y, flag] = {call};")
    assert session["flag"] == flag


@pytest.mark.parametrize("name", ["pcg", "minres", "bicgstab", "gmres", "lsqr"])
def test_singular_nan_and_empty_systems(gpu, rng, name):
    """From zero, a consistent symmetric system gets the solution of least norm."""
    root = rng.standard_normal((13, 9))
    gpu["A"], gpu["b"] = a, b = root @ root.T, root @ rng.standard_normal((9, 1))
    limits = "[], 1e-10, 13" if name == "gmres" else "1e-10, 50"
    gpu.run(f"""solve = @(A, b) {name}(gpuArray(sparse(A)), b, {limits});
        [x, flag] = solve(A, b); A(2, 2) = NaN; [~, spoilt] = solve(A, b); [none, ~] = solve([], zeros(0, 1));""")
    np.testing.assert_allclose(gpu["x"], scipy.linalg.lstsq(a, b, 1e-12)[0], atol=1e-7)
    assert gpu["flag"] == 0 != gpu["spoilt"]
    assert gpu["none"].shape == (0, 1)


def test_the_best_iterate_is_kept(session):
    session.run("""A = gpuArray(sparse(diag(logspace(0, 4, 41)))); b = ones(41, 1);
        [x, flag, relres, iter, history] = pcg(A, b, 1e-12, 29); [least, at] = min(history);
        assert(flag == 1 && 0 < iter && iter < 29 && iter == at - 1 && abs(norm(b - A*x) / least - 1) < 1e-6)""")
