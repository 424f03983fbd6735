"""Environment variables, the shell, and the name of the running file."""

from __future__ import annotations

import contextlib
import os
import subprocess
from pathlib import Path

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.files.disk_access import builtin
from mgpu_kernel.runtime import context, open_files
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.objects.members import viewpoint
from mgpu_kernel.runtime.stack_trace import call_stack
from mgpu_kernel.runtime.values import Value, to_str


@builtin("getenv")
def getenv(name: Value) -> str:
    """getenv(name) is the value of an environment variable, or '' if it is not set.

    Example:
        assert(isempty(getenv('NO_SUCH_VARIABLE')))
    """
    return os.environ.get(to_str(name), "")


@builtin("setenv")
def setenv(name: Value, value: Value = "") -> None:
    """setenv(name, value) sets an environment variable, for this process and the commands that it runs.

    Example:
        setenv('MY_RUN', '7')
        assert(strcmp(getenv('MY_RUN'), '7')), unsetenv('MY_RUN')
    """
    if not to_str(name) or "=" in to_str(name):
        raise MatlabError("MATLAB:setenv:invalidName", "The name must not be empty or contain '='.")
    os.environ[to_str(name)] = to_str(value)


@builtin("unsetenv")
def unsetenv(name: Value) -> None:
    """unsetenv(name) removes an environment variable.

    Example:
        setenv('MY_RUN', '7'), unsetenv('MY_RUN')
        assert(~isenv('MY_RUN'))
    """
    os.environ.pop(to_str(name), None)


@builtin("isenv")
def isenv(name: Value) -> bool:
    """isenv(name) is true if an environment variable is set.

    Example:
        assert(~isenv('NO_SUCH_VARIABLE'))
    """
    return to_str(name) in os.environ


def _stop(process: subprocess.Popen[str]) -> None:
    """End a command's shell and whatever that started."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    process.kill()


@builtin("system", "unix", "dos")
def system(command: Value, echo: Value = None, *, nargout: int) -> Value:
    """[status, output] = system(command) runs a command in the system's shell, with no keyboard input.

    Its output is shown, unless you ask for it and do not add '-echo'. A final & does not wait.

    Example:
        [status, output] = system('echo hello');
        assert(status == 0 && strcmp(strtrim(output), 'hello'))
    """
    shown = echo is not None and parse_choice(echo, ["-echo"]) or nargout < 2
    active, text, lines = context.active, to_str(command), []
    open_files.table().finish_run()  # the command may read a file that is still open
    output = subprocess.DEVNULL if text.rstrip().endswith("&") else subprocess.PIPE
    with subprocess.Popen(
        text, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if shown:
                    active.write(line)
                    active.console.flush()
            process.wait()
        except BaseException:
            _stop(process)
            raise
    active.catalog.refresh()
    return process.returncode if process.returncode >= 0 else 128 - process.returncode, "".join(lines)


@builtin("_shell_escape")
def shell_escape(command: Value) -> None:
    """!command runs the rest of the line as system does.

    Example:
        assert(contains(evalc('!echo hello'), 'hello'))
    """
    system(command, nargout=0)


@builtin("mfilename")
def mfilename(option: Value = None) -> str:
    """mfilename is the name of the running file, and '' in a cell. mfilename('fullpath') adds its folder.

    Example:
        writelines('name = mfilename;', 'probe.m'), probe
        assert(strcmp(name, 'probe'))
    """
    if option is not None and to_str(option) == "class":
        return getattr(viewpoint(), "class_name", "")
    file = next((place.file for place in call_stack() if place.file), "")
    if not file or option is None:
        return Path(file).stem
    kind, path = parse_choice(option, ["fullpath", "fullpathext"]), Path(file).absolute()
    return {"fullpath": str(path.with_suffix("")), "fullpathext": str(path)}[kind]
