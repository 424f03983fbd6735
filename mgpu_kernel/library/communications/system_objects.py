"""The `comm.*` objects: channels, modulators, filters and coders that keep their state from call to call."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.communications.bits import builtin, invalid
from mgpu_kernel.library.communications.coding import Survivors, convenc, decoded
from mgpu_kernel.library.host_arrays import column, doubles, flat, in_class_of
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import count_before_text, parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.primitives import truth
from mgpu_kernel.runtime.registry import call_builtin
from mgpu_kernel.runtime.values import EMPTY, Value, normalize, shape_of, to_float, to_int

_SINUSOIDS = 64  # of each fading path
_SINC_REACH = 7  # samples to each side, of a delay that is not whole


class Kind(NamedTuple):
    run: Callable[..., Value]  # of the object and its inputs
    defaults: dict[str, Value]  # a tuple lists the words that a property takes, the usual one first
    leading: Sequence[str]  # the properties that may be given with no name


_KINDS: dict[str, Kind] = {}


class SystemObject(Record):
    """A handle. `memory` is whatever one call leaves for the next."""

    is_handle = True
    superclasses = ("matlab.System", "handle")

    def __init__(self, class_name: str) -> None:
        usual = _KINDS[class_name].defaults.items()
        super().__init__(class_name, {name: each[0] if type(each) is tuple else each for name, each in usual})
        self.memory: dict[str, Any] = {}
        self.is_locked = False

    def __getitem__(self, name: str) -> Value:
        return self.fields[name]

    def set_field(self, name: str, value: Value, owned: bool) -> Any:
        choices = _KINDS[self.class_name].defaults.get(self.spelling(name) or "")
        value = parse_choice(value, choices) if type(choices) is tuple else value
        self.fields = super().set_field(name, value, owned).fields
        return self

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        return call_builtin("str2func", "step").call([self, *args], nargout)

    def draws(self, function: str, *shape: int) -> np.ndarray:
        """From the global stream, or from the object's own."""
        if self["RandomStream"] != "Global stream" and "stream" not in self.memory:
            self.memory["stream"] = call_builtin("RandStream", "mt19937ar", "Seed", self["Seed"])
        source = [self.memory["stream"]] if "stream" in self.memory else []
        return doubles(call_builtin(function, *source, *map(float, shape)))

    def filtered(self, key: str, taps: np.ndarray, x: np.ndarray) -> np.ndarray:
        """By columns, going on from the last call."""
        whole = np.concatenate([self.memory.get(key, np.zeros((taps.size - 1, x.shape[1]))), x])
        self.memory[key] = whole[len(x) :]
        return scipy.signal.lfilter(taps, 1, whole, axis=0)[taps.size - 1 :]


def _define(name: str, meaning: str, example: str, defaults: dict[str, Value], *leading: str) -> Any:
    def register(run: Callable[..., Value]) -> Callable[..., Value]:
        _KINDS[f"comm.{name}"] = Kind(run, defaults, leading)

        def make(*args: Value) -> Value:
            count, made = count_before_text(args), SystemObject(f"comm.{name}")
            if count > len(leading):
                raise too_many_inputs()
            if "TrellisStructure" in defaults:
                made.fields["TrellisStructure"] = call_builtin("poly2trellis", 7.0, np.array([[171.0, 133]]))
            return made.updated(
                [*(x for pair in zip(leading, args[:count], strict=False) for x in pair), *args[count:]]
            )

        make.__doc__ = (
            f"h = comm.{name}(Name,Value) {meaning}. Call it as h(x). reset(h) clears its state.\n\n"
            f"Properties: {', '.join(defaults)}.\n\nExample:\n    h = comm.{name}; assert({example})"
        )
        builtin(f"comm.{name}", pure=False)(make)
        return run

    return register


@builtin("step", on=SystemObject, pure=False)
def step(system: SystemObject, *inputs: Value) -> Value:
    run = _KINDS[system.class_name].run
    most = run.__code__.co_argcount - 1
    if not most - len(run.__defaults__ or ()) <= len(inputs) <= most:
        raise too_many_inputs() if len(inputs) > most else too_few_inputs()
    system.is_locked = True
    return run(system, *inputs)


@builtin("reset", on=SystemObject, pure=False)
def reset(system: SystemObject) -> None:
    system.memory = {}


@builtin("release", on=SystemObject, pure=False)
def release(system: SystemObject) -> None:
    system.memory, system.is_locked = {}, False


@builtin("isLocked", on=SystemObject, pure=False)
def is_locked(system: SystemObject) -> bool:
    """isLocked(h) is true from the first call of a System object until release(h).

    Example:
        h = comm.BPSKModulator; h(1); assert(isLocked(h))
    """
    return system.is_locked


@builtin("clone", on=SystemObject, pure=False)
def clone(system: SystemObject) -> Value:
    """clone(h) is another System object with the same properties and state.

    Example:
        h = comm.ErrorRate; h(1, 0); g = clone(h); h(1, 0); assert(isequal(g(1, 1), [0.5; 1; 2]))
    """
    twin = copy.copy(system)
    twin.memory = copy.deepcopy(system.memory)
    return twin


# Channels.

_STREAM = {"RandomStream": ("Global stream", "mt19937ar with seed")}
_METHODS = (*(f"Signal to noise ratio ({each})" for each in ("Eb/No", "Es/No", "SNR")), "Variance")


@_define(
    "AWGNChannel",
    "adds white Gaussian noise",
    "abs(var(h(1i*ones(1e4, 1))) - 0.1) < 0.01",
    {
        "NoiseMethod": _METHODS,
        "EbNo": 10.0,
        "EsNo": 10.0,
        "SNR": 10.0,
        "BitsPerSymbol": 1.0,
        "SignalPower": 1.0,
    }
    | {"SamplesPerSymbol": 1.0, "VarianceSource": ("Property", "Input port"), "Variance": 1.0, "Seed": 67.0}
    | _STREAM,
)
def _add_noise(system: SystemObject, signal: Value, given: Value = None) -> Value:
    x, method = doubles(signal), _METHODS.index(system["NoiseMethod"])
    is_complex = x.dtype.kind == "c"
    if (given is not None) != (method == 3 and system["VarianceSource"] == "Input port"):
        raise invalid("The variance is a second input exactly when VarianceSource is 'Input port'.")
    if method == 3:
        variance = flat(system["Variance"] if given is None else given)
    else:
        variance = flat(system["SignalPower"]) / 10 ** (flat(system[("EbNo", "EsNo", "SNR")[method]]) / 10)
        if method < 2:
            bits = to_float(system["BitsPerSymbol"]) if method == 0 else 1
            variance = variance * to_float(system["SamplesPerSymbol"]) / bits / (1 if is_complex else 2)
    noise = system.draws("randn", *x.shape)
    noise = (noise + 1j * system.draws("randn", *x.shape)) / np.sqrt(2) if is_complex else noise
    return in_class_of(x + np.sqrt(variance) * noise, signal)


def _path_filters(system: SystemObject) -> tuple[np.ndarray, int]:
    """A row of taps for each path, and the delay that they all add."""
    delays = flat(system["PathDelays"]) * to_float(system["SampleRate"])
    if delays.size != flat(system["AveragePathGains"]).size or not (delays >= 0).all():
        raise invalid("PathDelays must not be negative, and AveragePathGains must have as many elements.")
    is_whole = abs(delays - delays.round()) < 1e-6
    lead = 0 if is_whole.all() else _SINC_REACH
    gaps = np.arange(int(np.ceil(delays.max() - 1e-6)) + 2 * lead + 1) - lead - delays[:, None]
    return np.where(is_whole[:, None], gaps.round() == 0, np.sinc(gaps)), lead


def _path_gains(system: SystemObject, count: int) -> np.ndarray:
    """Jakes' spectrum, as a sum of sinusoids that arrive from all around."""
    powers, memory = 10 ** (flat(system["AveragePathGains"]) / 10), system.memory
    if "waves" not in memory:
        angles, phases = np.split(system.draws("rand", powers.size, 2 * _SINUSOIDS), 2, axis=1)
        memory["waves"] = np.cos(np.pi * (np.arange(_SINUSOIDS) + angles) / _SINUSOIDS), 2 * np.pi * phases
    first, turn, width = (
        memory.get("count", 0),
        2 * np.pi / to_float(system["SampleRate"]),
        int(count**0.5) + 1,
    )
    rates, phases = turn * to_float(system["MaximumDopplerShift"]) * memory["waves"][0], memory["waves"][1]
    # Each time is a coarse one plus a fine one, so the sums are a matrix product.
    coarse = np.exp(1j * (rates[:, None] * (first + width * np.arange(width))[:, None] + phases[:, None]))
    gains = (coarse @ np.exp(1j * rates[..., None] * np.arange(width))).reshape(powers.size, -1)[:, :count].T
    gains /= np.sqrt(_SINUSOIDS)
    if "KFactor" in system.fields:
        factors, shifts, starts = (
            np.pad(each := flat(system[name]), (0, powers.size - each.size))
            for name in ("KFactor", "DirectPathDopplerShift", "DirectPathInitialPhase")
        )
        direct = np.exp(1j * (turn * np.outer(first + np.arange(count), shifts) + starts))
        gains = (gains + np.sqrt(factors) * direct) / np.sqrt(1 + factors)
    memory["count"] = first + count
    return gains * np.sqrt(powers / (powers.sum() if truth(system["NormalizePathGains"]) else 1))


_FADING = _STREAM | {
    "SampleRate": 1.0, "PathDelays": 0.0, "AveragePathGains": 0.0, "NormalizePathGains": True, "Seed": 73.0,
    "MaximumDopplerShift": 1e-3, "DopplerSpectrum": {"SpectrumType": "Jakes"}, "PathGainsOutputPort": False,
    "FadingTechnique": ("Filtered Gaussian noise", "Sum of sinusoids"), "Visualization": ("Off",),
}  # fmt: skip
_DIRECT = {"KFactor": 3.0, "DirectPathDopplerShift": 0.0, "DirectPathInitialPhase": 0.0}


@_define("RayleighChannel", "is a channel of several fading paths", "~isreal(h(ones(9, 1)))", _FADING)
@_define(
    "RicianChannel", "is a fading channel with a direct path", "~isreal(h(ones(9, 1)))", _FADING | _DIRECT
)
def _fade(system: SystemObject, signal: Value) -> Value:
    x, taps = doubles(signal), _path_filters(system)[0]
    if x.shape[1:] != (1,):
        raise invalid("The input of a fading channel must be a column.")
    gains = _path_gains(system, len(x))
    paths = np.hstack([system.filtered(f"path {at}", each, x) for at, each in enumerate(taps)])
    faded = in_class_of((gains * paths).sum(axis=1, keepdims=True), signal)
    return (faded, gains) if truth(system["PathGainsOutputPort"]) else faded


@builtin("doppler")
def doppler(spectrum: Value) -> Value:
    """doppler('Jakes') is the DopplerSpectrum of a fading channel. There is no other.

    Example:
        assert(strcmp(doppler('Jakes').SpectrumType, 'Jakes'))
    """
    return {"SpectrumType": parse_choice(spectrum, ["Jakes"])}


@builtin("info", on=SystemObject, pure=False)
def info(system: SystemObject) -> Value:
    """info(h) gives a fading channel's ChannelFilterDelay, ChannelFilterCoefficients and NumSamplesProcessed.

    Example:
        assert(info(comm.RayleighChannel).ChannelFilterDelay == 0)
    """
    if "PathDelays" not in system.fields:
        raise unsupported(f"info of a {system.class_name}")
    taps, lead = _path_filters(system)
    count = float(system.memory.get("count", 0))
    return {
        "ChannelFilterDelay": float(lead),
        "ChannelFilterCoefficients": normalize(taps),
        "NumSamplesProcessed": count,
    }


@_define(
    "ErrorRate",
    "counts errors: h(sent,received) is their rate, their number and that of the comparisons so far",
    "isequal(h([1; 1], [1; 0]), [0.5; 1; 2])",
    {"ReceiveDelay": 0.0, "ComputationDelay": 0.0, "ResetInputPort": False},
)
def _count_errors(system: SystemObject, sent: Value, received: Value, restart: Value = False) -> Value:
    if shape_of(sent) not in (shape_of(received), (1, 1)):
        raise invalid("The inputs must have the same size.")
    memory, found, delay = system.memory, flat(received), to_int(system["ReceiveDelay"])
    if truth(restart):
        memory.clear()
    queue = np.r_[memory.get("queue", np.zeros(delay)), np.broadcast_to(flat(sent), found.shape)]
    seen, errors, compared = memory.get("totals", (0, 0, 0))
    differs = (queue[: found.size] != found)[max(delay + to_int(system["ComputationDelay"]) - seen, 0) :]
    errors, compared = errors + int(differs.sum()), compared + differs.size
    memory.update(queue=queue[found.size :], totals=(seen + found.size, errors, compared))
    return column(np.array([errors / max(compared, 1), errors, compared]))


# Modulators.

_DECISIONS = ("Hard decision", "Log-likelihood ratio", "Approximate log-likelihood ratio")


def _define_keying(name: str, order: float, phase: float) -> None:
    shared: dict[str, Value] = {"ModulationOrder": order} if name == "PSK" else {}
    leading = [*shared, "PhaseOffset"]
    shared |= {"PhaseOffset": phase} | ({"SymbolMapping": ("Gray", "Binary")} if order > 2 else {})

    def settings(system: SystemObject) -> list[Value]:
        mapping = "bin" if system.fields.get("SymbolMapping") == "Binary" else "gray"
        return [system.fields.get("ModulationOrder", order), system["PhaseOffset"], mapping]

    meaning, example = "is phase-shift keying, as pskmod is", "abs(abs(h(1)) - 1) < 1e-12"

    @_define(
        f"{name}Modulator", meaning, example, shared | ({"BitInput": False} if order > 2 else {}), *leading
    )
    def modulate(system: SystemObject, x: Value) -> Value:
        kind = "bit" if truth(system.fields.get("BitInput", False)) else "integer"
        return call_builtin("pskmod", normalize(doubles(x)), *settings(system), "InputType", kind)

    own = ({"BitOutput": False} if order > 2 else {}) | {"DecisionMethod": _DECISIONS, "Variance": 1.0}
    own |= {"VarianceSource": ("Property", "Input port")}

    @_define(
        f"{name}Demodulator",
        f"undoes comm.{name}Modulator",
        f"h(exp({phase:.3}i)) == 0",
        shared | own,
        *leading,
    )
    def demodulate(system: SystemObject, y: Value, variance: Value = None) -> Value:
        kind = ("bit", "llr", "approxllr")[_DECISIONS.index(system["DecisionMethod"])]
        kind = kind if truth(system.fields.get("BitOutput", True)) else "integer"
        noise = system["Variance"] if variance is None else variance
        return call_builtin("pskdemod", y, *settings(system), "OutputType", kind, "NoiseVariance", noise)


_define_keying("BPSK", 2.0, 0.0)
_define_keying("QPSK", 4.0, np.pi / 4)
_define_keying("PSK", 8.0, np.pi / 8)


# Pulse shaping.

_COSINE = {"Shape": ("Square root", "Normal"), "RolloffFactor": 0.2, "FilterSpanInSymbols": 10.0, "Gain": 1.0}


def _pulse(system: SystemObject, samples: Value) -> np.ndarray:
    shape = "normal" if system["Shape"] == "Normal" else "sqrt"
    taps = call_builtin("rcosdesign", system["RolloffFactor"], system["FilterSpanInSymbols"], samples, shape)
    return flat(taps) * to_float(system["Gain"])


@_define(
    "RaisedCosineTransmitFilter",
    "raises the sample rate of columns, and shapes their pulses",
    "abs(norm(h(eye(11, 1))) - 1) < 1e-12",
    _COSINE | {"OutputSamplesPerSymbol": 8.0},
)
def _shape(system: SystemObject, x: Value) -> Value:
    samples = system["OutputSamplesPerSymbol"]
    return system.filtered("past", _pulse(system, samples), np.kron(doubles(x), np.eye(to_int(samples), 1)))


@_define(
    "RaisedCosineReceiveFilter",
    "filters columns by the matched pulse, and lowers their sample rate",
    "numel(h(ones(80, 1))) == 10",
    _COSINE | {"InputSamplesPerSymbol": 8.0, "DecimationFactor": 8.0, "DecimationOffset": 0.0},
)
def _match(system: SystemObject, signal: Value) -> Value:
    x, every = doubles(signal), to_int(system["DecimationFactor"])
    if len(x) % every:
        raise invalid("The number of rows must be a multiple of DecimationFactor.")
    y = system.filtered("past", _pulse(system, system["InputSamplesPerSymbol"]), x)
    return y[to_int(system["DecimationOffset"]) :: every].copy()


# Convolutional codes.

_CODE = {
    "TrellisStructure": EMPTY, "TerminationMethod": ("Continuous", "Truncated", "Terminated"),
    "PuncturePatternSource": ("None", "Property"), "PuncturePattern": np.array([[1.0], [1], [0], [1], [0], [1]]),
}  # fmt: skip


def _pattern(system: SystemObject) -> Value:
    return system["PuncturePattern"] if system["PuncturePatternSource"] == "Property" else EMPTY


@_define(
    "ConvolutionalEncoder", "codes bits as convenc does", "isequal(h(1), [1; 1])", _CODE, "TrellisStructure"
)
def _encode(system: SystemObject, bits: Value) -> Value:
    trellis, method, message = system["TrellisStructure"], system["TerminationMethod"], flat(bits)
    if method == "Terminated":
        if trellis["numInputSymbols"] != 2:
            raise unsupported("A terminated code of several inputs")
        state, following = (
            int(convenc(column(message), trellis)[1]),
            doubles(trellis["nextStates"]).astype(int),
        )
        for _ in range(len(following).bit_length() - 1):  # each bit shifts a zero into the register
            message, state = np.r_[message, following[state].argmin()], following[state].min()
    code, last = convenc(column(message), trellis, _pattern(system), system.memory.get("state", 0.0))
    system.memory["state"] = float(last) * (method == "Continuous")
    return code.reshape(-1, 1)


@_define(
    "ViterbiDecoder",
    "decodes bits as vitdec does",
    "isequal(h(ones(4, 1)), [0; 0])",
    _CODE
    | {"InputFormat": ("Unquantized", "Hard", "Soft"), "SoftInputWordLength": 4.0, "TracebackDepth": 34.0},
    "TrellisStructure",
)
def _decode(system: SystemObject, code: Value) -> Value:
    kind = {"Unquantized": "unquant", "Hard": "hard", "Soft": "soft"}[system["InputFormat"]]
    ending = {"Continuous": "cont", "Truncated": "trunc", "Terminated": "term"}[system["TerminationMethod"]]
    past: Survivors | None = system.memory.get("survivors") if ending == "cont" else None
    options = [system["SoftInputWordLength"]] * (kind == "soft") + [_pattern(system)]
    depth = to_int(system["TracebackDepth"])
    bits, system.memory["survivors"] = decoded(
        code, system["TrellisStructure"], depth, ending, kind, options, past
    )
    return column(bits.astype(float))
