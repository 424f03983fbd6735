"""The debugger at its prompt and over Jupyter's protocol, and the profiler."""

import queue
import re
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from frontends.clients import PATIENCE
from graphics.notebook import cell

from mgpu_kernel import MatlabError
from mgpu_kernel.runtime.context import Recorder

TOTAL = """function s = total(x)
s = 0;
for k = 1:numel(x)
    % a comment
    s = s + square(x(k));
end
end

function y = square(v)
y = v^2;
end
"""


class Typist(Recorder):
    def __init__(self, *lines):
        super().__init__()
        self.lines = list(lines)

    def ask(self, prompt):
        self.write(f"{prompt}{self.lines[0]}\n")
        return self.lines.pop(0)


def typed(session, code, *lines):
    console = Typist(*lines)
    session.run(code, console)
    assert not console.lines
    return console.text


@pytest.fixture(autouse=True)
def total():
    Path("total.m").write_text(TOTAL)


def test_keyboard_reads_and_changes_the_workspace(cpu):
    code = "disp(f(1))\nfunction y = f(x)\nkeyboard\ny = x;\nend"
    text = typed(cpu, code, "disp(x + 1)", "nonsense", "x = 40;", "dbcont")
    assert (
        "Stopped in f (line 3)" in text and "     2\n" in text and "nonsense" in text and "    40\n" in text
    )
    assert "never" not in typed(cpu, "keyboard, disp never", "dbquit").partition("dbquit")[2]


def test_keyboard_in_compiled_code(make_session):
    cpu = make_session("cpu", loops="always")
    code = (
        "s = 0; for k = 1:500, s = s + f(k); end\nfunction y = f(k)\ny = 1;\nif k == 400, keyboard, end\nend"
    )
    assert "Stopped in f (line 4)" in typed(cpu, code, "y = 11;", "dbcont") and cpu["s"] == 510


def test_a_recursive_line_is_timed_once(cpu):
    cpu.run("""tic, profile on, down(9); p = profile('info'); assert(max([p.FunctionTable.TotalTime]) <= toc)
        function down(n), if n, down(n - 1), else, pause(0.05), end, end""")


def test_steps_through_a_branch_that_is_compiled_as_it_first_runs(cpu):
    Path("wide.m").write_text(
        f"function y = wide(x)\nif x\ny = 1; %{'.' * 200}\ny = y + x;\nend\ny = 2*y;\nend"
    )
    cpu.run("dbstop in wide at 2")
    text = typed(
        cpu, "r = wide(3);", "dbstep", "dbstep", "dbstack", "x = 4;", "dbstep", "dbclear all", "dbcont"
    )
    places = [line.removeprefix("Stopped in ") for line in text.splitlines() if line.startswith("Stopped")]
    assert places == [f"wide (line {line})" for line in (2, 3, 4, 6)] and cpu["r"] == 10
    assert text.count("wide (line 4)") == 2 and text.count("wide (line 2)") == 1


def test_breakpoints_conditions_and_steps(cpu):
    cpu.run("dbstop in total at 4 if k == 3")
    steps = ["dbstep in", "dbup", "disp(s)", "dbstep out", "dbstep", "dbclear all", "dbcont"]
    text = typed(cpu, "r = total(1:500);", *steps)
    places = [line.removeprefix("Stopped in ") for line in text.splitlines() if line.startswith("Stopped")]
    assert places == [
        f"{name} (line {at})"
        for name, at in zip(["total", "square", *["total"] * 3], [5, 10, 5, 3, 5], strict=True)
    ]
    assert "     5\n" in text and cpu["r"] == sum(k * k for k in range(501)) and cpu.settings.loops != "never"


def test_a_breakpoint_stops_a_loop_that_was_compiled_before(cpu):
    cpu.run("total(1:50000); dbstop in total at square")
    assert "     7\n" in typed(cpu, "total(7:50000);", "disp(v)", "dbquit")


def test_an_error_stops_in_its_workspace_unless_it_is_caught(cpu):
    cpu.run("dbstop if error, try, total({1}); end")
    console = Typist("disp(class(v))", "dbup", "disp(k)", "dbquit")
    with pytest.raises(MatlabError):
        cpu.run("total({1})", console)
    assert "square (line 10)" in console.text and "cell\n" in console.text and "     1\n" in console.text


def test_an_error_in_a_compiled_loop_stops_at_its_trip(make_session):
    console = Typist("disp([k, s])", "dbquit")
    with pytest.raises(MatlabError):
        code = "dbstop if error\nx = ones(1, 900); s = 0;\nfor k = 1:1000\n s = s + x(k);\nend"
        make_session("cpu", loops="always").run(code, console)
    assert "Stopped in line 4" in console.text and "901   900" in console.text


def test_naninf_names_the_line_the_trip_and_the_index(session):
    code = "u = gpuArray(ones(3, 4)); u(2, 3) = 1e10; limit = Inf;\nfor k = 11:5000\n u = u * 10;\nend"
    session.run(code)
    session.run("dbstop if naninf")
    text = typed(session, code, "dbquit")
    assert "u(2,3) became Inf at line 3, in trip 299 of the loop at line 2 (k = 309)." in text


def test_the_profile_gives_time_device_and_reason_by_line(gpu):
    code = """profile on
        x = gpuArray(rand(200));
        y = sin(x) + 1;
        r = rank(y);
        pause(0.05)
        total(1:3);
        profile viewer"""
    lines = gpu.run(code).output.splitlines()
    row = lambda text: next(at for at, line in enumerate(lines) if line.endswith(text))  # noqa: E731
    assert "GPU" in lines[row("sin(x) + 1;")] and "rank" in lines[row("rank(y);") + 1]
    assert lines[row("y = v^2;")].split()[2:4] == ["3", "CPU"]
    gpu.run("p = profile('info'); t = p.FunctionTable(1).ExecutedLines; assert(t(t(:, 1) == 5, 3) >= 0.05)")


def test_a_notebook_shows_the_profile_beside_the_source_as_text(cpu):
    ((_, bundle),) = cell(cpu, "profile on\npause(0.02) % <b>slow\nprofile viewer").shown
    _, row, _ = BeautifulSoup(bundle["text/html"], "html.parser").select("tr")
    assert [each.get_text() for each in row.select("td")[1:4]] == ["1", "CPU", "2"]
    assert row.code.get_text() == "pause(0.02) % <b>slow"


def test_the_profile_says_what_happens_only_once():
    code = "profile on\nx = gpuArray(1:9);\nr = expm(eye(2));\nprofile viewer"
    shown = subprocess.run(
        [sys.executable, "-m", "mgpu_kernel.cli", "eval", code], capture_output=True, text=True
    )
    assert re.search(r"gpuArray\(1:9\);\n(.*\^.*\n)*.*started the GPU", shown.stdout)


def test_loops_stay_compiled_in_a_profile(cpu):
    code = "profile on\ns = 0;\nfor k = 1:3e6\n s = s + sqrt(k);\nend\nprofile viewer"
    assert "its lines count here" in cpu.run(code).output


class Debugging:
    def __init__(self, kernel):
        self.client = kernel.client
        self.ask("initialize")
        self.ask("attach")

    def ask(self, command, **arguments):
        content = {"type": "request", "seq": 1, "command": command, "arguments": arguments}
        self.client.control_channel.send(self.client.session.msg("debug_request", content))
        reply = self.client.get_control_msg(timeout=PATIENCE)["content"]
        assert reply["success"], reply
        return reply["body"]

    def stopped(self):
        while self.client.get_iopub_msg(timeout=PATIENCE)["content"].get("event") != "stopped":
            pass
        return [(each["name"], each["line"]) for each in self.ask("stackTrace")["stackFrames"]]

    def variables(self, holder):
        listed = self.ask("variables", variablesReference=holder["variablesReference"])["variables"]
        return {each["name"]: each for each in listed}


def test_jupyter_stops_in_a_file_shows_variables_and_pauses(kernel):
    assert "debugger" in kernel.request("kernel_info")["supported_features"]
    file, debugging = kernel.folder / "total.m", Debugging(kernel)
    file.write_text(TOTAL)
    try:
        placed = debugging.ask("setBreakpoints", source={"path": str(file)}, breakpoints=[{"line": 4}])
        assert placed["breakpoints"][0]["line"] == 5
        kernel.client.execute(
            "s.a = {'text', gpuArray(1:99) + 1}; total([5 6]);\nwhile true, pause(0.01), end"
        )
        assert debugging.stopped() == [("total", 5), ("cell", 1)]
        inner, outer = (
            debugging.variables(debugging.ask("scopes", frameId=at)["scopes"][0]) for at in (1, 2)
        )
        items = debugging.variables(debugging.variables(outer["s"])["a"])
        assert (inner["x"]["value"], items["{1}"]["value"]) == ("[5 6]", "'text'") and "gpuArray" in items[
            "{2}"
        ]["value"]
        assert debugging.ask("evaluate", expression="disp(x(k))", frameId=1)["result"].strip() == "5"
        debugging.ask("setBreakpoints", source={"path": str(file)}, breakpoints=[])
        debugging.ask("continue")
        with pytest.raises(queue.Empty):
            kernel.client.get_shell_msg(timeout=0.3)
        debugging.ask("pause")
        assert debugging.stopped()[-1][0] == "cell"
    finally:
        debugging.ask("disconnect")
        kernel.manager.interrupt_kernel()
        kernel.client.get_shell_msg(timeout=PATIENCE)
