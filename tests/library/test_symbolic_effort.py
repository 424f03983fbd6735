"""A search for a closed form that does not end gives way to numbers."""

from __future__ import annotations

import subprocess
import sys

import pytest

from mgpu_kernel import Session
from mgpu_kernel.interrupts import within
from mgpu_kernel.library.symbolic import effort


def test_work_that_ends_gives_its_result() -> None:
    assert within(60, lambda: 3) == 3


def test_work_cannot_catch_its_end() -> None:
    def stubborn() -> None:
        while True:
            try:
                sum(range(1000))
            except Exception:
                continue

    with pytest.raises(TimeoutError):
        within(0.01, stubborn)


@pytest.mark.parametrize(
    "code",
    [
        "r = double(solve(x^1.4 + 3*x^0.37 == 7)); assert(abs(r^1.4 + 3*r^0.37 - 7) < 1e-12)",
        "assert(abs(double(int(log(1 + x) / (1 + x^2), 0, 1)) - pi*log(2)/8) < 1e-12)",
    ],
)
def test_numbers_take_over(code: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(effort, "SECONDS_BEFORE_NUMBERS", 0.05)
    Session("cpu").run(f"syms x, {code}")


def test_code_can_be_traced_after_a_search():
    code = "from mgpu_kernel import Session; Session('cpu').run('syms x, int(x); profile on, y = 1; profile off')"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
