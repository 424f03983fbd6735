"""Identified models: a control model, with a model of its noise and a report of its fit."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import fields as dataclass_fields
from typing import Any, NamedTuple

import numpy as np

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.control import properties, text
from mgpu_kernel.library.control.building import ss, tf
from mgpu_kernel.library.control.forms import Space
from mgpu_kernel.library.control.measured import Measured
from mgpu_kernel.library.control.model import Model
from mgpu_kernel.library.control.system import System
from mgpu_kernel.library.host_arrays import column, doubles, flat
from mgpu_kernel.library.identification.data import Data, builtin, drawing, failure
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import count_before_text, given, match_word, parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs, too_many_inputs
from mgpu_kernel.runtime.values import EMPTY, Cell, Value, normalize, to_float, to_str

ONE = np.ones(1)
_LABELS = (
    "Name",
    "Notes",
    "UserData",
    "InputName",
    "InputUnit",
    "OutputName",
    "OutputUnit",
    "TimeUnit",
    "Ts",
)


def product(polynomials: Sequence[np.ndarray]) -> np.ndarray:
    return functools.reduce(np.convolve, polynomials, ONE)


class Polynomials(NamedTuple):
    """A y = sum(B/F u) + C/D e, in rising powers of the delay. There is a B and an F for each input."""

    a: np.ndarray
    b: tuple[np.ndarray, ...]
    c: np.ndarray
    d: np.ndarray
    f: tuple[np.ndarray, ...]

    def innovations(self) -> tuple[Space, np.ndarray]:
        """The observer form, and the gain from the noise to its states."""
        bottom = product([self.a, self.d, *self.f])
        tops = [product([b, self.d, *self.f[:at], *self.f[at + 1 :]]) for at, b in enumerate(self.b)]
        rows = [bottom, *tops, product([self.c, *self.f])]
        table = np.array([np.pad(each, (0, max(map(len, rows)) - each.size)) for each in rows])
        gains, order = (table[1:, 1:] - table[1:, :1] * table[0, 1:]).T, table.shape[1] - 1
        carried = np.eye(order, k=1)
        carried[:, :1] = -table[:1, 1:].T
        return Space(carried, gains[:, :-1], np.eye(1, order), table[1:-1, :1].T), gains[:, -1:]

    def plant(self, period: float) -> Model:
        if not self.b:
            return Model.of_space(self.innovations()[0], period)
        tops, bottoms = (
            Cell.of(map(normalize, each)) for each in (self.b, [np.convolve(self.a, f) for f in self.f])
        )
        return Model("tf", properties.fraction_grid(tops, bottoms, True), period, notes={"Variable": "z^-1"})

    def read(self, letter: str) -> Value:
        part = getattr(self, letter.lower())
        if letter not in "BF":
            return normalize(part)
        return Cell.of(map(normalize, part)) if len(part) > 1 else normalize(part[0]) if part else EMPTY

    @classmethod
    def of(cls, a: Value, b: Value, c: Value, d: Value, f: Value) -> Polynomials:
        def monic(value: Value) -> np.ndarray:
            if isinstance(value, Cell):
                raise unsupported("A polynomial model with several outputs")
            if given(value) and flat(value)[0] != 1:
                raise failure("idmodel:idpolyMonic", "The polynomials A, C, D and F must begin with 1.")
            return flat(value).copy() if given(value) else ONE

        tops = tuple(flat(each).copy() for each in (b.items() if isinstance(b, Cell) else [b] * given(b)))
        bottoms = tuple(map(monic, f.items() if isinstance(f, Cell) else [f] * len(tops)))
        if len(tops) != len(bottoms):
            raise failure("idmodel:idpolySizes", "B and F must have a polynomial for each input.")
        return cls(monic(a), tops, monic(c), monic(d), bottoms)

    def lines(self) -> list[str]:
        used = [each for each in "ABCDF" if any(map(_is_used, self.parts(each))) or each == "B" and self.b]
        name = {"A": "AR", "AC": "ARMA", "B": "FIR", "AB": "ARX", "ABC": "ARMAX", "BF": "OE", "BCDF": "BJ"}
        left = "A(z)y(t)" if "A" in used else "y(t)"
        plant = "[B(z)/F(z)]u(t) + " if "F" in used else "B(z)u(t) + " * bool(self.b)
        noise = f"[{'C(z)' if 'C' in used else 1}/D(z)]" if "D" in used else "C(z)" * ("C" in used)
        lines = [f"Discrete-time {name.get(''.join(used), 'Polynomial')} model:  {left} = {plant}{noise}e(t)"]
        for letter in used:
            for at, each in enumerate(parts := self.parts(letter), 1):
                terms = [f"{x:+.4g}" + f" z^-{power}" * bool(power) for power, x in enumerate(each) if x]
                joined = " ".join(f"{term[0]} {term[1:]}" for term in terms).removeprefix("+ ") or "0"
                lines += [
                    f"  {letter}{at if parts[1:] else ''}(z) = {joined.replace('- ', '-', joined[0] == '-')}",
                    "",
                ]
        return lines

    def parts(self, letter: str) -> tuple[np.ndarray, ...]:
        part = getattr(self, letter.lower())
        return part if letter in "BF" else (part,)


def _is_used(polynomial: np.ndarray) -> bool:
    return polynomial.size > 1


class Identified(Model):
    """MATLAB's `idpoly`, `idtf` and `idss`. Whatever the control functions make of one is a plain `Model`."""

    superclasses = ("idlti", "idParametric", *Model.superclasses)  # type: ignore[assignment]
    polynomials: Polynomials | None
    extras: dict[str, Value]  # NoiseVariance, Report, and K in state space
    estimates: tuple[np.ndarray, np.ndarray]  # the free parameters and their covariance, where they are known

    def __new__(cls, *args: Any, **named: Any) -> Any:
        return Model(*args, **named)

    @classmethod
    def of(cls, value: Value) -> Any:
        return Model.of(value)

    @staticmethod
    def around(
        plant: Model, polynomials: Polynomials | None, extras: dict[str, Value], estimates: Any = None
    ) -> Identified:
        made = object.__new__(Identified)
        vars(made).update({each.name: getattr(plant, each.name) for each in dataclass_fields(System)})
        usual = {
            "NoiseVariance": normalize(np.eye(plant.shape[0])),
            "Report": {"Status": "Created by direct construction"},
        }
        vars(made).update(
            polynomials=polynomials, extras=usual | extras, estimates=estimates or (np.zeros(0), EMPTY)
        )
        return made

    @property
    def class_name(self) -> str:  # type: ignore[override]
        return "idpoly" if self.polynomials else f"id{self.kind}"

    @property
    def properties(self) -> Sequence[str]:
        own = "ABCDF" if self.polynomials else "ABCD" if self.kind == "ss" else ("Numerator", "Denominator")
        return *own, *self.extras, "InputDelay", *_LABELS

    def converted(self, kind: str) -> Any:
        return Model(*(getattr(self, each.name) for each in dataclass_fields(System))).converted(kind)

    def _spelling(self, name: str) -> str | None:
        return match_word(name, self.properties) or properties.spelling(self.kind, name)

    def get_field(self, name: str) -> Value | None:
        if self.polynomials and name in ("na", "nb", "nc", "nd", "nf", "nk"):
            if name[1] in "acdf":
                return normalize(
                    np.array([each.size - 1.0 for each in self.polynomials.parts(name[1].upper())])
                )
            sizes = np.array(
                [(np.trim_zeros(each, "f").size, each.size) for each in self.polynomials.b], float
            )
            return normalize(sizes[:, 0] if name == "nb" else sizes[:, 1] - sizes[:, 0])
        known = self._spelling(name) or ""
        if self.polynomials and known in tuple("ABCDF"):
            return self.polynomials.read(known)
        if self.kind == "tf" and known in ("Numerator", "Denominator") and self.shape == (1, 1):
            return normalize(
                self.fraction.padded()[known != "Numerator"]
                if self.period
                else self.fraction[known != "Numerator"]
            )
        return self.extras[known] if known in self.extras else super().get_field(name)

    def updated(self, pairs: Sequence[Value]) -> Model:
        if len(pairs) < 2:
            return super().updated(pairs) if pairs else self
        name, value = self._spelling(to_str(pairs[0])) or to_str(pairs[0]), pairs[1]
        plant, polynomials, extras, estimates = (
            self.converted(self.kind),
            self.polynomials,
            self.extras,
            self.estimates,
        )
        if name in ("NoiseVariance", "K") and name in extras:
            extras = extras | {
                name: normalize(doubles(value).reshape(doubles(extras[name]).shape, order="F"))
            }
        elif polynomials and name in tuple("ABCDF"):
            polynomials = Polynomials.of(
                *(value if each == name else polynomials.read(each) for each in "ABCDF")
            )
            labels = [part for each in _LABELS for part in (each, self.get_field(each))]
            plant, estimates = polynomials.plant(self.period).updated(labels), (np.zeros(0), EMPTY)
        elif (
            name.endswith("Delay")
            and self.class_name != "idtf"
            or polynomials
            and name == "Ts"
            and not to_float(value)
        ):
            raise unsupported(f"This '{name}' of an {self.class_name}")
        else:
            plant = plant.updated([name, value])
        return Identified.around(plant, polynomials, extras, estimates).updated(pairs[2:])

    def contents(self) -> Value:
        return Cell.of([self.class_name, *(normalize(self.get_field(name)) for name in self.properties)])

    def describe(self) -> str:
        if self.polynomials:
            lines = [
                *self.polynomials.lines(),
                f"Sample time: {f'{self.period:g} seconds' if self.period > 0 else 'unspecified'}",
            ]
        else:
            lines = [text.described(self).replace("-time ", "-time identified ")]
        report = self.extras["Report"]
        lines += ["", "Status:", f"{report['Status']}."]
        if fit := report.get("Fit"):
            lines.append(
                f"Fit to estimation data: {';'.join(f'{each:.4g}' for each in flat(fit['FitPercent']))}%"
            )
            lines.append(f"FPE: {fit['FPE']:.4g}, MSE: {fit['MSE']:.4g}")
        return "\n".join(lines)


def polynomial_model(
    polynomials: Polynomials, period: float, extras: dict[str, Value], estimates: Any = None
) -> Identified:
    return Identified.around(polynomials.plant(period), polynomials, extras, estimates)


@builtin("idpoly")
def idpoly(*args: Value) -> Value:
    """sys = idpoly(A,B,C,D,F,NoiseVariance,Ts) is the discrete model A*y = B/F*u + C/D*e, in rising powers of 1/z.

    With several inputs B and F are cell rows. The control functions take it, as do sim, predict, compare and resid.

    Example:
        assert(dcgain(idpoly([1 -0.5], [0 1])) == 2)
    """
    count = count_before_text(args)
    if not 1 <= count <= 7:
        raise too_few_inputs() if not count else too_many_inputs()
    *parts, variance, period = [*args[:count], *[EMPTY] * 6][:7]
    if isinstance(model := args[0], Model):
        if isinstance(model, Identified) and model.polynomials:
            return model
        top, bottom = model.rational().fraction.padded()
        parts, period = [1.0, top[None] / bottom[0], 1.0, 1.0, bottom[None] / bottom[0]], model.period
    if not properties.sample_time(period):
        raise unsupported("A polynomial model in continuous time (use idtf)")
    extras = {"NoiseVariance": to_float(variance)} if given(variance) else {}
    return polynomial_model(Polynomials.of(*parts), properties.sample_time(period), extras).updated(
        args[count:]
    )


@builtin("idtf")
def idtf(*args: Value) -> Value:
    """sys = idtf(num,den,Ts) is a transfer function as an identified model. In discrete time the powers of 1/z rise.

    Example:
        assert(isequal(idtf(2, [1 1]).Denominator, [1 1]))
    """
    is_discrete = count_before_text(args) == 3 and properties.sample_time(args[2])
    return Identified.around(tf(*args, *["Variable", "z^-1"] * bool(is_discrete)), None, {})


@builtin("idss")
def idss(*args: Value) -> Value:
    """sys = idss(A,B,C,D,K,x0,Ts) is a state-space model whose noise e enters its states as K*e. idss(sys) converts.

    Example:
        assert(idss(0.5, 1, 1, 0, 0.2).K == 0.2)
    """
    count = count_before_text(args)
    if count not in (1, 4, 5, 6, 7):
        raise too_few_inputs() if count < 4 else too_many_inputs()
    gain, start, period = [*args[4:count], EMPTY, EMPTY, EMPTY][:3]
    if flat(start).any():
        raise unsupported("An initial state as part of a model")
    if count == 1 and isinstance(model := args[0], Identified) and (model.polynomials or model.kind == "ss"):
        space, gain = (
            model.polynomials.innovations() if model.polynomials else (model.space, model.extras["K"])
        )
        plant = Model.of_space(space, model.period)
    else:
        plant = ss(args[0]) if count == 1 else ss(*args[:4], period)
    blank = Identified.around(plant, None, {"K": normalize(np.zeros(plant.matrices.c.T.shape))})
    return blank.updated([*["K", gain] * given(gain), *args[count:]])


@builtin("polydata", on=Identified)
def polydata(model: Identified) -> tuple[Value, ...]:
    """[A,B,C,D,F] = polydata(sys) gives the polynomials of an identified model.

    Example:
        [~, B] = polydata(idpoly(1, [0 2])); assert(isequal(B, [0 2]))
    """
    return tuple(map(idpoly(model).get_field, "ABCDF"))


@builtin("idssdata", on=Identified)
def idssdata(model: Identified) -> tuple[Value, ...]:
    """[A,B,C,D,K] = idssdata(sys) gives the matrices of an identified model.

    Example:
        assert(idssdata(idpoly([1 -0.5], [0 2])) == 0.5)
    """
    return tuple(map(idss(model).get_field, "ABCDK"))


def _estimates(model: Identified) -> tuple[np.ndarray, np.ndarray]:
    if not model.estimates[0].size:
        raise unsupported("The parameter vector of a model that is not an estimated idpoly")
    return model.estimates


@builtin("getpvec", on=Identified)
def getpvec(model: Identified) -> tuple[Value, Value]:
    """[p,sd] = getpvec(sys) lists the estimated coefficients of A, B, C, D and F, and their standard deviations.

    Example:
        sys = arx([1 1; 3 1; 2 1], [0 1 0]); assert(abs(getpvec(sys) - 2) < 1e-12)
    """
    values, covariance = _estimates(model)
    return column(values), column(np.sqrt(np.diag(covariance)))


@builtin("getcov", on=Identified)
def getcov(model: Identified, form: Value = "value") -> Value:
    """getcov(sys) is the covariance of the coefficients that getpvec lists.

    Example:
        sys = arx([1 1; 3 1; 2 1], [0 1 0]); assert(abs(getcov(sys) - 1/3) < 1e-12)
    """
    parse_choice(form, ["value"])
    return _estimates(model)[1]


def _measure(model: Identified, name: str) -> Value:
    return model.extras["Report"].get("Fit", {}).get(name, EMPTY)


@builtin("aic", on=Identified)
def aic(model: Identified, kind: Value = "nAIC") -> Value:
    """aic(sys,kind) is Akaike's criterion of an estimated model: 'nAIC', 'AIC', 'AICc' or 'BIC'.

    Example:
        sys = arx([1 1; 3 1; 2 1], [0 1 0]); assert(abs(aic(sys) - log(2/3) - 2/3) < 1e-12)
    """
    return _measure(model, parse_choice(kind, ("nAIC", "AIC", "AICc", "BIC")))


@builtin("fpe", on=Identified)
def fpe(model: Identified) -> Value:
    """fpe(sys) is Akaike's final prediction error of an estimated model.

    Example:
        sys = arx([1 1; 3 1; 2 1], [0 1 0]); assert(abs(fpe(sys) - 4/3) < 1e-12)
    """
    return _measure(model, "FPE")


@drawing("present", on=Identified)
def present(model: Identified) -> None:
    """present(sys) shows an identified model, and the standard deviations of its coefficients.

    Example:
        sys = arx([1 1; 3 1; 2 1], [0 1 0]); assert(contains(evalc('present(sys)'), '2 (+/- 0.5774)'))
    """
    values, covariance = model.estimates
    pairs = zip(values, np.sqrt(np.diag(covariance)), strict=True)
    lines = [model.describe(), "", *(f"  {value:.4g} (+/- {spread:.4g})" for value, spread in pairs)]
    context.active.write("\n".join(lines) + "\n")


@builtin("get", on=Identified)
@builtin("get", on=Data)
@builtin("get", on=Measured)
def get(holder: Identified | Data | Measured, name: Value = None) -> Value:
    if name is None:
        return {each: normalize(holder.get_field(each)) for each in holder.properties}
    if (value := holder.get_field(to_str(name))) is None:
        raise failure(
            "general:unknownProperty",
            f"Unrecognized property '{to_str(name)}' for class '{holder.class_name}'.",
        )
    return value
