"""int64 and uint64 keep every digit in compiled code."""

import itertools

import numpy as np
import pytest

from mgpu_kernel.compiler.regions import host

FORMULAS = [
    "a + b", "a - b", "a*b", "a/b", "mod(a, b)", "rem(a, b)", "max(a, b)", "min(b, a)", "-a", "abs(a)", "a < b",
    "a == b", "a + d", "d - a", "a*d", "a/d", "mod(a, d)", "a >= d", "a^2", "a + true", "a*0.5", "a - 1",
    "bitand(a, b)", "bitxor(a, b)", "bitor(a, 5)", "bitshift(a, -60)", "bitshift(a, 13)", "int64(a)", "uint64(a)",
    "int8(a)", "uint32(a)", "int64(d)", "uint64(d)", "double(a)", "single(a)", "a && b", "isequal(a, b)",
    "sum([a b])", "max([a b])", "a == int32(-3)", "a < int64(b)", "ismember(a, [b b])",
]  # fmt: skip
DOUBLES = [3.0, -2.0, 0.0, 0.5, -2.5, 2.0**53, 2.0**63, 2.0**64, -(2.0**63), np.inf, np.nan, 1e9 + 7]


def edges(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = [
        7,
        2,
        1,
        0,
        -1,
        -3,
        2**32 + 1,
        2**53 + 1,
        -(2**53) - 1,
        2**62,
        2**63,
        high - 1,
        high,
        low,
        low + 1,
    ]
    return [each for each in dict.fromkeys(numbers) if low <= each <= high]


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_operations_agree_with_the_interpreter(make_session, dtype):
    # Those that may fail a guard come last, since the operation is then left to the interpreter.
    rows = [(a, b, float(b % 2**60)) for a, b in itertools.product(edges(dtype), repeat=2)]
    rows = sorted(rows, key=lambda row: min(row[1:]) <= 0)
    a, b, d = zip(*rows, *((a, 3, d) for d in DOUBLES for a in edges(dtype)), strict=True)
    loops = (
        f"y{at} = cell(size(A)); for k = 1:numel(A), a = A(k); b = B(k); d = D(k); y{at}{{k}} = {formula}; end"
        for at, formula in enumerate(FORMULAS)
    )
    text = "\n".join(f"{loop}, y{at} = [y{at}{{:}}];" for at, loop in enumerate(loops))
    sessions = [make_session("cpu", loops=mode) for mode in ("never", "always")]
    for each in sessions:
        each["A"], each["B"], each["D"] = np.array(a, dtype), np.array(b, dtype), np.array(d)
        each.run(text)
    for at, formula in enumerate(FORMULAS):
        expected, found = (each[f"y{at}"] for each in sessions)
        np.testing.assert_array_equal(found, expected, formula, strict=True)


def test_a_generator_and_a_hash_are_native(compiled, monkeypatch):
    monkeypatch.setattr(host.HostSite, "after", lambda site, _: pytest.fail(f"{site.node} is a host call."))
    compiled.run("""
        x = uint64(88172645463325252); h = int64(7); seen = zeros(1, 40, 'uint64');
        for k = 1:40
            x = bitxor(x, bitshift(x, 13)); x = bitxor(x, bitshift(x, -7)); x = bitxor(x, bitshift(x, 17));
            seen(k) = x; h = mod(h*1000003 + int64(mod(x, 1000)), 999999999989);
            twice = seen/2 + 1;
        end""")
    x, h, seen = 88172645463325252, 7, []
    for _ in range(40):
        x ^= x << 13 & 2**64 - 1
        x ^= x >> 7
        x ^= x << 17 & 2**64 - 1
        h, seen = (h * 1000003 + x % 1000) % 999999999989, [*seen, x]
    assert compiled["twice"].ravel().tolist() == [(each + 1) // 2 + 1 for each in seen]
    assert compiled["h"] == h
