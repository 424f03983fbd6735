"""What each kind of layer holds and computes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.graph.nodes import F32, pad
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.learning import layers, recurrent, windows
from mgpu_kernel.library.learning.arrays import labelled, labels_of, unformatted
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_choice, parse_ints
from mgpu_kernel.runtime.calls import FunctionHandle, to_function
from mgpu_kernel.runtime.concatenation import concatenate
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.primitives import m
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import EMPTY, Value, is_text, normalize, numel, shape_of, to_float, to_int

Fields = dict[str, Value]


class Pass(NamedTuple):
    """One layer's part in a pass through a network."""

    fields: Fields  # a copy, which takes new parameters and states
    is_training: bool

    def parameter(self, name: str, *shape: int, fans: tuple[int, int] = (1, 1)) -> Value:
        """It is drawn at its first use. `fans` counts the inputs and the outputs of one weight."""
        if not given(self.fields[name]):
            self.fields[name] = _initial(self.fields[f"{name}Initializer"], shape, *fans)
        if numel(self.fields[name]) != math.prod(shape):
            raise MatlabError(
                "nnet_cnn:layer:SizeMismatch", f"The size of its input does not suit its {name}."
            )
        return self.fields[name]

    def state(self, name: str, rows: int, fill: float = 0.0) -> Value:
        return self.fields[name] if given(self.fields[name]) else normalize(np.full((rows, 1), fill, F32))

    def whole(self, name: str) -> int:
        return to_int(self.fields[name])


class Kind(NamedTuple):
    class_name: str
    stem: str  # of the names that a network gives it
    meaning: str
    compute: Callable[..., Value]  # of a `Pass` and the inputs
    positional: Fields = {}  # None where one is required
    options: Fields = {}
    learned: dict[str, str] = {}  # each parameter, with its initializer
    states: tuple[str, ...] = ()


def _draw(name: str, shape: tuple[int, ...]) -> np.ndarray:
    return doubles(call_builtin(name, np.array([shape], float)))


def _orthogonal(shape: tuple[int, ...]) -> np.ndarray:
    q, r = np.linalg.qr(_draw("randn", (max(shape), min(shape))))
    return (q * np.sign(r.diagonal())) if shape[0] >= shape[1] else (q * np.sign(r.diagonal())).T


def _initial(how: Value, shape: tuple[int, ...], inputs: int, outputs: int) -> Value:
    forms: dict[str, Callable[[], np.ndarray]] = {
        "glorot": lambda: (2 * _draw("rand", shape) - 1) * math.sqrt(6 / (inputs + outputs)),
        "he": lambda: _draw("randn", shape) * math.sqrt(2 / inputs),
        "narrow-normal": lambda: _draw("randn", shape) * 0.01,
        "orthogonal": lambda: _orthogonal((shape[0], math.prod(shape[1:]))),
        "zeros": lambda: np.zeros(shape),
        "ones": lambda: np.ones(shape),
        "unit-forget-gate": lambda: np.arange(shape[0]) // outputs % 4 == 1,
    }
    if isinstance(how, FunctionHandle):
        array = doubles(to_function(how).one(np.array([shape], float)))
    else:
        array = forms[parse_choice(how, list(forms))]()
    return labelled(normalize(np.asfortranarray(array.reshape(shape), F32)), "")


def extents(x: Value, labels: str) -> list[int]:
    """Those of the dimensions that have some labels."""
    own = labels_of(x)
    return [extent for extent, label in zip(pad(shape_of(x), len(own)), own, strict=True) if label in labels]


def _normalized(run: Pass, x: Value) -> Value:
    def statistic(name: str, usual: float) -> Value:
        value = run.fields[name]
        if not given(value):
            return usual
        is_by_channel = numel(value) == extents(x, "C")[0]
        return (
            prims.reshape(value, (1,) * labels_of(x).index("C") + (numel(value), 1))
            if is_by_channel
            else value
        )

    if isinstance(how := run.fields["Normalization"], FunctionHandle):
        return to_function(how).one(x)
    word = parse_choice(how, ("none", "zerocenter", "zscore", "rescale-symmetric", "rescale-zero-one"))
    if word.startswith("rescale"):
        share = m.rdivide(m.minus(x, low := statistic("Min", 0.0)), m.minus(statistic("Max", 1.0), low))
        return share if word.endswith("one") else m.minus(m.times(share, 2.0), 1.0)
    x = x if word == "none" else m.minus(x, statistic("Mean", 0.0))
    return m.rdivide(x, statistic("StandardDeviation", 1.0)) if word == "zscore" else x


def _connected(run: Pass, x: Value) -> Value:
    inputs, outputs = math.prod(extents(x, "SCU")), run.whole("OutputSize")
    weights = run.parameter("Weights", outputs, inputs, fans=(inputs, outputs))
    return layers.fullyconnect(x, weights, run.parameter("Bias", outputs, 1))


def _window(run: Pass, name: str, rank: int) -> list[int]:
    return (parse_ints(run.fields[name]) * rank)[:rank]


def _convolved(rank: int, run: Pass, x: Value) -> Value:
    size, (channels,), filters = _window(run, "FilterSize", rank), extents(x, "C"), run.whole("NumFilters")
    fans = (math.prod(size) * channels, math.prod(size) * filters)
    weights = run.parameter("Weights", *size, channels, filters, fans=fans)
    bias = run.parameter("Bias", *[1] * rank * (rank > 1), filters, *[1] * (rank == 1))
    pairs = [each for name in ("Stride", "DilationFactor") for each in (name, run.fields[name])]
    form = ["WeightsFormat", "TCU"] if "S" not in labels_of(x) else []
    return windows.dlconv(x, weights, bias, *pairs, "Padding", _padding(run, rank), *form)


def _padding(run: Pass, rank: int) -> Value:
    """A layer lists both ends of each dimension in a row, where `dlconv` has them in columns."""
    amounts = run.fields["Padding"]
    return amounts if is_text(amounts) or numel(amounts) != 2 * rank else prims.reshape(amounts, (2, rank))


def _pooled(pool: Callable[..., Value], rank: int, run: Pass, x: Value) -> Value:
    labels = labels_of(x)
    if "S" not in labels:  # time stands for space
        turned = labelled(prims.permute(unformatted(x), [2, 0, 1]), "SCB")
        return labelled(prims.permute(unformatted(_pooled(pool, rank, run, turned)), [1, 2, 0]), labels)
    size = normalize(np.array([_window(run, "PoolSize", rank)], float))
    return pool(x, size, "Stride", run.fields["Stride"], "Padding", _padding(run, rank))


def _pooled_wholly(how: str, run: Pass, x: Value) -> Value:
    labels = labels_of(x)
    over = "S" if "S" in labels else "T"
    y = prims.reduce(how, unformatted(x), [axis for axis, label in enumerate(labels) if label == over])
    y = m.rdivide(y, float(math.prod(extents(x, over)))) if how == "sum" else y
    return labelled(y, labels.replace("T", "") if over == "T" else labels)


def _scaling(run: Pass, x: Value) -> list[Value]:
    return [run.parameter(name, *extents(x, "C"), 1) for name in ("Offset", "Scale")]


def _batch_normalized(run: Pass, x: Value) -> Value:
    (channels,), names = extents(x, "C"), ("TrainedMean", "TrainedVariance")
    known = [run.state(name, channels, fill) for name, fill in zip(names, (0.0, 1.0), strict=True)]
    pairs = [each for name in ("Epsilon", "MeanDecay", "VarianceDecay") for each in (name, run.fields[name])]
    y, *moved = layers.batchnorm(x, *_scaling(run, x), *known, *pairs, nargout=3 if run.is_training else 1)
    run.fields.update(zip(names, moved if run.is_training else known, strict=True))
    return y


def _dropped(run: Pass, x: Value) -> Value:
    share = to_float(run.fields["Probability"])
    if not run.is_training or not share:
        return x
    kept = m.gt(call_builtin("rand", call_builtin("size", x), "single"), share)
    return m.times(m.times(x, kept), 1 / (1 - share))


def _recurred(gates: int, directions: int, run: Pass, x: Value) -> Value:
    units, inputs = run.whole("NumHiddenUnits"), math.prod(extents(x, "SC"))
    rows, is_step = gates * units * directions, "T" not in labels_of(x)
    weights = (
        run.parameter("InputWeights", rows, inputs, fans=(inputs, gates * units)),
        run.parameter("RecurrentWeights", rows, units, fans=(units, gates * units)),
        run.parameter("Bias", rows, 1, fans=(1, units)),
    )
    names = ("HiddenState", "CellState")[: gates - 2]
    states = [run.state(name, units * directions) for name in names]
    x = labelled(unformatted(x), labels_of(x) + "T") if is_step else x
    outputs, ends = [], []
    for way in range(directions):
        own = [_half(each, way) if directions > 1 else each for each in (*states, *weights)]
        y, *last = (recurrent.lstm if gates == 4 else recurrent.gru)(_backwards(x) if way else x, *own)
        outputs.append(_backwards(y) if way else y)
        ends.append(last)
    run.fields.update(
        {name: concatenate(0, parts) for name, parts in zip(names, zip(*ends, strict=True), strict=True)}
    )
    if is_step or parse_choice(run.fields["OutputMode"], ("sequence", "last")) == "last":
        return labelled(run.fields["HiddenState"], "CB")
    return concatenate(0, outputs)


def _half(x: Value, which: int) -> Value:
    rows = shape_of(x)[0] // 2
    return index(x, [normalize(np.arange(1.0, rows + 1)[None] + which * rows), ":"])


def _backwards(x: Value) -> Value:
    return labelled(call_builtin("flip", unformatted(x), labels_of(x).index("T") + 1.0), labels_of(x))


def _flattened(run: Pass, x: Value) -> Value:
    rest = labels_of(x).lstrip("SC")
    return labelled(
        prims.reshape(unformatted(x), (math.prod(extents(x, "SC")), *extents(x, rest))), "C" + rest
    )


def _applied(run: Pass, x: Value) -> Value:
    function = to_function(run.fields["PredictFcn"])
    return (
        function.one(x)
        if prims.truth(run.fields["Formattable"])
        else labelled(function.one(unformatted(x)), labels_of(x))
    )


def _elu(run: Pass, x: Value) -> Value:
    below = m.select(is_low := m.le(x, 0.0), x, 0.0)
    return m.select(is_low, m.times(run.fields["Alpha"], m.expm1(below)), x)


def _plain(name: str, stem: str, meaning: str, function: Callable[[Value], Value]) -> Kind:
    return Kind(name, stem, meaning, lambda run, x: function(x))


def _input(name: str, stem: str, meaning: str, normalization: str) -> Kind:
    options = dict.fromkeys(("Mean", "StandardDeviation", "Min", "Max"), EMPTY) | {
        "Normalization": normalization
    }
    return Kind(name, stem, meaning, _normalized, {"InputSize": None}, options | {"MinLength": 1.0})


def _recurrent(name: str, stem: str, meaning: str, gates: int, directions: int) -> Kind:
    bias = "unit-forget-gate" if gates == 4 else "zeros"
    learned = {"InputWeights": "glorot", "RecurrentWeights": "orthogonal", "Bias": bias}
    compute, states = (
        functools.partial(_recurred, gates, directions),
        ("HiddenState", "CellState")[: gates - 2],
    )
    return Kind(
        name, stem, meaning, compute, {"NumHiddenUnits": None}, {"OutputMode": "sequence"}, learned, states
    )


def _joining(name: str, stem: str, meaning: str, join: Callable[[Value, Value], Value]) -> Kind:
    return Kind(name, stem, meaning, lambda run, *xs: functools.reduce(join, xs), {"NumInputs": None})


_AFFINE, _SCALED = {"Weights": "glorot", "Bias": "zeros"}, {"Offset": "zeros", "Scale": "ones"}
_SLIDING: Fields = {"Stride": 1.0, "Padding": 0.0}
# By the name of its function, without "Layer".
KINDS = {
    "featureInput": _input("FeatureInput", "input", "takes rows of features", "none"),
    "sequenceInput": _input("SequenceInput", "sequenceinput", "takes sequences", "none"),
    "imageInput": _input("ImageInput", "imageinput", "takes images", "zerocenter"),
    "image3dInput": _input("Image3DInput", "image3dinput", "takes volumes", "zerocenter"),
    "fullyConnected": Kind(
        "FullyConnected", "fc", "gives W*X + B", _connected, {"OutputSize": None}, {}, _AFFINE
    ),
    "relu": _plain("ReLU", "relu", "applies relu", layers.relu),
    "tanh": _plain("Tanh", "layer", "applies tanh", m.tanh),
    "sigmoid": _plain("Sigmoid", "layer", "applies sigmoid", layers.sigmoid),
    "gelu": _plain("GELU", "gelu", "applies gelu", layers.gelu),
    "swish": _plain("Swish", "swish", "gives X.*sigmoid(X)", lambda x: m.times(x, layers.sigmoid(x))),
    "softplus": _plain(
        "Softplus",
        "softplus",
        "gives log(1 + exp(X))",
        lambda x: m.plus(m.max(x, 0.0), m.log1p(m.exp(m.uminus(m.abs(x))))),
    ),
    "softmax": _plain("Softmax", "softmax", "applies softmax", layers.softmax),
    "leakyRelu": Kind(
        "LeakyReLU",
        "leakyrelu",
        "applies leakyrelu",
        lambda run, x: layers.leakyrelu(x, run.fields["Scale"]),
        {"Scale": 0.01},
    ),
    "clippedRelu": Kind(
        "ClippedReLU",
        "clippedrelu",
        "applies relu with a ceiling",
        lambda run, x: m.min(layers.relu(x), run.fields["Ceiling"]),
        {"Ceiling": None},
    ),
    "elu": Kind("ELU", "elu", "gives X, or Alpha*(exp(X) - 1) below zero", _elu, {"Alpha": 1.0}),
    "dropout": Kind(
        "Dropout", "dropout", "zeroes elements at random in training", _dropped, {"Probability": 0.5}
    ),
    "flatten": Kind("Flatten", "flatten", "makes channels of the spatial dimensions", _flattened),
    "function": Kind(
        "Function",
        "layer",
        "calls a function",
        _applied,
        {"PredictFcn": None},
        {"Formattable": False, "Acceleratable": False, "Description": ""},
    ),
    "batchNormalization": Kind(
        "BatchNormalization",
        "batchnorm",
        "applies batchnorm",
        _batch_normalized,
        {},
        {"Epsilon": 1e-5, "MeanDecay": 0.1, "VarianceDecay": 0.1},
        _SCALED,
        ("TrainedMean", "TrainedVariance"),
    ),
    "layerNormalization": Kind(
        "LayerNormalization",
        "layernorm",
        "applies layernorm",
        lambda run, x: layers.layernorm(x, *_scaling(run, x), "Epsilon", run.fields["Epsilon"]),
        {},
        {"Epsilon": 1e-5},
        _SCALED,
    ),
    "lstm": _recurrent("LSTM", "lstm", "applies lstm", 4, 1),
    "bilstm": _recurrent("BiLSTM", "biLSTM", "applies lstm in both directions", 4, 2),
    "gru": _recurrent("GRU", "gru", "applies gru", 3, 1),
    "addition": _joining("Addition", "addition", "adds its inputs", m.plus),
    "multiplication": _joining("Multiplication", "multiplication", "multiplies its inputs", m.times),
    "depthConcatenation": _joining(
        "DepthConcatenation",
        "depthcat",
        "joins the channels of its inputs",
        lambda a, b: concatenate(labels_of(a).index("C"), [a, b]),
    ),
    "concatenation": Kind(
        "Concatenation",
        "concat",
        "joins its inputs",
        lambda run, *xs: concatenate(run.whole("Dim") - 1, xs),
        {"Dim": None, "NumInputs": None},
    ),
    "regression": _plain(
        "RegressionOutput", "regressionoutput", "has trainNetwork lessen the squared error", lambda x: x
    ),
    "classification": Kind(
        "ClassificationOutput",
        "classoutput",
        "has trainNetwork lessen the cross-entropy",
        lambda run, x: x,
        {},
        {"Classes": "auto", "ClassWeights": "none"},
    ),
}
for _rank in (1, 2, 3):
    KINDS[f"convolution{_rank}d"] = Kind(
        f"Convolution{_rank}D",
        "conv",
        "applies dlconv",
        functools.partial(_convolved, _rank),
        {"FilterSize": None, "NumFilters": None},
        _SLIDING | {"DilationFactor": 1.0, "NumChannels": "auto"},
        _AFFINE,
    )
    for _word, _stem, _how, _pool in (
        ("max", "maxpool", "max", windows.maxpool),
        ("average", "avgpool", "sum", windows.avgpool),
    ):
        _title = f"{_word.title()}Pooling{_rank}"
        KINDS[f"{_word}Pooling{_rank}d"] = Kind(
            f"{_title}D",
            _stem,
            f"applies {_stem}",
            functools.partial(_pooled, _pool, _rank),
            {"PoolSize": None},
            _SLIDING,
        )
        KINDS[f"global{_title}d"] = Kind(
            f"Global{_title}D",
            f"g{_stem}",
            f"gives the {_word} over space, or else time",
            functools.partial(_pooled_wholly, _how),
        )
