"""Where running MATLAB code stands, for the nodes that it makes."""

from __future__ import annotations

import math
import sys
from types import CodeType, FrameType

from mgpu_kernel.compiler import ir
from mgpu_kernel.compiler.unit import Unit
from mgpu_kernel.graph.nodes import Site
from mgpu_kernel.graph.outline import Memo
from mgpu_kernel.runtime.stack_trace import PARTS_OF_CALLER
from mgpu_kernel.syntax import tree
from mgpu_kernel.syntax.source import Source

Place = tuple[Unit, CodeType, int]

_ON_SCALARS = {"mtimes": "times", "mrdivide": "rdivide", "mpower": "power"}
_LONGEST = 30  # characters of an operand that a shader's comment quotes
_sites: Memo[Site | None] = Memo(1024)  # by the ids of code, since hashing code reads all of it


def current_site(bottom: CodeType) -> Site | None:
    """The site of the innermost MATLAB code. None of it is below a frame that runs `bottom`."""
    inner = outer = None
    is_part = False
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and (code := frame.f_code) is not bottom:
        if code.co_filename == "<matlab>":
            outer = outer if is_part else frame  # the part of a cell's code stands for the cell
            inner, is_part = inner or frame, code.co_name in PARTS_OF_CALLER
        frame = frame.f_back
    if inner is None or outer is None:
        return None
    unit, cell = inner.f_globals["__unit__"], outer.f_globals["__unit__"]
    key = (unit, id(inner.f_code), inner.f_lasti, cell, id(outer.f_code), outer.f_lasti)
    here, around = (unit, inner.f_code, inner.f_lasti), (cell, outer.f_code, outer.f_lasti)
    return _sites.get(key, lambda: _site(here, around))


def _site(inner: Place, outer: Place) -> Site | None:
    unit, code, offset = inner
    here, cell = unit.locate(code, offset), outer[0].locate(*outer[1:])
    if here is None or cell is None:
        return None
    where = (
        f"line {here.line}"
        if unit.original is outer[0].original
        else f"{here.function or 'function'}, line {here.line}"
    )
    nodes = unit.nodes_at(code, offset)  # none where a loop is being left
    statement = id(nodes[-1]) if nodes else 0
    label, applied = f"{where}: {here.text.strip()}", application(nodes[0] if nodes else None, unit.source)
    return Site(cell.line, label, unit.target_at(code, offset), statement, offset, *applied)


def application(node: tree.Node | None, source: Source) -> tuple[str, tuple[str, ...]]:
    """The operation that an expression applies, and how each of its operands is written."""
    match node:
        case ir.Operator(name, operands) | tree.Paren(ir.Variable(name), operands):
            return _ON_SCALARS.get(name, name), tuple(_spelling(each, source) for each in operands)
    return "", ()


def _spelling(node: tree.Node, source: Source) -> str:
    match node:
        case ir.Constant(float(value)):
            return f"{value:.15g}" if math.isfinite(value) else ""
        case ir.Variable(name) | tree.Field(_, name):
            return name
    text = source.text[node.span.start : node.span.end] if node.span.end - node.span.start <= _LONGEST else ""
    return text if text.isascii() and text.isprintable() else ""
