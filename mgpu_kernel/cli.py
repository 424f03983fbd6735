"""The `mgpu` command: run MATLAB from a shell."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import math
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, TextIO

from mgpu_kernel import MatlabError, Session
from mgpu_kernel.engine.plan import Plan
from mgpu_kernel.engine.settings import CHOICES
from mgpu_kernel.errors import ExitStatus
from mgpu_kernel.plan_text import describe_plan, is_wanted
from mgpu_kernel.runtime.context import Console
from mgpu_kernel.syntax.source import code_file

_FAILED, _INTERRUPTED, _PIPE_CLOSED = 1, 130, 141
_FLUSH_SECONDS = 0.1
_BAR_WIDTH = 24


class Terminal(Console):
    """The standard streams. A progress bar is drawn only where a person can see it."""

    def __init__(self) -> None:
        self._bar = ""
        self._next_bar = self._next_flush = 0.0

    def write(self, text: str) -> None:
        self._draw("")
        now = time.monotonic()
        _send(sys.stdout, text, flush=now >= self._next_flush)
        if now >= self._next_flush:
            self._next_flush = now + _FLUSH_SECONDS

    def write_error(self, text: str) -> None:
        self.flush()
        _send(sys.stderr, text, flush=True)

    def flush(self) -> None:
        self._draw("")
        _send(sys.stdout, "", flush=True)

    def ask(self, prompt: str) -> str:
        self.flush()
        try:
            return input(prompt)
        except EOFError:
            return super().ask(prompt)

    def progress(self, key: str, fraction: float | None, label: str) -> None:
        if fraction is None:
            self._draw("")
        elif time.monotonic() >= self._next_bar and sys.stderr.isatty():
            self._next_bar = time.monotonic() + _FLUSH_SECONDS
            _send(sys.stdout, "", flush=True)
            done = min(max(fraction, 0), 1)
            bar = "" if math.isnan(done) else f"[{'#' * round(done * _BAR_WIDTH):<{_BAR_WIDTH}}] {done:4.0%} "
            self._draw(bar + " ".join(label.split())[:44])

    def _draw(self, bar: str) -> None:
        if bar != self._bar:
            _send(sys.stderr, f"\r{bar:<{len(self._bar)}}\r", flush=True)
            self._bar = bar


def _send(stream: TextIO, text: str, *, flush: bool) -> None:
    try:
        stream.write(text)
        if flush:
            stream.flush()
    except OSError as failure:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes it again as it exits
        closed = isinstance(failure, BrokenPipeError)
        raise SystemExit(_PIPE_CLOSED if closed else f"The output could not be written: {failure}") from None


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"mgpu-kernel {version('mgpu-kernel')}")
        raise SystemExit(0)


def _script(name: str) -> str:
    """As in MATLAB, the `.m` or `.mlx` may be left out."""
    if name.endswith(".ipynb"):
        raise argparse.ArgumentTypeError(f"that is a notebook, which `jupyter execute {name}` runs")
    file = code_file(Path(name))
    return str(file) if not os.path.isfile(name) and file.is_file() else name


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--device", choices=CHOICES["device"], help="where array work runs")
    shared.add_argument(
        "--precision", choices=CHOICES["precision"], help="single lets the GPU compute doubles in f32"
    )
    shared.add_argument(
        "--plan", choices=CHOICES["plan"], help="print the plan after the output; --plan alone means on"
    )
    shared.add_argument("--wgsl", action="store_true", help="print the plan with each op's WGSL")
    shared.add_argument(
        "--figures", metavar="DIR", type=os.path.abspath, help="save each figure as a PNG in this folder"
    )
    parser = argparse.ArgumentParser(prog="mgpu", description="Run MATLAB on any GPU through WebGPU.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", parents=[shared], help="run a script, a Live Script or a function file")
    run.add_argument("source", metavar="FILE.m", type=_script)
    evaluate = commands.add_parser("eval", parents=[shared], help="run code")
    evaluate.add_argument("source", metavar="CODE", help="the code, or - to read it from stdin")
    convert = commands.add_parser("convert", help="write a Live Script or a script as a notebook")
    convert.add_argument("source", metavar="FILE", type=Path)
    convert.add_argument("-o", "--output", metavar="FILE.ipynb", type=Path, help="by default, beside FILE")
    scan = commands.add_parser(
        "scan", help="list what a file or a folder uses that is missing, without running it"
    )
    scan.add_argument("source", metavar="PATH", type=Path)
    commands.add_parser("info", help="list the adapters, their limits, and what is missing")
    return parser


def _parse(words: Sequence[str]) -> argparse.Namespace:
    plain = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "--plan" and following not in CHOICES["plan"]:
            word = "--plan=on"  # an optional value of argparse's own would take the FILE.m after it
        elif words[0] == "eval" and re.match(r"-(?!-|h$|$)", word):
            word = f" {word}"  # code such as -2^2, which with a space is no option
        plain.append(word)
    options = _parser().parse_args(plain)
    if options.command == "eval" and options.source == "-":
        options.source = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    return options


def _run(options: argparse.Namespace, terminal: Terminal) -> int:
    asked = options.plan or ("on" if options.wgsl else None)
    session = Session(options.device, precision=options.precision or "exact", plan=asked or "auto")
    session.context.engine.placement.expect_one_run()
    run = session.run_file if options.command == "run" else session.run
    plan, status, is_interrupted = Plan(), 0, False
    try:
        session.configure(device=session.settings.device)
        plan = run(options.source, terminal).plan
    except MatlabError as error:
        plan = error.result.plan if error.result else plan
        if isinstance(error, ExitStatus):
            status = error.status
        else:
            terminal.write_error(f"{error.report()}\n")
            status = _FAILED
    except KeyboardInterrupt as interrupt:
        terminal.write_error(f"\n{session.explain_interrupt(interrupt).report()}\n")
        is_interrupted = True
    try:
        if is_interrupted:
            return _INTERRUPTED
        if asked == "on" and not status or is_wanted(plan, _shown(asked, session.settings.plan)):
            terminal.write(describe_plan(plan, wgsl=options.wgsl))
        if options.figures:
            session.save_figures(options.figures)
        elif sys.stderr.isatty() and _has_figures(session):
            terminal.write_error("The code drew a figure. Add --figures DIR to save it.\n")
        return status
    finally:
        session.perform(session.close, terminal)  # an onCleanup may print


def _scan(path: Path, terminal: Terminal) -> int:
    from mgpu_kernel.library.language import missing_names

    with Session("cpu").active():
        findings = missing_names.scan(path)
    terminal.write(missing_names.report(findings))
    return _FAILED if findings.lacks or findings.unreadable else 0


def _has_figures(session: Session) -> bool:
    from mgpu_kernel.graphics.figures import Figures

    return any(figure.children for figure in session.context.state(Figures).open)


def _shown(asked: str | None, setting: str) -> str:
    """In a shell the plan appears only on request: by an option, or by the script's own `mgpu plan on`."""
    return "off" if asked is None and setting == "auto" else setting


def main(words: Sequence[str] | None = None) -> int:
    terminal = Terminal()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        options = _parse(sys.argv[1:] if words is None else words)
        if options.command == "info":
            terminal.write(Session.describe_machine())
            return 0
        if options.command == "convert":
            from mgpu_kernel.jupyter.conversion import convert

            terminal.write(f"Wrote {convert(options.source, options.output)}\n")
            return 0
        return _scan(options.source, terminal) if options.command == "scan" else _run(options, terminal)
    except MatlabError as error:
        terminal.write_error(f"{error.report()}\n")
        return _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        terminal.flush()


def command() -> NoReturn:
    """As a process of its own, which need not search for garbage among its modules, or take them apart.

    Nor does it wait for a GPU that is starting or for code that is being compiled, since nothing will use them.
    """
    gc.freeze()
    status = main()
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    command()
