"""A figure's controls as ipywidgets."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets

from mgpu_kernel.graphics.controls import Widget
from mgpu_kernel.jupyter.saving import CONTROLS_CLASS, WIDGET_VIEW

_LOG_CHARACTERS = 3000
_LARGEST = 1e300
_MAKERS: dict[str, Callable[[], Any]] = {
    "slider": lambda: ipywidgets.FloatSlider(readout_format=".4g"),
    "gauge": ipywidgets.FloatProgress,
    "button": lambda: ipywidgets.Button(layout={"width": "auto"}),
    "toggle": lambda: ipywidgets.ToggleButton(layout={"width": "auto"}),
    "checkbox": lambda: ipywidgets.Checkbox(indent=False, layout={"width": "auto"}),
    "label": ipywidgets.Label,
    "text": lambda: ipywidgets.Text(continuous_update=False, layout={"width": "10em"}),
    "lines": lambda: ipywidgets.Textarea(continuous_update=False),
    "number": lambda: ipywidgets.BoundedFloatText(layout={"width": "7em"}),
    "dropdown": lambda: ipywidgets.Dropdown(layout={"width": "auto"}),
    "list": lambda: ipywidgets.Select(layout={"width": "auto"}),
    "table": ipywidgets.HTML,
    "switch": ipywidgets.ToggleButtons,
}

# Queues work for the session, in place of any with its key.
Post = Callable[[object, Callable[[], None]], None]


def _traits(widget: Any, state: dict[str, Any]) -> dict[str, Any]:
    """In an order in which each is valid when it is set."""
    traits: dict[str, Any] = {"disabled": not state["enabled"]}
    if "low" in state:
        traits |= {
            "max": min(state["high"], _LARGEST),
            "min": max(state["low"], -_LARGEST),
            "step": state["step"],
        }
    if "items" in state:
        index = state["value"] if state["value"] < len(state["items"]) else None
        traits |= {"options": tuple(state["items"]), "index": index}
    elif isinstance(widget, ipywidgets.Label):
        traits["value"] = state["label"]
    elif isinstance(widget, ipywidgets.Checkbox):  # older front ends take its description for HTML
        traits |= {"description": state["label"].replace("<", "‹"), "value": state["value"]}
    else:
        traits["description"] = state["label"]
        if "value" in state and not (isinstance(state["value"], float) and math.isnan(state["value"])):
            traits["value"] = state["value"]
    return {name: value for name, value in traits.items() if widget.has_trait(name)}


class _Live:
    """One control's widget. Only what the code changes is sent to it, so that it does not jump while dragged."""

    def __init__(self, control: Widget, post: Post) -> None:
        self.control, self._post = control, post
        self.widget = _MAKERS[control.sort]()
        self._known: dict[str, Any] = {}
        self._is_updating = False
        if control.sort == "button":
            self.widget.on_click(lambda _: post(object(), lambda: self.control.changed(None)))
        elif control.sort not in ("label", "gauge", "table"):
            self.widget.observe(self._on_change, "index" if "items" in control.state else "value")

    def _on_change(self, change: Any) -> None:
        def apply() -> None:
            self._known[change.name] = change.new
            self.control.changed(change.new)

        if not self._is_updating and change.new is not None:
            self._post(self, apply)

    def update(self, control: Widget) -> None:
        self.control, traits = control, _traits(self.widget, control.state)
        changed = {
            name: value
            for name, value in traits.items()
            if name not in self._known or self._known[name] != value
        }
        if "options" in changed:
            changed["index"] = traits["index"]
        if "max" in changed and changed["max"] < self.widget.min:
            changed = {"min": traits["min"]} | changed
        self._known, self._is_updating = traits, True
        try:
            for name, value in changed.items():
                setattr(self.widget, name, value)
        finally:
            self._is_updating = False


class Panel:
    """The controls of one figure, and under them what their callbacks print."""

    def __init__(self, post: Callable[[Panel, object, Callable[[], None]], None]) -> None:
        self._post: Post = lambda key, work: post(self, key, work)
        self._live: dict[tuple[int, str], _Live] = {}
        self._rows: list[list[tuple[int, str]]] = []
        self._text = self._picture = ""
        self._log = ipywidgets.HTML()
        self._box = ipywidgets.VBox([self._log])

    def models(self) -> Iterator[str]:
        return (each.widget.model_id for each in list(self._live.values()))

    def update(self, rows: list[list[Widget]]) -> None:
        controls = {(each.identity, each.sort): each for row in rows for each in row}
        for key in self._live.keys() - controls.keys():
            self._live.pop(key).widget.close()
        for key, control in controls.items():
            if key not in self._live:
                self._live[key] = _Live(control, self._post)
            self._live[key].update(control)
        arranged = [[(each.identity, each.sort) for each in row] for row in rows]
        if arranged != self._rows:
            self._rows, before = arranged, self._box.children[:-1]
            lines = [ipywidgets.HBox([self._live[key].widget for key in row]) for row in arranged]
            self._box.children = [*lines, self._log]
            for line in before:
                line.close()

    def log(self, text: str = "", png: str = "") -> None:
        self._text, self._picture = (self._text + text)[-_LOG_CHARACTERS:], png or self._picture
        picture = f'<img src="data:image/png;base64,{self._picture}" width="560">' * bool(self._picture)
        self._log.value = f'<pre style="line-height:1.3;margin:0">{html.escape(self._text)}</pre>{picture}'

    def bundle(self) -> dict[str, Any]:
        """The widget, and the words that a saved notebook keeps in its place."""
        words = "Controls: " + ", ".join(
            each.control.state["label"] or each.control.sort for each in self._live.values()
        )
        return {
            WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": self._box.model_id},
            "text/html": f'<p class="{CONTROLS_CLASS}"><i>{html.escape(words)}. Run the cell to use them.</i></p>',
            "text/plain": words,
        }
