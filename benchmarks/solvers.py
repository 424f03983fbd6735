"""Solvers, batches, very large arrays and a convolutional network on a GPU, beside PyTorch and CuPy."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import measure

CONVOLUTIONAL = (Path(__file__).parent / "matlab" / "convolutional.m").read_text()
SIDE, GRID, ITERATIONS, LONG, STEPS, SOLVES = 8192, 1024, 1000, 10**9, 200, 100
Run = Callable[[], Any]


class Case(NamedTuple):
    name: str
    setup: str
    work: str
    check: str  # true if the work was right
    peer: Callable[[Any], Run]  # from the module torch


def _random(torch: Any, *shape: int) -> Any:
    return torch.randn(*shape, dtype=torch.float64, device="cuda")


def _solve(*shape: int) -> Callable[[Any], Run]:
    def prepare(torch: Any) -> Run:
        a, b = _random(torch, *shape, shape[-1]), _random(torch, *shape, 1)
        return lambda: torch.linalg.solve(a, b)

    return prepare


def _cholesky(torch: Any) -> Run:
    x = _random(torch, SIDE, SIDE)
    a = x.T @ x
    return lambda: torch.linalg.cholesky(a)


def _least_squares(torch: Any) -> Run:
    a, b = _random(torch, 100_000, 1000), _random(torch, 100_000, 1)
    return lambda: torch.linalg.lstsq(a, b)


def _gram(torch: Any) -> Run:
    x = _random(torch, 100_000, 1000)
    return lambda: x.T @ x


def _conjugate_gradients(torch: Any) -> Run:
    import cupy
    from cupyx.scipy import sparse
    from cupyx.scipy.sparse.linalg import cg

    line, eye = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(GRID, GRID)), sparse.identity(GRID)
    a, b = (sparse.kron(line, eye) + sparse.kron(eye, line)).tocsr(), cupy.ones(GRID**2)
    return lambda: cg(a, b, maxiter=ITERATIONS, atol=0)


def _copies(count: float) -> Callable[[Any], Run]:
    """A copy that moves as many bytes as so many passes over one long array."""

    def prepare(torch: Any) -> Run:
        source = _random(torch, int(LONG * count / 2))
        target = torch.empty_like(source)
        return lambda: target.copy_(source)

    return prepare


def _network(torch: Any) -> Run:
    nn = torch.nn
    layers = [
        nn.Conv2d(1, 8, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3, padding=1),
        nn.ReLU(),
    ]
    net = nn.Sequential(*layers, nn.MaxPool2d(2), nn.Flatten(), nn.Linear(784, 10)).cuda()
    images, classes = _random(torch, 1280, 1, 28, 28).float(), torch.randint(10, (1280,), device="cuda")
    optimizer = torch.optim.Adam(net.parameters())

    def train() -> None:
        for step in range(STEPS):
            batch = slice(step % 10 * 128, step % 10 * 128 + 128)
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(images[batch]), classes[batch]).backward()
            optimizer.step()

    return train


def _pages(order: int, count: int) -> Case:
    setup = f"A = randn({order}, {order}, {count}, 'gpuArray'); b = randn({order}, 1, {count}, 'gpuArray');"
    check = "max(abs(pagemtimes(A, x) - b), [], 'all') < 1e-7"
    return Case(
        f"{count:,} solves of {order}×{order}", setup, "x = pagemldivide(A, b);", check, _solve(count, order)
    )


def _implicit_steps(order: int, count: int) -> Case:
    """Each solve needs the one before, and factors its matrices afresh."""

    def prepare(torch: Any) -> Run:
        a = torch.eye(order, device="cuda") + _random(torch, count, order, order) / 100
        b = _random(torch, count, order, 1)
        return lambda: functools.reduce(lambda x, _: torch.linalg.solve(a, x), range(SOLVES), b)

    single = _pages(order, count)
    return Case(
        f"{single.name}, {SOLVES} times in a loop",
        f"{single.setup} A = eye({order}) + A/100;",
        f"x = b; for k = 1:{SOLVES}, x = pagemldivide(A, x); end",
        f"norm(A(:, :, end)^{SOLVES} * x(:, :, end) - b(:, :, end)) < 1e-7",
        prepare,
    )


_SQUARE = f"A = randn({SIDE}, 'gpuArray'); b = randn({SIDE}, 1, 'gpuArray');"
_TALL = "X = randn(1e5, 1000, 'gpuArray'); b = randn(1e5, 1, 'gpuArray');"
_LONG = f"a = rand({LONG}, 1, 'gpuArray'); b = rand({LONG}, 1, 'gpuArray');"
_IMAGES = f"""X = randn(28, 28, 1, 1280, 'single', 'gpuArray'); T = gpuArray(single((1:10)' == randi(10, 1, 1280)));
    steps = {STEPS};"""
CASES = [
    Case("backslash, 8192²", _SQUARE, "x = A \\ b;", "norm(A*x - b) < 1e-6", _solve(SIDE)),
    Case("chol, 8192²", f"{_SQUARE} A = A'*A;", "R = chol(A);", "norm(R'*(R*b) - A*b) < 1e-6", _cholesky),
    Case("X'*X, 100,000×1,000", _TALL, "G = X'*X;", "norm(G*b(1:1000) - X'*(X*b(1:1000))) < 1e-6", _gram),
    Case("least squares, 100,000×1,000", _TALL, "x = X \\ b;", "norm(X'*(X*x - b)) < 1e-8", _least_squares),
    Case(
        f"pcg, 1024² grid, {ITERATIONS:,} iterations",
        f"A = gpuArray(gallery('poisson', {GRID})); b = ones({GRID**2}, 1, 'gpuArray');",
        f"[x, flag, ~, ~, history] = pcg(A, b, 1e-14, {ITERATIONS});",
        f"numel(history) == {ITERATIONS + 1} && norm(A*x - b) < norm(b)",
        _conjugate_gradients,
    ),
    _pages(4, 10**6),
    _pages(32, 10**4),
    _implicit_steps(4, 10**6),
    _implicit_steps(32, 10**4),
    Case(
        "a*2+b on 8 GB arrays, beside a copy", _LONG, "c = a*2 + b;", "abs(mean(c) - 1.5) < 1e-3", _copies(3)
    ),
    Case("sum of 8 GB, beside a copy", _LONG, "s = sum(a);", f"abs(s / {LONG} - 0.5) < 1e-3", _copies(1)),
    Case(f"convolutional network, {STEPS} steps", _IMAGES, CONVOLUTIONAL, "loss < 2", _network),
]


def main() -> None:
    import torch

    parser = measure.options(__doc__)
    parser.add_argument("--plan", action="store_true", help="list each case's kernels")
    args = parser.parse_args()
    session = measure.started("auto")
    print(f"\nMilliseconds, warm, on {torch.cuda.get_device_name()}\n")
    measure.head("Work", "Ours", "Peer", "Speed as a share of the peer's")
    for case in CASES:
        if not measure.chosen(case.name, args.only):
            continue
        session.run(case.setup)
        session.run(case.work)
        ours = measure.best(lambda case=case: session.run(case.work))
        if args.plan:
            with session.configured(plan="auto"):
                for op in session.run(case.work).plan.ops:
                    print(
                        f"    {op.kind} {op.device} x{op.count} {op.shape} {1e6 * (op.seconds or 0) / op.count:.0f} us"
                    )
        session.run(f"assert({case.check}); clear; reset(gpuDevice)")
        run = case.peer(torch)
        run()
        theirs = measure.best(lambda run=run: (run(), torch.cuda.synchronize()))
        measure.row(case.name, *map(measure.figure, (1e3 * ours, 1e3 * theirs, theirs / ours)))
        del run
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
