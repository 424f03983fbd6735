"""When figures are shown, and which picture in the notebook stands for which figure."""

from __future__ import annotations

import collections
import sys
import time
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics import controls
from mgpu_kernel.graphics.film import Film
from mgpu_kernel.graphics.limits import figure_pixels
from mgpu_kernel.graphics.snapshots import data_bytes, snapshot
from mgpu_kernel.runtime import context

if TYPE_CHECKING:
    from mgpu_kernel.graphics.figures import Figure

SHARPNESS = 1.5  # pixels of an inline image for each pixel of the figure
_DRAWING_SHARE = 0.2  # of an animation's time
_STEERED_SHARE = 0.5  # of the time of one that has controls, where somebody waits to see their effect
_OLD_PICTURES = 16  # that can still be turned and zoomed, after their figure has moved on
_OLD_BYTES = 8 << 20  # the most data that one of those may keep alive
_NAP_SECONDS = 0.02


class Screen:
    """Each run that changes a figure gives it a new picture, which later changes in that run replace."""

    def __init__(self, figures: list[Figure]) -> None:
        self.has_mouse = False  # whether the front end has said that it sends gestures
        self._open = figures
        self._films: dict[Figure, Film] = collections.defaultdict(Film)
        self._pictured: set[Figure] = set()  # in this run
        self._skipped: set[Figure] = set()  # whose latest frame is in their film, but not on the screen
        self._old: dict[str, Figure] = {}  # by picture: a snapshot of what it shows
        self._next_frame = 0.0

    def figure_in(self, picture: str) -> Figure | None:
        live = (each for each in self._open if each.picture == picture and each.children)
        return next(live, self._old.get(picture))

    def show(self, figure: Figure, *, is_final: bool = False) -> None:
        console = context.active.console
        if not (console.rich and figure.children and figure["Visible"] == "on"):
            return
        is_new = not figure.picture or not (console.continues or figure in self._pictured)
        if is_new:
            figure.picture = f"figure-{uuid.uuid4().hex}"
            self._pictured.add(figure)
        figure.changed = False
        self._skipped.discard(figure)
        film = self._films.pop(figure, None) if is_final else None
        is_steered = bool(rows := controls.rows_of(figure))
        self.paint(figure, film.player(figure) if film and film.was_missed and not is_steered else "")
        if is_steered:
            console.show_controls(figure.key, rows, again=is_new)

    def paint(self, figure: Figure, player: str = "") -> None:
        """Draw a figure, or a snapshot of one, into its picture."""
        from mgpu_kernel.graphics import render

        if not any(each.kind == "annotation" for each in figure.children) and not figure.all_axes():
            return
        width, height = figure_pixels(figure)
        bundle = {
            "image/png": render.encode(figure, "png", SHARPNESS),
            "text/plain": f"<Figure {figure.title}>",
        }
        mouse = {
            "picture": figure.picture,
            "asks": figure.listener is not None,
            "hovers": bool(figure["WindowButtonMotionFcn"]),
        }
        metadata: dict[str, Any] = {
            "image/png": {"width": round(width), "height": round(height)},
            "mgpu": mouse,
        }
        context.active.console.show(
            bundle | ({"text/html": player} if player else {}), figure.picture, metadata
        )

    def _changed(self) -> list[Figure]:
        stale = (each for each in self._open if each.changed or each in self._skipped)
        return sorted(stale, key=lambda each: each.number)

    def frame(self, *, may_skip: bool) -> None:
        """Show what has changed, unless it may be skipped and drawing has had its share of the time."""
        console = context.active.console
        if not (self._open and console.rich):
            return
        console.poll()
        changed = self._changed()
        for figure in changed:
            if figure.changed:
                self._films[figure].record(figure)
                self._skipped.add(figure)
                figure.changed = False
        if changed and not (may_skip and time.perf_counter() < self._next_frame):
            # Its fonts load, and tell nothing of the next.
            is_first = "mgpu_kernel.graphics.render" not in sys.modules
            start = time.perf_counter()
            for figure in changed:
                self.show(figure)
                self._films[figure].shown += 1
            share = _STEERED_SHARE if any(map(controls.rows_of, changed)) else _DRAWING_SHARE
            self._next_frame = 0.0 if is_first else start + (time.perf_counter() - start) / share

    def take_events(self) -> None:
        """While code waits: run the callbacks that are due, and show their effect."""
        if self._open and context.active.console.rich:
            context.active.console.poll()
            for figure in self._changed():
                self.show(figure)

    def wait_until(self, is_done: Callable[[], bool], what: str) -> None:
        if not (is_done() or context.active.console.rich):
            raise MatlabError(
                "mgpu:noNotebook", f"{what} waits for the user of a notebook, and there is none here."
            )
        context.active.console.flush()
        while self.take_events() or not is_done():  # type: ignore[func-returns-value]
            time.sleep(_NAP_SECONDS)

    def retire(self, figure: Figure) -> None:
        """Show how a figure ends, as it is closed or as the run ends, and keep a copy for the mouse."""
        if isinstance(sys.exc_info()[1], KeyboardInterrupt):
            self._films.pop(figure, None)
        was_missed = figure in self._films and self._films[figure].was_missed
        if figure.changed or figure in self._skipped or was_missed:
            self.show(figure, is_final=True)
        if figure in self._pictured and data_bytes(figure) <= _OLD_BYTES:
            self._old[figure.picture] = snapshot(figure)
            self._old = dict(list(self._old.items())[-_OLD_PICTURES:])

    def finish_run(self) -> None:
        try:
            for figure in sorted(self._open, key=lambda each: each.number):
                self.retire(figure)
                figure.changed = False  # what a silent run drew is no part of the next one's output
        finally:
            self._films.clear()
            self._pictured.clear()
            self._skipped.clear()
            self._next_frame = 0.0
