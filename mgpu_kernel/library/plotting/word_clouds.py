"""Words drawn at sizes that follow their counts."""

from __future__ import annotations

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graphics.properties import row
from mgpu_kernel.library.categorical.array import Categorical
from mgpu_kernel.library.categorical.categories import counts_of
from mgpu_kernel.library.containers.elements import names_in
from mgpu_kernel.library.plotting.commands import builtin, perform
from mgpu_kernel.library.plotting.table_charts import TableChart, chart_target, variable_in
from mgpu_kernel.library.tables.table import Table
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import (
    Cell,
    Value,
    normalize,
    to_float,
    to_floats,
    to_int,
)

_LETTER_WIDTH = 0.58  # of the height of a font


class WordCloud(TableChart):
    class_name = "matlab.graphics.chart.WordCloudChart"
    labels = ("Title",)

    def draw(self) -> None:
        """Each word, from the largest down, goes to the first place along a spiral where it meets no other."""
        words, weights = names_in(self.props["WordData"]), to_floats(self.props["SizeData"]).ravel()
        if len(words) != len(weights):
            raise MatlabError("MATLAB:graphics:wordcloud:SizeDataMismatch", "Give one size for each word.")
        order = [at for at in np.argsort(-weights, kind="stable") if weights[at] > 0]
        order = order[: to_int(self.props["MaxDisplayWords"])]
        # In points.
        room = np.array(self.axes.place()[2:]) * to_floats(self.axes.figure["Position"])[0, 2:] * 0.75
        heights = weights[order] ** to_float(self.props["SizePower"])
        boxes = np.column_stack([[_LETTER_WIDTH * (len(words[at]) + 1) for at in order] * heights, heights])
        boxes *= min((0.4 * room.prod() / boxes.prod(axis=1).sum()) ** 0.5, *(0.8 * room / boxes.max(axis=0)))
        turns = np.linspace(0, 1, 4000) ** 0.5
        free = np.column_stack([np.cos(250 * turns), np.sin(250 * turns)]) * turns[:, None] * room / 2
        placed = np.zeros((0, 4))
        for rank, (at, box) in enumerate(zip(order, boxes, strict=True)):
            clashes = (
                (np.abs(free[:, None] - placed[:, :2]) < (box + placed[:, 2:]) / 2).all(axis=2).any(axis=1)
            )
            if (fits := ~clashes & (np.abs(free) + box / 2 < room / 2).all(axis=1)).any():
                placed = np.vstack([placed, [*free[fits.argmax()], *box]])
                colours = self.props["HighlightColor" if rank < 5 else "Color"]
                look = ("HorizontalAlignment", "center", "Interpreter", "none", "FontSize", box[1] * 0.9)
                perform(("text", self.axes, *placed[-1, :2], words[at], *look, "Color", colours))
        self.axes.update(
            ["XLim", row(-1, 1) * room[0] / 2, "YLim", row(-1, 1) * room[1] / 2, "Visible", "off"]
        )


@builtin("wordcloud")
def wordcloud(*args: Value, nargout: int) -> Value:
    """wordcloud(words,sizes), wordcloud(T,wordVar,sizeVar) and wordcloud(C), of a categorical, draw words by size.

    Options: MaxDisplayWords, SizePower, Color, HighlightColor and Title.

    Example:
        w = wordcloud(categorical(["a" "b" "a"])); assert(isequal(w.SizeData, [2 1])); clf
    """
    axes, (words, *rest) = chart_target(args)
    if isinstance(words, Table):
        words, sizes = (variable_in(words, each) for each in (rest.pop(0), rest.pop(0)))
    elif len(rest) % 2:
        sizes = rest.pop(0)
    else:
        kinds: Categorical = call_builtin("categorical", words)
        words, sizes = Cell.of(kinds.categories), normalize(counts_of(kinds)[1:] * 1.0)
    own = {
        "WordData": call_builtin("string", words),
        "SizeData": sizes,
        "MaxDisplayWords": 100.0,
        "SizePower": 0.5,
    }
    chart = WordCloud(
        axes, own | {"Color": row(0.25, 0.25, 0.25), "HighlightColor": row(0.85, 0.325, 0.098)}, rest
    )
    return chart if nargout else None
