import numpy as np
import pytest
from devices import modest_device


@pytest.fixture
def limited(gpu):
    """A session on the modest device alone."""
    gpu.context.engine.placement.own_device = modest_device()
    return gpu


@pytest.fixture(params=["full", "modest"])
def any_gpu(request, gpu):
    """A session on the adapter as it is, and one with doubles but otherwise only what WebGPU promises."""
    if request.param == "modest":
        gpu.context.engine.placement.own_device = modest_device()
    return gpu


@pytest.fixture
def computed(any_gpu):
    """Runs code on some arrays and gives `y`, checking that a kind of kernel ran, and none on the CPU."""

    def run(kind, code, **arrays):
        for name, array in arrays.items():
            any_gpu[name] = array
        ops = any_gpu.run(code).plan.ops
        assert [op.reason for op in ops if op.device != "gpu"] == []
        assert kind in [op.kind for op in ops]
        return np.asarray(any_gpu["y"])

    return run


@pytest.fixture
def on_gpu(gpu):
    """Runs code on gpuArrays of which the host has no copy, and gives its output.

    It checks that a kind of kernel ran, that none ran on the CPU, and that only scalars came back.
    """

    def run(kind, code, **arrays):
        for name, array in arrays.items():
            gpu[name] = -array
            gpu.run(f"{name} = -gpuArray({name});")
        result = gpu.run(code)
        assert [op.reason for op in result.plan.ops if op.device != "gpu"] == []
        assert kind in [op.kind for op in result.plan.ops]
        assert [
            x for x in result.plan.transfers if x.direction == "download" and x.bytes > 16 * x.count
        ] == []
        return result.output

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(0)
