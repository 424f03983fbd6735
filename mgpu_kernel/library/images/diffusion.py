"""Smoothing that keeps edges, and distances along paths through an image."""

from __future__ import annotations

import itertools

import numpy as np
import scipy

from mgpu_kernel.library.host_arrays import doubles, flat
from mgpu_kernel.library.images.pixels import bad_image, in_class_of_image, mask_of, pixel_range
from mgpu_kernel.runtime.arguments import count_before_text, parse_choice, parse_pairs
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, is_logical, normalize, to_float, to_int

builtin = topic("Images", pure=True)


def _offsets(rank: int) -> list[tuple[int, ...]]:
    """One of each pair of opposite neighbours."""
    return [each for each in itertools.product((-1, 0, 1), repeat=rank) if each > (0,) * rank]


def _ends(offset: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """The pixels that have such a neighbour, and those neighbours."""
    return [
        tuple(slice(max(-way * step, 0), -max(way * step, 0) or None) for step in offset) for way in (1, -1)
    ]


@builtin("imdiffusefilt")
def imdiffusefilt(image: Value, *pairs: Value) -> Value:
    """imdiffusefilt(A) smooths by Perona and Malik's diffusion, which slows at edges.

    Options: GradientThreshold (a tenth of the range), NumberOfIterations (5), Connectivity ('maximal' or 'minimal')
    and ConductionMethod ('exponential' or 'quadratic').

    Example:
        B = imdiffusefilt([0 0.01 1]); assert(B(1) > 0 && B(3) == 1)
    """
    usual = {"GradientThreshold": np.ptp(pixel_range(image)).item() / 10, "NumberOfIterations": 5.0}
    options = parse_pairs(pairs, usual | {"Connectivity": "maximal", "ConductionMethod": "exponential"})
    x, limits = doubles(image).copy(), flat(options["GradientThreshold"])
    is_minimal = parse_choice(options["Connectivity"], ("maximal", "minimal")) == "minimal"
    is_quadratic = parse_choice(options["ConductionMethod"], ("exponential", "quadratic")) == "quadratic"
    weights = {
        each: 1 / n for each in _offsets(x.ndim) if (n := np.count_nonzero(each)) == 1 or not is_minimal
    }
    for limit in limits if limits.size > 1 else limits.repeat(to_int(options["NumberOfIterations"])):
        change = np.zeros_like(x)
        for offset, weight in weights.items():
            here, there = _ends(offset)
            squares = ((step := x[there] - x[here]) / limit) ** 2
            flow = weight * step * (1 / (1 + squares) if is_quadratic else np.exp(-squares))
            change[here] += flow
            change[there] -= flow
        x += change / (2 * sum(weights.values()) + (not is_minimal))
    return in_class_of_image(normalize(x), image)


@builtin("imnlmfilt")
def imnlmfilt(image: Value, *pairs: Value) -> tuple[Value, Value]:
    """[B,degree] = imnlmfilt(A) averages pixels whose surroundings look alike.

    Options: DegreeOfSmoothing (the estimated noise), SearchWindowSize (21) and ComparisonWindowSize (5).

    Example:
        A = rand(21); assert(std2(imnlmfilt(A)) < std2(A))
    """
    options = parse_pairs(
        pairs, {"DegreeOfSmoothing": None, "SearchWindowSize": 21.0, "ComparisonWindowSize": 5.0}
    )
    x = np.atleast_3d(doubles(image))
    second = np.diff(np.diff(x, 2, 0), 2, 1)  # Immerkaer's estimate of the noise
    degree = (
        abs(second).mean() * np.sqrt(np.pi / 2) / 6
        if options["DegreeOfSmoothing"] is None
        else to_float(options["DegreeOfSmoothing"])
    )
    reach, patch = to_int(options["SearchWindowSize"]) // 2, to_int(options["ComparisonWindowSize"])
    padded, sums, totals = np.pad(x, [(reach, reach)] * 2 + [(0, 0)], "symmetric"), np.zeros_like(x), 0.0
    for down, across in itertools.product(range(2 * reach + 1), repeat=2):
        other = padded[down : down + x.shape[0], across : across + x.shape[1]]
        distances = scipy.ndimage.uniform_filter(((other - x) ** 2).mean(2), patch)
        weights = np.exp(-distances / (degree**2 or 1))[..., None]
        sums, totals = sums + weights * other, totals + weights
    return in_class_of_image(normalize(sums / totals), image), degree


def _path_lengths(name: str, costs: np.ndarray, args: tuple[Value, ...]) -> np.ndarray:
    """From the seeds. A step costs its length times the mean cost of its ends."""
    seeds, words = args[: count_before_text(args)], args[count_before_text(args) :]
    method = parse_choice(words[0], ("chessboard", "cityblock", "quasi-euclidean")) if words else "chessboard"
    numbers = np.arange(costs.size).reshape(costs.shape, order="F")
    if len(seeds) == 2:
        starts = numbers[flat(seeds[1]).astype(int) - 1, flat(seeds[0]).astype(int) - 1]
    elif len(seeds) == 1:
        starts = numbers[mask_of(seeds[0])] if is_logical(seeds[0]) else flat(seeds[0]).astype(int) - 1
    else:
        raise bad_image(name, "Give the seeds as a mask, as linear indices, or as columns and rows.")
    steps = []
    for offset in _offsets(costs.ndim):
        if (turns := np.count_nonzero(offset)) == 1 or method != "cityblock":
            here, there = _ends(offset)
            cost = (costs[here] + costs[there]) / 2 * (turns**0.5 if method == "quasi-euclidean" else 1)
            steps.append([each[np.isfinite(cost)] for each in (cost, numbers[here], numbers[there])])
    weights, *ends = map(np.concatenate, zip(*steps, strict=True))
    links = scipy.sparse.csr_array((weights, ends), (costs.size,) * 2)
    return scipy.sparse.csgraph.dijkstra(links, False, starts, min_only=True)[numbers]


@builtin("bwdistgeodesic")
def bwdistgeodesic(mask: Value, *args: Value) -> Value:
    """bwdistgeodesic(BW,seeds,method) is the length of the shortest path within BW to a seed, and NaN outside BW.

    The seeds are a mask, indices, or columns and rows. The method is 'chessboard', 'cityblock' or 'quasi-euclidean'.

    Example:
        assert(isequaln(bwdistgeodesic(logical([1 1 0 1]), 1), single([0 1 NaN Inf])))
    """
    inside = mask_of(mask)
    return np.where(
        inside, _path_lengths("bwdistgeodesic", np.where(inside, 1, np.inf), args), np.nan
    ).astype(np.float32)


@builtin("graydist")
def graydist(image: Value, *args: Value) -> Value:
    """graydist(A,seeds,method) is bwdistgeodesic where a step costs the mean of its two pixels.

    Example:
        assert(isequal(graydist([1 3 5], 1), [0 2 6]))
    """
    lengths = _path_lengths("graydist", doubles(image), args)
    return lengths if call_builtin("isa", image, "double") else lengths.astype(np.float32)


@builtin("deltaE")
def delta_e(first: Value, second: Value, *pairs: Value) -> Value:
    """deltaE(A,B) is the distance in L*a*b* between the pixels of RGB images, or of others with 'isInputLab'.

    Example:
        assert(abs(deltaE([0 0 0], [1 1 1]) - 100) < 1e-3)
    """
    is_lab = to_float(parse_pairs(pairs, {"isInputLab": False})["isInputLab"])
    a, b = (doubles(each if is_lab else call_builtin("rgb2lab", each)) for each in (first, second))
    return np.linalg.norm(a - b, axis=-1, keepdims=True)
