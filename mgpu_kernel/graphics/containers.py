"""Panels, grids and tabs: where the objects in them lie in the figure."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.graphics.kinds import FONT, define_kind, listed
from mgpu_kernel.graphics.limits import figure_pixels, unit_pixels
from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.graphics.thinning import flat
from mgpu_kernel.runtime.values import Cell, Value, is_text, to_float, to_str

Box = tuple[float, ...]  # left, bottom, width and height, as shares of the figure

CONTAINERS = ("uipanel", "uibuttongroup", "uigridlayout", "uitabgroup", "uitab")
_FITTED = 22.0  # pixels of a grid's row or column whose size is 'fit'
_PANEL = FONT | listed(
    """Position,OuterPosition=0,0,1,1 Units=normalized Layout=? Title,Tooltip,SizeChangedFcn= TitlePosition=lefttop
    BackgroundColor=.94,.94,.94 ForegroundColor=0,0,0 BorderColor,HighlightColor,ShadowColor=.7,.7,.7
    BorderType=line BorderWidth=1 Enable,AutoResizeChildren=on Scrollable=off"""
)
define_kind("uipanel", "matlab.ui.container.Panel", _PANEL)
define_kind("uitab", "matlab.ui.container.Tab", _PANEL)
define_kind(
    "uitabgroup",
    "matlab.ui.container.TabGroup",
    _PANEL,
    "SelectedTab=[] SelectionChangedFcn= TabLocation=top",
)
define_kind(
    "uibuttongroup", "matlab.ui.container.ButtonGroup", _PANEL, "SelectedObject=? SelectionChangedFcn="
)
define_kind(
    "uigridlayout",
    "matlab.ui.container.GridLayout",
    _PANEL,
    "Padding=10,10,10,10 RowSpacing,ColumnSpacing=10",
    dict.fromkeys(("RowHeight", "ColumnWidth"), Cell.of(["1x", "1x"])),
)


def _edges(sizes: Value, count: int, pixels: float, closed: set[int]) -> np.ndarray:
    """Where a grid's rows or columns begin, as shares. Those such as '2x' divide what the fixed ones leave."""
    given = sizes.items() if isinstance(sizes, Cell) else flat(sizes).tolist()
    words = [to_str(each) if is_text(each) else str(to_float(each)) for each in given]
    words += ["1x"] * (count - len(words))
    words = ["0" if at in closed else each for at, each in enumerate(words, 1)]
    weights = np.array([float(each[:-1]) if each.endswith("x") else 0 for each in words])
    fixed = np.array(
        [0 if each.endswith("x") else _FITTED if each == "fit" else float(each) for each in words]
    )
    widths = fixed + weights / (weights.sum() or 1) * max(pixels - fixed.sum(), 0)
    return np.r_[0, widths.cumsum()] / pixels


def _is_drawn(graphic: Graphic) -> bool:
    return any(map(_is_drawn, graphic.children)) if graphic.kind in CONTAINERS else graphic.kind[:2] != "ui"


def _left_to_controls(grid: Graphic, name: str) -> set[int]:
    """The rows or columns that hold only controls. Those stand under the picture, which needs no room for them."""
    held: dict[bool, set[int]] = {True: set(), False: set()}
    for child in grid.children:
        span = flat(child["Layout"][name]).astype(int)
        held[_is_drawn(child)].update(range(span[0], span[-1] + 1))
    return held[False] - held[True]


def _in_grid(child: Graphic, grid: Graphic, pixels: np.ndarray) -> Box:
    rows, columns = (flat(child["Layout"][name]).astype(int) for name in ("Row", "Column"))
    most = {
        name: int(max(flat(each["Layout"][name]).max() for each in grid.children))
        for name in ("Row", "Column")
    }
    closed = {name: _left_to_controls(grid, name) if _is_drawn(child) else set() for name in most}
    down = _edges(grid["RowHeight"], most["Row"], pixels[1], closed["Row"])
    across = _edges(grid["ColumnWidth"], most["Column"], pixels[0], closed["Column"])
    left, top = across[columns[0] - 1], down[rows[0] - 1]
    return left, 1 - down[rows[-1]], across[columns[-1]] - left, down[rows[-1]] - top


def holder_box(graphic: Graphic) -> Box:
    """The part of the figure that an object's position is measured in."""
    holder = graphic.parent
    if holder is None or holder.kind not in CONTAINERS:
        return (0.0, 0.0, 1.0, 1.0)
    if holder.kind == "uitab":  # a picture cannot change tabs, so they stand side by side
        tabs = holder["Parent"].children
        return within(box_of(holder["Parent"]), (tabs.index(holder) / len(tabs), 0, 1 / len(tabs), 1))
    outer = box_of(holder)
    if holder.kind == "uigridlayout":
        return within(outer, _in_grid(graphic, holder, np.multiply(outer[2:], figure_pixels(holder.figure))))
    return outer


def within(outer: Box, inner: Box) -> Box:
    left, bottom, width, height = outer
    return (left + inner[0] * width, bottom + inner[1] * height, inner[2] * width, inner[3] * height)


def unit_shares(graphic: Graphic) -> np.ndarray:
    """The share of what holds an object in one unit of each element of its position."""
    size = np.maximum(np.multiply(holder_box(graphic)[2:], figure_pixels(graphic.figure)), 1)
    return unit_pixels(graphic, *size) / np.tile(size, 2)


def box_of(graphic: Graphic) -> Box:
    if graphic.parent is not None and graphic.parent.kind == "uigridlayout":
        return holder_box(graphic)
    return within(holder_box(graphic), tuple(graphic["Position"].ravel() * unit_shares(graphic)))
