"""A full, failing or lost device, and what the workspace keeps."""

import gc
import math
import subprocess
import sys
import threading

import numpy as np
import pytest
from devices import fresh_device

from mgpu_kernel import MatlabError
from mgpu_kernel.backends.cpu import runner
from mgpu_kernel.backends.gpu import pipelines, shader
from mgpu_kernel.backends.gpu.startup import Speed
from mgpu_kernel.engine import placement


@pytest.fixture
def device(gpu):
    gpu.context.engine.placement.own_device = fresh_device()
    return gpu.context.engine.placement.own_device


def test_a_full_device_moves_idle_arrays_to_the_host(gpu, device):
    device.pool.budget = 3 << 20
    for k in range(8):
        plan = gpu.run(f"a{k} = (1:100000) + {k};").plan
        assert [op.device for op in plan.ops] == ["gpu"]
    assert gpu.run("total = a0 + a7; for k = 1:30, total = 0.5*(total + flip(total)); end").plan.dispatches
    assert [gpu[f"a{k}"][0, 0] for k in range(8)] == list(range(1, 9))
    assert (gpu["total"] == 100008).all()


def test_what_cannot_fit_at_all_runs_on_the_cpu(gpu, device):
    device.pool.budget = 1 << 16
    (op,) = gpu.run("x = 2*(1:100000);").plan.ops
    assert op.device == "cpu" and "memory is full" in op.reason and gpu["x"][0, -1] == 200000


def test_a_request_beyond_the_machine_is_refused_at_once(session):
    with pytest.raises(MatlabError, match=r"Requested 10000000x10000000 \(745058.1GB\)"):
        session.run("kept = 1; x = zeros(1e7);")
    assert session["kept"] == 1


def test_overwriting_a_result_keeps_memory_flat(gpu, device):
    gpu.run(
        "mgpu loops never\nx = 1:5000; for k = 1:1000, y = x*k; y = y + sum(y); s = max(y) > 0; if s, end, end"
    )
    assert device.pool.used_bytes + device.pool.idle_bytes < 8 * 41_000


def test_a_long_chain_and_many_cells_keep_memory_flat(make_session, monkeypatch):
    monkeypatch.setattr(
        "mgpu_kernel.backends.cpu.hotness.WARM_SECONDS", math.inf
    )  # compiled kernels are kept
    session = make_session("cpu", plan="on", loops="never")

    def held_after(first):
        session.run("x = 1:9; for k = 1:1000, x = x + 1; end")
        for k in range(first, first + 1200):
            session.run(f"y = sum(ones({k}, 2) * {k});")
        gc.collect()
        return sys.getallocatedblocks()

    held_after(2)  # the bounded caches fill
    full = held_after(1202)
    assert held_after(2402) < full + 5000


def test_a_shader_that_does_not_compile_falls_back(gpu, device, monkeypatch):
    monkeypatch.setattr(shader, "_linked", lambda text, capabilities: (text, text + "not WGSL"))
    (op,) = gpu.run("unseen_name = (1:7).^2 - 3;").plan.ops
    assert op.device == "cpu" and "did not compile" in op.reason and gpu["unseen_name"][0, 6] == 46


def test_a_shader_that_is_refused_after_the_program_went_on(gpu, device, monkeypatch):
    own, later = pipelines.Pipelines._compile, threading.Event()

    def slowly(self, code, layout):
        if "refused_late" not in code or "after_that" in code:
            later.set()
            return own(self, code, layout)
        assert later.wait(20)
        return "refused"

    gpu.run("x = gpuArray(1:700);")
    monkeypatch.setattr(pipelines.Pipelines, "_compile", slowly)
    ops = gpu.run("refused_late = cumsum(x); after_that = sort(refused_late, 'descend');").plan.ops
    assert [op.device for op in ops] == ["cpu", "gpu"] and "did not compile" in ops[0].reason
    np.testing.assert_array_equal(gpu["after_that"][0], np.arange(1, 701).cumsum()[::-1])


def test_a_lost_device_costs_only_what_it_alone_held(gpu, device):
    gpu["host"] = np.arange(5.0)
    gpu.run("only = host + 1; read = host + 2; read, s.gone = host + 3; s.kept = 4; n = 5;")
    device._device.destroy()
    with pytest.raises(MatlabError, match=r"Lost: later, only, part of s\. Every") as caught:
        gpu.run("later = only * 2; try, disp(later), catch, end, never = 1;")
    assert caught.value.identifier == "parallel:gpu:device:DeviceLost"
    assert gpu.context.frame.names() == ["host", "n", "read", "s"]
    with pytest.raises(MatlabError, match="was lost"):
        gpu.run("s.gone + 1")
    assert gpu.run("again = read + host + s.kept;").plan.dispatches == 1
    np.testing.assert_array_equal(gpu["again"], [2 * np.arange(5) + 6])


def test_pending_work_that_fails_does_not_fail_later_cells(cpu, monkeypatch):
    run = runner.run

    def short_of_memory(kernel, *rest):
        if kernel.extent == 50000:
            raise MemoryError
        return run(kernel, *rest)

    monkeypatch.setattr(runner, "run", short_of_memory)
    with pytest.raises(MatlabError, match=r"Out of memory\. Lost: big\."):
        cpu.run("big = sin(1:50000); fine = sin(1:40000);")
    cpu.run("n = numel(fine);")
    assert cpu["n"] == 40000


@pytest.mark.parametrize(
    "code", ["y = sin(x);", "y = sum(x .* x', 2);", "y = cumsum(x);", "y = (x .* x') * (x + x');"]
)
def test_long_kernels_are_cut_into_pieces(code, gpu, cpu, monkeypatch):
    gpu["x"] = cpu["x"] = np.linspace(0, 1, 300 if "'" in code else 50000)
    whole = gpu.run(code).plan.dispatches
    monkeypatch.setattr(placement, "_SURELY_SHORT", 0)
    monkeypatch.setattr(placement, "gpu_seconds", lambda device, kernel: 1.0)
    assert gpu.run(code).plan.dispatches > whole
    cpu.run(code)
    np.testing.assert_allclose(gpu["y"], cpu["y"], 1e-12)


@pytest.mark.parametrize(
    ("device", "code"),
    [("auto", "x = sum(sin(1:1000))"), ("cpu", "x = gpuArray(rand(2000)); y = sum(x*x); canUseGPU;")],
)
def test_the_driver_is_not_touched(device, code, monkeypatch):
    monkeypatch.setenv("MGPU_DEVICE", device)
    program = f"import sys, mgpu_kernel; mgpu_kernel.Session().run({code!r}); print('wgpu' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_auto_never_picks_a_software_adapter(make_session, gpu, monkeypatch):
    gpu.run("x = 1:9;")
    monkeypatch.setattr(gpu.context.engine.placement.device, "software", True)
    session = make_session("auto")
    assert {op.device for op in session.run("y = sin(1:3e6); c = class(y);").plan.ops} == {"cpu"}
    assert session["c"] == "double"
    assert {op.device for op in session.run("z = gpuArray(y(1:9)) + 1;").plan.ops} == {"gpu"}


def test_auto_weighs_a_real_gpu(make_session, gpu, monkeypatch):
    gpu.run("x = 1:9;")
    monkeypatch.setattr(gpu.context.engine.placement.device, "software", False)
    session = make_session("auto")
    code = "y = sin(exp(cos(1:2e6))); c = class(y);"
    for double_rate, expected in [(1e13, "gpu"), (1e7, "cpu")]:
        monkeypatch.setattr(placement, "speed", lambda device, rate=double_rate: Speed(1e12, 1e13, rate))
        assert {op.device for op in session.run(code).plan.ops} == {expected}
        assert session["c"] == "double"


def test_a_long_chain_frees_each_step_as_it_goes(gpu, device):
    gpu.run(
        "mgpu loops never\nu = ones(300); for k = 1:60, u = 0.3*(circshift(u, 1) + circshift(u, 1, 2) + u)'; end"
    )
    assert device.pool.used_bytes + device.pool.idle_bytes < 6 * 8 * 300**2


def test_a_loss_inside_an_object_is_named(gpu, device):
    gpu.run("classdef Box < handle\nproperties, inside, itself, end\nend")
    gpu.run("box = Box; box.itself = box; box.inside = (1:5) + 1;")
    device._device.destroy()
    with pytest.raises(MatlabError, match=r"Lost: part of box\."):
        gpu.run("disp(box.inside)")
