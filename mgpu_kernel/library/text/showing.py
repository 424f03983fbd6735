"""disp, display and format."""

from __future__ import annotations

import re

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.text.inputs import char_matrix
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.display import disp_text, show
from mgpu_kernel.runtime.display.numbers import rational_text
from mgpu_kernel.runtime.display.style import NUMERIC_FORMATS, Style, current_style
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.stack_trace import call_stack
from mgpu_kernel.runtime.values import Value, is_text, string, to_floats, to_int, to_str

builtin = topic("Text", of_strings=True)


@builtin("disp", lazy=True, prints=True)
def disp(value: Value) -> None:
    """disp(X) prints a value without its name.

    Example:
        assert(strcmp(evalc('disp(''hi'')'), sprintf('hi\\n')))
    """
    context.active.write(disp_text(value))


@builtin("display", lazy=True)
def display(value: Value, name: Value = None) -> None:
    """display(X) prints a value as a statement without a semicolon does. display(X, name) names it.

    Example:
        x = 7; assert(strcmp(evalc('display(x)'), evalc('x')))
    """
    label = _argument_name() if name is None else to_str(name)
    if not label and is_text(value):
        disp(value)
    else:
        show(label, value)


def _argument_name() -> str:
    """The variable that the running call of `display` names, if its argument is just that."""
    for place in call_stack()[:1]:
        match = re.match(r"display\s*\(\s*([A-Za-z]\w*)\s*\)", place.text[place.column :])
        if match and match[1] in context.active.frame:
            return match[1]
    return ""


@builtin("formattedDisplayText", lazy=True)
def formatted_display_text(value: Value) -> Value:
    """str = formattedDisplayText(X) is what disp prints, as a string.

    Example:
        assert(strtrim(formattedDisplayText(7)) == "7")
    """
    return string(disp_text(value))


@builtin("format")
def set_format(*options: Value, nargout: int) -> Value:
    """format STYLE sets how numbers are shown: short, long, shortG, longG, shortE, longE, shortEng, longEng,
    bank, rat or hex.

    format compact and format loose set the line spacing, and format alone restores the defaults.
    old = format(...) gives the settings before the call, which format(old) restores.

    Example:
        format long
        assert(strcmp(strtrim(evalc('disp(1/8)')), '0.125000000000000'))
    """
    style = current_style()
    before = {"NumericFormat": string(style.numeric), "LineSpacing": string(style.spacing)}
    if len(options) == 1 and isinstance(options[0], dict):
        options = tuple(options[0].values())
    words = [to_str(option).lower() for option in options]
    spacings = [word for word in words if word in ("compact", "loose")]
    numeric = "".join("".join(word for word in words if word not in spacings).split())
    known = {name.lower(): name for name in NUMERIC_FORMATS} | {"rat": "rational", "": style.numeric}
    if numeric == "default" or not (words or nargout):
        style.numeric, style.spacing = Style.numeric, Style.spacing
    elif numeric in known:
        style.numeric, style.spacing = known[numeric], spacings[-1] if spacings else style.spacing
    elif numeric == "+":
        raise unsupported(f"format {' '.join(words)}")
    else:
        raise MatlabError("MATLAB:format:UnknownFormat", f"Unknown command option '{' '.join(words)}'.")
    return before if nargout else None


@builtin("rats", pure=True)
def rats(x: Value, length: Value = 13.0) -> Value:
    """S = rats(X, len) shows each element as a simple fraction of at most len characters (default 13).

    Example:
        assert(strcmp(strtrim(rats(0.75)), '3/4'))
    """
    width = to_int(length)
    return char_matrix(
        ["".join(rational_text(number, width) for number in row) for row in to_floats(x).tolist()]
    )
