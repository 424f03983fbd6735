"""Response plots: panels in the place of the current axes, their options, and the models that they take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.axes import Axes
from mgpu_kernel.graphics.figures import current_axes, figure_of
from mgpu_kernel.graphics.objects import Graphic, column, objects_in
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.control.arrays import members
from mgpu_kernel.library.control.building import from_arrays
from mgpu_kernel.library.control.coefficients import from_input
from mgpu_kernel.library.control.measured import Measured
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.system import builtin, drawing
from mgpu_kernel.library.plotting.commands import axes_for, spec_in, split_targets
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import EMPTY, Cell, Object, Value, is_numeric, is_text, normalize, to_str

GREY = np.full((1, 3), 0.55)
_OPTIONS_CLASS = "plotopts.PlotOptions"
_TEXT = dict.fromkeys(("String", "FontSize", "FontWeight", "FontAngle", "Color", "Interpreter"), EMPTY)
_OPTIONS: dict[str, Value] = {
    "Title": _TEXT, "XLabel": _TEXT, "YLabel": _TEXT, "TickLabel": {"FontSize": EMPTY, "FontWeight": EMPTY},
    "Grid": "off", "XLim": EMPTY, "YLim": EMPTY, "XLimMode": "auto", "YLimMode": "auto", "FreqUnits": "rad/s",
    "FreqScale": "log", "MagUnits": "dB", "MagScale": "linear", "MagVisible": "on", "PhaseUnits": "deg",
    "PhaseVisible": "on", "PhaseWrapping": "off", "PhaseMatching": "off", "PhaseMatchingFreq": 0.0,
    "PhaseMatchingValue": 0.0, "ShowFullContour": "on",
}  # fmt: skip
_NEWER_NAMES = {
    "FrequencyUnit": "FreqUnits", "FrequencyScale": "FreqScale", "MagnitudeUnit": "MagUnits", "XLimits": "XLim",
    "MagnitudeScale": "MagScale", "MagnitudeVisible": "MagVisible", "PhaseUnit": "PhaseUnits", "YLimits": "YLim",
    "PhaseWrappingEnabled": "PhaseWrapping", "PhaseMatchingEnabled": "PhaseMatching",
}  # fmt: skip
_SHARED = frozenset(("XGrid", "YGrid", "XMinorGrid", "YMinorGrid"))


class Request(NamedTuple):
    """The arguments of a function that analyses models."""

    models: list[Model]
    styles: list[dict[str, Value]]  # from each one's line spec
    rest: list[Value]
    settings: Record | None  # options that change the response
    options: Record  # options of the plot
    axes: Axes | None


def _is_options(value: Value) -> bool:
    return isinstance(value, Record) and not isinstance(value, Measured)


def parse_request(
    args: Sequence[Value],
    nargout: int,
    fewest: int = 0,
    most: int = 1,
    *,
    picks_input: bool = False,
    takes_data: bool = False,
) -> Request:
    """The leading models, and the other arguments, of which there are from `fewest` to `most`.

    `num,den` or `A,B,C,D` may stand for one model, and the number of an input may follow the latter.
    With `takes_data`, frequency response data may stand for a model too.
    """
    targets, rest = split_targets(args) if args and isinstance(args[0], Graphic) else ([], list(args))
    if not takes_data and any(isinstance(each, Measured) for each in rest):
        raise MatlabError(
            "Control:general:NotSupportedModelsofClass", "This cannot be used with frequency response data."
        )
    records = {each.class_name == _OPTIONS_CLASS: each for each in rest if _is_options(each)}
    rest = [member for each in rest if not _is_options(each) for member in members(each)]
    models: list[Any] = []
    styles: list[dict[str, Value]] = []
    if len(rest) > 1 and is_numeric(rest[0]):
        count = 4 if len(rest) >= 4 + fewest else 2
        model, rest = from_arrays(*rest[:count]), rest[count:]
        models, styles = (
            [from_input(model, rest.pop(0)) if picks_input and count == 4 and rest else model],
            [{}],
        )
    others = []
    while rest:
        if isinstance(first := rest.pop(0), Model | Measured):
            models.append(first)
            styles.append({})
        elif models and (style := spec_in(first)):
            styles[-1] = style
        else:
            others.append(first)
    if not models:
        raise MatlabError("Control:analysis:NoModel", "The first argument must be a tf, zpk or ss model.")
    if nargout and len(models) > 1:
        raise MatlabError("Control:analysis:RequiresSingleModel", "With outputs, give only one model.")
    if not fewest <= len(others) <= most:
        raise too_few_inputs() if len(others) < fewest else too_many_inputs()
    options = records.get(True) or Record(_OPTIONS_CLASS, _OPTIONS)
    return Request(
        models, styles, others, records.get(False), options, axes_for(targets[0]) if targets else None
    )


class Panel(Axes):
    """Further axes of a chart. They follow the first one's grid, and go when it is cleared."""

    lead: Axes
    room_before: dict[str, Value]  # the properties that placed the first one before it was divided
    divided_by: str

    def __getitem__(self, name: str) -> Value:
        return self.lead[name] if name in _SHARED and name not in self.props else super().__getitem__(name)

    def invalidate(self) -> None:
        if not self.deleted:
            self.lead.props.pop(self.divided_by, None)
            self.lead.props |= self.room_before
            self.lead.links = None
            self.figure.release(self)
        super().invalidate()


class _PanelView(Axes):
    """A panel as a child of its chart. It shares the panel's state, and lists the plots that the chart hides.

    Scripts style responses by their places, and in a Bode diagram each is followed by its two arrows.
    """

    def __init__(self, panel: Axes) -> None:
        self.__dict__ = panel.__dict__

    def read(self, name: str) -> Value | None:
        if name != "Children":
            return super().read(name)
        plots = sorted(self.listed(), key=lambda each: each["HandleVisibility"] != "on")
        arrows = [Graphic("patch", self, {"Visible": "off"}) for _ in range(2 * (self["XScale"] == "log"))]
        return column(each for plot in plots for each in (plot, *arrows))


def _divide(lead: Axes, rows: int, columns: int) -> list[Axes]:
    """Panels row by row, the first of which is the given axes."""
    if rows * columns == 1:
        return [lead]
    name = "Position" if "Position" in lead.props else "OuterPosition"
    (left, bottom, width, height), panels = lead[name].flat, [lead]
    before, filled = {name: lead.props[name]} if name in lead.props else {}, 0.9 if name == "Position" else 1
    lead.parts = lead.parts or {}
    for at in range(1, rows * columns):
        panel = Panel("axes", lead.figure, {"NextPlot": "add", "Units": lead["Units"]})
        panel.lead, panel.room_before, panel.divided_by, panel.cell = lead, before, name, lead.cell
        lead.parts[f"Panel{at}"] = lead.figure.adopt(panel)
        panels.append(panel)
    for at, each in enumerate(panels):
        corner = left + at % columns * width / columns, bottom + (rows - 1 - at // columns) * height / rows
        each.props[name] = np.array([[*corner, width / columns * filled, height / rows * filled]])
        each.links = {"X": panels}
    return panels


class Chart(Object):
    """What `bodeplot` and its kin give. A change of its options draws it again."""

    class_name = "controllib.chart.ResponsePlot"
    outlives_session = False

    def __init__(self, request: Request, draw: Callable[[Chart], None]) -> None:
        self.request, self.options, self._draw = request, request.options, draw
        self.lead = request.axes or current_axes()
        self._drawn: list[Graphic] = []
        self._colors: list[Value] = []
        self._redraw()

    def _redraw(self) -> None:
        for plot in self._drawn:
            plot.destroy()
        hold, lead = self.lead["NextPlot"], self.lead
        if not lead.plots() if self._drawn else hold != "add":
            lead.reset()
        self._colors = self._colors or [
            each["Color"] if "Color" in each else lead.next_color() for each in self.request.styles
        ]
        lead.props["NextPlot"] = "add"
        try:
            self._draw(self)
        finally:
            lead.props["NextPlot"] = hold
        figure_of(lead).current, lead.chart_parts = lead, self._parts

    def _parts(self) -> list[Graphic]:
        labels = self.lead.part("Title"), self.panels[-1].part("XLabel"), self.lead.part("YLabel")
        return [*map(_PanelView, self.panels), *labels]

    @property
    def graphic(self) -> Axes:
        """What `title(h, ...)` and its kin act on."""
        return self.lead

    def is_on(self, name: str) -> bool:
        value = self.options.fields[name]
        return to_str(value).lower() == "on" if is_text(value) else bool(value)

    def word(self, name: str) -> str:
        return to_str(self.options.fields[name]).lower()

    def arrange(
        self, title: str, x_label: str, y_labels: Sequence[str], columns: int = 1, **props: Value
    ) -> None:
        """Make a row of panels for each y label, unless held axes have them."""
        lead, fields, self._columns = self.lead, self.options.fields, columns
        self.panels = [
            lead,
            *(each for each in (lead.parts or {}).values() if isinstance(each, Panel) and not each.deleted),
        ]
        if len(self.panels) != len(y_labels) * columns:
            for extra in self.panels[1:]:
                extra.invalidate()
            self.panels = _divide(lead, len(y_labels), columns)
        if self.is_on("Grid"):
            lead.props |= {"XGrid": "on", "YGrid": "on"}
        _label(lead, "Title", title, fields["Title"], 0)
        for at, panel in enumerate(self.panels):
            panel.props |= (
                {"Box": "on"} | props | {name: v for name, v in fields["TickLabel"].items() if given(v)}
            )
            if at % columns == 0:
                _label(panel, "YLabel", y_labels[at // columns], fields["YLabel"], at // columns)
            if at >= len(self.panels) - columns:
                _label(panel, "XLabel", x_label, fields["XLabel"], 0)
            for name, place in (("XLim", at % columns), ("YLim", at // columns)):
                if given(fields[name]):
                    panel.set(name, _pick(fields[name], place))

    def add(self, system: int, command: str, *data: Value, row: int = 0, at: int = 0, **props: Value) -> None:
        """A plot in a model's colour and style. With properties of its own, it stays out of the legend
        unless it is `listed`, and out of `findobj` unless it is `found`."""
        style = {"Color": self._colors[system]} | (
            {"HandleVisibility": "off"} | props if props else self.request.styles[system]
        )
        is_listed, is_found = style.pop("listed", False), style.pop("found", False)
        if is_listed or is_found:
            del style["HandleVisibility"]
        pairs = [each for pair in style.items() for each in pair]
        panel = self.panels[row * self._columns + at]
        for plot in objects_in(call_builtin(command, panel, *map(normalize, data), *pairs)):
            if is_found and not is_listed:
                plot.part("Annotation", "legendentry").set("IconDisplayStyle", "off")
            self._drawn.append(plot)

    def guide(self, command: str, *data: Value, row: int = 0, at: int = 0) -> None:
        """A dotted line for reference."""
        self.add(0, command, *data, row=row, at=at, Color=GREY, LineStyle=":")

    def change(self, options: Record) -> None:
        self.options = options
        self._redraw()

    def get_field(self, name: str) -> Value | None:
        return self.options.get_field(_NEWER_NAMES.get(name, name))

    def set_field(self, name: str, value: Value, owned: bool) -> Value:
        self.change(self.options.set_field(_NEWER_NAMES.get(name, name), value, owned))
        return self


def _pick(value: Value, at: int) -> Value:
    """One panel's share of an option, which may be a cell with one for each."""
    return value.items()[at % value.data.size] if isinstance(value, Cell) else value


def _label(axes: Axes, name: str, text: str, chosen: dict[str, Value], at: int) -> None:
    for key, value in ({"String": text} | {key: each for key, each in chosen.items() if given(each)}).items():
        axes.part(name).set(key, _pick(value, at))


def grid_size(models: Sequence[Model]) -> tuple[int, int]:
    """The most outputs and the most inputs."""
    return max(each.shape[0] for each in models), max(each.shape[1] for each in models)


def output_labels(models: Sequence[Model], label: str) -> list[str]:
    widest = max(models, key=lambda each: each.shape[0])
    if widest.shape[0] == 1:
        return [label]
    return [f"To: {each.name or f'Out({at + 1})'}" for at, each in enumerate(widest.outputs)]


def define_plot(
    name: str, base: str, parse: Callable[..., Request], draw: Callable[[Chart], None], args: str = ""
) -> None:
    """The form of a function that always draws, and gives its chart."""

    @drawing(name)
    @described(
        f"h = {name}(...) draws as {base} does. Axes may come first, and options last; see setoptions.",
        f"ischar(getoptions({name}(ss(-1, 1, 1, 0){args}), 'Grid'))",
    )
    def plot(*args: Value, nargout: int) -> Value:
        chart = Chart(parse(args, 0), draw)
        return chart if nargout else None


@builtin("bodeoptions", "nyquistoptions", "nicholsoptions", "sigmaoptions", "timeoptions", "pzoptions")
def plot_options(preferences: Value = None) -> Value:
    """opts = bodeoptions makes options for response plots, as do its kin: Title, XLabel, YLabel, Grid, XLim, YLim,
    FreqUnits, MagUnits, PhaseUnits, PhaseVisible, PhaseWrapping and more.

    Example:
        opts = bodeoptions; opts.FreqUnits = 'Hz'; bode(tf(1, [1 1]), [1 2]*2*pi, opts);
        assert(isequal(get(findobj(gca, 'Type', 'line'), 'XData'), [1 2])); close
    """
    return Record(_OPTIONS_CLASS, _OPTIONS)


@drawing("getoptions", on=Chart)
def getoptions(chart: Chart, name: Value = None) -> Value:
    """getoptions(h) gives the options of a response plot, and getoptions(h,name) one of them.

    Example:
        assert(strcmp(getoptions(bodeplot(tf(1, [1 1])), 'FreqUnits'), 'rad/s')); close
    """
    return chart.options if name is None else chart.get_field(to_str(name))


@drawing("setoptions", on=Chart)
def setoptions(chart: Chart, *args: Value) -> None:
    """setoptions(h,opts) or setoptions(h,name,value,...) changes a response plot. See bodeoptions.

    Example:
        setoptions(bodeplot(tf(1, [1 1])), 'PhaseVisible', 'off'); assert(isscalar(findobj(gcf, 'Type', 'axes'))); close
    """
    is_whole = bool(args) and isinstance(args[0], Record)
    chart.change((args[0] if is_whole else chart.options).updated(args[is_whole:]))
