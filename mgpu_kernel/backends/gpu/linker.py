"""Appends to a shader the functions and constants of `wgsl/math/` that it uses.

In those files a definition starts in the first column, and the comment right above it goes with it.
One whose name holds `{T}` or `{C}` is made twice: with f32 and c32, and with f64 and c64.
A file named after a device feature replaces definitions on devices that have the feature.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "wgsl" / "math"
FEATURES = frozenset({"shader-int64", "fused-fma"})
PRECISIONS = (("f32", "c32"), ("f64", "c64"))

COMMENT = re.compile(r"//.*")
NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
DECLARED = re.compile(r"^(?:fn|const|alias|struct) (\w+)", re.MULTILINE)
DEFINITION = re.compile(
    r"^(?://.*\n)*(?:fn|const|alias) .*\n(?:\n*[ })].*\n)*",  # later lines are indented or close a bracket
    re.MULTILINE,
)


@dataclass(frozen=True)
class Definition:
    text: str
    mentions: tuple[str, ...]


def _mentions(source: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(NAME.findall(COMMENT.sub("", source))))


@functools.cache
def _parse(path: Path) -> dict[str, Definition]:
    definitions = {}
    for template in DEFINITION.findall(path.read_text(encoding="utf-8")):
        for text in dict.fromkeys(
            template.replace("{T}", real).replace("{C}", pair) for real, pair in PRECISIONS
        ):
            definitions[DECLARED.findall(text)[0]] = Definition(text, _mentions(text))
    return definitions


@functools.cache
def _library(features: frozenset[str]) -> dict[str, Definition]:
    paths = [path for path in sorted(FOLDER.glob("*.wgsl")) if path.stem not in FEATURES]
    paths += [FOLDER / f"{feature}.wgsl" for feature in sorted(features)]
    return {name: definition for path in paths for name, definition in _parse(path).items()}


@functools.cache
def helper_names() -> frozenset[str]:
    """Every name that linking can add to a shader."""
    return frozenset(_library(FEATURES))


def link(source: str, features: frozenset[str]) -> str:
    """The shader, followed by the helpers that it needs, callers first.

    The shader must declare a uniform `params` in which `zero: u32` is 0 and `one: f32` is 1.
    """
    library = _library(FEATURES & features)
    seen = set(DECLARED.findall(source))
    pending = list(_mentions(source))
    used = []
    for name in pending:
        if name in library and name not in seen:
            seen.add(name)
            used.append(library[name].text)
            pending.extend(library[name].mentions)
    return "\n".join([source.rstrip("\n") + "\n", *used]) if used else source


def without_helpers(source: str, printed: set[str]) -> str:
    """A linked shader for a listing in which some helpers stand already. Its others join `printed`."""
    skipped = []
    for name in DECLARED.findall(source):
        if name in printed:
            skipped.append(name)
            for features in (FEATURES, *(FEATURES - {each} for each in FEATURES), frozenset[str]()):
                source = source.replace("\n" + _library(features)[name].text, "")
        elif name in _library(frozenset()):
            printed.add(name)
    return source + f"\n// As above: {', '.join(skipped)}\n" * bool(skipped)
