"""Loss functions, and the encoding of their targets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import pad, trim
from mgpu_kernel.library.learning.arrays import (
    extractdata,
    format_of,
    labelled,
    labels_of,
    require_dlarray,
    unformatted,
)
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import parse_axis, parse_choice, parse_pairs, take_pairs, unpaired_option
from mgpu_kernel.runtime.calls import too_few_inputs
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.primitives.eager_or_lazy import floating_type, operand
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import (
    DTYPES,
    Value,
    extent_along,
    is_dlarray,
    is_numeric_or_logical,
    is_text,
    is_vector,
    normalize,
    numel,
    shape_of,
    to_array,
    to_str,
)

builtin = topic("Gradients", pure=True)

_OPTIONS: dict[str, Value] = {
    "DataFormat": None,
    "WeightsFormat": None,
    "Mask": None,
    "Reduction": "sum",
    "NormalizationFactor": "batch-size",
}


def _aligned(x: Value, own: str, labels: str) -> Value:
    """An array with the labels `own`, with each dimension moved to where `labels` has it."""
    extents = pad(shape_of(x), len(own))
    left = list(range(len(own)))
    order = []
    for label in labels:
        axis = next((axis for axis in left if own[axis] == label), None)
        order.append(axis)
        left = [each for each in left if each != axis]
    if any(extents[axis] > 1 for axis in left):
        raise MatlabError(
            "deep:loss:FormatMismatch",
            f"The format '{own}' does not match '{labels}', that of the predictions.",
        )
    moved = prims.permute(unformatted(x), [axis for axis in order if axis is not None] + left)
    return prims.reshape(moved, [1 if axis is None else extents[axis] for axis in order])


def _like_predictions(x: Value, y: Value, labels: str, what: str) -> Value:
    x = _aligned(x, format_of(x, None), labels) if labels_of(x) else x
    if shape_of(x) != shape_of(y):
        raise MatlabError("deep:loss:SizeMismatch", f"The {what} must have the size of the predictions.")
    return x


def _weights(weights: Value, option: Value | None, y: Value, labels: str, along: str) -> Value:
    if option is not None or labels_of(weights):
        weights = _aligned(weights, format_of(weights, option, "WeightsFormat"), labels)
    elif shape_of(weights) != shape_of(y) and is_vector(weights) and numel(weights) > 1:
        weights = _aligned(prims.as_column(weights), along + "U", labels)
    pairs = zip(pad(shape_of(weights), len(labels)), pad(shape_of(y), len(labels)), strict=False)
    if len(shape_of(weights)) > len(labels) or any(count not in (1, extent) for count, extent in pairs):
        raise MatlabError("deep:loss:WeightsSize", "The size of the weights does not fit the predictions.")
    return weights


def _loss(
    term: Callable[[Value, Value], Value],
    y: Value,
    targets: Value,
    weights: Sequence[Value],
    options: dict[str, Any],
    weights_along: str = "B",
) -> Value:
    """The weighted, masked and normalized sum of a term for each element."""
    if len(weights) > 1:
        parse_choice(weights[-2] if is_text(weights[-2]) else weights[-1], list(options))
        raise unpaired_option()
    labels, own = format_of(y, options["DataFormat"]), labels_of(y)
    terms = term(unformatted(y), _like_predictions(targets, y, labels, "targets"))
    if weights:
        terms = m.times(terms, _weights(weights[0], options["WeightsFormat"], y, labels, weights_along))
    mask = options["Mask"]
    if mask is not None:
        mask = m.ne(_like_predictions(mask, y, labels, "mask"), 0.0)
        terms = m.select(mask, terms, 0.0)
    if parse_choice(options["Reduction"], ("sum", "none")) == "none":
        return labelled(terms, own)
    axes = range(len(labels))
    batch = float(pad(shape_of(y), len(labels))[labels.index("B")]) if "B" in labels else 1.0
    divisors = {"batch-size": batch, "all-elements": float(numel(y)), "mask-included": batch, "none": 1.0}
    how = parse_choice(options["NormalizationFactor"], list(divisors))
    if how == "mask-included":  # each observation is averaged over its own elements
        if mask is None:
            raise MatlabError("deep:loss:MaskRequired", "'mask-included' needs the 'Mask' option.")
        included = prims.reduce("sum", mask, [axis for axis in axes if labels[axis] != "B"])
        terms = m.rdivide(terms, m.max(included, 1.0))
    return labelled(m.rdivide(prims.reduce("sum", terms, axes), divisors[how]), "")


def _squared_error(y: Value, targets: Value) -> Value:
    error = m.minus(y, targets)
    return m.times(error, error)


def _absolute_error(y: Value, targets: Value) -> Value:
    return m.abs(m.minus(y, targets))


def _surprise(y: Value, targets: Value) -> Value:
    least = float(np.finfo(floating_type(operand(y))).eps)
    bounded = m.abs(m.select(m.lt(y, least), least, y))  # abs shows that the logarithm is real
    return m.uminus(m.times(targets, m.log(bounded)))


def _binary_surprise(y: Value, targets: Value) -> Value:
    return m.plus(_surprise(y, targets), _surprise(m.minus(1.0, y), m.minus(1.0, targets)))


@builtin("mse", lazy=True)
def mse(y: Value, targets: Value = None, *args: Value) -> Value:
    """mse(Y, T) is HALF the sum of the squared errors, divided by the number of observations.

    'DataFormat', FMT gives the labels of a Y that has none. Of ordinary arrays, mse(E) and mse(T, Y) are the
    plain mean of the squared errors, as for shallow networks.

    Example:
        assert(mse([1 3]) == 5 && mse(dlarray([1 2; 3 4], 'CB'), zeros(2)) == 7.5)
    """
    if not args and not is_dlarray(y) and not is_dlarray(targets):
        errors = m.minus(y, 0.0 if targets is None else targets)
        return call_builtin("mean", m.times(errors, errors), "all", "omitnan")
    if targets is None:
        raise too_few_inputs()
    require_dlarray("mse", y, targets)
    options = _OPTIONS | parse_pairs(args, {"DataFormat": None})
    return m.times(_loss(_squared_error, y, targets, (), options), 0.5)


@builtin("l2loss", lazy=True)
def l2loss(y: Value, targets: Value, *args: Value) -> Value:
    """l2loss(Y, T) is the sum of the squared errors, divided by the number of observations.

    Weights may follow T. The options are 'DataFormat', 'WeightsFormat', 'Mask', 'Reduction' ('sum' or 'none')
    and 'NormalizationFactor' ('batch-size', 'all-elements', 'mask-included' or 'none').

    Example:
        assert(l2loss(dlarray([1 2; 3 4], 'CB'), zeros(2)) == 15)
    """
    require_dlarray("l2loss", y, targets)
    return _loss(_squared_error, y, targets, *take_pairs(args, _OPTIONS))


@builtin("l1loss", lazy=True)
def l1loss(y: Value, targets: Value, *args: Value) -> Value:
    """l1loss(Y, T) is the sum of the absolute errors, divided by the number of observations.

    It has the options of l2loss.

    Example:
        assert(l1loss(dlarray([1 -2; 3 4], 'CB'), zeros(2)) == 5)
    """
    require_dlarray("l1loss", y, targets)
    return _loss(_absolute_error, y, targets, *take_pairs(args, _OPTIONS))


@builtin("crossentropy", lazy=True)
def crossentropy(y: Value, targets: Value, *args: Value) -> Value:
    """crossentropy(Y, T) is -sum(T.*log(Y), 'all'), divided by the number of observations.

    'ClassificationMode', 'multilabel' adds the terms in 1 - T and 1 - Y. A vector of weights after T has one
    for each class. It has the options of l2loss too.

    Example:
        assert(abs(crossentropy(dlarray([0.25; 0.75], 'CB'), [1; 0]) - log(4)) < 1e-12)
    """
    require_dlarray("crossentropy", y, targets)
    modes = {"ClassificationMode": "single-label", "TargetCategories": "exclusive"}
    weights, options = take_pairs(args, _OPTIONS | modes)
    binary = (
        parse_choice(options["ClassificationMode"], ("single-label", "multilabel")) == "multilabel"
        or parse_choice(options["TargetCategories"], ("exclusive", "independent")) == "independent"
    )
    return _loss(_binary_surprise if binary else _surprise, y, targets, weights, options, "C")


@builtin("onehotencode", lazy=True)
def onehotencode(labels: Value, dim: Value, *args: Value) -> Value:
    """onehotencode(A, DIM, 'ClassNames', C) replaces each number in A by a vector along DIM.

    The vector is 1 where C has that number and 0 elsewhere, or all NaN if C lacks it. A class name, such as
    'single', may follow DIM. A categorical A needs no 'ClassNames'.

    Example:
        assert(isequal(onehotencode([2 1], 1, 'ClassNames', 1:3), [0 1; 1 0; 0 0]))
    """
    kinds, options = take_pairs(args, {"ClassNames": None})
    classes, axis = options["ClassNames"], parse_axis(dim, labels)
    if not is_numeric_or_logical(labels):
        named = call_builtin("categorical", labels, *[classes] * (classes is not None))
        labels, classes = call_builtin("double", named), np.arange(1.0, len(named.categories) + 1)[None]
    if classes is None:
        raise MatlabError("MATLAB:onehotencode:ClassNames", "Numeric labels need the option 'ClassNames'.")
    if extent_along(labels, axis) != 1:
        raise MatlabError(
            "MATLAB:onehotencode:NonSingletonDim", "The labels must have size 1 in the dimension to expand."
        )
    dtype = DTYPES[parse_choice(kinds[0], [name for name in DTYPES if name != "char"]) if kinds else "double"]
    hot = m.eq(labels, prims.reshape(classes, trim((1,) * axis + (numel(classes),))))
    known = prims.reduce("max", hot, [axis])
    if dtype.kind == "f":
        return m.select(known, prims.cast(hot, dtype), np.nan)
    if not prims.truth(known):
        raise MatlabError(
            "MATLAB:onehotencode:UnknownLabel",
            "Only double and single can encode a label that is in no class.",
        )
    return prims.cast(hot, dtype)


@builtin("onehotdecode", "scores2label", lazy=True)
def onehotdecode(scores: Value, classes: Value, dim: Value = None, kind: Value = "categorical") -> Value:
    """onehotdecode(P, CLASSES, DIM) is the class with the highest score along DIM, as a categorical or a named class.

    With no DIM it is the last of the first two dimensions that has a score for each class.

    Example:
        assert(isequal(onehotdecode([0.2 0.8; 1 0], ["a" "b"], 2), categorical(["b"; "a"])))
    """
    if dim is None:
        dim = float(labels_of(scores).find("C") + 1 or 1 + (shape_of(scores)[1] == numel(classes)))
    if extent_along(scores, axis := parse_axis(dim, scores)) != numel(classes):
        raise MatlabError("MATLAB:onehotdecode:ClassCount", "There must be one score for each class.")
    best = normalize(
        to_array(extractdata(scores) if is_dlarray(scores) else scores).argmax(axis, keepdims=True) + 1.0
    )
    if to_str(kind) != "categorical":
        return call_builtin(
            "reshape", call_builtin(to_str(kind), index(classes, [best])), call_builtin("size", best)
        )
    names = call_builtin("cellstr", call_builtin("string", classes))
    return call_builtin("categorical", best, np.arange(1.0, numel(classes) + 1)[None], names)


@builtin("huber", lazy=True)
def huber(y: Value, targets: Value, *args: Value) -> Value:
    """huber(Y, T) is half the squared error up to the 'TransitionPoint' (1), and linear beyond. See l2loss.

    Example:
        assert(huber(dlarray([0.5; 3], 'CB'), [0; 0]) == 2.625)
    """
    require_dlarray("huber", y, targets)
    rest, options = take_pairs(args, _OPTIONS | {"TransitionPoint": 1.0})
    point = options.pop("TransitionPoint")

    def error(a: Value, b: Value) -> Value:
        size = _absolute_error(a, b)
        inner = m.select(m.le(size, point), size, point)
        return m.times(inner, m.minus(size, m.times(0.5, inner)))

    return _loss(error, y, targets, rest, options)
