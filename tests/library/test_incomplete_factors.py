"""`ichol` and `ilu` against dense elimination, both as Python and compiled."""

import numpy as np
import pytest
import scipy.sparse

from mgpu_kernel import MatlabError
from mgpu_kernel.library.sparse import crout


@pytest.fixture(params=[np.inf, -1], ids=["python", "compiled"])
def factored(request, cpu, monkeypatch):
    monkeypatch.setattr(crout, "_WORTH_COMPILING", request.param)

    def run(code, a):
        cpu["A"] = scipy.sparse.csc_array(a)
        cpu.run(code)
        return cpu["L"].toarray(), cpu["U"].toarray()

    return run


def matrix(unit):
    real, other, chance = np.random.default_rng(3).standard_normal((3, 77, 77))
    return (real + unit * other) * (chance > 1.5) + 9 * np.eye(77)


def eliminated(a, tolerance):
    """Without a tolerance, only the matrix's own places are kept."""
    work, limits = a.copy(), np.linalg.norm(a, axis=0) * (tolerance or 0)
    for k in range(len(a)):
        column, row = work[k + 1 :, k], work[k, k + 1 :]
        column *= a[k + 1 :, k] != 0 if tolerance is None else abs(column) >= limits[k]
        row *= a[k, k + 1 :] != 0 if tolerance is None else abs(row) >= limits[k + 1 :]
        column /= work[k, k]
        work[k + 1 :, k + 1 :] -= np.outer(column, row)
    return np.tril(work, -1) + np.eye(len(a)), np.triu(work)


@pytest.mark.parametrize("unit", [1, 1j])
@pytest.mark.parametrize("tolerance", [None, 0.01, 0])
def test_factors(factored, unit, tolerance):
    a, drops = matrix(unit), f"'droptol', {tolerance}"
    options = "" if tolerance is None else f"'type', 'crout', {drops}"
    np.testing.assert_allclose(
        factored(f"[L, U] = ilu(A, struct({options}));", a), eliminated(a, tolerance), atol=1e-13
    )
    if not tolerance:
        a, options = a + a.conj().T, options.replace("crout", "ict")
        lower, upper = factored(f"L = ichol(A, struct({options})); U = L';", a)
        np.testing.assert_allclose(lower @ upper, np.matmul(*eliminated(a, tolerance)), atol=1e-13)


@pytest.mark.parametrize(("kept", "axis"), [("row", 1), ("col", 0)])
def test_modified_factors_keep_sums(factored, kept, axis):
    lower, upper = factored(f"[L, U] = ilu(A, struct('milu', '{kept}'));", a := matrix(1))
    np.testing.assert_allclose((lower @ upper).sum(axis), a.sum(axis))


@pytest.mark.parametrize(("call", "words"), [("ichol", "nonpositive pivot"), ("ilu", "zero pivot")])
def test_breakdown(factored, call, words):
    with pytest.raises(MatlabError, match=words):
        factored(f"{call}(A)", np.ones((3, 3)))
