"""Beside a GPU, a loop becomes native code if that proves faster."""

import pytest

from mgpu_kernel.compiler import race
from mgpu_kernel.engine.core import Engine

# Seeding keeps it from being replayed.
LOOP = "x = ones(600); for k = 1:300, x = x + 1; if x(k) > 0, rng(k); end, end"


@pytest.fixture
def beside_a_gpu(make_session, monkeypatch):
    monkeypatch.setattr(Engine, "may_use_gpu", True)
    monkeypatch.setattr(race, "_PATIENCE", 0.0)
    monkeypatch.setattr("mgpu_kernel.compiler.costs.REGION", 0.0)
    return make_session("auto")


def native_trips(session):
    plan = session.run(LOOP).plan
    assert (session["x"] == 301).all()
    return sum(op.trips for op in plan.ops if op.method == "native code")


def test_native_code_that_wins_keeps_the_loop(beside_a_gpu, monkeypatch):
    monkeypatch.setattr(race, "_FAIR_TRIAL", float("inf"))
    assert native_trips(beside_a_gpu) > 200


def test_native_code_that_loses_gives_it_back(beside_a_gpu, monkeypatch):
    monkeypatch.setattr(race, "_FAIR_TRIAL", float("-inf"))
    assert native_trips(beside_a_gpu) == 1
