"""`gallery`, and the grids and Laplacians of finite differences."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.algebra.matrices import order_of
from mgpu_kernel.library.sparse.arrays import kronecker
from mgpu_kernel.library.sparse.sparse_operands import builtin
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice, take_flags
from mgpu_kernel.runtime.sparse import Sparse, storage
from mgpu_kernel.runtime.values import (
    DTYPES,
    Value,
    is_text,
    normalize,
    numel,
    to_float,
    to_floats,
    to_int,
    to_str,
)


def _grid(n: Value) -> tuple[np.ndarray, np.ndarray]:
    """Row and column numbers, from 1."""
    numbers = np.arange(1.0, order_of(n) + 1)
    return numbers[:, None], numbers[None]


def _vector(value: Value) -> np.ndarray:
    """A vector, or 1:n for a number n."""
    return _grid(value)[1][0] if numel(value) == 1 else to_floats(value).ravel(order="F")


def _tridiag(*args: Value) -> Sparse:
    if len(args) not in (1, 3, 4):
        raise MatlabError(
            "MATLAB:tridiag:InvalidArgs", "Give an order, three vectors, or an order and three scalars."
        )
    bands = [to_floats(each).ravel() for each in (args[-3:] if len(args) > 1 else (-1.0, 2.0, -1.0))]
    n = bands[1].size if len(args) == 3 else to_int(args[0])
    if len(args) == 3 and not bands[0].size == bands[2].size == n - 1:
        raise MatlabError(
            "MATLAB:tridiag:InvalidVectorArgDim", "Dimensions of vector arguments are incorrect."
        )
    return Sparse.of(scipy.sparse.diags_array(bands, offsets=[-1, 0, 1], shape=(n, n)))


def _poisson(n: Value) -> Sparse:
    line = _tridiag(n).matrix
    identity = scipy.sparse.eye_array(line.shape[0], format="csc")
    return Sparse.of(kronecker(identity, line) + kronecker(line, identity))


def _triw(n: Value, alpha: Value = -1.0, bands: Value = math.inf) -> np.ndarray:
    i, j = _grid(n)
    return (i == j) + to_float(alpha) * ((j > i) & (j - i <= to_float(bands))) + 0.0


def _moler(n: Value, alpha: Value = -1.0) -> np.ndarray:
    return _triw(n, alpha).T @ _triw(n, alpha)


def _frank(n: Value, reflected: Value = 0.0) -> np.ndarray:
    result = np.triu(np.minimum(*_grid(n)), -1)
    return result if to_float(reflected) else result[::-1, ::-1].T


def _kms(n: Value, rho: Value = 0.5) -> np.ndarray:
    return scipy.linalg.toeplitz(to_floats(rho).item() ** np.arange(order_of(n))).T


def _clement(n: Value, symmetric: Value = 0.0) -> np.ndarray:
    rising = np.arange(1.0, order_of(n))
    result = np.diag(rising, 1) + np.diag(rising[::-1], -1)
    return np.sqrt(result * result.T) if to_float(symmetric) else result


def _kahan(n: Value, theta: Value = 1.2, pert: Value = 25.0) -> np.ndarray:
    i, angle = _grid(n)[0], to_float(theta)
    return math.sin(angle) ** (i - 1) * _triw(n, -math.cos(angle)) + np.diagflat(
        to_float(pert) * 2.0**-52 * i[::-1]
    )


def _lotkin(n: Value) -> np.ndarray:
    i, j = _grid(n)
    return np.where(i == 1, 1.0, 1 / (i + j - 1))


def _dorr(size: Value, theta: Value = 0.01) -> Value:
    """Upwind differences for diffusion with a flow towards the middle."""
    steps = order_of(size) + 1
    diffusion, flow = to_float(theta) * steps**2, steps / 2 - np.arange(1.0, steps)
    below, above = -diffusion + np.minimum(flow, 0), -diffusion - np.maximum(flow, 0)
    return _tridiag(*(each[None] for each in (below[1:], -below - above, above[:-1])))


_MATRICES: dict[str, Callable[..., Value]] = {
    "cauchy": lambda x, y=None: 1 / np.add.outer(_vector(x), _vector(x if y is None else y)),
    "circul": lambda v: scipy.linalg.circulant(_vector(v)).T,
    "clement": _clement,
    "dorr": _dorr,
    "fiedler": lambda v: np.abs(np.subtract.outer(_vector(v), _vector(v))),
    "frank": _frank,
    "grcar": lambda n, k=3.0: _triw(n, 1.0, k) - np.eye(order_of(n), k=-1),
    "gcdmat": lambda n: np.gcd(*(each.astype(int) for each in _grid(n))) * 1.0,
    "jordbloc": lambda n, value=1.0: to_floats(value) * np.eye(order_of(n)) + np.eye(order_of(n), k=1),
    "kahan": _kahan,
    "kms": _kms,
    "lehmer": lambda n: np.minimum(*_grid(n)) / np.maximum(*_grid(n)),
    "lotkin": _lotkin,
    "minij": lambda n: np.minimum(*_grid(n)),
    "moler": _moler,
    "parter": lambda n: 1 / (np.subtract(*_grid(n)) + 0.5),
    "pei": lambda n, alpha=1.0: to_float(alpha) * np.eye(order_of(n)) + 1,
    "poisson": _poisson,
    "ris": lambda n: 0.5 / (order_of(n) - np.add(*_grid(n)) + 1.5),
    "tridiag": _tridiag,
    "triw": _triw,
}
_NUMBERED = {
    3: [[-149, -50, -154], [537, 180, 546], [-27, -9, -25]],
    5: [
        [-9, 11, -21, 63, -252],
        [70, -69, 141, -421, 1684],
        [-575, 575, -1149, 3451, -13801],
        [3891, -3891, 7782, -23345, 93365],
        [1024, -1024, 2048, -6144, 24572],
    ],
}


@builtin("gallery")
def gallery(name: Value, *args: Value) -> Value:
    """gallery(NAME, N, ...) is a test matrix. 'dorr', 'poisson' and 'tridiag' are sparse.

    The full ones are cauchy, circul, clement, fiedler, frank, gcdmat, grcar, jordbloc, kahan, kms, lehmer,
    lotkin, minij, moler, parter, pei, ris and triw. gallery(3) is badly conditioned, and gallery(5) is nilpotent.

    Example:
        assert(isequal(full(gallery('tridiag', 3)), [2 -1 0; -1 2 -1; 0 -1 2]))
    """
    key = to_str(name).lower() if is_text(name) else to_int(name)
    parameters, classes = take_flags(args, "double", "single")
    if key in _NUMBERED:
        result = np.array(_NUMBERED[int(key)], float)
    elif key in _MATRICES:
        make = _MATRICES[str(key)]
        try:
            inspect.signature(make).bind(*parameters)
        except TypeError:
            raise MatlabError(
                "MATLAB:gallery:nargin", f"Wrong number of arguments for the matrix '{key}'."
            ) from None
        result = make(*parameters)
    else:
        raise unsupported(f"The gallery matrix '{key}'")
    return prims.cast(normalize(result), DTYPES["single"]) if "single" in classes else result


_REGIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "S": lambda x, y: x < 1,
    "L": lambda x, y: (x > 0) | (y > 0),
    "C": lambda x, y: (x + 1) ** 2 + (y + 1) ** 2 > 1,
    "D": lambda x, y: x**2 + y**2 < 1,
    "A": lambda x, y: (x**2 + y**2 < 1) & (x**2 + y**2 > 1 / 3),
    "H": lambda x, y: (x**2 + y**2) * (x**2 + y**2 - 0.75 * y) < 0.75 * x**2,
    "B": lambda x, y: np.hypot(x, y) >= np.sin(2 * np.arctan2(y, x)) + 0.2 * np.sin(8 * np.arctan2(y, x)),
}


@builtin("numgrid")
def numgrid(region: Value, size: Value) -> Value:
    """numgrid(R, N) numbers the points of an N-by-N grid that lie inside a region, and is zero elsewhere.

    R is 'S' (square), 'L', 'C' (curved L), 'D' (disc), 'A' (annulus), 'H' (heart) or 'B' (butterfly).

    Example:
        assert(isequal(numgrid('S', 4), [0 0 0 0; 0 1 3 0; 0 2 4 0; 0 0 0 0]))
    """
    n = order_of(size)
    x = (2 * np.arange(n)[None] - (n - 1)) / (n - 1)
    y = -x.T
    inside = (abs(x) < 1) & (abs(y) < 1) & _REGIONS[parse_choice(region, list(_REGIONS))](x, y)
    return inside * np.cumsum(inside.ravel(order="F"), dtype=float).reshape(n, n, order="F")


@builtin("delsq")
def delsq(value: Value) -> Sparse:
    """delsq(G) is the five-point negative Laplacian on a grid that numgrid has numbered.

    Example:
        assert(isequal(delsq(numgrid('S', 5)), gallery('poisson', 3)))
    """
    grid = to_floats(value).astype(int)
    n = int(grid.max(initial=0))
    first = np.concatenate([grid[1:].ravel(), grid[:, 1:].ravel()])
    second = np.concatenate([grid[:-1].ravel(), grid[:, :-1].ravel()])
    both = (first > 0) & (second > 0)
    links = storage.from_entries(first[both] - 1, second[both] - 1, np.ones(both.sum()), (n, n))
    return Sparse.of(4 * scipy.sparse.eye_array(n) - links - links.T)
