"""Changing a factorization, products of tensors, and assignments of least cost."""

from __future__ import annotations

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.algebra.matrix_checks import matrix, square
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.runtime.arguments import parse_choice, parse_ints, take_pairs
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, is_text, to_float, to_floats, to_int

builtin = topic("Linear algebra", pure=True)


def _common(*values: Value) -> list[np.ndarray]:
    arrays = list(map(matrix, values))
    return [each.astype(np.result_type(*arrays)) for each in arrays]


@builtin("qrupdate")
def qrupdate(q: Value, r: Value, u: Value, v: Value) -> Value:
    """[Q1,R1] = qrupdate(Q,R,u,v) is the QR factorization of Q*R + u*v'.

    Example:
        [Q, R] = qrupdate(eye(2), eye(2), [1; 2], [3; 4]); assert(norm(Q*R - [4 4; 6 9]) < 1e-14)
    """
    return scipy.linalg.qr_update(*_common(q, r, u, v))


@builtin("qrinsert")
def qrinsert(q: Value, r: Value, place: Value, x: Value, which: Value = "col") -> Value:
    """[Q1,R1] = qrinsert(Q,R,j,x,'col') is the QR factorization with a column, or a 'row', put before the jth.

    Example:
        [Q, R] = qrinsert(eye(2), eye(2), 1, [2; 3]); assert(norm(Q*R - [2 1 0; 3 0 1]) < 1e-14)
    """
    return scipy.linalg.qr_insert(*_common(q, r, x), to_int(place) - 1, parse_choice(which, ("col", "row")))


@builtin("qrdelete")
def qrdelete(q: Value, r: Value, place: Value, which: Value = "col") -> Value:
    """[Q1,R1] = qrdelete(Q,R,j,'col') is the QR factorization without the jth column, or 'row'.

    Example:
        [Q, R] = qrdelete(eye(2), [1 2; 0 3], 1); assert(norm(Q*R - [2; 3]) < 1e-14)
    """
    return scipy.linalg.qr_delete(*_common(q, r), to_int(place) - 1, 1, parse_choice(which, ("col", "row")))


@builtin("cdf2rdf")
def cdf2rdf(vectors: Value, values: Value) -> tuple[Value, Value]:
    """[V,D] = cdf2rdf(V,D) turns each conjugate pair of eigenvalues into a real 2-by-2 block.

    Example:
        A = [1 2; -2 1]; [V, D] = eig(A); [V, D] = cdf2rdf(V, D); assert(isreal(V) && norm(V*D/V - A) < 1e-14)
    """
    d = square(values)
    mixing = np.eye(len(d), dtype=complex)
    for at in np.flatnonzero(np.diag(d).imag)[::2]:
        if at + 1 == len(d) or not np.isclose(d[at, at], d[at + 1, at + 1].conjugate()):
            raise MatlabError(
                "MATLAB:cdf2rdf:invalidDiagonal", "Conjugate eigenvalues must stand side by side."
            )
        mixing[at : at + 2, at : at + 2] = np.array([[1, 1], [1j, -1j]]) / np.sqrt(2)
    return (square(vectors) @ mixing.conj().T).real, (mixing @ d @ mixing.conj().T).real


@builtin("expmv")
def expmv(a: Value, b: Value, times: Value = 1.0) -> Value:
    """expmv(A,b,t) is expm(t*A)*b without the exponential itself, with a column for each time.

    Example:
        assert(norm(expmv([0 1; 0 0], [0; 1], [1 2]) - [1 2; 1 1]) < 1e-14)
    """
    rates = getattr(a, "matrix", None)
    rates = square(a) if rates is None else scipy.sparse.csc_array(rates)
    return np.column_stack([scipy.sparse.linalg.expm_multiply(t * rates, flat(b)) for t in flat(times)])


@builtin("tensorprod")
def tensorprod(first: Value, second: Value, *args: Value) -> Value:
    """tensorprod(A,B,dimA,dimB) contracts some dimensions. With none it is the outer product, and 'all' the inner.

    Example:
        assert(isequal(tensorprod([1 2; 3 4], [1; 1], 2, 1), [3; 7]) && tensorprod(1:2, 3:4, 'all') == 11)
    """
    (dims, options), a, b = take_pairs(args, {"NumDimensionsA": 0.0}), to_floats(first), to_floats(second)
    if dims and is_text(dims[0]):
        parse_choice(dims[0], ["all"])
        return np.tensordot(a, b, a.ndim)[()]
    ours, theirs = ([at - 1 for at in parse_ints(each)] for each in (dims * 2)[:2]) if dims else ([], [])
    depths = (
        max([a.ndim, to_int(options["NumDimensionsA"]), *np.add(ours, 1)]),
        max([b.ndim, *np.add(theirs, 1)]),
    )
    a, b = (x.reshape(*x.shape, *[1] * (depth - x.ndim)) for x, depth in zip((a, b), depths, strict=True))
    product = np.tensordot(a, b, (ours, theirs))
    return product.reshape(-1, 1) if product.ndim < 2 else product


@builtin("matchpairs")
def matchpairs(costs: Value, penalty: Value, goal: Value = "min") -> tuple[Value, ...]:
    """[M,rows,columns] = matchpairs(C,cost,'min') pairs rows with columns; each that stays single has that cost.

    Example:
        assert(isequal(matchpairs([4 1; 2 9], 100), [2 1; 1 2]))
    """
    sign = 1 if parse_choice(goal, ("min", "max")) == "min" else -1
    savings = np.minimum(sign * (doubles(costs) - 2 * to_float(penalty)), 0)
    pairs = np.transpose(scipy.optimize.linear_sum_assignment(savings.T))[:, ::-1]
    pairs = pairs[savings[tuple(pairs.T)] < 0]
    singles = (
        np.setdiff1d(np.arange(count), used) + 1.0 for count, used in zip(savings.shape, pairs.T, strict=True)
    )
    return pairs + 1.0, *map(column, singles)
