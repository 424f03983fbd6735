"""Sliders, buttons and their kin, and the description from which a front end makes a widget of each."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.callbacks import fire, tell_listeners
from mgpu_kernel.graphics.containers import box_of
from mgpu_kernel.graphics.kinds import DEFAULTS, FONT, define_kind, listed
from mgpu_kernel.graphics.objects import Graphic
from mgpu_kernel.graphics.properties import column_of, lines_of
from mgpu_kernel.graphics.thinning import flat
from mgpu_kernel.runtime import indexing
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Cell, Value, is_text, normalize, numel, to_float, to_str

_SLIDER_STEPS = 1000
_ANY = FONT | listed(
    """Position=100,100,100,22 Units=pixels Enable=on Tooltip,TooltipString,KeyPressFcn,KeyReleaseFcn= Layout=?
    OuterPosition=? BackgroundColor=.94,.94,.94 FontColor=0,0,0 HorizontalAlignment=left"""
)
_WORDED = "Text,Icon= IconAlignment=left WordWrap=off VerticalAlignment=middle Interpreter=none"
_CHANGING = "ValueChangedFcn,ValueChangingFcn="
_NUMBER = f"""{_CHANGING} Value=0 Limits=-inf,inf RoundFractionalValues,AllowEmpty=off ValueDisplayFormat=%11.4g
    Editable,LowerLimitInclusive,UpperLimitInclusive=on Placeholder="""
_SCALE = (
    f"{_CHANGING} Value=0 Limits=0,100 MajorTicks,MinorTicks,MajorTickLabels,Step=[] Orientation=horizontal"
)
_CHOICE = (
    f"{_CHANGING} Value,Items=? ItemsData=[] ValueIndex=1 Editable,Multiselect=off Placeholder,ClickedFcn="
)
# Type: its class, the sort of widget, and its own properties
COMPONENTS = {
    "uislider": ("Slider", "slider", _SCALE),
    "uiknob": ("Knob", "slider", _SCALE),
    "uigauge": ("Gauge", "gauge", f"{_SCALE} ScaleColors,ScaleColorLimits=[]"),
    "uibutton": ("Button", "button", f"{_WORDED} Text=Button ButtonPushedFcn="),
    "uistatebutton": ("StateButton", "toggle", f"{_WORDED} {_CHANGING} Value=0"),
    "uitogglebutton": ("ToggleButton", "toggle", f"{_WORDED} Value=0"),
    "uicheckbox": ("CheckBox", "checkbox", f"{_WORDED} {_CHANGING} Value=0"),
    "uiradiobutton": ("RadioButton", "checkbox", f"{_WORDED} Value=0"),
    "uilabel": ("Label", "label", f"{_WORDED} Text=Label"),
    "uieditfield": ("EditField", "text", f"{_CHANGING} Value,Placeholder= Editable=on"),
    "uitextarea": ("TextArea", "lines", f"{_CHANGING} Value,Placeholder= Editable,WordWrap=on"),
    "uinumericeditfield": ("NumericEditField", "number", _NUMBER),
    "uispinner": ("Spinner", "number", f"{_NUMBER} Step=1"),
    "uidropdown": ("DropDown", "dropdown", _CHOICE),
    "uilistbox": ("ListBox", "list", _CHOICE),
    "uitable": (
        "Table",
        "table",
        """Data,ColumnEditable,ColumnFormat,ColumnSortable=[] ColumnName,RowName=numbered ColumnWidth=auto
        RowStriping=on Position=20,20,300,300 ForegroundColor=0,0,0 CellEditCallback,CellSelectionCallback=""",
    ),
    "uiswitch": ("Switch", "switch", f"{_CHOICE} Orientation=horizontal"),
}
STYLES = {
    "pushbutton": "button", "togglebutton": "toggle", "checkbox": "checkbox", "radiobutton": "checkbox",
    "edit": "text", "text": "label", "slider": "slider", "listbox": "list", "popupmenu": "dropdown", "frame": "",
}  # fmt: skip
for _kind, (_name, _, _own) in COMPONENTS.items():
    define_kind(_kind, f"matlab.ui.control.{_name}", _ANY, _own)
define_kind(
    "uicontrol",
    "matlab.ui.control.UIControl",
    _ANY,
    """Style=pushbutton String,Callback= Value,Min=0 Max,ListboxTop=1 SliderStep=0.01,0.1 Position=20,20,60,20
    ForegroundColor=0,0,0 CData=[] Extent=0,0,60,20 HorizontalAlignment=center""",
)
define_kind(
    "uimenu",
    "matlab.ui.container.Menu",
    "Text,Accelerator,Tooltip,MenuSelectedFcn= Checked,Separator=off Enable=on Position=1 ForegroundColor=0,0,0",
)


class Widget(NamedTuple):
    """`sort` is one of those in `COMPONENTS`, such as slider, button or table."""

    identity: int
    sort: str
    state: dict[str, Any]  # label, enabled and value; for some sorts low, high and step, or items
    changed: Callable[[Any], None]  # to be run in the session, with the user's new value


class Control(Graphic):
    """A component of `uifigure`'s family. Text properties keep their letter case."""

    @property
    def sort(self) -> str:
        return COMPONENTS[self.kind][1]

    def compute(self, name: str) -> Value:
        if name == "Items":
            return Cell.of(["Off", "On"] if self.sort == "switch" else [f"Option {at}" for at in range(1, 5)])
        if name == "Value":
            data, at = self["ItemsData"] if numel(self["ItemsData"]) else self["Items"], self["ValueIndex"]
            if not numel(data):
                return data
            return data.items()[int(at) - 1] if isinstance(data, Cell) else indexing.index(data, [at])
        return self["Position"] if name == "OuterPosition" else super().compute(name)

    def read(self, name: str) -> Value | None:
        value = super().read(name)
        is_logical = name == "Value" and self.kind != "uicontrol" and self.sort in ("toggle", "checkbox")
        return bool(value) if is_logical else value

    def write(self, name: str, value: Value) -> None:
        if name == "Value" and "Items" in DEFAULTS[self.kind]:
            self.props["ValueIndex"] = self._index_of(value)
        elif name == "Items":
            self.props |= {"Items": Cell.of(lines_of(value)), "ValueIndex": 1.0}
        elif name in ("Value", "Text", "Placeholder", "Tooltip") and is_text(value):
            self.props[name] = to_str(value)
        else:
            super().write(name, value)
        if name == "Limits":
            self.props["Value"] = float(np.clip(self["Value"], *self["Limits"].flat))

    def _index_of(self, value: Value) -> float:
        for at in range(1, numel(self["Items"]) + 1):
            candidate = Control(self.kind, props=self.props | {"ValueIndex": float(at)})["Value"]
            if call_builtin("isequal", normalize(candidate), value):
                return float(at)
        raise MatlabError(
            "MATLAB:ui:valueNotInItems", "'Value' must be an element of 'Items' or 'ItemsData'."
        )

    def state(self) -> dict[str, Any]:
        own = DEFAULTS[self.kind]
        state: dict[str, Any] = {"label": " ".join(lines_of(self["Text"])) if "Text" in own else ""}
        if "Items" in own:
            return state | {"items": lines_of(self["Items"]), "value": int(self["ValueIndex"]) - 1}
        if "Limits" in own:
            low, high = map(float, self["Limits"].flat)
            usual = 1.0 if self.sort == "number" else (high - low) / _SLIDER_STEPS
            step = to_float(self["Step"]) if numel(self.props.get("Step", "")) else usual
            return state | {"low": low, "high": high, "step": step, "value": to_float(self["Value"])}
        if self.sort in ("text", "lines"):
            return state | {"value": "\n".join(lines_of(self["Value"]))}
        return state | ({"value": bool(self["Value"])} if "Value" in own else {})

    def user_sets(self, value: Any) -> None:
        if self.sort == "button":
            fire(self, "ButtonPushedFcn")
            return
        before = self.read("Value")
        if "Items" in DEFAULTS[self.kind]:
            self.set("ValueIndex", value + 1.0)
        else:
            is_whole = self.props.get("RoundFractionalValues") == "on"
            given = column_of(value.split("\n")) if self.sort == "lines" else value
            self.set("Value", float(round(value)) if is_whole else given)
        fire(self, "ValueChangingFcn", Value=self.read("Value"))
        fire(self, "ValueChangedFcn", Value=self.read("Value"), PreviousValue=before)
        self._choose_in_group()

    def _choose_in_group(self) -> None:
        group = self.parent
        if (
            not self.deleted
            and group
            and group.kind == "uibuttongroup"
            and self.sort in ("toggle", "checkbox")
        ):
            before = next((each for each in buttons_of(group) if each is not self and each["Value"]), self)
            group.set("SelectedObject", self)
            fire(group, "SelectionChangedFcn", OldValue=before, NewValue=self)


class StyledControl(Control):
    """A `uicontrol`, whose Style says what it is."""

    @property
    def sort(self) -> str:
        return STYLES[self["Style"]]

    def state(self) -> dict[str, Any]:
        words, number = lines_of(self["String"]), float(next(iter(flat(self["Value"])), 0))
        if self.sort == "slider":
            low, high = to_float(self["Min"]), to_float(self["Max"])
            given = flat(self["SliderStep"])[0] if "SliderStep" in self.props else 1 / _SLIDER_STEPS
            return {
                "label": "",
                "low": low,
                "high": high,
                "step": float(given) * (high - low),
                "value": number,
            }
        if self.sort in ("dropdown", "list"):
            items = words[0].split("|") if is_text(self["String"]) else words
            return {"label": "", "items": items, "value": max(int(number) - 1, 0)}
        if self.sort == "text":
            return {"label": "", "value": " ".join(words)}
        return {"label": " ".join(words)} | (
            {"value": number == self["Max"]} if self.sort in ("toggle", "checkbox") else {}
        )

    def user_sets(self, value: Any) -> None:
        if self.sort == "text":
            self.set("String", value)
        elif self.sort in ("toggle", "checkbox"):
            self.set("Value", self["Max" if value else "Min"])
        elif self.sort != "button":
            self.set("Value", value + 1.0 * (self.sort != "slider"))
        tell_listeners(self, "ContinuousValueChange")
        fire(self, "Callback")
        self._choose_in_group()


class Menu(Control):
    """Each item that does something is a button, named after the menus above it."""

    @property
    def sort(self) -> str:
        return "button" if "MenuSelectedFcn" in self.props else ""

    def state(self) -> dict[str, Any]:
        above = self.parent.state()["label"] + ": " if isinstance(self.parent, Menu) else ""
        return {"label": above + self["Text"].replace("&", "") + " ✓" * (self["Checked"] == "on")}

    def user_sets(self, value: Any) -> None:
        fire(self, "MenuSelectedFcn")


def buttons_of(group: Graphic) -> list[Graphic]:
    return [
        each for each in group.children if isinstance(each, Control) and each.sort in ("toggle", "checkbox")
    ]


def _shown_in(holder: Graphic) -> list[Control]:
    found = []
    for child in holder.children:
        if child.kind.startswith("ui") and child["Visible"] == "on":
            found += [child] if isinstance(child, Control) and child.sort else []
            found += _shown_in(child)
    return found


def _widget(control: Control) -> Widget:
    def changed(value: Any) -> None:
        if not control.deleted:
            control.user_sets(value)

    return Widget(
        id(control), control.sort, control.state() | {"enabled": control["Enable"] == "on"}, changed
    )


def rows_of(figure: Graphic) -> list[list[Widget]]:
    """A figure's controls from top to bottom. Those that stand level with one another share a row."""
    shown = _shown_in(figure)
    boxes = {each: (0.0, 2.0, 0.0, 0.0) if isinstance(each, Menu) else box_of(each) for each in shown}
    levels, level = {}, np.inf
    for each in sorted(shown, key=lambda each: -(boxes[each][1] + boxes[each][3] / 2)):
        _, bottom, _, height = boxes[each]
        level = level if bottom + height / 2 >= level else bottom
        levels[each] = level
    rows = itertools.groupby(levels, levels.__getitem__)
    return [[_widget(each) for each in sorted(row, key=lambda each: boxes[each][0])] for _, row in rows]
