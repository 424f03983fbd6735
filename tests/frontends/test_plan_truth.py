"""What the plan says is what happened."""

import pytest
from graphics.notebook import Notebook

from mgpu_kernel.engine import placement
from mgpu_kernel.plan_text import describe_plan, is_wanted, lines_of

FRAMES = "for frame = 1:3\n for k = 1:40\n  g = 0.9*g + 0.1*circshift(g, 1);\n end\n {}\nend"


@pytest.mark.parametrize("need", ["h = gather(g);", "r = rank(g);", "imagesc(g); shg"])
def test_a_download_after_a_replayed_loop_is_blamed_on_the_line_that_needs_it(gpu, need):
    gpu.run("\n" * 8 + "g = gpuArray.rand(16);")
    plan = gpu.run(FRAMES.format(need), Notebook()).plan
    assert any(op.kind == "loop" for op in plan.ops)
    assert {each.line for each in plan.transfers if each.direction == "download"} == {5}


def test_drawing_at_the_end_of_a_cell_is_blamed_on_the_plot(gpu):
    plan = gpu.run("g = gpuArray.rand(16);\nimagesc(g)\ntitle noise", Notebook()).plan
    assert {each.line for each in plan.transfers} == {2}


@pytest.mark.parametrize(
    "body", ["u = 0.5*u + circshift(u, 1)/2;", "u = 0.5*u + sin(u);", "u(1) = mod(3*u(1) + k, 7);"]
)
def test_a_functions_loop_belongs_to_the_line_that_calls_it_now(make_session, body):
    session, trips = (make_session("cpu"), 300_000) if "mod" in body else (make_session("gpu"), 200)
    session.run(f"g = rand(16);\n\n\nfunction u = step(u)\nfor k = 1:{trips}\n{body}\nend\nend")
    for line in (10, 2):
        ops = session.run("\n" * (line - 1) + "g = step(g);").plan.ops
        assert any(op.kind == "loop" for op in ops) and {(*lines_of(op),) for op in ops} == {(line,)}


def test_a_view_from_an_earlier_cell_brings_no_line_with_it(gpu):
    gpu.run("g = gpuArray.rand(16);\n\n\nr = reshape(g + 1, [], 1);")
    assert [lines_of(op) for op in gpu.run("z = 2*r;").plan.ops] == [[1]]


def test_an_upload_at_the_end_of_a_cell_is_blamed_on_a_line_that_reads_it(make_session):
    session = make_session("cpu", loops="always")
    session.run("u = rand(300) + 1; v = 0*u; mgpu device gpu")
    plan = session.run("for k = 1:numel(u)\nv(k) = 2*u(k);\nend").plan
    assert plan.uploaded_bytes and {each.line for each in plan.transfers} <= {1, 2}


def test_a_cell_that_only_downloads_has_a_plan(gpu):
    gpu.run("g = gpuArray.rand(16);")
    assert is_wanted(gpu.run("h = gather(g);").plan, "auto")


@pytest.mark.parametrize("step", ["0.1*sin(g)", "0.1*circshift(g, 1)"])
def test_one_loop_runs_once_and_outlasts_its_kernels(gpu, step):
    gpu.run("g = gpuArray.rand(64);")
    ops = gpu.run(f"for k = 1:300\n g = 0.9*g + {step};\nend").plan.ops
    loops = [op for op in ops if op.kind == "loop"]
    repeated = [op for op in ops if op.kind == "loop body" or op.count > 20]
    assert {op.count for op in loops} == {1} and repeated
    assert sum(op.seconds for op in repeated) <= sum(op.seconds for op in loops) * (1 + 1e-9)


def test_each_result_of_a_kernel_has_its_own_shape_and_class(gpu):
    gpu.run("g = gpuArray.rand(4);")
    assert "a 4×4 double, b 4×4 logical" in describe_plan(gpu.run("a = g + 1; b = g > 0.5;").plan)


def test_a_software_adapter_is_named_as_the_reason_for_the_cpu(make_session, monkeypatch):
    session = make_session("auto", plan="on")
    monkeypatch.setattr(session.context.engine.placement.require(), "software", True)
    assert {op.reason for op in session.run("y = sin(1:9);").plan.ops} == {placement.NO_HARDWARE}
