"""Measures of whole images: likeness, entropy and texture."""

from __future__ import annotations

import math

import numpy as np
import scipy

from mgpu_kernel.graphics.properties import row
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.images.filtering import bell, separably
from mgpu_kernel.library.images.levels import level_counts
from mgpu_kernel.library.images.pixels import bad_image, pixel_range, plane
from mgpu_kernel.library.statistics.reduction_arguments import floating
from mgpu_kernel.library.statistics.samples import struct
from mgpu_kernel.library.statistics.spread import squared_magnitude
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_pairs
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, class_of, is_logical, numel, shape_of, to_float, to_int

builtin = topic("Images", pure=True)


@builtin("mean2", lazy=True)
def mean2(image: Value) -> Value:
    """mean2(A) is the mean of all elements.

    Example:
        assert(mean2(uint8([1 2; 3 4])) == 2.5)
    """
    return call_builtin("mean", image, "all")


@builtin("std2", lazy=True)
def std2(image: Value) -> Value:
    """std2(A) is the standard deviation of all elements.

    Example:
        assert(std2(uint8([1 1; 1 3])) == 1)
    """
    return call_builtin("std", floating(image), 0.0, "all")


def _check_alike(name: str, image: Value, reference: Value) -> None:
    if shape_of(image) != shape_of(reference) or (name != "corr2" and class_of(image) != class_of(reference)):
        raise bad_image(name, "The two images must have the same size and class.")


@builtin("corr2", lazy=True)
def corr2(a: Value, b: Value) -> Value:
    """corr2(A,B) is the correlation of the pixels of two images.

    Example:
        assert(abs(corr2(magic(3), -magic(3)) + 1) < 1e-15)
    """
    _check_alike("corr2", a, b)
    return call_builtin("corr", prims.as_column(a), prims.as_column(b))


@builtin("immse", lazy=True)
def immse(a: Value, b: Value) -> Value:
    """immse(A,B) is the mean squared difference of two images.

    Example:
        assert(immse(uint8([0 4]), uint8([2 0])) == 10)
    """
    _check_alike("immse", a, b)
    return mean2(squared_magnitude(m.minus(floating(a), floating(b))))


def _white(image: Value) -> float:
    return float(np.ptp(pixel_range(image)))


@builtin("psnr", lazy=True)
def psnr(image: Value, reference: Value, peak: Value = None) -> tuple[Value, Value]:
    """[peaksnr,snr] = psnr(A,ref,peak) are the ratios of the peak and of the signal to the noise, in decibels.

    Example:
        assert(abs(psnr([0.1 0.9], [0 1]) - 20) < 1e-12)
    """
    error, top = immse(image, reference), _white(image) if peak is None else to_float(peak)
    powers = top**2, mean2(squared_magnitude(floating(reference)))
    peaked, plain = (m.times(m.log10(m.rdivide(each, error)), 10.0) for each in powers)
    return peaked, plain


@builtin("ssim", lazy=True)
def ssim(image: Value, reference: Value, *pairs: Value) -> tuple[Value, Value]:
    """[value,map] = ssim(A,ref) is the structural similarity. Its options are DynamicRange and Radius.

    Example:
        assert(abs(ssim(magic(4) / 16, magic(4) / 16) - 1) < 1e-12)
    """
    _check_alike("ssim", image, reference)
    span, sigma = map(to_float, parse_pairs(pairs, {"DynamicRange": _white(image), "Radius": 1.5}).values())
    lines = [bell(sigma, 2 * math.ceil(3 * sigma) + 1)] * len(shape_of(image))
    a, b = (m.minus(floating(each), pixel_range(image)[0]) for each in (image, reference))
    mean_a, mean_b = separably(a, lines), separably(b, lines)
    product, squares = m.times(mean_a, mean_b), m.plus(squared_magnitude(mean_a), squared_magnitude(mean_b))
    covariance = m.minus(separably(m.times(a, b), lines), product)
    variances = m.minus(separably(m.plus(squared_magnitude(a), squared_magnitude(b)), lines), squares)
    light, structure = (
        m.rdivide(m.plus(m.times(shared, 2.0), (share * span) ** 2), m.plus(own, (share * span) ** 2))
        for shared, own, share in ((product, squares, 0.01), (covariance, variances, 0.03))
    )
    likeness = m.times(light, structure)
    return mean2(likeness), likeness


@builtin("entropy")
def entropy(image: Value) -> Value:
    """entropy(I) is the entropy of the histogram of 256 grey levels, in bits.

    Example:
        assert(entropy(uint8([0 0 7 9])) == 1.5)
    """
    shares = level_counts(image) / numel(image)
    return -float(shares[shares > 0] @ np.log2(shares[shares > 0])) + 0.0


@builtin("jaccard")
def jaccard(a: Value, b: Value) -> Value:
    """jaccard(A,B) is the intersection over the union of two binary images, or of each label of two.

    Example:
        assert(jaccard([1 1 0] > 0, [0 1 1] > 0) == 1/3)
    """
    _check_alike("jaccard", a, b)
    first, second = flat(a).astype(int), flat(b).astype(int)
    count = max(first.max(), second.max(), 1) + 1
    both, ones, others = (
        np.bincount(each, minlength=count)[1:] for each in (first[first == second], first, second)
    )
    return column(both / (ones + others - both))


@builtin("dice")
def dice(a: Value, b: Value) -> Value:
    """dice(A,B) is twice the intersection over the sum of the areas. See jaccard.

    Example:
        assert(dice([1 1 0] > 0, [0 1 1] > 0) == 0.5)
    """
    return 2 * jaccard(a, b) / (1 + jaccard(a, b))


@builtin("normxcorr2")
def normxcorr2(template: Value, image: Value) -> Value:
    """normxcorr2(T,A) is the correlation of a template with the part of an image under it, at every overlap.

    Example:
        A = magic(4); C = normxcorr2(A(2:3, 1:2), A); assert(abs(C(3, 2) - 1) < 1e-12)
    """
    pattern, values = (doubles(plane(each, "normxcorr2")) for each in (template, image))
    if not pattern.std() or np.greater(pattern.shape, values.shape).any():
        raise bad_image("normxcorr2", "The template must be no larger than the image, and not constant.")

    def convolved(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        shape = np.add(a.shape, b.shape) - 1
        return scipy.fft.irfft2(scipy.fft.rfft2(a, shape) * scipy.fft.rfft2(b, shape), shape)

    sums, squares = (convolved(each, np.ones(pattern.shape)) for each in (values, values**2))
    spread = squares - sums**2 / pattern.size
    scale = np.sqrt(np.where(spread > 1e-12 * squares.max(), spread, np.inf) * pattern.size) * pattern.std()
    return np.clip(convolved(values, np.flip(pattern - pattern.mean())) / scale, -1, 1)


@builtin("graycomatrix")
def graycomatrix(image: Value, *pairs: Value) -> tuple[Value, Value]:
    """[G,SI] = graycomatrix(I) counts how often each level has each other to its right. SI is the levels.

    Its options are Offset, NumLevels, GrayLimits and Symmetric.

    Example:
        assert(isequal(graycomatrix([0 1 1] > 0), [0 1; 0 1]))
    """
    defaults = {"Offset": row(0, 1), "NumLevels": 2.0 if is_logical(image) else 8.0, "Symmetric": False}
    options, values = (
        parse_pairs(pairs, defaults | {"GrayLimits": row(*pixel_range(image))}),
        doubles(plane(image, "graycomatrix")),
    )
    count = to_int(options["NumLevels"])
    low, high = (
        flat(options["GrayLimits"])
        if given(options["GrayLimits"])
        else (np.nanmin(values), np.nanmax(values))
    )
    levels, pages = np.clip(np.floor(count * (values - low) / (high - low or 1)), 0, count - 1), []
    for offset in doubles(options["Offset"]):
        codes = levels * count + scipy.ndimage.shift(levels, -offset, order=0, cval=np.nan)
        counts = np.bincount(codes[codes == codes].astype(int), minlength=count**2).reshape(count, count)
        pages.append(counts + counts.T * float(prims.truth(options["Symmetric"])))
    return np.dstack(pages), levels + 1


@builtin("graycoprops")
def graycoprops(counts: Value, *names: Value) -> Value:
    """graycoprops(G,names) is the Contrast, Correlation, Energy and Homogeneity of each page of graycomatrix.

    Example:
        S = graycoprops([1 0; 1 0]); assert(S.Contrast == 0.5 && S.Homogeneity == 0.75)
    """
    shares = np.atleast_3d(doubles(counts)) / np.atleast_3d(doubles(counts)).sum(axis=(0, 1))

    def expected(values: np.ndarray) -> np.ndarray:
        return (shares * values).sum(axis=(0, 1))

    i, j, _ = np.indices(shares.shape)
    a, b = i - expected(i), j - expected(j)
    found = struct(
        Contrast=expected((i - j) ** 2),
        Correlation=expected(a * b) / np.sqrt(expected(a * a) * expected(b * b)),
        Energy=expected(shares),
        Homogeneity=expected(1 / (1 + abs(i - j))),
    )
    words = [word for name in names for each in text_list(name) for word in each.split()]
    chosen = {parse_choice(word, [*found, "all"]) for word in words} or {"all"}
    return {name: value for name, value in found.items() if chosen & {name, "all"}}
