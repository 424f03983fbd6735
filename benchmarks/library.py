"""Each library topic: small calls and whole programs beside Octave, and large calls beside NumPy or SciPy.

python -m benchmarks.library [NAME ...]
"""

from __future__ import annotations

import math
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from benchmarks import interpreter, measure
from benchmarks.interpreter import Workload
from mgpu_kernel import Session

MOST_OVERHEAD = 1.2  # of a large call, over the bare one
ROUNDS = 4  # the two sides take turns, so that other load falls on both
SETUP = (
    "v = [3 1 4 1.5 9 2.6 5 3.5]; x = 1:8; A = [4 1 2; 3 5 1; 1 2 6]; b = [1; 2; 3]; H = A + A'; "
    "M = v'*sqrt(x); S = spdiags(ones(20, 1)*[-1 2 -1], -1:1, 20, 20); u = (1:20)'; "
    "p = struct('a', 1, 'b', 2); c = {1, 'two', [3 3 3]}; f = @(t) t.^2 - 2;"
)
# topic: the calls, each made a number of times that takes Octave some milliseconds
SMALL = {
    "Language": {"isa(v, 'double')": 2000, "isequal(v, x)": 500, "feval(f, 2)": 2000},
    "Containers": {"isfield(p, 'a')": 2000, "cellfun(@numel, c)": 1000, "arrayfun(f, v)": 300},
    "Text": {
        "sprintf('%d: %.3f', 7, pi)": 1000, "num2str(pi)": 100, "strrep('a b c', ' ', '_')": 2000,
        "sscanf('2023-04-05', '%d-%d-%d')": 1000, "regexprep('ab cd', '(a)(b)', '$2$1')": 1000,
    },
    "Arrays": {
        "zeros(3, 1)": 2000, "size(A)": 2000, "linspace(0, 1, 8)": 2000, "repmat(b, 1, 3)": 300,
        "reshape(v, 2, 4)": 2000, "sort(v)": 2000, "find(v > 3)": 2000, "unique(v)": 200,
        "histc(v, x)": 200,
    },
    "Elementwise": {"sin(v)": 2000, "mod(v, 2)": 2000, "round(v)": 2000},
    "Special and discrete": {"erf(v)": 2000, "besselj(0, 2.5)": 1000, "nchoosek(9, 4)": 100},
    "Statistics": {"sum(v)": 2000, "max(v)": 2000, "cumsum(v)": 2000, "mean(v)": 200, "std(v)": 100},
    "Linear algebra": {
        "A\\b": 2000, "inv(A)": 2000, "det(A)": 2000, "norm(b)": 2000, "eig(H)": 1000, "sort(eig(A))": 1000,
        "svd(A)": 1000, "chol(H)": 1000, "expm(A)": 50,
    },
    "Sparse": {
        "S*u": 2000, "(S*k)\\u": 500, "sparse(x, x, v)": 500, "spdiags([u u u]*k, -1:1, 20, 20)": 300,
    },
    "Calculus and fitting": {
        "diff(v)": 2000, "gradient(v)": 200, "trapz(x, v)": 200, "polyval(v, 0.3)": 200,
        "polyfit(x, v, 2)": 100, "interp1(x, v, 2.5)": 50, "fzero(f, [0 2])": 10, "integral(f, 0, 1)": 20,
        "interp1(x, v + k, 2.5, 'spline')": 50, "interp2(x, x, M, 2.5, 3.5)": 50,
        "del2(M)": 50, "fminbnd(f, -1, 2) + 1": 10,
    },
    "Signals": {
        "fft(v)": 1000, "conv(v, x)": 300, "conv2(M, A, 'same')": 1000, "filter(1, [1 -0.5], v)": 1000,
        "ifft2(fft2(M))": 300,
    },
    "Files and time": {"fullfile('a', 'b.txt')": 100, "datenum(2020, 3, 1)": 100},
}  # fmt: skip
PROGRAMS = {
    "ode45, Lorenz": Workload(
        1,
        "f = @(t, y) [10*(y(2) - y(1)); y(1)*(28 - y(3)) - y(2); y(1)*y(2) - 8/3*y(3)];"
        "options = odeset('RelTol', 1e-9, 'AbsTol', 1e-9);",
        "[t, y] = ode45(f, [0 5], [1; 1; 1], options);",
        "norm(y(end, :))",
    ),
    "ode15s, van der Pol": Workload(
        1,
        "f = @(t, y) [y(2); 1000*(1 - y(1)^2)*y(2) - y(1)];"
        "options = odeset('RelTol', 1e-8, 'AbsTol', 1e-10, 'InitialSlope', [0; -2]);",
        "[t, y] = ode15s(f, [0 500], [2; 0], options);",
        "y(end, 1)",
    ),
    "convn, 48 cubed": Workload(
        100,
        "V = reshape(sin(1:48^3), 48, 48, 48); K = ones(3, 3, 3)/27;",
        "W = convn(V + k, K, 'same');",
        "sum(W(:))",
    ),
    "sparse solves, changing values": Workload(
        20,
        "T = spdiags(ones(100, 1)*[-1 2 -1], -1:1, 100, 100); L = kron(T, speye(100)) + kron(speye(100), T);"
        "[i, j, v] = find(L); free = 101:10000;",
        "K = sparse(i, j, v + (i == j)/k); u = K(free, free) \\ ones(9900, 1);",
        "sum(u)",
    ),
    "ichol and ilu, 200² grid": Workload(
        20,
        "T = spdiags(ones(200, 1)*[-1 2 -1], -1:1, 200, 200); I = speye(200); A = kron(T, I) + kron(I, T);",
        "B = A*k; R = ichol(B); S = ichol(B, struct('type', 'ict', 'droptol', 1e-2)); [L, U] = ilu(B);",
        "full(sum(R(:)) + sum(U(:))) + nnz(S)",
    ),
    "least squares, 8000 by 20": Workload(
        50,
        "A = cos((1:8000)'*(1:20)/99); b = sin((1:8000)'/50);",
        "w = 2 + sin(b + k); x = (A.*w) \\ (b.*w);",
        "norm(x)",
    ),
    "sparse assembly, blocks": Workload(
        3000,
        "K = sparse(n + 1, n + 1);",
        "d = [k k+1]; K(d, d) = K(d, d) + k*[1 -1; -1 1];",
        "full(sum(abs(K(:))))",
    ),
    "sparse assembly, elements": Workload(
        3000,
        "K = spalloc(n + 1, n + 1, 3*n);",
        "K(k, k) = K(k, k) + 2; K(k, k+1) = -1; K(k+1, k) = -k;",
        "full(sum(abs(K(:))))",
    ),
}


class Large(NamedTuple):
    """A MATLAB expression, and the same call on the same variables in Python."""

    topic: str
    code: str
    bare: Callable[[Any], Any]


class Data:
    def __init__(self) -> None:
        draw = np.random.default_rng(0)
        self.v = draw.random((1_000_000, 1))
        self.x = np.linspace(0, 1, self.v.size)[:, None]
        self.big, self.twin = np.tile(self.v, (5, 1)), np.tile(self.v, (5, 1))
        self.w = self.v[:200_000]
        self.A = np.asfortranarray(draw.random((800, 800)))
        self.B = np.asfortranarray(self.A[:300, :300])
        self.H = np.asfortranarray(self.A @ self.A.T + np.eye(800))
        self.b, self.k = self.v[:800], np.asfortranarray(self.A[:5, :5])
        self.S = scipy.sparse.linalg.LaplacianNd((120, 120), boundary_conditions="dirichlet").tosparse()
        self.S = scipy.sparse.csc_array(-self.S, dtype=float)
        self.u = self.v[: self.S.shape[0]]
        self.T = scipy.sparse.csc_array(scipy.sparse.diags([1.0, 2, 3], [-9, 0, 9], (self.v.size,) * 2))
        self.t = "a line of text " * 200_000


def _saved_and_loaded(data: Data) -> Any:
    scipy.io.savemat("partial.mat", {"A": data.A})
    os.replace("partial.mat", "bare.mat")  # as `save` does, so that a failure keeps the old file
    return scipy.io.loadmat("bare.mat")["A"]


LARGE = [
    Large("Language", "r = isequal(big, twin);", lambda d: np.array_equal(d.big, d.twin)),
    Large("Text", "r = strrep(t, 'line', 'row');", lambda d: d.t.replace("line", "row")),
    Large("Arrays", "r = sort(v);", lambda d: np.sort(d.v, axis=0)),
    Large("Arrays", "r = unique(v);", lambda d: np.unique(d.v)),
    Large("Elementwise", "r = sin(v);", lambda d: np.sin(d.v)),
    Large("Special and discrete", "r = besselj(1, w);", lambda d: scipy.special.jv(1, d.w)),
    Large("Statistics", "r = cumsum(v);", lambda d: np.cumsum(d.v)),
    Large("Statistics", "r = std(big);", lambda d: np.std(d.big, ddof=1)),
    Large("Statistics", "r = median(v);", lambda d: np.median(d.v)),
    Large("Linear algebra", "r = A*A;", lambda d: d.A @ d.A),
    Large("Linear algebra", "r = A\\b;", lambda d: scipy.linalg.solve(d.A, d.b)),
    Large("Linear algebra", "r = chol(H);", lambda d: scipy.linalg.cholesky(d.H)),
    Large("Linear algebra", "r = eig(H);", lambda d: scipy.linalg.eigvalsh(d.H)),
    Large("Linear algebra", "r = svd(B);", lambda d: scipy.linalg.svdvals(d.B)),
    Large("Sparse", "r = T*v;", lambda d: d.T @ d.v),
    Large(
        "Sparse", "r = S(:, :)\\u;", lambda d: scipy.sparse.linalg.spsolve(d.S, d.u)
    ),  # S itself would keep its factors
    Large("Calculus and fitting", "r = interp1(x, v, w);", lambda d: np.interp(d.w, d.x[:, 0], d.v[:, 0])),
    Large("Calculus and fitting", "r = gradient(big);", lambda d: np.gradient(d.big, axis=0)),
    Large("Calculus and fitting", "r = polyfit(x, v, 3);", lambda d: np.polyfit(d.x[:, 0], d.v[:, 0], 3)),
    Large("Signals", "r = fft(v);", lambda d: scipy.fft.fft(d.v, axis=0)),
    Large("Signals", "r = fft2(A);", lambda d: scipy.fft.fft2(d.A)),
    Large("Signals", "r = conv2(A, k);", lambda d: scipy.signal.convolve2d(d.A, d.k)),
    Large("Signals", "r = filter(1, [1 -0.5], v);", lambda d: scipy.signal.lfilter([1], [1, -0.5], d.v, 0)),
    Large("Files and time", "save a.mat A -v6, r = load('a.mat').A;", _saved_and_loaded),
]


def beside_octave(workloads: dict[str, Workload], unit: str, per_second: float, only: list[str]) -> list[str]:
    misses = []
    measure.head("Workload", unit, "Octave", "Speed-up")
    for name, workload in workloads.items():
        if measure.chosen(name, only):
            (ours, result), (theirs, expected) = interpreter.here(workload), interpreter.in_octave(workload)
            scale = per_second / (workload.trips if unit.endswith("call") else 1)
            measure.row(
                name, measure.figure(ours * scale), measure.figure(theirs * scale), f"{theirs / ours:.1f}x"
            )
            if not math.isclose(result, expected, rel_tol=1e-6):
                misses.append(f"{name}: the result is {result}, and Octave's is {expected}")
            if ours > theirs:
                misses.append(f"{name}: slower than Octave")
    print()
    return misses


def small_calls() -> dict[str, Workload]:
    checksum = "(1:numel(r))*abs(double(full(r(:))))"
    return {
        f"{topic}: `{call}`": Workload(trips, SETUP, f"r = {call};", checksum)
        for topic, calls in SMALL.items()
        for call, trips in calls.items()
    }


def _agree(result: Any, expected: Any) -> bool:
    if isinstance(expected, str):
        return result == expected
    return np.allclose(np.squeeze(result), np.squeeze(expected), rtol=1e-7, atol=1e-9)


def beside_scipy(only: list[str]) -> list[str]:
    misses, data, session = [], Data(), Session("cpu")
    for name, value in vars(data).items():
        session[name] = value
    measure.head("Large call", "ms", "NumPy or SciPy", "Ratio")
    for case in LARGE:
        if measure.chosen(name := f"{case.topic}: `{case.code}`", only):
            turns = (partial(session.run, case.code), partial(case.bare, data))
            rounds = [[measure.best(turn, 2, 3) for turn in turns] for _ in range(ROUNDS)]
            ours, theirs = np.min(rounds, axis=0)
            measure.row(
                name, measure.figure(ours * 1e3), measure.figure(theirs * 1e3), f"{ours / theirs:.2f}"
            )
            if not _agree(session["r"], case.bare(data)):
                misses.append(f"{name}: the results differ")
            if ours > MOST_OVERHEAD * theirs:
                misses.append(f"{name}: over {MOST_OVERHEAD:g} times the bare call")
    return misses


def main() -> None:
    only = measure.options(__doc__).parse_args().only
    misses = beside_octave(small_calls(), "µs a call", 1e6, only) + beside_octave(PROGRAMS, "ms", 1e3, only)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        misses += beside_scipy(only)
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
