"""What the mouse and the keys do to a figure: turning, panning, zooming, reading points, and callbacks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mgpu_kernel.graphics import render
from mgpu_kernel.graphics.callbacks import fire
from mgpu_kernel.graphics.colors import INK, WHITE
from mgpu_kernel.graphics.figures import Figure, root
from mgpu_kernel.graphics.limits import SCREEN_PIXELS, figure_pixels, unit_pixels
from mgpu_kernel.graphics.picking import data_at, nearest
from mgpu_kernel.graphics.properties import row
from mgpu_kernel.graphics.thinning import host
from mgpu_kernel.runtime.values import numel

if TYPE_CHECKING:
    from mgpu_kernel.graphics.scene import Scene

_DEGREES_A_PIXEL = 0.5
_CLICK_PIXELS = 4  # a shorter drag is a click
_SELECTIONS = {1: "normal", 2: "extend", 3: "alt"}


class Gesture(NamedTuple):
    """Places are shares of the picture, from its lower left."""

    action: str  # press, move, release, wheel, reset or key
    x: float
    y: float
    button: int = 0  # 1, 2 or 3; 0 while none is down
    amount: float = 0.0  # of a wheel: notches towards the user
    key: str = ""


@dataclass
class Grip:
    """The axes under a press, as they were then."""

    scene: Scene
    start: np.ndarray  # pixels
    view: np.ndarray


def scene_at(figure: Figure, pixel: np.ndarray) -> Scene | None:
    """The axes that are nearest to a pixel, laid out as in the picture."""

    def distance(scene: Scene) -> float:
        box = scene.canvas.bbox
        return float(np.hypot(*np.maximum(np.maximum(box.p0 - pixel, pixel - box.p1), 0)))

    with render.drawing(figure) as (page, drawn):
        page.draw_without_rendering()
    return min(
        (scenes[axes.on_right] for axes, scenes in reversed(drawn.items())), key=distance, default=None
    )


def _show_box(scene: Scene, corners: np.ndarray) -> None:
    """Make a box of pixels fill the axes."""
    if scene.axes.kind == "axes":
        for letter, ends in zip("XY", scene.canvas.transData.inverted().transform(corners).T, strict=True):
            if np.isfinite(ends).all() and np.ptp(ends) > 1e-12 * np.abs(ends).max():
                scene.host.set(letter + "Lim", np.sort(ends)[None])


def _zoom(scene: Scene, pixel: np.ndarray, factor: float) -> None:
    if scene.is_3d:
        scene.host.set("CameraViewAngle", float(np.clip(scene.host["CameraViewAngle"] * factor, 0.05, 60)))
    else:
        _show_box(scene, pixel + (scene.canvas.bbox.get_points() - pixel) * factor)


def _drag(grip: Grip, pixel: np.ndarray, tool: str, is_over: bool) -> None:
    scene, moved = grip.scene, pixel - grip.start
    if tool == "rotate3d" or scene.is_3d:
        azimuth, elevation = grip.view - moved * _DEGREES_A_PIXEL
        scene.host.set("View", row((azimuth + 180) % 360 - 180, np.clip(elevation, -90, 90)))
    elif tool != "zoom":
        _show_box(scene, scene.canvas.bbox.get_points() - moved)
    elif is_over:
        _show_box(scene, np.array([grip.start, pixel]))


def _hide_tip(scene: Scene) -> None:
    if tip := scene.axes.existing("DataTip"):
        tip.destroy()
    scene.axes.figure.changed = True


def _read_point(scene: Scene, pixel: np.ndarray) -> None:
    _hide_tip(scene)
    if found := nearest(scene, pixel):
        _, point, value = found
        lines = [
            f"{letter} {number:.5g}" for letter, number in zip("XYZ"[: 2 + scene.is_3d], point, strict=False)
        ]
        lines += [] if value is None else ["Value " + " ".join(f"{each:.5g}" for each in host(value).flat)]
        style = {"BackgroundColor": WHITE, "EdgeColor": INK, "FontSize": 9.0, "Interpreter": "none"}
        scene.axes.part("DataTip").props |= style | {"String": "\n".join(lines), "Position": point[None]}


def _key(figure: Figure, key: str) -> None:
    character = {"Enter": "\r", "Escape": "\x1b"}.get(key, key if len(key) == 1 else "")
    name = {"Enter": "return", " ": "space"}.get(key, key.lower())
    name = name.removeprefix("arrow") + "arrow" * name.startswith("arrow")
    figure.props |= {"CurrentCharacter": character, "currentkey": name}
    for callback in ("WindowKeyPressFcn", "KeyPressFcn"):
        fire(figure, callback, Character=character, Key=name)


def _call_back(figure: Figure, gesture: Gesture, scene: Scene | None, pixel: np.ndarray) -> bool:
    """Run the user's own callbacks for the mouse, and say whether they take the place of the usual effect."""
    if gesture.action == "wheel":
        return fire(figure, "WindowScrollWheelFcn", VerticalScrollCount=gesture.amount)
    if gesture.action == "press":
        figure.props["SelectionType"] = _SELECTIONS.get(gesture.button, "normal")
        fire(figure, "WindowButtonDownFcn")
        found = scene and nearest(scene, pixel)
        hit = found.plot if found and found.plot["HitTest"] == "on" else scene.host if scene else figure
        figure.props["CurrentObject"] = hit
        point = scene.host["CurrentPoint"][:1] if scene else row(0, 0, 0)
        fire(hit, "ButtonDownFcn", Button=float(gesture.button), IntersectionPoint=point)
    elif gesture.action != "reset":
        fire(figure, "WindowButtonMotionFcn" if gesture.action == "move" else "WindowButtonUpFcn")
    own = [figure["WindowButtonDownFcn"], *(each["ButtonDownFcn"] for each in figure.walk())]
    return not figure["mousetool"] and any(map(numel, own))


def handle(picture: str, gesture: Gesture) -> None:
    screen = root().screen
    figure = screen.figure_in(picture)
    if figure is None:
        return
    size = np.array(figure_pixels(figure))
    pixel, grip = size * (gesture.x, gesture.y), figure.grip
    scene = grip.scene if grip and gesture.action in ("move", "release") else scene_at(figure, pixel)
    figure.props["CurrentPoint"] = (
        pixel / unit_pixels(figure, *(size if figure["Units"] == "normalized" else SCREEN_PIXELS))[:2]
    )[None]
    if scene:
        scene.host.props["CurrentPoint"] = np.tile(data_at(scene, pixel), (2, 1))
        if gesture.action == "press":
            figure.current, figure.grip = scene.host, Grip(scene, pixel, scene.host["View"].ravel())
    was_changed = figure.changed
    if figure.listener is not None:
        figure.grip = None
        figure.listener(gesture, scene.host["CurrentPoint"][0] if scene else pixel)
    elif gesture.action == "key":
        _key(figure, gesture.key)
    elif not _call_back(figure, gesture, scene, pixel) and scene and not figure.deleted:
        _navigate(figure, gesture, scene, pixel)
    if gesture.action == "release":
        figure.grip = None
    if (
        figure.changed and not was_changed and not figure.deleted
    ):  # in its own picture, whatever cell is running
        figure.changed = False
        screen.paint(figure)


def _navigate(figure: Figure, gesture: Gesture, scene: Scene, pixel: np.ndarray) -> None:
    scene.host.remember_home()
    grip, tool = figure.grip, figure["mousetool"]
    if gesture.action == "reset":
        scene.host.go_home()
        _hide_tip(scene)
    elif gesture.action == "wheel":
        _zoom(scene, pixel, 1.2**gesture.amount)
    elif grip is None or gesture.action == "press":
        return
    elif np.hypot(*pixel - grip.start) > _CLICK_PIXELS:
        _drag(grip, pixel, tool, gesture.action == "release")
    elif gesture.action == "release" and tool == "zoom":
        _zoom(scene, pixel, 0.5 if gesture.button == 1 else 2)
    elif gesture.action == "release":
        _read_point(scene, pixel)
