"""parfor with no pool."""

import sys

import numpy as np
import pytest

from mgpu_kernel import MatlabError


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("a(i) = a(i-1) + 1;", "'a'"),
        ("a(i) = sum(a);", "'a'"),
        ("a(2*i) = 1;", "'a'"),
        ("a(1) = i;", "'a'"),
        ("a(i, i) = 1;", "'a'"),
        ("a(i) = [];", "'a'"),
        ("k = 1; a(i + k) = 1;", "'a'"),
        ("s.f(i) = 1;", "'s'"),
        ("x = x*2 + i;", "'x'"),
        ("x = i - x;", "'x'"),
        ("x = x + 1; a(i) = x;", "'x'"),
        ("x = [x, i]; x = [i, x];", "'x'"),
        ("if i > 1, a(i) = x; end, x = i;", "'x'"),
        ("f = @() x; x = i;", "'x'"),
        ("i = 2;", "'i'"),
        ("break", "'break'"),
        ("for k = 1:2, return, end", "'return'"),
        ("global g", "'global'"),
        ("eval('x = 1');", "'eval'"),
    ],
)
def test_refusal(cpu, body, named):
    with pytest.raises(MatlabError) as refusal:
        cpu.run(f"a = 1:4; x = 0;\nparfor i = 2:4\n{body}\nend")
    assert refusal.value.identifier.startswith("MATLAB:parfor:")
    assert named in refusal.value.message
    assert refusal.value.line == 3
    assert cpu["a"].tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize("values", ["1:2:9", "0.5:3", "[1 3 4]", "(1:3)'", "{1, 2}", "1:Inf"])
def test_the_range_must_be_consecutive(cpu, values):
    with pytest.raises(MatlabError, match="'k' must be a row of consecutive integers") as refusal:
        cpu.run(f"\nparfor k = {values}, end")
    assert refusal.value.line == 2


def test_a_temporary_does_not_reach_the_next_iteration(cpu):
    with pytest.raises(MatlabError, match="'t'"):
        cpu.run("t = 5; parfor i = 1:2, if i == 1, t = 1; end, a(i) = t; end")
    assert cpu["t"] == 5


def test_a_failure_leaves_the_variables(cpu):
    with pytest.raises(MatlabError) as failure:
        cpu.run(
            "a = zeros(1, 4); s = 0;\nparfor i = 1:4\n a(i) = i; b(i) = i; s = s + i;\n assert(i < 3)\nend"
        )
    assert failure.value.line == 4
    assert not cpu["a"].any() and cpu["s"] == 0 and "b" not in cpu and "i" not in cpu


def test_the_loop_gets_native_code(make_session):
    session = make_session(loops="always")
    result = session.run(
        "function s = f(n), s = 0; parfor i = 1:n, t = 2*i; s = s + t; end, end\ns = f(1000);"
    )
    assert session["s"] == 1001000
    assert [(op.method, op.trips) for op in result.plan.ops if op.kind == "loop"] == [("native code", 999)]


@pytest.mark.parametrize("body", ["a(i) = rand;", "t = 0; for k = 1:3, t = t + randn; end, a(i) = t;"])
def test_compiling_does_not_change_the_draws(make_session, body):
    plain, compiled = make_session(loops="never"), make_session(loops="always")
    for session in (plain, compiled):
        session.run(f"rng(5); a = zeros(1, 20); parfor i = 1:20, {body} end, next = rand;")
    assert np.array_equal(plain["a"], compiled["a"]) and plain["next"] == compiled["next"]


def test_the_streams_of_iterations_are_uniform_and_unrelated(cpu):
    cpu.run("a = zeros(2, 4000); parfor i = 1:4000, a(:, i) = rand(2, 1); end")
    a = cpu["a"]
    assert abs(a.mean() - 0.5) < 0.015 and abs(a.var() - 1 / 12) < 0.005
    assert np.abs(np.corrcoef([a[0, 1:], a[0, :-1], a[1, 1:]]) - np.eye(3)).max() < 0.06


def test_a_pool_needs_the_extra(cpu, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MatlabError, match="pip install --upgrade distributed"):
        cpu.run("parpool(2)")


@pytest.mark.parametrize(
    "call", ["parpool(0)", "parpool(1.5)", "parpool('Slurm')", "parpool('local', 'two')"]
)
def test_bad_pools(cpu, call):
    with pytest.raises(MatlabError) as failure:
        cpu.run(call)
    assert failure.value.identifier.startswith("parallel:")
