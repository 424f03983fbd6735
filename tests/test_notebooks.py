"""The teaching notebooks run, with their own assertions, and are committed with outputs that read well."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from mgpu_kernel.jupyter.inspector.live import live_html
from mgpu_kernel.jupyter.saving import STATIC_CLASS, WIDGET_VIEW

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
TOUR = ROOT / "notebooks" / "01-tour.ipynb"
MOST_BYTES = 400_000

# What each lesson says of its plans: by a piece of a cell's code, patterns that its plan has, or with ! has not.
CLAIMS = {
    "01": {
        "y = sin(4*x)": ["Plan: 1 kernel on", r"// line 3: y = sin", r"!\bread> x", r"!for \(.*// line 3"],
        "energy = sum": ["Plan: 1 kernel on", "reduce", "workgroupBarrier"],
        "estimate = 4": [
            "Plan: [12] kernel",
            r"1\. reduce",
            r"!double \S+ \S?s \S+ MB ",
            "!kernel on the CPU(?!.*Why on the CPU)",
        ],
        "onDevice = ": ["uploaded", "downloaded"],
        "area = sum": ["Plan: 1 kernel on", "reduce", "!elementwise", r"\d B "],
        "z = y - mean(y)": ["Plan: 2 kernels", "reduce.*elementwise"],
    },
    "02": {
        "z = a*x + y": [
            "Plan: 1 kernel on",
            "struct Params",
            "var<storage, read> x: array<f64>",
            r"workgroup_size\(256\)",
            "let i = ",
            "if i >= ",
            "// line 3:",
            "let t1 = ",
        ],
        "apart = r": ["Plan: 5 kernels", "160? MB.*160? MB.*240? MB.*160? MB.*240? MB"],
        "byLine = r": ["Plan: 2 kernels", "240? MB.*240? MB"],
        "mgpu fusion full\nr =": ["Plan: 1 kernel on", "240? MB"],
        "curvature = ": ["Plan: 1 kernel on", r"(\bx\[.*){3}"],
        "weights = exp": ["Plan: 2 kernels", "reduce.*elementwise"],
        "mgpu fusion off\np =": ["6 (runs|dispatches)"],
        "mgpu fusion full\np =": ["Plan: 1 kernel on", "160? MB"],
        "total = sum(x.^2)": ["Plan: 1 kernel on", "!elementwise"],
    },
    "03": {
        "h = g.^2 + 1": [
            "(4|100) MB uploaded",
            "!downloaded",
            "Transfers",
            r"Workspace.* h \S+ single gpuArray GPU",
        ],
        "average = mean(h)": ["!uploaded", " 4 B downloaded"],
        "average2 = ": ["(4|100) MB downloaded"],
        "rank(C)": [r"line 4.{0,40}rank needs it"],
        "noise = ": ["!uploaded"],
        "count = gather": [" 8 B downloaded"],
        "v = g + 1": ["!uploaded", "(4|100) MB downloaded", r"line 5.{0,40}gather needs it"],
    },
    "04": {
        "spread = ": [
            "Plan: 1 kernel on",
            "fn element",
            "fn combine",
            "var half",
            "workgroupBarrier",
            "Shader 2",
        ],
        "walk = cumsum": ["scan"],
        "= spansByScans(tokens);": [r"(\d\. scan line.*){3}", r"!(\d\. scan line.*){4}"],
    },
    "05": {
        "C = A*B;": ["var<workgroup>", "workgroupBarrier"],
        "total = sum(A .* B": ["Plan: 1 kernel on", "reduce"],
    },
    "06": {"u = hot + r*": ["Plan: 1 kernel on"], "u = wave;": ["and 1 loop on", " trips", "How it ran"]},
    "07": {
        "countInSingle = ": ["loop body", "inside one kernel", r"loop body.*for \("],
        "rng(7, 'philox')": ["Plan: [12] kernel", r"1\. reduce", r"!double \S+ \S?s \S+ MB "],
    },
    "08": {"--plan on": ["@compute"]},
    "09": {
        "slope = extractdata(dlfeval(@slopeOfBump": ["cos_(sin_)?f64"],
        "adamupdate(": [r"(400|39\d) trips", "replayed"],
    },
    "11": {
        "T = feval(plain": ["WGSLKernel", "// plain.wgsl|global_invocation_id"],
        "C = 2*A + 1": ["Plan: 1 kernel on"],
    },
    "12": {
        "for j = 2:n-1": ["all at once", r"select\(", r"!for \("],
        "taken = 0": ["all at once", r"repeat: WGSL.*(for \(|loop \{)"],
        "total = total +": ["all at once", "reduce"],
        "z(k) = x(k)": ["all at once"],
        "back = cumsum": ["scan"],
    },
}

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def run_copy(path, **environment):
    """Run a notebook in the test's own folder, with nbclient, as `tools/run_notebooks.py` does."""
    copy = Path(shutil.copy(path, "."))
    command = [sys.executable, ROOT / "tools" / "run_notebooks.py", copy]
    finished = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return copy


def check_outputs(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert {"stream", "display_data"} <= {output.output_type for output in outputs}
    assert not any(output.output_type == "error" for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not any(WIDGET_VIEW in output.get("data", {}) for output in outputs)
    assert not any("execution" in cell.metadata for cell in cells)
    assert "widgets" not in nbformat.read(path, as_version=4).metadata
    assert list(false_claims(path)) == []


def false_claims(path):
    for code, patterns in CLAIMS.get(path.name[:2], {}).items():
        (cell,) = (each for each in code_cells(path) if code in each.source)
        html = "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)
        plan = " ".join(BeautifulSoup(html, "html.parser").get_text(" ").split())
        for pattern in [*patterns, "!earlier code"]:
            if not plan or bool(re.search(pattern.removeprefix("!"), plan)) == pattern.startswith("!"):
                yield code, pattern


def check_opens_with_wgsl(path):
    for cell in code_cells(path)[:2]:
        html = "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)
        assert STATIC_CLASS in html and "@compute @workgroup_size" in html


def test_the_tour_links_to_every_lesson():
    assert len(NOTEBOOKS) >= 12
    assert all(f"({path.name})" in TOUR.read_text("utf-8") for path in NOTEBOOKS if path != TOUR)


def test_what_the_lessons_say_to_click_is_in_the_widget(gpu):
    prose = "".join(path.read_text("utf-8") for path in NOTEBOOKS)
    plan = gpu.run(code := "x = gpuArray(rand(9)); y = x + 1;").plan
    widget = live_html(code, plan, gpu.workspace(), None, "")
    for name in ("Parameters and bindings", "Transfers", "Workspace", "Edit this shader in a cell"):
        assert f"**{name}**" in prose and f">{name}" in widget


@each_notebook
def test_it_runs(path):
    copy = run_copy(path)
    check_outputs(copy)
    if "parpool(2)" in path.read_text("utf-8"):  # the lesson goes on if its pool fails to start
        assert "The pool has 2 workers." in copy.read_text("utf-8")


@each_notebook
def test_it_is_committed_as_a_finished_lesson(path):
    check_outputs(path)
    assert path.stat().st_size < MOST_BYTES
    text = path.read_text("utf-8")
    assert all(part in text for part in ("**Goal:**", "## Exercises", "## Solutions", "assert"))
    outputs = json.dumps([cell.outputs for cell in code_cells(path)])
    assert f"{ROOT}{os.sep}" not in outputs and "site-packages" not in outputs


def test_the_committed_tour_opens_with_wgsl():
    check_opens_with_wgsl(TOUR)


def test_the_tour_opens_with_wgsl_without_an_adapter():
    no_driver = str(Path("no-driver.json").resolve())
    copy = run_copy(TOUR, VK_DRIVER_FILES=no_driver, VK_ICD_FILENAMES=no_driver)
    check_opens_with_wgsl(copy)
    if sys.platform == "linux":  # elsewhere the adapters are not Vulkan's
        assert "No GPU adapter was found" in copy.read_text("utf-8")
