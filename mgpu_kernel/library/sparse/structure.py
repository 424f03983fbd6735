"""What the pattern of a sparse matrix says about its factors."""

from __future__ import annotations

import graphlib
import itertools

import numpy as np
import scipy

from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.sparse.direct import minimum_degree
from mgpu_kernel.library.sparse.sparse_operands import builtin, floats
from mgpu_kernel.runtime.arguments import given, parse_choice
from mgpu_kernel.runtime.calls import is_function, to_function
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.sparse import Sparse
from mgpu_kernel.runtime.sparse.storage import Csc
from mgpu_kernel.runtime.values import Value, normalize, to_float, to_int

_GOLDEN = (1 + 5**0.5) / 2


def _pattern(a: Value, kind: Value = None) -> Csc:
    ones = floats(a).astype(bool).astype(float)
    word = parse_choice(kind, ("sym", "col", "row", "lo")) if given(kind) else "sym"
    forms = {
        "sym": lambda: ones,
        "col": lambda: ones.T @ ones,
        "row": lambda: ones @ ones.T,
        "lo": lambda: ones.T,
    }
    return scipy.sparse.triu(forms[word](), format="csc")


def _tree(upper: Csc) -> tuple[list[int], list[int]]:
    """Liu's elimination tree, in which a root's parent is -1, and a postorder of it."""
    count = upper.shape[1]
    parents, ancestors = [-1] * count, [-1] * count
    for node, (start, end) in enumerate(itertools.pairwise(upper.indptr)):
        for row in upper.indices[start:end].tolist():
            while 0 <= row < node:
                ancestors[row], row, below = node, ancestors[row], row
                if row < 0:
                    parents[below] = node
    children: list[list[int]] = [[] for _ in range(count + 1)]
    for node, parent in enumerate(parents):
        children[parent].append(node)
    order, waiting = [], children[-1]
    while waiting:
        order.append(node := waiting.pop())
        waiting += children[node]
    return parents, order[::-1]


def _row(numbers: object) -> np.ndarray:
    return np.array(numbers, float).reshape(1, -1) + 1


@builtin("etree")
def etree(a: Value, kind: Value = None) -> tuple[Value, Value]:
    """[p,q] = etree(A) gives each column's parent in the elimination tree, and a postorder. 'col' takes A'*A.

    Example:
        assert(isequal(etree(gallery('tridiag', 3)), [2 3 0]))
    """
    parents, order = _tree(_pattern(a, kind))
    return _row(parents), _row(order)


@builtin("symbfact")
def symbfact(a: Value, kind: Value = None, side: Value = "upper") -> tuple[Value, ...]:
    """[count,h,parent,post,R] = symbfact(A,type) gives the nonzeros in each row of chol(A), its tree and its pattern.

    Example:
        assert(isequal(symbfact(sparse([3 1 1; 1 3 0; 1 0 3])), [3; 2; 1]))
    """
    upper = _pattern(a, kind).tocsr()
    parents, order = _tree(upper.tocsc())
    rows = [
        {node, *upper.indices[start:end].tolist()}
        for node, (start, end) in enumerate(itertools.pairwise(upper.indptr))
    ]
    heights = [1] * (len(rows) + 1)
    for node, parent in enumerate(parents):
        heights[parent] = max(heights[parent], heights[node] + 1)
        if parent >= 0:
            rows[parent] |= rows[node] - {node}
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.array([each for row in rows for each in sorted(row)], np.intp)
    factor = scipy.sparse.csr_array((np.ones(columns.size, bool), columns, starts), upper.shape)
    factor = factor.T if parse_choice(side, ("upper", "lower")) == "lower" else factor
    return (
        np.diff(starts)[:, None] * 1.0,
        heights[-1] - 1.0,
        _row(parents).T,
        _row(order).T,
        Sparse.of(factor),
    )


def _reached(links: Csc, starts: np.ndarray) -> np.ndarray:
    """A mask of the nodes to which a path leads from some."""
    if not starts.size:
        return np.zeros(links.shape[0], bool)
    return np.isfinite(scipy.sparse.csgraph.dijkstra(links, indices=starts, min_only=True))


@builtin("dmperm")
def dmperm(a: Value, *, nargout: int) -> Value:
    """[p,q,r,s] = dmperm(A) makes A(p,q) block upper triangular, with blocks that start at the rows r and columns s.

    p = dmperm(A) is the row that is matched to each column, or 0.

    Example:
        A = sparse([1 0; 1 1]); [p, q, r] = dmperm(A); assert(istriu(A(p, q)) && isequal(r, 1:3))
    """
    ones = floats(a).astype(bool).astype(float).tocsr()
    row_of = scipy.sparse.csgraph.maximum_bipartite_matching(ones, "row")
    if nargout < 2:
        return _row(row_of)
    (matched,) = (row_of >= 0).nonzero()
    pairs = scipy.sparse.csr_array((np.ones(matched.size), (matched, row_of[matched])), ones.shape[::-1])
    links = (pairs @ ones).tocsr()  # from a column to those in its row
    lone_rows = np.setdiff1d(np.arange(ones.shape[0]), row_of)
    is_wide = _reached(links.T, (row_of < 0).nonzero()[0])
    is_tall = _reached(links, np.unique(ones[lone_rows].indices))
    (square,) = (~is_wide & ~is_tall).nonzero()
    inner = links[square][:, square].tocoo()
    count, labels = scipy.sparse.csgraph.connected_components(inner, connection="strong")
    earlier: dict[int, set[int]] = {label: set() for label in range(count)}
    for start, end in set(zip(labels[inner.row].tolist(), labels[inner.col].tolist(), strict=True)):
        earlier[end] |= {start} - {end}
    members = np.split(square[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels))[:-1])
    wide = is_wide.nonzero()[0]
    blocks = [wide[np.argsort(row_of[wide] >= 0, kind="stable")]]
    blocks += [
        *(members[each] for each in graphlib.TopologicalSorter(earlier).static_order()),
        is_tall.nonzero()[0],
    ]
    rows = [row_of[each][row_of[each] >= 0] for each in blocks]
    rows[-1] = np.append(rows[-1], lone_rows)
    used = [at for at in range(len(blocks)) if blocks[at].size + rows[at].size]
    starts = [np.cumsum([0, *(each[at].size for at in used)]) for each in (rows, blocks)]
    coarse_columns = np.cumsum([0, (row_of < 0).sum(), rows[0].size, square.size, is_tall.sum()])
    coarse_rows = np.cumsum([0, rows[0].size, square.size, is_tall.sum(), lone_rows.size])
    return tuple(
        map(_row, (np.concatenate(rows), np.concatenate(blocks), *starts, coarse_columns, coarse_rows))
    )


@builtin("dissect")
def dissect(a: Value) -> Value:
    """p = dissect(A) is an order that keeps the factors of A(p,p) sparse. It is that of amd.

    Example:
        assert(isequal(sort(dissect(gallery('poisson', 3))), 1:9))
    """
    return _row(minimum_degree(floats(a)))


@builtin("spaugment")
def spaugment(a: Value, scale: Value = None) -> Value:
    """spaugment(A,c) is [c*I A; A' 0], the system of a least-squares problem.

    Example:
        assert(isequal(spaugment(sparse(2), 1), [1 2; 2 0]))
    """
    matrix = floats(a)
    weight = abs(matrix).max() / 1000 if scale is None else to_float(scale)
    identity = weight * scipy.sparse.eye_array(matrix.shape[0])
    return Sparse.of(scipy.sparse.block_array([[identity, matrix], [matrix.T.conj(), None]]))


@builtin("normest1", pure=False)
def normest1(a: Value, columns: Value = 2.0, start: Value = None, *more: Value) -> tuple[Value, Value, Value]:
    """[c,v,w] = normest1(A) estimates norm(A,1). A may be a function of 'dim', 'notransp' or 'transp', and x.

    Example:
        assert(normest1([1 2; 3 4]) == 6)
    """
    if is_function(a):
        count = to_int(to_function(a).one("dim", np.zeros((0, 0)), *more))

        def times(flag: str, x: np.ndarray) -> np.ndarray:
            return doubles(
                call_builtin("full", to_function(a).one(flag, normalize(x.reshape(count, -1)), *more))
            )

        operator = scipy.sparse.linalg.LinearOperator(
            (count, count), lambda x: times("notransp", x), lambda x: times("transp", x), dtype=complex
        )
    else:
        operator = floats(a)
    width = to_int(columns) if given(columns) else 2
    estimate, v, w = scipy.sparse.linalg.onenormest(operator, width, compute_v=True, compute_w=True)
    return float(estimate), v[:, None], w[:, None]


@builtin("bucky")
def bucky() -> tuple[Value, Value]:
    """[B,V] = bucky is the graph of the truncated icosahedron, and its 60 vertices on the unit sphere.

    Example:
        B = bucky; assert(issparse(B) && all(sum(B) == 3))
    """
    seeds = ([0, 1, 3 * _GOLDEN], [1, 2 + _GOLDEN, 2 * _GOLDEN], [_GOLDEN, 2, _GOLDEN**3])
    signs = np.array(list(itertools.product((1, -1), repeat=3)))
    points = np.unique([np.roll(signs * seed, turn, 1) + 0.0 for seed in seeds for turn in range(3)], axis=0)
    points = np.unique(points.reshape(-1, 3), axis=0)
    is_edge = abs(scipy.spatial.distance.cdist(points, points) - 2) < 1e-9
    return Sparse.of(is_edge * 1.0), points / np.linalg.norm(points[0])
