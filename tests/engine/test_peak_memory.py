"""A replayed loop holds its named arrays, and one more copy of its state."""

import tracemalloc

import numpy as np
import pytest

from mgpu_kernel.backends.gpu.memory import Pool

# name: a loop, how many arrays have names, and how many of them it carries
LOOPS = {
    "stencil": ("u = a; for k = 1:40, u(2:end-1,:) = 0.5*(u(1:end-2,:) + u(3:end,:)); end", 2, 1),
    "elementwise": ("u = a; for k = 1:40, u = 3.7*u.*(1 - u); end", 2, 1),
    "two fields": ("u = a; v = 2*a; for k = 1:40, u = u + 0.1*v'; v = v - 0.1*u'; end", 3, 2),
    "guarded": ("u = a; while max(u(:)) > 1e-3, u = 0.4*(u + u'); end", 2, 1),
}


@pytest.mark.parametrize("name", LOOPS)
def test_on_the_gpu(name, gpu, monkeypatch):
    code, named, carried = LOOPS[name]
    gpu["a"] = array = np.random.default_rng(0).random((256, 256))
    pool, allocate, peaks = gpu.context.engine.placement.require().pool, Pool.allocate, []
    gpu.peak_speed()
    before = pool.used_bytes

    def watched(self, *args):
        buffer = allocate(self, *args)
        peaks.append(self.used_bytes - before)
        return buffer

    monkeypatch.setattr(Pool, "allocate", watched)
    assert any(op.trips > 10 and op.device == "gpu" for op in gpu.run(code).plan.ops)
    assert max(peaks) < (named + carried + 0.1) * array.nbytes


@pytest.mark.parametrize("name", LOOPS)
def test_in_native_code(name, cpu, monkeypatch):
    monkeypatch.setattr("mgpu_kernel.backends.cpu.hotness.FORCED", True)
    code, named, carried = LOOPS[name]
    cpu["a"] = array = np.asfortranarray(np.random.default_rng(0).random((600, 600)))
    cpu.run(f"{code}, clear u v")
    tracemalloc.start()
    try:
        plan = cpu.run(code).plan
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert any(op.trips > 10 for op in plan.ops)
    assert array.nbytes + peak < (named + carried + 0.1) * array.nbytes
