"""Less usual decompositions: of pairs of matrices, and to a tolerance."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.algebra.matrix_checks import builtin
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.runtime.arguments import parse_choice, take_pairs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, is_text, to_float, to_int


def _cosine_sine(top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, ...]:
    """U, V, Z, C and S with top = U C Z' and bottom = V S Z', where the two stack to orthonormal columns."""
    (m, p), n = top.shape, len(bottom)
    if m + n == p:
        z = np.vstack([bottom, top]).conj().T
        return np.eye(m), np.eye(n), z, np.eye(m, p, n), np.eye(n, p)
    whole = np.vstack([top, bottom])
    left, middle, right = scipy.linalg.cossin(
        np.hstack([whole, scipy.linalg.null_space(whole.conj().T)]), m, p
    )
    order = np.argsort(np.arctan2(abs(middle[:m, :p]).sum(0), abs(middle[m:, :p]).sum(0)), kind="stable")
    results = []
    for basis, part, offset in (
        (left[:m, :m], middle[:m, order], max(p - m, 0)),
        (left[m:, m:], middle[m:, order], 0),
    ):
        rows = np.full(len(part), -1)  # the row that holds each diagonal element, and then the empty ones
        for at, each in enumerate(part.T[offset : offset + len(part)]):
            rows[at] = abs(each).argmax() if each.any() else -1
        rows[rows < 0] = np.setdiff1d(np.arange(len(part)), rows)
        signs = np.where(part[rows].sum(1) < 0, -1.0, 1.0)
        results += [basis[:, rows] * signs, abs(part[rows])]
    return results[0], results[2], right[:p, :p].conj().T[:, order], results[1], results[3]


@builtin("gsvd")
def gsvd(a: Value, b: Value, economy: Value = None, *, nargout: int) -> Value:
    """[U,V,X,C,S] = gsvd(A,B) gives A = U*C*X' and B = V*S*X', with C'*C + S'*S = I. A last 0 or 'econ' trims U and V.

    One output is the generalized singular values, in rising order.

    Example:
        assert(norm(gsvd(diag([3 1]), diag([1 2])) - [0.5; 3]) < 1e-14)
    """
    top, bottom = (doubles(call_builtin("full", each)) for each in (a, b))
    if top.shape[1] != bottom.shape[1]:
        raise MatlabError("MATLAB:gsvd:MatrixColMismatch", "Matrices must have the same number of columns.")
    q, r = np.linalg.qr(np.vstack([top, bottom]))
    u, v, z, c, s = _cosine_sine(q[: len(top)], q[len(top) :])
    if nargout < 2:
        return (c.sum(0) / s.sum(0))[:, None]
    kept = slice(None if economy is None else q.shape[1])
    return u[:, kept], v[:, kept], r.conj().T @ z, c[kept], s[kept]


@builtin("ordqz")
def ordqz(aa: Value, bb: Value, q: Value, z: Value, chosen: Value) -> tuple[Value, ...]:
    """[AA,BB,Q,Z] = ordqz(AA,BB,Q,Z,select) brings some eigenvalues of a QZ form to the top left.

    select is a mask, numbers of clusters (highest first), or 'lhp', 'rhp', 'udi' or 'udo'.

    Example:
        [A, B] = ordqz(diag([2 0.5]), eye(2), eye(2), eye(2), 'udi'); assert(abs(A(1)/B(1) - 0.5) < 1e-14)
    """
    a, b = doubles(aa), doubles(bb)
    left, right = (doubles(each) if doubles(each).size else np.eye(len(a)) for each in (q, z))
    if is_text(chosen):
        values = flat(call_builtin("ordeig", aa, bb))
        regions = {
            "lhp": values.real < 0,
            "rhp": values.real > 0,
            "udi": abs(values) < 1,
            "udo": abs(values) > 1,
        }
        clusters = regions[parse_choice(chosen, list(regions))] * 1.0
    else:
        clusters = flat(chosen)
    if clusters.size != len(a):
        raise MatlabError("MATLAB:ordqz:SelectLength", "There must be one element for each eigenvalue.")
    left = left.conj().T
    for level in np.unique(clusters)[1:]:
        is_first = clusters >= level
        (reorder,) = scipy.linalg.get_lapack_funcs(["tgsen"], (a, b, left, right))
        a, b, *rest = reorder(is_first, a, b, left, right, ijob=0, lwork=4 * len(a) + 16, liwork=1)
        left, right = rest[-7:-5]
        if rest[-1]:
            raise MatlabError(
                "MATLAB:ordqz:Failed", "Reordering failed because some eigenvalues are too close."
            )
        clusters = np.append(clusters[is_first], clusters[~is_first])
    return a, b, left.conj().T, right


@builtin("svdsketch")
def svdsketch(a: Value, *args: Value) -> tuple[Value, ...]:
    """[U,S,V,error] = svdsketch(A,tol) is the shortest SVD whose relative error in the Frobenius norm is below tol.

    It cuts a whole SVD, so of the options only 'MaxSubspaceDimension' matters.

    Example:
        [~, S] = svdsketch(diag([5 1e-9])); assert(S == 5)
    """
    tuning = dict.fromkeys(("BlockSize", "MaxIterations", "NumPowerIterations"))
    rest, options = take_pairs(args, {"MaxSubspaceDimension": 2.0**31} | tuning)
    u, s, vh = np.linalg.svd(doubles(call_builtin("full", a)), full_matrices=False)
    errors = np.sqrt(np.append(np.cumsum(s[::-1] ** 2)[::-1], 0)) / (np.linalg.norm(s) or 1)
    rank = min(
        int((errors > (to_float(rest[0]) if rest else 2.0**-13)).sum()),
        to_int(options["MaxSubspaceDimension"]),
    )
    return u[:, :rank], np.diag(s[:rank]), vh[:rank].conj().T, errors[rank]


@builtin("givens")
def givens(x: Value, y: Value) -> Value:
    """givens(x,y) is the rotation G for which G*[x; y] is zero in its second element.

    Example:
        assert(norm(givens(3, 4) * [3; 4] - [5; 0]) < 1e-14)
    """
    first, second = doubles(x).item(), doubles(y).item()
    if not first:
        return np.array([[0.0, 1.0], [-1.0, 0.0]])
    length = np.hypot(abs(first), abs(second))
    cosine, sine = abs(first) / length, first / abs(first) * np.conj(second) / length
    return np.array([[cosine, sine], [-np.conj(sine), cosine]])


@builtin("lyapchol")
def lyapchol(a: Value, b: Value, e: Value = None) -> Value:
    """R = lyapchol(A,B) is the triangular factor of the X = R'*R for which A*X + X*A' + B*B' = 0.

    Example:
        assert(abs(lyapchol(-2, 2) - 1) < 1e-14)
    """
    if e is not None:
        raise unsupported("lyapchol with a third matrix")
    return _root(scipy.linalg.solve_continuous_lyapunov(doubles(a), -doubles(b) @ doubles(b).conj().T))


@builtin("dlyapchol")
def dlyapchol(a: Value, b: Value) -> Value:
    """R = dlyapchol(A,B) is the triangular factor of the X = R'*R for which A*X*A' - X + B*B' = 0.

    Example:
        assert(abs(dlyapchol(0.6, 0.8) - 1) < 1e-14)
    """
    return _root(scipy.linalg.solve_discrete_lyapunov(doubles(a), doubles(b) @ doubles(b).conj().T))


def _root(x: np.ndarray) -> np.ndarray:
    """Cholesky's factor, of a matrix that may be singular."""
    values, vectors = np.linalg.eigh(x)
    r = np.linalg.qr((vectors * np.sqrt(values.clip(0))).conj().T).R
    return r * np.where(r.diagonal().real < 0, -1, 1)[:, None]
