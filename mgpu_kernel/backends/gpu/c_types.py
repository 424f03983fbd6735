"""A quicker first use of each of wgpu's C types.

To parse a type's name, cffi declares all 300 of the header's typedefs again. That takes 7 ms, and a start meets
40 types. Only the typedefs that the name mentions can change how it is parsed.
"""

from __future__ import annotations

import copy
import re
from typing import Any


def skip_unused_typedefs(ffi: Any) -> None:
    """It does nothing with a cffi whose parser is laid out in another way."""
    parser = getattr(ffi, "_parser", None)
    parse_fully = getattr(type(parser), "_parse", None)
    if parser is None or parse_fully is None or not hasattr(parser, "_declarations"):
        return

    def parse(source: str) -> Any:
        mentioned = {f"typedef {word}" for word in re.findall(r"\w+", source)}
        narrow = copy.copy(parser)
        narrow._declarations = dict.fromkeys(mentioned & parser._declarations.keys())
        return parse_fully(narrow, source)

    parser._parse = parse
