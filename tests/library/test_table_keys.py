"""Sorts and joins of tables, beside NumPy and pandas, with keys that stress the packing of their bits."""

import numpy as np
import pytest

from mgpu_kernel.library.coded.keys import ranks_of
from mgpu_kernel.library.tables import columns

ROWS = 140_000  # enough for the paths of large tables
DRAW = np.random.default_rng(0)
KEYS = {
    "both signs": DRAW.normal(size=5000).round(2),
    "neighbours and an outlier": np.r_[1 + DRAW.integers(0, 900, 5000) * 2.0**-52, 1e300],
    "extremes": DRAW.choice([-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 0.1, np.inf, np.nan], 5000),
    "single": DRAW.normal(size=5000).astype(np.float32),
    "int64": DRAW.choice([-(2**63), -1, 0, 2**63 - 2, 2**63 - 1], 5000),
    "uint64": DRAW.choice(np.array([0, 1, 2**63, 2**64 - 2, 2**64 - 1], np.uint64), 5000),
    "one fraction": np.full(3, 0.5),
}


@pytest.mark.parametrize("name", KEYS)
def test_ranks_are_ordered_and_equal_as_their_numbers_are(name):
    values = KEYS[name]
    ranks = ranks_of(values[:, None].copy())
    assert np.array_equal(ranks.order(), np.argsort(values, kind="stable"))
    assert np.array_equal(ranks.dense().numbers, np.unique(values, return_inverse=True)[1])


def test_numunique_tells_neighbours_apart(cpu):
    cpu.run("G = groupsummary(table([1; 1; 1], [1e-9; 1.5; 1.5 + eps]), 'Var1', 'numunique'); n = G{1, 3};")
    assert cpu["n"] == 3


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
def test_large_joins_agree_with_pandas(cpu, how, copies, monkeypatch):
    monkeypatch.setattr(columns, "_WORTH_INTERLEAVING", 1000)
    pd, draw = pytest.importorskip("pandas"), np.random.default_rng(1)
    words = draw.choice(["a", "b", "c"], ROWS)
    cpu["A"] = left = pd.DataFrame(
        {"key": draw.integers(0, ROWS, ROWS) / 3, "word": words, "x": draw.random(ROWS)}
    )
    keys = np.tile(draw.permutation(ROWS)[:9000] / 3, copies)
    cpu["B"] = right = pd.DataFrame({"key": keys, "size": draw.random(len(keys)), "y": keys + 1})
    kind = how.replace("outer", "full")
    cpu.run(
        f"T = outerjoin(A, B, MergeKeys=true, Type='{kind}');" if how != "inner" else "T = innerjoin(A, B);"
    )
    found, wanted = cpu["T"], left.merge(right, how=how)
    assert found.key.is_monotonic_increasing
    found, wanted = (each.sort_values(list(each), ignore_index=True) for each in (found, wanted))
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False)
