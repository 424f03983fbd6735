"""`quadprog` meets the conditions for a minimum on badly scaled, singular and degenerate problems."""

import os

import numpy as np


def hard_problem(seed):
    rng = np.random.default_rng(seed)
    size, rows = rng.integers(2, 25), rng.integers(1, 40)
    units = 10.0 ** rng.uniform(-1, 1, size) ** 3 * 10.0 ** rng.uniform(-2, 2, size)
    root = rng.normal(size=(rng.integers(1, size + 3), size)) * 10.0 ** rng.uniform(-2, 2, (1, size))
    a, equal_a = rng.normal(size=(rows, size)), rng.normal(size=(rng.integers(0, size // 2 + 1), size))
    a = np.vstack([a, a[:2]]) * 10.0 ** rng.uniform(-3, 3, (rows + len(a[:2]), 1))
    inside = rng.normal(size=size)
    room = abs(a).sum(axis=1) * rng.random(len(a)) * (rng.random(len(a)) < 0.7)
    return {
        "H": (root / units).T @ (root / units),
        "f": rng.normal(size=size) * 10.0 ** rng.uniform(-2, 4) / units,
        "A": a / units,
        "b": a @ inside + room,
        "E": equal_a / units,
        "e": equal_a @ inside,
        "lb": (inside - 10 * rng.random(size)) * units,
        "ub": (inside + 10 * rng.random(size)) * units,
    }


def test_hard_random_problems(cpu):
    for seed in range(int(os.environ.get("MGPU_FUZZ", 100))):
        problem = hard_problem(seed)
        for name, array in problem.items():
            cpu[name] = array if array.ndim == 2 else array[:, None]
        cpu.run("""[x, ~, flag, ~, l] = quadprog(H, f, A, b, E, e, lb, ub, [], optimset('Display', 'off'));
            terms = [H .* x', f, A' .* l.ineqlin', E' .* l.eqlin', -l.lower, l.upper];
            width = ub - lb; cost = max(sum(abs(terms), 2) .* width);
            slack = [b - A*x; x - lb; ub - x]; weights = [l.ineqlin; l.lower; l.upper];
            worst = max([abs(sum(terms, 2)) .* width / cost; abs(slack .* weights) / cost; -weights; ...
                (A*x - b) ./ (abs(A) * width); abs(E*x - e) ./ (abs(E) * width)]);""")
        assert cpu["flag"] == 1 and cpu["worst"] < 1e-7, seed
