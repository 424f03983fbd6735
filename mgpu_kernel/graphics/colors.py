"""Colour names, the colour order and the colormap tables."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.runtime.values import Value, is_text, to_floats, to_numbers, to_str

COLOR_ORDER = np.array(
    [
        [0, 0.447, 0.741],
        [0.85, 0.325, 0.098],
        [0.929, 0.694, 0.125],
        [0.494, 0.184, 0.556],
        [0.466, 0.674, 0.188],
        [0.301, 0.745, 0.933],
        [0.635, 0.078, 0.184],
    ]
)


_MORE_GEMS = [
    [1, 0.839, 0.039],
    [0.396, 0.509, 0.992],
    [1, 0.27, 0.227],
    [0, 0.639, 0.639],
    [0.796, 0.517, 0.364],
]


def named_order(name: str) -> np.ndarray:
    if name.lower() not in ("default", "gem", "gem12"):
        raise unsupported(f"The color order '{name}' (use gem, gem12 or a matrix)")
    return np.vstack([COLOR_ORDER, _MORE_GEMS]) if name.endswith("12") else COLOR_ORDER


def rgb(red: float, green: float, blue: float) -> np.ndarray:
    return np.array([[red, green, blue]], float)


LETTERS = {
    "r": rgb(1, 0, 0), "g": rgb(0, 1, 0), "b": rgb(0, 0, 1), "c": rgb(0, 1, 1),
    "m": rgb(1, 0, 1), "y": rgb(1, 1, 0), "k": rgb(0, 0, 0), "w": rgb(1, 1, 1),
}  # fmt: skip
_WORDS = ("red", "green", "blue", "cyan", "magenta", "yellow", "black", "white")
NAMES = LETTERS | dict(zip(_WORDS, LETTERS.values(), strict=True))
BLACK, WHITE, INK = NAMES["k"], NAMES["w"], rgb(0.15, 0.15, 0.15)
_MODES = ("none", "auto", "flat", "interp", "texturemap")


def parse_color(value: Value) -> Value:
    """A row of red, green, blue and perhaps opacity, or a word such as 'none' or 'flat'."""
    if is_text(value):
        word = to_str(value).strip().lower()
        if word in NAMES:
            return NAMES[word]
        if re.fullmatch("#([0-9a-f]{3}){1,2}", word):
            digits = word[1:] if len(word) == 7 else "".join(digit * 2 for digit in word[1:])
            return rgb(*bytes.fromhex(digits)) / 255
        begun = [each for each in (*_WORDS, *_MODES) if word and each.startswith(word)]
        if len(begun) == 1:
            return NAMES.get(begun[0], begun[0])
    else:
        row = unit_colors(to_numbers(value)).reshape(1, -1)
        if row.size in (3, 4) and row.min() >= 0 and row.max() <= 1:
            return row
    raise MatlabError(
        "MATLAB:hg:ColorBase:BadColorValue",
        "Invalid color. Specify a color name, a hexadecimal color code or an RGB triplet between 0 and 1.",
    )


def unit_colors(array: np.ndarray) -> np.ndarray:
    """Intensities from 0 to 1, which integer classes spread over their whole range."""
    return array / np.iinfo(array.dtype).max if array.dtype.kind in "iu" else array.astype(float)


def parse_colormap(value: Value) -> np.ndarray:
    if is_text(value):
        name = to_str(value).lower().replace("default", "parula")
        if name not in TABLES:
            raise MatlabError("MATLAB:colormap:UnknownColormap", f"Unknown colormap '{to_str(value)}'.")
        return TABLES[name](256)
    table = unit_colors(to_numbers(value))
    if table.ndim != 2 or table.shape[1] != 3 or not table.size:
        raise MatlabError("MATLAB:colormap:InvalidNumberColumns", "Colormap must have 3 columns: [R,G,B].")
    if not (table.min() >= -1e-12 and table.max() <= 1 + 1e-12):  # an interpolated one may be out by rounding
        raise MatlabError("MATLAB:colormap:InvalidInputRange", "Colormap must have values in [0,1].")
    return table.clip(0, 1)


def look_up(values: Value, table: np.ndarray, low: float, high: float) -> np.ndarray:
    """RGBA for values scaled into a colormap. NaN is transparent."""
    scaled = (to_floats(values) - low) / (high - low) * len(table)
    rows = np.clip(np.nan_to_num(scaled), 0, len(table) - 1).astype(int)
    return np.concatenate([table[rows], ~np.isnan(scaled)[..., None]], axis=-1)


def _ramp(count: int) -> np.ndarray:
    return np.arange(count) / max(count - 1, 1)


def _through(*anchors: tuple[float, float, float]) -> Callable[[int], np.ndarray]:
    """A map that runs through evenly spaced colours."""
    return lambda count: np.column_stack(
        [np.interp(_ramp(count), _ramp(len(anchors)), channel) for channel in zip(*anchors, strict=True)]
    )


def _repeating(colors: Value) -> Callable[[int], np.ndarray]:
    return lambda count: np.array(colors, float)[np.arange(count) % len(colors)]


_gray = _through((0, 0, 0), (1, 1, 1))


def _hot(count: int) -> np.ndarray:
    third, rows = 3 * count // 8, np.arange(1, count + 1)
    spans = [(0, third), (third, third), (2 * third, count - 2 * third)]
    return np.column_stack([np.clip((rows - start) / max(length, 1e-9), 0, 1) for start, length in spans])


def _jet(count: int) -> np.ndarray:
    """Three trapezoids, a quarter of the map apart."""
    quarter = max(-(-count // 4), 1)
    rows = np.arange(1, count + 1) - (-(-quarter // 2) - (count % 4 == 1))
    steps = rows[:, None] - np.array([quarter, 0, -quarter])
    return np.clip(np.minimum(steps, 3 * quarter - steps) / quarter, 0, 1)


def _hsv(count: int) -> np.ndarray:
    sector = (np.arange(count)[:, None] * 6 / max(count, 1) + [0, 4, 2]) % 6
    return np.clip(np.abs(sector - 3) - 1, 0, 1)


def _turbo(count: int) -> np.ndarray:
    import matplotlib

    return _through(*matplotlib.colormaps["turbo"](np.arange(256))[:, :3])(count)


def _colorcube(count: int) -> np.ndarray:
    """A lattice of mixed colours, then ramps of red, green, blue and grey."""
    side = np.linspace(0, 1, max(int(count ** (1 / 3) + 1e-9) - (round(count ** (1 / 3)) ** 3 == count), 2))
    lattice = np.stack(np.meshgrid(side, side, side, indexing="ij"), -1).reshape(-1, 3)
    mixed = lattice[(np.ptp(lattice, axis=1) > 0) & (np.count_nonzero(lattice, axis=1) > 1)][:count]
    steps = (count - len(mixed)) // 4
    ramps = np.kron(np.eye(3), np.linspace(0, 1, steps + 1)[1:, None])
    return np.vstack([mixed, ramps, np.linspace([0] * 3, [1] * 3, count - len(mixed) - len(ramps))])


TABLES: dict[str, Callable[[int], np.ndarray]] = {
    "colorcube": _colorcube,
    "parula": _through(
        (0.24, 0.15, 0.66), (0.28, 0.28, 0.92), (0.24, 0.44, 1.0), (0.15, 0.59, 0.92), (0.06, 0.73, 0.79),
        (0.24, 0.79, 0.55), (0.64, 0.78, 0.19), (0.97, 0.73, 0.23), (0.97, 0.86, 0.17), (0.98, 0.98, 0.08),
    ),
    "jet": _jet,
    "gray": _gray,
    "hot": _hot,
    "hsv": _hsv,
    "turbo": _turbo,
    "cool": _through((0, 1, 1), (1, 0, 1)),
    "spring": _through((1, 0, 1), (1, 1, 0)),
    "summer": _through((0, 0.5, 0.4), (1, 1, 0.4)),
    "autumn": _through((1, 0, 0), (1, 1, 0)),
    "winter": _through((0, 0, 1), (0, 1, 0.5)),
    "sky": _through((0.9, 0.945, 0.974), (0, 0.447, 0.741)),
    "abyss": _through((0.04, 0.09, 0.16), (0.15, 0.55, 0.87)),
    "white": _through((1, 1, 1), (1, 1, 1)),
    "bone": lambda count: (7 * _gray(count) + _hot(count)[:, ::-1]) / 8,
    "copper": lambda count: np.minimum(_gray(count) * [1.25, 0.7812, 0.4975], 1),
    "pink": lambda count: np.sqrt((2 * _gray(count) + _hot(count)) / 3),
    "lines": _repeating(COLOR_ORDER),
    "flag": _repeating([(1, 0, 0), (1, 1, 1), (0, 0, 1), (0, 0, 0)]),
    "prism": _repeating([(1, 0, 0), (1, 0.5, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (2 / 3, 0, 1)]),
}  # fmt: skip
