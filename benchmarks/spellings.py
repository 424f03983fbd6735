"""The loops of `arrays.py`, spelt in other ways; lecturers' programs; and three loops over a range of sizes."""

from __future__ import annotations

import functools
import itertools
import re
from typing import Any

import numpy as np

from benchmarks import measure
from benchmarks.arrays import SCRIPTS, in_precision
from benchmarks.workloads import workloads

# For each script with a loop: the variables that go into a struct, and a number to print and record.
STATES = {
    "heat": ("u", "mean(u(:))"),
    "mandelbrot": ("z c count", "mean(count(:))"),
    "monte_carlo": ("S dt", "mean(S)"),
    "n_body": ("x y z vx vy vz m", "sum(vx.^2)"),
    "fdtd": ("Ez Hx Hy", "sum(Ez(:).^2)"),
    "lattice_boltzmann": ("f cx cy w", "max(ux(:))"),
    "spectral": ("u decay", "mean(u(:))"),
}
LOOP = re.compile(r"^for k = 1:steps\n(.*?)^end\n", re.MULTILINE | re.DOTALL)
SWEPT = ("reaction", "string_waves", "jacobi")


def in_a_struct(code: str, names: list[str]) -> str:
    (body,) = LOOP.findall(code)
    step = re.sub(rf"\b({'|'.join(names)})\b", r"state.\1", body)
    packing, unpacking = (
        "".join(form.format(name) for name in names) for form in ("state.{0} = {0}; ", "{0} = state.{0}; ")
    )
    loop = f"{packing}\nfor k = 1:steps\n    state = step(state);\nend\n{unpacking}\n"
    return LOOP.sub(lambda _: loop, code) + f"\nfunction state = step(state)\n{step}end\n"


def with_output(code: str, number: str) -> str:
    record = f"    record(k) = {number};\n    fprintf('%d: %.6g\\n', k, record(k));\n"
    return LOOP.sub(lambda found: f"record = [];\nfor k = 1:steps\n{found[1]}{record}end\n", code)


def timed(
    code: str, inputs: dict[str, Any], device: str = "auto", show_plan: bool = False
) -> tuple[float, float, Any]:
    """The first run's seconds, the warm ones, and the result."""
    session = measure.started(device)
    for name, value in inputs.items():
        session[name] = value
    arrays = [name for name, value in inputs.items() if np.size(value) > 1 and device != "cpu"]
    session.run("".join(f"gpuArray({name}); " for name in arrays) + "clear ans")
    run = functools.partial(session.run, code)
    first = measure.once(run)
    warm = measure.best(run, least=4, most=6) if first < 3 else first
    if show_plan:
        session.configure(plan="auto")
        plan = run().plan
        for op in (each for each in plan.ops if each.count > 4 or each.trips):
            took = f"{1e3 * (op.seconds or 0):.1f} ms"
            print(
                f"    {op.kind} {op.device} x{op.count} {op.dispatches} {op.shape} {took} {op.trips or ''} {op.method}"
            )
        print(*(f"    {note}\n" for note in plan.notes if "at once" not in note), sep="", end="")
    session.run("result = sum(abs(result(:)));")
    result = session["result"]
    session.close()
    return first, warm, result


def spellings(only: list[str], show_plan: bool) -> None:
    measure.head("Workload, warm, ms", "As in arrays.py", "By element", "In a struct", "Printed and recorded")
    for work in (each for each in workloads(gpu=True) if measure.chosen(each.name, only)):
        name = work.peer.__name__
        code, by_element = (SCRIPTS / f"{name}.m").read_text(), SCRIPTS / "by_element" / f"{name}.m"
        forms = [code, by_element.read_text() if by_element.exists() else "", "", ""]
        if name in STATES:
            forms[2:] = in_a_struct(code, STATES[name][0].split()), with_output(code, STATES[name][1])
        if any(forms[1:]):
            inputs = {key: in_precision(x, "double") for key, x in work.inputs().items()} | {
                "steps": work.steps
            }
            runs = [timed(form, inputs, show_plan=show_plan) if form else None for form in forms]
            results = [each[2] for each in runs if each]
            if np.ptp(results) > max(work.tolerance, 1e-9) * results[0]:
                raise SystemExit(f"{work.name}: the spellings give {results}")
            measure.row(work.name, *(measure.figure(each and 1e3 * each[1]) for each in runs))


def lectures(only: list[str], show_plan: bool) -> None:
    measure.head("1,000 steps on 1024², ms", "First run", "Warm")
    for script in sorted((SCRIPTS / "lectures").glob("*.m")):
        if measure.chosen(script.stem, only):
            first, warm, _ = timed(script.read_text(), {"n": 1024, "steps": 1000}, show_plan=show_plan)
            measure.row(script.stem, measure.figure(1e3 * first), measure.figure(1e3 * warm))


def sizes(only: list[str], show_plan: bool) -> None:
    sides = (16, 32, 64, 96, 128, 168, 200, 256, 512, 1024, 4096)
    measure.head("2,000 steps, warm, ms", *(f"{n}²" for n in sides))
    for name, device in itertools.product(SWEPT, ("auto", "cpu")):
        if measure.chosen(name, only):
            code = (SCRIPTS / "lectures" / f"{name}.m").read_text()
            wanted = (n for n in sides if device == "auto" or n <= 200)
            times = [timed(code, {"n": n, "steps": 2000}, device, show_plan)[1] for n in wanted]
            measure.row(f"{name}, {device}", *(measure.figure(1e3 * each) for each in times))


def main() -> None:
    tables = {each.__name__: each for each in (spellings, lectures, sizes)}
    parser = measure.options(__doc__)
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    parser.add_argument("--plan", action="store_true", help="list the ops of each run")
    args = parser.parse_args()
    for name in args.tables:
        tables[name](args.only, args.plan)
        print()


if __name__ == "__main__":
    main()
