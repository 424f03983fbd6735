"""Beside a GPU, a loop becomes native code if that proves faster."""

from types import SimpleNamespace
from unittest import mock

import pytest

from mgpu_kernel.compiler import costs, race
from mgpu_kernel.engine.core import Engine
from mgpu_kernel.runtime import context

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


def test_slow_first_trips_are_not_held_against_the_gpu(beside_a_gpu):
    weight = costs.Weight(0.01, 10, 10**6, native=0.01)
    tier = SimpleNamespace(is_refused=False, site=None, weigh=lambda: weight, entries=1)
    beside_a_gpu.run("x = 1;")

    def goes_native(seconds):
        contest = race.Race(tier)
        with mock.patch.object(context, "active", beside_a_gpu.context):
            for each in seconds:
                if not contest.is_native:
                    contest.ran(1, each, 1000)
        return contest.is_native

    assert not goes_native([0.9, 0.4, 0.3] + [0.002] * 30)
    assert goes_native([0.9, 0.4, 0.3] + [0.05] * 30)
