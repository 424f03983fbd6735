"""Arithmetic on images, and noise."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mgpu_kernel.graph.nodes import F64
from mgpu_kernel.library.arrays.defining import described
from mgpu_kernel.library.files.colours import in_class
from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.images.pixels import bad_image, from_unit, in_class_of_image, pixel_range
from mgpu_kernel.library.operands import anywhere, as_double
from mgpu_kernel.library.random.streams import draw
from mgpu_kernel.library.statistics.reduction_arguments import numeric_type
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.calls import too_many_inputs
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    DTYPES,
    Value,
    class_of,
    is_integer,
    is_logical,
    is_text,
    normalize,
    numel,
    shape_of,
    to_float,
)

builtin = topic("Images", pure=True)


def _define(name: str, meaning: str, operation: Callable[[Value, Value], Value], expected: int) -> None:
    @builtin(name, lazy=True)
    @described(
        f"{name}(X,Y) {meaning}, in the class of X or in one that is named.",
        f"{name}(uint8(100), uint8(200)) == {expected}",
    )
    def combine(x: Value, y: Value, kind: Value = None) -> Value:
        if shape_of(x) != shape_of(y) and 1 not in (numel(x), numel(y)):
            raise bad_image(name, "X and Y must have the same size, or Y must be a scalar.")
        result = operation(as_double(x), as_double(y))
        if kind is not None:
            return prims.cast(result, DTYPES[parse_choice(kind, list(DTYPES))])
        model = y if is_logical(x) and name == "immultiply" else x
        return (
            result
            if is_logical(model) and name not in ("immultiply", "imabsdiff")
            else in_class_of_image(result, model)
        )


_define("imadd", "adds", lambda x, y: m.plus(x, y), 255)
_define("imsubtract", "subtracts", lambda x, y: m.minus(x, y), 0)
_define("immultiply", "multiplies", lambda x, y: m.times(x, y), 255)
_define("imdivide", "divides", lambda x, y: m.rdivide(x, y), 1)
_define("imabsdiff", "is the absolute difference", lambda x, y: m.abs(m.minus(x, y)), 100)


@builtin("imlincomb", lazy=True)
def imlincomb(weight: Value, image: Value, *args: Value) -> Value:
    """imlincomb(k1,A1,k2,A2,...,c,class) is k1*A1 + k2*A2 + ... + c, rounded only at the end.

    Example:
        assert(imlincomb(2, uint8(200), -1, uint8(250), 5) == 155)
    """
    rest = [weight, image, *args]
    dtype = (
        DTYPES[parse_choice(rest.pop(), list(DTYPES))]
        if is_text(rest[-1])
        else F64
        if is_logical(image)
        else numeric_type(image)
    )
    total = rest.pop() if len(rest) % 2 else 0.0
    for factor, each in zip(rest[::2], rest[1::2], strict=True):
        total = m.plus(total, m.times(as_double(each), factor))
    return prims.cast(total, dtype)


@builtin("getrangefromclass", lazy=True)
def getrangefromclass(image: Value) -> Value:
    """getrangefromclass(I) is the black and the white of an image's class.

    Example:
        assert(isequal(getrangefromclass(uint8(1)), [0 255]))
    """
    return np.array(pixel_range(image))


_NOISES = {
    "gaussian": (0.0, 0.01),
    "salt & pepper": (0.05,),
    "speckle": (0.05,),
    "poisson": (),
    "localvar": (None, None),
}


@builtin("imnoise", lazy=True, pure=False)
def imnoise(image: Value, kind: Value = "gaussian", *args: Value) -> Value:
    """imnoise(I,'gaussian',mean,variance) adds noise, on a scale where white is 1.

    The others are 'salt & pepper',density; 'speckle',variance; 'poisson'; and 'localvar',variances.

    Example:
        assert(all(ismember(imnoise(uint8(9 * ones(5)), 'salt & pepper', 1), [0 255]), 'all'))
    """
    name = parse_choice(kind, list(_NOISES))
    if len(args) > len(_NOISES[name]):
        raise too_many_inputs()
    numbers = [*args, *_NOISES[name][len(args) :]]
    unit = in_class(image, "double")
    if name == "poisson":
        photons = {"double": 1e12, "single": 1e6}.get(class_of(image), pixel_range(image)[1])
        noisy = m.rdivide(call_builtin("poissrnd", m.times(m.max(unit, 0.0), photons)), photons)
    elif name == "salt & pepper":
        chance, density = (
            draw("uniform", shape_of(image), pinned=prims.is_pinned(image)),
            to_float(numbers[0]),
        )
        noisy = m.select(m.lt(chance, density / 2), 0.0, m.select(m.lt(chance, density), 1.0, unit))
    elif name == "speckle":
        chance = m.minus(draw("uniform", shape_of(image), pinned=prims.is_pinned(image)), 0.5)
        noisy = m.plus(unit, m.times(m.times(unit, math.sqrt(12 * to_float(numbers[0]))), chance))
    else:
        mean, variance = numbers if name == "gaussian" else (0.0, numbers[0])
        if name == "localvar" and numbers[1] is not None:
            variance = normalize(np.interp(doubles(unit), flat(numbers[0]), flat(numbers[1])))
        if anywhere(m.lt(variance, 0.0)):
            raise bad_image("imnoise", "The variance must not be negative.")
        noise = m.times(draw("normal", shape_of(image), pinned=prims.is_pinned(image)), m.sqrt(variance))
        noisy = m.plus(m.plus(unit, noise), mean)
    return from_unit(m.min(m.max(noisy, 0.0), 1.0), image)


@builtin("imcomplement", lazy=True)
def imcomplement(image: Value) -> Value:
    """imcomplement(I) is the negative of an image.

    Example:
        assert(imcomplement(uint8(5)) == 250 && imcomplement(0.25) == 0.75)
    """
    if is_logical(image):
        return m.not_(image)
    if not is_integer(image):
        return m.minus(1.0, image)
    limits = np.iinfo(class_of(image))
    return m.minus(np.full((1, 1), limits.min + limits.max, limits.dtype), image)


@builtin("im2int16", lazy=True)
def im2int16(image: Value) -> Value:
    """im2int16(I) is an image as int16, scaled so that black is -32768 and white 32767.

    Example:
        assert(isequal(im2int16([0 1]), int16([-32768 32767])))
    """
    return prims.cast(m.minus(as_double(in_class(image, "uint16")), 32768.0), DTYPES["int16"])
