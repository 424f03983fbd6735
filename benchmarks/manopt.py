"""A library as people use it: each of Manopt's examples, in a new process, beside Octave.

    python -m benchmarks.manopt CLONE [NAME ...] [--seeds 3]

CLONE is a checkout of github.com/NicolasBoumal/manopt. The figure is the CPU time of the call, which includes
reading and compiling the library's files, but not starting the process. Neither side draws. Their random numbers
differ, and so do their counts of iterations, which is why several seeds are averaged. An example that fails on
either side is not counted.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import measure
from tools import octave

_DRAWING = """
    alpha axes axis bar box caxis cla clf close colorbar colormap daspect drawnow figure fill gca gcf get
    grid hist histogram hold imagesc legend line loglog pause plot plot3 quiver scatter scatter3 semilogx
    semilogy set spy stairs stem subplot surf text title view xlabel xlim ylabel ylim zlabel
"""
_NOTHING = "function varargout = {}(varargin)\nvarargout = num2cell(zeros(1, nargout));\nend\n"
# These run all the others, need a GPU, are another's old name, and stop at once for want of a toolbox.
_SKIPPED = "run_all_examples using_gpu positive_definite_karcher_mean low_rank_tensor_completion_embedded"
_RUN = """warning('off', 'all'); addpath(genpath('{clone}/manopt'), '{clone}/examples'); rng({seed});
began = cputime; evalc('{name};'); fprintf('\\n%.6f\\n', cputime - began);"""


def _ours(code: str, folder: str) -> str:
    (script := Path(folder, "batch.m")).write_text(code, encoding="utf-8")
    command = [sys.executable, "-m", "mgpu_kernel.cli", "run", "--device", "cpu", str(script)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def seconds(run: Callable[[str, str], str], clone: Path, name: str, seeds: int) -> float | None:
    """The mean over some seeds, or None if the example fails."""
    with tempfile.TemporaryDirectory() as folder:
        for each in _DRAWING.split():
            Path(folder, f"{each}.m").write_text(_NOTHING.format(each), encoding="utf-8")
        try:
            quoted = str(clone).replace("'", "''")
            scripts = (_RUN.format(clone=quoted, name=name, seed=seed + 1) for seed in range(seeds))
            return statistics.mean(float(run(each, folder).split()[-1]) for each in scripts)
        except subprocess.CalledProcessError:
            return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("only", nargs="*", help="run only the examples whose name holds one of these")
    parser.add_argument("--seeds", type=int, default=3, help="how many runs of each to average")
    options = parser.parse_args()
    clone, times = options.clone.resolve(), []
    measure.head("Example", "Ours, s", "Octave, s", "Speed-up")
    for name in sorted(file.stem for file in clone.glob("examples/*.m") if file.stem not in _SKIPPED.split()):
        if measure.chosen(name, options.only):
            theirs = seconds(octave.run, clone, name, options.seeds)
            ours = theirs and seconds(_ours, clone, name, options.seeds)
            if ours and theirs:
                times.append((ours, theirs))
                measure.row(name, *map(measure.figure, (ours, theirs, theirs / ours)))
            else:
                measure.row(name, "fails" if theirs else "", measure.figure(theirs) or "fails", "")
    measure.summary("Speed-up", (theirs / ours for ours, theirs in times))
    print(
        "In all: ours {:.1f} s, Octave {:.1f} s".format(
            *(sum(each[side] for each in times) for side in (0, 1))
        )
    )


if __name__ == "__main__":
    main()
