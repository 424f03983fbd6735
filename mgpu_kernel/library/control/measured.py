"""Frequency response data: a model that is known only at some frequencies."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.control.model import Model, positions
from mgpu_kernel.library.control.properties import sample_time, texts_of
from mgpu_kernel.library.control.system import Signal, builtin
from mgpu_kernel.library.host_arrays import column, doubles, flat, reals
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import count_before_text, parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.values import (
    EMPTY,
    Value,
    cell_column,
    is_text,
    normalize,
    to_array,
    to_float,
    to_int,
)

RADIANS = {"rad/s": 1.0, "rad/sec": 1.0, "rad/TimeUnit": 1.0, "rpm": np.pi / 30} | {
    unit: 2 * np.pi * cycles
    for unit, cycles in {"Hz": 1, "cycles/TimeUnit": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}.items()
}


def _bad(message: str) -> MatlabError:
    return MatlabError("Control:ltiobject:frdProperties", message)


def _unit(value: Value) -> str:
    return parse_choice(value, list(RADIANS))


class Measured(Record):
    """It answers `response` as a `Model` does, so the functions of frequency take either."""

    superclasses = ("frd", "FRDModel", "lti", "DynamicSystem", "InputOutputModel")
    precedence = 2

    @classmethod
    def of(
        cls, values: np.ndarray, frequencies: np.ndarray, period: float, kind: str = "frd", **more: Value
    ) -> Any:
        """From a page for each frequency."""
        order, pages = np.argsort(frequencies), np.moveaxis(values, 0, -1)
        fields = {
            "ResponseData": normalize(pages[..., order]), "Frequency": column(frequencies[order]),
            "FrequencyUnit": "rad/TimeUnit", "Ts": period, "InputName": cell_column([""] * pages.shape[1]),
            "OutputName": cell_column([""] * len(pages)), "Name": "", "Notes": "", "UserData": EMPTY,
        }  # fmt: skip
        return cls(kind, fields | more)

    def spelling(self, name: str) -> str | None:
        name = {"units": "FrequencyUnit", "u": "InputName", "y": "OutputName"}.get(name.lower(), name)
        return super().spelling(name) or next(
            (x for x in self.fields if x.lower().startswith(name.lower())), None
        )

    def set_field(self, name: str, value: Value, owned: bool) -> Any:
        known = self.spelling(name)
        if known == "Frequency":
            value = column(reals(value, "The frequency"))
        elif known in ("FrequencyUnit", "Ts"):
            value = sample_time(value) if known == "Ts" else _unit(value)
        elif known in ("InputName", "OutputName"):
            value = cell_column(texts_of(value))
        return super().set_field(name, value, owned)

    @property
    def values(self) -> np.ndarray:
        data = doubles(self.fields["ResponseData"])
        pages = (
            data.reshape(1, 1, -1) if data.ndim == 2 and self.frequencies.size > 1 else np.atleast_3d(data)
        )
        if pages.shape[2:] != self.frequencies.shape:
            raise _bad("The response data must have a page for each frequency.")
        return np.moveaxis(pages, -1, 0)

    @property
    def frequencies(self) -> np.ndarray:
        """In radians a second."""
        return flat(self.fields["Frequency"]) * RADIANS[self.fields["FrequencyUnit"]]

    @property
    def period(self) -> float:
        return self.fields["Ts"]

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[1:]  # type: ignore[return-value]

    def response(self, frequencies: np.ndarray) -> np.ndarray:
        """Between its own frequencies on a straight line, and NaN outside them."""
        own, wanted = self.frequencies, np.asarray(frequencies)
        for end in own[[0, -1]]:
            wanted = np.where(np.isclose(wanted, end, rtol=1e-12, atol=0), end, wanted)
        return np.apply_along_axis(lambda line: np.interp(wanted, own, line, np.nan, np.nan), 0, self.values)

    def like(self, values: np.ndarray, rows: Any = slice(None)) -> Any:
        """Another response, at some of its frequencies."""
        kept = {name: self.fields[name] for name in ("FrequencyUnit", "Name")}
        return Measured.of(values, flat(self.fields["Frequency"])[rows], self.period, **kept)

    def pages_of(self, operand: Value) -> np.ndarray:
        """The response of anything that can be combined with it."""
        if isinstance(operand, Measured):
            other = operand.frequencies
            if other.shape != self.frequencies.shape or not np.allclose(other, self.frequencies, 1e-10, 0):
                raise MatlabError("Control:ltiobject:mrgfreq", "FRD models must have the same frequencies.")
        if not isinstance(operand, Measured | Model):
            return np.broadcast_to(doubles(operand), (self.frequencies.size, *doubles(operand).shape))
        return operand.values if isinstance(operand, Measured) else operand.response(self.frequencies)

    def paren(self, args: Sequence[Value], nargout: int) -> Sequence[Value]:
        if len(args) == 1 and 1 in self.shape:
            args = [1.0, args[0]] if self.shape[0] == 1 else [args[0], 1.0]
        if len(args) != 2:
            raise MatlabError("Control:ltiobject:subsref", "Use two subscripts, as in sys(output,input).")
        rows, columns = (
            positions(each, list(map(Signal, texts_of(self.fields[f"{side}Name"]))))
            for each, side in zip(args, ("Output", "Input"), strict=True)
        )
        return [self.like(self.values[:, rows][:, :, columns])]

    def concatenate(self, axis: int, parts: Sequence[Value]) -> Value:
        return self.like(np.concatenate(list(map(self.pages_of, parts)), axis + 1))

    def operate(self, name: str, operands: Sequence[Value]) -> Value:
        if name not in _OPERATIONS:
            raise unsupported(f"'{name}' of frequency response data")
        return self.like(_OPERATIONS[name](*map(self.pages_of, operands)))

    def describe(self) -> str:
        unit, lines = self.fields["FrequencyUnit"].replace("TimeUnit", "s"), []
        for row, at in np.ndindex(self.shape):
            lines += [f"  From input {at + 1} to output {row + 1}:", ""] * (self.shape != (1, 1))
            lines += [
                f"{f'Frequency({unit})':>20}{'Response':>22}",
                f"{'-' * (11 + len(unit)):>20}{'-' * 8:>22}",
            ]
            for w, each in zip(flat(self.fields["Frequency"]), self.values[:, row, at], strict=True):
                lines.append(
                    f"{w:16.4f}    {each.real:12.4g} {'-+'[int(each.imag >= 0)]} {abs(each.imag):.4g}i"
                )
            lines.append("")
        lines += [f"Sample time: {self.period:g} seconds"] * (self.period > 0)
        return "\n".join([*lines, f"{'Discrete' if self.period else 'Continuous'}-time frequency response."])


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left * right if (1, 1) in (left.shape[1:], right.shape[1:]) else left @ right


def _inverse(pages: np.ndarray) -> np.ndarray:
    return 1 / pages if pages.shape[1:] == (1, 1) else np.linalg.inv(pages)


_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "plus": operator.add, "minus": operator.sub, "uminus": operator.neg, "times": operator.mul, "mtimes": _product,
    "rdivide": operator.truediv, "abs": np.abs, "real": np.real, "imag": np.imag, "conj": np.conj, "inv": _inverse,
    "mrdivide": lambda left, right: _product(left, _inverse(right)),
    "mldivide": lambda left, right: _product(_inverse(left), right),
    "transpose": lambda pages: pages.swapaxes(1, 2), "ctranspose": lambda pages: pages.swapaxes(1, 2).conj(),
    "series": lambda first, second: _product(second, first), "parallel": operator.add,
}  # fmt: skip


def _among(operands: Sequence[Value]) -> Measured:
    return next(each for each in operands if isinstance(each, Measured))


for _name in ("inv", "ctranspose"):
    builtin(_name, on=Measured)(lambda system, *, name=_name: system.operate(name, [system]))
for _name in ("mrdivide", "mldivide", "series", "parallel"):
    builtin(_name, on=Measured)(lambda a, b, *, name=_name: _among([a, b]).operate(name, [a, b]))


@builtin("mpower", on=Measured)
def mpower(system: Measured, count: Value) -> Value:
    return system.like(np.linalg.matrix_power(system.values, to_int(count)))


@builtin("feedback", on=Measured)
def feedback(forward: Value, back: Value, sign: Value = -1.0) -> Value:
    system = _among([forward, back])
    gains = system.pages_of(forward)
    loop = _product(gains, system.pages_of(back))
    return system.like(_inverse(np.eye(loop.shape[1]) - to_float(sign) * loop) @ gains)


def _construct(kind: str, args: Sequence[Value]) -> Measured:
    count = count_before_text(args)
    if not 2 - (count == 1 and isinstance(args[0], Measured)) <= count <= 3:
        raise too_few_inputs() if count < 2 else too_many_inputs()
    source, pairs = args[0], list(args[count:])
    if count == 1:
        return Measured(kind, source.fields).updated(pairs)
    pairs = ["FrequencyUnit", *pairs] if len(pairs) == 1 else pairs
    frequencies, period = reals(args[1], "The frequency"), sample_time(args[2]) if count == 3 else 0.0
    if np.unique(frequencies).size < frequencies.size or not frequencies.size:
        raise _bad("The frequencies must be distinct, and there must be at least one.")
    if isinstance(source, Model | Measured):
        unit = Measured.of(np.zeros((1, 1, 1)), np.ones(1), 0.0).updated(pairs).frequencies
        return Measured.of(source.response(frequencies * unit), frequencies, source.period, kind).updated(
            pairs
        )
    data = doubles(source)
    if data.ndim == 2 and frequencies.size > 1 and 1 in data.shape:
        data = np.broadcast_to(data.ravel(), (1, 1, frequencies.size if data.size == 1 else data.size))
    if np.atleast_3d(data).shape[2:] != frequencies.shape:
        raise _bad("The response data must have a page for each frequency.")
    return Measured.of(np.moveaxis(np.atleast_3d(data), -1, 0), frequencies, period, kind).updated(pairs)


@builtin("frd")
def frd(*args: Value) -> Value:
    """sys = frd(response,frequency,Ts) holds a measured frequency response, and frd(sys,frequency) samples a model.

    'FrequencyUnit' may follow. It combines with models, and bode, nyquist, nichols, sigma and margin take it.

    Example:
        G = frd(tf(2, [1 1]), [0 1]); assert(norm(frdata(feedback(G, 1), 'v') - 2 ./ [3; 3 + 1i]) < 1e-12)
    """
    return _construct("frd", args)


@builtin("idfrd")
def idfrd(*args: Value) -> Value:
    """sys = idfrd(response,frequency,Ts) is frd, as spa and etfe give it.

    Example:
        assert(isa(idfrd([1 2], [1 2], 0), 'frd'))
    """
    return _construct("idfrd", args)


@builtin("frdata", on=Measured)
def frdata(system: Measured, form: Value = None) -> tuple[Value, ...]:
    """[response,frequency,Ts] = frdata(sys) gives the data, and frdata(sys,'v') one channel's as a column.

    Example:
        assert(isequal(frdata(frd([1 2], [3 4]), 'v'), [1; 2]))
    """
    is_column = is_text(form) and parse_choice(form, ["v"]) and system.shape == (1, 1)
    pages = column(system.values.ravel()) if is_column else np.moveaxis(system.values, 0, -1)
    return pages, system.fields["Frequency"], system.period


@builtin("fselect", on=Measured)
def fselect(system: Measured, low: Value, high: Value = None) -> Value:
    """fselect(sys,low,high) keeps a range of frequencies, and fselect(sys,index) those at some places.

    Example:
        assert(fselect(frd([1 2], [3 4]), 2).Frequency == 4)
    """
    own = flat(system.fields["Frequency"])
    if high is not None:
        rows = (own >= to_float(low)) & (own <= to_float(high))
    else:
        rows = np.array(positions(to_array(low), [Signal()] * own.size), int)
    return system.like(system.values[rows], rows)


@builtin("chgFreqUnit", on=Measured)
def change_frequency_unit(system: Measured, unit: Value) -> Value:
    """chgFreqUnit(sys,unit) gives the same frequencies in another unit.

    Example:
        assert(chgFreqUnit(frd(1, 2*pi), 'Hz').Frequency == 1)
    """
    return system.updated(
        ["Frequency", column(system.frequencies / RADIANS[_unit(unit)]), "FrequencyUnit", unit]
    )
