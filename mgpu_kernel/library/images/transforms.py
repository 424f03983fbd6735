"""Cosine and Radon transforms, and test images."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.library.host_arrays import column, doubles, flat, in_class_of
from mgpu_kernel.library.images.pixels import bad_image, plane, rounded
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_size
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, is_text, numel, to_float, to_floats, to_int

builtin = topic("Images", pure=True)


def _resized_plane(image: Value, sizes: Sequence[Value]) -> dict[str, Any]:
    shape = parse_size(sizes) if sizes else None
    return {"x": to_floats(plane(image, "dct2")), "s": shape, "norm": "ortho"}


@builtin("dct2")
def dct2(image: Value, *sizes: Value) -> Value:
    """dct2(A) is the two-dimensional discrete cosine transform. dct2(A,m,n) pads or cuts A first.

    Example:
        assert(norm(dct2(ones(2)) - [2 0; 0 0]) < 1e-15)
    """
    return scipy.fft.dctn(**_resized_plane(image, sizes))


@builtin("idct2")
def idct2(coefficients: Value, *sizes: Value) -> Value:
    """idct2(B) is the inverse of dct2.

    Example:
        assert(norm(idct2([2 0; 0 0]) - ones(2)) < 1e-15)
    """
    return scipy.fft.idctn(**_resized_plane(coefficients, sizes))


@builtin("dctmtx")
def dctmtx(size: Value) -> Value:
    """D = dctmtx(n) is the matrix of the cosine transform: D*A*D' is dct2(A).

    Example:
        D = dctmtx(3); assert(norm(D * magic(3) * D' - dct2(magic(3))) < 1e-13)
    """
    return scipy.fft.dct(np.eye(to_int(size)), axis=0, norm="ortho")


# Each is two half axes, a centre and an angle (Shepp and Logan, 1974).
_HEAD = np.array([
    [0.69, 0.92, 0, 0, 0], [0.6624, 0.874, 0, -0.0184, 0], [0.11, 0.31, 0.22, 0, -18], [0.16, 0.41, -0.22, 0, 18],
    [0.21, 0.25, 0, 0.35, 0], [0.046, 0.046, 0, 0.1, 0], [0.046, 0.046, 0, -0.1, 0],
    [0.046, 0.023, -0.08, -0.605, 0], [0.023, 0.023, 0, -0.606, 0], [0.023, 0.046, 0.06, -0.605, 0],
])  # fmt: skip
_CONTRASTS = {
    "Modified Shepp-Logan": [1, -0.8, -0.2, -0.2, *[0.1] * 6],
    "Shepp-Logan": [1, -0.98, -0.02, -0.02, *[0.01] * 6],
}


@builtin("phantom")
def phantom(*args: Value) -> tuple[Value, Value]:
    """[P,E] = phantom(name,n) is an n-by-n head of ellipses: 'Modified Shepp-Logan' or 'Shepp-Logan'.

    phantom(E,n) takes a row [level a b x y degrees] for each ellipse.

    Example:
        P = phantom(64); assert(abs(P(32, 32) - 0.2) < 1e-12)
    """
    size, ellipses = 256, np.c_[_CONTRASTS["Modified Shepp-Logan"], _HEAD]
    for each in args:
        if is_text(each):
            ellipses = np.c_[_CONTRASTS[parse_choice(each, list(_CONTRASTS))], _HEAD]
        elif numel(each) == 1:
            size = to_int(each)
        else:
            ellipses = doubles(each)
    line, picture = np.linspace(-1, 1, size), np.zeros((size, size))
    for level, a, b, x, y, degrees in ellipses:
        turned = (line - x + 1j * (line[::-1, None] - y)) * np.exp(-1j * math.radians(degrees))
        picture += level * ((turned.real / a) ** 2 + (turned.imag / b) ** 2 <= 1)
    return picture, ellipses


@builtin("radon")
def radon(image: Value, degrees: Value = None, count: Value = None) -> tuple[Value, Value]:
    """[R,xp] = radon(I,theta) has a column for the projection at each angle, by default 0:179 degrees.

    radon(I,theta,n) resamples each projection at n points.

    Example:
        assert(max(abs(sum(radon(magic(4), [0 30])) - 136)) < 1e-10)
    """
    values, angles = (
        doubles(plane(image, "radon")),
        np.radians(flat(degrees) if given(degrees) else np.arange(180)),
    )
    centre = (np.array(values.shape) - 1) // 2
    reach = math.ceil(math.hypot(*(values.shape - centre - 1))) + 1
    rows, columns = np.nonzero(values)
    x, y, weights = columns - centre[1], centre[0] - rows, values[rows, columns] / 4
    projections = np.zeros((2 * reach + 2, angles.size))
    for projection, cosine, sine in zip(projections.T, np.cos(angles), np.sin(angles), strict=True):
        middles = x * cosine + y * sine + reach
        for right, up in itertools.product((-0.25, 0.25), repeat=2):  # each pixel is four points
            places = middles + (right * cosine + up * sine)
            below = places.astype(np.intp)
            above = np.bincount(below, weights * (places - below), 2 * reach + 1)
            projection[:-1] += np.bincount(below, weights, 2 * reach + 1) - above
            projection[1:] += above
    places = np.arange(-reach, reach + 1.0)
    if count is None:
        return projections[:-1], column(places)
    wanted = np.linspace(-reach, reach, to_int(count))
    resampled = np.column_stack([np.interp(wanted, places, each) for each in projections[:-1].T])
    return resampled * places.size / wanted.size, column(wanted)


_WINDOWS: dict[str, Callable[[np.ndarray], Any]] = {
    "Ram-Lak": np.ones_like,
    "Shepp-Logan": lambda w: np.sinc(w / (2 * np.pi)),
    "Cosine": lambda w: np.cos(w / 2),
    "Hamming": lambda w: 0.54 + 0.46 * np.cos(w),
    "Hann": lambda w: (1 + np.cos(w)) / 2,
}


def _ramp(count: int, window: str, cutoff: float) -> np.ndarray:
    """Half of the response of a filter for projections, from its impulses, so that its mean is right."""
    size = max(64, 1 << (2 * count - 1).bit_length())
    if window == "None":
        return np.ones(size // 2 + 1)
    lags = abs(np.fft.fftfreq(size, 1 / size))
    impulses = np.where(lags % 2, -1 / (np.pi * lags) ** 2, (lags == 0) / 4)
    frequencies = np.linspace(0, np.pi, size // 2 + 1)
    return (
        2
        * np.fft.rfft(impulses).real
        * _WINDOWS[window](frequencies / cutoff)
        * (frequencies <= np.pi * cutoff)
    )


@builtin("iradon")
def iradon(projections: Value, degrees: Value, *args: Value) -> tuple[Value, Value]:
    """[I,H] = iradon(R,theta,interp,filter,scaling,n) is the n-by-n image with those projections.

    interp is 'linear', 'nearest', 'spline' or 'pchip'. The filter is 'Ram-Lak', 'Shepp-Logan', 'Cosine',
    'Hamming', 'Hann' or 'None'.

    Example:
        I = iradon(radon(ones(16)), 0:179, 16); assert(abs(I(8, 8) - 1) < 0.02)
    """
    data, methods = doubles(projections), ("linear", "nearest", "spline", "pchip", "cubic")
    words = [parse_choice(each, (*methods, *_WINDOWS, "None")) for each in args if is_text(each)]
    numbers = [to_float(each) for each in args if not is_text(each)]
    count, angles = data.shape[1], np.radians(flat(degrees))
    if angles.size < 2:
        angles = np.arange(count) * (angles[0] if angles.size else np.pi / count)
    if angles.size != count:
        raise bad_image("iradon", "THETA must have an angle for each projection.")
    size = int(next((each for each in numbers if each > 1), 2 * (len(data) / (2 * math.sqrt(2)) // 1)))
    window = next((word for word in words if word not in methods), "Ram-Lak")
    response = _ramp(len(data), window, next((each for each in numbers if each <= 1), 1.0))
    filtered = np.fft.irfft(np.fft.rfft(data, 2 * response.size - 2, 0) * response[:, None], axis=0)[
        : len(data)
    ]
    method, line = (
        next((word for word in words if word in methods), "linear"),
        np.arange(size) - (size - 1) // 2,
    )
    places, picture = np.arange(-1.0, len(data) + 1) - (len(data) - 1) // 2, np.zeros((size, size))
    for projection, angle in zip(np.pad(filtered, [(1, 1), (0, 0)]).T, angles, strict=True):
        along = line * math.cos(angle) - line[:, None] * math.sin(angle)
        if method in ("linear", "nearest"):
            picture += np.interp(along if method == "linear" else rounded(along), places, projection)
        else:
            picture += call_builtin("interp1", places[None], projection[None], along, method, 0.0)
    return in_class_of(picture * np.pi / (2 * count), projections), column(np.r_[response, response[-2:0:-1]])


@builtin("checkerboard")
def checkerboard(side: Value = 10.0, rows: Value = 4.0, columns: Value = None) -> Value:
    """checkerboard(n,p,q) is p-by-q tiles of four squares of n pixels. The right half is greyer.

    Example:
        assert(isequal(checkerboard(1, 1, 2), [0 1 0 0.7; 1 0 0.7 0]))
    """
    across = to_int(rows if columns is None else columns)
    down, right = np.ogrid[: 2 * to_int(rows), : 2 * across]
    return np.kron((down + right) % 2 * np.where(right < across, 1, 0.7), np.ones([to_int(side)] * 2))
