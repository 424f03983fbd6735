import pytest

from mgpu_kernel.backends.cpu import hotness
from mgpu_kernel.backends.llvm import program


@pytest.fixture
def run_natively(make_session, monkeypatch):
    """Runs code with every kernel compiled that can be. The session's `calls` say which were trusted."""
    run_call = program.Call.run

    def run(code, **inputs):
        session = make_session("cpu", plan="on")
        session.calls = []

        def recorded(call, arrays):
            session.calls.append(run_call(call, arrays))
            return session.calls[-1]

        for name, value in inputs.items():
            session[name] = value
        with monkeypatch.context() as patch:
            patch.setattr(hotness, "FORCED", True)
            patch.setattr(program.Call, "run", recorded)
            session.result = session.run(code)
        assert session.calls, "nothing ran as native code"
        return session

    return run
