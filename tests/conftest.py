import os
import signal

import numpy as np
import pytest

from mgpu_kernel import Session
from mgpu_kernel.runtime.registry import Builtin
from tools.fuzz.paths import plain_device

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits "ignore"
os.environ.setdefault("GALLIVM_PERF", "nopt")  # the software adapter then compiles in half the time


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, and with no device chosen by the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MGPU_DEVICE", raising=False)


@pytest.fixture
def read_only_arguments(monkeypatch):
    """Builtins get their arrays as they are once the GPU has a copy."""
    call = Builtin.call

    def frozen(value):
        if type(value) is np.ndarray and value.size > 1 and value.dtype.kind != "O":
            value.flags.writeable = False
        return value

    monkeypatch.setattr(Builtin, "call", lambda self, args, count: call(self, [*map(frozen, args)], count))


@pytest.fixture
def make_session():
    sessions = []

    def make(device="cpu", **settings):
        sessions.append(Session(device, **settings))
        return sessions[-1]

    yield make
    for each in sessions:
        each.close()


@pytest.fixture
def cpu(make_session):
    return make_session("cpu")


@pytest.fixture
def gpu(make_session):
    """Without an adapter this fails: GPU tests never skip."""
    return make_session("gpu")


@pytest.fixture
def plain_gpu(gpu):
    gpu.context.engine.placement.own_device = plain_device()
    return gpu


@pytest.fixture(params=["cpu", "gpu"])
def session(request, make_session):
    return make_session(request.param)
