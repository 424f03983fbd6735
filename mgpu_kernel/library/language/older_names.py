"""Names from earlier releases that lab sheets still use, and questions about an installation."""

from __future__ import annotations

import os
from pathlib import Path

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import match_word
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, is_text, to_str

builtin = topic("Language")

_RENAMED = {
    "radtodeg": ("rad2deg", "radtodeg(pi) == 180"),
    "degtorad": ("deg2rad", "degtorad(180) == pi"),
    "interp1q": ("interp1", "interp1q([0; 2], [0; 4], 1) == 2"),
    "boolean": ("logical", "islogical(boolean(1))"),
}


def _define(name: str, current: str, example: str) -> None:
    @builtin(name, lazy=True, pure=True)
    @described(f"{name} is an older name of {current}.", example)
    def renamed(first: Value, *rest: Value) -> Value:
        return call_builtin(current, first, *rest)


for _name, _facts in _RENAMED.items():
    _define(_name, *_facts)


@builtin("phase", pure=True)
def phase(values: Value) -> Value:
    """phase(G) is the angle of a vector of complex numbers, without jumps.

    Example:
        assert(norm(phase(exp(2i*(0:3))) - 2*(0:3)) < 1e-14)
    """
    return call_builtin("unwrap", call_builtin("angle", values))


@builtin("fcnchk")
def fcnchk(function: Value, *names: Value) -> Value:
    """fcnchk(f) makes a function of a name or a formula, and leaves a handle as it is.

    Example:
        f = fcnchk('x^2'); assert(f(3) == 9)
    """
    if not is_text(function):
        return function
    if to_str(function).isidentifier() and len(to_str(function)) > 1:
        return call_builtin("str2func", function)
    is_vectorized = bool(names) and match_word(names[-1], ["vectorized"]) and len(to_str(names[-1])) > 1
    text = call_builtin("vectorize", function) if is_vectorized else function
    return call_builtin("inline", text, *names[: len(names) - bool(is_vectorized)])


@builtin("matlabroot")
def matlabroot() -> str:
    """matlabroot is the folder in which this product is installed.

    Example:
        assert(isfolder(matlabroot))
    """
    return str(Path(__file__).parents[2])


@builtin("feature")
def feature(name: Value, setting: Value = None, *, nargout: int) -> Value:
    """feature('numcores') is the number of processors, and feature('DefaultCharacterSet') is 'UTF-8'.

    Example:
        assert(feature('numcores') >= 1)
    """
    known = {"numcores": float(os.cpu_count() or 1), "DefaultCharacterSet": "UTF-8"}
    known |= {"getpid": float(os.getpid()), "ShowFigureWindows": True, "hotlinks": False}
    if match_word(name, ["accel", "jit"]):  # which change only the speed
        return True if nargout else None
    found = known.get(match_word(name, list(known)) or "")
    if found is None or setting is not None and not match_word(setting, ["UTF-8", "UTF8"]):
        raise unsupported(f"The feature '{to_str(name)}'")
    return found


class _Preferences(dict[tuple[str, str], Value]):
    """By group and name. They last for the session."""


@builtin("setpref", "addpref")
def setpref(group: Value, name: Value, value: Value) -> None:
    """setpref(group,name,value) keeps a preference until the session ends.

    Example:
        setpref('lab', 'size', 3); assert(getpref('lab', 'size') == 3)
    """
    context.active.state(_Preferences)[to_str(group), to_str(name)] = value


@builtin("ispref")
def ispref(group: Value, name: Value = None) -> bool:
    """ispref(group,name) tells whether a preference, or any of a group, is set.

    Example:
        assert(~ispref('no', 'such'))
    """
    keys = context.active.state(_Preferences)
    return any(key[0] == to_str(group) and (name is None or key[1] == to_str(name)) for key in keys)


@builtin("getpref")
def getpref(group: Value, name: Value, default: Value = None) -> Value:
    """getpref(group,name,default) is a preference, which is set to the default if it is missing.

    Example:
        assert(getpref('lab', 'other', 2) == 2 && ispref('lab', 'other'))
    """
    if not ispref(group, name):
        if default is None:
            raise MatlabError(
                "MATLAB:getpref:PreferenceDoesNotExist", f"There is no preference '{to_str(name)}'."
            )
        setpref(group, name, default)
    return context.active.state(_Preferences)[to_str(group), to_str(name)]
