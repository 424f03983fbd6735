"""Plots by latitude and longitude. They are on ordinary axes, as a map would have to be downloaded."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.graphics.axes import Axes
from mgpu_kernel.graphics.properties import row
from mgpu_kernel.library.plotting.commands import command, documented, is_data, perform
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import Value, to_str
from mgpu_kernel.runtime.warning_state import warn

_FARTHEST = 85  # degrees of latitude, as in a Mercator map


def _keep_shapes(axes: Axes) -> None:
    """A degree of longitude is as much shorter as it is in the middle of the view."""
    middle = np.clip(axes["YLim"].mean(), -_FARTHEST, _FARTHEST)
    axes.set("DataAspectRatio", row(1 / np.cos(np.radians(middle)), 1, 1))


def _define(name: str, plain: str, has_series: bool) -> None:
    @command(name)
    @documented(
        f"{name}(lat,lon,...) is {plain}(lon,lat,...), on axes that keep shapes. No map is drawn.",
        f"h = {name}([50 51], [0 2]); assert(isequal(h.XData, [0 2])); clf",
    )
    def plot(axes: Axes, first: Value, *others: Value) -> Value:
        args, at = [first, *others], 0 if is_data(first) else 1  # after a table come two names
        while at + 1 < len(args):
            args[at : at + 2] = args[at + 1], args[at]
            following = (k for k in range(at + 2, len(args) - 1) if is_data(args[k]) and is_data(args[k + 1]))
            at = next(following, len(args)) if has_series else len(args)
        plots = call_builtin(plain, axes, *args)
        perform(("xlabel", axes, "Longitude"), ("ylabel", axes, "Latitude"), ("grid", axes, "on"))
        _keep_shapes(axes)
        return plots


_define("geoplot", "plot", has_series=True)
_define("geoscatter", "scatter", has_series=False)


@command("geolimits")
def geolimits(axes: Axes, *limits: Value) -> tuple[Value, Value]:
    """geolimits(latlim,lonlim) sets the view of geoplot and geoscatter. [latlim,lonlim] = geolimits gives it.

    Example:
        geoplot([50 51], [0 2]); geolimits([45 55], [-5 5]); assert(isequal(geolimits, [45 55])); clf
    """
    if limits:
        perform(("ylim", axes, limits[0]), ("xlim", axes, limits[-1]))
        _keep_shapes(axes)
    return axes["YLim"], axes["XLim"]


@command("geobasemap")
def geobasemap(axes: Axes, name: Value) -> None:
    """geobasemap(name) warns that there are no maps, unless the name is 'none'.

    Example:
        geoplot([50 51], [0 2]); geobasemap none; assert(numel(gca().Children) == 1); clf
    """
    if to_str(name) != "none":
        warn(
            "mgpu:geobasemap:noMaps",
            f"The map '{to_str(name)}' is not drawn, as it would have to be downloaded.",
        )
