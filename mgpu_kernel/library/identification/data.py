"""Records of outputs and inputs, sampled evenly in time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control.measured import Measured
from mgpu_kernel.library.control.model import positions
from mgpu_kernel.library.control.properties import texts_of
from mgpu_kernel.library.control.system import Signal
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.plotting.commands import perform, spec_in
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import count_before_text, given, parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.indexing import index
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import EMPTY, Cell, Value, cell_column, normalize, to_float, to_int
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("System identification", pure=True)
drawing = topic("System identification")  # for functions that draw, print or use random numbers

_SHORT = {"y": "OutputData", "u": "InputData", "yname": "OutputName", "uname": "InputName"}


def failure(kind: str, message: str) -> MatlabError:
    return MatlabError(f"Ident:{kind}", message)


def _channels(value: Value) -> np.ndarray:
    if isinstance(value, Cell):
        raise unsupported("Data of several experiments")
    data = doubles(value)
    if data.dtype.kind == "c" or data.ndim > 2:
        raise unsupported("Data that are complex, or in the frequency domain,")
    return data


class Data(Record):
    """MATLAB's `iddata`."""

    @classmethod
    def of(cls, outputs: Value, inputs: Value, period: Value = 1.0) -> Data:
        y, u = map(_channels, (outputs, inputs))
        if y.size and u.size and len(y) != len(u):
            raise failure(
                "dataprocess:IODataSize", "The output and the input must have a row for each sample."
            )
        fields: dict[str, Value] = {"Domain": "Time", "Name": ""}
        for side, letter, data in (("Output", "y", y), ("Input", "u", u)):
            count = data.shape[1] if data.size else 0
            fields[f"{side}Data"] = normalize(data if count else np.zeros((max(len(y), len(u)), 0)))
            fields[f"{side}Name"] = cell_column([f"{letter}{at + 1}" for at in range(count)])
            fields[f"{side}Unit"] = cell_column([""] * count)
        more = {"Period": np.inf, "InterSample": "zoh", "Ts": 1.0, "Tstart": EMPTY, "TimeUnit": "seconds"}
        return cls("iddata", fields | more | {"Notes": "", "UserData": EMPTY}).set_field("Ts", period, False)

    def spelling(self, name: str) -> str | None:
        return super().spelling(_SHORT.get(name.lower(), name))

    @property
    def y(self) -> np.ndarray:
        return doubles(self.fields["OutputData"])

    @property
    def u(self) -> np.ndarray:
        inputs = doubles(self.fields["InputData"])
        if inputs.size and self.y.size and len(inputs) != len(self.y):
            raise failure(
                "dataprocess:IODataSize", "The output and the input must have a row for each sample."
            )
        return inputs if inputs.size else np.zeros((len(self.y), 0))

    @property
    def period(self) -> float:
        return self.fields["Ts"]

    @property
    def count(self) -> int:
        return max(len(self.y), len(self.u))

    @property
    def times(self) -> np.ndarray:
        start = to_float(self.fields["Tstart"]) if given(self.fields["Tstart"]) else self.period
        return start + self.period * np.arange(self.count)

    def names(self, side: str) -> list[str]:
        return texts_of(self.fields[f"{side}Name"])

    def get_field(self, name: str) -> Value | None:
        if name.lower() in ("samplinginstants", "sa"):
            return column(self.times)
        return float(self.times[0]) if name.lower() == "tstart" and self.count else super().get_field(name)

    def set_field(self, name: str, value: Value, owned: bool) -> Any:
        known = self.spelling(name) or ""
        if known == "Ts":
            value = to_float(value) if given(value) else 1.0
            if not 0 < value < np.inf:
                raise failure("dataprocess:iddataTs", "The sample time must be positive and finite.")
        elif known in ("OutputData", "InputData"):
            value, side = normalize(_channels(value)), known[:-4]
            if doubles(value).shape[1] != len(self.names(side)):
                fresh = Data.of(value, value).fields
                return Data(
                    "iddata", self.fields | {key: fresh[key] for key in fresh if key.startswith(side)}
                )
        elif known[-4:] in ("Name", "Unit") and known[:-4] in ("Output", "Input"):
            if len(texts_of(value)) != len(self.names(known[:-4])):
                raise failure("dataprocess:IONameSize", f"{known} must have an element for each channel.")
            value = cell_column(texts_of(value))
        elif known in ("Domain", "InterSample"):
            value = parse_choice(value, ["Time"] if known == "Domain" else ["zoh"])
        return super().set_field(name, value, owned)

    def like(self, y: np.ndarray, u: np.ndarray) -> Data:
        return self.updated(["OutputData", normalize(y), "InputData", normalize(u)])

    def end(self, position: int, count: int) -> Value | None:
        return float(self.sizes[min(position, 3)])

    @property
    def sizes(self) -> tuple[int, int, int, int]:
        return self.count, self.y.shape[1], self.u.shape[1], 1

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        if len(args) > 3:
            raise unsupported("Data of several experiments")
        samples, *channels = [*args, ":", ":", ":"][:3]
        rows = flat(index(np.arange(float(self.count))[None], [samples])).astype(int)
        steps = np.unique(np.diff(rows))
        if steps.size > 1 or steps.size and steps[0] < 1:
            raise unsupported("Unevenly sampled data")
        fields = self.fields | {"Ts": self.period * float(steps.max(initial=1))}
        fields["Tstart"] = float(self.times[rows[0]]) if rows.size else EMPTY
        for side, data, chosen in zip(("Output", "Input"), (self.y, self.u), channels, strict=True):
            kept = positions(chosen, list(map(Signal, self.names(side))))
            fields[f"{side}Data"] = normalize(data[rows][:, kept])
            for part in ("Name", "Unit"):
                fields[side + part] = cell_column([texts_of(fields[side + part])[at] for at in kept])
        return [Data("iddata", fields)]

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        if not all(isinstance(each, Data) and each.period == self.period for each in parts):
            raise failure("dataprocess:concatenation", "Only iddata of one sample time can be joined.")
        return self.like(*(np.concatenate([getattr(each, side) for each in parts], axis) for side in "yu"))

    def describe(self) -> str:
        lines = [f"Time domain data set with {self.count} samples.", f"Sample time: {self.period:g} seconds"]
        for side in filter(self.names, ("Output", "Input")):
            units = texts_of(self.fields[f"{side}Unit"])
            lines += ["", f"{side + 's':13}Unit (if specified)"]
            lines += [
                f"   {name:13}{unit}".rstrip() for name, unit in zip(self.names(side), units, strict=True)
            ]
        return "\n".join(lines)


def data_of(value: Value, outputs: int = 1) -> Data:
    """An iddata, or a matrix with the outputs first. It has no missing samples."""
    if isinstance(value, Measured):
        raise unsupported("Identification from frequency response data")
    data = (
        value
        if isinstance(value, Data)
        else Data.of(doubles(value)[:, :outputs], doubles(value)[:, outputs:])
    )
    if not (np.isfinite(data.y).all() and np.isfinite(data.u).all()):
        raise failure("utility:missingData", "The data hold NaN or Inf. Fill or remove those samples first.")
    return data


def single_output(value: Value) -> Data:
    data = data_of(value)
    if data.y.shape[1] != 1:
        raise unsupported("This estimate with other than one output (use n4sid or ssest)")
    return data


@builtin("iddata")
def iddata(*args: Value) -> Value:
    """data = iddata(y,u,Ts) holds outputs and inputs, with a column for each channel. Properties may follow.

    data(samples,outputs,inputs) picks a part. data.y, data.u, data.Ts and data.SamplingInstants read it.

    Example:
        data = iddata((1:4)', (5:8)', 0.5); assert(isequal(data(3:end).SamplingInstants, [1.5; 2]))
    """
    count = count_before_text(args)
    if not 1 <= count <= 3:
        raise too_few_inputs() if not count else too_many_inputs()
    data = Data.of(*[*args[:count], EMPTY, EMPTY][:3]).updated(args[count:])
    if max(data.sizes[1:3]) > data.count:
        warn(
            "Ident:iddata:MoreChannelsThanSamples",
            "There are more channels than samples. Each signal must be a column.",
        )
    return data


@builtin("size", on=Data)
def size(data: Data, dim: Value = None, *, nargout: int) -> Value:
    if dim is not None:
        return float((*data.sizes, 1)[min(to_int(dim), 5) - 1])
    return tuple(map(float, data.sizes)) if nargout > 1 else np.array([data.sizes[:3]], float)


@builtin("length", on=Data)
def length(data: Data) -> float:
    return float(data.count)


@builtin("detrend", on=Data)
def detrend(data: Data, order: Value = 0.0) -> Value:
    """detrend(data) takes the mean from each channel of an iddata, and detrend(data,1) a straight line."""
    return data.like(
        *(doubles(call_builtin("detrend", normalize(x), order)) if x.size else x for x in (data.y, data.u))
    )


@builtin("idfilt")
def idfilt(value: Value, band: Value, *options: Value) -> Value:
    """idfilt(data,[low high]) keeps a band in rad/s, by a causal Butterworth filter of order 5.

    idfilt(data,{num,den}) applies that filter. 'noncausal' runs either forwards and backwards.

    Example:
        assert(isequal(idfilt([1 2; 1 2], {[1 1], 1}), [1 2; 2 4]))
    """
    data = data_of(value)
    apply = scipy.signal.lfilter
    if [parse_choice(each, ("causal", "noncausal")) for each in options] == ["noncausal"]:
        apply = scipy.signal.filtfilt
    if isinstance(band, Cell):
        top, bottom = map(flat, band.items())
    else:
        low, high = flat(band) * data.period / np.pi
        edges, kind = (high, "low") if low <= 0 else (low, "high") if high >= 1 else ([low, high], "band")
        top, bottom = scipy.signal.butter(5, edges, kind)
    y, u = (apply(top, bottom, each, axis=0) if each.size else each for each in (data.y, data.u))
    return data.like(y, u) if isinstance(value, Data) else np.hstack([y, u])


@drawing("plot", on=Data)
def plot(*args: Value) -> None:
    """plot(data) draws each output of an iddata, and below them each input."""
    sets = [(each, args[at + 1 : at + 2]) for at, each in enumerate(args) if isinstance(each, Data)]
    if not all(isinstance(each, Data) or spec_in(each) for each in args):
        raise unsupported("A plot of iddata with other arguments than line styles")
    names = sets[0][0].names("Output") + sets[0][0].names("Input")
    for at, name in enumerate(names):
        lines = [
            each
            for data, after in sets
            for each in (data.times, np.hstack([x for x in (data.y, data.u) if x.size])[:, at], *after)
            if not isinstance(each, Data)
        ]
        perform(
            *[("subplot", float(len(names)), 1.0, at + 1.0)] * (len(names) > 1),
            ("plot", *lines),
            ("title", name),
        )
    perform(("xlabel", "Time (seconds)"))
