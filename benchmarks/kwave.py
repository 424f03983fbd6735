"""A k-Wave simulation of sound in three dimensions, on the GPU and on the CPU, in single and in double.

    python -m benchmarks.kwave CLONE [--size 128] [--steps N] [--only single | double]

CLONE is a checkout of github.com/ucl-bug/k-wave. The times are by the clock: of the time loop, as k-Wave prints
it, and of the whole call. Each simulation has a new session. The GPU runs it twice, since a first run compiles
shaders. The difference is the largest between the two devices' records, as a share of the largest pressure.
"""

from __future__ import annotations

import argparse
import contextlib
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import measure
from mgpu_kernel import Session
from mgpu_kernel.engine.plan import Plan

_SIMULATION = """
grid = kWaveGrid(N, 1e-4, N, 1e-4, N, 1e-4);
medium.sound_speed = 1500 * ones(N, N, N); medium.sound_speed(1:N/2, :, :) = 1800;
grid.makeTime(medium.sound_speed);
if steps, grid.setTime(steps, grid.dt); end
medium.density = 1000 * ones(N, N, N); medium.density(:, N/4:end, :) = 1200;
source.p0 = 10 * makeBall(N, N, N, N/2 + 2, N/2, N/2, N/16);
sensor.mask = zeros(N, N, N); sensor.mask(N/2 - 4, :, :) = 1;
sensor.record = {'p', 'p_final'};
began = tic;
data = kspaceFirstOrder3D(grid, medium, source, sensor, 'PlotSim', false, 'DataCast', kind);
pressures = double(gather([data.p(:); data.p_final(:)]));
whole = toc(began);
"""
# class: k-Wave's name for it on the GPU, and on the CPU
_CASTS = {"single": ("gpuArray-single", "single"), "double": ("gpuArray-double", "off")}


class Run(NamedTuple):
    loop: float
    whole: float
    pressures: np.ndarray
    plan: Plan


def simulate(clone: Path, size: int, steps: int, device: str, kind: str) -> Run:
    with contextlib.closing(Session(device)) as session:
        session.context.catalog.path.append(clone / "k-Wave")
        result = session.run(f"N = {size}; steps = {steps}; kind = '{kind}';{_SIMULATION}")
        minutes, seconds = re.findall(r"simulation completed in (?:(\d+)min )?([\d.]+)s", result.output)[0]
        return Run(
            60 * int(minutes or 0) + float(seconds), session["whole"], session["pressures"], result.plan
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--steps", type=int, default=0, help="by default, as many as k-Wave's makeTime gives")
    parser.add_argument("--only", choices=_CASTS)
    options = parser.parse_args()
    problem = options.clone.resolve(), options.size, options.steps
    times = [f"{part} {what}" for part in ("Loop,", "Call,") for what in ("GPU, s", "CPU, s", "speed-up")]
    measure.head("Class", "Run", *times, "Difference", "Steps replayed", "Downloads")
    for name in [options.only] if options.only else _CASTS:
        on_gpu, on_cpu = _CASTS[name]
        runs = {turn: simulate(*problem, "auto", on_gpu) for turn in ("first", "second")}
        cpu = simulate(*problem, "cpu", on_cpu)
        for turn, gpu in runs.items():
            figures = gpu.loop, cpu.loop, cpu.loop / gpu.loop, gpu.whole, cpu.whole, cpu.whole / gpu.whole
            measure.row(
                name,
                turn,
                *map(measure.figure, figures),
                f"{np.abs(gpu.pressures - cpu.pressures).max() / np.abs(cpu.pressures).max():.1e}",
                str(sum(op.trips for op in gpu.plan.ops if op.kind == "loop" and op.device == "gpu")),
                str(sum(each.count for each in gpu.plan.transfers if each.direction == "download")),
            )
    print(f"On {gpu.plan.adapter or 'no GPU'}", *gpu.plan.notes, sep="\n")


if __name__ == "__main__":
    main()
